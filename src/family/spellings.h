/* Every spelling of every distribution. To add one, add its line here, and define its family (see
 * family.h) in a file of this folder. table.c says what the words of a line mean. */
#ifndef GM_FAMILY_SPELLINGS_H
#define GM_FAMILY_SPELLINGS_H

/* X(name in a model, family, kind of value, parameters...) */
// clang-format off
#define GM_DISTS(X) \
    X("uniform", int_uniform, AN_INT, INT(lo, FINITE), INT(hi, FINITE)) \
    X("uniform", uniform, A_REAL, REAL(lo, FINITE), REAL(hi, FINITE)) \
    X("point", point, AN_INT, INT(v, FINITE)) \
    X("point", point, A_REAL, REAL(v, FINITE)) \
    X("dice_sum", dice_sum, AN_INT, INT(n, NON_NEGATIVE), INT(sides, POSITIVE)) \
    X("bernoulli", bernoulli, AN_INT, REAL(p, PROBABILITY)) \
    X("bernoulli", bernoulli_logit, AN_INT, NAMED(logit, LOG_ODDS, IS)) \
    X("binomial", binomial, AN_INT, INT(n, NON_NEGATIVE), REAL(p, PROBABILITY)) \
    X("binomial", binomial_logit, AN_INT, INT(n, NON_NEGATIVE), NAMED(logit, LOG_ODDS, IS)) \
    X("poisson", poisson, AN_INT, REAL(mean, NON_NEGATIVE)) \
    X("geometric", geometric, AN_INT, REAL(p, POSITIVE_PROBABILITY)) \
    X("negative_binomial", negative_binomial, AN_INT, REAL(size, POSITIVE), REAL(p, POSITIVE_PROBABILITY)) \
    X("categorical", categorical, AN_INT, VECTOR(w, NON_NEGATIVE)) \
    X("categorical", categorical_log, AN_INT, NAMED_VECTOR(log, LOG_WEIGHT)) \
    X("normal", normal, A_REAL, REAL(mean, FINITE), NAMED(sd, POSITIVE, IS)) \
    X("normal", normal, A_REAL, REAL(mean, FINITE), NAMED(var, POSITIVE, SQRT)) \
    X("normal", normal, A_REAL, REAL(mean, FINITE), NAMED(prec, POSITIVE, INVERSE_SQRT)) \
    X("lognormal", lognormal, A_REAL, REAL(meanlog, FINITE), NAMED(sd, POSITIVE, IS)) \
    X("lognormal", lognormal, A_REAL, REAL(meanlog, FINITE), NAMED(var, POSITIVE, SQRT)) \
    X("lognormal", lognormal, A_REAL, REAL(meanlog, FINITE), NAMED(prec, POSITIVE, INVERSE_SQRT)) \
    X("gamma", gamma, A_REAL, REAL(shape, POSITIVE), NAMED(rate, POSITIVE, IS)) \
    X("gamma", gamma, A_REAL, REAL(shape, POSITIVE), NAMED(scale, POSITIVE, RECIPROCAL)) \
    X("inv_gamma", inv_gamma, A_REAL, REAL(shape, POSITIVE), NAMED(scale, POSITIVE, IS)) \
    X("exponential", exponential, A_REAL, NAMED(rate, POSITIVE, IS)) \
    X("exponential", exponential, A_REAL, NAMED(mean, POSITIVE, RECIPROCAL)) \
    X("chi_square", chi_square, A_REAL, REAL(df, POSITIVE)) \
    X("beta", beta, A_REAL, REAL(a, POSITIVE), REAL(b, POSITIVE)) \
    X("student_t", student_t, A_REAL, REAL(df, POSITIVE), REAL(location, FINITE), REAL(scale, POSITIVE)) \
    X("cauchy", cauchy, A_REAL, REAL(location, FINITE), REAL(scale, POSITIVE)) \
    X("laplace", laplace, A_REAL, REAL(location, FINITE), REAL(scale, POSITIVE)) \
    X("weibull", weibull, A_REAL, REAL(shape, POSITIVE), NAMED(scale, POSITIVE, IS)) \
    X("pareto", pareto, A_REAL, REAL(shape, POSITIVE), NAMED(min, POSITIVE, IS)) \
    X("inv_gaussian", inv_gaussian, A_REAL, REAL(mean, POSITIVE), REAL(shape, POSITIVE)) \
    X("polya_gamma", polya_gamma, A_REAL, REAL(b, POSITIVE), REAL(z, FINITE)) \
    X("mvnormal", mvnormal_cov, A_VECTOR, VECTOR(mean, FINITE), DEFINITE(cov)) \
    X("mvnormal", mvnormal_prec, A_VECTOR, VECTOR(mean, FINITE), DEFINITE(prec)) \
    X("mvnormal", mvnormal_info, A_VECTOR, NAMED_VECTOR(info, FINITE), DEFINITE(prec)) \
    X("dirichlet", dirichlet, A_VECTOR, VECTOR(alpha, POSITIVE)) \
    X("multinomial", multinomial, AN_INT_VECTOR, INT(n, NON_NEGATIVE), VECTOR(w, NON_NEGATIVE)) \
    X("wishart", wishart, A_MATRIX, REAL(df, POSITIVE), DEFINITE(scale)) \
    X("inv_wishart", inv_wishart, A_MATRIX, REAL(df, POSITIVE), DEFINITE(scale))
// clang-format on

#endif
