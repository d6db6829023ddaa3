/* What the checks tested, and what they could not. */
#ifndef GM_CHECK_COVERAGE_H
#define GM_CHECK_COVERAGE_H

#include "check/check.h"
#include "check/probe.h"

/* The full account, which only the thorough check keeps. */
struct gm_coverage;
struct gm_coverage *gm_coverage_new(struct gm_check_state *state);
void gm_coverage_free(struct gm_coverage *coverage);

/* Counts one probe in the records of `a` and `b`, and in `coverage`; the last two may be NULL.
 * `reason` is why the probe was skipped, or NULL if it passed. */
void gm_count_probe(struct gm_coverage *coverage, enum gm_identity identity,
                    struct gm_compiled_conditional *a, struct gm_compiled_conditional *b,
                    const char *reason);

/* Notes that the move's conditional is narrow: it forbids the move, and the joint allows it. */
void gm_coverage_add_narrow(struct gm_coverage *coverage, const struct gm_move *move);

/* Whether it is untested so far, although the user may take it to be tested. */
bool gm_deserves_note(const struct gm_check_state *state,
                      const struct gm_compiled_conditional *conditional);
/* For the quick check: a note at each such conditional. */
void gm_note_untested(const struct gm_check_state *state, struct gm_diag *diag);

/* Also warns of each narrow conditional. */
struct gm_check_summary gm_summarise_coverage(const struct gm_coverage *coverage, size_t rounds,
                                              struct gm_diag *diag);

#endif
