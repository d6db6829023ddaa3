/* Which elements are collapsed at one moment of a sweep, and which draws that allows.
 *
 * An element is *collapsed* from the step that integrates it out until the step that draws it
 * again. Meanwhile its stored value is out of date, and nothing may read it. So a point of a
 * written conditional *serves*, which is to say that it may be drawn now, if
 *   - the current step has yet to draw each of its targets;
 *   - every unobserved element in its `without` list is collapsed;
 *   - it reads no collapsed element, apart from those and its targets;
 *   - no target is collapsed, if it starts from their old values (a transition or a slice step). */
#ifndef GM_SCHEDULE_COLLAPSED_H
#define GM_SCHEDULE_COLLAPSED_H

#include "graph/graph.h"

enum gm_mark {
    GM_COLLAPSED = 1,
    GM_PENDING = 2, /* the current step has yet to draw it */
};

/* It starts empty, and lives in `arena`. */
struct gm_collapsed;
struct gm_collapsed *gm_collapsed_new(struct gm_graph *graph, struct gm_arena *arena);

/* An element's marks, as a union of gm_mark. An observed element takes none. */
unsigned gm_marks(const struct gm_collapsed *set, struct gm_state_element element);
void gm_set_marks(struct gm_collapsed *set, struct gm_state_element element, unsigned marks);
/* Of one variable, or of all if `variable` is NULL. */
size_t gm_collapsed_count(const struct gm_collapsed *set, const struct gm_array *variable);
bool gm_is_all_collapsed(const struct gm_collapsed *set, const struct gm_array *variable);

/* A quick test that lists no elements. True if the variables in the conditional's `without` list
 * are wholly collapsed, and no element is in the variables that it draws or reads. Then all its
 * points serve; otherwise some still may. */
bool gm_all_points_serve(const struct gm_collapsed *set, const struct gm_conditional *conditional);
/* The first of an element's drawers that serves, or NULL. */
const struct gm_drawer *gm_first_serving(struct gm_collapsed *set, struct gm_state_element element);

/* Replaces `involved` by the elements that a derived draw of `seed` must cover: `seed`, the marked
 * elements in its Markov blanket, those in theirs, and so on. */
void gm_find_involved(struct gm_collapsed *set, struct gm_state_element seed,
                      struct gm_state_elements *involved);

/* Whether the links among the elements that gm_find_involved() has just found make no loop. */
bool gm_is_tree(struct gm_collapsed *set, const struct gm_state_elements *involved);

#endif
