/* What a run draws, and a store of its draws whose memory is bounded. */
#ifndef GM_STATS_DRAWS_H
#define GM_STATS_DRAWS_H

#include "base/diag.h"
#include "chain/listener.h"

/* One monitored number. */
struct gm_element {
    const char *name;  /* "x", "theta[2]" or "m[1,2]"; an array's elements stand together */
    const char *level; /* the text that its index stands for, or NULL */
};

/* What a whole run will draw. Every count is at least 1. */
struct gm_layout {
    const struct gm_element *elements;
    size_t element_count, chains, draws; /* `draws` is for each chain */
};

/* The first `draws` of each of the first `chains`. */
struct gm_extent {
    size_t chains, draws;
};

/* The part of unequal chains that is used where they must be equally long: the chains before the
 * first that has under a tenth of the draws of chain 0, cut to the shortest of them. */
struct gm_extent gm_common_extent(const size_t *lengths, size_t chains);

/* The most numbers that a store keeps, in all and of one element. */
#define GM_STORE_NUMBERS ((size_t)1 << 27)
#define GM_STORE_NUMBERS_OF_ELEMENT ((size_t)10000000)

struct gm_draws;

/* A store that keeps at most `budget` numbers, usually GM_STORE_NUMBERS: every draw if they fit,
 * else an evenly thinned part and the moments of all. The layout is copied, but its elements must
 * outlive the store. Returns NULL, having said why, if not even one draw of each chain fits. */
struct gm_draws *gm_draws_new(const struct gm_layout *layout, size_t budget, struct gm_diag *diag);
void gm_draws_free(struct gm_draws *draws);

void gm_draws_add(struct gm_draws *draws, struct gm_block block);

/* A listener that adds every block to the store. */
struct gm_listener *gm_draws_listener(struct gm_draws *draws);

/* What a store holds, once nothing is being added. */
struct gm_kept {
    const struct gm_layout *layout;
    struct gm_extent drawn; /* gm_common_extent() of what was added */
    size_t stride;          /* one draw in so many was kept, starting with the first */
    size_t length;          /* the kept draws of each of the `drawn.chains` */
    size_t pitch;           /* from the start of one chain to the next, in gm_draws_of() */
};

struct gm_kept gm_draws_kept(const struct gm_draws *draws);

/* Once nothing is being added, thins the kept draws to about `budget` numbers, but leaves a few of
 * each chain. Says whether any were dropped. */
bool gm_draws_thin(struct gm_draws *draws, size_t budget);

/* The kept draws of one element: draw i of chain c is at [c * pitch + i]. */
const double *gm_draws_of(const struct gm_draws *draws, size_t element);

struct gm_moments {
    double mean, sd;
};

/* Of every draw that was added to a store whose stride is above 1. */
struct gm_moments gm_draws_moments(const struct gm_draws *draws, size_t element);

#endif
