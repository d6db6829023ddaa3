#include "optimise/colour.h"

#include "optimise/evaluate.h"
#include "optimise/reads.h"

#include <glib.h>

enum { MOST_COLOURS = 64, MOST_READS_OF_A_POINT = 64, FEWEST_POINTS_OF_A_COLOUR = 4 };

/* Pairs of points of which one reads the other, listed under the later. */
struct link {
    uint32_t earlier, next; /* `next` counts from 1 */
    bool looks_back;        /* the later reads the earlier */
};

struct graph {
    uint32_t *first_link; /* by point; counts from 1 */
    GArray *links;
};

/* For each element, 1 + the point that writes it, or 0. */
static uint32_t *find_writers(struct gm_ir *ir, const struct gm_step *step,
                              const struct gm_array *variable)
{
    uint32_t *writer = g_new0(uint32_t, variable->size);
    for (size_t u = 0; u < step->updates.count; u++) {
        const struct gm_place *target = &step->updates.items[u].target;
        if (target->array != variable)
            continue;
        const double *element = gm_place_numbers(ir, target, &step->loop);
        const size_t in_slice = gm_loop_size(&target->slice);
        const size_t count = gm_loop_size(&step->loop) * in_slice;
        for (size_t i = 0; i < count; i++)
            writer[(size_t)element[i]] = (uint32_t)(i / in_slice + 1);
    }
    return writer;
}

static bool add_links(struct gm_ir *ir, const struct gm_step *step, const struct gm_array *variable,
                      struct graph *graph)
{
    struct gm_exprs values = {0};
    size_t written = 0;
    for (size_t u = 0; u < step->updates.count; u++) {
        const struct gm_update *update = &step->updates.items[u];
        written += gm_loop_size(&update->target.slice);
        if (gm_set_has(update->value->variables, variable->id))
            GM_PUSH(ir->arena, &values, update->value);
    }
    if (!values.count)
        return true;
    const size_t points = gm_loop_size(&step->loop);
    const struct gm_lists reads =
        gm_reads_of(ir, &values, &step->loop, variable, MOST_READS_OF_A_POINT * written * points);
    if (reads.is_dense)
        return false;
    uint32_t *writer = find_writers(ir, step, variable);
    for (uint32_t point = 0; point < points; point++)
        for (size_t r = reads.start[point]; r < reads.start[point + 1]; r++) {
            const uint32_t other = writer[reads.item[r]];
            if (!other || other - 1 == point)
                continue;
            uint32_t *first = &graph->first_link[MAX(point, other - 1)];
            const struct link link = {MIN(point, other - 1), *first, other - 1 < point};
            g_array_append_val(graph->links, link);
            *first = graph->links->len;
        }
    g_free(writer);
    return true;
}

/* Full conditionals read each other both ways. A point that is read by one that it does not read is
 * part of a recursion, whose result depends on the order. */
static bool is_mutual(struct gm_arena *arena, const struct graph *graph, size_t points)
{
    enum { BACK = 1, FORTH = 2 };
    uint8_t *ways = GM_NEW(arena, uint8_t, points);
    const struct link *links = &g_array_index(graph->links, struct link, 0);
    for (size_t point = 0; point < points; point++) {
        const uint32_t first = graph->first_link[point];
        for (uint32_t at = first; at; at = links[at - 1].next)
            ways[links[at - 1].earlier] = 0;
        for (uint32_t at = first; at; at = links[at - 1].next)
            ways[links[at - 1].earlier] |= links[at - 1].looks_back ? BACK : FORTH;
        for (uint32_t at = first; at; at = links[at - 1].next)
            if (ways[links[at - 1].earlier] != (BACK | FORTH))
                return false;
    }
    return true;
}

/* Each point takes the first colour that no earlier neighbour has. */
static struct gm_colouring colour_greedily(struct gm_arena *arena, const struct graph *graph,
                                           size_t points)
{
    uint8_t *colour = GM_NEW(arena, uint8_t, points);
    size_t *start = GM_NEW(arena, size_t, MOST_COLOURS + 2), colours = 0;
    for (size_t point = 0; point < points; point++) {
        uint64_t taken = 0;
        for (uint32_t at = graph->first_link[point]; at;) {
            const struct link *link = &g_array_index(graph->links, struct link, at - 1);
            taken |= UINT64_C(1) << colour[link->earlier];
            at = link->next;
        }
        if (taken == UINT64_MAX)
            return (struct gm_colouring){0};
        colour[point] = (uint8_t)__builtin_ctzll(~taken);
        start[colour[point] + 2]++;
        colours = MAX(colours, colour[point] + (size_t)1);
    }
    if (colours * FEWEST_POINTS_OF_A_COLOUR > points)
        return (struct gm_colouring){0};
    uint32_t *sorted = GM_NEW(arena, uint32_t, gm_lists_make_room(start, colours));
    for (uint32_t point = 0; point < points; point++)
        sorted[start[colour[point] + 1]++] = point;
    return (struct gm_colouring){colours, start, sorted};
}

struct gm_colouring gm_colour(struct gm_ir *ir, const struct gm_step *step, struct gm_set writes)
{
    const size_t points = gm_loop_size(&step->loop);
    struct graph graph = {g_new0(uint32_t, points), g_array_new(false, false, sizeof(struct link))};
    bool is_sparse = true;
    for (uint32_t i = 0; is_sparse && i < writes.count; i++)
        is_sparse = add_links(ir, step, ir->arrays.items[writes.id[i]], &graph);

    struct gm_colouring colouring = {.colours = is_sparse && !graph.links->len};
    if (is_sparse && graph.links->len && !step->in_order && is_mutual(ir->arena, &graph, points))
        colouring = colour_greedily(ir->arena, &graph, points);
    g_array_free(graph.links, true);
    g_free(graph.first_link);
    return colouring;
}
