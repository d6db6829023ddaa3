/* From one `let` or `tally` statement to a piece, and from its pieces to an array's shape. */
#include "model/piece.h"

#include "model/lengths.h"
#include "model/levels.h"

#include <math.h>
#include <string.h>

static bool is_bare_colon(const struct gm_node *node)
{
    return node->kind == GM_NODE_RANGE && !node->parts.count;
}

bool gm_leaves_open(const struct gm_symbol *symbol, int dimension)
{
    for (size_t i = 0; !symbol->statement->type && i < symbol->pieces.count; i++) {
        const struct gm_node *subject = symbol->pieces.items[i]->subject;
        if ((size_t)dimension >= gm_subscript_count(subject) ||
            is_bare_colon(gm_subscript(subject, (size_t)dimension)))
            return true;
    }
    return false;
}

/* The slices of a left side. An axis with no index is left to the right side. */
struct slices {
    struct gm_shape shape;
    int dimension[GM_MAX_RANK];
};

static bool add_slice(struct gm_lowering *l, struct gm_span span, struct gm_axis axis,
                      int dimension, struct slices *slices)
{
    if (!gm_shape_add(l, span, &slices->shape, axis))
        return false;
    slices->dimension[slices->shape.rank - 1] = dimension;
    return true;
}

static bool lower_subscript(struct gm_lowering *l, const struct gm_node *node,
                            struct gm_piece *piece, struct slices *slices)
{
    const int d = piece->rank++;
    if (node->kind == GM_NODE_NAME && !gm_is_known(l, node->name) &&
        !gm_symbol_named(l, node->name))
        return gm_refuse(
            l, node->span,
            gm_format(l->arena, "write %s[%s in 1:N]", piece->whole->symbol->name, node->name),
            "an index here needs a name and a range");
    if (is_bare_colon(node))
        return add_slice(l, node->span, (struct gm_axis){0}, d, slices);
    if (node->kind == GM_NODE_RANGE) {
        const struct gm_expr *ends[2];
        struct gm_axis axis;
        if (!gm_lower_ends(l, node, ends) ||
            !gm_is_data(l, node, gm_sub(l->ir, ends[1], ends[0]), "this range") ||
            !gm_axis_between(l, node, "i", ends, (struct gm_range){-INFINITY, INFINITY}, &axis,
                             &piece->index[d]))
            return false;
        piece->sizes[d] = axis.size;
        piece->varies[d] = ends[1]->op != GM_CONSTANT;
        return add_slice(l, node->span, axis, d, slices);
    }
    const struct gm_index *index =
        node->kind == GM_NODE_IN ? gm_add_index(l, node, NULL, INFINITY, &piece->points) : NULL;
    const struct gm_value value = node->kind != GM_NODE_IN ? gm_lower(l, node)
                                  : index                  ? gm_scalar(gm_index_value(l->ir, index))
                                                           : GM_FAILED;
    if (!value.body || !gm_is_data(l, node, value.body, "this index"))
        return false;
    if (!value.is_int || value.shape.rank > 1)
        return gm_refuse(l, node->span, value.is_int ? NULL : gm_int_help(node),
                         "an index must be an int, or a vector of them");
    piece->index[d] = gm_fold_data(l, value.body);
    for (size_t i = 0; i < l->context.locals.count; i++)
        if (l->context.locals.items[i].value == value.body)
            piece->sizes[d] = l->context.locals.items[i].size;
    for (int k = 0; k < piece->points.loop.count; k++)
        piece->varies[d] |= piece->points.last[k] && piece->points.last[k]->op != GM_CONSTANT &&
                            gm_uses_index(value.body, piece->points.loop.index[k]);
    return !value.shape.rank || add_slice(l, node->span, value.shape.axis[0], d, slices);
}

static bool lower_left_side(struct gm_lowering *l, struct gm_piece *piece, struct slices *slices)
{
    const struct gm_statement *statement = piece->statement;
    const struct gm_node *subject = statement->subject;
    const struct gm_symbol *symbol = piece->whole->symbol;
    if (!gm_lower_loops(l, statement, &piece->points))
        return false;
    if (gm_subscript_count(subject) > GM_MAX_RANK)
        return gm_refuse_rank(l, subject->span);
    for (size_t d = 0; !symbol->statement->type && d < gm_subscript_count(subject); d++)
        if (!lower_subscript(l, gm_subscript(subject, d), piece, slices))
            return false;
    if (!symbol->statement->type)
        return true;
    if (statement->is_drawn || symbol->ragged)
        return gm_refuse(l, subject->span, "give these elements a name of their own",
                         symbol->ragged
                             ? "a let cannot define part of the ragged array %s"
                             : "a prediction cannot be part of %s, which is declared above",
                         symbol->name);
    struct gm_target target;
    if (!gm_lower_target(l, subject, &piece->points, &target))
        return false;
    piece->rank = target.place.array->rank;
    memcpy(piece->index, target.index, sizeof piece->index);
    slices->shape = target.shape;
    return true;
}

/* Gives the open slices, or with no slices further dimensions, the axes of the right side. */
static bool take_axes(struct gm_lowering *l, struct gm_piece *piece, struct slices *slices,
                      const struct gm_shape *right)
{
    struct gm_ir *ir = l->ir;
    const struct gm_span span = piece->statement->value->span;
    const bool may_grow = !slices->shape.rank && !piece->whole->symbol->statement->type;
    for (int k = 0, count = may_grow ? right->rank : 0; k < count; k++)
        if (piece->rank == GM_MAX_RANK ||
            !add_slice(l, span, (struct gm_axis){0}, piece->rank++, slices))
            return gm_refuse_rank(l, span);
    for (int k = 0; k < slices->shape.rank; k++) {
        if (slices->shape.axis[k].index)
            continue;
        if (right->rank != slices->shape.rank)
            return gm_refuse(l, span, "write a range in place of the colon, as in 1:N",
                             "this is %s, which gives no length to the colon on the left",
                             gm_shape_text(l, right));
        const struct gm_axis axis = slices->shape.axis[k] = right->axis[k];
        const int d = slices->dimension[k];
        if (axis.first && !gm_is_fixed(gm_add(ir, axis.first, axis.last)))
            return gm_shape_is_storable(l, span, right);
        piece->index[d] = gm_add(ir,
                                 gm_sub(ir, gm_index_value(ir, axis.index),
                                        axis.first ? axis.first : gm_int(ir, axis.index->first)),
                                 gm_int(ir, 1));
        piece->sizes[d] = axis.size;
        piece->varies[d] = axis.first || l->context.lengths.count;
    }
    return true;
}

static bool lower_value(struct gm_lowering *l, struct gm_piece *piece, struct slices *slices)
{
    const struct gm_node *node = piece->statement->value;
    const bool is_tally = piece->statement->kind == GM_STATEMENT_TALLY;
    l->context.guards++;
    /* A tally leaves out the terms that name an element, so none of its loads may vanish. */
    l->ir->keeps_loads = is_tally;
    const struct gm_value value = gm_value_shifted(l, gm_lower(l, node));
    l->ir->keeps_loads = false;
    if (!value.body || !take_axes(l, piece, slices, &value.shape) ||
        (is_tally && !(gm_is_tally(l, node, &value) && gm_reads_no_prediction(l, "a tally"))))
        return false;
    piece->is_int = value.is_int;
    piece->body = gm_value_over(l, &value, &slices->shape);
    return piece->body ||
           gm_refuse(l, node->span, NULL, "this is %s, but the left side is %s",
                     gm_shape_text(l, &value.shape), gm_shape_text(l, &slices->shape));
}

static bool lower_draw(struct gm_lowering *l, struct gm_piece *piece, struct slices *slices)
{
    struct gm_shape shape = slices->shape;
    /* With a bare colon, the law gives the whole shape. */
    for (int k = 0; k < slices->shape.rank; k++)
        if (!slices->shape.axis[k].index)
            shape.rank = 0;
    piece->law = gm_lower_prediction(l, piece->statement, &shape);
    if (!piece->law || !gm_suits_levels(l, piece->statement, piece->law, NULL) ||
        !take_axes(l, piece, slices, &shape))
        return false;
    piece->is_int = piece->law->is_int;
    slices->shape = shape;
    if (piece->law->rank) {
        piece->slice = gm_shape_loop(&shape);
        slices->shape.rank = 0;
    }
    return true;
}

struct piece_attempt {
    struct gm_attempt attempt;
    const struct gm_statement *statement;
    struct gm_whole *whole;
    const struct gm_shape *outline;
};

static bool try_piece(struct gm_attempt *attempt, struct gm_lowering *l)
{
    const struct piece_attempt *self = (const struct piece_attempt *)attempt;
    struct gm_piece piece = {self->statement, .whole = self->whole};
    struct slices slices = {0};
    if (!lower_left_side(l, &piece, &slices))
        return false;
    if (self->outline) {
        struct gm_shape open = {.rank = slices.shape.rank ? slices.shape.rank
                                                          : self->outline->rank - piece.rank};
        for (int k = 0; k < open.rank; k++)
            open.axis[k] = gm_axis_new(l, gm_shape_length(self->outline, slices.shape.rank
                                                                             ? slices.dimension[k]
                                                                             : piece.rank + k));
        if (!take_axes(l, &piece, &slices, &open))
            return false;
    } else if (!(self->statement->is_drawn ? lower_draw : lower_value)(l, &piece, &slices)) {
        return false;
    }
    gm_keep_lengths(l, &piece.points);
    gm_add_axes(&piece.points, &slices.shape);
    GM_PUSH(l->arena, &self->whole->pieces, GM_COPY(l->arena, struct gm_piece, &piece, 1));
    return true;
}

/* A let reads whatever tallies and predictions the names in it read. */
static void inherit(struct gm_lowering *l, struct gm_symbol *symbol)
{
    for (size_t i = 0; i < l->context.mentions.count; i++) {
        const struct gm_symbol *read = l->context.mentions.items[i].symbol;
        symbol->tallied = gm_set_union(l->arena, symbol->tallied, read->tallied);
        if (read->prediction && symbol->prediction != symbol)
            symbol->prediction = read->prediction;
    }
}

/* The shape */

static bool is_empty(const struct gm_piece *piece)
{
    return !gm_loop_size(&piece->flat.over) || !gm_loop_size(&piece->slice);
}

/* The index of a dimension at each of the piece's elements. */
static const double *index_values(struct gm_lowering *l, struct gm_piece *piece, int d,
                                  size_t *count)
{
    const struct gm_loop all = gm_loop_join(&piece->flat.over, &piece->slice);
    *count = gm_loop_size(&all);
    return gm_values_over(l, piece->statement->subject->span, &all,
                          gm_move_expr(&piece->flat, piece->index[d]));
}

static bool find_extent(struct gm_lowering *l, struct gm_piece *piece, int d, double *extent)
{
    const struct gm_expr *e = piece->index[d];
    struct gm_range reach = {e->lo, e->hi};
    if (!gm_points_fill_loop(&piece->points) || (e->op != GM_INDEX && e->op != GM_CONSTANT)) {
        size_t count;
        const double *values = index_values(l, piece, d, &count);
        if (!values)
            return false;
        reach = (struct gm_range){INFINITY, 0};
        for (size_t i = 0; i < count; i++)
            reach = (struct gm_range){fmin(reach.lo, values[i]), fmax(reach.hi, values[i])};
    }
    *extent = fmax(*extent, reach.hi);
    return reach.lo >= 1 ||
           gm_refuse(l, piece->statement->subject->span, GM_FROM_ONE, "an index of %s is %.0f here",
                     piece->whole->symbol->name, reach.lo);
}

/* If the rows of each matrix end together, puts one end for each matrix first in `ends`. A matrix
 * stops at its last row with elements, if the number of `rows` varies. */
static bool share_row_ends(double *ends, size_t count, const struct gm_axis *rows)
{
    const size_t height = gm_index_count(rows->index);
    for (size_t first = 0; first < count; first += height) {
        size_t used = height;
        while (rows->first && used && ends[first + used - 1] == 0)
            used--;
        for (size_t row = 1; row < used; row++)
            if (ends[first + row] != ends[first])
                return false;
    }
    for (size_t matrix = 0; matrix * height < count; matrix++)
        ends[matrix] = ends[matrix * height];
    return true;
}

/* Makes the axis of a dimension vary, if its rows end at different places. */
static void find_row_ends(struct gm_lowering *l, struct gm_whole *whole, int d)
{
    struct gm_shape outer = whole->shape;
    outer.rank = d;
    struct gm_array *table = gm_shape_array(l, &outer, GM_DATA, whole->symbol->name, true);
    double *ends = gm_arena_doubles(l->arena, table->size);
    for (size_t p = 0; p < whole->pieces.count; p++) {
        const double *index[GM_MAX_RANK];
        size_t count = 0;
        for (int k = 0; k <= d; k++)
            index[k] = index_values(l, whole->pieces.items[p], k, &count);
        for (size_t i = 0; i < count; i++) {
            size_t row = 0;
            for (int k = 0; k < d; k++)
                row = row * table->extent[k] + (size_t)index[k][i] - 1;
            ends[row] = fmax(ends[row], index[d][i]);
        }
    }
    /* Then x[i, :, :] is a matrix, whose size depends on i alone. */
    if (d > 1 && share_row_ends(ends, table->size, &outer.axis[d - 1])) {
        outer.rank--;
        table = gm_shape_array(l, &outer, GM_DATA, whole->symbol->name, true);
    }
    gm_array_set_values(table, ends);
    struct gm_axis *axis = &whole->shape.axis[d];
    if (table->lo < table->hi)
        *axis = (struct gm_axis){axis->index, gm_int(l->ir, 1),
                                 .last = gm_shape_load(l, &outer, table)};
}

static bool find_shape(struct gm_lowering *l, struct gm_whole *whole)
{
    const struct gm_piece *first = whole->pieces.items[0];
    double extents[GM_MAX_RANK] = {0}, unused[GM_MAX_RANK] = {0};
    bool varies[GM_MAX_RANK] = {0}, has_element = false;
    whole->shape = (struct gm_shape){.rank = first->rank};
    for (size_t p = 0; p < whole->pieces.count; p++) {
        struct gm_piece *piece = whole->pieces.items[p];
        if (piece->rank != first->rank) {
            gm_error(l->diag, piece->statement->span, "this gives %s %d dimension%s",
                     whole->symbol->name, piece->rank, piece->rank == 1 ? "" : "s");
            gm_note(l->diag, first->statement->span, "but this gives it %d", first->rank);
            gm_help(l->diag, "write every dimension on the left, as in x[1, 1:N] = 0");
            return false;
        }
        has_element |= !is_empty(piece);
        for (int d = 0; d < piece->rank; d++) {
            if (piece->index[d]->op == GM_INDEX)
                unused[d] = fmax(unused[d], piece->index[d]->index->last);
            if (!is_empty(piece) && !find_extent(l, piece, d, &extents[d]))
                return false;
            varies[d] |= piece->varies[d];
            whole->shape.axis[d].size =
                piece->sizes[d] ? piece->sizes[d] : whole->shape.axis[d].size;
        }
    }
    for (int d = 0; d < first->rank; d++)
        whole->shape.axis[d].index =
            gm_axis_new(l, (size_t)fmin((has_element ? extents : unused)[d], GM_MAX_INT)).index;
    if (!gm_shape_is_storable(l, first->statement->subject->span, &whole->shape))
        return false;
    for (int d = 1; d < first->rank && has_element; d++)
        if (varies[d])
            find_row_ends(l, whole, d);
    return true;
}

bool gm_lower_pieces(struct gm_builder *b, struct gm_whole *whole, const struct gm_shape *outline)
{
    struct gm_lowering *l = &b->l;
    struct gm_symbol *symbol = whole->symbol;
    whole->pieces.count = 0;
    for (size_t i = 0; i < symbol->pieces.count; i++) {
        const struct gm_statement *statement = symbol->pieces.items[i];
        struct piece_attempt self = {{try_piece}, statement, whole, outline};
        gm_enter_statement(l, statement->position);
        l->context.is_definition = true;
        l->ir->here = l->ir->statement = statement->span;
        if (!gm_for_each_length(l, &self.attempt))
            return false;
        inherit(l, symbol);
    }
    whole->is_int = true;
    for (size_t p = 0; p < whole->pieces.count; p++) {
        struct gm_piece *piece = whole->pieces.items[p];
        whole->is_int &= piece->is_int;
        if (!gm_flatten(l->ir, &piece->points, piece->statement->subject->span, l->diag,
                        &piece->flat))
            return false;
        if (!outline && !piece->is_int && symbol->statement->type && symbol->stored->is_int)
            return gm_refuse(l, piece->statement->value->span, gm_int_help(piece->statement->value),
                             "%s is an int, but this is a real", symbol->name);
    }
    if (!symbol->statement->type)
        return whole->pieces.count
                   ? find_shape(l, whole)
                   : gm_refuse(l, symbol->statement->span, NULL, "this defines no element");
    whole->is_int = symbol->stored->is_int;
    whole->shape = gm_shape_of(l, symbol);
    return true;
}
