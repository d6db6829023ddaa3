/* Sums of x[i] * x[i + lag] within pieces of equal length, added over the pieces. */
#ifndef GM_STATS_LAGS_H
#define GM_STATS_LAGS_H

#include <stddef.h>

/* They stand one after another in `values`. */
struct gm_pieces {
    double *values;
    size_t count, length;
};

/* Subtracts `mean` from the values, and returns the sum of their squares. */
double gm_centre(double *values, size_t count, double mean);

enum { GM_LAGS_AT_ONCE = 8 };

/* The sums for the lags from `first` on, the same on every processor. */
void gm_some_lags(struct gm_pieces pieces, size_t first, double sums[GM_LAGS_AT_ONCE]);

/* Working space for Fourier transforms of pieces of one length. */
struct gm_transform;

struct gm_transform *gm_transform_new(size_t length);
void gm_transform_free(struct gm_transform *transform);

/* The sums for every lag below the length, valid until the transform is used again. */
const double *gm_all_lags(struct gm_transform *transform, struct gm_pieces pieces);

#endif
