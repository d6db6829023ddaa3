/* Equations in the joint, which would hold a variable still while the others are held. */
#include "blanket/parts.h"

#include "syntax/arguments.h"

#include <string.h>

/* The most lets that adds() looks through. It follows every piece of each, so they are few. */
enum { DEEPEST_SUM = 8 };

/* Whether it adds the variable to something, other than under a comparison. */
static bool adds(struct gm_deriver *d, gm_term term, const char *variable, int depth)
{
    if (!gm_term_reads(d, term, variable) || gm_is_joined_by(term, GM_BY_EQ))
        return false;
    size_t unknowns = 0;
    for (size_t i = 0; gm_is_joined_by(term, GM_BY_ADD) && i < term->parts.count; i++)
        unknowns += gm_term_reads(d, gm_part(term, i), NULL);
    if (unknowns > 1 || gm_is_call(term, "sum") || gm_is_call(term, "dot") ||
        (term->kind == GM_NODE_INFIX && gm_part(term, 1)->joiner == GM_BY_MATMUL))
        return true;
    if (gm_reference_name(term)->kind == GM_NODE_NAME) {
        const struct gm_named *named = d->a.look_up(&d->a, gm_reference_name(term)->name);
        for (size_t p = 0; depth < DEEPEST_SUM && named && p < named->pieces.count; p++)
            if (adds(d, gm_instance(&d->a, named->pieces.items[p]->value, NULL), variable,
                     depth + 1))
                return true;
        return false;
    }
    for (size_t i = 0; i < term->parts.count; i++)
        if (adds(d, gm_part(term, i), variable, depth))
            return true;
    return false;
}

/* Whether a point is shifted or scaled. */
static bool moves_point(gm_term law)
{
    if (law->kind == GM_NODE_IF)
        return moves_point(gm_part(law, 1)) || moves_point(gm_part(law, 2));
    return law->kind != GM_NODE_CALL && gm_family_in(law, "point");
}

/* An observed int that is a comparison, a product or a maximum leaves room to move. */
static bool is_tied_by_point(struct gm_deriver *d, const struct gm_drawn *x,
                             const struct gm_plate *factor)
{
    const gm_term point = gm_family_in(factor->law, "point");
    const bool is_int = gm_is_int_term(&d->a, factor->value),
               is_latent = gm_term_reads(d, factor->value, NULL);
    if (!point)
        return false;
    if (!is_int && moves_point(factor->law))
        return true;
    const bool is_all =
        factor->law->kind == GM_NODE_INFIX && gm_moved_law_of(&d->a, factor->law).inner == point;
    const gm_term value = is_all ? factor->law : gm_part(point, 0);
    if (gm_terms_same(factor->value, x->reference) ||
        !gm_depends(d, x, value, (struct gm_terms){0}))
        return false;
    return !is_int || is_latent || (x->is_int && adds(d, value, x->variable, 0));
}

/* log(a + b == y) */
static bool is_tied_by_term(struct gm_deriver *d, const struct gm_drawn *x, gm_term term)
{
    const struct gm_terms conditions =
        gm_is_call(term, "log") ? gm_conjuncts(&d->a, gm_part(term, 0)) : (struct gm_terms){0};
    for (size_t i = 0; i < conditions.count; i++) {
        const gm_term own = conditions.items[i];
        if (gm_is_equation(own) &&
            adds(d, gm_term_join(&d->a, gm_part(own, 0), GM_BY_SUB, gm_part(own, 1)), x->variable,
                 0))
            return true;
    }
    return false;
}

/* Whether the variable is a factor of the weight that may be 0, or chooses a weight of 0. */
static bool vanishes_by(struct gm_deriver *d, const struct gm_drawn *x, gm_term weight)
{
    const struct gm_terms factors = gm_product_of(&d->a, weight).factors;
    for (size_t i = 0; i < factors.count; i++) {
        const gm_term own = factors.items[i];
        if (!gm_term_reads(d, own, x->variable))
            continue;
        for (size_t b = 1; own->kind == GM_NODE_IF && b < 3; b++)
            if (vanishes_by(d, x, gm_part(own, b)) ||
                (gm_term_is(gm_part(own, b), 0) && gm_term_reads(d, gm_part(own, 0), x->variable)))
                return true;
        if (gm_is_int_term(&d->a, own) && gm_reference_name(own)->kind == GM_NODE_NAME &&
            !strcmp(gm_reference_name(own)->name, x->variable) && d->a.bounds(&d->a, own).lo == 0)
            return true;
    }
    return false;
}

/* A weight that is 0 makes its element exactly 0, and no other weight allows that. */
static bool decides_zeros(struct gm_deriver *d, const struct gm_drawn *x,
                          const struct gm_plate *factor)
{
    const gm_term call = gm_family_in(factor->law, "dirichlet");
    const struct gm_node *params[GM_MAX_PARAMS];
    if (!call || !x->is_int || !gm_term_reads(d, factor->value, NULL) ||
        !gm_match_arguments(gm_spellings_of("dirichlet").items[0], call, params) ||
        !gm_depends(d, x, params[0], (struct gm_terms){0}))
        return false;
    const struct gm_terms all = gm_clauses_over(&d->a, gm_extents_of(&d->a, params[0]), "k");
    return vanishes_by(d, x, gm_element_at(&d->a, params[0], gm_indices_of(&d->a, all)));
}

/* The counts of a multinomial add up to its size. */
static bool is_size_of_counts(struct gm_deriver *d, const struct gm_drawn *x,
                              const struct gm_plate *factor)
{
    const gm_term call = gm_family_in(factor->law, "multinomial");
    const struct gm_node *params[GM_MAX_PARAMS];
    return call && gm_term_reads(d, factor->value, NULL) &&
           gm_match_arguments(gm_spellings_of("multinomial").items[0], call, params) &&
           gm_depends(d, x, params[0], (struct gm_terms){0});
}

bool gm_is_free_to_move(struct gm_deriver *d, const struct gm_drawn *x, struct gm_plates blanket)
{
    for (const struct gm_plate *factor = blanket.items;
         factor && factor < blanket.items + blanket.count; factor++) {
        if (factor->law && is_size_of_counts(d, x, factor))
            return gm_reject(d->diag, factor->line->span,
                             "give each count a line of its own, and name their sum with `let`",
                             "these counts add up to a size that depends on %s, so it could never "
                             "move by itself",
                             x->variable);
        if (factor->law && decides_zeros(d, x, factor))
            return gm_reject(
                d->diag, factor->line->span, "give every weight a small positive value",
                "%s decides which of these are exactly 0, so it could never move by itself",
                x->variable);
        if (factor->law ? is_tied_by_point(d, x, factor) : is_tied_by_term(d, x, factor->value))
            return gm_reject(
                d->diag, factor->line->span,
                "name a function of other variables with `let`; for an observed y = a + b, "
                "write `let b = y - a` and `log_density += logpdf(b, ...)`",
                "this equation ties %s to other values, so it could never move by itself",
                x->variable);
    }
    return true;
}
