/* Reading a file whole, and writing one so that it appears only once it is whole. */
#ifndef GM_BASE_FILE_H
#define GM_BASE_FILE_H

#include "base/diag.h"

#include <stdbool.h>

/* The file's bytes, in `arena`, named by `path`. A pipe serves too. NULL, having reported why at
 * `asked_at`, if it cannot be read or has more than `limit` bytes. */
const struct gm_source *gm_source_read(struct gm_arena *arena, const char *path, size_t limit,
                                       struct gm_span asked_at, struct gm_diag *diag);

/* A file on its way to `path`. Write to `stream` without checking each call, and end with one of
 * gm_file_commit() and gm_file_discard(). Until then the bytes are in PATH.unfinished, and whatever
 * stands at `path` is unharmed. Standard output, a pipe and a device are written directly. */
struct gm_file {
    const char *path;
    FILE *stream; /* NULL once closed */
    /* Private; all NULL where the bytes are written directly. */
    const char *target, *unfinished, *partial;
    struct gm_file_claim *claim;
};

/* "-" is standard output. NULL, having reported why, if `path` cannot be written, or is being
 * written already. */
struct gm_file *gm_file_create(struct gm_arena *arena, const char *path, struct gm_diag *diag);

/* Flushes and closes the stream, but does not name the file yet: close every file of a set before
 * committing any. On failure it reports why and discards the file. A second call does nothing. */
bool gm_file_close(struct gm_file *file, struct gm_diag *diag);

enum gm_completion {
    GM_WHOLE,  /* the file becomes PATH, and an earlier PATH.partial goes */
    GM_PARTIAL /* the file becomes PATH.partial */
};

/* Closes the file and gives it its name. On failure it reports why and discards the file. */
bool gm_file_commit(struct gm_file *file, enum gm_completion completion, struct gm_diag *diag);

/* Removes what was written. Does nothing to NULL, or to a file that is committed or discarded. */
void gm_file_discard(struct gm_file *file);

/* Removes every file that is neither committed nor discarded. It is for a signal handler that then
 * ends the process. */
void gm_files_abandon(void);

/* A file without a name, in `folder`, to write and read. NULL on failure, with errno set. */
FILE *gm_scratch_file(const char *folder);

#endif
