/* What true_logs.c, which finds and stores true logs, shares with true_log_reads.c. */
#ifndef GM_FAMILY_TRUE_LOG_PARTS_H
#define GM_FAMILY_TRUE_LOG_PARTS_H

#include "family/edges.h"
#include "family/true_logs.h"

/* Below this, a number may come from 1 - x for an x near 1, which has lost its digits. */
#define GM_SMALL_COMPLEMENT 0x1p-30

struct gm_logged_variable {
    bool reaches[GM_EDGES], is_read[GM_EDGES];
    bool is_share, is_vector; /* it is a share of 1; it is drawn as a vector of such */
    bool is_signed;           /* some conditional may make an element negative */
    struct gm_array *logs[GM_EDGES];
    const struct gm_array *of; /* if this array is itself a true log, of which */
    enum gm_edge edge;
    const struct gm_array *rewritten; /* if it is a let, the one that reads true logs */
};

struct gm_true_logs {
    struct gm_rewriter rewriter;
    struct gm_rewriter spanless; /* makes what is written alike in two places compare equal */
    struct gm_variable_draws draws;
    struct gm_set variables; /* that reach an edge */
    struct GM_LIST(struct gm_logged_variable *) by_id;
    struct gm_map sizes, positive_sizes; /* see gm_log_size() */
};

static inline const struct gm_expr *gm_is_below(struct gm_ir *ir, const struct gm_expr *x,
                                                double limit)
{
    return gm_binary(ir, GM_LT, x, gm_real(ir, limit));
}

/* true_logs.c. Each makes its result when it is first asked for. */
struct gm_logged_variable *gm_logged(struct gm_true_logs *self, const struct gm_array *array);
const struct gm_array *gm_hidden_logs(struct gm_true_logs *self, const struct gm_array *variable,
                                      enum gm_edge edge);

/* true_log_reads.c */
/* log |e|, made from true logs; NULL if it would hold none. With `only_positive`, also NULL unless
 * `e` is sure to be 0 or more. */
const struct gm_expr *gm_log_size(struct gm_true_logs *self, const struct gm_expr *e,
                                  bool only_positive);
/* The same, but a part with no true log in it gets a plain log. */
const struct gm_expr *gm_log_of_part(struct gm_true_logs *self, const struct gm_expr *e,
                                     bool only_positive);
/* log |1 - x|, where x is an element, or the least or greatest of some; or NULL. */
const struct gm_expr *gm_log_of_complement(struct gm_true_logs *self, const struct gm_expr *x,
                                           bool only_positive);
/* The rule of `rewriter`. */
const struct gm_expr *gm_true_log_rule(struct gm_rewriter *rewriter, const struct gm_expr *e);

#endif
