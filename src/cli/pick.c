#include "cli/pick.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Splits at the commas outside brackets, and drops the spaces. */
static struct gm_texts split_list(struct gm_arena *arena, const char *list)
{
    struct gm_texts items = {0};
    char *out = GM_NEW(arena, char, strlen(list) + 1);
    bool is_in_brackets = false;
    GM_PUSH(arena, &items, out);
    for (const char *at = list; *at; at++) {
        is_in_brackets = *at == '[' || (is_in_brackets && *at != ']');
        if (*at == ',' && !is_in_brackets)
            GM_PUSH(arena, &items, ++out);
        else if (*at != ' ')
            *out++ = *at;
    }
    return items;
}

/* Reads a number and moves past it; gives `otherwise` if there is none. */
static long read_index(const char **text, long otherwise)
{
    char *end;
    const long index = strtol(*text, &end, 10);
    const bool is_absent = end == *text;
    *text = end;
    return is_absent ? otherwise : index;
}

static bool names_element(const char *item, const char *element)
{
    const size_t length = strcspn(item, "[");
    if (length != strcspn(element, "[") || strncmp(item, element, length) != 0)
        return false;
    item += length;
    element += length;
    if (!*item)
        return true;
    while (*item == *element && (*item == '[' || *item == ',')) {
        item++;
        element++;
        const long index = read_index(&element, 0), first = read_index(&item, 0);
        long last = first;
        if (*item == ':') {
            item++;
            last = read_index(&item, LONG_MAX);
        }
        if (index < first || index > last)
            return false;
    }
    return !strcmp(item, element);
}

bool gm_pick_elements(const struct gm_command *command, const char *option, const char *list,
                      const struct gm_layout *layout, struct gm_picks *picks)
{
    const struct gm_texts items = split_list(command->arena, list);
    bool *is_picked = GM_NEW(command->arena, bool, layout->element_count);
    for (size_t i = 0; i < items.count; i++) {
        bool is_found = false;
        for (size_t element = 0; element < layout->element_count; element++) {
            if (!names_element(items.items[i], layout->elements[element].name))
                continue;
            if (!is_picked[element])
                GM_PUSH(command->arena, picks, element);
            is_found = is_picked[element] = true;
        }
        if (!is_found) {
            gm_error(command->diag, GM_NOWHERE, "%s asks for '%s', which is not among the draws",
                     option, items.items[i]);
            return false;
        }
    }
    return true;
}
