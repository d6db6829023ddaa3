/* Named arrays from JSON, CSV, the files of R and WinBUGS, and --set. Inputs are added in any
 * order, the model then asks for each name that it declares, and only what it asks for has to be
 * numbers. */
#ifndef GM_DATA_DATA_H
#define GM_DATA_DATA_H

#include "base/diag.h"
#include "base/number.h"
#include "data/numerals.h"

/* The largest data file, in bytes. */
#define GM_MAX_DATA_BYTES ((size_t)1 << 30)

/* A later origin beats an earlier one; within one origin, the input added last wins. */
enum gm_origin { GM_FROM_LOAD, GM_FROM_OPTION, GM_FROM_SET };

/* One file, or one --set. */
struct gm_input {
    enum gm_origin origin;
    struct gm_source source; /* named by the file's path, or "--set" */
    const char *name;        /* of the whole file (`as X`) or of the setting; else NULL */
    struct gm_span asked_at; /* the `load` statement, if there is one */
    bool is_used;            /* has a name that was asked for, even if another input won */
    size_t object_count;     /* if it is a JSON list of objects, how many */
    /* Private to this folder. A setting of one number has none of them. */
    const struct gm_json *json;
    const struct gm_data_frame *frame;
    const struct gm_r_file *r;
    const struct gm_labels *labels; /* its keys, header or names */
};

/* Zero it and set the first three. Everything here lives in `arena`. The starts of an --init file
 * get a gm_data of their own. */
struct gm_data {
    struct gm_arena *arena;
    struct gm_diag *diag;
    enum gm_decimal_mark decimal_mark; /* of the tables, if the user named one */
    bool is_exact; /* as in BUGS: names match only as spelt, and a file need not be used */
    struct GM_LIST(struct gm_input *) inputs;
};

/* Each reads and parses one input, or returns false having reported why. With a `name`, the whole
 * file is one array. The name must outlive `data`. The contents tell JSON from CSV, unless the path
 * ends in ".json". */
bool gm_data_add_file(struct gm_data *data, enum gm_origin origin, const char *path,
                      const char *name, struct gm_span asked_at);
bool gm_data_add_text(struct gm_data *data, enum gm_origin origin, struct gm_source source,
                      const char *name);
/* `value` is a number, NA, true, false or a JSON array. */
bool gm_data_add_setting(struct gm_data *data, const char *name, const char *value);

/* What a declaration asks for. */
struct gm_wanted {
    const char *name;
    struct gm_span span; /* the declaration, which errors name first */
    int rank;
    size_t extents[GM_MAX_RANK]; /* 0 where not known yet; they only settle ambiguous tables */
    bool takes_levels;           /* an int: text is then numbered by its levels, not refused */
    bool is_ragged;              /* its rows may differ in length */
    bool takes_missing;          /* `or NA`: a blank row might then be a missing value */
    bool is_start;               /* a `var`: only --set is searched */
    /* Every name that the model declares as data. A column spelt exactly like one of them is not
     * offered to another that differs in letter case (`n` and `N`). May be empty. */
    const char *const *declared;
    size_t declared_count;
};

/* The array that an input has under a wanted name. */
struct gm_datum {
    const struct gm_input *input;
    struct gm_span span;   /* its key, header or setting */
    bool is_in_other_case; /* its key differs from the wanted name in letter case */
    bool is_shapeless;     /* written `[]`, which says only that some extent is 0 */
    /* Where it can be, the shape is brought to the wanted rank: `[3]` or a column of one row is a
     * scalar, a table of one row or column is a vector, and `[]` has any rank, with extents of 0.
     * A scalar stays one, for the caller to fill an array with. The caller refuses other ranks. */
    int rank;
    size_t extents[GM_MAX_RANK], count;
    /* Rows first, from gm_arena_doubles(). A missing value is gm_missing(); no other is NaN. */
    const double *values;
    /* If it is ragged, the length of each row of each dimension; `extents` are then the longest. */
    const size_t *lengths[GM_MAX_RANK];
    const char *const *levels; /* for text: the value k is levels[k - 1] */
    size_t level_count;
    bool is_factor;               /* its levels are in an order of their own, and not sorted */
    const struct gm_cells *cells; /* private to this folder */
};

enum gm_lookup { GM_DATUM_ABSENT, GM_DATUM_FOUND, GM_DATUM_BAD };

/* Finds the winning input's array. A name matches as spelt, else with `_` for each character that
 * a name cannot hold, else in another letter case. GM_DATUM_BAD has been reported. Asking again
 * gives the same answer, and costs the same. */
enum gm_lookup gm_data_find(struct gm_data *data, const struct gm_wanted *wanted,
                            struct gm_datum *datum);

/* Of pointers to texts, for qsort() and bsearch(). */
int gm_compare_texts(const void *left, const void *right);
/* Sorts texts by code point and drops repeats; gives how many are left. */
size_t gm_sort_levels(const char **texts, size_t count);
/* Finds two that differ only in letter case, in width or in a final full stop. */
bool gm_find_lookalikes(const char *const *levels, size_t count, const char *pair[2]);
/* Whether the text is a number, as a cell would be read. */
bool gm_is_number(const char *text, double *value);
/* Makes a datum of numbers one of levels, which are those numbers as text. */
void gm_numbers_to_levels(struct gm_arena *arena, struct gm_datum *datum);

/* Where `values[element]` is written. It is slow, and meant for messages. */
struct gm_span gm_datum_cell(const struct gm_datum *datum, size_t element);

/* The first key or column of a file, from number `*next` on, that no name has matched; or NULL. It
 * is as the file spells it, and `*next` moves past it. */
const char *gm_unused_label(const struct gm_input *file, size_t *next);

/* A user's text made fit for a message: short, valid UTF-8, and without control characters. */
const char *gm_excerpt(struct gm_arena *arena, const char *text);

/* After an error about a name that no input has: lists the names that the files do have. */
void gm_data_note_names(const struct gm_data *data);

/* Call it when every declared name has been asked for. Reports each file that gave none of them;
 * returns false if there was one. */
bool gm_data_check_used(const struct gm_data *data);

#endif
