#include "family/links.h"

#include "family/law_parts.h"

#include <float.h>
#include <math.h>

/* How many operations and lets are looked through. */
enum { DEEPEST = 8 };

static bool is_let(const struct gm_expr *e)
{
    return e->op == GM_LOAD && e->array->kind == GM_LET && e->array->body;
}

/* `value` under the same requirement as `require`. NULL stays NULL. */
static const struct gm_expr *required(struct gm_ir *ir, const struct gm_expr *require,
                                      const struct gm_expr *value)
{
    return value ? gm_require(ir, require->args[0], value, require->message) : NULL;
}

static const struct gm_expr *log_link(struct gm_ir *ir, enum gm_link link,
                                      const struct gm_expr *score)
{
    return link == GM_PROBIT_LINK ? gm_unary(ir, GM_LOG_PHI, score)
                                  : gm_negate(ir, gm_unary(ir, GM_LOG1P_EXP, gm_negate(ir, score)));
}

/* How a part of a parameter, worked out as written, could leave the doubles though the whole does
 * not. */
struct hazards {
    int steps; /* links, their powers, and extreme data as factors */
    const struct gm_expr *has_tame_factors;
};

/* A search for the log of a parameter, whose plain factors must be `least` or more. */
struct search {
    double least;
    int depth;
    bool is_part; /* of something that may be valid though this is negative, as in -a * -exp(e) */
    struct hazards *hazards;
};

static const struct gm_expr *log_through(struct gm_ir *ir, const struct gm_expr *e,
                                         struct search search);

static void note_factor(struct gm_ir *ir, struct hazards *hazards, const struct gm_expr *factor)
{
    if (gm_stays_ordinary(factor) || (factor->is_whole && factor->hi <= GM_ORDINARY))
        return;
    if (gm_is_fixed(factor))
        hazards->steps++;
    else
        hazards->has_tame_factors = gm_both(
            ir, hazards->has_tame_factors, gm_is_between(ir, 1 / GM_ORDINARY, factor, GM_ORDINARY));
}

/* Of an operation whose last two arguments are factors or branches, if either has a link. */
static const struct gm_expr *log_of_pair(struct gm_ir *ir, const struct gm_expr *e,
                                         struct search search)
{
    const struct gm_expr *const *pair = e->args + e->arg_count - 2, *logs[2];
    struct search of[] = {search, search};
    of[1].least = e->op == GM_DIV ? DBL_TRUE_MIN : search.least;
    for (int i = 0; i < 2; i++) {
        of[i].is_part |= e->op != GM_SELECT && pair[!i]->lo < 0;
        logs[i] = log_through(ir, pair[i], of[i]);
    }
    if (!logs[0] && !logs[1])
        return NULL;
    for (int i = 0; i < 2; i++) {
        if (!logs[i] && search.is_part && pair[i]->lo < 0)
            return NULL;
        if (!logs[i] && e->op != GM_SELECT)
            note_factor(ir, search.hazards, pair[i]);
        logs[i] = logs[i] ? logs[i] : gm_log_of(ir, gm_within(ir, pair[i], of[i].least, DBL_MAX));
    }
    return e->op == GM_SELECT ? gm_select(ir, e->args[0], logs[0], logs[1])
                              : gm_binary(ir, e->op == GM_MUL ? GM_ADD : GM_SUB, logs[0], logs[1]);
}

static const struct gm_expr *log_of_power(struct gm_ir *ir, const struct gm_expr *e,
                                          struct search search)
{
    search.is_part = true;
    const struct gm_expr *base = log_through(ir, e->args[0], search);
    search.hazards->steps += base != NULL;
    if (!base || e->op == GM_SQRT)
        return base ? gm_mul(ir, base, gm_real(ir, 0.5)) : NULL;
    /* A base of 0 could meet a power of 0. */
    return search.least > 0 ? gm_mul(ir, base, e->args[1]) : NULL;
}

/* NULL if `e` has no link. */
static const struct gm_expr *log_through(struct gm_ir *ir, const struct gm_expr *e,
                                         struct search search)
{
    if (search.depth++ == DEEPEST || e->is_int || gm_is_fixed(e))
        return NULL;
    if (is_let(e))
        return log_through(ir, gm_expand(ir, e), search);
    switch (e->op) {
    case GM_EXP:
    case GM_INV_LOGIT:
        search.hazards->steps++;
        return e->op == GM_EXP ? e->args[0] : log_link(ir, GM_LOGIT_LINK, e->args[0]);
    case GM_REQUIRE:
        return required(ir, e, log_through(ir, e->args[1], search));
    case GM_SQRT:
    case GM_POW:
        return log_of_power(ir, e, search);
    case GM_MUL:
    case GM_DIV:
    case GM_SELECT:
        return log_of_pair(ir, e, search);
    default:
        return NULL;
    }
}

struct gm_positive gm_positive_param(const struct gm_use *use, int param)
{
    static const double powers[] = {
        [GM_AS_IS] = 1, [GM_AS_SQRT] = 0.5, [GM_AS_INVERSE_SQRT] = -0.5, [GM_AS_RECIPROCAL] = -1};
    struct gm_ir *ir = use->ir;
    const struct gm_param *wanted = &use->law->spelling.params[param];
    const struct gm_expr *written = use->law->params[param];
    written = wanted->rank ? written->args[0] : written;
    const struct gm_span outer = gm_enter_span(ir, use->law->param_spans[param]);
    struct hazards hazards = {0, gm_int(ir, 1)};
    const struct search search = {.least = gm_domains[wanted->domain].range.lo,
                                  .hazards = &hazards};
    struct gm_positive result = {.log = log_through(ir, written, search), .is_linked = true};
    if (!result.log) {
        result.value = wanted->rank ? gm_checked_param(use, param) : gm_converted_param(use, param);
        result =
            (struct gm_positive){result.value, gm_log_of(ir, result.value), .is_linked = false};
    } else if (wanted->conversion == GM_AS_IS && hazards.steps == 1) {
        result.has_tame_factors = gm_else(ir, hazards.has_tame_factors, gm_int(ir, 0));
        result.value = gm_within(ir, written, 0, INFINITY);
    } else {
        result.log = gm_mul(ir, result.log, gm_real(ir, powers[wanted->conversion]));
        result.value = gm_unary(ir, GM_EXP, result.log);
    }
    ir->here = outer;
    return result;
}

/* A probability as link(score), or without a link as exp(score); or 1 less that. */
struct linked {
    const struct gm_expr *score; /* NULL if it is neither */
    enum gm_link link;
    bool is_complement;
};

/* Of exp(e), which is also what cdf() gives. */
static struct linked link_of_log(const struct gm_expr *e)
{
    if (e->op == GM_LOG_PHI)
        return (struct linked){e->args[0], GM_PROBIT_LINK, false};
    if (gm_unnegated(e) && gm_unnegated(e)->op == GM_LOG1P_EXP)
        return (struct linked){gm_unnegated(e)->args[0], GM_LOGIT_LINK, true};
    return (struct linked){e, GM_NO_LINK, false};
}

static struct linked complement_of(struct linked linked)
{
    linked.is_complement = !linked.is_complement;
    return linked;
}

/* Of a / (a + b), whose log odds are log a - log b, if either has a link. */
static struct linked link_of_share(struct gm_ir *ir, const struct gm_expr *a,
                                   const struct gm_expr *const *terms, int depth)
{
    struct gm_rewriter spanless = {.ir = ir, .rule = gm_rewrite_args, .drops_spans = true};
    const struct gm_expr *alike = gm_rewrite(&spanless, a);
    const int own = gm_rewrite(&spanless, terms[1]) == alike;
    if (gm_rewrite(&spanless, terms[own]) != alike)
        return (struct linked){0};
    const struct gm_expr *const pair[] = {a, terms[!own]}, *logs[2];
    struct hazards harmless = {0, gm_int(ir, 1)}; /* only the logs are used */
    for (int i = 0; i < 2; i++)
        logs[i] = log_through(
            ir, pair[i], (struct search){0, depth, pair[!i]->lo < 0 && pair[i]->lo < 0, &harmless});
    if (!logs[0] && !logs[1])
        return (struct linked){0};
    for (int i = 0; i < 2; i++)
        logs[i] = logs[i] ? logs[i] : gm_log_of(ir, gm_within(ir, pair[i], 0, DBL_MAX));
    return (struct linked){gm_sub(ir, logs[0], logs[1]), GM_LOGIT_LINK, false};
}

static struct linked link_of(struct gm_ir *ir, const struct gm_expr *e, int depth)
{
    const struct gm_expr *const *args = e->args;
    if (depth == DEEPEST || gm_is_fixed(e))
        return (struct linked){0};
    if (is_let(e))
        return link_of(ir, gm_expand(ir, e), depth + 1);
    if (e->op == GM_REQUIRE) {
        struct linked inner = link_of(ir, args[1], depth + 1);
        inner.score = required(ir, e, inner.score);
        return inner;
    }
    if (e->op == GM_INV_LOGIT)
        return (struct linked){args[0], GM_LOGIT_LINK, false};
    if (e->op == GM_EXP)
        return link_of_log(args[0]);
    if (e->op == GM_SUB && gm_equals(args[0], 1))
        return complement_of(link_of(ir, args[1], depth + 1));
    if (gm_unnegated(e) && gm_unnegated(e)->op == GM_EXPM1)
        return complement_of(link_of_log(gm_unnegated(e)->args[0]));
    if (e->op == GM_DIV && args[1]->op == GM_ADD)
        return link_of_share(ir, args[0], args[1]->args, depth);
    return (struct linked){0};
}

static struct gm_positive by_log(struct gm_ir *ir, const struct gm_expr *log_value)
{
    return (struct gm_positive){gm_unary(ir, GM_EXP, log_value), log_value, .is_linked = true};
}

static struct gm_chance linked_chance(struct gm_ir *ir, struct linked linked)
{
    if (linked.link != GM_NO_LINK) {
        const struct gm_expr *against = gm_negate(ir, linked.score);
        const struct gm_expr *score = linked.is_complement ? against : linked.score;
        against = linked.is_complement ? linked.score : against;
        return (struct gm_chance){by_log(ir, log_link(ir, linked.link, score)),
                                  by_log(ir, log_link(ir, linked.link, against)), linked.link,
                                  score};
    }
    const struct gm_expr *log_value = gm_within(ir, linked.score, -INFINITY, 0);
    const struct gm_expr *rest = gm_negate(ir, gm_unary(ir, GM_EXPM1, log_value));
    const struct gm_positive sides[] = {by_log(ir, log_value),
                                        {rest, gm_log_of(ir, rest), .is_linked = false}};
    return (struct gm_chance){.success = sides[linked.is_complement],
                              .failure = sides[!linked.is_complement]};
}

struct gm_chance gm_chance_param(const struct gm_use *use, int param)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *written = use->law->params[param];
    const struct linked linked = use->law->spelling.params[param].domain == GM_LOG_ODDS
                                     ? (struct linked){written, GM_LOGIT_LINK, false}
                                     : link_of(ir, written, 0);
    if (!linked.score) {
        const struct gm_expr *p = gm_checked_param(use, param);
        return (struct gm_chance){
            .success = {p, gm_log_of(ir, p), .is_linked = false},
            .failure = {gm_sub(ir, gm_real(ir, 1), p), gm_log1m_of(ir, p), .is_linked = false}};
    }
    const struct gm_span outer = gm_enter_span(ir, use->law->param_spans[param]);
    const struct gm_chance chance = linked_chance(ir, linked);
    ir->here = outer;
    return chance;
}
