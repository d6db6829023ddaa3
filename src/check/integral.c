#include "check/integral.h"

#include "optimise/plan.h"
#include "schedule/schedule.h"

#include <glib.h>

struct gm_integral *gm_integral_new(struct gm_bench *bench, const struct gm_subjects *subjects,
                                    const struct gm_places *places)
{
    struct gm_integral *integral = GM_NEW(bench->arena, struct gm_integral, 1);
    integral->places = *places;
    for (size_t p = 0; p < places->count; p++) {
        const struct gm_place *place = &places->items[p];
        const size_t count = gm_loop_size(&place->slice);
        const double *numbers = gm_place_numbers(bench->ir, place, &(struct gm_loop){0});
        for (size_t i = 0; i < count; i++) {
            if (!(numbers[i] >= 0 && numbers[i] < (double)place->array->size))
                continue;
            const struct gm_state_element element = {place->array, (size_t)numbers[i]};
            if (gm_owners_of(subjects, element))
                GM_PUSH(bench->arena, &integral->elements, element);
        }
    }
    integral->from = GM_NEW(bench->arena, double, integral->elements.count);
    integral->to = GM_NEW(bench->arena, double, integral->elements.count);
    return integral;
}

static bool varies_by_point(const struct gm_conditional *conditional)
{
    for (size_t p = 0; p < conditional->without.count; p++) {
        const struct gm_place *place = &conditional->without.items[p];
        for (int d = 0; d < place->array->rank; d++)
            for (int i = 0; i < conditional->loop.count; i++)
                if (gm_uses_index(place->index[d], conditional->loop.index[i]))
                    return true;
    }
    return false;
}

struct gm_integral *gm_integral_of(struct gm_bench *bench, const struct gm_subjects *subjects,
                                   struct gm_draw_site site)
{
    struct gm_subject *subject = site.subject;
    const struct gm_conditional *conditional = subject->conditional;
    const bool varies = varies_by_point(conditional);
    if (!subject->integrals)
        subject->integrals =
            GM_NEW(bench->arena, struct gm_integral *, varies ? subject->points : 1);
    struct gm_integral **slot = &subject->integrals[varies ? site.point : 0];
    if (!*slot) {
        struct gm_places places = {0};
        for (size_t p = 0; p < conditional->without.count; p++)
            GM_PUSH(bench->arena, &places,
                    gm_place_at_point(bench->ir, &conditional->without.items[p], &conditional->loop,
                                      site.point));
        *slot = gm_integral_new(bench, subjects, &places);
    }
    return *slot;
}

bool gm_integral_meets(struct gm_bench *bench, const struct gm_integral *integral,
                       struct gm_draw_site site, bool or_reads)
{
    bool is_near = false;
    for (size_t p = 0; p < integral->places.count; p++) {
        const struct gm_array *array = integral->places.items[p].array;
        is_near |= array == site.subject->array ||
                   (or_reads && gm_set_has(site.subject->variables, array->id));
    }
    for (size_t i = 0; is_near && i < integral->elements.count; i++) {
        const struct gm_state_element element = integral->elements.items[i];
        bench->spent += 4;
        if (gm_site_draws(site, element) || (or_reads && gm_site_may_read(bench, site, element)))
            return true;
    }
    return false;
}

/* Gives each element a conditional, a full one if it has one. False unless all are full, and
 * together they draw just these elements. */
static bool find_parts(struct gm_bench *bench, const struct gm_subjects *subjects,
                       struct gm_integral *integral)
{
    GArray *sites = g_array_new(false, false, sizeof(struct gm_draw_site));
    size_t *taken = g_new0(size_t, subjects->count), drawn = 0;
    bool all_full = true;
    for (size_t i = 0; i < integral->elements.count; i++) {
        const struct gm_state_element element = integral->elements.items[i];
        struct gm_draw_site site = gm_full_site(subjects, element);
        if (!site.subject) {
            site = gm_owners_of(subjects, element)->site;
            all_full = false;
        }
        if (gm_site_element(site, 0) == element.number) {
            g_array_append_val(sites, site);
            taken[site.subject - subjects->items]++;
            drawn += site.subject->width;
        }
    }
    for (size_t i = 0; i < sites->len; i++) {
        const struct gm_draw_site site = g_array_index(sites, struct gm_draw_site, i);
        const size_t points = site.subject->points;
        const bool is_whole = points > 1 && taken[site.subject - subjects->items] == points;
        if (!is_whole || site.point == 0)
            GM_PUSH(bench->arena, &integral->parts, (struct gm_checked_part){site, is_whole});
    }
    g_free(taken);
    g_array_unref(sites);
    return all_full && drawn == integral->elements.count;
}

static bool parts_are_independent(const struct gm_integral *integral)
{
    const bool is_one_draw = integral->parts.count == 1 && !integral->parts.items[0].is_whole;
    for (size_t i = 0; i < integral->parts.count; i++) {
        const struct gm_subject *subject = integral->parts.items[i].site.subject;
        if (!gm_law_is_normalised(subject->law))
            return false;
        for (size_t p = 0; !is_one_draw && p < integral->places.count; p++)
            if (gm_set_has(subject->variables, integral->places.items[p].array->id))
                return false;
    }
    return true;
}

static bool derive(struct gm_bench *bench, struct gm_integral *integral)
{
    const struct gm_joint_draw *joint = gm_derive_joint(bench->model, &integral->places);
    gm_bench_count_compiling(bench);
    if (!joint)
        return false;
    const struct gm_plan *plan = gm_plan_new(bench->ir, &joint->steps, GM_PLAN_ONCE);
    integral->derived_draw = gm_plan_compile(plan, bench->machine, GM_CHAIN_NOISE);
    integral->derived_cost = gm_plan_cost(plan);
    integral->derived_density.expr = joint->log_density;
    gm_bench_count_compiling(bench);
    return true;
}

bool gm_integral_solve(struct gm_bench *bench, const struct gm_subjects *subjects,
                       struct gm_integral *integral)
{
    if (integral->kind == GM_UNSOLVED) {
        const bool all_full = find_parts(bench, subjects, integral);
        if (all_full && parts_are_independent(integral))
            integral->kind = GM_INDEPENDENT;
        else
            integral->kind = all_full && derive(bench, integral) ? GM_DERIVED : GM_INTRACTABLE;
    }
    return integral->kind != GM_INTRACTABLE;
}

/* For a conditional none of whose points reads another. */
static bool draw_at_once(struct gm_bench *bench, struct gm_subject *subject)
{
    if (!subject->draw_all.expr) {
        struct gm_ir *ir = bench->ir;
        const struct gm_loop *loop = &subject->conditional->loop;
        const struct gm_loop *slice = &subject->conditional->target.slice;
        const struct gm_loop all = gm_loop_join(loop, slice);
        const struct gm_expr *draw = gm_law_draw(ir, subject->law, loop, NULL);
        if (gm_is_row(draw))
            draw = gm_pick(ir, draw, gm_loop_position(ir, slice));
        subject->draw_all.expr = gm_table(ir, &all, draw);
    }
    const double *values = gm_formula_run(bench, &subject->draw_all, 0);
    for (size_t i = 0; i < subject->points * subject->width; i++) {
        if (!gm_may_hold(subject->array, values[i]))
            return false;
        gm_bench_set(bench, subject->array, (size_t)subject->elements[i], values[i]);
    }
    return true;
}

static bool draw_in_turn(struct gm_bench *bench, struct gm_checked_part part)
{
    const size_t end = part.is_whole ? part.site.subject->points : part.site.point + 1;
    for (struct gm_draw_site site = part.site; site.point < end; site.point++) {
        const double *values = gm_site_draw(bench, site);
        if (!values)
            return false;
        gm_site_set(bench, site, values);
    }
    return true;
}

bool gm_integral_draw(struct gm_bench *bench, struct gm_integral *integral)
{
    if (integral->kind == GM_DERIVED) {
        bench->spent += integral->derived_cost;
        return !gm_run(integral->derived_draw, 1);
    }
    bool is_drawn = true;
    for (size_t i = 0; i < integral->parts.count; i++) {
        const struct gm_checked_part part = integral->parts.items[i];
        is_drawn &= part.is_whole && integral->kind == GM_INDEPENDENT
                        ? draw_at_once(bench, part.site.subject)
                        : draw_in_turn(bench, part);
    }
    return is_drawn;
}

static void add_density(struct gm_bench *bench, struct gm_checked_part part,
                        struct gm_density *total)
{
    struct gm_subject *subject = part.site.subject;
    struct gm_formula *formula = part.is_whole ? &subject->density_all : &subject->density;
    if (!formula->expr) {
        struct gm_ir *ir = bench->ir;
        const struct gm_conditional *conditional = subject->conditional;
        const struct gm_loop none = {0}, *over = part.is_whole ? &conditional->loop : &none;
        const struct gm_expr *value = gm_place_value(ir, &conditional->target);
        const struct gm_expr *is_point =
            subject->law->is_int ? gm_int(ir, 0) : gm_law_is_point(ir, subject->law);
        const struct gm_expr *rows[] = {
            gm_row_over(ir, over, gm_law_log_density(ir, subject->law, value)),
            gm_row_over(ir, over, is_point),
        };
        formula->expr = gm_join(ir, GM_COUNT(rows), rows);
        formula->at = part.is_whole ? none : conditional->loop;
    }
    const double *values = gm_formula_run(bench, formula, part.site.point);
    const size_t count = part.is_whole ? subject->points : 1;
    for (size_t i = 0; i < count; i++) {
        total->log += values[i];
        total->point_count += values[count + i];
    }
}

struct gm_density gm_integral_density(struct gm_bench *bench, struct gm_integral *integral)
{
    struct gm_density total = {0};
    if (integral->kind == GM_DERIVED)
        total.log = *gm_formula_run(bench, &integral->derived_density, 0);
    for (size_t i = 0; integral->kind == GM_INDEPENDENT && i < integral->parts.count; i++)
        add_density(bench, integral->parts.items[i], &total);
    return total;
}

void gm_integral_get(struct gm_bench *bench, const struct gm_integral *integral, double *values)
{
    for (size_t i = 0; i < integral->elements.count; i++) {
        const struct gm_state_element element = integral->elements.items[i];
        values[i] = gm_bench_get(bench, element.array, element.number);
    }
}

void gm_integral_set(struct gm_bench *bench, const struct gm_integral *integral,
                     const double *values)
{
    for (size_t i = 0; i < integral->elements.count; i++) {
        const struct gm_state_element element = integral->elements.items[i];
        gm_bench_set(bench, element.array, element.number, values[i]);
    }
}
