/* Runs a plan's optimised code with taps, and then goes through its steps as the model wrote them,
 * with the same draws. At the points that are watched, the two must give each draw the same
 * parameters, and store the same values. */
#ifndef GM_AUDIT_REPLAY_H
#define GM_AUDIT_REPLAY_H

#include "audit/audit.h"
#include "audit/taps.h"

/* What all the replays of an audit share. */
struct gm_auditor {
    struct gm_interpreter interpreter; /* on copies of one lane's variables */
    struct gm_machine *machine;
    struct gm_arena *arena;
    struct gm_taps taps;
    struct gm_stream choices;
    struct GM_LIST(double *) variables; /* the copies, by id */
    struct gm_diag *diag;
    struct gm_audit_result result;
    /* What is being replayed, for a message. */
    const struct gm_update *update;
    size_t element;
};

/* Begin and end it with these. The machine is the caller's. */
void gm_auditor_begin(struct gm_auditor *auditor, struct gm_machine *machine, uint64_t seed,
                      struct gm_diag *diag);
void gm_auditor_end(struct gm_auditor *auditor);

/* With `by_picks`, the plan is of GM_PLAN_POINTS, and a run of it is a sweep of a random scan. */
struct gm_replay;
struct gm_replay *gm_replay_new(struct gm_auditor *auditor, const struct gm_plan *plan,
                                bool by_picks);

/* Runs the plan once, and compares as much as `fuel` operations of the interpreter allow. Gives
 * how many it took. It does nothing once the result has a difference or a failure. */
double gm_replay_run(struct gm_auditor *auditor, struct gm_replay *replay, double fuel);

#endif
