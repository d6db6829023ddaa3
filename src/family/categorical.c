/* categorical(w), and the same by the logs of the weights. It has only vector forms. */
#include "family/form.h"

#include <float.h>
#include <math.h>

static bool has_log_weights(const struct gm_use *use)
{
    return use->law->spelling.family == &gm_categorical_log_family;
}

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const bool is_log = has_log_weights(use);
    const struct gm_expr *table = use->law->params[0];
    const struct gm_index *k = table->loop->index[0];
    const struct gm_expr *weight = gm_select(ir, gm_ends_have(ir, use->ends, gm_index_value(ir, k)),
                                             table->args[0], gm_real(ir, is_log ? -INFINITY : 0));
    return gm_choose(ir, is_log ? GM_CHOOSE_LOG : GM_CHOOSE, use->loop, k, weight);
}

/* The log of the weight of the categories between `ends`. */
static const struct gm_expr *log_weight_between(const struct gm_use *use, struct gm_ends ends)
{
    struct gm_ir *ir = use->ir;
    const struct gm_index *k = use->law->params[0]->loop->index[0];
    const struct gm_expr *is_inside = gm_ends_have(ir, ends, gm_index_value(ir, k));
    const struct gm_expr *weight = gm_checked_param(use, 0);
    if (!has_log_weights(use))
        return gm_log_of(
            ir, gm_reduce(ir, GM_SUM, k, gm_select(ir, is_inside, weight, gm_real(ir, 0))));
    return gm_log_sum_exp(ir, k, gm_int(ir, k->first), gm_int(ir, k->last),
                          gm_only_if(ir, is_inside, weight));
}

static const struct gm_expr *log_share(const struct gm_use *use, const struct gm_expr *log_weight)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *total = log_weight_between(use, gm_ends_of(ir, NULL, NULL));
    return gm_sub(ir, log_weight,
                  gm_require(ir, gm_is_between(ir, -DBL_MAX, total, DBL_MAX), total,
                             "the weights of categorical must have a positive and finite sum"));
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *table = use->law->params[0];
    const struct gm_index *k = table->loop->index[0];
    const struct gm_expr *weight =
        gm_substitute_index(ir, table->args[0], k, gm_within(ir, x, k->first, k->last));
    const struct gm_expr *log_weight = has_log_weights(use) ? weight : gm_log_of(ir, weight);
    return (struct gm_density){
        .log_density = log_share(use, gm_only_if(ir, gm_lies_in(ir, x, k), log_weight))};
}

static const struct gm_expr *mass_form(const struct gm_use *use)
{
    return log_share(use, log_weight_between(use, use->ends));
}

const struct gm_family gm_categorical_family = {
    .name = "categorical",
    .is_int = true,
    .spellings = {{{"w", GM_NON_NEGATIVE, .rank = 1}}},
    .hints = {{" dcat rcat ", "write categorical(w)"}},
    .draw_form = draw_form,
    .density_form = density_form,
    .mass_form = mass_form,
};

const struct gm_family gm_categorical_log_family = {
    .name = "categorical",
    .is_int = true,
    .spellings = {{{"log", GM_LOG_WEIGHT, .rank = 1, .must_be_named = true}}},
    .hints = {{" categorical_logit ", "write categorical(log = x)"}},
    .draw_form = draw_form,
    .density_form = density_form,
    .mass_form = mass_form,
};
