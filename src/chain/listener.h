/* Draws on their way from chains, or from files, to whoever asked for them. */
#ifndef GM_CHAIN_LISTENER_H
#define GM_CHAIN_LISTENER_H

#include <stdbool.h>
#include <stddef.h>

/* The next `count` draws of one chain. Whatever takes blocks takes those of different chains in
 * any order and from any threads at once, and gives the same result however they were cut. */
struct gm_block {
    size_t chain; /* from 0 */
    size_t count;
    const double *values; /* values[draw * element_count + element] */
};

/* A listener is a struct that starts with this. The first two functions are called from several
 * threads at once, and return whether the run should go on. All but `take` may be zero. */
struct gm_listener {
    bool (*take)(struct gm_listener *self, struct gm_block block);
    /* Called several times a second, or after each sweep if those are slower, with the share of
     * the sweeps that is done; and with 1 when the sweeps end, for whatever reason. */
    bool (*pulse)(struct gm_listener *self, double done);
    double cost; /* roughly the additions that `take` spends on each number */
    /* Whether the process is about to die, without freeing the model. The run then hands over what
     * it has drawn and returns, and leaves any sweep that is under way running. */
    bool (*is_ending)(struct gm_listener *self);
    bool keeps_files; /* if not, a brief run saves the thread that would ask `is_ending` */
};

#endif
