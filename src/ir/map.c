#include "ir/map.h"

struct gm_map_entry {
    const struct gm_expr *key, *value;
};

static struct gm_map_entry *find(const struct gm_map *map, const struct gm_expr *key)
{
    size_t at = (key->id * GM_GOLDEN) >> 32;
    while (map->entries[at &= map->capacity - 1].key && map->entries[at].key != key)
        at++;
    return &map->entries[at];
}

const struct gm_expr *gm_map_get(const struct gm_map *map, const struct gm_expr *key)
{
    return map->capacity ? find(map, key)->value : NULL;
}

void gm_map_clear(struct gm_arena *arena, struct gm_map *map)
{
    gm_arena_give_back(arena, map->entries, map->capacity * sizeof *map->entries);
    *map = (struct gm_map){0};
}

void gm_map_put(struct gm_arena *arena, struct gm_map *map, const struct gm_expr *key,
                const struct gm_expr *value)
{
    if (2 * map->count >= map->capacity) {
        struct gm_map old = *map;
        map->capacity = old.capacity ? 4 * old.capacity : 16;
        map->entries = GM_NEW(arena, struct gm_map_entry, map->capacity);
        for (size_t at = 0; at < old.capacity; at++)
            if (old.entries[at].key)
                *find(map, old.entries[at].key) = old.entries[at];
        gm_map_clear(arena, &old);
    }
    struct gm_map_entry *entry = find(map, key);
    map->count += !entry->key;
    *entry = (struct gm_map_entry){key, value};
}

bool gm_map_visit(struct gm_arena *arena, struct gm_map *map, const struct gm_expr *key)
{
    if (gm_map_get(map, key))
        return false;
    gm_map_put(arena, map, key, key);
    return true;
}
