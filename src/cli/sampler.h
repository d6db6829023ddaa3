/* A schedule and its monitors, made ready to run as the options say. */
#ifndef GM_CLI_SAMPLER_H
#define GM_CLI_SAMPLER_H

#include "chain/chains.h"
#include "cli/collector.h"

/* Appends the monitors of the run: those of --table, after the usual ones if anything else needs
 * them. `table`, if not NULL, gets the names of the table's elements. False, having reported why,
 * if they are wrong. */
bool gm_choose_monitors(const struct gm_command *command, const struct gm_schedule *schedule,
                        struct gm_diag *diag, struct gm_monitors *monitors, struct gm_texts *table);

/* The check that comes before a run, unless --no-check is given. False, having
 * reported why, if the conditionals disagree. */
bool gm_passes_quick_check(const struct gm_command *command, const struct gm_sweep_plan *plan);

struct gm_sampler {
    const struct gm_sweep_plan *plan;
    struct gm_monitors monitors;
    const struct gm_recording *recording;
    struct gm_sampling sampling;
    struct gm_layout layout;
    struct gm_texts table;
    struct gm_run run;
};

/* False, having told `diag` why, if the schedule or the monitors are refused. */
bool gm_sampler_prepare(struct gm_sampler *sampler, const struct gm_command *command,
                        const struct gm_schedule_request *request, struct gm_diag *diag);

/* The audit, and then the quick check. False, having reported why, if one fails. */
bool gm_sampler_is_sound(const struct gm_sampler *sampler, const struct gm_command *command);

/* Runs the chains into an open collector, and sets `run.seconds`. A fault goes to `diag`. */
enum gm_ending gm_sampler_run(struct gm_sampler *sampler, struct gm_collector *collector,
                              struct gm_diag *diag);

#endif
