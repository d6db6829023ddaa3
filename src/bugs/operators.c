/* BUGS's operators, and what is known of their results. */
#include "bugs/translator.h"

#include <math.h>

struct gm_phrase gm_sequence_phrase(struct gm_translator *t, struct gm_phrase first,
                                    struct gm_phrase last)
{
    struct gm_phrase ends[] = {
        gm_phrase_as_int(t, gm_phrase_of_rank(t, first, 0, "each side of :")),
        gm_phrase_as_int(t, gm_phrase_of_rank(t, last, 0, "each side of :"))};
    if (!ends[0].node || !ends[1].node)
        return GM_NO_PHRASE;
    struct gm_node *before = gm_make_shifted(t, ends[0].node, GM_BY_SUB, gm_make_number(t, 1));
    struct gm_phrase sequence = {gm_make_sequence(t, NULL, ends[0].node, ends[1].node),
                                 1,
                                 {gm_make_shifted(t, ends[1].node, GM_BY_SUB, before)},
                                 gm_traits_of_function(ends, 2),
                                 .ends = {ends[0].node, ends[1].node}};
    sequence.traits.is_int = true;
    sequence.traits.least = ends[0].traits.least;
    sequence.traits.most = ends[1].traits.most;
    sequence.traits.is_positive = sequence.traits.is_never_zero = ends[0].traits.is_positive;
    return sequence;
}

/* `1:N - 1` is the sequence 1:N, less 1. */
static struct gm_phrase shifted_sequence(struct gm_translator *t, struct gm_phrase sequence,
                                         enum gm_joiner joiner, struct gm_phrase by)
{
    struct gm_phrase ends[2];
    for (int i = 0; i < 2; i++) {
        ends[i] = (struct gm_phrase){
            gm_make_shifted(t, sequence.ends[i], joiner, by.node),
            .traits = gm_traits_of_function((struct gm_phrase[]){sequence, by}, 2)};
        ends[i].traits.is_int = true;
    }
    return gm_sequence_phrase(t, ends[0], ends[1]);
}

struct gm_phrase gm_choice_phrase(struct gm_translator *t, struct gm_phrase condition,
                                  struct gm_phrase then, struct gm_phrase otherwise)
{
    struct gm_phrase phrases[] = {condition, then, otherwise};
    struct gm_phrase choice = gm_phrases_conformed(t, phrases, GM_COUNT(phrases));
    if (!choice.node)
        return GM_NO_PHRASE;
    choice.node = GM_FORM(t, phrases[0].rank ? "ifelse(a, b, c)" : "if a then b else c",
                          phrases[0].node, phrases[1].node, phrases[2].node);
    choice.traits = gm_traits_of_either(then.traits, otherwise.traits);
    choice.traits.is_random |= condition.traits.is_random;
    choice.traits.reads_var |= condition.traits.reads_var;
    return choice;
}

static struct gm_phrase matrix_product(struct gm_translator *t, struct gm_phrase a,
                                       struct gm_phrase b)
{
    if (!a.rank || !b.rank)
        return gm_translate_operator(t, a, GM_BY_MUL, b);
    a = gm_phrase_squeezed(t, a, 2);
    b = gm_phrase_squeezed(t, b, 2);
    if (a.rank > 2 || b.rank > 2)
        return GM_REFUSE_PHRASE(t, t->here, NULL, "%%*%% takes vectors and matrices");
    struct gm_phrase product = {.traits = gm_traits_of_function((struct gm_phrase[]){a, b}, 2)};
    product.traits.is_int = a.traits.is_int && b.traits.is_int;
    if (b.is_row && (a.rank == 2 || a.is_row))
        return GM_REFUSE_PHRASE(t, b.node->span, "leave t() out",
                                "a transposed vector has one row, so it cannot stand here");
    if (a.rank == 2 || b.is_row)
        product.extent[product.rank++] = a.extent[0];
    if (b.rank == 2 || b.is_row)
        product.extent[product.rank++] = b.extent[b.rank - 1];
    product.node = GM_FORM(t, b.is_row ? "outer(a, b)" : "a @ b", a.node, b.node);
    product.is_row = a.is_row && b.rank == 2;
    return product;
}

static struct gm_node *zero_factor(const struct gm_phrase *phrase)
{
    return phrase->traits.is_never_zero ? NULL : phrase->zero ? phrase->zero : phrase->node;
}

/* In JAGS 0 times anything is 0. That needs a guard only if the one factor can be 0, and the other
 * infinite or NaN. */
static void guard_product(struct gm_translator *t, const struct gm_phrase factors[2],
                          struct gm_phrase *product)
{
    struct gm_node *zeros[] = {zero_factor(&factors[0]), zero_factor(&factors[1])};
    for (int i = 1; i >= 0; i--)
        if (zeros[i] && factors[!i].traits.is_wild)
            product->node =
                GM_FORM(t, factors[i].rank ? "ifelse(a == 0, 0, b)" : "if a == 0 then 0 else b",
                        zeros[i], product->node);
    if (!product->rank && !zeros[0] != !zeros[1])
        product->zero = zeros[0] ? zeros[0] : zeros[1];
}

static void note_power(const struct gm_phrase sides[2], struct gm_traits *traits)
{
    const struct gm_traits *base = &sides[0].traits, *exponent = &sides[1].traits;
    const bool is_even = exponent->least == exponent->most && fmod(exponent->least, 2) == 0;
    traits->is_wild |=
        !(base->least >= 0 || exponent->is_int) || !(base->is_never_zero || exponent->least >= 0);
    traits->is_never_zero = base->is_never_zero;
    traits->is_smooth = base->is_smooth && exponent->is_never_zero;
    traits->least = base->least >= 0 || is_even ? 0 : -INFINITY;
    traits->is_positive = traits->least == 0 && base->is_never_zero;
}

static void note_arithmetic(const struct gm_phrase sides[2], enum gm_joiner joiner,
                            struct gm_traits *traits)
{
    const struct gm_traits *a = &sides[0].traits, *b = &sides[1].traits;
    traits->is_int = a->is_int && b->is_int && joiner != GM_BY_DIV;
    if (joiner == GM_BY_SUB ? a->least >= b->most : a->least >= 0 && b->least >= 0)
        traits->least = 0;
    if (gm_joiners_rank_alike(joiner, GM_BY_ADD)) {
        traits->is_positive =
            joiner == GM_BY_ADD && traits->least == 0 && (a->is_positive || b->is_positive);
        traits->is_smooth = a->is_smooth || b->is_smooth;
        traits->is_never_zero = traits->is_positive || traits->is_smooth;
        return;
    }
    traits->is_positive = a->is_positive && b->is_positive;
    traits->is_never_zero = a->is_never_zero && (b->is_never_zero || joiner == GM_BY_DIV);
    traits->is_smooth = traits->is_never_zero && (a->is_smooth || b->is_smooth);
    traits->is_wild |= joiner == GM_BY_DIV && !b->is_never_zero;
}

struct gm_phrase gm_translate_operator(struct gm_translator *t, struct gm_phrase a,
                                       enum gm_joiner joiner, struct gm_phrase b)
{
    if (!a.node || !b.node)
        return GM_NO_PHRASE;
    if (joiner == GM_BY_MATMUL)
        return matrix_product(t, a, b);
    if (a.ends[0] && !b.rank && b.traits.is_int && gm_joiners_rank_alike(joiner, GM_BY_ADD))
        return shifted_sequence(t, a, joiner, b);
    if (b.ends[0] && !a.rank && a.traits.is_int && joiner == GM_BY_ADD)
        return shifted_sequence(t, b, joiner, a);
    struct gm_phrase sides[] = {a, b}, result = gm_phrases_conformed(t, sides, 2);
    if (!result.node)
        return GM_NO_PHRASE;
    /* The `and` and `or` of a .gm file take scalars. */
    if (result.rank && (joiner == GM_BY_AND || joiner == GM_BY_OR))
        result.node =
            GM_FORM(t, joiner == GM_BY_AND ? "min(a != 0, b != 0)" : "max(a != 0, b != 0)",
                    sides[0].node, sides[1].node);
    else
        result.node = gm_make_infix(t, sides[0].node, joiner, sides[1].node);
    if (joiner == GM_BY_POW) {
        note_power(sides, &result.traits);
    } else if (joiner >= GM_BY_ADD) {
        note_arithmetic(sides, joiner, &result.traits);
    } else {
        result.traits.is_int = true;
        result.traits.is_wild = false;
        result.traits.least = 0;
        result.traits.most = 1;
    }
    if (joiner == GM_BY_MUL)
        guard_product(t, sides, &result);
    if (joiner == GM_BY_DIV && !result.rank)
        result.zero = zero_factor(&sides[0]);
    return result;
}
