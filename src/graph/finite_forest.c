#include "graph/finite_forest.h"

#include <glib.h>

/* NULL if its elements cannot be linked to each other. */
static const struct gm_lists *own_links(struct gm_graph *graph, const struct gm_array *variable)
{
    const struct gm_neighbours neighbours = gm_neighbours_of(graph, variable);
    for (size_t n = 0; n < neighbours.count; n++)
        if (neighbours.items[n].array == variable)
            return gm_links_to(graph, variable, &neighbours.items[n]);
    return NULL;
}

static uint32_t root_of(uint32_t *above, uint32_t element)
{
    while (above[element] != element)
        element = above[element] = above[above[element]];
    return element;
}

bool gm_is_finite_forest(struct gm_graph *graph, const struct gm_array *variable)
{
    const struct gm_lists *links = gm_is_bounded_int(variable) ? own_links(graph, variable) : NULL;
    if (!links || links->is_dense)
        return false;
    g_autofree uint32_t *above = g_new(uint32_t, variable->size);
    /* 1 + the last element whose link to this one was met, since links repeat. */
    g_autofree uint32_t *met_by = g_new0(uint32_t, variable->size);
    bool has_link = false;
    for (uint32_t e = 0; e < variable->size; e++) {
        above[e] = e;
        if (gm_is_observed(graph, (struct gm_state_element){variable, e}))
            continue;
        const struct gm_drawer *drawer =
            gm_full_drawer(graph, (struct gm_state_element){variable, e});
        if (!drawer || drawer->conditional->law->rank > 0)
            return false;
        for (size_t i = links->start[e]; i < links->start[e + 1]; i++) {
            const uint32_t other = links->item[i];
            if (other > e || met_by[other] == e + 1 ||
                gm_is_observed(graph, (struct gm_state_element){variable, other}))
                continue;
            met_by[other] = e + 1;
            const uint32_t root = root_of(above, other);
            if (root == e)
                return false;
            above[root] = e;
            has_link = true;
        }
    }
    return has_link;
}
