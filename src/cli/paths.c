#include "cli/paths.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_path(struct gm_arena *arena, struct gm_texts *paths, const char *path)
{
    if (path && strcmp(path, "-") != 0)
        GM_PUSH(arena, paths, path);
}

struct gm_texts gm_files_read(const struct gm_command *command)
{
    struct gm_texts paths = {0};
    for (size_t i = 0; i < command->options.files.count; i++)
        add_path(command->arena, &paths, command->options.files.items[i]);
    for (size_t i = 0; command->model && i < command->model->files.count; i++)
        add_path(command->arena, &paths, command->model->files.items[i]);
    return paths;
}

struct gm_texts gm_result_files(const struct gm_command *command)
{
    const struct gm_options *options = &command->options;
    struct gm_texts paths = {0};
    add_path(command->arena, &paths, options->summary_file);
    add_path(command->arena, &paths, options->output);
    if (options->coda)
        add_path(command->arena, &paths, gm_coda_index_path(command->arena, options->coda));
    add_path(command->arena, &paths, options->report);
    return paths;
}

static struct gm_texts files_written(const struct gm_command *command, size_t chains)
{
    const struct gm_options *options = &command->options;
    struct gm_arena *arena = command->arena;
    struct gm_texts paths = gm_result_files(command);
    add_path(arena, &paths, options->depfile);
    if (options->output && options->output_format == GM_DRAWS_NPY)
        add_path(arena, &paths, gm_npy_names_path(arena, options->output));
    const size_t first = options->mode == GM_MODE_SUMMARIZE ? 1 : options->first_chain;
    for (size_t chain = 0; options->coda && chain < chains; chain++)
        add_path(arena, &paths, gm_coda_chain_path(arena, options->coda, first + chain));
    return paths;
}

/* The files that are spoken for, each by its identity, with the path that stands for it. */
struct ledger {
    struct gm_arena *arena;
    struct gm_diag *diag;
    GHashTable *read, *written;
};

/* A text that is the same for every path to a file, whether or not that exists yet. NULL for what
 * writing cannot replace, such as a pipe. */
static const char *identity(struct gm_arena *arena, const char *path)
{
    struct stat status;
    const char *name = "";
    if (stat(path, &status)) {
        g_autofree char *folder = g_path_get_dirname(path);
        if (stat(folder, &status))
            return NULL;
        name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    } else if (!S_ISREG(status.st_mode)) {
        return NULL;
    }
    return gm_format(arena, "%ju %ju %s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino, name);
}

static void note_read(const struct ledger *ledger, const char *path)
{
    const char *key = identity(ledger->arena, strcmp(path, "-") ? path : "/dev/stdin");
    if (key)
        g_hash_table_insert(ledger->read, (char *)key, (char *)path);
}

/* Writing `path` replaces or removes `name`. */
static bool take_name(const struct ledger *ledger, const char *path, const char *name)
{
    const char *key = name ? identity(ledger->arena, name) : NULL;
    if (!key)
        return true;
    const char *input = g_hash_table_lookup(ledger->read, key);
    if (input)
        gm_error(ledger->diag, GM_NOWHERE,
                 "cannot write %s: that would destroy %s, which this run reads", path, input);
    else if (!g_hash_table_insert(ledger->written, (char *)key, (char *)path))
        gm_error(ledger->diag, GM_NOWHERE, "cannot write %s: another output is writing it%s", path,
                 strcmp(name, path) ? gm_format(ledger->arena, ", as %s", name) : "");
    else
        return true;
    return false;
}

/* A CODA chain's file is opened only after the sampling, which is too late to learn of this. */
static bool can_write(const char *path, bool is_replaced, struct gm_diag *diag)
{
    const bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (!is_folder && (!is_replaced || !access(path, W_OK) || errno == ENOENT))
        return true;
    gm_error(diag, GM_NOWHERE, "cannot write %s: %s", path, strerror(is_folder ? EISDIR : errno));
    return false;
}

static bool take_passing_names(const struct ledger *ledger, const char *path,
                               struct gm_file_names names)
{
    return take_name(ledger, path, names.unfinished) && take_name(ledger, path, names.partial);
}

static bool take_names(const struct ledger *ledger, const char *path)
{
    const struct gm_file_names names = gm_file_names_for(ledger->arena, path);
    /* What is written directly replaces nothing, so several outputs may share it. */
    if (!names.target)
        return can_write(path, false, ledger->diag);
    return take_name(ledger, path, path) && take_passing_names(ledger, path, names) &&
           can_write(path, true, ledger->diag);
}

bool gm_spares_files(const struct gm_command *command, const struct gm_texts *also_read,
                     size_t chains)
{
    const char *checkpoint = command->options.checkpoint;
    const struct gm_texts written = files_written(command, chains), read = gm_files_read(command);
    if (written.count == 0 && !checkpoint)
        return true;
    g_autoptr(GHashTable) inputs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) outputs = g_hash_table_new(g_str_hash, g_str_equal);
    const struct ledger ledger = {command->arena, command->diag, inputs, outputs};
    for (size_t i = 0; i < read.count; i++)
        note_read(&ledger, read.items[i]);
    for (size_t i = 0; i < also_read->count; i++)
        note_read(&ledger, also_read->items[i]);
    if (checkpoint) {
        note_read(&ledger, checkpoint);
        if (!take_passing_names(&ledger, checkpoint, gm_file_names_for(command->arena, checkpoint)))
            return false;
    }
    for (size_t i = 0; i < written.count; i++)
        if (!take_names(&ledger, written.items[i]))
            return false;
    return true;
}
