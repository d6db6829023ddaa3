/* mvnormal by its mean and covariance, its mean and precision, or its information and precision.
 * Also mv_student_t, which is such a normal with a random spread. L is the Cholesky factor of the
 * matrix. */
#include "family/matrix_params.h"
#include "family/samplers.h"
#include "family/special.h"
#include "family/unrolled.h"
#include "ir/matrix_calls.h"
#include "linalg/dense.h"

#include <float.h>
#include <gsl/gsl_cblas.h>
#include <string.h>

/* x becomes L x, or with CblasTrans L' x. */
static void multiply(const struct gm_array_params *args, enum CBLAS_TRANSPOSE side, double *x)
{
    const int n = (int)args->n;
    cblas_dtrmv(CblasRowMajor, CblasLower, side, CblasNonUnit, n, args->params[1], n, x, 1);
}

static double *draw_standard(struct gm_stream *stream, const struct gm_array_params *args,
                             double *z)
{
    const double *edges = gm_ziggurat_edges();
    for (size_t i = 0; i < args->n; i++)
        z[i] = gm_ziggurat_normal(stream, edges);
    return z;
}

/* The log density of a value that a map of determinant det(L)^power makes the standard `z`. */
static double log_density_of(const struct gm_array_params *args, const double *z, double power)
{
    return power * gm_factor_log_det(args->n, args->params[1]) -
           cblas_ddot((int)args->n, z, 1, z, 1) / 2 - (double)args->n * GM_LOG_SQRT_2PI;
}

static double *centred(const struct gm_array_params *args, const double *value)
{
    for (size_t i = 0; i < args->n; i++)
        args->work[i] = value[i] - args->params[0][i];
    return args->work;
}

/* The same law with no inverse and no solution, as far as its parameters are written with those. */
static struct gm_law without_inverses(struct gm_ir *ir, struct gm_law law)
{
    const struct gm_expr *prec = law.spelling.family == &gm_mvnormal_cov_family
                                     ? gm_written_inverse(ir, law.params[1])
                                     : NULL;
    if (prec) {
        law.spelling = gm_plain_spelling(&gm_mvnormal_prec_family);
        law.params[1] = prec;
    }
    const struct gm_expr *info = law.spelling.family == &gm_mvnormal_prec_family
                                     ? gm_written_right_side(ir, law.params[1], law.params[0])
                                     : NULL;
    if (info) {
        law.spelling = gm_plain_spelling(&gm_mvnormal_info_family);
        law.params[0] = info;
    }
    return law;
}

/* By a precision that varies, all the chains are solved for together. */
static const struct gm_expr *long_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_family *family = use->law->spelling.family;
    if (family == &gm_mvnormal_cov_family || gm_is_fixed(use->law->params[1]) ||
        !use->law->dimension)
        return gm_call_draw(use);
    const struct gm_expr *factor = gm_factor_param(use, 1), *first = gm_converted_param(use, 0);
    const struct gm_loop elements = gm_loop_copy(ir, first->loop),
                         each = gm_loop_join(use->loop, &elements);
    const struct gm_expr *position = gm_loop_position(ir, &elements),
                         *z = gm_noise(ir, GM_NORMAL, &each, NULL);
    if (family == &gm_mvnormal_info_family)
        z = gm_add(ir, z, gm_pick(ir, gm_over_factor(ir, factor, false, first), position));
    const struct gm_expr *x = gm_over_factor(ir, factor, true, gm_row(ir, &elements, z));
    if (family == &gm_mvnormal_info_family)
        return x;
    return gm_row(ir, first->loop,
                  gm_add(ir, first->args[0], gm_pick(ir, x, gm_loop_position(ir, first->loop))));
}

/* It serves all three families. */
static const struct gm_expr *draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    struct gm_use plain = *use;
    const struct gm_law *law = plain.law = gm_law_keep(ir, without_inverses(ir, *use->law));
    if (!gm_is_short(law))
        return long_form(&plain);
    const struct gm_triangle factor = gm_unrolled_factor(&plain, 1, law->params[1]);
    const struct gm_short_vector first = gm_unrolled(ir, gm_converted_param(&plain, 0));
    struct gm_short_vector z = {.n = law->dimension};
    for (size_t i = 0; i < z.n; i++)
        z.at[i] = gm_normal_noise(use);
    if (law->spelling.family == &gm_mvnormal_info_family)
        return gm_rolled(
            ir, gm_over_upper(ir, &factor, gm_short_sum(ir, gm_over_lower(ir, &factor, first), z)));
    const bool has_cov = law->spelling.family == &gm_mvnormal_cov_family;
    return gm_rolled(
        ir, gm_short_sum(ir, first, (has_cov ? gm_times_lower : gm_over_upper)(ir, &factor, z)));
}

static void cov_draw(struct gm_stream *stream, const struct gm_array_params *args, double *value)
{
    multiply(args, CblasNoTrans, draw_standard(stream, args, value));
    cblas_daxpy((int)args->n, 1, args->params[0], 1, value, 1);
}

static double cov_log_density(const struct gm_array_params *args, const double *value)
{
    gm_divide_lower(args->n, args->params[1], centred(args, value));
    return log_density_of(args, args->work, -1);
}

const struct gm_family gm_mvnormal_cov_family = {
    .name = "mvnormal",
    .rank = 1,
    .spellings = {{{"mean", GM_FINITE, .rank = 1},
                   {"cov", GM_FINITE, GM_AS_CHOLESKY, .rank = 2, .must_be_named = true}}},
    .draw_array = cov_draw,
    .log_density_array = cov_log_density,
    .draw_form = draw_form,
};

static void prec_draw(struct gm_stream *stream, const struct gm_array_params *args, double *value)
{
    gm_divide_upper(args->n, args->params[1], draw_standard(stream, args, value));
    cblas_daxpy((int)args->n, 1, args->params[0], 1, value, 1);
}

static double prec_log_density(const struct gm_array_params *args, const double *value)
{
    multiply(args, CblasTrans, centred(args, value));
    return log_density_of(args, args->work, 1);
}

const struct gm_family gm_mvnormal_prec_family = {
    .name = "mvnormal",
    .rank = 1,
    .spellings = {{{"mean", GM_FINITE, .rank = 1},
                   {"prec", GM_FINITE, GM_AS_CHOLESKY, .rank = 2, .must_be_named = true}}},
    .hints = {{" dmnorm dmvnorm rmvnorm mvrnorm multi_normal multi_normal_prec ",
               "write mvnormal(mean, prec = Q), or with cov ="}},
    .draw_array = prec_draw,
    .log_density_array = prec_log_density,
    .draw_form = draw_form,
};

/* L' times the mean. */
static const double *scaled_mean(const struct gm_array_params *args)
{
    double *mean = memcpy(args->work + args->n, args->params[0], args->n * sizeof *mean);
    gm_divide_lower(args->n, args->params[1], mean);
    return mean;
}

static void info_draw(struct gm_stream *stream, const struct gm_array_params *args, double *value)
{
    cblas_daxpy((int)args->n, 1, scaled_mean(args), 1, draw_standard(stream, args, value), 1);
    gm_divide_upper(args->n, args->params[1], value);
}

static double info_log_density(const struct gm_array_params *args, const double *value)
{
    multiply(args, CblasTrans, memcpy(args->work, value, args->n * sizeof *value));
    cblas_daxpy((int)args->n, -1, scaled_mean(args), 1, args->work, 1);
    return log_density_of(args, args->work, 1);
}

const struct gm_family gm_mvnormal_info_family = {
    .name = "mvnormal",
    .rank = 1,
    .spellings = {{{"info", GM_FINITE, .rank = 1, .must_be_named = true},
                   {"prec", GM_FINITE, GM_AS_CHOLESKY, .rank = 2, .must_be_named = true}}},
    .draw_array = info_draw,
    .log_density_array = info_log_density,
    .draw_form = draw_form,
};

/* The parameters of a t after its df are those of a normal. */
static struct gm_array_params normal_part(const struct gm_array_params *args)
{
    return (struct gm_array_params){args->n, args->params + 1, args->work};
}

/* Spreads a normal draw about 0, and moves it to the location. */
static void make_t(struct gm_stream *stream, const struct gm_array_params *args, double *value)
{
    const double spread = gm_draw_t_spread(stream, args->params[0][0]);
    for (size_t i = 0; i < args->n; i++)
        value[i] = gm_range_clamp((struct gm_range){-DBL_MAX, DBL_MAX},
                                  args->params[1][i] + spread * value[i]);
}

/* As log_density_of(). The ratio of two gamma functions is taken from a beta, lest it cancel. */
static double t_log_density_of(const struct gm_array_params *args, const double *z, double power)
{
    const double df = args->params[0][0], half = (double)args->n / 2;
    long double square = 0;
    for (size_t i = 0; i < args->n; i++)
        square += (long double)z[i] * z[i];
    return power * gm_factor_log_det(args->n, args->params[2]) + gm_lgamma(half) -
           gm_lbeta(gm_half(df), half) - half * (log(df) + log(M_PI)) -
           (double)((df / 2 + half) * log1pl(square / df));
}

static void t_scale_draw(struct gm_stream *stream, const struct gm_array_params *args,
                         double *value)
{
    const struct gm_array_params normal = normal_part(args);
    multiply(&normal, CblasNoTrans, draw_standard(stream, &normal, value));
    make_t(stream, args, value);
}

static double t_scale_log_density(const struct gm_array_params *args, const double *value)
{
    const struct gm_array_params normal = normal_part(args);
    gm_divide_lower(args->n, normal.params[1], centred(&normal, value));
    return t_log_density_of(args, args->work, -1);
}

const struct gm_family gm_mv_student_t_scale_family = {
    .name = "mv_student_t",
    .rank = 1,
    .spellings = {{{"df", .domain = GM_POSITIVE},
                   {"location", GM_FINITE, .rank = 1},
                   {"scale", GM_FINITE, GM_AS_CHOLESKY, .rank = 2, .must_be_named = true}}},
    .hints = {{" dmvt rmvt multi_student_t ", "write mv_student_t(df, location, scale = S)"}},
    .draw_array = t_scale_draw,
    .log_density_array = t_scale_log_density,
};

static void t_prec_draw(struct gm_stream *stream, const struct gm_array_params *args, double *value)
{
    gm_divide_upper(args->n, args->params[2], draw_standard(stream, args, value));
    make_t(stream, args, value);
}

static double t_prec_log_density(const struct gm_array_params *args, const double *value)
{
    const struct gm_array_params normal = normal_part(args);
    multiply(&normal, CblasTrans, centred(&normal, value));
    return t_log_density_of(args, args->work, 1);
}

const struct gm_family gm_mv_student_t_prec_family = {
    .name = "mv_student_t",
    .rank = 1,
    .spellings = {{{"df", .domain = GM_POSITIVE},
                   {"location", GM_FINITE, .rank = 1},
                   {"prec", GM_FINITE, GM_AS_CHOLESKY, .rank = 2, .must_be_named = true}}},
    .hints = {{" dmt ", "for dmt(mu, Omega, k) write mv_student_t(k, mu, prec = Omega)"}},
    .draw_array = t_prec_draw,
    .log_density_array = t_prec_log_density,
};
