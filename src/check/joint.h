/* What the joint block says of a move. */
#ifndef GM_CHECK_JOINT_H
#define GM_CHECK_JOINT_H

#include "check/move.h"

/* The lines of the joint block that read some variables, with each of their terms. */
struct gm_joint_view {
    struct GM_LIST(const struct gm_joint_term *) lines;
    double *line_deltas; /* what the last move did to each line */

    struct gm_set variables;
    struct gm_formula terms; /* those of each line in turn, then any gm_stand_in_term()s */
    size_t count, stand_in_count;
    double *before;             /* the terms before the move */
    struct gm_joint_view *next; /* for another block with the same target */
};

/* The lines that the move may change. `views` keeps the results, by the array id of the site. */
struct gm_joint_view *gm_joint_view_of(struct gm_check_state *state, struct gm_joint_view **views,
                                       const struct gm_move *move);

/* The move must be undone at the time. A line that forbids either state gets a delta of -inf. */
struct gm_change gm_joint_weigh(struct gm_check_state *state, struct gm_joint_view *view,
                                const struct gm_move *move);

#endif
