/* Rows of entries under a row of headings: the form that every table of results takes. */
#ifndef GM_REPORT_LISTING_H
#define GM_REPORT_LISTING_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdio.h>

/* A number, if `text` is NULL. */
struct gm_listing_entry {
    const char *text;
    double number;
};

struct gm_listing {
    struct gm_arena *arena;
    size_t width;
    struct gm_listing_entry *entries; /* row after row, the headings first */
    size_t count;
    bool *is_left; /* by column; the others are aligned right */
};

/* With room for `rows` rows besides the headings. */
struct gm_listing *gm_listing_new(struct gm_arena *arena, size_t width, size_t rows);

/* Each adds the next entry. A heading may align its column left. */
void gm_listing_text(struct gm_listing *listing, const char *text);
void gm_listing_number(struct gm_listing *listing, double number);
void gm_listing_left_heading(struct gm_listing *listing, const char *text);

/* Fills what is left of the row with empty entries. */
void gm_listing_end_row(struct gm_listing *listing);

void gm_listing_print_text(FILE *out, const struct gm_listing *listing);
void gm_listing_print_csv(FILE *out, const struct gm_listing *listing);

/* Leaves out the rows that come after about `most` bytes, and says so. */
void gm_listing_print_html(FILE *out, const struct gm_listing *listing, long most);

#endif
