/* The table of families. X(laplace) stands for the descriptor gm_laplace_family (see family.h),
 * which is in laplace.c. A family that borrows the code of a close relative is in that one's file.
 *
 * docs/architecture.md says how to add one. Families may share a name, if they differ in their type
 * or in the names of their parameters. Messages list them in this order. */
#ifndef GM_FAMILY_FAMILIES_H
#define GM_FAMILY_FAMILIES_H

// clang-format off
#define GM_FAMILIES(X) \
    X(int_uniform) /* in uniform.c */ \
    X(uniform) \
    X(int_point) /* in point.c */ \
    X(point) \
    X(dice_sum) \
    X(bernoulli) /* in binomial.c */ \
    X(bernoulli_logit) /* in binomial.c */ \
    X(binomial) \
    X(binomial_logit) /* in binomial.c */ \
    X(beta_binomial) \
    X(hypergeometric) \
    X(poisson) \
    X(geometric) /* in negative_binomial.c */ \
    X(negative_binomial) \
    X(categorical) \
    X(categorical_log) /* in categorical.c */ \
    X(normal) \
    X(lognormal) /* in normal.c */ \
    X(gamma) \
    X(inv_gamma) \
    X(root_inv_gamma) /* in gamma.c */ \
    X(exponential) \
    X(chi_square) /* in gamma.c */ \
    X(noncentral_chi_square) \
    X(gen_gamma) \
    X(f) \
    X(beta) \
    X(student_t) \
    X(noncentral_t) \
    X(cauchy) /* in student_t.c */ \
    X(laplace) \
    X(logistic) \
    X(weibull) \
    X(pareto) \
    X(inv_gaussian) \
    X(gig) \
    X(polya_gamma) \
    X(mvnormal_cov) /* in mvnormal.c */ \
    X(mvnormal_prec) /* in mvnormal.c */ \
    X(mvnormal_info) /* in mvnormal.c */ \
    X(mv_student_t_scale) /* in mvnormal.c */ \
    X(mv_student_t_prec) /* in mvnormal.c */ \
    X(dirichlet) \
    X(multinomial) \
    X(sample) \
    X(wishart) \
    X(inv_wishart) /* in wishart.c */
// clang-format on

#endif
