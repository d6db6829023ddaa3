/* The tree of a data file of R or WinBUGS, and what its scanner and parser in grammar/ call. */
#ifndef GM_DATA_R_TREE_H
#define GM_DATA_R_TREE_H

#include "base/diag.h"

enum gm_r_kind {
    GM_R_NUMBERS, /* one, or a run of them in c() */
    GM_R_RANGE,   /* from the number `first` to the next */
    GM_R_TEXT,
    GM_R_NAME,
    GM_R_CALL,    /* of the function `text`, with `parts` for its arguments */
    GM_R_TABLE,   /* `parts` are its headings, and its numbers go row by row */
    GM_R_HEADING, /* such as Y[,2] */
};

struct gm_r_node {
    enum gm_r_kind kind;
    uint32_t begin, end;   /* in the text */
    uint32_t first, count; /* among the tree's numbers */
    uint32_t label_begin, label_end;
    const char *label; /* the name that it is given with <- or =, or NULL */
    const char *text;  /* without its quotes, but with its backslashes */
    struct gm_r_nodes *parts;
};

struct gm_r_nodes GM_LIST(struct gm_r_node);

struct gm_r_tree {
    struct gm_r_nodes statements;
    /* Every number of the file in order, and where it is written. */
    double *numbers;
    uint32_t *offsets;
    uint32_t number_count;
};

/* The tree of a text, or NULL having reported why it has none. */
struct gm_r_tree *gm_r_tree_read(struct gm_arena *arena, struct gm_diag *diag,
                                 const struct gm_source *source);

bool gm_r_is_call(const struct gm_r_node *node, const char *function);
size_t gm_r_part_count(const struct gm_r_node *node);

/* The rest is for grammar/. */

struct gm_r_reader {
    struct gm_arena *arena;
    struct gm_diag *diag;
    struct gm_r_tree *tree;
    struct gm_span token; /* the last one scanned */
    int depth;            /* of open parentheses */
    void *scanner;
};

bool gm_r_read(struct gm_r_reader *r);
int gm_r_scan(struct gm_r_node *token, struct gm_r_reader *r, void *scanner);

/* These take the last token. Those that give false have reported why. */
bool gm_r_read_numeral(struct gm_r_reader *r, double *value);
bool gm_r_descend(struct gm_r_reader *r);
struct gm_r_node gm_r_number(struct gm_r_reader *r, double value);
struct gm_r_node gm_r_word(struct gm_r_reader *r, enum gm_r_kind kind);
void gm_r_report_token(struct gm_r_reader *r);

void gm_r_negate(struct gm_r_reader *r, const struct gm_r_node *number);
struct gm_r_node gm_r_labelled(struct gm_r_node label, struct gm_r_node value);
struct gm_r_node gm_r_table(struct gm_r_reader *r, struct gm_r_node heading);
void gm_r_add_part(struct gm_r_reader *r, struct gm_r_node *whole, const struct gm_r_node *part);
void gm_r_add_statement(struct gm_r_reader *r, struct gm_r_node statement);

#endif
