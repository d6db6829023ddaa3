/* --summarize */
#include "cli/collector.h"
#include "cli/modes.h"
#include "cli/paths.h"
#include "cli/pick.h"

#include "draws/saved.h"

#include <glib.h>

/* Hands the chosen elements of each block to a listener. */
struct sieve {
    struct gm_listener *listener;
    size_t width; /* of a saved draw */
    struct gm_picks picks;
};

static bool take(void *context, struct gm_block block)
{
    const struct sieve *sieve = context;
    const struct gm_picks *picks = &sieve->picks;
    if (picks->count == 0)
        return sieve->listener->take(sieve->listener, block.chain, block.count, block.values);
    g_autofree double *values = g_new(double, block.count * picks->count);
    for (size_t draw = 0; draw < block.count; draw++)
        for (size_t i = 0; i < picks->count; i++)
            values[draw * picks->count + i] = block.values[draw * sieve->width + picks->items[i]];
    return sieve->listener->take(sieve->listener, block.chain, block.count, values);
}

/* Narrows the layout to what --monitor picks, and names the elements of --table among those. */
static bool choose_elements(const struct gm_command *command, struct gm_layout *layout,
                            struct gm_picks *picks, struct gm_texts *table)
{
    const struct gm_options *options = &command->options;
    if (options->monitor) {
        if (!gm_pick_elements(command, "--monitor", options->monitor, layout, picks))
            return false;
        struct gm_element *elements = GM_NEW(command->arena, struct gm_element, picks->count);
        for (size_t i = 0; i < picks->count; i++)
            elements[i] = layout->elements[picks->items[i]];
        layout->elements = elements;
        layout->element_count = picks->count;
    }
    struct gm_picks counted = {0};
    if (options->table && !gm_pick_elements(command, "--table", options->table, layout, &counted))
        return false;
    for (size_t i = 0; i < counted.count; i++)
        GM_PUSH(command->arena, table, layout->elements[counted.items[i]].name);
    return true;
}

bool gm_mode_summarize(struct gm_command *command)
{
    const struct gm_options *options = &command->options;
    const struct gm_saved *saved =
        gm_saved_open(options->files.items, options->files.count, command->arena, command->diag);
    if (!saved)
        return false;
    struct gm_layout layout = *gm_saved_layout(saved);
    const struct gm_run run = {.model = options->files.items[0],
                               .first_chain = 1,
                               .chains = layout.chains,
                               .draws = layout.draws,
                               .thin = 1};
    struct gm_collector collector;
    struct sieve sieve = {.listener = &collector.listener, .width = layout.element_count};
    struct gm_texts table = {0};
    struct gm_texts read = {0};
    read.items = gm_saved_paths(saved, command->arena, &read.count);
    if (!gm_spares_files(command, &read, layout.chains) ||
        !choose_elements(command, &layout, &sieve.picks, &table) ||
        !gm_collector_open(&collector, command, &layout, &run, &table))
        return false;
    const bool is_whole =
        gm_saved_read(saved, (struct gm_block_taker){take, &sieve}, command->diag);
    const bool has_worked =
        gm_collector_close(&collector, is_whole ? GM_END_WHOLE : GM_END_PARTIAL) &&
        gm_collector_present(&collector, run, (struct gm_report_part){.move = GM_MOVE_TOGETHER});
    gm_collector_free(&collector);
    return has_worked;
}
