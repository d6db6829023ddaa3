/* The joint's terms for observed data, which make the pointwise log likelihood. */
#include "model/build.h"
#include "model/derivation.h"
#include "optimise/evaluate.h"

#include <math.h>

/* The values that the line's left side was given, or NULL if it is no data. */
static const struct gm_array *given_for(const struct gm_model *model, const struct gm_array *array)
{
    const struct gm_symbol *symbol = gm_symbol_of(model->scope, array->id);
    return array->kind != GM_VARIABLE ? array : symbol ? symbol->given : NULL;
}

struct gm_monitor gm_monitor_of_values(struct gm_ir *ir, struct gm_span span,
                                       const struct gm_loop *loop, const struct gm_expr *value)
{
    struct gm_array *let = gm_let_over(ir, "the log likelihood", loop, value);
    let->span = span;
    let->lo = -INFINITY;
    let->hi = INFINITY;
    let->has_nan = value->may_fail;
    return (struct gm_monitor){span, gm_place_whole(ir, let)};
}

static bool add_observed(const struct gm_model *model, const struct gm_joint_term *term,
                         const struct gm_array *given, struct gm_diag *diag,
                         struct gm_monitors *monitors, struct gm_texts *names)
{
    struct gm_ir *ir = model->ir;
    const double *elements = gm_place_numbers(ir, &term->place, &term->loop);
    const size_t width = gm_loop_size(&term->place.slice);
    struct gm_numbers observed = {0};
    for (uint32_t p = 0; width && p < gm_loop_size(&term->loop); p++) {
        const double *own = elements + p * width;
        size_t missing = 0;
        for (size_t i = 0; given->values && i < width; i++)
            missing += isnan(given->values[(size_t)own[i]]) != 0;
        if (missing == width)
            continue;
        const char *name = gm_element_name(ir->arena, term->place.array, (size_t)*own);
        if (missing)
            return gm_reject(diag, term->span,
                             "write the density of its observed part in a let, for --loo=NAME",
                             "the observation that starts at %s is partly missing", name);
        GM_PUSH(ir->arena, &observed, p);
        GM_PUSH(ir->arena, names, name);
    }
    if (observed.count) {
        const struct gm_joint_term kept = gm_term_at_points(ir, *term, observed);
        GM_PUSH(ir->arena, monitors,
                gm_monitor_of_values(ir, term->span, &kept.loop, kept.log_density));
    }
    return true;
}

bool gm_monitor_data_terms(const struct gm_model *model, struct gm_diag *diag,
                           struct gm_monitors *monitors, struct gm_texts *names)
{
    static const char help[] =
        "put each observation's log likelihood in a let, and name it: --loo=NAME";
    const struct gm_joint_term *formula = NULL;
    for (size_t t = 0; t < model->joint.count; t++) {
        const struct gm_joint_term *term = &model->joint.items[t];
        const struct gm_array *given = term->law ? given_for(model, term->place.array) : NULL;
        formula = formula || term->law ? formula : term;
        if (given && !add_observed(model, term, given, diag, monitors, names))
            return false;
    }
    if (!names->count)
        return gm_reject(diag, model->joint_span, help,
                         "--loo needs a joint with a ~ line for some data");
    if (formula) {
        gm_warning(diag, formula->span, "--loo leaves this term out, as it is no ~ line of data");
        gm_help(diag, "if it is part of the likelihood, %s", help);
    }
    return true;
}
