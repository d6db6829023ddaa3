#include "derive/system.h"

#include "derive/slope.h"
#include "optimise/guards.h"

const char gm_not_symmetric[] =
    "these normal conditionals have no joint distribution: precision times coefficient must be the "
    "same from each element to another as back";
const char gm_not_definite[] = "these normal conditionals have no proper joint distribution: the "
                               "precision matrix that they make is not positive definite";

/* The slots from `first` to `end` share a conditional. */
struct run {
    struct gm_involvement involvement;
    const struct gm_blocks *blocks;
    struct gm_slot_finder *finder;
    struct gm_arena *arena;
    const struct gm_conditional *conditional;
    size_t first, end;
};

static bool reads_a_slot(const struct run *run, const struct gm_array *variable,
                         const struct gm_reads *reads)
{
    const struct gm_blocks *blocks = run->blocks;
    for (size_t b = 0; b < blocks->count; b++) {
        gm_enter_block(run->finder, b);
        for (size_t s = run->first; s < run->end; s++) {
            const size_t cell = blocks->cells[b * blocks->size + s];
            for (size_t i = reads->start[cell]; i < reads->start[cell + 1]; i++)
                if (gm_find_slot(run->finder, variable, reads->element[i]) < blocks->size)
                    return true;
        }
    }
    return false;
}

static bool is_spared(struct gm_involvement *involvement, const struct gm_expr *e)
{
    const struct run *run = (const struct run *)involvement;
    struct gm_graph *graph = run->blocks->graph;
    const struct gm_loop cells = gm_target_loop(run->conditional);
    for (uint32_t i = 0; i < e->variables.count; i++) {
        if (!gm_set_has(involvement->variables, e->variables.id[i]))
            continue;
        const struct gm_array *variable = graph->ir->arrays.items[e->variables.id[i]];
        const struct gm_reads reads =
            gm_reads_of(graph->ir, &(struct gm_exprs){&e, 1, 1}, &cells, variable, GM_MOST_LISTED);
        if (reads.is_dense || reads_a_slot(run, variable, &reads))
            return false;
    }
    return true;
}

static struct gm_part *part_new(const struct run *run, const struct gm_expr *value,
                                const struct gm_loop *loop)
{
    struct gm_part *part = GM_NEW(run->arena, struct gm_part, 1);
    *part = (struct gm_part){.value = value, .loop = *loop};
    GM_RESERVE(run->arena, &part->entries, run->blocks->count * (run->end - run->first));
    return part;
}

static void add_constant(const struct run *run, const struct gm_affine_form *form,
                         struct gm_system *system)
{
    const struct gm_blocks *blocks = run->blocks;
    const struct gm_loop cells = gm_target_loop(run->conditional);
    struct gm_part *part =
        part_new(run, gm_product_value(blocks->graph->ir, form->constant), &cells);
    for (uint32_t b = 0; b < blocks->count; b++)
        for (uint32_t s = (uint32_t)run->first; s < run->end; s++)
            GM_PUSH(run->arena, &part->entries,
                    (struct gm_entry){b, s, 0, blocks->cells[b * blocks->size + s]});
    GM_PUSH(run->arena, &system->constants, part);
}

/* What a term loads from each cell, and at which point of `search.loop`. */
struct listing {
    struct gm_search search;
    struct gm_lists elements, points;
};

static bool list_term(const struct run *run, const struct gm_term *term, struct listing *listing)
{
    struct gm_ir *ir = run->blocks->graph->ir;
    const struct gm_loop cells = gm_target_loop(run->conditional);
    const struct gm_loop indices = gm_loop_join(&cells, &term->inner);
    struct gm_place place = {.array = term->load->array};
    const struct gm_loop extents = gm_loop_over(ir, place.array);
    const struct gm_expr *guard = term->guard;
    for (int d = 0; d < place.array->rank; d++) {
        place.index[d] = term->load->args[d];
        guard = gm_and(ir, guard, gm_lies_in(ir, place.index[d], extents.index[d]));
    }
    listing->search = gm_search_of(ir, &indices, guard);
    const struct gm_search *search = &listing->search;
    if (!gm_search_is_affordable(ir, search, GM_MOST_LISTED / 2))
        return false;
    listing->elements =
        gm_search_lists(ir, run->arena, search, &cells, gm_place_element(ir, &place));
    /* With no inner index, the points are the cells. */
    if (term->inner.count)
        listing->points =
            gm_search_lists(ir, run->arena, search, &cells,
                            gm_sub(ir, gm_loop_position(ir, &search->loop), gm_int(ir, 1)));
    return true;
}

static struct gm_part *part_for(const struct run *run, const struct listing *listing,
                                const struct gm_expr *value)
{
    const struct gm_search *search = &listing->search;
    if (!listing->points.item)
        return part_new(run, value, &search->indices);
    return part_new(run,
                    gm_substitute(run->blocks->graph->ir, value, &search->indices, search->values),
                    &search->loop);
}

/* Each takes as much room as its block with the most entries would, in every block. */
static size_t room_for(const struct gm_blocks *blocks, const struct gm_part *part)
{
    size_t width = 0;
    for (size_t i = 0, first = 0; i < part->entries.count; i++) {
        if (part->entries.items[i].block != part->entries.items[first].block)
            first = i;
        width = MAX(width, i - first + 1);
    }
    return width * blocks->count;
}

/* False if the entries would pass `*room`. */
static bool add_term(const struct run *run, const struct gm_term *term, struct gm_system *system,
                     size_t *room)
{
    const struct gm_blocks *blocks = run->blocks;
    struct gm_ir *ir = blocks->graph->ir;
    struct listing listing = {0};
    if (!list_term(run, term, &listing))
        return false;
    const struct gm_array *variable = term->load->array;
    struct gm_product negated = term->coefficient;
    negated.scale = gm_negate(ir, negated.scale);
    struct gm_part *involved = part_for(run, &listing, gm_product_value(ir, negated));
    struct gm_part *stored =
        part_for(run, &listing, gm_mul(ir, gm_product_value(ir, term->coefficient), term->load));
    for (uint32_t b = 0; b < blocks->count; b++) {
        gm_enter_block(run->finder, b);
        for (uint32_t s = (uint32_t)run->first; s < run->end; s++) {
            const uint32_t cell = blocks->cells[b * blocks->size + s];
            for (size_t i = listing.elements.start[cell]; i < listing.elements.start[cell + 1];
                 i++) {
                const size_t column = gm_find_slot(run->finder, variable, listing.elements.item[i]);
                struct gm_part *part = column < blocks->size ? involved : stored;
                GM_PUSH(run->arena, &part->entries,
                        (struct gm_entry){b, s, (uint32_t)column,
                                          listing.points.item ? listing.points.item[i] : cell});
            }
            if (involved->entries.count + stored->entries.count > *room)
                return false;
        }
    }
    const size_t taken = room_for(blocks, involved) + room_for(blocks, stored);
    if (taken > *room)
        return false;
    *room -= taken;
    if (involved->entries.count)
        GM_PUSH(run->arena, &system->precision, involved);
    if (stored->entries.count)
        GM_PUSH(run->arena, &system->stored, stored);
    return true;
}

static struct gm_set variables_of(const struct gm_blocks *blocks)
{
    struct gm_arena *arena = blocks->graph->ir->arena;
    bool *is_involved = g_new0(bool, blocks->graph->id_count);
    for (size_t s = 0; s < blocks->size; s++)
        is_involved[blocks->slots[s].conditional->target.array->id] = true;
    struct gm_numbers ids = {0};
    for (uint32_t id = 0; id < blocks->graph->id_count; id++)
        if (is_involved[id])
            GM_PUSH(arena, &ids, id);
    g_free(is_involved);
    return (struct gm_set){(uint32_t)ids.count, ids.items};
}

bool gm_system_of(const struct gm_blocks *blocks, struct gm_arena *arena, struct gm_system *system,
                  struct gm_refusal *refusal)
{
    struct gm_ir *ir = blocks->graph->ir;
    struct gm_slot_finder finder = gm_slot_finder_of(blocks, arena);
    struct run run = {.involvement = {variables_of(blocks), is_spared},
                      .blocks = blocks,
                      .finder = &finder,
                      .arena = arena};
    size_t room = GM_MOST_LISTED;
    for (; run.first < blocks->size; run.first = run.end) {
        run.end = gm_end_of_run(blocks, run.first);
        run.conditional = blocks->slots[run.first].conditional;
        refusal->span = run.conditional->target_span;
        ir->here = run.conditional->span;
        const char *why;
        const struct gm_affine_form *form =
            gm_slope_of(ir, run.conditional, &run.involvement, &why);
        if (!form) {
            refusal->why = gm_format(ir->arena, "this conditional %s", why);
            return false;
        }
        add_constant(&run, form, system);
        for (size_t t = 0; t < form->terms.count; t++) {
            if (!add_term(&run, &form->terms.items[t], system, &room)) {
                refusal->why = gm_format(ir->arena, "the means would have over %d terms in all",
                                         GM_MOST_LISTED);
                return false;
            }
        }
    }
    ir->here = blocks->span;
    return true;
}

struct gm_part_layout gm_lay_out(const struct gm_blocks *blocks, struct gm_arena *arena,
                                 const struct gm_part *part)
{
    struct gm_ir *ir = blocks->graph->ir;
    const size_t places = room_for(blocks, part);
    struct gm_part_layout layout = {.width = places / blocks->count,
                                    .entries = GM_NEW(arena, const struct gm_entry *, places)};
    layout.inner = gm_loop_counting(ir, layout.width);
    layout.all = gm_loop_join(&blocks->loop, &layout.inner);
    for (size_t i = 0, place = 0; i < part->entries.count; i++) {
        place = MAX(place, part->entries.items[i].block * layout.width);
        layout.entries[place++] = &part->entries.items[i];
    }
    uint32_t *points = g_new(uint32_t, places), *is_filled = g_new(uint32_t, places);
    for (size_t p = 0; p < places; p++) {
        is_filled[p] = layout.entries[p] != NULL;
        points[p] = (layout.entries[p] ? layout.entries[p] : part->entries.items)->point;
    }
    struct gm_mover mover = gm_mover_of(ir, &part->loop, &layout.all, points, 1);
    layout.value = gm_select(ir, gm_numbered(ir, &layout.all, is_filled, 1, 0),
                             gm_move(&mover, part->value), gm_real(ir, 0));
    g_free(points);
    g_free(is_filled);
    return layout;
}
