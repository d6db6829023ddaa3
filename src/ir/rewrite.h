/* Making expressions from expressions. Each visits a shared part once, and keeps spans and
 * marks of exactness. */
#ifndef GM_IR_REWRITE_H
#define GM_IR_REWRITE_H

#include "ir/map.h"
#include "ir/step.h"

/* A pass is a struct that starts with this. `rule` gives the new form of an expression, calling
 * gm_rewrite() or gm_rewrite_args() for the parts that it wants rewritten. */
struct gm_rewriter {
    struct gm_ir *ir;
    const struct gm_expr *(*rule)(struct gm_rewriter *self, const struct gm_expr *e);
    struct gm_map done;
    bool drops_spans;
};

const struct gm_expr *gm_rewrite(struct gm_rewriter *rewriter, const struct gm_expr *e);
/* `e` with each argument rewritten. */
const struct gm_expr *gm_rewrite_args(struct gm_rewriter *rewriter, const struct gm_expr *e);
/* The body of a let or a tally, rewritten. A tally's terms go on naming the same elements. */
const struct gm_expr *gm_rewrite_body(struct gm_rewriter *rewriter, const struct gm_array *let);

/* `e` with `values[d]` for each index `loop->index[d]`. */
const struct gm_expr *gm_substitute(struct gm_ir *ir, const struct gm_expr *e,
                                    const struct gm_loop *loop,
                                    const struct gm_expr *const *values);
const struct gm_expr *gm_substitute_index(struct gm_ir *ir, const struct gm_expr *e,
                                          const struct gm_index *index,
                                          const struct gm_expr *value);
/* `e` with elements of `row` for those of the row that `index` stands for. */
const struct gm_expr *gm_substitute_row(struct gm_ir *ir, const struct gm_expr *e,
                                        const struct gm_index *index, const struct gm_expr *row);
/* The value of `index` at which `e` is `value`. NULL unless `e` adds or subtracts it once. */
const struct gm_expr *gm_solve_for(struct gm_ir *ir, const struct gm_expr *e,
                                   const struct gm_index *index, const struct gm_expr *value);
/* `e` at one point of `loop`. */
const struct gm_expr *gm_at_point(struct gm_ir *ir, const struct gm_expr *e,
                                  const struct gm_loop *loop, size_t point);

/* `term` at each value of the index of `sum`, added up without a loop. NULL if that sum has more
 * than `most` terms, or ends that vary. */
const struct gm_expr *gm_sum_written_out(struct gm_ir *ir, const struct gm_expr *sum,
                                         const struct gm_expr *term, size_t most);

/* `e`, which binds indices, with those of `loop` in their stead. */
const struct gm_expr *gm_rename_bound(struct gm_ir *ir, const struct gm_expr *e,
                                      const struct gm_loop *loop);

/* 1 if `value` is one that `index` takes, else 0. */
const struct gm_expr *gm_lies_in(struct gm_ir *ir, const struct gm_expr *value,
                                 const struct gm_index *index);

/* The loads of `variables` that stand in `e` itself, not in its lets. */
struct gm_exprs gm_loads_of(struct gm_ir *ir, const struct gm_expr *e, struct gm_set variables);

/* Roughly how many different elements of lets one element of this body comes to, when they are all
 * expanded. Lets that each read the last at two shifted indices double it every time. */
size_t gm_fan_out(struct gm_ir *ir, const struct gm_expr *body);

/* The element that `load` reads, from a row of `body` at every point of its let. */
const struct gm_expr *gm_pick_from_let(struct gm_ir *ir, const struct gm_expr *load,
                                       const struct gm_expr *body);

/* The body of the let or tally that `load` reads, at its indices; NaN if they are outside it. One
 * that fans out too far stays a row, which all its readers share. */
const struct gm_expr *gm_expand(struct gm_ir *ir, const struct gm_expr *load);

/* Expands, to any depth, the lets and tallies that read one of `variables`. */
const struct gm_expr *gm_expand_reading(struct gm_ir *ir, const struct gm_expr *e,
                                        struct gm_set variables);

/* `e` as if `place` held `value`, which may use its slice, also inside lets and tallies. */
const struct gm_expr *gm_assume(struct gm_ir *ir, const struct gm_expr *e,
                                const struct gm_place *place, const struct gm_expr *value);

/* `e` with each tally that reads one of `places`, also through a let, written out as a sum without
 * the terms that name them. */
const struct gm_expr *gm_leave_out(struct gm_ir *ir, const struct gm_expr *e,
                                   const struct gm_places *places);

#endif
