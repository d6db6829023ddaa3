/* What the joint block says of a move. */
#ifndef GM_CHECK_JOINT_H
#define GM_CHECK_JOINT_H

#include "check/move.h"

/* The lines of the joint block that read some variables, with each of their terms. */
struct gm_joint_view {
    struct GM_LIST(const struct gm_joint_term *) lines;
    double *line_deltas; /* what the last move did to each line */

    struct gm_set variables;
    struct gm_formula terms; /* those of each line in turn, then any unknown ones */
    size_t count, unknown_count;
    double *before;
    struct gm_joint_view *next;
};

struct gm_joint {
    struct gm_joint_view **views; /* by the array id of the move's site */
};

struct gm_joint gm_joint_make(struct gm_bench *bench);

/* The lines that the move may change. */
struct gm_joint_view *gm_joint_view_of(struct gm_bench *bench, struct gm_joint *joint,
                                       const struct gm_move *move);

/* The move must not be done. A line that forbids either state gets a delta of -inf. */
struct gm_change gm_joint_weigh(struct gm_bench *bench, struct gm_joint_view *view,
                                const struct gm_move *move);

#endif
