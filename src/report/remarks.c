#include "report/remarks.h"

#include "data/data.h"
#include "report/display.h"
#include "stats/warnings.h"

#include <glib.h>

enum { MOST_LEVELS_SHOWN = 12, MOST_RATES_SHOWN = 40 };

static const char *rate_text(const struct gm_observed_rate *observed, struct gm_arena *arena)
{
    const struct gm_rate *rate = observed->rate;
    const char *line = observed->line ? gm_format(arena, ", line %zu", observed->line) : "";
    return gm_format(arena, "%s of %s%s: %.3g (%.0f of %.0f)", rate->kind->name,
                     gm_excerpt(arena, rate->step), line, observed->count / observed->tries,
                     observed->count, observed->tries);
}

/* Of many levels it gives the first few, and the last. */
static const char *levels_text(const struct gm_levels *levels, struct gm_arena *arena)
{
    g_autoptr(GString) text = g_string_new("");
    for (size_t k = 0; k < levels->count; k++) {
        if (k + 1 == MOST_LEVELS_SHOWN && levels->count > MOST_LEVELS_SHOWN) {
            g_string_append(text, ", …");
            k = levels->count - 1;
        }
        g_string_append_printf(text, "%s%zu = %s", k ? ", " : "", k + 1,
                               gm_excerpt(arena, levels->names[k]));
    }
    return gm_format(arena, "levels of %s: %s", levels->column, text->str);
}

static void add_loo(const struct gm_loo *loo, struct gm_texts *lines, struct gm_arena *arena)
{
    const char *line = "";
    for (int c = 0; c < GM_CRITERIA; c++) {
        line = gm_format(arena, "%s%s%s %s (se %s)", line, *line ? ", " : "",
                         gm_criterion_name((enum gm_criterion)c),
                         gm_rounded(loo->totals[c].sum, GM_CRITERION_ERROR, arena),
                         gm_rounded(loo->totals[c].se, GM_CRITERION_ERROR, arena));
        if (c == GM_LOOIC || c == GM_WAIC) {
            GM_PUSH(arena, lines, line);
            line = "";
        }
    }
    GM_PUSH(arena, lines,
            gm_format(
                arena,
                "Pareto k is above %.2g for %zu of %zu observations; the highest is %s, for %s",
                loo->k_limit, loo->unreliable, loo->count,
                gm_rounded(loo->pareto_k[loo->worst], 0.02, arena), loo->points[loo->worst].name));
}

struct gm_texts gm_run_remarks(const struct gm_provenance *run, struct gm_arena *arena)
{
    struct gm_texts lines = {0};
    if (run->loo)
        add_loo(run->loo, &lines, arena);
    for (size_t r = 0; r < MIN(run->rates.count, MOST_RATES_SHOWN); r++)
        GM_PUSH(arena, &lines, rate_text(&run->rates.items[r], arena));
    if (run->rates.count > MOST_RATES_SHOWN)
        GM_PUSH(arena, &lines,
                gm_format(arena, "… %zu more rates, which --summary json gives",
                          run->rates.count - MOST_RATES_SHOWN));
    for (size_t i = 0; i < run->levels_count; i++)
        GM_PUSH(arena, &lines, levels_text(run->levels[i], arena));
    return lines;
}

void gm_warn_of_results(const struct gm_summary *summary, const struct gm_provenance *run,
                        struct gm_diag *diag)
{
    gm_summary_warn(summary, diag);
    if (run->advice)
        gm_help(diag, "%s", run->advice);
    gm_loo_warn(run->loo, diag);
    for (size_t r = 0; r < run->rates.count; r++) {
        const struct gm_observed_rate *observed = &run->rates.items[r];
        const struct gm_rate_kind *kind = observed->rate->kind;
        /* Too few tries cannot tell a low rate from bad luck. */
        const bool is_low = observed->count + 1 < kind->least * observed->tries;
        if (!is_low && observed->count <= kind->most * observed->tries)
            continue;
        gm_warning(diag, observed->rate->span, "the step of %s %s", observed->rate->step,
                   kind->warning);
        gm_help(diag, "%s", kind->help);
    }
}
