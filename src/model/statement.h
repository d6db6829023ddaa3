/* Each kind of statement, added to a model. Those that give false have reported why. */
#ifndef GM_MODEL_STATEMENT_H
#define GM_MODEL_STATEMENT_H

#include "data/data.h"
#include "model/build.h"
#include "model/target.h"

/* The lowering of a whole file. */
struct gm_builder {
    struct gm_lowering l;
    struct gm_model *model;
    struct gm_name_scope *scope;
    struct gm_data data;                  /* from `load`, --data and --set */
    struct GM_LIST(struct gm_data) inits; /* one for each --init file */
    struct GM_LIST(const char *) names;   /* of the data and the vars */
    int errors_before;
    int settling; /* how many sizes wait for one another */
};

/* What a declaration says of its name, but for its values. */
struct gm_declared {
    struct gm_symbol *symbol;
    bool is_int;
    struct gm_shape shape;
    struct gm_range bounds;
};

/* build.c: whether so many errors are reported that no more are looked for */
bool gm_has_had_enough(const struct gm_builder *b);

/* declaration.c */
bool gm_lower_declaration(struct gm_lowering *l, struct gm_symbol *symbol,
                          struct gm_declared *declared);
/* An array of that shape and name, with nothing in it yet. */
struct gm_array *gm_array_for(struct gm_lowering *l, struct gm_symbol *symbol,
                              enum gm_array_kind kind, bool is_int, const struct gm_shape *shape);
/* The default or the start that follows an =, over the declared shape. */
const struct gm_expr *gm_lower_initial(struct gm_lowering *l, const struct gm_declared *declared);
/* NULL if the value suits the declaration; else what is wrong with it: "is 0, outside 1:6". */
const char *gm_misfit(struct gm_lowering *l, const struct gm_declared *declared, double value);
/* The values of such an expression, if it depends on data alone; NULL if one does not suit. */
const double *gm_initial_values(struct gm_lowering *l, const struct gm_declared *declared,
                                const struct gm_expr *e);
/* "y[2]", for a declaration that has no array yet. */
const char *gm_declared_element(struct gm_lowering *l, const struct gm_declared *declared,
                                size_t element);

/* inputs.c */
bool gm_read_inputs(struct gm_builder *b, const struct gm_statements *statements,
                    const struct gm_model_inputs *inputs);
/* Reports each input that gave no declared name, and warns of each start that is not used. */
void gm_check_inputs_used(struct gm_builder *b);

/* given.c */
struct gm_found {
    enum gm_lookup lookup;
    struct gm_datum datum;
};

/* What `data` has under the symbol's name. */
struct gm_found gm_look_up(struct gm_builder *b, struct gm_data *data,
                           const struct gm_symbol *symbol);
/* The values of a datum, in the declared shape; NULL if they do not suit. Texts are numbered by
 * `levels`, unless that is NULL. */
const double *gm_fit(struct gm_lowering *l, const struct gm_declared *declared,
                     const struct gm_datum *datum, const struct gm_levels *levels);
/* An extent, if it is a number or a size that has its value already; else -1. */
double gm_known_extent(const struct gm_lowering *l, const struct gm_node *extent);
/* The end J of the bounds in `data int g[N] in 1:J`, or NULL. */
const struct gm_node *gm_level_count(const struct gm_statement *statement);

/* datum.c */
/* Tells each size which data it is a size of. */
void gm_note_sizes(struct gm_lowering *l, struct gm_symbol *datum);
bool gm_add_datum(struct gm_builder *b, struct gm_symbol *symbol);

/* starts.c */
/* What --set and --init give one variable. An element that they leave out is gm_missing(). */
struct gm_starts {
    const double *for_all;         /* or NULL */
    bool is_whole;                 /* `for_all` has every element */
    const double *const *by_chain; /* NULL unless the chains differ */
};

bool gm_find_starts(struct gm_builder *b, const struct gm_declared *declared,
                    struct gm_starts *starts);

/* variable.c */
bool gm_add_variable(struct gm_builder *b, struct gm_symbol *symbol);
/* Makes a datum a variable, whose missing elements are drawn. They start at the median. */
bool gm_add_missing_elements(struct gm_builder *b, const struct gm_declared *declared);
/* Appends a step that draws all of an array of the shape. */
void gm_add_draw(struct gm_lowering *l, struct gm_steps *steps, const struct gm_array *array,
                 const struct gm_shape *shape, const struct gm_law *law);

/* let.c */
bool gm_add_let(struct gm_builder *b, struct gm_symbol *symbol);

/* prediction.c: `shape` has the indices that the left side names */
bool gm_add_prediction(struct gm_builder *b, struct gm_symbol *symbol, struct gm_shape shape);

/* conditional.c */
bool gm_add_conditional(struct gm_builder *b, const struct gm_statement *statement);
/* The distribution after the ~, which must give all of the target, or each of its elements. */
const struct gm_law *gm_lower_right_side(struct gm_lowering *l,
                                         const struct gm_statement *statement,
                                         const struct gm_target *target, bool is_int);

/* completeness.c: each element has a conditional, and at most one for each `without` list */
void gm_check_completeness(struct gm_builder *b);

/* joint_block.c */
void gm_add_joint(struct gm_builder *b, const struct gm_statement *statement);
void gm_check_joint(struct gm_builder *b);

/* lists.c */
bool gm_lower_monitors(struct gm_lowering *l, const struct gm_nodes *references,
                       struct gm_monitors *monitors);
bool gm_add_schedule(struct gm_builder *b, const struct gm_statement *statement);
/* False, having reported it, unless `target` is of a variable, or of data that may be one. */
bool gm_can_be_drawn(struct gm_lowering *l, const struct gm_node *reference,
                     const struct gm_symbol *symbol);

#endif
