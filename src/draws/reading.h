/* What the readers of the three formats share. Private to this folder. */
#ifndef GM_DRAWS_READING_H
#define GM_DRAWS_READING_H

#include "draws/saved.h"

#include <glib.h>

struct gm_saved_file {
    const char *path;
    const char *stem;   /* the path without `ending` */
    const char *ending; /* ".partial" or "", which its companion files have too */
    const char *source; /* what to open: the path, or a copy of what a pipe held */
    const struct gm_reader_kind *kind;
    struct GM_LIST(struct gm_element) elements;
    struct GM_LIST(size_t) lengths;     /* by chain */
    struct gm_texts companions;         /* a CODA index's chain files, or a .npy's names */
    const struct gm_coda_range *ranges; /* a CODA index's lines, by element */
    const struct gm_csv_survey *survey; /* what the survey of a CSV found */
    size_t data_start;                  /* of a .npy */
};

/* survey() fills in the file. read() hands over all its draws, with the chains numbered from 0. */
struct gm_reader_kind {
    bool (*survey)(struct gm_saved_file *file, struct gm_arena *arena, struct gm_diag *diag);
    bool (*read)(const struct gm_saved_file *file, struct gm_listener *listener,
                 struct gm_diag *diag);
};

extern const struct gm_reader_kind gm_csv_reader, gm_npy_reader, gm_coda_reader;

/* Whether the name ends as that of a CODA index does. */
bool gm_is_coda_index(const char *name);

/* A file that is being read line by line. */
struct gm_lines {
    const char *path;
    struct gm_diag *diag;
    FILE *stream;
    size_t size;   /* of the file */
    size_t number; /* of the line, from 1 */
    char *text;    /* the line, with its end */
    size_t length, room;
    struct gm_arena *arena; /* for what is needed while it is open */
};

/* Returns false, having said why, unless `path` is a file that can be read twice. */
bool gm_lines_open(struct gm_lines *lines, const char *path, struct gm_diag *diag);
bool gm_lines_open_saved(struct gm_lines *lines, const struct gm_saved_file *file,
                         struct gm_diag *diag);
void gm_lines_close(struct gm_lines *lines);

/* Declares lines that are closed at the end of their scope. */
#define GM_LINES(name) __attribute__((cleanup(gm_lines_close))) struct gm_lines name = {0}

/* Returns false at the end of the file. */
bool gm_lines_next(struct gm_lines *lines);

/* Reports an error at the current line, if there is one, and returns false. */
bool gm_lines_fail(const struct gm_lines *lines, const char *format, ...) GM_PRINTF(2, 3);

/* Reads a number, or NA. Returns false, having said why, if the text is neither. */
bool gm_lines_number(const struct gm_lines *lines, const char *text, double *number);

/* How many draws to hand over at a time, so that a block takes about `numbers` numbers. */
size_t gm_block_draws(const struct gm_saved_file *file, size_t numbers);

#endif
