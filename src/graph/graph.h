/* A model's variables and conditionals, element by element. Nothing is listed until it is asked
 * for, so a plain schedule pays for none of it. */
#ifndef GM_GRAPH_GRAPH_H
#define GM_GRAPH_GRAPH_H

#include "graph/points.h"
#include "model/model.h"
#include "optimise/reads.h"

struct gm_graph_variable;

struct gm_known_reads {
    const struct gm_graph_variable *of;
    struct gm_reads reads;
};

/* A conditional. A *cell* is one element of its target at one point: `point * width + offset`. */
struct gm_recipe {
    const struct gm_conditional *conditional;
    struct gm_graph_variable *variable;
    size_t line, points, width;
    bool is_full; /* neither reduced nor a transition */

    bool has_exprs;
    struct gm_exprs exprs;
    struct gm_set variables;
    const uint32_t *targets, **without;
    struct GM_LIST(struct gm_known_reads) reads;
};

struct gm_catalogue_cell {
    struct gm_recipe *recipe;
    uint32_t number;
};

struct gm_catalogue_cells {
    const struct gm_catalogue_cell *items;
    size_t count;
};

/* Element e of one variable is linked to `element[start[e]]` up to `element[start[e + 1]]` of `to`.
 */
struct gm_links {
    struct gm_graph_variable *to;
    bool is_listed, is_dense;
    size_t *start;
    uint32_t *element;
};

/* A variable. */
struct gm_graph_variable {
    const struct gm_array *array;
    const bool *is_observed;
    size_t count;                               /* of the elements that are not observed */
    struct GM_LIST(struct gm_recipe *) recipes; /* in the file's order, without the empty ones */

    size_t *cell_start;
    struct gm_catalogue_cell *cells;
    struct GM_LIST(struct gm_links) links;
};

struct gm_catalogue {
    const struct gm_model *model;
    struct gm_ir *ir;
    struct gm_graph_variable *variables; /* as `model->variables` */
    struct gm_graph_variable **by_id;
    size_t id_count;
    bool has_neighbours;
};

struct gm_catalogue *gm_catalogue_new(const struct gm_model *model);

/* NULL if the array with this id is not one of the model's variables. */
struct gm_graph_variable *gm_variable_of(const struct gm_catalogue *catalogue, uint32_t id);

static inline bool gm_is_observed(const struct gm_graph_variable *variable, size_t element)
{
    return variable->is_observed && variable->is_observed[element];
}

/* The loop whose points are the cells. */
struct gm_loop gm_recipe_cells(const struct gm_recipe *recipe);
/* The element of each cell. */
const uint32_t *gm_recipe_targets(struct gm_ir *ir, struct gm_recipe *recipe);
size_t gm_recipe_first_target(struct gm_ir *ir, struct gm_recipe *recipe);
/* As gm_place_elements(), for one member of its `without` list. */
const uint32_t *gm_recipe_without(struct gm_ir *ir, struct gm_recipe *recipe, size_t member);
/* The variables that it may read, and the elements that each point reads of one of them. */
struct gm_set gm_recipe_variables(struct gm_ir *ir, struct gm_recipe *recipe);
struct gm_reads gm_recipe_reads(struct gm_ir *ir, struct gm_recipe *recipe,
                                const struct gm_graph_variable *of);

/* The cells that draw an element, in the file's order. */
struct gm_catalogue_cells gm_cells_of(struct gm_ir *ir, struct gm_graph_variable *variable,
                                      size_t element);
/* The one that belongs to a full conditional, or NULL. */
const struct gm_catalogue_cell *gm_full_cell(struct gm_ir *ir, struct gm_graph_variable *variable,
                                             size_t element);

/* Two elements are linked if either's conditional reads the other: its full conditional, where it
 * has one. This fills in `to` for each of every variable's `links`. */
void gm_find_neighbours(struct gm_catalogue *catalogue);
/* Fills in the rest of one of `from->links`. */
void gm_list_links(struct gm_ir *ir, struct gm_graph_variable *from, struct gm_links *links);

#endif
