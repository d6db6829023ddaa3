/* Sufficient statistics: a sum over data whose terms are linear, or products of two that are, in
 * things that vary at most from group to group. So sum((y[i] - mu[g[i]])^2) becomes a sum over the
 * groups, of their counts, means and sums of squares. */
#include "ir/bounds.h"
#include "optimise/groups.h"
#include "optimise/look_up.h"
#include "optimise/monomials.h"
#include "vm/tables.h"

#include <float.h>
#include <glib.h>
#include <math.h>

enum {
    MOST_COLUMNS = 256,
    MOST_COLUMNS_WRITTEN_OUT = 4,
    LARGEST_TABLE = 1 << 24,
    LARGEST_MASKED_TABLE = 1 << 17,
    DEEPEST_POLE = 8,
    MOST_MONOMIALS = 24,
    MOST_SPLITTING = 1000,
    MOST_INNER_INDICES = 2
};
static const double most_work_beforehand = 1e9;

struct summary {
    struct gm_keyed groups; /* with no key, all terms are in one group */
    const struct gm_loop_context *context;
    const struct gm_sum *sum;
    double work; /* for each group, in terms */
    /* If the term is itself kept for one group of many, how many; else 1. Picking out that group's
     * members is then the way to beat. */
    double share;
};

struct term_splitter {
    struct gm_splitter base;
    const struct gm_loop *loop;
    bool is_in_slice;
    bool *has_opened_check; /* if set, a check that a value is finite may be left to the caller */
};

static bool is_steady(struct gm_splitter *splitter, const struct gm_expr *e)
{
    return gm_is_steady(e, ((struct term_splitter *)splitter)->is_in_slice);
}

static enum gm_factor_role role_of(struct gm_splitter *splitter, const struct gm_expr *e)
{
    if (e->op != GM_CONSTANT && !gm_uses_loop(e, ((struct term_splitter *)splitter)->loop))
        return GM_OUTER;
    return is_steady(splitter, e) ? GM_STEADY : GM_MOVING;
}

/* The body of a let that is read once through, or the value in such a check. */
static const struct gm_expr *opened(struct gm_splitter *splitter, const struct gm_expr *e)
{
    const struct gm_expr *const *args = e->args;
    bool *has_opened_check = ((struct term_splitter *)splitter)->has_opened_check;
    if (has_opened_check && e->op == GM_WITHIN && gm_equals(args[1], -DBL_MAX) &&
        gm_equals(args[2], DBL_MAX)) {
        *has_opened_check = true;
        return args[0];
    }
    const bool is_read_through = e->op == GM_PICK && args[0]->op == GM_ROW &&
                                 args[0]->loop->count == 1 && args[1]->op == GM_INDEX &&
                                 args[0]->loop->index[0]->first == 1 && args[1]->lo >= 1 &&
                                 args[1]->hi <= (double)args[0]->size;
    return is_read_through ? gm_substitute(splitter->ir, args[0]->args[0], args[0]->loop, args + 1)
                           : NULL;
}

static struct gm_monomials monomials_of(struct gm_ir *ir, const struct gm_expr *term,
                                        const struct gm_loop *loop, bool is_in_slice,
                                        bool *has_opened_check)
{
    struct term_splitter splitter = {{ir, role_of, is_steady, opened, MOST_MONOMIALS,
                                      MOST_SPLITTING, .most_inner = MOST_INNER_INDICES},
                                     loop,
                                     is_in_slice,
                                     has_opened_check};
    const struct gm_monomials monomials = gm_monomials_of(&splitter.base, term);
    /* The parts of a real may pass the range of an int. */
    for (size_t i = 0; !term->is_int && i < monomials.count; i++)
        monomials.items[i].steady = gm_mul(ir, monomials.items[i].steady, gm_real(ir, 1));
    return monomials;
}

/* `steady`, or 0 outside the mask. */
static const struct gm_expr *weight_of(struct gm_ir *ir, const struct gm_monomial *monomial)
{
    const struct gm_expr *mask = monomial->mask, *zero = gm_int(ir, 0);
    /* Written as the other branch, a negated test can still be recognised. */
    if (mask->op == GM_EQ && gm_equals(mask->args[1], 0))
        return gm_select(ir, mask->args[0], zero, monomial->steady);
    return gm_select(ir, mask, monomial->steady, zero);
}

static bool names_groups(const struct gm_expr *e, const struct gm_loop *loop)
{
    return loop->count && gm_is_fixed(e) && !e->may_fail && e->hi - e->lo < LARGEST_TABLE;
}

/* `e` as a function of the group, or NULL if it varies inside one. */
static const struct gm_expr *by_group(struct summary *self, const struct gm_expr *e)
{
    e = gm_rewrite(&self->groups.rewriter, e);
    return gm_uses_loop(e, &self->sum->loop) ? NULL : e;
}

static const struct gm_expr *sum_over(struct summary *self, const struct gm_loop *loop,
                                      const struct gm_expr *term)
{
    return gm_reduce_over(self->groups.rewriter.ir, GM_SUM, loop, term);
}

/* A group with no terms must add 0, whatever `value` is there. */
static const struct gm_expr *weighted(struct gm_ir *ir, const struct gm_expr *weight,
                                      const struct gm_expr *value, bool may_be_empty)
{
    const struct gm_expr *product = gm_mul(ir, weight, value);
    return may_be_empty && (value->may_fail || !gm_has_finite_bounds(value))
               ? gm_select(ir, weight, product, gm_int(ir, 0))
               : product;
}

static bool is_affordable(const struct summary *self, const struct gm_expr *e, double passes)
{
    struct gm_loop others;
    if (!gm_free_loop(self->groups.rewriter.ir, e, &self->sum->loop, &others))
        return false;
    const double count = (double)gm_loop_size(&others);
    return count * (double)gm_loop_size(&self->groups.values) <= LARGEST_TABLE &&
           count * passes * (double)gm_loop_size(&self->sum->loop) <= most_work_beforehand;
}

static const struct gm_expr *summarise_linear(struct summary *self, const struct gm_monomial *m)
{
    struct gm_ir *ir = self->groups.rewriter.ir;
    const struct gm_expr *moving = by_group(self, m->moving);
    struct gm_sum weights = {.loop = self->sum->loop, .term = weight_of(ir, m)};
    if (!moving || !is_affordable(self, weights.term, m->inner.count > 0))
        return NULL;
    if (self->groups.key) {
        weights.position = gm_key_position(ir, self->groups.key, self->groups.key);
        weights.size = gm_loop_size(&self->groups.values);
    }
    const struct gm_expr *weight = gm_best_sum(ir, self->context, &weights);
    /* Ints whose differences are small may still add up to more than an int holds. */
    if (gm_is_fixed(weight) && !weights.term->may_fail &&
        (weight->op == GM_CONSTANT
             ? weight->may_fail
             : weight->is_int && fmax(-weight->lo, weight->hi) > GM_MAX_INT / 2))
        return NULL;
    if (self->groups.key)
        weight = gm_pick_simply(ir, weight, gm_loop_position(ir, &self->groups.values));
    self->work += gm_is_fixed(m->outer) && gm_equals(moving, 1) ? 0 : 1;
    return sum_over(self, &m->inner,
                    weighted(ir, weight, gm_mul(ir, m->outer, moving),
                             self->groups.key || !gm_equals(m->mask, 1)));
}

/* Adds a weighted square to a triangle of them, in which row r has its weight on the diagonal in
 * place of a 1. These are Givens rotations without square roots (Gentleman 1973). They centre the
 * data as they go, so a large mean costs no digits of a small spread. What is left of a collinear
 * column is only rounding, and must not become a pivot. */
static void add_row(long double *triangle, size_t columns, long double *row, long double weight)
{
    for (size_t r = 0; r < columns && weight != 0; r++, triangle += columns) {
        const long double x = row[r], grown = triangle[r] + weight * x * x;
        if (x == 0)
            continue;
        const long double gain = weight * x / grown, kept = triangle[r] / grown;
        triangle[r] = grown;
        weight *= kept;
        for (size_t c = r + 1; c < columns; c++) {
            const long double entry = row[c];
            row[c] -= x * triangle[c];
            row[c] = fabsl(row[c]) < 0x1p-56 * fabsl(entry) ? 0 : row[c];
            triangle[c] = kept * triangle[c] + gain * entry;
        }
    }
}

/* Some data, and what it multiplies in each of two linear forms, or 0. */
struct part {
    struct gm_monomial data;
    const struct gm_expr *factor[2];
};

struct parts GM_LIST(struct part);

/* A sum of products of two forms. One triangle serves both, as it does a square. */
struct squares {
    struct parts parts;
    struct gm_loop others; /* outer indices that the data depends on */
    size_t columns;
    const struct gm_array *weights, *coefficients; /* by row, then column, then triangle */
};

static const struct gm_array *table_over(struct gm_ir *ir, const struct gm_loop *outer,
                                         const struct gm_loop *inner, const struct gm_expr *e)
{
    const struct gm_loop loop = gm_loop_join(outer, inner);
    const struct gm_array *table = gm_tabulate_over(ir, &loop, e);
    return table->has_nan || !isfinite(table->hi - table->lo) ? NULL : table;
}

static bool fill_triangles(struct summary *self, const struct squares *squares,
                           const struct gm_expr *weight, long double *triangle)
{
    struct gm_ir *ir = self->groups.rewriter.ir;
    const struct gm_loop points = gm_loop_join(&squares->others, &self->sum->loop), none = {0};
    const struct gm_array **tables =
        GM_NEW(ir->arena, const struct gm_array *, squares->parts.count);
    for (size_t p = 0; p < squares->parts.count; p++) {
        const struct gm_monomial *part = &squares->parts.items[p].data;
        tables[p] = table_over(ir, &points, &part->inner,
                               gm_select(ir, weight, weight_of(ir, part), gm_int(ir, 0)));
        if (!tables[p])
            return false;
    }
    const struct gm_array *weights = table_over(ir, &points, &none, weight);
    const struct gm_array *keys =
        self->groups.key ? table_over(ir, &self->sum->loop, &none, self->groups.key) : NULL;
    if (!weights || weights->lo < 0)
        return false;

    const size_t terms = gm_loop_size(&self->sum->loop),
                 groups = gm_loop_size(&self->groups.values);
    const size_t columns = squares->columns;
    long double row[MOST_COLUMNS] = {0};
    for (size_t point = 0; point < weights->size; point++) {
        long double *next = row;
        for (size_t p = 0; p < squares->parts.count; p++) {
            const size_t width = tables[p]->size / weights->size;
            for (size_t k = 0; k < width; k++)
                *next++ = tables[p]->values[point * width + k];
        }
        const size_t group =
            keys ? (size_t)(keys->values[point % terms] - self->groups.key->lo) : 0;
        add_row(triangle + (point / terms * groups + group) * columns * columns, columns, row,
                weights->values[point]);
    }
    return true;
}

static bool factorise(struct summary *self, struct squares *squares, const struct gm_expr *weight)
{
    struct gm_ir *ir = self->groups.rewriter.ir;
    const size_t n = squares->columns;
    const size_t count = gm_loop_size(&squares->others) * gm_loop_size(&self->groups.values);
    long double *triangle = g_new0(long double, n *n *count);
    bool is_sound = fill_triangles(self, squares, weight, triangle);
    double *weights = gm_arena_doubles(ir->arena, count * n);
    double *coefficients = gm_arena_doubles(ir->arena, count * n * n);
    for (size_t t = 0; t < count; t++)
        for (size_t r = 0; r < n; r++) {
            const long double *row = triangle + (t * n + r) * n;
            weights[r * count + t] = (double)row[r];
            /* Squares must stay well inside the doubles. */
            is_sound &= row[r] == 0 || (row[r] > 1e-200 && row[r] < 1e200);
            for (size_t c = r; c < n; c++) {
                coefficients[(r * n + c) * count + t] = c == r ? 1 : (double)row[c];
                is_sound &= c == r || fabsl(row[c]) < 1e100;
            }
        }
    g_free(triangle);
    squares->weights = gm_array_of_values(ir, weights, count * n, false);
    squares->coefficients = gm_array_of_values(ir, coefficients, count * n * n, false);
    return is_sound;
}

/* Entry number `entry`, from 0, of the current triangle. */
static const struct gm_expr *entry_of(struct summary *self, const struct squares *squares,
                                      const struct gm_array *table, const struct gm_expr *entry)
{
    struct gm_ir *ir = self->groups.rewriter.ir;
    const struct gm_loop triangles = gm_loop_join(&squares->others, &self->groups.values);
    const struct gm_expr *position =
        gm_add(ir, gm_mul(ir, entry, gm_int(ir, (double)gm_loop_size(&triangles))),
               gm_loop_position(ir, &triangles));
    return gm_load(ir, table, &position);
}

static const struct gm_expr *form_of_row(struct summary *self, const struct squares *squares,
                                         const struct gm_expr *row, int side)
{
    struct gm_ir *ir = self->groups.rewriter.ir;
    const struct gm_expr *form = gm_real(ir, 0);
    const struct gm_expr *row_start = gm_mul(ir, row, gm_int(ir, (double)squares->columns));
    double column = 0;
    for (size_t p = 0; p < squares->parts.count; p++) {
        const struct gm_loop *inner = &squares->parts.items[p].data.inner;
        const struct gm_expr *term = squares->parts.items[p].factor[side];
        const struct gm_expr *entry =
            gm_add(ir, gm_add(ir, row_start, gm_loop_position(ir, inner)), gm_int(ir, column - 1));
        const bool is_diagonal = gm_equals(row, column) && !inner->count;
        column += (double)gm_loop_size(inner);
        if (column <= row->lo || gm_equals(term, 0))
            continue;
        if (!is_diagonal)
            term = gm_mul(ir, entry_of(self, squares, squares->coefficients, entry), term);
        form = gm_add(ir, form, sum_over(self, inner, term));
    }
    return form;
}

static const struct gm_expr *product_of_row(struct summary *self, const struct squares *squares,
                                            const struct gm_expr *row)
{
    struct gm_ir *ir = self->groups.rewriter.ir;
    const struct gm_expr *first = form_of_row(self, squares, row, 0);
    return weighted(ir, entry_of(self, squares, squares->weights, row),
                    gm_mul(ir, first, form_of_row(self, squares, row, 1)),
                    squares->weights->lo == 0);
}

static bool is_same_data(const struct gm_monomial *a, const struct gm_monomial *b)
{
    return gm_loops_equal(&a->inner, &b->inner) && a->steady == b->steady && a->mask == b->mask;
}

/* Whether it may be infinite other than by overflow, as the log of a count of 0 is. */
static bool may_be_infinite(const struct gm_expr *e, int depth)
{
    if (gm_has_finite_bounds(e))
        return false;
    if (e->op == GM_CONSTANT)
        return isinf(e->value);
    const bool has_pole = e->op == GM_DIV || e->op == GM_LOG || e->op == GM_LOG1P ||
                          e->op == GM_LOGIT || e->op == GM_LGAMMA || e->op == GM_POW;
    bool is_infinite = has_pole && e->args[e->op == GM_DIV]->is_whole;
    for (int i = 0; depth > 0 && i < e->arg_count; i++)
        is_infinite = is_infinite || may_be_infinite(e->args[i], depth - 1);
    return is_infinite;
}

static bool add_form(struct summary *self, const struct gm_expr *form, int side,
                     struct parts *parts)
{
    struct gm_ir *ir = self->groups.rewriter.ir;
    bool is_checked = false;
    const struct gm_monomials monomials =
        monomials_of(ir, form, &self->sum->loop, false, &is_checked);
    for (size_t i = 0; i < monomials.count; i++) {
        const struct gm_monomial *m = &monomials.items[i];
        const struct gm_expr *moving = by_group(self, m->moving), *zero = gm_int(ir, 0);
        const struct gm_expr *factor = moving ? gm_mul(ir, m->outer, moving) : NULL;
        if (!factor || (!gm_equals(m->mask, 1) && (factor->may_fail || is_checked)) ||
            may_be_infinite(factor, DEEPEST_POLE))
            return false;
        factor = is_checked ? gm_within(ir, factor, -DBL_MAX, DBL_MAX) : factor;
        size_t p = 0;
        while (p < parts->count && !is_same_data(&parts->items[p].data, m))
            p++;
        if (p == parts->count)
            GM_PUSH(ir->arena, parts, (struct part){*m, {zero, zero}});
        parts->items[p].factor[side] = gm_add(ir, parts->items[p].factor[side], factor);
    }
    return true;
}

/* Finds the parts of the product's two forms, with those that are data alone last. */
static bool find_parts(struct summary *self, const struct gm_expr *product,
                       const struct gm_expr *weight, struct squares *squares)
{
    struct gm_ir *ir = self->groups.rewriter.ir;
    struct parts parts = {0};
    if (!add_form(self, product->args[0], 0, &parts) ||
        !add_form(self, product->args[1], 1, &parts))
        return false;
    const struct gm_expr *all_data = weight;
    for (int is_data = 0; is_data < 2; is_data++)
        for (size_t p = 0; p < parts.count; p++) {
            const struct part part = parts.items[p];
            if ((gm_is_fixed(part.factor[0]) && gm_is_fixed(part.factor[1])) != is_data)
                continue;
            const size_t width = MIN(gm_loop_size(&part.data.inner), MOST_COLUMNS + 1);
            GM_PUSH(ir->arena, &squares->parts, part);
            squares->columns += width;
            self->work += is_data ? 0 : (double)width;
            all_data =
                gm_add(ir, all_data, sum_over(self, &part.data.inner, weight_of(ir, &part.data)));
        }
    const double columns = (double)squares->columns;
    return squares->columns && squares->columns <= MOST_COLUMNS &&
           is_affordable(self, all_data, 4 * columns * columns) &&
           gm_free_loop(ir, all_data, &self->sum->loop, &squares->others) &&
           squares->others.count <= GM_MAX_RANK &&
           (double)gm_loop_size(&squares->others) * columns *
                   (double)gm_loop_size(&self->sum->loop) <=
               (self->share > 1 ? LARGEST_MASKED_TABLE : LARGEST_TABLE);
}

static bool saves_work(const struct summary *self)
{
    return 2 * self->work * (double)gm_loop_size(&self->groups.values) * self->share <=
           (double)gm_loop_size(&self->sum->loop);
}

static const struct gm_expr *summarise_product(struct summary *self, const struct gm_monomial *m)
{
    struct gm_ir *ir = self->groups.rewriter.ir;
    struct gm_monomial positive = *m;
    const struct gm_expr *sign = gm_int(ir, m->steady->hi <= 0 ? -1 : 1);
    positive.steady = gm_mul(ir, m->steady, sign);
    const struct gm_expr *weight = weight_of(ir, &positive);
    struct squares squares = {0};
    /* Rotations round, and a sum of whole numbers must not. */
    if (m->moving->is_whole || m->inner.count || !gm_is_fixed(weight) ||
        !find_parts(self, m->moving, weight, &squares))
        return NULL;

    if (!saves_work(self) || !factorise(self, &squares, weight))
        return NULL;

    const struct gm_expr *total = gm_real(ir, 0);
    if (squares.columns > MOST_COLUMNS_WRITTEN_OUT) {
        const struct gm_index *row = gm_index_new(ir, "row", 0, (double)squares.columns - 1);
        total = gm_reduce(ir, GM_SUM, row, product_of_row(self, &squares, gm_index_value(ir, row)));
    } else {
        for (size_t row = 0; row < squares.columns; row++)
            total = gm_add(ir, total, product_of_row(self, &squares, gm_int(ir, (double)row)));
    }
    return gm_mul(ir, total, gm_mul(ir, m->outer, sign));
}

/* Each part is summed over the groups apart, so that those which are data alone are summed once. */
static const struct gm_expr *sum_over_groups(struct summary *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->groups.rewriter.ir;
    if (e->op == GM_ADD)
        return gm_add(ir, sum_over_groups(self, e->args[0]), sum_over_groups(self, e->args[1]));
    return gm_precompute(ir, sum_over(self, &self->groups.values, e));
}

/* Whether it is a sum, or one that is divided by something. */
static bool is_form(const struct gm_expr *e)
{
    return e->op == GM_DIV ? is_form(e->args[0]) : gm_is_add_or_sub(e->op);
}

/* Whether it is a square, or a product that was not multiplied out. */
static bool is_of_two_forms(const struct gm_expr *e)
{
    return e->op == GM_MUL &&
           (e->args[0] == e->args[1] || is_form(e->args[0]) || is_form(e->args[1]));
}

/* Whether the term varies at most from group to group, but for its data. This finds the key. */
static bool is_by_group(struct summary *self, const struct gm_monomials *monomials)
{
    for (size_t i = 0; i < monomials->count; i++) {
        const struct gm_expr *moving = monomials->items[i].moving;
        struct parts parts = {0};
        if (is_of_two_forms(moving) ? !add_form(self, moving->args[0], 0, &parts) ||
                                          !add_form(self, moving->args[1], 1, &parts)
                                    : !by_group(self, moving))
            return false;
    }
    return true;
}

const struct gm_expr *gm_sum_by_statistics(struct gm_ir *ir, const struct gm_loop_context *context,
                                           const struct gm_sum *sum)
{
    if (!context->is_repeated || gm_is_fixed(sum->term) || !gm_loop_size(&sum->loop) ||
        (sum->position && !gm_is_fixed(sum->position)))
        return NULL;
    struct summary self = {gm_keyed_make(ir, &sum->loop, names_groups), context, .sum = sum};
    const size_t groups = gm_count_groups(ir, context, sum);
    self.share = groups >= GM_FEW_GROUPS ? (double)groups : 1;
    const struct gm_monomials monomials =
        monomials_of(ir, sum->term, &sum->loop, sum->term->is_random, NULL);

    if (!is_by_group(&self, &monomials))
        return NULL;
    const struct gm_expr *position = sum->position ? by_group(&self, sum->position) : NULL;
    self.work = 1;
    if ((sum->position && !position) || (self.groups.key && !saves_work(&self)))
        return NULL;

    self.work = 0;
    const struct gm_expr *total = gm_int(ir, 0), *key = self.groups.key;
    for (size_t i = 0; i < monomials.count; i++) {
        const struct gm_monomial *m = &monomials.items[i];
        const struct gm_expr *part =
            is_of_two_forms(m->moving) ? summarise_product(&self, m) : NULL;
        part = part ? part : summarise_linear(&self, m);
        /* A product that is taken whole may need a key, and it is too late for one. */
        if (!part || self.groups.key != key)
            return NULL;
        total = gm_add(ir, total, part);
    }
    if (position && position->op == GM_INDEX && position->lo == 1 &&
        position->hi == (double)sum->size)
        return gm_row(ir, &self.groups.values, total);
    return position ? gm_scatter(ir, &self.groups.values, sum->size, position, total)
                    : sum_over_groups(&self, total);
}
