/* Reading a file whole, and writing one so that it appears only once it is whole. */
#ifndef GM_BASE_FILE_H
#define GM_BASE_FILE_H

#include "base/diag.h"

#include <stdbool.h>

/* The file's bytes, in `arena`, named by `path`. A pipe serves too. NULL, having reported why at
 * `asked_at`, if it cannot be read or has more than `limit` bytes. */
const struct gm_source *gm_source_read(struct gm_arena *arena, const char *path, size_t limit,
                                       struct gm_span asked_at, struct gm_diag *diag);

/* The names that writing a file may replace or remove; all NULL where it is written directly. */
struct gm_file_names {
    const char *target, *unfinished, *partial;
};

struct gm_file_names gm_file_names_for(struct gm_arena *arena, const char *path);

/* A file on its way to `path`. Write to `stream` without checking each call, and end with one of
 * gm_file_commit() and gm_file_discard(). Until then the bytes are in PATH.unfinished, and whatever
 * stands at `path` is unharmed. Standard output, a pipe and a device are written directly. */
struct gm_file {
    const char *path;
    FILE *stream; /* NULL once closed */
    struct gm_file_names names;
    /* Private. */
    struct gm_file_claim *claim; /* NULL unless it stands under its unfinished name */
    int lock;
};

/* "-" is standard output. NULL, having reported why, if `path` cannot be written, or is being
 * written already. */
struct gm_file *gm_file_create(struct gm_arena *arena, const char *path, struct gm_diag *diag);

/* Closes the stream and waits for the disk, but does not name the file yet. On failure it reports
 * why and discards the file. A second call does nothing. */
bool gm_file_close(struct gm_file *file, struct gm_diag *diag);

/* The same, but it also gives up the file's lock, and so its descriptor. That is for the members of
 * a large set, which the lock of its first file guards. */
bool gm_file_set_aside(struct gm_file *file, struct gm_diag *diag);

enum gm_completion {
    GM_WHOLE,  /* the file becomes PATH, and an earlier PATH.partial goes */
    GM_PARTIAL /* the file becomes PATH.partial */
};

/* Closes the file and gives it its name, so that both outlast a crash. On failure it reports why
 * and discards the file. */
bool gm_file_commit(struct gm_file *file, enum gm_completion completion, struct gm_diag *diag);

/* The same for a set, in which NULL is skipped. None is named before all are whole, and the first
 * is named last, so that Make may wait for it alone. After a failure, discard them all. */
bool gm_files_commit(struct gm_file *const *files, size_t count, enum gm_completion completion,
                     struct gm_diag *diag);

/* Removes what was written. Does nothing to NULL, or to a file that is committed or discarded. */
void gm_file_discard(struct gm_file *file);

/* Removes every file that is neither committed nor discarded. It is for a signal handler that then
 * ends the process. */
void gm_files_abandon(void);

/* Opens a file to read and write, with these further `flags`, and locks it against other runs. On
 * failure it gives -1 and sets errno, which is EWOULDBLOCK if the file is locked. */
int gm_open_locked(const char *path, int flags);

/* A file without a name, in `folder`, to write and read. NULL on failure, with errno set. */
FILE *gm_scratch_file(const char *folder);

#endif
