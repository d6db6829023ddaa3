/* How many slips in the gallery's conditionals the checks catch. */
#ifndef GM_TESTS_CHECK_SURVEY_H
#define GM_TESTS_CHECK_SURVEY_H

#include "mutate.h"

struct catch_count {
    size_t ran;             /* mutants that run without the check */
    size_t harmless;        /* of those, the ones that move no log density by 1e-5 */
    size_t quick, thorough; /* refused by each check */
    size_t listed;          /* passed by the thorough one, which points out their narrow support */
    size_t misplaced;       /* refused by the quick one, at another statement */
};

struct survey {
    struct catch_count by_slip[SLIPS], all;
};

/* Tries every `stride`-th mutant of each model in `folder` that has a joint block, each with a seed
 * of its own. Lists on `out`, if that is not NULL, those that either check passes, or
 * that the quick one blames on another line. */
struct survey survey_folder(const char *folder, size_t stride, uint64_t seed, FILE *out);

#endif
