/* Lengths that vary with data and indices, as that of y[j, :] in a ragged array. A reduction takes
 * such a length as it is, but a matrix, a sort or a multivariate draw needs a constant. The
 * statement or the term is then lowered once for each length that occurs. */
#ifndef GM_MODEL_LENGTHS_H
#define GM_MODEL_LENGTHS_H

#include "model/value.h"

/* One lowering of something. It may be the first member of a larger struct. */
struct gm_attempt {
    /* What it adds must count only where `l->context.holds`. */
    bool (*run)(struct gm_attempt *self, struct gm_lowering *l);
};

/* Runs the attempt once, or for each length. False if it has failed, and reported why. */
bool gm_for_each_length(struct gm_lowering *l, struct gm_attempt *attempt);

/* `condition` joins `l->context.holds`. */
void gm_hold(struct gm_lowering *l, const struct gm_expr *condition);

/* Stands for a range whose ends are not written: a colon in `owner`, or the size that it is. */
struct gm_node gm_implied_range(struct gm_span span, const struct gm_node *owner, int dimension);
uint64_t gm_range_key(const struct gm_node *range);
/* Whether the attempt in hand takes the range's ends to be `*gap` apart. */
bool gm_has_assumed_gap(struct gm_lowering *l, const struct gm_node *range,
                        const struct gm_expr *const ends[2], double *gap);
/* Whether the attempt will be made again for each length of the axis. If so, fail in silence. */
bool gm_wants_length(struct gm_lowering *l, const struct gm_axis *axis);

#endif
