/* From the tree of an expression to its value. A failure has been reported. */
#ifndef GM_MODEL_EXPRESSION_H
#define GM_MODEL_EXPRESSION_H

#include "ir/rewrite.h"
#include "model/points.h"
#include "model/value.h"

/* expression.c */
struct gm_value gm_lower(struct gm_lowering *l, const struct gm_node *node);
/* The same for an operand of arithmetic, which levels that have no order cannot be. */
struct gm_value gm_lower_number(struct gm_lowering *l, const struct gm_node *node);
/* `role` completes "... must be a scalar". NULL for a failure. */
const struct gm_expr *gm_lower_scalar(struct gm_lowering *l, const struct gm_node *node,
                                      const char *role);
/* An int scalar, as a constant where data alone give it. */
const struct gm_expr *gm_lower_int(struct gm_lowering *l, const struct gm_node *node,
                                   const char *role);
/* A number of elements. */
bool gm_lower_size(struct gm_lowering *l, const struct gm_node *node, size_t *size);
/* False, having reported it, if `e`, which `node` gave, reads a variable. */
bool gm_is_data(struct gm_lowering *l, const struct gm_node *node, const struct gm_expr *e,
                const char *role);
/* imputed.c: `e` as it is for the observed cells of the data that the joint draws */
const struct gm_expr *gm_as_observed(struct gm_lowering *l, const struct gm_expr *e);
/* The same for the data whose missing cells the chain has no need of. */
struct gm_observing {
    struct gm_rewriter rewriter;
    const struct gm_name_scope *scope;
    bool takes_all;
    struct GM_LIST(const struct gm_array *) lets;
};
struct gm_observing gm_observing_new(struct gm_lowering *l);

/* Element by element. */
struct gm_value gm_combine(struct gm_lowering *l, struct gm_span span, enum gm_op op,
                           struct gm_value a, struct gm_value b);
/* What to do about a real where an int is needed. */
const char *gm_int_help(const struct gm_node *real);

/* subscript.c */
/* What some subscripts pick from an array: an index for each of its dimensions, over `shape`. */
struct gm_selection {
    const struct gm_expr *index[GM_MAX_RANK];
    struct gm_shape shape;
};

/* False, having reported it, unless `node` has a subscript for each dimension. */
bool gm_count_subscripts(struct gm_lowering *l, const struct gm_node *node,
                         const struct gm_shape *whole);
/* The length of the row of `whole` that the earlier subscripts have picked. */
const struct gm_expr *gm_row_end(struct gm_lowering *l, const struct gm_shape *whole, int dimension,
                                 const struct gm_selection *selection);
/* Adds subscript number `dimension` of `node`, which is not of the form `i in 1:N`. */
bool gm_select_along(struct gm_lowering *l, const struct gm_node *node, int dimension,
                     const struct gm_shape *whole, struct gm_selection *selection);
struct gm_value gm_lower_indexed(struct gm_lowering *l, const struct gm_node *node);
bool gm_lower_ends(struct gm_lowering *l, const struct gm_node *range,
                   const struct gm_expr *ends[2]);
/* Makes the axis of `name in first:last`, and binds the name. */
bool gm_lower_in_clause(struct gm_lowering *l, const struct gm_node *clause, struct gm_axis *axis);

/* The parts of `term for i in 1:N, j in 1:M if condition` */
struct gm_generator {
    struct gm_value term;
    const struct gm_expr *condition;
    int count;
    struct gm_axis axis[GM_MAX_LOOP]; /* outermost first */
};

/* Those of its axes, without its condition. */
struct gm_points gm_generator_points(struct gm_ir *ir, const struct gm_generator *terms);
/* For an array, pass a shape, which gets the axes too; a condition is then refused. */
bool gm_lower_generator(struct gm_lowering *l, const struct gm_node *generator,
                        struct gm_shape *array, struct gm_generator *terms);

/* function.c: the model's own functions */

/* Links each call in the statements to its function. False, having reported it, if one calls
 * itself or is too large. */
bool gm_link_calls(struct gm_lowering *l, const struct gm_statements *statements);
/* Binds the arguments of a linked call, and gives a copy of the body to lower; NULL on failure.
 * Afterwards call gm_leave_call() with `outer`, which this fills in. */
const struct gm_node *gm_enter_call(struct gm_lowering *l, const struct gm_node *call,
                                    struct gm_context *outer);
void gm_leave_call(struct gm_lowering *l, const struct gm_context *outer);

/* array_literal.c */
struct gm_value gm_lower_array(struct gm_lowering *l, const struct gm_node *node);

/* call.c */
struct gm_value gm_lower_call(struct gm_lowering *l, const struct gm_node *call);

/* A function that does not work element by element. */
struct gm_builtin {
    const char *name, *usage;
    size_t fewest, most; /* arguments */
    struct gm_value (*lower)(struct gm_lowering *l, const struct gm_node *call);
};

/* Each of these tables ends in an entry with no name. */
extern const struct gm_builtin gm_reductions[], gm_matrix_functions[], gm_array_functions[],
    gm_piecewise_functions[], gm_law_functions[];

/* array_functions.c */

/* Positions from 1 are cut into blocks of `size`: the number of one's block, and its place there.
 */
const struct gm_expr *gm_block_of(struct gm_ir *ir, const struct gm_expr *position, size_t size);
const struct gm_expr *gm_place_in_block(struct gm_ir *ir, const struct gm_expr *position,
                                        size_t size);

/* matrix_functions.c */
struct gm_value gm_matrix_product(struct gm_lowering *l, struct gm_span span, struct gm_value a,
                                  struct gm_value b);
struct gm_value gm_outer_product(struct gm_lowering *l, struct gm_value a, struct gm_value b);
/* Like gm_lower(), within a product: transpose(v) of a vector gives v, and sets `is_row`. */
struct gm_value gm_lower_factor(struct gm_lowering *l, const struct gm_node *node, bool *is_row);
struct gm_value gm_refuse_row(struct gm_lowering *l, const struct gm_node *call);

#endif
