/* Sets of the ids of arrays or of indices. They never change, so they share memory freely. */
#ifndef GM_IR_SET_H
#define GM_IR_SET_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Ids in rising order. */
struct gm_set {
    uint32_t count;
    const uint32_t *id;
    bool has_slack; /* private: there may be room on either side of its ids */
};

bool gm_set_has(struct gm_set set, uint32_t id);
bool gm_sets_meet(struct gm_set a, struct gm_set b);
struct gm_set gm_set_union(struct gm_arena *arena, struct gm_set a, struct gm_set b);
struct gm_set gm_set_of(struct gm_arena *arena, uint32_t id);
struct gm_set gm_set_with(struct gm_arena *arena, struct gm_set set, uint32_t id);

#endif
