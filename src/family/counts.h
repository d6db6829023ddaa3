/* The two methods that draw Poisson and binomial counts. GSL's stop at 32 bits. */
#ifndef GM_FAMILY_COUNTS_H
#define GM_FAMILY_COUNTS_H

#include "base/stream.h"

/* The mean from which rejection serves. */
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
