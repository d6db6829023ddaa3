/* Distributions, conditionals and blocks. */
#ifndef GM_TESTS_WHOLE_STEPS_H
#define GM_TESTS_WHOLE_STEPS_H

#include "terms.h"

/* laws.c: each gives a distribution whose draws lie in the kind's range. */

const char *scalar_law(struct draft *d, enum kind kind);
/* A scalar distribution with vectors for parameters. NULL if the kind has none. */
const char *spread_law(struct draft *d, enum kind kind, enum axis axis);
/* NULL if the kind has none. */
const char *multivariate_law(struct draft *d, enum kind kind, enum axis axis);
/* For the context's target, at `subscript`. NULL if it can have none. */
const char *density_law(struct draft *d, const char *subscript);

/* conditionals.c */

void write_conditional(struct draft *d, const struct array *target);

/* blocks.c: declares variables, writes their conditionals, and asks to block or collapse them. */

void write_block(struct draft *d);

#endif
