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

bool gm_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && !g_ascii_strcasecmp(dot + 1, extension);
}

int gm_read_bytes_at(int descriptor, void *bytes, size_t count, uint64_t offset)
{
    for (size_t done = 0; done < count;) {
        const ssize_t moved =
            pread(descriptor, (char *)bytes + done, count - done, (off_t)(offset + done));
        if (moved <= 0)
            return moved ? errno : EIO;
        done += (size_t)moved;
    }
    return 0;
}

int gm_write_at(int descriptor, const void *bytes, size_t count, uint64_t offset)
{
    for (size_t done = 0; done < count;) {
        const ssize_t moved =
            pwrite(descriptor, (const char *)bytes + done, count - done, (off_t)(offset + done));
        if (moved <= 0)
            return moved ? errno : EIO;
        done += (size_t)moved;
    }
    return 0;
}

void gm_cannot_write(struct gm_diag *diag, const char *path, const char *why)
{
    gm_error(diag, GM_NOWHERE, "cannot write %s: %s",
             strcmp(path, "-") ? path : "to standard output", why);
}

/* An entry in the process's list of files to remove if it dies. A signal handler may be reading
 * any entry, so none is freed. */
struct gm_unfinished {
    struct gm_unfinished *next;
    atomic_bool is_ours; /* once it is not, the path may be another run's */
    char path[];
};

static struct gm_unfinished *_Atomic all_unfinished;

static struct gm_unfinished *list_unfinished(const char *path)
{
    struct gm_unfinished *entry = g_malloc0(sizeof *entry + strlen(path) + 1);
    g_stpcpy(entry->path, path);
    entry->is_ours = true;
    entry->next = all_unfinished;
    while (!atomic_compare_exchange_weak(&all_unfinished, &entry->next, entry))
        continue;
    return entry;
}

void gm_files_abandon(void)
{
    for (const struct gm_unfinished *entry = all_unfinished; entry; entry = entry->next)
        if (entry->is_ours)
            unlink(entry->path);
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
    file->unfinished = list_unfinished(file->names.unfinished);
    /* ext4 makes the close of a truncated file wait for the disk, so a new one is left as it is. */
    if (lseek(lock, 0, SEEK_END) != 0 && (ftruncate(lock, 0) || lseek(lock, 0, SEEK_SET) != 0))
        return NULL;
    struct stat earlier;
    if (!stat(file->names.target, &earlier))
        fchmod(lock, earlier.st_mode & PERMISSION_BITS);
    return fdopen(fcntl(lock, F_DUPFD_CLOEXEC, 0), "w+");
}

static bool leads_to(const char *path, FILE *stream)
{
    struct stat named, opened;
    return stream &&
           (!strcmp(path, "-") || (!stat(path, &named) && !fstat(fileno(stream), &opened) &&
                                   are_one_file(&named, &opened)));
}

struct gm_file_names gm_file_names_for(struct gm_arena *arena, const char *path,
                                       FILE *standard_output)
{
    struct stat status;
    const bool exists = !stat(path, &status);
    if (!*path || leads_to(path, standard_output) || (exists && !S_ISREG(status.st_mode)))
        return (struct gm_file_names){0};
    /* A symbolic link stays, and the file that it points at is replaced. */
    char *resolved = exists ? realpath(path, NULL) : NULL;
    const char *target = gm_format(arena, "%s", resolved ? resolved : path);
    free(resolved);
    return (struct gm_file_names){target, gm_format(arena, "%s.unfinished", target),
                                  gm_format(arena, "%s" GM_PARTIAL_ENDING, target)};
}

static bool close_stream(struct gm_file *file)
{
    FILE *stream = file->stream;
    file->stream = NULL;
    if (!stream)
        return true;
    const bool has_failed = ferror(stream);
    return !(file->is_borrowed ? fflush(stream) : fclose(stream)) && !has_failed;
}

/* Keeps errno, which the checkpoint reads. */
static void discard(struct gm_file *file)
{
    const int error = errno;
    if (file->unfinished) {
        file->unfinished->is_ours = false;
        unlink(file->names.unfinished);
    }
    file->unfinished = NULL;
    close_stream(file);
    unlock(file);
    errno = error;
}

static bool fail(struct gm_file *file, struct gm_diag *diag)
{
    gm_cannot_write(diag, file->path,
                    errno == EWOULDBLOCK ? "another output or another run is writing it"
                                         : strerror(errno));
    discard(file);
    return false;
}

struct gm_file *gm_file_create(struct gm_arena *arena, const char *path, FILE *standard_output,
                               struct gm_diag *diag)
{
    struct gm_file *file = GM_NEW(arena, struct gm_file, 1);
    *file = (struct gm_file){.path = path,
                             .names = gm_file_names_for(arena, path, standard_output),
                             .lock = -1,
                             .is_borrowed = leads_to(path, standard_output)};
    if (!file->names.target)
        file->stream = file->is_borrowed ? standard_output : fopen(path, "we");
    else if (!access(path, W_OK) || errno == ENOENT)
        file->stream = open_unfinished(file);
    return file->stream || fail(file, diag) ? file : NULL;
}

/* Some file systems cannot sync, which is no fault of the file's. */
static bool sync_to_disk(int descriptor)
{
    return !fsync(descriptor) || errno == EINVAL || errno == ENOTSUP || errno == ENOSYS;
}

bool gm_file_close(struct gm_file *file, struct gm_diag *diag)
{
    const bool needs_sync = file->stream && file->unfinished;
    return (close_stream(file) && (!needs_sync || sync_to_disk(file->lock))) || fail(file, diag);
}

bool gm_file_set_aside(struct gm_file *file, struct gm_diag *diag)
{
    const bool has_worked = gm_file_close(file, diag);
    unlock(file);
    return has_worked;
}

static bool give_name(struct gm_file *file, enum gm_outcome outcome)
{
    file->unfinished->is_ours = false;
    if (rename(file->names.unfinished,
               outcome == GM_WHOLE ? file->names.target : file->names.partial))
        return false;
    file->unfinished = NULL;
    if (outcome == GM_WHOLE)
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

static bool commit(struct gm_file *const *files, size_t count, enum gm_outcome outcome,
                   struct gm_diag *diag)
{
    for (size_t i = 0; i < count; i++)
        if (files[i] && !gm_file_close(files[i], diag))
            return false;
    for (size_t i = count; i-- > 0;) {
        if (!files[i] || !files[i]->unfinished)
            continue;
        const bool is_synced_with_next = i > 1 && share_folder(files[i], files[i - 1]);
        if (!give_name(files[i], outcome) || !(is_synced_with_next || sync_folder_of(files[i])))
            return fail(files[i], diag);
    }
    return true;
}

bool gm_files_end(struct gm_file *const *files, size_t count, enum gm_outcome outcome,
                  struct gm_diag *diag)
{
    const bool is_named = outcome != GM_FAILED && commit(files, count, outcome, diag);
    for (size_t i = 0; i < count; i++)
        if (files[i])
            discard(files[i]);
    return is_named;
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
