/* The conditionals under test: which elements each draws and reads, and its log densities. */
#ifndef GM_CHECK_SUBJECT_H
#define GM_CHECK_SUBJECT_H

#include "check/check_state.h"
#include "graph/places.h"
#include "optimise/reads.h"

/* How a log density differs between two values, or two states. */
struct gm_change {
    double from, to;
    double delta;   /* to - from, subtracted term by term */
    double unknown; /* the same for a stand-in for the terms that are never computed */
    bool is_point;  /* the target is real, and its conditional has one value */
};

/* What came of the probes that hold a subject against something else. */
struct gm_record {
    bool has_passed, has_passed_joint;
    const char *skip, *joint_skip; /* why the last one was skipped */
    const char *doubt;             /* why a transition may be wrong, whatever else passed */
    size_t doubt_count;
};

struct gm_listing {
    struct gm_reads reads;
    size_t limit; /* under which they were listed; 0 if they are not yet */
};

struct gm_subject {
    const struct gm_conditional *conditional;
    const struct gm_array *array;
    const struct gm_law *law; /* its tallies leave out what they should */
    struct gm_exprs exprs;    /* those of `law` */
    struct gm_set variables;  /* that it reads */
    size_t points, width;
    const double *elements; /* `width` for each point */
    bool is_point;          /* in every branch */

    struct gm_record record;
    size_t invalid_count; /* rounds in which its parameters were invalid */

    /* Made when first needed. */
    struct gm_listing *reads; /* for each of `variables` */
    const struct gm_array *candidates[2], *step_candidate;
    struct gm_formula draw, weigh, step;
    struct gm_formula draw_all, density, density_all; /* for when it is integrated out */
    struct gm_integral **integrals;                   /* for when it is reduced */
};

/* One draw of a conditional. */
struct gm_draw_site {
    struct gm_subject *subject;
    size_t point;
};

struct gm_sites GM_LIST(struct gm_draw_site);

/* One of the sites that draw an element. */
struct gm_owner {
    struct gm_draw_site site;
    const struct gm_owner *next;
};

struct gm_subjects {
    struct gm_subject *items; /* one for each of the model's conditionals */
    size_t count, array_count;
    const struct gm_owner ***owners; /* by array id, then element */
};

struct gm_subjects gm_subjects_make(struct gm_bench *bench);

/* A copy that has another law for the same reads. */
struct gm_subject gm_subject_with_law(const struct gm_subject *subject, const struct gm_law *law);

static inline bool gm_is_reduced(const struct gm_subject *subject)
{
    return subject->conditional->without.count > 0;
}

static inline bool gm_is_full(const struct gm_subject *subject)
{
    return !gm_is_reduced(subject) && !subject->conditional->is_transition;
}

/* Whether it only holds its target at a constant. */
static inline bool gm_is_held(const struct gm_subject *subject)
{
    return subject->is_point && subject->variables.count == 0;
}

/* As written: "x[t in 2:T]" */
const char *gm_target_text(struct gm_arena *arena, const struct gm_subject *subject);

static inline size_t gm_site_element(struct gm_draw_site site, size_t i)
{
    return (size_t)site.subject->elements[site.point * site.subject->width + i];
}

/* NULL if nothing draws it. */
const struct gm_owner *gm_owners_of(const struct gm_subjects *subjects,
                                    struct gm_state_element element);
/* Its subject is NULL if the element has no full conditional. */
struct gm_draw_site gm_full_site(const struct gm_subjects *subjects,
                                 struct gm_state_element element);

bool gm_site_draws(struct gm_draw_site site, struct gm_state_element element);
bool gm_sites_overlap(struct gm_draw_site a, struct gm_draw_site b);
/* "theta[2]", "phi[1,:]" */
const char *gm_site_name(struct gm_bench *bench, struct gm_draw_site site);

/* A limit for when a message or a verdict depends on the reads, and time matters less. */
enum { GM_MANY_READS = 1 << 23 };

/* What it reads of one of its variables, as by gm_reads_of(). What follows sees that list too. */
const struct gm_reads *gm_subject_reads(struct gm_bench *bench, struct gm_subject *subject,
                                        const struct gm_array *variable, size_t limit);

/* The elements of a variable that a site may read, in rising order; NULL stands for all. */
struct gm_read_list {
    const uint32_t *elements;
    size_t count;
};

struct gm_read_list gm_site_reads(struct gm_bench *bench, struct gm_draw_site site,
                                  const struct gm_array *variable);
bool gm_site_may_read(struct gm_bench *bench, struct gm_draw_site site,
                      struct gm_state_element element);
bool gm_site_reads_site(struct gm_bench *bench, struct gm_draw_site reader,
                        struct gm_draw_site site);

/* Each of these takes or gives `width` values. */
void gm_site_get(struct gm_bench *bench, struct gm_draw_site site, double *values);
void gm_site_set(struct gm_bench *bench, struct gm_draw_site site, const double *values);
/* A draw at the present state, which lasts until the next; NULL if the target cannot hold it. */
const double *gm_site_draw(struct gm_bench *bench, struct gm_draw_site site);
/* The log densities of two values at the present state, up to one constant. */
struct gm_change gm_site_weigh(struct gm_bench *bench, struct gm_draw_site site, const double *from,
                               const double *to);
/* That of one value under a normalised law; NaN where a real's law is a point. */
double gm_site_log_density(struct gm_bench *bench, struct gm_draw_site site, const double *value);

/* A smooth but arbitrary function that stands for the term which the law's log density lacks, so
 * that a probe can tell whether that term cancels. It is 0 for most laws. */
const struct gm_expr *gm_unknown_term(struct gm_ir *ir, const struct gm_law *law,
                                      const struct gm_expr *value);

#endif
