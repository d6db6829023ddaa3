/* The values of a site: reading, setting and drawing them, and their log densities. */
#ifndef GM_CHECK_SITE_VALUES_H
#define GM_CHECK_SITE_VALUES_H

#include "check/site.h"

/* How a log density differs between two values, or two states. */
struct gm_change {
    double from, to;
    double delta;       /* to - from, subtracted term by term */
    double stand_in;    /* the same for gm_stand_in_term() */
    bool is_point_mass; /* the target is real, and its conditional has only one value */
};

/* Each of these takes or gives `width` values. */
void gm_site_get(struct gm_check_state *state, struct gm_site site, double *values);
void gm_site_set(struct gm_check_state *state, struct gm_site site, const double *values);
/* A draw at the present state, which lasts until the next; NULL if the target cannot hold it. */
const double *gm_site_draw(struct gm_check_state *state, struct gm_site site);
/* The log densities of two values at the present state, up to one constant. */
struct gm_change gm_site_weigh(struct gm_check_state *state, struct gm_site site,
                               const double *from, const double *to);
/* That of one value under a normalised law; NaN where a real's law is a point mass. */
double gm_site_log_density(struct gm_check_state *state, struct gm_site site, const double *value);

/* A Polya-gamma log density has a term with no closed form, which is never computed. This smooth
 * but arbitrary function stands in for it, so that a probe can tell whether that term cancels. It
 * is 0 for other laws. */
const struct gm_expr *gm_stand_in_term(struct gm_ir *ir, const struct gm_law *law,
                                       const struct gm_expr *value);

#endif
