#include "check/integral.h"

#include "optimise/plan.h"
#include "schedule/schedule.h"

#include <glib.h>

struct gm_integral *gm_integral_new(struct gm_check_state *state, const struct gm_places *places)
{
    struct gm_integral *integral = GM_NEW(state->arena, struct gm_integral, 1);
    integral->places = *places;
    for (size_t p = 0; p < places->count; p++) {
        const struct gm_place *place = &places->items[p];
        const size_t count = gm_loop_size(&place->slice);
        const double *numbers = gm_place_numbers(state->ir, place, &(struct gm_loop){0});
        for (size_t i = 0; i < count; i++) {
            if (!(numbers[i] >= 0 && numbers[i] < (double)place->array->size))
                continue;
            const struct gm_state_element element = {place->array, (size_t)numbers[i]};
            if (gm_drawers_of(state->graph, element).count)
                GM_PUSH(state->arena, &integral->elements, element);
        }
    }
    integral->from = GM_NEW(state->arena, double, integral->elements.count);
    integral->to = GM_NEW(state->arena, double, integral->elements.count);
    return integral;
}

static bool varies_by_point(const struct gm_conditional *written)
{
    for (size_t p = 0; p < written->without.count; p++) {
        const struct gm_place *place = &written->without.items[p];
        for (int d = 0; d < place->array->rank; d++)
            if (gm_uses_loop(place->index[d], &written->loop))
                return true;
    }
    return false;
}

struct gm_integral *gm_integral_of(struct gm_check_state *state, struct gm_site site)
{
    struct gm_compiled_conditional *conditional = site.conditional;
    const struct gm_conditional *written = conditional->written;
    const bool varies = varies_by_point(written);
    if (!conditional->integrals)
        conditional->integrals =
            GM_NEW(state->arena, struct gm_integral *, varies ? conditional->points : 1);
    struct gm_integral **slot = &conditional->integrals[varies ? site.point : 0];
    if (!*slot) {
        struct gm_places places = {0};
        for (size_t p = 0; p < written->without.count; p++)
            GM_PUSH(state->arena, &places,
                    gm_place_at_point(state->ir, &written->without.items[p], &written->loop,
                                      site.point));
        *slot = gm_integral_new(state, &places);
    }
    return *slot;
}

bool gm_integral_meets(struct gm_check_state *state, const struct gm_integral *integral,
                       struct gm_site site, bool or_reads)
{
    bool is_near = false;
    for (size_t p = 0; p < integral->places.count; p++) {
        const struct gm_array *array = integral->places.items[p].array;
        is_near |= array == site.conditional->array ||
                   (or_reads && gm_set_has(site.conditional->variables, array->id));
    }
    for (size_t i = 0; is_near && i < integral->elements.count; i++) {
        const struct gm_state_element element = integral->elements.items[i];
        state->spent += 4;
        if (gm_site_draws(site, element) || (or_reads && gm_site_may_read(state, site, element)))
            return true;
    }
    return false;
}

/* Finds a site that draws each element, a full one if there is one. False unless all are full, and
 * together they draw just these elements. */
static bool find_parts(struct gm_check_state *state, struct gm_integral *integral)
{
    g_autofree struct gm_site *sites = g_new(struct gm_site, integral->elements.count);
    g_autofree size_t *taken = g_new0(size_t, state->conditionals.count);
    size_t count = 0, drawn = 0;
    bool all_full = true;
    for (size_t i = 0; i < integral->elements.count; i++) {
        const struct gm_state_element element = integral->elements.items[i];
        struct gm_site site = gm_full_site(state, element);
        if (!site.conditional) {
            site = gm_first_site(state, element);
            all_full = false;
        }
        if (gm_site_element(site, 0).number == element.number) {
            sites[count++] = site;
            taken[site.conditional - state->conditionals.items]++;
            drawn += site.conditional->width;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct gm_site site = sites[i];
        const size_t points = site.conditional->points;
        const bool is_whole =
            points > 1 && taken[site.conditional - state->conditionals.items] == points;
        if (!is_whole || site.point == 0)
            GM_PUSH(state->arena, &integral->parts, (struct gm_integral_part){site, is_whole});
    }
    return all_full && drawn == integral->elements.count;
}

static bool parts_are_independent(const struct gm_integral *integral)
{
    const bool is_one_draw = integral->parts.count == 1 && !integral->parts.items[0].is_whole;
    for (size_t i = 0; i < integral->parts.count; i++) {
        const struct gm_compiled_conditional *conditional =
            integral->parts.items[i].site.conditional;
        if (!gm_law_is_normalised(conditional->law))
            return false;
        for (size_t p = 0; !is_one_draw && p < integral->places.count; p++)
            if (gm_set_has(conditional->variables, integral->places.items[p].array->id))
                return false;
    }
    return true;
}

static bool derive(struct gm_check_state *state, struct gm_integral *integral)
{
    const struct gm_joint_draw *joint = gm_derive_joint(state->model, &integral->places);
    gm_count_compiling(state);
    if (!joint)
        return false;
    const struct gm_plan *plan = gm_plan_new(state->ir, &joint->steps, GM_PLAN_ONCE);
    integral->derived_draw = gm_compile(state->machine, &plan->all, GM_CHAIN_NOISE);
    integral->derived_cost = plan->cost;
    integral->derived_density.expr = joint->log_density;
    gm_count_compiling(state);
    return true;
}

bool gm_integral_solve(struct gm_check_state *state, struct gm_integral *integral)
{
    if (integral->kind == GM_UNSOLVED) {
        const bool all_full = find_parts(state, integral);
        if (all_full && parts_are_independent(integral))
            integral->kind = GM_INDEPENDENT;
        else
            integral->kind =
                all_full && derive(state, integral) ? GM_JOINTLY_DRAWN : GM_INTRACTABLE;
    }
    return integral->kind != GM_INTRACTABLE;
}

/* Draws all its points. None of them may read another. */
static bool draw_at_once(struct gm_check_state *state, struct gm_compiled_conditional *conditional)
{
    if (!conditional->draw_all.expr) {
        struct gm_ir *ir = state->ir;
        const struct gm_loop *loop = &conditional->written->loop;
        const struct gm_loop *slice = &conditional->written->target.slice;
        const struct gm_loop all = gm_loop_join(loop, slice);
        const struct gm_expr *draw = gm_law_draw(ir, conditional->law, loop, NULL);
        if (gm_is_row(draw))
            draw = gm_pick(ir, draw, gm_loop_position(ir, slice));
        conditional->draw_all.expr = gm_row(ir, &all, draw);
    }
    const double *values = gm_formula_run(state, &conditional->draw_all, 0);
    for (size_t i = 0; i < conditional->points * conditional->width; i++) {
        if (!gm_may_hold(conditional->array, values[i]))
            return false;
        gm_element_set(state,
                       (struct gm_state_element){conditional->array, conditional->targets[i]},
                       values[i]);
    }
    return true;
}

static bool draw_in_turn(struct gm_check_state *state, struct gm_integral_part part)
{
    const size_t end = part.is_whole ? part.site.conditional->points : part.site.point + 1;
    for (struct gm_site site = part.site; site.point < end; site.point++) {
        const double *values = gm_site_draw(state, site);
        if (!values)
            return false;
        gm_site_set(state, site, values);
    }
    return true;
}

bool gm_integral_draw(struct gm_check_state *state, struct gm_integral *integral)
{
    if (integral->kind == GM_JOINTLY_DRAWN) {
        state->spent += integral->derived_cost;
        return !gm_run(integral->derived_draw, 1);
    }
    bool is_drawn = true;
    for (size_t i = 0; i < integral->parts.count; i++) {
        const struct gm_integral_part part = integral->parts.items[i];
        is_drawn &= part.is_whole && integral->kind == GM_INDEPENDENT
                        ? draw_at_once(state, part.site.conditional)
                        : draw_in_turn(state, part);
    }
    return is_drawn;
}

static void add_density(struct gm_check_state *state, struct gm_integral_part part,
                        struct gm_integrated_density *total)
{
    struct gm_compiled_conditional *conditional = part.site.conditional;
    struct gm_formula *formula = part.is_whole ? &conditional->density_all : &conditional->density;
    if (!formula->expr) {
        struct gm_ir *ir = state->ir;
        const struct gm_conditional *written = conditional->written;
        const struct gm_loop none = {0}, *over = part.is_whole ? &written->loop : &none;
        const struct gm_expr *value = gm_place_value(ir, &written->target);
        const struct gm_expr *is_point_mass =
            conditional->law->is_int ? gm_int(ir, 0) : gm_law_is_point(ir, conditional->law);
        const struct gm_expr *rows[] = {
            gm_row_over(ir, over, gm_law_log_density(ir, conditional->law, value)),
            gm_row_over(ir, over, is_point_mass),
        };
        formula->expr = gm_join(ir, GM_COUNT(rows), rows);
        formula->at = part.is_whole ? none : written->loop;
    }
    const double *values = gm_formula_run(state, formula, part.site.point);
    const size_t count = part.is_whole ? conditional->points : 1;
    for (size_t i = 0; i < count; i++) {
        total->log += values[i];
        total->point_masses += values[count + i];
    }
}

struct gm_integrated_density gm_integral_density(struct gm_check_state *state,
                                                 struct gm_integral *integral)
{
    struct gm_integrated_density total = {0};
    if (integral->kind == GM_JOINTLY_DRAWN)
        total.log = *gm_formula_run(state, &integral->derived_density, 0);
    for (size_t i = 0; integral->kind == GM_INDEPENDENT && i < integral->parts.count; i++)
        add_density(state, integral->parts.items[i], &total);
    return total;
}
