/* Conditionals that are really recursions, and how to write those. */
#ifndef GM_CHECK_RECURSION_H
#define GM_CHECK_RECURSION_H

#include "check/site.h"

enum gm_recursion {
    GM_NO_RECURSION,
    GM_FORWARD,  /* its draws read earlier ones, and no others of its own */
    GM_BACKWARD, /* some read later ones, and no two read each other */
};

/* GM_NO_RECURSION for all but full conditionals. */
enum gm_recursion gm_recursion_of(struct gm_check_state *state,
                                  struct gm_compiled_conditional *conditional);

/* Says, as help to the last message, what to write in place of the conditional. */
void gm_tell_recursion(struct gm_check_state *state, struct gm_compiled_conditional *conditional,
                       struct gm_diag *diag);

/* Reports a recursion of point masses as an error, and with it any of other variables. */
void gm_explain_recursion(struct gm_check_state *state, struct gm_compiled_conditional *conditional,
                          struct gm_diag *diag);

#endif
