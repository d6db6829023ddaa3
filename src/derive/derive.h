/* Steps that are derived from full conditionals, where no written conditional makes the draw.
 *
 * A *block* is some elements that are drawn jointly, given all else, with some others integrated
 * out. Blocks of one shape are derived together, and become the points of one step. A *slot* is a
 * position in that shape: in every block, it holds a target of the same full conditional.
 *
 * To add a method, define a gm_method in a file of its own, and list it in derive.c. */
#ifndef GM_DERIVE_DERIVE_H
#define GM_DERIVE_DERIVE_H

#include "graph/graph.h"

#include <glib.h>

/* A Gaussian draw of up to this many elements is written out as scalar expressions. */
enum { GM_SMALL_BLOCK = 4 };

/* Up to this many joint states, the finite method's cached table is quicker than elimination. */
enum { GM_FEW_STATES = 256 };

/* An exact analysis takes no more ints than this, of two values or more. */
enum { GM_MOST_EXACT_INTS = 20 };

struct gm_blocks {
    struct gm_graph *graph;
    struct gm_loop loop; /* has a point for each block */
    size_t count, size;  /* blocks, and slots in each */
    size_t hidden;       /* the first slots, which are integrated out */
    size_t ints;         /* how many slots hold ints */
    const struct gm_conditional *const *conditionals; /* by slot */
    const uint32_t *targets, *elements;               /* slot s of block b is at `b * size + s` */
    struct gm_span span;
};

struct gm_derived {
    /* The values of the slots that are drawn: either one scalar for each, or a row, in which slot s
     * is at `position[s]`, from 0. */
    const struct gm_expr **values, *row;
    const uint32_t *position;
    bool is_stored_at_once; /* a row of ints that is too costly to work out for each slot */
    /* At each point, the normalised log density of the values that those slots hold, or NULL. */
    const struct gm_expr *log_density;
    const char *method; /* "Gaussian, banded" */
};

/* Why a draw cannot be derived. */
struct gm_refusal {
    struct gm_span span;               /* the conditional at fault, if one is */
    const char *why;                   /* completes "none can be derived, since ..." */
    struct gm_state_elements involved; /* those of one block */
};

struct gm_method {
    /* Whether such blocks are of its kind, so that its refusal would be worth reporting. */
    bool (*serves)(const struct gm_blocks *blocks);
    /* False, having set the refusal's span and reason, if it cannot draw them after all. */
    bool (*derive)(const struct gm_blocks *blocks, struct gm_derived *derived,
                   struct gm_refusal *refusal);
};

/* Derives the draw by the first method that can, and appends the updates that store it. Otherwise
 * it is false, with the refusals of the methods that were tried. */
bool gm_derive(const struct gm_blocks *blocks, struct gm_derived *derived,
               struct gm_updates *updates, struct gm_refusal *refusal);

/* Whether elements with these full conditionals are better drawn by elimination, if they are a
 * tree, than from a table of their joint states. One block may then hold many such trees;
 * `has_others` says that they would join one. */
bool gm_prefers_elimination(struct gm_graph *graph,
                            const struct gm_conditional *const *conditionals, size_t count,
                            bool has_others);

/* For the methods */

struct gm_set gm_block_variables(const struct gm_blocks *blocks);

static inline const struct gm_array *gm_slot_array(const struct gm_blocks *blocks, size_t slot)
{
    return blocks->conditionals[slot]->target.array;
}

/* The element in a slot, at each point of the loop. */
struct gm_place gm_slot_place(const struct gm_blocks *blocks, size_t slot);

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
