/* The precision Q and the information h of Gaussian blocks, as lists of entries. */
#ifndef GM_DERIVE_SYSTEM_H
#define GM_DERIVE_SYSTEM_H

#include "derive/derive.h"

/* Adds a value, at a point of its loop, to Q[row, column] or h[row] of a block. */
struct gm_entry {
    uint32_t block, row, column, point;
};

/* One expression, and the entries that it gives, in the order of their blocks. */
struct gm_part {
    const struct gm_expr *value;
    struct gm_loop loop;
    struct GM_LIST(struct gm_entry) entries;
};

struct gm_parts GM_LIST(struct gm_part *);

struct gm_system {
    struct gm_parts precision;
    struct gm_parts constants; /* of h: one entry for each slot of each block, in order */
    struct gm_parts stored;    /* of h, from the elements that are not involved */
};

/* The lists live in `arena`. False, having set the refusal's span and reason, if the conditionals
 * are not Gaussian. */
bool gm_system_of(const struct gm_blocks *blocks, struct gm_arena *arena, struct gm_system *system,
                  struct gm_refusal *refusal);

/* A part laid out as a rectangle: `width` places for each block, some of which may be spare. */
struct gm_part_layout {
    size_t width;
    struct gm_loop inner, all;       /* over one block's places, and over every block's */
    const struct gm_entry **entries; /* by place; NULL at a spare one */
    const struct gm_expr *value;     /* at a point of `all`; 0 at a spare place */
};

struct gm_part_layout gm_lay_out(const struct gm_blocks *blocks, struct gm_arena *arena,
                                 const struct gm_part *part);

/* Whether Q[r, s] and Q[s, r] are equal but for rounding, the squared gap is at most this times
 * Q[r, r] Q[s, s]. */
#define GM_ASYMMETRY 1e-16
/* The least share of its diagonal entry that a pivot may be in doubles; see precise.h. */
#define GM_LEAST_PIVOT 1e-10
extern const char gm_not_symmetric[], gm_not_definite[];

#endif
