/* The schedules among which `auto` chooses. Each leaves the written conditionals as they are. */
#ifndef GM_SCHEDULE_CANDIDATES_H
#define GM_SCHEDULE_CANDIDATES_H

#include "graph/graph.h"
#include "schedule/schedule.h"

/* Steps as a file would write them, and why they might serve. */
struct gm_candidate_steps {
    const char *steps, *reason;
};

/* Whether some conditional is derived from the joint. */
bool gm_has_derived_conditional(const struct gm_model *model);

/* One variable after another, but for the blocks without which some would never move. */
struct gm_candidate_steps gm_single_draws(struct gm_graph *graph);

/* The same with exact blocks: of finite chains, and with `is_gaussian` of normals that are linear
 * in each other. */
struct gm_candidate_steps gm_exact_blocks(struct gm_graph *graph, bool is_gaussian);

/* A Hamiltonian step of all the reals, or if it `sifts`, of those that one can take. It has no
 * steps if there are none. The `scales` keep their own steps too. */
struct gm_candidate_steps gm_hamiltonian_candidate(struct gm_graph *graph, bool sifts,
                                                   struct gm_set scales);

/* The same with the ints summed out, and drawn afterwards. It has no steps unless there are reals
 * and bounded ints, and nothing else, and all their conditionals are derived. */
struct gm_candidate_steps gm_marginal_candidate(struct gm_graph *graph);

/* It is called `auto`. NULL, having reported why, if it is refused. */
struct gm_schedule *gm_schedule_of_candidate(struct gm_graph *graph,
                                             struct gm_candidate_steps candidate,
                                             bool is_random_scan, struct gm_diag *diag);

#endif
