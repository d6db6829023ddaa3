#include "check/move.h"

#include <math.h>
#include <string.h>

enum { DRAWS = 3, GUESSES = 6 };

struct gm_move gm_move_make(struct gm_check_state *state)
{
    size_t width = 1;
    for (size_t i = 0; i < state->conditionals.count; i++)
        if (state->conditionals.items[i].width > width)
            width = state->conditionals.items[i].width;
    return (struct gm_move){.from = GM_NEW(state->arena, double, width),
                            .to = GM_NEW(state->arena, double, width)};
}

void gm_move_stay(struct gm_check_state *state, struct gm_move *move, struct gm_site site)
{
    move->site = site;
    move->rest = NULL;
    gm_site_get(state, site, move->from);
    gm_site_get(state, site, move->to);
}

static bool is_allowed(struct gm_check_state *state, const struct gm_move *move, double value)
{
    return gm_may_hold(move->site.conditional->array, value) &&
           isfinite(gm_site_weigh(state, move->site, move->from, &value).to);
}

/* Tries other values of an int, whose draws have all repeated the value that it has. */
static bool guess_another(struct gm_check_state *state, struct gm_move *move)
{
    const struct gm_array *array = move->site.conditional->array;
    const double others = array->hi - array->lo;
    for (int i = 0; i < GUESSES && i < others; i++) {
        double value = *move->from + (i % 2 ? -1 : 1) * (1 + floor(i / 2.0));
        if (gm_is_bounded_int(array) && (others <= GM_FEW_VALUES || i >= 2)) {
            value = array->lo + (double)gm_random_below(state, (size_t)others);
            value += value >= *move->from;
        }
        if (is_allowed(state, move, value)) {
            *move->to = value;
            return true;
        }
    }
    return false;
}

bool gm_move_propose(struct gm_check_state *state, struct gm_move *move, struct gm_site site)
{
    gm_move_stay(state, move, site);
    const size_t bytes = site.conditional->width * sizeof(double);
    for (int i = 0; i < DRAWS; i++) {
        const double *values = gm_site_draw(state, site);
        for (size_t k = 0; values && k < site.conditional->width; k++) {
            if (values[k] != move->from[k]) {
                memcpy(move->to, values, bytes);
                return true;
            }
        }
    }
    return site.conditional->array->is_int && site.conditional->width == 1 &&
           guess_another(state, move);
}

bool gm_move_extend(struct gm_check_state *state, struct gm_move *move, struct gm_integral *rest)
{
    gm_integral_get(state, rest, rest->from);
    gm_move_do(state, move);
    const bool is_drawn = gm_integral_draw(state, rest);
    gm_integral_get(state, rest, rest->to);
    move->rest = rest;
    gm_move_undo(state, move);
    if (!is_drawn)
        move->rest = NULL;
    return is_drawn;
}

void gm_move_do(struct gm_check_state *state, const struct gm_move *move)
{
    gm_site_set(state, move->site, move->to);
    if (move->rest)
        gm_integral_set(state, move->rest, move->rest->to);
}

void gm_move_undo(struct gm_check_state *state, const struct gm_move *move)
{
    gm_site_set(state, move->site, move->from);
    if (move->rest)
        gm_integral_set(state, move->rest, move->rest->from);
}

struct gm_change gm_move_weigh(struct gm_check_state *state, const struct gm_move *move)
{
    struct gm_change change = gm_site_weigh(state, move->site, move->from, move->to);
    if (!move->rest)
        return change;
    /* The density of the rest is asked for only given a value that the site allows. */
    const double from = isfinite(change.from) ? gm_integral_density(state, move->rest).log : 0;
    double to = 0;
    if (isfinite(change.to)) {
        gm_move_do(state, move);
        to = gm_integral_density(state, move->rest).log;
        gm_move_undo(state, move);
    }
    return (struct gm_change){.from = change.from + from,
                              .to = change.to + to,
                              .delta = change.delta + (to - from),
                              .stand_in = change.stand_in};
}

/* The last allowed value on the way from the present one to `bound`, if the support has no gaps. */
static double end_of_support(struct gm_check_state *state, const struct gm_move *move, double bound)
{
    if (is_allowed(state, move, bound))
        return bound;
    double inside = *move->from, outside = bound;
    while (fabs(outside - inside) > 1) {
        const double middle = inside + trunc((outside - inside) / 2);
        *(is_allowed(state, move, middle) ? &inside : &outside) = middle;
    }
    return inside;
}

size_t gm_move_alternatives(struct gm_check_state *state, const struct gm_move *move,
                            double values[GM_FEW_VALUES])
{
    const struct gm_array *array = move->site.conditional->array;
    if (!gm_is_bounded_int(array) || move->site.conditional->width > 1 || move->rest)
        return 0;
    double lo = array->lo, hi = array->hi;
    if (hi - lo >= GM_FEW_VALUES) {
        values[0] = lo = end_of_support(state, move, lo);
        values[1] = hi = end_of_support(state, move, hi);
        if (hi - lo >= GM_FEW_VALUES)
            return 2;
    }
    const size_t count = (size_t)(hi - lo) + 1;
    for (size_t i = 0; i < count; i++)
        values[i] = lo + (double)i;
    return count;
}
