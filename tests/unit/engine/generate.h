/* Random models without noise, made of the patterns that the optimiser looks for. */
#ifndef GM_TESTS_GENERATE_H
#define GM_TESTS_GENERATE_H

#include "ir/step.h"

struct random_model {
    struct gm_ir *ir;
    struct GM_LIST(const struct gm_array *) variables;
    struct gm_steps steps;
};

struct random_model random_model(struct gm_arena *arena, uint64_t seed);

/* Whole numbers inside the array's bounds for an int, else numbers between -2 and 2. */
void fill_at_random(const struct gm_array *array, struct gm_stream *stream, double *values);

#endif
