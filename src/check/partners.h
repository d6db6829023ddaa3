/* Finds the partners of a site: the other sites that its move is paired with.
 *
 * What a conditional may read is known before the run, but an index or a guard that depends on
 * variables leaves most of that unread at any one state. So the elements that matter just now are
 * found by nudging half of the candidates at a time. */
#ifndef GM_CHECK_PARTNERS_H
#define GM_CHECK_PARTNERS_H

#include "check/round.h"

/* Appends to the examiner's partners one site of each conditional that `reader` reads. If `move`,
 * which is the reader's, is not NULL, then sites whose present values change its odds come before
 * others. */
void gm_find_partners(struct gm_examiner *examiner, struct gm_site reader,
                      const struct gm_move *move);

#endif
