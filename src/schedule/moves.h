/* Orders that become Hamiltonian steps. Such a step starts from the old values, so it collapses
 * nothing, and neither its members nor what its density reads may be collapsed. */
#ifndef GM_SCHEDULE_MOVES_H
#define GM_SCHEDULE_MOVES_H

#include "schedule/drawing.h"

/* As gm_sweep_draw(), but also for `hamiltonian`, and for a block that only such a step serves. */
bool gm_sweep_draw_or_move(struct gm_sweep *sweep, const struct gm_order *order);

#endif
