/* Ctrl-C, SIGTERM and SIGHUP. The program dies of the signal itself, since only that stops the
 * shell's loop or script too. A closed pipe and a file that grows too large are errors in writing,
 * not signals. */
#ifndef GM_CLI_SIGNALS_H
#define GM_CLI_SIGNALS_H

void gm_signals_catch(void);

/* How long a signal is only noted, so that the draws can be kept. Another that comes a second later
 * is always obeyed at once. To obey one is to remove the unfinished files, and die. */
enum gm_hold {
    GM_HOLD_NOT,
    GM_HOLD_BRIEFLY,     /* for a second, unless the hold has changed by then */
    GM_HOLD_UNTIL_SAVED, /* until gm_signal_obey() */
};

/* These two serve any thread. */
void gm_signals_hold(enum gm_hold hold);
/* The number of the signal that was noted, or 0. */
int gm_signal_noted(void);

/* Returns only if none was noted. */
void gm_signal_obey(void);

#endif
