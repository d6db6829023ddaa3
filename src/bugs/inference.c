/* The shape and the traits of each array. Arrays are taken after those that they read; those that
 * read each other start from the best traits, and lose them until nothing changes. */
#include "bugs/translator.h"

#include "base/components.h"

#include <math.h>
#include <string.h>

/* Whether the node is `name`, perhaps with terms that are free of it. */
static bool rises_with(const struct gm_node *node, const char *name)
{
    if (node->kind != GM_NODE_INFIX)
        return node->kind == GM_NODE_NAME && !strcmp(node->name, name);
    bool rises = gm_joiners_rank_alike(node->parts.items[1]->joiner, GM_BY_ADD) &&
                 rises_with(node->parts.items[0], name);
    for (size_t i = 1; i < node->parts.count; i++)
        rises &= !gm_node_mentions(node->parts.items[i], name);
    return rises;
}

/* A node that rises with a counter, with `last` in that counter's place. */
static struct gm_node *at_last(struct gm_translator *t, const struct gm_node *node,
                               struct gm_node *last)
{
    if (node->kind == GM_NODE_NAME)
        return last;
    last = at_last(t, node->parts.items[0], last);
    for (size_t i = 1; i < node->parts.count; i++)
        last = gm_make_shifted(t, last, node->parts.items[i]->joiner,
                               gm_make_alone(t, node->parts.items[i]));
    return last;
}

struct gm_node *gm_highest_over_loops(struct gm_translator *t, struct gm_node *node)
{
    struct gm_node *highest = node;
    for (size_t i = t->clauses.count; i-- > 0;) {
        const struct gm_node *clause = t->clauses.items[i];
        if (rises_with(highest, clause->name))
            highest = at_last(t, highest, gm_clause_range(clause)->parts.items[1]);
        else if (gm_node_mentions(highest, clause->name))
            return GM_FORM(t, "max(0, a)", gm_make_over_loops(t, "max", node, 0, NULL));
    }
    return highest;
}

struct gm_node *gm_higher_node(struct gm_translator *t, struct gm_node *a, struct gm_node *b)
{
    if (!a || !b || gm_nodes_equal(a, b))
        return a ? a : b;
    const double excess = gm_node_value(t, b) - gm_node_value(t, a);
    if (!isnan(excess))
        return excess > 0 ? b : a;
    /* One list, so that many relations make no deep tree. */
    const bool is_list = a->kind == GM_NODE_CALL && !strcmp(a->name, "max") &&
                         a->parts.items[0]->kind == GM_NODE_ARRAY &&
                         a->parts.items[0]->parts.items[0]->kind != GM_NODE_GENERATOR;
    const struct gm_nodes old = is_list ? a->parts.items[0]->parts : (struct gm_nodes){&a, 1, 1};
    g_autofree struct gm_node **all = g_new(struct gm_node *, old.count + 1);
    size_t count = 0;
    for (size_t i = 0; i < old.count; i++) {
        if (gm_nodes_equal(old.items[i], b) ||
            gm_node_value(t, old.items[i]) >= gm_node_value(t, b))
            return a;
        if (!(gm_node_value(t, old.items[i]) < gm_node_value(t, b)))
            all[count++] = old.items[i];
    }
    all[count++] = b;
    return GM_FORM(t, "max(a)", gm_make(t, GM_NODE_ARRAY, NULL, count, all));
}

static struct gm_phrase right_side(struct gm_translator *t, const struct gm_relation *relation)
{
    struct gm_node *limit;
    return relation->is_drawn ? gm_translate_law(t, relation, &limit)
                              : gm_translate_definition(t, relation);
}

static struct gm_relation *relation_at(const struct gm_node_array *array, size_t i)
{
    return i < array->logical.count ? array->logical.items[i]
                                    : array->stochastic.items[i - array->logical.count];
}

/* A transformed array has the shape of its data. */
static size_t defining_count(const struct gm_node_array *array)
{
    return array->logical.count + (array->is_transformed ? 0 : array->stochastic.count);
}

static bool take_declared_shape(struct gm_translator *t, struct gm_node_array *array)
{
    const size_t rank = gm_subscript_count(array->declaration);
    gm_leave_loops(t, array->declaration->span);
    if (rank > GM_MAX_RANK)
        return gm_reject(t->diag, t->here, NULL, "an array has at most %d dimensions", GM_MAX_RANK);
    for (size_t d = 0; d < rank; d++) {
        const struct gm_node *size = gm_subscript(array->declaration, d);
        if (size->kind == GM_NODE_RANGE)
            return gm_reject(t->diag, size->span, "write var x[N, 3]",
                             "a declaration gives a size for each dimension");
        array->extent[d] =
            gm_phrase_as_int(t, gm_phrase_of_rank(t, gm_translate(t, size), 0, "a size")).node;
        if (!array->extent[d])
            return false;
    }
    array->rank = (int)rank;
    return true;
}

/* Gives the dimensions that have no last index the extents of the right side. */
static bool fill_open(struct gm_translator *t, const struct gm_relation *relation,
                      const struct gm_phrase *subject, struct gm_node **last)
{
    const struct gm_phrase value =
        gm_phrase_of_rank(t, right_side(t, relation), subject->rank, "the right side");
    for (size_t d = 0, axis = 0; value.node && d < gm_subscript_count(relation->subject); d++) {
        const struct gm_node *subscript = gm_subscript(subject->node, d);
        last[d] = last[d] ? last[d] : value.extent[axis];
        axis += subscript->kind == GM_NODE_RANGE && (int)axis + 1 < subject->rank;
    }
    return value.node != NULL;
}

/* With `reads_right`, an empty subscript takes its extent from the right side. */
static bool take_extents(struct gm_translator *t, const struct gm_node_array *array,
                         bool reads_right, struct gm_node **extents)
{
    for (size_t i = 0; i < defining_count(array); i++) {
        const struct gm_relation *relation = relation_at(array, i);
        struct gm_node *last[GM_MAX_RANK] = {0};
        if (!gm_enter_relation(t, relation))
            return false;
        const struct gm_phrase subject = gm_translate_subject(t, relation, array, last);
        if (!subject.node)
            return false;
        bool is_open = false;
        for (size_t d = 0; d < gm_subscript_count(relation->subject); d++)
            is_open |= !last[d];
        if (is_open && reads_right && !fill_open(t, relation, &subject, last))
            return false;
        for (int d = 0; d < GM_MAX_RANK; d++)
            if (last[d])
                extents[d] = gm_higher_node(t, extents[d], gm_highest_over_loops(t, last[d]));
    }
    return true;
}

static bool have_one_rank(struct gm_translator *t, const struct gm_node_array *array)
{
    const struct gm_node *first = relation_at(array, 0)->subject;
    for (size_t i = 1; i < defining_count(array); i++) {
        const struct gm_node *other = relation_at(array, i)->subject;
        if (gm_subscript_count(first) && gm_subscript_count(first) == gm_subscript_count(other))
            continue;
        const bool is_twice = !gm_subscript_count(first) || !gm_subscript_count(other);
        if (other->span.begin < first->span.begin)
            other = first, first = relation_at(array, i)->subject;
        gm_error(t->diag, other->span,
                 is_twice ? "%s is defined twice" : "%s has another number of indices here",
                 array->name);
        gm_note(t->diag, first->span, "it is first defined here");
        gm_help(t->diag, "each node has one relation; give a new value a new name");
        return false;
    }
    return true;
}

static bool take_defined_shape(struct gm_translator *t, struct gm_node_array *array)
{
    if (!have_one_rank(t, array))
        return false;
    const struct gm_relation *first = relation_at(array, 0);
    const int rank = (int)gm_subscript_count(first->subject);
    if (!rank) {
        const struct gm_phrase value =
            gm_enter_relation(t, first) ? right_side(t, first) : GM_NO_PHRASE;
        for (int d = 0; d < value.rank; d++)
            array->extent[d] = gm_highest_over_loops(t, value.extent[d]);
        array->rank = value.rank;
        return value.node != NULL;
    }
    struct gm_node *extents[GM_MAX_RANK] = {0};
    bool is_open = false;
    if (!take_extents(t, array, false, extents))
        return false;
    for (int d = 0; d < rank; d++)
        is_open |= !extents[d];
    if (is_open && !take_extents(t, array, true, extents))
        return false;
    memcpy(array->extent, extents, sizeof extents);
    array->rank = rank;
    return true;
}

static bool take_given_shape(struct gm_translator *t, struct gm_node_array *array)
{
    struct gm_phrase declared = {.rank = array->rank};
    memcpy(declared.extent, array->extent, sizeof declared.extent);
    struct gm_phrase given = {.rank = array->datum.rank};
    bool fits = !array->declaration || given.rank == declared.rank;
    t->here = array->span;
    for (int d = 0; d < given.rank; d++) {
        given.extent[d] = gm_make_number(t, (double)array->datum.extents[d]);
        if (array->declaration && fits)
            fits = !islessgreater(gm_node_value(t, declared.extent[d]), given.extent[d]->number);
    }
    if (!fits) {
        gm_error(t->diag, array->declaration->span, "%s is declared as %s, but the data give %s",
                 array->name, gm_phrase_shape_text(t, &declared), gm_phrase_shape_text(t, &given));
        gm_note(t->diag, array->datum.span, "it is given here");
    }
    array->rank = given.rank;
    memcpy(array->extent, given.extent, sizeof given.extent);
    return fits;
}

static bool find_shape(struct gm_translator *t, struct gm_node_array *array)
{
    if (array->has_shape)
        return true;
    if (array->declaration && !take_declared_shape(t, array))
        return false;
    if (array->is_given)
        return array->has_shape = take_given_shape(t, array);
    return array->has_shape = array->declaration || take_defined_shape(t, array);
}

/* Whether an array with these traits is an int in the .gm file. */
static bool is_int_array(const struct gm_node_array *array, struct gm_traits traits)
{
    size_t ints = 0, sums = 0;
    for (size_t i = 0; i < array->stochastic.count; i++) {
        ints += gm_is_int_relation(array->stochastic.items[i]);
        sums += gm_is_sum(array->stochastic.items[i]->value->name);
    }
    if (array->stochastic.count > sums && (array->is_given || array->is_transformed))
        return ints + sums == array->stochastic.count;
    return traits.is_int && (!array->is_given || array->is_wanted_int || sums);
}

static struct gm_traits found_traits(struct gm_translator *t, struct gm_node_array *array)
{
    struct gm_traits traits = array->traits;
    for (size_t i = 0; !gm_is_complete(array) && i < defining_count(array); i++) {
        const struct gm_relation *relation = relation_at(array, i);
        if (relation->is_drawn && gm_is_observable(relation->value->name))
            continue;
        struct gm_phrase value =
            gm_enter_relation(t, relation) ? right_side(t, relation) : GM_NO_PHRASE;
        if (!value.node)
            continue;
        if (relation->is_drawn) {
            value.traits.reads_var = !array->is_given;
            const struct gm_phrase lo =
                relation->ends[0] ? gm_translate(t, relation->ends[0]) : value;
            if (lo.node && lo.traits.least >= 0 && value.traits.is_smooth) {
                value.traits.least = fmax(value.traits.least, 0);
                value.traits.is_positive = true;
            }
        } else if (array->has_shape && !array->rank && !value.traits.is_random) {
            array->constant = gm_node_value(t, value.node);
        }
        traits = gm_traits_of_either(traits, value.traits);
    }
    traits.is_int = is_int_array(array, traits);
    return traits;
}

static bool traits_equal(const struct gm_traits *a, const struct gm_traits *b)
{
    return a->is_int == b->is_int && a->is_positive == b->is_positive &&
           a->is_smooth == b->is_smooth && a->is_never_zero == b->is_never_zero &&
           a->is_wild == b->is_wild && a->is_random == b->is_random &&
           a->reads_var == b->reads_var && a->least == b->least && a->most == b->most;
}

struct group GM_LIST(struct gm_node_array *);

static bool infer_group(struct gm_translator *t, const struct group *group, bool is_recursive)
{
    static const struct gm_traits best = {.is_int = true,
                                          .is_positive = true,
                                          .is_smooth = true,
                                          .is_never_zero = true,
                                          .least = INFINITY,
                                          .most = -INFINITY};
    struct gm_diag *diag = t->diag, quiet = {0};
    for (size_t i = 0; i < group->count; i++)
        group->items[i]->traits = group->items[i]->is_given ? group->items[i]->given : best;
    t->diag = &quiet;
    for (bool has_changed = true; has_changed; has_changed &= is_recursive) {
        has_changed = false;
        for (size_t i = 0; i < group->count; i++) {
            struct gm_node_array *array = group->items[i];
            has_changed |= !array->has_shape && find_shape(t, array);
            const struct gm_traits traits = found_traits(t, array);
            has_changed |= !traits_equal(&traits, &array->traits);
            array->traits = traits;
        }
    }
    t->diag = diag;
    for (size_t i = 0; i < group->count; i++)
        if (!find_shape(t, group->items[i]))
            return false;
    return true;
}

struct reading {
    struct gm_numbers *edges;
    const struct gm_node *subject;
};

static void add_edge(struct gm_translator *t, const struct gm_node *reference, bool is_wanted_int,
                     void *context)
{
    const struct reading *reading = context;
    (void)is_wanted_int;
    if (reference != reading->subject)
        GM_PUSH(t->arena, reading->edges, gm_array_in(t, reference)->number);
}

bool gm_infer_arrays(struct gm_translator *t)
{
    const size_t count = t->arrays.count;
    struct gm_numbers *edges = GM_NEW(t->arena, struct gm_numbers, count);
    for (size_t a = 0; a < count; a++) {
        const struct gm_node_array *array = t->arrays.items[a];
        const struct gm_node *sizes = array->declaration;
        for (size_t i = 0; !gm_is_complete(array) && i < defining_count(array); i++)
            gm_visit_uses(t, relation_at(array, i), add_edge,
                          &(struct reading){&edges[a], relation_at(array, i)->subject});
        if (sizes)
            gm_visit_uses(t, &(struct gm_relation){.subject = sizes, .value = sizes}, add_edge,
                          &(struct reading){&edges[a], sizes});
    }
    size_t group_count;
    const uint32_t *group_of = gm_components(t->arena, edges, count, &group_count);
    struct group *groups = GM_NEW(t->arena, struct group, group_count);
    bool *is_recursive = GM_NEW(t->arena, bool, group_count);
    for (size_t a = 0; a < count; a++) {
        if (t->arrays.items[a]->is_used)
            GM_PUSH(t->arena, &groups[group_of[a]], t->arrays.items[a]);
        for (size_t i = 0; i < edges[a].count; i++)
            is_recursive[group_of[a]] |= group_of[edges[a].items[i]] == group_of[a];
    }
    for (size_t g = 0; g < group_count; g++)
        if (!infer_group(t, &groups[g], is_recursive[g]))
            return false;
    return true;
}
