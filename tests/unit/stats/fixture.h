#ifndef GM_TESTS_STATS_FIXTURE_H
#define GM_TESTS_STATS_FIXTURE_H

#include "../unit.h"
#include "stats/summary.h"

#include <gsl/gsl_rng.h>

/* Fresh for each test. */
extern struct gm_arena *arena;
extern gsl_rng *rng;

TCase *case_with_fixture(const char *name);

/* The summary of one element, "x", with the quantiles 5, 50 and 95. Its chains stand in turn. */
const struct gm_summary *summary_of(const double *values, size_t chains, size_t draws);

/* Stationary chains of variance 1, with this correlation at lag 1. */
double *autoregression(size_t count, double correlation);

/* Equal to a share `tolerance` of `expected`, or both NaN. */
void assert_close(const char *what, double found, double expected, double tolerance);

TCase *summary_tests(void);
TCase *store_tests(void);
TCase *warning_tests(void);
TCase *table_tests(void);

#endif
