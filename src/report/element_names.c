#include "report/element_names.h"

#include "stats/warnings.h"

#include <stdlib.h>
#include <string.h>

size_t gm_stem_length(const char *name)
{
    return strcspn(name, "[");
}

struct gm_name_indices gm_indices_in(const char *name)
{
    struct gm_name_indices indices = {0};
    const char *at = name + gm_stem_length(name);
    for (char *end; indices.count < GM_MAX_RANK && *at == (indices.count ? ',' : '['); at = end)
        indices.items[indices.count++] = strtoul(at + 1, &end, 10);
    indices.is_closed = *at == ']';
    return indices;
}

size_t gm_array_end(const struct gm_element *elements, size_t count, size_t first)
{
    const char *name = elements[first].name;
    const size_t stem = gm_stem_length(name);
    size_t end = first + 1;
    while (name[stem] && end < count && !strncmp(elements[end].name, name, stem + 1))
        end++;
    return end;
}

const char *gm_label(struct gm_element element, struct gm_arena *arena)
{
    return element.level ? gm_format(arena, "%s %s", element.name, element.level) : element.name;
}

static size_t worst_of(const struct gm_summary *summary, size_t first, size_t end)
{
    size_t worst = end - 1;
    for (size_t element = first; summary && element < end; element++)
        if (gm_trouble(summary, element) > gm_trouble(summary, worst))
            worst = element;
    return worst;
}

struct gm_choices gm_shorten(const struct gm_element *elements, size_t count,
                             const struct gm_summary *summary, size_t longest,
                             struct gm_arena *arena)
{
    struct gm_choices choices = {0};
    for (size_t first = 0, end; first < count; first = end) {
        end = gm_array_end(elements, count, first);
        const size_t rest = end - first <= longest ? end : first + longest / 2;
        for (size_t element = first; element < rest; element++)
            GM_PUSH(arena, &choices, (struct gm_choice){element, 0});
        if (rest < end)
            GM_PUSH(arena, &choices,
                    (struct gm_choice){worst_of(summary, rest, end), end - rest - 1});
    }
    return choices;
}
