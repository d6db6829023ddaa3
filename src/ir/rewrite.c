#include "ir/rewrite.h"

#include "ir/exactness.h"

enum { FEW_ARGS = 8, WIDEST_FAN_OUT = 64 };

const struct gm_expr *gm_rewrite(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct gm_expr *result = gm_map_get(&rewriter->done, e);
    if (result)
        return result;
    struct gm_ir *ir = rewriter->ir;
    const struct gm_span outer = gm_build_at(ir, rewriter->drops_spans ? GM_NOWHERE : e->span);
    result = gm_exact(ir, rewriter->rule(rewriter, e), e->exactness);
    ir->here = outer;
    if (result != e || e->arg_count)
        gm_map_put(ir->arena, &rewriter->done, e, result);
    return result;
}

const struct gm_expr *gm_rewrite_args(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_ir *ir = rewriter->ir;
    const struct gm_expr *few[FEW_ARGS];
    const struct gm_expr **args =
        e->arg_count <= FEW_ARGS ? few
                                 : GM_NEW(ir->arena, const struct gm_expr *, (size_t)e->arg_count);
    bool is_same = !(rewriter->drops_spans && e->span.source);
    for (int i = 0; i < e->arg_count; i++) {
        args[i] = gm_rewrite(rewriter, e->args[i]);
        is_same &= args[i] == e->args[i];
    }
    if (is_same)
        return e;
    const struct gm_span outer = gm_build_at(ir, rewriter->drops_spans ? GM_NOWHERE : e->span);
    e = gm_remake(ir, e, args);
    ir->here = outer;
    return e;
}

const struct gm_expr *gm_rewrite_body(struct gm_rewriter *rewriter, const struct gm_array *let)
{
    const bool kept_loads = rewriter->ir->keeps_loads;
    rewriter->ir->keeps_loads = let->kind == GM_TALLY;
    const struct gm_expr *body = gm_rewrite(rewriter, let->body);
    rewriter->ir->keeps_loads = kept_loads;
    return body;
}

struct substitution {
    struct gm_rewriter rewriter;
    const struct gm_loop *loop;
    const struct gm_expr *const *values;
};

const struct gm_expr *gm_rename_bound(struct gm_ir *ir, const struct gm_expr *e,
                                      const struct gm_loop *loop)
{
    const struct gm_expr *values[GM_MAX_LOOP], *few[FEW_ARGS];
    const struct gm_expr **args =
        e->arg_count <= FEW_ARGS ? few
                                 : GM_NEW(ir->arena, const struct gm_expr *, (size_t)e->arg_count);
    gm_loop_indices(ir, loop, values);
    for (int i = 0; i < e->arg_count; i++)
        args[i] = gm_substitute(ir, e->args[i], e->loop, values);
    return gm_rebind(ir, e, loop, args);
}

/* Whether an index that `e` binds would hide one that is replaced, or capture one that comes in. */
static bool clashes(const struct substitution *self, const struct gm_expr *e)
{
    for (int b = 0; e->loop && b < e->loop->count; b++)
        for (int d = 0; d < self->loop->count; d++)
            if (self->loop->index[d] == e->loop->index[b] ||
                gm_uses_index(self->values[d], e->loop->index[b]))
                return true;
    return false;
}

static const struct gm_expr *substitute(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct substitution *self = (const struct substitution *)rewriter;
    for (int d = 0; d < self->loop->count; d++) {
        if (!gm_uses_index(e, self->loop->index[d]))
            continue;
        if (e->op == GM_INDEX)
            return self->values[d];
        if (clashes(self, e)) {
            const struct gm_loop fresh = gm_loop_copy(rewriter->ir, e->loop);
            e = gm_rename_bound(rewriter->ir, e, &fresh);
        }
        return gm_rewrite_args(rewriter, e);
    }
    return e;
}

const struct gm_expr *gm_substitute(struct gm_ir *ir, const struct gm_expr *e,
                                    const struct gm_loop *loop, const struct gm_expr *const *values)
{
    struct substitution self = {{.ir = ir, .rule = substitute}, loop, values};
    return gm_rewrite(&self.rewriter, e);
}

const struct gm_expr *gm_substitute_index(struct gm_ir *ir, const struct gm_expr *e,
                                          const struct gm_index *index, const struct gm_expr *value)
{
    const struct gm_loop loop = gm_loop_of(index);
    return gm_substitute(ir, e, &loop, &value);
}

const struct gm_expr *gm_at_point(struct gm_ir *ir, const struct gm_expr *e,
                                  const struct gm_loop *loop, size_t point)
{
    double numbers[GM_MAX_LOOP];
    const struct gm_expr *values[GM_MAX_LOOP];
    gm_loop_values(loop, point, numbers);
    for (int d = 0; d < loop->count; d++)
        values[d] = gm_int(ir, numbers[d]);
    return gm_substitute(ir, e, loop, values);
}

const struct gm_expr *gm_sum_written_out(struct gm_ir *ir, const struct gm_expr *sum,
                                         const struct gm_expr *term, size_t most)
{
    const struct gm_index *index = sum->loop->index[0];
    if (gm_index_count(index) > most || !gm_equals(sum->args[1], index->first) ||
        !gm_equals(sum->args[2], index->last))
        return NULL;
    const struct gm_expr *total = gm_reduction_identity(ir, GM_SUM);
    for (size_t point = 0; point < gm_index_count(index); point++)
        total = gm_add(ir, total, gm_at_point(ir, term, sum->loop, point));
    return total;
}

const struct gm_expr *gm_lies_in(struct gm_ir *ir, const struct gm_expr *value,
                                 const struct gm_index *index)
{
    const struct gm_expr *from = gm_binary(ir, GM_LE, gm_int(ir, index->first), value);
    const struct gm_expr *to = gm_binary(ir, GM_LE, value, gm_int(ir, index->last));
    return gm_equals(to, 1) ? from : gm_and(ir, from, to);
}

const struct gm_expr *gm_solve_for(struct gm_ir *ir, const struct gm_expr *e,
                                   const struct gm_index *index, const struct gm_expr *value)
{
    if (e->op == GM_INDEX)
        return e->index == index ? value : NULL;
    if (e->op == GM_MUL && gm_equals(e->args[1], -1))
        return gm_solve_for(ir, e->args[0], index, gm_negate(ir, value));
    if (!gm_is_add_or_sub(e->op))
        return NULL;
    const int side = gm_uses_index(e->args[1], index);
    const struct gm_expr *other = e->args[!side];
    if (gm_uses_index(other, index))
        return NULL;
    value = e->op == GM_ADD ? gm_sub(ir, value, other)
            : side          ? gm_sub(ir, other, value)
                            : gm_add(ir, value, other);
    return gm_solve_for(ir, e->args[side], index, value);
}

struct row_substitution {
    struct gm_rewriter rewriter;
    const struct gm_index *index;
    const struct gm_expr *row;
};

static const struct gm_expr *substitute_row(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct row_substitution *self = (const struct row_substitution *)rewriter;
    if (!gm_uses_index(e, self->index))
        return e;
    if (e->op != GM_ELEMENT || e->args[1]->index != self->index)
        return gm_rewrite_args(rewriter, e);
    return gm_pick(rewriter->ir, self->row, gm_rewrite(rewriter, e->args[0]));
}

const struct gm_expr *gm_substitute_row(struct gm_ir *ir, const struct gm_expr *e,
                                        const struct gm_index *index, const struct gm_expr *row)
{
    struct row_substitution self = {{.ir = ir, .rule = substitute_row}, index, row};
    return gm_rewrite(&self.rewriter, e);
}

static bool stays_a_row(const struct gm_array *let)
{
    return let->fan_out > WIDEST_FAN_OUT;
}

static size_t fan_out(struct gm_ir *ir, const struct gm_expr *e, struct gm_map *seen)
{
    if (!e->has_let || !e->indices.count || !gm_map_visit(ir->arena, seen, e))
        return 0;
    size_t count = 0;
    bool is_shifted = false;
    for (int i = 0; i < e->arg_count; i++) {
        count += fan_out(ir, e->args[i], seen);
        is_shifted |= e->args[i]->op != GM_INDEX && e->args[i]->indices.count;
    }
    if (e->op != GM_LOAD || !e->array->body || stays_a_row(e->array))
        return count;
    return count + (e->array->fan_out ? e->array->fan_out : is_shifted);
}

size_t gm_fan_out(struct gm_ir *ir, const struct gm_expr *body)
{
    return fan_out(ir, body, &(struct gm_map){0});
}

const struct gm_expr *gm_pick_from_let(struct gm_ir *ir, const struct gm_expr *load,
                                       const struct gm_expr *body)
{
    const struct gm_array *let = load->array;
    struct gm_place place = {.array = let};
    for (int d = 0; d < let->rank; d++)
        place.index[d] = gm_within(ir, load->args[d], 1, (double)let->extent[d]);
    const struct gm_expr *position = gm_add(ir, gm_place_element(ir, &place), gm_int(ir, 1));
    return gm_exact(ir, gm_pick(ir, gm_row(ir, &let->loop, body), position), load->exactness);
}

static const struct gm_expr *body_at(struct gm_ir *ir, const struct gm_expr *load,
                                     const struct gm_expr *body)
{
    const struct gm_array *array = load->array;
    const struct gm_span outer = gm_build_at(ir, load->span);
    /* Read through a table, a row's recurrence would be worked out for each of its elements. */
    const struct gm_expr *along = array->recurs_along ? load->args[array->recurs_along - 1] : NULL;
    body = stays_a_row(array) || (along && along->indices.count && along->op != GM_INDEX)
               ? gm_pick_from_let(ir, load, body)
               : gm_substitute(ir, body, &array->loop, load->args);
    for (int d = 0; d < array->rank; d++)
        body = gm_require(ir, gm_lies_in(ir, load->args[d], array->loop.index[d]), body,
                          "an index lies outside this array");
    body = gm_exact(ir, body, load->exactness);
    ir->here = outer;
    return body;
}

const struct gm_expr *gm_expand(struct gm_ir *ir, const struct gm_expr *load)
{
    return body_at(ir, load, load->array->body);
}

/* The three passes below differ in what they do to a load of one of `variables`, or of a tally. */
struct expansion {
    struct gm_rewriter rewriter;
    struct gm_set variables;
    const struct gm_place *places;
    size_t place_count;
    const struct gm_expr *value;
};

static bool is_let_reading(const struct gm_expr *e, struct gm_set variables)
{
    return e->op == GM_LOAD && e->array->body && gm_sets_meet(e->array->body->variables, variables);
}

static const struct gm_expr *expand_reading(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct expansion *self = (const struct expansion *)rewriter;
    if (!e->has_let || !gm_sets_meet(e->variables, self->variables))
        return e;
    return is_let_reading(e, self->variables) ? gm_rewrite(rewriter, gm_expand(rewriter->ir, e))
                                              : gm_rewrite_args(rewriter, e);
}

const struct gm_expr *gm_expand_reading(struct gm_ir *ir, const struct gm_expr *e,
                                        struct gm_set variables)
{
    struct expansion self = {{.ir = ir, .rule = expand_reading}, .variables = variables};
    return gm_rewrite(&self.rewriter, e);
}

/* Whether `load` is of an element at `place`. If so, `in_slice` gets its point of the slice. */
static const struct gm_expr *names(struct gm_ir *ir, const struct gm_expr *load,
                                   const struct gm_place *place, const struct gm_expr **in_slice)
{
    const struct gm_expr *all = gm_int(ir, load->array == place->array);
    gm_loop_indices(ir, &place->slice, in_slice);
    for (int d = 0; load->array == place->array && d < place->array->rank; d++) {
        const struct gm_expr *index = place->index[d];
        if (index == load->args[d])
            continue;
        const struct gm_expr *matches = NULL;
        for (int s = 0; s < place->slice.count && !matches; s++) {
            const struct gm_expr *at =
                gm_solve_for(ir, index, place->slice.index[s], load->args[d]);
            in_slice[s] = at ? at : in_slice[s];
            matches = at ? gm_lies_in(ir, at, place->slice.index[s]) : NULL;
        }
        all = gm_and(ir, all, matches ? matches : gm_binary(ir, GM_EQ, load->args[d], index));
    }
    return all;
}

static const struct gm_expr *assume(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct expansion *self = (const struct expansion *)rewriter;
    struct gm_ir *ir = rewriter->ir;
    if (!gm_sets_meet(e->variables, self->variables))
        return e;
    e = gm_rewrite_args(rewriter, e);
    if (e->op != GM_LOAD)
        return e;
    const struct gm_expr *in_slice[GM_MAX_LOOP], *is_named = names(ir, e, self->places, in_slice);
    return gm_select(ir, is_named, gm_substitute(ir, self->value, &self->places->slice, in_slice),
                     e);
}

const struct gm_expr *gm_assume(struct gm_ir *ir, const struct gm_expr *e,
                                const struct gm_place *place, const struct gm_expr *value)
{
    struct expansion self = {
        {.ir = ir, .rule = assume}, gm_set_of(ir->arena, place->array->id), place, 1, value};
    return gm_rewrite(&self.rewriter, gm_expand_reading(ir, e, self.variables));
}

static void collect_loads(struct gm_ir *ir, const struct gm_expr *e, struct gm_set variables,
                          struct gm_map *seen, struct gm_exprs *loads)
{
    if (!gm_sets_meet(e->variables, variables) || !gm_map_visit(ir->arena, seen, e))
        return;
    if (e->op == GM_LOAD && gm_set_has(variables, e->array->id))
        GM_PUSH(ir->arena, loads, e);
    for (int i = 0; i < e->arg_count; i++)
        collect_loads(ir, e->args[i], variables, seen, loads);
}

struct gm_exprs gm_loads_of(struct gm_ir *ir, const struct gm_expr *e, struct gm_set variables)
{
    struct gm_map seen = {0};
    struct gm_exprs loads = {0};
    collect_loads(ir, e, variables, &seen, &loads);
    return loads;
}

static bool is_tally_frame(const struct gm_expr *e)
{
    return e->op == GM_SUM || (e->op == GM_WITHIN && e->args[0]->op == GM_SUM);
}

static const struct gm_expr *without_terms(const struct expansion *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    if (is_tally_frame(e))
        return gm_remake(
            ir, e,
            (const struct gm_expr *[]){without_terms(self, e->args[0]), e->args[1], e->args[2]});
    const struct gm_exprs loads = gm_loads_of(ir, e, self->variables);
    const struct gm_expr *in_slice[GM_MAX_LOOP];
    for (size_t i = 0; i < loads.count; i++)
        for (size_t p = 0; p < self->place_count; p++)
            e = gm_select(ir, gm_not(ir, names(ir, loads.items[i], &self->places[p], in_slice)), e,
                          gm_int(ir, 0));
    return e;
}

static const struct gm_expr *leave_out(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct expansion *self = (const struct expansion *)rewriter;
    if (!e->has_let || !gm_sets_meet(e->variables, self->variables))
        return e;
    e = gm_rewrite_args(rewriter, e);
    if (!is_let_reading(e, self->variables))
        return e;
    const struct gm_expr *body = e->array->body;
    const struct gm_expr *reduced =
        e->array->kind == GM_TALLY ? without_terms(self, body) : gm_rewrite(rewriter, body);
    return reduced == body ? e : body_at(rewriter->ir, e, reduced);
}

const struct gm_expr *gm_leave_out(struct gm_ir *ir, const struct gm_expr *e,
                                   const struct gm_places *places)
{
    struct expansion self = {
        {.ir = ir, .rule = leave_out}, .places = places->items, .place_count = places->count};
    for (size_t p = 0; p < places->count; p++)
        self.variables = gm_set_with(ir->arena, self.variables, places->items[p].array->id);
    return gm_rewrite(&self.rewriter, e);
}
