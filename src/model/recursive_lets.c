/* Arrays that read each other. Their shapes and types are found by trial, since a read needs both
 * before the statements that give them can be lowered. */
#include "model/recurrence.h"

#include <math.h>

enum { MOST_LENGTHS = 16, MOST_TRIALS = 1024 };

struct recursion {
    struct gm_builder *b;
    struct gm_whole *wholes;
    size_t count;
    bool is_predicted;
    int *ranks;                     /* by whole */
    struct GM_LIST(size_t) lengths; /* that an open dimension might have */
    bool are_alike; /* there are too many guesses, unless all those have one length */
    size_t open;    /* how many dimensions the left sides leave open */
};

static void offer_length(struct recursion *self, double length)
{
    for (size_t i = 0; i < self->lengths.count; i++)
        if ((double)self->lengths.items[i] == length)
            return;
    if (length >= 1 && length <= (double)GM_MAX_ELEMENTS && self->lengths.count < MOST_LENGTHS)
        GM_PUSH(self->b->l.arena, &self->lengths, (size_t)length);
}

/* Notes how many indices each array is read with, and the lengths that stand nearby. */
static void survey(struct recursion *self, const struct gm_node *node)
{
    const struct gm_node *name = gm_reference_name(node);
    struct gm_symbol *symbol =
        name->kind == GM_NODE_NAME ? gm_symbol_named(&self->b->l, name->name) : NULL;
    for (size_t w = 0; symbol && w < self->count; w++)
        if (self->wholes[w].symbol == symbol)
            self->ranks[w] = MAX(self->ranks[w], (int)MIN(gm_subscript_count(node), GM_MAX_RANK));
    if (symbol && symbol->state == GM_SYMBOL_LATER && symbol->statement->type &&
        symbol->position < self->b->l.context.position)
        gm_declare_symbol(self->b, symbol);
    const struct gm_array *array = symbol ? symbol->array : NULL;
    for (int d = 0; array && d < array->rank; d++)
        offer_length(self, (double)array->extent[d]);
    if (array && !array->rank && array->is_int && array->values)
        offer_length(self, array->values[0]);
    if (node->kind == GM_NODE_ARRAY || node->kind == GM_NODE_INT)
        offer_length(self, node->kind == GM_NODE_INT ? node->number : (double)node->parts.count);
    for (size_t i = 0; i < node->parts.count; i++)
        survey(self, node->parts.items[i]);
    if (node->function)
        survey(self, node->function->value);
}

static void stand_in(struct recursion *self, struct gm_whole *whole)
{
    struct gm_lowering *l = &self->b->l;
    struct gm_symbol *symbol = whole->symbol;
    gm_show_shape(l, whole);
    symbol->state = GM_SYMBOL_DECLARED;
    if (self->is_predicted) {
        gm_store_prediction(self->b, whole);
        whole->stand_in = whole->unknown = symbol->array;
        return;
    }
    /* Reads go through a let over the variable, since a load of a let keeps its mark of being exact
     * (ir/exactness.h). */
    struct gm_array *unknown =
        gm_shape_array(l, &whole->shape, GM_VARIABLE, symbol->name, whole->is_int);
    struct gm_array *let = gm_shape_array(l, &whole->shape, GM_LET, symbol->name, whole->is_int);
    unknown->has_nan = true;
    let->loop = gm_loop_over(l->ir, let);
    let->body = gm_load_at(l->ir, unknown, &let->loop);
    symbol->array = whole->stand_in = let;
    whole->unknown = unknown;
}

/* Digit k of `guess` chooses the length of the k-th open dimension. */
static bool outline(struct recursion *self, size_t guess)
{
    struct gm_lowering *l = &self->b->l;
    for (size_t w = 0; w < self->count; w++) {
        struct gm_whole *whole = &self->wholes[w];
        size_t extents[GM_MAX_RANK] = {0};
        for (int d = 0; d < self->ranks[w]; d++)
            if (gm_leaves_open(whole->symbol, d)) {
                extents[d] = self->lengths.items[guess % self->lengths.count];
                guess /= self->are_alike ? 1 : self->lengths.count;
            }
        const struct gm_shape shape = gm_shape_new(l, self->ranks[w], extents);
        if (!gm_lower_pieces(self->b, whole, &shape))
            return false;
        whole->is_int = !whole->symbol->statement->type || whole->symbol->stored->is_int;
    }
    return true;
}

static bool has_shape_of(const struct gm_whole *whole, const struct gm_array *array)
{
    for (int d = 0; d < array->rank && array->rank == whole->shape.rank; d++)
        if (gm_shape_length(&whole->shape, d) != array->extent[d])
            return false;
    return array->rank == whole->shape.rank;
}

/* A length that is too long may fit too, but it leaves elements that no piece defines. */
enum outcome { WRONG, MISFIT, FITS, FILLS };

static bool is_filled(const struct gm_whole *whole)
{
    size_t defined = 0;
    for (size_t p = 0; p < whole->pieces.count; p++) {
        const struct gm_piece *piece = whole->pieces.items[p];
        defined += gm_loop_size(&piece->flat.over) * gm_loop_size(&piece->slice);
    }
    return defined >= gm_shape_size(&whole->shape);
}

/* Each array is taken for an int until one of its pieces is a real. */
static enum outcome lower_all(struct recursion *self, size_t guess)
{
    if (!outline(self, guess))
        return WRONG;
    for (bool has_changed = true; has_changed;) {
        for (size_t w = 0; w < self->count; w++)
            stand_in(self, &self->wholes[w]);
        has_changed = false;
        for (size_t w = 0; w < self->count; w++) {
            struct gm_whole *whole = &self->wholes[w];
            if (!gm_lower_pieces(self->b, whole, NULL))
                return WRONG;
            if (!has_shape_of(whole, whole->unknown))
                return MISFIT;
            whole->is_int &= whole->unknown->is_int;
            has_changed |= whole->is_int != whole->unknown->is_int;
        }
    }
    for (size_t w = 0; w < self->count; w++)
        if (!is_filled(&self->wholes[w]))
            return FITS;
    return FILLS;
}

/* Several guesses may lead to the same shapes, if another piece is longer than they are. */
static bool keep_lengths(const struct recursion *self, size_t *lengths)
{
    bool are_new = false;
    for (size_t w = 0; w < self->count; w++)
        for (int d = 0; d < self->wholes[w].shape.rank; d++) {
            const size_t length = gm_shape_length(&self->wholes[w].shape, d);
            are_new |= lengths[w * GM_MAX_RANK + (size_t)d] != length;
            lengths[w * GM_MAX_RANK + (size_t)d] = length;
        }
    return are_new;
}

static bool find_shapes(struct recursion *self)
{
    struct gm_lowering *l = &self->b->l;
    const double all = pow((double)self->lengths.count, (double)self->open);
    self->are_alike = all > MOST_TRIALS;
    const size_t guesses = self->are_alike ? self->lengths.count : (size_t)all;
    size_t best = 0, *lengths = GM_NEW(l->arena, size_t, self->count * GM_MAX_RANK);
    bool has_rival = false;
    enum outcome best_outcome = WRONG;
    for (size_t guess = 0; self->open && guess < guesses; guess++) {
        struct gm_trial_run trial;
        gm_begin_trial(l, &trial);
        const enum outcome outcome = lower_all(self, guess);
        gm_end_trial(l, &trial);
        if (outcome >= MAX(best_outcome, FITS)) {
            has_rival |= keep_lengths(self, lengths);
            has_rival &= outcome == best_outcome;
        }
        best = outcome > best_outcome ? guess : best;
        best_outcome = MAX(best_outcome, outcome);
    }
    const enum outcome outcome = has_rival ? MISFIT : lower_all(self, best);
    const struct gm_symbol *symbol = self->wholes->symbol;
    const char *help = "write each dimension on the left, as in let x[t in 1:T, 1:P] = ...";
    if (outcome == MISFIT)
        gm_refuse(l, symbol->pieces.items[0]->span, help,
                  "the shape of %s cannot be told from its recursion", symbol->name);
    else if (outcome == WRONG && self->open)
        gm_help(l->diag, "if the lengths are not as you meant, %s", help);
    return outcome >= FITS;
}

/* `if t == 1 then start else step` becomes two pieces, so that no step tests for the start. */
static void split_base_cases(struct recursion *self, struct gm_whole *whole)
{
    struct gm_ir *ir = self->b->l.ir;
    struct gm_set unknowns = {0};
    for (size_t w = 0; w < self->count; w++)
        unknowns = gm_set_with(ir->arena, unknowns, self->wholes[w].unknown->id);
    for (size_t p = 0; p < whole->pieces.count; p++) {
        const struct gm_expr *e = whole->pieces.items[p]->body;
        while (e && e->op == GM_SELECT && gm_is_fixed(e->args[0]) && !e->args[0]->may_fail &&
               gm_sets_meet(e->args[1]->variables, unknowns) !=
                   gm_sets_meet(e->args[2]->variables, unknowns)) {
            struct gm_piece *step = whole->pieces.items[p],
                            *base = GM_COPY(ir->arena, struct gm_piece, step, 1);
            const int side = gm_sets_meet(e->args[1]->variables, unknowns) ? 1 : 2;
            struct gm_piece *halves[] = {NULL, side == 1 ? step : base, side == 1 ? base : step};
            for (int k = 1; k <= 2; k++) {
                halves[k]->body = e->args[k];
                halves[k]->points.keep = gm_and(ir, halves[k]->points.keep,
                                                k == 1 ? e->args[0] : gm_not(ir, e->args[0]));
                gm_flatten(ir, &halves[k]->points, GM_NOWHERE, ir->diag, &halves[k]->flat);
            }
            GM_PUSH(ir->arena, &whole->pieces, base);
            e = step->body;
        }
    }
}

/* A stored element that nothing defines would read as 0, so such a read is refused now. */
static bool reads_what_is_defined(struct gm_lowering *l, const struct gm_piece_graph *graph,
                                  const struct gm_reader_piece *reader)
{
    for (size_t w = 0; w < graph->whole_count; w++)
        for (size_t i = 0;
             reader->reads[w].start && i < reader->reads[w].start[reader->piece->count]; i++)
            if (!graph->owner[w][reader->reads[w].item[i]])
                return gm_refuse(
                    l, reader->piece->statement->span, "define it, or guard the read with if",
                    "no statement defines %s",
                    gm_element_name(l->arena, graph->wholes[w].unknown, reader->reads[w].item[i]));
    return true;
}

/* A step for each run of rounds in which the same pieces are idle. */
static void add_rounds(struct gm_builder *b, const struct gm_rounds *rounds)
{
    const size_t width = rounds->width;
    for (size_t first = 0, end = 1; first < rounds->count; end++) {
        bool goes_on = end < rounds->count;
        for (size_t k = 0; goes_on && k < width; k++)
            goes_on = (rounds->points[first * width + k] == GM_IDLE) ==
                      (rounds->points[end * width + k] == GM_IDLE);
        if (goes_on)
            continue;
        struct gm_step step = {gm_loop_of(gm_index_new(b->l.ir, "step", 1, (double)(end - first))),
                               .in_order = true};
        for (size_t k = 0; k < width; k++)
            if (rounds->points[first * width + k] != GM_IDLE)
                gm_add_predicted_points(b, rounds->pieces[k].piece,
                                        rounds->points + first * width + k, width, &step);
        GM_PUSH(b->l.arena, &b->model->predictions, step);
        first = end;
    }
}

static bool add_group(const struct recursion *self, struct gm_arena *arena,
                      const struct gm_piece_graph *graph, struct gm_rounds *rounds)
{
    struct gm_lowering *l = &self->b->l;
    const bool is_recursive = rounds->pieces->is_recursive;
    for (size_t k = 0; self->is_predicted && k < rounds->width; k++)
        if (!reads_what_is_defined(l, graph, &rounds->pieces[k]))
            return false;
    if (is_recursive && !gm_find_rounds(l, arena, graph, !self->is_predicted, rounds))
        return false;
    if (self->is_predicted && is_recursive)
        add_rounds(self->b, rounds);
    else if (self->is_predicted)
        gm_add_prediction(self->b, rounds->pieces->piece);
    else if (is_recursive)
        gm_make_recurrence(l, arena, graph, rounds);
    else
        gm_read_earlier_pieces(l, arena, graph, rounds->pieces);
    return true;
}

static bool add_groups(const struct recursion *self, struct gm_arena *arena)
{
    struct gm_piece_graph graph;
    if (!gm_piece_graph_of(&self->b->l, arena, self->wholes, self->count, &graph))
        return false;
    const struct gm_reader_piece *end = graph.pieces.items + graph.pieces.count;
    for (struct gm_rounds rounds = {.pieces = graph.pieces.items}; rounds.pieces < end;
         rounds.pieces += rounds.width) {
        for (rounds.width = 1; rounds.pieces + rounds.width < end &&
                               rounds.pieces[rounds.width].group == rounds.pieces->group;)
            rounds.width++;
        if (!add_group(self, arena, &graph, &rounds))
            return false;
    }
    return true;
}

/* Each reads what any of the others does. */
static void share_reads(const struct recursion *self)
{
    struct gm_set tallied = {0};
    const struct gm_symbol *prediction = NULL;
    for (size_t w = 0; w < self->count; w++) {
        tallied = gm_set_union(self->b->l.arena, tallied, self->wholes[w].symbol->tallied);
        prediction = prediction ? prediction : self->wholes[w].symbol->prediction;
    }
    for (size_t w = 0; w < self->count; w++) {
        struct gm_symbol *symbol = self->wholes[w].symbol;
        symbol->tallied = tallied;
        symbol->prediction = symbol->prediction ? symbol->prediction : prediction;
    }
}

bool gm_define_together(struct gm_builder *b, struct gm_whole *wholes, size_t count)
{
    struct gm_lowering *l = &b->l;
    struct recursion self = {b, wholes, count, .ranks = GM_NEW(l->arena, int, count)};
    for (size_t w = 0; w < count; w++) {
        const struct gm_symbol *symbol = wholes[w].symbol;
        self.is_predicted |= symbol->prediction != NULL;
        for (size_t p = 0; p < symbol->pieces.count; p++) {
            gm_enter_statement(l, symbol->pieces.items[p]->position);
            survey(&self, symbol->pieces.items[p]->subject);
            survey(&self, symbol->pieces.items[p]->value);
        }
    }
    offer_length(&self, 1);
    for (size_t w = 0; w < count; w++) {
        const struct gm_statement *first = wholes[w].symbol->statement;
        if (first->kind == GM_STATEMENT_TALLY || (first->type && self.is_predicted))
            return gm_refuse(l, first->span, NULL,
                             first->type ? "%s cannot be part of a recursion of predictions"
                                         : "the tally %s cannot be defined by itself",
                             wholes[w].symbol->name);
        for (int d = 0; d < self.ranks[w]; d++)
            self.open += gm_leaves_open(wholes[w].symbol, d);
    }
    if (!find_shapes(&self))
        return false;
    share_reads(&self);
    for (size_t w = 0; w < count; w++) {
        split_base_cases(&self, &wholes[w]);
        if (!gm_place_pieces(l, &wholes[w]))
            return false;
    }
    struct gm_arena *scratch = gm_arena_new();
    bool is_right = add_groups(&self, scratch);
    gm_arena_free(scratch);
    for (size_t w = 0; is_right && w < count; w++)
        is_right = gm_finish_whole(b, &wholes[w]);
    return is_right;
}
