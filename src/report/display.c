#include "report/display.h"

#include "report/columns.h"
#include "report/element_names.h"

#include <glib.h>
#include <math.h>

/* Beyond so many digits after or before the point, a number gets an exponent. */
enum { MOST_PLACES = 7, MOST_WHOLE_DIGITS = 12, USUAL_DIGITS = 6, MOST_GRID_COLUMNS = 24 };

const char *gm_rounded(double value, double error, struct gm_arena *arena)
{
    if (!isfinite(value))
        return isnan(value) ? "NA" : value > 0 ? "Inf" : "-Inf";
    if (!isnormal(error))
        return gm_format(arena, "%.*g", USUAL_DIGITS, value);
    const int last = (int)floor(log10(error));
    const int first = value == 0 ? last - 1 : (int)floor(log10(fabs(value)));
    const double unit = pow(10, last);
    if (fabs(value) <= unit / 2)
        return gm_format(arena, "%.*f", last < 0 && last >= -MOST_PLACES ? -last : 0, 0.0);
    if (first >= MOST_WHOLE_DIGITS || (last < -MOST_PLACES && first < -3))
        return gm_format(arena, "%.*e", CLAMP(first - last, 0, DBL_DIG + 1), value);
    if (last > 0)
        return gm_format(arena, "%.0f", round(value / unit) * unit);
    return gm_format(arena, "%.*f", MIN(-last, DBL_DIG + 1 - first), value);
}

static const char *significant(double value, int digits, struct gm_arena *arena)
{
    return gm_rounded(value, fabs(value) / pow(10, digits - 1), arena);
}

static const char *rounded_rhat(double rhat, struct gm_arena *arena)
{
    return gm_rounded(rhat, rhat < 10 ? 2e-3 : rhat / 100, arena);
}

static const char *counted(size_t count, const char *noun, struct gm_arena *arena)
{
    return gm_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *gm_describe_sampling(const struct gm_provenance *run, const struct gm_summary *summary,
                                 struct gm_arena *arena)
{
    const struct gm_extent drawn =
        summary ? summary->drawn : (struct gm_extent){run->chains, run->draws};
    const char *text = gm_format(arena, "%s of %s", counted(drawn.chains, "chain", arena),
                                 counted(drawn.draws, "draw", arena));
    if (run->is_partial)
        text = gm_format(arena, "partial (interrupted), %s%s", summary ? "" : "short of ", text);
    if (run->first_chain > 1)
        text = gm_format(arena, "%s, from chain %zu", text, run->first_chain);
    if (!run->schedule)
        return text;
    if (run->thin > 1)
        text = gm_format(arena, "%s, thin %zu", text, run->thin);
    return gm_format(arena, "%s, burn-in %zu, seed %" G_GUINT64_FORMAT, text, run->burnin,
                     run->seed);
}

const char *gm_summary_remark(const struct gm_summary *summary, struct gm_arena *arena)
{
    if (summary->stride > 1)
        return gm_format(arena,
                         "The mean and sd come from all the draws, and the rest from an evenly "
                         "thinned part: 1 in %zu.",
                         summary->stride);
    if (summary->drawn.draws == 1 && summary->drawn.chains > 1)
        return "The chains are pooled as independent draws, so there is no ESS or R-hat.";
    return NULL;
}

static const char *sparkline(const struct gm_element_summary *estimate, struct gm_arena *arena)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    const size_t steps = GM_COUNT(bars) - 1;
    uint32_t tallest = 1;
    for (size_t bin = 0; bin < estimate->bins; bin++)
        tallest = MAX(tallest, estimate->histogram[bin]);
    char *text = GM_NEW(arena, char, GM_HISTOGRAM_BINS * sizeof "▁"), *end = text;
    for (size_t bin = 0; bin < estimate->bins; bin++) {
        const size_t count = estimate->histogram[bin];
        end = stpcpy(end, bars[MAX((count * steps + tallest / 2) / tallest, count > 0)]);
    }
    return text;
}

/* Heavy tails swell the mcse of the mean far beyond the error of any quantile. */
static double quantile_error(const struct gm_element_summary *estimate, size_t count)
{
    const double spread = fabs(estimate->quantiles[count - 1] - estimate->quantiles[0]);
    const double error = spread / sqrt(estimate->ess_bulk);
    return error > 0 && error < estimate->mcse ? error : estimate->mcse;
}

static void add_truth(struct gm_listing *listing, const struct gm_truth *truth, double error)
{
    gm_listing_text(
        listing,
        gm_rounded(truth->value, truth->value == floor(truth->value) ? 0 : error, listing->arena));
    gm_listing_number(listing, truth->rank);
    gm_listing_text(listing, isnan(truth->covered) ? "NA" : truth->covered > 0 ? "yes" : "no");
}

/* `truth` may be NULL. */
static void add_estimate(struct gm_listing *listing, const struct gm_element_summary *estimate,
                         size_t count, const struct gm_truth *truth)
{
    struct gm_arena *arena = listing->arena;
    if (estimate->is_constant) {
        gm_listing_text(listing, gm_format(arena, "%.15g", estimate->mean));
        gm_listing_text(listing, "0");
        while ((listing->count + 1) % listing->width)
            gm_listing_text(listing, "");
        gm_listing_text(listing, "constant");
        return;
    }
    gm_listing_text(listing, gm_rounded(estimate->mean, estimate->mcse, arena));
    gm_listing_text(listing, gm_rounded(estimate->sd, estimate->mcse, arena));
    gm_listing_text(listing, significant(estimate->mcse, 2, arena));
    for (size_t i = 0; i < count; i++) {
        const double quantile = estimate->quantiles[i];
        if (estimate->is_whole && quantile == floor(quantile))
            gm_listing_number(listing, quantile);
        else
            gm_listing_text(listing, gm_rounded(quantile, quantile_error(estimate, count), arena));
    }
    gm_listing_number(listing, round(estimate->ess_bulk));
    gm_listing_number(listing, round(estimate->ess_tail));
    gm_listing_text(listing, rounded_rhat(estimate->rhat, arena));
    if (truth)
        add_truth(listing, truth, estimate->mcse);
    gm_listing_text(listing, sparkline(estimate, arena));
}

/* Starts the choice's row, after one for what is left out. */
static void add_label(struct gm_listing *listing, const struct gm_element *elements,
                      struct gm_choice choice, const char *which)
{
    if (choice.omitted) {
        gm_listing_text(listing,
                        gm_format(listing->arena, "… %zu more, %s", choice.omitted, which));
        gm_listing_end_row(listing);
    }
    gm_listing_text(listing, gm_label(elements[choice.element], listing->arena));
}

struct gm_listing *gm_summary_display(const struct gm_summary *summary, size_t longest,
                                      struct gm_arena *arena)
{
    const struct gm_choices rows =
        gm_shorten(summary->elements, summary->count, summary, longest, arena);
    struct gm_listing *listing = gm_listing_new(
        arena, GM_SUMMARY_COLUMNS + summary->percents.count + gm_truth_columns(summary) + 1,
        2 * rows.count);
    gm_summary_headings(listing, summary->percents);
    gm_truth_headings(listing, summary);
    gm_listing_left_heading(listing, "");
    for (size_t row = 0; row < rows.count; row++) {
        add_label(listing, summary->elements, rows.items[row], "worst:");
        add_estimate(listing, &summary->estimates[rows.items[row].element], summary->percents.count,
                     summary->truths ? &summary->truths[rows.items[row].element] : NULL);
    }
    return listing;
}

struct gm_listing *gm_solution_display(const struct gm_solution *solution, size_t longest,
                                       struct gm_arena *arena)
{
    const struct gm_choices rows =
        gm_shorten(solution->elements, solution->count, NULL, longest, arena);
    struct gm_listing *listing = gm_listing_new(arena, 3, 2 * rows.count);
    gm_moment_headings(listing);
    for (size_t row = 0; row < rows.count; row++) {
        const double mean = solution->means[rows.items[row].element];
        const double sd = solution->sds[rows.items[row].element];
        const double error = sd / pow(10, USUAL_DIGITS - 1);
        add_label(listing, solution->elements, rows.items[row], "last:");
        gm_listing_text(listing, gm_rounded(mean, error, arena));
        gm_listing_text(listing, gm_rounded(sd, error, arena));
    }
    return listing;
}

static const char *rounded_probability(double probability, bool is_exact, struct gm_arena *arena)
{
    const double error = is_exact ? GM_EXACT_ERROR : 2e-4;
    return probability < error ? gm_format(arena, "%.1e", probability)
                               : gm_rounded(probability, error, arena);
}

/* Finds the second element's values in order, and returns 0 if they are too many for a grid. */
static size_t grid_columns(const struct gm_table *table, double values[MOST_GRID_COLUMNS])
{
    for (size_t count = 0;; count++) {
        double next = INFINITY;
        for (size_t row = 0; row < table->row_count; row++)
            if (count == 0 || table->rows[row].values[1] > values[count - 1])
                next = fmin(next, table->rows[row].values[1]);
        if (isinf(next))
            return count;
        if (count == MOST_GRID_COLUMNS)
            return 0;
        values[count] = next;
    }
}

static struct gm_listing *grid(const struct gm_table *table, const double *columns, size_t count,
                               bool is_exact, struct gm_arena *arena)
{
    struct gm_listing *listing = gm_listing_new(arena, count + 1, table->row_count);
    gm_listing_text(listing,
                    gm_format(arena, "%s \\ %s", table->elements[0].name, table->elements[1].name));
    for (size_t column = 0; column < count; column++)
        gm_listing_number(listing, columns[column]);
    const struct gm_table_row *row = table->rows, *end = row + table->row_count;
    while (row < end) {
        const double first = row->values[0];
        gm_listing_number(listing, first);
        for (size_t column = 0; column < count; column++) {
            if (row < end && row->values[0] == first && row->values[1] == columns[column])
                gm_listing_text(listing, rounded_probability(row++->probability, is_exact, arena));
            else
                gm_listing_text(listing, "0");
        }
    }
    return listing;
}

struct gm_listing *gm_table_display(const struct gm_table *table, bool is_exact,
                                    struct gm_arena *arena)
{
    double columns[MOST_GRID_COLUMNS];
    const size_t count = table->element_count == 2 ? grid_columns(table, columns) : 0;
    if (count)
        return grid(table, columns, count, is_exact, arena);
    struct gm_listing *listing = gm_table_columns(table, arena);
    for (size_t i = 2 * listing->width - 1; i < listing->count; i += listing->width)
        listing->entries[i].text = rounded_probability(listing->entries[i].number, is_exact, arena);
    return listing;
}

struct gm_listing *gm_trial_display(const struct gm_trial *trials, size_t count,
                                    struct gm_arena *arena)
{
    struct gm_listing *listing = gm_trial_columns(trials, count, arena);
    listing->entries[GM_TRIAL_RHAT].text = "worst rhat";
    listing->entries[GM_TRIAL_ESS].text = "least ess";
    listing->entries[GM_TRIAL_ESS_PER_SECOND].text = "ess/second";
    listing->entries[GM_TRIAL_REFUSAL].text = "";
    for (size_t i = 0; i < count; i++) {
        struct gm_listing_entry *row = listing->entries + (i + 1) * GM_TRIAL_COLUMNS;
        row[GM_TRIAL_SECONDS].text = significant(row[GM_TRIAL_SECONDS].number, 2, arena);
        row[GM_TRIAL_RHAT].text = rounded_rhat(row[GM_TRIAL_RHAT].number, arena);
        row[GM_TRIAL_ESS].number = round(row[GM_TRIAL_ESS].number);
        row[GM_TRIAL_ESS_PER_SECOND].text =
            significant(row[GM_TRIAL_ESS_PER_SECOND].number, 2, arena);
        if (!trials[i].refusal)
            continue;
        for (size_t column = GM_TRIAL_SECONDS; column < GM_TRIAL_REFUSAL; column++)
            row[column].text = "";
        row[GM_TRIAL_REFUSAL].text = gm_format(arena, "refused: %s", trials[i].refusal);
    }
    return listing;
}
