#include "report/print.h"

#include "draws/escape.h"
#include "report/columns.h"
#include "report/display.h"
#include "report/write_json.h"

/* The longest array that the text form shows whole. */
enum { LONGEST_ARRAY = 20 };

static void print_for_programs(FILE *out, enum gm_format format, struct gm_json_result result)
{
    if (format == GM_FORMAT_CSV)
        gm_listing_print_csv(out, result.listing);
    else
        gm_print_json(out, &result);
}

static void print_title(FILE *out, const char *model, const char *schedule, const char *how)
{
    gm_put_plain(out, model);
    if (schedule) {
        fputs(", schedule ", out);
        gm_put_plain(out, schedule);
    }
    fprintf(out, ": %s\n\n", how);
}

static const char *describe_solution(const struct gm_solution *solution, struct gm_arena *arena)
{
    return gm_format(arena, "exact, with a convergence rate of %s",
                     gm_rounded(solution->rate, 2e-6, arena));
}

void gm_print_summary(FILE *out, enum gm_format format, const struct gm_run *run,
                      const struct gm_summary *summary)
{
    struct gm_arena *arena = gm_arena_new();
    if (format == GM_FORMAT_TEXT) {
        print_title(out, run->model, run->schedule, gm_describe_sampling(run, summary, arena));
        gm_listing_print_text(out, gm_summary_display(summary, LONGEST_ARRAY, arena));
        const char *remark = gm_summary_remark(summary, arena);
        if (remark)
            fprintf(out, "\n%s\n", remark);
    } else {
        print_for_programs(out, format,
                           (struct gm_json_result){.run = run,
                                                   .summary = summary,
                                                   .key = "variables",
                                                   .listing = gm_summary_columns(summary, arena)});
    }
    gm_arena_free(arena);
}

void gm_print_solution(FILE *out, enum gm_format format, const struct gm_run *run,
                       const struct gm_solution *solution)
{
    struct gm_arena *arena = gm_arena_new();
    if (format == GM_FORMAT_TEXT) {
        print_title(out, run->model, run->schedule, describe_solution(solution, arena));
        gm_listing_print_text(out, gm_solution_display(solution, LONGEST_ARRAY, arena));
    } else {
        print_for_programs(
            out, format,
            (struct gm_json_result){.run = run,
                                    .solution = solution,
                                    .key = "variables",
                                    .listing = gm_solution_columns(solution, arena)});
    }
    gm_arena_free(arena);
}

void gm_print_table(FILE *out, enum gm_format format, const struct gm_run *run,
                    const struct gm_table *table, const struct gm_solution *solution)
{
    struct gm_arena *arena = gm_arena_new();
    if (format == GM_FORMAT_TEXT) {
        print_title(out, run->model, run->schedule,
                    solution ? describe_solution(solution, arena)
                             : gm_describe_sampling(run, NULL, arena));
        gm_listing_print_text(out, gm_table_display(table, solution != NULL, arena));
    } else {
        print_for_programs(out, format,
                           (struct gm_json_result){.run = run,
                                                   .solution = solution,
                                                   .key = "table",
                                                   .listing = gm_table_columns(table, arena)});
    }
    gm_arena_free(arena);
}

void gm_print_trials(FILE *out, enum gm_format format, const struct gm_run *run,
                     const struct gm_trial *trials, size_t count)
{
    struct gm_arena *arena = gm_arena_new();
    if (format == GM_FORMAT_TEXT) {
        print_title(out, run->model, NULL, gm_describe_sampling(run, NULL, arena));
        gm_listing_print_text(out, gm_trial_display(trials, count, arena));
    } else {
        print_for_programs(
            out, format,
            (struct gm_json_result){.run = run,
                                    .is_comparison = true,
                                    .key = "schedules",
                                    .listing = gm_trial_columns(trials, count, arena)});
    }
    gm_arena_free(arena);
}
