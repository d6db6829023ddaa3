#include "chain/allotment.h"

#include "base/number.h"

#include <glib.h>

/* A run of fewer additions ends before another thread and its machine have paid for themselves. */
static const double least_shared_work = 1e8;

/* What a sweep costs whatever its lanes: a small model waits on each result in turn. */
static const double sweep_latency = 300;

/* Fewer lanes take more cores, so they are chosen only if they cut the time to this share. */
static const double worthwhile_share = 0.85;

/* Each further lane costs about half of the first, since it shares the loads and the indexing. */
static double estimated_time(const struct gm_workload *workload, size_t lanes, size_t threads)
{
    const size_t turns = gm_divide_up(gm_divide_up(workload->chains, lanes), threads);
    return (double)turns * (sweep_latency + workload->sweep_cost * (double)(lanes + 1) / 2);
}

bool gm_is_brief(struct gm_workload workload)
{
    return (double)workload.chains * workload.sweeps * workload.sweep_cost < least_shared_work;
}

struct gm_allotment gm_allot(struct gm_workload workload)
{
    const size_t threads = gm_is_brief(workload) ? 1 : workload.most_threads;

    size_t best = workload.most_lanes;
    while (best / 2 >= workload.chains)
        best /= 2;
    for (size_t lanes = best / 2; lanes > 0; lanes /= 2)
        if (estimated_time(&workload, lanes, threads) <
            worthwhile_share * estimated_time(&workload, best, threads))
            best = lanes;

    const size_t machines = MIN(threads, gm_divide_up(workload.chains, best));
    return (struct gm_allotment){machines, best, threads / machines};
}
