/* A plain run: draws the chains, and gives their summary, files and report. */
#include "run/resume.h"

bool gm_mode_sample(struct gm_run *run)
{
    struct gm_sampler sampler;
    struct gm_collector collector;
    if (!gm_sampler_prepare(&sampler, run, &run->settings.schedule, run->diag) ||
        !gm_sampler_is_sound(&sampler, run) ||
        !gm_collector_open(&collector, run, &sampler.layout, &sampler.provenance, &sampler.table,
                           false))
        return false;
    const char *checkpoint = run->settings.checkpoint;
    const enum gm_outcome outcome = checkpoint ? gm_sampler_resume(&sampler, &collector)
                                               : gm_sampler_run(&sampler, &collector, run->diag);
    bool has_worked = gm_collector_close(&collector, outcome);
    if (has_worked) {
        const struct gm_report_part part = gm_sampler_redraw(&sampler, run);
        has_worked = gm_collector_present(&collector, sampler.provenance, part);
        gm_draws_free(part.early);
        if (run->is_partial && checkpoint)
            gm_note(run->diag, GM_NOWHERE, "the same command continues this run from %s",
                    checkpoint);
    }
    gm_collector_free(&collector);
    return has_worked;
}
