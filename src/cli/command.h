/* One call of gmrun: what it has read, and where its results go. */
#ifndef GM_CLI_COMMAND_H
#define GM_CLI_COMMAND_H

#include "base/file.h"
#include "cli/options.h"

/* The files that are written in one go; the draws have writers of their own. */
enum gm_destination { GM_TO_RESULTS, GM_TO_REPORT, GM_TO_DEPFILE, GM_DESTINATIONS };

struct gm_command {
    struct gm_options options;
    struct gm_arena *arena;
    struct gm_diag *diag;
    const struct gm_model *model; /* NULL for --summarize */
    FILE *results;                /* for the summary, or what a mode prints in its place */
    struct gm_file *files[GM_DESTINATIONS]; /* NULL where there is none */
    bool is_partial;                        /* a signal cut the draws short */
};

/* Builds the model and opens the files, so that a path that cannot be written costs no sampling.
 * False, having reported why, on failure. */
bool gm_command_begin(struct gm_command *command);

/* Gives the files their names if all went well, and else removes them. After a signal, the
 * program dies here. */
enum gm_status gm_command_end(struct gm_command *command, bool has_worked);

#endif
