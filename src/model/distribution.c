/* Distributions that are made of others: shifted, scaled, truncated or chosen; and densities. */
#include "model/distribution.h"

#include <math.h>
#include <string.h>

static const char density[] = "density";

/* The first call that `is_wanted` takes, looking only where a distribution may stand: in branches
 * and operands, not in arguments or conditions. */
static const struct gm_node *find(const struct gm_node *node, const char *name,
                                  bool (*is_wanted)(const char *called, const char *name))
{
    if (node->function)
        return find(node->function->value, name, is_wanted);
    if (node->kind == GM_NODE_CALL)
        return is_wanted(node->name, name) ? node : NULL;
    size_t to = node->kind == GM_NODE_WITHIN || node->kind == GM_NODE_NEGATE ? 1 : 0;
    if (node->kind == GM_NODE_IF || node->kind == GM_NODE_INFIX)
        to = node->parts.count;
    const struct gm_node *call = NULL;
    for (size_t i = node->kind == GM_NODE_IF; !call && i < to; i++)
        call = find(node->parts.items[i], name, is_wanted);
    return call;
}

static bool is_called(const char *called, const char *name)
{
    return !strcmp(called, name);
}

static bool is_family_or(const char *called, const char *name)
{
    return gm_is_family(called) || is_called(called, name);
}

static bool fixes_type(const char *called, const char *name)
{
    (void)name;
    return gm_family_type(called) != GM_GIVES_EITHER;
}

const struct gm_node *gm_find_family(const struct gm_node *node, const char *name)
{
    return find(node, name, is_called);
}

bool gm_is_distribution(const struct gm_node *node)
{
    return find(node, density, is_family_or) != NULL;
}

enum gm_law_type gm_distribution_type(const struct gm_node *node)
{
    const struct gm_node *call = find(node, NULL, fixes_type);
    return call ? gm_family_type(call->name) : GM_GIVES_EITHER;
}

static const struct gm_law *lower(struct gm_lowering *l, const struct gm_node *node,
                                  struct gm_law_frame *frame);

static const struct gm_expr *lower_broadcast(struct gm_lowering *l, const struct gm_node *node,
                                             struct gm_law_frame *frame)
{
    return gm_broadcast(l, node, gm_lower_number(l, node), frame);
}

static bool reads_no_tally_of(struct gm_lowering *l, size_t first_mention,
                              const struct gm_array *target)
{
    for (size_t i = first_mention; i < l->context.mentions.count; i++) {
        const struct gm_mention *mention = &l->context.mentions.items[i];
        if (gm_set_has(mention->symbol->tallied, target->id))
            return gm_refuse(l, mention->span,
                             "a tally leaves out the target's own terms, which would drop the "
                             "likelihood: use a let",
                             "a density may not read a tally over its own target, %s",
                             target->name);
    }
    return true;
}

static const struct gm_node *named_argument(const struct gm_node *call, const char *name)
{
    for (size_t i = 0; i < call->parts.count; i++)
        if (call->parts.items[i]->kind == GM_NODE_NAMED &&
            !strcmp(call->parts.items[i]->name, name))
            return call->parts.items[i]->parts.items[0];
    return NULL;
}

static const struct gm_law *lower_proposal(struct gm_lowering *l, const struct gm_node *node,
                                           struct gm_law_frame *frame)
{
    const struct gm_law *law = lower(l, node, frame);
    if (!law || !gm_law_fills(l, law, frame))
        return NULL;
    if (!gm_law_is_normalised(law))
        return GM_REFUSE_NULL(
            l, node->span, "propose from a named distribution that has a pdf",
            "the Hastings ratio needs the density of a proposal, and this has no closed form");
    if (!law->is_int && !gm_equals(gm_law_is_point(l->ir, law), 0))
        return GM_REFUSE_NULL(l, node->span, "propose from a continuous distribution",
                              "a real cannot be proposed from a point, which has no density");
    return law;
}

static bool lower_space(struct gm_lowering *l, const struct gm_node *node,
                        const struct gm_law_frame *frame, struct gm_law *law)
{
    static const char *const names[] = {[GM_OVER_SIMPLEX] = "simplex",
                                        [GM_OVER_COVARIANCE] = "covariance",
                                        [GM_OVER_COUNTS] = "counts"};
    const struct gm_shape *shape = &frame->shape;
    for (size_t i = GM_OVER_SIMPLEX; i < GM_COUNT(names); i++)
        law->space = node->kind == GM_NODE_TEXT && !strcmp(node->name, names[i])
                         ? (enum gm_slice_space)i
                         : law->space;
    law->rank = 1 + (law->space == GM_OVER_COVARIANCE);
    if (!law->space || law->rank != shape->rank || law->is_int != (law->space == GM_OVER_COUNTS) ||
        gm_shape_length(shape, 0) != gm_shape_length(shape, shape->rank - 1))
        return gm_refuse(l, node->span,
                         "write \"simplex\" for a real vector, \"counts\" for an int one, or "
                         "\"covariance\" for a square matrix",
                         "a density of %s cannot be over this", frame->subject);
    law->dimension = gm_shape_length(shape, 0);
    law->target.slice = gm_shape_loop(shape);
    return gm_shape_is_storable(l, node->span, shape);
}

static const struct gm_law *lower_density(struct gm_lowering *l, const struct gm_node *call,
                                          struct gm_law_frame *frame)
{
    struct gm_ir *ir = l->ir;
    const struct gm_node *terms = named_argument(call, "terms"),
                         *space = named_argument(call, "over");
    const struct gm_node *formula = terms ? terms : named_argument(call, "log"),
                         *proposal = named_argument(call, "propose");
    if (!formula || call->parts.count != 1U + (proposal || space))
        return GM_REFUSE_NULL(
            l, call->span,
            "write density(log = ...), up to a constant; or for a Metropolis "
            "step, density(log = ..., propose = D)",
            "density takes an argument named log or terms, and perhaps one named propose or over");
    if (!frame->target)
        return GM_REFUSE_NULL(l, call->span, "use a named distribution",
                              "density serves only in a conditional and in the joint block");
    const struct gm_array *array = frame->target->array;
    const size_t first_mention = l->context.mentions.count;
    struct gm_law law = {.kind = GM_LAW_DENSITY,
                         .span = call->span,
                         .is_int = frame->is_int,
                         .lo = gm_real(ir, -INFINITY),
                         .hi = gm_real(ir, INFINITY),
                         .is_of_terms = terms != NULL,
                         .target = *frame->target};
    if (space && !lower_space(l, space, frame, &law))
        return NULL;
    if (proposal && !(law.proposal = lower_proposal(l, proposal, frame)))
        return NULL;
    if (proposal && law.proposal->rank) {
        law.rank = law.proposal->rank;
        law.dimension = law.proposal->dimension;
        law.target.slice = gm_shape_loop(&frame->shape);
    }
    law.log_density = law.rank ? gm_lower_scalar(l, formula, "the log density of a whole array")
                               : lower_broadcast(l, formula, frame);
    if (!law.log_density || !reads_no_tally_of(l, first_mention, array))
        return NULL;
    ir->here = call->span;
    law.candidate = law.is_int && !law.rank ? gm_index_new(ir, array->name, array->lo, array->hi)
                                            : gm_candidate_new(ir, array->name);
    const struct gm_expr *candidate =
        law.rank
            ? gm_element(ir, law.candidate, gm_loop_position(ir, &law.target.slice), law.is_int)
            : gm_index_value(ir, law.candidate);
    law.log_density = gm_assume(ir, law.log_density, &law.target, candidate);
    return gm_law_keep(l->ir, law);
}

static const struct gm_law *lower_own(struct gm_lowering *l, const struct gm_node *call,
                                      struct gm_law_frame *frame)
{
    struct gm_context outer;
    const struct gm_node *body = gm_enter_call(l, call, &outer);
    const struct gm_law *law = body ? lower(l, body, frame) : NULL;
    gm_leave_call(l, &outer);
    return law;
}

/* A choice truncates each branch. A density or a truncated law narrows the bounds that it has. */
static const struct gm_law *truncate_law(struct gm_lowering *l, const struct gm_law *inner,
                                         const struct gm_expr *lo, const struct gm_expr *hi)
{
    struct gm_ir *ir = l->ir;
    struct gm_law law = *inner;
    if (inner->kind == GM_LAW_CHOICE) {
        law.inner = truncate_law(l, inner->inner, lo, hi);
        law.other = truncate_law(l, inner->other, lo, hi);
        return gm_law_keep(l->ir, law);
    }
    if (inner->kind == GM_LAW_FAMILY || inner->kind == GM_LAW_AFFINE)
        return gm_law_keep(l->ir, (struct gm_law){.kind = GM_LAW_TRUNCATED,
                                                  .span = ir->here,
                                                  .is_int = inner->is_int,
                                                  .inner = inner,
                                                  .lo = lo,
                                                  .hi = hi});
    law.lo = gm_equals(law.lo, -INFINITY) ? lo : gm_binary(ir, GM_MAX, law.lo, lo);
    law.hi = gm_equals(law.hi, INFINITY) ? hi : gm_binary(ir, GM_MIN, law.hi, hi);
    const struct gm_index *old = law.candidate;
    if (old && law.is_int && !law.rank && ceil(lo->lo) <= old->last &&
        floor(hi->hi) >= old->first) {
        law.candidate = gm_index_new(ir, old->name, fmax(old->first, ceil(lo->lo)),
                                     fmin(old->last, floor(hi->hi)));
        law.log_density =
            gm_substitute_index(ir, law.log_density, old, gm_index_value(ir, law.candidate));
    }
    return gm_law_keep(l->ir, law);
}

static const struct gm_law *lower_within(struct gm_lowering *l, const struct gm_node *node,
                                         struct gm_law_frame *frame)
{
    const struct gm_law *inner = lower(l, node->parts.items[0], frame);
    const struct gm_expr *lo = inner ? lower_broadcast(l, node->parts.items[1], frame) : NULL;
    const struct gm_expr *hi = lo ? lower_broadcast(l, node->parts.items[2], frame) : NULL;
    if (!hi)
        return NULL;
    const bool is_array_density = inner->kind == GM_LAW_DENSITY && inner->rank;
    if (is_array_density &&
        (gm_uses_loop(lo, &inner->target.slice) || gm_uses_loop(hi, &inner->target.slice)))
        return GM_REFUSE_NULL(l, node->span, "let the log density be -inf outside other bounds",
                              "the bounds of an array that is proposed as a whole are scalars");
    if (inner->rank && !is_array_density)
        return GM_REFUSE_NULL(l, node->span, "draw the elements one by one, each within its bounds",
                              "only a scalar distribution can be truncated");
    l->ir->here = node->span;
    const enum gm_exactness exactness = inner->is_int ? GM_EXACT : GM_EXACT_OUTSIDE_EXP;
    return truncate_law(l, inner, gm_exact(l->ir, lo, exactness), gm_exact(l->ir, hi, exactness));
}

static bool ends_in_within(const struct gm_node *node)
{
    return node->kind == GM_NODE_WITHIN ||
           (node->kind == GM_NODE_IF && ends_in_within(node->parts.items[2]));
}

static bool ends_in_bare_within(const struct gm_node *node)
{
    return !node->is_parenthesised &&
           (node->kind == GM_NODE_WITHIN ||
            (node->kind == GM_NODE_IF && ends_in_bare_within(node->parts.items[2])));
}

static const struct gm_law *lower_choice(struct gm_lowering *l, const struct gm_node *node,
                                         struct gm_law_frame *frame)
{
    struct gm_node *const *parts = node->parts.items;
    if (ends_in_bare_within(parts[2]) && !ends_in_within(parts[1]))
        return GM_REFUSE_NULL(l, parts[2]->span,
                              "write (if c then A else B) within(lo, hi) for both, or "
                              "if c then A else (B within(lo, hi)) for one",
                              "this `within` could truncate one branch, or both");
    const struct gm_expr *condition = lower_broadcast(l, parts[0], frame);
    l->context.guards++;
    const struct gm_law *inner = condition ? lower(l, parts[1], frame) : NULL;
    const struct gm_law *other = inner ? lower(l, parts[2], frame) : NULL;
    l->context.guards--;
    if (!other)
        return NULL;
    if (inner->rank != other->rank || (inner->rank && inner->dimension != other->dimension))
        return GM_REFUSE_NULL(l, node->span, NULL,
                              "the two distributions give values of different shapes");
    return gm_law_keep(l->ir, (struct gm_law){.kind = GM_LAW_CHOICE,
                                              .span = node->span,
                                              .is_int = inner->is_int,
                                              .rank = inner->rank,
                                              .dimension = inner->rank ? inner->dimension : 0,
                                              .condition = condition,
                                              .inner = inner,
                                              .other = other});
}

/* A distribution that is to be shifted or scaled. */
static const struct gm_law *lower_operand(struct gm_lowering *l, const struct gm_node *node,
                                          struct gm_law_frame *frame)
{
    const struct gm_node *call = gm_find_family(node, density);
    if (ends_in_bare_within(node))
        return GM_REFUSE_NULL(l, node->span,
                              "write (e + D) within(lo, hi) to truncate the result, or "
                              "e + (D within(lo, hi)) to truncate first",
                              "this `within` could truncate before the arithmetic, or after it");
    if (call)
        return GM_REFUSE_NULL(l, call->span, "write the change of variable inside it",
                              "a density is neither shifted nor scaled");
    const struct gm_law *law = lower(l, node, frame);
    if (law && law->rank)
        return GM_REFUSE_NULL(l, node->span, "put the shift or the scale into its parameters",
                              "only a scalar distribution can be shifted or scaled");
    return law;
}

static const struct gm_law *affine(struct gm_lowering *l, const struct gm_expr *shift,
                                   const struct gm_expr *scale, const struct gm_law *inner)
{
    if (inner->kind == GM_LAW_AFFINE && gm_equals(inner->shift, 0)) {
        scale = gm_mul(l->ir, scale, inner->scale);
        inner = inner->inner;
    }
    return gm_law_keep(l->ir, (struct gm_law){.kind = GM_LAW_AFFINE,
                                              .span = l->ir->here,
                                              .is_int = inner->is_int,
                                              .shift = shift,
                                              .scale = scale,
                                              .inner = inner});
}

/* The rest of a sum or a product: its value with `neutral`, 0 or 1, for operand number `hole`. */
static struct gm_value lower_around(struct gm_lowering *l, const struct gm_node *infix, size_t hole,
                                    double neutral)
{
    const struct gm_node *old = infix->parts.items[hole];
    struct gm_node filler = {
        .kind = GM_NODE_INT, .joiner = old->joiner, .span = old->span, .number = neutral};
    struct gm_node rest = *infix;
    rest.parts.items = GM_COPY(l->arena, struct gm_node *, infix->parts.items, infix->parts.count);
    rest.parts.items[hole] = &filler;
    return gm_lower(l, &rest);
}

/* Finds the one operand that is a distribution. */
static bool find_operand(struct gm_lowering *l, const struct gm_node *infix, size_t *found)
{
    bool is_found = false;
    for (size_t i = 0; i < infix->parts.count; i++) {
        const struct gm_node *part = infix->parts.items[i];
        const bool is_distribution = gm_is_distribution(part);
        if (is_distribution && is_found)
            return gm_refuse(l, part->span, "make one of them a var; for a mixture, choose with if",
                             "two distributions cannot be combined by arithmetic");
        if (is_distribution)
            *found = i;
        is_found |= is_distribution;
        if (is_found && i > 0 && (part->joiner < GM_BY_ADD || part->joiner > GM_BY_DIV))
            return gm_refuse(l, infix->span, "draw it as a var, and name the result with let",
                             "a distribution can be shifted and scaled, but not used with `%s`",
                             gm_joiner_spelling(part->joiner));
    }
    return true;
}

static const struct gm_law *lower_arithmetic(struct gm_lowering *l, const struct gm_node *infix,
                                             struct gm_law_frame *frame)
{
    struct gm_ir *ir = l->ir;
    size_t at = 0;
    if (!find_operand(l, infix, &at))
        return NULL;
    const enum gm_joiner joiner = at ? infix->parts.items[at]->joiner : GM_BY_NOTHING;
    const bool is_sum = gm_joiners_rank_alike(infix->parts.items[1]->joiner, GM_BY_ADD);
    const struct gm_law *inner = lower_operand(l, infix->parts.items[at], frame);
    if (!inner)
        return NULL;
    const struct gm_value rest = lower_around(l, infix, at, !is_sum);
    const struct gm_expr *e = gm_broadcast(l, infix, rest, frame);
    if (!e)
        return NULL;
    if (inner->is_int && !rest.is_int)
        return GM_REFUSE_NULL(
            l, infix->span, "draw the int, and name the real with let",
            "an int distribution is shifted and scaled by ints only, and not divided");
    ir->here = infix->span;
    if (is_sum)
        return affine(l, e, gm_int(ir, joiner == GM_BY_SUB ? -1 : 1), inner);
    if (joiner != GM_BY_DIV)
        return affine(l, gm_int(ir, 0), e, inner);
    if (inner->kind == GM_LAW_FAMILY && inner->spelling.family->reciprocal)
        return gm_law_keep(l->ir, inner->spelling.family->reciprocal(ir, *inner, e));
    return GM_REFUSE_NULL(l, infix->parts.items[at]->span,
                          "draw it as a var, and name the quotient with let",
                          "only chi_square(...) and gamma(...) can be divisors");
}

static const struct gm_law *lower(struct gm_lowering *l, const struct gm_node *node,
                                  struct gm_law_frame *frame)
{
    if (node->kind == GM_NODE_WITHIN)
        return lower_within(l, node, frame);
    if (!gm_is_distribution(node))
        return gm_lower(l, node).body
                   ? GM_REFUSE_NULL(l, node->span, "for one certain value write point(v)",
                                    "a distribution is needed here, but this is a value")
                   : NULL;
    if (node->kind == GM_NODE_IF)
        return lower_choice(l, node, frame);
    if (node->kind == GM_NODE_INFIX)
        return lower_arithmetic(l, node, frame);
    if (node->function)
        return lower_own(l, node, frame);
    if (node->kind == GM_NODE_CALL)
        return (gm_is_family(node->name) ? gm_lower_family : lower_density)(l, node, frame);
    const struct gm_law *inner = lower_operand(l, node->parts.items[0], frame);
    l->ir->here = node->span;
    return inner ? affine(l, gm_int(l->ir, 0), gm_int(l->ir, -1), inner) : NULL;
}

const struct gm_law *gm_lower_law(struct gm_lowering *l, const struct gm_node *node,
                                  struct gm_law_frame *frame)
{
    const struct gm_law *law = lower(l, node, frame);
    if (law && law->rank && frame->first_array)
        return GM_REFUSE_NULL(l, frame->first_array->span, NULL,
                              "this must be a scalar, since the distribution gives a whole array");
    l->ir->here = node->span;
    return law;
}

bool gm_law_fills(struct gm_lowering *l, const struct gm_law *law, const struct gm_law_frame *frame)
{
    return law->rank == 0 || law->rank == frame->shape.rank ||
           gm_refuse(l, law->span,
                     frame->shape.rank ? "index the other dimensions, as in theta[d, :]" : NULL,
                     "this distribution gives %s, but %s is %s",
                     law->rank == 1 ? "a vector" : "a matrix", frame->subject,
                     gm_shape_text(l, &frame->shape));
}
