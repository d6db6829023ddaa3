/* Conditionals derived from the joint block, as statements that a person could have written. */
#ifndef GM_BLANKET_BLANKET_H
#define GM_BLANKET_BLANKET_H

#include "algebra/term.h"
#include "base/diag.h"

/* Whether an element belongs to a set. */
enum gm_membership { GM_EITHER, GM_OUT, GM_IN };

/* Some elements of a variable, which share a conditional. */
struct gm_undrawn {
    const char *variable;
    const struct gm_statement *line; /* whose left side names them all; or NULL if none does */
    const uint8_t *members;          /* a gm_membership for each element; NULL for all it names */
    bool is_partial;                 /* some vector that the line names has observed elements too */
};

struct gm_undrawn_list GM_LIST(struct gm_undrawn);

/* A line of the joint, and the elements of its left side for which it counts. */
struct gm_kept_line {
    const struct gm_statement *line;
    const uint8_t *members;
};

/* A let that is 1 at some elements of an array. */
struct gm_member_table {
    const struct gm_array *array;
    const bool *values;
    gm_term name;
};

struct gm_deriver {
    struct gm_algebra a;
    struct gm_diag *diag;
    size_t joint_position;
    struct GM_LIST(struct gm_kept_line) lines;
    struct gm_undrawn_list undrawn;

    /* Whether a declared name reads a variable, or any if that is NULL. */
    bool (*reads)(struct gm_deriver *self, const char *name, const char *variable);
    /* Adds a statement to the model. False, having reported why, if it is wrong. */
    bool (*add)(struct gm_deriver *self, struct gm_statement *statement);

    /* Private. */
    struct GM_LIST(struct gm_plate) factors;
    bool has_factors;
    struct GM_LIST(struct gm_member_table) tables;
};

/* What the values of a line's left side lie between, whatever the variables are. */
struct gm_range gm_line_support(struct gm_deriver *d, const struct gm_statement *line);

/* Each of these adds the lets that it needs too, and is false if it has reported an error. */

bool gm_derive_full_conditional(struct gm_deriver *d, const struct gm_undrawn *elements);

/* Adds a conditional without those of the `collapsed` variables that it would read, if they are
 * conjugate parents. Otherwise it adds nothing. */
bool gm_derive_reduced_conditional(struct gm_deriver *d, const struct gm_undrawn *elements,
                                   const struct gm_texts *collapsed);

/* A conditional that is the plain sum of the terms which read each element, and which is not added.
 * NULL for a vector or a matrix that is drawn whole. */
struct gm_statement *gm_blanket_density(struct gm_deriver *d, const struct gm_undrawn *elements);

#endif
