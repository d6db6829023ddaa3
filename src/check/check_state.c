#include "check/check_state.h"

/* What it takes to compile a query, and to call one, in additions. */
enum { COMPILE_COST = 150000, CALL_COST = 20 };

struct gm_bench gm_bench_make(const struct gm_model *model, uint64_t key)
{
    return (struct gm_bench){.model = model,
                             .ir = model->ir,
                             .arena = model->ir->arena,
                             .machine = gm_machine_new(model->ir, 1, 1),
                             .stream = gm_stream_seeded(key)};
}

size_t gm_bench_pick(struct gm_bench *bench, size_t count)
{
    return (size_t)(gm_stream_bits(&bench->stream) % count);
}

void gm_bench_count_compiling(struct gm_bench *bench)
{
    bench->extra += COMPILE_COST;
}

const double *gm_formula_run(struct gm_bench *bench, struct gm_formula *formula, size_t point)
{
    const bool is_shaken = bench->shake != GM_STILL;
    if (is_shaken && !bench->jitter)
        bench->jitter = gm_jitter_new(bench->ir);
    struct gm_query **query = is_shaken ? &formula->shaken : &formula->plain;
    if (!*query) {
        const struct gm_expr *e =
            is_shaken ? gm_jitter_rewrite(bench->jitter, formula->expr) : formula->expr;
        *query = gm_query_new(bench->machine, &formula->at, e);
        gm_bench_count_compiling(bench);
    }
    if (is_shaken)
        gm_jitter_shake(bench->jitter, bench->machine, &bench->stream, bench->shake);
    *(is_shaken ? &bench->extra : &bench->spent) += CALL_COST + gm_query_cost(*query);
    return gm_query_run(*query, point);
}
