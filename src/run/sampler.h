/* A schedule and its monitors, made ready to run as the settings say. Private to this folder. */
#ifndef GM_RUN_SAMPLER_H
#define GM_RUN_SAMPLER_H

#include "chain/chains.h"
#include "run/collector.h"
#include "stats/loo.h"

/* Appends the monitors of the run: those of --table, after the usual ones if anything else needs
 * them. `table`, if not NULL, gets the names of the table's elements. False, having reported why,
 * if they are wrong. */
bool gm_choose_monitors(const struct gm_run *run, const struct gm_schedule *schedule,
                        struct gm_diag *diag, struct gm_monitors *monitors, struct gm_texts *table);

/* The check that comes before a run, unless --no-check is given. False, having
 * reported why, if the conditionals disagree. */
bool gm_passes_quick_check(const struct gm_run *run, const struct gm_sweep_plan *plan);

bool gm_step_draws(const struct gm_step *step, const struct gm_array *array);

struct gm_sampler {
    const struct gm_sweep_plan *plan;
    struct gm_monitors monitors;
    struct gm_rates rates;
    const struct gm_recording *recording; /* the columns of `layout`, `points` and `rates` */
    const struct gm_element *points;      /* the observations of --loo */
    size_t point_count;
    bool is_drawn; /* its checkpoint has all the draws that there will be */
    struct gm_sampling sampling;
    struct gm_layout layout;
    struct gm_texts table;
    struct gm_provenance provenance;
};

/* False, having told `diag` why, if the schedule or the monitors are refused. */
bool gm_sampler_prepare(struct gm_sampler *sampler, const struct gm_run *run,
                        const struct gm_schedule_request *request, struct gm_diag *diag);

/* The audit, and then the quick check. False, having reported why, if one fails. */
bool gm_sampler_is_sound(const struct gm_sampler *sampler, const struct gm_run *run);

/* Runs the chains into a listener, and their log likelihoods into `sums` unless that is NULL. It
 * adds to the seconds of `provenance`, and sets its rates. A fault goes to `diag`. */
enum gm_outcome gm_sampler_feed(struct gm_sampler *sampler, const struct gm_run *run,
                                struct gm_listener *listener, struct gm_loo_sums *sums,
                                struct gm_diag *diag);

/* The run's first sweeps, which a report shows and the run has not kept. Drawing them again gives
 * the same values. Free the part's `early` with gm_draws_free(); it is NULL if there is no report,
 * or no room. The rest of the part but its `pair` and `move` is zero. */
struct gm_report_part gm_sampler_redraw(const struct gm_sampler *sampler, const struct gm_run *run,
                                        const struct gm_draws *draws,
                                        const struct gm_summary *summary);

#endif
