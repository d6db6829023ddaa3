#include "check/check_state.h"

#include "ir/rewrite.h"

#include <math.h>

/* What it takes to compile a query, and to call one, in additions. */
enum { COMPILE_COST = 150000, CALL_COST = 20 };

struct gm_check_state gm_check_state_make(const struct gm_model *model, uint64_t key)
{
    return (struct gm_check_state){.model = model,
                                   .ir = model->ir,
                                   .arena = model->ir->arena,
                                   .graph = gm_graph_new(model),
                                   .machine = gm_machine_new(model->ir, 1, 1),
                                   .stream = gm_stream_seeded(key),
                                   .ceiling = INFINITY};
}

size_t gm_random_below(struct gm_check_state *state, size_t count)
{
    return (size_t)(gm_stream_bits(&state->stream) % count);
}

void gm_count_compiling(struct gm_check_state *state)
{
    state->extra += COMPILE_COST;
}

/* Shaking multiplies each real variable, datum and result by a factor within 2^-47 of 1, and
 * replaces each result that underflows by some tiny number. */

enum { FACTORS = 61 };
static const double spread = 0x1p-47;
/* A result below this has lost digits to underflow, or soon will. */
static const double tiny = 1e-300;

struct pass {
    struct gm_rewriter rewriter;
    struct gm_jitter *jitter;
};

struct gm_jitter {
    /* Under a comparison or a rounding function only loads are shaken, each array by one factor,
     * so that values which are equal stay equal. */
    struct pass results, loads;
    const struct gm_array *factors, *underflow;
};

static const struct gm_expr *shaken(struct gm_ir *ir, const struct gm_jitter *jitter,
                                    const struct gm_expr *e, uint32_t id)
{
    const struct gm_expr *slot = gm_int(ir, 1 + id % FACTORS);
    return gm_mul(ir, e, gm_load(ir, jitter->factors, &slot));
}

static const struct gm_expr *shake_loads(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_ir *ir = rewriter->ir;
    if (e->op == GM_LOAD && e->array->body)
        return gm_rewrite(rewriter, gm_expand(ir, e));
    const struct gm_expr *result = gm_rewrite_args(rewriter, e);
    if (e->op != GM_LOAD || e->is_int)
        return result;
    return shaken(ir, ((struct pass *)rewriter)->jitter, result, e->array->id);
}

static const struct gm_expr *is_nonzero(struct gm_ir *ir, const struct gm_expr *e)
{
    return gm_binary(ir, GM_NE, e, gm_int(ir, 0));
}

/* Where `e` is not 0 in exact arithmetic, or NULL if it cannot underflow. */
static const struct gm_expr *truly_nonzero(struct gm_ir *ir, const struct gm_expr *e)
{
    const struct gm_expr *const *args = e->args;
    switch (e->op) {
    case GM_EXP:
    case GM_INV_LOGIT:
    case GM_LOG1P_EXP:
        return gm_binary(ir, GM_LT, gm_real(ir, -INFINITY), args[0]);
    case GM_MUL:
        return gm_and(ir, is_nonzero(ir, args[0]), is_nonzero(ir, args[1]));
    case GM_DIV:
    case GM_POW:
        return is_nonzero(ir, args[0]);
    case GM_PRODUCT:
        return gm_reduce_between(ir, GM_PRODUCT, e->loop->index[0], args[1], args[2],
                                 is_nonzero(ir, args[0]));
    default:
        return NULL;
    }
}

/* Whether the operation rounds. A quotient of ints may stand for an int, so it is left alone. */
static bool rounds(const struct gm_expr *e)
{
    switch (e->op) {
    case GM_DIV:
        return !e->args[0]->is_int || !e->args[1]->is_int;
    case GM_MIN:
    case GM_MAX:
    case GM_ABS:
    case GM_SELECT:
    case GM_WITHIN:
        return false;
    default:
        return gm_is_element_op(e->op) || e->op == GM_APPLY || e->op == GM_PRODUCT ||
               e->op == GM_PICK;
    }
}

static const struct gm_expr *shake_results(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_ir *ir = rewriter->ir;
    struct gm_jitter *jitter = ((struct pass *)rewriter)->jitter;
    if (e->is_int || (e->op == GM_LOAD && !e->array->body))
        return gm_rewrite(&jitter->loads.rewriter, e);
    if (e->op == GM_LOAD)
        return gm_rewrite(rewriter, gm_expand(ir, e));
    const struct gm_expr *result = gm_rewrite_args(rewriter, e);
    if (!rounds(e))
        return result;
    const struct gm_expr *nonzero = truly_nonzero(ir, result);
    if (nonzero) {
        const struct gm_expr *is_tiny =
            gm_binary(ir, GM_LT, gm_unary(ir, GM_ABS, result), gm_real(ir, tiny));
        result = gm_select(ir, gm_and(ir, is_tiny, nonzero), gm_load(ir, jitter->underflow, NULL),
                           result);
    }
    return shaken(ir, jitter, result, e->id);
}

static struct gm_jitter *jitter_new(struct gm_ir *ir)
{
    struct gm_jitter *jitter = GM_NEW(ir->arena, struct gm_jitter, 1);
    jitter->results = (struct pass){{.ir = ir, .rule = shake_results}, jitter};
    jitter->loads = (struct pass){{.ir = ir, .rule = shake_loads}, jitter};
    jitter->factors = gm_array_new(ir, GM_VARIABLE, "jitter", false, 1, &(size_t){FACTORS});
    jitter->underflow = gm_array_new(ir, GM_VARIABLE, "underflow", false, 0, &(size_t){1});
    return jitter;
}

static void draw_factors(struct gm_check_state *state)
{
    const double middle = state->shake == GM_SHAKE_INWARDS ? 1 : 0.5;
    double factors[FACTORS];
    for (size_t i = 0; i < FACTORS; i++)
        factors[i] = 1 + spread * (gm_stream_uniform(&state->stream) - middle);
    gm_machine_write(state->machine, state->jitter->factors, 0, factors);
    gm_machine_set(state->machine, state->jitter->underflow, 0, 0,
                   tiny * gm_stream_uniform(&state->stream));
}

const double *gm_formula_run(struct gm_check_state *state, struct gm_formula *formula, size_t point)
{
    const bool is_shaken = state->shake != GM_STILL;
    if (is_shaken && !state->jitter)
        state->jitter = jitter_new(state->ir);
    struct gm_query **query = is_shaken ? &formula->shaken : &formula->plain;
    if (!*query) {
        const struct gm_expr *e =
            is_shaken ? gm_rewrite(&state->jitter->results.rewriter, formula->expr) : formula->expr;
        *query = gm_query_new(state->machine, &formula->at, e);
        gm_count_compiling(state);
    }
    if (is_shaken)
        draw_factors(state);
    *(is_shaken ? &state->extra : &state->spent) += CALL_COST + gm_query_cost(*query);
    return gm_query_run(*query, point);
}
