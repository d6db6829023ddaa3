/* Reading a file whole, and writing one so that it appears only once it is whole. */
#ifndef GM_BASE_FILE_H
#define GM_BASE_FILE_H

#include "base/diag.h"

#include <stdbool.h>

/* The file's bytes, in `arena`, named by `path`. A pipe serves too. NULL, having reported why at
 * `asked_at`, if it cannot be read or has more than `limit` bytes. */
const struct gm_source *gm_source_read(struct gm_arena *arena, const char *path, size_t limit,
                                       struct gm_span asked_at, struct gm_diag *diag);

/* Whether the path ends in a dot and `extension`, in any letter case. */
bool gm_has_extension(const char *path, const char *extension);

/* Each moves all `count` bytes, at an offset in a file. It gives 0, or the error's number. */
int gm_read_bytes_at(int descriptor, void *bytes, size_t count, uint64_t offset);
int gm_write_at(int descriptor, const void *bytes, size_t count, uint64_t offset);

/* Reports that `path`, which may be "-", cannot be written. */
void gm_cannot_write(struct gm_diag *diag, const char *path, const char *why);

/* The names that writing a file may replace or remove: PATH with its links resolved,
 * PATH.unfinished and PATH.partial. All are NULL where it is written directly. */
struct gm_file_names {
    const char *target, *unfinished, *partial;
};

#define GM_PARTIAL_ENDING ".partial"

/* `standard_output` is the caller's stream for the path "-", and for any other path to the same
 * file. It may be NULL, and is never closed. */
struct gm_file_names gm_file_names_for(struct gm_arena *arena, const char *path,
                                       FILE *standard_output);

/* A file on its way to `path`. Write to `stream` without checking each call, and end with
 * gm_files_end(). Until then the bytes are in PATH.unfinished, and whatever stands at `path` is
 * unharmed. Standard output, a pipe and a device are written directly. */
struct gm_file {
    const char *path;
    FILE *stream; /* NULL once closed */
    struct gm_file_names names;
    /* Private. */
    struct gm_unfinished *unfinished; /* NULL unless it stands under its unfinished name */
    int lock;
    bool is_borrowed; /* the stream is the caller's */
};

/* NULL, having reported why, if `path` cannot be written, or is being written already. */
struct gm_file *gm_file_create(struct gm_arena *arena, const char *path, FILE *standard_output,
                               struct gm_diag *diag);

/* Closes the stream and waits for the disk, but does not name the file yet. On failure it reports
 * why and discards the file. A second call does nothing. */
bool gm_file_close(struct gm_file *file, struct gm_diag *diag);

/* The same, but it also gives up the file's lock, and so its descriptor. That is for the members of
 * a large set, which the lock of its first file guards. */
bool gm_file_set_aside(struct gm_file *file, struct gm_diag *diag);

/* How the making of some output has ended, and so what becomes of its files. */
enum gm_outcome {
    GM_WHOLE,   /* a file becomes PATH, and an earlier PATH.partial goes */
    GM_PARTIAL, /* it was stopped early; a file becomes PATH.partial */
    GM_FAILED,  /* a file is removed */
};

/* Closes the files, and names or removes them; NULL and a file that has ended are skipped. None is
 * named before all are on the disk, and the first is named last, so that Make may wait for it
 * alone. False if the outcome is GM_FAILED or, having reported why and removed the rest, if one
 * fails. */
bool gm_files_end(struct gm_file *const *files, size_t count, enum gm_outcome outcome,
                  struct gm_diag *diag);

/* Removes every file that has not ended. It is for a signal handler that then ends the process. */
void gm_files_abandon(void);

/* Opens a file to read and write, with these further `flags`, and locks it against other runs. On
 * failure it gives -1 and sets errno, which is EWOULDBLOCK if the file is locked. */
int gm_open_locked(const char *path, int flags);

/* A file without a name, in `folder`, to write and read. NULL on failure, with errno set. */
FILE *gm_scratch_file(const char *folder);

#endif
