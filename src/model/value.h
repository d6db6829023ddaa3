/* The value of a written expression: a scalar or an array, as one scalar expression over an index
 * for each dimension. So x + y of two vectors is x[i] + y[i], with the axis i. */
#ifndef GM_MODEL_VALUE_H
#define GM_MODEL_VALUE_H

#include "model/scope.h"

/* One dimension. The index need not start at 1: that of x[2:T] runs from 2. */
struct gm_axis {
    const struct gm_index *index;
    const struct gm_expr *first, *last; /* NULL, unless the length varies */
    const struct gm_symbol *size;       /* the datum that is its length, if that is known */
    uint64_t range;                     /* if the length varies: as in gm_length, or 0 */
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
/* The axis of `ends[0]:ends[1]`, and in `at` the number in that range that its index stands for.
 * Where the length varies, the index keeps within `limits`. False if the range is too long. */
bool gm_axis_between(struct gm_lowering *l, const struct gm_node *range, const char *name,
                     const struct gm_expr *const ends[2], struct gm_range limits,
                     struct gm_axis *axis, const struct gm_expr **at);
const struct gm_expr *gm_axis_length(struct gm_lowering *l, const struct gm_axis *axis);
bool gm_axis_may_be_empty(const struct gm_axis *axis);
/* `e` with the index of `to` in place of that of `from`, shifted so that they start together. NULL
 * if their lengths are known to differ. */
const struct gm_expr *gm_axis_move(struct gm_lowering *l, const struct gm_expr *e,
                                   const struct gm_axis *from, const struct gm_axis *to);
/* Gives an axis of `old` the index `fresh`, and puts `values` for the indices of `old` in its ends.
 */
void gm_axis_renew(struct gm_ir *ir, struct gm_axis *axis, const struct gm_index *fresh,
                   const struct gm_loop *old, const struct gm_expr *const *values);
const struct gm_expr *gm_axis_reduce(struct gm_lowering *l, enum gm_op op,
                                     const struct gm_axis *axis, const struct gm_expr *term);

/* The help for an index below 1. */
#define GM_FROM_ONE "indices start at 1"

/* Shapes */
/* Reports that an array would have too many dimensions, and gives false. */
bool gm_refuse_rank(struct gm_lowering *l, struct gm_span span);
bool gm_shape_add(struct gm_lowering *l, struct gm_span span, struct gm_shape *shape,
                  struct gm_axis axis);
bool gm_shape_extend(struct gm_lowering *l, struct gm_span span, struct gm_shape *shape,
                     const struct gm_shape *more);
struct gm_shape gm_shape_new(struct gm_lowering *l, int rank, const size_t *extents);
struct gm_shape gm_shape_of(struct gm_lowering *l, const struct gm_symbol *symbol);
/* The same shape over new indices. `e`, if not NULL, is moved to them. */
struct gm_shape gm_shape_renewed(struct gm_lowering *l, const struct gm_shape *shape,
                                 const struct gm_expr **e);
bool gm_shape_varies(const struct gm_shape *shape);
/* Whether it has two dimensions, and the ends of the second depend on the index of the first. */
bool gm_has_unequal_rows(const struct gm_shape *shape);
struct gm_loop gm_shape_loop(const struct gm_shape *shape);
size_t gm_shape_size(const struct gm_shape *shape);
size_t gm_shape_length(const struct gm_shape *shape, int dimension);
/* A new array of the shape, with nothing in it yet. */
struct gm_array *gm_shape_array(struct gm_lowering *l, const struct gm_shape *shape,
                                enum gm_array_kind kind, const char *name, bool is_int);
/* The element of an array of the shape, at the shape's indices. */
const struct gm_expr *gm_shape_load(struct gm_lowering *l, const struct gm_shape *shape,
                                    const struct gm_array *array);
/* "a scalar", "a vector of 3", "a matrix of 2 by 3" */
const char *gm_shape_text(struct gm_lowering *l, const struct gm_shape *shape);
/* False, having reported it, unless the lengths are constant, and the whole is not too large. */
bool gm_shape_is_storable(struct gm_lowering *l, struct gm_span span, const struct gm_shape *shape);

/* Values */
struct gm_value gm_scalar(const struct gm_expr *body);
/* The body of a scalar, or of an array of that shape, over `shape`. NULL if it is neither. */
const struct gm_expr *gm_value_over(struct gm_lowering *l, const struct gm_value *value,
                                    const struct gm_shape *shape);
/* The same value with indices from 1. */
struct gm_value gm_value_shifted(struct gm_lowering *l, struct gm_value value);
/* The same value with constant lengths and indices from 1, or a failure. */
struct gm_value gm_value_from_one(struct gm_lowering *l, struct gm_span span,
                                  struct gm_value value);
/* The body of a scalar; the GM_ROW of an array whose indices start at 1. */
const struct gm_expr *gm_value_row(struct gm_lowering *l, const struct gm_value *value);
/* The elements of a row, in a shape whose indices start at 1. */
struct gm_value gm_value_of_row(struct gm_lowering *l, const struct gm_expr *row,
                                struct gm_shape shape);

/* constant.c */
/* `e`, as a GM_CONSTANT if data alone give it a value. */
const struct gm_expr *gm_fold_data(struct gm_lowering *l, const struct gm_expr *e);
/* Whether `b - a` is the same number at all values of the indices and variables. */
bool gm_has_constant_gap(struct gm_lowering *l, const struct gm_expr *a, const struct gm_expr *b,
                         double *gap);
/* An expression of data alone at each point of `loop`. NULL, having reported why, if one fails;
 * where the context allows it, a missing value is no failure. */
const double *gm_values_over(struct gm_lowering *l, struct gm_span span, const struct gm_loop *loop,
                             const struct gm_expr *e);

#endif
