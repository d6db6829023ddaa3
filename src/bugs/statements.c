/* The whole .gm file of a BUGS model: its declarations, its lets and its joint block. */
#include "bugs/translator.h"

#include <math.h>

bool gm_is_declared(const struct gm_node_array *array)
{
    return array->is_given ||
           (!array->is_transformed && (array->stochastic.count || !array->logical.count));
}

bool gm_is_mixed(const struct gm_node_array *array)
{
    bool has_counts = false;
    for (size_t i = 0; !array->traits.is_int && i < array->stochastic.count; i++)
        has_counts |= gm_is_int_relation(array->stochastic.items[i]);
    return !array->is_given && gm_is_declared(array) && (array->logical.count || has_counts);
}

/* A datum of the data block, written out. `next` is the number of its next element. */
static struct gm_node *literal(struct gm_translator *t, const struct gm_datum *datum, int dimension,
                               size_t *next)
{
    if (dimension == datum->rank)
        return gm_make_number(t, datum->count ? datum->values[(*next)++] : 0);
    const size_t count = datum->extents[dimension];
    g_autofree struct gm_node **parts = g_new(struct gm_node *, count);
    for (size_t i = 0; i < count; i++)
        parts[i] = literal(t, datum, dimension + 1, next);
    return gm_make(t, GM_NODE_ARRAY, NULL, count, parts);
}

/* The name of a size that the model itself uses for this dimension, or else its number. */
static struct gm_node *size_of_datum(struct gm_translator *t, const struct gm_node_array *array,
                                     int dimension)
{
    struct gm_node *extent = array->extent[dimension];
    for (size_t i = 0; i < t->sizes.count; i++)
        if (gm_node_value(t, t->sizes.items[i]) == extent->number)
            return t->sizes.items[i];
    return extent;
}

static void declare(struct gm_translator *t, const struct gm_node_array *array,
                    struct gm_statements *statements)
{
    gm_leave_loops(t, array->span);
    struct gm_node *parts[GM_MAX_RANK + 1] = {gm_make_name(t, array->name)};
    for (int d = 0; d < array->rank; d++)
        parts[d + 1] = array->is_given ? size_of_datum(t, array, d) : array->extent[d];
    struct gm_statement *statement = gm_add_statement(
        t, statements, array->is_given ? GM_STATEMENT_DATA : GM_STATEMENT_VAR,
        array->rank ? gm_make(t, GM_NODE_INDEX, NULL, (size_t)array->rank + 1, parts) : parts[0],
        NULL, NULL);
    statement->type = gm_make_name(t, array->traits.is_int ? "int" : "real");
    if (array->has_missing)
        statement->missing = gm_make_name(t, "NA");
    if (array->is_simulated)
        statement->value =
            literal(t, &array->datum, array->datum.count ? 0 : array->rank, &(size_t){0});
    if (!array->traits.is_int ||
        (array->is_given && !(array->has_missing && array->stochastic.count)))
        return;
    /* Data come before the lets, so their bounds are numbers. */
    double lowest = array->lowest;
    struct gm_node *highest = array->is_unbounded ? NULL : array->highest;
    if (array->is_given) {
        const double most = highest ? gm_node_value(t, highest) : NAN;
        lowest = fmin(lowest, array->given.least);
        highest = isnan(most) ? NULL : gm_make_number(t, fmax(most, array->given.most));
    }
    statement->bounds =
        GM_FORM(t, "a:b", gm_make_number(t, lowest < INFINITY ? floor(lowest) : -INFINITY),
                highest ? highest : gm_make_number(t, INFINITY));
}

/* The scalar data that end loops, in the order of their first loops. */
static void note_sizes(struct gm_translator *t)
{
    enum { MOST_SIZES = 32 };
    for (size_t i = 0; i < t->clauses.count && t->sizes.count < MOST_SIZES; i++) {
        struct gm_node *last = gm_clause_range(t->clauses.items[i])->parts.items[1];
        const struct gm_node_array *array =
            last->kind == GM_NODE_NAME ? gm_array_named(t, last->name) : NULL;
        bool is_new = array && gm_is_complete(array);
        for (size_t k = 0; is_new && k < t->sizes.count; k++)
            is_new = !gm_nodes_equal(t->sizes.items[k], last);
        if (is_new)
            GM_PUSH(t->arena, &t->sizes, last);
    }
}

static void add_deviance(struct gm_translator *t)
{
    gm_leave_loops(t, t->relations.items[0]->span);
    struct gm_node *total = t->likelihoods.count ? t->likelihoods.items[0] : gm_make_number(t, 0);
    for (size_t i = 1; i < t->likelihoods.count; i++)
        total = gm_make_infix(t, total, GM_BY_ADD, t->likelihoods.items[i]);
    gm_add_statement(t, &t->late_lets, GM_STATEMENT_LET, gm_make_name(t, "deviance"),
                     GM_FORM(t, "-2 * a", total), NULL);
}

static void append(struct gm_translator *t, struct gm_statements *statements,
                   const struct gm_statements *more)
{
    for (size_t i = 0; i < more->count; i++)
        GM_PUSH(t->arena, statements, more->items[i]);
}

bool gm_is_replaced(const struct gm_node_array *array)
{
    return array->solved.count && !array->rank;
}

static void add_joint(struct gm_translator *t, struct gm_statements *statements)
{
    gm_leave_loops(t, t->lines.items[0]->span);
    struct gm_statement *joint =
        gm_add_statement(t, statements, GM_STATEMENT_JOINT, NULL, NULL, NULL);
    for (size_t i = 0; i < t->lines.count; i++) {
        struct gm_statement *line = t->lines.items[i];
        if (line->kind == GM_STATEMENT_TERM || !gm_is_replaced(gm_array_in(t, line->subject)))
            GM_PUSH(t->arena, &joint->lines, line);
    }
}

/* The default is the random nodes that are not data; or with no ~ at all, what is defined. It needs
 * saying only where those are not just the vars. */
static void add_monitors(struct gm_translator *t, struct gm_statements *statements)
{
    struct gm_nodes whole = {0}, defined = {0};
    bool is_usual = !t->monitors.count;
    for (size_t i = 0; i < t->arrays.count; i++) {
        const struct gm_node_array *array = t->arrays.items[i];
        t->here = array->span;
        if (array->stochastic.count && !array->is_given && !array->is_transformed &&
            !gm_is_mixed(array))
            GM_PUSH(t->arena, &whole, gm_make_name(t, array->name));
        if (array->logical.count)
            GM_PUSH(t->arena, &defined, gm_make_name(t, array->name));
        is_usual &= !gm_is_replaced(array);
    }
    const bool has_random = whole.count || t->monitors.count;
    gm_leave_loops(t, t->here);
    if (has_random ? whole.count && !is_usual : defined.count > 0)
        gm_add_statement(t, statements, GM_STATEMENT_MONITOR, NULL, NULL, NULL)->list =
            has_random ? whole : defined;
    append(t, statements, &t->monitors);
}

bool gm_translate_arrays(struct gm_translator *t, bool has_deviance,
                         struct gm_statements *statements)
{
    const int errors = t->diag->errors;
    if (!gm_infer_arrays(t))
        return false;
    for (size_t i = 0; i < t->relations.count && t->diag->errors - errors < GM_MAX_ERRORS; i++)
        if (gm_translate_relation(t, t->relations.items[i]))
            note_sizes(t);
    if (t->diag->errors > errors)
        return false;
    if (has_deviance && t->relations.count && !gm_array_named(t, "deviance"))
        add_deviance(t);

    /* Sizes and bounds read what comes before them: scalars, other data, and then their lets. */
    enum { SCALARS, DATA, VARS };
    for (int part = SCALARS; part <= VARS; part++) {
        for (size_t i = 0; i < t->arrays.count; i++) {
            const struct gm_node_array *array = t->arrays.items[i];
            if (array->is_used && gm_is_declared(array) && !gm_is_replaced(array) &&
                part == (!array->is_given ? VARS
                         : array->rank    ? DATA
                                          : SCALARS) &&
                !(t->is_simulation && part == VARS))
                declare(t, array, statements);
        }
        if (part != SCALARS)
            append(t, statements, part == VARS ? &t->late_lets : &t->early_lets);
    }
    if (t->lines.count)
        add_joint(t, statements);
    add_monitors(t, statements);
    return true;
}
