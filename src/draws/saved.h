/* Reads saved draws back, in bounded memory. */
#ifndef GM_DRAWS_SAVED_H
#define GM_DRAWS_SAVED_H

#include "stats/draws.h"

struct gm_saved;

/* Looks through the files, each of which is a CSV, a .npy or a CODA index, perhaps with ".partial"
 * added. All must hold the same elements, and their chains are joined in order. The result lives
 * in `arena`. Returns NULL, having said why, if a file cannot be used. */
const struct gm_saved *gm_saved_open(const char *const *paths, size_t count, struct gm_arena *arena,
                                     struct gm_diag *diag);

/* Chains of unequal length are cut to their gm_common_extent(), with a warning on opening. */
const struct gm_layout *gm_saved_layout(const struct gm_saved *saved);

/* Every file that is read, with the names of a .npy and the chains of a CODA index. */
const char **gm_saved_paths(const struct gm_saved *saved, struct gm_arena *arena, size_t *count);

/* Takes a block, and returns whether to go on. */
struct gm_block_taker {
    bool (*take)(void *context, struct gm_block block);
    void *context;
};

/* Hands over every draw of the layout. Returns false if the taker stopped it, or, having said why,
 * if a file is at fault or one chain repeats another. */
bool gm_saved_read(const struct gm_saved *saved, struct gm_block_taker taker, struct gm_diag *diag);

#endif
