/* From texts and data to a model, and from an option's text to parts of one. */
#ifndef GM_MODEL_BUILD_H
#define GM_MODEL_BUILD_H

#include "data/data.h"
#include "model/model.h"
#include "syntax/parse.h"
#include "vm/machine.h"

/* The greatest depth of a let, counting the lets that it reads, and a stack on which every pass can
 * recurse so deep. */
enum { GM_MAX_DEPTH = 100000, GM_STACK_BYTES = 120 << 20 };

/* The most elements that the data and the variables of a model may have together. */
#define GM_MAX_MODEL_ELEMENTS (4 * GM_MAX_ELEMENTS)

/* The values of the options, as typed and in their order. Zeroed, it gives nothing. */
struct gm_model_inputs {
    struct gm_texts data;  /* "FILE" or "X=FILE" */
    struct gm_texts sets;  /* "NAME=VALUE" */
    struct gm_texts inits; /* one for all chains, or one for each; the caller checks */
    enum gm_decimal_mark decimal_mark;
    /* Lists of steps, for whose collapses conditionals are derived too. */
    struct gm_texts schedules;
    bool keeps_finite; /* in the chain, where an exact answer covers them, and not drawn forwards */
    const struct gm_data *read; /* if set, what gm_read_options() made of `data` and `sets` */
    /* If set, it sees the joint before anything is derived, and may refuse it, saying why. */
    bool (*vet)(const struct gm_model *model, void *vetter);
    void *vetter;
    /* If set, the model has no conditionals: its starts and predictions draw all from the joint. */
    bool simulates;
    const char *truth; /* a file that may hold the values of vars beside data; or NULL */
};

/* Reads the files and settings into `data`, for a reader that needs them to make its tree. */
bool gm_read_options(struct gm_data *data, const struct gm_model_inputs *inputs);

/* `load` is relative to the folder of `source->name`. The result and its `ir` live in `arena`, and
 * point at `source`. NULL, having reported why, if the model or its data are wrong. */
const struct gm_model *gm_model_build(struct gm_arena *arena, const struct gm_source *source,
                                      const struct gm_model_inputs *inputs, struct gm_diag *diag);
/* The same from a tree, whose spans lie in `source`. */
const struct gm_model *gm_model_build_tree(struct gm_arena *arena, const struct gm_source *source,
                                           struct gm_statements statements,
                                           const struct gm_model_inputs *inputs,
                                           struct gm_diag *diag);

/* Call it for each lane, on the main thread, before the code of `model->starts` runs. `chain`
 * counts from 0 within this run. It does nothing unless there are several --init files. */
void gm_model_prepare_start(const struct gm_model *model, struct gm_machine *machine, size_t lane,
                            size_t chain);

/* Each of these parses `text`, which messages call `option` ("--monitor"), and appends to its last
 * list. False, having reported why, if the text is wrong. */

/* "mu, theta[1:3], s" */
bool gm_model_parse_monitors(const struct gm_model *model, const char *option, const char *text,
                             struct gm_diag *diag, struct gm_monitors *monitors);
/* "collapse(b), a, c" */
bool gm_model_parse_orders(const struct gm_model *model, const char *option, const char *text,
                           struct gm_diag *diag, struct gm_orders *orders);
/* "a, b" or "alpha[i], beta[i]", as one step of the given kind. */
bool gm_model_parse_members(const struct gm_model *model, const char *option, const char *text,
                            enum gm_order_kind kind, struct gm_diag *diag,
                            struct gm_orders *orders);

/* A monitor of every element of `array`, at the place of its declaration. */
struct gm_monitor gm_monitor_whole(struct gm_ir *ir, const struct gm_array *array);

/* A monitor of a log likelihood that is `value` at each point of a loop whose indices start at 1.
 */
struct gm_monitor gm_monitor_of_values(struct gm_ir *ir, struct gm_span span,
                                       const struct gm_loop *loop, const struct gm_expr *value);
/* Appends monitors of the joint's term for each observation, and the names of those. False, having
 * reported why, if there is none. */
bool gm_monitor_data_terms(const struct gm_model *model, struct gm_diag *diag,
                           struct gm_monitors *monitors, struct gm_texts *names);

#endif
