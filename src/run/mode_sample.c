/* A plain run: draws the chains, and gives their summary, files and report. */
#include "run/advice.h"
#include "run/resume.h"
#include "run/truth.h"
#include "run/until.h"

/* Hands on draws that are made already, which an interruption must not cut short. */
struct relay {
    struct gm_listener base;
    struct gm_collector *collector;
};

static bool relay_block(struct gm_listener *self, struct gm_block block)
{
    struct gm_collector *collector = ((struct relay *)self)->collector;
    return collector->listener.take(&collector->listener, block) ||
           gm_run_is_ending(collector->run);
}

/* Fills the collector. `rounds` is how those of --until-ess have ended. */
static enum gm_outcome collect(struct gm_sampler *sampler, struct gm_collector *collector,
                               struct gm_loo_sums *sums, enum gm_outcome rounds)
{
    const struct gm_run *run = collector->run;
    if (!run->settings.until_ess)
        return gm_sampler_feed(sampler, run, &collector->listener, sums, run->diag);
    struct relay relay = {{.take = relay_block}, collector};
    gm_run_enter(run, GM_STAGE_SAVING);
    const enum gm_outcome outcome = gm_sampler_feed(sampler, run, &relay.base, sums, run->diag);
    return outcome == GM_WHOLE ? rounds : outcome;
}

static bool present(struct gm_sampler *sampler, const struct gm_collector *collector,
                    struct gm_loo_sums *sums)
{
    const struct gm_run *run = collector->run;
    if (sums && !run->is_partial)
        sampler->provenance.loo = gm_loo_of(sums, run->arena, run->diag);
    const struct gm_summary *summary = collector->store ? gm_collector_summarise(collector) : NULL;
    if (!summary)
        return true;
    struct gm_report_part part = gm_sampler_redraw(sampler, run, collector->store, summary);
    part.trial.summary = summary;
    sampler->provenance.advice =
        run->is_partial ? NULL : gm_mixing_advice(sampler, run, collector->store, summary);
    const bool has_worked = gm_collector_present(collector, sampler->provenance, part);
    gm_draws_free(part.early);
    return has_worked;
}

bool gm_mode_sample(struct gm_run *run)
{
    const struct gm_settings *settings = &run->settings;
    struct gm_sampler sampler;
    struct gm_collector collector;
    struct gm_loo_sums *sums = NULL;
    const char *shortfall = NULL;
    if (!gm_sampler_prepare(&sampler, run, &settings->schedule, run->diag) ||
        !gm_sampler_is_sound(&sampler, run) ||
        (settings->inputs.truth && !(run->truths = gm_read_truths(run, &sampler.layout))) ||
        ((settings->checkpoint || settings->until_ess) && !gm_open_checkpoint(&sampler, run)))
        return false;
    enum gm_outcome outcome =
        settings->until_ess ? gm_draw_until_enough(&sampler, run, &shortfall) : GM_WHOLE;
    const struct gm_layout points = {sampler.points, sampler.point_count, settings->chains,
                                     sampler.layout.draws};
    const bool is_open =
        outcome != GM_FAILED &&
        (!sampler.point_count || (sums = gm_loo_sums_new(&points, run->arena, run->diag))) &&
        gm_collector_open(&collector, run, &sampler.layout, &sampler.provenance, &sampler.table,
                          false);
    if (is_open)
        outcome = collect(&sampler, &collector, sums, outcome);
    gm_run_enter(run, GM_STAGE_SAVING);
    if (sampler.sampling.checkpoint && !gm_checkpoint_close(sampler.sampling.checkpoint, run->diag))
        outcome = GM_FAILED;
    if (!is_open)
        return false;
    const bool has_worked =
        gm_collector_close(&collector, outcome) && present(&sampler, &collector, sums);
    if (has_worked && run->is_partial && settings->checkpoint)
        gm_note(run->diag, GM_NOWHERE, "the same command continues this run from %s",
                settings->checkpoint);
    if (has_worked && shortfall)
        gm_warning(run->diag, GM_NOWHERE, "--until-ess %zu is not met in %zu draws a chain: %s",
                   settings->until_ess, sampler.layout.draws, shortfall);
    run->falls_short = shortfall != NULL;
    gm_collector_free(&collector);
    return has_worked;
}
