/* Small SVG figures with two axes. Their colours and strokes come from the page's classes. */
#ifndef GM_REPORT_SVG_H
#define GM_REPORT_SVG_H

#include <stdbool.h>
#include <stdio.h>

/* `from` is at the left or the bottom. */
struct gm_plot_axis {
    double from, to;
    const char *title; /* may be NULL */
    bool is_whole;     /* ticks stand only at whole numbers */
    bool has_no_ticks;
};

struct gm_figure {
    FILE *out;
    const char *kind; /* its class */
    double width, height;
    double left; /* the room for labels; 0 for the usual */
    struct gm_plot_axis x, y;
    double ticks_from; /* where the ticks of x start, if that is after x.from */
    bool is_clipping;  /* private */
};

/* The axis from `least` to `greatest`, with a margin; it has a length even if they are equal. */
struct gm_plot_axis gm_axis_around(double least, double greatest, bool is_whole);

/* Draws the axes. The paths that follow are clipped to the area between them, and come before any
 * label. */
void gm_figure_begin(struct gm_figure *figure);
void gm_figure_end(struct gm_figure *figure, const char *caption);

/* A path is a list of commands, between these two. */
void gm_path_begin(const struct gm_figure *figure, const char *classes);
void gm_path_end(const struct gm_figure *figure);

/* Each takes data coordinates, which must not be NaN. */
void gm_path_move(const struct gm_figure *figure, double x, double y);
void gm_path_line(const struct gm_figure *figure, double x, double y);
void gm_path_dot(const struct gm_figure *figure, double x, double y);
void gm_path_box(const struct gm_figure *figure, double x0, double y0, double x1, double y1);

/* A path of one straight line. */
void gm_figure_rule(const struct gm_figure *figure, double x0, double y0, double x1, double y1);

/* A label left of the y axis, or one below the x axis. */
void gm_label_y(struct gm_figure *figure, double y, const char *text);
void gm_label_x(struct gm_figure *figure, double x, const char *text);

#endif
