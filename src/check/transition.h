/* Holds a transition against the joint block. */
#ifndef GM_CHECK_TRANSITION_H
#define GM_CHECK_TRANSITION_H

#include "check/round.h"

/* False if the site is surely wrong, or the joint forbids the state; the examiner then has the
 * probe. If it only may be wrong, its conditional gets a doubt. */
bool gm_examine_transition(struct gm_examiner *examiner, struct gm_site site);

#endif
