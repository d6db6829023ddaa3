#include "cli/describe.h"

#include <string.h>

/* The texts that the element's indices stand for, or NULL. */
static const char *level_of(const struct gm_model *model, const struct gm_column *column)
{
    const char *text = NULL;
    size_t rest = column->element;
    for (int d = column->array->rank; model->levels.count && d-- > 0;) {
        const struct gm_levels *levels = gm_model_levels(model, column->array, d);
        const size_t index = rest % column->array->extent[d];
        rest /= column->array->extent[d];
        if (levels && index < levels->count)
            text = text ? gm_format(model->ir->arena, "%s, %s", levels->names[index], text)
                        : levels->names[index];
    }
    return text;
}

const struct gm_element *gm_describe_columns(const struct gm_model *model,
                                             const struct gm_columns *columns)
{
    struct gm_arena *arena = model->ir->arena;
    struct gm_element *elements = GM_NEW(arena, struct gm_element, columns->count);
    for (size_t i = 0; i < columns->count; i++) {
        const struct gm_column *column = &columns->items[i];
        elements[i] = (struct gm_element){gm_element_name(arena, column->array, column->element),
                                          level_of(model, column)};
    }
    return elements;
}

struct gm_run gm_describe_run(const struct gm_command *command, const char *schedule)
{
    const struct gm_options *options = &command->options;
    const struct gm_model *model = command->model;
    struct gm_run_setting *settings =
        GM_NEW(command->arena, struct gm_run_setting, options->inputs.sets.count);
    for (size_t i = 0; i < options->inputs.sets.count; i++) {
        const char *text = options->inputs.sets.items[i];
        const size_t name_length = strcspn(text, "=");
        settings[i] = (struct gm_run_setting){gm_arena_text(command->arena, text, name_length),
                                              text + name_length + 1};
    }
    struct gm_run_levels *levels =
        GM_NEW(command->arena, struct gm_run_levels, model->levels.count);
    for (size_t i = 0; i < model->levels.count; i++) {
        const struct gm_levels *column = model->levels.items[i];
        levels[i] = (struct gm_run_levels){column->column, column->names, column->count};
    }
    return (struct gm_run){.model = model->source->name,
                           .schedule = schedule,
                           .seed = options->seed,
                           .first_chain = options->first_chain,
                           .chains = options->chains,
                           .draws = options->draws,
                           .burnin = options->burnin,
                           .thin = options->thin,
                           .settings = settings,
                           .setting_count = options->inputs.sets.count,
                           .levels = levels,
                           .levels_count = model->levels.count};
}
