#include "derive/slope.h"

#include "ir/conditions.h"
#include "ir/matrix_calls.h"
#include "optimise/guards.h"

#include <float.h>
#include <glib.h>

enum { MOST_TERMS = 1 << 15, MOST_PARTIAL_TERMS = 1 << 19, DEEPEST_PRODUCT = 8 };

struct extraction {
    struct gm_ir *ir;
    struct gm_involvement *involvement;
    GHashTable *forms; /* expression to struct gm_affine_form */
    int outer_count;   /* of the indices that run over the targets */
    size_t work;       /* the terms of all the forms so far */
    bool reads_recursion;
    bool is_too_long; /* nothing more is looked at */
};

/* Products */

static struct gm_product unit(struct gm_ir *ir)
{
    return (struct gm_product){gm_real(ir, 1), gm_real(ir, 1)};
}

static const struct gm_expr *multiply(struct gm_ir *ir, const struct gm_expr *a,
                                      const struct gm_expr *b)
{
    if (gm_equals(a, 1) || gm_equals(b, 1))
        return gm_equals(a, 1) ? b : a;
    /* As reals, so that no int's range is tested. */
    return gm_mul(ir, a->is_int && b->is_int ? gm_mul(ir, a, gm_real(ir, 1)) : a, b);
}

const struct gm_expr *gm_product_value(struct gm_ir *ir, struct gm_product product)
{
    return product.base ? multiply(ir, product.base, product.scale) : gm_real(ir, 0);
}

/* Multiplies or divides by `factor`. Those of its own factors that use no index go to the scale. */
static struct gm_product apply(struct gm_ir *ir, struct gm_product product,
                               const struct gm_expr *factor, bool divides, int depth)
{
    if (factor->indices.count && depth < DEEPEST_PRODUCT &&
        (factor->op == GM_MUL || factor->op == GM_DIV)) {
        product = apply(ir, product, factor->args[0], divides, depth + 1);
        return apply(ir, product, factor->args[1], divides != (factor->op == GM_DIV), depth + 1);
    }
    const struct gm_expr **part = factor->indices.count ? &product.base : &product.scale;
    *part = divides ? gm_div(ir, *part, factor) : multiply(ir, *part, factor);
    return product;
}

static struct gm_product product_of(struct gm_ir *ir, const struct gm_expr *e)
{
    return gm_equals(e, 0) ? (struct gm_product){0} : apply(ir, unit(ir), e, false, 0);
}

static struct gm_product add_products(struct gm_ir *ir, struct gm_product a, struct gm_product b)
{
    if (!a.base || !b.base)
        return a.base ? a : b;
    if (a.base == b.base)
        return (struct gm_product){gm_add(ir, a.scale, b.scale), a.base};
    return product_of(ir, gm_add(ir, gm_product_value(ir, a), gm_product_value(ir, b)));
}

/* Forms */

static void add_term(struct gm_ir *ir, struct gm_affine_form *form, struct gm_term term)
{
    for (size_t t = 0; t < form->terms.count; t++) {
        struct gm_term *like = &form->terms.items[t];
        if (like->load == term.load && like->guard == term.guard &&
            gm_loops_equal(&like->inner, &term.inner)) {
            like->coefficient = add_products(ir, like->coefficient, term.coefficient);
            return;
        }
    }
    if (!gm_equals(term.guard, 0))
        GM_PUSH(ir->arena, &form->terms, term);
}

static const struct gm_affine_form *form_of(struct extraction *self, const struct gm_expr *e);

/* Each function below adds the form of an expression to `form`, or is false if it has none. */

static bool add_scaled(struct extraction *self, struct gm_affine_form *form,
                       const struct gm_expr *e, const struct gm_expr *factor, bool divides)
{
    struct gm_ir *ir = self->ir;
    const struct gm_affine_form *part = form_of(self, e);
    if (!part)
        return false;
    if (part->constant.base)
        form->constant =
            add_products(ir, form->constant, apply(ir, part->constant, factor, divides, 0));
    for (size_t t = 0; t < part->terms.count; t++) {
        struct gm_term term = part->terms.items[t];
        term.coefficient = apply(ir, term.coefficient, factor, divides, 0);
        add_term(ir, form, term);
    }
    return true;
}

/* A long sum leans to the left, and its partial sums need no forms of their own. */
static bool add_sum(struct extraction *self, struct gm_affine_form *form, const struct gm_expr *e)
{
    const struct gm_set variables = self->involvement->variables;
    for (; (e->op == GM_ADD || e->op == GM_SUB) && gm_sets_meet(e->variables, variables);
         e = e->args[0])
        if (!add_scaled(self, form, e->args[1], gm_real(self->ir, e->op == GM_ADD ? 1 : -1), false))
            return false;
    return add_scaled(self, form, e, gm_real(self->ir, 1), false);
}

/* Whether `e` reads none of the block's elements. */
static bool is_free(const struct extraction *self, const struct gm_expr *e)
{
    return !gm_sets_meet(e->variables, self->involvement->variables) ||
           self->involvement->avoids_block(self->involvement, e);
}

static bool add_product(struct extraction *self, struct gm_affine_form *form,
                        const struct gm_expr *e)
{
    const struct gm_expr *a = e->args[0], *b = e->args[1];
    if (e->op == GM_MUL && (!gm_sets_meet(a->variables, self->involvement->variables) ||
                            (!is_free(self, b) && is_free(self, a))))
        return add_scaled(self, form, b, a, false);
    return is_free(self, b) && add_scaled(self, form, a, b, e->op == GM_DIV);
}

static bool add_choice(struct extraction *self, struct gm_affine_form *form,
                       const struct gm_expr *condition, const struct gm_expr *then,
                       const struct gm_expr *otherwise)
{
    struct gm_ir *ir = self->ir;
    const struct gm_affine_form *branch[] = {form_of(self, otherwise), form_of(self, then)};
    if (!branch[0] || !branch[1] || !is_free(self, condition))
        return false;
    const struct gm_expr *zero = gm_real(ir, 0);
    for (int truth = 0; truth < 2; truth++) {
        for (size_t t = 0; t < branch[truth]->terms.count; t++) {
            struct gm_term term = branch[truth]->terms.items[t];
            term.guard = gm_and(ir, gm_guard_if(ir, gm_int(ir, 1), condition, truth), term.guard);
            if (!gm_is_listable(ir, condition)) {
                const struct gm_expr *value = gm_product_value(ir, term.coefficient);
                term.coefficient = apply(
                    ir, unit(ir),
                    gm_select(ir, condition, truth ? value : zero, truth ? zero : value), false, 0);
            }
            add_term(ir, form, term);
        }
    }
    struct gm_product yes = branch[1]->constant, no = branch[0]->constant;
    if (yes.base && !no.base && !yes.scale->may_fail)
        form->constant = (struct gm_product){yes.scale, gm_select(ir, condition, yes.base, zero)};
    else if (yes.base || no.base)
        form->constant = product_of(
            ir, gm_select(ir, condition, gm_product_value(ir, yes), gm_product_value(ir, no)));
    return true;
}

static const struct gm_expr *summed(struct gm_ir *ir, const struct gm_expr *sum,
                                    const struct gm_expr *term)
{
    return gm_remake(ir, sum, (const struct gm_expr *[]){term, sum->args[1], sum->args[2]});
}

/* Where the sum's index leaves the load alone, the coefficient takes the sum, and with it the parts
 * of the guard that use the index. */
static void sum_coefficient(struct gm_ir *ir, const struct gm_expr *sum, struct gm_term *term)
{
    struct gm_exprs parts = gm_conditions_of(ir, term->guard);
    const struct gm_expr *inside = gm_int(ir, 1);
    term->guard = inside;
    for (size_t i = 0; i < parts.count; i++) {
        const struct gm_expr **guard =
            gm_uses_index(parts.items[i], sum->loop->index[0]) ? &inside : &term->guard;
        *guard = gm_and(ir, *guard, parts.items[i]);
    }
    term->coefficient.base =
        summed(ir, sum, gm_select(ir, inside, term->coefficient.base, gm_real(ir, 0)));
}

static bool add_inner_index(const struct extraction *self, struct gm_term *term,
                            const struct gm_index *index)
{
    if (self->outer_count + term->inner.count >= GM_MAX_LOOP)
        return false;
    term->inner.index[term->inner.count++] = index;
    return true;
}

/* Whether the guard relates `index` to one of the term's inner indices. */
static bool ties_inner_index(const struct gm_term *term, const struct gm_index *index)
{
    for (int d = 0; gm_uses_index(term->guard, index) && d < term->inner.count; d++)
        if (gm_uses_index(term->guard, term->inner.index[d]))
            return true;
    return false;
}

static bool add_reduction(struct extraction *self, struct gm_affine_form *form,
                          const struct gm_expr *sum)
{
    struct gm_ir *ir = self->ir;
    const struct gm_affine_form *body = form_of(self, sum->args[0]);
    if (!body || !is_free(self, sum->args[1]) || !is_free(self, sum->args[2]))
        return false;
    const struct gm_index *index = sum->loop->index[0];
    const struct gm_expr *value = gm_index_value(ir, index);
    const struct gm_expr *between = gm_and(ir, gm_binary(ir, GM_LE, sum->args[1], value),
                                           gm_binary(ir, GM_LE, value, sum->args[2]));
    for (size_t t = 0; t < body->terms.count; t++) {
        struct gm_term term = body->terms.items[t];
        if (!gm_uses_index(term.load, index) && !ties_inner_index(&term, index)) {
            sum_coefficient(ir, sum, &term);
        } else if (add_inner_index(self, &term, index)) {
            term.guard = gm_and(ir, gm_guard_between(ir, gm_int(ir, 1), sum), term.guard);
            if (!gm_is_listable(ir, between))
                term.coefficient.base =
                    gm_select(ir, between, term.coefficient.base, gm_real(ir, 0));
        } else {
            return false;
        }
        add_term(ir, form, term);
    }
    if (body->constant.base)
        form->constant =
            (struct gm_product){body->constant.scale, summed(ir, sum, body->constant.base)};
    return true;
}

/* An index that depends on a variable becomes a sum over the whole extent. */
static bool add_load(struct extraction *self, struct gm_affine_form *form, const struct gm_expr *e)
{
    struct gm_ir *ir = self->ir;
    struct gm_term term = {.coefficient = unit(ir), .guard = gm_int(ir, 1)};
    const struct gm_expr *index[GM_MAX_RANK], *inside = gm_int(ir, 1);
    for (int d = 0; d < e->array->rank; d++) {
        const struct gm_index *any = gm_index_new(ir, "k", 1, (double)e->array->extent[d]);
        index[d] = e->args[d];
        inside = gm_and(ir, inside, gm_lies_in(ir, index[d], any));
        if (gm_is_listable(ir, index[d]))
            continue;
        if (!is_free(self, index[d]) || !add_inner_index(self, &term, any))
            return false;
        index[d] = gm_index_value(ir, any);
        term.coefficient.base =
            multiply(ir, term.coefficient.base, gm_binary(ir, GM_EQ, e->args[d], index[d]));
    }
    term.load = gm_load(ir, e->array, index);
    add_term(ir, form, term);
    form->constant =
        product_of(ir, gm_require(ir, inside, gm_real(ir, 0), "an index lies outside its array"));
    return true;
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
    const struct gm_expr *matrix = gm_matrix_solved(row);
    if (!matrix || matrix->size != row->size * row->size)
        return NULL;
    const struct gm_index *k = gm_index_new(ir, "k", 1, (double)row->size);
    const struct gm_expr *column = gm_index_value(ir, k);
    const struct gm_expr *entry =
        gm_add(ir, gm_mul(ir, offset, gm_int(ir, (double)row->size)), column);
    return gm_reduce(ir, GM_SUM, k,
                     gm_mul(ir, gm_pick(ir, gm_inverse(ir, matrix, row->size), entry),
                            gm_pick(ir, row->args[row->arg_count - 1], column)));
}

static bool add_parts(struct extraction *self, struct gm_affine_form *form, const struct gm_expr *e)
{
    struct gm_ir *ir = self->ir;
    switch (e->op) {
    case GM_ADD:
    case GM_SUB:
        return add_sum(self, form, e);
    case GM_MUL:
    case GM_DIV:
        return add_product(self, form, e);
    case GM_SELECT:
        return add_choice(self, form, e->args[0], e->args[1], e->args[2]);
    case GM_REQUIRE:
        return add_choice(self, form, e->args[0], e->args[1],
                          gm_require(ir, e->args[0], gm_real(ir, 0), e->message));
    case GM_SUM:
        return add_reduction(self, form, e);
    case GM_LOAD:
        return gm_set_has(self->involvement->variables, e->array->id) && add_load(self, form, e);
    case GM_PICK: {
        const struct gm_expr *value = unpicked(ir, e->args[0], e->args[1]);
        self->reads_recursion |= e->args[0]->op == GM_RECURRENCE;
        return value && add_sum(self, form, value);
    }
    default:
        return false;
    }
}

/* NULL if `e` is not affine in the block's elements, or has too many terms. */
static const struct gm_affine_form *form_of(struct extraction *self, const struct gm_expr *e)
{
    struct gm_affine_form *form;
    if (g_hash_table_lookup_extended(self->forms, e, NULL, (gpointer *)&form))
        return form;
    if (self->is_too_long)
        return NULL;
    form = GM_NEW(self->ir->arena, struct gm_affine_form, 1);
    if (!gm_sets_meet(e->variables, self->involvement->variables) || !add_parts(self, form, e) ||
        form->terms.count > MOST_TERMS) {
        const bool is_long = form->terms.count > MOST_TERMS;
        *form = (struct gm_affine_form){.constant = product_of(self->ir, e)};
        form = !self->is_too_long && is_free(self, e) ? form : NULL;
        self->is_too_long |= is_long && !form;
    }
    self->work += form ? form->terms.count : 0;
    self->is_too_long |= self->work > MOST_PARTIAL_TERMS;
    g_hash_table_insert(self->forms, (gpointer)e, form);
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
                  param->conversion == GM_AS_SQRT ? spread : multiply(ir, spread, spread));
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
    struct extraction self = {.ir = ir,
                              .involvement = involvement,
                              .forms = g_hash_table_new(NULL, NULL),
                              .outer_count = conditional->loop.count + target->slice.count};
    const struct gm_affine_form *form =
        form_of(&self, gm_expand_reading(ir, slope, involvement->variables));
    g_hash_table_unref(self.forms);
    *why =
        "has a mean that is not affine in the elements involved, or a spread or a condition that "
        "reads them";
    if (self.reads_recursion)
        *why = "reads the elements involved through a recursive let";
    if (self.is_too_long)
        *why = "has a mean with too many terms, once its lets are written out";
    return form;
}
