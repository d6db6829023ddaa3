/* Whoever asks for a run's draws. */
#ifndef GM_CHAIN_LISTENER_H
#define GM_CHAIN_LISTENER_H

#include <stdbool.h>
#include <stddef.h>

/* A listener is a struct that starts with this. The first two functions are called from several
 * threads at once, and return whether the run should go on. */
struct gm_listener {
    /* The next `count` draws of a chain, which counts from 0; each draw is a row of `values`. */
    bool (*take)(struct gm_listener *self, size_t chain, size_t count, const double *values);
    /* Called several times a second, or after each sweep if those are slower, with the share of
     * the sweeps that is done; and with 1 when the sweeps end, for whatever reason. */
    bool (*pulse)(struct gm_listener *self, double done);
    double cost; /* roughly the additions that `take` spends on each number */
    /* May be NULL. Whether the process is about to die, without freeing the model. The run then
     * hands over what it has drawn and returns, and leaves any sweep that is under way running. */
    bool (*is_ending)(struct gm_listener *self);
    bool keeps_files; /* if not, a run that promises to be brief does not ask that */
};

#endif
