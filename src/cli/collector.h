/* Takes draws, from chains or from files, to wherever the options send them. */
#ifndef GM_CLI_COLLECTOR_H
#define GM_CLI_COLLECTOR_H

#include "chain/listener.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "report/report.h"

struct gm_collector {
    struct gm_listener listener;
    struct gm_command *command;
    struct gm_progress progress;
    /* Each is NULL where nothing asks for it. */
    struct gm_draws *store;
    struct gm_counter *counter;
    struct gm_writer *writers[2];
};

/* `table` names the layout's elements for --table. From here until gm_collector_close(), a signal
 * only asks the draws to stop. False, having reported why, on failure; the collector is then freed.
 */
bool gm_collector_open(struct gm_collector *collector, struct gm_command *command,
                       const struct gm_layout *layout, const struct gm_run *run,
                       const struct gm_texts *table);

/* Ends the files of draws, and notes in the command if a signal has cut them short. False if the
 * ending is GM_END_DISCARD or, having reported why, if a write has failed. */
bool gm_collector_close(struct gm_collector *collector, enum gm_ending ending);

/* The summary of what the store has, which lives in the command's arena. */
const struct gm_summary *gm_collector_summarise(const struct gm_collector *collector);

/* Prints the summary or the table, then the warnings, and writes the report, for which `part` has
 * the opening. False, having reported why, on failure. */
bool gm_collector_present(const struct gm_collector *collector, struct gm_run run,
                          struct gm_report_part part);

void gm_collector_free(struct gm_collector *collector);

#endif
