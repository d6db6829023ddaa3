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

static void give_up_name(struct gm_file *file)
{
    if (file->claim)
        file->claim->is_open = false;
    file->unfinished = NULL;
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

/* The name is fixed, so that a killed run leaves one file, which the next run takes over. The lock
 * keeps two live writers apart. */
static FILE *open_unfinished(const char *path, const struct stat *earlier)
{
    const int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, NEW_FILE_MODE);
    if (descriptor < 0)
        return NULL;
    const bool is_taken = flock(descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
    /* ext4 makes the close of a truncated file wait for the disk, so a new one is left as it is. */
    const bool is_empty =
        !is_taken && (lseek(descriptor, 0, SEEK_END) == 0 ||
                      (!ftruncate(descriptor, 0) && lseek(descriptor, 0, SEEK_SET) == 0));
    FILE *stream = is_empty ? fdopen(descriptor, "w+") : NULL;
    if (!stream)
        close(descriptor);
    else if (earlier)
        fchmod(descriptor, earlier->st_mode & PERMISSION_BITS);
    return stream;
}

static bool is_standard_output(const struct stat *status)
{
    struct stat out;
    return !fstat(STDOUT_FILENO, &out) && out.st_dev == status->st_dev &&
           out.st_ino == status->st_ino;
}

static FILE *open_stream(struct gm_arena *arena, struct gm_file *file)
{
    if (!strcmp(file->path, "-"))
        return stdout;
    struct stat status;
    const bool exists = !stat(file->path, &status);
    if (exists && is_standard_output(&status))
        return stdout;
    if (!*file->path || (exists && !S_ISREG(status.st_mode)))
        return fopen(file->path, "we");
    if (exists && access(file->path, W_OK))
        return NULL;

    /* A symbolic link stays, and the file that it points at is replaced. */
    char *resolved = exists ? realpath(file->path, NULL) : NULL;
    file->target = gm_format(arena, "%s", resolved ? resolved : file->path);
    free(resolved);
    file->unfinished = gm_format(arena, "%s.unfinished", file->target);
    file->partial = gm_format(arena, "%s.partial", file->target);
    return open_unfinished(file->unfinished, exists ? &status : NULL);
}

struct gm_file *gm_file_create(struct gm_arena *arena, const char *path, struct gm_diag *diag)
{
    struct gm_file *file = GM_NEW(arena, struct gm_file, 1);
    file->path = path;
    file->stream = open_stream(arena, file);
    if (file->stream && file->unfinished)
        file->claim = claim_for(file->unfinished);
    if (file->stream)
        return file;
    report_failure(file, diag);
    return NULL;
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

bool gm_file_close(struct gm_file *file, struct gm_diag *diag)
{
    if (close_stream(file))
        return true;
    report_failure(file, diag);
    gm_file_discard(file);
    return false;
}

bool gm_file_commit(struct gm_file *file, enum gm_completion completion, struct gm_diag *diag)
{
    if (!gm_file_close(file, diag))
        return false;
    if (!file->unfinished)
        return true;
    if (rename(file->unfinished, completion == GM_WHOLE ? file->target : file->partial)) {
        report_failure(file, diag);
        gm_file_discard(file);
        return false;
    }
    if (completion == GM_WHOLE)
        unlink(file->partial);
    give_up_name(file);
    return true;
}

void gm_file_discard(struct gm_file *file)
{
    if (!file)
        return;
    if (file->unfinished)
        unlink(file->unfinished);
    give_up_name(file);
    close_stream(file);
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
