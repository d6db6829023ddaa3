/* Makes a law quicker to use: a choice between like laws becomes one law of chosen parameters, so
 * that it takes one draw. */
#include "family/law_parts.h"
#include "family/matrix_params.h"

/* The law with the defaults of its kind in place of NULL. */
static struct gm_law completed(struct gm_ir *ir, struct gm_law law)
{
    const struct gm_ends ends = gm_ends_of(ir, law.lo, law.hi);
    law.lo = ends.lo;
    law.hi = ends.hi;
    law.shift = law.shift ? law.shift : gm_int(ir, 0);
    law.scale = law.scale ? law.scale : gm_int(ir, 1);
    return law;
}

/* `law` as one of `kind`: itself, or inside a shift or a truncation that does nothing. */
static struct gm_law as_kind(struct gm_ir *ir, const struct gm_law *law, enum gm_law_kind kind)
{
    if (law->kind == kind)
        return *law;
    return completed(ir, (struct gm_law){.kind = kind, .is_int = law->is_int, .inner = law});
}

/* The family's law in the spelling that converts nothing, which is its first. */
static struct gm_law plainly_spelt(struct gm_ir *ir, const struct gm_law *law)
{
    struct gm_law plain = *law;
    plain.spelling = gm_plain_spelling(law->spelling.family);
    for (int i = 0; i < gm_param_count(law->spelling); i++)
        plain.params[i] = gm_converted_param(&(struct gm_use){.ir = ir, .law = law}, i);
    return plain;
}

static const struct gm_expr *pick(struct gm_ir *ir, const struct gm_law *choice,
                                  const struct gm_expr *a, const struct gm_expr *b)
{
    if (!gm_is_row(a))
        return gm_select(ir, choice->condition, a, b);
    const struct gm_expr *element =
        gm_select(ir, choice->condition, a->args[0], gm_rename_bound(ir, b, a->loop)->args[0]);
    return gm_remake(ir, a, &element);
}

static const struct gm_law *merge_families(struct gm_ir *ir, const struct gm_law *choice,
                                           const struct gm_law *a, const struct gm_law *b)
{
    /* A chosen matrix would have to be factorised for each draw. */
    if (a->spelling.family != b->spelling.family || a->rank > 0 ||
        (a->spelling.params[0].rank > 0 && a->dimension != b->dimension))
        return NULL;
    const bool is_spelt_alike = a->spelling.params == b->spelling.params;
    struct gm_law merged = is_spelt_alike ? *a : plainly_spelt(ir, a);
    const struct gm_law other = is_spelt_alike ? *b : plainly_spelt(ir, b);
    merged.span = choice->span;
    for (int i = 0; i < gm_param_count(merged.spelling); i++) {
        merged.params[i] = pick(ir, choice, merged.params[i], other.params[i]);
        merged.param_spans[i] = choice->span;
    }
    return gm_law_keep(ir, merged);
}

/* NULL if `a` and `b` are not alike. */
static const struct gm_law *merge(struct gm_ir *ir, const struct gm_law *choice,
                                  const struct gm_law *a, const struct gm_law *b)
{
    if (a->kind == GM_LAW_FAMILY && b->kind == GM_LAW_FAMILY)
        return merge_families(ir, choice, a, b);
    const enum gm_law_kind kind = a->kind == GM_LAW_FAMILY ? b->kind : a->kind;
    if (kind != GM_LAW_AFFINE && kind != GM_LAW_TRUNCATED)
        return NULL;
    struct gm_law merged = as_kind(ir, a, kind);
    const struct gm_law other = as_kind(ir, b, kind);
    merged.inner = merge(ir, choice, merged.inner, other.inner);
    if (!merged.inner)
        return NULL;
    merged.span = choice->span;
    if (kind == GM_LAW_AFFINE) {
        merged.shift = pick(ir, choice, merged.shift, other.shift);
        merged.scale = pick(ir, choice, merged.scale, other.scale);
    } else {
        merged.lo = pick(ir, choice, merged.lo, other.lo);
        merged.hi = pick(ir, choice, merged.hi, other.hi);
    }
    return gm_law_keep(ir, merged);
}

static const struct gm_law *choose(struct gm_ir *ir, const struct gm_law *choice)
{
    if (choice->condition->op == GM_CONSTANT && !choice->condition->may_fail)
        return choice->condition->value != 0 ? choice->inner : choice->other;
    const struct gm_law *merged = merge(ir, choice, choice->inner, choice->other);
    return merged ? merged : gm_law_keep(ir, *choice);
}

/* A point has no density to rescale, and its tolerance goes by the value that the model sees. */
static const struct gm_law *move(struct gm_ir *ir, struct gm_law affine, const struct gm_law *inner)
{
    struct gm_law moved = *inner;
    if (inner->kind == GM_LAW_CHOICE && !gm_equals(gm_law_is_point(ir, inner), 0)) {
        moved.inner = move(ir, affine, inner->inner);
        moved.other = move(ir, affine, inner->other);
    } else if (inner->kind == GM_LAW_FAMILY && inner->spelling.family->is_point) {
        moved.params[0] = gm_add(ir, affine.shift, gm_mul(ir, affine.scale, inner->params[0]));
    } else {
        moved = affine;
        moved.inner = inner;
    }
    return gm_law_keep(ir, moved);
}

/* BUGS has no way to give a covariance but as the inverse of a precision. */
static struct gm_law by_covariance(struct gm_ir *ir, struct gm_law law)
{
    const struct gm_expr *covariance = law.spelling.family == &gm_mvnormal_prec_family
                                           ? gm_written_inverse(ir, law.params[1])
                                           : NULL;
    if (covariance) {
        law.spelling = gm_plain_spelling(&gm_mvnormal_cov_family);
        law.params[1] = covariance;
    }
    return law;
}

const struct gm_law *gm_law_merged(struct gm_ir *ir, const struct gm_law *law)
{
    struct gm_law copy = completed(ir, *law);
    if (gm_law_is_leaf(law))
        return gm_law_keep(ir, by_covariance(ir, copy));
    copy.inner = gm_law_merged(ir, law->inner);
    const struct gm_span outer = gm_build_at(ir, law->span);
    if (law->kind == GM_LAW_CHOICE) {
        copy.other = gm_law_merged(ir, law->other);
        law = choose(ir, &copy);
    } else {
        law = law->kind == GM_LAW_AFFINE ? move(ir, copy, copy.inner) : gm_law_keep(ir, copy);
    }
    ir->here = outer;
    return law;
}
