/* What the writers of the three formats share. Private to this folder. */
#ifndef GM_DRAWS_WRITING_H
#define GM_DRAWS_WRITING_H

#include "draws/writer.h"

#include <stdatomic.h>

struct gm_writer {
    const struct gm_writer_kind *kind;
    struct gm_arena *arena;
    const char *path;
    FILE *standard_output;
    struct gm_layout layout;
    size_t first_chain, burnin, thin;
    size_t *lengths; /* the draws of each chain in the blocks before the one being added */
    struct GM_LIST(struct gm_file *) files; /* they get their names together */
    FILE *scratch;                          /* NULL until gm_writer_scratch() */
    const char *scratch_folder;             /* likewise */
    atomic_int error;                       /* the errno of the first failure */
    struct gm_csv_queue *queue;             /* a CSV's own */
    struct gm_array_file *array;            /* that of the other formats */
};

/* open() and finish() return false if they have reported an error themselves. */
struct gm_writer_kind {
    bool (*open)(struct gm_writer *writer, struct gm_diag *diag);
    void (*add)(struct gm_writer *writer, struct gm_block block);
    bool (*finish)(struct gm_writer *writer, enum gm_outcome outcome, struct gm_diag *diag);
};

extern const struct gm_writer_kind gm_csv_writer, gm_npy_writer, gm_coda_writer;

/* Adds a file to `files`. NULL if that failed, which has been reported. */
struct gm_file *gm_writer_create(struct gm_writer *writer, const char *path, struct gm_diag *diag);

/* A file with no name, on the same disk as the first of `files`. NULL after a failure. */
FILE *gm_writer_scratch(struct gm_writer *writer);

/* Each of the rest notes a failure in `error`, and does nothing once there has been one. */
void gm_writer_put(struct gm_writer *writer, FILE *out, const void *bytes, size_t count);
void gm_writer_put_at(struct gm_writer *writer, FILE *out, const void *bytes, size_t count,
                      size_t offset);
void gm_writer_get_at(struct gm_writer *writer, FILE *in, void *bytes, size_t count, size_t offset);

/* Notes errno, unless the call that set it has worked. */
void gm_writer_expect(struct gm_writer *writer, bool has_worked);

/* Appends a part of `in` to `out`. */
void gm_writer_copy(struct gm_writer *writer, FILE *out, FILE *in, size_t offset, size_t count);

/* Where a draw stands in an array of doubles shaped (chain, draw, element). */
size_t gm_writer_offset(const struct gm_writer *writer, size_t chain, size_t draw);

/* Sets up such an array, from `start` on in `out`. */
void gm_array_file_open(struct gm_writer *writer, FILE *out, size_t start);
void gm_array_file_add(struct gm_writer *writer, struct gm_block block);

/* Writes what unfinished chains have left in memory, and frees it. */
void gm_array_file_flush(struct gm_writer *writer);

#endif
