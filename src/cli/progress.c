#include "cli/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, QUIET_MICROSECONDS = 500000, REDRAW_MICROSECONDS = 100000 };

#define CLEAR_REST_OF_LINE "\033[K"

struct gm_progress gm_progress_new(bool is_wanted)
{
    return (struct gm_progress){.is_wanted = is_wanted && isatty(STDERR_FILENO),
                                .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void draw(double done, double seconds_left)
{
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < (int)(done * BAR_WIDTH) ? '#' : '-';
    const long long left = (long long)MIN(seconds_left + 1, 1e15);
    fprintf(stderr, "\r[%s] %2d%%  %lld:%02lld:%02lld left" CLEAR_REST_OF_LINE, bar,
            (int)(100 * done), left / 3600, left / 60 % 60, left % 60);
}

void gm_progress_update(struct gm_progress *progress, double done)
{
    if (!progress->is_wanted)
        return;
    pthread_mutex_lock(&progress->lock);
    const int64_t now = g_get_monotonic_time();
    if (done >= 1) {
        if (progress->is_visible)
            fputs("\r" CLEAR_REST_OF_LINE, stderr);
        progress->is_visible = false;
        progress->began_at = 0;
    } else if (!progress->began_at) {
        /* A continued run does not begin at 0, so the pace is measured from here. */
        progress->began_at = now;
        progress->due_at = now + QUIET_MICROSECONDS;
        progress->done_at_first = done;
    } else if (now >= progress->due_at && done > progress->done_at_first) {
        const double seconds = (double)(now - progress->began_at) / G_USEC_PER_SEC;
        draw(done, seconds * (1 - done) / (done - progress->done_at_first));
        progress->is_visible = true;
        progress->due_at = now + REDRAW_MICROSECONDS;
    }
    pthread_mutex_unlock(&progress->lock);
}
