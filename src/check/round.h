/* Which probes a round makes of one site. A round is one sweep of the check's chain, and then the
 * probes of one site of each conditional. */
#ifndef GM_CHECK_ROUND_H
#define GM_CHECK_ROUND_H

#include "check/coverage.h"
#include "check/partner.h"

/* Makes the probes, and keeps the last. */
struct gm_examiner {
    struct gm_check_state state;
    struct gm_joint_view **joint_views;
    struct gm_coverage *coverage; /* NULL in the quick check */
    struct gm_partner_search *search;
    struct gm_sites partners;
    struct gm_move a, b;

    /* The last probe, which after a failure is the one to explain. Its moves are `a` and `b`. */
    struct gm_probe probe;
    struct gm_reading reading;
};

/* Free its state's machine when done. */
struct gm_examiner *gm_examiner_new(const struct gm_model *model, uint64_t key);

/* Why a probe is skipped when its site cannot move. */
extern const char gm_no_move[];

/* Each of these two counts the probe as coverage. The first returns true, as a skip is no failure.
 */
bool gm_skip_probe(struct gm_examiner *examiner, enum gm_identity identity, struct gm_site a,
                   struct gm_compiled_conditional *b, const char *reason);
bool gm_passes_probe(struct gm_examiner *examiner, struct gm_probe probe);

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

#endif
