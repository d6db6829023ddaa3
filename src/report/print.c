#include "report/print.h"

#include "draws/escape.h"
#include "report/columns.h"
#include "report/display.h"
#include "report/remarks.h"
#include "report/write_json.h"

#include <math.h>

/* The longest array that the text form shows whole. */
enum { LONGEST_ARRAY = 20 };

static struct gm_listing *in_full(const struct gm_results *results, struct gm_arena *arena)
{
    return results->trials     ? gm_trial_columns(results->trials, results->trial_count, arena)
           : results->table    ? gm_table_columns(results->table, arena)
           : results->solution ? gm_solution_columns(results->solution, arena)
                               : gm_summary_columns(results->summary, arena);
}

static struct gm_listing *rounded(const struct gm_results *results, struct gm_arena *arena)
{
    return results->trials     ? gm_trial_display(results->trials, results->trial_count, arena)
           : results->table    ? gm_table_display(results->table, results->solution, arena)
           : results->solution ? gm_solution_display(results->solution, LONGEST_ARRAY, arena)
                               : gm_summary_display(results->summary, LONGEST_ARRAY, arena);
}

static void print_text(FILE *out, const struct gm_results *results, struct gm_arena *arena)
{
    const struct gm_provenance *run = results->run;
    gm_put_plain(out, run->model);
    if (run->schedule && !results->trials) {
        fputs(", schedule ", out);
        gm_put_plain(out, run->schedule);
    }
    if (results->solution)
        fprintf(out, ": exact, with a convergence rate of %s\n\n",
                gm_rounded(results->solution->rate, GM_EXACT_ERROR, arena));
    else
        fprintf(out, ": %s\n\n", gm_describe_sampling(run, results->summary, arena));
    gm_listing_print_text(out, rounded(results, arena));
    const char *remark = results->summary ? gm_summary_remark(results->summary, arena) : NULL;
    if (remark)
        fprintf(out, "\n%s\n", remark);
    const struct gm_texts lines = gm_run_remarks(run, arena);
    for (size_t i = 0; !results->trials && i < lines.count; i++) {
        fputs(i ? "" : "\n", out);
        gm_put_plain(out, lines.items[i]);
        fputc('\n', out);
    }
}

void gm_print_results(FILE *out, enum gm_format format, const struct gm_results *results)
{
    struct gm_arena *arena = gm_arena_new();
    if (format == GM_FORMAT_TEXT)
        print_text(out, results, arena);
    else if (format == GM_FORMAT_CSV)
        gm_listing_print_csv(out, in_full(results, arena));
    else
        gm_print_json(out, results, in_full(results, arena));
    gm_arena_free(arena);
}

static void round_column(struct gm_listing *rows, size_t column, double error)
{
    bool is_whole = true;
    for (size_t i = column; i < rows->count; i += rows->width)
        is_whole &= !(rows->entries[i].number > floor(rows->entries[i].number));
    for (size_t i = column; !is_whole && i < rows->count; i += rows->width)
        if (!rows->entries[i].text)
            rows->entries[i].text = gm_rounded(rows->entries[i].number, error, rows->arena);
}

void gm_print_rows(FILE *out, enum gm_format format, const char *key, struct gm_listing *rows,
                   double error)
{
    for (size_t column = 0; format == GM_FORMAT_TEXT && column < rows->width; column++)
        round_column(rows, column, error);
    if (format == GM_FORMAT_JSON)
        gm_print_json_rows(out, key, rows);
    else
        (format == GM_FORMAT_CSV ? gm_listing_print_csv : gm_listing_print_text)(out, rows);
}
