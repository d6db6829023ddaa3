/* Code for the scalars that bind an index: reductions, choices and slice steps. */
#include "ir/rewrite.h"
#include "vm/compiler.h"

static struct gm_exprs just(const struct gm_expr *const *e)
{
    return (struct gm_exprs){(const struct gm_expr **)e, 1, 1};
}

struct reduction {
    struct gm_nest nest;
    const struct gm_expr *e;
    const size_t *entries; /* if the result is a strip */
};

static void emit_terms(struct gm_compiler *compiler, const struct gm_nest_body *body,
                       const struct gm_forms *forms, const size_t *entries,
                       const struct gm_expr *const terms[3], bool takes_result)
{
    struct gm_location in[3];
    int count = 0;
    for (; count < 3 && terms[count]; count++)
        in[count] = gm_emit(compiler, body->scope, terms[count]);
    if (takes_result)
        in[count++] = body->into;
    gm_emit_kernel(compiler, body->scope, forms, entries, body->into, count, in)
        ->may_write_anywhere = false;
}

static bool is_dot_product(struct gm_compiler *compiler, const struct gm_nest_body *body,
                           enum gm_op reduction, const struct gm_expr *term)
{
    return reduction == GM_SUM && term->op == GM_MUL && gm_can_fuse(compiler, body->scope, term);
}

/* Whether it is rounded already, so that taking a scalar out of its sum loses no more digits. */
static bool is_rounded(const struct gm_expr *e)
{
    return !e->is_whole &&
           (e->op == GM_MUL || e->op == GM_DIV || (e->op == GM_ADD && is_rounded(e->args[0])));
}

void gm_emit_fold(struct gm_compiler *compiler, const struct gm_nest_body *body,
                  enum gm_op reduction, const struct gm_expr *term)
{
    term = reduction == GM_SUM ? gm_emit_log_sums(compiler, body, term) : term;
    /* A scalar that each term adds needs no pass over the strip. */
    for (; reduction == GM_SUM && term->op == GM_ADD && !term->exactness && is_rounded(term) &&
           !gm_strip_scope(body->scope, term->args[1]) && gm_can_fuse(compiler, body->scope, term);
         term = term->args[0])
        gm_emit_fold(compiler, body, GM_SUM, term->args[1]);
    const struct gm_expr *terms[3] = {term};
    if (reduction == GM_SUM && gm_equals(term, 0))
        return;
    enum gm_fold fold = reduction == GM_SUM       ? GM_FOLD_SUM
                        : reduction == GM_PRODUCT ? GM_FOLD_PRODUCT
                        : reduction == GM_LEAST   ? GM_FOLD_LEAST
                                                  : GM_FOLD_GREATEST;
    if (is_dot_product(compiler, body, reduction, term)) {
        fold = GM_FOLD_DOT;
        terms[0] = term->args[0];
        terms[1] = term->args[1];
    }
    for (int side = 0; fold == GM_FOLD_DOT && side < 2; side++) {
        const struct gm_expr *difference = term->args[side], *other = term->args[!side];
        const bool is_square = difference == other;
        if (difference->op != GM_SUB ||
            (!is_square && !gm_can_fuse(compiler, body->scope, difference)))
            continue;
        fold = is_square ? GM_FOLD_SQUARED_DIFFERENCE : GM_FOLD_DOT_SUB;
        terms[0] = difference->args[0];
        terms[1] = difference->args[1];
        terms[2] = is_square ? NULL : other;
    }
    emit_terms(compiler, body, &compiler->machine->kernels->reduce->fold[fold],
               body->strip->entries, terms, false);
}

static bool is_in_order(const struct gm_expr *e)
{
    return e->exactness && (e->op == GM_SUM || e->op == GM_PRODUCT);
}

static void fold_in_order(struct gm_compiler *compiler, const struct gm_nest_body *body,
                          const struct gm_expr *e)
{
    const enum gm_fold fold = e->op == GM_SUM ? GM_FOLD_SUM_IN_ORDER : GM_FOLD_PRODUCT_IN_ORDER;
    const struct gm_location terms = gm_emit_wide(compiler, body->scope, e->args[0]);
    gm_emit_kernel(compiler, body->scope, &compiler->machine->kernels->reduce->fold[fold],
                   body->strip->entries, body->into, 1, &terms);
}

static void reduce_body(struct gm_compiler *compiler, const struct gm_nest *nest,
                        const struct gm_nest_body *body)
{
    const struct reduction *self = (const struct reduction *)nest;
    const struct gm_forms *kernels = compiler->machine->kernels->elements;
    const struct gm_expr *e = self->e, *term = e->args[0];

    if (body->strip && is_in_order(e))
        fold_in_order(compiler, body, e);
    else if (body->strip && e->op == GM_SUM && gm_emit_usual_sum(compiler, body, term))
        return;
    else if (body->strip)
        gm_emit_fold(compiler, body, e->op, term);
    else if (is_dot_product(compiler, body, e->op, term))
        emit_terms(compiler, body, &kernels[GM_ADD_MUL], self->entries,
                   (const struct gm_expr *[3]){term->args[0], term->args[1]}, true);
    else
        emit_terms(compiler, body, &kernels[gm_combining_op(e->op)], self->entries,
                   (const struct gm_expr *[3]){term}, true);
}

struct gm_location gm_emit_reduction(struct gm_compiler *compiler, struct gm_scope *scope,
                                     const struct gm_expr *e)
{
    struct reduction self = {
        {.loop = e->loop,
         .exprs = just(e->args),
         .last = e->args[2]->op == GM_CONSTANT && e->args[2]->value >= e->loop->index[0]->last
                     ? NULL
                     : e->args[2],
         .may_split = e->op == GM_SUM && !is_in_order(e),
         .sum_count = compiler->machine->kernels->width,
         .emit = reduce_body},
        .e = e};
    self.nest.into = gm_new_value(compiler, scope, e, &self.entries);
    self.nest.may_use_strips = !self.entries;
    gm_emit_to(compiler, scope, gm_reduction_identity(compiler->ir, e->op), self.nest.into,
               self.entries);
    gm_emit_nest(compiler, scope, &self.nest);
    return self.nest.into;
}

struct choice {
    struct gm_nest nest;
    const size_t *entries;
    size_t stride;
};

static void weigh_body(struct gm_compiler *compiler, const struct gm_nest *nest,
                       const struct gm_nest_body *body)
{
    const struct choice *self = (const struct choice *)nest;
    struct gm_location to = body->into;
    to.at.cursor = gm_scope_cursor(
        compiler->machine, body->scope,
        (struct gm_cursor){.parent = &gm_no_offset, .stride = (ptrdiff_t)self->stride});
    gm_emit_to(compiler, body->scope, nest->exprs.items[0], to, self->entries);
}

/* Has the scope's last kernel sum the row of weights, if it writes them all and it can. */
static bool sum_in_passing(struct gm_machine *machine, struct gm_scope *scope,
                           const double *weights)
{
    const struct gm_draft *fill = gm_last_draft(scope);
    const struct gm_scope *body = fill ? gm_inlined_body(fill) : NULL;
    struct gm_draft *last = body ? gm_last_draft(body) : NULL;
    for (int op = 0; last && last->instr.out.base == weights && op < GM_KERNEL_OP_COUNT; op++)
        if (last->instr.handler == machine->kernels->shifted[op]) {
            last->instr.handler = machine->kernels->choice->summing[op];
            return true;
        }
    return false;
}

struct gm_location gm_emit_choice(struct gm_compiler *compiler, struct gm_scope *scope,
                                  const struct gm_expr *e)
{
    struct gm_machine *machine = compiler->machine;
    const struct gm_choice_kernels *kernels = machine->kernels->choice;
    const struct gm_index *index = e->loop->index[0];
    const bool is_log = e->op == GM_CHOOSE_LOG;
    struct choice self = {
        .nest = {.loop = e->loop, .exprs = just(e->args + 1), .emit = weigh_body}};
    const struct gm_location out = gm_new_value(compiler, scope, e, &self.entries);
    self.stride = self.entries ? (*self.entries + GM_SLACK / 2) / GM_MAX_WIDTH * GM_MAX_WIDTH
                               : machine->lanes;
    double *weights = gm_arena_doubles(machine->arena, gm_index_count(index) * self.stride);
    self.nest.into = gm_location_at(weights, (ptrdiff_t)machine->kernels->width);

    const struct gm_location uniform = gm_emit(compiler, scope, e->args[2]);
    gm_handler handler;
    if (self.entries) {
        gm_emit_nest(compiler, scope, &self.nest);
        handler = is_log ? kernels->choose_each_log : kernels->choose_each;
    } else {
        gm_emit_fill(compiler, scope, e->loop, e->args[1], weights);
        handler = is_log                                    ? kernels->choose_log
                  : sum_in_passing(machine, scope, weights) ? kernels->choose_summed
                                                            : kernels->choose;
    }

    struct gm_draft *draft = gm_draft_new(machine, scope, handler);
    draft->instr.in[0] = self.nest.into.at;
    gm_draft_use(machine, draft, &draft->instr.in[1], uniform);
    gm_draft_use(machine, draft, &draft->instr.out, out);
    draft->instr.entries = self.entries;
    draft->instr.stride = self.stride;
    draft->instr.lo = index->first;
    draft->instr.hi = index->last;
    draft->holding = self.entries ? GM_HOLDS_NOTHING : GM_HOLDS_RESULT;
    return out;
}

static bool is_short_scalar_code(const struct gm_scope *scope)
{
    enum { MOST_KERNELS = 24 };
    bool is_short = scope->drafts.count <= MOST_KERNELS;
    for (size_t i = 0; is_short && i < scope->drafts.count; i++)
        is_short = scope->drafts.items[i]->scalar_forms != NULL;
    return is_short;
}

/* Whether no entry of a vector bears on another, or on a chain's stream. */
static bool is_element_code(const struct gm_kernels *kernels, const struct gm_scope *scope)
{
    size_t count = 0;
    for (size_t i = 0; i < scope->drafts.count; i++)
        for (int op = 0; op < GM_KERNEL_OP_COUNT; op++)
            count += scope->drafts.items[i]->scalar_forms == &kernels->elements[op];
    return count == scope->drafts.count;
}

struct gm_location gm_emit_slice(struct gm_compiler *compiler, struct gm_scope *scope,
                                 const struct gm_expr *e)
{
    enum { LOG_DENSITY = 1, START, LO, HI, POSITION };
    struct gm_machine *machine = compiler->machine;
    const size_t *entries;
    const struct gm_location candidate = gm_new_value(compiler, scope, e, &entries);
    const size_t room = entries ? *entries : machine->lanes;
    struct gm_slicer *slicer = GM_NEW(machine->arena, struct gm_slicer, 1);
    slicer->widths = gm_machine_memory(machine, e->array);
    slicer->states = gm_arena_doubles(machine->arena, (room + GM_MAX_WIDTH) * GM_SLICE_STATE);

    struct gm_location in[POSITION + 1];
    for (int i = START; i <= POSITION; i++)
        in[i] = gm_emit_wide(compiler, scope, e->args[i]);
    struct gm_scope *body =
        gm_scope_new(machine, scope, entries ? GM_BESIDE : GM_SERIAL, e->loop->index[0]);
    body->entries = entries;
    body->block = &slicer->body;
    gm_remember(compiler, body, gm_index_value(compiler->ir, body->index), candidate);
    if (entries) {
        const struct gm_location strip =
            gm_location_at(gm_arena_doubles(machine->arena, room), candidate.at.step);
        gm_emit_to(compiler, body, e->args[LOG_DENSITY], strip, entries);
        slicer->log_density = strip.at;
    } else {
        body->held = candidate.at.base;
        slicer->log_density = gm_emit(compiler, body, e->args[LOG_DENSITY]).at;
        slicer->is_cheap = is_short_scalar_code(body);
        if (slicer->is_cheap && 2 * machine->lanes <= machine->kernels->width &&
            is_element_code(machine->kernels, body))
            slicer->paired = gm_frame_new(machine, NULL, 2 * machine->lanes);
    }

    struct gm_draft *draft = gm_draft_new(machine, scope, machine->kernels->slice);
    draft->instr.slicer = slicer;
    for (int i = START; i < POSITION; i++)
        gm_draft_use(machine, draft, &draft->instr.in[i - START], in[i]);
    gm_draft_use(machine, draft, &slicer->position, in[POSITION]);
    gm_draft_use(machine, draft, &draft->instr.out, candidate);
    draft->instr.entries = entries ? entries : &machine->lanes;
    GM_PUSH(machine->arena, &draft->bodies, body);
    return candidate;
}
