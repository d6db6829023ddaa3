/* Tells the user what a probe found, and what may lie behind it. */
#ifndef GM_CHECK_FINDING_H
#define GM_CHECK_FINDING_H

#include "check/probe.h"

/* Reports `probe` as an error. The bench's variables are as the probe met them. */
void gm_explain_probe(struct gm_bench *bench, const struct gm_subjects *subjects,
                      const struct gm_probe *probe, struct gm_reading reading,
                      struct gm_diag *diag);

/* Reports why the site's conditional is invalid at the bench's state, which followed `sweep`. */
void gm_explain_invalid(struct gm_bench *bench, struct gm_draw_site site, uint64_t sweep,
                        struct gm_diag *diag);

#endif
