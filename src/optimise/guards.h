/* Guards, which are conditions on data and indices alone, and the points at which they hold.
 * One that is NaN does not hold. */
#ifndef GM_OPTIMISE_GUARDS_H
#define GM_OPTIMISE_GUARDS_H

#include "optimise/lists.h"

/* Whether `e` can be listed at load time: it is fixed, and free of any slice step's candidate. */
bool gm_is_listable(const struct gm_ir *ir, const struct gm_expr *e);

/* `guard` and as much as data alone says of where `condition` could have the given truth. */
const struct gm_expr *gm_guard_if(struct gm_ir *ir, const struct gm_expr *guard,
                                  const struct gm_expr *condition, bool truth);
/* `guard`, and that the index of `reduction` lies between such of its ends as are listable. */
const struct gm_expr *gm_guard_between(struct gm_ir *ir, const struct gm_expr *guard,
                                       const struct gm_expr *reduction);

/* A loop that reaches once each point of some indices at which a guard holds, and few others. An
 * index that the guard equates with something, or holds in windows that are mostly narrow, is not
 * searched for. */
struct gm_search {
    struct gm_loop loop;
    struct gm_loop indices;                    /* the ones asked for */
    const struct gm_expr *values[GM_MAX_LOOP]; /* of `indices`, at a point of `loop` */
    const struct gm_expr *guard;               /* what is left to test there */
};

/* `indices` holds all that `guard` uses. Those that are still searched keep their order. */
struct gm_search gm_search_of(struct gm_ir *ir, const struct gm_loop *indices,
                              const struct gm_expr *guard);

/* Whether it is reasonable to visit all of `search->loop` in order to list `limit` points. */
bool gm_search_is_affordable(const struct gm_ir *ir, const struct gm_search *search, size_t limit);

/* The values of `number` where the guard holds, but for NaNs, by the point of `outer`, whose
 * indices are the first of `search->indices`. `number` is listable, and may use the indices of
 * either loop. */
struct gm_lists gm_search_lists(struct gm_ir *ir, struct gm_arena *arena,
                                const struct gm_search *search, const struct gm_loop *outer,
                                const struct gm_expr *number);

#endif
