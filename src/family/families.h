/* The table of families. X(laplace) stands for the descriptor gm_laplace_family (see family.h).
 *
 * To add a distribution, define its descriptor in a new file of this folder (laplace.c is a short
 * example), give it a line here, and list the file in local.mk. Families may share a name, if they
 * differ in their type or in the names of their parameters. Messages list them in this order. */
#ifndef GM_FAMILY_FAMILIES_H
#define GM_FAMILY_FAMILIES_H

// clang-format off
#define GM_FAMILIES(X) \
    X(int_uniform) \
    X(uniform) \
    X(int_point) \
    X(point) \
    X(dice_sum) \
    X(bernoulli) \
    X(bernoulli_logit) \
    X(binomial) \
    X(binomial_logit) \
    X(poisson) \
    X(geometric) \
    X(negative_binomial) \
    X(categorical) \
    X(categorical_log) \
    X(normal) \
    X(lognormal) \
    X(gamma) \
    X(inv_gamma) \
    X(exponential) \
    X(chi_square) \
    X(beta) \
    X(student_t) \
    X(cauchy) \
    X(laplace) \
    X(weibull) \
    X(pareto) \
    X(inv_gaussian) \
    X(polya_gamma) \
    X(mvnormal_cov) \
    X(mvnormal_prec) \
    X(mvnormal_info) \
    X(dirichlet) \
    X(multinomial) \
    X(wishart) \
    X(inv_wishart)
// clang-format on

#endif
