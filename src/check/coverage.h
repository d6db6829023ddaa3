/* What the checks tested, and what they could not. */
#ifndef GM_CHECK_COVERAGE_H
#define GM_CHECK_COVERAGE_H

#include "check/probe.h"

struct gm_coverage;
struct gm_coverage *gm_coverage_new(struct gm_arena *arena);
void gm_coverage_free(struct gm_coverage *coverage);

/* Counts one probe of `a`, and of `b` if that is not NULL. `reason` is NULL if it was made, else
 * why it was not. Does nothing if `coverage` is NULL. */
void gm_coverage_add(struct gm_coverage *coverage, enum gm_identity identity,
                     const struct gm_subject *a, const struct gm_subject *b, const char *reason);

/* Notes that the joint allows a move that its conditional forbids. */
void gm_coverage_add_narrow(struct gm_coverage *coverage, struct gm_bench *bench,
                            const struct gm_move *move);

/* Why the subject counts as untested, or NULL. One with no probe to be made does not. */
const char *gm_why_untested(const struct gm_subject *subject);

/* For the quick check: a note at each untested subject that the user may take to be tested. */
void gm_note_untested(const struct gm_bench *bench, const struct gm_subjects *subjects,
                      struct gm_diag *diag);
bool gm_deserves_note(const struct gm_bench *bench, const struct gm_subject *subject);

/* `rounds` were run. Each narrow conditional gets a warning. */
void gm_coverage_print(const struct gm_coverage *coverage, const struct gm_model *model,
                       const struct gm_subjects *subjects, size_t rounds, FILE *out,
                       struct gm_diag *diag);

#endif
