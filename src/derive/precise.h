/* Gaussian blocks whose precision cancels in doubles. Where a scale is 1e-7, the pivot that matters
 * is the difference of two numbers near 1e14. The conditionals are then worked out again, and the
 * block is drawn, in about 32 digits. That is slow, but rare. */
#ifndef GM_DERIVE_PRECISE_H
#define GM_DERIVE_PRECISE_H

#include "derive/system.h"

/* It keeps its own copy of the system, in `arena`. */
struct gm_precise_blocks;
const struct gm_precise_blocks *gm_precise_blocks_new(struct gm_arena *arena,
                                                      const struct gm_system *system,
                                                      const struct gm_pattern *pattern);

/* Draws block number `block`, from 0, into every `stride`th place of `x`, in the pattern's order.
 * All its noise comes from the bits of `seed`. It writes nothing if the precision is singular even
 * so, or is saved from that only by the rounding of the model's numbers. Safe on any thread. */
void gm_draw_precisely(const struct gm_precise_blocks *blocks, size_t block,
                       const struct gm_lane *lane, double seed, double *x, size_t stride);

/* An expression for one slot of such a draw; NaN where `block`, which counts from 1, is. */
const struct gm_expr *gm_precise_slot(struct gm_ir *ir, const struct gm_precise_blocks *blocks,
                                      const struct gm_expr *block, size_t slot,
                                      const struct gm_expr *seed);

#endif
