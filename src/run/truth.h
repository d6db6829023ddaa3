/* --truth: the true values of the elements, held against their draws. Private to this folder. */
#ifndef GM_RUN_TRUTH_H
#define GM_RUN_TRUTH_H

#include "run/run.h"

/* Marks a true value in a file that a BUGS model also reads as data. */
#define GM_TRUTH_PREFIX "truth."

/* The value of each element, by its name. NULL, having reported why, if the file does not fit. */
struct gm_truth *gm_read_truths(const struct gm_run *run, const struct gm_layout *layout);
/* Fills in the rest of each. */
void gm_judge_truths(struct gm_truth *truths, const struct gm_draws *draws,
                     const struct gm_summary *summary);

#endif
