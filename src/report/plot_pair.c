/* The figures of two elements against each other. */
#include "report/element_names.h"
#include "report/plots.h"
#include "report/svg.h"

#include <glib.h>
#include <math.h>

enum { PAIR_SIZE = 240, PAIR_POINTS = 1000, STEPS_WIDTH = 480, STEPS_HEIGHT = 400 };
enum { CLOUD_POINTS = 3000, CLOUD_LAYERS = 10 };

/* The width of the patch over which a whole number's dots are spread. */
static const double JITTER = 0.6;

static struct gm_plot_axis axis_of(const struct gm_canvas *canvas, size_t element,
                                   const double *also, size_t count)
{
    const struct gm_element_summary *estimate = &canvas->summary->estimates[element];
    double least = estimate->least, greatest = estimate->greatest;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, also[i]);
        greatest = fmax(greatest, also[i]);
    }
    struct gm_plot_axis axis = gm_axis_around(least, greatest, estimate->is_whole);
    axis.title = gm_label(canvas->summary->elements[element], canvas->arena);
    return axis;
}

/* Multiples of an irrational number spread evenly, and the same way in every run. */
static double jitter(struct gm_plot_axis axis, size_t point, double irrational)
{
    return axis.is_whole ? JITTER * (fmod((double)point * irrational, 1) - 0.5) : 0;
}

/* The dots of one path do not darken each other, so the cloud has several. */
static void draw_cloud(const struct gm_canvas *canvas, const struct gm_figure *figure,
                       size_t across, size_t up, size_t most)
{
    const struct gm_kept kept = canvas->kept;
    const double *xs = gm_draws_of(canvas->part->draws, across);
    const double *ys = gm_draws_of(canvas->part->draws, up);
    const size_t total = kept.drawn.chains * kept.length, points = MIN(total, most);
    for (size_t layer = 0; layer < CLOUD_LAYERS; layer++) {
        gm_path_begin(figure, "cloud");
        for (size_t point = layer; point < points; point += CLOUD_LAYERS) {
            const size_t draw = point * total / points;
            const size_t i = draw / kept.length * kept.pitch + draw % kept.length;
            gm_path_dot(figure, xs[i] + jitter(figure->x, point, M_SQRT2),
                        ys[i] + jitter(figure->y, point, M_E));
        }
        gm_path_end(figure);
    }
}

void gm_plot_pair(const struct gm_canvas *canvas, size_t across, size_t up)
{
    struct gm_figure figure = {canvas->out,
                               "pair",
                               PAIR_SIZE,
                               PAIR_SIZE,
                               .x = axis_of(canvas, across, NULL, 0),
                               .y = axis_of(canvas, up, NULL, 0)};
    gm_figure_begin(&figure);
    draw_cloud(canvas, &figure, across, up, PAIR_POINTS);
    gm_figure_end(&figure, "");
}

void gm_plot_first_steps(const struct gm_canvas *canvas)
{
    const size_t across = canvas->part->pair[0], up = canvas->part->pair[1];
    const double *xs = gm_draws_of(canvas->part->early, across);
    const double *ys = gm_draws_of(canvas->part->early, up);
    const enum gm_pair_move move = canvas->part->move;
    /* A prediction has no start. */
    const size_t first = !isfinite(xs[0]) || !isfinite(ys[0]);
    size_t end = first;
    while (end < canvas->early.length && end <= GM_EARLY_LEAST_SWEEPS && isfinite(xs[end]) &&
           isfinite(ys[end]))
        end++;
    if (end < first + 2)
        return;

    struct gm_figure figure = {canvas->out,
                               "steps",
                               STEPS_WIDTH,
                               STEPS_HEIGHT,
                               .x = axis_of(canvas, across, xs + first, end - first),
                               .y = axis_of(canvas, up, ys + first, end - first)};
    gm_figure_begin(&figure);
    draw_cloud(canvas, &figure, across, up, CLOUD_POINTS);
    gm_path_begin(&figure, "walk");
    gm_path_move(&figure, xs[first], ys[first]);
    for (size_t i = first + 1; i < end; i++) {
        if (move == GM_MOVE_FIRST_THEN_SECOND)
            gm_path_line(&figure, xs[i], ys[i - 1]);
        if (move == GM_MOVE_SECOND_THEN_FIRST)
            gm_path_line(&figure, xs[i - 1], ys[i]);
        gm_path_line(&figure, xs[i], ys[i]);
    }
    gm_path_end(&figure);
    gm_path_begin(&figure, "walk stops");
    for (size_t i = first + 1; i < end; i++)
        gm_path_dot(&figure, xs[i], ys[i]);
    gm_path_end(&figure);
    gm_path_begin(&figure, "walk start");
    gm_path_dot(&figure, xs[first], ys[first]);
    gm_path_end(&figure);
    gm_figure_end(&figure,
                  gm_format(canvas->arena, "%zu sweeps from the black dot", end - first - 1));
}
