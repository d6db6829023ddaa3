#include "cli/signals.h"

#include "base/file.h"
#include "cli/options.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Tools such as timeout send a signal twice in a row, and do not mean to insist. */
enum { PATIENCE_MILLISECONDS = 1000 };

static atomic_bool are_held;
static atomic_int noted;
static atomic_llong noted_at;

static void handle(int number)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const long long now = time.tv_sec * 1000LL + time.tv_nsec / 1000000;
    if (are_held && !noted) {
        noted_at = now;
        noted = number;
    }
    if (noted && now - noted_at < PATIENCE_MILLISECONDS)
        return;
    gm_files_abandon();
    _exit(GM_STATUS_SIGNAL + number);
}

void gm_signals_catch(void)
{
    const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as it is under nohup */
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void gm_signals_hold(bool is_held)
{
    are_held = is_held;
}

int gm_signal_noted(void)
{
    return noted;
}
