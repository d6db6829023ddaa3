/* The command line, parsed and tested for all that is wrong whatever the model says. */
#ifndef GM_CLI_OPTIONS_H
#define GM_CLI_OPTIONS_H

#include "draws/writer.h"
#include "model/build.h"
#include "report/print.h"
#include "schedule/schedule.h"

enum gm_status { GM_STATUS_DONE, GM_STATUS_ERROR, GM_STATUS_USAGE, GM_STATUS_SIGNAL = 128 };

enum gm_mode {
    GM_MODE_SAMPLE,
    GM_MODE_EXPLAIN,
    GM_MODE_CHECK,
    GM_MODE_EXACT,
    GM_MODE_COMPARE,
    GM_MODE_SUMMARIZE,
    GM_MODE_COUNT
};

/* A text is NULL where its option was not given. */
struct gm_options {
    enum gm_mode mode;
    struct gm_texts files; /* the model, or the saved draws */
    struct gm_model_inputs inputs;
    struct gm_schedule_request schedule;
    struct gm_texts schedules; /* every --schedule, for --compare; `schedule` has the last */
    const char *monitor, *table;
    bool skips_check;

    uint64_t seed;
    size_t draws, burnin, thin, chains, first_chain, threads;

    const char *output;
    enum gm_draws_format output_format;
    const char *coda, *report, *checkpoint, *depfile;
    bool has_summary;
    const char *summary_file;
    enum gm_format summary_format;
    struct gm_percents percents;
};

/* Exits after --help, --version, or a wrong call. The result points into `arena` and `argv`. */
struct gm_options gm_options_parse(int argc, char **argv, struct gm_arena *arena);

#endif
