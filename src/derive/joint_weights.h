/* The joint weights that the full conditionals of a few bounded ints give (Brook's lemma). Where
 * two states differ in one int, its conditional gives the ratio of their weights. Such moves carry
 * the weights from one state to all the others. */
#ifndef GM_DERIVE_JOINT_WEIGHTS_H
#define GM_DERIVE_JOINT_WEIGHTS_H

#include "derive/derive.h"

/* A state is a number with one digit for each slot. */
struct gm_slot_digit {
    const struct gm_array *array;
    size_t stride, base;
    bool is_normalised; /* so that mass beyond the array's bounds shows */
};

struct gm_joint_states {
    size_t count, digit_count;
    const struct gm_slot_digit *digits;
};

static inline double gm_digit_value(const struct gm_slot_digit *digit, size_t state)
{
    return digit->array->lo +
           (double)((uint32_t)state / (uint32_t)digit->stride % (uint32_t)digit->base);
}

struct gm_weigher {
    struct gm_joint_states states;
    /* To fill in: the log density that digit d's conditional gives its own value, in state s, at
     * `s * digit_count + d`. */
    double *log_density;
    double *log_weight; /* the result, by state; -inf for one that is not possible */
    uint32_t *queue;
    bool *is_possible, *is_spread;
    const uint32_t *elements; /* to fill in: that of each digit */
    struct gm_arena *message; /* holds the last fault */
};

/* Fills in `log_weight`, and gives NULL; or says why there is no joint distribution. */
const char *gm_weigh_states(struct gm_weigher *weigher);

#endif
