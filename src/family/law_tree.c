/* A law as a tree: what can be asked of it, its copies, and what in it must be exact. */
#include "family/law_parts.h"

const struct gm_law *gm_law_keep(struct gm_ir *ir, struct gm_law law)
{
    return GM_COPY(ir->arena, struct gm_law, &law, 1);
}

const struct gm_law *gm_law_unnormalised(const struct gm_law *law)
{
    if (gm_law_is_leaf(law))
        return law->kind == GM_LAW_FAMILY && gm_family_is_normalised(law->spelling.family) ? NULL
                                                                                           : law;
    const struct gm_law *found = gm_law_unnormalised(law->inner);
    return found || !law->other ? found : gm_law_unnormalised(law->other);
}

const struct gm_expr *gm_law_is_point(struct gm_ir *ir, const struct gm_law *law)
{
    if (gm_law_is_leaf(law))
        return gm_int(ir, law->kind == GM_LAW_FAMILY && law->spelling.family->is_point);
    const struct gm_expr *inner = gm_law_is_point(ir, law->inner);
    if (law->kind != GM_LAW_CHOICE)
        return inner;
    const struct gm_expr *other = gm_law_is_point(ir, law->other);
    if (inner->op == GM_CONSTANT && gm_equals(other, inner->value))
        return inner;
    return gm_select(ir, law->condition, inner, other);
}

bool gm_law_is_move(const struct gm_law *law)
{
    if (law->kind == GM_LAW_DENSITY)
        return law->candidate->last - law->candidate->first >= GM_MOST_ENUMERATED || law->proposal;
    return (law->inner && gm_law_is_move(law->inner)) || (law->other && gm_law_is_move(law->other));
}

bool gm_law_has_proposal(const struct gm_law *law)
{
    return law &&
           (law->proposal || gm_law_has_proposal(law->inner) || gm_law_has_proposal(law->other));
}

_Static_assert(GM_MAX_PARAMS == 4, "the next two functions list the parameters");

void gm_law_exprs(struct gm_ir *ir, const struct gm_law *law, struct gm_exprs *exprs)
{
    const struct gm_expr *own[] = {law->condition, law->shift,       law->scale,     law->lo,
                                   law->hi,        law->log_density, law->params[0], law->params[1],
                                   law->params[2], law->params[3]};
    for (size_t i = 0; i < GM_COUNT(own); i++)
        if (own[i])
            GM_PUSH(ir->arena, exprs, own[i]);
    if (law->inner)
        gm_law_exprs(ir, law->inner, exprs);
    if (law->other)
        gm_law_exprs(ir, law->other, exprs);
    if (law->proposal)
        gm_law_exprs(ir, law->proposal, exprs);
}

const struct gm_law *gm_law_rewrite(struct gm_rewriter *rewriter, const struct gm_law *law)
{
    struct gm_law *copy = GM_COPY(rewriter->ir->arena, struct gm_law, law, 1);
    const struct gm_expr **own[] = {
        &copy->condition,   &copy->shift,     &copy->scale,     &copy->lo,        &copy->hi,
        &copy->log_density, &copy->params[0], &copy->params[1], &copy->params[2], &copy->params[3]};
    for (size_t i = 0; i < GM_COUNT(own); i++)
        if (*own[i])
            *own[i] = gm_rewrite(rewriter, *own[i]);
    if (law->inner)
        copy->inner = gm_law_rewrite(rewriter, law->inner);
    if (law->other)
        copy->other = gm_law_rewrite(rewriter, law->other);
    if (!law->proposal)
        return copy;
    copy->proposal = gm_law_rewrite(rewriter, law->proposal);
    for (int d = 0; d < law->target.array->rank; d++)
        copy->target.index[d] = gm_rewrite(rewriter, law->target.index[d]);
    return copy;
}

struct leaving {
    struct gm_rewriter rewriter;
    const struct gm_places *places;
};

static const struct gm_expr *leave_out(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    return e->has_let ? gm_leave_out(rewriter->ir, e, ((struct leaving *)rewriter)->places) : e;
}

const struct gm_law *gm_law_leave_out(struct gm_ir *ir, const struct gm_law *law,
                                      const struct gm_places *places)
{
    struct leaving self = {{.ir = ir, .rule = leave_out}, places};
    return gm_law_rewrite(&self.rewriter, law);
}

/* Whether an exp() could carry `e` past 1. One in a quotient is taken to be a share of its sum. */
static bool has_loose_exp(struct gm_ir *ir, const struct gm_expr *e, struct gm_map *seen)
{
    if (e->is_int || e->op == GM_DIV || gm_is_fixed(e) || !gm_map_visit(ir->arena, seen, e))
        return false;
    if (e->op == GM_EXP)
        return e->hi > 1;
    bool has = e->op == GM_LOAD && e->array->body && has_loose_exp(ir, e->array->body, seen);
    for (int i = 0; !has && i < e->arg_count; i++)
        has = has_loose_exp(ir, e->args[i], seen);
    return has;
}

const struct gm_expr *gm_written_param(struct gm_ir *ir, struct gm_spelling spelling, int param,
                                       const struct gm_expr *e)
{
    if (spelling.family->is_point)
        return gm_exact(ir, e, GM_EXACT);
    const struct gm_range range = gm_domains[spelling.params[param].domain].range;
    const bool may_pass_one = range.hi == 1 && !(e->lo >= 0 && e->hi <= 1);
    if (may_pass_one && has_loose_exp(ir, e, &(struct gm_map){0}))
        return gm_exact(ir, e, GM_EXACT);
    if (spelling.params[param].is_edge || may_pass_one)
        return gm_exact(ir, e, GM_EXACT_OUTSIDE_EXP);
    return range.lo == 0 ? gm_exact_at_zero(ir, e) : e;
}

const struct gm_expr *gm_written_value(struct gm_ir *ir, const struct gm_law *law,
                                       const struct gm_expr *e)
{
    const struct gm_family *family = law->spelling.family;
    const bool has_no_edge =
        law->kind == GM_LAW_FAMILY && family->draw && !family->support && !family->is_positive;
    return has_no_edge ? e : gm_exact(ir, e, law->is_int ? GM_EXACT : GM_EXACT_OUTSIDE_EXP);
}
