/* Tallies that are kept in a variable, and updated term by term. */
#ifndef GM_OPTIMISE_TALLIES_H
#define GM_OPTIMISE_TALLIES_H

#include "optimise/sums.h"
#include "vm/compile.h"

struct gm_arrays GM_LIST(const struct gm_array *);
bool gm_is_listed(const struct gm_arrays *arrays, const struct gm_array *array);

/* Adds the tallies that `e` reads, also through lets, if they are not listed yet. */
void gm_find_tallies(struct gm_ir *ir, const struct gm_expr *e, struct gm_arrays *tallies);

bool gm_reads_tally(struct gm_ir *ir, const struct gm_expr *e, const struct gm_array *tally);

/* The generator and its term. Ends that vary become a condition. */
struct gm_sum gm_tally_sum(struct gm_ir *ir, const struct gm_array *tally);

/* Whether the terms that each update of the step changes, or leaves out, can be picked out. */
bool gm_tally_can_follow(struct gm_ir *ir, const struct gm_array *tally,
                         const struct gm_step *step);

/* How to keep the tally for the steps. */
struct gm_running gm_tally_running(struct gm_ir *ir, const struct gm_array *tally,
                                   const struct gm_steps *steps);

/* Sums the tally afresh, without the terms where `is_out` holds. */
struct gm_action gm_tally_refresh(struct gm_ir *ir, const struct gm_running *running,
                                  const struct gm_expr *is_out);

/* The terms that must be out of the tally while the update runs: at each point of the step, those
 * whose generator indices have some values. Zeroed if there are none. */
struct gm_terms {
    struct gm_loop indices;
    const struct gm_expr *values[GM_MAX_RANK];
};

struct gm_terms gm_tally_terms(struct gm_ir *ir, const struct gm_array *tally,
                               const struct gm_update *update);
bool gm_terms_equal(const struct gm_terms *a, const struct gm_terms *b);

/* Adds `sign` times those terms. */
struct gm_action gm_tally_change(struct gm_ir *ir, const struct gm_running *running,
                                 const struct gm_terms *terms, int sign);

#endif
