/* Code for each kind of row. */
#include "ir/rewrite.h"
#include "vm/calls.h"
#include "vm/compiler.h"

static void fill_body(struct gm_compiler *compiler, const struct gm_nest *nest,
                      const struct gm_nest_body *body)
{
    const struct gm_expr *value = nest->exprs.items[0];
    const struct gm_access access = gm_access_in_row(body->into, gm_loop_size(nest->loop),
                                                     gm_loop_position(compiler->ir, nest->loop));
    const struct gm_address address = gm_locate(compiler->machine, body->scope, &access, true);
    /* What is written past a strip's end is written over later, unless another thread was first. */
    if (address.kind == GM_NEIGHBOURS && body->strip == body->scope &&
        (!body->is_split || nest->loop->count == 1))
        gm_emit_to(compiler, body->scope, value, (struct gm_location){.at = address.at},
                   body->strip->entries);
    else
        gm_emit_store(compiler, body->scope, body->strip, &address,
                      gm_emit_wide(compiler, body->scope, value));
}

void gm_emit_fill(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_loop *loop,
                  const struct gm_expr *value, double *to)
{
    gm_emit_nest(compiler, scope,
                 &(struct gm_nest){.loop = loop,
                                   .exprs = {&value, 1, 1},
                                   .may_use_strips = true,
                                   .may_split = true,
                                   .into = gm_location_at(to, 0),
                                   .emit = fill_body});
}

struct scatter {
    struct gm_nest nest;
    size_t size;
};

static void scatter_body(struct gm_compiler *compiler, const struct gm_nest *nest,
                         const struct gm_nest_body *body)
{
    const struct gm_address address = {GM_AT_POSITION,
                                       body->into.at,
                                       .position = nest->exprs.items[0],
                                       .lo = 1,
                                       .hi = (double)((const struct scatter *)nest)->size,
                                       .stride = compiler->machine->lanes};
    gm_emit_scatter(compiler, body->scope, body->strip, &address, nest->exprs.items[1]);
}

static void emit_scatter(struct gm_compiler *compiler, struct gm_scope *scope,
                         const struct gm_expr *e, double *to)
{
    struct gm_machine *machine = compiler->machine;
    const struct scatter self = {{.loop = e->loop,
                                  .exprs = {(const struct gm_expr **)e->args, 2, 2},
                                  .may_use_strips = true,
                                  .may_split = !e->exactness,
                                  .sum_count = e->size * machine->lanes,
                                  .sums_in_lane = e->size,
                                  .into = gm_location_at(to, 0),
                                  .emit = scatter_body},
                                 e->size};
    struct gm_draft *clearing = gm_draft_plain(machine, scope, &gm_clearing);
    clearing->instr.out.base = to;
    clearing->instr.entries = GM_COPY(machine->arena, size_t, &self.nest.sum_count, 1);
    gm_emit_nest(compiler, scope, &self.nest);
}

/* Copies a scalar or a row, giving data its lanes. */
static void emit_part(struct gm_compiler *compiler, struct gm_scope *scope,
                      const struct gm_expr *part, double *to)
{
    struct gm_ir *ir = compiler->ir;
    if (!gm_is_row(part)) {
        gm_emit_fill(compiler, scope, &(struct gm_loop){0}, part, to);
    } else if (part->op == GM_ROW && gm_uses_of(compiler, part) <= 1 &&
               gm_can_fuse(compiler, scope, part)) {
        gm_emit_fill(compiler, scope, part->loop, part->args[0], to);
    } else {
        const struct gm_loop loop = gm_loop_of(gm_index_new(ir, "i", 1, (double)part->size));
        gm_emit_fill(compiler, scope, &loop, gm_pick(ir, part, gm_index_value(ir, loop.index[0])),
                     to);
    }
}

static void emit_join(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_expr *e,
                      double *to)
{
    for (int i = 0; i < e->arg_count; i++) {
        emit_part(compiler, scope, e->args[i], to);
        to += gm_size_of(e->args[i]) * compiler->machine->lanes;
    }
}

static struct gm_row_argument emit_argument(struct gm_compiler *compiler, struct gm_scope *scope,
                                            const struct gm_expr *e, bool needs_lanes)
{
    struct gm_machine *machine = compiler->machine;
    const struct gm_location value = gm_emit(compiler, scope, e);
    struct gm_row_argument argument = {value.at, gm_size_of(e), NULL};
    if (machine->lanes == 1 || value.is_data != needs_lanes)
        return argument;
    if (!value.is_data) {
        argument.one_lane = GM_NEW(machine->arena, double, argument.size);
        return argument;
    }
    double *wide = gm_arena_doubles(machine->arena, e->size * machine->lanes);
    argument.at = gm_location_at(wide, 0).at;
    if (value.at.cursor != &gm_no_offset)
        emit_part(compiler, scope, e, wide);
    else
        for (size_t entry = 0; entry < e->size * machine->lanes; entry++)
            wide[entry] = value.at.base[entry / machine->lanes];
    return argument;
}

static void emit_call(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_expr *e,
                      double *to)
{
    struct gm_machine *machine = compiler->machine;
    struct gm_arena *arena = machine->arena;
    const struct gm_routine *routine = e->routine;
    const int first = gm_is_draw(e), count = e->arg_count - first;
    struct gm_invocation *call = GM_NEW(arena, struct gm_invocation, 1);
    *call = (struct gm_invocation){.plain = {gm_run_invocation},
                                   .routine = routine,
                                   .arg_count = count,
                                   .args = GM_NEW(arena, struct gm_row_argument, (size_t)count),
                                   .pointers = GM_NEW(arena, const double *, (size_t)count)};
    for (int i = 0; i < count; i++)
        call->args[i] = emit_argument(compiler, scope, e->args[first + i], routine->takes_lanes);
    if (machine->lanes > 1 && !routine->takes_lanes)
        call->one_lane = GM_NEW(arena, double, e->size);
    if (routine->prepare)
        call->workspace =
            routine->prepare(routine, arena, routine->takes_lanes ? machine->lanes : 1);
    if (routine->prepare_on)
        call->workspace = routine->prepare_on(routine, machine, arena);
    if (call->workspace && call->workspace->release)
        GM_PUSH(arena, &machine->workspaces, call->workspace);
    gm_draft_plain(machine, scope, &call->plain)->instr.out = gm_location_at(to, 0).at;
}

static gboolean has_element(gpointer e, gpointer value, gpointer unused)
{
    (void)value;
    (void)unused;
    return ((const struct gm_expr *)e)->has_element;
}

static void recurrence_body(struct gm_compiler *compiler, const struct gm_nest *nest,
                            const struct gm_nest_body *body)
{
    struct gm_ir *ir = compiler->ir;
    const size_t seeds = nest->exprs.items[0]->size, width = nest->exprs.count - 1;
    struct gm_scope *scope = body->scope;
    scope->row = body->into;
    scope->row_size = seeds + width * gm_loop_size(nest->loop);
    for (size_t k = 1; k <= width; k++) {
        const struct gm_expr *step = gm_sub(ir, gm_loop_position(ir, nest->loop), gm_int(ir, 1));
        const struct gm_expr *position =
            gm_append_digit(ir, step, gm_int(ir, (double)(seeds + k)), 0, width);
        const struct gm_access access = gm_access_in_row(scope->row, scope->row_size, position);
        const struct gm_address address = gm_locate(compiler->machine, scope, &access, true);
        gm_emit_store(compiler, scope, NULL, &address,
                      gm_emit(compiler, scope, nest->exprs.items[k]));
        /* What was read of the row so far may have been this very element. */
        g_hash_table_foreach_remove(scope->values, has_element, NULL);
    }
}

/* A recurrence whose one value is `slope` times the last, plus `shift`. */
struct affine {
    const struct gm_expr *slope, *shift;
};

static bool is_last_element(struct gm_ir *ir, const struct gm_expr *recurrence,
                            const struct gm_expr *e)
{
    if (e->op != GM_ELEMENT || e->args[1]->index != recurrence->loop->index[0])
        return false;
    const struct gm_expr *position = e->args[0];
    const struct gm_access access =
        gm_access_in_row((struct gm_location){0}, recurrence->size, position);
    return gm_is_contiguous(&access, recurrence->loop) &&
           gm_equals(gm_at_point(ir, position, recurrence->loop, 0),
                     (double)recurrence->args[0]->size);
}

/* Only what has that very form is found, so that it is rounded as it is written. */
static struct affine affine_form(struct gm_ir *ir, const struct gm_expr *recurrence)
{
    const struct gm_expr *e = recurrence->args[1];
    struct affine form = {gm_real(ir, 1), gm_real(ir, -0.0)};
    bool is_subtracted = false;
    if (gm_is_add_or_sub(e->op) && e->args[0]->has_element != e->args[1]->has_element) {
        const bool is_first = e->args[0]->has_element;
        form.shift = e->op == GM_SUB && is_first ? gm_mul(ir, e->args[1], gm_real(ir, -1))
                                                 : e->args[is_first];
        is_subtracted = e->op == GM_SUB && !is_first;
        e = e->args[!is_first];
    }
    if (e->op == GM_MUL && e->args[0]->has_element != e->args[1]->has_element) {
        form.slope = e->args[e->args[0]->has_element];
        e = e->args[!e->args[0]->has_element];
    }
    form.slope = is_subtracted ? gm_mul(ir, form.slope, gm_real(ir, -1)) : form.slope;
    return recurrence->arg_count == 2 && is_last_element(ir, recurrence, e) ? form
                                                                            : (struct affine){0};
}

static void affine_body(struct gm_compiler *compiler, const struct gm_nest *nest,
                        const struct gm_nest_body *body)
{
    struct gm_machine *machine = compiler->machine;
    const struct gm_access access = gm_access_in_row(body->into, gm_loop_size(nest->loop),
                                                     gm_loop_position(compiler->ir, nest->loop));
    const struct gm_location in[] = {gm_emit_wide(compiler, body->scope, nest->exprs.items[0]),
                                     gm_emit_wide(compiler, body->scope, nest->exprs.items[1])};
    struct gm_draft *draft = gm_draft_new(machine, body->scope, machine->kernels->reduce->recur);
    for (size_t i = 0; i < GM_COUNT(in); i++)
        gm_draft_use(machine, draft, &draft->instr.in[i], in[i]);
    draft->instr.out = gm_locate(machine, body->scope, &access, true).at;
    draft->instr.entries = body->scope->entries;
}

static void emit_recurrence(struct gm_compiler *compiler, struct gm_scope *scope,
                            const struct gm_expr *e, double *to)
{
    const size_t count = (size_t)e->arg_count;
    emit_part(compiler, scope, e->args[0], to);
    const struct affine form = affine_form(compiler->ir, e);
    if (form.slope) {
        const struct gm_expr *parts[] = {form.slope, form.shift};
        double *after_seeds = to + e->args[0]->size * compiler->machine->lanes;
        gm_emit_nest(compiler, scope,
                     &(struct gm_nest){.loop = e->loop,
                                       .exprs = {parts, 2, 2},
                                       .may_use_strips = true,
                                       .into = gm_location_at(after_seeds, 0),
                                       .emit = affine_body});
        return;
    }
    gm_emit_nest(compiler, scope,
                 &(struct gm_nest){.loop = e->loop,
                                   .exprs = {(const struct gm_expr **)e->args, count, count},
                                   .into = gm_location_at(to, 0),
                                   .emit = recurrence_body});
}

/* A row of elements that lie side by side already needs no code. */
static bool find_in_place(struct gm_compiler *compiler, struct gm_scope *scope,
                          const struct gm_expr *listed, struct gm_location *row)
{
    const struct gm_expr *load = listed->args[0];
    if (!listed->size || (load->op != GM_LOAD && load->op != GM_PICK) || !load->arg_count)
        return false;
    for (int d = 0; load->op == GM_PICK && d < listed->loop->count; d++)
        if (gm_uses_index(load->args[0], listed->loop->index[d]))
            return false;
    struct gm_access access = gm_access_of(compiler, scope, load);
    if (!gm_is_contiguous(&access, listed->loop))
        return false;
    for (int d = 0; d < access.rank; d++)
        access.index[d] = gm_at_point(compiler->ir, access.index[d], listed->loop, 0);
    const struct gm_address address =
        gm_locate(compiler->machine, scope, &access, compiler->is_repeated);
    *row = (struct gm_location){.at = address.at, .is_data = access.memory.is_data};
    return address.kind == GM_ONE_ELEMENT;
}

struct gm_location gm_emit_row(struct gm_compiler *compiler, struct gm_scope *scope,
                               const struct gm_expr *e, double *room)
{
    struct gm_machine *machine = compiler->machine;
    struct gm_location row;
    if (e->op == GM_ROW && find_in_place(compiler, scope, e, &row))
        return row;
    if (!room)
        room = gm_arena_doubles(machine->arena, e->size * machine->lanes);
    if (e->op == GM_ROW)
        gm_emit_fill(compiler, scope, e->loop, e->args[0], room);
    else if (e->op == GM_SCATTER)
        emit_scatter(compiler, scope, e, room);
    else if (e->op == GM_JOIN)
        emit_join(compiler, scope, e, room);
    else if (e->op == GM_RECURRENCE)
        emit_recurrence(compiler, scope, e, room);
    else
        emit_call(compiler, scope, e, room);
    return gm_location_at(room, 0);
}
