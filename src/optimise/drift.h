/* Keeps a running tally right. A huge term swallows the others while it is in the sum, an infinite
 * one cannot be taken out again, and a sum that has lost all its terms is left with their rounding.
 *
 * So beside the sum runs its *margin*: the total size of the terms in it, less a small share of the
 * size of all that were taken out. While that is not negative, the rounding that they left is
 * nothing beside the sum's own. Once it is, the tally is summed afresh. */
#ifndef GM_OPTIMISE_DRIFT_H
#define GM_OPTIMISE_DRIFT_H

#include "optimise/tallies.h"

/* Sets `running->drift` unless the arithmetic is exact, and may clear `running->minuend`. */
void gm_watch_drift(struct gm_ir *ir, struct gm_running *running, const struct gm_steps *steps);

/* The variables that keep the tally: its storage, and any margin. */
struct gm_set gm_running_variables(struct gm_ir *ir, const struct gm_running *running);

/* Each appends actions. The last one's have the whole tally for their slice. */
void gm_take_terms_out(struct gm_ir *ir, const struct gm_running *running,
                       const struct gm_terms *terms, struct gm_actions *actions);
void gm_put_terms_back(struct gm_ir *ir, const struct gm_running *running,
                       const struct gm_terms *terms, struct gm_actions *actions);
void gm_sum_afresh(struct gm_ir *ir, const struct gm_running *running, struct gm_actions *actions);

#endif
