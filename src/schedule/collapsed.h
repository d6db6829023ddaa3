/* The set of collapsed elements, as the order rule follows a sweep, and what it lets a draw use. */
#ifndef GM_SCHEDULE_COLLAPSED_H
#define GM_SCHEDULE_COLLAPSED_H

#include "schedule/batch.h"

enum gm_mark {
    GM_COLLAPSED = 1,
    GM_PENDING = 2, /* the current step has yet to draw it */
};

struct gm_graph_element {
    struct gm_graph_variable *variable;
    uint32_t number;
};

struct gm_elements GM_LIST(struct gm_graph_element);

/* It starts empty, and lives in `arena`. */
struct gm_collapsed;
struct gm_collapsed *gm_collapsed_new(struct gm_catalogue *catalogue, struct gm_arena *arena);

/* An element's marks, as a union of gm_mark. An observed element takes none. */
unsigned gm_marks(const struct gm_collapsed *set, struct gm_graph_element element);
void gm_set_marks(struct gm_collapsed *set, struct gm_graph_element element, unsigned marks);
/* Of one variable, or of all if `variable` is NULL. */
size_t gm_collapsed_count(const struct gm_collapsed *set, const struct gm_graph_variable *variable);

/* Whether whole variables alone show that the conditional may draw each of its points, none of
 * which is collapsed. */
bool gm_serves_throughout(const struct gm_collapsed *set, struct gm_recipe *recipe);
/* The first written conditional that may draw a pending element, or NULL. */
const struct gm_catalogue_cell *gm_first_serving(struct gm_collapsed *set,
                                                 struct gm_graph_element element);

/* Replaces `involved` by `seed` and the marked elements that a chain of reads links to it. */
void gm_find_involved(struct gm_collapsed *set, struct gm_graph_element seed,
                      struct gm_elements *involved);

#endif
