/* The joint weights that the full conditionals of a few bounded ints give (Brook's lemma). Where
 * two states differ in one int, its conditional gives the ratio of their weights. Such moves carry
 * the weights from one state to all the others. */
#ifndef GM_DERIVE_WEIGHTS_H
#define GM_DERIVE_WEIGHTS_H

#include "ir/expr.h"

/* A state is a number with one digit for each slot. */
struct gm_digit {
    const struct gm_array *array;
    size_t stride, base;
    bool is_normalised; /* so that mass beyond the array's bounds shows */
};

struct gm_states {
    size_t count, digit_count;
    const struct gm_digit *digits;
};

static inline double gm_digit_value(const struct gm_digit *digit, size_t state)
{
    return digit->array->lo +
           (double)((uint32_t)state / (uint32_t)digit->stride % (uint32_t)digit->base);
}

enum gm_flaw_kind {
    GM_NO_FLAW,
    GM_NO_STATE,
    GM_NOT_CONNECTED, /* `state` cannot be reached from `other` */
    GM_LEAVES_STATES, /* a move from `state` to `other`, which is not possible */
    GM_LEAVES_BOUNDS, /* a move of `digit` from `state` */
    GM_PATHS_DIFFER,  /* about `state` */
};

struct gm_flaw {
    enum gm_flaw_kind kind;
    size_t state, other, digit;
};

struct gm_weigher {
    struct gm_states states;
    /* To fill in: the log density that digit d's conditional gives its own value, in state s, at
     * `s * digit_count + d`. */
    double *log_density;
    double *log_weight; /* the result, by state; -inf for one that is not possible */
    uint32_t *queue;
    bool *is_possible, *is_spread;
};

struct gm_weigher gm_weigher_of(struct gm_arena *arena, const struct gm_states *states);
/* Fills in `log_weight`, or says why the conditionals give no joint distribution. */
struct gm_flaw gm_weigh(const struct gm_weigher *weigher);

/* In a model's words. `elements` has each digit's element. */
const char *gm_flaw_text(struct gm_arena *arena, const struct gm_states *states,
                         const uint32_t *elements, struct gm_flaw flaw);

#endif
