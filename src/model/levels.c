#include "model/levels.h"

#include "data/data.h"
#include "ir/conditions.h"

#include <string.h>

enum { MOST_LISTED = 12, DEEPEST_CHOICE = 6 };

static const struct gm_levels *levels_within(const struct gm_lowering *l, const struct gm_expr *e,
                                             int depth)
{
    if (e->op == GM_LOAD) {
        const struct gm_symbol *symbol = gm_symbol_of(l->scope, e->array->id);
        return symbol ? symbol->values : NULL;
    }
    if (depth && (e->op == GM_WITHIN || e->op == GM_REQUIRE))
        return levels_within(l, e->args[e->op == GM_REQUIRE], depth - 1);
    if (!depth || e->op != GM_SELECT)
        return NULL;
    const struct gm_levels *levels = levels_within(l, e->args[1], depth - 1);
    return levels ? levels : levels_within(l, e->args[2], depth - 1);
}

static const struct gm_levels *column_levels(const struct gm_lowering *l, const struct gm_expr *e)
{
    return l->model->levels.count ? levels_within(l, e, DEEPEST_CHOICE) : NULL;
}

/* The tree is asked first, since an element of data at a fixed index is a bare constant by now. */
static const struct gm_levels *written_levels(const struct gm_lowering *l,
                                              const struct gm_node *node, const struct gm_expr *e)
{
    const struct gm_node *name = gm_reference_name(node);
    const bool is_declared = name->kind == GM_NODE_NAME && !gm_local_named(l, name->name);
    const struct gm_symbol *symbol = is_declared ? gm_symbol_named(l, name->name) : NULL;
    return symbol && symbol->values ? symbol->values : column_levels(l, e);
}

const struct gm_levels *gm_levels_of(const struct gm_lowering *l, const struct gm_node *node,
                                     const struct gm_expr *e)
{
    for (size_t i = 0; e->op == GM_INDEX && i < l->context.locals.count; i++) {
        const struct gm_local *local = &l->context.locals.items[i];
        if (local->value == e && local->size)
            return local->size->levels;
    }
    return written_levels(l, node, e);
}

/* From 1; or 0 if it is not among them. */
static size_t number_of(const struct gm_levels *levels, const char *text)
{
    double wanted = 0, own = 0;
    const bool is_number = levels->is_numeric && gm_is_number(text, &wanted);
    for (size_t k = 0; k < levels->count; k++)
        if (!strcmp(levels->names[k], text) ||
            (is_number && gm_is_number(levels->names[k], &own) && own == wanted))
            return k + 1;
    return 0;
}

static const char *list_of(struct gm_lowering *l, const struct gm_levels *levels)
{
    g_autoptr(GString) text = g_string_new("");
    for (size_t k = 0; k < MIN(levels->count, MOST_LISTED); k++)
        g_string_append_printf(text, "%s\"%s\"", k ? ", " : "",
                               gm_excerpt(l->arena, levels->names[k]));
    return gm_format(l->arena, "[%s%s]", text->str, levels->count > MOST_LISTED ? ", ..." : "");
}

struct gm_value gm_lower_level(struct gm_lowering *l, const struct gm_node *text,
                               const struct gm_levels *levels)
{
    const struct gm_model *model = l->model;
    const char *name = gm_excerpt(l->arena, text->name);
    if (levels && !number_of(levels, text->name))
        return GM_REFUSE(l, text->span,
                         gm_format(l->arena, "its levels are %s", list_of(l, levels)),
                         "%s has no level \"%s\"", levels->column, name);
    for (size_t i = 0, count = levels ? 0 : model->levels.count; i < count; i++) {
        const struct gm_levels *other = model->levels.items[i];
        const size_t number = number_of(other, text->name);
        if (number && levels && number != number_of(levels, text->name))
            return GM_REFUSE(l, text->span, "compare it with its column, or write its number",
                             "\"%s\" is level %zu of %s, and level %zu of %s", name,
                             number_of(levels, text->name), levels->column, number, other->column);
        levels = number ? other : levels;
    }
    if (levels)
        return gm_scalar(gm_int(l->ir, (double)number_of(levels, text->name)));
    return GM_REFUSE(l, text->span,
                     model->levels.count && model->levels.items[0]
                         ? gm_format(l->arena, "the levels of %s are %s",
                                     model->levels.items[0]->column,
                                     list_of(l, model->levels.items[0]))
                         : "a text in quotes stands for a level of a column, as "
                           "after data int g[N] in [\"a\", \"b\"]",
                     "no column has a level \"%s\"", name);
}

static bool refuse_order(struct gm_lowering *l, struct gm_span span, const struct gm_levels *levels,
                         const char *use)
{
    return gm_refuse(
        l, span,
        gm_format(l->arena,
                  "list its levels, in the order that they have, where it is declared: in %s",
                  list_of(l, levels)),
        "%s is %s here, but its levels are numbered alphabetically, which is no scale",
        levels->column, use);
}

bool gm_has_scale(struct gm_lowering *l, const struct gm_node *node, const struct gm_expr *e,
                  const char *use)
{
    const struct gm_levels *levels = written_levels(l, node, e);
    return !levels || !levels->is_alphabetical || refuse_order(l, node->span, levels, use);
}

bool gm_may_equal(struct gm_lowering *l, const struct gm_node *node, const struct gm_expr *e,
                  const struct gm_node *other_node, const struct gm_expr *other)
{
    const struct gm_levels *levels = written_levels(l, node, e);
    if (levels && levels->is_numeric && other->op == GM_CONSTANT &&
        other_node->kind != GM_NODE_TEXT && !written_levels(l, other_node, other)) {
        const char *text = gm_format(l->arena, "%.15g", other->value);
        const size_t number = number_of(levels, text);
        return !number || (double)number == other->value ||
               gm_refuse(l, other_node->span,
                         gm_format(l->arena, "for that level write \"%s\"", text),
                         "%s holds the numbers of its levels, and the level %s is number %zu",
                         levels->column, text, number);
    }
    const bool is_computed = other->op != GM_CONSTANT && other->op != GM_INDEX &&
                             other->op != GM_LOAD && other_node->kind != GM_NODE_NAME &&
                             other_node->kind != GM_NODE_INDEX && !column_levels(l, other);
    return !is_computed || gm_has_scale(l, node, e, "compared with a computed number");
}

/* Cut points show as two neighbours that one level picks from an array, or as a difference of two
 * probabilities that it picks. */

struct pick {
    const struct gm_array *array;
    int dimension;
    double offset;
};

struct search {
    struct gm_lowering *l;
    struct gm_map seen;
    struct GM_LIST(struct pick) picks;
};

/* The alphabetical levels that `e` is a number of, plus `*offset`; or NULL. */
static const struct gm_levels *key_of(const struct gm_lowering *l, const struct gm_expr *e,
                                      double *offset)
{
    for (*offset = 0; e->op == GM_WITHIN || (e->op == GM_ADD && e->args[1]->op == GM_CONSTANT);
         e = e->args[0])
        *offset += e->op == GM_ADD ? e->args[1]->value : 0;
    const struct gm_levels *levels = column_levels(l, e);
    return levels && levels->is_alphabetical ? levels : NULL;
}

static bool is_gap(const struct gm_expr *e)
{
    while (e->op == GM_LOAD && e->array->body)
        e = e->array->body;
    return e->op == GM_SUB && e->args[0]->op != GM_SUB && e->args[0]->variables.count &&
           e->args[1]->variables.count && e->args[0]->lo >= 0 && e->args[1]->lo >= 0;
}

static const struct gm_levels *picks_gap(const struct gm_lowering *l, const struct gm_expr *e)
{
    double offset;
    if (e->op == GM_PICK && e->args[0]->op == GM_JOIN)
        for (int i = 1; i + 1 < e->args[0]->arg_count; i++)
            if (is_gap(e->args[0]->args[i]))
                return key_of(l, e->args[1], &offset);
    if (e->op != GM_SELECT || !is_gap(e->args[1]))
        return NULL;
    const struct gm_exprs conditions = gm_conditions_of(l->ir, e->args[0]);
    const struct gm_levels *levels = NULL;
    for (size_t i = 0; !levels && i < conditions.count; i++)
        for (int side = 0; !levels && side < conditions.items[i]->arg_count; side++)
            levels = key_of(l, conditions.items[i]->args[side], &offset);
    return levels;
}

static const struct gm_levels *find_cut_points(struct search *search, const struct gm_expr *e)
{
    struct gm_lowering *l = search->l;
    if (!e->arg_count || !gm_map_visit(l->arena, &search->seen, e))
        return NULL;
    const struct gm_levels *found = picks_gap(l, e);
    bool has_key = false;
    for (int d = 0; e->op == GM_LOAD && d < e->arg_count; d++) {
        double offset;
        const struct gm_levels *levels = key_of(l, e->args[d], &offset);
        has_key |= levels != NULL;
        for (size_t i = 0; levels && i < search->picks.count; i++) {
            const struct pick *other = &search->picks.items[i];
            if (other->array == e->array && other->dimension == d && other->offset != offset)
                return levels;
        }
        if (levels)
            GM_PUSH(l->arena, &search->picks, (struct pick){e->array, d, offset});
    }
    if (!found && e->op == GM_LOAD && e->array->body)
        found = find_cut_points(search, has_key ? gm_expand(l->ir, e) : e->array->body);
    for (int i = 0; !found && i < e->arg_count; i++)
        found = find_cut_points(search, e->args[i]);
    return found;
}

static bool has_alphabetical(const struct gm_model *model)
{
    for (size_t i = 0; i < model->levels.count; i++)
        if (model->levels.items[i]->is_alphabetical)
            return true;
    return false;
}

static bool have_no_cut_points(struct gm_lowering *l, struct gm_span span,
                               const struct gm_exprs *exprs)
{
    struct search search = {.l = l};
    for (size_t i = 0; i < exprs->count; i++) {
        const struct gm_levels *levels = find_cut_points(&search, exprs->items[i]);
        if (levels)
            return refuse_order(l, span, levels, "placed between cut points");
    }
    return true;
}

bool gm_has_no_cut_points(struct gm_lowering *l, struct gm_span span, const struct gm_expr *e)
{
    return !has_alphabetical(l->model) || have_no_cut_points(l, span, &(struct gm_exprs){&e, 1, 1});
}

/* Whether it treats its values alike, or gives each a weight of its own. */
static bool is_nominal(const struct gm_law *law)
{
    if (law->kind == GM_LAW_CHOICE)
        return is_nominal(law->inner) && is_nominal(law->other);
    const struct gm_family *family = law->spelling.family;
    return law->kind == GM_LAW_DENSITY ||
           (law->kind == GM_LAW_FAMILY && (family->is_point || family == &gm_int_uniform_family ||
                                           law->spelling.params[0].rank > law->rank));
}

bool gm_suits_levels(struct gm_lowering *l, const struct gm_statement *statement,
                     const struct gm_law *law, const struct gm_expr *value)
{
    if (!has_alphabetical(l->model))
        return true;
    struct gm_exprs exprs = {0};
    gm_law_exprs(l->ir, law, &exprs);
    const struct gm_levels *levels = value ? column_levels(l, value) : NULL;
    if (levels && levels->is_alphabetical && !is_nominal(law))
        return refuse_order(l, statement->subject->span, levels,
                            "given the distribution of a number");
    if (levels && levels->is_alphabetical && !law->rank)
        GM_PUSH(l->arena, &exprs, gm_law_log_weight(l->ir, law, value));
    return have_no_cut_points(l, statement->span, &exprs);
}
