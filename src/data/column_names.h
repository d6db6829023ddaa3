/* Matching a declared name with the keys and headers of a file. */
#ifndef GM_DATA_COLUMN_NAMES_H
#define GM_DATA_COLUMN_NAMES_H

#include "data/input.h"

/* From worst to best. */
enum gm_likeness { GM_UNLIKE, GM_OTHER_CASE, GM_CLEANED, GM_AS_SPELT, GM_LIKENESS_COUNT };

/* A key or a header: as it stands, as a model would declare it, and without letter case. */
struct gm_label {
    const char *forms[GM_LIKENESS_COUNT];
    bool is_used;
};

struct gm_labels GM_LIST(struct gm_label);

struct gm_label gm_label_new(struct gm_arena *arena, const char *text);

struct gm_match {
    enum gm_likeness likeness;
    struct gm_label *label;
    size_t index;
    size_t rival; /* a later label that matches as well, or 0 */
};

/* The label most like the wanted name. */
struct gm_match gm_labels_match(const struct gm_labels *labels, const struct gm_request *request);

/* Marks the matched label as used, and tells the datum how it matched. False for a match by chance:
 * an array `n`, of `count` values, is not the scalar `N`. */
bool gm_take_match(struct gm_match match, const struct gm_request *request, size_t count,
                   struct gm_datum *datum);

/* The first few names, for a message: "a, b, c". */
const char *gm_labels_list(struct gm_arena *arena, const struct gm_labels *labels);

#endif
