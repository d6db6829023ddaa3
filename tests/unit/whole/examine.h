/* Runs one model on one kernel set, and says whether anything is wrong. */
#ifndef GM_TESTS_WHOLE_EXAMINE_H
#define GM_TESTS_WHOLE_EXAMINE_H

#include "generate.h"

/* The run whose draws are held against those of other numbers of chains and threads. */
enum { CHAINS = 5, BURNIN = 2, DRAWS = 4 };

enum outcome {
    AGREES,
    REFUSED,
    FAILS,      /* a valid model met a fault */
    DIFFERS,    /* from the plain interpreter */
    UNTRUE,     /* a claim of the model does not hold */
    UNCOMPARED, /* the plain interpreter could decide nothing */
    UNSTEADY,   /* a chain's draws depend on the other chains or the threads */
    DIES,
    OUTCOMES
};

/* It works in a process of its own, so that a crash or a hang is an outcome too. gmrun's messages
 * go to `out`, which may be NULL. */
enum outcome examine(const struct whole_model *model, const char *kernels, FILE *out);

#endif
