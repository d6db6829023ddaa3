#include "move/lines.h"

#include "family/law.h"
#include "ir/mover.h"
#include "ir/rewrite.h"
#include "optimise/evaluate.h"
#include "optimise/reads.h"

#include <float.h>
#include <math.h>

enum { MOST_READS = 1 << 22 };

bool gm_obstruct(struct gm_obstacle *obstacle, const struct gm_array *variable, struct gm_span span,
                 const char *why)
{
    *obstacle = (struct gm_obstacle){variable, span, why};
    return false;
}

/* An end of a real family's support is a constant or one of its parameters, and unlike values for
 * those show which. */
static struct gm_ends family_ends(struct gm_ir *ir, const struct gm_law *law)
{
    static const double probes[GM_MAX_PARAMS] = {2, 3, 5, 7};
    const struct gm_range range = gm_family_support(law->spelling.family, probes);
    struct gm_ends ends = {gm_real(ir, range.lo), gm_real(ir, range.hi)};
    for (int i = 0; i < gm_param_count(law->spelling); i++) {
        ends.lo = range.lo == probes[i] ? law->params[i] : ends.lo;
        ends.hi = range.hi == probes[i] ? law->params[i] : ends.hi;
    }
    return ends;
}

/* An infinite end stays one, whatever the scale is. */
static const struct gm_expr *moved_end(struct gm_ir *ir, const struct gm_law *law,
                                       const struct gm_expr *end)
{
    if (end->op != GM_CONSTANT || !isinf(end->value))
        return gm_equals(end, 0)
                   ? law->shift
                   : gm_moved(ir, (struct gm_affine_map){law->shift, law->scale}, end);
    return gm_select(ir, gm_binary(ir, GM_LT, law->scale, gm_real(ir, 0)), gm_real(ir, -end->value),
                     end);
}

struct gm_ends gm_law_ends(struct gm_ir *ir, const struct gm_law *law)
{
    if (law->kind == GM_LAW_FAMILY)
        return family_ends(ir, law);
    if (law->kind == GM_LAW_DENSITY)
        return gm_ends_of(ir, law->lo, law->hi);
    const struct gm_ends inner = gm_law_ends(ir, law->inner);
    if (law->kind == GM_LAW_TRUNCATED)
        return gm_ends_meet(ir, inner, gm_ends_of(ir, law->lo, law->hi));
    if (law->kind == GM_LAW_AFFINE)
        return gm_is_bounded(inner) ? gm_ends_scaled(ir, moved_end(ir, law, inner.lo),
                                                     moved_end(ir, law, inner.hi), law->scale)
                                    : inner;
    const struct gm_ends other = gm_law_ends(ir, law->other);
    return (struct gm_ends){
        inner.lo == other.lo ? inner.lo : gm_select(ir, law->condition, inner.lo, other.lo),
        inner.hi == other.hi ? inner.hi : gm_select(ir, law->condition, inner.hi, other.hi)};
}

const struct gm_moved *gm_member_on_left(struct gm_ir *ir, const struct gm_joint_term *term,
                                         const struct gm_moved *members, size_t count)
{
    const struct gm_place place = term->place;
    for (const struct gm_moved *member = members; member < members + count; member++) {
        if (member->variable != place.array)
            continue;
        const double *elements = gm_place_numbers(ir, &place, &term->loop);
        for (size_t i = 0; i < gm_loop_size(&term->loop) * gm_loop_size(&place.slice); i++)
            if (isnan(elements[i]) || !member->is_moved[(size_t)elements[i]])
                return NULL;
        return member;
    }
    return NULL;
}

/* One line, seen from the elements of its variable. */
struct line {
    struct gm_mover mover;
    const struct gm_expr *has; /* whether the element is on it */
    size_t count;              /* of the moved elements that are */
};

static struct line line_of(struct gm_ir *ir, const struct gm_joint_term *term,
                           const struct gm_moved *member, const struct gm_loop *loop)
{
    const struct gm_place place = term->place;
    const size_t size = member->variable->size, width = gm_loop_size(&place.slice);
    const double *elements = gm_place_numbers(ir, &place, &term->loop);
    uint32_t *points = GM_NEW(ir->arena, uint32_t, size), *has = GM_NEW(ir->arena, uint32_t, size);
    size_t count = 0;
    for (size_t i = 0; i < gm_loop_size(&term->loop) * width; i++) {
        if (isnan(elements[i]))
            continue;
        const size_t element = (size_t)elements[i];
        count += member->is_moved[element] && !has[element];
        points[element] = (uint32_t)(i / width);
        has[element] = 1;
    }
    return (struct line){gm_mover_of(ir, &term->loop, loop, points, 1),
                         count == member->count ? gm_int(ir, 1) : gm_numbered(ir, loop, has, 1, 0),
                         count};
}

static const struct gm_expr *on_line(struct line *line, const struct gm_expr *e,
                                     const struct gm_expr *elsewhere)
{
    if (e->op == GM_CONSTANT && gm_equals(elsewhere, e->value))
        return elsewhere;
    return gm_select(line->mover.rewriter.ir, line->has, gm_move_expr(&line->mover, e), elsewhere);
}

static bool reads_nothing(const struct gm_lists *reads, size_t point)
{
    return reads->start[point] == reads->start[point + 1];
}

/* A scale may not read its own variable. Where `mean` reads only elements whose means do not, as in
 * a multivariate normal written arm by arm, their means stand for them. The other elements are
 * taken off the line. NULL if those are most of it, as in a series. */
static const struct gm_expr *unchained(struct gm_ir *ir, const struct gm_expr *mean,
                                       const struct gm_array *variable, struct line *line)
{
    const struct gm_loop *loop = &line->mover.over;
    const uint32_t *points = line->mover.points;
    const struct gm_lists reads =
        gm_reads_of(ir, &(struct gm_exprs){&mean, 1, 1}, &line->mover.from, variable, MOST_READS);
    const double *has = gm_evaluate_over(ir, loop, line->has);
    uint32_t *is_kept = GM_NEW(ir->arena, uint32_t, variable->size);
    size_t count = 0;
    for (size_t e = 0; !reads.is_dense && e < variable->size; e++) {
        is_kept[e] = has[e] != 0;
        for (size_t i = reads.start[points[e]]; i < reads.start[points[e] + 1]; i++)
            is_kept[e] &= has[reads.item[i]] != 0 && reads_nothing(&reads, points[reads.item[i]]);
        count += is_kept[e];
    }
    if (2 * count <= line->count)
        return NULL;
    line->has = gm_numbered(ir, loop, is_kept, 1, 0);
    const struct gm_place whole = gm_place_whole(ir, variable);
    const struct gm_expr *first =
        gm_move_expr(&line->mover, gm_assume(ir, mean, &whole, gm_real(ir, 0)));
    return gm_assume(ir, mean, &whole, gm_substitute(ir, first, loop, whole.index));
}

bool gm_is_normal_line(const struct gm_joint_term *term, const struct gm_array *variable)
{
    const struct gm_law *law = term->law;
    return term->place.array == variable && law->kind == GM_LAW_FAMILY &&
           law->spelling.family == &gm_normal_family &&
           !gm_set_has(law->params[1]->variables, variable->id);
}

static const struct gm_expr *precision_of(struct gm_ir *ir, const struct gm_law *normal)
{
    const struct gm_expr *spread = normal->params[1];
    const enum gm_conversion how = normal->spelling.params[1].conversion;
    if (how == GM_AS_IS)
        spread = gm_mul(ir, gm_mul(ir, spread, gm_real(ir, 1)), spread);
    return how == GM_AS_INVERSE_SQRT ? spread : gm_div(ir, gm_real(ir, 1), spread);
}

static void add_effects(struct gm_ir *ir, const struct gm_law *law, const struct gm_array *variable,
                        struct line *line, struct gm_own_lines *own)
{
    const struct gm_expr *mean = law->params[0];
    if (gm_is_fixed(law->params[1]))
        return;
    if (gm_set_has(mean->variables, variable->id))
        mean = unchained(ir, mean, variable, line);
    if (!mean || gm_set_has(mean->variables, variable->id))
        return;
    own->mean = on_line(line, mean, own->mean ? own->mean : gm_real(ir, 0));
    own->precision =
        on_line(line, precision_of(ir, law), own->precision ? own->precision : gm_real(ir, 1));
}

static bool is_affine(struct gm_ir *ir, const struct gm_expr *e, uint32_t id, struct gm_map *seen)
{
    if (!gm_set_has(e->variables, id) || !gm_map_visit(ir->arena, seen, e))
        return true;
    if (e->op == GM_LOAD)
        return e->array->id == id && gm_is_fixed(gm_join(ir, e->arg_count, e->args));
    const bool is_choice = e->op == GM_SELECT || e->op == GM_REQUIRE;
    if (!is_choice && !gm_is_add_or_sub(e->op) && e->op != GM_MUL && e->op != GM_DIV &&
        e->op != GM_SUM)
        return false;
    const bool first = gm_set_has(e->args[0]->variables, id),
               second = gm_set_has(e->args[1]->variables, id);
    if ((is_choice && first) || (e->op == GM_DIV && second) || (e->op == GM_MUL && first && second))
        return false;
    for (int i = 0; i < e->arg_count; i++)
        if (!is_affine(ir, e->args[i], id, seen))
            return false;
    return true;
}

/* 0 unless `mean`, over `loop`, is that of a series. */
static int count_lags(struct gm_ir *ir, const struct gm_expr *mean, const struct gm_loop *loop,
                      const struct gm_moved *member)
{
    const struct gm_array *variable = member->variable;
    if (member->count < variable->size || !gm_set_has(mean->variables, variable->id) ||
        !is_affine(ir, gm_expand_reading(ir, mean, gm_set_of(ir->arena, variable->id)),
                   variable->id, &(struct gm_map){0}))
        return 0;
    const struct gm_lists reads =
        gm_reads_of(ir, &(struct gm_exprs){&mean, 1, 1}, loop, variable, MOST_READS);
    size_t lags = 0;
    for (size_t e = 0; !reads.is_dense && e < variable->size; e++)
        for (size_t i = reads.start[e]; i < reads.start[e + 1]; i++) {
            if (reads.item[i] >= e || e - reads.item[i] > GM_MOST_LAGS)
                return 0;
            lags = e - reads.item[i] > lags ? e - reads.item[i] : lags;
        }
    return (int)lags;
}

static bool has_family(const struct gm_law *law, bool (*is_it)(const struct gm_family *))
{
    if (law->kind == GM_LAW_FAMILY)
        return is_it(law->spelling.family);
    return (law->inner && has_family(law->inner, is_it)) ||
           (law->other && has_family(law->other, is_it));
}

static bool is_of_shares(const struct gm_family *family)
{
    return family->rank == 1 && family->powers[GM_AT_ZERO].factor != 0;
}

static bool is_of_matrices(const struct gm_family *family)
{
    return family->rank == 2;
}

static bool is_of_atoms(const struct gm_family *family)
{
    return family->is_int || family->is_point;
}

/* Whether each point of the line has the whole of the last dimensions, and moves either all of that
 * or none. A weight of 0 would hold an element still. */
static bool is_plainly_tied(struct gm_ir *ir, const struct gm_joint_term *term,
                            const struct gm_moved *member)
{
    const struct gm_place place = term->place;
    const struct gm_law *law = term->law;
    const size_t width = gm_loop_size(&place.slice), count = gm_loop_size(&term->loop) * width;
    const double *elements = gm_place_numbers(ir, &place, &term->loop);
    if (law->kind != GM_LAW_FAMILY ||
        (law->rank == 1 && (width < 2 || (gm_is_fixed(law->params[0]) && law->params[0]->lo <= 0))))
        return false;
    for (int d = place.array->rank - law->rank; d < place.array->rank; d++)
        if (place.array->extent[d] != law->dimension)
            return false;
    for (size_t i = 0; i < count; i++) {
        const double first = elements[i - i % width];
        if (fmod(first, (double)width) != 0 || elements[i] != first + (double)(i % width) ||
            member->is_moved[(size_t)elements[i]] != member->is_moved[(size_t)first])
            return false;
    }
    return true;
}

/* For a variable that has no line of its own: the constant ends that all its conditionals keep to.
 */
static struct gm_ends ends_of_conditionals(const struct gm_model *model,
                                           const struct gm_array *variable)
{
    double lo = INFINITY, hi = -INFINITY;
    for (size_t c = 0; c < model->conditionals.count; c++) {
        const struct gm_conditional *conditional = &model->conditionals.items[c];
        if (conditional->target.array != variable)
            continue;
        if (conditional->law->rank || conditional->is_transition)
            return gm_ends_of(model->ir, NULL, NULL);
        const struct gm_ends ends = gm_law_ends(model->ir, conditional->law);
        lo = fmin(lo, ends.lo->op == GM_CONSTANT ? ends.lo->value : -INFINITY);
        hi = fmax(hi, ends.hi->op == GM_CONSTANT ? ends.hi->value : INFINITY);
    }
    return lo < hi ? (struct gm_ends){gm_real(model->ir, lo), gm_real(model->ir, hi)}
                   : gm_ends_of(model->ir, NULL, NULL);
}

bool gm_read_own_lines(const struct gm_model *model, const struct gm_moved *member,
                       const struct gm_loop *loop, struct gm_own_lines *own,
                       struct gm_obstacle *obstacle)
{
    struct gm_ir *ir = model->ir;
    const struct gm_array *variable = member->variable;
    *own = (struct gm_own_lines){
        .ends = {gm_real(ir, variable->lo > -DBL_MAX ? variable->lo : -INFINITY),
                 gm_real(ir, variable->hi < DBL_MAX ? variable->hi : INFINITY)}};
    size_t tied = 0;
    bool has_line = false;
    /* An element on no normal line is left to the evidence. */
    struct gm_own_lines series = {own->ends, gm_real(ir, 0), .precision = gm_real(ir, 1e-8)};
    for (size_t t = 0; t < model->joint.count; t++) {
        const struct gm_joint_term *term = &model->joint.items[t];
        if (term->place.array != variable)
            continue;
        struct line line = line_of(ir, term, member, loop);
        if (!line.count)
            continue;
        has_line = true;
        if (has_family(term->law, is_of_atoms))
            return gm_obstruct(
                obstacle, variable, term->span,
                gm_format(ir->arena, "a line gives single values of %s a probability of their own",
                          variable->name));
        if (has_family(term->law, is_of_shares) || has_family(term->law, is_of_matrices)) {
            if (!is_plainly_tied(ir, term, member))
                return gm_obstruct(
                    obstacle, variable, term->span,
                    gm_format(ir->arena,
                              "a line ties elements of %s together, and they are not "
                              "its whole rows or matrices, all free to move",
                              variable->name));
            own->tie = term->law->rank == 1 ? GM_SIMPLEX : GM_DEFINITE;
            tied += line.count;
        }
        if (term->law->rank)
            continue;
        const struct gm_ends ends = gm_law_ends(ir, term->law), none = gm_ends_of(ir, NULL, NULL);
        if (gm_set_has(ends.lo->variables, variable->id) ||
            gm_set_has(ends.hi->variables, variable->id))
            return gm_obstruct(obstacle, variable, term->span,
                               gm_format(ir->arena, "the bounds of %s depend on its own elements",
                                         variable->name));
        own->ends = gm_ends_meet(
            ir, own->ends,
            (struct gm_ends){on_line(&line, ends.lo, none.lo), on_line(&line, ends.hi, none.hi)});
        if (!gm_is_normal_line(term, variable))
            continue;
        series.mean = on_line(&line, term->law->params[0], series.mean);
        series.precision = on_line(&line, precision_of(ir, term->law), series.precision);
        add_effects(ir, term->law, variable, &line, own);
    }
    if (!has_line)
        own->ends = gm_ends_meet(ir, own->ends, ends_of_conditionals(model, variable));
    if (gm_is_bounded(own->ends) || own->tie)
        own->mean = own->precision = NULL;
    else if ((series.lags = count_lags(ir, series.mean, loop, member)))
        *own = series;
    return !own->tie || tied == member->count ||
           gm_obstruct(obstacle, variable, variable->span,
                       gm_format(ir->arena, "the elements of %s are not all tied together alike",
                                 variable->name));
}
