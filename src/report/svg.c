#include "report/svg.h"

#include "draws/escape.h"
#include "report/display.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* In pixels. A point far outside the figure is drawn at FAR. */
enum { LEFT = 46, RIGHT = 12, TOP = 6, BOTTOM = 20, TITLE = 14, CHARACTER = 6, FAR = 100000 };
enum { X_TICK_ROOM = 50, Y_TICK_ROOM = 26, MOST_TICKS = 24, LONGEST_TEXT = 28 };

struct gm_plot_axis gm_axis_around(double least, double greatest, bool is_whole)
{
    double margin = greatest / 25 - least / 25;
    if (is_whole)
        margin = fmax(margin, 0.5);
    if (!(margin > 0))
        margin = least == 0 ? 1 : fabs(least) / 10;
    return (struct gm_plot_axis){.from = fmax(least - margin, -DBL_MAX),
                                 .to = fmin(greatest + margin, DBL_MAX),
                                 .is_whole = is_whole};
}

static double area_width(const struct gm_figure *figure)
{
    return figure->width - figure->left - RIGHT;
}

static double area_height(const struct gm_figure *figure)
{
    return figure->height - TOP - BOTTOM - (figure->x.title ? TITLE : 0);
}

static double share_of(struct gm_plot_axis axis, double value)
{
    return (value / 2 - axis.from / 2) / (axis.to / 2 - axis.from / 2);
}

/* Both are measured from the top left corner of the area. */
static double pixel_x(const struct gm_figure *figure, double x)
{
    return fmin(fmax(share_of(figure->x, x) * area_width(figure), -FAR), FAR);
}

static double pixel_y(const struct gm_figure *figure, double y)
{
    return fmin(fmax((1 - share_of(figure->y, y)) * area_height(figure), -FAR), FAR);
}

static void unclip(struct gm_figure *figure)
{
    if (figure->is_clipping)
        fputs("</svg>", figure->out);
    figure->is_clipping = false;
}

static void put_text(struct gm_figure *figure, const char *attributes, double x, double y,
                     const char *text)
{
    unclip(figure);
    fprintf(figure->out, "<text x=\"%.0f\" y=\"%.0f\"%s>", x, y, attributes);
    gm_put_html(figure->out, text, LONGEST_TEXT);
    fputs("</text>", figure->out);
}

void gm_label_y(struct gm_figure *figure, double y, const char *text)
{
    put_text(figure, " class=\"y\"", figure->left - 5, TOP + pixel_y(figure, y) + 3, text);
}

void gm_label_x(struct gm_figure *figure, double x, const char *text)
{
    put_text(figure, "", figure->left + pixel_x(figure, x), TOP + area_height(figure) + 14, text);
}

struct ticks {
    size_t count, longest;
    double values[MOST_TICKS];
    const char *texts[MOST_TICKS];
};

/* At most about `most` ticks, at multiples of 1, 2 or 5 times a power of ten. */
static struct ticks choose_ticks(struct gm_plot_axis axis, double most, struct gm_arena *arena)
{
    struct ticks ticks = {0};
    const double least = fmin(axis.from, axis.to), greatest = fmax(axis.from, axis.to);
    const double gap = fmax(greatest / most - least / most, axis.is_whole ? 1 : 0);
    const double unit = pow(10, floor(log10(gap)));
    const double step = unit * (gap <= unit ? 1 : gap <= 2 * unit ? 2 : gap <= 5 * unit ? 5 : 10);
    for (; !axis.has_no_ticks && isnormal(step) && ticks.count < MOST_TICKS; ticks.count++) {
        const double value = (ceil(least / step) + (double)ticks.count) * step;
        if (!(value <= greatest))
            break;
        const char *text = value == 0 ? "0"
                           : step >= 1e5
                               ? gm_format(arena, "%.*g", step > fabs(value) / 1e3 ? 4 : 15, value)
                               : gm_rounded(value, step * 1.1, arena);
        ticks.values[ticks.count] = value;
        ticks.texts[ticks.count] = text;
        ticks.longest = MAX(ticks.longest, strlen(text));
    }
    return ticks;
}

static struct ticks choose_x_ticks(const struct gm_figure *figure, struct gm_arena *arena)
{
    struct gm_plot_axis axis = figure->x;
    axis.from = figure->ticks_from > 0 ? figure->ticks_from : axis.from;
    const double width = area_width(figure) * (1 - share_of(figure->x, axis.from));
    const struct ticks ticks = choose_ticks(axis, fmax(width / X_TICK_ROOM, 3) + 1, arena);
    const double needed = (double)(ticks.longest + 2) * CHARACTER;
    return needed * (double)ticks.count <= width ? ticks
                                                 : choose_ticks(axis, width / needed, arena);
}

void gm_figure_begin(struct gm_figure *figure)
{
    FILE *out = figure->out;
    struct gm_arena *arena = gm_arena_new();
    const struct ticks ys = choose_ticks(figure->y, area_height(figure) / Y_TICK_ROOM, arena);
    const size_t needed = (ys.longest + 1) * CHARACTER + (figure->y.title ? TITLE : 0);
    figure->left = fmax(figure->left, (double)MAX(needed, LEFT));
    const struct ticks xs = choose_x_ticks(figure, arena);
    const double width = area_width(figure), height = area_height(figure);

    fprintf(out,
            "<figure class=\"%s\"><svg role=\"img\" aria-label=\"%s\" width=\"%.0f\" "
            "viewBox=\"0 0 %.0f %.0f\">",
            figure->kind, figure->kind, figure->width, figure->width, figure->height);
    for (size_t i = 0; i < xs.count; i++)
        gm_label_x(figure, xs.values[i], xs.texts[i]);
    for (size_t i = 0; i < ys.count; i++)
        gm_label_y(figure, ys.values[i], ys.texts[i]);
    if (figure->x.title)
        put_text(figure, " class=\"title\"", figure->left + width / 2, figure->height - 4,
                 figure->x.title);
    if (figure->y.title)
        put_text(figure, " class=\"title\" transform=\"rotate(-90)\"", -TOP - height / 2, 10,
                 figure->y.title);
    fprintf(out,
            "<svg x=\"%.0f\" y=\"%d\" width=\"%.0f\" height=\"%.0f\">"
            "<rect class=\"area\" width=\"100%%\" height=\"100%%\"/>",
            figure->left, TOP, width, height);
    figure->is_clipping = true;
    gm_path_begin(figure, "grid");
    for (size_t i = 0; i < xs.count; i++)
        fprintf(out, "M%.1f 0v%.0f", pixel_x(figure, xs.values[i]), height);
    for (size_t i = 0; i < ys.count; i++)
        fprintf(out, "M0 %.1fh%.0f", pixel_y(figure, ys.values[i]), width);
    gm_path_end(figure);
    gm_arena_free(arena);
}

void gm_figure_end(struct gm_figure *figure, const char *caption)
{
    unclip(figure);
    fputs("</svg><figcaption>", figure->out);
    gm_put_html(figure->out, caption, GM_LONGEST_LABEL);
    fputs("</figcaption></figure>\n", figure->out);
}

void gm_path_begin(const struct gm_figure *figure, const char *classes)
{
    fprintf(figure->out, "<path class=\"%s\" d=\"", classes);
}

void gm_path_end(const struct gm_figure *figure)
{
    fputs("\"/>", figure->out);
}

void gm_path_move(const struct gm_figure *figure, double x, double y)
{
    fprintf(figure->out, "M%.1f %.1f", pixel_x(figure, x), pixel_y(figure, y));
}

void gm_path_line(const struct gm_figure *figure, double x, double y)
{
    fprintf(figure->out, "L%.1f %.1f", pixel_x(figure, x), pixel_y(figure, y));
}

void gm_path_dot(const struct gm_figure *figure, double x, double y)
{
    gm_path_move(figure, x, y);
    fputs("h0", figure->out);
}

void gm_path_box(const struct gm_figure *figure, double x0, double y0, double x1, double y1)
{
    gm_path_move(figure, x0, y0);
    fprintf(figure->out, "H%.1fV%.1fH%.1fz", pixel_x(figure, x1), pixel_y(figure, y1),
            pixel_x(figure, x0));
}

void gm_figure_rule(const struct gm_figure *figure, double x0, double y0, double x1, double y1)
{
    gm_path_begin(figure, "rule");
    gm_path_move(figure, x0, y0);
    gm_path_line(figure, x1, y1);
    gm_path_end(figure);
}
