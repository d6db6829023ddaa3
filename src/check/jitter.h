/* Shows how far rounding can move a result, by *shaking* it: rounding much worse, and differently
 * each time. */
#ifndef GM_CHECK_JITTER_H
#define GM_CHECK_JITTER_H

#include "vm/machine.h"

enum gm_shake {
    GM_STILL,
    GM_SHAKE_INWARDS,   /* towards 0, so that a probability of 1 stays valid */
    GM_SHAKE_BOTH_WAYS, /* so that a value on the edge of a support falls on either side */
};

struct gm_jitter;
struct gm_jitter *gm_jitter_new(struct gm_ir *ir);

/* `e` with each real variable, datum and result multiplied by a factor within 2^-47 of 1, and with
 * each result that underflows replaced by some tiny number. */
const struct gm_expr *gm_jitter_rewrite(struct gm_jitter *jitter, const struct gm_expr *e);

/* Gives a machine of one lane new factors. */
void gm_jitter_shake(const struct gm_jitter *jitter, struct gm_machine *machine,
                     struct gm_stream *stream, enum gm_shake shake);

#endif
