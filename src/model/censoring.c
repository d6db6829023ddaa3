/* Censored data are integrated out. The two lines
 *
 *     t[i] ~ D        log_density += log(lo < t[i] and t[i] <= hi)
 *
 * say the same of a missing t[i] as
 *
 *     t[i] ~ D within(lo, hi)        log_density += logprob(lo, hi, D)
 *
 * in which it has no data below it. So it is drawn forwards, and no longer holds D's parameters. */
#include "algebra/term.h"
#include "model/distribution.h"
#include "model/statement.h"

#include <string.h>

struct censored {
    const struct gm_statement *line, *limits;
    gm_term ends[2];
};

/* Whether the two run over the same elements: by like clauses, or by the line's bare indices. */
static bool have_same_points(const struct gm_statement *line, const struct gm_statement *limits,
                             const struct gm_node *declared)
{
    const size_t count = limits->loops.count;
    if (count != (line->loops.count ? line->loops.count : gm_subscript_count(line->subject)) ||
        (!line->loops.count && count != gm_subscript_count(declared)))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct gm_node *clause = limits->loops.items[i];
        if (line->loops.count
                ? !gm_nodes_equal(line->loops.items[i], clause)
                : clause->kind != GM_NODE_IN ||
                      gm_subscript(line->subject, i)->kind != GM_NODE_NAME ||
                      strcmp(gm_subscript(line->subject, i)->name, clause->name) != 0 ||
                      !gm_terms_same(gm_extent_node(clause), gm_subscript(declared, i)))
            return false;
    }
    return count > 0;
}

static bool read_limits(struct censored *c)
{
    const gm_term value = c->limits->value, t = c->line->subject;
    if (!gm_is_call(value, "log") || value->parts.count != 1)
        return false;
    const gm_term condition = gm_part(value, 0);
    const struct gm_terms tests = gm_is_joined_by(condition, GM_BY_AND)
                                      ? gm_parts_from(condition, 0)
                                      : gm_parts_from(value, 0);
    for (size_t i = 0; i < tests.count; i++) {
        const gm_term test = tests.items[i];
        if (!gm_is_inequality(test))
            return false;
        const bool is_first = gm_terms_same(gm_part(test, 0), t),
                   is_upper = is_first == (gm_part(test, 1)->joiner < GM_BY_GT);
        if (!gm_terms_same(gm_part(test, !is_first), t) || c->ends[is_upper] ||
            gm_mentions(gm_part(test, is_first), gm_reference_name(t)->name))
            return false;
        c->ends[is_upper] = gm_part(test, is_first);
    }
    return true;
}

/* A copy of a statement, for the points of `limits` at which the condition holds. */
static struct gm_statement *where(struct gm_algebra *a, const struct gm_statement *statement,
                                  const struct gm_statement *limits, gm_term condition,
                                  gm_term value)
{
    struct gm_statement *copy = GM_COPY(a->arena, struct gm_statement, statement, 1);
    const struct gm_node *last = limits->loops.items[limits->loops.count - 1];
    copy->loops = (struct gm_nodes){0};
    for (size_t i = 0; i + (last->kind != GM_NODE_IN) < limits->loops.count; i++)
        GM_PUSH(a->arena, &copy->loops, limits->loops.items[i]);
    GM_PUSH(a->arena, &copy->loops,
            (struct gm_node *)gm_term_join(a, last->kind == GM_NODE_IN ? NULL : last, GM_BY_AND,
                                           condition));
    copy->value = value;
    return copy;
}

static void rewrite(struct gm_builder *b, struct gm_statements *lines, struct censored c)
{
    struct gm_algebra a = {b->l.arena, .here = c.limits->span};
    const gm_term law = c.line->value;
    const gm_term lo = c.ends[0] ? c.ends[0] : gm_term_infinity(&a, -1),
                  hi = c.ends[1] ? c.ends[1] : gm_term_infinity(&a, 1);
    const gm_term is_missing = gm_term_new(&a, GM_NODE_CALL, "is_na", GM_TERMS(c.line->subject)),
                  is_observed = gm_term_not(&a, is_missing);
    struct gm_statements all = {0};
    for (size_t i = 0; i < lines->count; i++) {
        struct gm_statement *own = lines->items[i];
        const bool is_changed = own == c.line || own == c.limits;
        GM_PUSH(a.arena, &all,
                is_changed ? where(&a, own, c.limits, is_observed, own->value) : own);
        if (is_changed)
            GM_PUSH(a.arena, &all,
                    where(&a, own, c.limits, is_missing,
                          own == c.line
                              ? gm_term_within(&a, law, lo, hi)
                              : gm_term_new(&a, GM_NODE_CALL, "logprob", GM_TERMS(lo, hi, law))));
    }
    *lines = all;
}

/* A family of reals, and a datum that only its limits read. */
static bool find_limits(struct gm_builder *b, const struct gm_statements *lines, struct censored *c)
{
    const struct gm_symbol *symbol =
        gm_symbol_named(&b->l, gm_reference_name(c->line->subject)->name);
    const struct gm_node *law = c->line->value;
    if (!symbol || !symbol->is_imputed || strcmp(symbol->statement->type->name, "real") != 0 ||
        law->kind != GM_NODE_CALL || gm_family_type(law->name) != GM_GIVES_REAL || law->function)
        return false;
    for (size_t i = 0; i < lines->count; i++) {
        struct censored own = {c->line, .limits = lines->items[i]};
        const bool is_limit = own.limits->kind == GM_STATEMENT_TERM && !c->limits &&
                              read_limits(&own) &&
                              have_same_points(own.line, own.limits, symbol->statement->subject);
        if (is_limit)
            *c = own;
        else if (gm_tree_reads(b, own.limits->value, symbol))
            return false;
    }
    /* Lines that already tell the missing cells from the others stay as they are. */
    return c->limits &&
           !gm_mentions(c->limits->loops.items[c->limits->loops.count - 1], symbol->name);
}

void gm_integrate_censored(struct gm_builder *b, struct gm_statement *joint)
{
    for (size_t i = 0; i < joint->lines.count; i++) {
        struct censored c = {.line = joint->lines.items[i]};
        if (c.line->kind == GM_STATEMENT_CONDITIONAL && find_limits(b, &joint->lines, &c))
            rewrite(b, &joint->lines, c);
    }
}
