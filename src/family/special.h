/* Special functions on the log scale. GSL's underflow, or fail at large arguments. */
#ifndef GM_FAMILY_SPECIAL_H
#define GM_FAMILY_SPECIAL_H

#include "family/family.h"

#define GM_LOG_SQRT_2PI 0.91893853320467274178
#define GM_LONG_PI 3.14159265358979323846264338328L
#define GM_ZETA_3 1.2020569031595943
#define GM_BELOW_ONE (1 - 0x1p-53) /* the nearest double */

/* log(1 - exp(x)), for x <= 0. */
double gm_log1m_exp(double x);
/* log(exp(a) + exp(b)). */
double gm_log_add_exp(double a, double b);

/* factor * (exp(x) - 1 - x), which does not cancel for a small x or overflow for a large one. */
long double gm_exp_excess(long double factor, double x);
/* Of a positive value, and still positive. */
double gm_half(double x);
/* The double with as many others between it and `lo` as between it and `hi`. */
double gm_middle_double(double lo, double hi);

/* Both tails from the log of one, which should be the smaller. */
struct gm_tails gm_tails_from_lower(double lower);
struct gm_tails gm_tails_from_upper(double upper);
struct gm_tails gm_tails_swapped(struct gm_tails tails);

/* log(a / b), for positive values, however near or far apart. */
double gm_log_quotient(double a, double b);
/* log(to / from), for a leap between positive values. */
long double gm_leap_log(struct gm_leap leap);
/* What a leap adds to log(x^power exp(-t x / from)). */
long double gm_leap_gamma(struct gm_leap leap, long double power, long double t);
/* What a leap adds to the exponent of an inverse Gaussian's density. */
long double gm_leap_inv_gaussian(struct gm_leap leap, long double mean, long double shape);

/* The tails of the standard normal, and the log of its upper tail over its density. */
struct gm_tails gm_normal_tails(double z);
double gm_log_mills_ratio(long double z);
/* The log of Mills's ratio at z > -1, less that at z + gap. */
double gm_log_mills_drop(long double z, long double gap);

/* log(t^a exp(-t) / Γ(a)) at t = x * rate, for a > 0. The densities of the gamma, the beta and the
 * counts are made of these terms, which are free of cancellation however large `a` is. */
double gm_log_gamma_term(double a, double x, double rate);
/* log(x^a y^b / B(a, b)), where y = 1 - x. */
double gm_log_beta_term(double a, double b, double x, double y);
/* The log probability of `count` under a Poisson of mean `share * total`. */
double gm_log_poisson(double count, double share, double total);

/* The tails of a gamma at `x`, and of a beta at x = 1 - y. */
struct gm_tails gm_gamma_tails(double a, double x, double rate);
struct gm_tails gm_beta_tails(double a, double b, double x, double y);

/* The log of a far tail over its term: of a gamma of rate 1 at `t`, and of a beta. */
double gm_gamma_tail_factor(double a, long double t);
double gm_beta_tail_factor(double a, double b, long double x, long double y);

/* lgamma(), but safe on any thread. */
double gm_lgamma(double x);
long double gm_positive_digamma(long double x);
/* log B(a, b), for positive and finite arguments. */
double gm_lbeta(double a, double b);

#endif
