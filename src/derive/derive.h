/* Joint draws that are derived from full conditionals. */
#ifndef GM_DERIVE_DERIVE_H
#define GM_DERIVE_DERIVE_H

#include "schedule/batch.h"

/* A Gaussian draw of up to this many elements is written out as scalar expressions. */
enum { GM_SMALL_BLOCK = 4 };

/* One derived draw at each point of `loop`; each is a *block*. The hidden slots come first. */
struct gm_blocks {
    struct gm_graph *graph;
    struct gm_loop loop;
    size_t count, size, hidden;
    const struct gm_slot *slots;
    const uint32_t *cells, *elements; /* slot s of block b is at `b * size + s` */
    struct gm_span span;
};

struct gm_derived {
    /* The values of the slots that are drawn: either one scalar for each, or a row, in which slot s
     * is at `position[s]`, from 0. */
    const struct gm_expr **values, *row;
    const uint32_t *position;
    const struct gm_expr *log_density; /* as in gm_step_origin */
    const char *method;                /* "Gaussian, banded" */
};

/* Each is false, having set the refusal's span and reason, if the draw is not of its kind. */
bool gm_derive_finite(const struct gm_blocks *blocks, struct gm_derived *derived,
                      struct gm_refusal *refusal);
bool gm_derive_gaussian(const struct gm_blocks *blocks, struct gm_derived *derived,
                        struct gm_refusal *refusal);

/* The element in a slot, at each point of the loop. */
struct gm_place gm_slot_place(const struct gm_blocks *blocks, size_t slot);
/* One past the last of the slots that follow `slot` with the same conditional. */
size_t gm_end_of_run(const struct gm_blocks *blocks, size_t slot);

/* Finds the slot that holds an element, in one block at a time. */
struct gm_slot_finder {
    const struct gm_blocks *blocks;
    size_t block;
    struct gm_arena *arena;
    uint32_t **slots; /* by array id, then element: 1 + the slot that it last had, in any block */
};

struct gm_slot_finder gm_slot_finder_of(const struct gm_blocks *blocks, struct gm_arena *arena);
void gm_enter_block(struct gm_slot_finder *finder, size_t block);
/* `blocks->size` if the block has no such slot. */
size_t gm_find_slot(const struct gm_slot_finder *finder, const struct gm_array *variable,
                    uint32_t element);

#endif
