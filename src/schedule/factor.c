/* A factor is a row: 1 / sqrt(D) for each column, then the entries of L in the pattern's places.
 * Each kernel is written once with the lanes as its inner loop, and inlined for each lane count. */
#include "schedule/factor.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define KERNEL static inline __attribute__((always_inline))
#define EACH_LANE _Pragma("GCC unroll 4") for (size_t l = 0; l < lanes; l++)

/* Lanes are served in groups of up to this many. */
enum { GROUP = 4 };
/* A symmetry test that equals one of the last few is not listed again. */
enum { RECENT_TESTS = 8 };

struct symmetry_test {
    uint32_t lower, upper, row_diagonal, column_diagonal;
};

struct sparse_routine {
    struct gm_routine routine;
    const struct gm_pattern *pattern;
    const uint32_t *diagonal, *lower;
    struct GM_LIST(struct symmetry_test) tests;
};

struct room {
    struct gm_workspace workspace;
    double *column, *pivot;
};

/* Some lanes of a call. Value i of lane l is at `i * step + l`. */
struct group {
    const struct sparse_routine *self;
    const double *args[3];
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

KERNEL void test_symmetry(const struct group *group, size_t lanes, size_t step)
{
    const double *q = group->args[0];
    for (size_t i = 0; i < group->self->tests.count; i++) {
        const struct symmetry_test *test = &group->self->tests.items[i];
        EACH_LANE
        {
            const double gap = q[test->lower * step + l] - q[test->upper * step + l];
            if (!(gap / q[test->row_diagonal * step + l] *
                      (gap / q[test->column_diagonal * step + l]) <=
                  GM_ASYMMETRY))
                group->faults[l] = gm_not_symmetric;
        }
    }
}

KERNEL void test_pivots(const struct group *group, const double *pivot, const double *diagonal,
                        size_t lanes)
{
    EACH_LANE
    {
        if (!(pivot[l] > GM_LEAST_PIVOT * fabs(diagonal[l]) && pivot[l] <= DBL_MAX) &&
            !group->faults[l])
            group->faults[l] = gm_not_definite;
    }
}

/* Where the rows repeat, the pivots soon do too, and from there on the factor is only copied. */
KERNEL void factorise_tridiagonal(const struct group *group, size_t lanes, size_t step)
{
    const uint32_t *diagonal = group->self->diagonal, *lower = group->self->lower;
    const size_t size = group->self->pattern->size;
    double *restrict sd = group->result, *restrict entry = sd + size * step;
    double carry[GROUP] = {0};
    for (size_t j = 0; j < size; j++) {
        const bool is_last = j + 1 == size;
        const double *own = group->args[0] + diagonal[j] * step;
        const double *next = is_last ? own : group->args[0] + lower[j] * step;
        double pivot[GROUP], root[GROUP], ratio[GROUP];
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
        test_pivots(group, pivot, own, lanes);
        const size_t first = j;
        while (is_steady && j + 2 < size && diagonal[j + 1] == diagonal[first] &&
               lower[j + 1] == lower[first])
            j++;
        for (size_t k = first; k <= j; k++) {
            memcpy(sd + k * step, root, lanes * sizeof(double));
            if (!is_last)
                memcpy(entry + k * step, ratio, lanes * sizeof(double));
        }
    }
}

/* Column by column: each takes what the earlier columns in its row subtract from it. */
KERNEL void factorise_sparse(const struct group *group, size_t lanes, size_t step)
{
    const struct gm_pattern *pattern = group->self->pattern;
    const uint32_t *start = pattern->start, *row = pattern->row;
    const double *q = group->args[0];
    double *restrict sd = group->result, *restrict entry = sd + pattern->size * step;
    double *restrict column = group->room->column, *restrict pivots = group->room->pivot;
    for (size_t j = 0; j < pattern->size; j++) {
        const double *own = q + group->self->diagonal[j] * step;
        double pivot[GROUP], weight[GROUP], updated[GROUP];
        memcpy(pivot, own, lanes * sizeof(double));
        for (size_t p = start[j]; p < start[j + 1]; p++)
            memcpy(column + row[p] * lanes, q + group->self->lower[p] * step,
                   lanes * sizeof(double));
        for (size_t i = pattern->row_start[j]; i < pattern->row_start[j + 1]; i++) {
            const size_t k = pattern->column[i], place = pattern->place[i];
            EACH_LANE
            {
                weight[l] = entry[place * step + l] * pivots[k * lanes + l];
                pivot[l] -= entry[place * step + l] * weight[l];
            }
            for (size_t p = place + 1; p < start[k + 1]; p++) {
                double *into = column + row[p] * lanes;
                EACH_LANE updated[l] = into[l] - entry[p * step + l] * weight[l];
                EACH_LANE into[l] = updated[l];
            }
        }
        test_pivots(group, pivot, own, lanes);
        EACH_LANE
        {
            pivots[j * lanes + l] = pivot[l];
            weight[l] = 1 / pivot[l];
            sd[j * step + l] = sqrt(weight[l]);
        }
        for (size_t p = start[j]; p < start[j + 1]; p++)
            EACH_LANE entry[p * step + l] = column[row[p] * lanes + l] * weight[l];
    }
}

KERNEL void factorise(const struct group *group, size_t lanes, size_t step)
{
    test_symmetry(group, lanes, step);
    if (group->self->pattern->is_tridiagonal)
        factorise_tridiagonal(group, lanes, step);
    else
        factorise_sparse(group, lanes, step);
}

/* Drawing: with u = solve(L, h), the draw is solve(L', u / D + noise / sqrt(D)). */

KERNEL void draw_tridiagonal(const struct group *group, size_t lanes, size_t step)
{
    const size_t last = group->self->pattern->size - 1;
    const double *restrict sd = group->args[0], *restrict entry = sd + (last + 1) * step;
    const double *restrict h = group->args[1], *restrict noise = group->args[2];
    double *restrict x = group->result;
    double running[GROUP], value[GROUP];
    memcpy(running, h, lanes * sizeof(double));
    for (size_t at = 0; at < last * step; at += step) {
        EACH_LANE value[l] = (running[l] * sd[at + l] + noise[at + l]) * sd[at + l];
        EACH_LANE running[l] = h[at + step + l] - entry[at + l] * running[l];
        EACH_LANE x[at + l] = value[l];
    }
    size_t at = last * step;
    EACH_LANE running[l] = (running[l] * sd[at + l] + noise[at + l]) * sd[at + l];
    EACH_LANE x[at + l] = running[l];
    while (at > 0) {
        at -= step;
        EACH_LANE running[l] = x[at + l] - entry[at + l] * running[l];
        EACH_LANE x[at + l] = running[l];
    }
}

KERNEL void solve_lower(const struct group *group, double *restrict u, size_t lanes, size_t step)
{
    const struct gm_pattern *pattern = group->self->pattern;
    const double *restrict entry = group->args[0] + pattern->size * step;
    double own[GROUP], updated[GROUP];
    for (size_t j = 0; j < pattern->size; j++)
        memcpy(u + j * step, group->args[1] + j * step, lanes * sizeof(double));
    for (size_t j = 0; j < pattern->size; j++) {
        memcpy(own, u + j * step, lanes * sizeof(double));
        for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++) {
            double *into = u + pattern->row[p] * step;
            EACH_LANE updated[l] = into[l] - entry[p * step + l] * own[l];
            EACH_LANE into[l] = updated[l];
        }
    }
}

/* The part of row j of L' x that lies beyond the diagonal. */
KERNEL void sum_beyond(const struct group *group, size_t j, const double *x, double *sum,
                       size_t lanes, size_t step)
{
    const struct gm_pattern *pattern = group->self->pattern;
    const double *entry = group->args[0] + pattern->size * step;
    EACH_LANE sum[l] = 0;
    for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++)
        EACH_LANE sum[l] += entry[p * step + l] * x[pattern->row[p] * step + l];
}

KERNEL void draw(const struct group *group, size_t lanes, size_t step)
{
    if (group->self->pattern->is_tridiagonal) {
        draw_tridiagonal(group, lanes, step);
        return;
    }
    const double *sd = group->args[0], *noise = group->args[2];
    double *x = group->result, sum[GROUP];
    solve_lower(group, x, lanes, step);
    for (size_t j = group->self->pattern->size; j-- > 0;) {
        const size_t at = j * step;
        sum_beyond(group, j, x, sum, lanes, step);
        EACH_LANE sum[l] = (x[at + l] * sd[at + l] + noise[at + l]) * sd[at + l] - sum[l];
        EACH_LANE x[at + l] = sum[l];
    }
}

/* Recovers the noise that would have drawn `args[2]`. */
KERNEL void weigh(const struct group *group, size_t lanes, size_t step)
{
    const double *sd = group->args[0], *x = group->args[2];
    double *u = group->room->column, sum[GROUP], total[GROUP] = {0};
    solve_lower(group, u, lanes, step);
    for (size_t j = 0, at = 0; j < group->self->pattern->size; j++, at += step) {
        sum_beyond(group, j, x, sum, lanes, step);
        EACH_LANE
        {
            const double noise = (x[at + l] + sum[l]) / sd[at + l] - u[at + l] * sd[at + l];
            total[l] -= (noise * noise + log(2 * M_PI)) / 2 + log(sd[at + l]);
        }
    }
    memcpy(group->result, total, lanes * sizeof(double));
}

/* Calls */

KERNEL const char *run_in_groups(const struct gm_routine *routine, const struct gm_call *call,
                                 int arg_count,
                                 void (*kernel)(const struct group *, size_t, size_t))
{
    const size_t step = call->lanes;
    const char *faults[GROUP];
    for (size_t first = 0; first < step; first += GROUP) {
        struct group group = {.self = (const struct sparse_routine *)routine,
                              .result = call->result + first,
                              .room = (const struct room *)call->workspace,
                              .faults = memset(faults, 0, sizeof faults)};
        for (int i = 0; i < arg_count; i++)
            group.args[i] = call->args[i] + first;
        if (step == 1)
            kernel(&group, 1, 1);
        else if (step == 2)
            kernel(&group, 2, 2);
        else
            kernel(&group, GROUP, step);
        for (size_t l = 0; l < GROUP; l++)
            for (size_t i = 0; faults[l] && i < routine->result_size; i++)
                group.result[i * step + l] = NAN;
    }
    return step == 1 ? faults[0] : NULL;
}

static const char *run_factorise(const struct gm_routine *routine, const struct gm_call *call)
{
    return run_in_groups(routine, call, 1, factorise);
}

static const char *run_draw(const struct gm_routine *routine, const struct gm_call *call)
{
    return run_in_groups(routine, call, 3, draw);
}

static const char *run_weigh(const struct gm_routine *routine, const struct gm_call *call)
{
    return run_in_groups(routine, call, 3, weigh);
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
                                     const struct gm_expr *noise)
{
    const struct sparse_routine *self =
        routine_new(ir, pattern,
                    (struct gm_routine){
                        .name = "Gaussian draw", .result_size = pattern->size, .run = run_draw});
    return gm_call(ir, &self->routine, 3, (const struct gm_expr *[]){factor, h, noise});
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
