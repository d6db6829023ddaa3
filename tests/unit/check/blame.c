/* What a check says first, and of which line. */
#include "../trial.h"
#include "cases.h"

#include <glib.h>
#include <string.h>

enum { SEEDS = 8 };

/* Seed 0 is the thorough check. */
static char *said_of(const char *text, uint64_t seed, enum gm_verdict verdict)
{
    struct trial *trial = trial_new("m.gm", text, NULL);
    ck_assert_msg(trial->plan, "%s", trial->said);
    ck_assert_msg(trial_check(trial, seed, seed == 0) == verdict, "seed %d:\n%s\n%s", (int)seed,
                  text, trial->said);
    char *said = g_strdup(trial->said);
    trial_free(trial);
    return said;
}

static void assert_refused(const char *text, int line, const char *says)
{
    g_autofree char *start = g_strdup_printf("m.gm:%d:1: error: ", line);
    for (uint64_t seed = 0; seed <= SEEDS; seed++) {
        g_autofree char *said = said_of(text, seed, GM_CHECK_FAILED);
        ck_assert_msg(g_str_has_prefix(said, start) && strstr(said, says), "seed %d:\n%s\n%s",
                      (int)seed, text, said);
    }
}

/* Each field is one line. */
static const struct {
    const char *declarations, *right, *wrong, *joint, *says;
} slips[] = {
    {"data real y[3] = [2.1, 3.4, 1.7] var real mu = 0, tau = 1",
     "mu ~ normal(tau * sum(y) / (3 * tau + 1), prec = 3 * tau + 1)",
     "tau ~ gamma(1 + 3 / 2, rate = 1 + sum((y - mu)^2))",
     "y[i] ~ normal(mu, prec = tau) mu ~ normal(0, sd = 1) tau ~ gamma(1, rate = 1)",
     "the term of 'rate' that reads variables is half as large"},
    /* One element in the middle. */
    {"var real mu = 0, x[3] = 0", "mu ~ normal(mean(x), prec = 3)",
     "x[i] ~ normal(if i == 2 then mu / 2 else mu, sd = 1)", "x[i] ~ normal(mu, sd = 1)",
     "of x[2] disagrees with the joint"},
    /* Wrong at only some values of the other. */
    {"var int k in 0:1 = 0 var real x = 0", "k ~ bernoulli(logit = x - 0.5)",
     "x ~ normal(2 * k, sd = 1)", "k ~ bernoulli(0.5) x ~ normal(k, sd = 1)",
     "of x disagrees with the joint"},
    /* The full conditional of what a reduced one leaves out. */
    {"var real x = 0, y = 0 schedule s { block(x, y) }", "x without y ~ normal(0, sd = 1)",
     "y ~ normal(x, sd = 2)", "x ~ normal(0, sd = 1) y ~ normal(x, sd = 1)",
     "of y disagrees with the joint"},
    /* The reduced one itself. */
    {"var real x = 0, y = 0 schedule s { block(x, y) }", "y ~ normal(x, sd = 1)",
     "x without y ~ normal(0, sd = 2)", "x ~ normal(0, sd = 1) y ~ normal(x, sd = 1)",
     "of x disagrees with the joint"},
    /* A point, which has no move of its own. */
    {"var int k in 0:1 = 1 var real b = 0 schedule s { block(k, b) }",
     "k without b ~ bernoulli(0.9)", "b ~ if k then normal(0, sd = 1) else point(1)",
     "k ~ bernoulli(0.9) b ~ if k then normal(0, sd = 1) else point(0)",
     "of b disagrees with the joint"},
    /* The chain never comes back to a possible state. */
    {"var real mu = 0, z[2] = 1", "mu ~ normal(sum(z) / 3, prec = 3)",
     "z[i] ~ normal(mu, sd = 1) within(-inf, 0)",
     "mu ~ normal(0, sd = 1) z[i] ~ normal(mu, sd = 1) log_density += if min(z) > 0 then 0 else "
     "-inf",
     "disagrees with the joint"},
    /* Narrower than the joint. */
    {"var int a in 1:3 = 1, b in 1:3 = 1", "a ~ uniform(1, 3)", "b ~ uniform(1, a)",
     "a ~ uniform(1, 3) b ~ uniform(1, 3)", "joint"},
};

START_TEST(the_joint_blames_the_wrong_line_in_either_order)
{
    const char *first = slips[_i].right, *second = slips[_i].wrong;
    for (int swaps = 0; swaps <= 1; swaps++) {
        g_autofree char *text =
            g_strdup_printf("%s\n%s\n%s\njoint { %s }\n", slips[_i].declarations,
                            swaps ? second : first, swaps ? first : second, slips[_i].joint);
        assert_refused(text, swaps ? 2 : 3, slips[_i].says);
    }
}

#define STANDARD "\njoint { x ~ normal(0, sd = 1) }\n"
#define CYCLE "var int k in 1:3 = 1\nk | k ~ if k == 3 then point(1) else k + bernoulli(0.5)\n"

static const struct {
    const char *text, *says;
} refusals[] = {
    {"var real b[2] = 0, s = 1\nb[j] | b[j], s ~ normal(5, sd = s)\ns ~ point(1)\n"
     "joint { b ~ normal(0, sd = s) }",
     "must be the full conditional"},
    {"var real x = 0\nx | x ~ density(log = -x^2)" STANDARD, "transition of x disagrees"},
    /* Their stationary laws are normal(0, var = 4 / 3) and normal(2, var = 1). */
    {"var real x = 0\nx | x ~ normal(x / 2, sd = 1)" STANDARD, "not leave the joint invariant"},
    {"var real x = 0\nx | x ~ normal(x / 2 + 1, var = 0.75)" STANDARD, "invariant"},
    {CYCLE "joint { k ~ uniform(1, 3) }", "not leave the joint invariant"},
    {"var real x = 1\nx | x ~ normal(-9 - abs(x) / 2, sd = 1)\njoint { x ~ gamma(2, rate = 1) }",
     "but the joint does not"},

    {"var real e = 0, x[8] = 0\nx[t] ~ point(if t == 1 then e else x[t - 1])\n"
     "e ~ normal(0, sd = 1)",
     "write 'x[t] | x[t], e ~ ...'"},
    {"var real e = 0, x[8] = 0\nx[t in 2:8] ~ point(x[t - 1])\nx[1] ~ point(e)\n"
     "e ~ normal(0, sd = 1)",
     "'x[t in 2:8] | x[t] ~ ...', which goes in index order\n"
     "  help: on line 3 write 'x[1] | x[1], e ~ ...'"},
    {"var real x[8] = 0\nx[t] ~ normal(if t == 1 then 0 else x[t - 1], sd = 1)",
     "as in forward sampling, write 'x[t] | x[t] ~ ...'"},
    {"var real x[400] = 0\nx[t] ~ normal(sum(x[s] for s in 1:t - 1) / t, sd = 1)",
     "write 'x[t] | x[t] ~ ...'"},
    {"var real x[8] = 0, y[8] = 0\nx[t] ~ point(if t == 1 then y[8] else x[t - 1])\n"
     "y[t] ~ normal(if t == 1 then x[8] / 2 else y[t - 1], sd = 1)",
     "write 'y[t] | y[t], x ~ ...'"},
    {"var real e = 0, x[8] = 0\nx[t] ~ point(if t == 8 then e else x[t + 1])\n"
     "e | e ~ normal(e / 2, sd = 1)",
     "so that each element reads only earlier ones"},
};

START_TEST(a_wrong_transition_or_a_recursion_is_refused)
{
    assert_refused(refusals[_i].text, 2, refusals[_i].says);
}

/* Right models, and the note that each gets, if any. */
static const struct {
    const char *text, *note;
} right[] = {
    {"var real x = 0\nx | x ~ normal(0, sd = 1)" STANDARD, NULL},
    {"var real x = 0\nx | x ~ normal(-0.6 * x, sd = 0.8)" STANDARD, NULL},
    /* Not reversible. Equal flows around the cycle give it these weights. */
    {CYCLE "joint { k ~ categorical([2, 2, 1]) }", NULL},
    {"var real x = 0, s = 1\nx ~ normal(0, sd = s)\ns ~ point(1)\n", NULL},
    {"data int N = 60\nvar real m = 0, z[N] = 0\nm ~ normal(z[30] / 2, prec = 2)\n"
     "z[i] ~ if i == 30 then normal(m, sd = 1) else point(0)\n"
     "joint { m ~ normal(0, sd = 1) z[30] ~ normal(m, sd = 1) }",
     NULL},

    {"var real x = 1\nx | x ~ point(-x)" STANDARD, "untested: a step of it has no density"},
    /* A drift around a circle. */
    {"var real x = 0.1\n"
     "x | x ~ if x < 1 then uniform(1, 2) else if x < 2 then uniform(2, 3) else uniform(0, 1)\n"
     "joint { x ~ uniform(0, 3) }",
     "untested: it is not reversible"},
    {"var real x[4] = 0\nx[t] | x[t] ~ normal(if t == 1 then 0 else x[t - 1], sd = 1)\n"
     "joint { x[t] ~ normal(if t == 1 then 0 else x[t - 1], sd = 1) }",
     "untested: taken alone"},
    /* Metropolis, with its proposal as a variable. */
    {"data real w[3] = [1, 2, 4]\nvar int k in 1:3 = 1, p in 1:3 = 1\np ~ uniform(1, 3)\n"
     "k | k, p ~ categorical([(v == p) * w[p] + (v == k) * w[k] for v in 1:3])\n"
     "joint { k ~ categorical(w) p ~ uniform(1, 3) }",
     "untested: taken alone"},
    {"var real x = 0, y = 0\nx ~ point(y)\ny ~ point(x)\n", "untested: there was no other value"},
    {"var real x = 0\nx ~ point(1)" STANDARD, "untested: there was no other value"},
    {"var real x = 0\nx ~ normal(0, sd = 1)\njoint { log_density += sqrt(-1 - x^2) }",
     "untested: a log density was not a finite number"},
};

START_TEST(only_what_is_untested_is_named)
{
    for (uint64_t seed = 0; seed <= SEEDS; seed++) {
        g_autofree char *said = said_of(right[_i].text, seed, GM_CHECK_PASSED);
        if (right[_i].note)
            ck_assert_msg(strstr(said, right[_i].note) && !strstr(said, "no fault found"),
                          "seed %d: %s", (int)seed, said);
        else
            ck_assert_msg(seed == 0 || !*said, "seed %d: %s", (int)seed, said);
    }
}

TCase *blame_case(void)
{
    TCase *tests = tcase_create("blame");
    tcase_add_loop_test(tests, the_joint_blames_the_wrong_line_in_either_order, 0, GM_COUNT(slips));
    tcase_add_loop_test(tests, a_wrong_transition_or_a_recursion_is_refused, 0, GM_COUNT(refusals));
    tcase_add_loop_test(tests, only_what_is_untested_is_named, 0, GM_COUNT(right));
    return tests;
}
