/* The arrays that expressions load from: data, variables, lets and tallies. */
#ifndef GM_IR_NAMED_ARRAY_H
#define GM_IR_NAMED_ARRAY_H

#include "base/diag.h"
#include "base/number.h"
#include "ir/loop.h"

enum gm_array_kind {
    GM_DATA,     /* has `values` */
    GM_VARIABLE, /* each chain has its own values */
    GM_LET,      /* `body` at the point of `loop` */
    GM_TALLY,    /* a let whose body is nested GM_SUMs, perhaps inside the range check of an int */
};

/* The shape of a ragged array, which is stored as a vector of its elements. A *row* of dimension d
 * is what the indices before d pick; rows are numbered from 1, in order. */
struct gm_ragged {
    int rank;
    size_t extent[GM_MAX_RANK]; /* of the longest row */
    /* By row, and one more: how many entries come before it. NULL where all rows are alike. */
    const struct gm_array *before[GM_MAX_RANK];
};

size_t gm_row_length(const struct gm_ragged *ragged, int d, size_t row);

/* A scalar is an array of rank 0. Elements are numbered from 0, last index fastest. */
struct gm_array {
    uint32_t id;
    enum gm_array_kind kind;
    const char *name;
    struct gm_span span;
    int rank;
    size_t extent[GM_MAX_RANK], size;
    bool is_int;
    double lo, hi; /* bounds of the values; a draw outside a variable's is a fault */
    bool has_nan;  /* whether a datum or a variable may hold NaN; such a variable takes any value */
    bool is_whole; /* a datum holds only whole numbers, whatever its type */
    const double *values;
    struct gm_loop loop;
    const struct gm_expr *body;
    size_t fan_out; /* see gm_fan_out() */
    /* 1 + the dimension, if a let has a recurrence of its own for each index along it. */
    int recurs_along;
    const struct gm_expr *is_defined; /* at the point of `loop`; NULL if every element is */
    const struct gm_ragged *ragged;   /* or NULL */
};

/* Whether it is an int with both its bounds declared. */
static inline bool gm_is_bounded_int(const struct gm_array *array)
{
    return array->is_int && array->lo > -GM_MAX_INT && array->hi < GM_MAX_INT;
}

/* An array with the widest finite bounds of its type. Fill in the rest before anything loads it. */
struct gm_array *gm_array_new(struct gm_ir *ir, enum gm_array_kind kind, const char *name,
                              bool is_int, int rank, const size_t *extent);
/* An element's index in one dimension. Both count from 0. */
size_t gm_index_along(const struct gm_array *array, size_t element, int dimension);
/* A real let with an element for each point of `loop`, whose indices start at 1. */
struct gm_array *gm_let_over(struct gm_ir *ir, const char *name, const struct gm_loop *loop,
                             const struct gm_expr *body);
/* A let or a tally like `like`, but with another body. */
const struct gm_array *gm_let_like(struct gm_ir *ir, const struct gm_array *like,
                                   const struct gm_expr *body);
/* Gives a datum its values, which come from gm_arena_doubles(), and finds their bounds. */
void gm_array_set_values(struct gm_array *array, const double *values);
/* A vector of data with these values, which come from gm_arena_doubles(). */
const struct gm_array *gm_array_of_values(struct gm_ir *ir, const double *values, size_t count,
                                          bool is_int);
/* Fills in the element's indices, from 1, as a model writes them, and gives their number. */
int gm_element_indices(const struct gm_array *array, size_t element, size_t indices[GM_MAX_RANK]);
/* "theta[2,1]", or "mu". */
const char *gm_element_name(struct gm_arena *arena, const struct gm_array *array, size_t element);

#endif
