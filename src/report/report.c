#include "report/report.h"

#include "draws/escape.h"
#include "report/display.h"
#include "report/element_names.h"
#include "report/plots.h"
#include "report/remarks.h"
#include "stats/warnings.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* The page's size is bounded by giving each part of it a budget in bytes. A section stops after the
 * figure that spends its budget, and the schedules share theirs. Escaping can make a text six times
 * as long. */
enum {
    SUMMARY_BYTES = 300000,
    ARRAY_BYTES = 500000,
    ELEMENT_BYTES = 1400000,
    PAIR_BYTES = 200000,
    SETTINGS_BYTES = 50000,
    MODEL_BYTES = 60000,
    WARNING_BYTES = 2000,
    MOST_COLUMNS = 6
};

enum { LONGEST_TABULATED = 100, MOST_PLOTTED = 48, SHORTEST_ARRAY = 3, MOST_PAIRED = 5 };

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1d2430;background:#fff;max-width:1180px;"
    "margin:0 auto;padding:16px 24px}"
    "h1{font-size:26px;margin:8px 0 0;overflow-wrap:anywhere}"
    "h2{font-size:19px;margin:26px 0 8px;border-bottom:1px solid #d8dde5}"
    "h3{font-size:16px;margin:6px 0}h4{font-size:15px;margin:10px 0 2px}"
    "p{margin:4px 0}.note,figcaption{color:#566070;font-size:13px;font-weight:400}"
    ".scroll{overflow:auto;max-height:540px}pre{overflow-x:auto;background:#f4f6f9;padding:10px "
    "12px;font-size:13px}"
    ".warning{background:#fff4dc;border-left:4px solid #e69f00;white-space:pre-wrap}"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;font-size:14px}"
    "th,td{padding:2px 9px;text-align:right;white-space:pre}.left{text-align:left}"
    "th{position:sticky;top:0;background:#fff;box-shadow:inset 0 -1px #aab2bf}"
    "tr:nth-child(odd) td{background:#f4f6f9}"
    ".columns{display:grid;grid-auto-flow:column;grid-auto-columns:minmax(160px,1fr);gap:16px;"
    "overflow-x:auto}.columns>div{min-width:0;padding-right:4px}"
    ".tables{display:flex;flex-wrap:wrap;gap:8px 24px}.tables>div{flex:auto;min-width:0}"
    ".figures{display:flex;flex-wrap:wrap;gap:6px 12px;align-items:flex-start}"
    "figure{margin:0;max-width:100%}figure>svg{display:block;overflow:visible;max-width:100%}"
    "figcaption{text-align:center;contain:inline-size}"
    "text{font-size:10px;fill:#566070;text-anchor:middle}text.y{text-anchor:end}"
    "text.title{font-size:12px;fill:#1d2430}"
    "path{color:#3b76af;stroke-linecap:round;stroke-linejoin:round}"
    ".area{fill:#f4f6f9}.grid{stroke:#fff}.burnin{fill:#d5dae3}.rule{stroke:#1d2430;opacity:.5}"
    ".line{fill:none;stroke:currentColor;stroke-width:.8;opacity:.75}.bars{fill:currentColor}"
    ".cloud{stroke:currentColor;stroke-width:3.5;opacity:.3}"
    ".walk{fill:none;stroke:#d55e00;stroke-width:1.4}.stops{stroke-width:5}"
    ".start{stroke:#000;stroke-width:10}"
    ".spans{stroke:#8fb4d9;stroke-width:2.5}.means{stroke:#17456f;stroke-width:4}"
    ".heat path{shape-rendering:crispEdges}";

/* Okabe and Ito's colours, which people with any kind of colour vision can tell apart. */
static const char *const chain_colours[GM_CHAIN_COLOURS] = {
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999", "#000000"};

static void add_summary(const struct gm_canvas *canvas, long budget)
{
    g_autofree char *warnings = NULL;
    size_t length = 0;
    struct gm_diag diag = {.out = open_memstream(&warnings, &length)};
    gm_warn_of_results(canvas->summary, canvas->run, &diag);
    fclose(diag.out);
    if (length) {
        fputs("<pre class=warning>", canvas->out);
        gm_put_html(canvas->out, warnings, WARNING_BYTES);
        fputs("</pre>\n", canvas->out);
    }
    gm_listing_print_html(
        canvas->out, gm_summary_display(canvas->summary, LONGEST_TABULATED, canvas->arena), budget);
    const char *remark = gm_summary_remark(canvas->summary, canvas->arena);
    if (remark)
        fprintf(canvas->out, "<p class=note>%s</p>\n", remark);
    const struct gm_texts lines = gm_run_remarks(canvas->run, canvas->arena);
    const long end = ftell(canvas->out) + SETTINGS_BYTES;
    for (size_t i = 0; i < lines.count && ftell(canvas->out) < end; i++) {
        fputs("<p class=note>", canvas->out);
        gm_put_html(canvas->out, lines.items[i], WARNING_BYTES);
        fputs("</p>\n", canvas->out);
    }
}

static void add_first_steps(const struct gm_canvas *canvas, long budget)
{
    (void)budget;
    const struct gm_element_summary *estimates = canvas->summary->estimates;
    const size_t *pair = canvas->part->pair;
    if (canvas->early.length && canvas->early.stride == 1 && pair[0] != pair[1] &&
        gm_is_plottable(&estimates[pair[0]]) && gm_is_plottable(&estimates[pair[1]]))
        gm_plot_first_steps(canvas);
}

static void note_omitted(FILE *out, size_t count, const char *what)
{
    if (count)
        fprintf(out, "<p class=note>%zu more %s are not shown: choose them with --monitor.</p>\n",
                count, what);
}

static void add_arrays(const struct gm_canvas *canvas, long budget)
{
    const struct gm_summary *summary = canvas->summary;
    size_t omitted = 0;
    for (size_t first = 0, end; first < summary->count; first = end) {
        end = gm_array_end(summary->elements, summary->count, first);
        if (end - first < SHORTEST_ARRAY)
            continue;
        if (ftell(canvas->out) < budget)
            gm_plot_array(canvas, first, end);
        else
            omitted++;
    }
    note_omitted(canvas->out, omitted, "arrays");
}

/* Shortens the arrays as little as will leave `most` elements, or else as much as it can. */
static struct gm_choices choose_elements(const struct gm_canvas *canvas, size_t most)
{
    const struct gm_summary *summary = canvas->summary;
    for (size_t longest = most;; longest /= 2) {
        const struct gm_choices choices =
            gm_shorten(summary->elements, summary->count, summary, longest, canvas->arena);
        if (choices.count <= most || longest == 1)
            return choices;
    }
}

static void add_elements(const struct gm_canvas *canvas, long budget)
{
    FILE *out = canvas->out;
    const struct gm_summary *summary = canvas->summary;
    const struct gm_choices choices = choose_elements(canvas, MOST_PLOTTED);
    size_t shown = 0;
    for (; shown < choices.count && ftell(out) < budget; shown++) {
        const struct gm_choice choice = choices.items[shown];
        const bool is_constant = summary->estimates[choice.element].is_constant;
        fputs("<h4>", out);
        gm_put_html(out, gm_label(summary->elements[choice.element], canvas->arena),
                    GM_LONGEST_LABEL);
        if (is_constant)
            fputs(" <span class=note>is constant</span>", out);
        else if (choice.omitted)
            fprintf(out, " <span class=note>the worst of the other %zu</span>", choice.omitted + 1);
        fputs("</h4><div class=figures>\n", out);
        if (!is_constant)
            gm_plot_element(canvas, choice.element);
        fputs("</div>\n", out);
    }
    note_omitted(out, summary->count - shown, "elements");
}

static void add_pairs(const struct gm_canvas *canvas, long budget)
{
    const struct gm_choices choices = choose_elements(canvas, MOST_PAIRED);
    size_t paired[MOST_PAIRED], count = 0;
    for (size_t i = 0; i < choices.count && count < MOST_PAIRED; i++)
        if (gm_is_plottable(&canvas->summary->estimates[choices.items[i].element]))
            paired[count++] = choices.items[i].element;
    for (size_t up = 1; up < count; up++)
        for (size_t across = 0; across < up && ftell(canvas->out) < budget; across++)
            gm_plot_pair(canvas, paired[across], paired[up]);
}

static const struct section {
    const char *title;
    const char *across, *within; /* the classes that lay out the schedules, and each one's share */
    void (*add)(const struct gm_canvas *canvas, long budget);
    long budget;
} sections[] = {
    {"Summary", "tables", "stack", add_summary, SUMMARY_BYTES},
    {"First steps", "columns", "figures", add_first_steps, 0},
    {"Arrays", "columns", "figures", add_arrays, ARRAY_BYTES},
    {"Elements", "columns", "stack", add_elements, ELEMENT_BYTES},
    {"Pairs", "columns", "figures", add_pairs, PAIR_BYTES},
};

/* One schedule's share of each section, as HTML. */
struct column {
    struct gm_trial trial;
    char *texts[GM_COUNT(sections)];
    size_t lengths[GM_COUNT(sections)];
};

struct gm_report {
    struct gm_arena *arena;
    const struct gm_provenance *run;
    const struct gm_source *model;
    size_t parts;
    struct GM_LIST(struct gm_trial) trials;
    struct column columns[MOST_COLUMNS];
    size_t column_count;
};

struct gm_report *gm_report_new(const struct gm_provenance *run, const struct gm_source *model,
                                size_t parts)
{
    struct gm_arena *arena = gm_arena_new();
    struct gm_report *report = GM_NEW(arena, struct gm_report, 1);
    *report = (struct gm_report){.arena = arena, .run = run, .model = model, .parts = parts};
    return report;
}

void gm_report_free(struct gm_report *report)
{
    if (!report)
        return;
    for (size_t column = 0; column < report->column_count; column++)
        for (size_t section = 0; section < GM_COUNT(sections); section++)
            free(report->columns[column].texts[section]);
    gm_arena_free(report->arena);
}

void gm_report_add(struct gm_report *report, const struct gm_report_part *part)
{
    GM_PUSH(report->arena, &report->trials, part->trial);
    if (part->trial.refusal || report->column_count == MOST_COLUMNS ||
        part->trial.summary->drawn.draws == 0)
        return;
    struct column *column = &report->columns[report->column_count++];
    struct gm_canvas canvas = {.arena = gm_arena_new(),
                               .run = report->run,
                               .part = part,
                               .summary = part->trial.summary,
                               .kept = gm_draws_kept(part->draws)};
    canvas.ranking = gm_ranking_new(canvas.kept, canvas.arena);
    if (part->early)
        canvas.early = gm_draws_kept(part->early);
    column->trial = part->trial;
    for (size_t i = 0; i < GM_COUNT(sections); i++) {
        canvas.out = open_memstream(&column->texts[i], &column->lengths[i]);
        sections[i].add(&canvas, sections[i].budget / (long)CLAMP(report->parts, 1, MOST_COLUMNS));
        fclose(canvas.out);
    }
    gm_arena_free(canvas.arena);
}

static void write_head(const struct gm_report *report, FILE *out)
{
    fputs("<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
          "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
          "<meta http-equiv=Content-Security-Policy "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>",
          out);
    gm_put_html(out, report->run->model, GM_LONGEST_LABEL);
    fprintf(out, "</title>\n<style>%s", style);
    for (int i = 0; i < GM_CHAIN_COLOURS; i++)
        fprintf(out, ".c%d{color:%s}", i, chain_colours[i]);
    for (int i = 0; i < GM_HEAT_COLOURS; i++)
        fprintf(out, ".h%d{fill:hsl(%d,65%%,%d%%)}", i, 180 + 45 * i / GM_HEAT_COLOURS,
                94 - 78 * i / GM_HEAT_COLOURS);
    fputs("</style></head>\n", out);
}

static void write_title(const struct gm_report *report, FILE *out, struct gm_arena *arena)
{
    const struct gm_provenance *run = report->run;
    const struct gm_trial *only =
        report->parts == 1 && report->column_count ? &report->columns[0].trial : NULL;
    fputs("<h1>", out);
    gm_put_html(out, run->model, GM_LONGEST_LABEL);
    fprintf(out, "</h1>\n<p>%s", gm_describe_sampling(run, only ? only->summary : NULL, arena));
    if (only && only->schedule) {
        fputs(", schedule ", out);
        gm_put_html(out, only->schedule, GM_LONGEST_LABEL);
    }
    fputs("</p>\n", out);
    if (run->setting_count == 0)
        return;
    struct gm_listing *listing = gm_listing_new(arena, 2, run->setting_count);
    gm_listing_left_heading(listing, "setting");
    gm_listing_left_heading(listing, "value");
    for (size_t i = 0; i < run->setting_count; i++) {
        gm_listing_text(listing, run->settings[i].name);
        gm_listing_text(listing, run->settings[i].value);
    }
    gm_listing_print_html(out, listing, SETTINGS_BYTES);
}

static void write_section(const struct gm_report *report, size_t section, FILE *out)
{
    size_t length = 0;
    for (size_t column = 0; column < report->column_count; column++)
        length += report->columns[column].lengths[section];
    if (length == 0)
        return;
    fprintf(out, "<h2>%s</h2>\n<div class=%s>\n", sections[section].title,
            sections[section].across);
    for (const struct column *column = report->columns;
         column < report->columns + report->column_count; column++) {
        fputs("<div>", out);
        if (report->parts > 1) {
            fputs("<h3>", out);
            gm_put_html(out, column->trial.schedule, GM_LONGEST_LABEL);
            fputs("</h3>", out);
        }
        fprintf(out, "<div class=%s>\n%s</div></div>\n", sections[section].within,
                column->texts[section]);
    }
    fputs("</div>\n", out);
}

void gm_report_write(const struct gm_report *report, FILE *out)
{
    /* The budgets need ftell(), which a pipe does not have. */
    g_autofree char *page = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&page, &length);
    struct gm_arena *arena = gm_arena_new();
    write_head(report, text);
    fputs("<body>\n", text);
    write_title(report, text, arena);
    if (report->parts > 1) {
        fputs("<h2>Schedules</h2>\n", text);
        gm_listing_print_html(text,
                              gm_trial_display(report->trials.items, report->trials.count, arena),
                              SETTINGS_BYTES);
    }
    for (size_t section = 0; section < GM_COUNT(sections); section++)
        write_section(report, section, text);
    if (report->model) {
        fputs("<h2>Model</h2>\n<pre class=model>\n", text);
        gm_put_html(text, report->model->text, MODEL_BYTES);
        fputs("</pre>\n", text);
    }
    fputs("</body></html>\n", text);
    fclose(text);
    fwrite(page, 1, length, out);
    gm_arena_free(arena);
}
