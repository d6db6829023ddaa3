/* The table of families, and the way from parameters as written to a family's scalar code. */
#include "family/family.h"

#include "base/number.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <string.h>

#define X(stem) &gm_##stem##_family,
const struct gm_family *const gm_families[] = {GM_FAMILIES(X)};
#undef X

const size_t gm_family_count = GM_COUNT(gm_families);

struct gm_spellings gm_spellings_of(const char *name)
{
    struct gm_spellings all = {0};
    for (size_t f = 0; f < gm_family_count; f++) {
        const struct gm_family *family = gm_families[f];
        if (strcmp(family->name, name) != 0)
            continue;
        for (int s = 0; s < GM_MAX_SPELLINGS && family->spellings[s][0].name; s++) {
            assert(all.count < GM_MAX_SPELLINGS);
            all.items[all.count++] = (struct gm_spelling){family, family->spellings[s]};
        }
    }
    return all;
}

bool gm_family_is_normalised(const struct gm_family *family)
{
    return !family->draw || family->tails;
}

struct gm_range gm_family_support(const struct gm_family *family, const double *converted)
{
    return family->support ? family->support(converted)
                           : (struct gm_range){family->is_positive ? 0 : -INFINITY, INFINITY};
}

const struct gm_domain_info gm_domains[] = {
    [GM_FINITE] = {{-DBL_MAX, DBL_MAX}, "finite"},
    [GM_POSITIVE] = {{DBL_TRUE_MIN, DBL_MAX}, "positive and finite"},
    [GM_NON_NEGATIVE] = {{0, DBL_MAX}, "0 or more, and finite"},
    [GM_PROBABILITY] = {{0, 1}, "between 0 and 1"},
    [GM_POSITIVE_PROBABILITY] = {{DBL_TRUE_MIN, 1}, "above 0 and at most 1"},
    [GM_LOG_WEIGHT] = {{-INFINITY, DBL_MAX}, "a number below inf"},
    [GM_LOG_ODDS] = {{-INFINITY, INFINITY}, "a number"},
};

const char *gm_family_explain_param(struct gm_spelling spelling, struct gm_arena *arena, int param,
                                    double value)
{
    const struct gm_param *wanted = &spelling.params[param];
    if (gm_range_has(gm_domains[wanted->domain].range, value))
        return NULL;
    return gm_format(arena, "%s%s of %s must be %s, but %s %.15g",
                     wanted->rank ? "each element of " : "", wanted->name, spelling.family->name,
                     gm_domains[wanted->domain].text, wanted->rank ? "one is" : "is",
                     isnan(value) ? NAN : value);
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

bool gm_family_convert(struct gm_spelling spelling, const double *params, double *converted)
{
    memset(converted, 0, GM_MAX_PARAMS * sizeof *converted);
    for (int i = 0; i < GM_MAX_PARAMS && spelling.params[i].name; i++) {
        if (!gm_range_has(gm_domains[spelling.params[i].domain].range, params[i]))
            return false;
        converted[i] = convert(spelling.params[i].conversion, params[i]);
    }
    if (spelling.family->expand)
        spelling.family->expand(converted);
    return !spelling.family->check || !spelling.family->check(converted);
}

const char *gm_family_explain(struct gm_spelling spelling, struct gm_arena *arena,
                              const double *params)
{
    double converted[GM_MAX_PARAMS];
    if (gm_family_convert(spelling, params, converted))
        return NULL;
    const char *values = "";
    for (int i = 0; i < gm_param_count(spelling); i++) {
        const char *fault = gm_family_explain_param(spelling, arena, i, params[i]);
        if (fault)
            return fault;
        values = gm_format(arena, "%s%s%s is %.15g", values, i ? " and " : "",
                           spelling.params[i].name, params[i]);
    }
    return gm_format(arena, "%s, but %s", spelling.family->check(converted), values);
}

double gm_family_settle(const struct gm_family *family, const double *converted, double x)
{
    if (family->is_int || isnan(x))
        return fabs(x) <= GM_MAX_INT ? x : NAN;
    struct gm_range inside = {-DBL_MAX, DBL_MAX};
    if (family->is_positive)
        inside = (struct gm_range){DBL_MIN, nextafter(gm_family_support(family, converted).hi, 0)};
    return gm_range_clamp(inside, x);
}

double gm_family_draw(struct gm_spelling spelling, struct gm_stream *stream, const double *params)
{
    double converted[GM_MAX_PARAMS];
    if (!gm_family_convert(spelling, params, converted))
        return NAN;
    return gm_family_settle(spelling.family, converted, spelling.family->draw(stream, converted));
}

double gm_family_log_density(struct gm_spelling spelling, const double *params, double value)
{
    double converted[GM_MAX_PARAMS];
    if (!gm_family_convert(spelling, params, converted) || isnan(value))
        return NAN;
    const struct gm_range support = gm_family_support(spelling.family, converted);
    if (isinf(value) || !gm_range_has(support, value) ||
        (spelling.family->is_int && value != floor(value)))
        return -INFINITY;
    return support.lo == support.hi ? 0 : spelling.family->log_density(converted, value);
}
