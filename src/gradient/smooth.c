#include "gradient/smooth.h"

#include "family/form.h"
#include "ir/rewrite.h"
#include "optimise/evaluate.h"

#include <float.h>
#include <math.h>

enum { LARGEST_TESTED = 1 << 22 };

struct let {
    double reads; /* of its elements, by loads that differ */
    bool stays;
    const struct gm_array *smooth;
};

struct smoother {
    struct gm_ir *ir;
    struct gm_set moving, leaves;
    struct gm_rewriter spanless;
    struct gm_map done, loads;
    struct let *lets; /* by id */
};

static const struct gm_expr *smooth(struct smoother *self, const struct gm_expr *e);

static bool moves(const struct smoother *self, const struct gm_expr *e)
{
    return e->has_element || gm_sets_meet(e->variables, self->moving);
}

static const struct gm_expr *smooth_args(struct smoother *self, const struct gm_expr *e)
{
    const struct gm_expr **args =
        GM_NEW(self->ir->arena, const struct gm_expr *, (size_t)e->arg_count);
    for (int i = 0; i < e->arg_count; i++)
        args[i] = smooth(self, e->args[i]);
    struct gm_expr unmarked = *e;
    unmarked.exactness = GM_UP_TO_ROUNDING;
    return gm_remake(self->ir, &unmarked, args);
}

static double count_reads(const struct gm_ir *ir, const struct gm_expr *load)
{
    struct gm_loop loop;
    return gm_free_loop(ir, load, NULL, &loop) ? (double)gm_loop_size(&loop) : INFINITY;
}

static const struct gm_expr *smooth_let(struct smoother *self, const struct gm_expr *load)
{
    struct gm_ir *ir = self->ir;
    const struct gm_array *let = load->array;
    struct let *known = &self->lets[let->id];
    const struct gm_expr *index[GM_MAX_RANK];
    for (int d = 0; d < let->rank; d++)
        index[d] = smooth(self, load->args[d]);
    load = gm_load(ir, let, index);
    if (load->op != GM_LOAD)
        return load;
    if (gm_map_visit(ir->arena, &self->loads, load))
        known->reads += count_reads(ir, load);
    const bool stays = known->stays || count_reads(ir, load) > (double)let->size;
    if (!stays || let->body->op == GM_LOAD)
        return smooth(self, gm_expand(ir, load));
    if (!known->smooth)
        known->smooth = gm_let_like(ir, let, smooth(self, let->body));
    return gm_load(ir, known->smooth, index);
}

/* Scalar code that stands by for a form, and is skipped where the form holds. */
static bool stands_by(const struct gm_expr *e)
{
    if (e->op == GM_SELECT)
        return stands_by(e->args[1]) && stands_by(e->args[2]);
    if (e->op == GM_ELSE)
        return stands_by(e->args[1]);
    e = e->op == GM_PICK && e->args[0]->op == GM_CALL ? e->args[0] : e;
    if ((e->op != GM_APPLY && e->op != GM_CALL) || !e->arg_count)
        return false;
    const struct gm_expr *first = e->args[0]->op == GM_ROW ? e->args[0]->args[0] : e->args[0];
    return first->op == GM_SELECT && first->args[2]->op == GM_CONSTANT &&
           isnan(first->args[2]->value);
}

static bool is_dead_end(const struct smoother *self, const struct gm_expr *select, int branch)
{
    const struct gm_expr *e = select->args[branch];
    if (e->op == GM_CONSTANT && isnan(e->value))
        return true;
    return moves(self, select->args[0]) && (gm_equals(e, -INFINITY) || stands_by(e));
}

/* The branch that a condition on data takes at every point, or 0. */
static int only_branch(struct gm_ir *ir, const struct gm_expr *condition)
{
    struct gm_loop loop;
    if (!gm_is_fixed(condition) || condition->has_element ||
        !gm_free_loop(ir, condition, NULL, &loop) || gm_loop_size(&loop) > LARGEST_TESTED ||
        !gm_loop_size(&loop))
        return 0;
    const double *values = gm_evaluate_over(ir, &loop, condition);
    const size_t count = gm_loop_size(&loop);
    for (size_t i = 0; i < count; i++)
        if (isnan(values[i]) || (values[i] != 0) != (values[0] != 0))
            return 0;
    return values[0] != 0 ? 1 : 2;
}

/* Whether it is a * b, guarded against 0 * inf. */
static bool is_guarded_product(const struct gm_expr *select)
{
    const struct gm_expr *test = select->args[0], *product = select->args[1];
    return product->op == GM_MUL && gm_equals(select->args[2], 0) &&
           (product->args[0] == test || product->args[1] == test);
}

static const struct gm_expr *smooth_select(struct smoother *self, const struct gm_expr *e)
{
    for (int branch = 2; branch >= 1; branch--)
        if (is_dead_end(self, e, branch))
            return smooth(self, e->args[3 - branch]);
    const int taken = only_branch(self->ir, e->args[0]);
    if (taken)
        return smooth(self, e->args[taken]);
    e = smooth_args(self, e);
    return e->op == GM_SELECT && is_guarded_product(e) ? e->args[1] : e;
}

static const struct gm_expr *smooth_pick(struct smoother *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *row = e->args[0];
    const struct gm_expr *formula = moves(self, row) ? gm_density_formula(ir, row) : NULL;
    if (formula)
        return smooth(self, formula);
    /* A row at each point of a loop would keep that loop out of strips. */
    if (row->op == GM_ROW && row->indices.count && row->loop->count == 1) {
        const struct gm_index *index = row->loop->index[0];
        return smooth(self,
                      gm_substitute_index(ir, row->args[0], index,
                                          gm_add(ir, e->args[1], gm_int(ir, index->first - 1))));
    }
    return smooth_args(self, e);
}

/* The sum of the logs of the first `taken` factors, from a let that has all such sums. */
static const struct gm_expr *prefix_at(struct gm_ir *ir, const struct gm_array *prefixes,
                                       const struct gm_expr *taken)
{
    taken = gm_binary(ir, GM_MIN, gm_binary(ir, GM_MAX, taken, gm_int(ir, 0)),
                      gm_int(ir, (double)prefixes->size - 1));
    taken = gm_add(ir, taken, gm_int(ir, 1));
    return gm_load(ir, prefixes, &taken);
}

/* Products of positive factors over many ranges, such as survival from each year to each later
 * one, are ratios of running products. NULL if it is no such product. */
static const struct gm_expr *product_by_prefixes(struct smoother *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->ir;
    const struct gm_index *index = e->loop->index[0];
    const struct gm_expr *factor = e->args[0], *first = e->args[1], *last = e->args[2];
    const size_t count = gm_index_count(index);
    if (factor->indices.count != 1 || !gm_uses_index(factor, index) || !gm_is_fixed(first) ||
        !gm_is_fixed(last) || factor->has_element || count > LARGEST_TESTED ||
        count_reads(ir, e) < 2 * (double)count)
        return NULL;
    factor = smooth(self, factor);
    if (!(factor->lo >= 0))
        return NULL;
    const struct gm_loop ends = gm_loop_of(gm_index_new(ir, "end", 1, (double)count + 1));
    const struct gm_expr *before = gm_int(ir, index->first - 1);
    const struct gm_expr *is_taken =
        gm_binary(ir, GM_LT, gm_sub(ir, gm_index_value(ir, index), before),
                  gm_index_value(ir, ends.index[0]));
    const struct gm_expr *log_factor =
        gm_else(ir, gm_log_of(ir, gm_clamp(ir, factor, DBL_MIN, INFINITY)), gm_real(ir, 0));
    const struct gm_array *prefixes = gm_let_over(
        ir, "log of a running product", &ends,
        gm_reduce(ir, GM_SUM, index, gm_select(ir, is_taken, log_factor, gm_real(ir, 0))));
    const struct gm_expr *skipped = gm_sub(ir, first, gm_int(ir, index->first));
    const struct gm_expr *taken = gm_binary(ir, GM_MAX, gm_sub(ir, last, before), skipped);
    return gm_unary(ir, GM_EXP,
                    gm_sub(ir, prefix_at(ir, prefixes, taken), prefix_at(ir, prefixes, skipped)));
}

/* A bound that only keeps a value from overflow or underflow. */
static bool is_remote(const struct gm_expr *bound)
{
    return bound->op == GM_CONSTANT &&
           (fabs(bound->value) >= 1e300 || (bound->value > 0 && bound->value <= DBL_MIN));
}

static const struct gm_expr *smooth_anew(struct smoother *self, const struct gm_expr *e)
{
    if (e->is_int && !moves(self, e))
        return gm_rewrite(&self->spanless, e);
    switch (e->op) {
    case GM_CONSTANT:
        return gm_real(self->ir, e->value);
    case GM_ADD:
        /* Terms that are all -inf still need a finite shift. */
        if (gm_log_sum_shift(e))
            gm_map_put(self->ir->arena, &self->done, e->args[0],
                       gm_clamp(self->ir, smooth(self, e->args[0]), -DBL_MAX, INFINITY));
        return smooth_args(self, e);
    case GM_PRODUCT: {
        const struct gm_expr *ratio = moves(self, e) ? product_by_prefixes(self, e) : NULL;
        return ratio ? ratio : smooth_args(self, e);
    }
    case GM_POW:
        /* The log of a base that many exponents share is taken once. */
        e = smooth_args(self, e);
        return e->op == GM_POW && e->args[0]->lo >= 0 && moves(self, e) && e->args[1]->indices.count
                   ? gm_unary(self->ir, GM_EXP,
                              gm_mul(self->ir, e->args[1],
                                     gm_log_of(self->ir,
                                               gm_clamp(self->ir, e->args[0], DBL_MIN, INFINITY))))
                   : e;
    case GM_WITHIN:
        return smooth(self, e->args[0]);
    case GM_REQUIRE:
        return smooth(self, e->args[1]);
    case GM_SELECT:
        return smooth_select(self, e);
    case GM_PICK:
        return smooth_pick(self, e);
    case GM_MIN:
    case GM_MAX:
        return is_remote(e->args[1]) && moves(self, e) ? smooth(self, e->args[0])
                                                       : smooth_args(self, e);
    case GM_LOG:
        e = smooth_args(self, e);
        return e->op == GM_LOG && e->args[0]->op == GM_EXP ? e->args[0]->args[0] : e;
    case GM_LOAD:
        if (e->array->body && moves(self, e->array->body) &&
            !gm_set_has(self->leaves, e->array->id))
            return smooth_let(self, e);
        return smooth_args(self, e);
    default:
        return smooth_args(self, e);
    }
}

static const struct gm_expr *smooth(struct smoother *self, const struct gm_expr *e)
{
    const struct gm_expr *result = gm_map_get(&self->done, e);
    if (!result) {
        result = smooth_anew(self, e);
        gm_map_put(self->ir->arena, &self->done, e, result);
    }
    return result;
}

const struct gm_expr *gm_smooth(struct gm_ir *ir, const struct gm_expr *e, struct gm_set moving,
                                struct gm_set leaves)
{
    const size_t count = ir->arrays.count;
    const struct smoother fresh = {
        ir, moving, leaves, .spanless = {.ir = ir, .rule = gm_rewrite_args, .drops_spans = true},
        .lets = GM_NEW(ir->arena, struct let, count)};
    struct smoother self = fresh;
    const struct gm_expr *result = smooth(&self, e);
    /* The first try shows which lets several loops read. */
    bool is_best = true;
    for (size_t id = 0; id < count; id++) {
        const struct gm_array *array = ir->arrays.items[id];
        self.lets[id] =
            (struct let){.stays = array->rank && self.lets[id].reads > 1.5 * (double)array->size};
        is_best &= !self.lets[id].stays || array->body->op == GM_LOAD;
    }
    self = fresh;
    return is_best ? result : smooth(&self, e);
}
