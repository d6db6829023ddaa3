/* A map from expressions to expressions, which is empty when zeroed. */
#ifndef GM_IR_MAP_H
#define GM_IR_MAP_H

#include "ir/expr.h"

struct gm_map {
    struct gm_map_entry *entries;
    size_t count, capacity;
};

/* NULL if the key is absent. */
const struct gm_expr *gm_map_get(const struct gm_map *map, const struct gm_expr *key);
void gm_map_put(struct gm_arena *arena, struct gm_map *map, const struct gm_expr *key,
                const struct gm_expr *value);
/* Empties the map. No copy of it may be in use. */
void gm_map_clear(struct gm_arena *arena, struct gm_map *map);
/* Uses the map as a set: adds `key`, and says whether it was new. */
bool gm_map_visit(struct gm_arena *arena, struct gm_map *map, const struct gm_expr *key);

#endif
