#include "audit/audit.h"

#include "audit/replay.h"
#include "model/build.h"
#include "vm/program.h"

enum {
    COST_OF_AN_OPERATION = 60, /* of the interpreter, in the additions of optimised code */
    COST_OF_TAPS = 3,          /* as a multiple of the same code without them */
};

/* Keeps the audit's streams apart from those of the chains, which are numbered from 1. */
#define AUDIT_STREAM 0

static void seed_lanes(const struct gm_model *model, struct gm_machine *machine, uint64_t seed)
{
    uint64_t keys[GM_MAX_LANES];
    for (size_t lane = 0; lane < gm_machine_lanes(machine); lane++) {
        keys[lane] = gm_key(seed, lane);
        gm_model_prepare_start(model, machine, lane, 0);
    }
    gm_machine_seed(machine, keys);
}

struct gm_audit_result gm_audit(const struct gm_sweep_plan *plan,
                                const struct gm_recording *recording,
                                const struct gm_audit_request *request, struct gm_diag *diag)
{
    const uint64_t seed = gm_key(request->seed, AUDIT_STREAM);
    struct gm_machine *machine = gm_machine_new(plan->model->ir, request->lanes, 1);
    struct gm_auditor auditor;
    gm_auditor_begin(&auditor, machine, seed, diag);
    struct gm_replay *starts = gm_replay_new(&auditor, plan->starts, false);
    struct gm_code *tallies = gm_plan_compile_tallies(plan->sweep, machine);
    const struct gm_plan *const plans[] = {plan->sweep, recording->predictions, recording->lets};
    struct gm_replay *replays[GM_COUNT(plans)];
    size_t count = 0;
    for (size_t i = 0; i < GM_COUNT(plans); i++)
        if (plans[i])
            replays[count++] =
                gm_replay_new(&auditor, plans[i], i == 0 && plan->schedule->is_random_scan);

    seed_lanes(plan->model, machine, seed);
    gm_machine_tune(machine, true);
    double fuel = request->budget / COST_OF_AN_OPERATION;
    fuel -= gm_replay_run(&auditor, starts, fuel / 16);
    if (!auditor.result.has_failed)
        gm_run(tallies, 1);
    const double cost = COST_OF_TAPS * (plan->cost + recording->cost) * (double)request->lanes;
    /* Each sweep may take half of what is left, so that the first can afford a costly element. */
    for (size_t sweep = 0; sweep < request->sweeps && fuel > 0; sweep++) {
        auditor.taps.lane = sweep % request->lanes;
        const double share = fuel / 2 / (double)count;
        for (size_t i = 0; i < count; i++)
            fuel -= gm_replay_run(&auditor, replays[i], share);
        fuel -= 2 * cost / COST_OF_AN_OPERATION;
    }
    gm_auditor_end(&auditor);
    gm_machine_free(machine);
    return auditor.result;
}

/* The audit takes a hundredth of the run, within limits. It needs a few sweeps' worth at the least,
 * which a run of very few and costly ones cannot spare. */
bool gm_passes_audit(const struct gm_sweep_plan *plan, const struct gm_recording *recording,
                     const struct gm_sampling *sampling, struct gm_diag *diag)
{
    enum { MOST_SWEEPS = 24, FEWEST_SWEEPS_OF_A_RUN = 100 };
    const double least = 1e6, most = 2e9, cheap_sweep = 1e7;
    const struct gm_workload work = gm_workload_of(plan, recording, sampling, 0);
    if (work.sweeps < FEWEST_SWEEPS_OF_A_RUN && work.sweep_cost > cheap_sweep)
        return true;
    const double cost = work.sweep_cost * work.sweeps * (double)work.chains;
    const struct gm_audit_request request = {sampling->seed, gm_allot(work).lanes, MOST_SWEEPS,
                                             CLAMP(cost / 100, least, most)};
    return !gm_audit(plan, recording, &request, diag).differs;
}
