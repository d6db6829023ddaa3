/* A fault of the optimiser is stood in for by a datum that changes once the plans are made: the
 * optimised code has taken in its old values, and the interpreter reads the new. */
#include "audit/audit.h"
#include "cases.h"
#include "model/build.h"

#include <string.h>

static const struct {
    const char *statements, *blamed;
    bool is_random_scan;
} models[] = {
    {"x ~ normal(sum(y[i] - u[1] for i in 1:40), sd = 1)  u[i] ~ point(0.0)", "for x its", false},
    {"x ~ gamma(sum(y), rate = 1) + 1  u[i] ~ point(0.0)", "draw of x", false},
    {"x ~ point(0.0)  u[i] ~ normal(sqrt(y[i]), sd = 1)", "for u[", false},
    {"x ~ point(0.0)  u[i] ~ normal(sum(y) * y[i], sd = 1)", "for u[", true},
    {"x ~ density(log = -(x - sum(y))^2)  u[i] ~ point(0.0)", "draw of x", false},
    {"x ~ point(0.0)  u ~ mvnormal(sqrt(y), cov = identity(40))", "draw of u[", false},
    {"x ~ point(0.0)  u[i] ~ point(0.0)  let k ~ categorical(sqrt(y))  monitor k", "of k", false},
    {"x ~ normal(0, sd = 1)  u[i] ~ point(0.0)  let s = sum((y - x)^2)  monitor s", "for s", false},
};

START_TEST(a_difference_stops_the_run_and_names_its_element)
{
    const char *text =
        gm_format(arena, "data real y[40] = [i / 3 for i in 1:40]  var real x = 1, u[40] = 0\n%s",
                  models[_i].statements);
    const struct gm_source source = {"m.gm", text, .length = strlen(text)};
    const struct gm_model *model =
        gm_model_build(arena, &source, &(struct gm_model_inputs){0}, &diag);
    ck_assert_ptr_nonnull(model);
    const struct gm_schedule_request request = {.is_random_scan = models[_i].is_random_scan};
    const struct gm_schedule *schedule = gm_schedule_build(model, &request, &diag);
    struct gm_monitors monitors = {0};
    ck_assert(schedule && gm_schedule_monitors(model, schedule, NULL, &diag, &monitors));
    const struct gm_recording *recording = gm_recording_new(model, &monitors, false);
    const struct gm_sweep_plan *plan = gm_sweep_plan_new(model, schedule);
    const struct gm_sampling sampling = {
        .seed = 1, .chains = 4, .draws = 1000, .thin = 1, .threads = 1};
    ck_assert(gm_passes_audit(plan, recording, &sampling, &diag));

    const struct gm_array *y = model->data.items[0].array;
    for (size_t i = 0; i < y->size; i++)
        ((double *)y->values)[i] *= 1 + 1e-5;
    ck_assert(!gm_passes_audit(plan, recording, &sampling, &diag));
    ck_assert(was_told("gmrun has a fault of its own"));
    ck_assert(was_told(models[_i].blamed));
}

TCase *audit_cases(void)
{
    TCase *cases = cases_in_scratch("audit");
    tcase_add_loop_test(cases, a_difference_stops_the_run_and_names_its_element, 0,
                        GM_COUNT(models));
    return cases;
}
