/* Work on a thread of its own, so that the caller need not wait for it once the process is ending.
 * No loop has to look for a signal, not even one in a library. Private to this folder. */
#ifndef GM_CHAIN_WATCH_H
#define GM_CHAIN_WATCH_H

#include "base/arena.h"
#include "chain/listener.h"

/* Calls `work(context)`, and is true once that has returned. False as soon as the listener is
 * ending: the work then goes on, so nothing that it uses may be freed, `arena` included. */
bool gm_watch(void (*work)(void *context), void *context, struct gm_listener *listener,
              struct gm_arena *arena);

#endif
