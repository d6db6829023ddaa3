/* The summary by its definitions, slowly: a sort for each ranking, and a loop for each lag. */
#ifndef GM_TESTS_STATS_REFERENCE_H
#define GM_TESTS_STATS_REFERENCE_H

#include "stats/summary.h"

/* With the quantiles 5, 50 and 95. The chains have at least four draws. */
struct gm_element_summary reference_estimate(const double *values, size_t chains, size_t draws);

#endif
