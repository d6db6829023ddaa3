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
    struct gm_data defaults;              /* those that are read as if a file had them */
    struct GM_LIST(struct gm_data) inits; /* one for each --init file */
    struct GM_LIST(const char *) names;   /* of the data and the vars */
    const struct gm_statement *joint;
    bool has_joint, is_deriving, simulates;
    const char *truth; /* the file of --truth, or NULL */
    int errors_before;
    int settling; /* how many sizes wait for one another */
};

/* What a declaration says of its name, but for its values. */
struct gm_declared {
    struct gm_symbol *symbol;
    bool is_int;
    struct gm_shape shape; /* as it is stored */
    struct gm_range bounds;
    const struct gm_ragged *ragged; /* or NULL */
    struct gm_shape written;        /* the same as `shape`, unless it is ragged */
};

/* build.c: whether so many errors are reported that no more are looked for */
bool gm_has_had_enough(const struct gm_builder *b);

/* build.c: lets gm_symbol_of() find the symbol by one of its arrays */
void gm_name_array(struct gm_builder *b, struct gm_symbol *symbol, const struct gm_array *array);
/* build.c: runs `add` as gm_for_each_length() does */
bool gm_add_for_each_length(struct gm_builder *b, const struct gm_statement *statement,
                            bool (*add)(struct gm_builder *, const struct gm_statement *));

/* declaration.c */
bool gm_lower_declaration(struct gm_lowering *l, struct gm_symbol *symbol,
                          struct gm_declared *declared);
/* The symbol's array, with nothing in it yet. */
struct gm_array *gm_array_for(struct gm_lowering *l, const struct gm_declared *declared,
                              enum gm_array_kind kind);
/* An array like the declared one, which nothing names. */
struct gm_array *gm_declared_array(struct gm_lowering *l, const struct gm_declared *declared,
                                   enum gm_array_kind kind);
/* Moves what is over the written shape to the stored one. */
struct gm_mover gm_as_stored(struct gm_lowering *l, const struct gm_declared *declared);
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
/* The same for a datum, from the inputs or else from a default that is written out. It is kept. */
const struct gm_found *gm_found_for(struct gm_builder *b, struct gm_symbol *symbol);
/* The values of a datum, in the declared shape; NULL if they do not suit. */
const double *gm_fit(struct gm_lowering *l, const struct gm_declared *declared,
                     const struct gm_datum *datum);
/* The length of one row of a dimension. */
size_t gm_given_length(const struct gm_datum *datum, int dimension, size_t row);
/* An extent, if it is a number or a size that has its value already; else -1. */
double gm_known_extent(const struct gm_lowering *l, const struct gm_node *extent);

/* numbering.c */

/* The J of `data int g[N] in 1:J` or `in levels(J)`; or NULL. */
const struct gm_node *gm_level_count(const struct gm_statement *statement);
/* Whether it takes numbers for levels too. */
bool gm_numbers_any_column(const struct gm_statement *statement);
/* Those after its `in`; NULL if they are wrong. */
const struct gm_levels *gm_listed_levels(struct gm_builder *b, const struct gm_symbol *symbol);
/* Gives a size the texts of all the columns that it counts, so that one text has one number. */
bool gm_gather_levels(struct gm_builder *b, struct gm_symbol *size);
/* Sets the symbol's `values`, if the datum is of levels. */
bool gm_number_column(struct gm_builder *b, struct gm_symbol *symbol, const struct gm_datum *datum);
/* The datum's values by those; NULL if one is not among them. */
const double *gm_renumber(struct gm_lowering *l, const struct gm_symbol *symbol,
                          const struct gm_datum *datum);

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
/* Holds elements of a variable at `values`, which are missing for the others. */
void gm_hold_elements(struct gm_builder *b, struct gm_symbol *symbol, const double *values);

/* definition.c: notes which lets read each other, so that gm_define() can put them in order */
void gm_plan_definitions(struct gm_builder *b);
/* The same for one more let, which is in one piece and does not read itself. */
void gm_plan_definition(struct gm_builder *b, struct gm_symbol *symbol);

/* conditional.c */
bool gm_add_conditional(struct gm_builder *b, const struct gm_statement *statement);
/* The distribution after the ~, which must give all of the target, or each of its elements. */
const struct gm_law *gm_lower_right_side(struct gm_lowering *l,
                                         const struct gm_statement *statement,
                                         const struct gm_target *target, bool is_int);

/* derivation.c: derives the conditionals and finds the starts that the file leaves out */
void gm_derive_missing(struct gm_builder *b, const struct gm_model_inputs *inputs);
/* imputed.c: marks the data whose missing cells the joint will draw */
void gm_find_imputed(struct gm_builder *b, const struct gm_statements *statements);
/* imputed.c: whether a tree reads the symbol, also through lets and functions */
bool gm_tree_reads(struct gm_builder *b, const struct gm_node *node,
                   const struct gm_symbol *symbol);
/* censoring.c: rewrites the lines of the joint, before they are lowered */
void gm_integrate_censored(struct gm_builder *b, struct gm_statement *joint);
/* build.c: adds a derived statement, after those of the file */
bool gm_add_derived(struct gm_builder *b, struct gm_statement *statement);

/* completeness.c: each element has a conditional, and at most one for each `without` list */
void gm_check_completeness(struct gm_builder *b);

/* joint_block.c */
void gm_add_joint(struct gm_builder *b, const struct gm_statement *statement);
void gm_check_joint(struct gm_builder *b);

/* lists.c */
bool gm_lower_monitors(struct gm_lowering *l, const struct gm_statement *statement,
                       struct gm_monitors *monitors);
bool gm_add_schedule(struct gm_builder *b, const struct gm_statement *statement);
/* False, having reported it, unless `target` is of a variable, or of data that may be one. */
bool gm_can_be_drawn(struct gm_lowering *l, const struct gm_node *reference,
                     const struct gm_symbol *symbol);

/* simulation.c, in the order of their use */
/* Marks the data that have a line, which then become variables. */
void gm_find_simulated(struct gm_builder *b, const struct gm_statements *statements);
/* Makes the model's starts store what is held, and its predictions draw the rest. */
void gm_arrange_simulation(struct gm_builder *b);
void gm_simulate_monitored_lets(struct gm_model *model);

#endif
