/* What a checkpoint says of its states: which build drew them, and which variables they hold. It is
 * text, with a line for the build and then one for each variable, such as "6 theta[2,3]". With it,
 * a run continues from the states of a build that keeps other variables of its own. */
#ifndef GM_CHAIN_MANIFEST_H
#define GM_CHAIN_MANIFEST_H

#include "chain/chains.h"

/* "theta[2,3]", with `comma` between the extents. */
const char *gm_name_with_shape(struct gm_arena *arena, const struct gm_array *array,
                               const char *comma);

/* This build's, for the plan's state. It lives in the model's arena. */
struct gm_manifest gm_manifest_of(const struct gm_sweep_plan *plan);

/* Two builds that are described alike give the same draws. */
const char *gm_this_build(struct gm_arena *arena);
const char *gm_manifest_build(struct gm_arena *arena, const struct gm_manifest *manifest);

#define GM_NOT_SAVED SIZE_MAX

/* For each variable of the plan's state, where it starts in a state of `saved`, or GM_NOT_SAVED if
 * that has none of its name and shape. NULL if that is so of one that the model declares. */
const size_t *gm_manifest_match(struct gm_arena *arena, const struct gm_manifest *saved,
                                const struct gm_sweep_plan *plan);

/* Saves anew, in this build's form, the state of each unfinished chain that has another manifest.
 * An added variable that the state lacks becomes 0, which stands for no value yet. False if
 * the checkpoint has failed or, having reported why, if a state does not fit the plan. */
bool gm_upgrade_states(const struct gm_sweep_plan *plan, const struct gm_sampling *sampling,
                       struct gm_diag *diag);

#endif
