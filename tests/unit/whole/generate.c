#include "claims.h"
#include "steps.h"

/* A pruned size is tried smaller in two stages. */
static int any_extent(struct draft *d, const int *sizes, size_t count)
{
    static const int stages[] = {3, 9};
    int size = sizes[below(d, count)];
    for (size_t k = 0; k < GM_COUNT(stages); k++) {
        const struct branch branch = branch_begin(d);
        if (branch.is_pruned && size > stages[k])
            size = stages[k];
        branch_end(d, &branch);
    }
    return size;
}

/* The sizes lie around the widths of vectors and strips. */
static void write_extents(struct draft *d)
{
    static const int items[] = {1, 3, 7, 8, 9, 9, 16, 17, 17, 33, 33, 64, 65, 65},
                     many[] = {300, 1100};
    static const int groups[] = {1, 2, 3, 3, 4, 7, 8, 9, 17, 33};
    static const int columns[] = {1, 2, 3, 4, 5, 7, 8, 9}, few[] = {1, 2, 2, 3, 3, 4};
    d->extent[ITEMS] =
        one_in(d, 10) ? any_extent(d, many, GM_COUNT(many)) : any_extent(d, items, GM_COUNT(items));
    d->extent[GROUPS] = any_extent(d, groups, GM_COUNT(groups));
    d->extent[COLUMNS] = any_extent(d, columns, GM_COUNT(columns));
    d->extent[FEW] = any_extent(d, few, GM_COUNT(few));
    for (enum axis axis = 0; axis < AXES; axis++)
        add_line(d, DATA, "data int %s = %d", extent_name(axis), d->extent[axis]);
}

static void write_let(struct draft *d)
{
    const struct definition definition = definition_begin(d, any_shape(d));
    definition_end(d, &definition, LET, any_term(d));
}

/* Inside a term these are squashed to fit, but a monitor shows every bit of them. */
static void write_pattern(struct draft *d)
{
    static const struct form forms[] = {{4, any_reduction}, {1, any_tie}};
    const struct shape shape = one_in(d, 2) ? SCALAR : SHAPE(short_axis(d, 33));
    const struct definition definition = definition_begin(d, shape);
    d->at.depth = 0;
    const struct term t = any_form(d, forms, GM_COUNT(forms));
    definition_end(d, &definition, LET, t.text ? t : any_term(d));
}

static void write_prediction(struct draft *d)
{
    struct array *array = GM_NEW(d->arena, struct array, 1);
    *array = (struct array){.name = new_name(d, "new"), .shape = any_shape(d), .work = 1};
    array->kind = any_kind(d);
    array->key = gm_stream_bits(&d->stream);
    array->range = kind_range(d, array->kind);
    const struct loop loop = open_loop(d, array->shape);
    const char *law = scalar_law(d, array->kind);
    add_line(d, LETS, "let %s%s ~ %s", array->name, loop.ranges, law);
    publish(d, array);
    d->predictions |= array->reads.all;
}

/* Writes up to `most` statements, each with a chance of one in `odds`. */
static void write_some(struct draft *d, void (*write)(struct draft *), int most, size_t odds)
{
    for (int k = 0; k < most; k++) {
        const struct branch branch = branch_begin(d);
        d->at.banned.tallied = d->predictions;
        if (!branch.is_pruned && one_in(d, odds))
            write(d);
        branch_end(d, &branch);
    }
}

static void write_statements(struct draft *d)
{
    const enum kind kind = any_kind(d);
    variable(d, kind, any_shape(d));
    write_some(d, write_block, 1, 3);
    write_some(d, write_pattern, 4, 2);
    write_some(d, write_let, 3, 2);
    write_some(d, write_lets_in_pieces, 1, 4);
    write_some(d, write_variable_in_pieces, 1, 5);
    write_some(d, write_passage, 2, 3);
    /* A conditional may declare further variables. */
    for (size_t v = 0; v < d->variables.count; v++)
        if (!d->variables.items[v]->has_conditional)
            write_conditional(d, d->variables.items[v]);
    d->most_variables = 0;
    write_some(d, write_prediction, 2, 4);
    write_some(d, write_predictions_in_pieces, 1, 5);
}

struct whole_model whole_model(struct gm_arena *arena, uint64_t seed, const struct keys *pruned)
{
    struct draft *d = &(struct draft){.arena = arena,
                                      .model = {.seed = seed},
                                      .pruned = pruned,
                                      .stream = gm_stream_seeded(seed),
                                      .at = {.trips = 1}};
    write_extents(d);
    d->most_variables = (size_t)between(d, 3, 10);
    d->at.depth = one_in(d, 4) ? 3 : between(d, 1, 2);
    if (one_in(d, 25))
        write_joint(d);
    else
        write_statements(d);

    const struct branch scan = branch_begin(d);
    d->model.request.is_random_scan = !scan.is_pruned && !d->needs_fixed_scan && one_in(d, 5);
    add_line(d, CONDITIONALS, "monitor %s\n", joined(d, &d->monitors, ", "));
    struct gm_texts sections = {0};
    for (enum section section = 0; section < SECTIONS; section++)
        if (d->lines[section].count)
            GM_PUSH(arena, &sections, joined(d, &d->lines[section], "\n"));
    d->model.text = joined(d, &sections, "\n");
    return d->model;
}
