/* Tables over a key: an int with few values, through which alone an expression varies. */
#ifndef GM_OPTIMISE_LOOK_UP_H
#define GM_OPTIMISE_LOOK_UP_H

#include "optimise/passes.h"

/* A rewriter that puts a new index, which runs over the key's values, in place of the key. */
struct gm_keyed {
    struct gm_rewriter rewriter;
    const struct gm_loop *loop; /* the key uses these indices; if there are none, a variable */
    /* While there is no key, the first part that uses only `loop` and passes this test is taken. */
    bool (*is_key)(const struct gm_expr *e, const struct gm_loop *loop);
    const struct gm_expr *key;
    struct gm_loop values; /* the new index */
};

struct gm_keyed gm_keyed_make(struct gm_ir *ir, const struct gm_loop *loop,
                              bool (*is_key)(const struct gm_expr *, const struct gm_loop *));

/* Where `value`, a value of `key`, stands in a table over that key, from 1. */
const struct gm_expr *gm_key_position(struct gm_ir *ir, const struct gm_expr *key,
                                      const struct gm_expr *value);

/* `e` with a table for each reduction that depends on the point of `loop` only through a key. Each
 * term of `w[i] ~ categorical(phi[z[i], :])` sums a row of phi; this sums each row once. */
const struct gm_expr *gm_tabulate_reductions(struct gm_ir *ir, const struct gm_expr *e,
                                             const struct gm_loop *loop);

/* Of several keys inside each other, the one with the fewest values, or the innermost. */
enum gm_key_kind { GM_NARROWEST_KEY, GM_INNERMOST_KEY, GM_KEY_KINDS };

/* What is known so far of which int each expression is a function of. Empty when zeroed. */
struct gm_keys {
    struct gm_map of_kind[GM_KEY_KINDS];
};

/* `row` has the expression's value for each value of `key`, from its least. */
struct gm_look_up {
    const struct gm_expr *row, *key;
};

/* Zeroed unless `e` is such a function, and a table saves work. */
struct gm_look_up gm_look_up_of(struct gm_ir *ir, const struct gm_loop_context *context,
                                struct gm_keys *keys, const struct gm_expr *e);

#endif
