/* The figure of a whole array: intervals of its elements, or a heat map of a matrix's means. */
#include "report/display.h"
#include "report/element_names.h"
#include "report/plots.h"
#include "report/svg.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { WIDTH = 560, HEIGHT = 260, ROW_HEIGHT = 15, AXIS_HEIGHT = 30, LABEL_CHARACTER = 6 };
enum { MOST_LABELLED = 40, LONGEST_LABEL = 30, MOST_INTERVALS = 500 };
enum { HEAT_WIDTH = 400, HEAT_HEIGHT = 376, MOST_PATCHES = 80 };

/* The summary's outermost quantiles, as indices. */
struct interval {
    size_t low, high;
};

static struct interval widest_interval(struct gm_percents percents)
{
    struct interval interval = {0, 0};
    for (size_t i = 0; i < percents.count; i++) {
        interval.low = percents.items[i] < percents.items[interval.low] ? i : interval.low;
        interval.high = percents.items[i] > percents.items[interval.high] ? i : interval.high;
    }
    return interval;
}

static struct gm_plot_axis interval_axis(const struct gm_summary *summary, size_t first, size_t end,
                                         struct interval interval)
{
    double least = DBL_MAX, greatest = -DBL_MAX;
    for (const struct gm_element_summary *estimate = summary->estimates + first;
         estimate < summary->estimates + end; estimate++) {
        if (!isfinite(estimate->mean))
            continue;
        least = fmin(least, fmin(estimate->mean, estimate->quantiles[interval.low]));
        greatest = fmax(greatest, fmax(estimate->mean, estimate->quantiles[interval.high]));
    }
    return least <= greatest ? gm_axis_around(least, greatest, false) : gm_axis_around(0, 1, false);
}

/* Few intervals lie in labelled rows; many stand side by side, as a series does. */
static void draw_intervals(const struct gm_figure *figure, const struct gm_summary *summary,
                           size_t first, size_t count, struct interval interval)
{
    const size_t shown = MIN(count, MOST_INTERVALS);
    const bool is_upright = count > MOST_LABELLED;
    for (int layer = 0; layer < 2; layer++) {
        gm_path_begin(figure, layer ? "means" : "spans");
        for (size_t i = 0; i < shown; i++) {
            const size_t index = i * count / shown;
            const struct gm_element_summary *estimate = &summary->estimates[first + index];
            const double from = layer ? estimate->mean : estimate->quantiles[interval.low];
            const double to = layer ? estimate->mean : estimate->quantiles[interval.high];
            const double at = (double)index + 1;
            if (!isfinite(estimate->mean))
                continue;
            gm_path_move(figure, is_upright ? at : from, is_upright ? from : at);
            gm_path_line(figure, is_upright ? at : to, is_upright ? to : at);
        }
        gm_path_end(figure);
    }
}

static void plot_intervals(const struct gm_canvas *canvas, size_t first, size_t count,
                           const char *stem)
{
    const struct gm_summary *summary = canvas->summary;
    const struct interval interval = widest_interval(summary->percents);
    const struct gm_plot_axis values = interval_axis(summary, first, first + count, interval);
    const size_t labels = count <= MOST_LABELLED ? count : 0;
    struct gm_figure figure = {
        canvas->out, "intervals", WIDTH, HEIGHT, .x = gm_axis_around(1, (double)count, true),
        .y = values};
    figure.x.title = "element";
    if (labels) {
        figure.height = (double)(count * ROW_HEIGHT + AXIS_HEIGHT);
        figure.x = values;
        figure.y = (struct gm_plot_axis){(double)count + 0.6, 0.4, .has_no_ticks = true};
    }
    for (size_t i = 0; i < labels; i++) {
        const size_t length = strlen(gm_label(summary->elements[first + i], canvas->arena));
        figure.left = fmax(figure.left, (double)(MIN(length, LONGEST_LABEL) + 2) * LABEL_CHARACTER);
    }
    gm_figure_begin(&figure);
    draw_intervals(&figure, summary, first, count, interval);
    for (size_t i = 0; i < labels; i++)
        gm_label_y(&figure, (double)i + 1, gm_label(summary->elements[first + i], canvas->arena));
    gm_figure_end(&figure,
                  gm_format(canvas->arena, "%s: means, and the quantiles from %g%% to %g%%%s", stem,
                            summary->percents.items[interval.low],
                            summary->percents.items[interval.high],
                            count > MOST_INTERVALS ? ", of evenly spaced elements" : ""));
}

/* Reads the row and the column from "m[2,3]". */
static bool matrix_indices(const char *name, size_t indices[2])
{
    const struct gm_name_indices found = gm_indices_in(name);
    for (size_t axis = 0; axis < 2; axis++) {
        indices[axis] = found.items[axis];
        if (indices[axis] == 0 || indices[axis] > INT32_MAX)
            return false;
    }
    return found.count == 2 && found.is_closed;
}

/* The means of a matrix, averaged over patches if it is too large to show each. */
struct heat {
    size_t least[2], extents[2], patches[2];
    double sums[MOST_PATCHES * MOST_PATCHES], counts[MOST_PATCHES * MOST_PATCHES];
    double coldest, hottest;
};

/* Returns false unless the elements fill more than one row and one column of a matrix. */
static bool measure_matrix(struct heat *heat, const struct gm_element *elements, size_t count)
{
    size_t greatest[2] = {0, 0}, indices[2];
    heat->least[0] = heat->least[1] = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        if (!matrix_indices(elements[i].name, indices))
            return false;
        for (size_t axis = 0; axis < 2; axis++) {
            heat->least[axis] = MIN(heat->least[axis], indices[axis]);
            greatest[axis] = MAX(greatest[axis], indices[axis]);
        }
    }
    for (size_t axis = 0; axis < 2; axis++) {
        heat->extents[axis] = greatest[axis] - heat->least[axis] + 1;
        heat->patches[axis] = MIN(heat->extents[axis], MOST_PATCHES);
    }
    return heat->extents[0] > 1 && heat->extents[1] > 1;
}

static void fill_heat(struct heat *heat, const struct gm_summary *summary, size_t first, size_t end)
{
    for (size_t element = first; element < end; element++) {
        size_t indices[2], patch = 0;
        if (!matrix_indices(summary->elements[element].name, indices) ||
            !isfinite(summary->estimates[element].mean))
            continue;
        for (size_t axis = 0; axis < 2; axis++)
            patch = patch * heat->patches[axis] +
                    (indices[axis] - heat->least[axis]) * heat->patches[axis] / heat->extents[axis];
        heat->sums[patch] += summary->estimates[element].mean;
        heat->counts[patch]++;
    }
    heat->coldest = heat->hottest = NAN;
    for (size_t patch = 0; patch < heat->patches[0] * heat->patches[1]; patch++) {
        heat->coldest = fmin(heat->coldest, heat->sums[patch] / heat->counts[patch]);
        heat->hottest = fmax(heat->hottest, heat->sums[patch] / heat->counts[patch]);
    }
}

static int colour_of(const struct heat *heat, size_t patch)
{
    const double share =
        (heat->sums[patch] / heat->counts[patch] - heat->coldest) / (heat->hottest - heat->coldest);
    return (int)fmin(fmax(share * GM_HEAT_COLOURS, 0), GM_HEAT_COLOURS - 1);
}

/* Where a patch starts, counted in rows or columns. */
static double edge(const struct heat *heat, size_t axis, size_t patch)
{
    return (double)heat->least[axis] - 0.5 +
           (double)(patch * heat->extents[axis]) / (double)heat->patches[axis];
}

static void plot_heat(const struct gm_canvas *canvas, const struct heat *heat, const char *stem)
{
    const size_t rows = heat->patches[0], columns = heat->patches[1];
    struct gm_figure figure = {
        canvas->out,
        "heat",
        HEAT_WIDTH,
        HEAT_HEIGHT,
        .x = {edge(heat, 1, 0), edge(heat, 1, columns), "column", .is_whole = true},
        .y = {edge(heat, 0, rows), edge(heat, 0, 0), "row", .is_whole = true}};
    gm_figure_begin(&figure);
    for (int colour = 0; colour < GM_HEAT_COLOURS; colour++) {
        gm_path_begin(&figure, gm_format(canvas->arena, "h%d", colour));
        for (size_t patch = 0; patch < rows * columns; patch++)
            if (heat->counts[patch] > 0 && colour_of(heat, patch) == colour)
                gm_path_box(&figure, edge(heat, 1, patch % columns), edge(heat, 0, patch / columns),
                            edge(heat, 1, patch % columns + 1), edge(heat, 0, patch / columns + 1));
        gm_path_end(&figure);
    }
    const double error = (heat->hottest - heat->coldest) / 100;
    const bool is_averaged = rows < heat->extents[0] || columns < heat->extents[1];
    gm_figure_end(&figure, gm_format(canvas->arena, "%s: means%s, from %s (pale) to %s (dark)",
                                     stem, is_averaged ? " over patches" : "",
                                     gm_rounded(heat->coldest, error, canvas->arena),
                                     gm_rounded(heat->hottest, error, canvas->arena)));
}

void gm_plot_array(const struct gm_canvas *canvas, size_t first, size_t end)
{
    const struct gm_summary *summary = canvas->summary;
    const char *name = summary->elements[first].name;
    const char *stem = gm_arena_text(canvas->arena, name, gm_stem_length(name));
    struct heat *heat = g_new0(struct heat, 1);
    if (measure_matrix(heat, summary->elements + first, end - first)) {
        fill_heat(heat, summary, first, end);
        plot_heat(canvas, heat, stem);
    } else if (summary->percents.count) {
        plot_intervals(canvas, first, end - first, stem);
    }
    g_free(heat);
}
