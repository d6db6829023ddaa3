#include "derive/system.h"

#include "derive/slope.h"
#include "optimise/guards.h"

const char gm_not_symmetric[] =
    "these normal conditionals have no joint distribution: precision times coefficient must be the "
    "same from each element to another as back";
const char gm_not_definite[] = "these normal conditionals have no proper joint distribution: the "
                               "precision matrix that they make is not positive definite, or a "
                               "scale is under 1e-13 of the others";

/* The slots from `first` up to `end`, which share a conditional. */
struct run {
    struct gm_involvement involvement;
    const struct gm_blocks *blocks;
    struct gm_slot_finder *finder;
    struct gm_arena *arena;
    const struct gm_conditional *conditional;
    size_t first, end;
};

static bool reads_a_slot(const struct run *run, const struct gm_array *variable,
                         const struct gm_lists *reads)
{
    const struct gm_blocks *blocks = run->blocks;
    for (size_t b = 0; b < blocks->count; b++) {
        gm_enter_block(run->finder, b);
        for (size_t s = run->first; s < run->end; s++) {
            const size_t target = blocks->targets[b * blocks->size + s];
            for (size_t i = reads->start[target]; i < reads->start[target + 1]; i++)
                if (gm_find_slot(run->finder, variable, reads->item[i]) < blocks->size)
                    return true;
        }
    }
    return false;
}

static bool avoids_block(struct gm_involvement *involvement, const struct gm_expr *e)
{
    const struct run *run = (const struct run *)involvement;
    struct gm_graph *graph = run->blocks->graph;
    const struct gm_loop targets = gm_target_loop(run->conditional);
    for (uint32_t i = 0; i < e->variables.count; i++) {
        if (!gm_set_has(involvement->variables, e->variables.id[i]))
            continue;
        const struct gm_array *variable = graph->ir->arrays.items[e->variables.id[i]];
        const struct gm_lists reads = gm_reads_of(graph->ir, &(struct gm_exprs){&e, 1, 1}, &targets,
                                                  variable, GM_MOST_LISTED);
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
    const struct gm_loop targets = gm_target_loop(run->conditional);
    struct gm_part *part =
        part_new(run, gm_product_value(blocks->graph->ir, form->constant), &targets);
    for (uint32_t b = 0; b < blocks->count; b++)
        for (uint32_t s = (uint32_t)run->first; s < run->end; s++)
            GM_PUSH(run->arena, &part->entries,
                    (struct gm_entry){b, s, 0, blocks->targets[b * blocks->size + s]});
    GM_PUSH(run->arena, &system->constants, part);
}

/* What a term loads from each target, and at which point of `search.loop`. */
struct listing {
    struct gm_search search;
    struct gm_lists elements, points;
};

static bool list_term(const struct run *run, const struct gm_affine_term *term,
                      struct listing *listing)
{
    struct gm_ir *ir = run->blocks->graph->ir;
    const struct gm_loop targets = gm_target_loop(run->conditional);
    const struct gm_loop indices = gm_loop_join(&targets, &term->inner);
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
        gm_search_lists(ir, run->arena, search, &targets, gm_place_element(ir, &place));
    /* With no inner index, the points are the targets. */
    if (term->inner.count)
        listing->points =
            gm_search_lists(ir, run->arena, search, &targets,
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

/* The places that gm_lay_out() needs: every block gets as many as the one with the most entries. */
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

/* A load of one of the block's own elements goes to Q, and any other to h. False if that takes more
 * than `*room` places. */
static bool add_term(const struct run *run, const struct gm_affine_term *term,
                     struct gm_system *system, size_t *room)
{
    const struct gm_blocks *blocks = run->blocks;
    struct gm_ir *ir = blocks->graph->ir;
    struct listing listing = {0};
    if (!list_term(run, term, &listing))
        return false;
    const struct gm_array *variable = term->load->array;
    struct gm_scaled negated = term->coefficient;
    negated.scale = gm_negate(ir, negated.scale);
    struct gm_part *involved = part_for(run, &listing, gm_product_value(ir, negated));
    involved->product = (struct gm_scaled){
        negated.scale,
        listing.points.item
            ? gm_substitute(ir, negated.base, &listing.search.indices, listing.search.values)
            : NULL};
    struct gm_part *stored =
        part_for(run, &listing, gm_mul(ir, gm_product_value(ir, term->coefficient), term->load));
    for (uint32_t b = 0; b < blocks->count; b++) {
        gm_enter_block(run->finder, b);
        for (uint32_t s = (uint32_t)run->first; s < run->end; s++) {
            const uint32_t target = blocks->targets[b * blocks->size + s];
            for (size_t i = listing.elements.start[target]; i < listing.elements.start[target + 1];
                 i++) {
                const size_t column = gm_find_slot(run->finder, variable, listing.elements.item[i]);
                struct gm_part *part = column < blocks->size ? involved : stored;
                GM_PUSH(run->arena, &part->entries,
                        (struct gm_entry){b, s, (uint32_t)column,
                                          listing.points.item ? listing.points.item[i] : target});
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

bool gm_system_of(const struct gm_blocks *blocks, struct gm_arena *arena, struct gm_system *system,
                  struct gm_refusal *refusal)
{
    struct gm_ir *ir = blocks->graph->ir;
    struct gm_slot_finder finder = gm_slot_finder_of(blocks, arena);
    struct run run = {.involvement = {gm_block_variables(blocks), avoids_block},
                      .blocks = blocks,
                      .finder = &finder,
                      .arena = arena};
    size_t room = GM_MOST_LISTED;
    for (; run.first < blocks->size; run.first = run.end) {
        run.conditional = blocks->conditionals[run.first];
        while (run.end < blocks->size && blocks->conditionals[run.end] == run.conditional)
            run.end++;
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

const struct gm_pattern *gm_system_pattern(const struct gm_blocks *blocks,
                                           const struct gm_system *system)
{
    const struct gm_parts *parts = &system->precision;
    size_t count = 0;
    for (size_t p = 0; p < parts->count; p++)
        count += parts->items[p]->entries.count;
    g_autofree struct gm_nonzero *nonzeros = g_new(struct gm_nonzero, count + 1);
    for (size_t p = 0, n = 0; p < parts->count; p++) {
        const struct gm_entry *entries = parts->items[p]->entries.items;
        for (size_t i = 0; i < parts->items[p]->entries.count; i++)
            nonzeros[n++] = (struct gm_nonzero){entries[i].row, entries[i].column};
    }
    return gm_pattern_of(blocks->graph->ir->arena, blocks->size, nonzeros, count,
                         2 * (size_t)GM_MOST_LISTED);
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
    g_autofree uint32_t *points = g_new(uint32_t, places);
    g_autofree uint32_t *is_filled = g_new(uint32_t, places);
    for (size_t p = 0; p < places; p++) {
        is_filled[p] = layout.entries[p] != NULL;
        points[p] = (layout.entries[p] ? layout.entries[p] : part->entries.items)->point;
    }
    struct gm_mover mover = gm_mover_of(ir, &part->loop, &layout.all, points, 1);
    layout.value = gm_select(ir, gm_numbered(ir, &layout.all, is_filled, 1, 0),
                             gm_move_expr(&mover, part->value), gm_real(ir, 0));
    return layout;
}
