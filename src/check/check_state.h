/* The state at which the checks work: a machine of one lane, and expressions that run on it. All
 * work is counted, in additions, so that the quick check can keep to a budget on any CPU. */
#ifndef GM_CHECK_CHECK_STATE_H
#define GM_CHECK_CHECK_STATE_H

#include "graph/graph.h"
#include "optimise/evaluate.h"

/* Formulas can be *shaken*: rounded much worse, and differently each time. That shows how far
 * rounding can move a result. */
enum gm_shake {
    GM_STILL,
    GM_SHAKE_INWARDS,   /* towards 0, so that a probability of 1 stays valid */
    GM_SHAKE_BOTH_WAYS, /* so that a value on the edge of a support falls on either side */
};

struct gm_check_state {
    const struct gm_model *model;
    struct gm_ir *ir;
    struct gm_arena *arena;
    struct gm_graph *graph; /* its own, so that what a schedule has listed changes no finding */
    struct gm_machine *machine;
    struct gm_stream stream;
    struct {
        struct gm_compiled_conditional *items; /* as `model->conditionals`; see check/site.h */
        size_t count;
    } conditionals;

    struct gm_jitter *jitter;
    enum gm_shake shake; /* how formulas are run just now */
    double spent;        /* on running the chain and unshaken formulas */
    double extra;        /* on compiling, and on shaken formulas */
    double ceiling;      /* of those two together, past which no probe is begun */
};

static inline bool gm_has_hit_ceiling(const struct gm_check_state *state)
{
    return state->spent + state->extra > state->ceiling;
}

/* Its conditionals are left to gm_compile_conditionals(). Free its machine when done. */
struct gm_check_state gm_check_state_make(const struct gm_model *model, uint64_t key);

/* From 0 up to but not including `count`. */
size_t gm_random_below(struct gm_check_state *state, size_t count);

/* Counts the cost of compiling one expression. */
void gm_count_compiling(struct gm_check_state *state);

/* A scalar or a row at each point of `at`, compiled when it is first run. */
struct gm_formula {
    const struct gm_expr *expr;
    struct gm_loop at;
    struct gm_query *plain, *shaken;
};

/* The values last until the formula runs again. */
const double *gm_formula_run(struct gm_check_state *state, struct gm_formula *formula,
                             size_t point);

static inline double gm_element_get(struct gm_check_state *state, struct gm_state_element element)
{
    return gm_machine_get(state->machine, element.array, 0, element.number);
}

static inline void gm_element_set(struct gm_check_state *state, struct gm_state_element element,
                                  double value)
{
    state->spent += 4;
    gm_machine_set(state->machine, element.array, 0, element.number, value);
}

/* Whether `variable` may hold `value`. Compiled code relies on its bounds. */
static inline bool gm_may_hold(const struct gm_array *variable, double value)
{
    return variable->lo <= value && value <= variable->hi;
}

#endif
