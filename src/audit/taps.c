#include "audit/taps.h"

#include "ir/rewrite.h"

/* One number identifies a point: the sum of its indices, each times a power of this. */
static const double index_weight = 1009.3141592653589;

enum tap_argument { POINT, TAG, ELEMENT, VALUE, CANDIDATE, TAP_ARGUMENTS };

/* A ticket may serve both a uniform and a normal. */
static double tag_of(const struct gm_expr *draw, int argument)
{
    enum { MOST_ARGUMENTS = 16 };
    return (double)((draw->args[0]->serial * MOST_ARGUMENTS + (uint64_t)argument) * 2 +
                    (draw->op == GM_NORMAL));
}

static uint64_t key_of(double point, double tag, double element)
{
    return gm_key(gm_key((union gm_bits){.value = point + 0}.bits, (uint64_t)tag),
                  (uint64_t)(int64_t)element);
}

static double record(const struct gm_function *function, const struct gm_lane *lane,
                     const double *args)
{
    struct gm_taps *taps = (struct gm_taps *)(function - function->is_int);
    if (lane->number != taps->lane)
        return args[VALUE];
    const struct gm_tapped_value reading = {key_of(args[POINT], args[TAG], args[ELEMENT]),
                                            args[VALUE], args[CANDIDATE]};
    struct gm_tapped_value *old = g_hash_table_lookup(taps->readings, &reading.key);
    if (old) {
        *old = reading;
    } else if (taps->room) {
        taps->room--;
        g_hash_table_add(taps->readings, g_memdup2(&reading, sizeof reading));
    }
    return args[VALUE];
}

void gm_taps_begin(struct gm_taps *taps)
{
    *taps = (struct gm_taps){
        {{.name = "tap", .apply = record}, {.name = "tap", .is_int = true, .apply = record}},
        .readings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
}

const struct gm_tapped_value *gm_tap_reading(const struct gm_taps *taps,
                                             struct gm_interpreter *interpreter,
                                             const struct gm_expr *draw, int argument,
                                             double element)
{
    const struct gm_expr *ticket = draw->args[0];
    double point = 0;
    for (int d = 0; d < ticket->arg_count; d++)
        point = point * index_weight + gm_interpret(interpreter, ticket->args[d]).value;
    const uint64_t key = key_of(point, tag_of(draw, argument), element);
    return g_hash_table_lookup(taps->readings, &key);
}

bool gm_is_tapped_argument(const struct gm_expr *draw, int argument)
{
    enum { SLICE_POSITION = 5 };
    const struct gm_expr *e = draw->args[argument];
    const bool is_own_noise = gm_is_draw(e) && e->args[0] == draw->args[0];
    return argument > 0 && !is_own_noise && !(draw->op == GM_SLICE && argument == SLICE_POSITION);
}

struct tapping {
    struct gm_rewriter rewriter;
    struct gm_taps *taps;
    const struct gm_expr *is_watched;
};

static const struct gm_expr *tap(const struct tapping *self, const struct gm_expr *draw,
                                 int argument, const struct gm_expr *e,
                                 const struct gm_expr *element)
{
    struct gm_ir *ir = self->rewriter.ir;
    if (gm_is_row(e)) {
        const struct gm_loop loop = gm_loop_of(gm_index_new(ir, "i", 0, (double)e->size - 1));
        return gm_row(ir, &loop,
                      tap(self, draw, argument, gm_pick(ir, e, gm_loop_position(ir, &loop)),
                          gm_index_value(ir, loop.index[0])));
    }
    const struct gm_expr *ticket = draw->args[0], *point = gm_real(ir, 0);
    for (int d = 0; d < ticket->arg_count; d++)
        point = gm_add(ir, gm_mul(ir, point, gm_real(ir, index_weight)), ticket->args[d]);
    const struct gm_index *bound = gm_bound_index(draw, argument);
    const struct gm_expr *args[TAP_ARGUMENTS] = {
        [POINT] = gm_select(ir, self->is_watched, point, gm_real(ir, NAN)),
        [TAG] = gm_real(ir, tag_of(draw, argument)),
        [ELEMENT] = bound && !bound->is_real ? gm_index_value(ir, bound) : element,
        [VALUE] = e,
        [CANDIDATE] = bound && bound->is_real ? gm_index_value(ir, bound) : gm_int(ir, 0)};
    return gm_select(ir, self->is_watched,
                     gm_apply(ir, &self->taps->functions[e->is_int], TAP_ARGUMENTS, args), e);
}

static const struct gm_expr *tap_rule(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct tapping *self = (const struct tapping *)rewriter;
    struct gm_ir *ir = rewriter->ir;
    if (!e->is_random)
        return e;
    if (!gm_is_draw(e))
        return gm_rewrite_args(rewriter, e);
    const struct gm_expr **args =
        GM_COPY(ir->arena, const struct gm_expr *, e->args, (size_t)e->arg_count);
    for (int i = 0; i < e->arg_count; i++)
        if (gm_is_tapped_argument(e, i))
            args[i] = tap(self, e, i, gm_rewrite(rewriter, args[i]), gm_int(ir, 0));
    return tap(self, e, 0, gm_remake(ir, e, args), gm_int(ir, 0));
}

static struct gm_array *new_variable(struct gm_ir *ir, const struct gm_loop *loop)
{
    return gm_array_new(ir, GM_VARIABLE, "tap", false, 1, &(size_t){gm_loop_size(loop)});
}

/* The action that copies what `action` has just stored. */
static struct gm_action copy_of(struct gm_ir *ir, const struct gm_task *task,
                                const struct gm_action *action)
{
    const struct gm_loop elements = gm_loop_join(&task->loop, &action->target.slice);
    return (struct gm_action){
        {new_variable(ir, &elements), {gm_loop_position(ir, &elements)}, action->target.slice},
        .value = gm_place_load(ir, &action->target)};
}

struct gm_tapped_task gm_tap_task(struct gm_ir *ir, struct gm_taps *taps,
                                  const struct gm_task *task, struct gm_tasks *tasks)
{
    const struct gm_step *step = task->origin;
    struct gm_tapped_task result = {
        task, new_variable(ir, &task->loop),
        GM_NEW(ir->arena, const struct gm_array *, step->updates.count)};
    const struct gm_expr *position = gm_loop_position(ir, &task->loop);
    struct tapping tapping = {
        {.ir = ir, .rule = tap_rule}, taps, gm_load(ir, result.is_watched, &position)};
    /* The compiler hoists less out of a task with two actions, and the audit must see the code of
     * the real run. So what a lone action stores is copied by a task of its own. */
    const bool copies_after = task->kind == GM_TASK_INDEPENDENT && task->actions.count == 1;
    struct gm_task tapped = *task, copying = {task->kind, .loop = task->loop};
    tapped.actions = copying.actions;
    for (size_t a = 0; a < task->actions.count; a++) {
        struct gm_action action = task->actions.items[a];
        action.value = gm_rewrite(&tapping.rewriter, action.value);
        GM_PUSH(ir->arena, &tapped.actions, action);
        if (!action.origin)
            continue;
        const struct gm_action copy = copy_of(ir, task, &action);
        result.stored[action.origin - step->updates.items] = copy.target.array;
        GM_PUSH(ir->arena, copies_after ? &copying.actions : &tapped.actions, copy);
    }
    GM_PUSH(ir->arena, tasks, tapped);
    if (copies_after)
        GM_PUSH(ir->arena, tasks, copying);
    return result;
}
