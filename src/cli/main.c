/* The command: reads the options, opens the outputs, and calls a mode of run/. */
#include "cli/depfile.h"
#include "cli/paths.h"
#include "cli/progress.h"
#include "cli/signals.h"

#include <fcntl.h>
#include <gsl/gsl_errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The files that are written in one go; the draws have writers of their own. */
enum destination { TO_RESULTS, TO_REPORT, TO_DEPFILE, DESTINATIONS };

struct command {
    struct gm_supervisor supervisor;
    struct gm_progress progress;
    struct gm_options options;
    struct gm_run run;
    struct gm_file *files[DESTINATIONS]; /* NULL where there is none */
};

static void enter(struct gm_supervisor *self, enum gm_stage stage)
{
    (void)self;
    gm_signals_enter(stage);
}

static void advance(struct gm_supervisor *self, double done)
{
    gm_progress_update(&((struct command *)self)->progress, done);
}

static bool is_ending(struct gm_supervisor *self)
{
    (void)self;
    return gm_signal_noted();
}

/* Only the pages that are used take memory. */
static void widen_stack(void)
{
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) || stack.rlim_cur >= GM_STACK_BYTES)
        return;
    stack.rlim_cur = stack.rlim_max < GM_STACK_BYTES ? stack.rlim_max : GM_STACK_BYTES;
    setrlimit(RLIMIT_STACK, &stack);
}

/* Otherwise a file could take the number of a closed standard stream, and get its text. */
static void plug_standard_streams(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

static bool write_depfile(const struct command *command)
{
    const struct gm_run *run = &command->run;
    struct gm_texts targets = gm_result_files(&command->options, run->arena);
    const struct gm_texts read = gm_files_read(&command->options, run);
    if (targets.count == 0)
        GM_PUSH(run->arena, &targets, command->options.depfile);
    return gm_write_make_rule(command->files[TO_DEPFILE]->stream, &targets, &read, run->diag);
}

/* This comes before the mode, so that a path that cannot be written costs no sampling. */
static bool open_outputs(struct command *command)
{
    const struct gm_options *options = &command->options;
    struct gm_run *run = &command->run;
    struct gm_file **files = command->files;
    const bool draws_take_stdout = run->settings.output && !strcmp(run->settings.output, "-");
    const char *results = options->summary_file;
    if (!results && !draws_take_stdout)
        results = "-";
    const char *const paths[DESTINATIONS] = {results, options->report, options->depfile};
    for (size_t i = 0; i < DESTINATIONS; i++) {
        files[i] = paths[i] ? gm_file_create(run->arena, paths[i], stdout, run->diag) : NULL;
        if (paths[i] && !files[i])
            return false;
    }
    run->streams =
        (struct gm_streams){.results = files[TO_RESULTS] ? files[TO_RESULTS]->stream : stderr,
                            .results_file = files[TO_RESULTS],
                            .report = files[TO_REPORT] ? files[TO_REPORT]->stream : NULL,
                            .standard_output = stdout};
    command->progress = gm_progress_new(!(draws_take_stdout && isatty(STDOUT_FILENO)));
    return !files[TO_DEPFILE] || write_depfile(command);
}

static bool run_mode(struct command *command)
{
    static bool (*const modes[GM_MODE_COUNT])(struct gm_run *) = {
        [GM_MODE_SAMPLE] = gm_mode_sample,
        [GM_MODE_EXPLAIN] = gm_mode_explain,
        [GM_MODE_DERIVE] = gm_mode_derive,
        [GM_MODE_CHECK] = gm_mode_check,
        [GM_MODE_EXACT] = gm_mode_exact,
        [GM_MODE_COMPARE] = gm_mode_compare,
        [GM_MODE_COMPARE_EXACT] = gm_mode_compare_exact,
        [GM_MODE_SIMULATE] = gm_mode_simulate};
    const struct gm_options *options = &command->options;
    struct gm_run *run = &command->run;
    run->settings.inputs.keeps_finite =
        options->mode == GM_MODE_EXACT || options->mode == GM_MODE_COMPARE_EXACT;
    if (options->mode == GM_MODE_RANK)
        return gm_spares_files(options, run, NULL) && open_outputs(command) &&
               gm_mode_rank(run, &options->files);
    if (options->mode != GM_MODE_SUMMARIZE)
        return gm_run_load_file(run, options->files.items[0]) &&
               gm_spares_files(options, run, NULL) && open_outputs(command) &&
               modes[options->mode](run);

    /* The paths are checked again once the saved draws have shown their chains and side files. */
    if (!gm_spares_files(options, run, NULL) || !open_outputs(command))
        return false;
    const struct gm_saved *saved =
        gm_saved_open(options->files.items, options->files.count, run->arena, run->diag);
    return saved && gm_spares_files(options, run, saved) && gm_mode_summarize(run, saved);
}

/* Names the files if all went well, and else removes them. */
static bool end_outputs(struct command *command, bool has_worked)
{
    const enum gm_outcome outcome = !has_worked               ? GM_FAILED
                                    : command->run.is_partial ? GM_PARTIAL
                                                              : GM_WHOLE;
    /* A rule for targets that were not made is of no use. */
    if (outcome == GM_PARTIAL)
        gm_files_end(&command->files[TO_DEPFILE], 1, GM_FAILED, command->run.diag);
    return gm_files_end(command->files, DESTINATIONS, outcome, command->run.diag);
}

int main(int argc, char **argv)
{
    gm_prepare_heap();
    gsl_set_error_handler_off();
    gm_signals_catch();
    widen_stack();
    atexit(gm_files_abandon);

    struct gm_diag diag = {.out = stderr};
    struct gm_arena *arena = gm_arena_new();
    struct command command = {.supervisor = {enter, advance, is_ending},
                              .options = gm_options_parse(argc, argv, arena)};
    command.run = (struct gm_run){command.options.settings, .supervisor = &command.supervisor,
                                  .arena = arena, .diag = &diag};
    plug_standard_streams();
    bool has_worked = run_mode(&command);
    gm_signals_enter(GM_STAGE_SAVING);
    has_worked = end_outputs(&command, has_worked);
    gm_signal_obey();
    gm_arena_free(arena);
    return !has_worked               ? GM_STATUS_ERROR
           : command.run.falls_short ? GM_STATUS_SHORT
                                     : GM_STATUS_DONE;
}
