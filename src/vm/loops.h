/* The instructions that run a block of others. */
#ifndef GM_VM_LOOPS_H
#define GM_VM_LOOPS_H

#include "vm/inside.h"
#include "vm/pool.h"

/* In each iteration, `cursor` becomes `*parent` plus `stride` times the counter, or times the entry
 * of `table` at `*table_at`. */
struct gm_cursor {
    ptrdiff_t cursor;
    const ptrdiff_t *parent;
    ptrdiff_t stride;
    const int32_t *table;
    const ptrdiff_t *table_at;
    struct gm_cursor *next;
    /* If set, the row from here plus a later iteration's cursor is fetched into the cache. */
    const double *ahead;
    size_t ahead_count;
};

/* A loop over one index, one value or one strip of them in each iteration. */
struct gm_walk {
    struct gm_plain plain;
    const struct gm_instr *body;
    size_t count, step; /* values of the index: in all, and in each iteration */
    ptrdiff_t counter;  /* of values, from 0 */
    size_t entries;     /* in this iteration */
    struct gm_cursor *cursors;
};

void gm_walk_all(const struct gm_instr *instr, struct gm_frame *frame);
/* As far as the greatest entry of in[0], for an index that starts at `lo`. */
void gm_walk_to_last(const struct gm_instr *instr, struct gm_frame *frame);
/* The one iteration that the counter has been set to. */
void gm_walk_pinned(const struct gm_instr *instr, struct gm_frame *frame);

/* One thread's copy of a split loop. */
struct gm_share {
    struct gm_walk *walk;
    struct gm_frame *frame;
    double *sums;
};

/* A loop cut into parts, whose number does not depend on the threads. Each part has random streams
 * and sums of its own, and the sums are added in order at the end. */
struct gm_split {
    struct gm_plain plain;
    struct gm_job job;
    struct gm_machine *machine;
    size_t parts, iterations;
    size_t share_count;
    struct gm_share *shares;
    bool is_random;
    uint64_t keys[GM_MAX_LANES];
    size_t sum_count; /* doubles */
    double *partial_sums, *sums;
};

void gm_walk_split(const struct gm_instr *instr, struct gm_frame *frame);

#endif
