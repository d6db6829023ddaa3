/* wishart(df, scale) and inv_wishart(df, scale). L is the Cholesky factor of the scale. */
#include "family/samplers.h"
#include "family/special.h"
#include "linalg/dense.h"

#include <float.h>
#include <gsl/gsl_cblas.h>
#include <math.h>
#include <string.h>

static const char *check(const struct gm_array_params *args)
{
    return args->params[0][0] > (double)args->n - 1
               ? NULL
               : "df must be above the number of rows of scale, less 1";
}

/* Bartlett's (1933) lower triangle A, for which A A' is a Wishart of scale I. */
static double *draw_bartlett(struct gm_stream *stream, const struct gm_array_params *args)
{
    const size_t n = args->n;
    double *a = memset(args->work, 0, n * n * sizeof *a);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++)
            a[i * n + j] = gm_stream_normal(stream);
        const double half_df = (args->params[0][0] - (double)i) / 2;
        a[i * n + i] = sqrt(fmax(2 * gm_draw_unit_gamma(stream, half_df), DBL_MIN));
    }
    return a;
}

/* Sets `value` to root root'. If that rounds to a singular matrix, its diagonal is raised by the
 * least that brings it back inside the support. */
static void square(const struct gm_array_params *args, const double *root, double *value)
{
    const int n = (int)args->n;
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, n, 1, root, n, 0, value, n);
    gm_mirror_lower(args->n, value);
    for (int bits = 2; bits < 20 && gm_factor_definite(args->n, value, args->work); bits++)
        for (size_t i = 0; i < args->n; i++)
            value[i * args->n + i] += ldexp(DBL_EPSILON, bits) * value[i * args->n + i] + DBL_MIN;
}

static void wishart_draw(struct gm_stream *stream, const struct gm_array_params *args,
                         double *value)
{
    const int n = (int)args->n;
    double *root = draw_bartlett(stream, args);
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, n, 1,
                args->params[1], n, root, n);
    square(args, root, value);
}

static double *copy_to_second(const struct gm_array_params *args, const double *matrix)
{
    const size_t size = args->n * args->n;
    return memcpy(args->work + size, matrix, size * sizeof *matrix);
}

/* L (A A')^-1 L'. */
static void inv_wishart_draw(struct gm_stream *stream, const struct gm_array_params *args,
                             double *value)
{
    const int n = (int)args->n;
    double *root = copy_to_second(args, args->params[1]);
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, n, n, 1,
                draw_bartlett(stream, args), n, root, n);
    square(args, root, value);
}

/* `top` and `bottom` are L and `work`, which gets the value's factor. But for det(value), the log
 * density is a sum over the elements of bottom^-1 top, as in Bartlett's triangle. */
static double log_density_of(const struct gm_array_params *args, const double *value,
                             const double *top, const double *bottom)
{
    const size_t n = args->n;
    if (gm_factor_definite(n, value, args->work))
        return -INFINITY;
    double *t = copy_to_second(args, top), result = 0;
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, (int)n, (int)n, 1,
                bottom, (int)n, t, (int)n);
    for (size_t i = 0; i < n; i++) {
        const double root = t[i * n + i], half_df = (args->params[0][0] - (double)i) / 2;
        result += gm_log_gamma_term(half_df, root, root / 2) + (double)i * log(root);
        for (size_t j = 0; j < i; j++)
            result -= t[i * n + j] * t[i * n + j] / 2 + GM_LOG_SQRT_2PI;
    }
    return result - (double)(n + 1) * gm_factor_log_det(n, args->work);
}

static double wishart_log_density(const struct gm_array_params *args, const double *value)
{
    return log_density_of(args, value, args->work, args->params[1]);
}

static double inv_wishart_log_density(const struct gm_array_params *args, const double *value)
{
    return log_density_of(args, value, args->params[1], args->work);
}

const struct gm_family gm_wishart_family = {
    .name = "wishart",
    .rank = 2,
    .spellings = {{{"df", .domain = GM_POSITIVE},
                   {"scale", GM_FINITE, GM_AS_CHOLESKY, .rank = 2, .must_be_named = true}}},
    .hints = {{" dwish rwish rWishart ", "for dwish(R, df) write wishart(df, scale = inverse(R))"}},
    .check_array = check,
    .draw_array = wishart_draw,
    .log_density_array = wishart_log_density,
};

const struct gm_family gm_inv_wishart_family = {
    .name = "inv_wishart",
    .rank = 2,
    .spellings = {{{"df", .domain = GM_POSITIVE},
                   {"scale", GM_FINITE, GM_AS_CHOLESKY, .rank = 2, .must_be_named = true}}},
    .hints = {{" riwish ", "write inv_wishart(df, scale = S)"}},
    .check_array = check,
    .draw_array = inv_wishart_draw,
    .log_density_array = inv_wishart_log_density,
};
