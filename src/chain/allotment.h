/* How a run's chains are spread over lanes and threads. It affects speed alone. */
#ifndef GM_CHAIN_ALLOTMENT_H
#define GM_CHAIN_ALLOTMENT_H

#include <stdbool.h>
#include <stddef.h>

struct gm_workload {
    size_t chains;
    double sweeps, sweep_cost; /* of one chain; the cost is in additions, recording included */
    size_t most_lanes, most_threads;
};

/* Whether the run is expected to end before a thread would pay for itself. */
bool gm_is_brief(struct gm_workload workload);

struct gm_allotment {
    size_t machines;       /* each runs on a thread of its own */
    size_t lanes, threads; /* of each machine */
};

struct gm_allotment gm_allot(struct gm_workload workload);

#endif
