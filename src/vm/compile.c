/* Code for whole tasks and values. */
#include "vm/compile.h"

#include "vm/compiler.h"
#include "vm/cost.h"
#include "vm/premises.h"

struct job {
    struct gm_compiler compiler;
    struct gm_code *code;
    struct gm_scope *root;
    struct gm_span here;
};

static struct job begin(struct gm_machine *machine, enum gm_noise_source source, bool is_repeated)
{
    struct job job = {{.machine = machine,
                       .ir = machine->ir,
                       .is_repeated = is_repeated,
                       .uses = g_hash_table_new(NULL, NULL),
                       .written_at = g_hash_table_new(NULL, NULL)},
                      GM_NEW(machine->arena, struct gm_code, 1),
                      gm_scope_new(machine, NULL, GM_SERIAL, NULL),
                      gm_build_at(machine->ir, GM_NOWHERE)};
    job.root->noise = machine->noise[source];
    job.code->frame = gm_frame_new(machine, job.root->noise, machine->lanes);
    return job;
}

static struct gm_code *finish(struct job *job)
{
    job->code->block = gm_assemble(job->compiler.machine, job->root);
    job->compiler.ir->here = job->here;
    g_hash_table_destroy(job->compiler.uses);
    g_hash_table_destroy(job->compiler.written_at);
    return job->code;
}

static void pin(struct gm_code *code, const struct gm_loop *loop, struct gm_scope *scope)
{
    code->pinned = *loop;
    for (int d = 0; d < loop->count; d++)
        code->counter[d] = &gm_scope_of(scope, loop->index[d])->walk->counter;
}

struct action_nest {
    struct gm_nest nest;
    const struct gm_task *task;
    const struct gm_action *action;
    const struct gm_scope *strip; /* of the task */
};

static const struct gm_store_site *site_of(struct gm_arena *arena, const struct action_nest *self,
                                           struct gm_scope *scope)
{
    const struct gm_loop *loop = &self->task->loop;
    struct gm_store_site *site = GM_NEW(arena, struct gm_store_site, 1);
    *site = (struct gm_store_site){.step = self->task->origin,
                                   .update = self->action->origin,
                                   .depth = loop->count,
                                   .points = self->task->points};
    size_t stride = 1;
    for (int d = loop->count - 1; d >= 0; d--) {
        const struct gm_scope *binder = gm_scope_of(scope, loop->index[d]);
        site->counter[d] = &binder->walk->counter;
        site->stride[d] = stride;
        site->strip_stride += binder == self->strip ? stride : 0;
        stride *= gm_index_count(loop->index[d]);
    }
    return site;
}

static void act(struct gm_compiler *compiler, const struct gm_nest *nest,
                const struct gm_nest_body *body)
{
    const struct action_nest *self = (const struct action_nest *)nest;
    const struct gm_action *action = self->action;
    const struct gm_array *array = action->target.array;
    const struct gm_scope *strip = body->strip ? body->strip : self->strip;
    const struct gm_access access = gm_access_to(compiler, array, action->target.index);
    struct gm_address address = gm_locate(compiler->machine, body->scope, &access, true);
    if (address.kind == GM_AT_POSITION && action->adds) {
        gm_emit_scatter(compiler, body->scope, strip, &address, action->value);
        return;
    }
    const struct gm_expr *value = action->value;
    if (action->adds)
        value = gm_add(compiler->ir, gm_place_load(compiler->ir, &action->target), value);
    /* Past the end of a vector there is only slack, which a kernel may write over. */
    const bool is_whole = array->rank == 1 && gm_loop_size(nest->loop) == array->size;
    if (action->adds && is_whole && body->strip && address.kind == GM_NEIGHBOURS) {
        gm_emit_to(compiler, body->scope, value, (struct gm_location){.at = address.at},
                   strip->entries);
        return;
    }
    address.at.step = array->rank ? address.at.step : 0;
    struct gm_draft *store = gm_emit_store(compiler, body->scope, strip, &address,
                                           gm_emit_wide(compiler, body->scope, value));
    store->instr.lo = array->lo;
    store->instr.hi = array->hi;
    const bool is_sure =
        value->is_int && !value->may_fail && value->lo >= array->lo && value->hi <= array->hi;
    if (action->origin && !array->has_nan && !is_sure)
        store->instr.site = site_of(compiler->machine->arena, self, body->scope);
}

static void emit_action(struct gm_compiler *compiler, const struct gm_task *task,
                        const struct gm_action *action, const struct gm_nest_body *body)
{
    const struct gm_expr *value = action->value;
    const struct action_nest self = {{.loop = &action->target.slice,
                                      .exprs = {&value, 1, 1},
                                      .may_use_strips = !body->strip,
                                      .emit = act},
                                     task,
                                     action,
                                     body->strip};
    gm_emit_nest(compiler, body->scope, &self.nest);
    /* A later load of the element takes the value itself, unless that is another variable's. */
    const struct gm_place *target = &action->target;
    const bool is_kept = !action->adds && !target->slice.count && target->array->rank &&
                         !body->strip && value->op != GM_LOAD;
    const struct gm_location stored =
        is_kept ? gm_emit(compiler, body->scope, value) : (struct gm_location){0};
    gm_mark_written(compiler, target->array);
    if (is_kept && task->kind != GM_TASK_INDEPENDENT)
        gm_remember(compiler, body->scope, gm_place_load(compiler->ir, target), stored);
}

struct task_nest {
    struct gm_nest nest;
    const struct gm_task *task;
    struct gm_code *code;
};

/* Emits the actions from `first` on that have its condition, and gives the number of the next. */
static size_t emit_skippable(struct gm_compiler *compiler, const struct task_nest *self,
                             size_t first, struct gm_nest_body body)
{
    struct gm_machine *machine = compiler->machine;
    const struct gm_actions *actions = &self->task->actions;
    const struct gm_expr *only_if = actions->items[first].only_if;
    struct gm_scope *outer = body.scope;
    const struct gm_location condition = gm_emit(compiler, outer, only_if);
    /* What only they need is worked out inside. */
    body.scope = gm_detour_new(machine, outer);
    /* This keeps their work from being hoisted out, to where it would not be skipped. */
    body.scope->writes = self->nest.writes;
    size_t a = first;
    for (; a < actions->count && actions->items[a].only_if == only_if;) {
        const struct gm_action *action = &actions->items[a++];
        emit_action(compiler, self->task, action, &body);
        if (gm_set_has(only_if->variables, action->target.array->id))
            break;
    }
    struct gm_draft *draft = gm_draft_new(machine, outer, machine->kernels->unless_zero);
    draft->instr.in[0] = condition.at;
    draft->instr.block = body.scope->block;
    GM_PUSH(machine->arena, &draft->bodies, body.scope);
    return a;
}

static void run_actions(struct gm_compiler *compiler, const struct gm_nest *nest,
                        const struct gm_nest_body *body)
{
    const struct task_nest *self = (const struct task_nest *)nest;
    if (nest->is_pinned)
        pin(self->code, nest->loop, body->scope);
    for (size_t a = 0; a < self->task->actions.count;) {
        if (self->task->actions.items[a].only_if && !body->strip)
            a = emit_skippable(compiler, self, a, *body);
        else
            emit_action(compiler, self->task, &self->task->actions.items[a++], body);
    }
}

static struct gm_exprs values_of(struct gm_ir *ir, const struct gm_task *task)
{
    struct gm_exprs values = {0};
    for (size_t a = 0; a < task->actions.count; a++)
        GM_PUSH(ir->arena, &values, task->actions.items[a].value);
    return values;
}

bool gm_task_runs_in_strips(struct gm_ir *ir, const struct gm_task *task)
{
    const struct gm_exprs values = values_of(ir, task);
    return task->kind == GM_TASK_INDEPENDENT && gm_strip_axis(ir, &task->loop, &values, true) >= 0;
}

static void emit_task(struct job *job, const struct gm_task *task)
{
    struct gm_compiler *compiler = &job->compiler;
    struct gm_arena *arena = compiler->machine->arena;
    const bool is_independent = task->kind == GM_TASK_INDEPENDENT;
    struct task_nest self = {{.loop = &task->loop,
                              .exprs = values_of(compiler->ir, task),
                              .may_use_strips = is_independent,
                              .may_split = is_independent,
                              .is_pinned = task->kind == GM_TASK_PINNED,
                              .emit = run_actions},
                             task,
                             job->code};
    /* Even independent points may each read what their own earlier action stored. */
    const bool reads_own_stores = !is_independent || task->actions.count > 1;
    for (size_t a = 0; reads_own_stores && a < task->actions.count; a++)
        self.nest.writes =
            gm_set_with(arena, self.nest.writes, task->actions.items[a].target.array->id);
    gm_emit_nest(compiler, job->root, &self.nest);
    /* What was hoisted out of the loop was worked out before any of its stores. */
    for (size_t a = 0; task->loop.count && a < task->actions.count; a++)
        gm_mark_written(compiler, task->actions.items[a].target.array);
}

struct gm_code *gm_compile(struct gm_machine *machine, const struct gm_tasks *tasks,
                           enum gm_noise_source source)
{
    struct job job = begin(machine, source, true);
    for (size_t t = 0; t < tasks->count; t++)
        for (size_t a = 0; a < tasks->items[t].actions.count; a++)
            gm_count_uses(&job.compiler, tasks->items[t].actions.items[a].value);
    for (size_t t = 0; t < tasks->count; t++)
        emit_task(&job, &tasks->items[t]);
    return finish(&job);
}

struct value_nest {
    struct gm_nest nest;
    struct gm_code *code;
    double *room;
};

static void find_value(struct gm_compiler *compiler, const struct gm_nest *nest,
                       const struct gm_nest_body *body)
{
    const struct value_nest *self = (const struct value_nest *)nest;
    const struct gm_expr *e = nest->exprs.items[0];
    pin(self->code, nest->loop, body->scope);
    self->code->result = gm_is_row(e) ? gm_emit_row(compiler, body->scope, e, self->room).at
                                      : gm_emit(compiler, body->scope, e).at;
}

struct gm_code *gm_compile_value(struct gm_machine *machine, const struct gm_loop *at,
                                 const struct gm_expr *e, double *room)
{
    struct job job = begin(machine, GM_CHAIN_NOISE, false);
    const struct value_nest self = {
        {.loop = at, .exprs = {&e, 1, 1}, .is_pinned = true, .emit = find_value}, job.code, room};
    gm_count_uses(&job.compiler, e);
    gm_emit_nest(&job.compiler, job.root, &self.nest);
    return finish(&job);
}

const double *gm_code_result(const struct gm_code *code)
{
    return gm_address(&code->result);
}
