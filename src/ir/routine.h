/* C code that an expression calls. Each descriptor may be the first member of a larger struct. */
#ifndef GM_IR_ROUTINE_H
#define GM_IR_ROUTINE_H

#include "base/arena.h"
#include "base/stream.h"

#include <stdbool.h>

struct gm_array;
struct gm_machine;

enum { GM_MAX_FUNCTION_ARGS = 10 };

/* One chain of a machine. Element i of a variable is at `variables[id][i * lanes + number]`. */
struct gm_lane {
    struct gm_stream *stream;
    double *const *variables;
    size_t number, lanes;
};

/* One or more scalars to a scalar. It is not called if an argument is NaN. */
struct gm_function {
    const char *name;
    bool is_random, is_int;
    /* NaN for invalid arguments. */
    double (*apply)(const struct gm_function *self, const struct gm_lane *lane, const double *args);
    /* Why `apply` gave NaN, in a model's words. */
    const char *(*explain)(const struct gm_function *self, struct gm_arena *arena,
                           const double *args);
};

/* A routine's memory between calls. Each routine that has one starts its struct with this. */
struct gm_workspace {
    void (*release)(struct gm_workspace *self); /* may be NULL */
};

struct gm_call {
    const double *const *args; /* a scalar is a row of one */
    double *result;
    size_t lanes;              /* value i of chain l is at i * lanes + l */
    struct gm_stream *streams; /* one for each lane */
    struct gm_workspace *workspace;
    double *const *variables; /* as in gm_lane, for a routine that takes lanes */
};

/* Rows to a row. It must give NaN, or fail, where an argument that matters is NaN. */
struct gm_routine {
    const char *name;
    size_t result_size;
    double cost; /* of one call, roughly, in additions */
    bool is_random, is_int;
    bool is_whole; /* its results are whole numbers, whatever their type */
    /* If set, one call serves all the lanes, and a lane that fails gets NaN from the routine
     * itself. No lane's result may depend on the others, or on their number. If not, `lanes` is 1.
     */
    bool takes_lanes;
    /* Optional. Called on the main thread, for each call in compiled code. */
    struct gm_workspace *(*prepare)(const struct gm_routine *self, struct gm_arena *arena,
                                    size_t lanes);
    /* The same, for one that takes lanes and runs code of its own on the machine. */
    struct gm_workspace *(*prepare_on)(const struct gm_routine *self, struct gm_machine *machine,
                                       struct gm_arena *arena);
    /* Optional. A variable in which a random one keeps what it learns; it starts at 0. */
    const struct gm_array *state;
    /* NULL, or why it failed, in a model's words; the result is then NaN. On any thread. */
    const char *(*run)(const struct gm_routine *self, const struct gm_call *call);
};

#endif
