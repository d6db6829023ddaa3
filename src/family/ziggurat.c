/* The layers of the ziggurat, and the rare draws that fall outside them. */
#include "family/samplers.h"

#include <math.h>
#include <pthread.h>

/* Where the tail starts: the value at which 1024 layers of equal area close at the top. */
static const double tail_start = 4.038849846109505;

static double edge[GM_ZIGGURAT_LAYERS + 1], height[GM_ZIGGURAT_LAYERS + 1];

static void build_layers(void)
{
    height[1] = exp(-tail_start * tail_start / 2);
    const double area = tail_start * height[1] + sqrt(M_PI / 2) * erfc(tail_start / M_SQRT2);
    edge[0] = area / height[1];
    edge[1] = tail_start;
    for (int layer = 2; layer < GM_ZIGGURAT_LAYERS; layer++) {
        height[layer] = height[layer - 1] + area / edge[layer - 1];
        edge[layer] = sqrt(-2 * log(height[layer]));
    }
    height[GM_ZIGGURAT_LAYERS] = 1;
}

const double *gm_ziggurat_edges(void)
{
    static pthread_once_t built = PTHREAD_ONCE_INIT;
    pthread_once(&built, build_layers);
    return edge;
}

/* Marsaglia (1964). */
static double draw_tail(struct gm_stream *stream)
{
    for (;;) {
        const double excess = gm_draw_unit_exponential(stream) / tail_start;
        if (2 * gm_draw_unit_exponential(stream) > excess * excess)
            return tail_start + excess;
    }
}

double gm_ziggurat_mend(struct gm_stream *stream, unsigned layer, double x)
{
    if (layer == 0)
        return copysign(draw_tail(stream), x);
    const double rise = (height[layer + 1] - height[layer]) * gm_stream_uniform(stream);
    return height[layer] + rise < exp(-x * x / 2) ? x : gm_stream_normal(stream);
}

double gm_stream_normal(struct gm_stream *stream)
{
    return gm_ziggurat_normal(stream, gm_ziggurat_edges());
}
