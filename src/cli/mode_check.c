/* --check */
#include "cli/modes.h"

#include "report/print_check.h"

bool gm_mode_check(struct gm_command *command)
{
    const struct gm_schedule *schedule =
        gm_schedule_build(command->model, &command->options.schedule, command->diag);
    const struct gm_check_request request = {.seed = command->options.seed, .is_thorough = true};
    struct gm_check_summary summary;
    if (!schedule || gm_check(gm_sweep_plan_new(command->model, schedule), &request, &summary,
                              command->diag) != GM_CHECK_PASSED)
        return false;
    gm_print_check(command->results, &summary);
    return true;
}
