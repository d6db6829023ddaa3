/* Sums and integrals on the log scale, for tails and constants that have no closed form. Each takes
 * a bounded time, and is good to about 1e-13 if its curve is. */
#ifndef GM_FAMILY_QUADRATURE_H
#define GM_FAMILY_QUADRATURE_H

#include "family/family.h"

/* The log of a smooth function. One that is summed is also asked for between the whole numbers. */
struct gm_curve {
    double (*at)(const void *data, double x);
    const void *data;
};

/* The log of the integral between `from` and `to`, of a curve that falls on the way. `to` may be on
 * either side, and infinite. `step` is a guess at how far the curve goes before it has fallen by 1.
 */
double gm_log_falling_integral(struct gm_curve curve, double from, double to, double step);

/* The log of the sum over a range of whole numbers. The curve is monotone up to `turn`, which is
 * its peak or its trough, and monotone after it. */
double gm_log_sum(struct gm_curve curve, struct gm_range range, double turn);
/* The tails of an int, from its log density. */
struct gm_tails gm_summed_tails(struct gm_curve density, struct gm_range support, double turn,
                                double x);

#endif
