#include "run/supervision.h"

bool gm_run_is_ending(const struct gm_run *run)
{
    return run->supervisor && run->supervisor->is_ending(run->supervisor);
}

void gm_run_enter(const struct gm_run *run, enum gm_stage stage)
{
    if (run->supervisor)
        run->supervisor->enter(run->supervisor, stage);
}

bool gm_run_stops_to_save(const struct gm_run *run)
{
    if (!gm_run_is_ending(run))
        return false;
    gm_run_enter(run, GM_STAGE_SAVING);
    return true;
}

void gm_run_advance(const struct gm_run *run, double done)
{
    if (run->supervisor)
        run->supervisor->advance(run->supervisor, done);
}
