/* The left sides of statements, and what a let gives for an element. */
#include "blanket/parts.h"

static gm_term add_clause(struct gm_algebra *a, struct gm_left_side *left, const char *name,
                          gm_term first, gm_term last)
{
    const gm_term clause = gm_clause_new(a, name, first, last);
    GM_PUSH(a->arena, &left->region.clauses, clause);
    left->indices = gm_bound(a, left->indices, name, gm_index_of(a, clause));
    return left->indices->value;
}

static gm_term take_written(struct gm_algebra *a, struct gm_left_side *left,
                            const struct gm_node *written)
{
    const gm_term own = gm_instance(a, written, left->indices);
    return own->kind == GM_NODE_IN
               ? add_clause(a, left, own->name, gm_clause_end(own, 0), gm_clause_end(own, 1))
               : own;
}

struct gm_left_side gm_left_side_of(struct gm_algebra *a, const struct gm_statement *statement,
                                    size_t position)
{
    struct gm_left_side left = {.region.condition = gm_term_number(a, 1)};
    for (size_t i = 0; i < statement->loops.count; i++) {
        const gm_term own = take_written(a, &left, statement->loops.items[i]);
        if (statement->loops.items[i]->kind != GM_NODE_IN)
            left.region.condition = own;
    }
    const gm_term array = gm_reference_name(statement->subject);
    struct gm_terms subscripts = {0};
    for (size_t i = 0; i < gm_subscript_count(statement->subject); i++) {
        gm_term s = take_written(a, &left, gm_subscript(statement->subject, i));
        const struct gm_named *named = gm_named_by(a, s);
        if (s->kind == GM_NODE_TEXT)
            s = gm_term_number(a, a->level(a, array->name, i, s));
        if (s->kind == GM_NODE_NAME && !gm_clause_of(a, s->name) &&
            (!named || named->statement->position > position))
            s = add_clause(a, &left, s->name, gm_term_number(a, 1),
                           gm_extent_at(a, array, subscripts));
        GM_PUSH(a->arena, &subscripts, s);
    }
    /* The rows of a ragged array are taken one by one. */
    const struct gm_named *named = gm_named_by(a, array);
    while (named && named->is_ragged && named->statement->type &&
           subscripts.count < named->extents.count) {
        const gm_term s =
            add_clause(a, &left, "i#", gm_term_number(a, 1), gm_extent_at(a, array, subscripts));
        GM_PUSH(a->arena, &subscripts, s);
    }
    left.reference = gm_term_element(a, array, subscripts);
    return left;
}

gm_term gm_piece_at(struct gm_algebra *a, const struct gm_statement *piece, gm_term element,
                    struct gm_region *region)
{
    const struct gm_left_side left = gm_left_side_of(a, piece, piece->position);
    const struct gm_terms wanted = gm_parts_from(element, 1),
                          own = gm_parts_from(left.reference, 1);
    struct gm_terms inside = {0};
    gm_term value = gm_instance(a, piece->value, left.indices);
    *region = left.region;
    for (size_t i = 0; i < wanted.count; i++) {
        const gm_term s = i < own.count ? own.items[i] : NULL, at = wanted.items[i];
        if (s && s->kind != GM_NODE_RANGE && gm_extents_of(a, s).count)
            return NULL;
        if (s && s->kind != GM_NODE_RANGE) {
            region->condition =
                gm_term_and(a, region->condition, gm_term_compare(a, s, GM_BY_EQ, at));
            continue;
        }
        if (s && s->parts.count)
            region->condition = GM_FORMULA(a, "_1 and _2 >= _3 and _2 <= _4", region->condition, at,
                                           gm_part(s, 0), gm_part(s, 1));
        GM_PUSH(a->arena, &inside,
                s && s->parts.count ? GM_FORMULA(a, "_1 - _2 + 1", at, gm_part(s, 0)) : at);
    }
    value = gm_element_at(a, value, inside);
    gm_solve_equations(a, region, (struct gm_terms){&value, 1, 1});
    return value;
}

gm_term gm_unfolded(struct gm_algebra *a, gm_term reference)
{
    const struct gm_named *named = gm_named_by(a, gm_reference_name(reference));
    if (!named || !named->pieces.count || named->statement->type)
        return NULL;
    const struct gm_terms extents = gm_extents_of(a, reference);
    if (extents.count && reference->kind == GM_NODE_NAME &&
        named->statement->subject->kind == GM_NODE_NAME)
        return gm_instance(a, named->statement->value, NULL);
    const struct gm_terms clauses = gm_clauses_over(a, extents, "k");
    const gm_term element = gm_element_at(a, reference, gm_indices_of(a, clauses));
    gm_term value = NULL;
    for (size_t p = named->pieces.count; p-- > 0;) {
        struct gm_region region;
        const gm_term own = gm_piece_at(a, named->pieces.items[p], element, &region);
        if (own && gm_term_is(region.condition, 0))
            continue;
        if (!own || region.clauses.count)
            return NULL;
        value = value ? gm_term_if(a, region.condition, own, value) : own;
    }
    return value ? gm_term_array(a, clauses, value) : NULL;
}
