/* A factor is a row: 1 / sqrt(D) for each column, then the entries of L in the pattern's places.
 * Each kernel is written once with the lanes as its inner loop, and inlined for each lane count. */
#include "derive/factor.h"

#include "vm/program.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <string.h>

#define KERNEL static inline __attribute__((always_inline))
#define EACH_LANE _Pragma("GCC unroll 4") for (size_t l = 0; l < lanes; l++)

static_assert(GM_MAX_LANES == 4, "run_kernel() serves 1, 2 and 4 lanes");

/* A symmetry test that equals one of the last few is not listed again. */
enum { RECENT_TESTS = 8 };

struct symmetry_test {
    uint32_t lower, upper, row_diagonal, column_diagonal;
};

struct sparse_routine {
    struct gm_routine routine;
    const struct gm_pattern *pattern;
    const uint32_t *diagonal, *lower;
    const struct gm_precise_blocks *precise;
    const uint32_t *last_alike; /* by tridiagonal row: the last of a run with the same sources */
    struct GM_LIST(struct symmetry_test) tests;
};

struct room {
    struct gm_workspace workspace;
    double *column, *pivot;
};

/* One call. Value i of lane l is at `i * lanes + l`. */
struct job {
    const struct sparse_routine *self;
    const double *const *args;
    double *result;
    const struct room *room;
    const char **faults;
};

static struct gm_workspace *prepare(const struct gm_routine *routine, struct gm_arena *arena,
                                    size_t lanes)
{
    const size_t size = ((const struct sparse_routine *)routine)->pattern->size * lanes;
    struct room *room = GM_NEW(arena, struct room, 1);
    room->column = gm_arena_doubles(arena, size);
    room->pivot = gm_arena_doubles(arena, size);
    return &room->workspace;
}

/* Factorising */

KERNEL void test_symmetry(const struct job *job, size_t lanes)
{
    const double *q = job->args[0];
    for (size_t i = 0; i < job->self->tests.count; i++) {
        const struct symmetry_test *test = &job->self->tests.items[i];
        if (!memcmp(q + test->lower * lanes, q + test->upper * lanes, lanes * sizeof *q))
            continue;
        EACH_LANE
        {
            const double gap = q[test->lower * lanes + l] - q[test->upper * lanes + l];
            if (!(gap / q[test->row_diagonal * lanes + l] *
                      (gap / q[test->column_diagonal * lanes + l]) <=
                  GM_ASYMMETRY))
                job->faults[l] = gm_not_symmetric;
        }
    }
}

KERNEL void test_pivots(const struct job *job, const double *pivot, const double *diagonal,
                        size_t lanes)
{
    EACH_LANE
    {
        if (!(pivot[l] > GM_LEAST_PIVOT * fabs(diagonal[l]) && pivot[l] <= DBL_MAX) &&
            !job->faults[l])
            job->faults[l] = gm_not_definite;
    }
}

KERNEL void fill(double *restrict row, const double *values, size_t first, size_t end, size_t lanes)
{
#pragma GCC unroll 4
    for (size_t j = first; j < end; j++)
        EACH_LANE row[j * lanes + l] = values[l];
}

/* The last of the tridiagonal rows from `first` on that have its values. The very last row has no
 * entry below it, and so stands alone. */
KERNEL size_t last_equal(const struct job *job, size_t first, size_t lanes)
{
    const struct sparse_routine *self = job->self;
    const double *q = job->args[0];
    const size_t bytes = lanes * sizeof *q;
    size_t last = self->last_alike[first];
    while (
        last + 2 < self->pattern->size &&
        !memcmp(q + self->diagonal[last + 1] * lanes, q + self->diagonal[first] * lanes, bytes) &&
        !memcmp(q + self->lower[last + 1] * lanes, q + self->lower[first] * lanes, bytes))
        last++;
    return last;
}

/* Where the rows repeat, the pivots soon do too, and from there on the factor is only copied. */
KERNEL void factorise_tridiagonal(const struct job *job, size_t lanes)
{
    const uint32_t *diagonal = job->self->diagonal, *lower = job->self->lower;
    const size_t size = job->self->pattern->size;
    double *restrict sd = job->result, *restrict entry = sd + size * lanes;
    double carry[GM_MAX_LANES] = {0};
    for (size_t j = 0; j < size; j++) {
        const bool is_last = j + 1 == size;
        const double *own = job->args[0] + diagonal[j] * lanes;
        const double *next = is_last ? own : job->args[0] + lower[j] * lanes;
        double pivot[GM_MAX_LANES], root[GM_MAX_LANES], ratio[GM_MAX_LANES];
        bool is_steady = true;
        EACH_LANE
        {
            pivot[l] = own[l] - carry[l];
            const double inverse = 1 / pivot[l];
            ratio[l] = next[l] * inverse;
            root[l] = sqrt(inverse);
            is_steady &= ratio[l] * next[l] == carry[l];
            carry[l] = ratio[l] * next[l];
        }
        test_pivots(job, pivot, own, lanes);
        const size_t first = j;
        j = is_steady ? last_equal(job, j, lanes) : j;
        fill(sd, root, first, j + 1, lanes);
        fill(entry, ratio, first, j + !is_last, lanes);
    }
}

/* Column by column: each takes what the earlier columns in its row subtract from it. */
KERNEL void factorise_sparse(const struct job *job, size_t lanes)
{
    const struct gm_pattern *pattern = job->self->pattern;
    const uint32_t *start = pattern->start, *row = pattern->row;
    const double *q = job->args[0];
    double *restrict sd = job->result, *restrict entry = sd + pattern->size * lanes;
    double *restrict column = job->room->column, *restrict pivots = job->room->pivot;
    for (size_t j = 0; j < pattern->size; j++) {
        const double *own = q + job->self->diagonal[j] * lanes;
        double pivot[GM_MAX_LANES], weight[GM_MAX_LANES], updated[GM_MAX_LANES];
        EACH_LANE pivot[l] = own[l];
        for (size_t p = start[j]; p < start[j + 1]; p++)
            memcpy(column + row[p] * lanes, q + job->self->lower[p] * lanes,
                   lanes * sizeof(double));
        for (size_t i = pattern->row_start[j]; i < pattern->row_start[j + 1]; i++) {
            const size_t k = pattern->column[i], place = pattern->place[i];
            EACH_LANE
            {
                weight[l] = entry[place * lanes + l] * pivots[k * lanes + l];
                pivot[l] -= entry[place * lanes + l] * weight[l];
            }
            for (size_t p = place + 1; p < start[k + 1]; p++) {
                double *into = column + row[p] * lanes;
                EACH_LANE updated[l] = into[l] - entry[p * lanes + l] * weight[l];
                EACH_LANE into[l] = updated[l];
            }
        }
        test_pivots(job, pivot, own, lanes);
        EACH_LANE
        {
            pivots[j * lanes + l] = pivot[l];
            weight[l] = 1 / pivot[l];
            sd[j * lanes + l] = sqrt(weight[l]);
        }
        for (size_t p = start[j]; p < start[j + 1]; p++)
            EACH_LANE entry[p * lanes + l] = column[row[p] * lanes + l] * weight[l];
    }
}

KERNEL void factorise(const struct job *job, size_t lanes)
{
    test_symmetry(job, lanes);
    if (job->self->pattern->is_tridiagonal)
        factorise_tridiagonal(job, lanes);
    else
        factorise_sparse(job, lanes);
}

/* Drawing: with u = solve(L, h), the draw is solve(L', u / D + noise / sqrt(D)). */

/* Two links of the chain `next = term - entry * last`, such that the second does not wait for the
 * first: that wait is what bounds the speed. `by` leads from a link to the next. */
KERNEL void link_twice(double *restrict last, double *restrict between, const double *term,
                       const double *entry, ptrdiff_t by, size_t lanes)
{
    const double *next_term = term + by, *next_entry = entry + by;
    EACH_LANE
    {
        between[l] = term[l] - entry[l] * last[l];
        last[l] = (next_term[l] - next_entry[l] * term[l]) + next_entry[l] * entry[l] * last[l];
    }
}

KERNEL void add_noise(double *restrict x, const double *u, const double *sd, const double *noise,
                      size_t lanes)
{
    EACH_LANE x[l] = (u[l] * sd[l] + noise[l]) * sd[l];
}

KERNEL void draw_tridiagonal(const struct job *job, size_t lanes)
{
    const size_t end = (job->self->pattern->size - 1) * lanes;
    const double *sd = job->args[0], *entry = sd + end + lanes;
    const double *h = job->args[1], *noise = job->args[2];
    double *x = job->result, last[GM_MAX_LANES], between[GM_MAX_LANES];
    EACH_LANE last[l] = h[l];
    size_t at = 0;
    for (; at + lanes < end; at += 2 * lanes) {
        add_noise(x + at, last, sd + at, noise + at, lanes);
        link_twice(last, between, h + at + lanes, entry + at, (ptrdiff_t)lanes, lanes);
        add_noise(x + at + lanes, between, sd + at + lanes, noise + at + lanes, lanes);
    }
    if (at < end) {
        add_noise(x + at, last, sd + at, noise + at, lanes);
        EACH_LANE last[l] = h[end + l] - entry[at + l] * last[l];
    }
    add_noise(x + end, last, sd + end, noise + end, lanes);
    EACH_LANE last[l] = x[end + l];
    for (at = end; at > lanes; at -= 2 * lanes) {
        link_twice(last, between, x + at - lanes, entry + at - lanes, -(ptrdiff_t)lanes, lanes);
        EACH_LANE x[at - lanes + l] = between[l];
        EACH_LANE x[at - 2 * lanes + l] = last[l];
    }
    if (at > 0)
        EACH_LANE x[l] -= entry[l] * last[l];
}

KERNEL void solve_lower(const struct job *job, double *restrict u, size_t lanes)
{
    const struct gm_pattern *pattern = job->self->pattern;
    const double *restrict entry = job->args[0] + pattern->size * lanes;
    double own[GM_MAX_LANES], updated[GM_MAX_LANES];
    for (size_t j = 0; j < pattern->size; j++)
        memcpy(u + j * lanes, job->args[1] + j * lanes, lanes * sizeof(double));
    for (size_t j = 0; j < pattern->size; j++) {
        memcpy(own, u + j * lanes, lanes * sizeof(double));
        for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++) {
            double *into = u + pattern->row[p] * lanes;
            EACH_LANE updated[l] = into[l] - entry[p * lanes + l] * own[l];
            EACH_LANE into[l] = updated[l];
        }
    }
}

/* The part of row j of L' x that lies beyond the diagonal. */
KERNEL void sum_beyond(const struct job *job, size_t j, const double *x, double *sum, size_t lanes)
{
    const struct gm_pattern *pattern = job->self->pattern;
    const double *entry = job->args[0] + pattern->size * lanes;
    EACH_LANE sum[l] = 0;
    for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++)
        EACH_LANE sum[l] += entry[p * lanes + l] * x[pattern->row[p] * lanes + l];
}

KERNEL void draw(const struct job *job, size_t lanes)
{
    if (job->self->pattern->is_tridiagonal) {
        draw_tridiagonal(job, lanes);
        return;
    }
    const double *sd = job->args[0], *noise = job->args[2];
    double *x = job->result, sum[GM_MAX_LANES];
    solve_lower(job, x, lanes);
    for (size_t j = job->self->pattern->size; j-- > 0;) {
        const size_t at = j * lanes;
        sum_beyond(job, j, x, sum, lanes);
        EACH_LANE sum[l] = (x[at + l] * sd[at + l] + noise[at + l]) * sd[at + l] - sum[l];
        EACH_LANE x[at + l] = sum[l];
    }
}

/* Recovers the noise that would have drawn `args[2]`. */
KERNEL void weigh(const struct job *job, size_t lanes)
{
    const double *sd = job->args[0], *x = job->args[2];
    double *u = job->room->column, sum[GM_MAX_LANES], total[GM_MAX_LANES] = {0};
    solve_lower(job, u, lanes);
    for (size_t j = 0, at = 0; j < job->self->pattern->size; j++, at += lanes) {
        sum_beyond(job, j, x, sum, lanes);
        EACH_LANE
        {
            const double noise = (x[at + l] + sum[l]) / sd[at + l] - u[at + l] * sd[at + l];
            total[l] -= (noise * noise + log(2 * M_PI)) / 2 + log(sd[at + l]);
        }
    }
    memcpy(job->result, total, lanes * sizeof(double));
}

/* Calls */

KERNEL const char *run_kernel(const struct gm_routine *routine, const struct gm_call *call,
                              void (*kernel)(const struct job *, size_t))
{
    const char *faults[GM_MAX_LANES] = {0};
    const struct job job = {(const struct sparse_routine *)routine, call->args, call->result,
                            (const struct room *)call->workspace, faults};
    if (call->lanes == 1)
        kernel(&job, 1);
    else if (call->lanes == 2)
        kernel(&job, 2);
    else
        kernel(&job, GM_MAX_LANES);
    for (size_t l = 0; l < call->lanes; l++)
        for (size_t i = 0; faults[l] && i < routine->result_size; i++)
            call->result[i * call->lanes + l] = NAN;
    return call->lanes == 1 ? faults[0] : NULL;
}

static const char *run_factorise(const struct gm_routine *routine, const struct gm_call *call)
{
    return run_kernel(routine, call, factorise);
}

static const char *run_draw(const struct gm_routine *routine, const struct gm_call *call)
{
    const struct gm_precise_blocks *precise = ((const struct sparse_routine *)routine)->precise;
    run_kernel(routine, call, draw);
    for (size_t l = 0; l < call->lanes; l++)
        if (isnan(call->args[0][l]))
            gm_draw_precisely(precise, (size_t)call->args[3][l] - 1,
                              &(struct gm_lane){NULL, call->variables, l, call->lanes},
                              call->args[2][l], call->result + l, call->lanes);
    return NULL;
}

static const char *run_weigh(const struct gm_routine *routine, const struct gm_call *call)
{
    return run_kernel(routine, call, weigh);
}

static struct sparse_routine *routine_new(struct gm_ir *ir, const struct gm_pattern *pattern,
                                          struct gm_routine routine)
{
    struct sparse_routine *self = GM_NEW(ir->arena, struct sparse_routine, 1);
    *self = (struct sparse_routine){.routine = routine, .pattern = pattern};
    self->routine.takes_lanes = true;
    self->routine.cost += 4 * (double)(pattern->size + pattern->count);
    return self;
}

static void add_test(struct gm_arena *arena, struct sparse_routine *self, struct symmetry_test test)
{
    if (test.lower == test.upper)
        return;
    for (size_t i = 1; i <= MIN(self->tests.count, (size_t)RECENT_TESTS); i++)
        if (memcmp(&self->tests.items[self->tests.count - i], &test, sizeof test) == 0)
            return;
    GM_PUSH(arena, &self->tests, test);
}

static const uint32_t *find_runs(struct gm_arena *arena, size_t size, struct gm_sources sources)
{
    uint32_t *last = GM_NEW(arena, uint32_t, size);
    for (size_t j = size; j-- > 0;) {
        const bool goes_on = j + 2 < size && sources.diagonal[j + 1] == sources.diagonal[j] &&
                             sources.lower[j + 1] == sources.lower[j];
        last[j] = goes_on ? last[j + 1] : (uint32_t)j;
    }
    return last;
}

const struct gm_expr *gm_factorise(struct gm_ir *ir, const struct gm_pattern *pattern,
                                   struct gm_sources sources, const struct gm_expr *values)
{
    struct sparse_routine *self =
        routine_new(ir, pattern,
                    (struct gm_routine){.name = "Gaussian factor",
                                        .result_size = pattern->size + pattern->count,
                                        .cost = pattern->cost,
                                        .prepare = pattern->is_tridiagonal ? NULL : prepare,
                                        .run = run_factorise});
    self->diagonal = sources.diagonal;
    self->lower = sources.lower;
    if (pattern->is_tridiagonal)
        self->last_alike = find_runs(ir->arena, pattern->size, sources);
    for (size_t j = 0; j < pattern->size; j++)
        for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++)
            add_test(ir->arena, self,
                     (struct symmetry_test){sources.lower[p], sources.upper[p],
                                            sources.diagonal[pattern->row[p]],
                                            sources.diagonal[j]});
    return gm_call(ir, &self->routine, 1, &values);
}

const struct gm_expr *gm_factor_draw(struct gm_ir *ir, const struct gm_pattern *pattern,
                                     const struct gm_expr *factor, const struct gm_expr *h,
                                     const struct gm_expr *noise,
                                     const struct gm_precise_blocks *precise,
                                     const struct gm_expr *block)
{
    struct sparse_routine *self =
        routine_new(ir, pattern,
                    (struct gm_routine){
                        .name = "Gaussian draw", .result_size = pattern->size, .run = run_draw});
    self->precise = precise;
    return gm_call(ir, &self->routine, 4, (const struct gm_expr *[]){factor, h, noise, block});
}

const struct gm_expr *gm_factor_log_density(struct gm_ir *ir, const struct gm_pattern *pattern,
                                            const struct gm_expr *factor, const struct gm_expr *h,
                                            const struct gm_expr *x)
{
    const struct sparse_routine *self = routine_new(
        ir, pattern,
        (struct gm_routine){
            .name = "Gaussian density", .result_size = 1, .prepare = prepare, .run = run_weigh});
    return gm_pick(ir, gm_call(ir, &self->routine, 3, (const struct gm_expr *[]){factor, h, x}),
                   gm_int(ir, 1));
}
