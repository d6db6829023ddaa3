/* From a model and settings to results: all that a front end needs in order to start a run. Each
 * mode is a function of one `struct gm_run`, and writes only where that tells it to.
 *
 * The front end turns off GSL's error handler, and calls from a stack of GM_STACK_BYTES. */
#ifndef GM_RUN_RUN_H
#define GM_RUN_RUN_H

#include "draws/saved.h"
#include "draws/writer.h"
#include "model/build.h"
#include "report/print.h"
#include "schedule/schedule.h"

/* A text is NULL where it is not given. docs/command.md has the limits; the caller checks. */
struct gm_settings {
    struct gm_model_inputs inputs;
    struct gm_schedule_request schedule;
    struct gm_texts compared;    /* schedules to compare, besides plain and the model's */
    const char *monitor, *table; /* lists such as "mu, theta[1:3]" */
    bool skips_check, wants_loo;
    const char *log_likelihood; /* what --loo names, in place of the joint's terms */
    size_t until_ess;           /* if it is not 0, `draws` is the most */

    uint64_t seed;
    size_t draws, burnin, thin, chains, first_chain, threads;

    const char *output, *coda, *checkpoint; /* paths */
    enum gm_draws_format output_format;
    bool has_summary;
    enum gm_format summary_format;
    struct gm_percents percents;
};

/* Those of the manual, but with one thread. */
struct gm_settings gm_default_settings(void);

/* The front end opens these, checks them for errors, and closes them. */
struct gm_streams {
    FILE *results;                /* for the summary, or what a mode gives in its place */
    struct gm_file *results_file; /* may be NULL; holds `results`, and is closed before warnings */
    FILE *report;                 /* NULL unless the HTML page is wanted */
    FILE *standard_output;        /* for draws that go to "-"; else it may be NULL */
};

/* What an interruption would cost at present. */
enum gm_stage {
    GM_STAGE_IDLE,    /* no draws would be lost */
    GM_STAGE_DRAWING, /* the run asks `is_ending` often, and then goes on to save */
    GM_STAGE_SAVING,  /* the draws are being saved, however long that takes */
};

/* How a front end follows a run, and interrupts it. It is the first member of a larger struct,
 * and any thread may call it. */
struct gm_supervisor {
    void (*enter)(struct gm_supervisor *self, enum gm_stage stage);
    /* With the share of the sweeps that is done, and with 1 whenever a schedule's sweeps end. */
    void (*advance)(struct gm_supervisor *self, double done);
    /* Whether the process is to end. The mode then gives partial results, and may leave threads in
     * the middle of a sweep, so the arena must not be freed. */
    bool (*is_ending)(struct gm_supervisor *self);
};

struct gm_run {
    struct gm_settings settings;
    struct gm_streams streams;
    struct gm_supervisor *supervisor; /* may be NULL */
    struct gm_arena *arena;
    struct gm_diag *diag;
    const struct gm_model *model; /* from gm_run_load(); NULL for saved draws */
    bool is_partial;              /* set if an interruption has cut the draws short */
    bool falls_short;             /* set if the draws do not meet `until_ess` */
    struct gm_truth *truths;      /* by element, once those of the settings are read */
};

/* All that follow are false, having reported why, on failure. */

/* Each builds the model with the settings' inputs: from a text, or from a file. */
bool gm_run_load(struct gm_run *run, const struct gm_source *source);
bool gm_run_load_file(struct gm_run *run, const char *path);

bool gm_mode_sample(struct gm_run *run);
bool gm_mode_explain(struct gm_run *run);
bool gm_mode_derive(struct gm_run *run);
bool gm_mode_check(struct gm_run *run);
bool gm_mode_exact(struct gm_run *run);
bool gm_mode_compare(struct gm_run *run);
bool gm_mode_compare_exact(struct gm_run *run);
/* The model must be loaded with `inputs.simulates`. */
bool gm_mode_simulate(struct gm_run *run);
bool gm_mode_rank(struct gm_run *run, const struct gm_texts *paths);
bool gm_mode_summarize(struct gm_run *run, const struct gm_saved *saved);

#endif
