#include "check/site.h"

#include <math.h>
#include <stdlib.h>

/* Reads are listed while they average at most this many for each point and element. */
enum { READS_EACH = 16, FEW_READS = 4096 };

void gm_compile_conditionals(struct gm_check_state *state)
{
    const size_t count = state->conditionals.count = state->model->conditionals.count;
    state->conditionals.items = GM_NEW(state->arena, struct gm_compiled_conditional, count);
    for (size_t c = 0; c < count; c++) {
        const struct gm_conditional *written = &state->model->conditionals.items[c];
        const struct gm_law *law = gm_conditional_law(state->graph, written);
        struct gm_exprs exprs = {0};
        gm_law_exprs(state->ir, law, &exprs);
        struct gm_set variables = {0};
        for (size_t i = 0; i < exprs.count; i++)
            variables = gm_set_union(state->arena, variables, exprs.items[i]->variables);
        state->conditionals.items[c] = (struct gm_compiled_conditional){
            .written = written,
            .array = written->target.array,
            .points = written->points,
            .width = written->width,
            .law = law,
            .variables = variables,
            .targets = gm_targets(state->graph, written),
            .is_point_mass = gm_equals(gm_law_is_point(state->ir, law), 1),
        };
    }
}

const char *gm_target_text(struct gm_arena *arena,
                           const struct gm_compiled_conditional *conditional)
{
    const struct gm_span span = conditional->written->target_span;
    return gm_format(arena, "%.*s", (int)(span.end - span.begin), span.source->text + span.begin);
}

struct gm_site gm_first_site(const struct gm_check_state *state, struct gm_state_element element)
{
    const struct gm_drawers drawers = gm_drawers_of(state->graph, element);
    return drawers.count ? gm_site_of(state, drawers.items) : (struct gm_site){0};
}

struct gm_site gm_full_site(const struct gm_check_state *state, struct gm_state_element element)
{
    const struct gm_drawer *drawer = gm_full_drawer(state->graph, element);
    return drawer ? gm_site_of(state, drawer) : (struct gm_site){0};
}

bool gm_site_draws(struct gm_site site, struct gm_state_element element)
{
    for (size_t i = 0; site.conditional->array == element.array && i < site.conditional->width; i++)
        if (gm_site_element(site, i).number == element.number)
            return true;
    return false;
}

bool gm_sites_overlap(struct gm_site a, struct gm_site b)
{
    if (a.conditional == b.conditional || a.conditional->array != b.conditional->array)
        return a.conditional == b.conditional && a.point == b.point;
    for (size_t i = 0; i < a.conditional->width; i++)
        if (gm_site_draws(b, gm_site_element(a, i)))
            return true;
    return false;
}

const char *gm_site_name(struct gm_check_state *state, struct gm_site site)
{
    const struct gm_array *array = site.conditional->array;
    if (site.conditional->width == array->size && site.conditional->written->target.slice.count)
        return array->name;
    size_t first = gm_site_element(site, 0).number,
           last = gm_site_element(site, site.conditional->width - 1).number;
    if (first == last)
        return gm_element_name(state->arena, array, first);
    if (array->ragged)
        return gm_format(state->arena, "%s to %s", gm_element_name(state->arena, array, first),
                         gm_element_name(state->arena, array, last));
    const char *text = "]";
    for (int d = array->rank - 1; d >= 0; d--) {
        const size_t extent = array->extent[d], from = first % extent, to = last % extent;
        const char *index = from == to ? gm_format(state->arena, "%zu", from + 1)
                                       : gm_format(state->arena, "%zu:%zu", from + 1, to + 1);
        text = gm_format(state->arena, "%c%s%s", d ? ',' : '[', index, text);
        first /= extent;
        last /= extent;
    }
    return gm_format(state->arena, "%s%s", array->name, text);
}

const struct gm_lists *gm_listed_reads(struct gm_check_state *state,
                                       struct gm_compiled_conditional *conditional,
                                       const struct gm_array *variable, size_t limit)
{
    const size_t before = state->graph->read_listings;
    const struct gm_lists *reads =
        gm_conditional_reads(state->graph, conditional->written, variable, limit);
    if (state->graph->read_listings != before)
        gm_count_compiling(state);
    return reads;
}

struct gm_read_list gm_site_reads(struct gm_check_state *state, struct gm_site site,
                                  const struct gm_array *variable)
{
    if (!gm_set_has(site.conditional->variables, variable->id))
        return (struct gm_read_list){0};
    if (variable->size == 1)
        return (struct gm_read_list){variable, NULL, 1};
    const size_t limit = FEW_READS + READS_EACH * (site.conditional->points + variable->size);
    return gm_reads_at(gm_listed_reads(state, site.conditional, variable, limit), variable,
                       site.point);
}

bool gm_site_may_read(struct gm_check_state *state, struct gm_site site,
                      struct gm_state_element element)
{
    const struct gm_read_list list = gm_site_reads(state, site, element.array);
    if (!list.elements)
        return list.count > 0;
    const uint32_t number = (uint32_t)element.number;
    return bsearch(&number, list.elements, list.count, sizeof number, gm_compare_elements) != NULL;
}

bool gm_site_reads_site(struct gm_check_state *state, struct gm_site reader, struct gm_site site)
{
    for (size_t i = 0; i < site.conditional->width; i++)
        if (gm_site_may_read(state, reader, gm_site_element(site, i)))
            return true;
    return false;
}

/* Values, and their log densities */

void gm_site_set(struct gm_check_state *state, struct gm_site site, const double *values)
{
    for (size_t i = 0; i < site.conditional->width; i++)
        gm_element_set(state, gm_site_element(site, i), values[i]);
}

const double *gm_site_draw(struct gm_check_state *state, struct gm_site site)
{
    struct gm_compiled_conditional *conditional = site.conditional;
    const struct gm_conditional *written = conditional->written;
    if (!conditional->draw.expr)
        conditional->draw =
            (struct gm_formula){.expr = gm_law_draw(state->ir, conditional->law, &written->loop,
                                                    gm_place_value(state->ir, &written->target)),
                                .at = written->loop};
    const double *values = gm_formula_run(state, &conditional->draw, site.point);
    for (size_t i = 0; i < conditional->width; i++)
        if (!gm_may_hold(conditional->array, values[i]))
            return NULL;
    return values;
}

const struct gm_expr *gm_stand_in_term(struct gm_ir *ir, const struct gm_law *law,
                                       const struct gm_expr *value)
{
    if (law->kind == GM_LAW_DENSITY || gm_law_is_normalised(law))
        return gm_int(ir, 0);
    if (law->kind == GM_LAW_CHOICE)
        return gm_select(ir, law->condition, gm_stand_in_term(ir, law->inner, value),
                         gm_stand_in_term(ir, law->other, value));
    if (law->kind == GM_LAW_AFFINE && law->shift)
        value = gm_sub(ir, value, law->shift);
    if (law->kind == GM_LAW_AFFINE && law->scale)
        value = gm_div(ir, value, law->scale);
    if (law->kind != GM_LAW_FAMILY)
        return gm_stand_in_term(ir, law->inner, value);
    /* The missing term is a function of the value and of the first parameter. */
    return gm_mul(ir, gm_add(ir, gm_unary(ir, GM_LOG, value), value),
                  gm_unary(ir, GM_SQRT, law->params[0]));
}

static void prepare_weighing(struct gm_ir *ir, struct gm_compiled_conditional *conditional)
{
    const struct gm_law *law = conditional->law;
    const struct gm_expr *from = NULL, *to = NULL;
    conditional->candidates[0] = gm_candidate_for(ir, &conditional->written->target, &from);
    conditional->candidates[1] = gm_candidate_for(ir, &conditional->written->target, &to);
    const struct gm_expr *parts[] = {
        gm_law_log_weight(ir, law, from),
        gm_law_log_weight(ir, law, to),
        gm_sub(ir, gm_stand_in_term(ir, law, to), gm_stand_in_term(ir, law, from)),
        law->is_int ? gm_int(ir, 0) : gm_law_is_point(ir, law),
    };
    conditional->weigh = (struct gm_formula){.expr = gm_join(ir, GM_COUNT(parts), parts),
                                             .at = conditional->written->loop};
}

struct gm_change gm_site_weigh(struct gm_check_state *state, struct gm_site site,
                               const double *from, const double *to)
{
    struct gm_compiled_conditional *conditional = site.conditional;
    if (!conditional->weigh.expr)
        prepare_weighing(state->ir, conditional);
    gm_machine_write(state->machine, conditional->candidates[0], 0, from);
    gm_machine_write(state->machine, conditional->candidates[1], 0, to);
    const double *values = gm_formula_run(state, &conditional->weigh, site.point);
    return (struct gm_change){.from = values[0],
                              .to = values[1],
                              .delta = values[1] - values[0],
                              .stand_in = values[2],
                              .is_point_mass = values[3] != 0};
}

double gm_site_log_density(struct gm_check_state *state, struct gm_site site, const double *value)
{
    struct gm_compiled_conditional *conditional = site.conditional;
    if (!conditional->log_density.expr) {
        struct gm_ir *ir = state->ir;
        const struct gm_expr *candidate = NULL;
        conditional->candidates[2] =
            gm_candidate_for(ir, &conditional->written->target, &candidate);
        const struct gm_expr *parts[] = {gm_law_log_density(ir, conditional->law, candidate),
                                         gm_law_is_point(ir, conditional->law)};
        conditional->log_density = (struct gm_formula){.expr = gm_join(ir, GM_COUNT(parts), parts),
                                                       .at = conditional->written->loop};
    }
    gm_machine_write(state->machine, conditional->candidates[2], 0, value);
    const double *values = gm_formula_run(state, &conditional->log_density, site.point);
    return values[1] != 0 && !conditional->law->is_int ? NAN : values[0];
}
