/* Help for a name that means nothing here: what to write for a name from BUGS, JAGS, R, Stan or
 * NumPy, or else the known name that is nearest in spelling. */
#include "model/scope.h"

#include <string.h>

enum { LONGEST_COMPARED = 64 };

static const struct gm_hint foreign_values[] = {
    {" Inf ", "write inf"},
    {" TRUE true ", "write 1"},
    {" FALSE false ", "write 0"},
    {" I ", "for the identity matrix write identity(n); for a size, declare data int I"},
    {" T ", "for a transpose write transpose(X); for a size, declare data int T"},
    {" e ", "for the base of the logarithm write exp(1)"},
    {" NA ", "test for a missing value with is_na(y); `or NA` stands before a default"},
};

/* A family's own hints are in its descriptor, and come before these. */
static const struct gm_hint foreign_functions[] = {
    {" dinterval ", "dinterval censors, and does not truncate: write within(lo, hi) only in the "
                    "conditional of the censored variable. In the other conditionals and in the "
                    "joint, use its distribution without within"},
    {" rtruncnorm truncnorm ", "write normal(mean, sd = s) within(lo, hi)"},
    {" pnorm phi Phi ", "write cdf(x, normal(0, sd = 1))"},
    {" pgamma pbeta pbinom ppois pexp pt pchisq ", "write cdf(x, D), where D is the distribution"},
    {" tr ", "write trace(A)"},
    {" cumulative_sum ", "write cumsum(v)"},
    {" to_vector flatten ravel ", "write vec(A), which goes column after column"},
    {" ranked ", "write sort(v)[k]"},
    {" c list append append_row concatenate ",
     "write an array in square brackets, as [1, 2]; concat(a, b) joins vectors"},
    {" rep_vector zeros ones numeric ", "write [0 for i in 1:N]; a scalar fills a declared array"},
    {" seq range ", "write [i for i in 1:N]"},
    {" matrix rbind ", "write [[1, 0], [0, 1]], row by row; or reshape(v, rows, columns)"},
    {" cbind ", "write columns(1, x1, x2)"},
    {" t ", "write transpose(X)"},
    {" where ", "write if c then a else b; or for arrays, ifelse(c, a, b)"},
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
    {" as_integer ", "write floor(x), ceil(x) or round(x)"},
    {" logsumexp ", "write log_sum_exp(x)"},
    {" isnan is_nan ", "write is_na(x)"},
};

static const char *find_hint(const struct gm_hint *hints, size_t count, const char *name)
{
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    for (size_t i = 0; i < count; i++)
        if (hints[i].names && strstr(hints[i].names, word))
            return hints[i].help;
    return NULL;
}

const char *gm_foreign_function(const char *name)
{
    for (size_t f = 0; f < gm_family_count; f++) {
        const char *help = find_hint(gm_families[f]->hints, GM_COUNT(gm_families[f]->hints), name);
        if (help)
            return help;
    }
    return find_hint(foreign_functions, GM_COUNT(foreign_functions), name);
}

/* Insertions, deletions, changes and swaps of neighbours; the case of a letter costs nothing. */
static size_t edit_distance(const gunichar *a, size_t a_length, const gunichar *b, size_t b_length)
{
    unsigned char cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            int least = (int)(i + j);
            if (i && j) {
                least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                least = MIN(least, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)least;
        }
    return cost[a_length][b_length];
}

static size_t to_lower_case(const char *name, gunichar *letters)
{
    size_t length = 0;
    const char *end = NULL;
    g_utf8_validate(name, -1, &end); /* an option may hold any bytes */
    for (; name < end && length < LONGEST_COMPARED; name = g_utf8_next_char(name))
        letters[length++] = g_unichar_tolower(g_utf8_get_char(name));
    return length;
}

void gm_nearest_offer(struct gm_nearest *nearest, const char *name)
{
    gunichar wanted[LONGEST_COMPARED], offered[LONGEST_COMPARED];
    const size_t wanted_length = to_lower_case(nearest->wanted, wanted),
                 length = to_lower_case(name, offered);
    const size_t distance = edit_distance(wanted, wanted_length, offered, length);
    if (distance <= (MAX(wanted_length, length) + 1) / 3 &&
        (!nearest->best || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}

const char *gm_nearest_help(struct gm_arena *arena, const struct gm_nearest *nearest,
                            const char *otherwise)
{
    return nearest->best ? gm_format(arena, "did you mean %s?", nearest->best) : otherwise;
}

const char *gm_undeclared_help(struct gm_lowering *l, const char *name)
{
    const char *foreign = find_hint(foreign_values, GM_COUNT(foreign_values), name);
    if (foreign)
        return foreign;
    if (g_str_has_suffix(name, ".T"))
        return "for a transpose write transpose(X)";
    struct gm_nearest nearest = {.wanted = name};
    for (size_t i = l->context.first_local; i < l->context.locals.count; i++)
        gm_nearest_offer(&nearest, l->context.locals.items[i].name);
    for (size_t i = 0; i < l->scope->symbols.count; i++)
        gm_nearest_offer(&nearest, l->scope->symbols.items[i]->name);
    return gm_nearest_help(l->arena, &nearest,
                           "declare it with data, var or let; an index comes from the target, as "
                           "in x[i] ~ ..., or from `for i in 1:N`");
}
