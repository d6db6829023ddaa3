/* Groups elements into arrays by their names, and chooses which of a long array's to show. */
#ifndef GM_REPORT_ELEMENT_NAMES_H
#define GM_REPORT_ELEMENT_NAMES_H

#include "base/number.h"
#include "stats/summary.h"

/* The length of "theta" in "theta[1,2]". */
size_t gm_stem_length(const char *name);

/* The 1 and 2 of "theta[1,2]". An index that is no number reads as 0. */
struct gm_name_indices {
    int count;
    size_t items[GM_MAX_RANK];
    bool is_closed; /* the ] follows them */
};

struct gm_name_indices gm_indices_in(const char *name);

/* The end of the neighbours that belong to the same array as elements[first]. */
size_t gm_array_end(const struct gm_element *elements, size_t count, size_t first);

/* The name, with the level if it has one. */
const char *gm_label(struct gm_element element, struct gm_arena *arena);

struct gm_choice {
    size_t element;
    size_t omitted; /* the elements of its array that are not chosen; 0 but for its last choice */
};

struct gm_choices GM_LIST(struct gm_choice);

/* Every element of the arrays of up to `longest`; of the others the first `longest` / 2, and the
 * worst of the rest. Without a `summary` that is the last. */
struct gm_choices gm_shorten(const struct gm_element *elements, size_t count,
                             const struct gm_summary *summary, size_t longest,
                             struct gm_arena *arena);

#endif
