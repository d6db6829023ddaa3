/* The optimiser's passes over expressions, in the order in which they run. None changes a value by
 * more than rounding, or one that is whole or marked as exact at all, and none depends on the
 * machine or on what was optimised before. */
#ifndef GM_OPTIMISE_PASSES_H
#define GM_OPTIMISE_PASSES_H

#include "ir/conditions.h"
#include "ir/rewrite.h"

/* A tally that is kept up to date in a variable. With `minuend`, which is data of the same shape,
 * the variable holds that minus the tally, and only that difference is ever read. */
struct gm_running {
    const struct gm_array *tally, *storage, *minuend;
    const struct gm_drift *drift; /* see drift.h */
    int dimension[GM_MAX_RANK];   /* for each of the variable's, the tally's */
};

struct gm_runnings GM_LIST(struct gm_running);

/* Where the tally's element at `index` is kept. */
struct gm_place gm_running_place(const struct gm_running *running,
                                 const struct gm_expr *const *index);

/* Where an expression is worked out. */
struct gm_loop_context {
    struct gm_loop loop;  /* its free indices */
    struct gm_set writes; /* variables that may change from one point to the next */
    bool is_pinned;       /* each run is at one point */
    bool is_serial;       /* the points cannot run in strips */
    bool is_repeated;     /* there are enough runs to pay for work on the data beforehand */

    struct gm_runnings running;
};

/* All the passes. An optimiser may serve many expressions, and shares its work between them. */
struct gm_optimiser;
struct gm_optimiser *gm_optimiser_new(struct gm_ir *ir, const struct gm_loop_context *context);
const struct gm_expr *gm_optimise(struct gm_optimiser *self, const struct gm_expr *e);
/* Only the passes that decide what is worked out, and not those that decide where. */
const struct gm_expr *gm_simplify(struct gm_optimiser *self, const struct gm_expr *e);
/* Gives back the memory of the work that it would have shared. */
void gm_optimiser_end(struct gm_optimiser *self);

/* A pass that knows its context. */
struct gm_pass {
    struct gm_rewriter rewriter;
    const struct gm_loop_context *context;
    struct gm_map notes;
};

/* Brings an expression to the form that the compiler takes. A let becomes its body, or a row if
 * that is less work. */
const struct gm_expr *gm_lower_rule(struct gm_rewriter *pass, const struct gm_expr *e);

/* Works out what depends on data alone, and finds cheaper ways to sum. */
const struct gm_expr *gm_fold_rule(struct gm_rewriter *pass, const struct gm_expr *e);

/* Regroups products and quotients, so that the loop-invariant factors stand together. */
const struct gm_expr *gm_regroup_rule(struct gm_rewriter *pass, const struct gm_expr *e);

/* Makes rows of what loops would work out again and again. */
const struct gm_expr *gm_hoist(struct gm_ir *ir, const struct gm_loop_context *context,
                               struct gm_map *done, const struct gm_expr *e);

/* Names bound indices alike, so that equal sums and rows are one expression. */
const struct gm_expr *gm_share_rule(struct gm_rewriter *pass, const struct gm_expr *e);

/* Helpers */

/* `e`, or if it has no free index and depends on data alone, its value. */
const struct gm_expr *gm_precompute(struct gm_ir *ir, const struct gm_expr *e);
/* `e`, or if it depends on data and indices alone, a load from a table, whose bounds are exact. */
const struct gm_expr *gm_as_table(struct gm_ir *ir, const struct gm_expr *e);
/* gm_pick(), but a load if the row is data, and a choice if it is a few scalars. */
const struct gm_expr *gm_pick_simply(struct gm_ir *ir, const struct gm_expr *row,
                                     const struct gm_expr *position);
/* The data that a row from gm_precompute() holds, or NULL. */
const struct gm_array *gm_precomputed_data(const struct gm_expr *row);

/* Whether a row of `e`, made before the step, would hold for all of it. */
bool gm_is_loop_invariant(const struct gm_loop_context *context, const struct gm_expr *e);

#endif
