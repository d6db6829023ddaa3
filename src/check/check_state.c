#include "check/check_state.h"

/* What it takes to compile a query, and to call one, in additions. */
enum { COMPILE_COST = 150000, CALL_COST = 20 };

struct gm_check_state gm_check_state_make(const struct gm_model *model, uint64_t key)
{
    return (struct gm_check_state){.model = model,
                                   .ir = model->ir,
                                   .arena = model->ir->arena,
                                   .graph = gm_graph_new(model),
                                   .machine = gm_machine_new(model->ir, 1, 1),
                                   .stream = gm_stream_seeded(key)};
}

size_t gm_random_below(struct gm_check_state *state, size_t count)
{
    return (size_t)(gm_stream_bits(&state->stream) % count);
}

void gm_count_compiling(struct gm_check_state *state)
{
    state->extra += COMPILE_COST;
}

const double *gm_formula_run(struct gm_check_state *state, struct gm_formula *formula, size_t point)
{
    const bool is_shaken = state->shake != GM_STILL;
    if (is_shaken && !state->jitter)
        state->jitter = gm_jitter_new(state->ir);
    struct gm_query **query = is_shaken ? &formula->shaken : &formula->plain;
    if (!*query) {
        const struct gm_expr *e =
            is_shaken ? gm_jitter_rewrite(state->jitter, formula->expr) : formula->expr;
        *query = gm_query_new(state->machine, &formula->at, e);
        gm_count_compiling(state);
    }
    if (is_shaken)
        gm_jitter_shake(state->jitter, state->machine, &state->stream, state->shake);
    *(is_shaken ? &state->extra : &state->spent) += CALL_COST + gm_query_cost(*query);
    return gm_query_run(*query, point);
}
