/* The sums behind autocovariances: x[i] * x[i + lag] within pieces of equal length, which are half
 * chains, added over the pieces. */
#ifndef GM_STATS_LAGS_H
#define GM_STATS_LAGS_H

#include <stddef.h>

/* The pieces stand one after another in `values`. */
struct gm_pieces {
    double *values;
    size_t count, length;
};

/* Subtracts `mean` from the values, and returns the sum of their squares. */
double gm_centre(double *values, size_t count, double mean);

enum { GM_LAGS_AT_ONCE = 8 };

/* The sums for the lags from `first` on, the same on every processor. */
void gm_some_lags(struct gm_pieces pieces, size_t first, double sums[GM_LAGS_AT_ONCE]);

/* Working space for Fourier transforms that give `window` lags at once. */
struct gm_transform;

/* The largest window, which is half of the longest chain that a store keeps of four chains; and the
 * memory that a transform takes for each lag of its window. */
enum { GM_LARGEST_WINDOW = 1250000, GM_TRANSFORM_BYTES = 10 * sizeof(double) };

/* Gives `old`, which may be NULL, if it has that window, and else frees it and gives a new one. */
struct gm_transform *gm_transform_for(struct gm_transform *old, size_t window);
void gm_transform_free(struct gm_transform *transform);

/* The sums for a window of lags from `first` on, valid until the transform is used again. */
const double *gm_many_lags(struct gm_transform *transform, struct gm_pieces pieces, size_t first);

#endif
