#include "run/run.h"

#include "bugs/bugs.h"

struct gm_settings gm_default_settings(void)
{
    static const double percents[] = {2.5, 50, 97.5};
    return (struct gm_settings){.seed = 1,
                                .draws = 10000,
                                .burnin = 1000,
                                .thin = 1,
                                .chains = 4,
                                .first_chain = 1,
                                .threads = 1,
                                .has_summary = true,
                                .percents = {percents, GM_COUNT(percents)}};
}

/* The steps that the options name, for which the model may have to derive conditionals. */
static struct gm_texts asked_schedules(const struct gm_run *run)
{
    const struct gm_schedule_request *request = &run->settings.schedule;
    struct gm_texts all = {0};
    const char *changes = NULL;
    for (size_t i = 0; i < request->collapses.count + request->blocks.count; i++) {
        const bool collapses = i < request->collapses.count;
        changes = gm_format(run->arena, "%s%s%s(%s)", i ? changes : "", i ? ", " : "",
                            collapses ? "collapse" : "block",
                            collapses ? request->collapses.items[i]
                                      : request->blocks.items[i - request->collapses.count]);
    }
    for (size_t i = 0; i < run->settings.compared.count; i++)
        GM_PUSH(run->arena, &all, run->settings.compared.items[i]);
    if (changes)
        GM_PUSH(run->arena, &all, changes);
    if (request->schedule)
        GM_PUSH(run->arena, &all, request->schedule);
    return all;
}

bool gm_run_load(struct gm_run *run, const struct gm_source *source)
{
    const struct gm_settings *settings = &run->settings;
    const struct gm_bugs_options options = {settings->seed, settings->monitor};
    struct gm_model_inputs inputs = settings->inputs;
    inputs.schedules = asked_schedules(run);
    run->model = gm_is_bugs(source) ? gm_bugs_build(run->arena, source, &inputs, options, run->diag)
                                    : gm_model_build(run->arena, source, &inputs, run->diag);
    return run->model;
}

bool gm_run_load_file(struct gm_run *run, const char *path)
{
    const struct gm_source *source =
        gm_source_read(run->arena, path, GM_MAX_MODEL_BYTES, GM_NOWHERE, run->diag);
    return source && gm_run_load(run, source);
}
