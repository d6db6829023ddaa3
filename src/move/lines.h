/* What the lines of a joint say about the members of a step. Private to this folder. */
#ifndef GM_MOVE_LINES_H
#define GM_MOVE_LINES_H

#include "family/form.h"
#include "move/hamiltonian.h"

/* Always false, for the caller to return. */
bool gm_obstruct(struct gm_obstacle *obstacle, const struct gm_array *variable, struct gm_span span,
                 const char *why);

/* The ends of the values that a law of real scalars can give, as expressions of the state. */
struct gm_ends gm_law_ends(struct gm_ir *ir, const struct gm_law *law);

enum { GM_MOST_LAGS = 3 };

enum gm_tie {
    GM_UNTIED,
    GM_SIMPLEX,  /* each row, along the last dimension, sums to 1 */
    GM_DEFINITE, /* each matrix, over the last two, is symmetric and positive definite */
};

/* What a member's declaration and its own lines say of its element at each point of a loop. */
struct gm_own_lines {
    struct gm_ends ends;
    /* Of a normal line that reads variables, but not the member. NULL if it has none; an element
     * that is on no such line has 0 and 1. */
    const struct gm_expr *mean, *precision;
    /* If not 0 it is a *series*: `mean` is affine in up to this many elements just before. */
    int lags;
    enum gm_tie tie;
};

/* `loop` has the member's shape. */
bool gm_read_own_lines(const struct gm_model *model, const struct gm_moved *member,
                       const struct gm_loop *loop, struct gm_own_lines *own,
                       struct gm_obstacle *obstacle);

/* Whether the term is a plain normal line of the variable, with a spread that does not read it. */
bool gm_is_normal_line(const struct gm_joint_term *term, const struct gm_array *variable);

/* The moved member that each point of the term has on its left side, or NULL. */
const struct gm_moved *gm_member_on_left(struct gm_ir *ir, const struct gm_joint_term *term,
                                         const struct gm_moved *members, size_t count);

/* jumps.c: whether the term has no jump in the members, but at the ends of their own supports. */
bool gm_term_is_smooth(struct gm_ir *ir, const struct gm_joint_term *term,
                       const struct gm_moved *members, size_t count, struct gm_obstacle *obstacle);

#endif
