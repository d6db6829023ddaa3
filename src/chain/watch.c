#include "chain/watch.h"

#include <glib.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

enum { LOOK_MICROSECONDS = 50000 };

struct errand {
    void (*work)(void *context);
    void *context;
    sem_t done;
};

static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    errand->work(errand->context);
    sem_post(&errand->done);
    return NULL;
}

static bool is_done_soon(struct errand *errand)
{
    const int64_t until = g_get_real_time() + LOOK_MICROSECONDS;
    const struct timespec deadline = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};
    return !sem_timedwait(&errand->done, &deadline);
}

bool gm_watch(void (*work)(void *context), void *context, struct gm_listener *listener,
              struct gm_arena *arena)
{
    struct errand *errand = GM_NEW(arena, struct errand, 1);
    errand->work = work;
    errand->context = context;
    pthread_t thread;
    if (sem_init(&errand->done, 0, 0) || pthread_create(&thread, NULL, run_errand, errand)) {
        work(context);
        return true;
    }
    while (!is_done_soon(errand))
        if (listener->is_ending(listener)) {
            pthread_detach(thread);
            return false;
        }
    pthread_join(thread, NULL);
    sem_destroy(&errand->done);
    return true;
}
