/* Tells the user what a probe found, and what may lie behind it. */
#ifndef GM_CHECK_FINDING_H
#define GM_CHECK_FINDING_H

#include "check/probe.h"

/* Reports `probe` as an error. The state must be the one at which it failed. */
void gm_explain_probe(struct gm_check_state *state, const struct gm_probe *probe,
                      struct gm_reading reading, struct gm_diag *diag);

#endif
