/* The checks and the chains share one optimiser and one evaluator, so a fault of those would pass
 * unseen. An audit runs a few sweeps of its own, and compares what the optimised code computes with
 * the plain interpreter. */
#ifndef GM_AUDIT_AUDIT_H
#define GM_AUDIT_AUDIT_H

#include "chain/chains.h"

struct gm_audit_request {
    uint64_t seed;
    size_t lanes;  /* 1 for a random scan */
    size_t sweeps; /* at most */
    double budget; /* in additions, as the costs of plans are; INFINITY compares every element */
};

struct gm_audit_result {
    bool differs;     /* `diag` has been told where */
    bool has_failed;  /* the optimised code met a value that it could not store, and stopped */
    size_t compared;  /* numbers */
    size_t undecided; /* those that lay too near a tie, or cost too much */
};

/* It covers the starts, the sweeps, the predictions and the monitors. Main thread only. */
struct gm_audit_result gm_audit(const struct gm_sweep_plan *plan,
                                const struct gm_recording *recording,
                                const struct gm_audit_request *request, struct gm_diag *diag);

/* Audits the code of such a run. False, having reported it, if gmrun has a fault of its own. */
bool gm_passes_audit(const struct gm_sweep_plan *plan, const struct gm_recording *recording,
                     const struct gm_sampling *sampling, struct gm_diag *diag);

#endif
