/* A move is a change of one site from its present value to another that its conditional allows.
 * This makes moves, and finds what the conditional and the joint block say of them. */
#ifndef GM_CHECK_MOVE_H
#define GM_CHECK_MOVE_H

#include "check/integral.h"

struct gm_move {
    struct gm_site site;
    double *from, *to;
    /* If set, the move is of a block: these elements go from their `from` to their `to` as well. */
    struct gm_integral *rest;
};

/* A move with room for the values of any conditional. */
struct gm_move gm_move_make(struct gm_check_state *state);

/* Makes it a move of `site` to the value that it has. */
void gm_move_stay(struct gm_check_state *state, struct gm_move *move, struct gm_site site);
/* Makes it a move of `site` to a draw at the present state, and to another value than it has if
 * there is a choice. Says whether it goes anywhere. */
bool gm_move_propose(struct gm_check_state *state, struct gm_move *move, struct gm_site site);

void gm_move_do(struct gm_check_state *state, const struct gm_move *move);
void gm_move_undo(struct gm_check_state *state, const struct gm_move *move);

/* What the move's own conditional says of it. A move of a block must be undone at the time. */
struct gm_change gm_move_weigh(struct gm_check_state *state, const struct gm_move *move);

/* Fills `values` with some of those that the conditional of a bounded int may allow: all in its
 * bounds if they are few, else the two ends of its support. Gives their number. */
enum { GM_MOST_ALTERNATIVES = 16 };
size_t gm_move_alternatives(struct gm_check_state *state, const struct gm_move *move,
                            double values[GM_MOST_ALTERNATIVES]);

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
