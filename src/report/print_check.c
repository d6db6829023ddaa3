#include "report/print_check.h"

static void print_list(FILE *out, const char *heading, struct gm_texts lines)
{
    if (lines.count)
        fprintf(out, "\n%s:\n", heading);
    for (size_t i = 0; i < lines.count; i++)
        fprintf(out, "  %s\n", lines.items[i]);
}

void gm_print_check(FILE *out, const struct gm_check_summary *summary)
{
    fprintf(out, "%s: ", summary->model->source->name);
    if (summary->untested.count)
        fprintf(out, "%zu of %zu conditionals untested, ", summary->untested.count,
                summary->model->conditionals.count);
    fprintf(out, "%s in %zu rounds\n\n",
            summary->has_narrow       ? "bounds in doubt, and no other fault found,"
            : summary->untested.count ? "and nothing found against the rest"
                                      : "no fault found",
            summary->rounds);
    fprintf(out, "%-10s %10s %10s\n", "check", "passed", "skipped");
    for (size_t i = 0; i < summary->kinds; i++)
        fprintf(out, "%-10s %10zu %10zu\n", summary->counts[i].kind, summary->counts[i].passed,
                summary->counts[i].skipped);
    print_list(out, "Not passed", summary->untested);
    print_list(out, "Not tested", summary->gaps);
}
