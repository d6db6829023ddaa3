/* Scalar distributions at ordinary and extreme parameters, and what their draws are held to. */
#ifndef GM_TESTS_FAMILY_CASES_H
#define GM_TESTS_FAMILY_CASES_H

#include "family/truncation.h"

#include <check.h>

struct example {
    const char *spelling; /* "int poisson mean": the type, the name and the last parameter's */
    double params[GM_MAX_PARAMS];
    struct gm_range within; /* none if both are 0 */
};

extern const struct example examples[];
extern const int example_count;

struct gm_spelling spelt(const char *text);
double draw_within(struct gm_spelling spelling, struct gm_stream *stream, const double *params,
                   struct gm_range range);
struct gm_range range_of(const struct example *example);
bool is_truncated(const struct example *example);

/* The textbook formula, in long doubles, without any truncation. */
double reference_log_density(const struct example *example, long double x);

/* The gap between an empirical and a true distribution function that is passed with probability
 * 1e-6 (Dvoretzky, Kiefer and Wolfowitz; Massart's constant). */
double dkw_bound(size_t count);

/* Sorts the draws, and holds them to the example's range and distribution function. */
void assert_follows(const struct example *example, double *draws, size_t count);

/* Within `tolerance` times 1 + |expected|; infinities must be equal. */
void assert_near(const char *what, double actual, double expected, double tolerance);

TCase *scalar_tests(void);
TCase *polya_gamma_tests(void);
TCase *far_tail_tests(void);
TCase *special_tests(void);
TCase *law_tests(void);
TCase *array_tests(void);
TCase *quantile_tests(void);

#endif
