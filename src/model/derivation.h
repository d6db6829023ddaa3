/* What gmrun adds to a model that has a joint. Private to this folder. */
#ifndef GM_MODEL_DERIVATION_H
#define GM_MODEL_DERIVATION_H

#include "blanket/blanket.h"
#include "family/form.h"
#include "model/expression.h"
#include "model/statement.h"

/* Roles are compared by their order. The chain draws those before GM_IS_HELD. */
enum gm_role {
    GM_TO_DERIVE,
    GM_IS_WRITTEN, /* it has a conditional */
    GM_IS_HELD,    /* it is observed, or a let defines it */
    GM_IS_FORWARD, /* it has no data below it */
    GM_IS_UNUSED,  /* it has no line, and nothing reads it */
};

struct gm_derivation {
    struct gm_deriver deriver; /* first, so that oracle.c can cast a pointer to it */
    struct gm_builder *b;
    struct gm_observing observing;
    bool keeps_finite;             /* see gm_model_inputs */
    const struct gm_named **named; /* by the symbol's position, for those of the file */
    uint8_t **roles;               /* by array id, a gm_role for each element */
    struct GM_LIST(struct gm_joint_term) whole_joint; /* with the terms of forward elements */
};

/* oracle.c: lets the algebra ask about the model, until gm_algebra_end() */
void gm_derivation_begin(struct gm_derivation *self, struct gm_builder *b);

/* roles.c */
/* The term at some of its points, with a loop of one index. */
struct gm_joint_term gm_term_at_points(struct gm_ir *ir, struct gm_joint_term term,
                                       struct gm_numbers points);
/* Gives the roles that the conditionals decide. False if no element is left to derive. */
bool gm_find_written(struct gm_derivation *self);
/* Finds the rest. The terms of forward elements leave the joint, and become predictions. False,
 * having reported it, if a missing cell is read but has no line. */
bool gm_find_forward(struct gm_derivation *self);

/* derivation.c: the elements whose role is at most `last`, by the lines that name them */
struct gm_undrawn_list gm_list_elements(struct gm_derivation *self, enum gm_role last);

/* guesses.c */
/* 1 at the elements of a place for which gmrun may choose the start. */
const struct gm_expr *gm_is_movable(struct gm_derivation *self, const struct gm_place *place);
/* Steps that start each variable which lacks a start, within about `spread` of a tame value. */
void gm_add_guesses(struct gm_derivation *self, const struct gm_expr *spread,
                    struct gm_steps *steps);
/* 1, or the nearest value that the bounds of the array allow. */
const struct gm_expr *gm_nearest_to_one(struct gm_ir *ir, const struct gm_array *array);
/* Whether it is an int with so few values that a search may try any of them. */
bool gm_has_few_values(const struct gm_array *array);
/* One of those values, each as likely as the others. */
const struct gm_expr *gm_any_value(const struct gm_use *use, const struct gm_array *array);
/* Appends a step of one update. */
void gm_add_store(struct gm_ir *ir, struct gm_steps *steps, const struct gm_loop *loop,
                  struct gm_place target, const struct gm_expr *value);

/* repair.c: steps that move elements at which the joint is not finite, by up to `reach`. Where
 * nothing is gained, `lean` is the log odds of a small int's going up rather than down. */
struct gm_steps gm_repair_steps(struct gm_derivation *self, const struct gm_expr *reach,
                                const struct gm_expr *lean);

/* start_search.c: makes the model's starts ones at which the joint is finite, or reports why not */
void gm_search_for_start(struct gm_derivation *self);

#endif
