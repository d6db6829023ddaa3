/* The log density and the support of one call of a family, as terms. */
#include "blanket/family_calls.h"

#include <math.h>
#include <string.h>

/* A log density, without the constants that no parameter changes. _1 is the value, and the
 * parameters follow it. */
static const struct gm_family_formula {
    const char *family, *last_param, *log_density, *lo, *hi;
} formulas[] = {
    {"normal", "sd", "-log(_3) - (_1 - _2)^2 / _3^2 / 2", NULL, NULL},
    {"normal", "var", "-log(_3) / 2 - (_1 - _2)^2 / _3 / 2", NULL, NULL},
    {"normal", "prec", "log(_3) / 2 - _3 * (_1 - _2)^2 / 2", NULL, NULL},
    {"lognormal", "sd", "-log(_3) - (log(_1) - _2)^2 / _3^2 / 2 - log(_1)", "0", NULL},
    {"lognormal", "var", "-log(_3) / 2 - (log(_1) - _2)^2 / _3 / 2 - log(_1)", "0", NULL},
    {"lognormal", "prec", "log(_3) / 2 - _3 * (log(_1) - _2)^2 / 2 - log(_1)", "0", NULL},
    {"gamma", "rate", "_2 * log(_3) - lgamma(_2) + (_2 - 1) * log(_1) - _3 * _1", "0", NULL},
    {"gamma", "scale", "-_2 * log(_3) - lgamma(_2) + (_2 - 1) * log(_1) - _1 / _3", "0", NULL},
    {"inv_gamma", "scale", "_2 * log(_3) - lgamma(_2) - (_2 + 1) * log(_1) - _3 / _1", "0", NULL},
    {"exponential", "rate", "log(_2) - _2 * _1", "0", NULL},
    {"exponential", "mean", "-log(_2) - _1 / _2", "0", NULL},
    {"chi_square", "df", "(_2 / 2 - 1) * log(_1) - _1 / 2 - _2 * log(2) / 2 - lgamma(_2 / 2)", "0",
     NULL},
    {"beta", "b", "(_2 - 1) * log(_1) + (_3 - 1) * log(1 - _1) - lbeta(_2, _3)", "0", "1"},
    {"uniform", "hi", "-log(_3 - _2)", "_2", "_3"},
    {"pareto", "min", "log(_2) + _2 * log(_3) - (_2 + 1) * log(_1)", "_3", NULL},
    {"laplace", "scale", "-log(_3) - abs(_1 - _2) / _3", NULL, NULL},
    {"weibull", "scale", "log(_2) - _2 * log(_3) + (_2 - 1) * log(_1) - (_1 / _3)^_2", "0", NULL},
    {"weibull", "rate", "log(_2) + log(_3) + (_2 - 1) * log(_1) - _3 * _1^_2", "0", NULL},
    {"root_inv_gamma", "scale", "_2 * log(_3) - lgamma(_2) - (2 * _2 + 1) * log(_1) - _3 / _1^2",
     "0", NULL},
    {"inv_gaussian", "shape", "log(_3) / 2 - 3 * log(_1) / 2 - _3 * (_1 - _2)^2 / _2^2 / _1 / 2",
     "0", NULL},
    {"poisson", "mean", "_xlog(_1, _2) - _2 - lgamma(_1 + 1)", "0", NULL},
    {"bernoulli", "p", "_xlog(_1, _2) + _xlog(1 - _1, 1 - _2)", "0", "1"},
    {"bernoulli", "logit", NULL, "0", "1"},
    {"binomial", "p", "_xlog(_1, _3) + _xlog(_2 - _1, 1 - _3) + lchoose(_2, _1)", "0", "_2"},
    {"binomial", "logit", NULL, "0", "_2"},
    {"beta_binomial", "b", NULL, "0", "_2"},
    {"geometric", "p", "log(_2) + _xlog(_1, 1 - _2)", "0", NULL},
    {"negative_binomial", "p",
     "_2 * log(_3) + _xlog(_1, 1 - _3) + lgamma(_1 + _2) - lgamma(_2) - lgamma(_1 + 1)", "0", NULL},
};

static const struct gm_family_formula *formula_named(const char *family, const char *last_param)
{
    for (size_t i = 0; i < GM_COUNT(formulas); i++)
        if (!strcmp(formulas[i].family, family) && !strcmp(formulas[i].last_param, last_param))
            return &formulas[i];
    return NULL;
}

bool gm_read_call(gm_term value, gm_term law, struct gm_law_call *call)
{
    const struct gm_spellings all =
        law->kind == GM_NODE_CALL ? gm_spellings_of(law->name) : (struct gm_spellings){0};
    for (int s = 0; s < all.count; s++) {
        *call = (struct gm_law_call){
            all.items[s], {value}, .count = 1 + (size_t)gm_param_count(all.items[s])};
        if (!gm_match_arguments(call->spelling, law, call->terms + 1))
            continue;
        call->last_param = call->spelling.params[call->count - 2].name;
        call->formula = formula_named(law->name, call->last_param);
        return true;
    }
    return false;
}

static gm_term formula_of(struct gm_algebra *a, struct gm_law_call *call, const char *text)
{
    return text ? gm_formula(a, text, (struct gm_terms){call->terms, call->count, call->count})
                : NULL;
}

void gm_call_ends(struct gm_algebra *a, struct gm_law_call *call, gm_term ends[2])
{
    const struct gm_family *family = call->spelling.family;
    const bool is_category = !strcmp(family->name, "categorical");
    ends[0] = call->formula                        ? formula_of(a, call, call->formula->lo)
              : is_category || family->is_positive ? gm_term_number(a, is_category)
                                                   : NULL;
    ends[1] = call->formula ? formula_of(a, call, call->formula->hi)
              : is_category ? gm_extents_of(a, call->terms[1]).items[0]
                            : NULL;
}

static struct gm_range moved_support(struct gm_deriver *d, struct gm_moved_law moved)
{
    const struct gm_range own = gm_support_of(d, moved.inner),
                          shift = d->a.bounds(&d->a, moved.shift),
                          scale = d->a.bounds(&d->a, moved.scale);
    struct gm_range hull = {INFINITY, -INFINITY};
    for (int i = 0; i < 4; i++) {
        const double end = i % 2 ? own.hi : own.lo, factor = i / 2 ? scale.hi : scale.lo;
        const double corner = end == 0 || factor == 0 ? 0 : end * factor;
        hull = (struct gm_range){fmin(hull.lo, corner), fmax(hull.hi, corner)};
    }
    return (struct gm_range){hull.lo + shift.lo, hull.hi + shift.hi};
}

struct gm_range gm_support_of(struct gm_deriver *d, gm_term law)
{
    struct gm_algebra *a = &d->a;
    struct gm_range own = {-INFINITY, INFINITY};
    gm_term ends[2] = {0};
    struct gm_law_call call;
    if (law->kind == GM_NODE_IF) {
        const struct gm_range then = gm_support_of(d, gm_part(law, 1)),
                              other = gm_support_of(d, gm_part(law, 2));
        return (struct gm_range){fmin(then.lo, other.lo), fmax(then.hi, other.hi)};
    }
    const struct gm_moved_law moved = gm_moved_law_of(a, law);
    if (moved.inner)
        return moved_support(d, moved);
    if (law->kind == GM_NODE_WITHIN) {
        own = gm_support_of(d, gm_part(law, 0));
        ends[0] = gm_part(law, 1);
        ends[1] = gm_part(law, 2);
    } else if (gm_is_call(law, "dirichlet")) {
        own = (struct gm_range){0, 1};
    } else if (gm_read_call(law, law, &call)) {
        gm_call_ends(a, &call, ends);
        if (call.spelling.family->is_point)
            ends[0] = ends[1] = call.terms[1];
    }
    return (struct gm_range){ends[0] ? fmax(own.lo, a->bounds(a, ends[0]).lo) : own.lo,
                             ends[1] ? fmin(own.hi, a->bounds(a, ends[1]).hi) : own.hi};
}

struct gm_range gm_line_support(struct gm_deriver *d, const struct gm_statement *line)
{
    d->a.here = line->span;
    return gm_support_of(d, gm_instance(&d->a, line->value,
                                        gm_left_side_of(&d->a, line, d->joint_position).indices));
}

/* Vectors and matrices */

static gm_term at(struct gm_algebra *a, gm_term array, gm_term i, gm_term j)
{
    return gm_element_at(a, array, j ? GM_TERMS(i, j) : GM_TERMS(i));
}

static gm_term sum_over(struct gm_algebra *a, struct gm_terms clauses, gm_term term)
{
    return gm_plain_sum(a, (struct gm_region){clauses, gm_term_number(a, 1)}, term);
}

static gm_term array_kernel(struct gm_algebra *a, const struct gm_law_call *call)
{
    const char *family = call->spelling.family->name;
    const gm_term value = call->terms[0], first = call->terms[1],
                  last = call->terms[call->count - 1];
    if (!strcmp(family, "categorical") && !strcmp(call->last_param, "w"))
        return GM_FORMULA(a, "log(_1) - log(sum(_2))", at(a, last, value, NULL), last);
    if (!call->spelling.family->rank)
        return NULL;
    const gm_term n = gm_extents_of(a, value).items[0];
    const struct gm_terms one = gm_clauses_over(a, GM_TERMS(n), "m"),
                          both = gm_clauses_over(a, GM_TERMS(n, n), "m");
    const gm_term k = gm_index_of(a, one.items[0]), i = gm_index_of(a, both.items[0]),
                  j = gm_index_of(a, both.items[1]);
    const gm_term inverse =
        gm_is_call(last, "inverse") ? gm_part(last, 0) : GM_FORMULA(a, "inverse(_1)", last);
    if (!strcmp(family, "dirichlet"))
        return GM_FORMULA(a, "_1 + lgamma(_2) - _3",
                          sum_over(a, one,
                                   GM_FORMULA(a, "(_1 - 1) * log(_2)", at(a, last, k, NULL),
                                              at(a, value, k, NULL))),
                          sum_over(a, one, at(a, last, k, NULL)),
                          sum_over(a, one, GM_FORMULA(a, "lgamma(_1)", at(a, last, k, NULL))));
    if (!strcmp(family, "multinomial"))
        return GM_FORMULA(a, "_1 - _xlog(_2, _3) + lgamma(_2 + 1)",
                          sum_over(a, one,
                                   GM_FORMULA(a, "_xlog(_1, _2) - lgamma(_1 + 1)",
                                              at(a, value, k, NULL), at(a, last, k, NULL))),
                          first, sum_over(a, one, at(a, last, k, NULL)));
    if (!strcmp(family, "mvnormal") && !strcmp(call->spelling.params[0].name, "mean")) {
        const gm_term prec = strcmp(call->last_param, "prec") ? inverse : last;
        return GM_FORMULA(a, "log_det(_1) / 2 - _2 / 2", prec,
                          sum_over(a, both,
                                   GM_FORMULA(a, "_1 * _twice(_2 - _3, _4 - _5)", at(a, prec, i, j),
                                              at(a, value, i, NULL), at(a, first, i, NULL),
                                              at(a, value, j, NULL), at(a, first, j, NULL))));
    }
    if (!strcmp(family, "mvnormal"))
        return GM_FORMULA(
            a, "log_det(_1) / 2 + _2 - _3 / 2", last,
            sum_over(a, one, gm_term_mul(a, at(a, first, k, NULL), at(a, value, k, NULL))),
            sum_over(a, both,
                     GM_FORMULA(a, "_1 * _twice(_2, _3) + _4 * _twice(_5, _6)", at(a, last, i, j),
                                at(a, value, i, NULL), at(a, value, j, NULL), at(a, inverse, i, j),
                                at(a, first, i, NULL), at(a, first, j, NULL))));
    /* The gamma function of the df is left out, and stays_valid() sees that it is fixed. */
    if (!strcmp(family, "wishart"))
        return GM_FORMULA(
            a, "(_1 - _2 - 1) * log_det(_3) / 2 - _1 * log_det(_4) / 2 - _5 / 2", first, n, value,
            last, sum_over(a, both, gm_term_mul(a, at(a, inverse, i, j), at(a, value, i, j))));
    if (!strcmp(family, "inv_wishart"))
        return GM_FORMULA(
            a, "_1 * log_det(_4) / 2 - (_1 + _2 + 1) * log_det(_3) / 2 - _5 / 2", first, n, value,
            last,
            sum_over(a, both,
                     GM_FORMULA(a, "_1 * inverse(_2)[_3, _4]", at(a, last, i, j), value, i, j)));
    return NULL;
}

gm_term gm_call_kernel(struct gm_algebra *a, struct gm_law_call *call)
{
    if (!strcmp(call->spelling.family->name, "uniform") && gm_is_int_term(a, call->terms[0]))
        return NULL;
    return call->formula ? formula_of(a, call, call->formula->log_density) : array_kernel(a, call);
}

gm_term gm_call_constant(struct gm_algebra *a, const struct gm_law_call *call)
{
    const char *name = call->spelling.family->name;
    const gm_term of_normal = gm_term_number(a, -log(2 * M_PI) / 2);
    if (!strcmp(name, "normal") || !strcmp(name, "lognormal") || !strcmp(name, "inv_gaussian"))
        return of_normal;
    if (!strcmp(name, "mvnormal"))
        return gm_term_mul(a, of_normal, gm_extents_of(a, call->terms[0]).items[0]);
    return gm_term_number(a, !strcmp(name, "laplace")          ? -M_LN2
                             : !strcmp(name, "root_inv_gamma") ? M_LN2
                                                               : 0);
}

void gm_call_by_rate(struct gm_algebra *a, struct gm_law_call *call)
{
    const gm_term rate = gm_weibull_rate(a, call->terms[1], call->terms[2]);
    call->terms[2] = rate ? rate : call->terms[2];
    call->formula = rate ? formula_named("weibull", "rate") : call->formula;
}
