/* Code for scalar expressions: each once, where it belongs, and fused with its parts. */

#include "ir/conditions.h"
#include "vm/compiler.h"

struct remembered {
    struct gm_location value;
    size_t at;
};

size_t gm_uses_of(const struct gm_compiler *compiler, const struct gm_expr *e)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(compiler->uses, e));
}

void gm_count_uses(struct gm_compiler *compiler, const struct gm_expr *e)
{
    const size_t uses = gm_uses_of(compiler, e);
    g_hash_table_insert(compiler->uses, (gpointer)e, GSIZE_TO_POINTER(uses + 1));
    compiler->draws += !uses && e->op == GM_TICKET;
    for (int i = 0; !uses && i < e->arg_count; i++)
        gm_count_uses(compiler, e->args[i]);
}

void gm_mark_written(struct gm_compiler *compiler, const struct gm_array *variable)
{
    g_hash_table_insert(compiler->written_at, GUINT_TO_POINTER(variable->id),
                        GSIZE_TO_POINTER(++compiler->clock));
}

void gm_remember(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_expr *e,
                 struct gm_location value)
{
    const struct remembered entry = {value, compiler->clock};
    g_hash_table_insert(scope->values, (gpointer)e,
                        GM_COPY(compiler->machine->arena, struct remembered, &entry, 1));
}

static const struct gm_location *recall(const struct gm_compiler *compiler,
                                        const struct gm_scope *scope, const struct gm_expr *e)
{
    const struct remembered *entry = g_hash_table_lookup(scope->values, e);
    if (!entry)
        return scope->is_detour && !scope->is_apart ? recall(compiler, scope->parent, e) : NULL;
    const bool is_draw = gm_is_draw(e);
    for (uint32_t i = 0; !is_draw && entry->at < compiler->clock && i < e->variables.count; i++)
        if (GPOINTER_TO_SIZE(g_hash_table_lookup(compiler->written_at,
                                                 GUINT_TO_POINTER(e->variables.id[i]))) > entry->at)
            return NULL;
    return &entry->value;
}

bool gm_is_narrow(const struct gm_compiler *compiler, struct gm_location value)
{
    return value.at.step > 0 && (size_t)value.at.step < compiler->machine->kernels->width;
}

struct gm_location gm_new_value(struct gm_compiler *compiler, struct gm_scope *scope,
                                const struct gm_expr *e, const size_t **entries)
{
    const struct gm_scope *strip = gm_strip_scope(scope, e);
    *entries = strip ? strip->entries : NULL;
    return strip ? gm_new_strip(compiler->machine, scope) : gm_new_scalar(compiler->machine);
}

struct gm_draft *gm_emit_kernel(struct gm_compiler *compiler, struct gm_scope *scope,
                                const struct gm_forms *forms, const size_t *entries,
                                struct gm_location out, int count, const struct gm_location *in)
{
    struct gm_machine *machine = compiler->machine;
    bool has_narrow = false;
    for (int i = 0; i < count; i++)
        has_narrow |= gm_is_narrow(compiler, in[i]);
    struct gm_draft *draft =
        gm_draft_new(machine, scope, forms->of[has_narrow ? GM_ON_NARROW_STRIPS : GM_ON_STRIPS]);
    for (int i = 0; i < count; i++)
        gm_draft_use(machine, draft, &draft->instr.in[i], in[i]);
    gm_draft_use(machine, draft, &draft->instr.out, out);
    draft->instr.entries = entries ? entries : &machine->lanes;
    draft->scalar_forms = entries || !count ? NULL : forms;
    draft->holding = out.at.step ? GM_HOLDS_NOTHING : GM_HOLDS_RESULT;
    draft->may_overwrite_inputs = !has_narrow;
    draft->may_write_anywhere = out.at.step != 0;
    return draft;
}

static void emit_copy(struct gm_compiler *compiler, struct gm_scope *scope, struct gm_location from,
                      struct gm_location to, const size_t *entries)
{
    gm_emit_kernel(compiler, scope, &compiler->machine->kernels->elements[GM_COPY], entries, to, 1,
                   &from);
}

/* With every entry written out, though a load may have given a scalar or a narrow strip. */
static struct gm_location emit_as_strip(struct gm_compiler *compiler, struct gm_scope *scope,
                                        const struct gm_expr *e)
{
    const struct gm_location value = gm_emit(compiler, scope, e);
    if ((size_t)value.at.step == compiler->machine->kernels->width)
        return value;
    const size_t *entries;
    scope = gm_scope_for(scope, e);
    const struct gm_location wide = gm_new_value(compiler, scope, e, &entries);
    emit_copy(compiler, scope, value, wide, entries);
    gm_remember(compiler, scope, e, wide);
    return wide;
}

struct gm_location gm_emit_wide(struct gm_compiler *compiler, struct gm_scope *scope,
                                const struct gm_expr *e)
{
    const struct gm_location value = gm_emit(compiler, scope, e);
    return gm_is_narrow(compiler, value) ? emit_as_strip(compiler, scope, e) : value;
}

void gm_emit_to(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_expr *e,
                struct gm_location to, const size_t *entries)
{
    const struct gm_location value = gm_emit(compiler, scope, e);
    if (value.in_register && !to.in_register && gm_redirect(scope, value, to.at))
        g_hash_table_remove(scope->values, e);
    else
        emit_copy(compiler, scope, value, to, entries);
}

struct gm_location gm_emit_own(struct gm_compiler *compiler, struct gm_scope *scope,
                               const struct gm_expr *e, const size_t *entries)
{
    const bool is_own = gm_is_element_op(e->op) && gm_uses_of(compiler, e) <= 1 &&
                        gm_can_fuse(compiler, scope, e) && !recall(compiler, scope, e);
    const struct gm_location value = gm_emit(compiler, scope, e);
    if (is_own && !value.at.step == !entries) {
        g_hash_table_remove(scope->values, e);
        return value;
    }
    const struct gm_location own =
        entries ? gm_new_strip(compiler->machine, scope) : gm_new_scalar(compiler->machine);
    emit_copy(compiler, scope, value, own, entries);
    return own;
}

/* Whether it is made of constants and of noise that nothing else takes. */
static bool is_pure_noise(const struct gm_compiler *compiler, const struct gm_expr *e)
{
    if (e->op == GM_TICKET)
        return true;
    const bool is_variate =
        e->op == GM_UNIFORM || e->op == GM_NORMAL || e->op == GM_GAMMA || e->op == GM_NORMAL_WITHIN;
    if (!e->is_random || e->variables.count || (!gm_is_element_op(e->op) && !is_variate))
        return false;
    for (int i = is_variate; i < e->arg_count; i++)
        if (e->args[i]->op != GM_CONSTANT &&
            (gm_uses_of(compiler, e->args[i]) > 1 || !is_pure_noise(compiler, e->args[i])))
            return false;
    return true;
}

static bool is_drawn_ahead(const struct gm_compiler *compiler, struct gm_scope *scope,
                           const struct gm_expr *e)
{
    /* This is asked at every level of an expression, so it must not search a deep one. */
    enum { DEEPEST_AHEAD = 64 };
    /* The generators work in turns, of which a short strip would waste most. */
    enum { SHORT_STRIP = 12 };
    if (!e->is_random || e->depth > DEEPEST_AHEAD)
        return false;
    const struct gm_scope *strip = gm_strip_scope(scope, e);
    return (!strip || (strip->kind == GM_STRIPS && strip->walk->count <= SHORT_STRIP)) &&
           is_pure_noise(compiler, e);
}

static struct gm_location emit_ahead(struct gm_compiler *compiler, struct gm_scope *scope,
                                     const struct gm_expr *e)
{
    /* A model with very many scalars must keep their buffers small. */
    enum { FEW = 64, LONG = 128, SHORT = 16 };
    struct gm_machine *machine = compiler->machine;
    const size_t entries = (compiler->draws <= FEW ? LONG : SHORT) * machine->lanes;
    const double *buffer = gm_arena_doubles(machine->arena, entries);
    struct gm_ahead *ahead = (struct gm_ahead *)gm_machine_vector(machine);
    *ahead = (struct gm_ahead){.first = buffer,
                               .next = buffer + entries,
                               .end = buffer + entries,
                               .sibling = scope->noise->aheads};
    scope->noise->aheads = ahead;

    struct gm_scope *body = gm_scope_new(machine, scope, GM_AHEAD, NULL);
    body->walk->entries = entries;
    body->block = &ahead->body;
    gm_emit_to(compiler, body, e, gm_location_at(buffer, (ptrdiff_t)machine->kernels->width),
               body->entries);

    const size_t *taken;
    const struct gm_location out = gm_new_value(compiler, scope, e, &taken);
    const struct gm_random_kernels *kernels = machine->kernels->random;
    struct gm_draft *draft =
        gm_draft_new(machine, scope, taken ? kernels->strip_ahead : kernels->ahead);
    draft->instr.ahead = ahead;
    draft->instr.entries = taken;
    gm_draft_use(machine, draft, &draft->instr.out, out);
    draft->holding = taken ? GM_HOLDS_NOTHING : GM_HOLDS_AS_BEFORE;
    GM_PUSH(machine->arena, &draft->bodies, body);
    return out;
}

bool gm_can_fuse(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_expr *part)
{
    return gm_scope_for(scope, part) == scope && !gm_wants_table(compiler, scope, part) &&
           !is_drawn_ahead(compiler, scope, part);
}

/* A kernel and the expressions that it takes. */
struct pattern {
    int op, count;
    const struct gm_expr *args[3];
};

/* The kernel for an operation whose left or right argument is another, or 0 if there is none. */
static enum gm_kernel_op fused_kernel(enum gm_op outer, int side, enum gm_op inner)
{
#define WITH(name)                                                                                 \
    {                                                                                              \
        [GM_ADD] = GM_##name##_ADD, [GM_SUB] = GM_##name##_SUB, [GM_MUL] = GM_##name##_MUL         \
    }
    static const uint8_t kernels[GM_ELEMENT_OP_COUNT][2][GM_ELEMENT_OP_COUNT] = {
        [GM_ADD] = {WITH(ADD), WITH(ADD)},
        [GM_SUB] = {WITH(SUB), WITH(SUB_BY)},
        [GM_MUL] = {WITH(MUL), WITH(MUL)},
        [GM_DIV] = {WITH(DIV), WITH(DIV_BY)}};
#undef WITH
    return gm_is_element_op(inner) ? kernels[outer][side][inner] : 0;
}

static struct pattern fused_pair(const struct gm_expr *outer, int side)
{
    const struct gm_expr *inner = outer->args[side];
    if (outer->op == GM_ADD && inner->op == GM_MUL && inner->args[0] == inner->args[1])
        return (struct pattern){GM_ADD_SQUARE, 2, {inner->args[0], outer->args[!side]}};
    const int op = (int)fused_kernel(outer->op, side, inner->op);
    return (struct pattern){op, 3, {inner->args[0], inner->args[1], outer->args[!side]}};
}

/* A scalar that something else takes too is quicker to work out again than to wait for. */
static bool is_fusable(struct gm_compiler *compiler, struct gm_scope *scope,
                       const struct gm_expr *outer, int side)
{
    const struct gm_expr *inner = outer->args[side];
    const bool is_strip = gm_strip_scope(scope, outer) != NULL;
    return fused_kernel(outer->op, side, inner->op) && gm_can_fuse(compiler, scope, inner) &&
           (gm_strip_scope(scope, inner) != NULL) == is_strip &&
           (gm_uses_of(compiler, inner) <= 1 || !is_strip) &&
           !gm_is_sum_of_gathers(compiler, scope, inner, &(struct gm_gathers){0});
}

static struct pattern choose_pattern(struct gm_compiler *compiler, struct gm_scope *scope,
                                     const struct gm_expr *e)
{
    const struct gm_expr *a = e->args[0];
    if (e->op == GM_MUL && a == e->args[1])
        return a->op == GM_SUB
                   ? (struct pattern){GM_SQUARED_DIFFERENCE, 2, {a->args[0], a->args[1]}}
                   : (struct pattern){GM_SQUARE, 1, {a}};
    for (int side = 0; e->op == GM_ADD && side < 2; side++) {
        const struct gm_expr *whole = e->args[side];
        if (whole->op == GM_CEIL && whole->args[0]->op == GM_MUL &&
            gm_can_fuse(compiler, scope, whole))
            return (struct pattern){
                GM_ADD_CEIL_MUL,
                3,
                {whole->args[0]->args[0], whole->args[0]->args[1], e->args[!side]}};
    }
    int best = 0, best_side = 0;
    for (int side = 0; e->arg_count == 2 && side < 2; side++) {
        const struct gm_expr *inner = e->args[side];
        if (!is_fusable(compiler, scope, e, side))
            continue;
        /* A product is best, since it is likeliest to be ready last. Otherwise, spare a part that
         * could fuse itself. */
        const bool is_lone =
            !is_fusable(compiler, scope, inner, 0) && !is_fusable(compiler, scope, inner, 1);
        const int merit = inner->op == GM_MUL && gm_is_add_or_sub(e->op) ? 3 : 1 + is_lone;
        best_side = merit > best ? side : best_side;
        best = MAX(best, merit);
    }
    if (best)
        return fused_pair(e, best_side);
    struct pattern plain = {(int)e->op, e->arg_count, {0}};
    for (int i = 0; i < e->arg_count; i++)
        plain.args[i] = e->args[i];
    return plain;
}

static struct gm_location emit_forms(struct gm_compiler *compiler, struct gm_scope *scope,
                                     const struct gm_expr *e, const struct gm_forms *forms,
                                     int count, const struct gm_expr *const *args)
{
    struct gm_location in[3];
    /* The first operand is needed first, so it is worked out last, and is the one that is held. */
    for (int i = count; i-- > 0;)
        in[i] = gm_emit(compiler, scope, args[i]);
    const size_t *entries;
    const struct gm_location out = gm_new_value(compiler, scope, e, &entries);
    gm_emit_kernel(compiler, scope, forms, entries, out, count, in)->may_keep_held = true;
    return out;
}

/* Which argument of a strip plus a scalar is the scalar, or -1. */
static int shift_side(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_expr *e)
{
    if (e->op != GM_ADD || gm_uses_of(compiler, e) > 1 || !gm_can_fuse(compiler, scope, e))
        return -1;
    return !gm_strip_scope(scope, e->args[1]) ? 1 : !gm_strip_scope(scope, e->args[0]) ? 0 : -1;
}

/* The pattern of a product or quotient of strips that vary, of which several are shifted; else one
 * with no arguments. */
static struct pattern shifted_pattern(struct gm_compiler *compiler, struct gm_scope *scope,
                                      const struct gm_expr *e)
{
    if (e->op != GM_MUL && e->op != GM_DIV)
        return (struct pattern){0};
    struct pattern pattern = {(int)e->op, 2, {e->args[0], e->args[1]}};
    for (int side = 0; side < 2; side++)
        if (e->args[side]->op == GM_MUL && is_fusable(compiler, scope, e, side))
            pattern = fused_pair(e, side);
    int shifts = 0;
    for (int i = 0; i < pattern.count; i++) {
        if (!gm_strip_scope(scope, pattern.args[i]) || gm_is_fixed(pattern.args[i]))
            return (struct pattern){0};
        shifts += shift_side(compiler, scope, pattern.args[i]) >= 0;
    }
    return shifts > 1 ? pattern : (struct pattern){0};
}

static struct gm_location emit_shifted(struct gm_compiler *compiler, struct gm_scope *scope,
                                       const struct gm_expr *e, struct pattern pattern)
{
    const double **shifts = GM_NEW(compiler->machine->arena, const double *, (size_t)pattern.count);
    struct gm_location in[3];
    for (int i = 0; i < pattern.count; i++) {
        const struct gm_expr *factor = pattern.args[i];
        const int side = shift_side(compiler, scope, factor);
        shifts[i] =
            gm_emit(compiler, scope, side < 0 ? gm_real(compiler->ir, -0.0) : factor->args[side])
                .at.base;
        in[i] = emit_as_strip(compiler, scope, side < 0 ? factor : factor->args[!side]);
    }
    const size_t *entries;
    const struct gm_location out = gm_new_value(compiler, scope, e, &entries);
    const struct gm_forms forms = {
        {[GM_ON_STRIPS] = compiler->machine->kernels->shifted[pattern.op]}};
    gm_emit_kernel(compiler, scope, &forms, entries, out, pattern.count, in)->instr.shifts = shifts;
    return out;
}

/* The CPU overlaps the short chains of operations in two passes far better than the long one. */
static struct gm_location emit_log1p_exp(struct gm_compiler *compiler, struct gm_scope *scope,
                                         const struct gm_expr *e)
{
    const struct gm_forms *kernels = compiler->machine->kernels->elements;
    const struct gm_location in[] = {
        gm_emit(compiler, scope, e->args[0]),
        emit_forms(compiler, scope, e, &kernels[GM_DECAY], 1, e->args)};
    gm_emit_kernel(compiler, scope, &kernels[GM_LOG1P_DECAY], gm_strip_scope(scope, e)->entries,
                   in[1], 2, in)
        ->may_write_anywhere = false;
    return in[1];
}

/* A kernel that takes no value. */
static struct gm_location emit_source(struct gm_compiler *compiler, struct gm_scope *scope,
                                      const struct gm_expr *e, gm_handler of_scalars,
                                      gm_handler of_strips)
{
    const size_t *entries;
    const struct gm_location out = gm_new_value(compiler, scope, e, &entries);
    const struct gm_forms forms = {{[GM_ON_STRIPS] = entries ? of_strips : of_scalars}};
    struct gm_draft *draft = gm_emit_kernel(compiler, scope, &forms, entries, out, 0, NULL);
    if (e->op == GM_INDEX) {
        draft->instr.lo = e->index->first;
        draft->instr.in[0].cursor = &gm_scope_of(scope, e->index)->walk->counter;
    }
    return out;
}

static struct gm_location emit_gathers(struct gm_compiler *compiler, struct gm_scope *scope,
                                       const struct gm_expr *e, const struct gm_gathers *gathers)
{
    const struct gm_location out =
        emit_source(compiler, scope, e, NULL, compiler->machine->kernels->memory->sum_each);
    gm_last_draft(scope)->instr.gathers =
        GM_COPY(compiler->machine->arena, struct gm_gathers, gathers, 1);
    return out;
}

static struct gm_location emit_application(struct gm_compiler *compiler, struct gm_scope *scope,
                                           const struct gm_expr *e)
{
    struct gm_machine *machine = compiler->machine;
    const int first = gm_is_draw(e);
    struct gm_application *application = GM_NEW(machine->arena, struct gm_application, 1);
    *application =
        (struct gm_application){.function = e->function, .arg_count = e->arg_count - first};
    struct gm_location in[GM_MAX_FUNCTION_ARGS];
    for (int i = 0; i < application->arg_count; i++) {
        const struct gm_expr *arg = e->args[first + i];
        in[i] = gm_emit(compiler, scope, arg);
        if (gm_is_gate(arg) && !(i > 0 && e->args[first]->op == GM_WITHIN))
            application->likeliest_nan = i;
    }

    const size_t *entries;
    const struct gm_location out = gm_new_value(compiler, scope, e, &entries);
    const struct gm_forms forms = {{[GM_ON_STRIPS] = machine->kernels->apply}};
    struct gm_draft *draft = gm_emit_kernel(compiler, scope, &forms, entries, out, 0, NULL);
    for (int i = 0; i < application->arg_count; i++)
        gm_draft_use(machine, draft, &application->args[i], in[i]);
    draft->instr.application = application;
    draft->may_overwrite_inputs = false;
    return out;
}

static struct gm_location emit_constant(struct gm_compiler *compiler, double value)
{
    const struct gm_location out = gm_new_scalar(compiler->machine);
    for (size_t entry = 0; entry < GM_MAX_WIDTH; entry++)
        out.at.base[entry] = value;
    return out;
}

static struct gm_location emit_anew(struct gm_compiler *compiler, struct gm_scope *scope,
                                    const struct gm_expr *e)
{
    const struct gm_kernels *kernels = compiler->machine->kernels;
    if (gm_is_row(e))
        return gm_emit_row(compiler, scope, e, NULL);
    if (gm_wants_table(compiler, scope, e))
        return gm_emit_from_table(compiler, scope, e);
    if (is_drawn_ahead(compiler, scope, e))
        return emit_ahead(compiler, scope, e);
    if (gm_is_reduction(e))
        return gm_emit_reduction(compiler, scope, e);
    struct gm_location value;
    if (e->op == GM_SELECT && gm_emit_by_usual_branch(compiler, scope, e, &value))
        return value;
    struct gm_gathers gathers;
    if (gm_is_sum_of_gathers(compiler, scope, e, &gathers))
        return emit_gathers(compiler, scope, e, &gathers);
    if (e->op == GM_LOG1P_EXP && gm_strip_scope(scope, e))
        return emit_log1p_exp(compiler, scope, e);
    switch (e->op) {
    case GM_CONSTANT:
        return emit_constant(compiler, e->value);
    case GM_INDEX:
        return emit_source(compiler, scope, e, kernels->memory->index, kernels->memory->indices);
    case GM_LOAD:
    case GM_ELEMENT:
    case GM_PICK: {
        const struct gm_access access = gm_access_of(compiler, scope, e);
        return gm_emit_load(compiler, scope, e, &access);
    }
    case GM_APPLY:
        return emit_application(compiler, scope, e);
    case GM_UNIFORM:
        return emit_source(compiler, scope, e, NULL, kernels->random->uniforms);
    case GM_NORMAL:
        return emit_source(compiler, scope, e, NULL, kernels->random->normals);
    case GM_GAMMA:
        return emit_forms(compiler, scope, e, &kernels->random->gamma, 3, e->args + 1);
    case GM_NORMAL_WITHIN:
        return emit_forms(compiler, scope, e, &kernels->random->normal_within, 3, e->args + 1);
    case GM_COUNT_UP:
        return emit_forms(compiler, scope, e, &kernels->random->count_up, 3, e->args + 1);
    case GM_CHOOSE:
    case GM_CHOOSE_LOG:
        return gm_emit_choice(compiler, scope, e);
    case GM_SLICE:
        return gm_emit_slice(compiler, scope, e);
    default: {
        g_assert(gm_is_element_op(e->op));
        const struct pattern shifted = shifted_pattern(compiler, scope, e);
        if (shifted.count)
            return emit_shifted(compiler, scope, e, shifted);
        const struct pattern pattern = choose_pattern(compiler, scope, e);
        return emit_forms(compiler, scope, e, &kernels->elements[pattern.op], pattern.count,
                          pattern.args);
    }
    }
}

struct gm_location gm_emit(struct gm_compiler *compiler, struct gm_scope *scope,
                           const struct gm_expr *e)
{
    scope = gm_scope_for(scope, e);
    const struct gm_location *known = recall(compiler, scope, e);
    if (known)
        return *known;
    const struct gm_location value = emit_anew(compiler, scope, e);
    gm_remember(compiler, scope, e, value);
    return value;
}
