/* The figures of one element. */
#include "report/plots.h"
#include "report/svg.h"
#include "stats/plot_data.h"

#include <glib.h>
#include <math.h>

enum { WIDTH = 240, TRACE_WIDTH = 400, HEIGHT = 150 };
enum { TRACE_CHAINS = 4, TRACE_POINTS = 300, BURNIN_POINTS = 60 };

/* The burn-in has this much room on a trace, for each unit that the kept draws have. */
static const double BURNIN_ROOM = 0.25;

struct trace {
    const double *values;
    size_t count, points;
    double first_x, step_x;
};

static void draw_trace(const struct gm_figure *figure, struct trace trace, const char *classes)
{
    const size_t points = MIN(trace.count, trace.points);
    bool is_begun = false;
    gm_path_begin(figure, classes);
    for (size_t point = 0; point < points; point++) {
        const size_t i = points > 1 ? point * (trace.count - 1) / (points - 1) : 0;
        const double x = trace.first_x + (double)i * trace.step_x;
        if (isnan(trace.values[i]))
            continue;
        (is_begun ? gm_path_line : gm_path_dot)(figure, x, trace.values[i]);
        is_begun = true;
    }
    gm_path_end(figure);
}

/* The axis covers the burn-in too, but not so much that a distant start flattens the rest. */
static struct gm_plot_axis trace_axis(const struct gm_canvas *canvas, size_t element, size_t sweeps)
{
    const struct gm_element_summary *estimate = &canvas->summary->estimates[element];
    const double span = estimate->greatest - estimate->least;
    double least = estimate->least, greatest = estimate->greatest;
    for (size_t chain = 0; sweeps && chain < canvas->early.drawn.chains; chain++) {
        const double *values =
            gm_draws_of(canvas->part->early, element) + chain * canvas->early.pitch;
        for (size_t i = 0; i < sweeps; i++) {
            least = fmin(least, values[i]);
            greatest = fmax(greatest, values[i]);
        }
    }
    return gm_axis_around(fmax(least, estimate->least - span),
                          fmin(greatest, estimate->greatest + span), estimate->is_whole);
}

static const char *trace_caption(const struct gm_canvas *canvas, size_t sweeps)
{
    const char *caption = "trace";
    if (canvas->kept.drawn.chains > TRACE_CHAINS)
        caption = gm_format(canvas->arena, "%s of %d chains", caption, TRACE_CHAINS);
    if (canvas->kept.drawn.draws > TRACE_POINTS)
        caption = gm_format(canvas->arena, "%s, thinned", caption);
    if (sweeps && (sweeps - 1) * canvas->early.stride < canvas->run->burnin)
        caption = gm_format(canvas->arena, "%s; the first %zu sweeps of the burn-in", caption,
                            (sweeps - 1) * canvas->early.stride);
    return caption;
}

static void plot_trace(const struct gm_canvas *canvas, size_t element)
{
    const struct gm_kept kept = canvas->kept, early = canvas->early;
    const size_t burnin = canvas->run->burnin;
    const size_t sweeps = burnin && early.length ? MIN(early.length, burnin / early.stride + 1) : 0;
    const double draws = (double)kept.drawn.draws, room = sweeps ? BURNIN_ROOM * draws : 0;
    struct gm_figure figure = {canvas->out,
                               "trace",
                               TRACE_WIDTH,
                               HEIGHT,
                               .x = {-room, draws + 1, .is_whole = true},
                               .y = trace_axis(canvas, element, sweeps),
                               .ticks_from = 0.5};
    gm_figure_begin(&figure);
    gm_path_begin(&figure, "burnin");
    gm_path_box(&figure, -room, figure.y.from, 0, figure.y.to);
    gm_path_end(&figure);
    for (size_t chain = 0; chain < MIN(kept.drawn.chains, TRACE_CHAINS); chain++) {
        const char *classes = gm_format(canvas->arena, "line c%zu", chain);
        if (sweeps && chain < early.drawn.chains)
            draw_trace(
                &figure,
                (struct trace){gm_draws_of(canvas->part->early, element) + chain * early.pitch,
                               sweeps, BURNIN_POINTS, -room, room / (double)MAX(sweeps - 1, 1)},
                classes);
        draw_trace(&figure,
                   (struct trace){gm_draws_of(canvas->part->draws, element) + chain * kept.pitch,
                                  kept.length, TRACE_POINTS, 1, (double)kept.stride},
                   classes);
    }
    if (sweeps)
        gm_label_x(&figure, -room / 2, "burn-in");
    gm_figure_end(&figure, trace_caption(canvas, sweeps));
}

static void plot_distribution(const struct gm_canvas *canvas, const struct gm_plot_data *data)
{
    const struct gm_bins bins = data->bins;
    const bool has_bars = data->is_whole && bins.width == 1;
    const double unit = 1 / ((double)canvas->ranking->total * bins.width);
    const double gap = has_bars ? 0.12 : 0;
    uint32_t tallest = 1;
    for (size_t bin = 0; bin < bins.count; bin++)
        tallest = MAX(tallest, data->counts[bin]);
    struct gm_figure figure = {
        canvas->out,
        "distribution",
        WIDTH,
        HEIGHT,
        .x = gm_axis_around(bins.start, bins.start + (double)bins.count * bins.width, false),
        .y = {.to = 1.06 * tallest * unit}};
    figure.x.is_whole = data->is_whole;
    gm_figure_begin(&figure);
    gm_path_begin(&figure, "bars");
    for (size_t bin = 0; bin < bins.count; bin++) {
        const double start = bins.start + (double)bin * bins.width;
        gm_path_box(&figure, start + gap, 0, start + bins.width - gap, data->counts[bin] * unit);
    }
    gm_path_end(&figure);
    gm_figure_end(&figure, has_bars ? "probability" : "density");
}

/* A row of bars for each chain, the first at the top. */
static void plot_ranks(const struct gm_canvas *canvas, const struct gm_plot_data *data)
{
    double tallest = 1.5;
    for (size_t chain = 0; chain < data->chains; chain++)
        for (size_t bin = 0; bin < GM_PLOT_RANK_BINS; bin++)
            tallest = fmax(tallest, 1.1 * data->rank_shares[chain][bin]);
    const double step = 1.0 / GM_PLOT_RANK_BINS;
    struct gm_figure figure = {
        canvas->out, "ranks",        WIDTH,
        HEIGHT,      .x = {.to = 1}, .y = {(double)data->chains, 0, "chain", .has_no_ticks = true}};
    gm_figure_begin(&figure);
    for (size_t chain = 0; chain < data->chains; chain++) {
        const double base = (double)chain + 1;
        gm_path_begin(&figure, gm_format(canvas->arena, "bars c%zu", chain % GM_CHAIN_COLOURS));
        for (int bin = 0; bin < GM_PLOT_RANK_BINS; bin++)
            gm_path_box(&figure, (bin + 0.05) * step, base, (bin + 0.95) * step,
                        base - data->rank_shares[chain][bin] / tallest);
        gm_path_end(&figure);
        gm_figure_rule(&figure, 0, base - 1 / tallest, 1, base - 1 / tallest);
    }
    for (size_t chain = 0; chain < data->chains; chain++)
        gm_label_y(&figure, (double)chain + 0.5,
                   gm_format(canvas->arena, "%zu", MAX(canvas->run->first_chain, 1) + chain));
    gm_figure_end(&figure, "ranks: flat if the chains agree");
}

static void plot_autocorrelations(const struct gm_canvas *canvas, const struct gm_plot_data *data)
{
    const double stride = (double)canvas->kept.stride;
    double least = 0;
    for (size_t lag = 0; lag < data->lags; lag++)
        least = fmin(least, data->autocorrelations[lag]);
    struct gm_figure figure = {canvas->out,
                               "autocorrelation",
                               WIDTH,
                               HEIGHT,
                               .x = {-stride, (double)data->lags * stride, .is_whole = true},
                               .y = gm_axis_around(least, 1, false)};
    gm_figure_begin(&figure);
    gm_path_begin(&figure, "bars");
    for (size_t lag = 0; lag < data->lags; lag++)
        gm_path_box(&figure, ((double)lag - 0.35) * stride, 0, ((double)lag + 0.35) * stride,
                    data->autocorrelations[lag]);
    gm_path_end(&figure);
    gm_figure_rule(&figure, figure.x.from, 0, figure.x.to, 0);
    gm_figure_end(&figure, "autocorrelation, by lag");
}

void gm_plot_element(const struct gm_canvas *canvas, size_t element)
{
    struct gm_plot_data data;
    if (!gm_plot_data_of(canvas->ranking, gm_draws_of(canvas->part->draws, element), &data)) {
        fputs("<p class=note>Some draws are missing or infinite.</p>\n", canvas->out);
        return;
    }
    if (canvas->kept.length > 1)
        plot_trace(canvas, element);
    if (data.bins.count)
        plot_distribution(canvas, &data);
    if (canvas->kept.length > 1)
        plot_ranks(canvas, &data);
    if (data.lags)
        plot_autocorrelations(canvas, &data);
}
