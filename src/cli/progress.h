/* A bar with the time left, on standard error. Only a terminal gets it, and only for a long run. */
#ifndef GM_CLI_PROGRESS_H
#define GM_CLI_PROGRESS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct gm_progress {
    bool is_wanted;
    pthread_mutex_t lock; /* for the rest */
    bool is_visible;
    int64_t began_at, due_at; /* in microseconds; 0 before the first update */
    double done_at_first;
};

struct gm_progress gm_progress_new(bool is_wanted);

/* `done` is a share; 1 removes the bar, and the next update begins another. Serves any thread. */
void gm_progress_update(struct gm_progress *progress, double done);

#endif
