#include "cases.h"

#include "chain/manifest.h"
#include "model/build.h"

#include <math.h>
#include <string.h>

enum { EPOCH = 10, STATE_SIZE = 6 };

/* Its state is a[2], b, the hidden "twice a"[2], and the width of b's slice step. */
static const struct gm_sweep_plan *plan_with_hidden_variable(void)
{
    static const char text[] = "var real a[2] = 0\n"
                               "var real b = 1\n"
                               "a[i] ~ normal(0, sd = 1)\n"
                               "b ~ density(log = -b^2)\n";
    const struct gm_source source = {"model.gm", text, .length = strlen(text)};
    const struct gm_model *built = gm_model_build(
        arena, GM_COPY(arena, struct gm_source, &source, 1), &(struct gm_model_inputs){0}, &diag);
    ck_assert_ptr_nonnull(built);
    struct gm_model *model = GM_COPY(arena, struct gm_model, built, 1);
    struct gm_ir *ir = model->ir;
    const struct gm_array *a = model->variables.items[0].array;
    struct gm_update update = {.target = gm_place_whole(ir, a)};
    struct gm_step step = {.loop = update.target.slice};
    update.value = gm_binary(ir, GM_MUL, gm_real(ir, 2), gm_place_load(ir, &update.target));
    update.target.array = gm_array_new(ir, GM_VARIABLE, "twice a", false, 1, a->extent);
    update.target.slice = (struct gm_loop){0};
    GM_PUSH(arena, &step.updates, update);
    GM_PUSH(arena, &model->starts, step);
    return gm_sweep_plan_new(model,
                             gm_schedule_build(model, &(struct gm_schedule_request){0}, &diag));
}

static struct gm_checkpoint *open_as(struct gm_manifest manifest)
{
    return gm_checkpoint_open(&(struct gm_checkpoint_request){.path = "saved",
                                                              .chains = 1,
                                                              .columns = 1,
                                                              .manifest = manifest,
                                                              .epoch_length = EPOCH},
                              &diag);
}

/* Saves a state under `manifest`, and gives what the plan makes of it, or NULL. */
static const double *upgraded(struct gm_manifest manifest, const double *saved)
{
    struct gm_checkpoint *checkpoint = open_as(manifest);
    ck_assert(gm_checkpoint_add_states(checkpoint, 0, 1, EPOCH, saved));
    ck_assert(gm_checkpoint_close(checkpoint, &diag));

    const struct gm_sweep_plan *plan = plan_with_hidden_variable();
    ck_assert_uint_eq(plan->state_size, STATE_SIZE);
    checkpoint = open_as(gm_manifest_of(plan));
    double *state = GM_NEW(arena, double, STATE_SIZE);
    const struct gm_sampling sampling = {.chains = 1, .draws = 1, .checkpoint = checkpoint};
    const bool has_worked = gm_upgrade_states(plan, &sampling, &diag) &&
                            gm_checkpoint_read_states(checkpoint, 0, 1, state);
    ck_assert(gm_checkpoint_close(checkpoint, &diag));
    return has_worked ? state : NULL;
}

START_TEST(variables_are_found_by_name_and_a_hidden_one_is_0)
{
    const double saved[] = {0.5, 3, 77, 4, 5}, expected[STATE_SIZE] = {4, 5, 3, 0, 0, 0.5};
    const struct gm_manifest manifest = {"other\n1 slice width[1]\n1 b\n1 twice a\n2 a[2]", 5};
    ck_assert_mem_eq(upgraded(manifest, saved), expected, sizeof expected);
}

START_TEST(a_hidden_variable_that_was_saved_is_kept)
{
    const double saved[] = {4, 5, 3, 6, 7}, expected[STATE_SIZE] = {4, 5, 3, 6, 7, 0};
    const struct gm_manifest manifest = {"other\n2 a[2]\n1 b\n2 twice a[2]", 5};
    ck_assert_mem_eq(upgraded(manifest, saved), expected, sizeof expected);
}

START_TEST(a_state_that_does_not_fit_is_refused)
{
    const double saved[] = {4, 5, NAN};
    ck_assert_ptr_null(upgraded((struct gm_manifest){"other\n2 a[1,2]\n1 b", 3}, saved));
    ck_assert_ptr_null(upgraded((struct gm_manifest){"other\n2 a[2]\n1 b", 2}, saved));
    ck_assert(was_told("does not hold the variables") && !was_told("damaged"));
    ck_assert_ptr_null(upgraded((struct gm_manifest){"other\n2 a[2]\n1 b", 3}, saved));
    ck_assert(was_told("damaged"));
}

START_TEST(format_1_has_the_declared_variables_and_then_the_widths)
{
    const struct gm_sweep_plan *plan = plan_with_hidden_variable();
    const size_t whole[] = {0, 2, GM_NOT_SAVED, 3}, bare[] = {0, 2, GM_NOT_SAVED, GM_NOT_SAVED};
    ck_assert_mem_eq(gm_manifest_match(arena, &(struct gm_manifest){NULL, 4}, plan), whole,
                     sizeof whole);
    ck_assert_mem_eq(gm_manifest_match(arena, &(struct gm_manifest){NULL, 5}, plan), bare,
                     sizeof bare);
    ck_assert_ptr_null(gm_manifest_match(arena, &(struct gm_manifest){NULL, 2}, plan));
}

TCase *upgrade_cases(void)
{
    TCase *cases = cases_in_scratch("upgrade");
    tcase_add_test(cases, variables_are_found_by_name_and_a_hidden_one_is_0);
    tcase_add_test(cases, a_hidden_variable_that_was_saved_is_kept);
    tcase_add_test(cases, a_state_that_does_not_fit_is_refused);
    tcase_add_test(cases, format_1_has_the_declared_variables_and_then_the_widths);
    return cases;
}
