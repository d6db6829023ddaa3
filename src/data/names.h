/* Matching a declared name with the keys and headers of a file. */
#ifndef GM_DATA_NAMES_H
#define GM_DATA_NAMES_H

#include "data/input.h"

/* From worst to best. */
enum gm_likeness { GM_UNLIKE, GM_OTHER_CASE, GM_CLEANED, GM_AS_SPELT, GM_LIKENESS_COUNT };

/* A key or a header: as it stands, as a model would declare it, and without letter case. */
struct gm_label {
    const char *forms[GM_LIKENESS_COUNT];
};

struct gm_labels GM_LIST(struct gm_label);

struct gm_label gm_label_new(struct gm_arena *arena, const char *text);

struct gm_match {
    enum gm_likeness likeness;
    size_t index;
    size_t rival; /* a later label that matches as well, or 0 */
};

/* The label most like the wanted name. */
struct gm_match gm_labels_match(const struct gm_labels *labels, const struct gm_request *request);

/* Whether the match is by chance: a column `n` of `count` values is not the scalar `N`. */
bool gm_is_coincidence(struct gm_match match, const struct gm_request *request, size_t count);

/* The first few names, for a message: "a, b, c". */
const char *gm_labels_list(struct gm_arena *arena, const struct gm_labels *labels);

#endif
