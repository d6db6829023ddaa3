/* The conditionals in the form that the checks run, and their sites. A site is one conditional at
 * one point: it draws one element, or the elements of one slice. */
#ifndef GM_CHECK_SITE_H
#define GM_CHECK_SITE_H

#include "check/check_state.h"

/* What came of the probes that hold a conditional against something else. */
struct gm_record {
    bool has_passed, has_passed_joint;
    const char *skip, *joint_skip; /* why the last one was skipped */
    const char *doubt;             /* why a transition may be wrong, whatever else passed */
    size_t doubt_count;
};

struct gm_compiled_conditional {
    const struct gm_conditional *written;
    const struct gm_array *array; /* this and the next two are copied from `written` */
    size_t points, width;
    const struct gm_law *law; /* as gm_conditional_law() */
    struct gm_set variables;  /* that `law` reads */
    const uint32_t *targets;  /* as gm_targets() */
    bool is_point_mass;       /* in every branch */

    struct gm_record record;
    size_t invalid_count; /* rounds in which its parameters were invalid */

    /* Made when first needed. */
    const struct gm_array *candidates[3]; /* the two inputs of `weigh`, and that of `log_density` */
    struct gm_formula draw, weigh, log_density;
    struct gm_formula draw_all, density, density_all; /* for when it is integrated out */
    struct gm_integral **integrals;                   /* for when it is reduced */
};

struct gm_site {
    struct gm_compiled_conditional *conditional;
    size_t point;
};

/* Fills in `state->conditionals`. */
void gm_compile_conditionals(struct gm_check_state *state);

static inline bool gm_is_reduced(const struct gm_compiled_conditional *conditional)
{
    return conditional->written->without.count > 0;
}

static inline bool gm_is_full(const struct gm_compiled_conditional *conditional)
{
    return gm_is_full_conditional(conditional->written);
}

/* Whether it only holds its target at a constant, as `s ~ point(1)` does. */
static inline bool gm_is_held(const struct gm_compiled_conditional *conditional)
{
    return conditional->is_point_mass && conditional->variables.count == 0;
}

/* With no joint, a transition is the user's own definition, and is not probed. */
static inline bool gm_is_taken_as_written(const struct gm_check_state *state,
                                          const struct gm_compiled_conditional *conditional)
{
    return conditional->written->is_transition && !state->model->has_joint;
}

/* As written: "x[t in 2:T]" */
const char *gm_target_text(struct gm_arena *arena,
                           const struct gm_compiled_conditional *conditional);

/* The i-th of the `width` elements that it draws. */
static inline struct gm_state_element gm_site_element(struct gm_site site, size_t i)
{
    const struct gm_compiled_conditional *conditional = site.conditional;
    return (struct gm_state_element){conditional->array,
                                     conditional->targets[site.point * conditional->width + i]};
}

static inline struct gm_site gm_site_of(const struct gm_check_state *state,
                                        const struct gm_drawer *drawer)
{
    const size_t number = drawer->conditional - state->model->conditionals.items;
    return (struct gm_site){&state->conditionals.items[number], drawer->point};
}

/* The first site in the file that draws the element, or the one that is a full conditional. The
 * result is zeroed if there is none. */
struct gm_site gm_first_site(const struct gm_check_state *state, struct gm_state_element element);
struct gm_site gm_full_site(const struct gm_check_state *state, struct gm_state_element element);

bool gm_site_draws(struct gm_site site, struct gm_state_element element);
bool gm_sites_overlap(struct gm_site a, struct gm_site b);
/* "theta[2]", "phi[1,:]" */
const char *gm_site_name(struct gm_check_state *state, struct gm_site site);

/* A limit for when a message or a verdict depends on the reads, and time matters less. */
enum { GM_MANY_READS = 1 << 23 };

/* What it reads of one of its variables, as by gm_conditional_reads(). The list is kept, and
 * gm_site_reads() uses it from then on. */
const struct gm_lists *gm_listed_reads(struct gm_check_state *state,
                                       struct gm_compiled_conditional *conditional,
                                       const struct gm_array *variable, size_t limit);

struct gm_read_list gm_site_reads(struct gm_check_state *state, struct gm_site site,
                                  const struct gm_array *variable);
bool gm_site_may_read(struct gm_check_state *state, struct gm_site site,
                      struct gm_state_element element);
bool gm_site_reads_site(struct gm_check_state *state, struct gm_site reader, struct gm_site site);

/* How a log density differs between two values, or two states. */
struct gm_change {
    double from, to;
    double delta;       /* to - from, subtracted term by term */
    double stand_in;    /* the same for gm_stand_in_term() */
    bool is_point_mass; /* the target is real, and its conditional has only one value */
};

/* The values of a site are `width` doubles. */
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
