#include "family/dist.h"

#include <float.h>
#include <math.h>

#define AN_INT .is_int = true
#define A_REAL .is_int = false
#define A_VECTOR .rank = 1
#define AN_INT_VECTOR .rank = 1, .is_int = true
#define A_MATRIX .rank = 2

#define PARAM(word, values, ...)                                                                   \
    {                                                                                              \
        .name = #word, .domain = GM_##values, __VA_ARGS__                                          \
    }
#define INT(word, values) PARAM(word, values, .is_int = true)
#define REAL(word, values) PARAM(word, values, .is_int = false)
#define NAMED(word, values, how)                                                                   \
    PARAM(word, values, .conversion = GM_AS_##how, .must_be_named = true)
#define VECTOR(word, values) PARAM(word, values, .rank = 1)
#define NAMED_VECTOR(word, values) PARAM(word, values, .rank = 1, .must_be_named = true)
#define DEFINITE(word)                                                                             \
    PARAM(word, FINITE, .conversion = GM_AS_CHOLESKY, .rank = 2, .must_be_named = true)

const struct gm_dist gm_dists[] = {
#define X(word, stem, value, ...)                                                                  \
    {.name = (word),                                                                               \
     .param_count = sizeof((struct gm_param[]){__VA_ARGS__}) / sizeof(struct gm_param),            \
     .params = {__VA_ARGS__},                                                                      \
     .family = &gm_##stem##_family,                                                                \
     value},
    GM_DISTS(X)
#undef X
};

const size_t gm_dist_count = GM_COUNT(gm_dists);

static const struct {
    struct gm_range range;
    const char *text;
} domains[] = {
    [GM_FINITE] = {{-DBL_MAX, DBL_MAX}, "finite"},
    [GM_POSITIVE] = {{DBL_TRUE_MIN, DBL_MAX}, "positive and finite"},
    [GM_NON_NEGATIVE] = {{0, DBL_MAX}, "0 or more, and finite"},
    [GM_PROBABILITY] = {{0, 1}, "between 0 and 1"},
    [GM_POSITIVE_PROBABILITY] = {{DBL_TRUE_MIN, 1}, "above 0 and at most 1"},
    [GM_LOG_WEIGHT] = {{-INFINITY, DBL_MAX}, "a number below inf"},
    [GM_LOG_ODDS] = {{-INFINITY, INFINITY}, "a number"},
};

struct gm_range gm_domain_range(enum gm_domain domain)
{
    return domains[domain].range;
}

const char *gm_domain_text(enum gm_domain domain)
{
    return domains[domain].text;
}

const char *gm_dist_explain_param(const struct gm_dist *dist, struct gm_arena *arena, int param,
                                  double value)
{
    const struct gm_param *wanted = &dist->params[param];
    if (gm_range_has(gm_domain_range(wanted->domain), value))
        return NULL;
    return gm_format(arena, "%s%s of %s must be %s, but %s %.15g",
                     wanted->rank ? "each element of " : "", wanted->name, dist->name,
                     gm_domain_text(wanted->domain), wanted->rank ? "one is" : "is",
                     isnan(value) ? NAN : value);
}
