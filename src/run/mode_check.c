/* --check: the thorough check of a schedule's conditionals. */
#include "run/run.h"

#include "report/print_check.h"

bool gm_mode_check(struct gm_run *run)
{
    const struct gm_schedule *schedule =
        gm_schedule_build(run->model, &run->settings.schedule, run->diag);
    const struct gm_check_request request = {.seed = run->settings.seed, .is_thorough = true};
    struct gm_check_summary summary;
    if (!schedule ||
        gm_check(gm_sweep_plan_new(run->model, schedule), &request, &summary, run->diag) !=
            GM_CHECK_PASSED ||
        run->model->ir->has_refused)
        return false;
    gm_print_check(run->streams.results, &summary);
    return true;
}
