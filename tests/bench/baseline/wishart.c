/* It reads only each group's count and mean, and the scatter round those means. */
#include "baseline.h"

#include <gsl/gsl_linalg.h>

static void add_outer(size_t d, double *sum, double weight, const double *a, const double *b)
{
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < d; j++)
            sum[i * d + j] += weight * (a[i] - b[i]) * (a[j] - b[j]);
}

static void set_identity(size_t d, double *matrix)
{
    for (size_t i = 0; i < d * d; i++)
        matrix[i] = i % (d + 1) == 0;
}

/* A Wishart whose scale is the inverse of `rate`, which it overwrites. */
static void draw_wishart(gsl_rng *rng, size_t d, size_t count, double *rate, double *work,
                         double *out)
{
    gsl_matrix_view factor = gsl_matrix_view_array(rate, d, d),
                    scratch = gsl_matrix_view_array(work, d, d),
                    result = gsl_matrix_view_array(out, d, d);
    cholesky(d, rate);
    gsl_linalg_cholesky_invert(&factor.matrix);
    cholesky(d, rate);
    gsl_ran_wishart(rng, (double)(d + 1 + count), &factor.matrix, &result.matrix, &scratch.matrix);
}

void run_wishart(struct chain *chain)
{
    size_t n, cells;
    const double *g = datum("g", &n), *y = datum("y", &cells);
    const size_t groups = size("J"), d = cells / n;
    double *counts = doubles(groups), *means = doubles(groups * d), *scatter = doubles(d * d);
    for (size_t i = 0; i < n; i++)
        counts[(size_t)g[i] - 1]++;
    for (size_t i = 0; i < cells; i++)
        means[((size_t)g[i / d] - 1) * d + i % d] += y[i] / counts[(size_t)g[i / d] - 1];
    set_identity(d, scatter);
    for (size_t i = 0; i < n; i++)
        add_outer(d, scatter, 1, y + i * d, means + ((size_t)g[i] - 1) * d);

    double *theta = doubles(groups * d), *mu = doubles(d), *pull = doubles(d), *sum = doubles(d);
    double *within = doubles(d * d), *between = doubles(d * d), *matrix = doubles(d * d),
           *work = doubles(d * d);
    set_identity(d, within);
    set_identity(d, between);
    do {
        for (size_t a = 0; a < d; a++) {
            pull[a] = dot(d, between + a * d, mu);
            sum[a] = 0;
        }
        for (size_t j = 0; j < groups; j++) {
            for (size_t a = 0; a < d * d; a++)
                matrix[a] = counts[j] * within[a] + between[a];
            for (size_t a = 0; a < d; a++)
                theta[j * d + a] = counts[j] * dot(d, within + a * d, means + j * d) + pull[a];
            cholesky(d, matrix);
            draw_gaussian(chain->rng, d, matrix, 1, theta + j * d);
            for (size_t a = 0; a < d; a++)
                sum[a] += theta[j * d + a];
        }
        for (size_t a = 0; a < d; a++)
            mu[a] = dot(d, between + a * d, sum) / (double)groups;
        cholesky(d, memcpy(matrix, between, d * d * sizeof *matrix));
        draw_gaussian(chain->rng, d, matrix, 1 / sqrt((double)groups), mu);

        memcpy(matrix, scatter, d * d * sizeof *matrix);
        for (size_t j = 0; j < groups; j++)
            add_outer(d, matrix, counts[j], theta + j * d, means + j * d);
        draw_wishart(chain->rng, d, n, matrix, work, within);
        set_identity(d, matrix);
        for (size_t j = 0; j < groups; j++)
            add_outer(d, matrix, 1, theta + j * d, mu);
        draw_wishart(chain->rng, d, groups, matrix, work, between);
    } while (RECORD(chain, mu[0], within[1], between[0]));
}
