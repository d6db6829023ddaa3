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
    uint32_t shared = 0;
    for (uint32_t i = 0; i < b.count; i++)
        shared += gm_set_has(a, b.id[i]);
    return shared;
}

bool gm_sets_meet(struct gm_set a, struct gm_set b)
{
    if (a.count > b.count)
        return gm_sets_meet(b, a);
    for (uint32_t i = 0; i < a.count; i++)
        if (gm_set_has(b, a.id[i]))
            return true;
    return false;
}

/* A large set has room on both sides, so that a chain of sets which each add an id shares it. */
enum { LARGE = 32 };
#define FREE UINT32_MAX
#define EDGE (UINT32_MAX - 1)

/* Whether `more` lies just beside `set` in its memory, having been put there now or earlier. */
static bool extends(struct gm_set *set, struct gm_set more)
{
    const bool is_after = more.id[0] > set->id[set->count - 1];
    if (!is_after && more.id[more.count - 1] >= set->id[0])
        return false;
    const ptrdiff_t way = is_after ? 1 : -1;
    uint32_t *next = (uint32_t *)set->id + (is_after ? (ptrdiff_t)set->count : -1);
    for (uint32_t i = 0; i < more.count; i++, next += way) {
        const uint32_t id = more.id[is_after ? i : more.count - 1 - i];
        if (*next != FREE && *next != id)
            return false;
        *next = id;
    }
    set->id -= is_after ? 0 : more.count;
    set->count += more.count;
    return true;
}

struct gm_set gm_set_union(struct gm_arena *arena, struct gm_set a, struct gm_set b)
{
    if (a.count < b.count)
        return gm_set_union(arena, b, a);
    if (!b.count || a.id == b.id || (a.has_slack && extends(&a, b)))
        return a;
    const uint32_t count = a.count + b.count - count_shared(a, b);
    if (count == a.count)
        return a;
    const uint32_t slack = count < LARGE ? 0 : count / 8;
    uint32_t *id = GM_NEW(arena, uint32_t, count + 2 * slack) + slack;
    for (uint32_t i = 1; i <= slack; i++)
        *(id - i) = id[count - 1 + i] = i < slack ? FREE : EDGE;
    for (uint32_t i = 0, j = 0, k = 0; k < count; k++) {
        id[k] = j == b.count || (i < a.count && a.id[i] < b.id[j]) ? a.id[i] : b.id[j];
        i += i < a.count && a.id[i] == id[k];
        j += j < b.count && b.id[j] == id[k];
    }
    return (struct gm_set){count, id, slack > 0};
}

struct gm_set gm_set_of(struct gm_arena *arena, uint32_t id)
{
    return (struct gm_set){.count = 1, .id = GM_COPY(arena, uint32_t, &id, 1)};
}

struct gm_set gm_set_with(struct gm_arena *arena, struct gm_set set, uint32_t id)
{
    return gm_set_union(arena, set, gm_set_of(arena, id));
}
