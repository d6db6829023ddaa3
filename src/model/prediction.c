/* Predictions: `let y ~ distribution`, drawn after a sweep and read by no conditional. */
#include "model/distribution.h"
#include "model/statement.h"

/* Where no family fixes the type, it is int if the arguments allow that. */
static bool predicts_int(struct gm_lowering *l, const struct gm_node *node,
                         struct gm_law_frame frame)
{
    const enum gm_law_type type = gm_distribution_type(node);
    if (type != GM_GIVES_EITHER)
        return type == GM_GIVES_INT;
    struct gm_diag *diag = l->diag, quiet = {0};
    const struct gm_context outer = l->context;
    frame.is_int = true;
    l->diag = &quiet;
    const struct gm_law *law = gm_lower_law(l, node, &frame);
    l->diag = diag;
    l->context = outer;
    if (law && law->kind == GM_LAW_FAMILY && gm_param_count(law->spelling) == 2 &&
        gm_equals(law->params[0], 0) && gm_equals(law->params[1], 1)) {
        gm_warning(diag, node->span, "with int ends, this draws the ints 0 and 1");
        gm_help(diag, "for the interval write uniform(0.0, 1.0), and for the ints bernoulli(0.5)");
    }
    return law != NULL;
}

bool gm_add_prediction(struct gm_builder *b, struct gm_symbol *symbol, struct gm_shape shape)
{
    struct gm_lowering *l = &b->l;
    const struct gm_node *node = symbol->statement->value;
    struct gm_law_frame frame = {.subject = symbol->name, .is_open = true};
    frame.is_int = predicts_int(l, node, frame);
    const struct gm_law *law = gm_lower_law(l, node, &frame);
    if (!law || !gm_shape_is_storable(l, node->span, &frame.shape))
        return false;

    /* The law uses the indices of its arguments, which need not start at 1. */
    struct gm_mover shift = gm_mover_of(l->ir, &(struct gm_loop){0}, &(struct gm_loop){0}, NULL, 1);
    for (int d = 0; d < frame.shape.rank + law->rank; d++) {
        struct gm_axis axis =
            gm_axis_new(l, law->rank ? law->dimension : gm_shape_length(&frame.shape, d));
        if (!law->rank) {
            axis.size = frame.shape.axis[d].size;
            shift.from.index[shift.from.count++] = frame.shape.axis[d].index;
            shift.values[d] = gm_axis_move(l, gm_index_value(l->ir, shift.from.index[d]),
                                           &frame.shape.axis[d], &axis);
        }
        if (!gm_shape_add(l, node->span, &shape, axis))
            return false;
    }
    if (!gm_shape_is_storable(l, symbol->statement->subject->span, &shape))
        return false;
    symbol->prediction = symbol;
    gm_add_draw(l, &b->model->predictions,
                gm_array_for(l, symbol, GM_VARIABLE, law->is_int, &shape), &shape,
                gm_law_rewrite(&shift.rewriter, law));
    return true;
}
