#include "cli/command.h"

#include "cli/depfile.h"
#include "cli/paths.h"
#include "cli/signals.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool build_model(struct gm_command *command)
{
    const struct gm_source *source = gm_source_read(command->arena, command->options.files.items[0],
                                                    GM_MAX_MODEL_BYTES, GM_NOWHERE, command->diag);
    if (source)
        command->model =
            gm_model_build(command->arena, source, &command->options.inputs, command->diag);
    return command->model;
}

static bool open_files(struct gm_command *command)
{
    const struct gm_options *options = &command->options;
    const bool draws_take_stdout = options->output && !strcmp(options->output, "-");
    const char *results = options->summary_file;
    if (!results && !draws_take_stdout)
        results = "-";
    const char *const paths[GM_DESTINATIONS] = {[GM_TO_RESULTS] = results,
                                                [GM_TO_REPORT] = options->report,
                                                [GM_TO_DEPFILE] = options->depfile};
    for (size_t i = 0; i < GM_DESTINATIONS; i++) {
        if (!paths[i])
            continue;
        command->files[i] = gm_file_create(command->arena, paths[i], command->diag);
        if (!command->files[i])
            return false;
    }
    command->results = results ? command->files[GM_TO_RESULTS]->stream : stderr;
    return true;
}

static bool write_depfile(const struct gm_command *command)
{
    struct gm_texts targets = gm_result_files(command);
    const struct gm_texts read = gm_files_read(command);
    if (targets.count == 0)
        GM_PUSH(command->arena, &targets, command->options.depfile);
    return gm_write_make_rule(command->files[GM_TO_DEPFILE]->stream, &targets, &read,
                              command->diag);
}

/* Otherwise a file could take the number of a closed standard stream, and get its text. */
static void plug_standard_streams(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

bool gm_command_begin(struct gm_command *command)
{
    /* Those of saved draws are not known yet. */
    const size_t chains = command->options.mode == GM_MODE_SUMMARIZE ? 0 : command->options.chains;
    plug_standard_streams();
    return (command->options.mode == GM_MODE_SUMMARIZE || build_model(command)) &&
           gm_spares_files(command, &(struct gm_texts){0}, chains) && open_files(command) &&
           (!command->options.depfile || write_depfile(command));
}

static bool commit_files(struct gm_command *command, enum gm_completion completion)
{
    /* A rule for targets that were not made is of no use. */
    const size_t count = completion == GM_WHOLE ? GM_DESTINATIONS : GM_TO_DEPFILE;
    return gm_files_commit(command->files, count, completion, command->diag);
}

enum gm_status gm_command_end(struct gm_command *command, bool has_worked)
{
    gm_signals_hold(GM_HOLD_UNTIL_SAVED);
    has_worked = has_worked && commit_files(command, command->is_partial ? GM_PARTIAL : GM_WHOLE);
    for (size_t i = 0; i < GM_DESTINATIONS; i++)
        gm_file_discard(command->files[i]);
    gm_signal_obey();
    return has_worked ? GM_STATUS_DONE : GM_STATUS_ERROR;
}
