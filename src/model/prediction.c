/* Predictions: `let y ~ distribution`, drawn after a sweep and read by no conditional. */
#include "model/distribution.h"
#include "model/piece.h"

#include <math.h>
#include <string.h>

/* Where no family fixes the type, it is int if the arguments allow that. */
static bool predicts_int(struct gm_lowering *l, const struct gm_node *node,
                         struct gm_law_frame frame)
{
    const enum gm_law_type type = gm_distribution_type(node);
    if (type != GM_GIVES_EITHER)
        return type == GM_GIVES_INT;
    struct gm_trial_run trial;
    frame.is_int = true;
    gm_begin_trial(l, &trial);
    const struct gm_law *law = gm_lower_law(l, node, &frame);
    gm_end_trial(l, &trial);
    if (law && law->kind == GM_LAW_FAMILY && gm_param_count(law->spelling) == 2 &&
        gm_equals(law->params[0], 0) && gm_equals(law->params[1], 1)) {
        gm_warning(l->diag, node->span, "with int ends, this draws the ints 0 and 1");
        gm_help(l->diag,
                "for the interval write uniform(0.0, 1.0), and for the ints bernoulli(0.5)");
    }
    return law != NULL;
}

const struct gm_law *gm_lower_prediction(struct gm_lowering *l,
                                         const struct gm_statement *statement,
                                         struct gm_shape *shape)
{
    struct gm_law_frame frame = {
        .subject = gm_quote(l, statement->subject), .shape = *shape, .is_open = !shape->rank};
    frame.is_int = predicts_int(l, statement->value, frame);
    const struct gm_law *law = gm_lower_law(l, statement->value, &frame);
    if (!law || (shape->rank && !gm_law_fills(l, law, &frame)))
        return NULL;
    *shape = law->rank && !shape->rank
                 ? gm_shape_new(l, law->rank, (const size_t[]){law->dimension, law->dimension})
                 : frame.shape;
    return law;
}

void gm_store_prediction(struct gm_builder *b, struct gm_whole *whole)
{
    struct gm_symbol *symbol = whole->symbol;
    b->l.ir->here = symbol->statement->subject->span;
    struct gm_array *array =
        gm_shape_array(&b->l, &whole->shape, GM_VARIABLE, symbol->name, whole->is_int);
    /* A let that a recursion of predictions stores may be infinite, as any let may. */
    if (symbol->prediction != symbol && !whole->is_int) {
        array->lo = -INFINITY;
        array->hi = INFINITY;
    }
    symbol->array = symbol->stored = array;
    gm_name_array(b, symbol, array);
}

static struct gm_update update_of(struct gm_ir *ir, struct gm_piece *piece, struct gm_mover *mover,
                                  const struct gm_loop *loop)
{
    struct gm_place place = {piece->whole->symbol->stored, .slice = piece->slice};
    memcpy(place.index, piece->index, sizeof place.index);
    place = gm_move_place(mover, gm_move_place(&piece->flat, place));
    if (!piece->law)
        return (struct gm_update){place,
                                  gm_move_expr(mover, gm_move_expr(&piece->flat, piece->body)),
                                  .span = piece->statement->span};
    ir->here = piece->law->span;
    return gm_law_update(
        ir, gm_law_rewrite(&mover->rewriter, gm_law_rewrite(&piece->flat.rewriter, piece->law)),
        loop, &place);
}

void gm_add_prediction(struct gm_builder *b, struct gm_piece *piece)
{
    struct gm_ir *ir = b->l.ir;
    struct gm_step step = {.loop = piece->flat.over};
    struct gm_mover same = gm_mover_of(ir, &(struct gm_loop){0}, &step.loop, NULL, 1);
    if (!piece->count || !gm_loop_size(&piece->slice))
        return;
    GM_PUSH(ir->arena, &step.updates, update_of(ir, piece, &same, &step.loop));
    GM_PUSH(ir->arena, &b->model->predictions, step);
}

void gm_add_predicted_points(struct gm_builder *b, struct gm_piece *piece, const uint32_t *points,
                             size_t stride, struct gm_step *step)
{
    struct gm_ir *ir = b->l.ir;
    struct gm_mover mover = gm_mover_of(ir, &piece->flat.over, &step->loop, points, stride);
    GM_PUSH(ir->arena, &step->updates, update_of(ir, piece, &mover, &step->loop));
}
