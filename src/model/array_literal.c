/* Arrays that are written out, and comprehensions. */
#include "model/expression.h"

#include <string.h>

static struct gm_value lower_comprehension(struct gm_lowering *l, const struct gm_node *generator)
{
    struct gm_shape shape = {0};
    struct gm_generator terms = {0};
    if (!gm_lower_generator(l, generator, &shape, &terms) ||
        !gm_shape_extend(l, generator->span, &shape, &terms.term.shape))
        return GM_FAILED;
    const bool is_ragged = gm_has_unequal_rows(&shape) && !shape.axis[0].first &&
                           gm_is_fixed(gm_axis_length(l, &shape.axis[1]));
    if (shape.rank > 1 && !is_ragged && !gm_shape_is_storable(l, generator->span, &shape))
        return GM_FAILED;
    return (struct gm_value){terms.term.body, terms.term.is_int, shape};
}

/* Whether the data alone give each element a value, or make it missing. */
static bool is_known_now(const struct gm_lowering *l, const struct gm_value *part)
{
    const struct gm_expr *e = part->body;
    const struct gm_loop loop = gm_shape_loop(&part->shape);
    for (uint32_t i = 0; i < e->indices.count; i++)
        if (!gm_loop_has(&loop, l->ir->indices.items[e->indices.id[i]]))
            return false;
    return gm_is_fixed(e) && (!e->may_fail || l->context.allows_missing);
}

/* Makes an array of data from parts that are known now. */
static struct gm_value store(struct gm_lowering *l, const struct gm_node *node,
                             const struct gm_value *parts, struct gm_value whole)
{
    struct gm_array *array =
        gm_shape_array(l, &whole.shape, GM_DATA, gm_quote(l, node), whole.is_int);
    double *values = gm_arena_doubles(l->arena, array->size);
    const size_t stride = array->size / node->parts.count;
    for (size_t i = 0; i < node->parts.count; i++) {
        const struct gm_loop inner = gm_shape_loop(&parts[i].shape);
        const double *part = parts[i].body->op == GM_CONSTANT && stride == 1
                                 ? &parts[i].body->value
                                 : gm_values_over(l, node->span, &inner, parts[i].body);
        if (!part)
            return GM_FAILED;
        memcpy(values + i * stride, part, stride * sizeof *values);
    }
    gm_array_set_values(array, values);
    whole.body = gm_shape_load(l, &whole.shape, array);
    return whole;
}

static bool have_one_shape(const struct gm_shape *a, const struct gm_shape *b)
{
    for (int d = 0; d < a->rank && a->rank == b->rank; d++)
        if (gm_shape_length(a, d) != gm_shape_length(b, d))
            return false;
    return a->rank == b->rank;
}

/* `parts` has room for the value of each. */
static struct gm_value lower_listed(struct gm_lowering *l, const struct gm_node *node,
                                    struct gm_value *parts)
{
    const size_t count = node->parts.count;
    struct gm_value whole = {.is_int = true, .shape = {1, {gm_axis_new(l, count)}}};
    bool is_data = true;
    for (size_t i = 0; i < count; i++) {
        const struct gm_node *part = node->parts.items[i];
        parts[i] = gm_value_from_one(l, part->span, gm_lower(l, part));
        if (!parts[i].body)
            return GM_FAILED;
        if (!have_one_shape(&parts[0].shape, &parts[i].shape))
            return GM_REFUSE(l, part->span, "all the parts of an array have one shape",
                             "this is %s, but the first part is %s",
                             gm_shape_text(l, &parts[i].shape), gm_shape_text(l, &parts[0].shape));
        whole.is_int &= parts[i].is_int;
        is_data &= is_known_now(l, &parts[i]);
    }
    for (int d = 0; d < parts[0].shape.rank; d++)
        if (!gm_shape_add(l, node->span, &whole.shape,
                          gm_axis_new(l, gm_shape_length(&parts[0].shape, d))))
            return GM_FAILED;
    if (!gm_shape_is_storable(l, node->span, &whole.shape))
        return GM_FAILED;
    l->ir->here = node->span;
    if (is_data)
        return store(l, node, parts, whole);

    const struct gm_expr **rows = GM_NEW(l->arena, const struct gm_expr *, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = gm_value_row(l, &parts[i]);
    whole.body = gm_value_of_row(l, gm_join(l->ir, (int)count, rows), whole.shape).body;
    return whole;
}

struct gm_value gm_lower_array(struct gm_lowering *l, const struct gm_node *node)
{
    if (!node->parts.count)
        return GM_REFUSE(l, node->span, "write its elements between the brackets",
                         "only a row in the default of ragged data may be empty");
    const struct gm_node *first = node->parts.items[0];
    if (first->kind == GM_NODE_GENERATOR)
        return lower_comprehension(l, first);
    g_autofree struct gm_value *parts = g_new(struct gm_value, node->parts.count);
    return lower_listed(l, node, parts);
}
