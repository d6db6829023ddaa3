/* Any family of scalars within a range: its probability, its draws and its density. `params` are as
 * written, and invalid ones give NaN. Ends may be infinite, and need not be whole. */
#ifndef GM_FAMILY_TRUNCATION_H
#define GM_FAMILY_TRUNCATION_H

#include "family/family.h"

/* The family must be normalised. */
double gm_family_log_mass(struct gm_spelling spelling, const double *params, struct gm_range range);

/* Of the values of `shift + scale * X`, those in `range`. Only a real may be shifted or scaled. */
struct gm_window {
    double shift, scale;
    struct gm_range range;
};

bool gm_window_has_mass(struct gm_spelling spelling, const double *params, struct gm_window window);

/* A family seen through a window: a draw, the log density, and the log probability of
 * `part`. Each is NaN if the window has no mass. They keep the digits that are lost by moving the
 * ends or the draw, or by taking one huge log from another. */
double gm_window_draw(struct gm_spelling spelling, struct gm_stream *stream, const double *params,
                      struct gm_window window);
double gm_window_log_density(struct gm_spelling spelling, const double *params,
                             struct gm_window window, double value);
double gm_window_log_mass(struct gm_spelling spelling, const double *params,
                          struct gm_window window, struct gm_range part);

#endif
