/* Random expressions. To add a form, add a line to a table of terms.c, sums.c or vectors.c. */
#ifndef GM_TESTS_WHOLE_TERMS_H
#define GM_TESTS_WHOLE_TERMS_H

#include "arrays.h"

/* A form may open indices and leave them open, and may give NO_TERM. */
struct form {
    size_t weight;
    struct term (*write)(struct draft *d);
};

/* Tries forms of the table, by their weights, until one applies. */
struct term any_form(struct draft *d, const struct form *forms, size_t count);

enum { MOST_HOLES = 4 };

/* A text with holes $1, $2, ..., and the ranges that they take. */
struct pattern {
    const char *text;
    struct range holes[MOST_HOLES];
};

const char *substituted(struct draft *d, const char *text, const char *const *values);
int hole_count(const struct pattern *pattern);
/* With a scalar term in each hole. */
const char *filled(struct draft *d, const struct pattern *pattern);

/* terms.c */

struct term any_term(struct draft *d);
struct term term_in(struct draft *d, struct range range);
struct term any_condition(struct draft *d);

/* These three serve arrays too. */
struct term fitted(struct draft *d, struct term t, struct range range);
struct term any_function_of(struct draft *d, struct term t);
struct term any_operator_on(struct draft *d, struct term a, struct term b);

/* sums.c */

struct term any_reduction(struct draft *d);
/* A sum over the items of the group `group`, whose terms may read `centre`. */
struct term group_sum(struct draft *d, enum axis groups, const char *group, struct term centre);
struct term sum_of_shared_densities(struct draft *d, struct term centre);

/* tallies.c */

struct term any_tally(struct draft *d);

/* ties.c */

struct term any_tie(struct draft *d);
/* From 0 to 1, and often exactly at an end. */
struct term edge_share(struct draft *d);
struct term log_of_tiny(struct draft *d);

/* vectors.c */

struct term vector_in(struct draft *d, enum axis axis, struct range range);
/* Symmetric, with eigenvalues from 0.5 to 8. */
struct term definite_matrix(struct draft *d, enum axis axis);
struct term scalar_of_arrays(struct draft *d);

#endif
