/* Calls: finding the function, and those that work element by element. */
#include "ir/exactness.h"
#include "model/distribution.h"

#include <string.h>

static const struct gm_builtin *const tables[] = {gm_reductions, gm_matrix_functions,
                                                  gm_array_functions, gm_piecewise_functions,
                                                  gm_law_functions};

static bool is_function(int op)
{
    return op != GM_SELECT && op != GM_WITHIN && g_ascii_isalpha(gm_element_ops[op].name[0]);
}

static bool count_arguments(struct gm_lowering *l, const struct gm_node *call, size_t fewest,
                            size_t most, const char *usage)
{
    const size_t count = call->parts.count;
    return (count >= fewest && count <= most) ||
           gm_refuse(l, call->span, gm_format(l->arena, "write %s", usage),
                     "%s is given %zu argument%s, which is too %s", call->name, count,
                     count == 1 ? "" : "s", count < fewest ? "few" : "many");
}

/* Where a conditional draws the missing elements of a datum, is_na still tells which they are. */
static const struct gm_expr *as_given(struct gm_lowering *l, const struct gm_expr *e)
{
    const struct gm_symbol *symbol = e->op == GM_LOAD ? gm_symbol_of(l->scope, e->array->id) : NULL;
    return symbol && symbol->given ? gm_load(l->ir, symbol->given, e->args) : e;
}

static struct gm_value lower_element_op(struct gm_lowering *l, const struct gm_node *call,
                                        enum gm_op op)
{
    const struct gm_op_info *info = &gm_element_ops[op];
    if (!count_arguments(
            l, call, (size_t)info->arity, (size_t)info->arity,
            gm_format(l->arena, "%s(%s)", info->name, info->arity == 1 ? "x" : "a, b")))
        return GM_FAILED;
    struct gm_value value = (op == GM_IS_NA ? gm_lower : gm_lower_number)(l, call->parts.items[0]);
    if (!value.body)
        return GM_FAILED;
    if (info->arity == 2)
        return gm_combine(l, call->span, op, value, gm_lower_number(l, call->parts.items[1]));
    l->ir->here = call->span;
    value.body =
        gm_written_op(l->ir, op, op == GM_IS_NA ? as_given(l, value.body) : value.body, NULL);
    if (info->type != GM_RESULT_LIKE_ARGUMENTS)
        value.is_int = info->type == GM_RESULT_INT;
    return value;
}

static const char *undefined_help(struct gm_lowering *l, const char *name)
{
    const char *foreign = gm_foreign_function(name);
    if (foreign)
        return foreign;
    if (gm_is_known(l, name))
        return gm_format(l->arena,
                         "an index stands in square brackets, as in %s[i], and a "
                         "product needs its *",
                         name);
    struct gm_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < gm_family_count; i++)
        gm_nearest_offer(&nearest, gm_families[i]->name);
    gm_nearest_offer(&nearest, "density");
    for (size_t i = 0; i < l->scope->symbols.count; i++)
        if (l->scope->symbols.items[i]->statement->kind == GM_STATEMENT_FUNCTION)
            gm_nearest_offer(&nearest, l->scope->symbols.items[i]->name);
    for (size_t t = 0; t < GM_COUNT(tables); t++)
        for (const struct gm_builtin *builtin = tables[t]; builtin->name; builtin++)
            gm_nearest_offer(&nearest, builtin->name);
    for (int op = 0; op < GM_ELEMENT_OP_COUNT; op++)
        if (is_function(op))
            gm_nearest_offer(&nearest, gm_element_ops[op].name);
    return gm_nearest_help(l->arena, &nearest, NULL);
}

static struct gm_value refuse_distribution(struct gm_lowering *l, const struct gm_node *call)
{
    const char *help = "a distribution stands after ~, or in pdf(v, D) and its like; to use a "
                       "draw in an expression, make it a var";
    const struct gm_spellings all = gm_spellings_of(call->name);
    if (all.count && all.items[0].family->as_function && call->parts.count == 1)
        help = all.items[0].family->as_function;
    return GM_REFUSE(l, call->span, help, "%s is a distribution, but a value is needed here",
                     call->name);
}

static struct gm_value lower_own(struct gm_lowering *l, const struct gm_node *call)
{
    if (gm_is_distribution(call))
        return refuse_distribution(l, call);
    struct gm_context outer;
    const struct gm_node *body = gm_enter_call(l, call, &outer);
    const struct gm_value value = body ? gm_lower(l, body) : GM_FAILED;
    gm_leave_call(l, &outer);
    return value;
}

struct gm_value gm_lower_call(struct gm_lowering *l, const struct gm_node *call)
{
    if (call->function)
        return lower_own(l, call);
    for (size_t t = 0; t < GM_COUNT(tables); t++)
        for (const struct gm_builtin *builtin = tables[t]; builtin->name; builtin++)
            if (!strcmp(builtin->name, call->name))
                return count_arguments(l, call, builtin->fewest, builtin->most, builtin->usage)
                           ? builtin->lower(l, call)
                           : GM_FAILED;
    for (int op = 0; op < GM_ELEMENT_OP_COUNT; op++)
        if (is_function(op) && !strcmp(gm_element_ops[op].name, call->name))
            return lower_element_op(l, call, (enum gm_op)op);
    if (gm_is_distribution(call))
        return refuse_distribution(l, call);
    struct gm_span name = call->span;
    name.end = MIN(name.end, name.begin + (uint32_t)strlen(call->name));
    return GM_REFUSE(l, name, undefined_help(l, call->name),
                     "there is no function or distribution called %s", call->name);
}
