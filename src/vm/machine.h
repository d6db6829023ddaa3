/* The one evaluator. A machine holds the variables of a few chains, one in each lane of its
 * vectors, and runs code on them all at once. A chain's values do not depend on its lane, on the
 * number of lanes or on the number of threads.
 *
 * Make machines and code on the main thread; then each machine may run on a thread of its own. */
#ifndef GM_VM_MACHINE_H
#define GM_VM_MACHINE_H

#include "ir/step.h"

struct gm_machine;
struct gm_code;

/* The most lanes that this CPU's kernels serve. A machine has that many, or a lower power of 2. */
size_t gm_machine_max_lanes(void);
/* The name of those kernels, such as "avx2". */
const char *gm_machine_kernels_name(void);

/* Its variables start at 0, or ints at the nearest to it within their bounds. Large steps are
 * shared among `threads`, the caller's included. */
struct gm_machine *gm_machine_new(struct gm_ir *ir, size_t lanes, size_t threads);
void gm_machine_free(struct gm_machine *machine);
struct gm_ir *gm_machine_ir(const struct gm_machine *machine);
size_t gm_machine_lanes(const struct gm_machine *machine);

/* Each piece of code draws from one of these, which do not disturb each other. */
enum gm_noise_source { GM_CHAIN_NOISE, GM_PREDICTION_NOISE, GM_REDRAW_NOISE, GM_NOISE_SOURCES };

/* Starts the random streams anew, from one key for each lane, and forgets what was drawn ahead.
 * After this, the machine's whole state is in its variables. */
void gm_machine_seed(struct gm_machine *machine, const uint64_t *keys);

/* Whether slice and Hamiltonian steps adapt. At first they do not. */
void gm_machine_tune(struct gm_machine *machine, bool is_tuning);
bool gm_machine_is_tuning(const struct gm_machine *machine);

/* One lane's values of a variable. The first use of a variable by a machine, here or in code, must
 * be on the main thread. */
double gm_machine_get(struct gm_machine *machine, const struct gm_array *variable, size_t lane,
                      size_t element);
void gm_machine_set(struct gm_machine *machine, const struct gm_array *variable, size_t lane,
                    size_t element, double value);
void gm_machine_read(struct gm_machine *machine, const struct gm_array *variable, size_t lane,
                     double *values);
void gm_machine_write(struct gm_machine *machine, const struct gm_array *variable, size_t lane,
                      const double *values);
/* Element e of lane l is at e * lanes + l. The pointer lasts as long as the machine. */
const double *gm_machine_values(struct gm_machine *machine, const struct gm_array *variable);
/* The same, to write to; or of data, with each value repeated for the lanes. A scalar is kept in
 * several places, and only gm_machine_set() may change it. */
double *gm_machine_memory(struct gm_machine *machine, const struct gm_array *variable);

/* The same for all that the machine has used, by id, until it uses another. */
double *const *gm_machine_variables(const struct gm_machine *machine);

enum gm_slice_trouble {
    GM_NO_DENSITY,      /* the log density was -inf wherever it looked */
    GM_INVALID_DENSITY, /* it was NaN or inf at `candidate` */
    GM_COARSE_DENSITY,  /* at `candidate` it is so large that doubles cannot tell its shape */
    GM_RUNAWAY,         /* `candidate` is at the end of the doubles */
};

/* Why a slice step drew nothing. */
struct gm_slice_failure {
    enum gm_slice_trouble trouble;
    double candidate;
};

/* A value that could not be stored. The variables are as they were before that update, but for
 * elements that it does not read. */
struct gm_fault {
    const struct gm_step *step; /* both as they were given to the optimiser */
    const struct gm_update *update;
    size_t point; /* of the step's loop */
    size_t lane;
    size_t repeat; /* how many runs of the code were finished */
    double value;
    struct gm_slice_failure slice; /* if it is a slice step that failed */
};

/* Runs the code `times` times. NULL, or the first fault, which lasts until the next run. */
const struct gm_fault *gm_run(struct gm_code *code, size_t times);

/* Runs, at one point of its loop, the code of a step that was planned by GM_PLAN_POINTS. */
const struct gm_fault *gm_run_at(struct gm_code *code, size_t point);

#endif
