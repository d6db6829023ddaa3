/* Fitting a metric to the positions and gradients of some moves. */
#include "move/metric.h"

#include "base/number.h"
#include "linalg/dense.h"

#include <glib.h>
#include <gsl/gsl_eigen.h>
#include <math.h>
#include <string.h>

/* One lane's visits, about their means: a run of `count` numbers for each coordinate. */
struct sample {
    size_t count, hubs;
    double *x, *g;
};

static double dot(size_t count, const double *a, const double *b)
{
    gm_pair low = {0}, high = {0};
    size_t k = 0;
    for (; k + 4 <= count; k += 4) {
        low += *(const gm_pair *)(a + k) * *(const gm_pair *)(b + k);
        high += *(const gm_pair *)(a + k + 2) * *(const gm_pair *)(b + k + 2);
    }
    double sum = (low[0] + high[0]) + (low[1] + high[1]);
    for (; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

static void add_multiple(size_t count, double factor, const double *restrict from,
                         double *restrict to)
{
    for (size_t k = 0; k + 1 < count; k += 2)
        *(gm_pair *)(to + k) += factor * *(const gm_pair *)(from + k);
    if (count % 2)
        to[count - 1] += factor * from[count - 1];
}

static double *runs_of(const struct gm_metric *metric, size_t lane, size_t count,
                       const double *vectors)
{
    double *runs = g_new0(double, metric->dimension *count);
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < metric->dimension; i++)
            runs[i * count + k] = vectors[(k * metric->dimension + i) * metric->lanes + lane];
    return runs;
}

/* Takes out the mean, and gives it. Measuring from the first number leaves a constant run at 0. */
static double centre(size_t count, double *run)
{
    const double first = run[0];
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += run[k] -= first;
    for (size_t k = 0; k < count; k++)
        run[k] -= sum / (double)count;
    return first + sum / (double)count;
}

/* Writes the straight forms of a hub's runs. */
static void straighten(size_t count, const double warp[GM_WARP_NUMBERS], const double *x,
                       const double *g, double *straight_x, double *straight_g)
{
    for (size_t k = 0; k < count; k++) {
        const struct gm_straightened hub =
            gm_straighten(warp[GM_CENTRE], warp[GM_WIDTH], warp[GM_BEND], x[k]);
        straight_x[k] = hub.value;
        straight_g[k] = g[k] * hub.stretch + hub.pull;
    }
}

/* Centres two runs. The product of their variances is least for a normal. */
static double spread_product(size_t count, double *x, double *g)
{
    centre(count, x);
    centre(count, g);
    return dot(count, x, x) * dot(count, g, g);
}

/* Finds a hub's warp, and straightens its runs. A bend would curve its ties to other coordinates,
 * but those also spread its gradient, and so keep the bend small. */
static void fit_warp(size_t count, double *x, double *g, double warp[GM_WARP_NUMBERS])
{
    enum { FEWEST_VISITS = 40 };
    /* A bend is tried only if the gradient leans so far, and must cut the spread to this share. */
    const double width_in_sds = 1.4, least_lean = 0.2, worthwhile_share = 0.97;
    static const double bends[] = {0.15, 0.3, 0.45, 0.6, 0.75, 0.85};
    g_autofree double *room = g_memdup2(x, count * sizeof *x), *other = g_new(double, count);
    warp[GM_CENTRE] = centre(count, room);
    warp[GM_WIDTH] = width_in_sds * sqrt(dot(count, room, room) / (double)count);
    warp[GM_BEND] = 0;
    if (count < FEWEST_VISITS || !isnormal(warp[GM_WIDTH] * warp[GM_WIDTH])) {
        warp[GM_WIDTH] = 1;
        return;
    }
    /* The long tail is the one with the gentler gradient. */
    centre(count, memcpy(other, g, count * sizeof *g));
    const double of_x = dot(count, room, room), of_g = dot(count, other, other);
    double lean = 0;
    for (size_t k = 0; k < count; k++)
        lean -= room[k] * other[k] * other[k];
    lean /= of_g * warp[GM_WIDTH];
    double least = of_x * of_g * worthwhile_share, best = 0;
    for (size_t b = 0; fabs(lean) > least_lean && b < G_N_ELEMENTS(bends); b++) {
        warp[GM_BEND] = copysign(bends[b], lean);
        straighten(count, warp, x, g, room, other);
        const double product = spread_product(count, room, other);
        if (!(product < least))
            break;
        least = product;
        best = warp[GM_BEND];
    }
    warp[GM_BEND] = best;
    if (best)
        straighten(count, warp, x, g, x, g);
}

/* The sd at which positions and gradients would spread alike. */
static double balanced_sd(size_t count, const double *x, const double *g)
{
    return sqrt(sqrt(dot(count, x, x) / dot(count, g, g)));
}

/* The products of the hubs' runs, with `ridge` of each diagonal element added to it. */
static void products(const struct sample *sample, const double *runs, double ridge, double *matrix)
{
    const size_t n = sample->hubs, count = sample->count;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++)
            matrix[i * n + j] = matrix[j * n + i] = dot(count, runs + i * count, runs + j * count);
        matrix[i * n + i] *= 1 + ridge;
    }
}

/* Regresses a coordinate on the hubs, whose products have the factor `root`, and leaves the rest of
 * it. Its gradient is uncorrelated with the hubs, and so can take most of the noise out. */
static void take_out_hubs(const struct sample *sample, const double *root, size_t i, double *slopes)
{
    const size_t n = sample->hubs, count = sample->count;
    double *x = sample->x + i * count, of_gradient[GM_MOST_HUBS] = {0};
    const double *g = sample->g + i * count;
    for (size_t h = 0; h < n; h++) {
        slopes[h] = dot(count, sample->x + h * count, x);
        of_gradient[h] = dot(count, sample->x + h * count, g);
    }
    gm_divide_lower(n, root, slopes);
    gm_divide_lower(n, root, of_gradient);
    const double left = dot(count, x, x) - dot(n, slopes, slopes);
    const double variance = sqrt(left / (dot(count, g, g) - dot(n, of_gradient, of_gradient)));
    if (isfinite(variance))
        add_multiple(n, variance, of_gradient, slopes);
    gm_divide_upper(n, root, slopes);
    for (size_t h = 0; h < n; h++) {
        add_multiple(count, -slopes[h], sample->x + h * count, x);
        add_multiple(count, slopes[h], g, sample->g + h * count);
    }
}

/* `matrix` becomes L' matrix L. */
static void sandwich(size_t n, const double *lower, double *matrix)
{
    g_autofree double *half = g_new0(double, n *n);
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++)
            add_multiple(k + 1, matrix[i * n + k], lower + k * n, half + i * n);
    memset(matrix, 0, n * n * sizeof *matrix);
    for (size_t k = 0; k < n; k++)
        for (size_t i = 0; i <= k; i++)
            add_multiple(n, lower[k * n + i], half + k * n, matrix + i * n);
}

/* The factor of the S for which S G S = X, where X and G are the products of the hubs' positions
 * and of their gradients. With G = L L', S is L'^-1 (L' X L)^(1/2) L^-1. */
static bool fit_hubs(const struct sample *sample, double ridge, double *factor)
{
    const size_t n = sample->hubs;
    g_autofree double *room = g_new0(double, 3 * n * n + n);
    double *matrix = room, *root = room + n * n, *vectors = root + n * n, *values = vectors + n * n;
    products(sample, sample->g, ridge, matrix);
    if (gm_factor_definite(n, matrix, root))
        return false;
    products(sample, sample->x, ridge, matrix);
    sandwich(n, root, matrix);
    if (!isfinite(dot(n * n, matrix, matrix)))
        return false;
    gsl_matrix_view of = gsl_matrix_view_array(matrix, n, n);
    gsl_matrix_view columns = gsl_matrix_view_array(vectors, n, n);
    gsl_vector_view squares = gsl_vector_view_array(values, n);
    gsl_eigen_symmv_workspace *workspace = gsl_eigen_symmv_alloc(n);
    gsl_eigen_symmv(&of.matrix, &squares.vector, &columns.matrix, workspace);
    gsl_eigen_symmv_free(workspace);
    memset(matrix, 0, n * n * sizeof *matrix);
    for (size_t k = 0; k < n; k++) {
        double column[GM_MOST_HUBS];
        for (size_t i = 0; i < n; i++)
            column[i] = vectors[i * n + k] * sqrt(sqrt(values[k]));
        gm_divide_upper(n, root, column);
        for (size_t i = 0; i < n; i++)
            add_multiple(n, column[i], column, matrix + i * n);
    }
    return !gm_factor_definite(n, matrix, factor);
}

/* Fills `rows` and `sds`. With too few visits for the hubs, each coordinate stands alone. */
static bool fit(const struct sample *sample, size_t dimension, double *rows, double *sds)
{
    const size_t n = sample->hubs, count = sample->count;
    const bool has_hubs = n && count >= n + n / 2 + 3;
    const double ridge = 1e-10;
    if (has_hubs) {
        g_autofree double *matrix = g_new(double, 2 * n * n);
        products(sample, sample->x, ridge, matrix);
        if (gm_factor_definite(n, matrix, matrix + n * n))
            return false;
        for (size_t i = n; i < dimension; i++)
            take_out_hubs(sample, matrix + n * n, i, rows + i * n);
    }
    for (size_t i = 0; i < dimension; i++) {
        sds[i] = balanced_sd(count, sample->x + i * count, sample->g + i * count);
        /* A gradient that never changes says nothing. */
        if (isinf(sds[i]))
            sds[i] = sqrt(dot(count, sample->x + i * count, sample->x + i * count) / (double)count);
        if (!isnormal(sds[i]))
            return false;
    }
    if (has_hubs && fit_hubs(sample, ridge, rows))
        return true;
    for (size_t i = 0; i < n * n; i++)
        rows[i] = i / n == i % n ? sds[i / n] : 0;
    return true;
}

static double widest_spread(const struct sample *sample, size_t dimension, const double *rows,
                            const double *sds)
{
    const size_t n = sample->hubs, count = sample->count;
    double most = 0;
    for (size_t i = 0; i < dimension; i++) {
        const double *x = sample->x + i * count;
        const double expected = i < n ? dot(n, rows + i * n, rows + i * n) : sds[i] * sds[i];
        most = fmax(most, dot(count, x, x) / (double)(count - 1) / expected);
    }
    return sqrt(most);
}

double gm_fit_metric(const struct gm_metric *metric, size_t lane, const struct gm_visits *visits)
{
    const size_t dimension = metric->dimension, hubs = metric->hubs, lanes = metric->lanes;
    g_autofree double *x = runs_of(metric, lane, visits->count, visits->positions);
    g_autofree double *g = runs_of(metric, lane, visits->count, visits->gradients);
    g_autofree double *sds = g_new0(double, dimension *(hubs + 1));
    double *rows = sds + dimension;
    const struct sample sample = {visits->count, hubs, x, g};
    double warps[GM_MOST_HUBS * GM_WARP_NUMBERS] = {0};
    double means[GM_MOST_HUBS] = {0}, pulls[GM_MOST_HUBS] = {0};
    for (size_t i = 0; i < dimension; i++) {
        double *own_x = x + i * sample.count, *own_g = g + i * sample.count;
        if (i < hubs)
            fit_warp(sample.count, own_x, own_g, warps + i * GM_WARP_NUMBERS);
        const double mean = centre(sample.count, own_x), pull = centre(sample.count, own_g);
        if (i < hubs) {
            means[i] = mean;
            pulls[i] = pull;
        }
    }
    if (!fit(&sample, dimension, rows, sds))
        return 0;
    /* The true mean of the gradient is 0, so what there is of it shows the error of the means. */
    double standard[GM_MOST_HUBS] = {0};
    for (size_t i = 0; i < hubs; i++)
        add_multiple(i + 1, pulls[i], rows + i * hubs, standard);
    for (size_t i = 0; i < hubs; i++)
        metric->means[i * lanes + lane] = means[i] + dot(i + 1, rows + i * hubs, standard);
    for (size_t i = 0; i < hubs * GM_WARP_NUMBERS; i++)
        metric->warps[i * lanes + lane] = warps[i];
    for (size_t i = 0; i < dimension * hubs; i++)
        metric->rows[i * lanes + lane] = rows[i];
    for (size_t i = 0; i < dimension; i++)
        metric->sds[i * lanes + lane] = sds[i];
    return widest_spread(&sample, dimension, rows, sds);
}
