/* An integral is a set of elements that a reduced conditional, or the schedule, integrates out.
 * This gives their joint draw and normalised density, given all else. */
#ifndef GM_CHECK_INTEGRAL_H
#define GM_CHECK_INTEGRAL_H

#include "check/site.h"

/* A conditional at one point, or at all of them. */
struct gm_integral_part {
    struct gm_site site;
    bool is_whole;
};

struct gm_integral {
    struct gm_places places;
    struct gm_state_elements elements; /* without observed ones */
    double *from, *to;                 /* room for two values of `elements` */

    /* Worked out when first needed. */
    enum {
        GM_UNSOLVED,
        GM_INDEPENDENT,   /* their full conditionals do not read each other */
        GM_JOINTLY_DRAWN, /* they are finite or Gaussian */
        GM_INTRACTABLE,
    } kind;
    struct GM_LIST(struct gm_integral_part) parts;
    struct gm_code *derived_draw;
    double derived_cost;
    struct gm_formula derived_density;
};

/* The indices of `places` depend on their slices and data alone. */
struct gm_integral *gm_integral_new(struct gm_check_state *state, const struct gm_places *places);

/* What a reduced conditional leaves out at one site. */
struct gm_integral *gm_integral_of(struct gm_check_state *state, struct gm_site site);

/* Whether the site draws one of the elements, or with `or_reads`, may read one. */
bool gm_integral_meets(struct gm_check_state *state, const struct gm_integral *integral,
                       struct gm_site site, bool or_reads);

/* Whether their joint distribution is known. Call it before the two that follow. */
bool gm_integral_solve(struct gm_check_state *state, struct gm_integral *integral);

/* Draws the elements: jointly if it is solved, else each from a conditional of its own. False if a
 * draw fails, which may leave some of them drawn. */
bool gm_integral_draw(struct gm_check_state *state, struct gm_integral *integral);

struct gm_integrated_density {
    double log;
    double point_masses; /* how many of the real elements can take only one value */
};

/* Of the values that the elements of a solved integral now hold. */
struct gm_integrated_density gm_integral_density(struct gm_check_state *state,
                                                 struct gm_integral *integral);

#endif
