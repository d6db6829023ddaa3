/* Brings the states that another build saved into this build's form. Private to this folder. */
#ifndef GM_CHAIN_UPGRADE_H
#define GM_CHAIN_UPGRADE_H

#include "chain/chains.h"

/* Saves anew the state of each unfinished chain that has another manifest. A hidden variable that
 * the state lacks is 0, which stands for none. False if the
 * checkpoint has failed or, having reported why, if a state does not fit the plan. */
bool gm_upgrade_states(const struct gm_sweep_plan *plan, const struct gm_sampling *sampling,
                       struct gm_diag *diag);

#endif
