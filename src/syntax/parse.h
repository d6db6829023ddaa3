/* From text to trees, which live in `arena` and point at `source`.
 * Each function gives false, having reported why, if the text is wrong. */
#ifndef GM_SYNTAX_PARSE_H
#define GM_SYNTAX_PARSE_H

#include "syntax/tree.h"

/* The most bytes that a model's text may have. */
#define GM_MAX_MODEL_BYTES ((size_t)1 << 23)

enum {
    GM_MAX_NESTING = 500, /* the depth of a tree; a sum or a product of any length is one level */
    GM_MAX_ERRORS = 20,   /* after so many, no more are looked for */
};

bool gm_parse_model(struct gm_arena *arena, const struct gm_source *source, struct gm_diag *diag,
                    struct gm_statements *statements);
/* "mu, theta[1:3]" */
bool gm_parse_references(struct gm_arena *arena, const struct gm_source *source,
                         struct gm_diag *diag, struct gm_nodes *references);
/* "collapse(b), a, c" */
bool gm_parse_steps(struct gm_arena *arena, const struct gm_source *source, struct gm_diag *diag,
                    struct gm_nodes *steps);

/* As a .gm file must write it: in backquotes, if it is a reserved word or has a stray dot. */
const char *gm_name_spelling(struct gm_arena *arena, const char *name);

#endif
