#include "reference.h"

#include "ir/rewrite.h"

#include <check.h>
#include <gsl/gsl_sf_erf.h>
#include <math.h>

static double *index_cell(struct reference *self, const struct gm_index *index)
{
    while (self->indices.count <= index->id)
        GM_PUSH(self->ir->arena, &self->indices, 0);
    return &self->indices.items[index->id];
}

static double element(enum gm_op op, double a, double b)
{
    if (isnan(a) || isnan(b))
        return NAN;
    switch (op) {
    case GM_ADD:
    case GM_SUM:
        return a + b;
    case GM_SUB:
        return a - b;
    case GM_MUL:
    case GM_PRODUCT:
        return a * b;
    case GM_DIV:
        return a / b;
    case GM_MOD:
        return a - b * floor(a / b);
    case GM_POW:
        return pow(a, b);
    case GM_EQ:
        return a == b;
    case GM_NE:
        return a != b;
    case GM_LT:
        return a < b;
    case GM_LE:
        return a <= b;
    case GM_MIN:
    case GM_LEAST:
        return fmin(a, b);
    case GM_MAX:
    case GM_GREATEST:
        return fmax(a, b);
    case GM_LGAMMA:
        return lgamma(a);
    case GM_LBETA:
        return lgamma(a) + lgamma(b) - lgamma(a + b);
    case GM_ATAN2:
        return atan2(a, b);
    case GM_LOG_PHI:
        return a > 0 ? log1p(-erfc(a * M_SQRT1_2) / 2) : gsl_sf_log_erfc(-a * M_SQRT1_2) - M_LN2;
    case GM_LOGIT:
        return log(a / (1 - a));
    case GM_INV_LOGIT:
        return 1 / (1 + exp(-a));
    case GM_LOG1P_EXP:
        return a > 700 ? a : log1p(exp(a));
    default: {
        static double (*const functions[GM_ELEMENT_OP_COUNT])(double) = {
            [GM_ABS] = fabs,    [GM_SQRT] = sqrt,   [GM_EXP] = exp,     [GM_LOG] = log,
            [GM_LOG1P] = log1p, [GM_EXPM1] = expm1, [GM_SIN] = sin,     [GM_COS] = cos,
            [GM_TAN] = tan,     [GM_TANH] = tanh,   [GM_FLOOR] = floor, [GM_CEIL] = ceil,
            [GM_ASIN] = asin,   [GM_ACOS] = acos,   [GM_ATAN] = atan,   [GM_SINH] = sinh,
            [GM_COSH] = cosh,   [GM_ASINH] = asinh, [GM_ACOSH] = acosh, [GM_ATANH] = atanh,
            [GM_ROUND] = round};
        ck_assert(op < GM_CONSTANT && functions[op]);
        return functions[op](a);
    }
    }
}

static double load(struct reference *self, const struct gm_expr *e)
{
    const struct gm_array *array = e->array;
    double at[GM_MAX_RANK] = {0};
    size_t offset = 0;
    for (int d = 0; d < array->rank; d++) {
        at[d] = reference_value(self, e->args[d]);
        if (!(at[d] >= 1 && at[d] <= (double)array->extent[d]))
            return NAN;
        offset = offset * array->extent[d] + (size_t)at[d] - 1;
    }
    if (!array->body)
        return (array->values ? array->values : self->variables[array->id])[offset];
    for (int d = 0; d < array->rank; d++)
        *index_cell(self, array->loop.index[d]) = at[d];
    return reference_value(self, array->body);
}

static double reduce(struct reference *self, const struct gm_expr *e)
{
    const double first = reference_value(self, e->args[1]);
    const double last = reference_value(self, e->args[2]);
    if (isnan(first) || isnan(last))
        return NAN;
    double result = gm_reduction_identity(self->ir, e->op)->value;
    for (long i = (long)first; i <= (long)last; i++) {
        *index_cell(self, e->loop->index[0]) = (double)i;
        result = element(e->op, result, reference_value(self, e->args[0]));
    }
    return result;
}

double reference_value(struct reference *self, const struct gm_expr *e)
{
    if (e->op == GM_CONSTANT)
        return e->value;
    if (e->op == GM_INDEX)
        return *index_cell(self, e->index);
    if (e->op == GM_LOAD)
        return load(self, e);
    if (gm_is_reduction(e))
        return reduce(self, e);
    const double a = reference_value(self, e->args[0]);
    if (e->op == GM_SELECT)
        return isnan(a) ? a : reference_value(self, e->args[a != 0 ? 1 : 2]);
    if (e->op == GM_REQUIRE)
        return isnan(a) || a == 0 ? NAN : reference_value(self, e->args[1]);
    if (e->op == GM_WITHIN)
        return a >= e->args[1]->value && a <= e->args[2]->value ? a : NAN;
    return element(e->op, a, e->arg_count > 1 ? reference_value(self, e->args[1]) : 0);
}

void reference_run(struct reference *self, const struct gm_step *step)
{
    const struct gm_update *update = step->updates.items;
    ck_assert_uint_eq(step->updates.count, 1);
    const struct gm_expr *value = gm_leave_out(self->ir, update->value, &update->left_out);
    const struct gm_expr *element = gm_place_element(self->ir, &update->target);
    for (size_t point = 0; point < gm_loop_size(&step->loop); point++) {
        double indices[GM_MAX_LOOP];
        gm_loop_values(&step->loop, point, indices);
        for (int d = 0; d < step->loop.count; d++)
            *index_cell(self, step->loop.index[d]) = indices[d];
        const size_t at = (size_t)reference_value(self, element);
        self->variables[update->target.array->id][at] = reference_value(self, value);
    }
}
