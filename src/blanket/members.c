/* Sets of elements as conditions, and new names. */
#include "blanket/parts.h"

#include "ir/named_array.h"

#include <math.h>
#include <string.h>

const char *gm_new_name(struct gm_deriver *d, const char *stem, const char *ending)
{
    const char *name = gm_format(d->a.arena, "%s_%s", stem, ending);
    for (size_t i = 2; d->a.look_up(&d->a, name); i++)
        name = gm_format(d->a.arena, "%s_%s%zu", stem, ending, i);
    return name;
}

gm_term gm_add_named(struct gm_deriver *d, enum gm_statement_kind kind, const char *name,
                     struct gm_terms clauses, gm_term value)
{
    struct gm_algebra *a = &d->a;
    const gm_term array = gm_term_name(a, name);
    const struct gm_statement statement = {kind, a->here, gm_term_element(a, array, clauses),
                                           .value = value};
    return d->add(d, gm_with_plain_names(a, statement))
               ? gm_term_element(a, array, gm_indices_of(a, clauses))
               : NULL;
}

/* The least range along each dimension that holds all the members. */
struct box {
    int rank;
    size_t first[GM_MAX_RANK], last[GM_MAX_RANK];
};

static struct box box_of(const struct gm_array *array, const uint8_t *members)
{
    struct box box = {0};
    for (size_t e = 0, at[GM_MAX_RANK]; e < array->size; e++) {
        box.rank = gm_element_indices(array, e, at);
        for (int i = 0; members[e] == GM_IN && i < box.rank; i++) {
            box.first[i] = box.first[i] ? MIN(box.first[i], at[i]) : at[i];
            box.last[i] = MAX(box.last[i], at[i]);
        }
    }
    return box;
}

static bool is_in_box(const struct gm_array *array, const struct box *box, size_t element)
{
    size_t at[GM_MAX_RANK];
    gm_element_indices(array, element, at);
    for (int i = 0; i < box->rank; i++)
        if (at[i] < box->first[i] || at[i] > box->last[i])
            return false;
    return true;
}

static gm_term literal(struct gm_algebra *a, const size_t *extents, int rank, const bool **values)
{
    if (rank == 0)
        return gm_term_number(a, *(*values)++);
    struct gm_terms parts = {0};
    for (size_t i = 0; i < *extents; i++)
        GM_PUSH(a->arena, &parts, literal(a, extents + 1, rank - 1, values));
    return gm_term_new(a, GM_NODE_ARRAY, NULL, parts);
}

static gm_term table_of(struct gm_deriver *d, const struct gm_array *array, const uint8_t *members,
                        int rank)
{
    const size_t *extents = array->ragged ? array->ragged->extent : array->extent;
    size_t size = 1;
    for (int i = 0; i < rank; i++)
        size *= extents[i];
    bool *values = GM_NEW(d->a.arena, bool, size);
    for (size_t e = 0, at[GM_MAX_RANK]; e < array->size; e++) {
        size_t position = 0;
        gm_element_indices(array, e, at);
        for (int i = 0; i < rank; i++)
            position = position * extents[i] + at[i] - 1;
        values[position] = members[e] == GM_IN;
    }
    for (const struct gm_member_table *t = d->tables.items;
         t && t < d->tables.items + d->tables.count; t++)
        if (t->array == array && !memcmp(t->values, values, size * sizeof *values))
            return t->name;
    const gm_term name =
        gm_add_named(d, GM_STATEMENT_LET, gm_new_name(d, array->name, "is_in"),
                     (struct gm_terms){0}, literal(&d->a, extents, rank, &(const bool *){values}));
    GM_PUSH(d->a.arena, &d->tables, (struct gm_member_table){array, values, name});
    return name;
}

gm_term gm_is_member(struct gm_deriver *d, gm_term reference, const uint8_t *members)
{
    struct gm_algebra *a = &d->a;
    const struct gm_named *named = a->look_up(a, gm_reference_name(reference)->name);
    const struct gm_array *array = named->array;
    const struct box box = members ? box_of(array, members) : (struct box){0};
    bool has_out = false, is_box = true, are_observed = named->given;
    for (size_t e = 0; members && e < array->size; e++) {
        has_out |= members[e] == GM_OUT;
        is_box = is_box && !(members[e] == GM_OUT && is_in_box(array, &box, e));
        are_observed = are_observed && members[e] != (isnan(named->given[e]) ? GM_IN : GM_OUT);
    }
    if (!has_out)
        return gm_term_number(a, 1);
    /* A slice belongs with its first element. */
    struct gm_terms ones = {0};
    while (ones.count < gm_extents_of(a, reference).count)
        GM_PUSH(a->arena, &ones, gm_term_number(a, 1));
    const gm_term element = gm_element_at(a, reference, ones);
    if (are_observed)
        return GM_FORMULA(a, "not is_na(_1)", element);
    if (!is_box) {
        const gm_term table = table_of(d, array, members, box.rank);
        return table ? gm_term_element(a, table, gm_parts_from(element, 1)) : NULL;
    }
    gm_term condition = gm_term_number(a, 1);
    for (int i = 0; i < box.rank; i++)
        condition = GM_FORMULA(
            a, box.first[i] == box.last[i] ? "_1 and _2 == _3" : "_1 and _2 >= _3 and _2 <= _4",
            condition, gm_subscript(element, (size_t)i), gm_term_number(a, (double)box.first[i]),
            gm_term_number(a, (double)box.last[i]));
    return condition;
}
