/* Code for loops: which runs in strips, and whether the outermost is split among threads. */
#include "vm/compiler.h"
#include "vm/cost.h"

enum {
    LIGHT_ELEMENT = 4,
    MOST_PARTS = 8,
    COST_OF_A_SCATTER = 8,
    COST_OF_A_PART = 40000,
    COST_OF_A_PARTIAL_SUM = 100
};

/* Which of the nest's loops runs in strips, or -1; and how long those are. */
struct axis {
    int depth;
    size_t length;
};

static struct gm_scope *open_scope(struct gm_compiler *compiler, struct gm_scope *parent,
                                   const struct gm_nest *nest, int d, struct axis axis)
{
    struct gm_scope *scope =
        d == axis.depth
            ? gm_scope_in_strips(compiler->machine, parent, nest->loop->index[d], axis.length)
            : gm_scope_new(compiler->machine, parent, GM_SERIAL, nest->loop->index[d]);
    scope->writes = nest->writes;
    if (nest->is_pinned || nest->last)
        scope->walk->plain.run = nest->last ? gm_walk_to_last : gm_walk_pinned;
    return scope;
}

static void close_scope(struct gm_compiler *compiler, struct gm_scope *scope,
                        const struct gm_nest *nest)
{
    struct gm_machine *machine = compiler->machine;
    struct gm_location last = {0};
    if (nest->last)
        last = gm_emit_wide(compiler, scope->parent, nest->last);
    struct gm_draft *draft = gm_draft_plain(machine, scope->parent, &scope->walk->plain);
    GM_PUSH(machine->arena, &draft->bodies, scope);
    gm_draft_use(machine, draft, &draft->instr.in[0], last);
    draft->instr.lo = scope->index->first;
    if (last.at.step)
        draft->instr.entries = gm_strip_scope(scope->parent, nest->last)->entries;
}

/* Fills `body.scope`, which is inside `depth` of the nest's loops. */
static void emit_from(struct gm_compiler *compiler, const struct gm_nest *nest, int depth,
                      struct axis axis, struct gm_nest_body body)
{
    if (depth > 0 && depth - 1 == axis.depth)
        body.strip = body.scope;
    if (depth == nest->loop->count) {
        nest->emit(compiler, nest, &body);
        return;
    }
    body.scope = open_scope(compiler, body.scope, nest, depth, axis);
    emit_from(compiler, nest, depth + 1, axis, body);
    close_scope(compiler, body.scope, nest);
}

static double cost_along(struct gm_compiler *compiler, const struct gm_nest *nest, int depth)
{
    double cost = 0;
    for (size_t i = 0; i < nest->exprs.count; i++)
        cost += gm_cost_along(compiler->ir, nest->exprs.items[i], nest->loop->index[depth],
                              compiler->is_repeated);
    return cost;
}

/* The same at one point of the loops around the nest. */
static double cost_of_pass(struct gm_compiler *compiler, const struct gm_nest *nest, int depth)
{
    struct gm_loop outer;
    const bool has_outer = nest->exprs.count == 1 &&
                           gm_free_loop(compiler->ir, nest->exprs.items[0], nest->loop, &outer);
    return cost_along(compiler, nest, depth) /
           (has_outer ? (double)MAX(gm_loop_size(&outer), 1) : 1);
}

static struct axis choose_axis(struct gm_compiler *compiler, const struct gm_nest *nest)
{
    const int depth = nest->may_use_strips ? gm_strip_axis(compiler->ir, nest->loop, &nest->exprs,
                                                           compiler->is_repeated)
                                           : -1;
    const size_t count = depth < 0 ? 0 : gm_index_count(nest->loop->index[depth]);
    const bool is_light = count > GM_STRIP && cost_of_pass(compiler, nest, depth) <=
                                                  LIGHT_ELEMENT * (double)gm_loop_size(nest->loop);
    return (struct axis){depth, is_light ? GM_LONG_STRIP : GM_STRIP};
}

static size_t count_parts(struct gm_compiler *compiler, const struct gm_nest *nest,
                          size_t iterations)
{
    const double cost =
        cost_along(compiler, nest, 0) +
        (double)gm_loop_size(nest->loop) * (nest->sums_in_lane ? COST_OF_A_SCATTER : 1);
    const double least = COST_OF_A_PART + COST_OF_A_PARTIAL_SUM * (double)nest->sums_in_lane;
    size_t parts = MOST_PARTS;
    while (parts > 1 && (parts > iterations || cost < (double)parts * least))
        parts /= 2;
    return parts;
}

static void emit_split(struct gm_compiler *compiler, struct gm_scope *scope,
                       const struct gm_nest *nest, struct axis axis, struct gm_split plan)
{
    struct gm_machine *machine = compiler->machine;
    struct gm_arena *arena = machine->arena;
    struct gm_split *split = GM_COPY(arena, struct gm_split, &plan, 1);
    split->plain.run = gm_walk_split;
    split->machine = machine;
    split->share_count = MIN(machine->threads, split->parts);
    split->shares = GM_NEW(arena, struct gm_share, split->share_count);
    split->sum_count = nest->sum_count;
    split->sums = nest->into.at.base;
    split->partial_sums = GM_NEW(arena, double, split->parts * split->sum_count);
    for (size_t i = 0; i < nest->exprs.count; i++)
        split->is_random |= nest->exprs.items[i]->is_random;

    struct gm_draft sketch = {0};
    for (size_t s = 0; s < split->share_count; s++) {
        struct gm_share *share = &split->shares[s];
        struct gm_nest_body body = {open_scope(compiler, scope, nest, 0, axis), NULL, nest->into,
                                    true};
        body.scope->noise = gm_noise_new(machine);
        share->walk = body.scope->walk;
        share->frame = gm_frame_new(machine, body.scope->noise, machine->lanes);
        if (split->sum_count)
            body.into.at.base = share->sums = gm_arena_doubles(arena, split->sum_count);
        emit_from(compiler, nest, 1, axis, body);
        GM_PUSH(arena, &sketch.bodies, body.scope);
    }
    gm_draft_plain(machine, scope, &split->plain)->bodies = sketch.bodies;
}

void gm_emit_nest(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_nest *nest)
{
    if (!gm_loop_size(nest->loop))
        return;
    const struct axis axis = choose_axis(compiler, nest);
    if (nest->may_split && !scope->parent && nest->loop->count && !nest->last) {
        const size_t step = axis.depth == 0 ? axis.length : 1;
        const size_t iterations = (gm_index_count(nest->loop->index[0]) + step - 1) / step;
        const size_t parts = count_parts(compiler, nest, iterations);
        if (parts > 1) {
            emit_split(compiler, scope, nest, axis,
                       (struct gm_split){.parts = parts, .iterations = iterations});
            return;
        }
    }
    emit_from(compiler, nest, 0, axis, (struct gm_nest_body){.scope = scope, .into = nest->into});
}
