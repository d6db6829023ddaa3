/* Which probes a round makes of one site, and with which partners. A round is one sweep of the
 * check's chain, and then the probes of one site of each conditional. */
#ifndef GM_CHECK_ROUND_H
#define GM_CHECK_ROUND_H

#include "check/coverage.h"

/* Makes the probes, and keeps the last. */
struct gm_examiner {
    struct gm_check_state state;
    struct gm_joint_view **joint_views;
    struct gm_coverage *coverage;            /* NULL in the quick check */
    struct GM_LIST(struct gm_site) partners; /* the sites that move `a` is paired with */
    struct gm_candidates *candidates;        /* for those, by conditional */
    struct GM_LIST(struct gm_compiled_conditional *) met; /* the conditionals with candidates */
    struct gm_move a, b;

    /* The last probe, which after a failure is the one to explain. Its moves are `a` and `b`. */
    struct gm_probe probe;
    struct gm_reading reading;
};

/* Free its state's machine when done. */
struct gm_examiner *gm_examiner_new(const struct gm_model *model, uint64_t key);

struct gm_probe gm_joint_probe(struct gm_examiner *examiner, const struct gm_move *move);

/* Extends the move of a reduced site to its block: the site and what it leaves out.
 * NULL, or why that cannot be done. */
const char *gm_make_block(struct gm_examiner *examiner, struct gm_move *move);

/* These leave the variables as they found them. */

/* Makes every kind of probe of one site. False at the first that does not pass. */
bool gm_examine(struct gm_examiner *examiner, struct gm_site site);

/* Whether its conditional has valid parameters. If not, the examiner has the probe. */
bool gm_has_valid_parameters(struct gm_examiner *examiner, struct gm_site site);

/* Tries a value nearby that the conditional may forbid, and tells the coverage if the joint allows
 * it. That is no fault, as a joint may leave out a constraint, but it may be a slip. */
void gm_examine_breadth(struct gm_examiner *examiner, struct gm_site site);

/* Whether its conditional, and the joint too if asked, allow the value that the site has. If not,
 * the examiner has the probe. */
bool gm_allows_own_value(struct gm_examiner *examiner, struct gm_site site, bool with_joint);

/* Holds a transition against the joint. False if the site is surely wrong, or the joint forbids the
 * state; the examiner then has the probe. If it only may be wrong, its conditional gets a doubt. */
bool gm_examine_transition(struct gm_examiner *examiner, struct gm_site site);

#endif
