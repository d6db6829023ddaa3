/* From pieces to a let, whose body chooses for each element the piece that defines it. */
#include "model/piece.h"

#include "model/expression.h"
#include "model/levels.h"
#include "optimise/evaluate.h"

#include <math.h>
#include <string.h>

/* More pieces of one element than this are picked from a row, and not tested in turn. */
enum { FEW_PIECES = 8 };

/* Whether one piece names each element once, by its bare indices. */
static bool is_plain(const struct gm_whole *whole)
{
    const struct gm_piece *piece = whole->pieces.items[0];
    const struct gm_loop all = gm_loop_join(&piece->points.loop, &piece->slice);
    bool is_plain = whole->pieces.count == 1 && gm_points_fill_loop(&piece->points) &&
                    all.count == piece->rank && !whole->symbol->statement->type;
    for (int d = 0; is_plain && d < piece->rank; d++)
        is_plain = piece->index[d]->op == GM_INDEX && piece->index[d]->index == all.index[d] &&
                   all.index[d]->first == 1;
    return is_plain;
}

/* A datum of the whole's shape, at the shape's indices. */
static const struct gm_expr *table_load(struct gm_lowering *l, const struct gm_whole *whole,
                                        const double *values, bool is_int)
{
    struct gm_array *table = gm_shape_array(l, &whole->shape, GM_DATA, whole->symbol->name, is_int);
    gm_array_set_values(table, values);
    return gm_shape_load(l, &whole->shape, table);
}

/* Finds the point of `loop` at which the piece names an element, as expressions of the element's
 * indices. `rest` gets the dimensions that did not serve for that. False if some index is left. */
static bool solve_indices(struct gm_ir *ir, const struct gm_piece *piece,
                          const struct gm_loop *loop, const struct gm_expr **values, bool *is_rest)
{
    const struct gm_shape *shape = &piece->whole->shape;
    int left = loop->count;
    for (int round = 0; round < piece->rank; round++)
        for (int d = 0; d < piece->rank; d++) {
            const struct gm_expr *e = gm_substitute(ir, piece->index[d], loop, values);
            for (int k = 0; is_rest[d] && k < loop->count; k++) {
                const struct gm_expr *value =
                    gm_solve_for(ir, e, loop->index[k], gm_index_value(ir, shape->axis[d].index));
                if (!value || gm_uses_loop(value, loop))
                    continue;
                values[k] = value;
                is_rest[d] = false;
                left--;
            }
        }
    return left == 0;
}

static void invert_by_tables(struct gm_lowering *l, struct gm_piece *piece,
                             const struct gm_loop *loop, const struct gm_expr **values)
{
    const struct gm_loop all = gm_loop_join(&piece->flat.over, &piece->slice);
    const size_t size = gm_shape_size(&piece->whole->shape), count = gm_loop_size(&all);
    for (int k = -1; k < loop->count; k++) {
        const double *own =
            k < 0 ? NULL
                  : gm_evaluate_over(
                        l->ir, &all,
                        gm_move_expr(&piece->flat, gm_index_value(l->ir, loop->index[k])));
        double *table = gm_arena_doubles(l->arena, size);
        for (size_t i = 0; own && count && i < size; i++)
            table[i] = own[0];
        for (size_t i = 0; piece->elements && i < count; i++)
            table[(size_t)piece->elements[i]] = own ? own[i] : 1;
        *(k < 0 ? &piece->guard : &values[k]) = table_load(l, piece->whole, table, true);
    }
}

static void invert(struct gm_lowering *l, struct gm_piece *piece)
{
    struct gm_ir *ir = l->ir;
    const struct gm_loop loop = gm_loop_join(&piece->points.loop, &piece->slice);
    const struct gm_expr *values[GM_MAX_LOOP];
    bool is_rest[GM_MAX_RANK] = {true, true, true, true};
    gm_loop_indices(ir, &loop, values);
    ir->here = piece->statement->subject->span;
    if (solve_indices(ir, piece, &loop, values, is_rest)) {
        piece->guard = gm_int(ir, 1);
        for (int k = 0; k < loop.count; k++)
            piece->guard = gm_and(ir, piece->guard, gm_lies_in(ir, values[k], loop.index[k]));
        const struct gm_expr *names = gm_points_condition(ir, &piece->points);
        for (int d = 0; d < piece->rank; d++)
            if (is_rest[d])
                names = gm_and(ir, names,
                               gm_binary(ir, GM_EQ, piece->index[d],
                                         gm_index_value(ir, piece->whole->shape.axis[d].index)));
        if (!gm_equals(names, 1))
            piece->guard = gm_and(ir, piece->guard, gm_substitute(ir, names, &loop, values));
    } else {
        invert_by_tables(l, piece, &loop, values);
    }
    piece->value = piece->body ? gm_substitute(ir, piece->body, &loop, values) : NULL;
}

static bool report_twice(struct gm_lowering *l, const struct gm_whole *whole,
                         const struct gm_piece *piece, const struct gm_array *like, size_t element)
{
    const char *name = gm_element_name(l->arena, like, element);
    gm_error(l->diag, piece->statement->subject->span, "%s is defined twice", name);
    for (size_t p = 0; whole->pieces.items[p] != piece; p++) {
        const struct gm_piece *other = whole->pieces.items[p];
        for (size_t i = 0; other->elements && i < other->count * gm_loop_size(&other->slice); i++)
            if (other->elements[i] == (double)element)
                gm_note(l->diag, other->statement->subject->span, "it is first defined here");
    }
    gm_help(l->diag, "narrow a range, as in x[t in 2:T], so that each element has one definition");
    return false;
}

static bool list_elements(struct gm_lowering *l, struct gm_whole *whole, size_t *defined)
{
    const struct gm_array *like =
        gm_shape_array(l, &whole->shape, GM_DATA, whole->symbol->name, true);
    const struct gm_symbol *symbol = whole->symbol;
    const struct gm_array *given =
        symbol->given || !symbol->stored || symbol->stored->kind != GM_DATA ? symbol->given
                                                                            : symbol->stored;
    g_autofree bool *is_defined = g_new0(bool, like->size + 1);
    for (size_t p = 0; p < whole->pieces.count; p++) {
        struct gm_piece *piece = whole->pieces.items[p];
        struct gm_place place = {like, .slice = piece->slice};
        memcpy(place.index, piece->index, sizeof place.index);
        place = gm_move_place(&piece->flat, place);
        piece->count = gm_loop_size(&piece->flat.over);
        const size_t count = piece->count * gm_loop_size(&piece->slice);
        piece->elements = count ? gm_place_numbers(l->ir, &place, &piece->flat.over) : NULL;
        for (size_t i = 0; i < count; i++) {
            const size_t element = (size_t)piece->elements[i];
            if (is_defined[element])
                return report_twice(l, whole, piece, like, element);
            if (given && !isnan(given->values[element]))
                return gm_refuse(l, piece->statement->subject->span, "write NA for it in the data",
                                 "%s is defined here, but %s gives it a value",
                                 gm_element_name(l->arena, like, element), symbol->origin);
            is_defined[element] = true;
        }
        *defined += count;
    }
    return true;
}

static bool is_single(const struct gm_piece *piece)
{
    return piece->count == 1 && !piece->slice.count &&
           !(piece->value && piece->value->indices.count);
}

/* One piece that stands for all those of one element. */
static struct gm_piece joined(struct gm_lowering *l, const struct gm_whole *whole,
                              const struct gm_pieces *pieces)
{
    struct gm_ir *ir = l->ir;
    const size_t size = gm_shape_size(&whole->shape);
    double *positions = gm_arena_doubles(l->arena, size),
           *constants = gm_arena_doubles(l->arena, size);
    struct gm_exprs values = {0};
    bool are_constant = true;
    for (size_t p = 0; p < pieces->count; p++) {
        const struct gm_piece *piece = pieces->items[p];
        if (!is_single(piece))
            continue;
        GM_PUSH(l->arena, &values, piece->value ? piece->value : gm_int(ir, 0));
        const struct gm_expr *value = values.items[values.count - 1];
        positions[(size_t)piece->elements[0]] = (double)values.count;
        constants[(size_t)piece->elements[0]] = value->lo;
        are_constant &= value->op == GM_CONSTANT && !value->may_fail;
    }
    if (values.count <= FEW_PIECES)
        return (struct gm_piece){0};
    const struct gm_expr *position = table_load(l, whole, positions, true);
    return (struct gm_piece){
        .guard = gm_binary(ir, GM_LT, gm_int(ir, 0), position),
        .value = are_constant
                     ? table_load(l, whole, constants, whole->is_int)
                     : gm_pick(ir, gm_join(ir, (int)values.count, values.items), position)};
}

/* The value of the piece that defines an element, or with `are_guards` 1; else `rest`, which is
 * NULL if it cannot be needed. */
static const struct gm_expr *choose(struct gm_lowering *l, const struct gm_whole *whole,
                                    const struct gm_pieces *pieces, bool are_guards,
                                    const struct gm_expr *rest)
{
    struct gm_ir *ir = l->ir;
    const struct gm_piece singles =
        pieces->count > FEW_PIECES ? joined(l, whole, pieces) : (struct gm_piece){0};
    for (size_t p = pieces->count + (singles.guard != NULL); p-- > 0;) {
        const struct gm_piece *piece = p < pieces->count ? pieces->items[p] : &singles;
        if (piece != &singles &&
            ((singles.guard && is_single(piece)) || (!piece->count && (rest || p))))
            continue;
        const struct gm_expr *value = are_guards ? gm_int(ir, 1) : piece->value;
        rest = rest ? gm_select(ir, piece->guard, value, rest) : value;
    }
    return rest;
}

bool gm_place_pieces(struct gm_lowering *l, struct gm_whole *whole)
{
    struct gm_piece *first = whole->pieces.items[0];
    if (is_plain(whole) && !whole->stand_in) {
        for (int d = 0; d < first->rank; d++)
            whole->shape.axis[d].index = first->index[d]->index;
        first->count = gm_loop_size(&first->flat.over);
        first->value = first->body;
        return true;
    }
    size_t defined = 0;
    if (!list_elements(l, whole, &defined))
        return false;
    for (size_t p = 0; p < whole->pieces.count; p++)
        invert(l, whole->pieces.items[p]);
    if (defined < gm_shape_size(&whole->shape))
        whole->is_defined = choose(l, whole, &whole->pieces, true, gm_int(l->ir, 0));
    return true;
}

static struct gm_array *let_of(struct gm_lowering *l, const struct gm_whole *whole,
                               const struct gm_expr *body)
{
    const struct gm_statement *statement = whole->symbol->statement;
    l->ir->here = statement->subject->span;
    const bool is_tally = statement->kind == GM_STATEMENT_TALLY && !gm_is_fixed(body);
    struct gm_array *let = gm_shape_array(l, &whole->shape, is_tally ? GM_TALLY : GM_LET,
                                          whole->symbol->name, whole->is_int);
    let->loop = gm_shape_loop(&whole->shape);
    let->body = body;
    let->fan_out = gm_fan_out(l->ir, body);
    let->lo = body->lo;
    let->hi = body->hi;
    let->has_nan = body->may_fail;
    return let;
}

/* What stands for the elements that no piece defines. */
static const struct gm_expr *rest_of(struct gm_lowering *l, const struct gm_whole *whole,
                                     const struct gm_expr *like)
{
    const struct gm_symbol *symbol = whole->symbol;
    if (symbol->statement->type)
        return gm_shape_load(l, &whole->shape, symbol->stored);
    struct gm_array *named = gm_shape_array(l, &whole->shape, GM_DATA, symbol->name, true);
    const struct gm_loop loop = gm_shape_loop(&whole->shape);
    const struct gm_expr *index[GM_MAX_LOOP];
    gm_loop_indices(l->ir, &loop, index);
    named->lo = like ? like->lo : 0;
    l->ir->here = GM_NOWHERE;
    return gm_absent_element(l->ir, named, index);
}

struct gm_array *gm_let_of_pieces(struct gm_lowering *l, const struct gm_whole *whole,
                                  const struct gm_pieces *pieces, bool has_others)
{
    const struct gm_expr *rest =
        has_others || !pieces->count
            ? rest_of(l, whole, pieces->count ? pieces->items[0]->value : NULL)
            : NULL;
    struct gm_whole own = *whole;
    const struct gm_expr *body = choose(l, whole, pieces, false, rest);
    /* Lets that read each other must not share their indices. */
    if (whole->stand_in)
        own.shape = gm_shape_renewed(l, &whole->shape, &body);
    struct gm_array *let = let_of(l, &own, body);
    for (size_t p = 0; p < pieces->count; p++)
        let->recurs_along = MAX(let->recurs_along, pieces->items[p]->recurs_along);
    return let;
}

static bool has_values(struct gm_lowering *l, struct gm_piece *piece, const struct gm_expr *e)
{
    const struct gm_expr *count =
        gm_reduce_over(l->ir, GM_SUM, &piece->flat.over, gm_move_expr(&piece->flat, e));
    return !isnan(gm_evaluate(l->ir, count));
}

/* Data pieces of a variable become elements that are never drawn, so that reads stay plain loads.
 */
static bool finish_variable(struct gm_builder *b, struct gm_whole *whole)
{
    struct gm_lowering *l = &b->l;
    struct gm_symbol *symbol = whole->symbol;
    const struct gm_array *stored = symbol->stored;
    double *values = gm_arena_doubles(l->arena, stored->size);
    for (size_t i = 0; i < stored->size; i++)
        values[i] = gm_missing();
    struct gm_pieces computed = {0};
    for (size_t p = 0; p < whole->pieces.count; p++) {
        struct gm_piece *piece = whole->pieces.items[p];
        /* The observed cells of imputed data are data too. */
        const struct gm_expr *observed = gm_as_observed(l, piece->body);
        if (observed != piece->body && piece->count && has_values(l, piece, observed)) {
            piece->body = observed;
            piece->value = gm_as_observed(l, piece->value);
        }
        const bool is_data =
            stored->kind == GM_VARIABLE && gm_is_fixed(piece->body) && gm_is_fixed(piece->value);
        const double *own = is_data && piece->count
                                ? gm_values_over(l, piece->statement->span, &piece->flat.over,
                                                 gm_move_expr(&piece->flat, piece->body))
                                : NULL;
        if (!is_data)
            GM_PUSH(l->arena, &computed, piece);
        for (size_t i = 0; i < piece->count; i++) {
            if (is_data && !own)
                return false;
            const size_t element = (size_t)piece->elements[i];
            values[element] = own ? own[i] : fmin(fmax(0, stored->lo), stored->hi);
            if (values[element] < stored->lo || values[element] > stored->hi)
                return gm_refuse(l, piece->statement->span, NULL,
                                 "this gives %s the value %g, which its declaration does not allow",
                                 gm_element_name(l->arena, stored, element), values[element]);
        }
    }
    symbol->array = computed.count ? gm_let_of_pieces(l, whole, &computed, true) : stored;
    struct gm_array *is_in_piece = gm_shape_array(l, &whole->shape, GM_DATA, symbol->name, false);
    gm_array_set_values(is_in_piece, values);
    symbol->is_in_piece = is_in_piece;
    if (stored->kind == GM_VARIABLE)
        gm_hold_elements(b, symbol, values);
    return true;
}

bool gm_finish_whole(struct gm_builder *b, struct gm_whole *whole)
{
    struct gm_lowering *l = &b->l;
    struct gm_symbol *symbol = whole->symbol;
    if (symbol->statement->kind == GM_STATEMENT_TALLY && whole->is_defined)
        return gm_refuse(l, symbol->statement->subject->span,
                         "run each index over all values from 1, and put the condition in the sum",
                         "the tally %s leaves some of its elements undefined", symbol->name);
    if (symbol->statement->type) {
        if (!finish_variable(b, whole))
            return false;
    } else if (symbol->stored && !whole->is_defined) {
        symbol->array = symbol->stored;
    } else {
        struct gm_array *let =
            symbol->stored ? let_of(l, whole,
                                    gm_select(l->ir, whole->is_defined,
                                              gm_shape_load(l, &whole->shape, symbol->stored),
                                              rest_of(l, whole, NULL)))
                           : gm_let_of_pieces(l, whole, &whole->pieces, whole->is_defined != NULL);
        const struct gm_loop loop = gm_shape_loop(&whole->shape);
        const struct gm_expr *index[GM_MAX_LOOP];
        gm_loop_indices(l->ir, &let->loop, index);
        let->is_defined =
            whole->is_defined ? gm_substitute(l->ir, whole->is_defined, &loop, index) : NULL;
        symbol->array = let;
        symbol->stored = symbol->stored ? symbol->stored : let;
        symbol->values = gm_levels_of(l, whole->pieces.items[0]->statement->value, let->body);
    }
    gm_name_array(b, symbol, symbol->array);
    const struct gm_expr *body = symbol->array->body;
    if (symbol->statement->kind == GM_STATEMENT_TALLY)
        symbol->tallied = body->variables;
    if (symbol->prediction == symbol)
        GM_PUSH(l->arena, &b->model->predicted, symbol->array);
    return !body || body->depth <= GM_MAX_DEPTH ||
           gm_refuse(l, symbol->statement->subject->span,
                     "write a long recurrence as an array that reads itself",
                     "%s is more than %d operations deep, with the lets that it reads",
                     symbol->name, GM_MAX_DEPTH);
}
