#include "cli/modes.h"
#include "cli/signals.h"

#include <gsl/gsl_errno.h>
#include <stdlib.h>
#include <sys/resource.h>

/* Only the pages that are used take memory. */
static void widen_stack(void)
{
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) || stack.rlim_cur >= GM_STACK_BYTES)
        return;
    stack.rlim_cur = stack.rlim_max < GM_STACK_BYTES ? stack.rlim_max : GM_STACK_BYTES;
    setrlimit(RLIMIT_STACK, &stack);
}

int main(int argc, char **argv)
{
    static bool (*const modes[GM_MODE_COUNT])(struct gm_command *) = {
        [GM_MODE_SAMPLE] = gm_mode_sample,   [GM_MODE_EXPLAIN] = gm_mode_explain,
        [GM_MODE_CHECK] = gm_mode_check,     [GM_MODE_EXACT] = gm_mode_exact,
        [GM_MODE_COMPARE] = gm_mode_compare, [GM_MODE_SUMMARIZE] = gm_mode_summarize};
    gsl_set_error_handler_off();
    gm_signals_catch();
    widen_stack();
    atexit(gm_files_abandon);

    struct gm_diag diag = {.out = stderr};
    struct gm_command command = {.arena = gm_arena_new(), .diag = &diag};
    command.options = gm_options_parse(argc, argv, command.arena);
    const bool has_worked = gm_command_begin(&command) && modes[command.options.mode](&command);
    const enum gm_status status = gm_command_end(&command, has_worked);
    gm_arena_free(command.arena);
    return (int)status;
}
