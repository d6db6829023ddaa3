/* The log weight that a conditional gives to a value of its int, as a sum of terms that each read
 * as few of a block's elements as its form allows. Terms that do not hold the value are left out.
 */
#ifndef GM_DERIVE_LOG_TERMS_H
#define GM_DERIVE_LOG_TERMS_H

#include "model/model.h"

/* `value`, summed over the points of `inner` that pass `guard`, which depends on data and indices
 * alone. A sum is -inf if one term is, even if another is NaN. */
struct gm_log_term {
    const struct gm_expr *value, *guard;
    struct gm_loop inner;
};

struct gm_log_terms {
    const struct gm_index *candidate; /* runs over the bounds of the target */
    struct GM_LIST(struct gm_log_term) list;
    bool has_weights; /* the model writes them as weights, and not as probabilities */
};

/* `variables` are those of the block. No let in the terms reads them. */
struct gm_log_terms gm_log_terms_of(struct gm_ir *ir, const struct gm_conditional *conditional,
                                    struct gm_set variables);

#endif
