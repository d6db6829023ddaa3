#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ_BYTES = 4096, NEW_FILE_MODE = 0666, PERMISSION_BITS = 0777 };

/* Gives 0, or the error's number. */
static int read_all(struct gm_arena *arena, int descriptor, size_t limit, struct gm_source *source)
{
    struct stat status;
    if (fstat(descriptor, &status))
        return errno;
    if ((size_t)status.st_size > limit)
        return EFBIG;
    size_t capacity = (size_t)status.st_size + FIRST_READ_BYTES, length = 0;
    char *text = GM_NEW(arena, char, capacity);
    for (;;) {
        const ssize_t count = read(descriptor, text + length, capacity - 1 - length);
        if (count < 0)
            return errno;
        if (count == 0)
            break;
        length += (size_t)count;
        if (length > limit)
            return EFBIG;
        if (length == capacity - 1)
            text = gm_arena_grow(arena, text, &capacity, 1);
    }
    source->text = text;
    source->length = length;
    return 0;
}

const struct gm_source *gm_source_read(struct gm_arena *arena, const char *path, size_t limit,
                                       struct gm_span asked_at, struct gm_diag *diag)
{
    struct gm_source *source = GM_NEW(arena, struct gm_source, 1);
    source->name = gm_arena_text(arena, path, strlen(path));
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const int error = descriptor < 0 ? errno : read_all(arena, descriptor, limit, source);
    if (descriptor >= 0)
        close(descriptor);
    if (error == EFBIG)
        gm_error(diag, asked_at, "cannot read %s: it is over the limit of %zu MiB", path,
                 limit >> 20);
    else if (error)
        gm_error(diag, asked_at, "cannot read %s: %s", path, strerror(error));
    return error ? NULL : source;
}

/* The name of an unfinished file. A signal handler may be reading any claim, so none is freed. */
struct gm_file_claim {
    struct gm_file_claim *next;
    atomic_bool is_open;
    char path[];
};

static struct gm_file_claim *_Atomic claims;

static struct gm_file_claim *claim_for(const char *path)
{
    struct gm_file_claim *claim = g_malloc0(sizeof *claim + strlen(path) + 1);
    g_stpcpy(claim->path, path);
    claim->is_open = true;
    claim->next = claims;
    while (!atomic_compare_exchange_weak(&claims, &claim->next, claim))
        continue;
    return claim;
}

void gm_files_abandon(void)
{
    for (const struct gm_file_claim *claim = claims; claim; claim = claim->next)
        if (claim->is_open)
            unlink(claim->path);
}

static void report_failure(const struct gm_file *file, struct gm_diag *diag)
{
    gm_error(diag, GM_NOWHERE, "cannot write %s: %s",
             strcmp(file->path, "-") ? file->path : "to standard output",
             errno == EWOULDBLOCK ? "another output or another run is writing it"
                                  : strerror(errno));
}

static bool are_one_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

int gm_open_locked(const char *path, int flags)
{
    for (;;) {
        const int descriptor = open(path, flags | O_RDWR | O_CLOEXEC, NEW_FILE_MODE);
        if (descriptor < 0)
            return descriptor;
        if (flock(descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
            close(descriptor);
            errno = EWOULDBLOCK;
            return -1;
        }
        /* The last holder may have renamed or removed the file since it was opened here. */
        struct stat opened, named;
        if (fstat(descriptor, &opened) || (!stat(path, &named) && are_one_file(&opened, &named)))
            return descriptor;
        close(descriptor);
    }
}

static void unlock(struct gm_file *file)
{
    if (file->lock >= 0)
        close(file->lock);
    file->lock = -1;
}

/* The name is fixed, so that a killed run leaves one file, which the next run takes over. The lock
 * keeps two live writers apart, and outlasts the stream until the file has its name. */
static FILE *open_unfinished(struct gm_file *file)
{
    const int lock = file->lock = gm_open_locked(file->names.unfinished, O_CREAT | O_NOFOLLOW);
    if (lock < 0)
        return NULL;
    file->claim = claim_for(file->names.unfinished);
    /* ext4 makes the close of a truncated file wait for the disk, so a new one is left as it is. */
    if (lseek(lock, 0, SEEK_END) != 0 && (ftruncate(lock, 0) || lseek(lock, 0, SEEK_SET) != 0))
        return NULL;
    struct stat earlier;
    if (!stat(file->names.target, &earlier))
        fchmod(lock, earlier.st_mode & PERMISSION_BITS);
    return fdopen(fcntl(lock, F_DUPFD_CLOEXEC, 0), "w+");
}

static bool is_standard_output(const char *path)
{
    struct stat status, out;
    return !strcmp(path, "-") ||
           (!stat(path, &status) && !fstat(STDOUT_FILENO, &out) && are_one_file(&status, &out));
}

struct gm_file_names gm_file_names_for(struct gm_arena *arena, const char *path)
{
    struct stat status;
    const bool exists = !stat(path, &status);
    if (!*path || is_standard_output(path) || (exists && !S_ISREG(status.st_mode)))
        return (struct gm_file_names){0};
    /* A symbolic link stays, and the file that it points at is replaced. */
    char *resolved = exists ? realpath(path, NULL) : NULL;
    const char *target = gm_format(arena, "%s", resolved ? resolved : path);
    free(resolved);
    return (struct gm_file_names){target, gm_format(arena, "%s.unfinished", target),
                                  gm_format(arena, "%s.partial", target)};
}

static FILE *open_stream(struct gm_file *file)
{
    if (!file->names.target)
        return is_standard_output(file->path) ? stdout : fopen(file->path, "we");
    return access(file->path, W_OK) && errno != ENOENT ? NULL : open_unfinished(file);
}

static bool fail(struct gm_file *file, struct gm_diag *diag)
{
    const int error = errno;
    report_failure(file, diag);
    gm_file_discard(file);
    errno = error;
    return false;
}

struct gm_file *gm_file_create(struct gm_arena *arena, const char *path, struct gm_diag *diag)
{
    struct gm_file *file = GM_NEW(arena, struct gm_file, 1);
    *file = (struct gm_file){.path = path, .names = gm_file_names_for(arena, path), .lock = -1};
    file->stream = open_stream(file);
    return file->stream || fail(file, diag) ? file : NULL;
}

static bool close_stream(struct gm_file *file)
{
    FILE *stream = file->stream;
    file->stream = NULL;
    if (!stream)
        return true;
    const bool has_failed = ferror(stream);
    return !(stream == stdout ? fflush(stream) : fclose(stream)) && !has_failed;
}

/* Some file systems cannot sync, which is no fault of the file's. */
static bool sync_to_disk(int descriptor)
{
    return !fsync(descriptor) || errno == EINVAL || errno == ENOTSUP || errno == ENOSYS;
}

bool gm_file_close(struct gm_file *file, struct gm_diag *diag)
{
    const bool needs_sync = file->stream && file->claim;
    return (close_stream(file) && (!needs_sync || sync_to_disk(file->lock))) || fail(file, diag);
}

bool gm_file_set_aside(struct gm_file *file, struct gm_diag *diag)
{
    const bool has_worked = gm_file_close(file, diag);
    unlock(file);
    return has_worked;
}

/* Gives the file's present name, which from now on may be another run's. */
static const char *give_up_name(struct gm_file *file)
{
    file->claim->is_open = false;
    file->claim = NULL;
    return file->names.unfinished;
}

static bool give_name(struct gm_file *file, enum gm_completion completion)
{
    struct gm_file_claim *claim = file->claim;
    if (rename(give_up_name(file),
               completion == GM_WHOLE ? file->names.target : file->names.partial)) {
        file->claim = claim;
        return false;
    }
    if (completion == GM_WHOLE)
        unlink(file->names.partial);
    unlock(file);
    return true;
}

/* A folder that may be written but not read cannot be synced. */
static bool sync_folder_of(const struct gm_file *file)
{
    g_autofree char *folder = g_path_get_dirname(file->names.target);
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES;
    const bool has_worked = sync_to_disk(descriptor);
    close(descriptor);
    return has_worked;
}

static bool share_folder(const struct gm_file *a, const struct gm_file *b)
{
    if (!a || !b || !a->names.target || !b->names.target)
        return false;
    g_autofree char *first = g_path_get_dirname(a->names.target);
    g_autofree char *second = g_path_get_dirname(b->names.target);
    return !strcmp(first, second);
}

bool gm_files_commit(struct gm_file *const *files, size_t count, enum gm_completion completion,
                     struct gm_diag *diag)
{
    for (size_t i = 0; i < count; i++)
        if (files[i] && !gm_file_close(files[i], diag))
            return false;
    for (size_t i = count; i-- > 0;) {
        if (!files[i] || !files[i]->claim)
            continue;
        const bool is_synced_with_next = i > 1 && share_folder(files[i], files[i - 1]);
        if (!give_name(files[i], completion) || !(is_synced_with_next || sync_folder_of(files[i])))
            return fail(files[i], diag);
    }
    return true;
}

bool gm_file_commit(struct gm_file *file, enum gm_completion completion, struct gm_diag *diag)
{
    return gm_files_commit(&file, 1, completion, diag);
}

void gm_file_discard(struct gm_file *file)
{
    if (!file)
        return;
    if (file->claim)
        unlink(give_up_name(file));
    close_stream(file);
    unlock(file);
}

FILE *gm_scratch_file(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "gmrun-XXXXXX", NULL);
    const int descriptor = mkstemp(path);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    return fdopen(descriptor, "w+");
}
