/* The signs in a summary that its chains cannot be trusted. */
#ifndef GM_STATS_WARNINGS_H
#define GM_STATS_WARNINGS_H

#include "stats/summary.h"

#define GM_RHAT_LIMIT 1.01

/* Gives a warning for each kind of trouble, with the elements that have it and what to try. */
void gm_summary_warn(const struct gm_summary *summary, struct gm_diag *diag);

/* How far an element is from trustworthy: above 1 if it is warned of, and higher for worse. */
double gm_trouble(const struct gm_summary *summary, size_t element);

#endif
