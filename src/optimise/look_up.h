/* Functions of one small int, as tables. */
#ifndef GM_OPTIMISE_LOOK_UP_H
#define GM_OPTIMISE_LOOK_UP_H

#include "optimise/passes.h"

/* Of several such ints inside each other, the one with the fewest values, or the innermost. */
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
struct gm_look_up gm_look_up_of(struct gm_ir *ir, const struct gm_setting *setting,
                                struct gm_keys *keys, const struct gm_expr *e);

#endif
