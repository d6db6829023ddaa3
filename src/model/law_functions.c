/* logpdf, pdf, cdf, logprob and quantile: the functions that take a distribution. */
#include "family/quantile.h"
#include "model/distribution.h"

#include <math.h>

static const struct gm_law *lower_argument(struct gm_lowering *l, const struct gm_node *call,
                                           bool is_int, struct gm_law_frame *frame)
{
    const struct gm_node *node = call->parts.items[call->parts.count - 1];
    const struct gm_node *uniform = gm_find_family(node, "uniform");
    const enum gm_law_type type = gm_distribution_type(node);
    if (uniform && is_int && type == GM_GIVES_EITHER)
        return GM_REFUSE_NULL(
            l, uniform->span,
            "for the interval make the value a real, as 1.0 * v; for the integers write "
            "lo - 1 + dice_sum(1, hi - lo + 1)",
            "uniform at an int value could mean the integers or the interval");
    frame->subject = gm_quote(l, call->parts.items[0]);
    frame->is_int = type == GM_GIVES_EITHER ? is_int : type == GM_GIVES_INT;
    frame->is_open = true;
    const struct gm_law *law = gm_lower_law(l, node, frame);
    if (law && !gm_law_is_normalised(law))
        return GM_REFUSE_NULL(l, node->span, NULL,
                              "%s cannot take %s, whose density has no closed form", call->name,
                              gm_law_unnormalised(law)->spelling.family->name);
    l->ir->here = call->span;
    return law;
}

static struct gm_value finish(struct gm_lowering *l, const struct gm_node *call,
                              const struct gm_expr *logarithm, struct gm_shape shape)
{
    l->ir->here = call->span;
    const bool is_log = g_str_has_prefix(call->name, "log");
    return (struct gm_value){is_log ? logarithm : gm_unary(l->ir, GM_EXP, logarithm), false, shape};
}

static struct gm_value lower_pdf(struct gm_lowering *l, const struct gm_node *call)
{
    const struct gm_node *node = call->parts.items[0];
    struct gm_value value = gm_lower(l, node);
    struct gm_law_frame frame = {.shape = value.shape};
    const struct gm_law *law = value.body ? lower_argument(l, call, value.is_int, &frame) : NULL;
    if (!law || !gm_law_fills(l, law, &frame))
        return GM_FAILED;
    if (law->is_int && !value.is_int)
        return GM_REFUSE(l, node->span, gm_int_help(node),
                         "the distribution is of an int, but %s is a real", frame.subject);
    if (law->rank == 0)
        return finish(l, call,
                      gm_law_log_density(l->ir, law, gm_written_value(l->ir, law, value.body)),
                      frame.shape);
    value = gm_value_from_one(l, node->span, value);
    return finish(l, call, gm_law_log_density(l->ir, law, gm_value_row(l, &value)),
                  (struct gm_shape){0});
}

static bool is_scalar(struct gm_lowering *l, const struct gm_node *call, const struct gm_law *law)
{
    return !law->rank ||
           gm_refuse(l, law->span, NULL, "%s takes a scalar distribution", call->name);
}

static struct gm_value lower_mass(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_law_frame frame = {.subject = gm_quote(l, call->parts.items[0]), .is_open = true};
    const struct gm_expr *ends[2] = {gm_real(l->ir, -INFINITY)};
    const size_t given = call->parts.count - 1;
    bool is_int = true;
    for (size_t i = 0; i < given; i++) {
        const struct gm_value end = gm_lower(l, call->parts.items[i]);
        ends[2 - given + i] = gm_broadcast(l, call->parts.items[i], end, &frame);
        if (!ends[2 - given + i])
            return GM_FAILED;
        is_int &= end.is_int;
    }
    const struct gm_law *law = lower_argument(l, call, is_int, &frame);
    if (!law || !is_scalar(l, call, law))
        return GM_FAILED;
    for (size_t i = 0; i < GM_COUNT(ends); i++)
        ends[i] = gm_written_value(l->ir, law, ends[i]);
    return finish(l, call, gm_law_log_mass(l->ir, law, ends[0], ends[1]), frame.shape);
}

static struct gm_value lower_quantile(struct gm_lowering *l, const struct gm_node *call)
{
    const struct gm_node *node = call->parts.items[0];
    struct gm_law_frame frame = {.subject = gm_quote(l, node), .is_open = true};
    const struct gm_expr *p = gm_broadcast(l, node, gm_lower(l, node), &frame);
    const struct gm_law *law = p ? lower_argument(l, call, false, &frame) : NULL;
    if (!law || !is_scalar(l, call, law))
        return GM_FAILED;
    /* An int's quantile jumps, and any has edges at 0 and 1. */
    p = gm_exact(l->ir, p, law->is_int ? GM_EXACT : GM_EXACT_OUTSIDE_EXP);
    return (struct gm_value){gm_law_quantile(l->ir, law, p), law->is_int, frame.shape};
}

const struct gm_builtin gm_law_functions[] = {
    {"logpdf", "logpdf(v, normal(0, sd = 1))", 2, 2, lower_pdf},
    {"pdf", "pdf(v, normal(0, sd = 1))", 2, 2, lower_pdf},
    {"cdf", "cdf(v, normal(0, sd = 1))", 2, 2, lower_mass},
    {"logprob", "logprob(lo, hi, normal(0, sd = 1))", 3, 3, lower_mass},
    {"quantile", "quantile(p, normal(0, sd = 1))", 2, 2, lower_quantile},
    {0},
};
