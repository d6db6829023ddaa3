/* From parameters as written to a family's functions, and what all scalar families share. */
#include "base/number.h"
#include "dist/family.h"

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

/* The draw that stands for `x`, which may have rounded out of the support. */
static double settle(const struct gm_dist *dist, const double *params, double x)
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
    return settle(dist, converted, dist->family->draw(stream, converted));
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

/* Narrows `range` to the support. False if no mass is left. */
static bool narrow(const struct gm_dist *dist, const double *params, struct gm_range *range)
{
    const struct gm_range support = dist->family->support(params);
    *range = (struct gm_range){fmax(range->lo, support.lo), fmin(range->hi, support.hi)};
    if (!dist->is_int)
        return range->lo < range->hi;
    *range = (struct gm_range){ceil(range->lo), floor(range->hi)};
    return range->lo <= range->hi && range->lo <= GM_MAX_INT;
}

double gm_dist_log_mass(const struct gm_dist *dist, const double *params, struct gm_range range)
{
    double converted[GM_MAX_PARAMS];
    if (!convert_all(dist, params, converted) || isunordered(range.lo, range.hi))
        return NAN;
    if (!narrow(dist, converted, &range))
        return -INFINITY;
    return range.lo == range.hi ? gm_dist_log_density(dist, params, range.lo)
                                : gm_family_log_mass(dist, converted, range);
}

double gm_dist_draw_within(const struct gm_dist *dist, struct gm_stream *stream,
                           const double *params, struct gm_range range)
{
    double converted[GM_MAX_PARAMS];
    if (!convert_all(dist, params, converted) || isunordered(range.lo, range.hi) ||
        !narrow(dist, converted, &range))
        return NAN;
    if (range.lo == range.hi)
        return range.lo;
    const double x = gm_family_draw_within(dist, stream, converted, range);
    return gm_range_clamp(range, settle(dist, converted, x));
}
