#include "family/quadrature.h"

#include "family/special.h"

#include <float.h>
#include <gsl/gsl_integration.h>
#include <math.h>

/* A share of a total that cannot change it. */
static const double negligible = 1e-18;

/* Below this, the rounding of a log hides how it falls. */
static const double blurred = -1e15;

/* A curve as a share of its top. */
struct slope {
    struct gm_curve curve;
    double top;
};

static double share_at(double x, void *data)
{
    const struct slope *slope = data;
    const double drop = slope->curve.at(slope->curve.data, x) - slope->top;
    /* Only rounding can lift it above its top, and that must not overflow. */
    return exp(drop > 100 ? 100 : drop);
}

/* Gauss-Kronrod panels, which double while they can. Each refusal loosens the tolerance, so that
 * the noise of a curve cannot hold them up for long. */
double gm_log_falling_integral(struct gm_curve curve, double from, double to, double step)
{
    enum { MOST_PANELS = 2000 };
    struct slope slope = {curve, curve.at(curve.data, from)};
    const double sign = to < from ? -1 : 1;
    double width = fmin(fmin(step, fabs(to - from)), DBL_MAX / 4);
    if (!(slope.top > blurred && width > 0))
        return slope.top + log(width);
    while (width > DBL_MIN && share_at(from + sign * width, &slope) < 1e-3)
        width /= 4;
    double total = 0, at = from, tolerance = 1e-13 + 1e-15 * fabs(slope.top);
    for (int panel = 0; panel < MOST_PANELS && at != to; panel++) {
        const double end = width < fabs(to - at) ? at + sign * width : to;
        if (isinf(end))
            break;
        double area, error, unused[2];
        gsl_integration_qk21(&(gsl_function){share_at, &slope}, fmin(at, end), fmax(at, end), &area,
                             &error, &unused[0], &unused[1]);
        if (error > tolerance * (total + area)) {
            width = fabs(end - at) / 2;
            tolerance *= 1.2;
            continue;
        }
        total += area;
        at = end;
        width *= 2;
        if (!(share_at(at, &slope) * fabs(isinf(to) ? at - from : to - at) >= negligible * total))
            break;
    }
    return slope.top + log(total);
}

/* Euler and Maclaurin's correction, where an integral that starts at `edge`, midway between two
 * terms, and goes in the direction of `sign`, stands for their sum. */
static double edge_correction(struct slope *slope, double edge, double sign)
{
    const double inner = share_at(edge + sign / 2, slope) - share_at(edge - sign / 2, slope);
    const double outer = share_at(edge + sign * 1.5, slope) - share_at(edge - sign * 1.5, slope);
    return inner / 24 - (outer - 3 * inner) * 17 / 5760;
}

/* Terms that still count after so many change slowly, and are as good as their integral. */
enum { END_TERMS = 128 };

static double log_falling_sum(struct gm_curve curve, double from, double to)
{
    struct slope slope = {curve, curve.at(curve.data, from)};
    if (!(slope.top > blurred))
        return slope.top;
    const double sign = to < from ? -1 : 1, count = fabs(to - from) + 1;
    const bool is_short = count <= 3 * END_TERMS;
    double total = 1;
    for (int k = 1; k < (is_short ? count : END_TERMS); k++) {
        const double term = share_at(from + sign * k, &slope);
        total += term;
        if (term * (count - k) < negligible)
            return slope.top + log(total);
    }
    if (is_short)
        return slope.top + log(total);
    const double first = from + sign * (END_TERMS - 0.5), last = to - sign * (END_TERMS - 0.5);
    total += exp(gm_log_falling_integral(curve, first, last, END_TERMS) - slope.top) +
             edge_correction(&slope, first, sign);
    if (share_at(last, &slope) * END_TERMS >= negligible * total) {
        total += edge_correction(&slope, last, -sign);
        for (int k = 0; k < END_TERMS; k++)
            total += share_at(to - sign * k, &slope);
    }
    return slope.top + log(total);
}

static double log_monotone_sum(struct gm_curve curve, double lo, double hi)
{
    if (lo > hi)
        return -INFINITY;
    return curve.at(curve.data, lo) < curve.at(curve.data, hi) ? log_falling_sum(curve, hi, lo)
                                                               : log_falling_sum(curve, lo, hi);
}

double gm_log_sum(struct gm_curve curve, struct gm_range range, double turn)
{
    return gm_log_add_exp(log_monotone_sum(curve, range.lo, fmin(turn, range.hi)),
                          log_monotone_sum(curve, fmax(turn + 1, range.lo), range.hi));
}

struct gm_tails gm_summed_tails(struct gm_curve density, struct gm_range support, double turn,
                                double x)
{
    const struct gm_range sides[] = {{support.lo, x}, {x + 1, support.hi}};
    bool is_upper = x >= turn;
    double tail = gm_log_sum(density, sides[is_upper], turn);
    /* Of more than 0.9, the complement would lose digits. */
    if (tail > -0.1) {
        is_upper = !is_upper;
        tail = gm_log_sum(density, sides[is_upper], turn);
    }
    return is_upper ? gm_tails_from_upper(tail) : gm_tails_from_lower(tail);
}
