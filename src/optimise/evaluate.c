#include "optimise/evaluate.h"

#include "optimise/passes.h"
#include "vm/compile.h"
#include "vm/cost.h"
#include "vm/tables.h"

static const struct gm_expr *optimise(struct gm_ir *ir, const struct gm_loop_context *context,
                                      const struct gm_expr *e)
{
    const struct gm_span outer = gm_build_at(ir, GM_NOWHERE);
    struct gm_optimiser *optimiser = gm_optimiser_new(ir, context);
    e = gm_optimise(optimiser, e);
    gm_optimiser_end(optimiser);
    ir->here = outer;
    return e;
}

const double *gm_evaluate_over(struct gm_ir *ir, const struct gm_loop *loop,
                               const struct gm_expr *e)
{
    const struct gm_expr *row = optimise(ir, &(struct gm_loop_context){0}, gm_row(ir, loop, e));
    const struct gm_array *data = gm_precomputed_data(row);
    return (data ? data : gm_tabulate(ir, row))->values;
}

double gm_evaluate(struct gm_ir *ir, const struct gm_expr *e)
{
    return e->op == GM_CONSTANT ? e->value : optimise(ir, &(struct gm_loop_context){0}, e)->value;
}

const double *gm_place_numbers(struct gm_ir *ir, const struct gm_place *place,
                               const struct gm_loop *loop)
{
    const struct gm_loop all = gm_loop_join(loop, &place->slice);
    const struct gm_expr *number = gm_place_element(ir, place);
    if (number->op == GM_CONSTANT && gm_loop_size(&all) <= 1)
        return &number->value;
    return gm_evaluate_over(ir, &all, number);
}

struct gm_query {
    struct gm_code *code;
    double cost;
};

struct gm_query *gm_query_new(struct gm_machine *machine, const struct gm_loop *at,
                              const struct gm_expr *e)
{
    struct gm_ir *ir = gm_machine_ir(machine);
    e = optimise(ir, &(struct gm_loop_context){.loop = *at, .is_pinned = at->count > 0}, e);
    struct gm_query *query = GM_NEW(ir->arena, struct gm_query, 1);
    query->code = gm_compile_value(machine, at, e, NULL);
    query->cost = gm_cost_alone((struct gm_costing){.ir = ir, .held = *at}, e);
    return query;
}

const double *gm_query_run(struct gm_query *query, size_t point)
{
    gm_run_at(query->code, point);
    return gm_code_result(query->code);
}

double gm_query_cost(const struct gm_query *query)
{
    return query->cost;
}
