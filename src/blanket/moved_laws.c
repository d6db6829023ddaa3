/* Shifted and scaled laws, and other ways to write a family. */
#include "blanket/parts.h"

#include "syntax/arguments.h"

#include <string.h>

/* numerator / law, for a gamma or a chi-square. */
static gm_term inverted(struct gm_algebra *a, gm_term numerator, gm_term law)
{
    const struct gm_node *params[GM_MAX_PARAMS];
    const struct gm_spellings all = gm_is_call(law, "gamma") || gm_is_call(law, "chi_square")
                                        ? gm_spellings_of(law->name)
                                        : (struct gm_spellings){0};
    for (int s = 0; s < all.count; s++) {
        if (!gm_match_arguments(all.items[s], law, params))
            continue;
        if (gm_param_count(all.items[s]) == 1)
            return GM_FORMULA(a, "inv_gamma(_2 / 2, scale = _1 / 2)", numerator, params[0]);
        return GM_FORMULA(a,
                          strcmp(all.items[s].params[1].name, "rate")
                              ? "inv_gamma(_2, scale = _1 / _3)"
                              : "inv_gamma(_2, scale = _1 * _3)",
                          numerator, params[0], params[1]);
    }
    return NULL;
}

struct gm_moved_law gm_moved_law_of(struct gm_algebra *a, gm_term law)
{
    struct gm_moved_law moved = {NULL, gm_term_number(a, 0), gm_term_number(a, 1)};
    if (law->kind == GM_NODE_NEGATE)
        return (struct gm_moved_law){gm_part(law, 0), moved.shift, gm_term_number(a, -1)};
    bool divides = false;
    for (size_t i = 0; law->kind == GM_NODE_INFIX && i < law->parts.count; i++) {
        const gm_term part = gm_part(law, i);
        const enum gm_joiner joiner = part->joiner;
        if (joiner == GM_BY_MOD || joiner == GM_BY_MATMUL)
            return (struct gm_moved_law){0};
        if (gm_family_in(part, NULL)) {
            moved.inner = part;
            moved.scale = joiner == GM_BY_SUB ? gm_term_number(a, -1) : moved.scale;
            divides = joiner == GM_BY_DIV;
        } else if (gm_is_joined_by(law, GM_BY_ADD)) {
            moved.shift = (joiner == GM_BY_SUB ? gm_term_sub : gm_term_add)(a, moved.shift, part);
        } else {
            moved.scale = (joiner == GM_BY_DIV ? gm_term_div : gm_term_mul)(a, moved.scale, part);
        }
    }
    if (!divides)
        return moved;
    const bool is_positive = a->bounds(a, moved.scale).lo >= 0 || law->parts.count == 2;
    return (struct gm_moved_law){is_positive ? inverted(a, moved.scale, moved.inner) : NULL,
                                 moved.shift, gm_term_number(a, 1)};
}

gm_term gm_weibull_rate(struct gm_algebra *a, gm_term shape, gm_term scale)
{
    for (int depth = 0; depth < GM_DEEPEST_LET && gm_unfolded(a, scale); depth++)
        scale = gm_unfolded(a, scale);
    const struct gm_product p = gm_product_of(a, scale);
    if (p.above != p.below || p.factors.count + p.divisors.count != 1)
        return NULL;
    const gm_term power = p.factors.count ? p.factors.items[0] : p.divisors.items[0];
    const gm_term wanted = gm_term_div(a, gm_term_number(a, p.factors.count ? -1 : 1), shape);
    return gm_is_joined_by(power, GM_BY_POW) &&
                   gm_term_is(gm_term_sub(a, gm_part(power, 1), wanted), 0)
               ? gm_part(power, 0)
               : NULL;
}
