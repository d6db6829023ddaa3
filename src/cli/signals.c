#include "cli/signals.h"

#include "base/file.h"
#include "cli/options.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Tools such as timeout send a signal twice in a row, and do not mean to insist. */
enum { PATIENCE_MILLISECONDS = 1000 };

static _Atomic enum gm_stage present_stage;
static atomic_int noted;
static atomic_llong noted_at;

static _Noreturn void die_of(int number)
{
    gm_files_abandon();
    signal(number, SIG_DFL);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
    /* The first process of a container cannot be killed by its own signal. */
    _exit(GM_STATUS_SIGNAL + number);
}

static void end_wait(int number)
{
    (void)number;
    if (present_stage == GM_STAGE_DRAWING)
        die_of(noted);
}

static void handle(int number)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const long long now = time.tv_sec * 1000LL + time.tv_nsec / 1000000;
    if (present_stage != GM_STAGE_IDLE && !noted) {
        noted_at = now;
        noted = number;
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = end_wait, .sa_flags = SA_RESTART},
                  NULL);
        alarm(1);
    }
    if (!noted || now - noted_at >= PATIENCE_MILLISECONDS)
        die_of(number);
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

void gm_signals_enter(enum gm_stage stage)
{
    present_stage = stage;
}

int gm_signal_noted(void)
{
    return noted;
}

void gm_signal_obey(void)
{
    present_stage = GM_STAGE_IDLE;
    if (!noted)
        return;
    fflush(stdout);
    die_of(noted);
}
