/* What an expression means, by the shortest route: a tree walk with no optimisation. */
#ifndef GM_TESTS_REFERENCE_H
#define GM_TESTS_REFERENCE_H

#include "ir/step.h"

enum { REFERENCE_ARRAYS = 64 };

struct reference {
    struct gm_ir *ir;
    double *variables[REFERENCE_ARRAYS]; /* by id */
    struct GM_LIST(double) indices;      /* by id */
};

double reference_value(struct reference *self, const struct gm_expr *e);

/* Runs the step's points in order. */
void reference_run(struct reference *self, const struct gm_step *step);

#endif
