#include "family/counts_form.h"

#include "family/special.h"

#include <math.h>

const struct gm_expr *gm_count_or_call(const struct gm_use *use, const struct gm_expr *slope,
                                       const struct gm_expr *fall, const struct gm_expr *trials,
                                       const struct gm_expr *flips)
{
    struct gm_ir *ir = use->ir;
    if (slope->lo > GM_SMALL_COUNT * (1 + fall->hi))
        return NULL;
    const struct gm_expr *count =
        gm_noise(ir, GM_COUNT_UP, use->loop, (const struct gm_expr *[]){slope, fall});
    const struct gm_expr *fails = gm_unary(ir, GM_FAILS, count);
    if (trials) {
        count = gm_binary(ir, GM_MIN, count, trials);
        count = gm_select(ir, flips, gm_sub(ir, trials, count), count);
    }
    const struct gm_use elsewhere = gm_use_if(use, fails);
    return gm_select(ir, fails, gm_call_draw(&elsewhere), count);
}

const struct gm_expr *gm_is_count(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_binary(ir, GM_LE, gm_int(ir, 0), x);
}

const struct gm_expr *gm_times(struct gm_ir *ir, const struct gm_expr *count,
                               const struct gm_expr *log_value)
{
    const struct gm_expr *product = gm_mul(ir, count, log_value);
    if (count->lo > 0 || (isfinite(log_value->lo) && isfinite(log_value->hi)))
        return product;
    return gm_select(ir, count, product, gm_real(ir, 0));
}

const struct gm_expr *gm_log_ways(struct gm_ir *ir, const struct gm_expr *n,
                                  const struct gm_expr *x)
{
    return gm_sub(ir, gm_log_factorial(ir, n),
                  gm_add(ir, gm_log_factorial(ir, x), gm_log_factorial(ir, gm_sub(ir, n, x))));
}

/* log(Γ(end) / Γ(start)), where `gap` is their difference. For a large start it is the difference
 * of two of Stirling's series. */
static const struct gm_expr *log_gamma_ratio(struct gm_ir *ir, const struct gm_expr *start,
                                             const struct gm_expr *end, const struct gm_expr *gap)
{
    const struct gm_expr *plain = gm_sub(ir, gm_lgamma_of(ir, end), gm_lgamma_of(ir, start));
    if (gm_stays_modest(start))
        return plain;
    const struct gm_expr *growth = gm_div(ir, gap, start);
    const struct gm_expr *terms =
        gm_add(ir, gm_mul(ir, gm_plus(ir, end, -0.5), gm_unary(ir, GM_LOG1P, growth)),
               gm_mul(ir, gap, gm_plus(ir, gm_log_of(ir, start), -1)));
    return gm_select(ir, gm_is_modest(ir, start), plain,
                     gm_sub(ir, terms, gm_div(ir, growth, gm_mul(ir, end, gm_real(ir, 12)))));
}

const struct gm_expr *gm_log_rising(struct gm_ir *ir, const struct gm_expr *x,
                                    const struct gm_expr *shape)
{
    return log_gamma_ratio(ir, gm_plus(ir, x, 1), gm_add(ir, x, shape), gm_plus(ir, shape, -1));
}

struct gm_density gm_log_arrangements(struct gm_ir *ir, const struct gm_expr *x,
                                      const struct gm_expr *size)
{
    if (!gm_stays_modest(x))
        return (struct gm_density){gm_sub(ir, gm_log_rising(ir, x, size), gm_lgamma_of(ir, size)),
                                   gm_is_modest(ir, size)};
    return (struct gm_density){
        gm_sub(ir, log_gamma_ratio(ir, size, gm_add(ir, x, size), x), gm_log_factorial(ir, x)),
        gm_int(ir, 1)};
}

const struct gm_expr *gm_poisson_peak(struct gm_ir *ir, const struct gm_expr *x)
{
    const struct gm_expr *size = gm_clamp(ir, gm_plus(ir, x, 0), 1, INFINITY);
    const struct gm_expr *log_x = gm_log_of(ir, size), *r = gm_div(ir, gm_real(ir, 1), size);
    const struct gm_expr *plain =
        gm_sub(ir, gm_mul(ir, x, gm_plus(ir, log_x, -1)), gm_log_factorial(ir, x));
    const struct gm_expr *series = gm_mul(
        ir, r, gm_located(ir, gm_real(ir, -1.0 / 12), gm_real(ir, 1.0 / 360), gm_mul(ir, r, r)));
    const struct gm_expr *stirling =
        gm_located(ir, gm_plus(ir, series, -GM_LOG_SQRT_2PI), gm_real(ir, -0.5), log_x);
    return gm_select(ir, gm_binary(ir, GM_LT, x, gm_int(ir, 100)), plain, stirling);
}

/* A large count's is its peak, less a deviance in which the mean's rounding cancels. */
const struct gm_expr *gm_poisson_form(struct gm_ir *ir, const struct gm_expr *x,
                                      struct gm_positive mean)
{
    if (gm_stays_modest(x))
        return gm_sub(ir, gm_sub(ir, gm_times(ir, x, mean.log), mean.value),
                      gm_log_factorial(ir, x));
    const struct gm_expr *size = gm_clamp(ir, gm_plus(ir, x, 0), 1, INFINITY);
    if (mean.is_linked) {
        const struct gm_expr *gap = gm_sub(ir, mean.log, gm_log_of(ir, size));
        const struct gm_expr *excess = gm_unary(ir, GM_EXPM1, gap);
        const struct gm_expr *deviance = gm_sub(ir, gm_times(ir, x, gap), gm_mul(ir, size, excess));
        return gm_add(ir, deviance, gm_add(ir, gm_poisson_peak(ir, x), gm_sub(ir, x, size)));
    }
    const struct gm_expr *ratio = gm_div(ir, mean.value, size);
    const struct gm_expr *deviance = gm_sub(ir, gm_log_of(ir, ratio), gm_plus(ir, ratio, -1));
    return gm_add(ir, gm_select(ir, x, gm_mul(ir, x, deviance), gm_negate(ir, mean.value)),
                  gm_poisson_peak(ir, x));
}

struct gm_positive gm_scaled_mean(struct gm_ir *ir, const struct gm_expr *factor,
                                  struct gm_positive mean)
{
    return (struct gm_positive){gm_mul(ir, factor, mean.value),
                                gm_add(ir, gm_log_of(ir, factor), mean.log),
                                .is_linked = mean.is_linked};
}
