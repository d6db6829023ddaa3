/* The report's figures. Each takes a bounded number of bytes, however long the run. */
#ifndef GM_REPORT_PLOTS_H
#define GM_REPORT_PLOTS_H

#include "report/report.h"
#include "stats/ranking.h"

/* One schedule's draws, of which there is at least one, and where their figures go. */
struct gm_canvas {
    FILE *out;
    struct gm_arena *arena;
    const struct gm_provenance *run;
    const struct gm_report_part *part;
    const struct gm_summary *summary;
    struct gm_kept kept;
    struct gm_kept early; /* its length is 0 if there is none */
    struct gm_ranking *ranking;
};

/* The page has a class for each of these colours: c0, c1, ... for chains, h0, h1, ... for heat. */
enum { GM_CHAIN_COLOURS = 8, GM_HEAT_COLOURS = 16 };

/* The trace, the distribution, the ranks and the autocorrelations. */
void gm_plot_element(const struct gm_canvas *canvas, size_t element);

/* Both elements have only finite draws. */
void gm_plot_pair(const struct gm_canvas *canvas, size_t across, size_t up);

/* The early draws of the first two elements, over the cloud of their draws. */
void gm_plot_first_steps(const struct gm_canvas *canvas);

/* A heat map of the elements from `first` up to `end` if they are a matrix's, else intervals. */
void gm_plot_array(const struct gm_canvas *canvas, size_t first, size_t end);

#endif
