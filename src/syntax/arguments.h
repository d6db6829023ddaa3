/* Which argument of a call is which parameter of a family. */
#ifndef GM_SYNTAX_ARGUMENTS_H
#define GM_SYNTAX_ARGUMENTS_H

#include "family/family.h"
#include "syntax/tree.h"

/* Named arguments take their places first, and the others fill what is left, in order. False if the
 * call is not in this spelling. */
bool gm_match_arguments(struct gm_spelling spelling, const struct gm_node *call,
                        const struct gm_node *arguments[GM_MAX_PARAMS]);

#endif
