/* From the tree of a distribution to a law. */
#ifndef GM_MODEL_DISTRIBUTION_H
#define GM_MODEL_DISTRIBUTION_H

#include "model/expression.h"

/* What a law is wanted for. A scalar law is one for each element of `shape`, over its indices; a
 * multivariate one is for its last dimensions together. */
struct gm_law_frame {
    const char *subject; /* for messages: "theta[i]" */
    bool is_int;
    struct gm_shape shape;
    bool is_open; /* a scalar shape becomes that of the first array that is spread over it */
    const struct gm_place *target; /* that a density is of; NULL where none is allowed */
    const struct gm_node *spread;  /* set to the first array that is spread over `shape` */
};

enum gm_law_type { GM_GIVES_EITHER, GM_GIVES_INT, GM_GIVES_REAL };

/* distribution.c */
/* Whether the tree is a distribution, and not a value. */
bool gm_is_distribution(const struct gm_node *node);
/* The type that its families fix. */
enum gm_law_type gm_distribution_type(const struct gm_node *node);
/* The first call of `name` among its families, or NULL. */
const struct gm_node *gm_find_family(const struct gm_node *node, const char *name);
/* NULL, having reported why, if it is wrong or does not suit the frame. */
const struct gm_law *gm_lower_law(struct gm_lowering *l, const struct gm_node *node,
                                  struct gm_law_frame *frame);
/* False, having reported it, if a multivariate law leaves dimensions of the frame over. */
bool gm_law_fills(struct gm_lowering *l, const struct gm_law *law,
                  const struct gm_law_frame *frame);
/* False, having reported it, if it has a density of an int with too many values to draw from. */
bool gm_law_is_enumerable(struct gm_lowering *l, const struct gm_law *law);

/* family.c */
enum gm_law_type gm_family_type(const char *name);
bool gm_is_family(const char *name);
const struct gm_law *gm_lower_family(struct gm_lowering *l, const struct gm_node *call,
                                     struct gm_law_frame *frame);
/* A scalar, or an array of the frame's shape, over the frame. */
const struct gm_expr *gm_spread(struct gm_lowering *l, const struct gm_node *node,
                                struct gm_value value, struct gm_law_frame *frame);
const struct gm_law *gm_law_keep(struct gm_lowering *l, struct gm_law law);

#endif
