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

bool gm_run_load(struct gm_run *run, const struct gm_source *source)
{
    const struct gm_settings *settings = &run->settings;
    const struct gm_bugs_options options = {settings->seed, settings->monitor};
    run->model = gm_is_bugs(source)
                     ? gm_bugs_build(run->arena, source, &settings->inputs, options, run->diag)
                     : gm_model_build(run->arena, source, &settings->inputs, run->diag);
    return run->model;
}

bool gm_run_load_file(struct gm_run *run, const char *path)
{
    const struct gm_source *source =
        gm_source_read(run->arena, path, GM_MAX_MODEL_BYTES, GM_NOWHERE, run->diag);
    return source && gm_run_load(run, source);
}
