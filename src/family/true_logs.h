/* Draws that lie nearer to an edge of their support than a double can say. Half the draws of a
 * gamma of shape 0.001 are below 1e-308, and a beta(1, 0.01) is mostly within 1e-16 of 1.
 *
 * That near an edge, such a density is a power of the distance from it. Given that a draw fell
 * there, the log of its distance is therefore an exponential, which is drawn afterwards. It is
 * called the true log. Where a model reads the log of such a variable, a hidden variable holds the
 * true log, or 0 where the value itself will do. The same logs serve a ratio, a power or a
 * comparison of such variables.
 *
 * The checks never see these: they take each variable for the double that it holds. */
#ifndef GM_FAMILY_TRUE_LOGS_H
#define GM_FAMILY_TRUE_LOGS_H

#include "family/law.h"

struct gm_variable_draw {
    const struct gm_array *variable;
    const struct gm_law *law;
    bool is_conditional; /* and not a start or a prediction */
};

struct gm_variable_draws GM_LIST(struct gm_variable_draw);

/* From all the draws of a model. It lives in the ir's arena. */
struct gm_true_logs;
struct gm_true_logs *gm_true_logs_new(struct gm_ir *ir, const struct gm_variable_draws *draws);

/* `e`, reading true logs wherever they matter. Steps that are made afterwards keep those. */
const struct gm_expr *gm_read_true_logs(struct gm_true_logs *logs, const struct gm_expr *e);

/* The steps, reading true logs, and with updates that keep all that anything has read so far. They
 * are as many, with the same loops. */
const struct gm_steps *gm_with_true_logs(struct gm_true_logs *logs, const struct gm_steps *steps);

#endif
