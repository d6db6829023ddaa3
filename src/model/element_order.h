/* Which points of some pieces read which, and an order in which they can be worked out. */
#ifndef GM_MODEL_ELEMENT_ORDER_H
#define GM_MODEL_ELEMENT_ORDER_H

#include "base/components.h"
#include "model/piece.h"
#include "optimise/lists.h"

/* A *node* is one point of one piece. */
struct gm_reader_piece {
    struct gm_piece *piece;
    uint32_t first_node;
    struct gm_lists *reads; /* by whole: the elements that each point reads */
    uint32_t group;         /* pieces that read each other have the same */
    bool is_recursive;
};

struct gm_piece_graph {
    struct gm_whole *wholes;
    size_t whole_count;
    struct GM_LIST(struct gm_reader_piece) pieces; /* by group, each after those that it reads */
    uint32_t **owner;   /* by whole and element: 1 + the node that defines it, or 0 */
    uint32_t *piece_of; /* by node */
};

/* False, having reported it, if they read too much. The graph lives in `arena`. */
bool gm_piece_graph_of(struct gm_lowering *l, struct gm_arena *arena, struct gm_whole *wholes,
                       size_t count, struct gm_piece_graph *graph);

#define GM_IDLE UINT32_MAX

/* In each round, each piece of a group works out one of its points, or is idle. */
struct gm_rounds {
    const struct gm_reader_piece *pieces;
    size_t width;
    /* If `along` is not 0, each index along dimension `along - 1` has rounds of its own. */
    int along;
    size_t blocks, count;
    uint32_t *points; /* by block, round and piece */
};

/* False, having reported it, if an element depends on itself. */
bool gm_find_rounds(struct gm_lowering *l, struct gm_arena *arena,
                    const struct gm_piece_graph *graph, bool may_part, struct gm_rounds *rounds);

#endif
