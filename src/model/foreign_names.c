/* What BUGS, JAGS, R, Stan and NumPy call things, and what to write in their place. */
#include "model/expression.h"

#include <string.h>

/* Each name has a space on both sides. */
static const struct {
    const char *names, *help;
} habits[] = {
    {" dnorm ", "write normal(mean, prec = tau) for the dnorm of BUGS and JAGS, or "
                "pdf(x, normal(mean, sd = s)) for that of R"},
    {" rnorm N Normal norm gaussian ", "write normal(mean, sd = s), or with var = or prec ="},
    {" dlnorm rlnorm ", "write lognormal(meanlog, prec = tau), or with sd = or var ="},
    {" dgamma rgamma ", "write gamma(shape, rate = r)"},
    {" dinvgamma rinvgamma invgamma inverse_gamma IG ", "write inv_gamma(shape, scale = s)"},
    {" scaled_inv_chi_square inv_chi_square ", "write df * s2 / chi_square(df)"},
    {" dexp rexp ", "write exponential(rate = r)"},
    {" dchisqr dchisq rchisq chisq ", "write chi_square(df)"},
    {" dbeta rbeta ", "write beta(a, b)"},
    {" dunif runif U ", "write uniform(lo, hi)"},
    {" dt rt ", "write student_t(df, location, scale); for a precision tau the scale is "
                "1 / sqrt(tau)"},
    {" dcauchy rcauchy ", "write cauchy(location, scale)"},
    {" ddexp double_exponential ", "write laplace(location, scale), where scale is 1 / rate"},
    {" dweib ", "for dweib(v, lambda) write weibull(v, scale = lambda^(-1 / v))"},
    {" dweibull rweibull ", "write weibull(shape, scale = s)"},
    {" dpar ", "write pareto(shape, min = c)"},
    {" dlogis rlogis logistic ", "for the distribution write density(log = ...), and for the "
                                 "function inv_logit(x)"},
    {" dbern rbern ", "write bernoulli(p)"},
    {" bernoulli_logit ", "write bernoulli(logit = x)"},
    {" dbin dbinom rbinom ", "write binomial(n, p), with n first"},
    {" binomial_logit ", "write binomial(n, logit = x)"},
    {" dpois rpois ", "write poisson(mean)"},
    {" dgeom rgeom ", "write geometric(p)"},
    {" dnegbin dnbinom rnbinom neg_binomial ", "write negative_binomial(size, p), with size first"},
    {" dcat rcat sample ", "write categorical(w)"},
    {" categorical_logit ", "write categorical(log = x)"},
    {" ddirch ddirich rdirichlet ", "write dirichlet(alpha)"},
    {" dmulti dmultinom rmultinom ", "write multinomial(n, w), with n first"},
    {" dmnorm dmvnorm rmvnorm mvrnorm multi_normal multi_normal_prec ",
     "write mvnormal(mean, prec = Q), or with cov ="},
    {" dwish rwish rWishart ", "for dwish(R, df) write wishart(df, scale = inverse(R))"},
    {" riwish ", "write inv_wishart(df, scale = S)"},
    {" dinterval ", "dinterval censors, and does not truncate: write within(lo, hi) only in the "
                    "conditional of the censored variable. In the other conditionals and in the "
                    "joint, use its distribution without within"},
    {" rtruncnorm truncnorm ", "write normal(mean, sd = s) within(lo, hi)"},
    {" pnorm phi Phi ", "write cdf(x, normal(0, sd = 1))"},
    {" pgamma pbeta pbinom ppois pexp pt pchisq ", "write cdf(x, D), where D is the distribution"},
    {" c list ", "write an array in square brackets: [1, 2]"},
    {" rep rep_vector zeros ones numeric ",
     "write [0 for i in 1:N]; a scalar fills a declared array"},
    {" seq range ", "write [i for i in 1:N]"},
    {" matrix rbind ", "write [[1, 0], [0, 1]], row by row"},
    {" cbind ", "write columns(1, x1, x2)"},
    {" t ", "write transpose(X)"},
    {" ifelse where ", "write if c then a else b"},
    {" pow power square ", "write x^y"},
    {" chol cholesky_decompose ", "write cholesky(A), which is the lower factor"},
    {" inv chol2inv ", "write inverse(A)"},
    {" logdet det log_determinant ", "write log_det(A)"},
    {" eye ", "write identity(n)"},
    {" inprod dot_product ", "write dot(a, b)"},
    {" crossprod ", "write transpose(X) @ X"},
    {" rowSums colSums rowMeans colMeans ", "write [sum(X[i, :]) for i in 1:N], or its like"},
    {" length len size nrow ncol dim rows cols num_elements ",
     "name the size: after data int N and data real y[N], N is the length of y"},
    {" variance ", "write sd(y)^2"},
    {" step ", "write x >= 0"},
    {" equals ", "write a == b"},
    {" ilogit plogis expit sigmoid invlogit ", "write inv_logit(x)"},
    {" qlogis ", "write logit(p)"},
    {" loggam gammaln ", "write lgamma(x)"},
    {" logfact lfactorial factorial ", "the log of n! is lgamma(n + 1)"},
    {" choose ", "write exp(lchoose(n, k))"},
    {" ln ", "write log(x)"},
    {" log2 log10 ", "write log(x) / log(2), or its like"},
    {" pmin pmax fmin fmax ", "write min(a, b) or max(a, b)"},
    {" ceiling ", "write ceil(x)"},
    {" int trunc as_integer ", "write floor(x), ceil(x) or round(x)"},
    {" logsumexp ", "write log_sum_exp(x)"},
    {" isnan is_nan ", "write is_na(x)"},
};

const char *gm_foreign_function(const char *name)
{
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    for (size_t i = 0; i < GM_COUNT(habits); i++)
        if (strstr(habits[i].names, word))
            return habits[i].help;
    return NULL;
}
