/* The text of a whole random model, which is valid by construction, and its schedule. */
#ifndef GM_TESTS_WHOLE_GENERATE_H
#define GM_TESTS_WHOLE_GENERATE_H

#include "schedule/schedule.h"

/* Each key names a branch of a model: a size, a variable, a statement or a term. */
struct keys GM_LIST(uint64_t);

/* A monitor whose name starts so must be 0, but for rounding. */
#define GAP_STEM "gap"
/* A monitor of this name is the sum of the joint's lines that read data alone. */
#define FIXED_JOINT "fixed_joint"

struct whole_model {
    uint64_t seed;
    const char *text;
    struct gm_schedule_request request;
    struct keys branches; /* those that could still be pruned, the outer ones first */
};

/* A pruned branch takes its simplest form, and the others stay much as they were. */
struct whole_model whole_model(struct gm_arena *arena, uint64_t seed, const struct keys *pruned);

#endif
