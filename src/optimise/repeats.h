/* Points at which an expression is the same function of the variables, as the terms of two subjects
 * with the same data are. Such points are of one *class*. */
#ifndef GM_OPTIMISE_REPEATS_H
#define GM_OPTIMISE_REPEATS_H

#include "ir/expr.h"

struct gm_classes {
    size_t count;             /* 0 if finding them would cost too much */
    const uint32_t *of_point; /* from 0, in the order of their first points */
    const uint32_t *first;    /* by class */
};

/* `e` may use no index outside `loop`, but for a slice step's candidate. */
struct gm_classes gm_classes_of(struct gm_ir *ir, const struct gm_expr *e,
                                const struct gm_loop *loop);

/* The sum of `term` over `loop`, with one term for each class; NULL unless those are far fewer. */
const struct gm_expr *gm_sum_by_classes(struct gm_ir *ir, const struct gm_loop *loop,
                                        const struct gm_expr *term);

#endif
