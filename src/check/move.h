/* A move is a change of one site from its present value to another that its conditional allows. */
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
/* Extends the move of a reduced site by a draw, given the new value, of a solved integral. False,
 * leaving the move as it was, if that draw fails. */
bool gm_move_extend(struct gm_check_state *state, struct gm_move *move, struct gm_integral *rest);

void gm_move_do(struct gm_check_state *state, const struct gm_move *move);
void gm_move_undo(struct gm_check_state *state, const struct gm_move *move);

/* What the move's own conditional says of it. A move of a block must be undone at the time. */
struct gm_change gm_move_weigh(struct gm_check_state *state, const struct gm_move *move);

/* Fills `values` with some of those that the conditional of a bounded int may allow: all in its
 * bounds if they are few, else the two ends of its support. Gives their number. */
enum { GM_FEW_VALUES = 16 };
size_t gm_move_alternatives(struct gm_check_state *state, const struct gm_move *move,
                            double values[GM_FEW_VALUES]);

#endif
