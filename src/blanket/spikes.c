/* An indicator that makes a coefficient a point. Neither could move while the other is held, so the
 * indicator is drawn with the coefficient integrated out. */
#include "blanket/parts.h"

#include "syntax/spelling.h"

const struct gm_plate *gm_spike_of(struct gm_deriver *d, const struct gm_drawn *x,
                                   struct gm_plates blanket)
{
    for (const struct gm_plate *factor = blanket.items;
         factor && factor < blanket.items + blanket.count; factor++)
        if (factor->law && factor->law->kind == GM_NODE_IF && gm_family_in(factor->law, "point") &&
            !gm_is_int_term(&d->a, factor->value) && gm_term_reads(d, factor->value, NULL) &&
            gm_term_reads(d, gm_part(factor->law, 0), x->variable))
            return factor;
    return NULL;
}

/* The log of the slab's integral over the likelihood at the spike; NULL unless that is normal. */
static gm_term log_odds_of_slab(struct gm_deriver *d, const struct gm_drawn *x, gm_term reference,
                                gm_term slab, gm_term point)
{
    struct gm_algebra *a = &d->a;
    const struct gm_drawn coefficient = gm_drawn_of(d, x->region, reference, slab);
    const struct gm_plates blanket =
        gm_with_own_law(d, &coefficient, gm_blanket_of(d, &coefficient, gm_joint_factors(d)), slab);
    const struct gm_collected all = gm_collect(d, &coefficient, blanket);
    const struct gm_conjugate c = gm_conjugate_of(d, &coefficient, &all);
    if (c.family != GM_IS_NORMAL || !gm_is_call(slab, "normal") || c.lo || c.hi)
        return NULL;
    struct gm_statistics likelihood = {0};
    for (size_t i = 1; i < blanket.count; i++)
        gm_series_add(a, &likelihood,
                      gm_series_summed(a, blanket.items[i].region, all.kernels[i].series));
    return GM_FORMULA(a, "_1 + _2 - _3 * _5 - _4 * _5^2", gm_log_integral(d, &coefficient, &c),
                      gm_coefficient(a, &all.kernels[0].series, GM_POWER_OF, 0),
                      gm_coefficient(a, &likelihood, GM_POWER_OF, 1),
                      gm_coefficient(a, &likelihood, GM_POWER_OF, 2), gm_part(point, 0));
}

bool gm_derive_indicator(struct gm_deriver *d, const struct gm_drawn *x, struct gm_plates blanket,
                         const struct gm_plate *spike)
{
    struct gm_algebra *a = &d->a;
    const char *name = gm_reference_name(spike->value)->name;
    const bool is_point_first = gm_is_call(gm_part(spike->law, 1), "point");
    const gm_term point = gm_part(spike->law, 2 - is_point_first),
                  slab = gm_part(spike->law, 1 + is_point_first);
    bool is_simple = x->is_int && name && gm_is_call(point, "point") &&
                     !spike->region.clauses.count && gm_term_is(spike->region.condition, 1) &&
                     !gm_term_reads(d, point, x->variable);
    struct gm_plates others = {0};
    for (size_t i = 0; is_simple && i < blanket.count; i++)
        if (&blanket.items[i] != spike) {
            is_simple = !gm_factor_reads(d, &blanket.items[i], name);
            GM_PUSH(a->arena, &others, blanket.items[i]);
        }
    const gm_term log_odds = is_simple ? log_odds_of_slab(d, x, spike->value, slab, point) : NULL;
    if (!log_odds)
        return gm_reject(d->diag, spike->line->span,
                         "write its conditional with `without`; or draw the coefficient always, "
                         "and multiply it by the indicator",
                         "%s decides whether this is a point, so it can move only with this "
                         "integrated out, which needs one normal coefficient for each element",
                         x->variable);
    const gm_term is_slab =
        is_point_first ? gm_term_not(a, gm_part(spike->law, 0)) : gm_part(spike->law, 0);
    GM_PUSH(
        a->arena, &others,
        (struct gm_plate){spike->line, spike->region, .value = gm_term_when(a, is_slab, log_odds)});
    const char *method;
    const gm_term law = gm_law_from(d, x, others, &method);
    struct gm_statement *statement =
        law ? gm_conditional_statement(d, x, GM_TERMS(spike->value), law, method) : NULL;
    if (statement)
        statement->needed_block =
            gm_format(a->arena, "block(%s, %s)", gm_node_spelling(a->arena, statement->subject),
                      gm_node_spelling(a->arena, statement->without.items[0]));
    return statement && d->add(d, statement);
}
