/* What a conditional may read is known before the run, but an index or a guard that depends on
 * variables leaves most of that unread at any one state. So the elements that matter just now are
 * found by nudging half of the candidates at a time. */
#include "check/partner.h"

#include <math.h>

struct candidate {
    size_t element, point;
    double value;
};

struct candidates GM_LIST(struct candidate);

struct gm_partner_search {
    struct gm_bench *bench;
    const struct gm_subjects *subjects;
    struct candidates *candidates; /* for each subject */
    struct GM_LIST(struct gm_subject *) met;
};

struct gm_partner_search *gm_partner_search_new(struct gm_bench *bench,
                                                const struct gm_subjects *subjects)
{
    struct gm_partner_search *search = GM_NEW(bench->arena, struct gm_partner_search, 1);
    search->bench = bench;
    search->subjects = subjects;
    search->candidates = GM_NEW(bench->arena, struct candidates, subjects->count);
    return search;
}

static void gather(struct gm_partner_search *search, struct gm_draw_site reader,
                   const struct gm_array *variable)
{
    struct gm_bench *bench = search->bench;
    const struct gm_read_list reads = gm_site_reads(bench, reader, variable);
    bench->spent += 10 * (double)reads.count;
    for (size_t i = 0; i < reads.count; i++) {
        const struct gm_state_element element = {variable, reads.elements ? reads.elements[i] : i};
        const struct gm_owner *owner = gm_owners_of(search->subjects, element);
        for (; owner; owner = owner->next) {
            if (gm_sites_overlap(owner->site, reader))
                continue;
            struct gm_subject *subject = owner->site.subject;
            struct candidates *list = &search->candidates[subject - search->subjects->items];
            if (list->count == 0)
                GM_PUSH(bench->arena, &search->met, subject);
            GM_PUSH(bench->arena, list,
                    (struct candidate){.element = element.number, .point = owner->site.point});
        }
    }
}

static double nudged(const struct gm_array *array, double value)
{
    if (!array->is_int)
        return value == 0 ? 1e-3 : value * (1 - 1e-3);
    return value < array->hi ? value + 1 : fmax(value - 1, array->lo);
}

/* Whether the log odds of the move stray from `delta` when the candidates are nudged. */
static bool bear_on(struct gm_bench *bench, const struct gm_move *move, double delta,
                    const struct gm_array *array, struct candidate *candidates, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        candidates[i].value = gm_bench_get(bench, array, candidates[i].element);
        gm_bench_set(bench, array, candidates[i].element, nudged(array, candidates[i].value));
    }
    const double now = gm_site_weigh(bench, move->site, move->from, move->to).delta;
    for (size_t i = 0; i < count; i++)
        gm_bench_set(bench, array, candidates[i].element, candidates[i].value);
    return !(fabs(now - delta) <= 1e-11 * (1 + fabs(delta)));
}

static size_t choose_point(struct gm_bench *bench, const struct gm_move *move,
                           const struct gm_array *array, const struct candidates *list)
{
    struct candidate *left = list->items, *guess = &left[gm_bench_pick(bench, list->count)];
    size_t count = list->count;
    if (!move || left[0].point == left[count - 1].point)
        return guess->point;
    const double delta = gm_site_weigh(bench, move->site, move->from, move->to).delta;
    if (bear_on(bench, move, delta, array, guess, 1))
        return guess->point;
    while (count > 1) {
        const size_t half = count / 2;
        const bool tries_low = gm_bench_pick(bench, 2);
        const bool bears = tries_low
                               ? bear_on(bench, move, delta, array, left, half)
                               : bear_on(bench, move, delta, array, left + half, count - half);
        left += tries_low == bears ? 0 : half;
        count = tries_low == bears ? half : count - half;
    }
    return left->point;
}

void gm_find_partners(struct gm_partner_search *search, struct gm_draw_site reader,
                      const struct gm_move *move, struct gm_sites *partners)
{
    struct gm_bench *bench = search->bench;
    const struct gm_set variables = reader.subject->variables;
    search->met.count = 0;
    for (uint32_t v = 0; v < variables.count; v++)
        gather(search, reader, bench->ir->arrays.items[variables.id[v]]);
    for (size_t i = 0; i < search->met.count; i++) {
        struct gm_subject *subject = search->met.items[i];
        struct candidates *list = &search->candidates[subject - search->subjects->items];
        GM_PUSH(bench->arena, partners,
                (struct gm_draw_site){subject, choose_point(bench, move, subject->array, list)});
        list->count = 0;
    }
}
