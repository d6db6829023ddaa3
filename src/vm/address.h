/* Where in memory an indexed element lies, with as little as possible left to do at run time. */
#ifndef GM_VM_ADDRESS_H
#define GM_VM_ADDRESS_H

#include "vm/draft.h"

/* An array or a row, with an index for each dimension. */
struct gm_access {
    struct gm_location memory;
    int rank;
    size_t extent[GM_MAX_RANK];
    const struct gm_expr *index[GM_MAX_RANK];
    const struct gm_array *data;  /* if that is what `memory` is */
    const struct gm_scope *mover; /* the innermost scope that may move the cursor of `memory` */
};

enum gm_address_kind {
    GM_ONE_ELEMENT,
    GM_NEIGHBOURS,  /* a strip of elements side by side */
    GM_AT_OFFSETS,  /* a strip of elements that data alone picks */
    GM_AT_POSITION, /* it is worked out, and checked, at run time */
};

struct gm_address {
    enum gm_address_kind kind;
    struct gm_operand at;
    const int32_t *offsets;
    const ptrdiff_t *offsets_cursor;
    const struct gm_expr *position;
    double lo, hi; /* of a valid position */
    size_t stride;
};

/* Indices that depend on data alone go into tables, if `may_tabulate`. */
struct gm_address gm_locate(struct gm_machine *machine, struct gm_scope *scope,
                            const struct gm_access *access, bool may_tabulate);

/* Whether the points of `loop` name elements side by side, in order, inside the array. */
bool gm_is_contiguous(const struct gm_access *access, const struct gm_loop *loop);

/* The free indices of `e` in the order of their loops, but that of a strip last. False if they have
 * too many points for a table. */
bool gm_loop_in_reading_order(struct gm_scope *scope, const struct gm_expr *e,
                              struct gm_loop *loop);

#endif
