/* From parameters as written to a family's functions, and what all scalar families share. */
#include "base/number.h"
#include "family/family.h"

#include <float.h>
#include <math.h>

struct gm_range gm_whole_line(const double *params)
{
    (void)params;
    return (struct gm_range){-INFINITY, INFINITY};
}

struct gm_range gm_half_line(const double *params)
{
    (void)params;
    return (struct gm_range){0, INFINITY};
}

bool gm_dist_is_normalised(const struct gm_dist *dist)
{
    return !dist->family->draw || dist->family->tails;
}

static double convert(enum gm_conversion conversion, double value)
{
    switch (conversion) {
    case GM_AS_SQRT:
        return sqrt(value);
    case GM_AS_INVERSE_SQRT:
        return 1 / sqrt(value);
    case GM_AS_RECIPROCAL:
        return fmin(1 / value, DBL_MAX);
    default:
        return value;
    }
}

/* False if they are invalid. */
static bool convert_all(const struct gm_dist *dist, const double *written, double *params)
{
    for (int i = 0; i < dist->param_count; i++) {
        if (!gm_range_has(gm_domain_range(dist->params[i].domain), written[i]))
            return false;
        params[i] = convert(dist->params[i].conversion, written[i]);
    }
    return !dist->family->check || !dist->family->check(params);
}

const char *gm_dist_explain(const struct gm_dist *dist, struct gm_arena *arena,
                            const double *params)
{
    double converted[GM_MAX_PARAMS];
    if (convert_all(dist, params, converted))
        return NULL;
    const char *values = "";
    for (int i = 0; i < dist->param_count; i++) {
        const char *fault = gm_dist_explain_param(dist, arena, i, params[i]);
        if (fault)
            return fault;
        values = gm_format(arena, "%s%s%s is %.15g", values, i ? " and " : "", dist->params[i].name,
                           params[i]);
    }
    return gm_format(arena, "%s, but %s", dist->family->check(converted), values);
}

double gm_family_settle(const struct gm_dist *dist, const double *params, double x)
{
    if (dist->is_int || isnan(x))
        return fabs(x) <= GM_MAX_INT ? x : NAN;
    struct gm_range inside = {-DBL_MAX, DBL_MAX};
    if (dist->family->is_open) {
        const struct gm_range support = dist->family->support(params);
        inside = (struct gm_range){support.lo + DBL_MIN, nextafter(support.hi, 0)};
    }
    return gm_range_clamp(inside, x);
}

double gm_dist_draw(const struct gm_dist *dist, struct gm_stream *stream, const double *params)
{
    double converted[GM_MAX_PARAMS];
    if (!convert_all(dist, params, converted))
        return NAN;
    return gm_family_settle(dist, converted, dist->family->draw(stream, converted));
}

double gm_dist_log_density(const struct gm_dist *dist, const double *params, double value)
{
    double converted[GM_MAX_PARAMS];
    if (!convert_all(dist, params, converted) || isnan(value))
        return NAN;
    const struct gm_range support = dist->family->support(converted);
    if (isinf(value) || !gm_range_has(support, value) || (dist->is_int && value != floor(value)))
        return -INFINITY;
    return support.lo == support.hi ? 0 : dist->family->log_density(converted, value);
}

static bool is_valid(struct gm_window window)
{
    return isfinite(window.shift) && isfinite(window.scale) && window.scale != 0 &&
           !isunordered(window.range.lo, window.range.hi);
}

static double unmoved(struct gm_window window, double x)
{
    return (double)(((long double)x - window.shift) / window.scale);
}

/* Finds the range before the move, and narrows it to the support. False if no mass is left. */
static bool narrow(struct gm_truncation *self)
{
    const struct gm_window window = self->window;
    const struct gm_range support = self->dist->family->support(self->params);
    const double lo = unmoved(window, window.scale > 0 ? window.range.lo : window.range.hi);
    const double hi = unmoved(window, window.scale > 0 ? window.range.hi : window.range.lo);
    self->range = (struct gm_range){fmax(lo, support.lo), fmin(hi, support.hi)};
    if (!self->dist->is_int)
        return window.range.lo < window.range.hi && lo < support.hi && hi > support.lo;
    self->range = (struct gm_range){ceil(self->range.lo), floor(self->range.hi)};
    return self->range.lo <= self->range.hi && self->range.lo <= GM_MAX_INT;
}

static bool has_one_int(const struct gm_truncation *self)
{
    return self->dist->is_int && self->range.lo == self->range.hi;
}

double gm_dist_log_mass(const struct gm_dist *dist, const double *params, struct gm_range range)
{
    double converted[GM_MAX_PARAMS];
    struct gm_truncation kept = {.dist = dist, .params = converted, .window = {0, 1, range}};
    if (!convert_all(dist, params, converted) || !is_valid(kept.window))
        return NAN;
    if (!narrow(&kept))
        return -INFINITY;
    return has_one_int(&kept) ? gm_dist_log_density(dist, params, kept.range.lo)
                              : gm_truncation_log_mass(&kept);
}

/* False if anything is invalid, or there is no mass. `converted` must outlive the truncation. */
static bool truncate_to(struct gm_truncation *self, const struct gm_dist *dist,
                        const double *params, double *converted, struct gm_window window)
{
    *self = (struct gm_truncation){.dist = dist, .params = converted, .window = window};
    return convert_all(dist, params, converted) && is_valid(window) && narrow(self);
}

bool gm_window_has_mass(const struct gm_dist *dist, const double *params, struct gm_window window)
{
    double converted[GM_MAX_PARAMS];
    struct gm_truncation kept;
    return truncate_to(&kept, dist, params, converted, window);
}

double gm_window_draw(const struct gm_dist *dist, struct gm_stream *stream, const double *params,
                      struct gm_window window)
{
    double converted[GM_MAX_PARAMS];
    struct gm_truncation kept;
    if (!truncate_to(&kept, dist, params, converted, window))
        return NAN;
    if (has_one_int(&kept))
        return kept.range.lo;
    const double x = gm_range_clamp(window.range, gm_truncation_draw(&kept, stream));
    return gm_range_clamp(dist->is_int ? kept.range : (struct gm_range){-DBL_MAX, DBL_MAX}, x);
}

double gm_dist_draw_within(const struct gm_dist *dist, struct gm_stream *stream,
                           const double *params, struct gm_range range)
{
    return gm_window_draw(dist, stream, params, (struct gm_window){0, 1, range});
}

double gm_window_log_density(const struct gm_dist *dist, const double *params,
                             struct gm_window window, double value)
{
    double converted[GM_MAX_PARAMS];
    struct gm_truncation kept;
    if (!truncate_to(&kept, dist, params, converted, window) || isnan(value))
        return NAN;
    const double x = unmoved(window, value);
    if (isinf(x) || !gm_range_has(window.range, value) || !gm_range_has(kept.range, x))
        return -INFINITY;
    return gm_truncation_log_density(&kept, value);
}

double gm_window_log_mass(const struct gm_dist *dist, const double *params, struct gm_window window,
                          struct gm_range part)
{
    double converted[GM_MAX_PARAMS];
    struct gm_truncation kept;
    if (!truncate_to(&kept, dist, params, converted, window) || isunordered(part.lo, part.hi))
        return NAN;
    struct gm_truncation asked = kept;
    asked.window.range =
        (struct gm_range){fmax(part.lo, window.range.lo), fmin(part.hi, window.range.hi)};
    return narrow(&asked) ? gm_truncation_log_share(&kept, &asked) : -INFINITY;
}
