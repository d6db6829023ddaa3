/* The values of expressions. A failure is NaN here, not a fault. */
#ifndef GM_OPTIMISE_EVALUATE_H
#define GM_OPTIMISE_EVALUATE_H

#include "vm/machine.h"

/* A scalar that depends on data alone, at each point of `loop`, from gm_arena_doubles(ir->arena).
 */
const double *gm_evaluate_over(struct gm_ir *ir, const struct gm_loop *loop,
                               const struct gm_expr *e);
double gm_evaluate(struct gm_ir *ir, const struct gm_expr *e);

/* The numbers, from 0, of the elements at `place`, for each point of `loop` in turn. */
const double *gm_place_numbers(struct gm_ir *ir, const struct gm_place *place,
                               const struct gm_loop *loop);

/* A scalar or a row, compiled for a machine of one lane, to be evaluated at any point of `at` on
 * the machine's variables as they then stand. It may be random. It lives as long as the machine. */
struct gm_query;
struct gm_query *gm_query_new(struct gm_machine *machine, const struct gm_loop *at,
                              const struct gm_expr *e);
/* The values last until the query runs again. Safe on the machine's thread. */
const double *gm_query_run(struct gm_query *query, size_t point);
/* Roughly the additions of one run; the same on any CPU. */
double gm_query_cost(const struct gm_query *query);

#endif
