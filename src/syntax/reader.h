/* What the scanner, the parser and their messages share. The whole text is scanned first, so that a
 * message can look at the tokens on both sides of a mistake. */
#ifndef GM_SYNTAX_READER_H
#define GM_SYNTAX_READER_H

#include "syntax/parse.h"

struct gm_token {
    int kind; /* a character, or an enum gm_yytokentype */
    uint32_t begin, end;
};

struct gm_reader {
    struct gm_arena *arena;
    const struct gm_source *source;
    struct gm_diag *diag;
    int errors_before;

    struct gm_span scanned;                 /* the text that the scanner has just matched */
    struct GM_LIST(const char *) reported;  /* each foreign spelling is reported once */
    struct GM_LIST(struct gm_token) tokens; /* the last is the end of the text */

    int goal;           /* the token that tells the parser what to read; 0 once it is sent */
    size_t first, next; /* the token where this parse began, and the one that it gets next */
    struct gm_statements statements;
    struct gm_nodes *list; /* where references or steps go, if they are the goal */
};

/* grammar/scanner.l: fills `tokens`. It stops early at what it cannot repair, and gives false. */
bool gm_scan(struct gm_reader *reader);

/* tokens.c: the scanner's actions, on the text at `scanned` */
void gm_token_add(struct gm_reader *reader, int kind);
/* Reports the text as another language's spelling. The scan goes on as if it were a token of
 * `kind`, or absent if that is 0. */
void gm_token_foreign(struct gm_reader *reader, int kind, const char *help);
void gm_token_glued_number(struct gm_reader *reader, size_t digits); /* 2x */
void gm_token_dotted_name(struct gm_reader *reader);                 /* mu.y */
/* Takes a name, or one character that no name may hold, and shortens `scanned` to it. */
void gm_token_word(struct gm_reader *reader);
/* Reports a character beyond ASCII, with the plain one that it may stand for. */
void gm_token_pasted(struct gm_reader *reader, bool is_bugs);
void gm_token_stray(struct gm_reader *reader);
bool gm_reader_has_had_enough(const struct gm_reader *reader);
struct gm_span gm_token_span(const struct gm_reader *reader, size_t token);

/* nodes.c: the parser's actions */
struct gm_node *gm_node_new(struct gm_reader *reader, enum gm_node_kind kind, struct gm_span span,
                            struct gm_nodes parts);
struct gm_node *gm_node_named(struct gm_reader *reader, enum gm_node_kind kind, struct gm_span span,
                              struct gm_span name, struct gm_nodes parts);
struct gm_node *gm_node_number(struct gm_reader *reader, enum gm_node_kind kind,
                               struct gm_span span);
struct gm_node *gm_node_text(struct gm_reader *reader, struct gm_span span);
struct gm_node *gm_node_infix(struct gm_reader *reader, struct gm_span span, struct gm_node *left,
                              enum gm_joiner joiner, struct gm_node *right);
struct gm_nodes gm_nodes_of(struct gm_reader *reader, size_t count, struct gm_node *const *nodes);
struct gm_nodes gm_nodes_add(struct gm_reader *reader, struct gm_nodes nodes, struct gm_node *node);
struct gm_nodes gm_nodes_after(struct gm_reader *reader, struct gm_node *first,
                               struct gm_nodes rest);
struct gm_statement *gm_statement_new(struct gm_reader *reader, struct gm_statement statement);
struct gm_statements gm_statements_add(struct gm_reader *reader, struct gm_statements statements,
                                       struct gm_statement *statement);
void gm_declare(struct gm_reader *reader, enum gm_statement_kind kind, const struct gm_node *type,
                struct gm_statements names);
void gm_report_nesting(struct gm_reader *reader, struct gm_span span);

/* mistakes.c: says what is wrong with the token before `next`, given what could have stood there */
void gm_report_syntax_error(struct gm_reader *reader, const char *const *expected, size_t count);

#endif
