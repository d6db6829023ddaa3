#include "cases.h"

#include <float.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define ALL                                                                                        \
    {                                                                                              \
        0, 0                                                                                       \
    }

/* The columns are those of struct example in cases.h, and ALL is no truncation. */
const struct example examples[] = {
    {"int uniform hi", {-2, 4}, ALL},
    {"int uniform hi", {3, 3}, ALL},
    {"int uniform hi", {-4e15, 5e15}, ALL},
    {"int uniform hi", {1, 100}, {97.5, INFINITY}},
    {"real uniform hi", {2, 5}, ALL},
    {"real uniform hi", {-1e300, 1e300}, {0, 1e-3}},
    {"int dice_sum sides", {1, 6}, ALL},
    {"int dice_sum sides", {3, 8}, ALL},
    {"int dice_sum sides", {20, 2}, ALL},
    {"int dice_sum sides", {21, 2}, ALL},
    {"int dice_sum sides", {21, 30}, ALL},
    {"int dice_sum sides", {100, 7}, ALL},
    {"int dice_sum sides", {4, 1}, ALL},
    {"int dice_sum sides", {100, 6}, {590, INFINITY}},
    {"int dice_sum sides", {30, 6}, {0, 33}},
    {"int bernoulli p", {0.3}, ALL},
    {"int bernoulli p", {0}, ALL},
    {"int bernoulli p", {1}, ALL},
    {"int bernoulli logit", {-1.5}, ALL},
    {"int bernoulli logit", {INFINITY}, ALL},
    {"int bernoulli logit", {-1e4}, {1, 1}},
    {"int binomial p", {20, 0.3}, ALL},
    {"int binomial p", {21, 0.5}, ALL},
    {"int binomial p", {300, 0.9}, ALL},
    {"int binomial p", {0, 0.5}, ALL},
    {"int binomial p", {7, 1}, ALL},
    {"int binomial p", {5e9, 0.25}, ALL},
    {"int binomial p", {1e10, 3e-10}, ALL},
    {"int binomial p", {5000, 0.5}, {0, 1000}},
    {"int binomial p", {1e10, 1e-10}, {3, INFINITY}},
    {"int binomial logit", {40, 0.7}, ALL},
    {"int binomial logit", {1e6, 12}, ALL},
    {"int binomial logit", {10, 1e4}, {0, 4}},
    {"int beta_binomial b", {20, 2, 5}, ALL},
    {"int beta_binomial b", {0, 2, 5}, ALL},
    {"int beta_binomial b", {9, 1, 1}, ALL},
    {"int beta_binomial b", {2500, 0.3, 0.2}, ALL},
    {"int beta_binomial b", {2500, 0.5, 1.5}, ALL},
    {"int beta_binomial b", {1e9, 30, 4}, ALL},
    {"int beta_binomial b", {40, 1e6, 3e6}, ALL},
    {"int beta_binomial b", {5000, 2, 900}, {4000, INFINITY}},
    {"int hypergeometric psi", {12, 9, 10, 2.5}, ALL},
    {"int hypergeometric psi", {3, 4, 7, 1}, ALL},
    {"int hypergeometric psi", {1, 1, 1, 1}, ALL},
    {"int hypergeometric psi", {30, 20, 25, 1e-6}, ALL},
    {"int hypergeometric psi", {300, 500, 200, 0.7}, ALL},
    {"int hypergeometric psi", {6, 8, 6, 1e-3}, {4, INFINITY}},
    {"int poisson mean", {4}, ALL},
    {"int poisson mean", {0}, ALL},
    {"int poisson mean", {10}, ALL},
    {"int poisson mean", {333.3}, ALL},
    {"int poisson mean", {1e10}, ALL},
    {"int poisson mean", {0.3}, {1, INFINITY}},
    {"int poisson mean", {2}, {60, INFINITY}},
    {"int poisson mean", {3000}, {-INFINITY, 1000}},
    {"int poisson mean", {1e10}, {1.0004e10, INFINITY}},
    {"int geometric p", {0.2}, ALL},
    {"int geometric p", {1}, ALL},
    {"int geometric p", {1e-12}, ALL},
    {"int geometric p", {0.5}, {1e6, 1e6 + 3}},
    {"int negative_binomial p", {2.5, 0.2}, ALL},
    {"int negative_binomial p", {0.001, 1e-9}, ALL},
    {"int negative_binomial p", {1e9, 1 - 1e-8}, ALL},
    {"int negative_binomial p", {0.5, 0.3}, {5000, INFINITY}},
    {"real normal sd", {2, 4}, ALL},
    {"real normal var", {2, 4}, ALL},
    {"real normal prec", {1e9, 4}, ALL},
    {"real normal sd", {0, 1}, {40, INFINITY}},
    {"real normal sd", {0, 1}, {-11, -10}},
    {"real normal var", {1, 4}, {0, INFINITY}},
    {"real normal prec", {1, 4}, {-INFINITY, 0.8}},
    {"real normal sd", {0, 1}, {-0.5, 1}},
    {"real normal sd", {0, 1}, {-1, 2}},
    {"real normal sd", {0, 1}, {0.3, 1.6}},
    {"real normal sd", {0, 1}, {2, 2.3}},
    {"real normal sd", {0, 1}, {1, 2}},
    {"real normal sd", {1, 1}, {0, 1e-20}},
    {"real lognormal var", {0.5, 0.09}, ALL},
    {"real lognormal sd", {0, 600}, ALL},
    {"real lognormal prec", {1, 4}, {20, 30}},
    {"real gamma rate", {3, 4}, ALL},
    {"real gamma rate", {1, 2}, ALL},
    {"real gamma scale", {0.4, 4}, ALL},
    {"real gamma rate", {0.001, 0.001}, ALL},
    {"real gamma rate", {0.001, 1e-300}, ALL},
    {"real gamma scale", {0.001, 1e200}, ALL},
    {"real gamma rate", {1e10, 3}, ALL},
    {"real gamma rate", {3, 2}, {400, INFINITY}},
    {"real gamma rate", {3, 2}, {1, 2}},
    {"real gamma rate", {500, 1}, {0, 10}},
    {"real gamma rate", {0.001, 1}, {1e-100, 3}},
    {"real gamma rate", {0.001, 1}, {0, 1e-200}},
    {"real gamma rate", {1e-20, 1}, {1e-3, INFINITY}},
    {"real gamma rate", {2, 1}, {1, 1 + 1e-9}},
    {"real gamma rate", {1e8, 1}, {1.01e8, INFINITY}},
    {"real inv_gamma scale", {12, 5}, ALL},
    {"real inv_gamma scale", {0.001, 0.001}, ALL},
    {"real inv_gamma scale", {3, 2}, {0, 0.001}},
    {"real inv_gamma scale", {300, 2}, {100, INFINITY}},
    {"real root_inv_gamma scale", {12, 5}, ALL},
    {"real root_inv_gamma scale", {0.02, 3}, ALL},
    {"real root_inv_gamma scale", {3, 2}, {0, 0.03}},
    {"real root_inv_gamma scale", {300, 2}, {10, INFINITY}},
    {"real exponential rate", {4}, ALL},
    {"real exponential mean", {4}, ALL},
    {"real exponential rate", {2}, {1e4, 1e4 + 1}},
    {"real chi_square df", {5}, ALL},
    {"real chi_square df", {0.002}, ALL},
    {"real chi_square df", {5}, {3000, INFINITY}},
    {"real beta b", {2, 5}, ALL},
    {"real beta b", {0.5, 0.5}, ALL},
    {"real beta b", {0.001, 0.001}, ALL},
    {"real beta b", {5, 0.1}, ALL},
    {"real beta b", {1e6, 1e6}, ALL},
    {"real beta b", {2, 1e10}, ALL},
    {"real beta b", {2, 3000}, {0.5, 1}},
    {"real beta b", {2000, 3}, {0, 0.1}},
    {"real beta b", {0.001, 0.001}, {0.1, 0.8}},
    {"real beta b", {1e-7, 1e-7}, {0.1, 0.8}},
    {"real student_t scale", {12, 3, 2}, ALL},
    {"real student_t scale", {0.002, 0, 1}, ALL},
    {"real student_t scale", {1e9, 0, 1}, ALL},
    {"real student_t scale", {3, 1, 2}, {-INFINITY, -1000}},
    {"real cauchy scale", {2, 3}, ALL},
    {"real cauchy scale", {2, 3}, {0, 10}},
    {"real cauchy scale", {0, 1}, {1e20, INFINITY}},
    {"real laplace scale", {2, 3}, ALL},
    {"real laplace scale", {2, 3}, {-200, -190}},
    {"real logistic scale", {2, 3}, ALL},
    {"real logistic scale", {2, 3}, {-1, 10}},
    {"real logistic scale", {2, 3}, {-200, -190}},
    {"real logistic scale", {0, 1}, {800, INFINITY}},
    {"real logistic scale", {0, 1}, {-INFINITY, -2000}},
    {"real logistic scale", {1, 1}, {0, 1e-20}},
    {"real weibull scale", {2, 3}, ALL},
    {"real weibull scale", {0.001, 3}, ALL},
    {"real weibull scale", {2, 3}, {30, INFINITY}},
    {"real pareto min", {12, 2}, ALL},
    {"real pareto min", {0.001, 1e-100}, ALL},
    {"real pareto min", {2, 3}, {1e6, 1e7}},
    {"real inv_gaussian shape", {2, 5}, ALL},
    {"real inv_gaussian shape", {1e12, 0.01}, ALL},
    {"real inv_gaussian shape", {1, 1e8}, ALL},
    {"real inv_gaussian shape", {2, 5}, {50, INFINITY}},
    {"real inv_gaussian shape", {2, 5}, {5000, INFINITY}},
    {"real inv_gaussian shape", {2, 5}, {0, 1e-3}},
    {"real inv_gaussian shape", {1, 1e-20}, {0.5, INFINITY}},
    {"real lognormal sd", {0, 1}, {0, 1e-100}},
    {"real student_t scale", {300, 0, 1}, {1000, 1001}},
    {"real student_t scale", {5, 0, 1}, {1e200, INFINITY}},
    {"real cauchy scale", {0, 1e-300}, {-INFINITY, -1e200}},
    {"real weibull scale", {2, 1}, {100, INFINITY}},
    {"real weibull scale", {5, 1}, {0, 1e-100}},
    {"real pareto min", {4, 1e-100}, {1e100, INFINITY}},
    {"real lognormal sd", {0, 1e40}, {1, 3}},
    {"real weibull scale", {1e-20, 1}, {0.5, 2}},
    {"real beta b", {1e-20, 17}, {1e-20, 1}},
    {"real gig b", {1.5, 2, 3}, ALL},
    {"real gig b", {0, 1e-12, 1e-9}, ALL},
    {"real gig b", {-0.01, 1e-200, 1e-50}, ALL},
    {"real gig b", {-300, 0.1, 50}, ALL},
    {"real gig b", {0.5, 1e5, 4e5}, ALL},
    {"real gig b", {2, 3, 0}, ALL},
    {"real gig b", {-2, 0, 3}, ALL},
    {"real gig b", {-0.5, 2, 3}, {0.8, 4}},
    {"real f df2", {5, 8}, ALL},
    {"real f df2", {2, 0.004}, ALL},
    {"real f df2", {0.004, 1e9}, ALL},
    {"real f df2", {1e6, 1e6}, ALL},
    {"real f df2", {5, 300}, {80, INFINITY}},
    {"real gen_gamma power", {2.5, 3, 1.7}, ALL},
    {"real gen_gamma power", {0.001, 2, 50}, ALL},
    {"real gen_gamma power", {1e6, 2, 0.5}, ALL},
    {"real gen_gamma power", {2, 1, 3}, {7, INFINITY}},
    {"real noncentral_chi_square ncp", {3, 5}, ALL},
    {"real noncentral_chi_square ncp", {0.02, 1.5}, ALL},
    {"real noncentral_chi_square ncp", {4, 0}, ALL},
    {"real noncentral_chi_square ncp", {7, 600}, ALL},
    {"real noncentral_chi_square ncp", {3, 5}, {150, INFINITY}},
    {"real noncentral_t ncp", {5, 1.5}, ALL},
    {"real noncentral_t ncp", {0.05, -1}, ALL},
    {"real noncentral_t ncp", {3, 25}, ALL},
    {"real noncentral_t ncp", {1e6, -2}, ALL},
};

const int example_count = GM_COUNT(examples);

struct gm_spelling spelt(const char *text)
{
    for (size_t f = 0; f < gm_family_count; f++) {
        const struct gm_spellings all = gm_spellings_of(gm_families[f]->name);
        for (const struct gm_spelling *at = all.items; at < all.items + all.count; at++) {
            char own[100];
            snprintf(own, sizeof own, "%s %s %s", at->family->is_int ? "int" : "real",
                     at->family->name, at->params[gm_param_count(*at) - 1].name);
            if (strcmp(own, text) == 0)
                return *at;
        }
    }
    ck_abort_msg("no distribution is spelt %s", text);
    return gm_plain_spelling(gm_families[0]);
}

double draw_within(struct gm_spelling spelling, struct gm_stream *stream, const double *params,
                   struct gm_range range)
{
    return gm_window_draw(spelling, stream, params, (struct gm_window){0, 1, range});
}

bool is_truncated(const struct example *example)
{
    return example->within.lo != 0 || example->within.hi != 0;
}

struct gm_range range_of(const struct example *example)
{
    return is_truncated(example) ? example->within : (struct gm_range){-INFINITY, INFINITY};
}

double dkw_bound(size_t count)
{
    return sqrt(log(2 / 1e-6) / (2 * (double)count));
}

static double cdf(const struct example *example, double x)
{
    const struct gm_spelling spelling = spelt(example->spelling);
    const struct gm_range all = range_of(example), below = {all.lo, fmin(x, all.hi)};
    return exp(gm_family_log_mass(spelling, example->params, below) -
               gm_family_log_mass(spelling, example->params, all));
}

/* A real draw stands for all that rounds or is moved to it. The distribution function is the
 * product's own, which test_masses holds to the reference density. */
void assert_follows(const struct example *example, double *draws, size_t count)
{
    const struct gm_spelling spelling = spelt(example->spelling);
    size_t strays = 0;
    for (size_t i = 0; i < count; i++)
        strays += !isfinite(draws[i]) || !gm_range_has(range_of(example), draws[i]);
    ck_assert_msg(strays == 0, "%s: %zu draws are out of range", example->spelling, strays);
    gsl_sort(draws, 1, count);
    for (int end = 0; end < 2; end++) {
        const double x = draws[end ? count - 1 : 0];
        ck_assert_msg(isfinite(gm_family_log_density(spelling, example->params, x)),
                      "%s: %g is not inside the support", example->spelling, x);
    }
    for (size_t i = 0; i < count; i += count / 200) {
        const double x = draws[i], share = ((double)i + 0.5) / (double)count;
        const double before = x > 0 && x <= DBL_MIN ? 0 : nextafter(x, -INFINITY);
        const double least = cdf(example, spelling.family->is_int ? x - 1 : before);
        const double most = cdf(example, spelling.family->is_int ? x : nextafter(x, INFINITY));
        ck_assert_msg(least - share < dkw_bound(count) && share - most < dkw_bound(count),
                      "%s: %g of the draws are below %.17g, but should be %g to %g",
                      example->spelling, share, x, least, most);
    }
}

void assert_near(const char *what, double actual, double expected, double tolerance)
{
    ck_assert_msg(
        actual == expected ||
            (isfinite(expected) && fabs(actual - expected) <= tolerance * (1 + fabs(expected))),
        "%s is %.17g, but should be %.17g", what, actual, expected);
}
