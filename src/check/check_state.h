/* Where the checks work: a machine of one lane, and formulas on it whose cost is counted. */
#ifndef GM_CHECK_CHECK_STATE_H
#define GM_CHECK_CHECK_STATE_H

#include "check/jitter.h"
#include "model/model.h"
#include "optimise/evaluate.h"

struct gm_bench {
    const struct gm_model *model;
    struct gm_ir *ir;
    struct gm_arena *arena;
    struct gm_machine *machine;
    struct gm_stream stream;
    struct gm_jitter *jitter;
    enum gm_shake shake; /* how formulas are run just now */
    double spent;        /* operations, on plain runs */
    double extra;        /* the same, on compiling and on shaken runs */
};

/* Free the result's machine when done. */
struct gm_bench gm_bench_make(const struct gm_model *model, uint64_t key);

/* From 0 up to but not including `count`. */
size_t gm_bench_pick(struct gm_bench *bench, size_t count);

void gm_bench_count_compiling(struct gm_bench *bench);

/* A scalar or a row at each point of `at`, compiled when it is first run. */
struct gm_formula {
    const struct gm_expr *expr;
    struct gm_loop at;
    struct gm_query *plain, *shaken;
};

/* The values last until the formula runs again. */
const double *gm_formula_run(struct gm_bench *bench, struct gm_formula *formula, size_t point);

static inline double gm_bench_get(struct gm_bench *bench, const struct gm_array *variable,
                                  size_t element)
{
    return gm_machine_get(bench->machine, variable, 0, element);
}

static inline void gm_bench_set(struct gm_bench *bench, const struct gm_array *variable,
                                size_t element, double value)
{
    bench->spent += 4;
    gm_machine_set(bench->machine, variable, 0, element, value);
}

/* Whether `variable` may hold `value`. Compiled code relies on its bounds. */
static inline bool gm_may_hold(const struct gm_array *variable, double value)
{
    return variable->lo <= value && value <= variable->hi;
}

#endif
