/* Large buffers that are cheap to touch for the first time. */
#ifndef GM_STATS_PAGES_H
#define GM_STATS_PAGES_H

#include "base/arena.h"

/* As gm_arena_alloc(), but on huge pages where the system grants them: in a short run, the faults
 * of ordinary pages would cost more than the arithmetic. */
void *gm_arena_pages(struct gm_arena *arena, size_t count, size_t size);

#endif
