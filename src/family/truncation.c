/* The mass of a range, and draws from it, for any scalar family. Both work on the log of the tail
 * that the range lies in. Far out, that log is taken relative to the tail at the nearer end, and
 * positions are measured from that end, so neither loses digits to the distance. */
#include "family/truncation.h"

#include "base/number.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

struct truncation {
    const struct gm_family *family;
    double params[GM_MAX_PARAMS]; /* converted */
    struct gm_range support;
    struct gm_window window;
    /* The window's range before the shift and the scale, and in the support. That of a real may
     * have rounded to one value. */
    struct gm_range range;
};

/* False if the parameters or the window are invalid. narrow() sets the rest. */
static bool begin(struct truncation *self, struct gm_spelling spelling, const double *params,
                  struct gm_window window)
{
    self->family = spelling.family;
    self->window = window;
    return gm_family_convert(spelling, params, self->params) && isfinite(window.shift) &&
           isfinite(window.scale) && window.scale != 0 &&
           !isunordered(window.range.lo, window.range.hi);
}

static double unmoved(struct gm_window window, double x)
{
    return (double)(((long double)x - window.shift) / window.scale);
}

/* Sets `support`, and `range` from the window. False if no mass is left. */
static bool narrow(struct truncation *self)
{
    const struct gm_window window = self->window;
    const struct gm_range support = self->support = gm_family_support(self->family, self->params);
    const double lo = unmoved(window, window.scale > 0 ? window.range.lo : window.range.hi);
    const double hi = unmoved(window, window.scale > 0 ? window.range.hi : window.range.lo);
    self->range = (struct gm_range){fmax(lo, support.lo), fmin(hi, support.hi)};
    if (!self->family->is_int)
        return window.range.lo < window.range.hi && lo < support.hi && hi > support.lo;
    self->range = (struct gm_range){ceil(self->range.lo), floor(self->range.hi)};
    return self->range.lo <= self->range.hi && self->range.lo <= GM_MAX_INT;
}

static bool has_one_int(const struct truncation *self)
{
    return self->family->is_int && self->range.lo == self->range.hi;
}

/* A slab is a range as the difference of two tails on one side, the upper or the lower. */
struct slab {
    const struct truncation *of;
    bool is_int, is_upper;
    double outer, inner; /* the logs of the tail with the range, and without it */
    double anchor;       /* the end whose tail is `outer` */

    /* A position x stands for the family's value `origin + x`, and the window's
     * `moved_origin + scale * x`. */
    double origin, moved_origin;
    struct gm_range range; /* of positions */

    /* If it is far, all logs of tails and densities are less `level`, that of the anchor's tail. */
    bool is_far;
    double level, anchor_mills;
};

static bool is_inside_support(const struct slab *slab, long double value)
{
    return slab->of->support.lo < value && value < slab->of->support.hi;
}

static struct gm_tails tails_of_value(const struct slab *slab, double value)
{
    const struct gm_range support = slab->of->support;
    if (value >= support.hi)
        return (struct gm_tails){0, -INFINITY};
    if (slab->is_int ? value < support.lo : value <= support.lo)
        return (struct gm_tails){-INFINITY, 0};
    return slab->of->family->tails(slab->of->params, value);
}

/* The logs of the tail beyond a position, and of the density there. */
struct height {
    double tail, density;
};

static struct height far_height_at(const struct slab *slab, double x)
{
    const long double origin = slab->origin;
    const struct gm_leap leap = {slab->anchor, origin + x, (origin - slab->anchor) + x};
    if (leap.by == 0)
        return (struct height){0, -slab->anchor_mills};
    if (!is_inside_support(slab, leap.to)) {
        const double edge =
            isinf(x) ? -INFINITY : slab->of->family->log_density(slab->of->params, (double)leap.to);
        return (struct height){-INFINITY, isfinite(edge) ? edge - slab->level : -INFINITY};
    }
    const struct gm_far far = slab->of->family->far(slab->of->params, leap);
    if (far.log_ratio == -INFINITY)
        return (struct height){-INFINITY, -INFINITY};
    return (struct height){far.log_ratio + (far.log_mills - slab->anchor_mills),
                           far.log_ratio - slab->anchor_mills};
}

static double tail_at(const struct slab *slab, double x)
{
    if (slab->is_far)
        return far_height_at(slab, x).tail;
    const struct gm_tails tails = tails_of_value(slab, slab->origin + x);
    return slab->is_upper ? tails.upper : tails.lower;
}

static double log_density_at(const struct slab *slab, double x)
{
    return slab->is_far ? far_height_at(slab, x).density
                        : slab->of->family->log_density(slab->of->params, slab->origin + x);
}

/* How far the log density at the ends of `piece` is from that in its middle. */
static double tilt_of(const struct slab *slab, struct gm_range piece)
{
    const double middle = piece.lo / 2 + piece.hi / 2;
    const double level = log_density_at(slab, slab->is_int ? floor(middle) : middle);
    return fabs(log_density_at(slab, piece.lo) - level) +
           fabs(log_density_at(slab, piece.hi) - level);
}

static bool tails_cancel(const struct slab *slab)
{
    return slab->outer - slab->inner < 1e-6 * (slab->is_far ? 1000 : fmin(1 - slab->outer, 1000));
}

/* A slab is thin if its two tails cancel, so that the density must be integrated instead. */
static bool is_thin(const struct slab *slab)
{
    return tails_cancel(slab) && (!slab->is_int || tilt_of(slab, slab->range) < 0.01);
}

/* The window's end that the lower or upper end of the range came from. */
static double moved_end(const struct truncation *of, bool is_lower)
{
    return is_lower == (of->window.scale > 0) ? of->window.range.lo : of->window.range.hi;
}

/* The width of the range, without the rounding of its ends. */
static double true_width(const struct truncation *of)
{
    if (of->range.lo == of->support.lo || of->range.hi == of->support.hi)
        return of->range.hi - of->range.lo;
    return (of->window.range.hi - of->window.range.lo) / fabs(of->window.scale);
}

static void measure_from_anchor(struct slab *slab)
{
    const double width = true_width(slab->of);
    slab->origin = slab->anchor;
    slab->moved_origin = moved_end(slab->of, slab->is_upper);
    slab->range = slab->is_upper ? (struct gm_range){0, width} : (struct gm_range){-width, 0};
}

static struct slab slab_of(const struct truncation *of)
{
    const struct gm_range range = of->range;
    struct slab slab = {of, .is_int = of->family->is_int, .moved_origin = of->window.shift,
                        .range = range};
    const struct gm_tails from = tails_of_value(&slab, range.lo - slab.is_int);
    const struct gm_tails to = tails_of_value(&slab, range.hi);
    slab.is_upper = from.upper < to.lower;
    slab.outer = slab.is_upper ? from.upper : to.lower;
    slab.inner = slab.is_upper ? to.upper : from.lower;
    slab.anchor = slab.is_upper ? range.lo : range.hi;
    if (slab.is_int || !is_inside_support(&slab, slab.anchor))
        return slab;

    /* Mass spread wider than this may come near 0, where distances from the anchor lose digits. */
    const double close = fabs(slab.anchor) / 64;
    const bool is_narrow = range.hi - range.lo < close;
    slab.is_far = slab.outer < GM_FAR_TAIL && of->family->far;
    if (!slab.is_far) {
        if (is_narrow && is_thin(&slab))
            measure_from_anchor(&slab);
        return slab;
    }
    slab.level = slab.outer;
    slab.anchor_mills =
        of->family->far(of->params, (struct gm_leap){slab.anchor, slab.anchor, 0}).log_mills;
    if (is_narrow || slab.anchor_mills < log(close))
        measure_from_anchor(&slab);
    slab.outer = 0;
    slab.inner = tail_at(&slab, slab.is_upper ? slab.range.hi : slab.range.lo);
    return slab;
}

static double position_of(const struct slab *slab, double moved)
{
    return (double)(((long double)moved - slab->moved_origin) / slab->of->window.scale);
}

/* A thin range is cut into pieces on which the density is all but level. Mostly there is one, but a
 * density near 1 / x may have next to no mass across many powers of ten. */
struct pieces {
    double log_mass;
    struct gm_stream *stream; /* if there is one, a piece is chosen in proportion to its mass */
    struct gm_range chosen;
};

static const double most_tilt = 0.1;

/* The mean of the two ends for an int, and Gauss's rule of three points for a real. */
static double log_mass_of_piece(const struct slab *slab, struct gm_range piece)
{
    const double width = piece.hi - piece.lo + slab->is_int;
    const double inset = slab->is_int ? 0 : width * (1 - sqrt(0.6)) / 2;
    const double sides = gm_log_add_exp(log_density_at(slab, piece.lo + inset),
                                        log_density_at(slab, piece.hi - inset));
    if (slab->is_int)
        return sides + log(width) - M_LN2;
    const double middle = log_density_at(slab, piece.lo + width / 2);
    return gm_log_add_exp(sides + log(5.0 / 18), middle + log(8.0 / 18)) + log(width);
}

static void add_pieces(struct pieces *pieces, const struct slab *slab, struct gm_range range)
{
    const double cut = gm_middle_double(range.lo, range.hi);
    if (range.lo < cut && cut < range.hi &&
        (isinf(range.hi - range.lo) || tilt_of(slab, range) > most_tilt)) {
        add_pieces(pieces, slab, (struct gm_range){range.lo, cut});
        add_pieces(pieces, slab, (struct gm_range){cut, range.hi});
        return;
    }
    const double log_mass = log_mass_of_piece(slab, range);
    pieces->log_mass = gm_log_add_exp(pieces->log_mass, log_mass);
    if (pieces->stream && gm_draw_unit_exponential(pieces->stream) > pieces->log_mass - log_mass)
        pieces->chosen = range;
}

static struct pieces pieces_of(const struct slab *slab, struct gm_stream *stream)
{
    struct pieces pieces = {-INFINITY, stream, slab->range};
    add_pieces(&pieces, slab, slab->range);
    return pieces;
}

/* The log mass of the slab, less its level. */
static double log_mass_of(const struct slab *slab)
{
    if (slab->outer == -INFINITY)
        return -INFINITY;
    if (!is_thin(slab))
        return slab->outer + gm_log1m_exp(slab->inner - slab->outer);
    return pieces_of(slab, NULL).log_mass;
}

double gm_family_log_mass(struct gm_spelling spelling, const double *params, struct gm_range range)
{
    struct truncation kept;
    if (!begin(&kept, spelling, params, (struct gm_window){0, 1, range}))
        return NAN;
    if (!narrow(&kept))
        return -INFINITY;
    if (has_one_int(&kept))
        return gm_family_log_density(spelling, params, kept.range.lo);
    const struct slab slab = slab_of(&kept);
    return slab.level + log_mass_of(&slab);
}

bool gm_window_has_mass(struct gm_spelling spelling, const double *params, struct gm_window window)
{
    struct truncation kept;
    return begin(&kept, spelling, params, window) && narrow(&kept);
}

/* NaN if there is no mass to divide by. */
static double log_total_of(const struct slab *slab)
{
    const double log_mass = log_mass_of(slab);
    return isinf(log_mass) ? NAN : log_mass;
}

double gm_window_log_density(struct gm_spelling spelling, const double *params,
                             struct gm_window window, double value)
{
    struct truncation kept;
    if (!begin(&kept, spelling, params, window) || !narrow(&kept) || isnan(value))
        return NAN;
    const double x = unmoved(window, value);
    if (isinf(x) || !gm_range_has(window.range, value) || !gm_range_has(kept.range, x))
        return -INFINITY;
    const struct slab slab = slab_of(&kept);
    return log_density_at(&slab, position_of(&slab, value)) - log_total_of(&slab) -
           log(fabs(window.scale));
}

double gm_window_log_mass(struct gm_spelling spelling, const double *params,
                          struct gm_window window, struct gm_range part)
{
    struct truncation kept;
    if (!begin(&kept, spelling, params, window) || !narrow(&kept) || isunordered(part.lo, part.hi))
        return NAN;
    struct truncation asked = kept;
    asked.window.range =
        (struct gm_range){fmax(part.lo, window.range.lo), fmin(part.hi, window.range.hi)};
    if (!narrow(&asked))
        return -INFINITY;
    const struct slab whole = slab_of(&kept), slab = slab_of(&asked);
    const double drop = whole.is_far && slab.is_far
                            ? tail_at(&whole, position_of(&whole, moved_end(&asked, slab.is_upper)))
                            : slab.level - whole.level;
    const double share = drop + (log_mass_of(&slab) - log_total_of(&whole));
    return share > 0 ? 0 : share;
}

static double draw_thin(const struct slab *slab, struct gm_stream *stream)
{
    const struct gm_range piece = pieces_of(slab, stream).chosen;
    const double top = fmax(log_density_at(slab, piece.lo), log_density_at(slab, piece.hi));
    for (;;) {
        const double offset = gm_stream_uniform(stream) * (piece.hi - piece.lo + slab->is_int);
        const double x = piece.lo + (slab->is_int ? floor(offset) : offset);
        if (!(top + most_tilt - log_density_at(slab, x) > gm_draw_unit_exponential(stream)))
            return x;
    }
}

/* Rises with x, and passes 0 where the tail is `target`. */
static double miss_of(const struct slab *slab, double tail, double target)
{
    return slab->is_upper ? target - tail : tail - target;
}

/* Strides out from the end that holds the mass, then bisects. */
static double invert_int(const struct slab *slab, double target)
{
    double below = slab->range.lo - 1, above = fmin(slab->range.hi, GM_MAX_INT), stride = 1;
    while (above - below > 1) {
        const double step = fmin(stride, floor((above - below) / 2));
        const double x = slab->is_upper ? below + step : above - step;
        *(miss_of(slab, tail_at(slab, x), target) < 0 ? &below : &above) = x;
        stride *= 2;
    }
    return above == GM_MAX_INT && above < slab->range.hi ? INFINITY : above;
}

/* Rounds a root that lies between two neighbouring doubles. */
static double nearer_of(const struct slab *slab, double target, double below, double above)
{
    const double middle = tail_at(slab, below) / 2 + tail_at(slab, above) / 2;
    return miss_of(slab, middle, target) > 0 ? below : above;
}

/* Newton's method, with a bisection wherever it does not halve the miss. */
static double invert_real(const struct slab *slab, double target)
{
    double below = fmax(slab->range.lo, -DBL_MAX), above = fmin(slab->range.hi, DBL_MAX);
    /* A tail that ends at 0 is near a power of x, so the steps are taken in log x. */
    const bool is_power = !slab->is_upper && below >= 0;
    double x = slab->is_upper ? below : above, last_miss = INFINITY;
    const double tolerance =
        1e-10 * fmin(slab->outer - slab->inner, 1) + 2 * DBL_EPSILON * fabs(target);
    for (;;) {
        const double tail = tail_at(slab, x), miss = miss_of(slab, tail, target);
        *(miss < 0 ? &below : &above) = x;
        const double step = -miss * exp(tail - log_density_at(slab, x));
        double next = is_power ? x * exp(step / x) : x + step;
        const bool is_inside = below < next && next < above;
        if (isnan(miss))
            return NAN;
        if (fabs(miss) <= tolerance)
            return is_inside ? next : x;
        if (!is_inside || fabs(miss) > last_miss / 2)
            next = gm_middle_double(below, above);
        if (next == below || next == above)
            return nearer_of(slab, target, below, above);
        x = next;
        last_miss = fabs(miss);
    }
}

/* A position in the slab. */
static double draw_position(const struct slab *slab, struct gm_stream *stream)
{
    if (!(log_mass_of(slab) > -INFINITY))
        return NAN;
    if (is_thin(slab))
        return draw_thin(slab, stream);
    const double target =
        slab->outer + log1p(gm_stream_uniform(stream) * expm1(slab->inner - slab->outer));
    return slab->is_int ? invert_int(slab, target) : invert_real(slab, target);
}

static bool is_moved(const struct truncation *self)
{
    return self->window.shift != 0 || self->window.scale != 1;
}

static double moved_value(const struct truncation *self, double value)
{
    return self->window.shift +
           self->window.scale * gm_family_settle(self->family, self->params, value);
}

/* The draw that lies `excess` from the lower or upper end of the range. */
static double moved_excess(const struct truncation *self, bool is_lower, double excess)
{
    const double x = moved_end(self, is_lower) + self->window.scale * excess;
    return is_moved(self) ? x : moved_value(self, x);
}

/* Rejection from the untruncated family, which is far the cheapest way if the range is likely. */
static double try_plain_draws(const struct truncation *self, struct gm_stream *stream, int tries)
{
    const struct gm_range support = self->support;
    for (; tries > 0 && self->range.lo < self->range.hi; tries--) {
        const double x = self->family->draw(stream, self->params);
        if (!gm_range_has(self->range, x))
            continue;
        /* Half of the reals that round to an end lie outside it. */
        const bool is_end = x == self->range.lo || x == self->range.hi;
        if (self->family->is_int || !is_end || x == support.lo || x == support.hi ||
            gm_stream_uniform(stream) < 0.5)
            return x;
    }
    return NAN;
}

static double draw_without_tails(const struct truncation *self, struct gm_stream *stream)
{
    const struct gm_leap leap =
        self->family->draw_leap(stream, self->params, self->range, true_width(self));
    const bool is_lower = leap.from == self->range.lo;
    if ((is_lower || leap.from == self->range.hi) && fabsl(leap.by) < leap.from / 2)
        return moved_excess(self, is_lower, (double)leap.by);
    return moved_value(self, (double)leap.to);
}

/* It may have rounded out of the window. */
static double draw_truncated(const struct truncation *self, struct gm_stream *stream)
{
    const struct gm_family *family = self->family;
    double x = family->draw_within && !is_moved(self)
                   ? family->draw_within(stream, self->params, self->range)
                   : try_plain_draws(self, stream, family->tails ? 6 : 200);
    if (!isnan(x))
        return moved_value(self, x);
    if (!family->tails)
        return family->draw_leap ? draw_without_tails(self, stream) : NAN;
    const struct slab slab = slab_of(self);
    x = draw_position(&slab, stream);
    return slab.origin == 0 ? moved_value(self, x) : moved_excess(self, slab.is_upper, x);
}

double gm_window_draw(struct gm_spelling spelling, struct gm_stream *stream, const double *params,
                      struct gm_window window)
{
    struct truncation kept;
    if (!begin(&kept, spelling, params, window) || !narrow(&kept))
        return NAN;
    if (has_one_int(&kept))
        return kept.range.lo;
    const double x = gm_range_clamp(window.range, draw_truncated(&kept, stream));
    return gm_range_clamp(kept.family->is_int ? kept.range : (struct gm_range){-DBL_MAX, DBL_MAX},
                          x);
}
