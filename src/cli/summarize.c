/* --summarize */
#include "cli/collector.h"
#include "cli/modes.h"

#include "output/saved.h"

#include <string.h>

/* Splits "x, m[1, 2]" at the commas outside brackets, and drops the spaces. */
static struct gm_texts split_names(struct gm_arena *arena, const char *list)
{
    struct gm_texts names = {0};
    char *out = GM_NEW(arena, char, strlen(list) + 1);
    bool is_in_brackets = false;
    GM_PUSH(arena, &names, out);
    for (const char *at = list; *at; at++) {
        is_in_brackets = *at == '[' || (is_in_brackets && *at != ']');
        if (*at == ',' && !is_in_brackets)
            GM_PUSH(arena, &names, ++out);
        else if (*at != ' ')
            *out++ = *at;
    }
    return names;
}

static bool take(void *context, struct gm_block block)
{
    struct gm_listener *listener = context;
    return listener->take(listener, block.chain, block.count, block.values);
}

bool gm_mode_summarize(struct gm_command *command)
{
    const struct gm_options *options = &command->options;
    const struct gm_saved *saved =
        gm_saved_open(options->files.items, options->files.count, command->arena, command->diag);
    if (!saved)
        return false;
    const struct gm_layout *layout = gm_saved_layout(saved);
    const struct gm_run run = {.model = options->files.items[0],
                               .first_chain = 1,
                               .chains = layout->chains,
                               .draws = layout->draws,
                               .thin = 1};
    const struct gm_texts table =
        options->table ? split_names(command->arena, options->table) : (struct gm_texts){0};
    struct gm_collector collector;
    if (!gm_collector_open(&collector, command, layout, &run, &table))
        return false;
    const bool is_whole =
        gm_saved_read(saved, (struct gm_block_taker){take, &collector.listener}, command->diag);
    const bool has_worked =
        gm_collector_close(&collector, is_whole ? GM_END_WHOLE : GM_END_PARTIAL) &&
        gm_collector_present(&collector, run, (struct gm_report_part){.move = GM_MOVE_TOGETHER});
    gm_collector_free(&collector);
    return has_worked;
}
