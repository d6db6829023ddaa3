/* Points of a loop whose ranges may depend on earlier indices, and a flat loop over them. */
#ifndef GM_MODEL_POINTS_H
#define GM_MODEL_POINTS_H

#include "base/diag.h"
#include "ir/mover.h"

/* Those points of `loop` that lie between their ends, and at which `keep` is true. All depend on
 * data and indices alone. */
struct gm_points {
    struct gm_loop loop;
    const struct gm_expr *first[GM_MAX_LOOP], *last[GM_MAX_LOOP]; /* NULL unless they vary */
    const struct gm_expr *keep;
};

/* The one point of no index. */
struct gm_points gm_one_point(struct gm_ir *ir);
void gm_points_add(struct gm_points *points, const struct gm_index *index,
                   const struct gm_expr *first, const struct gm_expr *last);
/* Whether they are all the points of the loop. */
bool gm_points_fill_loop(const struct gm_points *points);
/* 1 at the points, and 0 at the others of the loop. */
const struct gm_expr *gm_points_condition(struct gm_ir *ir, const struct gm_points *points);

/* A fixed position at each point of `over`, as gm_numbered() gives it; or itself, if it fails. */
const struct gm_expr *gm_numbered_position(struct gm_ir *ir, const struct gm_loop *over,
                                           const struct gm_expr *position);
/* Makes a mover to a loop that has just these points, in order. False, having reported it at
 * `span`, if an end is not a number or there are too many. */
bool gm_flatten(struct gm_ir *ir, const struct gm_points *points, struct gm_span span,
                struct gm_diag *diag, struct gm_mover *flat);

#endif
