#include "check/site_values.h"

#include <math.h>

void gm_site_get(struct gm_check_state *state, struct gm_site site, double *values)
{
    for (size_t i = 0; i < site.conditional->width; i++)
        values[i] = gm_element_get(state, gm_site_element(site, i));
}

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
