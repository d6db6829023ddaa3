/* --summarize: treats saved draws as a run's. There is no model to parse a list of elements
 * against, so they are picked by their names alone. */
#include "report/element_names.h"
#include "run/collector.h"
#include "run/truth.h"

#include <glib.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct picks GM_LIST(size_t);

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
    const size_t length = gm_stem_length(item);
    if (length != gm_stem_length(element) || strncmp(item, element, length) != 0)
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

/* Appends, once each, the numbers of the elements that a list such as "mu, m[2, 1:3], a[:, 1]"
 * names. False, having reported why, if one of its items names none. */
static bool pick_elements(const struct gm_run *run, const char *option, const char *list,
                          const struct gm_layout *layout, struct picks *picks)
{
    const struct gm_texts items = split_list(run->arena, list);
    bool *is_picked = GM_NEW(run->arena, bool, layout->element_count);
    for (size_t i = 0; i < items.count; i++) {
        bool is_found = false;
        for (size_t element = 0; element < layout->element_count; element++) {
            if (!names_element(items.items[i], layout->elements[element].name))
                continue;
            if (!is_picked[element])
                GM_PUSH(run->arena, picks, element);
            is_found = is_picked[element] = true;
        }
        if (!is_found)
            return gm_reject(run->diag, GM_NOWHERE, NULL,
                             "%s asks for '%s', which is not among the draws", option,
                             items.items[i]);
    }
    return true;
}

/* Hands the picked elements of each block to the next listener. */
struct filter {
    struct gm_listener base, *next;
    size_t width; /* of a saved draw */
    struct picks picks;
};

static bool take(struct gm_listener *self, struct gm_block block)
{
    const struct filter *filter = (struct filter *)self;
    const struct picks *picks = &filter->picks;
    g_autofree double *values = g_new(double, block.count * picks->count);
    for (size_t draw = 0; draw < block.count; draw++)
        for (size_t i = 0; i < picks->count; i++)
            values[draw * picks->count + i] = block.values[draw * filter->width + picks->items[i]];
    return filter->next->take(filter->next, (struct gm_block){block.chain, block.count, values});
}

/* Narrows the layout to what --monitor picks, and names the elements of --table among those. */
static bool choose_elements(const struct gm_run *run, struct gm_layout *layout, struct picks *picks,
                            struct gm_texts *table)
{
    const struct gm_settings *settings = &run->settings;
    if (settings->monitor) {
        if (!pick_elements(run, "--monitor", settings->monitor, layout, picks))
            return false;
        struct gm_element *elements = GM_NEW(run->arena, struct gm_element, picks->count);
        for (size_t i = 0; i < picks->count; i++)
            elements[i] = layout->elements[picks->items[i]];
        layout->elements = elements;
        layout->element_count = picks->count;
    }
    struct picks counted = {0};
    if (settings->table && !pick_elements(run, "--table", settings->table, layout, &counted))
        return false;
    for (size_t i = 0; i < counted.count; i++)
        GM_PUSH(run->arena, table, layout->elements[counted.items[i]].name);
    return true;
}

bool gm_mode_summarize(struct gm_run *run, const struct gm_saved *saved)
{
    struct gm_layout layout = saved->layout;
    const struct gm_provenance provenance = {.model = saved->paths.items[0],
                                             .first_chain = 1,
                                             .chains = layout.chains,
                                             .draws = layout.draws,
                                             .thin = 1};
    struct gm_collector collector;
    struct filter filter = {
        .base.take = take, .next = &collector.listener, .width = layout.element_count};
    struct gm_texts table = {0};
    if (!choose_elements(run, &layout, &filter.picks, &table) ||
        (run->settings.inputs.truth && !(run->truths = gm_read_truths(run, &layout))) ||
        !gm_collector_open(&collector, run, &layout, &provenance, &table, false))
        return false;
    const bool is_whole =
        gm_saved_read(saved, filter.picks.count ? &filter.base : filter.next, run->diag);
    const bool has_worked = gm_collector_close(&collector, is_whole ? GM_WHOLE : GM_PARTIAL) &&
                            gm_collector_present(&collector, provenance,
                                                 (struct gm_report_part){.move = GM_MOVE_TOGETHER});
    gm_collector_free(&collector);
    return has_worked;
}
