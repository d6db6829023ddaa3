/* A few elements, and whether single draws link the states that some constraints allow them. */
#ifndef GM_SCHEDULE_WINDOW_H
#define GM_SCHEDULE_WINDOW_H

#include "graph/places.h"

/* One point of a term of the joint. */
struct gm_constraint {
    struct gm_query *query;
    size_t point;
};

struct gm_window_axis {
    struct gm_state_element element;
    double start; /* at which the joint is finite */
    size_t block; /* axes that share one, other than 0, are drawn together */
};

struct gm_state_window {
    struct gm_arena *arena;
    struct gm_machine *machine; /* holds the start, before and after each function here */
    struct GM_LIST(struct gm_window_axis) axes;
    struct GM_LIST(struct gm_constraint) constraints;
    double *work_left; /* in additions. Once it is spent, nothing more is found. */
};

/* Up to this many states, all are tried. */
enum { GM_MOST_WINDOW_STATES = 4096 };

double gm_window_states(const struct gm_state_window *window);

/* Whether some state is ruled out, or there are too many to tell. */
bool gm_window_is_constrained(struct gm_state_window *window);

/* Finds two states, each a value for every axis, that are allowed but that no draws link. */
bool gm_window_find_islands(struct gm_state_window *window, double *one, double *other);

#endif
