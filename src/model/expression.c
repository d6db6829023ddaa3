/* Names, operators and `if`. */
#include "model/expression.h"

#include "ir/exactness.h"
#include "model/lengths.h"
#include "model/levels.h"

#include <math.h>
#include <string.h>

/* A sum or a product of more operands is built by halves, so that no expression is deep. */
enum { MOST_IN_ORDER = 32 };

const char *gm_int_help(const struct gm_node *real)
{
    return real->kind == GM_NODE_INFIX
               ? "/ and ^ give a real: round it with floor, ceil or round"
               : "write or declare it as an int, or round it with floor, ceil or round";
}

static struct gm_value lower_name(struct gm_lowering *l, const struct gm_node *node)
{
    const struct gm_local *local = gm_local_named(l, node->name);
    if (local && local->argument) {
        /* Two uses of an array must not share their indices. */
        struct gm_value value = *local->argument;
        value.shape = gm_shape_renewed(l, &value.shape, &value.body);
        return value;
    }
    if (local)
        return gm_scalar(local->value);
    if (!gm_symbol_named(l, node->name)) {
        if (!strcmp(node->name, "inf"))
            return gm_scalar(gm_real(l->ir, INFINITY));
        if (!strcmp(node->name, "pi"))
            return gm_scalar(gm_real(l->ir, M_PI));
        if (!strcmp(node->name, "NA") && l->context.allows_missing)
            return gm_scalar(gm_int(l->ir, gm_missing()));
    }
    const struct gm_symbol *symbol = gm_resolve(l, node);
    if (!symbol)
        return GM_FAILED;
    l->ir->here = node->span;
    const struct gm_shape shape = gm_shape_of(l, symbol);
    return (struct gm_value){gm_shape_load(l, &shape, symbol->array), symbol->array->is_int, shape};
}

struct gm_value gm_lower_number(struct gm_lowering *l, const struct gm_node *node)
{
    const struct gm_value value = gm_lower(l, node);
    return value.body && gm_has_scale(l, node, value.body, "used as a number") ? value : GM_FAILED;
}

static const struct gm_expr *as_scalar(struct gm_lowering *l, struct gm_span span,
                                       struct gm_value value, const char *role)
{
    if (!value.body || value.shape.rank == 0)
        return value.body;
    return GM_REFUSE_NULL(
        l, span, "pick one element with an index, or reduce the array, as sum() does",
        "%s must be a scalar, but this is %s", role, gm_shape_text(l, &value.shape));
}

const struct gm_expr *gm_lower_scalar(struct gm_lowering *l, const struct gm_node *node,
                                      const char *role)
{
    return as_scalar(l, node->span, gm_lower(l, node), role);
}

const struct gm_expr *gm_lower_int(struct gm_lowering *l, const struct gm_node *node,
                                   const char *role)
{
    const struct gm_value value = gm_lower(l, node);
    if (!as_scalar(l, node->span, value, role))
        return NULL;
    if (value.is_int)
        return gm_fold_data(l, value.body);
    return GM_REFUSE_NULL(l, node->span, gm_int_help(node), "%s must be an int, but %s is a real",
                          role, gm_quote(l, node));
}

bool gm_is_data(struct gm_lowering *l, const struct gm_node *node, const struct gm_expr *e,
                const char *role)
{
    return gm_is_fixed(e) || gm_refuse(l, node->span, NULL,
                                       "%s depends on data alone, but this reads the variable %s",
                                       role, l->ir->arrays.items[e->variables.id[0]]->name);
}

/* A size `e` that varies is taken as the length of 1:e, so that the statement is lowered once for
 * each of its values; see lengths.h. */
static bool lower_varying_size(struct gm_lowering *l, const struct gm_node *node,
                               const struct gm_expr *e, size_t *size)
{
    const struct gm_expr *ends[2] = {gm_int(l->ir, 1), e}, *at;
    struct gm_axis axis;
    const struct gm_node range = gm_implied_range(node->span, node, 0);
    if (!gm_axis_between(l, &range, "i", ends, (struct gm_range){1, GM_MAX_ELEMENTS}, &axis, &at))
        return false;
    *size = gm_index_count(axis.index);
    return !axis.first || (!gm_wants_length(l, &axis) &&
                           gm_refuse(l, node->span, NULL, "a size cannot depend on an index here"));
}

bool gm_lower_size(struct gm_lowering *l, const struct gm_node *node, size_t *size)
{
    const struct gm_expr *e = gm_as_observed(l, gm_lower_int(l, node, "a size"));
    if (!e || !gm_is_data(l, node, e, "a size"))
        return false;
    if (e->indices.count)
        return lower_varying_size(l, node, e, size);
    const double *value = gm_values_over(l, node->span, &(struct gm_loop){0}, e);
    if (!value)
        return false;
    if (!(*value >= 0 && *value <= (double)GM_MAX_ELEMENTS))
        return gm_refuse(l, node->span, NULL, "a size lies between 0 and %zu, but this is %.0f",
                         GM_MAX_ELEMENTS, *value);
    *size = (size_t)*value;
    return true;
}

/* Brings two values to one shape. */
static bool broadcast(struct gm_lowering *l, struct gm_span span, const char *operation,
                      struct gm_value *a, struct gm_value *b)
{
    if (!a->body || !b->body)
        return false;
    l->ir->here = span;
    if (a->shape.rank == 0)
        a->shape = b->shape;
    b->body = gm_value_over(l, b, &a->shape);
    const bool means_product = !strcmp(operation, "*") && a->shape.rank + b->shape.rank > 2;
    return b->body ||
           gm_refuse(l, span,
                     means_product ? "* works element by element: write @ for the matrix product"
                                   : "arrays must have one shape, unless one is a scalar",
                     "the two sides of `%s` are %s and %s", operation, gm_shape_text(l, &a->shape),
                     gm_shape_text(l, &b->shape));
}

struct gm_value gm_combine(struct gm_lowering *l, struct gm_span span, enum gm_op op,
                           struct gm_value a, struct gm_value b)
{
    const struct gm_op_info *info = &gm_element_ops[op];
    if (!broadcast(l, span, info->name, &a, &b))
        return GM_FAILED;
    a.body = gm_written_op(l->ir, op, a.body, b.body);
    a.is_int =
        info->type == GM_RESULT_LIKE_ARGUMENTS ? a.is_int && b.is_int : info->type == GM_RESULT_INT;
    return a;
}

static bool is_logical(enum gm_joiner joiner)
{
    return joiner == GM_BY_AND || joiner == GM_BY_OR;
}

static struct gm_value join(struct gm_lowering *l, struct gm_span span, enum gm_joiner joiner,
                            struct gm_value a, struct gm_value b)
{
    static const enum gm_op ops[] = {
        [GM_BY_EQ] = GM_EQ,   [GM_BY_NE] = GM_NE,   [GM_BY_LT] = GM_LT,   [GM_BY_LE] = GM_LE,
        [GM_BY_GT] = GM_LT,   [GM_BY_GE] = GM_LE,   [GM_BY_ADD] = GM_ADD, [GM_BY_SUB] = GM_SUB,
        [GM_BY_MUL] = GM_MUL, [GM_BY_DIV] = GM_DIV, [GM_BY_MOD] = GM_MOD, [GM_BY_POW] = GM_POW};
    if (!a.body || !b.body)
        return GM_FAILED;
    l->ir->here = span;
    if (is_logical(joiner))
        return gm_scalar((joiner == GM_BY_AND ? gm_and : gm_or)(l->ir, a.body, b.body));
    if (joiner == GM_BY_MATMUL)
        return gm_matrix_product(l, span, a, b);
    if (joiner == GM_BY_POW && a.shape.rank == 2 && b.body->op == GM_CONSTANT &&
        b.body->value == -1) {
        gm_warning(l->diag, span, "^-1 takes the reciprocal of each element of this matrix");
        gm_help(l->diag, "for its inverse write inverse(A); for the reciprocals, 1 / A");
    }
    if (joiner != GM_BY_GT && joiner != GM_BY_GE)
        return gm_combine(l, span, ops[joiner], a, b);
    if (!broadcast(l, span, gm_joiner_spelling(joiner), &a, &b))
        return GM_FAILED;
    return (struct gm_value){gm_written_op(l->ir, ops[joiner], b.body, a.body), true, a.shape};
}

static struct gm_value lower_operand(struct gm_lowering *l, const struct gm_node *infix, size_t i)
{
    const struct gm_node *operand = infix->parts.items[i];
    if (!is_logical(infix->parts.items[1]->joiner))
        return gm_lower_number(l, operand);
    l->context.guards += i > 0;
    const struct gm_expr *e = gm_lower_scalar(l, operand, "each side of `and` and `or`");
    l->context.guards -= i > 0;
    return e ? gm_scalar(e) : GM_FAILED;
}

/* The operator of operand `i` once those from `from` on are bracketed: a - b - c is a - (b + c). */
static enum gm_joiner joiner_in(const struct gm_node *infix, size_t from, size_t i)
{
    const enum gm_joiner own = infix->parts.items[i]->joiner;
    const enum gm_joiner outer = from ? infix->parts.items[from]->joiner : GM_BY_NOTHING;
    if (outer == GM_BY_SUB)
        return own == GM_BY_SUB ? GM_BY_ADD : GM_BY_SUB;
    if (outer == GM_BY_DIV)
        return own == GM_BY_DIV ? GM_BY_MUL : GM_BY_DIV;
    return own;
}

static struct gm_value lower_operands(struct gm_lowering *l, const struct gm_node *infix,
                                      size_t from, size_t to)
{
    struct gm_node *const *parts = infix->parts.items;
    if (to - from > MOST_IN_ORDER) {
        const size_t middle = from + (to - from) / 2;
        const struct gm_value left = lower_operands(l, infix, from, middle);
        const struct gm_value right = left.body ? lower_operands(l, infix, middle, to) : left;
        return join(l, gm_span_between(parts[from]->span, parts[to - 1]->span),
                    joiner_in(infix, from, middle), left, right);
    }
    struct gm_value value = lower_operand(l, infix, from);
    for (size_t i = from + 1; value.body && i < to; i++)
        value = join(l, gm_span_between(parts[from]->span, parts[i]->span),
                     joiner_in(infix, from, i), value, lower_operand(l, infix, i));
    return value;
}

/* A product with % or @, which must be taken from left to right. Values have no row vectors, so a
 * transposed vector must meet a vector within the product, and give a scalar or a matrix. */
static struct gm_value lower_product(struct gm_lowering *l, const struct gm_node *infix)
{
    struct gm_node *const *parts = infix->parts.items;
    bool is_row = false;
    struct gm_value value = gm_lower_factor(l, parts[0], &is_row);
    bool holds_row = is_row;
    size_t row = 0; /* the factor that makes `value` a row */
    for (size_t i = 1; value.body && i < infix->parts.count; i++) {
        const struct gm_value factor = gm_lower_factor(l, parts[i], &is_row);
        const enum gm_joiner joiner = parts[i]->joiner;
        if (is_row && !holds_row && joiner == GM_BY_MATMUL && value.shape.rank == 1) {
            value = gm_outer_product(l, value, factor);
            continue;
        }
        if (is_row && value.shape.rank > 0)
            return gm_refuse_row(l, parts[i]);
        if (holds_row && joiner != GM_BY_MATMUL && factor.shape.rank > 0)
            return gm_refuse_row(l, parts[row]);
        value = join(l, gm_span_between(parts[0]->span, parts[i]->span), joiner, value, factor);
        holds_row = is_row || (holds_row && value.shape.rank > 0);
        row = is_row ? i : row;
    }
    return holds_row ? gm_refuse_row(l, parts[row]) : value;
}

/* A side may be a level of the other. */
static struct gm_value lower_comparison(struct gm_lowering *l, const struct gm_node *infix)
{
    struct gm_node *const *parts = infix->parts.items;
    const int first = parts[0]->kind == GM_NODE_TEXT;
    struct gm_value sides[2] = {0};
    sides[first] = gm_lower(l, parts[first]);
    if (!sides[first].body)
        return GM_FAILED;
    const struct gm_node *second = parts[!first];
    sides[!first] =
        second->kind == GM_NODE_TEXT
            ? gm_lower_level(l, second, gm_levels_of(l, parts[first], sides[first].body))
            : gm_lower(l, second);
    if (!sides[!first].body)
        return GM_FAILED;
    const bool is_equation = parts[1]->joiner == GM_BY_EQ || parts[1]->joiner == GM_BY_NE;
    for (int side = 0; side < 2; side++)
        if (is_equation
                ? !gm_may_equal(l, parts[side], sides[side].body, parts[!side], sides[!side].body)
                : !gm_has_scale(l, parts[side], sides[side].body, "put in order"))
            return GM_FAILED;
    return join(l, gm_span_between(parts[0]->span, parts[1]->span), parts[1]->joiner, sides[0],
                sides[1]);
}

static struct gm_value lower_infix(struct gm_lowering *l, const struct gm_node *infix)
{
    const enum gm_joiner relation = infix->parts.items[1]->joiner;
    if (relation == GM_BY_EQ || relation == GM_BY_NE || relation == GM_BY_LT ||
        relation == GM_BY_LE || relation == GM_BY_GT || relation == GM_BY_GE)
        return lower_comparison(l, infix);
    bool may_regroup = true;
    for (size_t i = 1; i < infix->parts.count; i++) {
        const enum gm_joiner joiner = infix->parts.items[i]->joiner;
        may_regroup &= joiner != GM_BY_MOD && joiner != GM_BY_MATMUL;
    }
    if (!may_regroup && infix->parts.count > GM_MAX_NESTING)
        return GM_REFUSE(l, infix->span, "name its parts with `let`",
                         "a product with %% or @ has at most %d factors", GM_MAX_NESTING);
    return may_regroup ? lower_operands(l, infix, 0, infix->parts.count) : lower_product(l, infix);
}

static struct gm_value lower_if(struct gm_lowering *l, const struct gm_node *node)
{
    const struct gm_expr *condition = gm_lower_scalar(l, node->parts.items[0], "a condition");
    if (!condition)
        return GM_FAILED;
    l->context.guards++;
    struct gm_value then = gm_lower(l, node->parts.items[1]);
    struct gm_value otherwise = then.body ? gm_lower(l, node->parts.items[2]) : then;
    l->context.guards--;
    if (!broadcast(l, node->span, "else", &then, &otherwise))
        return GM_FAILED;
    return (struct gm_value){gm_select(l->ir, condition, then.body, otherwise.body),
                             then.is_int && otherwise.is_int, then.shape};
}

static struct gm_value lower_prefix(struct gm_lowering *l, const struct gm_node *node)
{
    struct gm_value value = gm_lower_number(l, node->parts.items[0]);
    if (!value.body)
        return GM_FAILED;
    l->ir->here = node->span;
    value.body = (node->kind == GM_NODE_NOT ? gm_not : gm_negate)(l->ir, value.body);
    value.is_int |= node->kind == GM_NODE_NOT;
    return value;
}

struct gm_value gm_lower(struct gm_lowering *l, const struct gm_node *node)
{
    switch (node->kind) {
    case GM_NODE_INT:
        return gm_scalar(gm_int(l->ir, node->number));
    case GM_NODE_REAL:
        return gm_scalar(gm_real(l->ir, node->number));
    case GM_NODE_TEXT:
        return gm_lower_level(l, node, l->context.levels);
    case GM_NODE_NAME:
        return lower_name(l, node);
    case GM_NODE_NEGATE:
    case GM_NODE_NOT:
        return lower_prefix(l, node);
    case GM_NODE_INFIX:
        return lower_infix(l, node);
    case GM_NODE_IF:
        return lower_if(l, node);
    case GM_NODE_CALL:
        return gm_lower_call(l, node);
    case GM_NODE_INDEX:
        return gm_lower_indexed(l, node);
    case GM_NODE_ARRAY:
        return gm_lower_array(l, node);
    case GM_NODE_WITHIN:
        return GM_REFUSE(l, node->span, "to clamp a number, write min(max(x, lo), hi)",
                         "`within` truncates a distribution, but a value is needed here");
    case GM_NODE_NAMED:
        return GM_REFUSE(l, node->span, "leave the name out",
                         "only a distribution has named arguments");
    case GM_NODE_GENERATOR:
        return GM_REFUSE(l, node->span, "make an array of it, with [ and ] around it",
                         "only sum, prod, min, max, mean, sd and log_sum_exp take a generator");
    case GM_NODE_RANGE:
    case GM_NODE_IN:
        break;
    }
    return GM_REFUSE(l, node->span, NULL, "a value is needed here, not a range");
}
