#include "cli/command.h"

#include "cli/depfile.h"
#include "cli/signals.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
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

static void add_path(struct gm_arena *arena, struct gm_texts *paths, const char *path)
{
    if (path && strcmp(path, "-") != 0)
        GM_PUSH(arena, paths, path);
}

static struct gm_texts files_read(const struct gm_command *command)
{
    struct gm_texts paths = {0};
    for (size_t i = 0; i < command->options.files.count; i++)
        add_path(command->arena, &paths, command->options.files.items[i]);
    for (size_t i = 0; command->model && i < command->model->files.count; i++)
        add_path(command->arena, &paths, command->model->files.items[i]);
    return paths;
}

static struct gm_texts result_files(const struct gm_command *command)
{
    const struct gm_options *options = &command->options;
    struct gm_texts paths = {0};
    add_path(command->arena, &paths, options->summary_file);
    add_path(command->arena, &paths, options->output);
    if (options->coda)
        add_path(command->arena, &paths, gm_format(command->arena, "%sindex.txt", options->coda));
    add_path(command->arena, &paths, options->report);
    return paths;
}

static bool are_one_file(const char *a, const char *b)
{
    struct stat first, second;
    if (!stat(a, &first))
        return S_ISREG(first.st_mode) && !stat(b, &second) && first.st_dev == second.st_dev &&
               first.st_ino == second.st_ino;
    gchar *whole_a = g_canonicalize_filename(a, NULL), *whole_b = g_canonicalize_filename(b, NULL);
    const bool are_equal = !strcmp(whole_a, whole_b);
    g_free(whole_a);
    g_free(whole_b);
    return are_equal;
}

static bool spares_inputs(const struct gm_command *command)
{
    struct gm_texts written = result_files(command), read = files_read(command);
    add_path(command->arena, &written, command->options.depfile);
    add_path(command->arena, &read, command->options.checkpoint);
    for (size_t i = 0; i < written.count; i++)
        for (size_t j = 0; j < read.count; j++)
            if (are_one_file(written.items[i], read.items[j]) ||
                are_one_file(gm_format(command->arena, "%s.partial", written.items[i]),
                             read.items[j])) {
                gm_error(command->diag, GM_NOWHERE,
                         "cannot write %s: that would destroy %s, which this run reads",
                         written.items[i], read.items[j]);
                return false;
            }
    return true;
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
    struct gm_texts targets = result_files(command);
    const struct gm_texts read = files_read(command);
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
    plug_standard_streams();
    return (command->options.mode == GM_MODE_SUMMARIZE || build_model(command)) &&
           spares_inputs(command) && open_files(command) &&
           (!command->options.depfile || write_depfile(command));
}

static bool commit_files(struct gm_command *command, enum gm_completion completion)
{
    /* A rule for targets that were not made is of no use. */
    const size_t count = completion == GM_WHOLE ? GM_DESTINATIONS : GM_TO_DEPFILE;
    for (size_t i = 0; i < count; i++)
        if (command->files[i] && !gm_file_close(command->files[i], command->diag))
            return false;
    for (size_t i = 0; i < count; i++)
        if (command->files[i] && !gm_file_commit(command->files[i], completion, command->diag))
            return false;
    return true;
}

enum gm_status gm_command_end(struct gm_command *command, bool has_worked)
{
    gm_signals_hold(true);
    has_worked = has_worked && commit_files(command, command->is_partial ? GM_PARTIAL : GM_WHOLE);
    for (size_t i = 0; i < GM_DESTINATIONS; i++)
        gm_file_discard(command->files[i]);
    if (gm_signal_noted())
        return GM_STATUS_SIGNAL + gm_signal_noted();
    return has_worked ? GM_STATUS_DONE : GM_STATUS_ERROR;
}
