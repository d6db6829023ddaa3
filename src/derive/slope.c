#include "derive/slope.h"

#include "ir/conditions.h"
#include "ir/matrix_calls.h"
#include "optimise/guards.h"
#include "optimise/monomials.h"
#include "vm/tables.h"

#include <float.h>

enum { MOST_TERMS = 1 << 15, MOST_PARTIAL_TERMS = 1 << 19 };

/* What moves is what reads the block. A monomial's outer factors are those with no index. */
struct extraction {
    struct gm_splitter splitter;
    struct gm_involvement *involvement;
    int outer_count; /* of the indices that run over the targets */
    bool reads_recursion;
};

static enum gm_factor_role role_of(struct gm_splitter *splitter, const struct gm_expr *e)
{
    if (gm_sets_meet(e->variables, ((struct extraction *)splitter)->involvement->variables))
        return GM_MOVING;
    return e->indices.count ? GM_STEADY : GM_OUTER;
}

/* Whether `e` reads none of the block's elements. */
static bool is_free(struct gm_splitter *splitter, const struct gm_expr *e)
{
    struct gm_involvement *involvement = ((struct extraction *)splitter)->involvement;
    return role_of(splitter, e) != GM_MOVING || involvement->avoids_block(involvement, e);
}

const struct gm_expr *gm_product_value(struct gm_ir *ir, struct gm_scaled product)
{
    return product.base ? gm_real_product(ir, product.base, product.scale) : gm_real(ir, 0);
}

static struct gm_scaled add_products(struct gm_ir *ir, struct gm_scaled a, struct gm_scaled b)
{
    if (!a.base)
        return b;
    if (a.base == b.base)
        return (struct gm_scaled){gm_add(ir, a.scale, b.scale), a.base};
    if (a.scale == b.scale)
        return (struct gm_scaled){a.scale, gm_add(ir, a.base, b.base)};
    return (struct gm_scaled){gm_real(ir, 1),
                              gm_add(ir, gm_product_value(ir, a), gm_product_value(ir, b))};
}

/* Sums the coefficient, and with it the parts of the guard that use the sum's index. */
static void sum_coefficient(struct gm_ir *ir, const struct gm_expr *sum,
                            struct gm_affine_term *term)
{
    struct gm_exprs parts = gm_conditions_of(ir, term->guard);
    const struct gm_expr *inside = gm_int(ir, 1);
    term->guard = inside;
    for (size_t i = 0; i < parts.count; i++) {
        const struct gm_expr **guard =
            gm_uses_index(parts.items[i], sum->loop->index[0]) ? &inside : &term->guard;
        *guard = gm_and(ir, *guard, parts.items[i]);
    }
    const struct gm_expr *args[] = {gm_select(ir, inside, term->coefficient.base, gm_real(ir, 0)),
                                    sum->args[1], sum->args[2]};
    term->coefficient.base = gm_remake(ir, sum, args);
}

static bool add_inner_index(const struct extraction *self, struct gm_affine_term *term,
                            const struct gm_index *index)
{
    if (self->outer_count + term->inner.count >= GM_MAX_LOOP)
        return false;
    term->inner.index[term->inner.count++] = index;
    return true;
}

/* Whether the guard relates `index` to one of the term's inner indices. */
static bool ties_inner_index(const struct gm_affine_term *term, const struct gm_index *index)
{
    for (int d = 0; gm_uses_index(term->guard, index) && d < term->inner.count; d++)
        if (gm_uses_index(term->guard, term->inner.index[d]))
            return true;
    return false;
}

/* The sum's index becomes one of the term's, unless it leaves the load alone. */
static bool take_sum(const struct extraction *self, const struct gm_expr *sum,
                     struct gm_affine_term *term)
{
    struct gm_ir *ir = self->splitter.ir;
    const struct gm_index *index = sum->loop->index[0];
    if (!gm_uses_index(term->load, index) && !ties_inner_index(term, index)) {
        sum_coefficient(ir, sum, term);
        return true;
    }
    const struct gm_expr *value = gm_index_value(ir, index);
    const struct gm_expr *between = gm_and(ir, gm_binary(ir, GM_LE, sum->args[1], value),
                                           gm_binary(ir, GM_LE, value, sum->args[2]));
    term->guard = gm_and(ir, gm_guard_between(ir, gm_int(ir, 1), sum), term->guard);
    if (!gm_is_listable(ir, between))
        term->coefficient.base = gm_select(ir, between, term->coefficient.base, gm_real(ir, 0));
    return add_inner_index(self, term, index);
}

/* An index that depends on a variable becomes a sum over the whole extent. `*inside` is whether the
 * load lies in its array. */
static bool take_load(struct extraction *self, const struct gm_expr *load,
                      struct gm_affine_term *term, const struct gm_expr **inside)
{
    struct gm_ir *ir = self->splitter.ir;
    const struct gm_expr *index[GM_MAX_RANK];
    for (int d = 0; d < load->array->rank; d++) {
        const struct gm_index *any = gm_index_new(ir, "k", 1, (double)load->array->extent[d]);
        index[d] = load->args[d];
        *inside = gm_and(ir, *inside, gm_lies_in(ir, index[d], any));
        if (gm_is_listable(ir, index[d]))
            continue;
        if (!is_free(&self->splitter, index[d]) || !add_inner_index(self, term, any))
            return false;
        index[d] = gm_index_value(ir, any);
        term->coefficient.base = gm_real_product(ir, term->coefficient.base,
                                                 gm_binary(ir, GM_EQ, load->args[d], index[d]));
    }
    term->load = gm_load(ir, load->array, index);
    return true;
}

/* Adds the monomial to the constant, with `value` for its moving part. */
static void add_constant(struct gm_ir *ir, const struct gm_monomial *m, const struct gm_expr *value,
                         struct gm_affine_form *form)
{
    if (gm_equals(value, 0) || gm_equals(m->outer, 0))
        return;
    struct gm_scaled product = {m->outer, gm_real_product(ir, m->steady, value)};
    if (product.scale->may_fail && !gm_equals(m->mask, 1))
        product = (struct gm_scaled){gm_real(ir, 1), gm_product_value(ir, product)};
    product.base = gm_select(ir, m->mask, gm_mul(ir, product.base, gm_real(ir, 1)), gm_real(ir, 0));
    for (int d = m->inner.count; d-- > 0;) {
        const struct gm_expr *sum = m->sums[d];
        product.base = gm_remake(
            ir, sum, (const struct gm_expr *[]){product.base, sum->args[1], sum->args[2]});
    }
    form->constant = add_products(ir, form->constant, product);
}

static void add_term(struct gm_ir *ir, struct gm_affine_term term, struct gm_affine_form *form)
{
    for (size_t t = 0; t < form->terms.count; t++) {
        struct gm_affine_term *like = &form->terms.items[t];
        if (like->load == term.load && like->guard == term.guard &&
            gm_loops_equal(&like->inner, &term.inner)) {
            like->coefficient = add_products(ir, like->coefficient, term.coefficient);
            return;
        }
    }
    if (!gm_equals(term.guard, 0))
        GM_PUSH(ir->arena, &form->terms, term);
}

/* `guard`, and that each factor of `e` is not 0, if it is data that uses `index` and is mostly 0.
 */
static const struct gm_expr *guard_by_zeros(struct gm_ir *ir, const struct gm_expr *guard,
                                            const struct gm_expr *e, const struct gm_index *index)
{
    enum { LEAST_SAVING = 4, LARGEST_PATTERN = 1 << 25 };
    struct gm_loop cells;
    if (!gm_uses_index(e, index))
        return guard;
    if (e->op == GM_MUL)
        guard = guard_by_zeros(ir, guard, e->args[1], index);
    if (e->op == GM_MUL || e->op == GM_DIV)
        return guard_by_zeros(ir, guard, e->args[0], index);
    if (!gm_is_listable(ir, e) || e->may_fail || !gm_free_loop(ir, e, NULL, &cells) ||
        cells.count < 2 || gm_loop_size(&cells) > LARGEST_PATTERN)
        return guard;
    const struct gm_array *pattern = gm_tabulate_over(ir, &cells, e);
    size_t count = 0;
    for (size_t i = 0; i < pattern->size; i++)
        count += pattern->values[i] != 0;
    return count * LEAST_SAVING <= pattern->size
               ? gm_and(ir, guard, gm_binary(ir, GM_NE, e, gm_int(ir, 0)))
               : guard;
}

/* False unless it is a constant, or a multiple of one of the block's elements. */
static bool add_monomial(struct extraction *self, const struct gm_monomial *m,
                         struct gm_affine_form *form)
{
    struct gm_ir *ir = self->splitter.ir;
    const struct gm_expr *zero = gm_real(ir, 0), *one = gm_real(ir, 1), *inside = gm_int(ir, 1);
    struct gm_affine_term term = {{gm_mul(ir, m->outer, one), gm_mul(ir, m->steady, one)},
                                  .guard = gm_guard_if(ir, gm_int(ir, 1), m->mask, true)};
    if (!gm_is_listable(ir, m->mask))
        term.coefficient = (struct gm_scaled){
            one, gm_select(ir, m->mask, gm_product_value(ir, term.coefficient), zero)};
    bool is_term = m->moving->op == GM_LOAD &&
                   gm_set_has(self->involvement->variables, m->moving->array->id) &&
                   take_load(self, m->moving, &term, &inside);
    if (is_term && m->inner.count == 1 && gm_uses_index(term.load, m->inner.index[0]))
        term.guard = guard_by_zeros(ir, term.guard, m->steady, m->inner.index[0]);
    for (int d = m->inner.count; is_term && d-- > 0;)
        is_term = take_sum(self, m->sums[d], &term);
    if (is_term)
        add_term(ir, term, form);
    add_constant(ir, m,
                 is_term ? gm_require(ir, inside, zero, "an index lies outside its array")
                         : m->moving,
                 form);
    return is_term || is_free(&self->splitter, m->moving);
}

/* One value of a row, with no row around it. NULL if the row is a call that is not linear. */
static const struct gm_expr *unpicked(struct gm_ir *ir, const struct gm_expr *row,
                                      const struct gm_expr *position)
{
    const struct gm_expr *offset = gm_sub(ir, position, gm_int(ir, 1));
    if (row->op == GM_ROW) {
        const struct gm_expr *values[GM_MAX_LOOP];
        for (int d = row->loop->count - 1; d >= 0; d--) {
            const struct gm_index *index = row->loop->index[d];
            const struct gm_expr *count = gm_int(ir, (double)gm_index_count(index));
            values[d] = gm_add(ir, d ? gm_binary(ir, GM_MOD, offset, count) : offset,
                               gm_int(ir, index->first));
            offset = gm_unary(ir, GM_FLOOR, gm_div(ir, offset, count));
        }
        return gm_substitute(ir, row->args[0], row->loop, values);
    }
    if (row->op == GM_JOIN) {
        const struct gm_expr *value = NULL;
        for (size_t i = (size_t)row->arg_count, before = row->size; i-- > 0;) {
            const struct gm_expr *part = row->args[i], *end = gm_int(ir, (double)before);
            before -= gm_size_of(part);
            if (gm_is_row(part))
                part = gm_pick(ir, part, gm_sub(ir, position, gm_int(ir, (double)before)));
            value = value ? gm_select(ir, gm_binary(ir, GM_LE, position, end), part, value) : part;
        }
        return value;
    }
    const struct gm_expr *matrix;
    if (gm_matrix_job_of(row, &matrix) != GM_SOLVES || matrix->size != row->size * row->size)
        return NULL;
    const struct gm_index *k = gm_index_new(ir, "k", 1, (double)row->size);
    const struct gm_expr *column = gm_index_value(ir, k);
    const struct gm_expr *entry =
        gm_add(ir, gm_mul(ir, offset, gm_int(ir, (double)row->size)), column);
    return gm_reduce(ir, GM_SUM, k,
                     gm_mul(ir, gm_pick(ir, gm_inverse(ir, matrix, row->size), entry),
                            gm_pick(ir, row->args[row->arg_count - 1], column)));
}

static const struct gm_expr *opened(struct gm_splitter *splitter, const struct gm_expr *e)
{
    struct gm_ir *ir = splitter->ir;
    if (e->op == GM_REQUIRE && is_free(splitter, e->args[0]))
        return gm_select(ir, e->args[0], e->args[1],
                         gm_require(ir, e->args[0], gm_real(ir, 0), e->message));
    if (e->op != GM_PICK)
        return NULL;
    ((struct extraction *)splitter)->reads_recursion |= e->args[0]->op == GM_RECURRENCE;
    return unpicked(ir, e->args[0], e->args[1]);
}

/* NULL if `e` is not affine in the block's elements, or has too many terms. */
static const struct gm_affine_form *form_of(struct extraction *self, const struct gm_expr *e)
{
    struct gm_affine_form *form = GM_NEW(self->splitter.ir->arena, struct gm_affine_form, 1);
    const struct gm_monomials monomials = gm_monomials_of(&self->splitter, e);
    for (size_t i = 0; i < monomials.count; i++)
        if (!add_monomial(self, &monomials.items[i], form))
            return NULL;
    return form;
}

/* Slopes */

static const struct gm_expr *precision_of(struct gm_ir *ir, const struct gm_law *law)
{
    const struct gm_param *param = &law->spelling.params[1];
    const struct gm_expr *spread = law->params[1];
    const struct gm_expr *is_valid = gm_and(ir, gm_binary(ir, GM_LT, gm_real(ir, 0), spread),
                                            gm_binary(ir, GM_LE, spread, gm_real(ir, DBL_MAX)));
    spread =
        gm_require(ir, is_valid, spread,
                   gm_format(ir->arena, "%s of normal must be positive and finite", param->name));
    if (param->conversion == GM_AS_INVERSE_SQRT)
        return spread;
    return gm_div(ir, gm_real(ir, 1),
                  param->conversion == GM_AS_SQRT ? spread : gm_real_product(ir, spread, spread));
}

static const struct gm_expr *entry_of(struct gm_ir *ir, const struct gm_expr *matrix, size_t n,
                                      const struct gm_expr *row, const struct gm_expr *column)
{
    if (matrix->op == GM_ROW && matrix->loop->count == 2)
        return gm_substitute(ir, matrix->args[0], matrix->loop,
                             (const struct gm_expr *[]){row, column});
    const struct gm_expr *before =
        gm_mul(ir, gm_sub(ir, row, gm_int(ir, 1)), gm_int(ir, (double)n));
    return gm_pick(ir, matrix, gm_add(ir, before, column));
}

static const struct gm_expr *vector_slope(struct gm_ir *ir, const struct gm_law *law,
                                          const struct gm_place *target)
{
    const struct gm_family *family = law->spelling.family;
    const size_t n = law->dimension;
    const struct gm_expr *precision =
        family == &gm_mvnormal_cov_family ? gm_inverse(ir, law->params[1], n) : law->params[1];
    const struct gm_index *own = target->slice.index[0], *k = gm_index_new(ir, "k", 1, (double)n);
    const struct gm_expr *row = gm_loop_position(ir, &target->slice),
                         *column = gm_index_value(ir, k);
    const struct gm_expr *other = gm_substitute_index(
        ir, gm_place_load(ir, target), own, gm_add(ir, column, gm_int(ir, own->first - 1)));
    const struct gm_expr *entry = entry_of(ir, precision, n, row, column);
    if (family == &gm_mvnormal_info_family)
        return gm_sub(ir, unpicked(ir, law->params[0], row),
                      gm_reduce(ir, GM_SUM, k, gm_mul(ir, entry, other)));
    const struct gm_expr *gap = gm_sub(ir, unpicked(ir, law->params[0], column), other);
    return gm_reduce(ir, GM_SUM, k, gm_mul(ir, entry, gap));
}

static const struct gm_expr *normal_slope(struct gm_ir *ir, const struct gm_law *law,
                                          const struct gm_expr *x)
{
    const struct gm_expr *mean = law->params[0], *precision = precision_of(ir, law);
    struct gm_rewriter anywhere = {.ir = ir, .rule = gm_rewrite_args, .drops_spans = true};
    /* In normal(h / p, prec = p) the p cancels, which often leaves coefficients that are data. */
    if (mean->op == GM_DIV && law->spelling.params[1].conversion == GM_AS_INVERSE_SQRT &&
        gm_rewrite(&anywhere, mean->args[1]) == gm_rewrite(&anywhere, law->params[1]))
        return gm_sub(ir, mean->args[0], gm_mul(ir, x, precision));
    return gm_mul(ir, gm_sub(ir, mean, x), precision);
}

/* At the value `x` of a scalar law. NULL if the law is not Gaussian. */
static const struct gm_expr *slope_at(struct gm_ir *ir, const struct gm_law *law,
                                      const struct gm_place *target, const struct gm_expr *x)
{
    if (law->kind == GM_LAW_AFFINE) {
        const struct gm_expr *scale = law->scale ? law->scale : gm_real(ir, 1);
        const struct gm_expr *unshifted = law->shift ? gm_sub(ir, x, law->shift) : x;
        const struct gm_expr *inner =
            slope_at(ir, law->inner, target, gm_div(ir, unshifted, scale));
        return inner ? gm_div(ir, inner, scale) : NULL;
    }
    if (law->kind == GM_LAW_CHOICE) {
        const struct gm_expr *then = slope_at(ir, law->inner, target, x);
        const struct gm_expr *otherwise = slope_at(ir, law->other, target, x);
        return then && otherwise ? gm_select(ir, law->condition, then, otherwise) : NULL;
    }
    const struct gm_family *family = law->kind == GM_LAW_FAMILY ? law->spelling.family : NULL;
    if (family == &gm_normal_family)
        return normal_slope(ir, law, x);
    const bool is_vector = family == &gm_mvnormal_cov_family ||
                           family == &gm_mvnormal_prec_family || family == &gm_mvnormal_info_family;
    return is_vector ? vector_slope(ir, law, target) : NULL;
}

const struct gm_affine_form *gm_slope_of(struct gm_ir *ir, const struct gm_conditional *conditional,
                                         struct gm_involvement *involvement, const char **why)
{
    const struct gm_place *target = &conditional->target;
    const struct gm_expr *slope = slope_at(ir, conditional->law, target, gm_place_load(ir, target));
    *why = "is not a normal or an mvnormal, untruncated";
    if (!slope)
        return NULL;
    slope = gm_leave_out(ir, slope, &conditional->left_out);
    struct extraction self = {{ir, role_of, is_free, opened, MOST_TERMS, MOST_PARTIAL_TERMS,
                               GM_MAX_LOOP, .takes_any_ends = true},
                              involvement,
                              .outer_count = conditional->loop.count + target->slice.count};
    const struct gm_affine_form *form =
        form_of(&self, gm_expand_reading(ir, slope, involvement->variables));
    *why =
        "has a mean that is not affine in the elements involved, or a spread or a condition that "
        "reads them";
    if (self.reads_recursion)
        *why = "reads the elements involved through a recursive let";
    if (self.splitter.has_met_limit)
        *why = "has a mean with too many terms, once its lets are written out";
    return form;
}
