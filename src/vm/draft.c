#include "vm/draft.h"

#include <assert.h>

/* Without optimisation each kernel's call of the next takes stack, until a rest unwinds it. */
enum { INSTRUCTIONS_BETWEEN_RESTS = 200, SHORT_CODE = 32 };

struct gm_register {
    struct gm_scope *scope;
    double *memory;
    struct gm_draft *last_use; /* in its scope */
};

struct gm_scope *gm_scope_new(struct gm_machine *machine, struct gm_scope *parent,
                              enum gm_scope_kind kind, const struct gm_index *index)
{
    struct gm_scope *scope = GM_NEW(machine->arena, struct gm_scope, 1);
    /* Threads write their walks' counters, so each gets a cache line of its own. */
    struct gm_walk *walk = (struct gm_walk *)gm_machine_vector(machine);
    _Static_assert(sizeof *walk <= GM_MAX_WIDTH * sizeof(double), "a walk fits in a vector");
    *walk = (struct gm_walk){.plain = {gm_walk_all},
                             .count = index ? gm_index_count(index) : 1,
                             .step = 1,
                             .entries = machine->lanes};
    *scope = (struct gm_scope){.parent = parent,
                               .noise = parent ? parent->noise : NULL,
                               .kind = kind,
                               .index = index,
                               .entries = &walk->entries,
                               .walk = walk,
                               .block = &walk->body,
                               .values = g_hash_table_new(NULL, NULL)};
    return scope;
}

struct gm_scope *gm_scope_in_strips(struct gm_machine *machine, struct gm_scope *parent,
                                    const struct gm_index *index, size_t length)
{
    struct gm_scope *scope = gm_scope_new(machine, parent, GM_STRIPS, index);
    scope->walk->step = length;
    scope->walk->entries = MIN(scope->walk->count, length) * machine->lanes;
    return scope;
}

struct gm_scope *gm_scope_of(struct gm_scope *scope, const struct gm_index *index)
{
    while (scope && scope->index != index)
        scope = scope->parent;
    assert(scope);
    return scope;
}

static bool varies_in(const struct gm_scope *scope, const struct gm_expr *e)
{
    return scope->kind == GM_AHEAD ? e->is_random : scope->index && gm_uses_index(e, scope->index);
}

struct gm_scope *gm_scope_for(struct gm_scope *scope, const struct gm_expr *e)
{
    struct gm_scope *detour = NULL;
    for (; scope->parent && !varies_in(scope, e) && !gm_sets_meet(e->variables, scope->writes);
         scope = scope->parent) {
        /* Work leaves a detour only to get out of a loop around it. */
        if (!scope->is_detour)
            detour = NULL;
        else if (!detour)
            detour = scope;
    }
    return detour ? detour : scope;
}

struct gm_scope *gm_strip_scope(struct gm_scope *scope, const struct gm_expr *e)
{
    while (scope && (scope->kind == GM_SERIAL || !varies_in(scope, e)))
        scope = scope->parent;
    return scope;
}

/* Such a loop needs no instruction: its body can stand in its place. */
static bool runs_once(const struct gm_walk *walk)
{
    return walk->plain.run == gm_walk_all && walk->count <= walk->step;
}

const ptrdiff_t *gm_scope_cursor(struct gm_machine *machine, struct gm_scope *scope,
                                 struct gm_cursor wanted)
{
    if (!wanted.table && (wanted.stride == 0 || runs_once(scope->walk)))
        return wanted.parent;
    if (!wanted.table && wanted.stride == 1 && wanted.parent == &gm_no_offset)
        return &scope->walk->counter;
    struct gm_cursor **link = &scope->walk->cursors;
    for (; *link; link = &(*link)->next)
        if ((*link)->parent == wanted.parent && (*link)->stride == wanted.stride &&
            (*link)->table == wanted.table && (*link)->table_at == wanted.table_at)
            break;
    if (!*link)
        *link = (struct gm_cursor *)gm_machine_vector(machine);
    wanted.next = (*link)->next;
    if (!(*link)->ahead)
        **link = wanted;
    return &(*link)->cursor;
}

struct gm_location gm_location_at(const double *base, ptrdiff_t step)
{
    return (struct gm_location){.at = {(double *)base, &gm_no_offset, step}};
}

struct gm_location gm_new_scalar(struct gm_machine *machine)
{
    return gm_location_at(gm_machine_vector(machine), 0);
}

struct gm_location gm_new_strip(struct gm_machine *machine, struct gm_scope *scope)
{
    struct gm_location value = gm_location_at(NULL, (ptrdiff_t)machine->kernels->width);
    value.in_register = GM_NEW(machine->arena, struct gm_register, 1);
    value.in_register->scope = scope;
    return value;
}

struct gm_draft *gm_draft_new(struct gm_machine *machine, struct gm_scope *scope,
                              gm_handler handler)
{
    struct gm_draft *draft = GM_NEW(machine->arena, struct gm_draft, 1);
    draft->instr.handler = handler;
    draft->instr.entries = &machine->lanes;
    GM_PUSH(machine->arena, &scope->drafts, draft);
    return draft;
}

struct gm_draft *gm_draft_plain(struct gm_machine *machine, struct gm_scope *scope,
                                struct gm_plain *plain)
{
    struct gm_draft *draft = gm_draft_new(machine, scope, machine->kernels->plain);
    draft->instr.plain = plain;
    return draft;
}

struct gm_draft *gm_last_draft(const struct gm_scope *scope)
{
    return scope->drafts.count ? scope->drafts.items[scope->drafts.count - 1] : NULL;
}

void gm_draft_use(struct gm_machine *machine, struct gm_draft *draft, struct gm_operand *operand,
                  struct gm_location value)
{
    *operand = value.at;
    if (value.in_register)
        GM_PUSH(machine->arena, &draft->uses, (struct gm_strip_use){operand, value.in_register});
}

bool gm_redirect(struct gm_scope *scope, struct gm_location value, struct gm_operand to)
{
    struct gm_draft *last = gm_last_draft(scope);
    for (size_t i = 0; last && last->may_write_anywhere && i < last->uses.count; i++) {
        struct gm_strip_use *use = &last->uses.items[i];
        if (use->operand == &last->instr.out && use->in_register == value.in_register) {
            *use = last->uses.items[--last->uses.count];
            last->instr.out = to;
            return true;
        }
    }
    return false;
}

static void find_last_uses(struct gm_scope *scope)
{
    g_hash_table_destroy(scope->values);
    for (size_t i = 0; i < scope->drafts.count; i++) {
        struct gm_draft *draft = scope->in_hand = scope->drafts.items[i];
        for (size_t u = 0; u < draft->uses.count; u++) {
            struct gm_register *strip = draft->uses.items[u].in_register;
            strip->last_use = strip->scope->in_hand;
        }
        for (size_t b = 0; b < draft->bodies.count; b++)
            find_last_uses(draft->bodies.items[b]);
    }
}

static void release_dying(struct gm_arena *arena, struct gm_draft *draft, struct gm_strips *spare)
{
    for (size_t i = 0; i < draft->dying.count; i++)
        GM_PUSH(arena, spare, draft->dying.items[i]->memory);
    draft->dying.count = 0;
}

static void give_memory(struct gm_machine *machine, struct gm_scope *scope, struct gm_strips *spare)
{
    struct gm_arena *arena = machine->arena;
    for (size_t i = 0; i < scope->drafts.count; i++) {
        struct gm_draft *draft = scope->drafts.items[i];
        if (draft->may_overwrite_inputs)
            release_dying(arena, draft, spare);
        for (size_t u = 0; u < draft->uses.count; u++) {
            struct gm_register *strip = draft->uses.items[u].in_register;
            if (!strip->memory) {
                strip->memory = spare->count
                                    ? spare->items[--spare->count]
                                    : gm_arena_doubles(arena, GM_LONG_STRIP * machine->lanes);
                GM_PUSH(arena, &strip->last_use->dying, strip);
            }
            draft->uses.items[u].operand->base = strip->memory;
        }
        for (size_t b = 0; b < draft->bodies.count; b++)
            give_memory(machine, draft->bodies.items[b], b ? &(struct gm_strips){0} : spare);
        release_dying(arena, draft, spare);
    }
}

struct layout {
    struct GM_LIST(struct gm_instr) instrs;
    const double *held[2]; /* where the value in the CPU register also is */
};

/* The last operand that is one of these two scalars, or -1. */
static int operand_among(const struct gm_draft *draft, const double *const scalars[2])
{
    for (int k = GM_COUNT(draft->instr.in); draft->scalar_forms && k-- > 0;) {
        const double *operand = draft->instr.in[k].base;
        if (operand && (operand == scalars[0] || operand == scalars[1]))
            return k;
    }
    return -1;
}

/* Whether the next draft that could use a held value wants the present one, and not the result of
 * draft number `at`. */
static bool should_keep_held(const struct layout *layout, const struct gm_scope *scope, size_t at)
{
    const double *const result[2] = {scope->drafts.items[at]->instr.out.base};
    if (!scope->drafts.items[at]->may_keep_held || result[0] == layout->held[0] ||
        result[0] == layout->held[1])
        return false;
    while (++at < scope->drafts.count)
        if (scope->drafts.items[at]->holding != GM_HOLDS_AS_BEFORE)
            return operand_among(scope->drafts.items[at], layout->held) >= 0 &&
                   operand_among(scope->drafts.items[at], result) < 0;
    return false;
}

static const struct gm_instr *lay_out_block(struct gm_machine *machine, struct gm_scope *scope);

struct gm_scope *gm_inlined_body(const struct gm_draft *draft)
{
    struct gm_scope *body = draft->bodies.count ? draft->bodies.items[0] : NULL;
    return body && draft->instr.plain == &body->walk->plain && runs_once(body->walk) &&
                   !body->walk->cursors
               ? body
               : NULL;
}

static size_t count_drafts(const struct gm_scope *scope)
{
    size_t count = 0;
    for (size_t i = 0; i < scope->drafts.count; i++) {
        const struct gm_scope *body = gm_inlined_body(scope->drafts.items[i]);
        count += body ? count_drafts(body) : 1;
    }
    return count;
}

static void lay_out(struct gm_machine *machine, struct gm_scope *scope, struct layout *layout)
{
    for (size_t i = 0; i < scope->drafts.count; i++) {
        struct gm_draft *draft = scope->drafts.items[i];
        struct gm_scope *body = gm_inlined_body(draft);
        if (body) {
            lay_out(machine, body, layout);
            continue;
        }
        for (size_t b = 0; b < draft->bodies.count; b++)
            *draft->bodies.items[b]->block = lay_out_block(machine, draft->bodies.items[b]);
        if ((layout->instrs.count + 1) % INSTRUCTIONS_BETWEEN_RESTS == 0) {
            GM_PUSH(machine->arena, &layout->instrs,
                    (struct gm_instr){.handler = machine->kernels->rest});
            layout->held[0] = layout->held[1] = NULL;
        }
        const int taken = operand_among(draft, layout->held);
        if (draft->scalar_forms)
            draft->instr.handler =
                draft->scalar_forms->of[taken < 0 ? GM_ON_SCALARS : GM_ON_HELD_0 + taken];
        draft->instr.keeps_held = taken >= 0 && should_keep_held(layout, scope, i);
        GM_PUSH(machine->arena, &layout->instrs, draft->instr);
        if (draft->holding != GM_HOLDS_AS_BEFORE && !draft->instr.keeps_held) {
            const bool holds = draft->holding != GM_HOLDS_NOTHING;
            const bool is_store = draft->holding == GM_HOLDS_STORED;
            const bool is_scalar = !is_store || !draft->instr.out.step;
            layout->held[0] = holds && is_scalar ? draft->instr.out.base : NULL;
            layout->held[1] = is_store ? draft->instr.in[0].base : NULL;
        }
    }
}

static struct layout new_layout(struct gm_machine *machine, size_t drafts)
{
    const size_t most = drafts + drafts / (INSTRUCTIONS_BETWEEN_RESTS - 1) + 1;
    return (struct layout){{GM_NEW(machine->arena, struct gm_instr, most), 0, most}, {0}};
}

static const struct gm_instr *lay_out_block(struct gm_machine *machine, struct gm_scope *scope)
{
    struct layout layout = new_layout(machine, count_drafts(scope));
    layout.held[0] = scope->held;
    lay_out(machine, scope, &layout);
    GM_PUSH(machine->arena, &layout.instrs, (struct gm_instr){.handler = machine->kernels->end});
    return layout.instrs.items;
}

/* Short code that ends by storing a scalar holds that scalar as it starts again. A first
 * instruction, which later runs skip, makes that so for the first run too. */
const struct gm_instr *gm_assemble(struct gm_machine *machine, struct gm_scope *root)
{
    find_last_uses(root);
    give_memory(machine, root, &machine->spare_strips);
    const size_t drafts = count_drafts(root);
    struct layout layout = new_layout(machine, drafts + 1);
    struct gm_instr end = {.handler = machine->kernels->again};
    const struct gm_draft *last = drafts ? gm_last_draft(root) : NULL;
    if (last && drafts <= SHORT_CODE &&
        last->scalar_forms == &machine->kernels->memory->store_scalar) {
        const struct gm_operand scalar = last->instr.out;
        GM_PUSH(machine->arena, &layout.instrs,
                (struct gm_instr){.handler = machine->kernels->elements[GM_COPY].of[GM_ON_SCALARS],
                                  .out = scalar,
                                  .in = {scalar}});
        layout.held[0] = scalar.base;
        end.restart = layout.instrs.items + 1;
    }
    lay_out(machine, root, &layout);
    GM_PUSH(machine->arena, &layout.instrs, end);
    return layout.instrs.items;
}
