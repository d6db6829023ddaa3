/* Indices, such as the i of `for i in 1:N`, and loops over several of them. */
#ifndef GM_IR_LOOP_H
#define GM_IR_LOOP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gm_array;
struct gm_expr;
struct gm_ir;

/* The usual count of a loop that is usually skipped. */
#define GM_SELDOM (1.0 / 128)

struct gm_index {
    uint32_t id;
    const char *name;
    double first, last; /* all its values lie between these; empty if last < first */
    double usual_count; /* if not 0, about how many of them a loop goes through */
    bool is_real;       /* only a slice step's candidate is */
};

/* Every combination of some indices' values, each a *point*; the last index runs fastest, and
 * points are numbered from 0. With no index there is one point. */
enum { GM_MAX_LOOP = 12 };
struct gm_loop {
    int count;
    const struct gm_index *index[GM_MAX_LOOP];
};

const struct gm_index *gm_index_new(struct gm_ir *ir, const char *name, double first, double last);
const struct gm_index *gm_candidate_new(struct gm_ir *ir, const char *name); /* a real index */
/* The same, for a slice step that goes no further from 0 than `reach`. */
const struct gm_index *gm_candidate_within(struct gm_ir *ir, const char *name, double reach);
/* From 1 to `most`, for a reduction that usually ends at about `usual`. */
const struct gm_index *gm_index_partly_run(struct gm_ir *ir, double most, double usual);
const struct gm_index *gm_index_copy(struct gm_ir *ir, const struct gm_index *like);
/* The same index for the same arguments, so that expressions which differ only in the names of
 * their indices can be made one. */
const struct gm_index *gm_index_shared(struct gm_ir *ir, int level, const struct gm_index *like);
/* With the values of `like`, for a loop that is usually skipped. */
const struct gm_index *gm_index_seldom_run(struct gm_ir *ir, const struct gm_index *like);
size_t gm_index_count(const struct gm_index *index);

static inline bool gm_is_seldom_run(const struct gm_index *index)
{
    return index->usual_count == GM_SELDOM;
}

/* Whether a loop usually goes through a small part of its values. */
static inline bool gm_is_mostly_unread(const struct gm_index *index)
{
    return index->usual_count && index->last > 3 * index->usual_count;
}
struct gm_loop gm_loop_of(const struct gm_index *index);
struct gm_loop gm_loop_join(const struct gm_loop *outer, const struct gm_loop *inner);
struct gm_loop gm_loop_over(struct gm_ir *ir, const struct gm_array *array); /* new indices */
struct gm_loop gm_loop_copy(struct gm_ir *ir, const struct gm_loop *loop);   /* new indices */
bool gm_loop_has(const struct gm_loop *loop, const struct gm_index *index);
bool gm_loops_equal(const struct gm_loop *a, const struct gm_loop *b);
void gm_loop_indices(struct gm_ir *ir, const struct gm_loop *loop, const struct gm_expr **values);
size_t gm_loop_size(const struct gm_loop *loop); /* SIZE_MAX if it overflows */
void gm_loop_values(const struct gm_loop *loop, size_t point, double *values);
/* 1 + the number of the current point. */
const struct gm_expr *gm_loop_position(struct gm_ir *ir, const struct gm_loop *loop);

bool gm_uses_loop(const struct gm_expr *e, const struct gm_loop *loop);
/* The free indices of `e` that are not in `bound`. False if there are too many. */
bool gm_free_loop(const struct gm_ir *ir, const struct gm_expr *e, const struct gm_loop *bound,
                  struct gm_loop *loop);
/* Adds the free indices of `e` that `loop` lacks. False if there is no room for them. */
bool gm_loop_cover(const struct gm_ir *ir, struct gm_loop *loop, const struct gm_expr *e);

/* a * b, or SIZE_MAX if that overflows. */
static inline size_t gm_size_times(size_t a, size_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? SIZE_MAX : a;
}

#endif
