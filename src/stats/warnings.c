#include "stats/warnings.h"

#include "base/number.h"

#include <glib.h>
#include <math.h>

enum { ESS_FOR_A_CHAIN = 100, MOST_NAMES = 5 };

/* Thinned draws may be so few that, among many elements, some cross those limits by chance. So the
 * limit of R-hat is raised to what independent draws exceed in one summary in RARITY; and below
 * AMPLE_LENGTH draws a chain, that of the ESS is lowered to one in DRAWS_FOR_AN_ESS. */
enum { RARITY = 1000, AMPLE_LENGTH = 3 * ESS_FOR_A_CHAIN, DRAWS_FOR_AN_ESS = 8 };

/* For independent draws in k + 1 pieces of n, R-hat^2 is 1 + (X / k - 1) / n with X chi-squared,
 * which exceeds k + 2 sqrt(k t) + 2 t with a chance below exp(-t) (Laurent and Massart, 2000). */
static double rhat_limit(const struct gm_summary *summary)
{
    if (summary->stride == 1)
        return GM_RHAT_LIMIT;
    const double k = 2 * (double)summary->drawn.chains - 1;
    const double n = (double)gm_divide_up(summary->drawn.draws, summary->stride) / 2;
    const double t = log(2.0 * RARITY * (double)summary->count);
    return fmax(GM_RHAT_LIMIT, sqrt(1 + 2 * (sqrt(k * t) + t) / (k * n)));
}

static double ess_limit(const struct gm_summary *summary)
{
    const size_t length = gm_divide_up(summary->drawn.draws, summary->stride);
    const bool is_ample = summary->stride == 1 || length >= AMPLE_LENGTH;
    return (double)summary->drawn.chains *
           (is_ample ? ESS_FOR_A_CHAIN : (double)length / DRAWS_FOR_AN_ESS);
}

/* Each of these measures one kind of trouble, and is above 1 where it deserves a warning. */
typedef double measure(const struct gm_summary *summary, const struct gm_element_summary *estimate);

/* The indicator of a rare event may never move in one chain, so a good R-hat excuses that. */
static double stillness(const struct gm_summary *summary, const struct gm_element_summary *estimate)
{
    return estimate->is_stuck && !(estimate->rhat <= rhat_limit(summary)) ? INFINITY : 0;
}

static double disagreement(const struct gm_summary *summary,
                           const struct gm_element_summary *estimate)
{
    return (estimate->rhat - 1) / (rhat_limit(summary) - 1);
}

static double scarcity(const struct gm_summary *summary, const struct gm_element_summary *estimate)
{
    /* Chains too short to have an ESS are still too short, unless they are pooled. */
    const size_t draws = summary->drawn.draws;
    const double ess = gm_lesser_ess(estimate);
    if (isnan(ess) && draws > 1 && estimate->sd > 0)
        return ESS_FOR_A_CHAIN / (double)draws;
    return ess_limit(summary) / ess;
}

double gm_trouble(const struct gm_summary *summary, size_t element)
{
    const struct gm_element_summary *estimate = &summary->estimates[element];
    return fmax(fmax(stillness(summary, estimate), disagreement(summary, estimate)),
                scarcity(summary, estimate));
}

/* "a, b and 7 more", worst first, or NULL if no element has the trouble. Free it with g_free(). */
static char *name_troubled(const struct gm_summary *summary, measure *trouble,
                           const struct gm_element_summary **worst)
{
    size_t named[MOST_NAMES + 1], count = 0;
    for (size_t element = 0; element < summary->count; element++) {
        const double own = trouble(summary, &summary->estimates[element]);
        if (!(own > 1))
            continue;
        size_t place = MIN(count, MOST_NAMES);
        for (; place > 0 && trouble(summary, &summary->estimates[named[place - 1]]) < own; place--)
            named[place] = named[place - 1];
        named[place] = element;
        count++;
    }
    if (count == 0)
        return NULL;
    *worst = &summary->estimates[named[0]];
    GString *names = g_string_new(summary->elements[named[0]].name);
    for (size_t i = 1; i < MIN(count, MOST_NAMES); i++)
        g_string_append_printf(names, "%s%s", i + 1 < count ? ", " : " and ",
                               summary->elements[named[i]].name);
    if (count > MOST_NAMES)
        g_string_append_printf(names, " and %zu more", count - MOST_NAMES);
    return g_string_free(names, FALSE);
}

void gm_summary_warn(const struct gm_summary *summary, struct gm_diag *diag)
{
    const struct gm_element_summary *worst;
    g_autofree char *stuck = name_troubled(summary, stillness, &worst);
    if (stuck) {
        gm_warning(diag, GM_NOWHERE, "a chain is stuck at one value of %s, and others differ",
                   stuck);
        gm_help(diag, "the sweep may not reach every state: --block the variables that hold each "
                      "other in place");
    }
    g_autofree char *apart = name_troubled(summary, disagreement, &worst);
    if (apart) {
        gm_warning(diag, GM_NOWHERE, "the chains disagree: R-hat is above %g (up to %.4g) for %s",
                   GM_RHAT_LIMIT, worst->rhat, apart);
        gm_help(diag, "try a longer --burnin and more --draws; if it stays, look for several modes "
                      "or an improper distribution");
    }
    g_autofree char *scarce = name_troubled(summary, scarcity, &worst);
    if (scarce) {
        gm_warning(diag, GM_NOWHERE, "the ESS is below %d a chain for %s", ESS_FOR_A_CHAIN, scarce);
        gm_help(diag, "try more --draws, or --until-ess");
    }
    if ((apart || scarce) && summary->stride > 1)
        gm_help(diag,
                "this rests on 1 draw in %zu: with fewer elements in --monitor, more are kept",
                summary->stride);
}
