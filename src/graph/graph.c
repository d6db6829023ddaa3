#include "graph/graph.h"

#include "optimise/evaluate.h"

#include <glib.h>

/* Reads are listed up to this many for each element on either side, and this many more. */
enum { READS_FOR_EACH = 32, FREE_READS = 1 << 22 };

static size_t count_unobserved(const struct gm_variable *variable)
{
    size_t count = variable->array->size;
    for (size_t e = 0; variable->is_observed && e < variable->array->size; e++)
        count -= variable->is_observed[e];
    return count;
}

struct gm_catalogue *gm_catalogue_new(const struct gm_model *model)
{
    struct gm_arena *arena = model->ir->arena;
    struct gm_catalogue *catalogue = GM_NEW(arena, struct gm_catalogue, 1);
    *catalogue = (struct gm_catalogue){
        .model = model,
        .ir = model->ir,
        .variables = GM_NEW(arena, struct gm_graph_variable, model->variables.count),
        .by_id = GM_NEW(arena, struct gm_graph_variable *, model->ir->arrays.count),
        .id_count = model->ir->arrays.count};
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_variable *variable = &model->variables.items[v];
        catalogue->variables[v] = (struct gm_graph_variable){.array = variable->array,
                                                             .is_observed = variable->is_observed,
                                                             .count = count_unobserved(variable)};
        catalogue->by_id[variable->array->id] = &catalogue->variables[v];
    }
    struct gm_recipe *recipes = GM_NEW(arena, struct gm_recipe, model->conditionals.count);
    for (size_t c = 0, line = 1, at = 0; c < model->conditionals.count; c++) {
        const struct gm_conditional *conditional = &model->conditionals.items[c];
        while (at < conditional->span.begin)
            line += model->source->text[at++] == '\n';
        recipes[c] = (struct gm_recipe){.conditional = conditional,
                                        .variable = catalogue->by_id[conditional->target.array->id],
                                        .line = line,
                                        .points = gm_loop_size(&conditional->loop),
                                        .width = gm_loop_size(&conditional->target.slice),
                                        .is_full = conditional->without.count == 0 &&
                                                   !conditional->is_transition};
        if (recipes[c].points && recipes[c].width)
            GM_PUSH(arena, &recipes[c].variable->recipes, &recipes[c]);
    }
    return catalogue;
}

struct gm_graph_variable *gm_variable_of(const struct gm_catalogue *catalogue, uint32_t id)
{
    return id < catalogue->id_count ? catalogue->by_id[id] : NULL;
}

struct gm_loop gm_recipe_cells(const struct gm_recipe *recipe)
{
    return gm_loop_join(&recipe->conditional->loop, &recipe->conditional->target.slice);
}

const uint32_t *gm_recipe_targets(struct gm_ir *ir, struct gm_recipe *recipe)
{
    const struct gm_conditional *conditional = recipe->conditional;
    if (!recipe->targets)
        recipe->targets = gm_place_elements(ir, &conditional->loop, &conditional->target);
    return recipe->targets;
}

size_t gm_recipe_first_target(struct gm_ir *ir, struct gm_recipe *recipe)
{
    if (recipe->targets)
        return recipe->targets[0];
    const struct gm_loop cells = gm_recipe_cells(recipe);
    const struct gm_expr *first =
        gm_at_point(ir, gm_place_element(ir, &recipe->conditional->target), &cells, 0);
    return (size_t)(first->op == GM_CONSTANT ? first->value : gm_evaluate(ir, first));
}

const uint32_t *gm_recipe_without(struct gm_ir *ir, struct gm_recipe *recipe, size_t member)
{
    const struct gm_conditional *conditional = recipe->conditional;
    if (!recipe->without)
        recipe->without = GM_NEW(ir->arena, const uint32_t *, conditional->without.count);
    if (!recipe->without[member])
        recipe->without[member] =
            gm_place_elements(ir, &conditional->loop, &conditional->without.items[member]);
    return recipe->without[member];
}

struct gm_set gm_recipe_variables(struct gm_ir *ir, struct gm_recipe *recipe)
{
    if (!recipe->has_exprs) {
        recipe->has_exprs = true;
        gm_law_exprs(ir, recipe->conditional->law, &recipe->exprs);
        for (size_t i = 0; i < recipe->exprs.count; i++)
            recipe->variables =
                gm_set_union(ir->arena, recipe->variables, recipe->exprs.items[i]->variables);
    }
    return recipe->variables;
}

static size_t read_limit(const struct gm_recipe *recipe, const struct gm_graph_variable *of)
{
    const size_t elements = recipe->points * recipe->width + of->array->size;
    return MIN(FREE_READS + READS_FOR_EACH * elements, GM_MOST_LISTED);
}

struct gm_reads gm_recipe_reads(struct gm_ir *ir, struct gm_recipe *recipe,
                                const struct gm_graph_variable *of)
{
    for (size_t i = 0; i < recipe->reads.count; i++)
        if (recipe->reads.items[i].of == of)
            return recipe->reads.items[i].reads;
    gm_recipe_variables(ir, recipe);
    struct gm_exprs exprs = {0};
    for (size_t i = 0; i < recipe->exprs.count; i++)
        GM_PUSH(ir->arena, &exprs,
                gm_leave_out(ir, recipe->exprs.items[i], &recipe->conditional->left_out));
    const struct gm_reads reads =
        gm_reads_of(ir, &exprs, &recipe->conditional->loop, of->array, read_limit(recipe, of));
    GM_PUSH(ir->arena, &recipe->reads, (struct gm_known_reads){of, reads});
    return reads;
}

/* Lists are filled in two passes. The first counts the items of list i in `start[i + 2]`. After
 * this, the second places each at `start[i + 1]++`, which leaves `start` as it should be. */
static size_t make_room(size_t *start, size_t lists)
{
    for (size_t i = 0; i < lists; i++)
        start[i + 2] += start[i + 1];
    return start[lists + 1];
}

static void pass_over_cells(struct gm_ir *ir, struct gm_graph_variable *variable)
{
    for (size_t r = 0; r < variable->recipes.count; r++) {
        struct gm_recipe *recipe = variable->recipes.items[r];
        const uint32_t *targets = gm_recipe_targets(ir, recipe);
        for (uint32_t c = 0; c < recipe->points * recipe->width; c++) {
            if (variable->cells)
                variable->cells[variable->cell_start[targets[c] + 1]++] =
                    (struct gm_catalogue_cell){recipe, c};
            else
                variable->cell_start[targets[c] + 2]++;
        }
    }
}

struct gm_catalogue_cells gm_cells_of(struct gm_ir *ir, struct gm_graph_variable *variable,
                                      size_t element)
{
    if (!variable->cells) {
        variable->cell_start = GM_NEW(ir->arena, size_t, variable->array->size + 2);
        pass_over_cells(ir, variable);
        variable->cells = GM_NEW(ir->arena, struct gm_catalogue_cell,
                                 make_room(variable->cell_start, variable->array->size));
        pass_over_cells(ir, variable);
    }
    const size_t *start = variable->cell_start + element;
    return (struct gm_catalogue_cells){variable->cells + start[0], start[1] - start[0]};
}

const struct gm_catalogue_cell *gm_full_cell(struct gm_ir *ir, struct gm_graph_variable *variable,
                                             size_t element)
{
    const struct gm_catalogue_cells cells = gm_cells_of(ir, variable, element);
    for (size_t i = 0; i < cells.count; i++)
        if (cells.items[i].recipe->is_full)
            return &cells.items[i];
    return NULL;
}

static void add_neighbour(struct gm_catalogue *catalogue, GHashTable *pairs,
                          struct gm_graph_variable *from, struct gm_graph_variable *to)
{
    const size_t pair = from->array->id * catalogue->id_count + to->array->id;
    if (g_hash_table_add(pairs, GSIZE_TO_POINTER(pair)))
        GM_PUSH(catalogue->ir->arena, &from->links, (struct gm_links){.to = to});
}

void gm_find_neighbours(struct gm_catalogue *catalogue)
{
    if (catalogue->has_neighbours)
        return;
    catalogue->has_neighbours = true;
    GHashTable *pairs = g_hash_table_new(NULL, NULL);
    for (size_t v = 0; v < catalogue->model->variables.count; v++) {
        struct gm_graph_variable *reader = &catalogue->variables[v];
        for (size_t r = 0; r < reader->recipes.count; r++) {
            const struct gm_set read = gm_recipe_variables(catalogue->ir, reader->recipes.items[r]);
            for (uint32_t i = 0; i < read.count; i++) {
                struct gm_graph_variable *other = gm_variable_of(catalogue, read.id[i]);
                if (other) {
                    add_neighbour(catalogue, pairs, reader, other);
                    add_neighbour(catalogue, pairs, other, reader);
                }
            }
        }
    }
    g_hash_table_unref(pairs);
}

static bool makes_links(struct gm_ir *ir, const struct gm_recipe *recipe, uint32_t target)
{
    return recipe->is_full || !gm_full_cell(ir, recipe->variable, target);
}

static void link_recipe(struct gm_ir *ir, struct gm_links *links, struct gm_recipe *recipe,
                        const struct gm_graph_variable *of, bool is_backward)
{
    const uint32_t *targets = gm_recipe_targets(ir, recipe);
    struct gm_reads reads = {0};
    for (size_t c = 0; c < recipe->points * recipe->width; c++) {
        if (!makes_links(ir, recipe, targets[c]))
            continue;
        if (!reads.start)
            reads = gm_recipe_reads(ir, recipe, of);
        if (reads.is_dense ||
            reads.start[recipe->points] > read_limit(recipe, of) / recipe->width) {
            links->is_dense = true;
            return;
        }
        const size_t point = c / recipe->width;
        for (size_t i = reads.start[point]; i < reads.start[point + 1]; i++) {
            const size_t from = is_backward ? reads.element[i] : targets[c];
            if (links->element)
                links->element[links->start[from + 1]++] =
                    is_backward ? targets[c] : reads.element[i];
            else
                links->start[from + 2]++;
        }
    }
}

static void pass_over_links(struct gm_ir *ir, struct gm_graph_variable *from,
                            struct gm_links *links)
{
    for (int is_backward = 0; is_backward < 2; is_backward++) {
        const struct gm_graph_variable *reader = is_backward ? links->to : from;
        const struct gm_graph_variable *read = is_backward ? from : links->to;
        for (size_t r = 0; r < reader->recipes.count && !links->is_dense; r++)
            if (gm_set_has(gm_recipe_variables(ir, reader->recipes.items[r]), read->array->id))
                link_recipe(ir, links, reader->recipes.items[r], read, is_backward);
    }
}

void gm_list_links(struct gm_ir *ir, struct gm_graph_variable *from, struct gm_links *links)
{
    if (links->is_listed)
        return;
    links->is_listed = true;
    links->start = GM_NEW(ir->arena, size_t, from->array->size + 2);
    pass_over_links(ir, from, links);
    if (links->is_dense)
        return;
    links->element = GM_NEW(ir->arena, uint32_t, make_room(links->start, from->array->size));
    pass_over_links(ir, from, links);
}
