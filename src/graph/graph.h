/* A model's graph, element by element: which conditionals draw an element, what each of them reads,
 * and so each element's Markov blanket.
 *
 * A conditional's *targets* are the elements that it draws, numbered point after point: target t
 * belongs to point t / width. Nothing is listed until it is asked for, so a plain schedule pays for
 * none of it. The lists live in the model's arena. */
#ifndef GM_GRAPH_GRAPH_H
#define GM_GRAPH_GRAPH_H

#include "graph/places.h"
#include "model/model.h"
#include "optimise/reads.h"

/* Where a conditional draws an element. */
struct gm_drawer {
    const struct gm_conditional *conditional;
    uint32_t point, target;
};

struct gm_drawers {
    const struct gm_drawer *items;
    size_t count;
};

/* A variable that holds part of the Markov blankets of another's elements. */
struct gm_neighbour {
    const struct gm_array *array;
    bool is_listed;
    struct gm_lists links; /* see gm_links_to() */
};

struct gm_neighbours GM_LIST(struct gm_neighbour);

/* What the graph knows of one array. It is all zero unless that is one of the model's variables. */
struct gm_vertex {
    const struct gm_variable *variable;
    size_t unobserved; /* how many of its elements are drawn */
    /* In the file's order, without those that have no target. */
    struct GM_LIST(const struct gm_conditional *) conditionals;

    /* Private, and listed on demand. */
    size_t *drawer_start;
    struct gm_drawer *drawers;
    struct gm_neighbours neighbours;
};

struct gm_graph {
    const struct gm_model *model;
    struct gm_ir *ir;
    struct gm_vertex *vertices; /* by array id */
    size_t id_count;
    size_t read_listings; /* how often gm_conditional_reads() has had to work a list out */

    /* Private. */
    struct gm_conditional_facts *facts;
    bool has_neighbours;
};

struct gm_graph *gm_graph_new(const struct gm_model *model);

/* Variables */

/* Whether the array with this id is one of the model's variables. */
static inline bool gm_is_variable(const struct gm_graph *graph, uint32_t id)
{
    return id < graph->id_count && graph->vertices[id].variable;
}

static inline struct gm_vertex *gm_vertex_of(const struct gm_graph *graph,
                                             const struct gm_array *variable)
{
    return &graph->vertices[variable->id];
}

static inline bool gm_is_observed(const struct gm_graph *graph, struct gm_state_element element)
{
    const bool *flags = gm_vertex_of(graph, element.array)->variable->is_observed;
    return flags && flags[element.number];
}

/* Conditionals. Each must be one of `model->conditionals`, and not a copy. */

static inline bool gm_is_full_conditional(const struct gm_conditional *conditional)
{
    return conditional->without.count == 0 && !conditional->is_transition;
}

static inline size_t gm_target_count(const struct gm_conditional *conditional)
{
    return conditional->points * conditional->width;
}

/* The loop that has a point for each target. */
struct gm_loop gm_target_loop(const struct gm_conditional *conditional);
/* The element of each target. */
const uint32_t *gm_targets(struct gm_graph *graph, const struct gm_conditional *conditional);
/* The first of those, without listing the rest. */
size_t gm_first_target(struct gm_graph *graph, const struct gm_conditional *conditional);
/* The elements that one member of its `without` list names, point after point. */
const uint32_t *gm_without_elements(struct gm_graph *graph,
                                    const struct gm_conditional *conditional, size_t member);
/* The line of the file on which it starts. */
size_t gm_conditional_line(const struct gm_graph *graph, const struct gm_conditional *conditional);

/* Its law, with `left_out` left out of the tallies. */
const struct gm_law *gm_conditional_law(struct gm_graph *graph,
                                        const struct gm_conditional *conditional);
/* The variables that it may read, taking its tallies whole. */
struct gm_set gm_variables_read(struct gm_graph *graph, const struct gm_conditional *conditional);
/* The elements of `variable` that gm_conditional_law() reads at each point, as by gm_reads_of().
 * The answer is kept, and is worked out again only if it was dense under a lower `limit`. */
const struct gm_lists *gm_conditional_reads(struct gm_graph *graph,
                                            const struct gm_conditional *conditional,
                                            const struct gm_array *variable, size_t limit);
/* A generous `limit` for that, in proportion to the sizes of the two. */
size_t gm_read_limit(const struct gm_conditional *conditional, const struct gm_array *variable);

/* Elements */

/* In the file's order. There are none if the array is not a variable. */
struct gm_drawers gm_drawers_of(struct gm_graph *graph, struct gm_state_element element);
/* The one that is a full conditional, or NULL. */
const struct gm_drawer *gm_full_drawer(struct gm_graph *graph, struct gm_state_element element);

/* Markov blankets. Two elements are *linked* if the conditional of either reads the other. Where an
 * element has a full conditional, its other conditionals do not count. */

/* The variables whose elements may be linked to those of `variable`. */
struct gm_neighbours gm_neighbours_of(struct gm_graph *graph, const struct gm_array *variable);
/* For each element of `variable`, the linked elements of one of its neighbours. They are in no
 * order, and may repeat. */
const struct gm_lists *gm_links_to(struct gm_graph *graph, const struct gm_array *variable,
                                   struct gm_neighbour *neighbour);

#endif
