/* Takes the hidden columns off the end of each draw, and adds them up: the log likelihoods of
 * --loo, and then the steps' rates. Private to this folder. */
#ifndef GM_RUN_RATE_COUNTER_H
#define GM_RUN_RATE_COUNTER_H

#include "chain/listener.h"
#include "draws/provenance.h"
#include "stats/loo.h"

enum { GM_RATE_COLUMNS = 2 }; /* of each rate: its count, and its tries */

struct gm_rate_counter;

/* `layout` has the columns that are left, which go on to `next`. The `points` columns after those
 * go to `loo`, unless that is NULL. It lives in the arena. */
struct gm_rate_counter *gm_rate_counter_new(struct gm_arena *arena, const struct gm_rates *rates,
                                            const struct gm_layout *layout, size_t points,
                                            struct gm_loo_sums *loo, struct gm_listener *next);

struct gm_listener *gm_rate_counter_listener(struct gm_rate_counter *counter);

/* Leaves out the rates of steps that have had no try, and those that are hidden at 0. */
struct gm_observed_rates gm_rates_counted(const struct gm_rate_counter *counter,
                                          const struct gm_source *model, struct gm_arena *arena);

#endif
