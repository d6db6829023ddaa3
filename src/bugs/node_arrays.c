/* The names of a model: which relations define each, and what the data give. */
#include "bugs/translator.h"

#include "model/scope.h"

#include <math.h>
#include <string.h>

struct gm_node_array *gm_array_named(const struct gm_translator *t, const char *name)
{
    return g_hash_table_lookup(t->by_name, name);
}

struct gm_node_array *gm_array_in(const struct gm_translator *t, const struct gm_node *reference)
{
    return gm_array_named(t, gm_reference_name(reference)->name);
}

struct gm_node_array *gm_array_of(const struct gm_translator *t, const struct gm_relation *relation)
{
    return gm_array_in(t, relation->subject);
}

bool gm_has_relations(const struct gm_node_array *array)
{
    return array->logical.count || array->stochastic.count;
}

bool gm_is_complete(const struct gm_node_array *array)
{
    return array->is_given && !array->has_missing;
}

struct gm_node_array *gm_array_entered(struct gm_translator *t, const char *name,
                                       struct gm_span span)
{
    struct gm_node_array *array = gm_array_named(t, name);
    if (array)
        return array;
    array = GM_NEW(t->arena, struct gm_node_array, 1);
    *array = (struct gm_node_array){name, (uint32_t)t->arrays.count, span, .constant = NAN,
                                    .lowest = INFINITY};
    GM_PUSH(t->arena, &t->arrays, array);
    g_hash_table_insert(t->by_name, (gpointer)name, array);
    return array;
}

const char *gm_unused_name(const struct gm_translator *t, const char *stem)
{
    static const char *const constants[] = {"inf", "NA", "log_density", NULL};
    bool is_used = gm_array_named(t, stem) || g_strv_contains(constants, stem);
    for (size_t i = 0; i < t->clauses.count; i++)
        is_used |= !strcmp(t->clauses.items[i]->name, stem);
    return is_used ? gm_unused_name(t, gm_format(t->arena, "%s_", stem)) : stem;
}

struct walk {
    struct gm_translator *t;
    const struct gm_relation *relation;
    size_t open_loops;
    gm_use_visitor *visit;
    void *context;
};

static bool is_counter(const struct walk *walk, const char *name)
{
    for (size_t i = 0; i < walk->open_loops; i++)
        if (!strcmp(walk->relation->loops.items[i]->name, name))
            return true;
    return false;
}

/* Whether a part is best an int, given whether the node is. */
static bool wants_int(const struct gm_node *node, size_t part, bool is_wanted)
{
    static const char *const keepers[] = {"abs", "c",   "dsum", "ifelse", "max",
                                          "min", "rep", "sort", "sum",    NULL};
    if (node->kind == GM_NODE_CALL)
        return gm_is_int_parameter(node->name, part) ||
               (is_wanted && g_strv_contains(keepers, node->name));
    for (size_t i = 1; node->kind == GM_NODE_INFIX && is_wanted && !part && i < node->parts.count;
         i++)
        is_wanted =
            node->parts.items[i]->joiner >= GM_BY_ADD && node->parts.items[i]->joiner <= GM_BY_MUL;
    return is_wanted || node->kind == GM_NODE_RANGE || (node->kind == GM_NODE_INDEX && part);
}

static void walk_node(const struct walk *walk, const struct gm_node *node, bool is_wanted_int)
{
    const struct gm_node *name = gm_reference_name(node);
    const bool is_reference = name->kind == GM_NODE_NAME;
    if (is_reference && !is_counter(walk, name->name))
        walk->visit(walk->t, node, is_wanted_int, walk->context);
    if (node->kind == GM_NODE_INFIX)
        is_wanted_int = wants_int(node, 0, is_wanted_int);
    for (size_t i = is_reference; i < node->parts.count; i++)
        walk_node(walk, node->parts.items[i], wants_int(node, i, is_wanted_int));
}

void gm_visit_uses(struct gm_translator *t, const struct gm_relation *relation,
                   gm_use_visitor *visit, void *context)
{
    struct walk walk = {t, relation, relation->loops.count, visit, context};
    const char *name = gm_reference_name(relation->subject)->name;
    visit(t, relation->subject, relation->is_drawn && gm_is_int_relation(relation), context);
    for (size_t d = 0; d < gm_subscript_count(relation->subject); d++)
        walk_node(&walk, gm_subscript(relation->subject, d), true);
    const struct gm_node_array *array = gm_array_named(t, name);
    walk_node(&walk, relation->value, array && array->is_wanted_int && !relation->link);
    for (int i = 0; i < 2; i++)
        if (relation->ends[i])
            walk_node(&walk, relation->ends[i], false);
    for (walk.open_loops = 0; walk.open_loops < relation->loops.count; walk.open_loops++)
        walk_node(&walk, relation->loops.items[walk.open_loops]->parts.items[0], true);
}

static void enter_use(struct gm_translator *t, const struct gm_node *reference, bool is_wanted_int,
                      void *context)
{
    const struct gm_node *name = gm_reference_name(reference);
    struct gm_node_array *array = gm_array_entered(t, name->name, name->span);
    (void)is_wanted_int, (void)context;
    if (!array->indexed && reference != name)
        array->indexed = reference;
}

/* A name that is newly wanted as an int passes that on to what defines it. */
static void mark_use(struct gm_translator *t, const struct gm_node *reference, bool is_wanted_int,
                     void *context)
{
    struct gm_node_array *array = gm_array_in(t, reference);
    struct gm_relations *waiting = context;
    array->is_used = true;
    if (!is_wanted_int || array->is_wanted_int)
        return;
    array->is_wanted_int = true;
    for (size_t i = 0; i < array->logical.count; i++)
        GM_PUSH(t->arena, waiting, array->logical.items[i]);
}

static void give_datum(struct gm_node_array *array, struct gm_datum datum)
{
    const size_t subscripts = array->indexed ? gm_subscript_count(array->indexed) : 0;
    while (datum.count == 1 && (size_t)datum.rank < MIN(subscripts, GM_MAX_RANK))
        datum.extents[datum.rank++] = 1;
    struct gm_traits given = {
        .is_int = true, .is_never_zero = true, .least = INFINITY, .most = -INFINITY};
    array->has_missing = false;
    for (size_t i = 0; i < datum.count; i++) {
        const double value = datum.values[i];
        array->has_missing |= isnan(value);
        given.is_int &= isnan(value) || (value == floor(value) && fabs(value) <= GM_MAX_INT);
        given.is_never_zero &= value != 0;
        given.least = value < given.least ? value : given.least;
        given.most = value > given.most ? value : given.most;
    }
    given.is_positive = given.least > 0;
    given.is_wild = given.least == -INFINITY || given.most == INFINITY;
    array->is_given = true;
    array->datum = datum;
    array->given = given;
}

static bool find_datum(struct gm_node_array *array, struct gm_data *data)
{
    const size_t rank = array->indexed ? gm_subscript_count(array->indexed) : 0;
    const struct gm_wanted wanted = {array->name, array->span, (int)MIN(rank, GM_MAX_RANK),
                                     .takes_missing = true};
    struct gm_datum datum = array->datum;
    const enum gm_lookup lookup =
        array->is_simulated ? GM_DATUM_FOUND : gm_data_find(data, &wanted, &datum);
    if (lookup == GM_DATUM_FOUND)
        give_datum(array, datum);
    return lookup != GM_DATUM_BAD;
}

static bool has_empty_loop(const struct gm_translator *t, const struct gm_relation *relation)
{
    for (size_t i = 0; i < relation->loops.count; i++) {
        const struct gm_node *range = relation->loops.items[i]->parts.items[0];
        bool is_plain = range->kind == GM_NODE_RANGE;
        for (size_t outer = 0; outer < i; outer++)
            is_plain &= !gm_node_mentions(range, relation->loops.items[outer]->name);
        if (is_plain &&
            gm_node_value(t, range->parts.items[1]) < gm_node_value(t, range->parts.items[0]))
            return true;
    }
    return false;
}

static void add_relation(struct gm_translator *t, struct gm_relation *relation)
{
    const struct gm_node *name = gm_reference_name(relation->subject);
    struct gm_node_array *array = gm_array_named(t, name->name);
    if (!gm_has_relations(array))
        array->span = name->span;
    /* Where it is not observed, an observable function is just a function. */
    const bool is_observed = (array->is_given && array->given.least <= array->given.most) ||
                             (array->logical.count && array->logical.items[0]->is_in_data_block);
    if (relation->is_drawn && gm_is_observable(relation->value->name) && !is_observed &&
        !gm_has_ends(relation)) {
        relation = GM_COPY(t->arena, struct gm_relation, relation, 1);
        relation->is_drawn = false;
    }
    struct gm_relations *own = relation->is_drawn ? &array->stochastic : &array->logical;
    GM_PUSH(t->arena, own, relation);
    GM_PUSH(t->arena, &t->relations, relation);
}

static void note_read(struct gm_translator *t, const struct gm_node *reference, bool is_wanted_int,
                      void *relation)
{
    (void)is_wanted_int;
    gm_array_in(t, reference)->is_read |= reference != ((struct gm_relation *)relation)->subject;
}

/* The let that fills the NAs of an array cannot ask that array where they are. */
static void add_gaps(struct gm_translator *t, struct gm_node_array *array)
{
    array->gaps = gm_unused_name(t, gm_format(t->arena, "%s.is_na", array->name));
    struct gm_node_array *gaps = gm_array_entered(t, array->gaps, array->span);
    struct gm_datum datum = array->datum;
    double *values = gm_arena_doubles(t->arena, datum.count);
    for (size_t i = 0; i < datum.count; i++)
        values[i] = isnan(datum.values[i]) ? 1 : 0;
    datum.values = values;
    give_datum(gaps, datum);
    gaps->is_used = gaps->is_simulated = gaps->is_wanted_int = true;
}

/* An observable function is just a function at its NAs. Those are defined only if they are read,
 * since the array is otherwise plain data, which makes for better steps. */
static void fill_unobserved(struct gm_translator *t)
{
    g_auto(GStrv) monitored = g_strsplit_set(t->monitor ? t->monitor : "", ",[ ", -1);
    const size_t count = t->relations.count;
    for (size_t i = 0; i < count; i++)
        gm_visit_uses(t, t->relations.items[i], note_read, t->relations.items[i]);
    for (size_t i = 0; i < count; i++) {
        struct gm_relation *relation = t->relations.items[i];
        struct gm_node_array *array = gm_array_of(t, relation);
        if (!relation->is_drawn || !gm_is_observable(relation->value->name) ||
            !array->has_missing || gm_has_ends(relation) ||
            !(array->is_read || g_strv_contains((const char *const *)monitored, array->name)))
            continue;
        if (!array->gaps)
            add_gaps(t, array);
        relation = GM_COPY(t->arena, struct gm_relation, relation, 1);
        relation->is_drawn = false;
        add_relation(t, relation);
    }
}

/* The data block's way to transform data, or WinBUGS's: z[i] <- sqrt(y[i]) beside z[i] ~ dnorm. */
static bool is_transformed(const struct gm_node_array *array)
{
    if (!array->stochastic.count || !array->logical.count || array->gaps)
        return false;
    const struct gm_relation *a = array->logical.items[0], *b = array->stochastic.items[0];
    if (a->is_in_data_block)
        return !b->is_in_data_block;
    bool are_twins = array->logical.count == 1 && array->stochastic.count == 1 &&
                     a->loops.count == b->loops.count && gm_nodes_equal(a->subject, b->subject);
    for (size_t i = 0; are_twins && i < a->loops.count; i++)
        are_twins = gm_nodes_equal(a->loops.items[i], b->loops.items[i]);
    return are_twins;
}

static void refuse_undefined(struct gm_translator *t, const struct gm_node_array *array,
                             struct gm_data *data)
{
    struct gm_nearest nearest = {.wanted = array->name};
    for (size_t i = 0; i < t->arrays.count; i++)
        if (gm_has_relations(t->arrays.items[i]))
            gm_nearest_offer(&nearest, t->arrays.items[i]->name);
    gm_error(t->diag, array->span, "%s is neither in the data nor defined in the model",
             array->name);
    if (nearest.best && strlen(array->name) > 2)
        gm_help(t->diag, "did you mean %s?", nearest.best);
    gm_help(t->diag, "give it with -d FILE or --set %s=..., or define it with <- or ~",
            array->name);
    gm_data_note_names(data);
}

static bool check_arrays(struct gm_translator *t, struct gm_data *data)
{
    const int errors = t->diag->errors;
    for (size_t i = 0; i < t->arrays.count && t->diag->errors - errors < GM_MAX_ERRORS; i++) {
        struct gm_node_array *array = t->arrays.items[i];
        array->is_transformed = is_transformed(array);
        if (!array->is_used)
            continue;
        if (!array->is_given && !gm_has_relations(array))
            refuse_undefined(t, array, data);
        else if (!strcmp(array->name, "inf") || !strcmp(array->name, "NA"))
            gm_reject(t->diag, array->span, "give it another name",
                      "no node may be called %s, which is a constant in gmrun", array->name);
    }
    return t->diag->errors == errors;
}

bool gm_gather_arrays(struct gm_translator *t, const struct gm_nodes *declared,
                      const struct gm_relations *relations, struct gm_data *data)
{
    struct gm_relations waiting = {0};
    for (size_t i = 0; i < relations->count; i++)
        gm_visit_uses(t, relations->items[i], enter_use, NULL);
    for (size_t i = 0; i < declared->count; i++) {
        const struct gm_node *node = declared->items[i];
        struct gm_node_array *array = gm_array_in(t, node);
        if (!array || node->kind != GM_NODE_INDEX)
            continue;
        array->declaration = node;
        struct gm_relation *sizes = GM_NEW(t->arena, struct gm_relation, 1);
        *sizes = (struct gm_relation){.subject = node, .value = node->parts.items[0]};
        gm_visit_uses(t, sizes, enter_use, NULL);
        GM_PUSH(t->arena, &waiting, sizes);
    }
    bool is_right = true;
    for (size_t i = 0; i < t->arrays.count; i++)
        is_right &= find_datum(t->arrays.items[i], data);
    for (size_t i = 0; is_right && i < relations->count; i++)
        if (!has_empty_loop(t, relations->items[i]))
            add_relation(t, relations->items[i]);
    fill_unobserved(t);
    for (size_t i = 0; i < t->relations.count; i++)
        gm_visit_uses(t, t->relations.items[i], mark_use, &waiting);
    for (size_t i = 0; is_right && i < waiting.count; i++)
        if (gm_array_of(t, waiting.items[i])->is_used)
            gm_visit_uses(t, waiting.items[i], mark_use, &waiting);
    return is_right && check_arrays(t, data);
}
