/* Gradients, as a plan runs them, against central differences of the plain interpreter's values. */
#include "suite.h"

#include "gradient/gradient.h"
#include "model/build.h"
#include "optimise/plan.h"
#include "vm/interpreter.h"

#include <glib.h>
#include <math.h>

static double value_at(struct gm_machine *machine, const struct gm_expr *e)
{
    struct gm_interpreter interpreter = {{.variables = gm_machine_variables(machine), .lanes = 1},
                                         .fuel = 1e9};
    gm_interpreter_begin(&interpreter);
    const double value = gm_interpret(&interpreter, e).value;
    gm_interpreter_end(&interpreter);
    return value;
}

static double difference(struct gm_machine *machine, const struct gm_expr *e,
                         const struct gm_array *by, size_t element)
{
    const double x = gm_machine_get(machine, by, 0, element), step = 1e-5;
    double values[2];
    for (int side = 0; side < 2; side++) {
        gm_machine_set(machine, by, 0, element, side ? x + step : x - step);
        values[side] = value_at(machine, e);
    }
    gm_machine_set(machine, by, 0, element, x);
    return (values[1] - values[0]) / (2 * step);
}

static void run(struct gm_machine *machine, const struct gm_steps *steps)
{
    const struct gm_plan *plan = gm_plan_new(gm_machine_ir(machine), steps, GM_PLAN_ONCE);
    ck_assert_ptr_null(gm_run(gm_compile(machine, &plan->all, GM_CHAIN_NOISE), 1));
}

static void compare(struct gm_machine *machine, const struct gm_expr *e,
                    struct gm_derivative *derivatives, size_t count, const char *label)
{
    struct gm_ir *ir = gm_machine_ir(machine);
    const char *failure = gm_gradient(ir, e, derivatives, count);
    ck_assert_msg(!failure, "%s: %s", label, failure);
    struct gm_step step = {0};
    for (const struct gm_derivative *d = derivatives; d < derivatives + count; d++) {
        struct gm_array *slopes =
            gm_array_new(ir, GM_VARIABLE, "slope", false, d->by->rank, d->by->extent);
        slopes->has_nan = true;
        struct gm_update update = {{slopes, .slice = d->loop}, .value = d->value};
        gm_loop_indices(ir, &d->loop, update.target.index);
        GM_PUSH(ir->arena, &step.updates, update);
    }
    run(machine, &(struct gm_steps){&step, 1, 1});
    for (size_t v = 0; v < count; v++)
        for (size_t i = 0; i < derivatives[v].by->size; i++) {
            const double found = gm_machine_get(machine, step.updates.items[v].target.array, 0, i);
            const double wanted = difference(machine, e, derivatives[v].by, i);
            ck_assert_msg(fabs(found - wanted) < 1e-6 * (1 + fabs(wanted)),
                          "%s, by %s: %.10g, not %.10g", label,
                          gm_element_name(ir->arena, derivatives[v].by, i), found, wanted);
        }
}

/* Each is tried at those of these points where it is finite, of which there must be one. */
START_TEST(every_operation_has_its_derivative)
{
    static const double points[][3] = {
        {0.6, 0.25, 0.9}, {1.7, 0.4, 2.5}, {-0.35, 1.3, -2}, {-31.2, -40.3, 2}};
    const enum gm_op op = (enum gm_op)_i;
    struct gm_arena *arena = gm_arena_new();
    struct gm_ir *ir = gm_ir_new(arena);
    struct gm_machine *machine = gm_machine_new(ir, 1, 1);
    struct gm_derivative derivatives[3];
    const struct gm_expr *args[3];
    for (int i = 0; i < 3; i++) {
        derivatives[i].by = gm_array_new(ir, GM_VARIABLE, "x", false, 0, NULL);
        args[i] = gm_load(ir, derivatives[i].by, NULL);
    }
    const struct gm_expr *e =
        op == GM_WITHIN
            ? gm_within(ir, args[0], 0, 1)
            : gm_remake(ir, &(struct gm_expr){.op = op, .arg_count = gm_element_ops[op].arity},
                        args);
    size_t tried = 0;
    for (size_t p = 0; p < GM_COUNT(points); p++) {
        for (int i = 0; i < 3; i++)
            gm_machine_set(machine, derivatives[i].by, 0, 0, points[p][i]);
        if (!isfinite(value_at(machine, e)))
            continue;
        compare(machine, e, derivatives, 3, gm_element_ops[op].name);
        tried++;
    }
    ck_assert_uint_gt(tried, 0);
    gm_machine_free(machine);
    gm_arena_free(arena);
}
END_TEST

static const char preamble[] =
    "data real x[6] = [0, 0.5, 1.5, 2, 0.25, 3]\n"
    "data int g[6] = [3, 1, 3, 4, 1, 3]\n"
    "data int y[6] = [0, 2, 1, 4, 0, 3]\n"
    "data real X[6, 3] = [[1, 2, 0], [1, -1, 3], [1, 0, 1], [1, 4, 2], [1, 1, 1], [1, 2, -2]]\n"
    "var real a = 0.7\n"
    "var real b = 1.9\n"
    "var real v[4] = [0.3, -0.8, 1.2, 0.55]\n"
    "var real M[3, 3] = [[1.1, 0.2, -0.4], [0.5, 1.6, 0.3], [-0.1, 0.7, 0.9]]\n"
    "a ~ normal(0, sd = 1)\n"
    "b ~ normal(0, sd = 1)\n"
    "v[i] ~ normal(0, sd = 1)\n"
    "M[i, j] ~ normal(0, sd = 1)\n"
    "let S[i, j] = sum(M[i, k] * M[j, k] for k in 1:3) for i in 1:3, j in 1:3\n"
    "let K[i, j] = b * exp(-a * (i - j)^2) for i in 1:10, j in 1:10\n"
    "let u[i] = sin(i * a) for i in 1:10\n"
    "let w[j] = exp(v[j] * a) for j in 1:4\n"
    "let eta[i] = a + b * x[i] + v[g[i]] for i in 1:6\n"
    "let r[1] = a\n"
    "let r[2] = v[1]\n"
    "let r[t] = b * sin(r[t - 1]) + v[g[t]] * r[t - 2] + r[1] * x[t] for t in 3:6\n"
    "let q[1, j] = v[j] for j in 1:3\n"
    "let q[t, j] = tanh(sum(q[t - 1, k] * M[k, j] for k in 1:3)) for t in 2:5, j in 1:3\n"
    "let p[i, 1] = v[i] for i in 1:4\n"
    "let p[i, t] = a * p[i, t - 1]^2 + b for i in 1:4, t in 2:3\n";

static const char *const lines[] = {
    /* Reads of arrays. */
    "log_density += eta[i]^3 for i in 1:6",
    "log_density += w[g[i]] * x[i] * eta[i] for i in 1:6",
    "log_density += (v[t] - a * v[t - 1])^2 for t in 2:4",
    "log_density += v[5 - t] * v[t]^2 * v[2] for t in 1:3",
    "log_density += M[i, i] * M[j, i]^2 * M[1, j] for i in 1:3, j in 2:3",
    "log_density += M[min(g[i], 3), j] * X[i, j] * a for i in 1:6, j in 1:3",
    "log_density += v[i + j - 1]^2 * x[j + 1] for i in 1:2, j in 1:3",
    "log_density += exp(dot(X[i, :], v[1:3]) / 4) for i in 1:6",
    "log_density += [a * b, b, v[1]^2, 2][g[i]] * x[i] for i in 1:6",
    "log_density += a * b for i in 1:6",
    /* Reductions. */
    "log_density += prod(v) * a + max(v) * min(w)",
    "log_density += x[j] * prod(inv_logit(eta[k]) for k in i + 1:j) for i in 1:6, j in 1:6",
    "log_density += inv_logit(a)^(b * x[i]) for i in 1:6",
    "log_density += prod(v[j] - 1.2 for j in 1:4)",
    "log_density += sum(v[1:j])^2 + prod(w[j:4]) for j in 1:4",
    "log_density += sum(eta[i] for i in 1:6 if g[i] == j)^2 for j in 1:4",
    "log_density += log_sum_exp(v * b)",
    /* Branches that are not taken, and factors of 0. */
    "log_density += (if x[i] < 1 then a else exp(b * sqrt(x[i] - 1))) for i in 1:6",
    "log_density += (if j == 2 then 0 else sqrt(v[j]) * b) for j in 1:4",
    "log_density += (if t > 1 then log(v[t - 1]^2) else b) * v[t] for t in 1:4",
    "log_density += sqrt(a * x[i]) + x[i]^b + (b * x[i])^a for i in 1:6",
    /* Recurrences. */
    "log_density += r[t]^2 * a for t in 2:6",
    "log_density += q[t, j] * x[t] for t in 1:5, j in 1:3",
    "log_density += sin(p[i, t]) for i in 1:4, t in 1:3",
    /* Matrices. */
    "log_density += log_det(M) * a",
    "log_density += inverse(M)[i, j] * X[i, j] for i in 1:3, j in 1:3",
    "log_density += solve(M, v[1:3])[i]^2 for i in 1:3",
    "log_density += cholesky(S)[i, j] * X[i, j] for i in 1:3, j in 1:3",
    /* Families. */
    "y[i] ~ poisson(exp(eta[i] / 4))",
    "y[i] ~ poisson(b * x[i])",
    "y[i] ~ binomial(5, inv_logit(eta[i]))",
    "y[i] ~ binomial(5, a^x[i] / 2)",
    "y[i] ~ negative_binomial(b, a)",
    "y[i] ~ poisson(b) within(0, 5)",
    "g[i] ~ categorical(w)",
    "x[i] ~ normal(a + b * X[i, 2], prec = w[2])",
    "x[i] ~ normal(v[g[i]], sd = b) within(0, inf)",
    "x[i] ~ student_t(b, v[1], scale = a) within(-1, 5)",
    "x[i] ~ v[2] + b * cauchy(0, scale = a)",
    "b ~ gamma(w[1], rate = a)",
    "a ~ beta(b, w[3])",
    "b ~ weibull(a, scale = w[4]) within(1, inf)",
    "log_density += logpdf([0.125, 0.25, 0.5, 0.125], dirichlet(w * b))",
    "M[i, :] ~ mvnormal(v[1:3], cov = S)",
    "X[i, :] ~ mvnormal(v[2:4] * x[i], prec = S)",
    "v[1:3] ~ mvnormal(info = M[1, :], prec = S)",
    "log_density += exp(logpdf(u, mvnormal(u^2, cov = K)) / 20)",
    "log_density += exp(logpdf(v[1:3], mv_student_t(b, M[2, :], scale = S)) / 9)",
    "v[1:3] ~ mv_student_t(b, M[2, :], prec = S)",
    "log_density += exp(logpdf(S, wishart(b + 2, scale = K[1:3, 1:3])) / 9)",
    "log_density += exp(logpdf(S, inv_wishart(b + 2, scale = K[1:3, 1:3])) / 9)",
};

START_TEST(a_line_of_a_joint_has_its_gradient)
{
    g_autofree char *text = g_strdup_printf(
        "%sjoint {\n%s\nlog_density += a + b + v[1] + M[1, 1]\n}\n", preamble, lines[_i]);
    struct trial *trial = trial_new("lines.gm", text, NULL);
    ck_assert_msg(trial->model, "%s", trial->said);
    const struct gm_model *model = trial->model;
    struct gm_machine *machine = gm_machine_new(model->ir, 1, 1);
    gm_model_prepare_start(model, machine, 0, 0);
    run(machine, &model->starts);
    struct gm_derivative derivatives[4];
    for (size_t v = 0; v < GM_COUNT(derivatives); v++)
        derivatives[v].by = model->variables.items[v].array;
    const struct gm_joint_term *term = model->joint.items;
    compare(machine, gm_reduce_over(model->ir, GM_SUM, &term->loop, term->log_density), derivatives,
            GM_COUNT(derivatives), lines[_i]);
    gm_machine_free(machine);
    trial_free(trial);
}
END_TEST

TCase *gradient_tests(void)
{
    TCase *tests = tcase_create("gradients");
    tcase_add_loop_test(tests, every_operation_has_its_derivative, 0, GM_ELEMENT_OP_COUNT);
    tcase_add_loop_test(tests, a_line_of_a_joint_has_its_gradient, 0, GM_COUNT(lines));
    return tests;
}
