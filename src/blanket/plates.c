/* The joint block as a list of factors, each with a scalar term or one draw at each point. */
#include "blanket/parts.h"

#include "syntax/arguments.h"

#include <string.h>

bool gm_term_reads(struct gm_deriver *d, gm_term term, const char *variable)
{
    for (size_t i = 0; !gm_is_call(term, "is_na") && i < term->parts.count; i++)
        if (gm_term_reads(d, gm_part(term, i), variable))
            return true;
    return term->kind == GM_NODE_NAME && d->reads(d, term->name, variable);
}

static bool region_reads(struct gm_deriver *d, struct gm_region region, const char *variable)
{
    for (size_t i = 0; i < region.clauses.count; i++)
        if (gm_term_reads(d, region.clauses.items[i], variable))
            return true;
    return gm_term_reads(d, region.condition, variable);
}

bool gm_factor_reads(struct gm_deriver *d, const struct gm_plate *factor, const char *variable)
{
    return gm_term_reads(d, factor->value, variable) ||
           (factor->law && gm_term_reads(d, factor->law, variable));
}

gm_term gm_family_in(gm_term law, const char *name)
{
    if (law->kind == GM_NODE_CALL)
        return (name ? gm_is_call(law, name)
                     : gm_spellings_of(law->name).count || gm_is_call(law, "density"))
                   ? law
                   : NULL;
    const bool has_branches = law->kind == GM_NODE_IF || law->kind == GM_NODE_INFIX;
    const size_t count = has_branches ? law->parts.count
                                      : law->kind == GM_NODE_WITHIN || law->kind == GM_NODE_NEGATE;
    gm_term call = NULL;
    for (size_t i = law->kind == GM_NODE_IF; !call && i < count; i++)
        call = gm_family_in(gm_part(law, i), name);
    return call;
}

/* A scalar law, for one element of an array. */
static gm_term law_at(struct gm_algebra *a, gm_term law, struct gm_terms indices)
{
    if (law->kind != GM_NODE_NAMED && !gm_family_in(law, NULL))
        return gm_element_at(a, law, indices);
    if (gm_is_call(law, "categorical"))
        return law;
    struct gm_terms parts = {0};
    for (size_t i = 0; i < law->parts.count; i++)
        GM_PUSH(a->arena, &parts, law_at(a, gm_part(law, i), indices));
    return gm_term_like(a, law, parts);
}

static bool is_multivariate(gm_term law)
{
    const struct gm_spellings all = gm_spellings_of(gm_family_in(law, NULL)->name);
    return all.count && all.items[0].family->rank;
}

static void add_draw(struct gm_deriver *d, struct gm_plate factor)
{
    struct gm_algebra *a = &d->a;
    const struct gm_terms clauses = gm_clauses_over(
        a, is_multivariate(factor.law) ? (struct gm_terms){0} : gm_extents_of(a, factor.value),
        "i");
    factor.region.clauses = gm_terms_then(a, factor.region.clauses, clauses);
    factor.value = gm_element_at(a, factor.value, gm_indices_of(a, clauses));
    factor.law = clauses.count ? law_at(a, factor.law, gm_indices_of(a, clauses)) : factor.law;
    GM_PUSH(a->arena, &d->factors, factor);
}

static bool has_ragged_array(struct gm_algebra *a, gm_term term)
{
    for (size_t i = term->kind == GM_NODE_INDEX; i < term->parts.count; i++)
        if (has_ragged_array(a, gm_part(term, i)))
            return true;
    const struct gm_named *named = gm_named_by(a, term);
    return named && named->is_ragged;
}

/* Takes apart the sums in a formula, so that each element finds its own terms. */
static void add_formula(struct gm_deriver *d, struct gm_plate factor)
{
    struct gm_algebra *a = &d->a;
    const gm_term term = factor.value, summed = gm_is_call(term, "sum") ? gm_part(term, 0) : NULL;
    const gm_term density = summed && gm_is_call(summed, "logpdf") ? summed : term;
    struct gm_product product = gm_product_of(a, term);
    const gm_term last =
        product.factors.count ? product.factors.items[product.factors.count - 1] : NULL;
    const gm_term plain = last && gm_is_call(last, "sum") && !has_ragged_array(a, last)
                              ? gm_by_elements(a, last)
                              : NULL;
    if (gm_is_joined_by(term, GM_BY_ADD)) {
        const struct gm_terms addends = gm_addends(a, term);
        for (size_t i = 0; i < addends.count; i++)
            add_formula(d,
                        (struct gm_plate){factor.line, factor.region, .value = addends.items[i]});
    } else if (gm_is_call(density, "logpdf") && !has_ragged_array(a, density) &&
               (density == term || gm_extents_of(a, gm_part(density, 0)).count)) {
        add_draw(d, (struct gm_plate){factor.line, factor.region, gm_part(density, 0),
                                      gm_part(density, 1)});
    } else if (plain ||
               (last && gm_is_call(last, "sum") && gm_part(last, 0)->kind == GM_NODE_GENERATOR &&
                !region_reads(d, gm_generator_region(a, gm_part(last, 0)), NULL))) {
        const gm_term generator = gm_part(plain ? plain : last, 0);
        const struct gm_region inner = gm_generator_region(a, generator);
        product.factors.items[product.factors.count - 1] = gm_part(generator, 0);
        add_formula(d, (struct gm_plate){factor.line,
                                         {gm_terms_then(a, factor.region.clauses, inner.clauses),
                                          gm_term_and(a, factor.region.condition, inner.condition)},
                                         .value = gm_product_term(a, product)});
    } else {
        GM_PUSH(a->arena, &d->factors, factor);
    }
}

/* In the joint a tally is whole, but in a conditional it would leave out the target's terms. */
static gm_term without_tallies(struct gm_algebra *a, gm_term term)
{
    const struct gm_named *named = gm_named_by(a, gm_reference_name(term));
    const gm_term sum =
        named && named->statement->kind == GM_STATEMENT_TALLY ? gm_unfolded(a, term) : NULL;
    if (sum)
        return without_tallies(a, sum);
    struct gm_terms parts = {0};
    bool has_changed = false;
    for (size_t i = 0; i < term->parts.count; i++) {
        GM_PUSH(a->arena, &parts, without_tallies(a, gm_part(term, i)));
        has_changed |= parts.items[i] != gm_part(term, i);
    }
    return has_changed ? gm_term_like(a, term, parts) : term;
}

static void add_line(struct gm_deriver *d, const struct gm_kept_line *kept)
{
    struct gm_algebra *a = &d->a;
    const struct gm_statement *line = kept->line;
    a->here = line->span;
    const struct gm_left_side left = gm_left_side_of(a, line, d->joint_position);
    const gm_term right = without_tallies(a, gm_instance(a, line->value, left.indices));
    if (line->kind == GM_STATEMENT_TERM) {
        add_formula(d, (struct gm_plate){line, left.region, .value = right});
        return;
    }
    add_draw(d, (struct gm_plate){line, left.region, left.reference, right});
    struct gm_plate *added = &d->factors.items[d->factors.count - 1];
    const gm_term is_kept = gm_is_member(d, added->value, kept->members);
    if (is_kept)
        added->region.condition = gm_term_and(a, added->region.condition, is_kept);
}

struct gm_plates gm_joint_factors(struct gm_deriver *d)
{
    const struct gm_span outer = d->a.here;
    for (size_t i = 0; !d->has_factors && i < d->lines.count; i++)
        add_line(d, &d->lines.items[i]);
    d->has_factors = true;
    d->a.here = outer;
    return (struct gm_plates){d->factors.items, d->factors.count, d->factors.count};
}

/* logpdf takes neither a `density`, nor a uniform at an int. */
gm_term gm_log_density_term(struct gm_deriver *d, gm_term value, gm_term law)
{
    struct gm_algebra *a = &d->a;
    if (!law)
        return value;
    /* A datum that sits on a point came from it, whatever the other branch's density there. */
    for (size_t i = 1; law->kind == GM_NODE_IF && i < 3; i++)
        if (gm_is_call(gm_part(law, i), "point") &&
            gm_part(gm_part(law, i), 0)->kind != GM_NODE_NAMED &&
            !gm_family_in(gm_part(law, 3 - i), "point") && !gm_is_int_term(a, value) &&
            !gm_term_reads(d, value, NULL))
            return GM_FORMULA(a, "if _1 then log(_2 == _3) else if _2 == _3 then -inf else _4",
                              i == 1 ? gm_part(law, 0) : gm_term_not(a, gm_part(law, 0)), value,
                              gm_part(gm_part(law, i), 0),
                              gm_log_density_term(d, value, gm_part(law, 3 - i)));
    const gm_term uniform = gm_is_int_term(a, value) ? gm_family_in(law, "uniform") : NULL;
    const bool is_plain = !uniform && !gm_family_in(law, "density");
    if (!is_plain && law->kind == GM_NODE_IF)
        return gm_term_if(a, gm_part(law, 0), gm_log_density_term(d, value, gm_part(law, 1)),
                          gm_log_density_term(d, value, gm_part(law, 2)));
    if (!is_plain && !uniform && law->kind == GM_NODE_WITHIN)
        return GM_FORMULA(a, "if _2 <= _1 and _1 <= _3 then _4 else -inf", value, gm_part(law, 1),
                          gm_part(law, 2), gm_log_density_term(d, value, gm_part(law, 0)));
    if (gm_is_call(law, "density"))
        return gm_part(gm_part(law, !strcmp(gm_part(law, 0)->name, "propose")), 0);
    const struct gm_node *ends[GM_MAX_PARAMS];
    if (law == uniform && gm_match_arguments(gm_spellings_of("uniform").items[0], law, ends))
        return GM_FORMULA(a, "log(_2 <= _1 and _1 <= _3) - log(_3 - _2 + 1)", value, ends[0],
                          ends[1]);
    return gm_term_new(a, GM_NODE_CALL, "logpdf", GM_TERMS(value, law));
}
