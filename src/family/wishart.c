/* wishart(df, scale) and inv_wishart(df, scale). L is the Cholesky factor of the scale. */
#include "family/matrix_params.h"
#include "family/samplers.h"
#include "family/special.h"
#include "family/unrolled.h"
#include "linalg/dense.h"

#include <float.h>
#include <gsl/gsl_cblas.h>
#include <math.h>
#include <string.h>

static const char too_few[] = "df must be above the number of rows of scale, less 1";

static const char *check(const struct gm_array_params *args)
{
    return args->params[0][0] > (double)args->n - 1 ? NULL : too_few;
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

static struct gm_triangle bartlett_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    struct gm_triangle a = {.n = use->law->dimension};
    const struct gm_expr *df = gm_checked_param(use, 0);
    df = gm_require(ir, gm_binary(ir, GM_LT, gm_real(ir, (double)a.n - 1), df), df, too_few);
    for (size_t i = 0; i < a.n; i++) {
        a.rows[i].n = a.n;
        for (size_t j = 0; j < i; j++)
            a.rows[i].at[j] = gm_normal_noise(use);
        const struct gm_expr *half_df = gm_mul(ir, gm_plus(ir, df, -(double)i), gm_real(ir, 0.5));
        const struct gm_expr *square = gm_mul(ir, gm_gamma_noise(use, half_df), gm_real(ir, 2));
        a.rows[i].at[i] = gm_unary(ir, GM_SQRT, gm_clamp(ir, square, DBL_MIN, INFINITY));
    }
    return a;
}

/* The rows of a root of the draw. That of a Wishart is worked out by columns. */
static void root_form(const struct gm_use *use, struct gm_short_vector *rows)
{
    struct gm_ir *ir = use->ir;
    const bool is_inverse = use->law->spelling.family == &gm_inv_wishart_family;
    const struct gm_expr *rate = is_inverse ? NULL : gm_written_inverse(ir, use->law->params[1]);
    const struct gm_triangle factor = gm_unrolled_factor(use, 1, rate ? rate : use->law->params[1]),
                             a = bartlett_form(use);
    for (size_t j = 0; is_inverse && j < a.n; j++)
        rows[j] = gm_over_lower(ir, &a, factor.rows[j]);
    for (size_t j = 0; !is_inverse && j < a.n; j++) {
        struct gm_short_vector column = {.n = a.n};
        for (size_t i = 0; i < a.n; i++)
            column.at[i] = a.rows[i].at[j];
        column = (rate ? gm_over_upper : gm_times_lower)(ir, &factor, column);
        for (size_t i = 0; i < a.n; i++)
            rows[i].at[j] = column.at[i];
    }
}

/* The diagonal is always raised by enough to make up for the rounding. */
static const struct gm_expr *draw_form(const struct gm_use *use)
{
    enum { MOST_ROWS = 3 };
    struct gm_ir *ir = use->ir;
    const size_t n = use->law->dimension;
    if (n < 1 || n > MOST_ROWS)
        return NULL;
    struct gm_short_vector rows[MOST_ROWS] = {0};
    root_form(use, rows);
    const struct gm_expr *value[MOST_ROWS * MOST_ROWS];
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++)
            value[i * n + j] = value[j * n + i] = gm_short_dot(ir, &rows[i], &rows[j], n);
        value[i * n + i] = gm_located(ir, gm_real(ir, DBL_MIN), gm_real(ir, 1 + 32 * DBL_EPSILON),
                                      gm_short_dot(ir, &rows[i], &rows[i], n));
    }
    return gm_join(ir, (int)(n * n), value);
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
    .draw_form = draw_form,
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
    .draw_form = draw_form,
};
