#include "run/describe.h"

#include "report/remarks.h"

#include <string.h>

/* The texts that the element's indices stand for, or NULL. */
static const char *level_of(const struct gm_model *model, const struct gm_column *column)
{
    const char *text = NULL;
    size_t indices[GM_MAX_RANK];
    const int rank =
        model->levels.count ? gm_element_indices(column->array, column->element, indices) : 0;
    for (int d = 0; d < rank; d++) {
        const struct gm_levels *levels = gm_model_levels(model, column->array, d);
        const char *name = levels ? levels->names[indices[d] - 1] : NULL;
        if (name)
            text = text ? gm_format(model->ir->arena, "%s, %s", text, name) : name;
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

struct gm_provenance gm_provenance_of(const struct gm_run *run, const char *schedule)
{
    const struct gm_settings *settings = &run->settings;
    const struct gm_model *model = run->model;
    struct gm_set_value *values =
        GM_NEW(run->arena, struct gm_set_value, settings->inputs.sets.count);
    for (size_t i = 0; i < settings->inputs.sets.count; i++) {
        const char *text = settings->inputs.sets.items[i];
        const size_t name_length = strcspn(text, "=");
        values[i] = (struct gm_set_value){gm_arena_text(run->arena, text, name_length),
                                          text + name_length + 1};
    }
    return (struct gm_provenance){.model = model->source->name,
                                  .schedule = schedule,
                                  .seed = settings->seed,
                                  .first_chain = settings->first_chain,
                                  .chains = settings->chains,
                                  .draws = settings->draws,
                                  .burnin = settings->burnin,
                                  .thin = settings->thin,
                                  .settings = values,
                                  .setting_count = settings->inputs.sets.count,
                                  .levels = model->levels.items,
                                  .levels_count = model->levels.count};
}

void gm_give_results(const struct gm_run *run, const struct gm_results *results)
{
    gm_print_results(run->streams.results, run->settings.summary_format, results);
    if (run->settings.summary_format != GM_FORMAT_CSV)
        return;
    fflush(run->streams.results);
    const struct gm_texts remarks = gm_run_remarks(results->run, run->arena);
    for (size_t i = 0; i < remarks.count; i++)
        gm_note(run->diag, GM_NOWHERE, "%s", remarks.items[i]);
}
