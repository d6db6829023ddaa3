/* What the algebra asks about a model, answered by lowering its terms on trial. */
#include "model/derivation.h"

#include "model/levels.h"
#include "model/points.h"
#include "optimise/evaluate.h"

#include <math.h>

/* The most points at which a term of data is worked out, for its bounds. */
enum { MOST_EVALUATED = 1 << 22 };

static const struct gm_named *describe(struct gm_derivation *self, const struct gm_symbol *symbol)
{
    struct gm_algebra *a = &self->deriver.a;
    const struct gm_array *array = symbol->array;
    struct gm_named named = {symbol->statement, symbol->pieces, array && array->is_int,
                             symbol->ragged != NULL, .array = symbol->stored};
    named.given = array && symbol->statement->missing && !symbol->pieces.count
                      ? (symbol->given ? symbol->given : array)->values
                      : NULL;
    const struct gm_ragged *ragged = array ? array->ragged : NULL;
    for (int d = 0; array && d < (ragged ? ragged->rank : array->rank); d++) {
        const size_t extent = (ragged ? ragged->extent : array->extent)[d];
        const struct gm_array *size = symbol->sizes[d] ? symbol->sizes[d]->array : NULL;
        const bool is_named =
            size && size->values && !size->rank && size->values[0] == (double)extent;
        GM_PUSH(a->arena, &named.extents,
                is_named ? gm_term_name(a, size->name) : gm_term_number(a, (double)extent));
    }
    return GM_COPY(a->arena, struct gm_named, &named, 1);
}

static const struct gm_named *look_up(struct gm_algebra *a, const char *name)
{
    struct gm_derivation *self = (struct gm_derivation *)a;
    const struct gm_symbol *symbol = gm_symbol_named(&self->b->l, name);
    if (!symbol || symbol->position >= self->b->model->statements.count)
        return symbol ? describe(self, symbol) : NULL;
    if (!self->named[symbol->position])
        self->named[symbol->position] = describe(self, symbol);
    return self->named[symbol->position];
}

/* Binds the term's indices, and first those that their ranges read. */
static bool bind_indices(struct gm_derivation *self, gm_term term, struct gm_texts *inner,
                         struct gm_points *points)
{
    struct gm_lowering *l = &self->b->l;
    const size_t outer = inner->count;
    for (size_t i = 1; term->kind == GM_NODE_GENERATOR && i < term->parts.count; i++)
        if (gm_part(term, i)->kind == GM_NODE_IN)
            GM_PUSH(l->arena, inner, gm_part(term, i)->name);
    for (size_t i = 0; i < term->parts.count; i++)
        if (!bind_indices(self, gm_part(term, i), inner, points))
            return false;
    inner->count = outer;
    gm_term clause = term->kind == GM_NODE_NAME && !gm_local_named(l, term->name)
                         ? gm_clause_of(&self->deriver.a, term->name)
                         : NULL;
    for (size_t i = 0; clause && i < inner->count; i++)
        clause = g_str_equal(inner->items[i], term->name) ? NULL : clause;
    struct gm_axis axis;
    if (!clause)
        return true;
    if (!bind_indices(self, clause, &(struct gm_texts){0}, points) ||
        !gm_lower_in_clause(l, clause, &axis))
        return false;
    gm_points_add(points, axis.index, axis.first, axis.last);
    return true;
}

static struct gm_value lower_on_trial(struct gm_derivation *self, gm_term term,
                                      struct gm_points *points)
{
    struct gm_lowering *l = &self->b->l;
    struct gm_trial_run trial;
    gm_begin_trial(l, &trial);
    l->context = (struct gm_context){.position = SIZE_MAX, .guards = 1};
    *points = gm_one_point(l->ir);
    struct gm_value value =
        bind_indices(self, term, &(struct gm_texts){0}, points) ? gm_lower(l, term) : GM_FAILED;
    gm_end_trial(l, &trial);
    value.body = value.body ? gm_rewrite(&self->observing.rewriter, value.body) : NULL;
    return value;
}

static struct gm_range bounds(struct gm_algebra *a, gm_term term)
{
    struct gm_derivation *self = (struct gm_derivation *)a;
    struct gm_ir *ir = self->b->l.ir;
    const gm_term name = gm_reference_name(term);
    const struct gm_symbol *symbol =
        name->kind == GM_NODE_NAME ? gm_symbol_named(&self->b->l, name->name) : NULL;
    const struct gm_array *array = !symbol                    ? NULL
                                   : symbol->is_read_as_given ? symbol->given
                                                              : symbol->array;
    double number;
    if (gm_term_value(a, term, &number))
        return (struct gm_range){number, number};
    if (array && !array->body)
        return (struct gm_range){array->lo, array->hi};
    struct gm_points points;
    const struct gm_value value = lower_on_trial(self, term, &points);
    const struct gm_expr *e = value.body;
    if (!e)
        return (struct gm_range){-INFINITY, INFINITY};
    if (!gm_is_fixed(e) || e->lo == e->hi || value.shape.rank || !gm_points_fill_loop(&points) ||
        gm_loop_size(&points.loop) - 1 >= MOST_EVALUATED)
        return (struct gm_range){e->lo, e->hi};
    const double *values = gm_evaluate_over(ir, &points.loop, e);
    struct gm_range found = {INFINITY, -INFINITY};
    for (size_t i = 0, count = gm_loop_size(&points.loop); i < count; i++)
        found = (struct gm_range){fmin(found.lo, values[i]), fmax(found.hi, values[i])};
    return found.lo <= found.hi ? found : (struct gm_range){e->lo, e->hi};
}

static struct gm_terms extents(struct gm_algebra *a, gm_term term)
{
    struct gm_points points;
    const struct gm_value value = lower_on_trial((struct gm_derivation *)a, term, &points);
    struct gm_terms all = {0};
    for (int d = 0; value.body && d < value.shape.rank; d++)
        GM_PUSH(a->arena, &all, gm_term_number(a, (double)gm_shape_length(&value.shape, d)));
    return all;
}

static double level(struct gm_algebra *a, const char *array, size_t dimension, gm_term text)
{
    struct gm_lowering *l = &((struct gm_derivation *)a)->b->l;
    const struct gm_symbol *symbol = gm_symbol_named(l, array),
                           *size = symbol ? symbol->sizes[dimension] : NULL;
    const struct gm_expr *number = gm_lower_level(l, text, size ? size->levels : NULL).body;
    return number ? number->lo : 0;
}

static bool reads(struct gm_deriver *d, const char *name, const char *variable)
{
    struct gm_lowering *l = &((struct gm_derivation *)d)->b->l;
    const struct gm_symbol *symbol = gm_symbol_named(l, name),
                           *wanted = variable ? gm_symbol_named(l, variable) : NULL;
    if (!symbol || !symbol->array || symbol->array->kind == GM_DATA || symbol == wanted)
        return symbol && symbol == wanted;
    const struct gm_set all = gm_symbol_reads(l, symbol);
    if (variable)
        return wanted && wanted->stored && gm_set_has(all, wanted->stored->id);
    for (uint32_t i = 0; i < all.count; i++)
        if (!gm_symbol_of(l->scope, all.id[i])->is_read_as_given)
            return true;
    return false;
}

static bool add(struct gm_deriver *d, struct gm_statement *statement)
{
    return gm_add_derived(((struct gm_derivation *)d)->b, statement);
}

void gm_derivation_begin(struct gm_derivation *self, struct gm_builder *b)
{
    *self = (struct gm_derivation){
        .deriver = {.a = {b->l.arena, b->joint->span, .look_up = look_up, .bounds = bounds,
                          .extents = extents, .level = level},
                    b->l.diag,
                    b->joint->position,
                    .reads = reads,
                    .add = add},
        .b = b,
        .observing = gm_observing_new(&b->l),
        .named = GM_NEW(b->l.arena, const struct gm_named *, b->model->statements.count),
        .roles = GM_NEW(b->l.arena, uint8_t *, b->l.ir->arrays.count)};
    gm_algebra_begin(&self->deriver.a);
}
