/* --check */
#include "cli/modes.h"

#include "check/check.h"

bool gm_mode_check(struct gm_command *command)
{
    const struct gm_schedule *schedule =
        gm_schedule_build(command->model, &command->options.schedule, command->diag);
    const struct gm_check_request request = {.seed = command->options.seed, .is_thorough = true};
    return schedule && gm_check(gm_sweep_plan_new(command->model, schedule), &request,
                                command->results, command->diag) == GM_CHECK_PASSED;
}
