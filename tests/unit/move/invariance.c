/* Geweke's (2004) test on seeded random models. A sweep draws the data given the parameters, and
 * moves the parameters by a Hamiltonian step. If that leaves the joint unchanged, each parameter
 * keeps its prior, so its distribution function given its parents is uniform. */
#include "suite.h"

#include "chain/sweeper.h"
#include "move/trajectory.h"
#include "optimise/evaluate.h"

#include <glib.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { NODES = 5, SEEDS = 10, PLAIN_SEEDS = 6, BURNIN = 250, BATCHES = 40, BATCH = 75 };

/* In each, L is a real and P a positive number, either of which may read an earlier node. */
static const char *const laws[] = {
    "normal(L, sd = P)",
    "normal(L, prec = P)",
    "normal(L, var = P)",
    "normal(L, sd = P) within(0, inf)",
    "normal(L, sd = 2) within(-inf, 1)",
    "normal(L, sd = 2) within(-1, 3)",
    "gamma(2 + P, rate = P)",
    "beta(1 + P, 1 + P)",
    "uniform(-P, 1 + P)",
    "lognormal(L / 2, sd = 0.5)",
    "pareto(3, min = P)",
    "L - 2 * exponential(rate = P)",
    "student_t(6, L, scale = P)",
    "logistic(L, scale = P)",
};

/* Lines for ints z that the step sums out: independent, a chain, and a star with a barred value. */
static const char *const latent_lines[] = {
    "z[i] ~ categorical(log = [0, 2 * tanh(x0[i]), -tanh(x1[1])])",
    "z[1] ~ categorical([1, 2, 1])\n"
    "z[i] ~ categorical(log = [2 * tanh(x0[1]) * (k == z[i - 1]) for k in 1:3]) for i in 2:N",
    "z[1] ~ categorical(log = [0, tanh(x1[1]), 1])\n"
    "z[i] ~ categorical([(k != z[1]) * exp(k * tanh(x0[i])) for k in 1:3]) for i in 2:N",
};

static size_t pick(GRand *random, size_t count)
{
    return (size_t)g_rand_int_range(random, 0, (gint32)count);
}

static char *law_of(GRand *random, int node)
{
    GString *law = g_string_new("");
    for (const char *c = laws[pick(random, GM_COUNT(laws))]; *c; c++) {
        if (*c != 'L' && *c != 'P')
            g_string_append_c(law, *c);
        else if (node == 0)
            g_string_append(law, "1.5");
        else
            g_string_append_printf(law, *c == 'L' ? "tanh(x%zu[%s])" : "exp(tanh(x%zu[%s]))",
                                   pick(random, (size_t)node), pick(random, 2) ? "i" : "1");
    }
    return g_string_free(law, FALSE);
}

/* Odd seeds have so many elements that the metric is not dense. The conditionals of the x are never
 * run but to find a start. */
static char *model_of(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) joint = g_string_new("");
    GString *text = g_string_new("");
    const int size = seed % 2 ? 12 : 2;
    const bool has_ints = seed >= PLAIN_SEEDS;
    const char *weight = has_ints ? "(z[i] - 1.5) * " : "";
    if (has_ints) {
        g_string_append_printf(text, "data int N = %d\nvar int z[N] in 1:3\n", size);
        g_string_append_printf(joint, "%s\n", latent_lines[seed % GM_COUNT(latent_lines)]);
    }
    for (int k = 0; k < NODES; k++) {
        g_autofree char *law = law_of(random, k);
        g_string_append_printf(text,
                               "var real x%d[%d] ~ normal(0, sd = 1)\n"
                               "x%d[i] ~ %s\n"
                               "var real y%d[%d] = 0\n"
                               "y%d[i] ~ normal(%stanh(x%d[i]), sd = 1)\n"
                               "let u%d[i] = cdf(x%d[i], %s) for i in 1:%d\n",
                               k, size, k, law, k, size, k, weight, k, k, k, law, size);
        g_string_append_printf(joint, "x%d[i] ~ %s\ny%d[i] ~ normal(%stanh(x%d[i]), sd = 1)\n", k,
                               law, k, weight, k);
    }
    g_string_append_printf(
        text,
        "joint {\n%s}\n"
        "schedule start { x0, x1, x2, x3, x4, y0, y1, y2, y3, y4%s }\n"
        "schedule test { y0, y1, y2, y3, y4, %shamiltonian(x0, x1, x2, x3, x4)%s }\n"
        "monitor u0, u1, u2, u3, u4\n",
        joint->str, has_ints ? ", z" : "", has_ints ? "collapse(z), " : "",
        has_ints ? ", block(z)" : "");
    return g_string_free(text, FALSE);
}

/* For each node, the sums of u - 1/2 and of (u - 1/2)^2 - 1/12. */
static const struct gm_expr *gaps_of(const struct gm_model *model)
{
    struct gm_ir *ir = model->ir;
    const struct gm_expr *gaps[2 * NODES];
    for (size_t k = 0; k < NODES; k++) {
        const struct gm_place *place = &model->monitors.items[k].place;
        const struct gm_expr *gap = gm_sub(ir, gm_place_load(ir, place), gm_real(ir, 0.5));
        gaps[2 * k] = gm_reduce_over(ir, GM_SUM, &place->slice, gap);
        gaps[2 * k + 1] = gm_reduce_over(ir, GM_SUM, &place->slice,
                                         gm_sub(ir, gm_mul(ir, gap, gap), gm_real(ir, 1.0 / 12)));
    }
    return gm_join(ir, 2 * NODES, gaps);
}

/* With 120 t statistics of 39 degrees of freedom, one passes 5 with a chance of 0.1%. */
START_TEST(a_step_leaves_the_joint_unchanged)
{
    /* The last runs take small models again, with independence proposals however poor. */
    const bool is_independent = _i >= SEEDS;
    g_autofree char *text = model_of((guint32)(is_independent ? 2 * (_i - SEEDS) : _i));
    struct trial *trial = trial_new("random.gm", text, NULL);
    ck_assert_msg(trial->plan, "%s\n%s", trial->said, text);
    const struct gm_model *model = trial->model;
    const struct gm_schedule *schedule =
        gm_schedule_build(model, &(struct gm_schedule_request){.schedule = "test"}, &trial->diag);
    fflush(trial->diag.out);
    ck_assert_msg(schedule, "%s", trial->said);
    struct gm_machine *machine = gm_machine_new(model->ir, 1, 1);
    struct gm_sweeper *forward = gm_sweeper_new(trial->plan, machine);
    struct gm_sweeper *sweeper = gm_sweeper_new(gm_sweep_plan_new(model, schedule), machine);
    struct gm_query *gaps = gm_query_new(machine, &(struct gm_loop){0}, gaps_of(model));
    gm_sweeper_seed(forward, &(uint64_t){(uint64_t)_i});
    ck_assert(!gm_sweeper_start(forward) && !gm_sweeper_sweep(forward, 1));
    gm_machine_tune(machine, true);
    ck_assert(!gm_sweeper_sweep(sweeper, BURNIN));
    gm_machine_tune(machine, false);
    if (is_independent) {
        const struct gm_array *leaps = schedule->origins.items[NODES].hamiltonian->leaps;
        gm_machine_set(machine, model->ir->arrays.items[leaps->body->variables.id[0]], 0,
                       GM_INDEPENDENCE_RATE, 1);
    }

    double means[2 * NODES][BATCHES] = {{0}};
    for (size_t sweep = 0; sweep < (size_t)BATCHES * BATCH; sweep++) {
        if (gm_sweeper_sweep(sweeper, 1))
            ck_abort_msg("a fault in sweep %zu", sweep);
        const double *values = gm_query_run(gaps, 0);
        for (size_t i = 0; i < GM_COUNT(means); i++)
            means[i][sweep / BATCH] += values[i] / BATCH;
    }
    for (size_t i = 0; i < GM_COUNT(means); i++) {
        const double mean = gsl_stats_mean(means[i], 1, BATCHES);
        const double error = gsl_stats_sd(means[i], 1, BATCHES) / sqrt(BATCHES);
        /* A chain that hardly moves would pass by its large error. */
        ck_assert_msg(fabs(mean) < 5 * error && error < 0.1, "moment %zu of x%zu: %g ± %g\n%s",
                      i % 2 + 1, i / 2, mean, error, text);
    }
    gm_machine_free(machine);
    trial_free(trial);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("move");
    TCase *tests = tcase_create("invariance");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, a_step_leaves_the_joint_unchanged, 0, SEEDS + 2);
    suite_add_tcase(suite, gradient_tests());
    suite_add_tcase(suite, tests);
    return suite;
}
