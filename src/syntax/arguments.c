#include "syntax/arguments.h"

#include <string.h>

bool gm_match_arguments(struct gm_spelling spelling, const struct gm_node *call,
                        const struct gm_node *arguments[GM_MAX_PARAMS])
{
    const struct gm_nodes *given = &call->parts;
    size_t next = 0;
    for (int p = 0; p < gm_param_count(spelling); p++) {
        const struct gm_node *argument = NULL;
        for (size_t i = 0; i < given->count; i++)
            if (given->items[i]->kind == GM_NODE_NAMED &&
                !strcmp(given->items[i]->name, spelling.params[p].name))
                argument = given->items[i]->parts.items[0];
        for (; !argument && !spelling.params[p].must_be_named && next < given->count; next++)
            if (given->items[next]->kind != GM_NODE_NAMED)
                argument = given->items[next];
        if (!argument)
            return false;
        arguments[p] = argument;
    }
    return given->count == (size_t)gm_param_count(spelling);
}
