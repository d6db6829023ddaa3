/* Results as text for a person, or as CSV or JSON. The caller checks the stream for errors.
 * A CSV holds the results alone, so its header is the same whatever the settings were. */
#ifndef GM_REPORT_PRINT_H
#define GM_REPORT_PRINT_H

#include "draws/provenance.h"
#include "stats/frequencies.h"

enum gm_format { GM_FORMAT_TEXT, GM_FORMAT_CSV, GM_FORMAT_JSON };

void gm_print_summary(FILE *out, enum gm_format format, const struct gm_run *run,
                      const struct gm_summary *summary);

/* What --exact found. Its run has no seed, chains or draws. */
struct gm_solution {
    const struct gm_element *elements;
    const double *means, *sds;
    size_t count;
    double rate;
};

void gm_print_solution(FILE *out, enum gm_format format, const struct gm_run *run,
                       const struct gm_solution *solution);

/* `table` is sorted. `solution` is NULL for a sampled table; only its rate is read. */
void gm_print_table(FILE *out, enum gm_format format, const struct gm_run *run,
                    const struct gm_table *table, const struct gm_solution *solution);

/* The run's own schedule and seconds are not read. */
void gm_print_trials(FILE *out, enum gm_format format, const struct gm_run *run,
                     const struct gm_trial *trials, size_t count);

#endif
