/* Runs chains, and hands their draws to a listener.
 *
 * A chain's time is cut into epochs of equally many sweeps. Each epoch has random streams of its
 * own, fixed by the seed, the chain's number and the epoch's, so between two epochs the variables
 * are a chain's whole state. Nothing else affects a draw: not the threads, the lanes, the other
 * chains or what is recorded. */
#ifndef GM_CHAIN_CHAINS_H
#define GM_CHAIN_CHAINS_H

#include "base/file.h"
#include "chain/allotment.h"
#include "chain/checkpoint.h"
#include "chain/recording.h"
#include "chain/sweeper.h"

struct gm_sampling {
    uint64_t seed;
    size_t first_chain, chains; /* the first one's number, from 1, and how many */
    size_t burnin;              /* the sweeps in which steps are tuned */
    size_t first_draw;          /* the sweeps before the first draw; with 0 it is the start */
    size_t draws, thin;
    size_t threads;
    struct gm_checkpoint *checkpoint; /* may be NULL */
};

/* The sweeps in an epoch, unless a checkpoint says otherwise. */
size_t gm_epoch_length(const struct gm_sweep_plan *plan);

/* `number_cost` is that of taking one number of a draw, in additions. */
struct gm_workload gm_workload_of(const struct gm_sweep_plan *plan,
                                  const struct gm_recording *recording,
                                  const struct gm_sampling *sampling, double number_cost);

/* GM_PARTIAL if the listener stopped it; that then has a prefix of each chain. After GM_FAILED,
 * `diag` has been told why, or gm_checkpoint_close() will say. Of several faults it reports the one
 * in the earliest sweep, and then in the first chain. The recording has at least one column. */
enum gm_outcome gm_run_chains(const struct gm_sweep_plan *plan,
                              const struct gm_recording *recording,
                              const struct gm_sampling *sampling, struct gm_listener *listener,
                              struct gm_diag *diag);

#endif
