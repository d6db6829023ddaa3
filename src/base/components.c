/* Tarjan's (1972) search, with a stack of its own, since paths may be long. */
#include "base/components.h"

#include <stdbool.h>

#define OPEN UINT32_MAX

struct visit {
    uint32_t order, lowest; /* from 1 */
    size_t next_edge;
};

const uint32_t *gm_components(struct gm_arena *arena, const struct gm_numbers *edges_from,
                              size_t nodes, size_t *count)
{
    uint32_t *component = GM_NEW(arena, uint32_t, nodes), visited = 0;
    struct visit *visits = GM_NEW(arena, struct visit, nodes);
    struct gm_numbers path = {0}, open = {0};
    *count = 0;
    for (uint32_t root = 0; root < nodes; root++) {
        if (!visits[root].order)
            GM_PUSH(arena, &path, root);
        while (path.count) {
            const uint32_t node = path.items[path.count - 1];
            struct visit *visit = &visits[node];
            if (!visit->order) {
                visit->order = visit->lowest = ++visited;
                component[node] = OPEN;
                GM_PUSH(arena, &open, node);
            }
            if (visit->next_edge < edges_from[node].count) {
                const uint32_t next = edges_from[node].items[visit->next_edge];
                if (!visits[next].order) {
                    GM_PUSH(arena, &path, next);
                    continue;
                }
                visit->next_edge++;
                if (component[next] == OPEN && visits[next].lowest < visit->lowest)
                    visit->lowest = visits[next].lowest;
                continue;
            }
            path.count--;
            if (visit->lowest < visit->order)
                continue;
            while (component[node] == OPEN && open.count)
                component[open.items[--open.count]] = (uint32_t)*count;
            ++*count;
        }
    }
    return component;
}
