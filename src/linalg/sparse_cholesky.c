/* Each routine in doubles has the lanes as its inner loop, and is inlined for each lane count. */
#include "linalg/sparse_cholesky.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* A symmetry test that equals one of the last few is not listed again. */
enum { RECENT_TESTS = 8 };

/* The sources of Q[r, s], Q[s, r], Q[r, r] and Q[s, s]. */
struct symmetry_test {
    uint32_t lower, upper, row_diagonal, column_diagonal;
};

struct gm_sparse {
    const struct gm_pattern *pattern;
    const uint32_t *diagonal, *lower;
    const uint32_t *last_alike; /* by tridiagonal row: the last of a run with the same sources */
    struct GM_LIST(struct symmetry_test) tests;
};

static void add_test(struct gm_arena *arena, struct gm_sparse *self, struct symmetry_test test)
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

const struct gm_sparse *gm_sparse_new(struct gm_arena *arena, const struct gm_pattern *pattern,
                                      struct gm_sources sources)
{
    struct gm_sparse *self = GM_NEW(arena, struct gm_sparse, 1);
    self->pattern = pattern;
    self->diagonal = sources.diagonal;
    self->lower = sources.lower;
    if (pattern->is_tridiagonal)
        self->last_alike = find_runs(arena, pattern->size, sources);
    for (size_t j = 0; j < pattern->size; j++)
        for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++)
            add_test(arena, self,
                     (struct symmetry_test){sources.lower[p], sources.upper[p],
                                            sources.diagonal[pattern->row[p]],
                                            sources.diagonal[j]});
    return self;
}

/* Factorising */

GM_INLINE void test_symmetry(const struct gm_sparse *self, const double *q,
                             enum gm_sparse_fault *faults, size_t lanes)
{
    for (size_t i = 0; i < self->tests.count; i++) {
        const struct symmetry_test *test = &self->tests.items[i];
        if (!memcmp(q + test->lower * lanes, q + test->upper * lanes, lanes * sizeof *q))
            continue;
        GM_EACH_LANE
        {
            const double gap = q[test->lower * lanes + l] - q[test->upper * lanes + l];
            if (!(gap / q[test->row_diagonal * lanes + l] *
                      (gap / q[test->column_diagonal * lanes + l]) <=
                  GM_SQUARED_ASYMMETRY))
                faults[l] = GM_NOT_SYMMETRIC;
        }
    }
}

GM_INLINE void test_pivots(enum gm_sparse_fault *faults, const double *pivot,
                           const double *diagonal, size_t lanes)
{
    bool is_sound[GM_MAX_LANES], are_sound = true;
    GM_EACH_LANE are_sound &= is_sound[l] =
        (pivot[l] > GM_LEAST_PIVOT * fabs(diagonal[l])) & (pivot[l] <= DBL_MAX);
    for (size_t l = 0; !are_sound && l < lanes; l++)
        if (!is_sound[l] && !faults[l])
            faults[l] = GM_NOT_DEFINITE;
}

GM_INLINE void fill(double *restrict row, const double *values, size_t first, size_t end,
                    size_t lanes)
{
#pragma GCC unroll 4
    for (size_t j = first; j < end; j++)
        GM_EACH_LANE row[j * lanes + l] = values[l];
}

/* The last of the tridiagonal rows from `first` on that have its values. The very last row has no
 * entry below it, and so stands alone. */
GM_INLINE size_t last_equal(const struct gm_sparse *self, const double *q, size_t first,
                            size_t lanes)
{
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
GM_INLINE void factorise_tridiagonal(const struct gm_sparse *self, const double *q, double *factor,
                                     enum gm_sparse_fault *faults, size_t lanes)
{
    const uint32_t *diagonal = self->diagonal, *lower = self->lower;
    const size_t size = self->pattern->size;
    double *restrict sd = factor, *restrict entry = sd + size * lanes;
    double carry[GM_MAX_LANES] = {0};
    for (size_t j = 0; j < size; j++) {
        const bool is_last = j + 1 == size;
        const double *own = q + diagonal[j] * lanes;
        const double *next = is_last ? own : q + lower[j] * lanes;
        double pivot[GM_MAX_LANES], root[GM_MAX_LANES], ratio[GM_MAX_LANES];
        bool is_steady = true;
        GM_EACH_LANE
        {
            pivot[l] = own[l] - carry[l];
            const double inverse = 1 / pivot[l];
            ratio[l] = next[l] * inverse;
            root[l] = sqrt(inverse);
            is_steady &= ratio[l] * next[l] == carry[l];
            carry[l] = ratio[l] * next[l];
        }
        test_pivots(faults, pivot, own, lanes);
        const size_t first = j;
        j = is_steady ? last_equal(self, q, j, lanes) : j;
        fill(sd, root, first, j + 1, lanes);
        fill(entry, ratio, first, j + !is_last, lanes);
    }
}

/* Each of these reads all its lanes before it writes one, or the compiler would make no vector. */

GM_INLINE void copy_lanes(double *to, const double *from, size_t lanes)
{
    double result[GM_MAX_LANES];
    GM_EACH_LANE result[l] = from[l];
    GM_EACH_LANE to[l] = result[l];
}

GM_INLINE void set_product(double *to, const double *a, const double *b, size_t lanes)
{
    double result[GM_MAX_LANES];
    GM_EACH_LANE result[l] = a[l] * b[l];
    GM_EACH_LANE to[l] = result[l];
}

GM_INLINE void subtract_product(double *from, const double *a, const double *b, size_t lanes)
{
    double result[GM_MAX_LANES];
    GM_EACH_LANE result[l] = from[l] - a[l] * b[l];
    GM_EACH_LANE from[l] = result[l];
}

GM_INLINE void invert(double *inverse, double *root, const double *x, size_t lanes)
{
    double result[GM_MAX_LANES];
    GM_EACH_LANE result[l] = 1 / x[l];
    GM_EACH_LANE inverse[l] = result[l];
    GM_EACH_LANE root[l] = sqrt(result[l]);
}

/* Column by column: each takes what the earlier columns in its row subtract from it. */
GM_INLINE void factorise_sparse(const struct gm_sparse *self, const double *q, double *factor,
                                double *work, enum gm_sparse_fault *faults, size_t lanes)
{
    const struct gm_pattern *pattern = self->pattern;
    const uint32_t *start = pattern->start, *row = pattern->row;
    double *sd = factor, *entry = sd + pattern->size * lanes;
    double *column = work, *pivots = work + pattern->size * lanes;
    for (size_t j = 0; j < pattern->size; j++) {
        double *pivot = pivots + j * lanes, weight[GM_MAX_LANES];
        copy_lanes(pivot, q + self->diagonal[j] * lanes, lanes);
        for (size_t p = start[j]; p < start[j + 1]; p++)
            copy_lanes(column + row[p] * lanes, q + self->lower[p] * lanes, lanes);
        for (size_t i = pattern->row_start[j]; i < pattern->row_start[j + 1]; i++) {
            const size_t k = pattern->column[i], place = pattern->place[i];
            set_product(weight, entry + place * lanes, pivots + k * lanes, lanes);
            subtract_product(pivot, entry + place * lanes, weight, lanes);
            for (size_t p = place + 1; p < start[k + 1]; p++)
                subtract_product(column + row[p] * lanes, entry + p * lanes, weight, lanes);
        }
        double *inverse = column + j * lanes;
        invert(inverse, sd + j * lanes, pivot, lanes);
        for (size_t p = start[j]; p < start[j + 1]; p++)
            set_product(entry + p * lanes, column + row[p] * lanes, inverse, lanes);
    }
    for (size_t j = 0; j < pattern->size; j++)
        test_pivots(faults, pivots + j * lanes, q + self->diagonal[j] * lanes, lanes);
}

static GM_FOR_FOUR_LANES void factorise_four(const struct gm_sparse *self, const double *q,
                                             double *factor, double *work,
                                             enum gm_sparse_fault *faults)
{
    factorise_sparse(self, q, factor, work, faults, GM_MAX_LANES);
}

void gm_sparse_factorise(const struct gm_sparse *matrix, const double *values, double *factor,
                         double *work, enum gm_sparse_fault *faults, size_t lanes)
{
    GM_WITH_LANES(test_symmetry, matrix, values, faults);
    if (matrix->pattern->is_tridiagonal)
        GM_WITH_LANES(factorise_tridiagonal, matrix, values, factor, faults);
    else if (lanes == GM_MAX_LANES)
        factorise_four(matrix, values, factor, work, faults);
    else
        GM_WITH_LANES(factorise_sparse, matrix, values, factor, work, faults);
}

/* Drawing: with u = solve(L, h), the draw is solve(L', u / D + noise / sqrt(D)). */

/* Two terms of the recurrence `next = term - entry * last`, written so that the second does not
 * wait for the first: that wait is what bounds the speed. `by` is the stride from one to the next.
 */
GM_INLINE void recur_twice(double *restrict last, double *restrict between, const double *term,
                           const double *entry, ptrdiff_t by, size_t lanes)
{
    const double *next_term = term + by, *next_entry = entry + by;
    GM_EACH_LANE
    {
        between[l] = term[l] - entry[l] * last[l];
        last[l] = (next_term[l] - next_entry[l] * term[l]) + next_entry[l] * entry[l] * last[l];
    }
}

GM_INLINE void add_noise(double *restrict x, const double *u, const double *sd, const double *noise,
                         size_t lanes)
{
    GM_EACH_LANE x[l] = (u[l] * sd[l] + noise[l]) * sd[l];
}

GM_INLINE void draw_tridiagonal(size_t size, const double *sd, const double *h, const double *noise,
                                double *x, size_t lanes)
{
    const size_t end = (size - 1) * lanes;
    const double *entry = sd + end + lanes;
    double last[GM_MAX_LANES], between[GM_MAX_LANES];
    GM_EACH_LANE last[l] = h[l];
    size_t at = 0;
    for (; at + lanes < end; at += 2 * lanes) {
        add_noise(x + at, last, sd + at, noise + at, lanes);
        recur_twice(last, between, h + at + lanes, entry + at, (ptrdiff_t)lanes, lanes);
        add_noise(x + at + lanes, between, sd + at + lanes, noise + at + lanes, lanes);
    }
    if (at < end) {
        add_noise(x + at, last, sd + at, noise + at, lanes);
        GM_EACH_LANE last[l] = h[end + l] - entry[at + l] * last[l];
    }
    add_noise(x + end, last, sd + end, noise + end, lanes);
    GM_EACH_LANE last[l] = x[end + l];
    for (at = end; at > lanes; at -= 2 * lanes) {
        recur_twice(last, between, x + at - lanes, entry + at - lanes, -(ptrdiff_t)lanes, lanes);
        GM_EACH_LANE x[at - lanes + l] = between[l];
        GM_EACH_LANE x[at - 2 * lanes + l] = last[l];
    }
    if (at > 0)
        GM_EACH_LANE x[l] -= entry[l] * last[l];
}

GM_INLINE void solve_lower(const struct gm_pattern *pattern, const double *factor, const double *h,
                           double *restrict u, size_t lanes)
{
    const double *restrict entry = factor + pattern->size * lanes;
    for (size_t j = 0; j < pattern->size; j++)
        copy_lanes(u + j * lanes, h + j * lanes, lanes);
    for (size_t j = 0; j < pattern->size; j++)
        for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++)
            subtract_product(u + pattern->row[p] * lanes, entry + p * lanes, u + j * lanes, lanes);
}

/* The part of row j of L' x that lies beyond the diagonal. */
GM_INLINE void sum_beyond(const struct gm_pattern *pattern, const double *factor, size_t j,
                          const double *x, double *sum, size_t lanes)
{
    const double *entry = factor + pattern->size * lanes;
    GM_EACH_LANE sum[l] = 0;
    for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++)
        GM_EACH_LANE sum[l] += entry[p * lanes + l] * x[pattern->row[p] * lanes + l];
}

GM_INLINE void draw_sparse(const struct gm_pattern *pattern, const double *sd, const double *h,
                           const double *noise, double *x, size_t lanes)
{
    double sum[GM_MAX_LANES];
    solve_lower(pattern, sd, h, x, lanes);
    for (size_t j = pattern->size; j-- > 0;) {
        const size_t at = j * lanes;
        sum_beyond(pattern, sd, j, x, sum, lanes);
        GM_EACH_LANE sum[l] = (x[at + l] * sd[at + l] + noise[at + l]) * sd[at + l] - sum[l];
        GM_EACH_LANE x[at + l] = sum[l];
    }
}

GM_INLINE void draw(const struct gm_pattern *pattern, const double *factor, const double *h,
                    const double *noise, double *x, size_t lanes)
{
    if (pattern->is_tridiagonal)
        draw_tridiagonal(pattern->size, factor, h, noise, x, lanes);
    else
        draw_sparse(pattern, factor, h, noise, x, lanes);
}

static GM_FOR_FOUR_LANES void draw_four(const struct gm_pattern *pattern, const double *factor,
                                        const double *h, const double *noise, double *x)
{
    draw(pattern, factor, h, noise, x, GM_MAX_LANES);
}

void gm_sparse_draw(const struct gm_pattern *pattern, const double *factor, const double *h,
                    const double *noise, double *x, size_t lanes)
{
    if (lanes == GM_MAX_LANES)
        draw_four(pattern, factor, h, noise, x);
    else if (lanes == 2)
        draw(pattern, factor, h, noise, x, 2);
    else
        draw(pattern, factor, h, noise, x, 1);
}

/* Recovers the noise that would have drawn `x`. */
GM_INLINE void log_density(const struct gm_pattern *pattern, const double *sd, const double *h,
                           const double *x, double *u, double *result, size_t lanes)
{
    double sum[GM_MAX_LANES], total[GM_MAX_LANES] = {0};
    solve_lower(pattern, sd, h, u, lanes);
    for (size_t j = 0, at = 0; j < pattern->size; j++, at += lanes) {
        sum_beyond(pattern, sd, j, x, sum, lanes);
        GM_EACH_LANE
        {
            const double noise = (x[at + l] + sum[l]) / sd[at + l] - u[at + l] * sd[at + l];
            total[l] -= (noise * noise + log(2 * M_PI)) / 2 + log(sd[at + l]);
        }
    }
    memcpy(result, total, lanes * sizeof(double));
}

void gm_sparse_log_density(const struct gm_pattern *pattern, const double *factor, const double *h,
                           const double *x, double *work, double *result, size_t lanes)
{
    GM_WITH_LANES(log_density, pattern, factor, h, x, work, result);
}

/* In quads */

double gm_quad_factorise(const struct gm_pattern *pattern, struct gm_quad_matrix q)
{
    g_autofree gm_quad *diagonal = g_memdup2(q.diagonal, pattern->size * sizeof(gm_quad));
    double least = 1;
    for (size_t j = 0; j < pattern->size; j++) {
        const double share = (double)(q.diagonal[j] / diagonal[j]);
        if (!(share > 0 && diagonal[j] > 0))
            return NAN;
        least = fmin(least, share);
        for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++) {
            const gm_quad ratio = q.lower[p] / q.diagonal[j];
            q.diagonal[pattern->row[p]] -= ratio * q.lower[p];
            for (size_t below = p + 1; below < pattern->start[j + 1]; below++)
                q.lower[gm_pattern_place(pattern, pattern->row[below], pattern->row[p])] -=
                    ratio * q.lower[below];
            q.lower[p] = ratio;
        }
    }
    return least;
}

void gm_quad_draw(const struct gm_pattern *pattern, struct gm_quad_matrix factor,
                  const double *noise, gm_quad *x)
{
    for (size_t j = 0; j < pattern->size; j++)
        for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++)
            x[pattern->row[p]] -= factor.lower[p] * x[j];
    for (size_t j = pattern->size; j-- > 0;) {
        x[j] = x[j] / factor.diagonal[j] + noise[j] / sqrt((double)factor.diagonal[j]);
        for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++)
            x[j] -= factor.lower[p] * x[pattern->row[p]];
    }
}
