#include "ir/intern.h"

#include "ir/bounds.h"
#include "ir/map.h"

struct gm_interned {
    const struct gm_expr **slots;
    size_t count, capacity;
    uint64_t serial;
    struct gm_map shared_indices;
};

struct gm_ir *gm_ir_new(struct gm_arena *arena)
{
    struct gm_ir *ir = GM_NEW(arena, struct gm_ir, 1);
    ir->arena = arena;
    ir->diag = GM_NEW(arena, struct gm_diag, 1);
    ir->interned = GM_NEW(arena, struct gm_interned, 1);
    return ir;
}

uint64_t gm_next_serial(struct gm_ir *ir)
{
    return ++ir->interned->serial;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * GM_GOLDEN;
    return hash ^ hash >> 29;
}

/* `serial` is as wide as any payload, so it stands for them all. */
static uint64_t hash_of(const struct gm_expr *e)
{
    uint64_t hash = mix(mix(mix(e->op, e->span.begin), e->serial), e->serial >> 32);
    if (e->folded)
        hash = mix(hash, e->folded->id);
    for (int i = 0; i < e->arg_count; i++)
        hash = mix(hash, e->args[i]->id);
    return e->loop && e->loop->count ? mix(hash, e->loop->index[0]->id) : hash;
}

static bool are_equal(const struct gm_expr *a, const struct gm_expr *b)
{
    if (a->op != b->op || a->serial != b->serial || a->arg_count != b->arg_count ||
        a->exactness != b->exactness || a->folded != b->folded || a->is_int != b->is_int ||
        a->size != b->size || a->span.source != b->span.source || a->span.begin != b->span.begin ||
        a->span.end != b->span.end)
        return false;
    for (int i = 0; i < a->arg_count; i++)
        if (a->args[i] != b->args[i])
            return false;
    return !a->loop || gm_loops_equal(a->loop, b->loop);
}

static const struct gm_expr **find(const struct gm_interned *table, const struct gm_expr *e)
{
    size_t at = hash_of(e);
    while (table->slots[at &= table->capacity - 1] && !are_equal(table->slots[at], e))
        at++;
    return &table->slots[at];
}

static void grow(struct gm_arena *arena, struct gm_interned *table)
{
    const struct gm_interned old = *table;
    table->capacity = old.capacity ? 4 * old.capacity : 512;
    table->slots = GM_NEW(arena, const struct gm_expr *, table->capacity);
    for (size_t at = 0; at < old.capacity; at++)
        if (old.slots[at])
            *find(table, old.slots[at]) = old.slots[at];
    gm_arena_give_back(arena, old.slots, old.capacity * sizeof(struct gm_expr *));
}

const struct gm_index *gm_index_shared(struct gm_ir *ir, int level, const struct gm_index *like)
{
    const struct gm_expr *parts[] = {gm_int(ir, level), gm_int(ir, like->first),
                                     gm_int(ir, like->last), gm_int(ir, like->usual_count)};
    const struct gm_span outer = gm_build_at(ir, GM_NOWHERE);
    const struct gm_expr *key = gm_join(ir, GM_COUNT(parts), parts);
    ir->here = outer;
    const struct gm_expr *value = gm_map_get(&ir->interned->shared_indices, key);
    if (!value) {
        value = gm_index_value(ir, gm_index_copy(ir, like));
        gm_map_put(ir->arena, &ir->interned->shared_indices, key, value);
    }
    return value->index;
}

static struct gm_set without_loop(struct gm_arena *arena, struct gm_set set,
                                  const struct gm_loop *loop)
{
    uint32_t *id = GM_NEW(arena, uint32_t, set.count), count = 0;
    for (uint32_t i = 0; i < set.count; i++) {
        bool is_bound = false;
        for (int d = 0; d < loop->count; d++)
            is_bound |= loop->index[d]->id == set.id[i];
        if (!is_bound)
            id[count++] = set.id[i];
    }
    return (struct gm_set){.count = count, .id = id};
}

/* By halves, so that a long join does not copy a growing set for each of its parts. */
static struct gm_set variables_of(struct gm_arena *arena, const struct gm_expr *const *args,
                                  int count)
{
    if (count <= 1)
        return count ? args[0]->variables : (struct gm_set){0};
    return gm_set_union(arena, variables_of(arena, args, count / 2),
                        variables_of(arena, args + count / 2, count - count / 2));
}

static void find_dependencies(const struct gm_ir *ir, struct gm_expr *e)
{
    struct gm_arena *arena = ir->arena;
    e->variables = variables_of(arena, e->args, e->arg_count);
    e->indices = e->op == GM_INDEX ? gm_set_of(arena, e->index->id) : (struct gm_set){0};
    e->has_draw = e->op == GM_TICKET;
    e->has_element = e->op == GM_ELEMENT;
    e->is_random = e->has_draw || e->has_element || (e->op == GM_INDEX && e->index->is_real);
    e->has_let = e->op == GM_LOAD && e->array->body;
    if (e->op == GM_LOAD && e->array->kind != GM_DATA)
        e->variables =
            gm_set_union(arena, e->variables,
                         e->has_let ? e->array->body->variables : gm_set_of(arena, e->array->id));
    e->depth = e->has_let ? e->array->body->depth + 1 : 0;
    for (int i = 0; i < e->arg_count; i++) {
        e->depth = e->args[i]->depth < e->depth ? e->depth : e->args[i]->depth + 1;
        e->indices = gm_set_union(arena, e->indices, e->args[i]->indices);
        e->is_random |= e->args[i]->is_random;
        e->has_draw |= e->args[i]->has_draw;
        e->has_element |= e->args[i]->has_element;
        e->has_let |= e->args[i]->has_let;
    }
    if (e->loop)
        e->indices = without_loop(arena, e->indices, e->loop);
    if (e->op != GM_RECURRENCE)
        return;
    e->has_element = false;
    e->is_random = e->has_draw;
    for (uint32_t i = 0; i < e->indices.count; i++)
        e->is_random |= ir->indices.items[e->indices.id[i]]->is_real;
}

const struct gm_expr *gm_intern(struct gm_ir *ir, struct gm_expr sketch)
{
    struct gm_interned *table = ir->interned;
    if (2 * table->count >= table->capacity)
        grow(ir->arena, table);
    const bool is_leaf = sketch.op == GM_CONSTANT || sketch.op == GM_INDEX;
    sketch.span = is_leaf ? GM_NOWHERE : ir->here;
    const struct gm_expr **slot = find(table, &sketch);
    if (*slot)
        return *slot;

    struct gm_expr *e = GM_COPY(ir->arena, struct gm_expr, &sketch, 1);
    e->id = (uint32_t)table->count++;
    e->args = GM_COPY(ir->arena, const struct gm_expr *, e->args, (size_t)e->arg_count);
    if (e->loop)
        e->loop = GM_COPY(ir->arena, struct gm_loop, e->loop, 1);
    find_dependencies(ir, e);
    gm_find_bounds(e);
    return *slot = e;
}
