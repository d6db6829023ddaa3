/* From trees to texts, which parse to the same trees. */
#ifndef GM_SYNTAX_SPELLING_H
#define GM_SYNTAX_SPELLING_H

#include "syntax/tree.h"

/* On one line. */
const char *gm_node_spelling(struct gm_arena *arena, const struct gm_node *node);

/* Broken into lines of about 100 columns, with no line break after the last. */
const char *gm_statement_spelling(struct gm_arena *arena, const struct gm_statement *statement);

#endif
