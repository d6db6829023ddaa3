#include "graph/graph.h"

#include "optimise/evaluate.h"

#include <glib.h>
#include <stdlib.h>

/* gm_read_limit() allows this many reads for each element on either side, and this many more. */
enum { READS_FOR_EACH = 32, FREE_READS = 1 << 22 };

struct listed_reads {
    struct gm_lists reads;
    size_t limit; /* under which they were listed; 0 if they are not yet */
};

/* All but `line` is worked out on demand. */
struct gm_conditional_facts {
    size_t line;
    const uint32_t *targets, **without;
    const struct gm_law *law;
    struct gm_set variables;
    struct listed_reads *reads; /* one for each of `variables` and a spare; NULL until those are */
};

static struct gm_conditional_facts *facts_of(const struct gm_graph *graph,
                                             const struct gm_conditional *conditional)
{
    return &graph->facts[conditional - graph->model->conditionals.items];
}

static size_t count_unobserved(const struct gm_variable *variable)
{
    size_t count = variable->array->size;
    for (size_t e = 0; variable->is_observed && e < variable->array->size; e++)
        count -= variable->is_observed[e];
    return count;
}

struct gm_graph *gm_graph_new(const struct gm_model *model)
{
    struct gm_arena *arena = model->ir->arena;
    struct gm_graph *graph = GM_NEW(arena, struct gm_graph, 1);
    *graph = (struct gm_graph){
        .model = model,
        .ir = model->ir,
        .vertices = GM_NEW(arena, struct gm_vertex, model->ir->arrays.count),
        .id_count = model->ir->arrays.count,
        .facts = GM_NEW(arena, struct gm_conditional_facts, model->conditionals.count)};
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_variable *variable = &model->variables.items[v];
        *gm_vertex_of(graph, variable->array) =
            (struct gm_vertex){.variable = variable, .unobserved = count_unobserved(variable)};
    }
    for (size_t c = 0, line = 1, at = 0; c < model->conditionals.count; c++) {
        const struct gm_conditional *conditional = &model->conditionals.items[c];
        while (at < conditional->span.begin)
            line += model->source->text[at++] == '\n';
        graph->facts[c].line = line;
        struct gm_vertex *vertex = gm_vertex_of(graph, conditional->target.array);
        if (gm_target_count(conditional))
            GM_PUSH(arena, &vertex->conditionals, conditional);
    }
    return graph;
}

/* Conditionals */

struct gm_loop gm_target_loop(const struct gm_conditional *conditional)
{
    return gm_loop_join(&conditional->loop, &conditional->target.slice);
}

const uint32_t *gm_targets(struct gm_graph *graph, const struct gm_conditional *conditional)
{
    struct gm_conditional_facts *facts = facts_of(graph, conditional);
    if (!facts->targets)
        facts->targets = gm_place_elements(graph->ir, &conditional->target, &conditional->loop);
    return facts->targets;
}

size_t gm_first_target(struct gm_graph *graph, const struct gm_conditional *conditional)
{
    const uint32_t *targets = facts_of(graph, conditional)->targets;
    if (targets)
        return targets[0];
    struct gm_ir *ir = graph->ir;
    const struct gm_loop loop = gm_target_loop(conditional);
    const struct gm_expr *element = gm_place_element(ir, &conditional->target);
    return (size_t)gm_evaluate(ir, gm_at_point(ir, element, &loop, 0));
}

const uint32_t *gm_without_elements(struct gm_graph *graph,
                                    const struct gm_conditional *conditional, size_t member)
{
    struct gm_conditional_facts *facts = facts_of(graph, conditional);
    if (!facts->without)
        facts->without = GM_NEW(graph->ir->arena, const uint32_t *, conditional->without.count);
    if (!facts->without[member])
        facts->without[member] =
            gm_place_elements(graph->ir, &conditional->without.items[member], &conditional->loop);
    return facts->without[member];
}

size_t gm_conditional_line(const struct gm_graph *graph, const struct gm_conditional *conditional)
{
    return facts_of(graph, conditional)->line;
}

const struct gm_law *gm_conditional_law(struct gm_graph *graph,
                                        const struct gm_conditional *conditional)
{
    struct gm_conditional_facts *facts = facts_of(graph, conditional);
    if (!facts->law)
        facts->law = gm_law_leave_out(graph->ir, conditional->law, &conditional->left_out);
    return facts->law;
}

struct gm_set gm_variables_read(struct gm_graph *graph, const struct gm_conditional *conditional)
{
    struct gm_conditional_facts *facts = facts_of(graph, conditional);
    if (!facts->reads) {
        struct gm_arena *arena = graph->ir->arena;
        struct gm_exprs exprs = {0};
        gm_law_exprs(graph->ir, conditional->law, &exprs);
        for (size_t i = 0; i < exprs.count; i++)
            facts->variables = gm_set_union(arena, facts->variables, exprs.items[i]->variables);
        facts->reads = GM_NEW(arena, struct listed_reads, facts->variables.count + 1);
    }
    return facts->variables;
}

const struct gm_lists *gm_conditional_reads(struct gm_graph *graph,
                                            const struct gm_conditional *conditional,
                                            const struct gm_array *variable, size_t limit)
{
    /* The variables that it does not read share the spare list, which comes out empty. */
    const struct gm_set read = gm_variables_read(graph, conditional);
    const uint32_t *found = read.count ? bsearch(&variable->id, read.id, read.count,
                                                 sizeof *read.id, gm_compare_elements)
                                       : NULL;
    struct listed_reads *listed =
        &facts_of(graph, conditional)->reads[found ? (size_t)(found - read.id) : read.count];
    if (listed->limit == 0 || (listed->reads.is_dense && listed->limit < limit)) {
        struct gm_exprs exprs = {0};
        gm_law_exprs(graph->ir, gm_conditional_law(graph, conditional), &exprs);
        listed->reads = gm_reads_of(graph->ir, &exprs, &conditional->loop, variable, limit);
        listed->limit = limit;
        graph->read_listings++;
    }
    return &listed->reads;
}

size_t gm_read_limit(const struct gm_conditional *conditional, const struct gm_array *variable)
{
    const size_t elements = gm_target_count(conditional) + variable->size;
    return MIN(FREE_READS + READS_FOR_EACH * elements, GM_MOST_LISTED);
}

/* Elements */

static void pass_over_drawers(struct gm_graph *graph, struct gm_vertex *vertex)
{
    for (size_t c = 0; c < vertex->conditionals.count; c++) {
        const struct gm_conditional *conditional = vertex->conditionals.items[c];
        const uint32_t *targets = gm_targets(graph, conditional);
        for (uint32_t t = 0; t < gm_target_count(conditional); t++) {
            if (vertex->drawers)
                vertex->drawers[vertex->drawer_start[targets[t] + 1]++] =
                    (struct gm_drawer){conditional, t / (uint32_t)conditional->width, t};
            else
                vertex->drawer_start[targets[t] + 2]++;
        }
    }
}

struct gm_drawers gm_drawers_of(struct gm_graph *graph, struct gm_state_element element)
{
    if (!gm_is_variable(graph, element.array->id))
        return (struct gm_drawers){0};
    struct gm_vertex *vertex = gm_vertex_of(graph, element.array);
    if (!vertex->drawers) {
        const size_t size = element.array->size;
        vertex->drawer_start = GM_NEW(graph->ir->arena, size_t, size + 2);
        pass_over_drawers(graph, vertex);
        vertex->drawers = GM_NEW(graph->ir->arena, struct gm_drawer,
                                 gm_lists_make_room(vertex->drawer_start, size));
        pass_over_drawers(graph, vertex);
    }
    const size_t *start = vertex->drawer_start + element.number;
    return (struct gm_drawers){vertex->drawers + start[0], start[1] - start[0]};
}

const struct gm_drawer *gm_full_drawer(struct gm_graph *graph, struct gm_state_element element)
{
    const struct gm_drawers drawers = gm_drawers_of(graph, element);
    for (size_t i = 0; i < drawers.count; i++)
        if (gm_is_full_conditional(drawers.items[i].conditional))
            return &drawers.items[i];
    return NULL;
}

/* Markov blankets */

static void add_neighbour(struct gm_graph *graph, GHashTable *pairs, uint32_t from, uint32_t to)
{
    if (g_hash_table_add(pairs, GSIZE_TO_POINTER(from * graph->id_count + to)))
        GM_PUSH(graph->ir->arena, &graph->vertices[from].neighbours,
                (struct gm_neighbour){.array = graph->ir->arrays.items[to]});
}

static void find_neighbours(struct gm_graph *graph)
{
    g_autoptr(GHashTable) pairs = g_hash_table_new(NULL, NULL);
    for (size_t v = 0; v < graph->model->variables.count; v++) {
        const uint32_t reader = graph->model->variables.items[v].array->id;
        const struct gm_vertex *vertex = &graph->vertices[reader];
        for (size_t c = 0; c < vertex->conditionals.count; c++) {
            const struct gm_set read = gm_variables_read(graph, vertex->conditionals.items[c]);
            for (uint32_t i = 0; i < read.count; i++) {
                if (gm_is_variable(graph, read.id[i])) {
                    add_neighbour(graph, pairs, reader, read.id[i]);
                    add_neighbour(graph, pairs, read.id[i], reader);
                }
            }
        }
    }
    graph->has_neighbours = true;
}

struct gm_neighbours gm_neighbours_of(struct gm_graph *graph, const struct gm_array *variable)
{
    if (!graph->has_neighbours)
        find_neighbours(graph);
    return gm_vertex_of(graph, variable)->neighbours;
}

/* One pass over the links that a conditional makes by reading `variable`. They are listed under its
 * targets or, if `is_backward`, under what it reads. False if there are too many. */
static bool link_reads(struct gm_graph *graph, const struct gm_conditional *conditional,
                       const struct gm_array *variable, bool is_backward, size_t *start,
                       uint32_t *linked)
{
    const uint32_t *targets = gm_targets(graph, conditional);
    const size_t limit = gm_read_limit(conditional, variable);
    const struct gm_lists *reads = NULL;
    for (size_t t = 0; t < gm_target_count(conditional); t++) {
        if (!gm_is_full_conditional(conditional) &&
            gm_full_drawer(graph, (struct gm_state_element){conditional->target.array, targets[t]}))
            continue;
        if (!reads)
            reads = gm_conditional_reads(graph, conditional, variable, limit);
        if (reads->is_dense || reads->start[conditional->points] > limit / conditional->width)
            return false;
        const size_t point = t / conditional->width;
        for (size_t i = reads->start[point]; i < reads->start[point + 1]; i++) {
            const size_t from = is_backward ? reads->item[i] : targets[t];
            if (linked)
                linked[start[from + 1]++] = is_backward ? targets[t] : reads->item[i];
            else
                start[from + 2]++;
        }
    }
    return true;
}

static bool pass_over_links(struct gm_graph *graph, const struct gm_array *from,
                            const struct gm_array *to, size_t *start, uint32_t *linked)
{
    for (int is_backward = 0; is_backward < 2; is_backward++) {
        const struct gm_vertex *reader = gm_vertex_of(graph, is_backward ? to : from);
        const struct gm_array *read = is_backward ? from : to;
        for (size_t c = 0; c < reader->conditionals.count; c++) {
            const struct gm_conditional *conditional = reader->conditionals.items[c];
            if (gm_set_has(gm_variables_read(graph, conditional), read->id) &&
                !link_reads(graph, conditional, read, is_backward, start, linked))
                return false;
        }
    }
    return true;
}

const struct gm_lists *gm_links_to(struct gm_graph *graph, const struct gm_array *variable,
                                   struct gm_neighbour *neighbour)
{
    if (neighbour->is_listed)
        return &neighbour->links;
    neighbour->is_listed = true;
    size_t *start = GM_NEW(graph->ir->arena, size_t, variable->size + 2);
    neighbour->links.is_dense = !pass_over_links(graph, variable, neighbour->array, start, NULL);
    if (!neighbour->links.is_dense) {
        uint32_t *linked =
            GM_NEW(graph->ir->arena, uint32_t, gm_lists_make_room(start, variable->size));
        pass_over_links(graph, variable, neighbour->array, start, linked);
        neighbour->links = (struct gm_lists){.start = start, .item = linked};
    }
    return &neighbour->links;
}
