/* A model with its names resolved, its data bound, and everything in the one expression form. */
#ifndef GM_MODEL_MODEL_H
#define GM_MODEL_MODEL_H

#include "family/true_logs.h"
#include "ir/mover.h"
#include "syntax/tree.h"

/* A `var`, or a datum whose missing elements have a conditional. */
struct gm_variable {
    const struct gm_array *array;
    const bool *is_observed; /* by element, or NULL. The chain never draws these. */
    const bool
        *is_unused; /* likewise: those that have no value, as the joint has no use for them */
    const struct gm_array *given; /* the values of the observed elements, or NULL */
    const struct gm_array *shown; /* what a monitor of it reads, or NULL if it is data */
    const double *refuge; /* its values in a state that the joint allows, if one was sought */
};

struct gm_conditional {
    struct gm_span span, target_span;
    struct gm_loop loop;    /* one draw at each point */
    struct gm_place target; /* has a slice if the law is multivariate */
    size_t points, width;   /* the sizes of `loop` and of the target's slice */
    /* Its tallies are whole: apply gm_leave_out() with `left_out`, or give that to the update. */
    const struct gm_law *law;
    struct gm_places without;  /* a whole variable is gm_place_whole() */
    struct gm_places left_out; /* the target, and the indexed members of `without` */
    const char *without_key;   /* equal for `without` lists that mean the same */
    bool is_transition;        /* it lists its own target after the | */
    /* For a Metropolis step, where the gm_proposal_fate at a point is kept; else it has no array.
     */
    struct gm_place fate;
    bool is_derived;          /* from the joint */
    const char *method;       /* of most that are */
    const char *needed_block; /* a step without which its target would never move, or NULL */
};

/* One line of the joint block: `log_density` is added at each point of `loop`. */
struct gm_joint_term {
    struct gm_span span;
    struct gm_loop loop;
    const struct gm_expr *log_density;
    const struct gm_law *law;    /* NULL for `log_density +=` */
    const struct gm_expr *value; /* the left side, a scalar or a row; NULL likewise */
    struct gm_place place;       /* of that */
    const struct gm_statement *line;
    const struct gm_mover *flat; /* for `log_density +=`: from its written indices to `loop` */
};

/* Elements of a variable, a let, a tally, a datum or a prediction. */
struct gm_monitor {
    struct gm_span span;
    struct gm_place place; /* its indices depend on `place.slice` and data alone */
};

struct gm_monitors GM_LIST(struct gm_monitor);

/* A name in a schedule's step. */
struct gm_member {
    struct gm_span span;
    const struct gm_array *variable;
    /* For `alpha[i]`, `x[1]` or `theta[i, :]`: what is named at each point of the step's loop.
     * Otherwise gm_place_whole(). */
    struct gm_place place;
    bool is_indexed;
};

enum gm_order_kind { GM_ORDER_DRAW, GM_ORDER_BLOCK, GM_ORDER_COLLAPSE, GM_ORDER_HAMILTONIAN };

/* One step of a schedule, as written. */
struct gm_order {
    enum gm_order_kind kind;
    struct gm_span span;
    struct gm_loop loop; /* the indices of an indexed block */
    struct GM_LIST(struct gm_member) members;
};

struct gm_orders GM_LIST(struct gm_order);

struct gm_written_schedule {
    const char *name;
    struct gm_span span;
    struct gm_orders orders;
};

/* A declared datum, and where its values came from. */
struct gm_bound_datum {
    const struct gm_array *array;
    const char *origin; /* "pumps.csv", "--set", "its default", "the size of y" */
};

/* The texts of a column: the value k stands for `names[k - 1]`. */
struct gm_levels {
    const char *column, *size; /* the `g` and `J` of `data int g[N] in 1:J`; `size` may be NULL */
    size_t count;
    const char *const *names;
    bool is_alphabetical; /* three or more words, whose order means nothing */
    bool is_numeric;      /* they are numbers, in their order */
};

/* Starts that differ from chain to chain. `starts` reads them from `given`. */
struct gm_chain_start {
    const struct gm_array *given;
    const double *const *values; /* by --init file; NULL where the file has none */
};

/* An array that --simulate writes. */
struct gm_simulated {
    const struct gm_array *array;
    const bool *is_blank; /* by element, or NULL: those that have no value */
    bool is_data;
};

struct gm_model {
    struct gm_ir *ir;
    const struct gm_source *source;
    struct GM_LIST(struct gm_variable) variables;
    bool has_guesses;       /* whether gmrun has chosen some of the starts */
    struct gm_steps starts; /* give every variable its first value, observed elements too */
    struct GM_LIST(struct gm_conditional) conditionals;
    bool has_joint;
    struct gm_span joint_span;
    struct GM_LIST(struct gm_joint_term) joint;
    struct gm_statements statements, derived; /* the file's, and those that gmrun adds */
    struct gm_texts forward;     /* the variables that have elements with no data below them */
    struct gm_steps predictions; /* they store in elements that the chain never draws */
    struct GM_LIST(const struct gm_array *) predicted; /* what a monitor of each prediction reads */
    struct gm_true_logs *true_logs;                    /* give it any steps that are to be run */
    struct gm_monitors monitors;                       /* the file's; empty if it has none */
    struct GM_LIST(struct gm_written_schedule) schedules;

    struct GM_LIST(struct gm_bound_datum) data; /* in the order of their declarations */
    struct GM_LIST(const char *) files; /* every data and --init file read, but not the model */
    struct GM_LIST(const struct gm_levels *) levels;
    struct GM_LIST(struct gm_simulated) simulated;      /* only if it is built for that */
    struct GM_LIST(struct gm_chain_start) chain_starts; /* see gm_model_prepare_start() */
    const struct gm_name_scope *scope;                  /* the names; private to this folder */
};

/* The levels that label a dimension (from 0) of a declared array, or NULL. */
const struct gm_levels *gm_model_levels(const struct gm_model *model, const struct gm_array *array,
                                        int dimension);

#endif
