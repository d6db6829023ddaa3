/* Calls of scalar code that stand by for the extreme values at which a family's form fails. */
#ifndef GM_IR_STAND_BY_H
#define GM_IR_STAND_BY_H

#include "ir/expr.h"

/* Whether a GM_APPLY is skipped but for rare values of the variables, which show in its first
 * argument. */
bool gm_stands_by(const struct gm_expr *call);

/* Whether it is a call that does nothing unless the select takes that branch. A draw that is
 * skipped then leaves each chain's stream as it would have, whatever the other lanes take. */
bool gm_stands_by_in(const struct gm_expr *e, const struct gm_expr *select, int branch);

/* The argument of a select that is seldom taken, or 0. */
int gm_rare_branch(const struct gm_expr *select);
/* The argument that is taken but for extreme or invalid values, or 0. */
int gm_usual_branch(const struct gm_expr *select);

#endif
