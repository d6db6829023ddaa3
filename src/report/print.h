/* Results as text for a person, or as CSV or JSON. A CSV holds the results alone, so its header is
 * the same whatever the settings were. */
#ifndef GM_REPORT_PRINT_H
#define GM_REPORT_PRINT_H

#include "draws/provenance.h"
#include "report/listing.h"
#include "stats/frequencies.h"

/* What --exact found. Its run has no seed, chains or draws. */
struct gm_solution {
    const struct gm_element *elements;
    const double *means, *sds;
    size_t count;
    double rate;
};

/* How one schedule did under --compare. */
struct gm_trial {
    const char *schedule;
    const char *refusal; /* why it did not run, in one line; NULL if it did */
    double seconds;
    const struct gm_summary *summary;
};

/* The first of `trials`, `table`, `solution` and `summary` that is not NULL is printed. */
struct gm_results {
    const struct gm_provenance *run;
    const struct gm_trial *trials; /* the run's own schedule and seconds are then not read */
    size_t trial_count;
    const struct gm_table *table;
    const struct gm_solution *solution; /* with a table, it says that this is exact */
    const struct gm_summary *summary;   /* only if the others are NULL */
};

/* Text is rounded to the first digit of an error. These give six places to an exact probability or
 * rate, and one to a criterion of --loo. */
#define GM_EXACT_ERROR 2e-6
#define GM_CRITERION_ERROR 0.2

enum gm_format { GM_FORMAT_TEXT, GM_FORMAT_CSV, GM_FORMAT_JSON };

/* The caller checks the stream for errors. */
void gm_print_results(FILE *out, enum gm_format format, const struct gm_results *results);

/* A table that is no run's. JSON has it under `key`. For text its numbers, but for columns of whole
 * ones, are first rounded in place to the first digit of `error`. */
void gm_print_rows(FILE *out, enum gm_format format, const char *key, struct gm_listing *rows,
                   double error);

#endif
