/* --exact: solves for the stationary distribution, and gives its moments or its table. */
#include "run/describe.h"
#include "run/sampler.h"

#include "exact/exact.h"

static struct gm_solution solution_of(struct gm_arena *arena, const struct gm_exact *exact,
                                      const struct gm_element *elements)
{
    const size_t count = exact->elements.count;
    double *means = GM_NEW(arena, double, count), *sds = GM_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        means[i] = exact->elements.items[i].mean;
        sds[i] = exact->elements.items[i].sd;
    }
    return (struct gm_solution){elements, means, sds, count, exact->rate};
}

static struct gm_table table_of(struct gm_arena *arena, const struct gm_exact *exact,
                                const struct gm_element *elements)
{
    struct gm_table_row *rows = GM_NEW(arena, struct gm_table_row, exact->table.count);
    for (size_t i = 0; i < exact->table.count; i++)
        rows[i] =
            (struct gm_table_row){exact->table.items[i].values, exact->table.items[i].probability};
    return (struct gm_table){elements, exact->elements.count, rows, exact->table.count};
}

bool gm_mode_exact(struct gm_run *run)
{
    const struct gm_settings *settings = &run->settings;
    const struct gm_model *model = run->model;
    const struct gm_schedule *schedule = gm_schedule_build(model, &settings->schedule, run->diag);
    struct gm_monitors monitors = {0};
    if (!schedule || !gm_choose_monitors(run, schedule, run->diag, &monitors, NULL) ||
        !gm_passes_quick_check(run, gm_sweep_plan_new(model, schedule)))
        return false;
    const struct gm_exact_request request = {.monitors = &monitors, .wants_table = settings->table};
    const struct gm_exact *exact = gm_exact_solve(model, schedule, &request, run->diag);
    if (!exact || model->ir->has_refused)
        return false;
    if (!settings->has_summary)
        return true;

    const struct gm_columns columns = gm_columns_of(model->ir, monitors.items, monitors.count);
    const struct gm_element *elements = gm_describe_columns(model, &columns);
    const struct gm_solution solution = solution_of(run->arena, exact, elements);
    const struct gm_provenance provenance = gm_provenance_of(run, schedule->name);
    const struct gm_table table = table_of(run->arena, exact, elements);
    const struct gm_results results = {&provenance, .table = settings->table ? &table : NULL,
                                       .solution = &solution};
    gm_give_results(run, &results);
    return true;
}
