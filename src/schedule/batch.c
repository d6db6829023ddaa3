#include "schedule/batch.h"

static guint hash_shape(gconstpointer key)
{
    const struct gm_batch *batch = key;
    guint hash = 0;
    for (size_t s = 0; s < batch->size; s++)
        hash = hash * 31 + g_direct_hash(batch->slots[s].conditional) + batch->slots[s].role;
    return hash;
}

static gboolean same_shape(gconstpointer left, gconstpointer right)
{
    const struct gm_batch *a = left, *b = right;
    for (size_t s = 0; a->size == b->size && s < a->size; s++)
        if (a->slots[s].conditional != b->slots[s].conditional ||
            a->slots[s].role != b->slots[s].role || a->slots[s].is_joined != b->slots[s].is_joined)
            return false;
    return a->size == b->size;
}

static struct gm_batch *batch_for(struct gm_batches *batches, const struct gm_script *script)
{
    const struct gm_batch shape = {.size = script->count, .slots = script->items};
    if (batches->last && same_shape(batches->last, &shape))
        return batches->last;
    if (!batches->by_shape)
        batches->by_shape = g_hash_table_new(hash_shape, same_shape);
    struct gm_batch *batch = g_hash_table_lookup(batches->by_shape, &shape);
    if (batch && !batches->keeps_order)
        return batch;
    batch = GM_COPY(batches->arena, struct gm_batch, &shape, 1);
    batch->slots = GM_COPY(batches->arena, struct gm_slot, script->items, script->count);
    g_hash_table_add(batches->by_shape, batch);
    GM_PUSH(batches->arena, &batches->list, batch);
    return batch;
}

void gm_batches_add(struct gm_batches *batches, const struct gm_script *script)
{
    if (script->count == 0)
        return;
    batches->last = batch_for(batches, script);
    for (size_t s = 0; s < script->count; s++)
        GM_PUSH(batches->arena, &batches->last->numbers, script->items[s].number);
}

void gm_batches_clear(struct gm_batches *batches)
{
    if (batches->by_shape)
        g_hash_table_unref(batches->by_shape);
    *batches = (struct gm_batches){.arena = batches->arena};
}

static void add_source(struct gm_arena *arena, struct gm_step_origin *origin, const char *source)
{
    const char *known = origin->source;
    if (!known)
        origin->source = source;
    else if (!g_str_has_suffix(known, source))
        origin->source = gm_format(arena, "%s; %s", known, source);
}

static void add_density(struct gm_ir *ir, struct gm_step_origin *origin, const struct gm_expr *term)
{
    origin->log_density = origin->log_density ? gm_add(ir, origin->log_density, term) : term;
}

static const char *source_of(const struct gm_graph *graph, const struct gm_conditional *conditional)
{
    if (conditional->is_derived)
        return gm_format(graph->ir->arena, "from the joint: %s",
                         conditional->method ? conditional->method
                         : gm_law_is_move(conditional->law)
                             ? "slice step on the ints, which have no bounds"
                             : "enumerated");
    return gm_format(graph->ir->arena, "written, line %zu",
                     gm_conditional_line(graph, conditional));
}

static void add_written_updates(struct gm_ir *ir, const struct gm_conditional *conditional,
                                struct gm_step *step)
{
    ir->here = conditional->span;
    const struct gm_expr *fate = gm_int(ir, GM_NOT_PROPOSED);
    struct gm_update update =
        gm_law_update_with_fate(ir, conditional->law, &step->loop, &conditional->target, &fate);
    update.left_out = conditional->left_out;
    update.span = conditional->span;
    /* The fate reads the old value, so it comes first. */
    if (conditional->fate.array)
        GM_PUSH(ir->arena, &step->updates,
                (struct gm_update){conditional->fate, fate, update.left_out, .span = update.span});
    GM_PUSH(ir->arena, &step->updates, update);
}

struct gm_step gm_written_step(const struct gm_graph *graph,
                               const struct gm_conditional *conditional,
                               struct gm_step_origin *origin)
{
    struct gm_ir *ir = graph->ir;
    struct gm_step step = {.loop = conditional->loop, .in_order = conditional->is_transition};
    add_written_updates(ir, conditional, &step);
    origin->source = source_of(graph, conditional);
    return step;
}

/* Appends the update for a slot that holds a written draw. */
static void add_written(const struct gm_graph *graph, const struct gm_batch *batch, size_t slot,
                        struct gm_step *step, struct gm_step_origin *origin)
{
    struct gm_ir *ir = graph->ir;
    struct gm_conditional moved = *batch->slots[slot].conditional;
    struct gm_mover mover =
        gm_mover_of(ir, &moved.loop, &step->loop, batch->numbers.items + slot, batch->size);
    moved.law = gm_law_rewrite(&mover.rewriter, moved.law);
    moved.target = gm_move_place(&mover, moved.target);
    moved.left_out = gm_move_places(&mover, &moved.left_out);
    if (moved.fate.array)
        moved.fate = gm_move_place(&mover, moved.fate);
    add_written_updates(ir, &moved, step);
    add_source(ir->arena, origin, source_of(graph, batch->slots[slot].conditional));
    step->in_order |= moved.is_transition;
}

/* The first conditional's own loop if the batch runs through just that, for then its indices keep
 * their names and their meaning for the optimiser. */
static struct gm_loop loop_for(struct gm_ir *ir, const struct gm_batch *batch)
{
    const size_t count = batch->numbers.count / batch->size;
    const struct gm_slot *first = batch->slots;
    const size_t width = first->role == GM_WRITTEN ? 1 : first->conditional->width;
    bool is_own = count > 1 && count == first->conditional->points;
    for (size_t p = 0; is_own && p < count; p++)
        is_own = batch->numbers.items[p * batch->size] / width == p;
    return is_own ? first->conditional->loop : gm_loop_counting(ir, count);
}

/* The derived draw that starts at slot `first`. */
static struct gm_blocks blocks_of(struct gm_graph *graph, const struct gm_batch *batch,
                                  size_t first, const struct gm_loop *loop)
{
    struct gm_arena *arena = graph->ir->arena;
    struct gm_blocks blocks = {.graph = graph, .loop = *loop, .count = gm_loop_size(loop)};
    const struct gm_slot *slots = batch->slots + first;
    do {
        blocks.hidden += slots[blocks.size].role == GM_HIDDEN;
        blocks.ints += slots[blocks.size++].conditional->target.array->is_int;
    } while (first + blocks.size < batch->size && slots[blocks.size].is_joined);
    const struct gm_conditional **conditionals =
        GM_NEW(arena, const struct gm_conditional *, blocks.size);
    uint32_t *targets = GM_NEW(arena, uint32_t, blocks.count * blocks.size);
    uint32_t *elements = GM_NEW(arena, uint32_t, blocks.count * blocks.size);
    for (size_t b = 0, i = 0; b < blocks.count; b++) {
        for (size_t s = 0; s < blocks.size; s++, i++) {
            conditionals[s] = slots[s].conditional;
            targets[i] = batch->numbers.items[b * batch->size + first + s];
            elements[i] = gm_targets(graph, conditionals[s])[targets[i]];
        }
    }
    blocks.conditionals = conditionals;
    blocks.targets = targets;
    blocks.elements = elements;
    return blocks;
}

bool gm_batch_step(struct gm_graph *graph, const struct gm_batch *batch, struct gm_step *step,
                   struct gm_step_origin *origin, struct gm_refusal *refusal)
{
    struct gm_ir *ir = graph->ir;
    step->loop = loop_for(ir, batch);
    for (size_t s = 0; s < batch->size;) {
        if (batch->slots[s].role == GM_WRITTEN) {
            add_written(graph, batch, s++, step, origin);
            continue;
        }
        struct gm_blocks blocks = blocks_of(graph, batch, s, &step->loop);
        blocks.span = origin->span;
        struct gm_derived derived;
        if (!gm_derive(&blocks, &derived, &step->updates, refusal))
            return false;
        add_source(ir->arena, origin, gm_format(ir->arena, "derived: %s", derived.method));
        if (derived.log_density)
            add_density(ir, origin, derived.log_density);
        s += blocks.size;
    }
    return true;
}

void gm_unroll(struct gm_ir *ir, const struct gm_step *step, const struct gm_step_origin *from,
               struct gm_step *pick, struct gm_step_origin *origin)
{
    add_source(ir->arena, origin, from->source);
    for (uint32_t point = 0; point < gm_loop_size(&step->loop); point++) {
        struct gm_mover mover = gm_mover_of(ir, &step->loop, &(struct gm_loop){0}, &point, 1);
        for (size_t u = 0; u < step->updates.count; u++) {
            struct gm_update update = step->updates.items[u];
            update.target = gm_move_place(&mover, update.target);
            update.value = gm_move_expr(&mover, update.value);
            update.left_out = gm_move_places(&mover, &update.left_out);
            update.law = update.law ? gm_law_rewrite(&mover.rewriter, update.law) : NULL;
            GM_PUSH(ir->arena, &pick->updates, update);
        }
        if (from->log_density)
            add_density(ir, origin, gm_move_expr(&mover, from->log_density));
    }
}
