#include "model/recurrence.h"

#include "ir/exactness.h"
#include "optimise/evaluate.h"

/* A let of those pieces of one array, outside the group, that `count` pieces read. */
static const struct gm_array *view_of(struct gm_lowering *l, struct gm_arena *arena,
                                      const struct gm_piece_graph *graph, size_t w,
                                      const struct gm_reader_piece *readers, size_t count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct gm_pieces pieces = {0};
    bool has_others = false;
    const struct gm_reader_piece *last = NULL;
    for (const struct gm_reader_piece *reader = readers; reader < readers + count; reader++)
        for (size_t i = 0;
             reader->reads[w].start && i < reader->reads[w].start[reader->piece->count]; i++) {
            const uint32_t owner = graph->owner[w][reader->reads[w].item[i]];
            const struct gm_reader_piece *read =
                owner ? &graph->pieces.items[graph->piece_of[owner - 1]] : NULL;
            has_others |= !owner;
            if (read && read != last && read->group != reader->group &&
                g_hash_table_add(seen, read->piece))
                GM_PUSH(arena, &pieces, read->piece);
            last = read;
        }
    return gm_let_of_pieces(l, &graph->wholes[w], &pieces, has_others);
}

/* Puts something else for each load of a stand-in. */
struct replacement {
    struct gm_rewriter rewriter;
    const struct gm_piece_graph *graph;
    const struct gm_array **arrays; /* by whole: a view; or in a recurrence, a table of positions */
    struct gm_loop over;            /* of a recurrence, whose step is the last index */
    enum gm_exactness exactness;
};

/* A position that data alone gives becomes a table, or a sum of indices if it can be. */
static const struct gm_expr *numbered(const struct replacement *self,
                                      const struct gm_expr *position)
{
    struct gm_ir *ir = self->rewriter.ir;
    struct gm_loop others;
    if (!gm_is_fixed(position) || !gm_free_loop(ir, position, &self->over, &others) || others.count)
        return position;
    return gm_numbered_position(ir, &self->over, position);
}

static const struct gm_expr *replace(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct replacement *self = (struct replacement *)rewriter;
    if (!e->has_let)
        return e;
    e = gm_rewrite_args(rewriter, e);
    for (size_t w = 0; e->op == GM_LOAD && w < self->graph->whole_count; w++) {
        if (e->array != self->graph->wholes[w].stand_in)
            continue;
        const struct gm_expr *load = gm_load(rewriter->ir, self->arrays[w], e->args);
        self->exactness = MAX(self->exactness, e->exactness);
        return self->over.count ? gm_element(rewriter->ir, self->over.index[self->over.count - 1],
                                             numbered(self, load), e->is_int)
                                : load;
    }
    return e;
}

void gm_read_earlier_pieces(struct gm_lowering *l, struct gm_arena *arena,
                            const struct gm_piece_graph *graph,
                            const struct gm_reader_piece *reader)
{
    struct gm_piece *piece = reader->piece;
    struct replacement self = {{.ir = l->ir, .rule = replace},
                               graph,
                               .arrays =
                                   GM_NEW(arena, const struct gm_array *, graph->whole_count)};
    for (size_t w = 0; w < graph->whole_count; w++)
        if (gm_set_has(piece->body->variables, graph->wholes[w].unknown->id) ||
            gm_set_has(piece->value->variables, graph->wholes[w].unknown->id))
            self.arrays[w] = view_of(l, arena, graph, w, reader, 1);
    piece->value = gm_rewrite(&self.rewriter, piece->value);
    piece->body = gm_rewrite(&self.rewriter, piece->body);
}

/* A *seed* is an element that the recurrence reads, and that none of its pieces defines. */
struct seed {
    uint32_t whole, element;
};

struct seeds GM_LIST(struct seed);

struct layout {
    struct gm_lowering *l;
    struct gm_arena *arena;
    const struct gm_piece_graph *graph;
    const struct gm_rounds *rounds;
    struct gm_loop blocks;
    struct seeds *seeds;  /* by block */
    size_t seed_count;    /* the most of any block */
    uint32_t **positions; /* by whole and element: in the recurrence's row, from 1 */
};

static void add_seeds(struct layout *self, const struct gm_reader_piece *reader, size_t point,
                      struct seeds *seeds)
{
    const struct gm_piece_graph *graph = self->graph;
    for (uint32_t w = 0; w < graph->whole_count; w++) {
        const struct gm_lists *reads = &reader->reads[w];
        for (size_t i = reads->start ? reads->start[point] : 0;
             reads->start && i < reads->start[point + 1]; i++) {
            const uint32_t element = reads->item[i], owner = graph->owner[w][element];
            if (self->positions[w][element] ||
                (owner && graph->pieces.items[graph->piece_of[owner - 1]].group == reader->group))
                continue;
            GM_PUSH(self->arena, seeds, (struct seed){w, element});
            self->positions[w][element] = (uint32_t)seeds->count;
        }
    }
    self->seed_count = MAX(self->seed_count, seeds->count);
}

static void find_positions(struct layout *self)
{
    const struct gm_rounds *rounds = self->rounds;
    const size_t pitch = rounds->count * rounds->width;
    for (size_t w = 0; w < self->graph->whole_count; w++)
        self->positions[w] = GM_NEW(self->arena, uint32_t, self->graph->wholes[w].unknown->size);
    for (size_t i = 0; i < rounds->blocks * pitch; i++)
        if (rounds->points[i] != GM_IDLE)
            add_seeds(self, &rounds->pieces[i % rounds->width], rounds->points[i],
                      &self->seeds[i / pitch]);
    for (size_t i = 0; i < rounds->blocks * pitch; i++) {
        const struct gm_piece *piece = rounds->pieces[i % rounds->width].piece;
        if (rounds->points[i] != GM_IDLE)
            self->positions[piece->whole - self->graph->wholes]
                           [(size_t)piece->elements[rounds->points[i]]] =
                (uint32_t)(self->seed_count + i % pitch + 1);
    }
    for (size_t w = 0; w < self->graph->whole_count; w++)
        for (size_t i = 0; i < self->graph->wholes[w].unknown->size; i++)
            self->positions[w][i] = MAX(self->positions[w][i], 1);
}

static const struct gm_expr *seed_row(const struct layout *self)
{
    struct gm_ir *ir = self->l->ir;
    const struct gm_loop own = gm_loop_of(gm_index_new(ir, "seed", 1, (double)self->seed_count)),
                         all = gm_loop_join(&self->blocks, &own);
    const size_t count = gm_loop_size(&all);
    const struct gm_expr *value = gm_int(ir, 0);
    for (size_t w = 0; w < self->graph->whole_count; w++) {
        uint32_t *is_own = GM_NEW(self->arena, uint32_t, count),
                 *elements = GM_NEW(self->arena, uint32_t, count);
        bool has_any = false;
        for (size_t i = 0; i < count; i++) {
            const struct seeds *seeds = &self->seeds[i / self->seed_count];
            const size_t k = i % self->seed_count;
            is_own[i] = k < seeds->count && seeds->items[k].whole == w;
            elements[i] = is_own[i] ? seeds->items[k].element : 0;
            has_any |= is_own[i];
        }
        if (!has_any)
            continue;
        const struct gm_array *view = view_of(self->l, self->arena, self->graph, w,
                                              self->rounds->pieces, self->rounds->width);
        struct gm_mover mover = gm_mover_of(ir, &view->loop, &all, elements, 1);
        ir->here = self->rounds->pieces->piece->statement->span;
        value = gm_select(ir, gm_numbered(ir, &all, is_own, 1, 0),
                          gm_move_expr(&mover, gm_load_at(ir, view, &view->loop)), value);
    }
    return gm_row(ir, &own, value);
}

/* The piece's body at each round. An idle round gives 0. */
static const struct gm_expr *step_of(const struct layout *self, size_t k,
                                     struct replacement *replacement)
{
    struct gm_ir *ir = self->l->ir;
    const struct gm_rounds *rounds = self->rounds;
    struct gm_piece *piece = rounds->pieces[k].piece;
    const size_t count = rounds->blocks * rounds->count;
    uint32_t *points = GM_NEW(self->arena, uint32_t, count),
             *is_busy = GM_NEW(self->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        is_busy[i] = rounds->points[i * rounds->width + k] != GM_IDLE;
        points[i] = is_busy[i] ? rounds->points[i * rounds->width + k] : i ? points[i - 1] : 0;
    }
    struct gm_mover mover = gm_mover_of(ir, &piece->flat.over, &replacement->over, points, 1);
    const struct gm_expr *body = gm_rewrite(
        &replacement->rewriter, gm_move_expr(&mover, gm_move_expr(&piece->flat, piece->body)));
    return gm_select(ir, gm_numbered(ir, &replacement->over, is_busy, 1, 0), body, gm_int(ir, 0));
}

static const struct gm_array *position_table(const struct layout *self, size_t w)
{
    const struct gm_whole *whole = &self->graph->wholes[w];
    struct gm_array *table =
        gm_shape_array(self->l, &whole->shape, GM_DATA, whole->symbol->name, true);
    double *values = gm_arena_doubles(self->l->arena, table->size);
    for (size_t i = 0; i < table->size; i++)
        values[i] = self->positions[w][i];
    gm_array_set_values(table, values);
    return table;
}

void gm_make_recurrence(struct gm_lowering *l, struct gm_arena *arena,
                        const struct gm_piece_graph *graph, const struct gm_rounds *rounds)
{
    struct gm_ir *ir = l->ir;
    struct layout self = {l,
                          arena,
                          graph,
                          rounds,
                          .seeds = GM_NEW(arena, struct seeds, rounds->blocks),
                          .seed_count = 1,
                          .positions = GM_NEW(arena, uint32_t *, graph->whole_count)};
    if (rounds->along)
        self.blocks = gm_loop_of(gm_index_new(ir, "row", 1, (double)rounds->blocks));
    find_positions(&self);
    const struct gm_loop steps = gm_loop_of(gm_index_new(ir, "step", 1, (double)rounds->count));
    struct replacement replacement = {{.ir = ir, .rule = replace},
                                      graph,
                                      GM_NEW(arena, const struct gm_array *, graph->whole_count),
                                      .over = gm_loop_join(&self.blocks, &steps)};
    for (size_t w = 0; w < graph->whole_count; w++)
        replacement.arrays[w] = position_table(&self, w);
    const struct gm_expr **args = GM_NEW(arena, const struct gm_expr *, rounds->width + 1);
    args[0] = seed_row(&self);
    for (size_t k = 0; k < rounds->width; k++)
        args[k + 1] = step_of(&self, k, &replacement);
    const struct gm_expr *row = gm_exact(
        ir, gm_recurrence(ir, steps.index[0], (int)rounds->width + 1, args), replacement.exactness);
    for (size_t k = 0; k < rounds->width; k++) {
        struct gm_piece *piece = rounds->pieces[k].piece;
        const struct gm_loop loop = gm_shape_loop(&piece->whole->shape);
        const struct gm_expr *own =
            rounds->along ? gm_substitute_index(ir, row, self.blocks.index[0],
                                                gm_index_value(ir, loop.index[rounds->along - 1]))
                          : row;
        piece->value = gm_pick(
            ir, own, gm_numbered(ir, &loop, self.positions[piece->whole - graph->wholes], 1, 0));
        if (piece->whole->is_int && !piece->value->is_int)
            piece->value = gm_unary(ir, GM_ROUND, piece->value);
        piece->recurs_along = rounds->along;
    }
}
