/* The steps of a derivation. Private to this folder. */
#ifndef GM_BLANKET_PARTS_H
#define GM_BLANKET_PARTS_H

#include "blanket/blanket.h"
#include "family/family.h"

/* scalars.c: arrays, element by element */

struct gm_terms gm_extents_of(struct gm_algebra *a, gm_term term);
/* NULL unless the term is a declared name. */
const struct gm_named *gm_named_by(struct gm_algebra *a, gm_term term);
/* The length of the row of `array` that the earlier subscripts pick. */
gm_term gm_extent_at(struct gm_algebra *a, gm_term array, struct gm_terms earlier);
/* New indices from 1 to each extent. */
struct gm_terms gm_clauses_over(struct gm_algebra *a, struct gm_terms extents, const char *hint);
struct gm_terms gm_indices_of(struct gm_algebra *a, struct gm_terms clauses);
/* A scalar stands for each of its elements. */
gm_term gm_element_at(struct gm_algebra *a, gm_term array, struct gm_terms indices);
/* A scalar such as dot(a, b) or (a + b)[i], written by its elements; NULL if it cannot be. */
gm_term gm_by_elements(struct gm_algebra *a, gm_term scalar);

/* left_sides.c */

/* The left side of a statement, at each point of a region. */
struct gm_left_side {
    struct gm_region region;
    gm_term reference;
    const struct gm_binding_list *indices;
};

struct gm_left_side gm_left_side_of(struct gm_algebra *a, const struct gm_statement *statement,
                                    size_t position);
/* What one piece of a let gives for an element, and in `region` where it does. NULL if unknown. */
gm_term gm_piece_at(struct gm_algebra *a, const struct gm_statement *piece, gm_term element,
                    struct gm_region *region);
/* The definition of a let, or of one of its elements; NULL if it has no simple one. */
gm_term gm_unfolded(struct gm_algebra *a, gm_term reference);
/* The most lets that are unfolded one inside another, since one may be recursive. */
enum { GM_DEEPEST_LET = 16 };

/* plates.c */

/* A factor of the joint: at each point of a region, `value` has the distribution `law`; or with
 * none, is added. */
struct gm_plate {
    const struct gm_statement *line;
    struct gm_region region;
    gm_term value, law;
};
struct gm_plates GM_LIST(struct gm_plate);

struct gm_plates gm_joint_factors(struct gm_deriver *d);
bool gm_term_reads(struct gm_deriver *d, gm_term term, const char *variable);
bool gm_factor_reads(struct gm_deriver *d, const struct gm_plate *factor, const char *variable);
/* The first call of a family among a law's branches, with that name unless it is NULL. */
gm_term gm_family_in(gm_term law, const char *name);
gm_term gm_log_density_term(struct gm_deriver *d, gm_term value, gm_term law);

/* members.c */

/* True for the members, and false for the elements that are out. NULL on an error. */
gm_term gm_is_member(struct gm_deriver *d, gm_term reference, const uint8_t *members);
/* A name that is not yet declared, such as "mu_prec". */
const char *gm_new_name(struct gm_deriver *d, const char *stem, const char *ending);
/* Adds a let or a tally over some clauses, and gives a reference to its element. */
gm_term gm_add_named(struct gm_deriver *d, enum gm_statement_kind kind, const char *name,
                     struct gm_terms clauses, gm_term value);

/* routes.c */

/* What one draw of a conditional draws. */
struct gm_drawn {
    const char *variable;
    bool is_int;
    struct gm_region region; /* of the draws */
    gm_term reference;
    gm_term law; /* its own, or NULL */
    /* A vector or a matrix has a clause for each dimension, and a vector a second in `others`. */
    struct gm_terms clauses, others;
    struct gm_terms subscripts; /* of its element at those */
    bool is_positive, is_fraction, is_simplex;
    gm_term centre; /* if set, the powers in a series are of the distance from this */
};

/* `law` may be NULL. */
struct gm_drawn gm_drawn_of(struct gm_deriver *d, struct gm_region region, gm_term reference,
                            gm_term law);
/* Whether the term may read what is drawn, where all of `known` hold. */
bool gm_depends(struct gm_deriver *d, const struct gm_drawn *x, gm_term term,
                struct gm_terms known);
/* The factors, each narrowed to points that may read what is drawn. No point stands twice. */
struct gm_plates gm_blanket_of(struct gm_deriver *d, const struct gm_drawn *x,
                               struct gm_plates factors);

/* coefficients.c and expansion.c */

enum gm_statistic_kind {
    GM_POWER_OF,
    GM_LOG_OF,
    GM_LOG_SQUARED,
    GM_LOG_OF_REST,
    GM_LOG_DET_OF,
    GM_OTHER
};

/* A function of what is drawn, times a coefficient. For a vector or a matrix it is summed over the
 * clauses: of both `clauses` and `others` for a square. The power -1 of a matrix is its inverse. */
struct gm_summand {
    enum gm_statistic_kind kind;
    double power;
    gm_term coefficient; /* for GM_OTHER, the whole term */
};

/* A *series*: a sum of summands, no two of which have the same statistic. */
struct gm_statistics {
    struct GM_LIST(struct gm_summand) summands;
    bool has_failed; /* some log is of what may not be positive */
};

struct gm_expansion {
    struct gm_deriver *d;
    const struct gm_drawn *x;
    struct gm_terms known; /* conditions that hold */
    struct gm_texts unfolding;
    size_t limit;      /* of the terms made */
    bool is_in_branch; /* of a choice of laws, whose constants then count */
    bool drops_signs;  /* logs are of absolute values */
};

struct gm_expansion gm_expansion_in(struct gm_deriver *d, const struct gm_drawn *x,
                                    gm_term condition);
/* A scalar as a series. In it, #twice(u, v) is a product that is symmetric once summed, and
 * #xlog(u, v) is u * log(v), but 0 where u is. */
struct gm_statistics gm_series_of(struct gm_expansion *e, gm_term term);
bool gm_summand_is_constant(struct gm_summand summand);
gm_term gm_coefficient(struct gm_algebra *a, const struct gm_statistics *series,
                       enum gm_statistic_kind kind, double power);
void gm_series_add(struct gm_algebra *a, struct gm_statistics *to, struct gm_statistics more);
struct gm_statistics gm_series_summed(struct gm_algebra *a, struct gm_region region,
                                      struct gm_statistics series);

/* moved_laws.c */

/* shift + scale * inner. A law of another kind has no `inner`. */
struct gm_moved_law {
    gm_term inner, shift, scale;
};

struct gm_moved_law gm_moved_law_of(struct gm_algebra *a, gm_term law);
/* r, if the scale is r^(-1 / shape); else NULL. */
gm_term gm_weibull_rate(struct gm_algebra *a, gm_term shape, gm_term scale);

/* family_calls.c */

/* What a law's values lie between, as numbers that no variable changes. */
struct gm_range gm_support_of(struct gm_deriver *d, gm_term law);

/* kernels.c */

/* A factor's log density as a series, and the bounds that it sets. */
struct gm_log_kernel {
    struct gm_statistics series;
    gm_term lo, hi;            /* NULL where there is none */
    bool may_shrink;           /* it could take from the shape or the rate of a conjugate family */
    bool has_other_limits;     /* on what is drawn, which `lo` and `hi` do not state */
    struct gm_terms positives; /* its parameters that must be */
};

/* At one point of the factor. */
struct gm_log_kernel gm_kernel_of(struct gm_deriver *d, const struct gm_drawn *x,
                                  const struct gm_plate *factor);

/* conjugate.c */

/* The kernels of a blanket, each summed over its region, and together. */
struct gm_collected {
    struct gm_plates factors;
    struct gm_log_kernel *kernels, total;
    const struct gm_plate *obstacle; /* the first that is no series of statistics */
};

struct gm_collected gm_collect(struct gm_deriver *d, const struct gm_drawn *x,
                               struct gm_plates blanket);

enum gm_conjugate_family {
    GM_NOT_CONJUGATE,
    GM_IS_UNIFORM,
    GM_IS_NORMAL,
    GM_IS_LOGNORMAL,
    GM_IS_GAMMA,
    GM_IS_INV_GAMMA,
    GM_IS_ROOT_INV_GAMMA,
    GM_IS_BETA,
    GM_IS_DIRICHLET,
    GM_IS_MVNORMAL,
    GM_IS_WISHART,
    GM_IS_INV_WISHART
};

struct gm_conjugate {
    enum gm_conjugate_family family;
    gm_term params[2]; /* each linear in the series; of a normal, info and prec */
    gm_term lo, hi;    /* of a truncation, or NULL */
};

struct gm_conjugate gm_conjugate_of(struct gm_deriver *d, const struct gm_drawn *x,
                                    const struct gm_collected *collected);
/* The parameters that a series gives, in a family that it is known to fit. */
void gm_conjugate_params(struct gm_deriver *d, const struct gm_drawn *x,
                         const struct gm_statistics *series, struct gm_conjugate *c);
/* The log of the integral of its kernel, for those that can be collapsed; else NULL. */
gm_term gm_log_integral(struct gm_deriver *d, const struct gm_drawn *x,
                        const struct gm_conjugate *c);
/* A let over the draws of `x`, such as "mu_prec", where that is as quick as the term itself. NULL
 * on an error. */
gm_term gm_named_for(struct gm_deriver *d, const struct gm_drawn *x, const char *ending,
                     gm_term term);
/* For a sum of addends that are known not to be negative. */
bool gm_is_positive_term(struct gm_algebra *a, gm_term term, struct gm_terms positives);
/* It names its long parameters with lets. NULL on an error. */
gm_term gm_conjugate_law(struct gm_deriver *d, const struct gm_drawn *x, struct gm_conjugate c);

/* density.c */

/* A factor's log density, summed over its region. */
gm_term gm_plain_terms(struct gm_deriver *d, const struct gm_plate *factor);
/* NULL on an error. */
gm_term gm_density_law(struct gm_deriver *d, const struct gm_drawn *x,
                       const struct gm_collected *all);

/* full_conditional.c */

/* False on an error. */
bool gm_drawn_for(struct gm_deriver *d, const struct gm_undrawn *elements, struct gm_drawn *x);
/* The law of a conditional, and in `method` what it is. NULL on an error. */
gm_term gm_law_from(struct gm_deriver *d, const struct gm_drawn *x, struct gm_plates blanket,
                    const char **method);
struct gm_statement *gm_conditional_statement(struct gm_deriver *d, const struct gm_drawn *x,
                                              struct gm_terms without, gm_term law,
                                              const char *method);
/* The blanket with `law` in place of the drawn element's own. */
struct gm_plates gm_with_own_law(struct gm_deriver *d, const struct gm_drawn *x,
                                 struct gm_plates blanket, gm_term law);

/* ties.c */

/* False, having reported it, if an equation ties what is drawn to other values. */
bool gm_is_free_to_move(struct gm_deriver *d, const struct gm_drawn *x, struct gm_plates blanket);

/* spikes.c */

/* The factor of a real that is a point or not as `x` decides; or NULL. */
const struct gm_plate *gm_spike_of(struct gm_deriver *d, const struct gm_drawn *x,
                                   struct gm_plates blanket);
bool gm_derive_indicator(struct gm_deriver *d, const struct gm_drawn *x, struct gm_plates blanket,
                         const struct gm_plate *spike);

#endif
