#include "check/partners.h"

#include <math.h>

struct candidate {
    struct gm_state_element element;
    size_t point; /* of the site that draws it */
    double value; /* before it was nudged */
};

struct gm_candidates GM_LIST(struct candidate);

static void gather(struct gm_examiner *examiner, struct gm_site reader,
                   const struct gm_array *variable)
{
    struct gm_check_state *state = &examiner->state;
    const struct gm_read_list reads = gm_site_reads(state, reader, variable);
    state->spent += 10 * (double)reads.count;
    for (size_t i = 0; i < reads.count; i++) {
        const struct gm_state_element element = gm_read_at(reads, i);
        const struct gm_drawers drawers = gm_drawers_of(state->graph, element);
        for (size_t d = 0; d < drawers.count; d++) {
            const struct gm_site site = gm_site_of(state, &drawers.items[d]);
            if (gm_sites_overlap(site, reader))
                continue;
            struct gm_compiled_conditional *conditional = site.conditional;
            struct gm_candidates *list =
                &examiner->candidates[conditional - state->conditionals.items];
            if (list->count == 0)
                GM_PUSH(state->arena, &examiner->met, conditional);
            GM_PUSH(state->arena, list,
                    (struct candidate){.element = element, .point = site.point});
        }
    }
}

static double nudged(const struct gm_array *array, double value)
{
    if (!array->is_int)
        return value == 0 ? 1e-3 : value * (1 - 1e-3);
    return value < array->hi ? value + 1 : fmax(value - 1, array->lo);
}

/* Whether the log odds of the move change from `delta` when the candidates are nudged. */
static bool change_odds(struct gm_check_state *state, const struct gm_move *move, double delta,
                        struct candidate *candidates, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        candidates[i].value = gm_element_get(state, candidates[i].element);
        gm_element_set(state, candidates[i].element,
                       nudged(candidates[i].element.array, candidates[i].value));
    }
    const double now = gm_site_weigh(state, move->site, move->from, move->to).delta;
    for (size_t i = 0; i < count; i++)
        gm_element_set(state, candidates[i].element, candidates[i].value);
    return !(fabs(now - delta) <= 1e-11 * (1 + fabs(delta)));
}

static size_t choose_point(struct gm_check_state *state, const struct gm_move *move,
                           const struct gm_candidates *list)
{
    struct candidate *left = list->items, *guess = &left[gm_random_below(state, list->count)];
    size_t count = list->count;
    if (!move || left[0].point == left[count - 1].point)
        return guess->point;
    const double delta = gm_site_weigh(state, move->site, move->from, move->to).delta;
    if (change_odds(state, move, delta, guess, 1))
        return guess->point;
    while (count > 1 && !gm_has_hit_ceiling(state)) {
        const size_t half = count / 2;
        const bool tries_low = gm_random_below(state, 2);
        const bool changes = tries_low ? change_odds(state, move, delta, left, half)
                                       : change_odds(state, move, delta, left + half, count - half);
        left += tries_low == changes ? 0 : half;
        count = tries_low == changes ? half : count - half;
    }
    return left->point;
}

void gm_find_partners(struct gm_examiner *examiner, struct gm_site reader,
                      const struct gm_move *move)
{
    struct gm_check_state *state = &examiner->state;
    const struct gm_set variables = reader.conditional->variables;
    if (!examiner->candidates)
        examiner->candidates =
            GM_NEW(state->arena, struct gm_candidates, state->conditionals.count);
    examiner->met.count = 0;
    for (uint32_t v = 0; v < variables.count && !gm_has_hit_ceiling(state); v++)
        gather(examiner, reader, state->ir->arrays.items[variables.id[v]]);
    for (size_t i = 0; i < examiner->met.count; i++) {
        struct gm_compiled_conditional *conditional = examiner->met.items[i];
        struct gm_candidates *list = &examiner->candidates[conditional - state->conditionals.items];
        GM_PUSH(state->arena, &examiner->partners,
                (struct gm_site){conditional, choose_point(state, move, list)});
        list->count = 0;
    }
}
