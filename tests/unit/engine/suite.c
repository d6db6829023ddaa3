#include "../unit.h"
#include "generate.h"
#include "optimise/colour.h"
#include "optimise/evaluate.h"
#include "optimise/plan.h"
#include "reference.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LANES = 4, SWEEPS = 2, RANDOM_MODELS = 300 };

static const char *const instruction_sets[] = {"baseline", "avx2", "avx512"};
static struct gm_arena *arena;

static void set_up(void)
{
    arena = gm_arena_new();
}

static void tear_down(void)
{
    gm_arena_free(arena);
    unsetenv("GMRUN_KERNELS");
}

static struct reference start_chain(const struct random_model *model, uint64_t chain)
{
    struct reference reference = {.ir = model->ir};
    struct gm_stream stream = gm_stream_seeded(chain);
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_array *variable = model->variables.items[v];
        reference.variables[variable->id] = GM_NEW(arena, double, variable->size);
        fill_at_random(variable, &stream, reference.variables[variable->id]);
    }
    return reference;
}

static void sweep_by_points(const struct random_model *model, const struct gm_plan *plan,
                            struct gm_machine *machine)
{
    for (size_t s = 0; s < model->steps.count; s++) {
        struct gm_code *code = gm_compile(machine, &plan->steps.items[s].tasks, GM_CHAIN_NOISE);
        for (size_t point = 0; point < gm_loop_size(&model->steps.items[s].loop); point++)
            ck_assert_ptr_null(gm_run_at(code, point));
    }
}

/* The machine after the sweeps. Lane l runs chain l. */
static struct gm_machine *run_model(const struct random_model *model, const struct gm_plan *plan,
                                    size_t lanes, bool by_points)
{
    struct gm_machine *machine = gm_machine_new(model->ir, lanes, 1);
    for (size_t lane = 0; lane < lanes; lane++) {
        const struct reference start = start_chain(model, lane);
        for (size_t v = 0; v < model->variables.count; v++)
            gm_machine_write(machine, model->variables.items[v], lane,
                             start.variables[model->variables.items[v]->id]);
    }
    gm_run(gm_compile(machine, &plan->refresh, GM_CHAIN_NOISE), 1);
    for (int sweep = 0; by_points && sweep < SWEEPS; sweep++)
        sweep_by_points(model, plan, machine);
    if (!by_points)
        ck_assert_ptr_null(gm_run(gm_compile(machine, &plan->all, GM_CHAIN_NOISE), SWEEPS));
    return machine;
}

static void expect_close(const struct random_model *model, struct gm_machine *machine, size_t lane,
                         const struct reference *wanted, double tolerance)
{
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_array *variable = model->variables.items[v];
        for (size_t i = 0; i < variable->size; i++) {
            const double got = gm_machine_get(machine, variable, lane, i);
            if (!(fabs(got - wanted->variables[variable->id][i]) <= tolerance))
                ck_abort_msg("variable %zu, element %zu, lane %zu: %.17g, not %.17g", v, i, lane,
                             got, wanted->variables[variable->id][i]);
        }
    }
}

START_TEST(optimised_models_agree_with_a_tree_walk)
{
    const struct random_model model = random_model(arena, (uint64_t)_i);
    struct reference wanted[2];
    for (size_t chain = 0; chain < GM_COUNT(wanted); chain++) {
        wanted[chain] = start_chain(&model, chain);
        for (size_t s = 0; s < SWEEPS * model.steps.count; s++)
            reference_run(&wanted[chain], &model.steps.items[s % model.steps.count]);
    }
    const struct gm_plan *plan = gm_plan_new(model.ir, &model.steps, GM_PLAN_SWEEP);
    for (size_t set = 0; set < GM_COUNT(instruction_sets); set++) {
        setenv("GMRUN_KERNELS", instruction_sets[set], 1);
        struct reference alone = start_chain(&model, 0);
        for (size_t lanes = 1; lanes <= gm_machine_max_lanes(); lanes *= 2) {
            struct gm_machine *machine = run_model(&model, plan, lanes, false);
            for (size_t lane = 0; lane < lanes && lane < GM_COUNT(wanted); lane++)
                expect_close(&model, machine, lane, &wanted[lane], 1e-9);
            for (size_t v = 0; lanes == 1 && v < model.variables.count; v++)
                gm_machine_read(machine, model.variables.items[v], 0,
                                alone.variables[model.variables.items[v]->id]);
            expect_close(&model, machine, 0, &alone, 0);
            gm_machine_free(machine);
        }
    }
    struct gm_machine *machine =
        run_model(&model, gm_plan_new(model.ir, &model.steps, GM_PLAN_POINTS), 1, true);
    expect_close(&model, machine, 0, &wanted[0], 1e-9);
    gm_machine_free(machine);
}

static const struct gm_array *data_of(struct gm_ir *ir, size_t count, bool is_int,
                                      double (*value)(size_t i))
{
    double *values = gm_arena_doubles(arena, count);
    for (size_t i = 0; i < count; i++)
        values[i] = value(i);
    return gm_array_of_values(ir, values, count, is_int);
}

static double awkward(size_t i)
{
    static const double values[] = {0.5,  -0.5, 2.5,   -2.5, 1,  2,   1e-300, 0.49999999999999994,
                                    7.99, 8,    123.4, 1e9,  -3, 700, -745,   NAN,
                                    0.001};
    return values[i % GM_COUNT(values)];
}

static double awkward_too(size_t i)
{
    return awkward(i / 17);
}

static bool has_reference(enum gm_op op, double a, double b)
{
    if (op == GM_LBETA)
        return a > 0 && b > 0 && a < 1000 && b < 1000;
    if (op == GM_MOD)
        return a == floor(a) && b == floor(b);
    return op != GM_LCHOOSE && op != GM_DIGAMMA && op != GM_IS_NA;
}

START_TEST(each_operation_agrees_with_libm)
{
    setenv("GMRUN_KERNELS", instruction_sets[_i], 1);
    struct gm_ir *ir = gm_ir_new(arena);
    const struct gm_array *a = data_of(ir, 289, false, awkward);
    const struct gm_array *b = data_of(ir, 289, false, awkward_too);
    const struct gm_loop loop = gm_loop_over(ir, a);
    const struct gm_expr *x = gm_load_at(ir, a, &loop), *y = gm_load_at(ir, b, &loop);
    struct reference reference = {.ir = ir};
    for (enum gm_op op = 0; op < GM_SELECT; op++) {
        const struct gm_expr *e =
            gm_element_ops[op].arity == 1 ? gm_unary(ir, op, x) : gm_binary(ir, op, x, y);
        const double *got = gm_evaluate_over(ir, &loop, e);
        for (size_t i = 0; i < a->size; i++) {
            if (!has_reference(op, a->values[i], b->values[i]))
                continue;
            reference.indices.count = 0;
            GM_PUSH(arena, &reference.indices, (double)i + 1);
            const double wanted = reference_value(&reference, e);
            ck_assert_msg(isnan(wanted) ? isnan(got[i])
                                        : got[i] == wanted || fabs(got[i] - wanted) <=
                                                                  1e-11 * (fabs(wanted) + 0.01),
                          "%s(%g, %g) is %.17g, not %.17g", gm_element_ops[op].name, a->values[i],
                          b->values[i], got[i], wanted);
        }
    }
}

enum { ROWS = 20000, GROUPS = 10 };

/* In each group, as many of 1e9 + 1 as of 1e9 - 1. */
static double far_out(size_t i)
{
    return 1e9 + (i / GROUPS % 2 ? 1 : -1);
}

static double group(size_t i)
{
    return (double)(i % GROUPS + 1);
}

START_TEST(sums_of_data_keep_their_digits_far_from_zero)
{
    struct gm_ir *ir = gm_ir_new(arena);
    const struct gm_array *y = data_of(ir, ROWS, false, far_out),
                          *g = data_of(ir, ROWS, true, group);
    const struct gm_array *mean =
        gm_array_new(ir, GM_VARIABLE, "mean", false, 1, &(size_t){GROUPS});
    const struct gm_array *out = gm_array_new(ir, GM_VARIABLE, "out", false, 0, NULL);
    const struct gm_loop rows = gm_loop_over(ir, y);
    const struct gm_expr *which = _i % 2 ? gm_load_at(ir, g, &rows) : gm_int(ir, 1);
    const struct gm_expr *gap = gm_sub(ir, gm_load_at(ir, y, &rows), gm_load(ir, mean, &which));
    const bool is_square = _i < 4;
    /* A product of two forms that are written apart. */
    const struct gm_expr *other =
        _i < 2 ? gap : gm_negate(ir, gm_sub(ir, gap->args[1], gap->args[0]));
    struct gm_update update = {
        {.array = out},
        .value = gm_reduce(ir, GM_SUM, rows.index[0], is_square ? gm_mul(ir, gap, other) : gap)};
    struct gm_step step = {.updates = {&update, 1, 1}};
    const struct gm_plan *plan = gm_plan_new(ir, &(struct gm_steps){&step, 1, 1}, GM_PLAN_SWEEP);
    ck_assert_double_lt(plan->cost, ROWS / 10.0);

    struct gm_machine *machine = gm_machine_new(ir, 1, 1);
    for (size_t j = 0; j < GROUPS; j++)
        gm_machine_set(machine, mean, 0, j, 1e9 + 0.25);
    ck_assert_ptr_null(gm_run(gm_compile(machine, &plan->all, GM_CHAIN_NOISE), 1));
    /* A double near 1e9 resolves 1e-7. */
    ck_assert_double_eq_tol(gm_machine_get(machine, out, 0, 0) / ROWS, is_square ? 1.0625 : -0.25,
                            2e-7);
    gm_machine_free(machine);
}

START_TEST(no_point_reads_another_of_its_colour)
{
    struct gm_ir *ir = gm_ir_new(arena);
    const size_t count = 50 + (size_t)_i;
    const struct gm_array *x = gm_array_new(ir, GM_VARIABLE, "x", false, 1, &count);
    const struct gm_loop loop = gm_loop_over(ir, x);
    const struct gm_expr *i = gm_index_value(ir, loop.index[0]);
    const struct gm_expr *next =
        gm_add(ir, gm_binary(ir, GM_MOD, i, gm_int(ir, (double)count)), gm_int(ir, 1));
    const struct gm_expr *last =
        gm_add(ir, gm_binary(ir, GM_MOD, gm_sub(ir, i, gm_int(ir, 2)), gm_int(ir, (double)count)),
               gm_int(ir, 1));
    struct gm_update update = {{.array = x, .index = {i}},
                               .value = gm_add(ir, gm_load(ir, x, &last), gm_load(ir, x, &next))};
    const struct gm_step step = {loop, .updates = {&update, 1, 1}};
    const struct gm_colouring colouring = gm_colour(ir, &step, update.value->variables);
    ck_assert_uint_eq(colouring.colours, 2 + count % 2);
    ck_assert_uint_eq(colouring.start[colouring.colours], count);
    size_t *colour = GM_NEW(arena, size_t, count);
    for (size_t c = 0; c < colouring.colours; c++)
        for (size_t p = colouring.start[c]; p < colouring.start[c + 1]; p++)
            colour[colouring.point[p]] = c;
    for (size_t p = 0; p < count; p++)
        ck_assert_uint_ne(colour[p], colour[(p + 1) % count]);
}

START_TEST(an_update_sees_what_the_last_stored_however_it_names_it)
{
    struct gm_ir *ir = gm_ir_new(arena);
    const struct gm_array *a = gm_array_new(ir, GM_VARIABLE, "a", false, 1, &(size_t){40});
    const struct gm_array *b = gm_array_new(ir, GM_VARIABLE, "b", false, 1, &(size_t){40});
    const struct gm_loop loop = gm_loop_over(ir, a);
    const struct gm_expr *i = gm_index_value(ir, loop.index[0]), *one = gm_int(ir, 1);
    const struct gm_expr *first = gm_load(ir, a, &one);
    struct gm_update updates[] = {
        {{.array = a, .index = {i}}, .value = gm_add(ir, gm_load_at(ir, a, &loop), one)},
        {{.array = b, .index = {i}},
         .value = _i ? first : gm_select(ir, gm_binary(ir, GM_EQ, i, one), first, one)}};
    struct gm_step step = {loop, .updates = {updates, 2, 2}};
    const struct gm_plan *plan = gm_plan_new(ir, &(struct gm_steps){&step, 1, 1}, GM_PLAN_SWEEP);
    struct gm_machine *machine = gm_machine_new(ir, 1, 1);
    ck_assert_ptr_null(gm_run(gm_compile(machine, &plan->all, GM_CHAIN_NOISE), 3));
    ck_assert_double_eq(gm_machine_get(machine, b, 0, 0), 3);
    gm_machine_free(machine);
}

/* x[i] = a gamma plus a normal, then their sum: large enough for both to be split among threads. */
static double noisy_sum(size_t lanes, size_t threads)
{
    struct gm_ir *ir = gm_ir_new(arena);
    const struct gm_array *x = gm_array_new(ir, GM_VARIABLE, "x", false, 1, &(size_t){100001});
    const struct gm_array *total = gm_array_new(ir, GM_VARIABLE, "total", false, 0, NULL);
    const struct gm_loop loop = gm_loop_over(ir, x);
    const struct gm_expr *shape = gm_real(ir, 0.5);
    struct gm_update updates[] = {
        {{.array = x, .index = {gm_index_value(ir, loop.index[0])}},
         .value = gm_add(ir, gm_noise(ir, GM_GAMMA, &loop, &shape),
                         gm_noise(ir, GM_NORMAL, &loop, NULL))},
        {{.array = total},
         .value = gm_reduce(ir, GM_SUM, loop.index[0], gm_load_at(ir, x, &loop))}};
    struct gm_step steps[] = {{loop, .updates = {updates, 1, 1}}, {.updates = {updates + 1, 1, 1}}};
    const struct gm_plan *plan = gm_plan_new(ir, &(struct gm_steps){steps, 2, 2}, GM_PLAN_SWEEP);
    struct gm_machine *machine = gm_machine_new(ir, lanes, threads);
    uint64_t keys[MOST_LANES] = {1, 2, 3, 4};
    keys[lanes - 1] = 99;
    gm_machine_seed(machine, keys);
    ck_assert_ptr_null(gm_run(gm_compile(machine, &plan->all, GM_CHAIN_NOISE), 3));
    const double sum = gm_machine_get(machine, total, lanes - 1, 0);
    gm_machine_free(machine);
    return sum;
}

START_TEST(draws_depend_on_neither_lanes_nor_threads)
{
    setenv("GMRUN_KERNELS", instruction_sets[_i], 1);
    const double alone = noisy_sum(1, 1);
    /* Each term has the mean 0.5 and the variance 1.5; five standard errors. */
    ck_assert_double_eq_tol(alone, 0.5 * 100001, 5 * sqrt(1.5 * 100001));
    for (size_t lanes = 1; lanes <= gm_machine_max_lanes(); lanes *= 2)
        for (size_t threads = 1; threads <= 3; threads++)
            ck_assert_double_eq(noisy_sum(lanes, threads), alone);
}

Suite *unit_suite(void)
{
    TCase *tests = tcase_create("engine");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, optimised_models_agree_with_a_tree_walk, 0, RANDOM_MODELS);
    tcase_add_loop_test(tests, each_operation_agrees_with_libm, 0, GM_COUNT(instruction_sets));
    tcase_add_loop_test(tests, sums_of_data_keep_their_digits_far_from_zero, 0, 6);
    tcase_add_loop_test(tests, an_update_sees_what_the_last_stored_however_it_names_it, 0, 2);
    tcase_add_loop_test(tests, no_point_reads_another_of_its_colour, 0, 2);
    tcase_add_loop_test(tests, draws_depend_on_neither_lanes_nor_threads, 0,
                        GM_COUNT(instruction_sets));
    Suite *suite = suite_create("engine");
    suite_add_tcase(suite, tests);
    return suite;
}
