#include "fixture.h"
#include "optimise/evaluate.h"
#include "schedule/schedule.h"

#include <glib.h>
#include <math.h>

static const struct gm_schedule *built(const struct gm_model *model,
                                       struct gm_schedule_request request)
{
    const struct gm_schedule *schedule =
        gm_schedule_build(model, &request, &(struct gm_diag){.out = stderr});
    ck_assert_ptr_nonnull(schedule);
    return schedule;
}

static const char hierarchy[] = "var real theta[20] = 0, mu = 0, tau = 1\n"
                                "theta[j] ~ normal(tau * mu / (1 + tau), prec = 1 + tau)\n"
                                "mu ~ normal(mean(theta), prec = 20 * tau)\n"
                                "tau ~ gamma(11, rate = 1 + sum((theta - mu)^2) / 2)\n";

static const struct {
    const char *block, *collapse, *text;
} options[] = {
    {NULL, NULL, "theta, mu, tau"},
    {"mu, theta", NULL, "block(mu, theta), tau"},
    {"theta[j]", NULL, "block(theta[j]), mu, tau"},
    {"theta[1], mu", NULL, "block(theta[1], mu), theta, tau"},
    {NULL, "theta", "collapse(theta), mu, theta, tau"},
};

START_TEST(options_write_a_schedule)
{
    const char *block = options[_i].block, *collapse = options[_i].collapse;
    const struct gm_schedule_request request = {.blocks = {&block, block != NULL, 1},
                                                .collapses = {&collapse, collapse != NULL, 1}};
    ck_assert_str_eq(built(model_of(hierarchy), request)->text, options[_i].text);
}
END_TEST

START_TEST(a_block_is_one_pick_of_a_random_scan)
{
    const struct gm_schedule *schedule =
        built(model_of(hierarchy), (struct gm_schedule_request){.schedule = "block(theta), mu, tau",
                                                                .is_random_scan = true});
    ck_assert_uint_eq(schedule->steps.count, 3);
    ck_assert_uint_eq(gm_loop_size(&schedule->steps.items->loop), 1);
    ck_assert_uint_eq(schedule->steps.items->updates.count, 20);
}
END_TEST

enum { SIZE = 24 };

/* x[i] and x[j] pull on each other where `linked` holds; `pairs` counts both ways. */
static const struct {
    const char *linked, *source;
    int pairs;
} shapes[] = {
    {"abs(i - j) == 12", "derived: Gaussian, block-diagonal", 24},
    {"abs(i - j) == 1", "derived: Gaussian, tridiagonal", 2 * 23},
    {"i != j and abs(i - j) <= 2", "derived: Gaussian, banded", 2 * (23 + 22)},
    {"(i == 1) != (j == 1)", "derived: Gaussian, arrow-shaped", 2 * 23},
    {"abs(i - j) == 1 or abs(i - j) == 23", "derived: Gaussian, sparse", 2 * 24},
    {"i != j", "derived: Gaussian, dense", 24 * 23},
};

/* Q is 30 I less the links, and h is 1. */
static const struct gm_model *field(const char *linked)
{
    g_autofree char *text =
        g_strdup_printf("var real x[%d] = 0\n"
                        "x[i] ~ normal((1 + sum(x[j] for j in 1:%d if %s)) / 30, prec = 30)\n",
                        SIZE, SIZE, linked);
    return model_of(text);
}

START_TEST(a_precision_is_factorised_as_what_it_is)
{
    const struct gm_schedule *schedule =
        built(field(shapes[_i].linked), (struct gm_schedule_request){.schedule = "block(x)"});
    ck_assert_uint_eq(schedule->steps.count, 1);
    ck_assert_str_eq(schedule->origins.items->source, shapes[_i].source);
}
END_TEST

/* All but the first, whose groups only a guard can show. */
START_TEST(zeros_in_data_give_the_same_pattern)
{
    g_autofree char *text = g_strdup_printf(
        "data int N = %d\ndata real W[N, N] = [%s for i in 1:N, j in 1:N]\nvar real x[N] = 0\n"
        "x[i] ~ normal((1 + dot(W[i, :], x)) / 30, prec = 30)\n",
        SIZE, shapes[_i].linked);
    const struct gm_schedule *schedule =
        built(model_of(text), (struct gm_schedule_request){.schedule = "block(x)"});
    ck_assert_str_eq(schedule->origins.items->source, shapes[_i].source);
}
END_TEST

/* Of all the model's first variable, with `value` in each element. */
static double joint_log_density(const struct gm_model *model, double value)
{
    const struct gm_array *array = model->variables.items->array;
    struct gm_place whole = gm_place_whole(model->ir, array);
    const struct gm_joint_draw *joint = gm_derive_joint(model, &(struct gm_places){&whole, 1, 1});
    ck_assert_ptr_nonnull(joint);
    struct gm_machine *machine = gm_machine_new(model->ir, 1, 1);
    struct gm_query *query = gm_query_new(machine, &(struct gm_loop){0}, joint->log_density);
    for (size_t e = 0; e < array->size; e++)
        gm_machine_set(machine, array, 0, e, value);
    const double log_density = *gm_query_run(query, 0);
    gm_machine_free(machine);
    return log_density;
}

START_TEST(a_gaussian_density_changes_by_its_quadratic_form)
{
    const struct gm_model *model = field(shapes[_i].linked);
    ck_assert_double_eq_tol(joint_log_density(model, 1) - joint_log_density(model, 0),
                            SIZE - (30 * SIZE - shapes[_i].pairs) / 2.0, 1e-9);
}
END_TEST

/* A random walk from 0, which at 0 has taken steps of 0. */
START_TEST(a_gaussian_density_is_normalised)
{
    g_autofree char *text =
        g_strdup_printf("data int T = %d\nvar real x[T] = 0\n"
                        "let before[t in 1:T] = if t > 1 then x[t - 1] else 0\n"
                        "x[t] ~ if t < T then normal((before[t] + x[t + 1]) / 2, var = 2)\n"
                        "       else normal(before[t], sd = 2)\n",
                        _i);
    ck_assert_double_eq_tol(joint_log_density(model_of(text), 0), -_i * log(8 * M_PI) / 2, 1e-9);
}
END_TEST

START_TEST(a_finite_density_is_normalised)
{
    const struct gm_model *model = model_of("var int s[2] in 0:1 = 0\n"
                                            "s[i] ~ bernoulli(logit = s[3 - i])\n");
    ck_assert_double_eq_tol(joint_log_density(model, 1), 1 - log(3 + M_E), 1e-12);
}
END_TEST

TCase *steps_tests(void)
{
    TCase *tests = tcase_create("steps");
    tcase_add_loop_test(tests, options_write_a_schedule, 0, GM_COUNT(options));
    tcase_add_test(tests, a_block_is_one_pick_of_a_random_scan);
    tcase_add_loop_test(tests, a_precision_is_factorised_as_what_it_is, 0, GM_COUNT(shapes));
    tcase_add_loop_test(tests, zeros_in_data_give_the_same_pattern, 1, GM_COUNT(shapes));
    tcase_add_loop_test(tests, a_gaussian_density_changes_by_its_quadratic_form, 0,
                        GM_COUNT(shapes));
    tcase_add_loop_test(tests, a_gaussian_density_is_normalised, 2, 8);
    tcase_add_test(tests, a_finite_density_is_normalised);
    return tests;
}
