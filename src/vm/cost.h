/* Estimates of work, in additions for one chain. They depend on nothing but the expressions, so
 * whatever they decide is decided alike on every machine. */
#ifndef GM_VM_COST_H
#define GM_VM_COST_H

#include "ir/map.h"
#include "ir/step.h"

/* A kernel costs as much for fewer elements. */
enum { GM_SHORTEST_COSTED_LOOP = 8 };

/* Sums the cost of expressions, counting what they share once. Zeroed but for `ir`, it takes each
 * part to be worked out once for each value of its free indices. */
struct gm_costing {
    struct gm_ir *ir;
    bool skips_fixed;    /* what depends on data alone is a table */
    struct gm_loop held; /* indices that take one value */
    struct gm_loop loop; /* a part that reads one of `writes` is worked out at each of its points */
    struct gm_set writes;
    struct gm_map seen;
};

double gm_cost(struct gm_costing *costing, const struct gm_expr *e);
/* The same for an expression that shares with no other. */
double gm_cost_alone(struct gm_costing costing, const struct gm_expr *e);

/* The cost of the parts of `e` that use `index`, over all its values. */
double gm_cost_along(struct gm_ir *ir, const struct gm_expr *e, const struct gm_index *index,
                     bool skips_fixed);

/* Which index of `loop` to run in strips in order to work out `exprs`, or -1 for none. */
int gm_strip_axis(struct gm_ir *ir, const struct gm_loop *loop, const struct gm_exprs *exprs,
                  bool skips_fixed);

#endif
