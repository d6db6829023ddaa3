/* A scalar or an array, as one scalar expression over an index for each dimension. */
#ifndef GM_MODEL_VALUE_H
#define GM_MODEL_VALUE_H

#include "model/scope.h"

/* The index need not start at 1: that of x[2:T] runs from 2. */
struct gm_axis {
    const struct gm_index *index;
    const struct gm_expr *first, *last; /* NULL, unless the length varies */
    const struct gm_symbol *size;       /* the datum that is its length, if that is known */
};

struct gm_shape {
    int rank;
    struct gm_axis axis[GM_MAX_RANK];
};

/* With no `body` it is a failure, which has been reported. */
struct gm_value {
    const struct gm_expr *body;
    bool is_int; /* as written; folding may leave an int `body` in a real value */
    struct gm_shape shape;
};

#define GM_FAILED ((struct gm_value){0})
#define GM_REFUSE(...) (gm_refuse(__VA_ARGS__), GM_FAILED)

/* Axes */
struct gm_axis gm_axis_new(struct gm_lowering *l, size_t length);
/* The axis of first:last, and in `at` the number that its index stands for. Where the length
 * varies, the index keeps within `limits`. */
bool gm_axis_between(struct gm_lowering *l, const struct gm_node *range, const char *name,
                     const struct gm_expr *const ends[2], struct gm_range limits,
                     struct gm_axis *axis, const struct gm_expr **at);
const struct gm_expr *gm_axis_length(struct gm_lowering *l, const struct gm_axis *axis);
bool gm_axis_may_be_empty(const struct gm_axis *axis);
/* `e`, which is over `from`, over `to` instead. NULL if their lengths are known to differ. */
const struct gm_expr *gm_axis_move(struct gm_lowering *l, const struct gm_expr *e,
                                   const struct gm_axis *from, const struct gm_axis *to);
const struct gm_expr *gm_axis_reduce(struct gm_lowering *l, enum gm_op op,
                                     const struct gm_axis *axis, const struct gm_expr *term);

/* Shapes */
bool gm_shape_add(struct gm_lowering *l, struct gm_span span, struct gm_shape *shape,
                  struct gm_axis axis);
bool gm_shape_extend(struct gm_lowering *l, struct gm_span span, struct gm_shape *shape,
                     const struct gm_shape *more);
struct gm_shape gm_shape_of(struct gm_lowering *l, const struct gm_symbol *symbol);
struct gm_loop gm_shape_loop(const struct gm_shape *shape);
size_t gm_shape_length(const struct gm_shape *shape, int dimension);
/* "a scalar", "a vector of 3", "a 2 by 3 matrix" */
const char *gm_shape_text(struct gm_lowering *l, const struct gm_shape *shape);
/* False, having reported it, unless the lengths are constant, and the whole is not too large. */
bool gm_shape_is_storable(struct gm_lowering *l, struct gm_span span, const struct gm_shape *shape);

/* Values */
struct gm_value gm_scalar(const struct gm_expr *body);
/* The body of a scalar, or of an array of that shape, over `shape`. NULL if it is neither. */
const struct gm_expr *gm_value_over(struct gm_lowering *l, const struct gm_value *value,
                                    const struct gm_shape *shape);
/* The same value with constant lengths and indices from 1, or a failure. */
struct gm_value gm_value_from_one(struct gm_lowering *l, struct gm_span span,
                                  struct gm_value value);
/* The body of a scalar; the GM_TABLE of an array that is from 1. */
const struct gm_expr *gm_value_row(struct gm_lowering *l, const struct gm_value *value);
/* The elements of a row, in a shape that is from 1. */
struct gm_value gm_value_of_row(struct gm_lowering *l, const struct gm_expr *row,
                                struct gm_shape shape);

/* Load time */
/* `e`, as a GM_CONSTANT if data alone give it a value. */
const struct gm_expr *gm_pin_down(struct gm_lowering *l, const struct gm_expr *e);
/* An expression of data alone at each point of `loop`. NULL, having reported why, if one fails;
 * where the context allows it, a missing value is no failure. */
const double *gm_values_over(struct gm_lowering *l, struct gm_span span, const struct gm_loop *loop,
                             const struct gm_expr *e);

#endif
