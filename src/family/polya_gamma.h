/* What the two samplers of polya_gamma(b, z), and their tests, share. */
#ifndef GM_FAMILY_POLYA_GAMMA_H
#define GM_FAMILY_POLYA_GAMMA_H

#include "family/family.h"

#include <math.h>

/* The mean for b = 1, where z is not negative. */
static inline long double gm_polya_gamma_unit_mean(double z)
{
    return z < 1e-8 ? 0.25L : tanhl(z / 2) / 2 / z;
}

/* The chance that a jump of that size is kept, under the coarse fit or the close one. The draws are
 * exact if this is always from 0 to 1. */
double gm_polya_gamma_jump_chance(bool is_close, double size);

/* The family's `draw_leap`, which also makes the plain draws of a large b. It fails for a larger b
 * than this, where rounding would show. */
struct gm_leap gm_polya_gamma_leap(struct gm_stream *stream, const double *params,
                                   struct gm_range range, double width);
#define GM_LARGEST_LEAP_B 1e13

#endif
