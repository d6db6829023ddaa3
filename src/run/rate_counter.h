/* Takes the columns of the steps' rates off the end of each draw, and adds them up. Private to this
 * folder. */
#ifndef GM_RUN_RATE_COUNTER_H
#define GM_RUN_RATE_COUNTER_H

#include "chain/listener.h"
#include "draws/provenance.h"
#include "stats/loo.h"

struct gm_rate_counter;

/* `layout` has the columns that are left, which go on to `next`. It lives in the arena. */
struct gm_rate_counter *gm_rate_counter_new(struct gm_arena *arena, const struct gm_rates *rates,
                                            const struct gm_layout *layout,
                                            struct gm_listener *next);

/* Also takes off the `count` columns before those of the rates, for `sums`, which may be NULL. */
void gm_rate_counter_pass_points(struct gm_rate_counter *counter, size_t count,
                                 struct gm_loo_sums *sums);
struct gm_listener *gm_rate_counter_listener(struct gm_rate_counter *counter);

/* Leaves out the rates of steps that have had no try, and those that are hidden at 0. */
struct gm_observed_rates gm_rates_counted(const struct gm_rate_counter *counter,
                                          const struct gm_source *model, struct gm_arena *arena);

#endif
