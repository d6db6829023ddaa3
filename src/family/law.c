/* The walks over a law: shifts, truncations, choices and densities, down to its families. */
#include "family/law_parts.h"
#include "ir/stand_by.h"

#include <float.h>
#include <math.h>

/* What a walk builds: a draw, a log density, the log probability between the use's ends, or the log
 * of the mass that the truncations keep. The middle two are not yet divided by that mass. */
enum job { DRAW, LOG_DENSITY, LOG_MASS, LOG_KEPT };

/* `x` is the value of a density, or the start of a slice step. */
static const struct gm_expr *build(enum job job, struct gm_use use, const struct gm_law *law,
                                   const struct gm_expr *x);

static struct gm_ends own_ends(const struct gm_law *law)
{
    return (struct gm_ends){law->lo, law->hi};
}

/* One plain draw is tried, and the scalar code draws anew if it falls outside. */
static const struct gm_expr *draw_by_rejection(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    struct gm_use whole = *use;
    whole.ends = gm_ends_of(ir, NULL, NULL);
    const struct gm_expr *x = use->law->rank ? NULL : use->law->spelling.family->draw_form(&whole);
    if (!x)
        return NULL;
    /* Half of the reals that round to an end lie outside it. The scalar code explains a failure. */
    const enum gm_op below = use->law->is_int ? GM_LE : GM_LT;
    /* A draw that underflowed has been raised to DBL_MIN, so none tells of an end below that. */
    const struct gm_expr *lo = use->ends.lo;
    if (!use->law->is_int)
        lo = gm_select(ir, gm_is_between(ir, DBL_TRUE_MIN, lo, DBL_MIN), gm_real(ir, INFINITY), lo);
    const struct gm_expr *is_inside =
        gm_both(ir, gm_binary(ir, below, lo, x), gm_binary(ir, below, x, use->ends.hi));
    return gm_draw_or_call(use, gm_else(ir, is_inside, gm_int(ir, 0)), x);
}

static const struct gm_expr *family_draw(const struct gm_use *use)
{
    const struct gm_family *family = use->law->spelling.family;
    const struct gm_expr *draw = NULL;
    if (family->draw_form && (!gm_is_bounded(use->ends) || family->moved || !family->draw))
        draw = family->draw_form(use);
    else if (family->draw_form)
        draw = draw_by_rejection(use);
    return draw ? draw : gm_call_draw(use);
}

static const struct gm_expr *density_or_call(const struct gm_use *use, struct gm_density form,
                                             const struct gm_expr *x)
{
    if (!form.holds || gm_equals(form.holds, 1))
        return form.log_density;
    const struct gm_use elsewhere = gm_use_unless(use, form.holds);
    return gm_select(use->ir, form.holds, form.log_density, gm_call_log_density(&elsewhere, x));
}

struct gm_density gm_series_or_call(const struct gm_use *use, struct gm_density series,
                                    const struct gm_expr *x)
{
    struct gm_use needed = *use;
    needed.is_needed = true;
    return (struct gm_density){.log_density = density_or_call(&needed, series, x)};
}

struct gm_density gm_form_or_spare(const struct gm_use *use, struct gm_density form,
                                   const struct gm_expr *spare, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_use elsewhere = gm_use_unless(use, form.holds);
    const struct gm_use failing = gm_use_if(&elsewhere, gm_unary(ir, GM_FAILS, spare));
    return (struct gm_density){.log_density =
                                   gm_select(ir, form.holds, form.log_density,
                                             gm_else(ir, spare, gm_call_log_density(&failing, x)))};
}

static const struct gm_expr *build_family(enum job job, const struct gm_use *use,
                                          const struct gm_expr *x)
{
    const struct gm_family *family = use->law->spelling.family;
    if (job == DRAW)
        return family_draw(use);
    if (job != LOG_DENSITY)
        return family->mass_form ? family->mass_form(use) : gm_call_log_mass(use);
    if (!family->density_form)
        return gm_call_log_density(use, x);
    return density_or_call(use, family->density_form(use, x), x);
}

/* An affine law's scale, or NaN if it is 0. */
static const struct gm_expr *checked_scale(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *scale = use->law->scale;
    if (scale->lo > 0 || scale->hi < 0)
        return scale;
    return gm_require(ir, scale, scale, GM_SCALED_BY_ZERO);
}

/* A window (see truncation.h) is a real law with its shifts and scales made one, and its
 * truncations made one range of the result. The scalar code then works from that range's own ends,
 * and loses no digits far in a tail or in a narrow range. */
static bool has_window(const struct gm_law *law)
{
    if (law->inner)
        return has_window(law->inner) && (!law->other || has_window(law->other));
    return law->kind == GM_LAW_FAMILY && !law->is_int && law->spelling.family->draw;
}

struct gm_ends gm_moved_ends(const struct gm_use *use, struct gm_affine_map move)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *lo = gm_moved(ir, move, use->law->lo),
                         *hi = gm_moved(ir, move, use->law->hi);
    return gm_ends_meet(ir, use->ends, gm_ends_scaled(ir, lo, hi, move.scale));
}

/* The answer for `law` after `move`, truncated to the use's ends and normalised. */
static const struct gm_expr *window(struct gm_use use, const struct gm_law *law,
                                    struct gm_affine_map move, struct gm_question question)
{
    struct gm_ir *ir = use.ir;
    const struct gm_span outer = gm_enter_span(ir, law->span);
    const struct gm_expr *result;
    use.law = law;
    if (law->kind == GM_LAW_AFFINE) {
        const struct gm_affine_map inner = {
            gm_moved(ir, move, gm_within(ir, law->shift, -DBL_MAX, DBL_MAX)),
            gm_mul(ir, move.scale, checked_scale(&use))};
        result = window(use, law->inner, inner, question);
    } else if (law->kind == GM_LAW_TRUNCATED) {
        use.ends = gm_moved_ends(&use, move);
        result = window(use, law->inner, move, question);
    } else if (law->kind == GM_LAW_CHOICE) {
        const struct gm_expr *a =
            window(gm_use_if(&use, law->condition), law->inner, move, question);
        const struct gm_expr *b =
            window(gm_use_if(&use, gm_not(ir, law->condition)), law->other, move, question);
        result = gm_select(ir, law->condition, a, b);
    } else if (question.count == 0 && law->spelling.family->moved) {
        struct gm_law moved = *law;
        moved.spelling = gm_plain_spelling(law->spelling.family);
        law->spelling.family->moved(&use, move, moved.params);
        use.law = &moved;
        result = family_draw(&use);
    } else {
        result = gm_call_window(&use, move, question);
    }
    ir->here = outer;
    return result;
}

static const struct gm_expr *ask_window(const struct gm_use *use, struct gm_question question)
{
    return window(*use, use->law, (struct gm_affine_map){gm_real(use->ir, 0), gm_real(use->ir, 1)},
                  question);
}

/* The value of the inner law that an affine one makes into `x`. */
static const struct gm_expr *unmoved(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *shift = gm_within(ir, use->law->shift, -DBL_MAX, DBL_MAX);
    const struct gm_expr *scale = gm_within(ir, checked_scale(use), -DBL_MAX, DBL_MAX);
    return gm_equals(scale, 1) ? gm_sub(ir, x, shift) : gm_div(ir, gm_sub(ir, x, shift), scale);
}

static struct gm_use inside_affine(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    struct gm_use inner = *use;
    if (!gm_is_bounded(use->ends))
        return inner;
    const struct gm_expr *lo = unmoved(use, use->ends.lo), *hi = unmoved(use, use->ends.hi);
    inner.ends = gm_ends_scaled(ir, lo, hi, use->law->scale);
    return inner;
}

static const struct gm_expr *draw_affine(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_law *law = use->law;
    if (gm_is_bounded(use->ends) && has_window(law))
        return ask_window(use, (struct gm_question){0});
    const struct gm_expr *inner = build(DRAW, inside_affine(use), law->inner, NULL);
    const struct gm_expr *scaled = gm_mul(ir, inner, checked_scale(use));
    /* A draw that was moved off 0 stays off it. */
    if (inner->lo > 0 && scaled->lo == 0)
        scaled = gm_clamp(ir, scaled, DBL_MIN, INFINITY);
    const struct gm_expr *moved = gm_add(ir, law->shift, scaled);
    return law->is_int ? moved : gm_ends_clamp(ir, use->ends, moved);
}

static const struct gm_expr *build_affine(enum job job, const struct gm_use *use,
                                          const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_law *law = use->law;
    if (job == DRAW)
        return draw_affine(use);
    if (job != LOG_DENSITY)
        return build(job, inside_affine(use), law->inner, NULL);
    const struct gm_expr *inner = build(job, *use, law->inner, unmoved(use, x));
    if (law->is_int || gm_equals(law->scale, 1))
        return inner;
    const struct gm_expr *stretch = gm_log_of(ir, gm_unary(ir, GM_ABS, law->scale));
    return gm_sub(ir, inner,
                  gm_select(ir, gm_law_is_point(ir, law->inner), gm_real(ir, 0), stretch));
}

static const struct gm_expr *build_choice(enum job job, const struct gm_use *use,
                                          const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_law *law = use->law;
    const struct gm_expr *a = build(job, gm_use_if(use, law->condition), law->inner, x);
    const struct gm_expr *b = build(job, gm_use_if(use, gm_not(ir, law->condition)), law->other, x);
    if (!gm_is_row(a))
        return gm_select(ir, law->condition, a, b);
    const struct gm_loop elements = gm_loop_of(gm_index_new(ir, "i", 1, (double)a->size));
    const struct gm_expr *position = gm_loop_position(ir, &elements);
    return gm_row(
        ir, &elements,
        gm_select(ir, law->condition, gm_pick(ir, a, position), gm_pick(ir, b, position)));
}

/* A log density as the sum of the terms that hold its candidate, and of those that do not. */
struct terms {
    const struct gm_expr *varying, *constant; /* either may be NULL */
};

static const struct gm_expr *plus_or_minus(struct gm_ir *ir, enum gm_op op, const struct gm_expr *a,
                                           const struct gm_expr *b)
{
    if (!b)
        return a;
    return a ? gm_binary(ir, op, a, b) : op == GM_ADD ? b : gm_negate(ir, b);
}

static struct terms split_terms(struct gm_ir *ir, const struct gm_expr *e,
                                const struct gm_index *candidate, int *visits_left)
{
    if (!gm_uses_index(e, candidate))
        return (struct terms){NULL, e};
    const struct terms whole = {e, NULL};
    const struct gm_expr *const *args = e->args;
    if (--*visits_left < 0 || e->is_int)
        return whole;
    if (e->op == GM_ADD || e->op == GM_SUB) {
        const struct terms a = split_terms(ir, args[0], candidate, visits_left);
        const struct terms b = split_terms(ir, args[1], candidate, visits_left);
        return a.constant || b.constant
                   ? (struct terms){plus_or_minus(ir, e->op, a.varying, b.varying),
                                    plus_or_minus(ir, e->op, a.constant, b.constant)}
                   : whole;
    }
    if (e->op == GM_SELECT && gm_rare_branch(e) == 2 && !gm_uses_index(args[0], candidate)) {
        const struct terms usual = split_terms(ir, args[1], candidate, visits_left);
        return usual.varying && usual.constant
                   ? (struct terms){gm_select(ir, args[0], usual.varying, args[2]),
                                    gm_select(ir, args[0], usual.constant, gm_real(ir, 0))}
                   : whole;
    }
    /* These are linear in one argument, if the candidate is in no other. */
    const int linear = e->op == GM_MUL && gm_uses_index(args[1], candidate);
    if (e->op != GM_MUL && e->op != GM_DIV && e->op != GM_SUM)
        return whole;
    const struct gm_expr *varying[3], *constant[3];
    for (int i = 0; i < e->arg_count; i++) {
        if (i != linear && gm_uses_index(args[i], candidate))
            return whole;
        varying[i] = constant[i] = args[i];
    }
    const struct terms inner = split_terms(ir, args[linear], candidate, visits_left);
    varying[linear] = inner.varying;
    constant[linear] = inner.constant;
    return inner.constant ? (struct terms){gm_remake(ir, e, varying), gm_remake(ir, e, constant)}
                          : whole;
}

/* A huge constant would swallow the terms that matter, so only a test that it is finite stays. */
static const struct gm_expr *without_constant(struct gm_ir *ir, const struct gm_law *law)
{
    int visits_left = 1000;
    const struct terms terms = split_terms(ir, law->log_density, law->candidate, &visits_left);
    if (!terms.varying || !terms.constant)
        return law->log_density;
    const struct gm_expr *is_finite =
        gm_binary(ir, GM_LT, gm_unary(ir, GM_ABS, terms.constant), gm_real(ir, INFINITY));
    return gm_add(ir, terms.varying, gm_select(ir, is_finite, gm_real(ir, 0), terms.constant));
}

static const struct gm_expr *or_impossible(struct gm_ir *ir, const struct gm_law *law,
                                           const struct gm_expr *log_density)
{
    return law->is_of_terms ? gm_else(ir, log_density, gm_real(ir, -INFINITY)) : log_density;
}

static const struct gm_expr *build_density(enum job job, const struct gm_use *use,
                                           const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_law *law = use->law;
    const struct gm_index *candidate = law->candidate;
    const struct gm_expr *log_density =
        or_impossible(ir, law, job == DRAW ? without_constant(ir, law) : law->log_density);
    if (job != DRAW && law->rank) {
        const struct gm_expr *is_inside = gm_all_between(ir, law, own_ends(law), x);
        return gm_only_if(ir, is_inside, gm_substitute_row(ir, log_density, candidate, x));
    }
    if (job != DRAW) {
        const struct gm_expr *inside = gm_within(ir, x, candidate->first, candidate->last);
        return gm_only_if(
            ir, gm_both(ir, gm_lies_in(ir, x, candidate), gm_ends_have(ir, own_ends(law), x)),
            gm_substitute_index(ir, log_density, candidate, inside));
    }
    if (law->proposal)
        return gm_metropolis_draw(use, log_density, x);
    struct gm_use bounded = *use;
    bounded.ends = gm_ends_meet(ir, use->ends, own_ends(law));
    if (gm_law_is_move(law))
        return gm_slice_draw(&bounded, log_density, x ? x : gm_real(ir, NAN));
    const struct gm_expr *is_inside = gm_ends_have(ir, bounded.ends, gm_index_value(ir, candidate));
    return gm_choose(ir, GM_CHOOSE_LOG, use->loop, candidate,
                     gm_only_if(ir, is_inside, log_density));
}

static const struct gm_expr *build_kind(enum job job, const struct gm_use *use,
                                        const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    if (job == LOG_KEPT && gm_law_is_leaf(use->law) &&
        !(gm_is_bounded(use->ends) && gm_law_is_normalised(use->law)))
        return gm_real(ir, 0);
    if (job == LOG_DENSITY && use->law->is_int && use->law->rank == 0 && !x->is_int) {
        const struct gm_expr *whole =
            gm_unary(ir, GM_FLOOR, gm_clamp(ir, x, -GM_MAX_INT, GM_MAX_INT));
        return gm_only_if(ir, gm_binary(ir, GM_EQ, whole, x), build_kind(job, use, whole));
    }
    switch (use->law->kind) {
    case GM_LAW_AFFINE:
        return build_affine(job, use, x);
    case GM_LAW_TRUNCATED:
        if (job == LOG_DENSITY)
            return gm_only_if(ir, gm_ends_have(ir, own_ends(use->law), x),
                              build(job, *use, use->law->inner, x));
        struct gm_use inner = *use;
        inner.ends = gm_ends_meet(ir, use->ends, own_ends(use->law));
        return build(job, inner, use->law->inner, x);
    case GM_LAW_CHOICE:
        return build_choice(job, use, x);
    case GM_LAW_DENSITY:
        return build_density(job, use, x);
    default:
        return build_family(job, use, x);
    }
}

static const struct gm_expr *build(enum job job, struct gm_use use, const struct gm_law *law,
                                   const struct gm_expr *x)
{
    const struct gm_span outer = gm_enter_span(use.ir, law->span);
    use.law = law;
    const struct gm_expr *result = build_kind(job, &use, x);
    use.ir->here = outer;
    return result;
}

struct gm_use gm_whole_use(struct gm_ir *ir, const struct gm_loop *loop)
{
    return (struct gm_use){
        .ir = ir, .loop = loop, .taken = gm_int(ir, 1), .ends = gm_ends_of(ir, NULL, NULL)};
}

/* Where the log of the mass kept is below this, the range may be so narrow or so far out that its
 * ends, or the difference of two logs, would lose digits. A tail of the whole line is never narrow.
 */
static double little_mass(const struct gm_law *law)
{
    const struct gm_law *inner = law->inner;
    const bool is_tail = law->kind == GM_LAW_TRUNCATED && inner->kind == GM_LAW_FAMILY &&
                         !inner->spelling.family->support && !inner->spelling.family->is_positive &&
                         (gm_equals(law->lo, -INFINITY) || gm_equals(law->hi, INFINITY));
    return is_tail ? -2000 : -16;
}

/* `log_weight` is the answer to `question` before it is divided by the mass kept. */
static const struct gm_expr *normalised(struct gm_ir *ir, const struct gm_law *law,
                                        const struct gm_expr *log_weight,
                                        struct gm_question question)
{
    struct gm_use use = gm_whole_use(ir, NULL);
    use.law = gm_law_merged(ir, law);
    const struct gm_expr *kept = build(LOG_KEPT, use, use.law, NULL);
    const struct gm_expr *plain =
        gm_sub(ir, log_weight,
               gm_require(ir, gm_binary(ir, GM_LT, gm_real(ir, -INFINITY), kept), kept,
                          "the distribution has no probability between the bounds of within"));
    if (gm_equals(kept, 0) || !has_window(use.law) || !gm_law_is_normalised(use.law))
        return plain;
    use.taken = gm_binary(ir, GM_LT, kept, gm_real(ir, little_mass(use.law)));
    return gm_select(ir, use.taken, ask_window(&use, question), plain);
}

const struct gm_expr *gm_law_draw(struct gm_ir *ir, const struct gm_law *law,
                                  const struct gm_loop *loop, const struct gm_expr *current)
{
    return build(DRAW, gm_whole_use(ir, loop), gm_law_merged(ir, law), current);
}

struct gm_update gm_law_update_with_fate(struct gm_ir *ir, const struct gm_law *law,
                                         const struct gm_loop *loop, const struct gm_place *target,
                                         const struct gm_expr **fate)
{
    struct gm_use use = gm_whole_use(ir, loop);
    use.fate = fate;
    const struct gm_expr *current =
        gm_law_is_move(law) ? gm_row_over(ir, &target->slice, gm_place_load(ir, target)) : NULL;
    const struct gm_expr *value = build(DRAW, use, gm_law_merged(ir, law), current);
    if (gm_is_row(value))
        value = gm_pick(ir, value, gm_loop_position(ir, &target->slice));
    return (struct gm_update){.target = *target, .value = value, .law = law, .span = law->span};
}

struct gm_update gm_law_update(struct gm_ir *ir, const struct gm_law *law,
                               const struct gm_loop *loop, const struct gm_place *target)
{
    return gm_law_update_with_fate(ir, law, loop, target, NULL);
}

const struct gm_expr *gm_law_log_density(struct gm_ir *ir, const struct gm_law *law,
                                         const struct gm_expr *value)
{
    return normalised(ir, law, gm_law_log_weight(ir, law, value), (struct gm_question){1, {value}});
}

const struct gm_expr *gm_law_log_weight(struct gm_ir *ir, const struct gm_law *law,
                                        const struct gm_expr *value)
{
    return build(LOG_DENSITY, gm_whole_use(ir, NULL), gm_law_merged(ir, law), value);
}

const struct gm_expr *gm_law_log_mass(struct gm_ir *ir, const struct gm_law *law,
                                      const struct gm_expr *lo, const struct gm_expr *hi)
{
    struct gm_use use = gm_whole_use(ir, NULL);
    use.ends = gm_ends_of(ir, lo, hi);
    return normalised(ir, law, build(LOG_MASS, use, gm_law_merged(ir, law), NULL),
                      (struct gm_question){2, {use.ends.lo, use.ends.hi}});
}
