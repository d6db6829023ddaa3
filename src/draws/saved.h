/* Reads saved draws back, in bounded memory. */
#ifndef GM_DRAWS_SAVED_H
#define GM_DRAWS_SAVED_H

#include "stats/draws.h"

struct gm_saved {
    /* Chains of unequal length are cut to their gm_common_extent(), with a warning on opening. */
    struct gm_layout layout;
    struct gm_texts paths; /* as given, each followed by a .npy's names or a CODA index's chains */
    /* Private. */
    struct gm_saved_file *files;
    size_t count;
};

/* Looks through the files, each of which is a CSV, a .npy or a CODA index, perhaps with ".partial"
 * added. All must hold the same elements, and their chains are joined in order. The result lives
 * in `arena`. Returns NULL, having said why, if a file cannot be used. */
const struct gm_saved *gm_saved_open(const char *const *paths, size_t count, struct gm_arena *arena,
                                     struct gm_diag *diag);

/* Hands over every draw of the layout. Returns false if the listener stopped it, or, having said
 * why, if a file is at fault or one chain repeats another. */
bool gm_saved_read(const struct gm_saved *saved, struct gm_listener *listener,
                   struct gm_diag *diag);

#endif
