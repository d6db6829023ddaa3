/* From the tree of a distribution to a law. */
#ifndef GM_MODEL_DISTRIBUTION_H
#define GM_MODEL_DISTRIBUTION_H

#include "model/expression.h"

/* What a law must give. A scalar law gives each element of `shape`, and may use its indices; a
 * multivariate one gives the last dimensions together. */
struct gm_law_frame {
    const char *subject; /* for messages: "theta[i]" */
    bool is_int;
    struct gm_shape shape;
    bool is_open; /* if `shape` is a scalar's, the first array argument replaces it */
    const struct gm_place *target;     /* what density() is of; NULL where that is not allowed */
    const struct gm_node *first_array; /* set to the first array given for a scalar parameter */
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

/* family_call.c */
enum gm_law_type gm_family_type(const char *name);
bool gm_is_family(const char *name);
const struct gm_law *gm_lower_family(struct gm_lowering *l, const struct gm_node *call,
                                     struct gm_law_frame *frame);
/* An argument at the frame's indices. NULL unless it is a scalar, or has the frame's shape. */
const struct gm_expr *gm_broadcast(struct gm_lowering *l, const struct gm_node *node,
                                   struct gm_value value, struct gm_law_frame *frame);
#endif
