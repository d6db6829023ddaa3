/* Scalar samplers that several families, and the vector kernels, build on. Each is defined in the
 * file of its family, or in ziggurat.c, normal_within.c or counts.c. */
#ifndef GM_FAMILY_SAMPLERS_H
#define GM_FAMILY_SAMPLERS_H

#include "base/stream.h"

#include <math.h>

/* Standard normals by the ziggurat method (Marsaglia and Tsang 2000), in parts that a loop can
 * keep at hand. Of 64 random bits the lowest pick a layer, and the highest 52 a signed position in
 * it. The point position * edge[layer] is accepted at once if it is nearer to 0 than the next edge.
 */
enum { GM_ZIGGURAT_LAYERS = 1024 };

/* GM_ZIGGURAT_LAYERS + 1 edges that fall to 0. Built on first use; safe from any thread. */
const double *gm_ziggurat_edges(void);

/* Finishes a draw whose point `x` in `layer` was not accepted at once. */
double gm_ziggurat_mend(struct gm_stream *stream, unsigned layer, double x);

/* For loops that fetch the edges once. */
static inline double gm_ziggurat_normal(struct gm_stream *stream, const double *edges)
{
    const uint64_t bits = gm_stream_bits(stream);
    const unsigned layer = bits % GM_ZIGGURAT_LAYERS;
    const double x = ((double)(bits >> 12) * 0x1p-51 - 1) * edges[layer];
    return fabs(x) < edges[layer + 1] ? x : gm_ziggurat_mend(stream, layer, x);
}

double gm_stream_normal(struct gm_stream *stream);

static inline double gm_draw_unit_exponential(struct gm_stream *stream)
{
    return -log(gm_stream_uniform(stream));
}

/* These two give NaN, and draw nothing, if an argument is invalid. */
double gm_draw_unit_gamma(struct gm_stream *stream, double shape);
double gm_draw_unit_normal_within(struct gm_stream *stream, double lo, double hi);

double gm_draw_poisson(struct gm_stream *stream, double mean);
/* How far above `lo` a standard normal lies, given that it is at most `width` above. `lo` may be
 * below 0 only by less than `width`, and only if that is small. */
double gm_draw_normal_excess(struct gm_stream *stream, double lo, double width);
/* The log of a gamma draw of rate 1, which does not underflow. */
double gm_draw_log_gamma(struct gm_stream *stream, double shape);
/* sqrt(df / chi-square), by which a normal becomes a t. */
double gm_draw_t_spread(struct gm_stream *stream, double df);
/* `q` is 1 - p, given apart so that neither is rounded. */
double gm_draw_binomial(struct gm_stream *stream, double n, double p, double q);
/* By 1 / mean, which may be 0. */
double gm_draw_inv_gaussian(struct gm_stream *stream, double inverse_mean, double shape);

/* Poisson and binomial counts are drawn by inversion below this mean, and else by rejection. GSL's
 * samplers stop at 32 bits. */
enum { GM_LARGE_COUNT = 10 };

/* Inversion, for probabilities with P(0) = `first` and P(k) = P(k - 1) (rise / k - fall). */
double gm_draw_small_count(struct gm_stream *stream, double first, double rise, double fall);

/* The constants of Hörmann's (1993) transformed rejection with squeeze. */
struct gm_hat {
    double a, b, centre, squeeze;
};

/* A candidate. `*height` is 0 if it is accepted at once; if not, it is accepted where `*height`
 * times the hat's scale is at most its probability. */
double gm_propose_count(struct gm_stream *stream, const struct gm_hat *hat, double *height);

#endif
