/* Whether a transition that starts from its target's old value keeps the joint as it is. */
#ifndef GM_CHECK_FLOW_H
#define GM_CHECK_FLOW_H

#include "check/probe.h"

/* One reading of a GM_FLOW probe, whose law is normalised. If it differs, `a` is the density that
 * one step from the joint gives to the end of the move, as a multiple of the joint's own. */
struct gm_reading gm_read_flow(struct gm_check_state *state, const struct gm_probe *probe);

#endif
