/* What BUGS, JAGS, R, Stan and NumPy call things, and what to write in their place. */
#include "model/expression.h"

#include <string.h>

/* A family's own hints are in its descriptor, and come before these. */
static const struct gm_hint habits[] = {
    {" dlogis rlogis logistic ", "for the distribution write density(log = ...), and for the "
                                 "function inv_logit(x)"},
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
    for (size_t f = 0; f < gm_family_count; f++)
        for (size_t h = 0; h < GM_COUNT(gm_families[f]->hints); h++) {
            const struct gm_hint *hint = &gm_families[f]->hints[h];
            if (hint->names && strstr(hint->names, word))
                return hint->help;
        }
    for (size_t i = 0; i < GM_COUNT(habits); i++)
        if (strstr(habits[i].names, word))
            return habits[i].help;
    return NULL;
}
