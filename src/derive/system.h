/* Gaussian blocks in information form: log density h'x - x'Q x / 2. Row r of Q and h comes from the
 * full conditional of slot r. Both are kept as lists of entries, whose values are expressions. */
#ifndef GM_DERIVE_SYSTEM_H
#define GM_DERIVE_SYSTEM_H

#include "derive/derive.h"
#include "derive/slope.h"
#include "linalg/sparse_cholesky.h"

/* Adds a value, at a point of its loop, to Q[row, column] or h[row] of a block. */
struct gm_entry {
    uint32_t block, row, column, point;
};

/* One expression over `loop`, and the entries that it gives, in the order of their blocks. */
struct gm_part {
    const struct gm_expr *value;
    struct gm_loop loop;
    struct GM_LIST(struct gm_entry) entries;
    struct gm_scaled product; /* for a sum's part of Q, its value; else it has no base */
};

struct gm_parts GM_LIST(struct gm_part *);

struct gm_system {
    struct gm_parts precision;
    struct gm_parts constants; /* of h: one entry for each slot of each block, in order */
    struct gm_parts stored;    /* of h: the terms that read elements outside the block */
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

/* The pattern that holds the Q of every block. NULL if its factor would be too large. */
const struct gm_pattern *gm_system_pattern(const struct gm_blocks *blocks,
                                           const struct gm_system *system);

/* Why a draw fails. */
extern const char gm_not_symmetric[], gm_not_definite[];

/* merging.c: the parts of Q, with the entries at one place added up wherever they are data times
 * one scale. So a sweep pays for the places, and not for the rows of data. */
struct gm_parts gm_merged_parts(const struct gm_blocks *blocks, struct gm_arena *arena,
                                const struct gm_parts *parts);

#endif
