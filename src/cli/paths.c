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

struct gm_texts gm_files_read(const struct gm_options *options, const struct gm_run *run)
{
    struct gm_texts paths = {0};
    for (size_t i = 0; i < options->files.count; i++)
        add_path(run->arena, &paths, options->files.items[i]);
    for (size_t i = 0; run->model && i < run->model->files.count; i++)
        add_path(run->arena, &paths, run->model->files.items[i]);
    add_path(run->arena, &paths, options->settings.inputs.truth);
    return paths;
}

struct gm_texts gm_result_files(const struct gm_options *options, struct gm_arena *arena)
{
    struct gm_texts paths = {0};
    add_path(arena, &paths, options->summary_file);
    add_path(arena, &paths, options->settings.output);
    if (options->settings.coda)
        add_path(arena, &paths, gm_coda_index_path(arena, options->settings.coda));
    add_path(arena, &paths, options->report);
    return paths;
}

static struct gm_texts files_written(const struct gm_options *options, size_t chains,
                                     struct gm_arena *arena)
{
    struct gm_texts paths = gm_result_files(options, arena);
    add_path(arena, &paths, options->depfile);
    if (options->settings.output && options->settings.output_format == GM_DRAWS_NPY)
        add_path(arena, &paths, gm_npy_names_path(arena, options->settings.output));
    for (size_t chain = 0; options->settings.coda && chain < chains; chain++)
        add_path(arena, &paths,
                 gm_coda_chain_path(arena, options->settings.coda,
                                    options->settings.first_chain + chain));
    return paths;
}

/* The files that are read, and those that are written: each maps an identity() to a path. */
struct uses {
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

static void note_read(const struct uses *uses, const char *path)
{
    const char *key = identity(uses->arena, strcmp(path, "-") ? path : "/dev/stdin");
    if (key)
        g_hash_table_insert(uses->read, (char *)key, (char *)path);
}

/* Writing `path` replaces or removes `name`. */
static bool take_name(const struct uses *uses, const char *path, const char *name)
{
    const char *key = name ? identity(uses->arena, name) : NULL;
    if (!key)
        return true;
    const char *input = g_hash_table_lookup(uses->read, key);
    if (input)
        gm_error(uses->diag, GM_NOWHERE,
                 "cannot write %s: that would destroy %s, which this run reads", path, input);
    else if (!g_hash_table_insert(uses->written, (char *)key, (char *)path))
        gm_error(uses->diag, GM_NOWHERE, "cannot write %s: another output is writing it%s", path,
                 strcmp(name, path) ? gm_format(uses->arena, ", as %s", name) : "");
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
    gm_cannot_write(diag, path, strerror(is_folder ? EISDIR : errno));
    return false;
}

static bool take_temporary_names(const struct uses *uses, const char *path,
                                 struct gm_file_names names)
{
    return take_name(uses, path, names.unfinished) && take_name(uses, path, names.partial);
}

static bool take_names(const struct uses *uses, const char *path)
{
    const struct gm_file_names names = gm_file_names_for(uses->arena, path, stdout);
    /* What is written directly replaces nothing, so several outputs may share it. */
    if (!names.target)
        return can_write(path, false, uses->diag);
    return take_name(uses, path, path) && take_temporary_names(uses, path, names) &&
           can_write(path, true, uses->diag);
}

bool gm_spares_files(const struct gm_options *options, const struct gm_run *run,
                     const struct gm_saved *saved)
{
    const size_t chains = saved ? saved->layout.chains : run->model ? run->settings.chains : 0;
    const char *checkpoint = options->settings.checkpoint;
    const struct gm_texts written = files_written(options, chains, run->arena),
                          read = gm_files_read(options, run);
    if (written.count == 0 && !checkpoint)
        return true;
    g_autoptr(GHashTable) inputs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) outputs = g_hash_table_new(g_str_hash, g_str_equal);
    const struct uses uses = {run->arena, run->diag, inputs, outputs};
    for (size_t i = 0; i < read.count; i++)
        note_read(&uses, read.items[i]);
    for (size_t i = 0; saved && i < saved->paths.count; i++)
        note_read(&uses, saved->paths.items[i]);
    if (checkpoint) {
        note_read(&uses, checkpoint);
        if (!take_temporary_names(&uses, checkpoint,
                                  gm_file_names_for(run->arena, checkpoint, stdout)))
            return false;
    }
    for (size_t i = 0; i < written.count; i++)
        if (!take_names(&uses, written.items[i]))
            return false;
    return true;
}
