/* What a run records at each draw, and how it is worked out. */
#ifndef GM_CHAIN_RECORDING_H
#define GM_CHAIN_RECORDING_H

#include "model/model.h"
#include "optimise/plan.h"

/* One number of a draw. */
struct gm_column {
    const struct gm_array *array;
    size_t element;
    const struct gm_array *holder; /* the variable, of the same shape, in which a machine has it */
};

struct gm_columns GM_LIST(struct gm_column);

/* Each element of each monitor, in order, with no holder. The result lives in the ir's arena. */
struct gm_columns gm_columns_of(struct gm_ir *ir, const struct gm_monitor *monitors, size_t count);

struct gm_recording {
    struct gm_columns columns;         /* in the monitors' order, without repeats */
    const struct gm_plan *predictions; /* NULL if no monitor reads one */
    const struct gm_plan *lets;        /* fills the holders; NULL if all are the model's */
    struct gm_set reads;               /* the variables that all this needs */
    bool takes_nan; /* a monitor that fails is recorded as NaN, and is no fault */
    double cost;    /* roughly the additions of both plans, for one draw */
};

/* The result lives in the model's arena. */
const struct gm_recording *gm_recording_new(const struct gm_model *model,
                                            const struct gm_monitors *monitors, bool takes_nan);

#endif
