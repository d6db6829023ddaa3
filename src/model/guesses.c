/* First guesses at the starts: near 0 or 1 where the prior allows that, so that a vague one does no
 * harm, and else a draw from it. Parents come before their children. */
#include "model/derivation.h"

#include "base/components.h"
#include "family/form.h"

#include <math.h>

/* A *tame* value, one near 0 or 1, is the guess unless its log density is this far below that of a
 * draw from the prior. */
static const double implausible = 3;

/* An end of a support beyond this is taken for none. */
static const double as_infinite = 1e300;

enum { FEW_VALUES = 64 };

const struct gm_expr *gm_nearest_to_one(struct gm_ir *ir, const struct gm_array *array)
{
    return gm_int(ir, fmax(array->lo, fmin(1, array->hi)));
}

bool gm_has_few_values(const struct gm_array *array)
{
    return array->is_int && array->hi - array->lo < FEW_VALUES;
}

const struct gm_expr *gm_any_value(const struct gm_use *use, const struct gm_array *array)
{
    struct gm_ir *ir = use->ir;
    return gm_add(ir, gm_int(ir, array->lo - 1),
                  gm_die_noise(use, gm_int(ir, array->hi - array->lo + 1)));
}

void gm_add_store(struct gm_ir *ir, struct gm_steps *steps, const struct gm_loop *loop,
                  struct gm_place target, const struct gm_expr *value)
{
    struct gm_step step = {.loop = *loop};
    GM_PUSH(ir->arena, &step.updates,
            (struct gm_update){target, value, .span = target.array->span});
    if (target.array->size)
        GM_PUSH(ir->arena, steps, step);
}

const struct gm_expr *gm_is_movable(struct gm_derivation *self, const struct gm_place *place)
{
    struct gm_ir *ir = self->b->l.ir;
    const struct gm_symbol *symbol = gm_symbol_of(self->b->scope, place->array->id);
    const struct gm_array *const fixed[] = {symbol->given, symbol->starts};
    const struct gm_expr *is_movable = gm_int(ir, 1);
    for (size_t i = 0; i < GM_COUNT(fixed); i++)
        if (fixed[i])
            is_movable =
                gm_and(ir, is_movable, gm_unary(ir, GM_IS_NA, gm_load(ir, fixed[i], place->index)));
    return is_movable;
}

static const struct gm_expr *log_weight(struct gm_ir *ir, const struct gm_law *law,
                                        const struct gm_expr *x)
{
    return gm_else(ir, gm_law_log_weight(ir, law, x), gm_real(ir, -INFINITY));
}

/* A value of the support, for `u` near 0: near 0 if that is well inside; else about 1 from an end,
 * if the other is far off; else near the middle. */
static const struct gm_expr *tame_value(struct gm_ir *ir, struct gm_range support,
                                        const struct gm_expr *u)
{
    const double lo = support.lo, hi = support.hi;
    if (lo < -1 && hi > 1)
        return u;
    if (hi > as_infinite || (fabs(lo) <= 1 && hi > lo + 4))
        return gm_plus(ir, gm_unary(ir, GM_EXP, u), lo);
    if (lo < -as_infinite)
        return gm_sub(ir, gm_real(ir, hi), gm_unary(ir, GM_EXP, u));
    return gm_located(ir, gm_real(ir, lo), gm_real(ir, hi - lo), gm_unary(ir, GM_INV_LOGIT, u));
}

/* A mean that is not 0 keeps its sign, which may be all that tells two modes apart. */
static const struct gm_expr *near_mean(struct gm_ir *ir, const struct gm_law *law,
                                       const struct gm_expr *u)
{
    const struct gm_expr *mean = law->params[0], *one = gm_real(ir, 1);
    return gm_located(
        ir, mean, gm_select(ir, mean, gm_binary(ir, GM_MIN, gm_unary(ir, GM_ABS, mean), one), one),
        u);
}

static const struct gm_expr *jitter(struct gm_ir *ir, const struct gm_loop *loop,
                                    const struct gm_expr *spread)
{
    return gm_mul(
        ir, spread,
        gm_located(ir, gm_real(ir, -1), gm_real(ir, 2), gm_noise(ir, GM_UNIFORM, loop, NULL)));
}

/* Away from the corners, but with the same zeros. */
static const struct gm_expr *simplex_guess(struct gm_ir *ir, const struct gm_joint_term *term,
                                           const struct gm_expr *draw)
{
    const struct gm_loop *slice = &term->place.slice, other = gm_loop_copy(ir, slice);
    const struct gm_expr *own = gm_pick(ir, draw, gm_loop_position(ir, slice)),
                         *zero = gm_real(ir, 0);
    const struct gm_expr *count =
        gm_reduce_over(ir, GM_SUM, &other,
                       gm_binary(ir, GM_LT, zero, gm_pick(ir, draw, gm_loop_position(ir, &other))));
    return gm_mul(ir, gm_real(ir, 0.5),
                  gm_add(ir, own, gm_div(ir, gm_binary(ir, GM_LT, zero, own), count)));
}

static const struct gm_expr *guess(struct gm_derivation *self, const struct gm_joint_term *term,
                                   const struct gm_expr *spread)
{
    struct gm_ir *ir = self->b->l.ir;
    const struct gm_law *law = term->law;
    const struct gm_range support = gm_line_support(&self->deriver, term->line);
    const struct gm_loop *slice = &term->place.slice, all = gm_loop_join(&term->loop, slice);
    ir->here = term->span;
    const struct gm_expr *draw =
        gm_law_is_normalised(law) ? gm_law_draw(ir, law, &term->loop, NULL) : NULL;
    const struct gm_expr *drawn =
        draw && law->rank ? gm_pick(ir, draw, gm_loop_position(ir, slice)) : draw;
    /* A small `spread` means that earlier guesses have failed. An indicator then starts at 1, which
     * (as alive, or present) most often makes the data possible. */
    if (draw && law->is_int && !law->rank && support.lo == 0 && support.hi == 1)
        return gm_select(ir,
                         gm_and(ir, gm_binary(ir, GM_LT, spread, gm_real(ir, 0.1)),
                                gm_binary(ir, GM_LT, gm_real(ir, -INFINITY),
                                          log_weight(ir, law, gm_int(ir, 1)))),
                         gm_int(ir, 1), draw);
    if (law->is_int || law->rank == 2 || (law->rank && support.lo == 0))
        return draw && !law->is_int && law->rank == 1 ? simplex_guess(ir, term, draw) : drawn;
    const struct gm_expr *tame =
        gm_row_over(ir, slice,
                    law->kind == GM_LAW_FAMILY && law->spelling.family == &gm_normal_family
                        ? near_mean(ir, law, jitter(ir, &all, spread))
                        : tame_value(ir, support, jitter(ir, &all, spread)));
    const struct gm_expr *own = law->rank ? gm_pick(ir, tame, gm_loop_position(ir, slice)) : tame;
    if (!draw)
        return own;
    /* A draw may owe its density to being next to a bound. */
    const struct gm_expr *room = gm_real(ir, 1);
    if (isfinite(support.lo) && !law->rank)
        room = gm_binary(ir, GM_MIN, room,
                         gm_binary(ir, GM_MIN, gm_plus(ir, draw, -support.lo),
                                   gm_sub(ir, gm_real(ir, support.hi), draw)));
    const struct gm_expr *bar =
        gm_plus(ir, gm_add(ir, log_weight(ir, law, draw), gm_log_of(ir, room)),
                -implausible * (double)gm_loop_size(slice));
    return gm_select(
        ir,
        gm_binary(ir, GM_LT, gm_else(ir, bar, gm_real(ir, -INFINITY)), log_weight(ir, law, tame)),
        own, drawn);
}

static void add_guess(struct gm_derivation *self, const struct gm_loop *loop, struct gm_place place,
                      const struct gm_expr *value, struct gm_steps *steps)
{
    struct gm_ir *ir = self->b->l.ir;
    const struct gm_expr *old = gm_place_load(ir, &place);
    const bool reads_itself = gm_set_has(value->variables, place.array->id);
    value = gm_else(ir, gm_within(ir, value, place.array->lo, place.array->hi), old);
    gm_add_store(ir, steps, loop, place, gm_select(ir, gm_is_movable(self, &place), value, old));
    if (place.array->size)
        steps->items[steps->count - 1].in_order = reads_itself;
}

/* For the elements that have no line. A real is then fit to be a scale or a probability. */
static void add_blind_guess(struct gm_derivation *self, const struct gm_array *array,
                            const struct gm_expr *spread, struct gm_steps *steps)
{
    struct gm_ir *ir = self->b->l.ir;
    struct gm_place place = gm_place_whole(ir, array);
    const struct gm_loop loop = place.slice;
    const struct gm_expr *value = gm_nearest_to_one(ir, array);
    place.slice = (struct gm_loop){0};
    if (!array->is_int)
        value = gm_unary(ir, GM_INV_LOGIT, jitter(ir, &loop, spread));
    else if (gm_has_few_values(array))
        value = gm_any_value(&(struct gm_use){.ir = ir, .loop = &loop}, array);
    add_guess(self, &loop, place, value, steps);
}

static bool is_guessed(const struct gm_derivation *self, const struct gm_array *array)
{
    const struct gm_symbol *symbol =
        array && array->kind == GM_VARIABLE ? gm_symbol_of(self->b->scope, array->id) : NULL;
    return symbol && symbol->lacks_start && !symbol->is_read_as_given &&
           !(symbol->starts && !symbol->starts->has_nan);
}

void gm_add_guesses(struct gm_derivation *self, const struct gm_expr *spread,
                    struct gm_steps *steps)
{
    const struct gm_model *model = self->b->model;
    struct gm_ir *ir = model->ir;
    const size_t count = ir->arrays.count;
    struct gm_numbers *parents = GM_NEW(ir->arena, struct gm_numbers, count);
    size_t *named = GM_NEW(ir->arena, size_t, count), components;
    for (size_t t = 0; t < model->joint.count; t++) {
        const struct gm_joint_term *term = &model->joint.items[t];
        if (!is_guessed(self, term->place.array))
            continue;
        named[term->place.array->id] +=
            gm_loop_size(&term->loop) * gm_loop_size(&term->place.slice);
        for (uint32_t i = 0; i < term->log_density->variables.count; i++)
            GM_PUSH(ir->arena, &parents[term->place.array->id], term->log_density->variables.id[i]);
    }
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_array *array = model->variables.items[v].array;
        size_t in_chain = 0, held = 0;
        for (size_t e = 0; e < array->size; e++) {
            in_chain += self->roles[array->id][e] < GM_IS_HELD;
            held += self->roles[array->id][e] == GM_IS_HELD;
        }
        /* What is drawn forwards takes no noise here, which would change the other draws. */
        if (is_guessed(self, array) && in_chain &&
            (named[array->id] < in_chain + held || array->is_int))
            add_blind_guess(self, array, spread, steps);
    }
    const uint32_t *component = gm_components(ir->arena, parents, count, &components);
    struct gm_numbers *terms = GM_NEW(ir->arena, struct gm_numbers, components);
    for (uint32_t t = 0; t < model->joint.count; t++)
        if (is_guessed(self, model->joint.items[t].place.array))
            GM_PUSH(ir->arena, &terms[component[model->joint.items[t].place.array->id]], t);
    for (size_t c = 0; c < components; c++)
        for (size_t i = 0; i < terms[c].count; i++) {
            const struct gm_joint_term *term = &model->joint.items[terms[c].items[i]];
            const struct gm_expr *value = guess(self, term, spread);
            if (value)
                add_guess(self, &term->loop, term->place, value, steps);
        }
}
