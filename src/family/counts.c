/* What the samplers of Poisson and binomial counts share. */
#include "family/samplers.h"

#include <math.h>

double gm_draw_small_count(struct gm_stream *stream, double first, double rise, double fall)
{
    /* Rounding may leave a little of the uniform over, and then it starts again. */
    for (;;) {
        double u = gm_stream_uniform(stream), probability = first;
        for (int count = 0; probability > 1e-20; count++) {
            if (u <= probability)
                return count;
            u -= probability;
            probability *= rise / (count + 1) - fall;
        }
    }
}

double gm_propose_count(struct gm_stream *stream, const struct gm_hat *hat, double *height)
{
    const double u = gm_stream_uniform(stream) - 0.5, v = gm_stream_uniform(stream);
    const double edge = 0.5 - fabs(u), whole = floor(hat->centre);
    *height = edge >= 0.07 && v <= hat->squeeze ? 0 : v / (hat->a / (edge * edge) + hat->b);
    return whole + floor((2 * hat->a / edge + hat->b) * u + (hat->centre - whole));
}
