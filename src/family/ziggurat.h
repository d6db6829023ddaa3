/* Standard normals by the ziggurat method (Marsaglia and Tsang 2000), in parts that vector code
 * can share: of 64 random bits the lowest pick a layer, and the highest 52 a signed position in it.
 * The point is position * edge[layer], and it is accepted at once if it lies inside edge[layer +
 * 1].
 */
#ifndef GM_FAMILY_ZIGGURAT_H
#define GM_FAMILY_ZIGGURAT_H

#include "base/stream.h"

#include <math.h>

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

#endif
