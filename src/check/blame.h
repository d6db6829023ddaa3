/* Asks the joint block which conditional is at fault. */
#ifndef GM_CHECK_BLAME_H
#define GM_CHECK_BLAME_H

#include "check/round.h"

/* The examiner's probe failed, and rests on several conditionals. If the joint disagrees with one
 * of them, the examiner gets that probe instead, and the state becomes the one at which it fails.
 */
void gm_narrow_blame(struct gm_examiner *examiner);

/* Whether the site makes a move that the joint forbids. If so, the examiner has the probe. */
bool gm_leaves_the_joint(struct gm_examiner *examiner, struct gm_site site);

#endif
