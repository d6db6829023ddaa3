/* Makes rows of what several loops of a gradient would each work out. Private to this folder. */
#ifndef GM_GRADIENT_SHARING_H
#define GM_GRADIENT_SHARING_H

#include "ir/expr.h"

struct gm_sharing;

/* It lives in the ir's arena. Only what reads `moving` is shared. */
struct gm_sharing *gm_sharing_new(struct gm_ir *ir, struct gm_set moving);

/* As gm_substitute(), but put off until gm_share(), since a copy would hide what it shares. The
 * result may not be rewritten before that. */
const struct gm_expr *gm_view(struct gm_sharing *self, const struct gm_expr *e,
                              const struct gm_loop *loop, const struct gm_expr *const *values);

/* `e` has no free index. */
const struct gm_expr *gm_share(struct gm_sharing *self, const struct gm_expr *e);

#endif
