/* A plain run. */
#include "cli/modes.h"
#include "cli/opening.h"
#include "cli/resume.h"

static enum gm_ending run_with_checkpoint(const struct gm_command *command,
                                          struct gm_sampler *sampler,
                                          struct gm_collector *collector)
{
    struct gm_checkpoint *checkpoint = gm_open_checkpoint(command, sampler);
    if (!checkpoint)
        return GM_END_DISCARD;
    sampler->sampling.checkpoint = checkpoint;
    const enum gm_ending ending = gm_sampler_run(sampler, collector, command->diag);
    return gm_checkpoint_close(checkpoint, command->diag) ? ending : GM_END_DISCARD;
}

static bool present(const struct gm_command *command, const struct gm_sampler *sampler,
                    const struct gm_collector *collector)
{
    struct gm_draws *opening = gm_draw_opening(command, sampler);
    const bool has_worked = gm_collector_present(
        collector, sampler->run,
        (struct gm_report_part){.opening = opening, .move = gm_first_move(sampler)});
    gm_draws_free(opening);
    if (command->is_partial && command->options.checkpoint)
        gm_note(command->diag, GM_NOWHERE, "the same command continues this run from %s",
                command->options.checkpoint);
    return has_worked;
}

bool gm_mode_sample(struct gm_command *command)
{
    struct gm_sampler sampler;
    struct gm_collector collector;
    if (!gm_sampler_prepare(&sampler, command, &command->options.schedule, command->diag) ||
        !gm_sampler_is_sound(&sampler, command) ||
        !gm_collector_open(&collector, command, &sampler.layout, &sampler.run, &sampler.table))
        return false;
    const enum gm_ending ending = command->options.checkpoint
                                      ? run_with_checkpoint(command, &sampler, &collector)
                                      : gm_sampler_run(&sampler, &collector, command->diag);
    const bool has_worked =
        gm_collector_close(&collector, ending) && present(command, &sampler, &collector);
    gm_collector_free(&collector);
    return has_worked;
}
