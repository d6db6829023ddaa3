/* The joint block, whose lines add up to the log density of the whole model. */
#include "model/distribution.h"
#include "model/levels.h"
#include "model/statement.h"

#include <string.h>

static bool add_term(struct gm_builder *b, struct gm_joint_term term)
{
    struct gm_lowering *l = &b->l;
    if (!gm_reads_no_prediction(l, "the joint block"))
        return false;
    if (gm_loop_size(&term.loop))
        GM_PUSH(l->arena, &b->model->joint, term);
    for (size_t m = 0; m < l->context.mentions.count; m++) {
        const struct gm_set reads = gm_symbol_reads(l, l->context.mentions.items[m].symbol);
        for (uint32_t k = 0; k < reads.count; k++)
            gm_symbol_of(l->scope, reads.id[k])->is_in_joint = true;
    }
    return true;
}

static bool add_formula(struct gm_builder *b, const struct gm_statement *line)
{
    struct gm_lowering *l = &b->l;
    if (strcmp(line->subject->name, "log_density") != 0)
        return gm_refuse(l, line->subject->span, "write log_density += ...",
                         "only log_density can be added to");
    struct gm_points points;
    struct gm_mover flat;
    const struct gm_expr *e = gm_lower_loops(l, line, &points)
                                  ? gm_lower_scalar(l, line->value, "a term of the log density")
                                  : NULL;
    gm_keep_lengths(l, &points);
    return e && gm_has_no_cut_points(l, line->span, e) &&
           gm_flatten(l->ir, &points, line->span, l->diag, &flat) &&
           add_term(b, (struct gm_joint_term){
                           line->span, flat.over, .log_density = gm_move_expr(&flat, e),
                           .line = line, .flat = GM_COPY(l->arena, struct gm_mover, &flat, 1)});
}

static bool add_line(struct gm_builder *b, const struct gm_statement *line)
{
    struct gm_lowering *l = &b->l;
    struct gm_ir *ir = l->ir;
    const struct gm_node *subject = line->subject;
    struct gm_points points;
    struct gm_target target;
    if (!gm_lower_loops(l, line, &points) || !gm_lower_target(l, subject, &points, &target))
        return false;
    if (l->context.lengths.count && !gm_shape_size(&target.shape))
        return true;
    const struct gm_array *array = target.place.array, *pieces = target.symbol->is_in_piece;
    if (array->body && !gm_is_fixed(array->body))
        return gm_refuse(l, subject->span,
                         "add its density, and any Jacobian, with log_density += logpdf(v, D)",
                         "the left side must be data or a variable, but %s is a let", array->name);
    /* Int data may have a real distribution. */
    const bool serves_as_real =
        array->kind != GM_VARIABLE && gm_distribution_type(line->value) == GM_GIVES_REAL;
    const struct gm_law *law =
        gm_lower_right_side(l, line, &target, array->is_int && !serves_as_real);
    if (!law)
        return false;
    if (law->rank && gm_law_is_move(law))
        return gm_refuse(l, line->value->span, "write log_density += e for the density of an array",
                         "a proposal for an array belongs to a conditional, not to the joint");
    ir->here = subject->span;
    gm_keep_lengths(l, &points);
    struct gm_value value = {gm_place_load(ir, &target.place), array->is_int, {0}};
    if (law->rank)
        value.shape = target.shape;
    else
        gm_unslice(&points, &target);
    if ((array->kind == GM_DATA &&
         !gm_keep_elements(l, subject, array, &target.place, false, &points)) ||
        (pieces && !gm_keep_elements(l, subject, pieces, &target.place, true, &points)))
        return false;
    value = gm_value_from_one(l, subject->span, value);
    struct gm_mover flat;
    if (!gm_flatten(ir, &points, subject->span, l->diag, &flat))
        return false;
    struct gm_joint_term term = {line->span, .loop = flat.over, .line = line};
    if (gm_loop_size(&term.loop)) {
        term.law = gm_law_rewrite(&flat.rewriter, law);
        term.place = gm_move_place(&flat, target.place);
        term.value = gm_rewrite(&flat.rewriter, gm_value_row(l, &value));
        ir->here = line->span;
        term.log_density = gm_law_log_density(ir, term.law, term.value);
    }
    return add_term(b, term);
}

void gm_add_joint(struct gm_builder *b, const struct gm_statement *statement)
{
    struct gm_lowering *l = &b->l;
    if (b->model->has_joint) {
        gm_error(l->diag, statement->span, "a model has at most one joint block");
        gm_note(l->diag, b->model->joint_span, "move these lines into the first");
        return;
    }
    b->model->has_joint = true;
    b->joint = statement;
    b->model->joint_span = statement->span;
    for (size_t i = 0; i < statement->lines.count && !gm_has_had_enough(b); i++) {
        const struct gm_statement *line = statement->lines.items[i];
        gm_enter_statement(l, l->context.position);
        gm_add_for_each_length(b, line, line->kind == GM_STATEMENT_TERM ? add_formula : add_line);
    }
}

void gm_check_joint(struct gm_builder *b)
{
    const struct gm_model *model = b->model;
    for (size_t i = 0; model->has_joint && i < model->variables.count && !gm_has_had_enough(b);
         i++) {
        const struct gm_symbol *symbol =
            gm_symbol_of(b->scope, model->variables.items[i].array->id);
        const bool *is_held = model->variables.items[i].is_observed;
        if (!symbol->is_in_joint && (!is_held || memchr(is_held, false, symbol->stored->size)))
            gm_refuse(&b->l, model->joint_span,
                      gm_format(b->l.arena, "add a line for it: %s ~ ...", symbol->name),
                      "the joint block never mentions the variable %s", symbol->name);
    }
}
