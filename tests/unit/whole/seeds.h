/* From a seed to a finding that is small enough to read. */
#ifndef GM_TESTS_WHOLE_SEEDS_H
#define GM_TESTS_WHOLE_SEEDS_H

#include "examine.h"

const char *outcome_text(enum outcome outcome);

static inline bool is_finding(enum outcome outcome)
{
    return outcome != AGREES && outcome != UNCOMPARED;
}

/* Examines the seed's model on each kernel set of this CPU, or on the one that GMRUN_KERNELS names.
 * A finding is shrunk and written to `out`, as a model whose comments say what is wrong. */
enum outcome try_seed(uint64_t seed, FILE *out);

#endif
