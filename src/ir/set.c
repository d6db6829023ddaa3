#include "ir/set.h"

bool gm_set_has(struct gm_set set, uint32_t id)
{
    uint32_t from = 0, to = set.count;
    while (from < to) {
        const uint32_t middle = from + (to - from) / 2;
        if (set.id[middle] < id)
            from = middle + 1;
        else
            to = middle;
    }
    return from < set.count && set.id[from] == id;
}

static uint32_t count_shared(struct gm_set a, struct gm_set b)
{
    if (a.count > b.count)
        return count_shared(b, a);
    uint32_t shared = 0;
    for (uint32_t i = 0; i < a.count; i++)
        shared += gm_set_has(b, a.id[i]);
    return shared;
}

bool gm_sets_meet(struct gm_set a, struct gm_set b)
{
    return count_shared(a, b) > 0;
}

struct gm_set gm_set_union(struct gm_arena *arena, struct gm_set a, struct gm_set b)
{
    const uint32_t count = a.count + b.count - count_shared(a, b);
    if (count == a.count || count == b.count)
        return count == a.count ? a : b;
    uint32_t *id = GM_NEW(arena, uint32_t, count);
    for (uint32_t i = 0, j = 0, k = 0; k < count; k++) {
        id[k] = j == b.count || (i < a.count && a.id[i] < b.id[j]) ? a.id[i] : b.id[j];
        i += i < a.count && a.id[i] == id[k];
        j += j < b.count && b.id[j] == id[k];
    }
    return (struct gm_set){count, id};
}

struct gm_set gm_set_of(struct gm_arena *arena, uint32_t id)
{
    return (struct gm_set){1, GM_COPY(arena, uint32_t, &id, 1)};
}

struct gm_set gm_set_with(struct gm_arena *arena, struct gm_set set, uint32_t id)
{
    return gm_set_union(arena, set, gm_set_of(arena, id));
}
