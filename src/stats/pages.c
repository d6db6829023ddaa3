#include "stats/pages.h"

#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 1 << 21, WORTH_A_HUGE_PAGE = 1 << 18 };

void *gm_arena_pages(struct gm_arena *arena, size_t count, size_t size)
{
    if (count * size < WORTH_A_HUGE_PAGE)
        return gm_arena_alloc(arena, count, size);
    const size_t pages = (count * size + HUGE_PAGE - 1) / HUGE_PAGE;
    unsigned char *room = gm_arena_alloc(arena, pages + 1, HUGE_PAGE);
    room += -(uintptr_t)room % HUGE_PAGE;
    madvise(room, pages * HUGE_PAGE, MADV_HUGEPAGE);
    /* The first fault comes now, and not in the middle of a run that is being timed. */
    *(volatile unsigned char *)room = 0;
    return room;
}
