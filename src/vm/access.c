/* Code that reads and writes arrays, rows and tables. */
#include "vm/compiler.h"
#include "vm/cost.h"
#include "vm/tables.h"

#include <math.h>

enum {
    SMALL_TABLE = 1 << 16,
    TABLE_OF_COSTLY_VALUES = 1 << 24,
    COSTLY = 10,
    SHORT_LOOK_UP = 8,
    LONG_LOOK_UP = 16
};

struct gm_access gm_access_to(struct gm_compiler *compiler, const struct gm_array *array,
                              const struct gm_expr *const *index)
{
    const bool is_data = array->kind == GM_DATA;
    struct gm_access access = {
        gm_location_at(is_data ? array->values : gm_machine_memory(compiler->machine, array), 0),
        .rank = array->rank};
    access.memory.is_data = is_data;
    access.data = is_data ? array : NULL;
    for (int d = 0; d < array->rank; d++) {
        access.extent[d] = array->extent[d];
        access.index[d] = index[d];
    }
    return access;
}

struct gm_access gm_access_in_row(struct gm_location row, size_t size,
                                  const struct gm_expr *position)
{
    return (struct gm_access){row, 1, {size}, {position}, NULL, NULL};
}

struct gm_access gm_access_of(struct gm_compiler *compiler, struct gm_scope *scope,
                              const struct gm_expr *e)
{
    if (e->op == GM_LOAD)
        return gm_access_to(compiler, e->array, e->args);
    if (e->op == GM_ELEMENT) {
        const struct gm_scope *steps = gm_scope_of(scope, e->args[1]->index);
        return gm_access_in_row(steps->row, steps->row_size, e->args[0]);
    }
    const struct gm_expr *row = e->args[0];
    struct gm_access access =
        gm_access_in_row(gm_emit(compiler, scope, row), row->size, e->args[1]);
    if (access.memory.at.cursor != &gm_no_offset)
        access.mover = gm_scope_for(scope, row);
    return access;
}

/* Whether some loop around `e` would have it worked out again for the same indices. */
static bool is_revisited(const struct gm_scope *scope, const struct gm_expr *e)
{
    bool is_revisited = false;
    for (; scope; scope = scope->parent) {
        const bool uses = scope->index && gm_uses_index(e, scope->index);
        if (scope->walk->plain.run == gm_walk_pinned && uses)
            return false;
        is_revisited |= !uses && scope->walk->count > 1 && scope->walk->plain.run != gm_walk_pinned;
    }
    return is_revisited;
}

static bool may_tabulate(const struct gm_compiler *compiler, const struct gm_scope *scope,
                         const struct gm_expr *e)
{
    return compiler->is_repeated || is_revisited(scope, e);
}

bool gm_wants_table(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_expr *e)
{
    struct gm_loop loop;
    if (!gm_is_fixed(e) || !e->indices.count || e->op == GM_INDEX ||
        !may_tabulate(compiler, scope, e) || !gm_loop_in_reading_order(scope, e, &loop))
        return false;
    const size_t size = gm_loop_size(&loop);
    if (e->op == GM_LOAD) {
        /* Data that is read in its own order stays where it is. */
        const struct gm_scope *strip = gm_strip_scope(scope, e);
        const struct gm_access access = gm_access_to(compiler, e->array, e->args);
        const struct gm_loop along = strip ? gm_loop_of(strip->index) : loop;
        if (!strip || gm_is_contiguous(&access, &along))
            return false;
        if (size <= e->array->size)
            return true;
    }
    if (loop.count == 1 || size <= SMALL_TABLE)
        return true;
    return size <= TABLE_OF_COSTLY_VALUES &&
           gm_cost(&(struct gm_costing){.ir = compiler->ir}, e) > COSTLY * (double)size;
}

struct gm_location gm_emit_from_table(struct gm_compiler *compiler, struct gm_scope *scope,
                                      const struct gm_expr *e)
{
    struct gm_loop loop;
    gm_loop_in_reading_order(scope, e, &loop);
    const struct gm_expr *position = gm_loop_position(compiler->ir, &loop);
    const struct gm_access access =
        gm_access_to(compiler, gm_tabulate_over(compiler->ir, &loop, e), &position);
    return gm_emit_load(compiler, scope, e, &access);
}

static void follow(struct gm_draft *draft, const struct gm_address *address)
{
    if (address->kind == GM_AT_OFFSETS) {
        draft->instr.offsets = address->offsets;
        draft->instr.in[2].cursor = address->offsets_cursor;
    } else if (address->kind == GM_AT_POSITION) {
        draft->instr.stride = address->stride;
        draft->instr.lo = address->lo;
        draft->instr.hi = address->hi;
    }
}

/* Data is quicker to read with its lanes written out, while that stays in the nearest cache. */
static bool is_better_wide(const struct gm_compiler *compiler, const struct gm_access *access)
{
    enum { MOST_DOUBLES = 2048 };
    const size_t lanes = compiler->machine->lanes;
    return access->memory.is_data && access->data && compiler->is_repeated && lanes > 1 &&
           access->data->size * lanes <= MOST_DOUBLES;
}

/* Whether it is of a few values of data, at a position that needs no check. */
static bool is_look_up(const struct gm_address *address, bool is_data)
{
    const struct gm_expr *position = address->position;
    return address->kind == GM_AT_POSITION && is_data && address->at.cursor == &gm_no_offset &&
           !position->may_fail && position->lo >= address->lo && position->hi <= address->hi &&
           position->hi - position->lo < LONG_LOOK_UP;
}

static struct gm_location emit_look_up(struct gm_compiler *compiler, struct gm_scope *scope,
                                       const struct gm_expr *e, const struct gm_address *address)
{
    struct gm_machine *machine = compiler->machine;
    /* The table is turned to take up a constant that is added to the position. */
    const struct gm_expr *position = address->position;
    const bool is_shifted = position->op == GM_ADD && position->args[1]->op == GM_CONSTANT &&
                            fabs(position->args[1]->value) < (double)GM_MAX_ELEMENTS;
    const int64_t shift = is_shifted ? (int64_t)position->args[1]->value : 0;
    const struct gm_location in =
        gm_emit(compiler, scope, is_shifted ? position->args[0] : position);
    const bool is_short = position->hi - position->lo < SHORT_LOOK_UP;
    double *table = gm_arena_doubles(machine->arena, LONG_LOOK_UP);
    for (int64_t at = (int64_t)position->lo; at <= (int64_t)position->hi; at++)
        table[(size_t)(at - shift) % (is_short ? SHORT_LOOK_UP : LONG_LOOK_UP)] =
            address->at.base[(size_t)(at - (int64_t)address->lo) * address->stride];
    const size_t *entries;
    const struct gm_location out = gm_new_value(compiler, scope, e, &entries);
    struct gm_draft *draft = gm_emit_kernel(
        compiler, scope, &machine->kernels->elements[is_short ? GM_LOOK_UP_8 : GM_LOOK_UP_16],
        entries, out, 1, &in);
    draft->instr.table = table;
    draft->may_keep_held = true;
    return out;
}

struct gm_location gm_emit_load(struct gm_compiler *compiler, struct gm_scope *scope,
                                const struct gm_expr *e, const struct gm_access *access)
{
    struct gm_machine *machine = compiler->machine;
    const struct gm_memory_kernels *kernels = machine->kernels->memory;
    const bool is_data = access->memory.is_data;
    if (!access->rank && !is_data)
        return access->memory;
    const struct gm_address address =
        gm_locate(machine, scope, access, may_tabulate(compiler, scope, e));
    if (address.kind == GM_NEIGHBOURS && is_better_wide(compiler, access)) {
        struct gm_access wide = *access;
        wide.memory = gm_location_at(gm_machine_memory(machine, access->data), 0);
        return gm_emit_load(compiler, scope, e, &wide);
    }
    if (address.kind == GM_NEIGHBOURS)
        return (struct gm_location){.at = address.at};
    if (is_look_up(&address, is_data))
        return emit_look_up(compiler, scope, e, &address);

    gm_handler handler = is_data ? kernels->load_datum : kernels->load;
    struct gm_location position = {0};
    if (address.kind == GM_AT_POSITION) {
        handler = is_data ? kernels->gather_data : kernels->gather;
        position = gm_emit_wide(compiler, scope, address.position);
    } else if (address.kind == GM_AT_OFFSETS) {
        handler = is_data ? kernels->load_each_datum : kernels->load_each;
    }
    /* An index with one value may have been folded away, leaving one element for a whole strip. */
    const size_t *entries = NULL;
    struct gm_location out = address.kind == GM_ONE_ELEMENT
                                 ? gm_new_scalar(machine)
                                 : gm_new_value(compiler, scope, e, &entries);
    if (address.kind == GM_AT_OFFSETS)
        out.at.step = address.at.step;

    struct gm_draft *draft = gm_draft_new(machine, scope, handler);
    draft->instr.in[0] = address.at;
    draft->instr.entries = entries ? entries : &machine->lanes;
    draft->holding = entries ? GM_HOLDS_NOTHING : GM_HOLDS_RESULT;
    draft->may_write_anywhere = entries && !gm_is_narrow(compiler, out);
    gm_draft_use(machine, draft, &draft->instr.in[1], position);
    gm_draft_use(machine, draft, &draft->instr.out, out);
    follow(draft, &address);
    return out;
}

static bool add_gather(struct gm_compiler *compiler, struct gm_scope *scope,
                       const struct gm_expr *e, struct gm_gathers *gathers)
{
    if (e->op != GM_LOAD || e->array->kind == GM_DATA || gathers->count == GM_MOST_GATHERS ||
        gm_uses_of(compiler, e) > 1 || gm_scope_for(scope, e) != scope || !gm_strip_scope(scope, e))
        return false;
    const struct gm_access access = gm_access_to(compiler, e->array, e->args);
    const struct gm_address address = gm_locate(compiler->machine, scope, &access, true);
    gathers->of[gathers->count].from = address.at;
    gathers->of[gathers->count].offsets = address.offsets;
    gathers->of[gathers->count++].cursor = address.offsets_cursor;
    return address.kind == GM_AT_OFFSETS;
}

bool gm_is_sum_of_gathers(struct gm_compiler *compiler, struct gm_scope *scope,
                          const struct gm_expr *e, struct gm_gathers *gathers)
{
    const struct gm_expr *terms[GM_MOST_GATHERS];
    int count = 0;
    for (;
         e->op == GM_ADD && count + 1 < GM_MOST_GATHERS && (!count || gm_uses_of(compiler, e) <= 1);
         e = e->args[0])
        terms[count++] = e->args[1];
    terms[count++] = e;
    gathers->count = 0;
    bool is_sum = count > 1 && compiler->is_repeated;
    while (is_sum && count)
        is_sum = add_gather(compiler, scope, terms[--count], gathers);
    return is_sum;
}

struct gm_draft *gm_emit_store(struct gm_compiler *compiler, struct gm_scope *scope,
                               const struct gm_scope *strip, const struct gm_address *address,
                               struct gm_location value)
{
    struct gm_machine *machine = compiler->machine;
    const struct gm_memory_kernels *kernels = machine->kernels->memory;
    g_assert(address->kind != GM_AT_POSITION);
    struct gm_draft *draft = gm_draft_new(
        machine, scope,
        address->kind == GM_AT_OFFSETS ? kernels->store_each : kernels->store.of[GM_ON_STRIPS]);
    gm_draft_use(machine, draft, &draft->instr.in[0], value);
    draft->instr.out = address->at;
    follow(draft, address);
    if (address->kind == GM_ONE_ELEMENT) {
        draft->scalar_forms = address->at.step ? &kernels->store : &kernels->store_scalar;
        draft->holding = GM_HOLDS_STORED;
    } else {
        draft->instr.entries = strip->entries;
    }
    return draft;
}

/* It joins the last draft, if that adds the same term at the same position. */
static void emit_addition(struct gm_machine *machine, struct gm_scope *scope,
                          const struct gm_address *address, struct gm_operand term,
                          struct gm_operand position)
{
    const gm_handler handler = machine->kernels->memory->add_at;
    struct gm_draft *last = gm_last_draft(scope);
    struct gm_instr *instr = last ? &last->instr : NULL;
    if (!instr || instr->handler != handler || instr->in[0].base != term.base ||
        instr->in[1].base != position.base || instr->lo != address->lo ||
        instr->hi != address->hi || instr->additions->stride != address->stride ||
        instr->additions->count == GM_MOST_ADDITIONS) {
        struct gm_draft *draft = gm_draft_new(machine, scope, handler);
        draft->holding = GM_HOLDS_AS_BEFORE;
        instr = &draft->instr;
        instr->in[0] = term;
        instr->in[1] = position;
        instr->lo = address->lo;
        instr->hi = address->hi;
        instr->additions = GM_NEW(machine->arena, struct gm_additions, 1);
        instr->additions->stride = address->stride;
    }
    instr->additions->to[instr->additions->count++] = address->at;
}

void gm_emit_scatter(struct gm_compiler *compiler, struct gm_scope *scope,
                     const struct gm_scope *strip, const struct gm_address *address,
                     const struct gm_expr *term)
{
    struct gm_machine *machine = compiler->machine;
    const struct gm_memory_kernels *kernels = machine->kernels->memory;
    if (address->hi < address->lo)
        return;
    const bool is_common = strip && gm_is_fixed(address->position);
    const struct gm_location position =
        (is_common ? gm_emit : gm_emit_wide)(compiler, scope, address->position);
    const struct gm_location value = gm_emit_wide(compiler, scope, term);
    if (!strip) {
        emit_addition(machine, scope, address, value.at, position.at);
        return;
    }
    struct gm_draft *draft = gm_draft_new(
        machine, scope, is_common ? kernels->scatter_add_common : kernels->scatter_add);
    gm_draft_use(machine, draft, &draft->instr.in[0], value);
    gm_draft_use(machine, draft, &draft->instr.in[1], position);
    draft->instr.out = address->at;
    draft->instr.entries = strip->entries;
    follow(draft, address);
}
