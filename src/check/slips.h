/* Guesses the slip behind a failed probe, by trying the usual ones in reverse. */
#ifndef GM_CHECK_SLIPS_H
#define GM_CHECK_SLIPS_H

#include "check/probe.h"

struct gm_slip_repair {
    struct gm_span span; /* of the parameter */
    const char *text;    /* "with var = in place of sd =" */
};

struct gm_slip_repairs GM_LIST(struct gm_slip_repair);

/* Appends the small changes to one parameter of `conditional`, which is one of the probe's, after
 * which the probe holds, as do others of the same sites. */
void gm_find_slip_repairs(struct gm_check_state *state, const struct gm_probe *probe,
                          const struct gm_compiled_conditional *conditional,
                          struct gm_slip_repairs *repairs);

#endif
