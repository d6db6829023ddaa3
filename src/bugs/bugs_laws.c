/* The distributions of JAGS's bugs module as .gm ones, and the names that are refused. */
#include "bugs/translator.h"

#include "model/scope.h"

#include <math.h>
#include <string.h>

enum { MOST_PARAMETERS = 4 };

static const struct gm_bugs_law laws[] = {
    {" beta ", "rr", "a, b", "beta(a, b)", 'r', GM_ABOVE_ZERO, 0},
    {" chisqr chisq ", "r", "k", "chi_square(a)", 'r', GM_ABOVE_ZERO, 0},
    {" dexp ", "rr", "mu, tau", "laplace(a, 1 / b)", 'r', GM_ANYWHERE, 0},
    {" exp ", "r", "lambda", "exponential(rate = a)", 'r', GM_ABOVE_ZERO, 0},
    {" f ", "rr", "n, m", "f(a, b)", 'r', GM_ABOVE_ZERO, 0},
    {" gamma ", "rr", "r, lambda", "gamma(a, rate = b)", 'r', GM_ABOVE_ZERO, 0},
    {" gen.gamma ggamma ", "rrr", "r, lambda, b", "gen_gamma(a, b, c)", 'r', GM_ABOVE_ZERO, 0},
    {" logis ", "rr", "mu, tau", "logistic(a, 1 / b)", 'r', GM_ANYWHERE, 0},
    {" lnorm ", "rr", "mu, tau", "lognormal(a, prec = b)", 'r', GM_ABOVE_ZERO, 0},
    {" nchisqr nchisq ", "rr", "k, delta", "noncentral_chi_square(a, b)", 'r', GM_ABOVE_ZERO, 0},
    {" nt ", "rrr", "mu, tau, k", "noncentral_t(c, a * sqrt(b)) / sqrt(b)", 'r', GM_ANYWHERE, 0},
    {" norm ", "rr", "mu, tau", "normal(a, prec = b)", 'r', GM_ANYWHERE, 0},
    {" par ", "rr", "alpha, c", "pareto(a, min = b)", 'r', GM_ABOVE_ZERO, 0},
    {" t ", "rrr", "mu, tau, k", "student_t(c, a, 1 / sqrt(b))", 'r', GM_ANYWHERE, 0},
    {" unif ", "rr", "a, b", "uniform(a, b)", 'r', GM_FROM_FIRST, 2},
    {" weib weibull ", "rr", "v, lambda", "weibull(a, scale = b^(-1 / a))", 'r', GM_ABOVE_ZERO, 0},
    {" bern ", "r", "p", "bernoulli(a)", 'n', GM_FROM_ZERO, 0},
    {" bin binom ", "rn", "p, n", "binomial(b, a)", 'n', GM_FROM_ZERO, 2},
    {" cat ", "v", "p[]", "categorical(a)", 'n', GM_FROM_ONE, 1},
    {" hyper ", "nnnr", "n1, n2, m1, psi", "hypergeometric(a, b, c, d)", 'n', GM_FROM_ZERO, 1},
    {" negbin nbinom ", "rr", "p, r", "negative_binomial(b, a)", 'n', GM_FROM_ZERO, 0},
    {" pois ", "r", "lambda", "poisson(a)", 'n', GM_FROM_ZERO, 0},
    {" dirch dirich ", "v", "alpha[]", "dirichlet(a)", 'v', GM_FROM_ZERO, 0},
    {" mnorm ", "vm", "mu[], Omega[, ]", "mvnormal(a, prec = b)", 'v', GM_ANYWHERE, 0},
    {" mnorm.vcov ", "vm", "mu[], Sigma[, ]", "mvnormal(a, cov = b)", 'v', GM_ANYWHERE, 0},
    {" mt ", "vmr", "mu[], Omega[, ], k", "mv_student_t(c, a, prec = b)", 'v', GM_ANYWHERE, 0},
    {" multi ", "vn", "p[], n", "multinomial(b, a)", 'w', GM_FROM_ZERO, 2},
    {" sample ", "vn", "p[], n", "sample(a, b)", 'w', GM_FROM_ZERO, 0},
    {" wish ", "mr", "R[, ], k", "wishart(b, scale = inverse(a))", 'm', GM_ANYWHERE, 0},
};

static const struct {
    const char *names, *owner, *help;
} foreign[] = {
    {" dnormmix ", "JAGS's mix module",
     "draw a label, z ~ dcat(p[]), and then y ~ dnorm(mu[z], tau[z])"},
    {" dbetabin ", "JAGS's mix module",
     "draw p ~ dbeta(a, b), and then y ~ dbin(p, n); a .gm file has beta_binomial(n, a, b)"},
    {" dscaled.gamma ", "JAGS's glm module",
     "write sigma ~ dt(0, 1 / s^2, df) T(0, ), and tau <- 1 / sigma^2"},
    {" dscaled.wishart ", "JAGS's glm module",
     "draw a[k] ~ dgamma(0.5, 1 / s[k]^2), and then dwish with the diagonal 2 * df * a[k]"},
    {" dordered.logit dordered.probit ", "JAGS's glm module",
     "write dcat(p[]), with p[k] the differences of ilogit(cut[k] - mu) or of phi"},
    {" dmstate mexp ", "JAGS's msm module", NULL},
    {" dwiener dlogwiener ", "JAGS's wiener module", NULL},
    {" car.normal car.l1 car.proper mv.car ", "WinBUGS",
     "in a .gm file, add the field's density to the joint block, as in log_density += "
     "-tau / 2 * sum((x[from] - x[to])^2) + (N - 1) / 2 * log(tau)"},
    {" spatial.exp spatial.disc spatial.pred spatial.unipred ", "WinBUGS",
     "fill in the covariance matrix, and write dmnorm.vcov(mu[], Sigma[, ])"},
    {" dflat ", "WinBUGS",
     "write a wide dunif or dnorm; in a .gm file a var with no line in the joint block is flat"},
    {" dloglik dgeneric ", "OpenBUGS",
     "write zeros[i] ~ dpois(C - loglik[i]); in a .gm file, log_density += loglik"},
    {" cut ", "WinBUGS",
     "in a .gm file, write the conditional of the cut node without the terms that it is not to "
     "see"},
    {" ranked ", "WinBUGS", "sort the vector, s <- sort(v[]), and read s[k]"},
    {" inprod2 ", "OpenBUGS", "write inprod"},
    {" cumulative density deviance post.p.value prior.p.value replicate.post ", "OpenBUGS",
     "write pnorm(x, mu, tau), dnorm(x, mu, tau), logdensity.norm(x, mu, tau) or their like"},
    {" eigen.vals integral solution ode gammap ", "OpenBUGS", NULL},
};

static bool is_listed(const char *names, const char *name)
{
    const size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

/* For "norm"; or NULL. */
static const struct gm_bugs_law *law_named(const char *stem)
{
    for (size_t i = 0; i < GM_COUNT(laws); i++)
        if (is_listed(laws[i].names, stem))
            return &laws[i];
    return NULL;
}

const struct gm_bugs_law *gm_bugs_law_called(const char *name)
{
    return name[0] == 'd' ? law_named(name + 1) : NULL;
}

static bool gives_int(const struct gm_bugs_law *law)
{
    return law->value == 'n' || law->value == 'w';
}

static int rank_of(char letter)
{
    return letter == 'm' ? 2 : letter == 'v' || letter == 'w';
}

bool gm_is_sum(const char *name)
{
    return is_listed(" dsum sum ", name);
}

bool gm_is_observable(const char *name)
{
    return gm_is_sum(name) || is_listed(" dinterval dround ", name);
}

bool gm_is_int_relation(const struct gm_relation *relation)
{
    const struct gm_bugs_law *law = gm_bugs_law_called(relation->value->name);
    return law ? gives_int(law) : !strcmp(relation->value->name, "dinterval");
}

bool gm_is_int_parameter(const char *called, size_t number)
{
    const struct gm_bugs_law *law = gm_bugs_law_called(called);
    return law && number < strlen(law->parameters) && law->parameters[number] == 'n';
}

bool gm_has_arguments(struct gm_translator *t, const struct gm_node *call, size_t fewest,
                      size_t most, const char *usage)
{
    const size_t count = call->parts.count;
    return (count >= fewest && count <= most) ||
           gm_reject(t->diag, call->span,
                     usage ? gm_format(t->arena, "write %s(%s)", call->name, usage) : NULL,
                     "%s takes %s%zu argument%s, not %zu", call->name,
                     most > fewest ? "at least " : "", fewest, fewest == 1 ? "" : "s", count);
}

void gm_refuse_unknown(struct gm_translator *t, const struct gm_node *call, bool is_drawn,
                       const char *nearest)
{
    for (size_t i = 0; i < GM_COUNT(foreign); i++)
        if (is_listed(foreign[i].names, call->name)) {
            gm_reject(t->diag, call->span, foreign[i].help,
                      "%s belongs to %s, and gmrun does not have it", call->name, foreign[i].owner);
            return;
        }
    const char *help = nearest ? gm_format(t->arena, "did you mean %s?", nearest) : NULL;
    if (!is_drawn && gm_array_named(t, call->name))
        help = "an index stands in square brackets, and a product needs its *";
    gm_reject(t->diag, call->span, help, "BUGS has no %s called %s",
              is_drawn ? "distribution" : "function", call->name);
}

/* With `are_arrays`, a scalar parameter may be an array, as in the argument of a function. */
static struct gm_node *law_node(struct gm_translator *t, const struct gm_bugs_law *law,
                                const char *called, struct gm_phrase *parameters, bool are_arrays)
{
    struct gm_node *nodes[MOST_PARAMETERS];
    const char *role = gm_format(t->arena, "this parameter of %s", called);
    const size_t count = strlen(law->parameters);
    for (size_t i = 0; i < count; i++) {
        if (!are_arrays)
            parameters[i] = gm_phrase_of_rank(t, parameters[i], rank_of(law->parameters[i]), role);
        if (law->parameters[i] == 'n')
            parameters[i] = gm_phrase_as_int(t, parameters[i]);
        if (!(nodes[i] = parameters[i].node))
            return NULL;
    }
    /* Of two ints, a .gm uniform would be over the ints. */
    if (law->support == GM_FROM_FIRST && parameters[0].traits.is_int && parameters[1].traits.is_int)
        for (size_t i = 0; i < count; i++)
            if (nodes[i]->kind == GM_NODE_INT || (i == 1 && nodes[0] == parameters[0].node))
                nodes[i] = gm_phrase_as_real(t, parameters[i]).node;
    return gm_make_form(t, law->form, count, nodes);
}

static struct gm_traits draw_traits(const struct gm_bugs_law *law,
                                    const struct gm_phrase *parameters)
{
    struct gm_traits traits = {.is_int = gives_int(law),
                               .is_smooth = !gives_int(law),
                               .is_random = true,
                               .least = law->support == GM_FROM_ONE,
                               .most = INFINITY};
    if (law->support == GM_ANYWHERE || law->support == GM_FROM_FIRST)
        traits.least = law->support == GM_ANYWHERE ? -INFINITY : parameters[0].traits.least;
    /* A Dirichlet has zeros where its parameter does. */
    if (law->value == 'v' && law->support == GM_FROM_ZERO)
        traits.is_smooth = parameters[0].traits.is_positive;
    traits.is_positive = traits.least > 0 || (traits.least == 0 && traits.is_smooth);
    traits.is_never_zero = traits.is_positive || traits.is_smooth;
    if (is_listed(law->names, "bern") || is_listed(law->names, "beta") ||
        is_listed(law->names, "sample"))
        traits.most = 1;
    return traits;
}

struct gm_phrase gm_translate_law(struct gm_translator *t, const struct gm_relation *relation,
                                  struct gm_node **limit)
{
    const struct gm_node *call = relation->value;
    const struct gm_bugs_law *law = gm_bugs_law_called(call->name);
    if (!law) {
        struct gm_nearest nearest = {.wanted = call->name};
        for (size_t i = 0; i < GM_COUNT(laws); i++)
            gm_nearest_offer(&nearest,
                             gm_format(t->arena, "d%.*s", (int)strcspn(laws[i].names + 1, " "),
                                       laws[i].names + 1));
        gm_refuse_unknown(t, call, true, nearest.best);
        return GM_NO_PHRASE;
    }
    struct gm_phrase parameters[MOST_PARAMETERS] = {0};
    const size_t count = strlen(law->parameters);
    if (!gm_has_arguments(t, call, count, count, law->usage))
        return GM_NO_PHRASE;
    for (size_t i = 0; i < count; i++)
        if (!(parameters[i] = gm_translate(t, call->parts.items[i])).node)
            return GM_NO_PHRASE;
    t->here = call->span;
    struct gm_phrase phrase = {law_node(t, law, call->name, parameters, false),
                               rank_of(law->value),
                               {parameters[0].extent[0], parameters[0].extent[1]},
                               .traits = draw_traits(law, parameters)};
    t->here = relation->span;
    *limit = NULL;
    if (phrase.node && law->limit) {
        const struct gm_phrase *highest = &parameters[law->limit - 1];
        const double length = highest->rank ? gm_node_value(t, highest->extent[0]) : NAN;
        phrase.traits.most = !highest->rank  ? highest->traits.most
                             : isnan(length) ? INFINITY
                                             : length;
        *limit = highest->rank               ? highest->extent[0]
                 : highest->traits.is_random ? NULL
                                             : highest->node;
    }
    return phrase;
}

bool gm_translate_law_function(struct gm_translator *t, const struct gm_node *call,
                               struct gm_phrase *arguments, struct gm_phrase *result)
{
    enum { LOG_DENSITY, DENSITY, PROBABILITY, QUANTILE };
    static const struct {
        const char *prefix, *form;
    } kinds[] = {[LOG_DENSITY] = {"logdensity.", "logpdf(a, b)"},
                 [DENSITY] = {"d", "pdf(a, b)"},
                 [PROBABILITY] = {"p", "cdf(a, b)"},
                 [QUANTILE] = {"q", "quantile(a, b)"}};
    const struct gm_bugs_law *law = NULL;
    size_t kind = 0;
    for (; kind < GM_COUNT(kinds); kind++)
        if (g_str_has_prefix(call->name, kinds[kind].prefix) &&
            (law = law_named(call->name + strlen(kinds[kind].prefix))))
            break;
    if (!law)
        return false;
    const size_t count = strlen(law->parameters) + 1;
    const bool is_density = kind <= DENSITY, is_scalar = !rank_of(law->parameters[0]);
    const char *usage = gm_format(t->arena, "x, %s), or for a random node x ~ d%s(%s", law->usage,
                                  call->name + strlen(kinds[kind].prefix), law->usage);
    if (!gm_has_arguments(t, call, count, count, usage))
        return true;
    if (!is_scalar)
        arguments[0] = gm_phrase_of_rank(t, arguments[0], rank_of(law->value), "this argument");
    struct gm_phrase phrase = gm_phrases_conformed(t, arguments, is_scalar ? count : 1);
    struct gm_node *node =
        phrase.node ? law_node(t, law, call->name, arguments + 1, is_scalar) : NULL;
    if (!node)
        return true;
    if (is_density && gives_int(law))
        arguments[0] = gm_phrase_as_int(t, arguments[0]);
    if (law->support == GM_FROM_FIRST)
        arguments[0] = gm_phrase_as_real(t, arguments[0]);
    phrase.node = GM_FORM(t, kinds[kind].form, arguments[0].node, node);
    phrase.rank = is_scalar ? phrase.rank : 0;
    phrase.traits = gm_traits_of_function(arguments, count);
    phrase.traits.is_int = kind == QUANTILE && gives_int(law);
    phrase.traits.is_wild = kind != PROBABILITY;
    *result = phrase;
    return true;
}
