/* Ctrl-C, SIGTERM and SIGHUP, each of which ends the program with status 128 + n. A closed pipe and
 * a file that grows too large are errors in writing, not signals. */
#ifndef GM_CLI_SIGNALS_H
#define GM_CLI_SIGNALS_H

#include <stdbool.h>

void gm_signals_catch(void);

/* While they are held, a signal is only noted, so that the draws can be kept. Another that comes a
 * second later is obeyed at once, and removes the unfinished files. */
void gm_signals_hold(bool is_held);

/* The number of the signal that was noted, or 0. Serves any thread. */
int gm_signal_noted(void);

#endif
