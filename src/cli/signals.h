/* Ctrl-C, SIGTERM and SIGHUP. The program dies of the signal itself, since only that stops the
 * shell's loop or script too. A closed pipe and a file that grows too large are errors in writing,
 * not signals. */
#ifndef GM_CLI_SIGNALS_H
#define GM_CLI_SIGNALS_H

#include "run/run.h"

/* To obey a signal is to remove the unfinished files, and die. While the run is idle that happens
 * at once. While it draws, the signal is only noted for a second, in which the run may begin to
 * save; and while it saves, until gm_signal_obey(). One more signal, a second later, is always
 * obeyed at once. */
void gm_signals_catch(void);

/* These two serve any thread. */
void gm_signals_enter(enum gm_stage stage);
/* The number of the signal that was noted, or 0. */
int gm_signal_noted(void);

/* Returns only if none was noted. */
void gm_signal_obey(void);

#endif
