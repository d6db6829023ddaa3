/* One call of a distribution: its spelling, its arguments and their shapes. */
#include "model/distribution.h"
#include "syntax/arguments.h"

#include <string.h>

bool gm_is_family(const char *name)
{
    return gm_spellings_of(name).count > 0;
}

enum gm_law_type gm_family_type(const char *name)
{
    const struct gm_spellings all = gm_spellings_of(name);
    int int_count = 0;
    for (int s = 0; s < all.count; s++)
        int_count += all.items[s].family->is_int;
    if (all.count == 0 || (int_count > 0 && int_count < all.count))
        return GM_GIVES_EITHER;
    return int_count > 0 ? GM_GIVES_INT : GM_GIVES_REAL;
}

static const char *usage(struct gm_lowering *l, struct gm_spellings all, bool is_int)
{
    const char *text = "write ", *separator = "";
    for (int s = 0; s < all.count; s++) {
        const struct gm_spelling spelling = all.items[s];
        if (gm_family_type(spelling.family->name) == GM_GIVES_EITHER &&
            spelling.family->is_int != is_int)
            continue;
        text = gm_format(l->arena, "%s%s%s(", text, separator, spelling.family->name);
        for (int p = 0; p < gm_param_count(spelling); p++)
            text = gm_format(l->arena, "%s%s%s%s", text, spelling.params[p].name,
                             spelling.params[p].must_be_named ? " = ..." : "",
                             p + 1 < gm_param_count(spelling) ? ", " : ")");
        separator = s + 2 == all.count ? " or " : ", ";
    }
    return text;
}

static bool refuse_arguments(struct gm_lowering *l, const struct gm_node *call,
                             struct gm_spellings all, bool is_int)
{
    const char *help = usage(l, all, is_int);
    bool has_name = false;
    for (size_t i = 0; i < call->parts.count; i++) {
        const struct gm_node *argument = call->parts.items[i];
        bool is_known = argument->kind != GM_NODE_NAMED;
        has_name |= !is_known;
        for (int s = 0; !is_known && s < all.count; s++)
            for (int p = 0; p < gm_param_count(all.items[s]); p++)
                is_known |= !strcmp(all.items[s].params[p].name, argument->name);
        if (!is_known)
            return gm_refuse(l, argument->span, help, "%s has no parameter called %s", call->name,
                             argument->name);
    }
    const int count = gm_param_count(all.items[0]);
    if (call->parts.count != (size_t)count)
        return gm_refuse(l, call->span, help, "%s takes %d argument%s, not %zu", call->name, count,
                         count == 1 ? "" : "s", call->parts.count);
    if (has_name)
        return gm_refuse(l, call->span, help, "%s does not take this set of arguments", call->name);
    return gm_refuse(l, call->parts.items[count - 1]->span, help,
                     "this argument of %s must be named, since textbooks differ on its meaning",
                     call->name);
}

const struct gm_expr *gm_broadcast(struct gm_lowering *l, const struct gm_node *node,
                                   struct gm_value value, struct gm_law_frame *frame)
{
    if (!value.body || value.shape.rank == 0)
        return value.body;
    if (frame->is_open && frame->shape.rank == 0)
        frame->shape = value.shape;
    if (!frame->first_array)
        frame->first_array = node;
    l->ir->here = node->span;
    const struct gm_expr *e = gm_value_over(l, &value, &frame->shape);
    if (!e)
        gm_refuse(l, node->span,
                  frame->shape.rank ? "each argument is a scalar, or has the shape of the target"
                                    : "pick one element with an index",
                  "this is %s, but %s is %s", gm_shape_text(l, &value.shape), frame->subject,
                  gm_shape_text(l, &frame->shape));
    return e;
}

/* A parameter that is a vector or a matrix. A scalar fills a vector, if its length is known. */
static const struct gm_expr *array_param(struct gm_lowering *l, const struct gm_node *node,
                                         struct gm_value value, const struct gm_param *param,
                                         struct gm_law *law)
{
    if (value.shape.rank == 0 && param->rank == 1 && law->dimension)
        value.shape = (struct gm_shape){1, {gm_axis_new(l, law->dimension)}};
    value = gm_value_from_one(l, node->span, value);
    if (!value.body)
        return NULL;
    if (value.shape.rank == param->rank && !law->dimension)
        law->dimension = gm_shape_length(&value.shape, 0);
    bool fits = value.shape.rank == param->rank && law->dimension;
    for (int d = 0; fits && d < param->rank; d++)
        fits = gm_shape_length(&value.shape, d) == law->dimension;
    l->ir->here = node->span;
    if (fits)
        return gm_value_row(l, &value);

    const struct gm_axis axis = gm_axis_new(l, law->dimension);
    const char *wanted = param->rank == 1 ? "a vector with an element" : "a square matrix";
    if (law->dimension)
        wanted = gm_shape_text(l, &(struct gm_shape){param->rank, {axis, axis}});
    return GM_REFUSE_NULL(l, node->span,
                          param->rank == 2 && value.shape.rank < 2
                              ? "for a diagonal matrix write diag(v), or s * identity(n)"
                              : NULL,
                          "%s of %s must be %s, but this is %s", param->name,
                          law->spelling.family->name, wanted, gm_shape_text(l, &value.shape));
}

static bool lower_param(struct gm_lowering *l, const struct gm_node *node, int p,
                        struct gm_law_frame *frame, struct gm_law *law)
{
    const struct gm_param *param = &law->spelling.params[p];
    const struct gm_value value =
        (law->spelling.family->is_point ? gm_lower : gm_lower_number)(l, node);
    if (!value.body)
        return false;
    if (param->is_int && !value.is_int)
        return gm_refuse(l, node->span, gm_int_help(node),
                         "%s of %s must be an int here, but %s is a real", param->name,
                         law->spelling.family->name, gm_quote(l, node));
    law->param_spans[p] = node->span;
    const struct gm_expr *e =
        param->rank ? array_param(l, node, value, param, law) : gm_broadcast(l, node, value, frame);
    law->params[p] = e ? gm_written_param(l->ir, law->spelling, p, e) : NULL;
    return law->params[p] != NULL;
}

/* Whether the family gives the frame's type and shape. Sets a multivariate law's dimension. */
static bool suits(struct gm_lowering *l, const struct gm_node *call,
                  const struct gm_law_frame *frame, struct gm_law *law)
{
    const struct gm_shape *shape = &frame->shape;
    if (law->is_int != frame->is_int)
        return gm_refuse(l, call->span, "a target and its distribution have the same type",
                         "%s gives %s, but %s is %s", call->name, law->is_int ? "an int" : "a real",
                         frame->subject, frame->is_int ? "an int" : "a real");
    if (law->rank == 0 || (frame->is_open && shape->rank == 0))
        return true;
    if (!gm_shape_is_storable(l, call->span, shape))
        return false;
    if (shape->rank >= law->rank)
        law->dimension = gm_shape_length(shape, shape->rank - 1);
    return (law->dimension && gm_shape_length(shape, shape->rank - law->rank) == law->dimension) ||
           gm_refuse(l, call->span,
                     shape->rank ? NULL : "write the whole array, or a slice such as theta[d, :]",
                     "%s gives %s, but %s is %s", call->name,
                     law->rank == 1 ? "a vector" : "a square matrix", frame->subject,
                     gm_shape_text(l, shape));
}

const struct gm_law *gm_lower_family(struct gm_lowering *l, const struct gm_node *call,
                                     struct gm_law_frame *frame)
{
    const struct gm_spellings all = gm_spellings_of(call->name);
    const struct gm_node *arguments[GM_MAX_PARAMS] = {0};
    /* The spelling that takes these arguments, and of two the one with the wanted type. */
    struct gm_spelling spelling = all.items[0];
    for (int s = 1; s < all.count; s++)
        if (gm_match_arguments(all.items[s], call, arguments) &&
            (all.items[s].family->is_int == frame->is_int ||
             !gm_match_arguments(spelling, call, arguments)))
            spelling = all.items[s];
    if (!gm_match_arguments(spelling, call, arguments)) {
        refuse_arguments(l, call, all, frame->is_int);
        return NULL;
    }
    struct gm_law law = {.kind = GM_LAW_FAMILY,
                         .span = call->span,
                         .is_int = spelling.family->is_int,
                         .rank = spelling.family->rank,
                         .spelling = spelling};
    if (!suits(l, call, frame, &law))
        return NULL;
    for (int p = 0; p < gm_param_count(spelling); p++)
        if (!arguments[p] || !lower_param(l, arguments[p], p, frame, &law))
            return NULL;
    return gm_law_keep(l->ir, law);
}
