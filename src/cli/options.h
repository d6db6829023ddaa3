/* The command line, parsed and tested for all that is wrong whatever the model says. */
#ifndef GM_CLI_OPTIONS_H
#define GM_CLI_OPTIONS_H

#include "run/run.h"

enum gm_status {
    GM_STATUS_DONE,
    GM_STATUS_ERROR,
    GM_STATUS_USAGE,
    GM_STATUS_SHORT,
    GM_STATUS_SIGNAL = 128
};

enum gm_mode {
    GM_MODE_SAMPLE,
    GM_MODE_EXPLAIN,
    GM_MODE_DERIVE,
    GM_MODE_CHECK,
    GM_MODE_EXACT,
    GM_MODE_COMPARE,
    GM_MODE_SUMMARIZE,
    GM_MODE_SIMULATE,
    GM_MODE_COMPARE_EXACT,
    GM_MODE_RANK, /* --loo, with saved summaries */

    GM_MODE_COUNT
};

/* A text is NULL where its option was not given. */
struct gm_options {
    enum gm_mode mode;
    struct gm_texts files; /* the model, or the saved draws */
    struct gm_settings settings;
    const char *summary_file, *report, *depfile;
};

/* Exits after --help, --version, or a wrong call. The result points into `arena` and `argv`. */
struct gm_options gm_options_parse(int argc, char **argv, struct gm_arena *arena);

#endif
