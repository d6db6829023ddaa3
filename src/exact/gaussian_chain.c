/* The exact answer for a Gaussian model, whose sweep is a linear autoregression. */
#include "exact/problem.h"
#include "family/family.h"
#include "ir/matrix_calls.h"
#include "linalg/powers.h"
#include "model/fault.h"
#include "optimise/plan.h"

#include <assert.h>
#include <gsl/gsl_blas.h>
#include <math.h>

/* A Gaussian sweep as the affine map x -> A x + c + B z of the state x and standard normals z.
 *
 * Each standard normal of the sweep is replaced by a new variable. The sweep is then a function of
 * its inputs alone, and its coefficients are found by running it on one input at a time. */

/* The matrices live in the problem's `scratch`. */
struct affine {
    gsl_matrix slope; /* a column for each of the problem's elements */
    double *constant;
    gsl_matrix noise; /* a column for each normal */
};

struct gaussian_sweep {
    struct affine sweep, monitors; /* the monitors have no noise */
    /* A random scan picks one point of one step at a time: the mean slope of a pick, and their
     * number. */
    gsl_matrix pick;
    size_t picks;
};

/* The rewriter that "lifts" the normals out of the steps. */
struct lifting {
    struct gm_rewriter rewriter;
    const struct gm_problem *problem;
    struct gm_state_elements inputs; /* the problem's elements, then the normals */
    struct gm_map affine;            /* the expressions that are known to be affine */
};

static bool is_constant(const struct lifting *self, const struct gm_expr *e)
{
    return !e->is_random && !gm_sets_meet(e->variables, self->problem->variables);
}

/* Whether `e` is affine if its argument `i` is. A call is taken on trust here, and tested by its
 * values in fits_at_random(). */
static bool may_vary(const struct lifting *self, const struct gm_expr *e, int i)
{
    switch (e->op) {
    case GM_ADD:
    case GM_SUB:
    case GM_ROW:
    case GM_JOIN:
    case GM_RECURRENCE:
        return true;
    case GM_CALL:
        return !e->routine->is_random;
    case GM_MUL:
        return is_constant(self, e->args[1 - i]);
    case GM_WITHIN:
        return i == 0 && !e->is_int;
    case GM_DIV:
    case GM_SUM:
    case GM_PICK:
        return i == 0;
    case GM_SELECT:
    case GM_REQUIRE:
    case GM_SCATTER:
        return i > 0;
    default:
        return false;
    }
}

static bool is_affine(struct lifting *self, const struct gm_expr *e)
{
    if (e->op == GM_NORMAL || is_constant(self, e) || gm_map_get(&self->affine, e))
        return true;
    if (e->op == GM_LOAD && e->array->body && !is_affine(self, e->array->body))
        return false;
    for (int i = 0; i < e->arg_count; i++)
        if (!is_constant(self, e->args[i]) &&
            !(may_vary(self, e, i) && is_affine(self, e->args[i])))
            return false;
    gm_map_put(self->rewriter.ir->arena, &self->affine, e, e);
    return e->op != GM_TICKET;
}

static const struct gm_expr *lift_normal(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    if (e->op != GM_NORMAL)
        return e->is_random ? gm_rewrite_args(rewriter, e) : e;
    struct gm_ir *ir = rewriter->ir;
    const struct gm_expr *ticket = e->args[0], *position = gm_int(ir, 0);
    size_t count = 1;
    for (int i = 0; i < ticket->arg_count; i++) {
        const struct gm_expr *index = ticket->args[i];
        const size_t extent = (size_t)(index->hi - index->lo + 1);
        position = gm_append_digit(ir, position, index, index->lo, extent);
        count *= extent;
    }
    const struct gm_array *normals = gm_array_new(ir, GM_VARIABLE, "normal", false, 1, &count);
    for (size_t i = 0; i < count; i++)
        GM_PUSH(ir->arena, &((struct lifting *)rewriter)->inputs,
                (struct gm_state_element){normals, i});
    position = gm_add(ir, position, gm_int(ir, 1));
    return gm_load(ir, normals, &position);
}

/* An element of a multivariate normal, as its mean plus a triangular factor times standard ones.
 * NULL if the law is another, or its spread varies. */
static const struct gm_expr *multivariate_draw(const struct lifting *self, const struct gm_law *law,
                                               const struct gm_loop *loop,
                                               const struct gm_expr *position)
{
    struct gm_ir *ir = self->rewriter.ir;
    if (law->kind == GM_LAW_CHOICE) {
        const struct gm_expr *then = multivariate_draw(self, law->inner, loop, position);
        const struct gm_expr *otherwise = multivariate_draw(self, law->other, loop, position);
        return then && otherwise ? gm_select(ir, law->condition, then, otherwise) : NULL;
    }
    const struct gm_family *family = law->spelling.family;
    const bool has_cov = family == &gm_mvnormal_cov_family;
    const bool has_info = family == &gm_mvnormal_info_family;
    if (!(has_cov || has_info || family == &gm_mvnormal_prec_family) ||
        !is_constant(self, law->params[1]))
        return NULL;
    const size_t n = law->dimension;
    const struct gm_expr *first = law->params[0], *spread = law->params[1];
    const struct gm_expr *mean = has_info ? gm_solve(ir, spread, n, first) : first;
    const struct gm_expr *factor = gm_cholesky(ir, has_cov ? spread : gm_inverse(ir, spread, n), n);
    const struct gm_loop column = gm_loop_of(gm_index_new(ir, "k", 1, (double)n));
    const struct gm_loop each = gm_loop_join(loop, &column);
    const struct gm_expr *at =
        gm_add(ir, gm_mul(ir, gm_sub(ir, position, gm_int(ir, 1)), gm_int(ir, (double)n)),
               gm_loop_position(ir, &column));
    const struct gm_expr *term =
        gm_mul(ir, gm_pick(ir, factor, at), gm_noise(ir, GM_NORMAL, &each, NULL));
    return gm_add(ir, gm_pick(ir, mean, position), gm_reduce(ir, GM_SUM, column.index[0], term));
}

static bool lift_step(struct lifting *self, const struct gm_step *step, struct gm_steps *lifted)
{
    struct gm_ir *ir = self->rewriter.ir;
    struct gm_step result = {.loop = step->loop, .in_order = true};
    for (size_t u = 0; u < step->updates.count; u++) {
        struct gm_update update = step->updates.items[u];
        if (update.law && update.law->rank > 0)
            update.value = multivariate_draw(self, update.law, &step->loop,
                                             gm_loop_position(ir, &update.target.slice));
        if (!update.value || !is_affine(self, update.value))
            return gm_reject(
                self->problem->diag, update.span, NULL,
                "--exact needs each draw to be normal, with a mean that is linear in what is "
                "drawn and a spread that is constant, and that of %s is not",
                update.target.array->name);
        update.value =
            gm_rewrite(&self->rewriter, gm_leave_out(ir, update.value, &update.left_out));
        update.left_out = (struct gm_places){0};
        GM_PUSH(ir->arena, &result.updates, update);
    }
    GM_PUSH(ir->arena, lifted, result);
    return true;
}

/* A function of the inputs, which it finds in the machine. */
struct function {
    const struct gm_problem *problem;
    struct gm_state_elements inputs;
    size_t size;
    struct gm_query *query; /* if NULL, the result is the state after `code` */
    struct gm_code *tallies, *code;
    size_t point; /* of the step that `code` is of, or SIZE_MAX for a whole sweep */
};

/* False, having reported it, if the code meets a fault. */
static bool evaluate(const struct function *f, const double *input, double *result)
{
    struct gm_machine *machine = f->problem->machine;
    const struct gm_state_element *elements = f->inputs.items;
    for (size_t i = 0; i < f->inputs.count; i++)
        gm_machine_set(machine, elements[i].array, 0, elements[i].number, input[i]);
    const double *values = f->query ? gm_query_run(f->query, 0) : NULL;
    const struct gm_fault *fault = f->tallies ? gm_run(f->tallies, 1) : NULL;
    if (f->code && !fault)
        fault = f->point == SIZE_MAX ? gm_run(f->code, 1) : gm_run_at(f->code, f->point);
    if (fault)
        gm_explain_fault(machine, fault, 0, 1, f->problem->diag);
    assert(values || elements);
    for (size_t i = 0; i < f->size; i++)
        result[i] =
            values ? values[i] : gm_machine_get(machine, elements[i].array, 0, elements[i].number);
    return !fault;
}

/* Adds the slopes to `slopes`, which has a column for each input. `work` has room for the inputs
 * and one result. */
static bool add_slopes(const struct function *f, double *work, double *constant, gsl_matrix *slopes)
{
    double *input = work, *result = work + f->inputs.count;
    if (!evaluate(f, input, constant))
        return false;
    /* Each slope is measured with an input as large as the constant, whose rounding then does not
     * show in it. */
    double step = 1;
    for (size_t i = 0; i < f->size; i++)
        step = fmax(step, fabs(constant[i]));
    step = ldexp(1, ilogb(fmin(step, 1e100)) + 100);
    for (size_t j = 0; j < slopes->size2; j++) {
        input[j] = step;
        const bool is_valid = evaluate(f, input, result);
        input[j] = 0;
        if (!is_valid)
            return false;
        for (size_t i = 0; i < f->size; i++)
            *gsl_matrix_ptr(slopes, i, j) += (result[i] - constant[i]) / step;
    }
    return true;
}

/* Whether the function agrees with the fit at one random input. */
static bool fits_at_random(const struct function *f, double *work, const double *constant,
                           const gsl_matrix *slopes)
{
    double *input = work, *result = work + f->inputs.count;
    struct gm_stream stream = gm_stream_seeded(1);
    for (size_t j = 0; j < f->inputs.count; j++)
        input[j] = 4 * gm_stream_uniform(&stream) - 2;
    if (!evaluate(f, input, result))
        return false;
    for (size_t i = 0; i < f->size; i++) {
        double fitted = constant[i], size = fabs(constant[i]) + 1;
        for (size_t j = 0; j < f->inputs.count; j++) {
            fitted += gsl_matrix_get(slopes, i, j) * input[j];
            size += fabs(gsl_matrix_get(slopes, i, j));
        }
        if (!(fabs(fitted - result[i]) <= 1e-7 * size))
            return gm_reject(
                f->problem->diag, GM_NOWHERE, NULL,
                "--exact needs %s to be linear in what is drawn, with finite coefficients",
                f->query ? "the monitors" : "the means");
    }
    return true;
}

static bool fit(const struct function *f, struct affine *affine)
{
    struct gm_arena *arena = f->problem->scratch;
    double *work = GM_NEW(arena, double, f->inputs.count + f->size);
    gsl_matrix slopes = gm_zero_matrix(arena, f->size, f->inputs.count);
    affine->constant = GM_NEW(arena, double, f->size);
    affine->slope = affine->noise = slopes;
    affine->slope.size2 = f->problem->elements.count;
    affine->noise.size2 -= affine->slope.size2;
    affine->noise.data += affine->slope.size2;
    return add_slopes(f, work, affine->constant, &slopes) &&
           fits_at_random(f, work, affine->constant, &slopes);
}

static bool average_picks(struct function f, const struct gm_steps *steps,
                          struct gaussian_sweep *result)
{
    const struct gm_problem *problem = f.problem;
    struct gm_arena *arena = problem->scratch;
    const struct gm_plan *plan = gm_plan_new(problem->ir, steps, GM_PLAN_POINTS);
    double *work = GM_NEW(arena, double, f.inputs.count + f.size);
    double *constant = GM_NEW(arena, double, f.size);
    f.tallies = gm_compile(problem->machine, &plan->refresh, GM_CHAIN_NOISE);
    result->pick = gm_zero_matrix(arena, f.size, f.size);
    for (size_t s = 0; s < problem->schedule->steps.count; s++) {
        f.code = gm_compile(problem->machine, &plan->steps.items[s].tasks, GM_CHAIN_NOISE);
        const size_t points = gm_loop_size(&steps->items[s].loop);
        for (f.point = 0; f.point < points; f.point++, result->picks++)
            if (!add_slopes(&f, work, constant, &result->pick))
                return false;
    }
    gsl_matrix_scale(&result->pick, 1 / (double)result->picks);
    /* No pick changes a prediction, but each kept draw makes it anew. */
    for (size_t s = problem->schedule->steps.count; s < problem->steps.count; s++)
        for (size_t c = 0; c < f.size; c++)
            if (f.inputs.items[c].array == problem->steps.items[s].updates.items->target.array)
                gsl_matrix_set(&result->pick, c, c, 0);
    return true;
}

static bool monitors_are_affine(struct lifting *self)
{
    const struct gm_monitors *monitors = self->problem->request->monitors;
    for (size_t m = 0; m < monitors->count; m++) {
        const struct gm_place *place = &monitors->items[m].place;
        if (!is_affine(self, gm_place_load(self->rewriter.ir, place)))
            return gm_reject(
                self->problem->diag, place->array->span, "leave it out with --monitor",
                "--exact cannot give the moments of %s, which is not linear in the Gaussian "
                "variables",
                place->array->name);
    }
    return true;
}

/* False, having reported why, if a draw or a monitor is not affine. */
static bool gaussian_sweep_of(const struct gm_problem *problem, struct gaussian_sweep *result)
{
    struct gm_ir *ir = problem->ir;
    struct lifting self = {{.ir = ir, .rule = lift_normal}, .problem = problem};
    for (size_t c = 0; c < problem->elements.count; c++)
        GM_PUSH(ir->arena, &self.inputs, problem->elements.items[c]);
    struct gm_steps *steps = GM_NEW(ir->arena, struct gm_steps, 1);
    for (size_t s = 0; s < problem->steps.count; s++)
        if (!lift_step(&self, &problem->steps.items[s], steps))
            return false;
    if (!monitors_are_affine(&self))
        return false;
    if (problem->elements.count > GM_MAX_POWER_SIZE) {
        gm_reject(problem->diag, GM_NOWHERE, NULL,
                  "the model draws %zu Gaussian elements, and --exact serves at most %d",
                  problem->elements.count, GM_MAX_POWER_SIZE);
        return false;
    }
    const struct function sweep = {problem, self.inputs, problem->elements.count, .point = SIZE_MAX,
                                   .code = gm_compile(problem->machine,
                                                      &gm_plan_new(ir, steps, GM_PLAN_ONCE)->all,
                                                      GM_CHAIN_NOISE)};
    const struct function monitors = {
        problem, problem->elements, problem->monitors->size,
        .query = gm_query_new(problem->machine, &(struct gm_loop){0}, problem->monitors)};
    return fit(&sweep, &result->sweep) && fit(&monitors, &result->monitors) &&
           (!problem->schedule->is_random_scan || average_picks(sweep, steps, result));
}

/* Solving */

static void summarise(struct gm_arena *arena, const struct gaussian_sweep *map,
                      struct gm_exact *exact)
{
    const gsl_matrix *slope = &map->monitors.slope;
    const size_t n = slope->size2;
    gsl_matrix mean = {n, 1, 1, .data = GM_COPY(arena, double, map->sweep.constant, n)};
    gsl_matrix covariance = gm_zero_matrix(arena, n, n);
    gsl_matrix with_state = gm_zero_matrix(arena, slope->size1, n);
    const gsl_matrix *noise = &map->sweep.noise;
    if (noise->size2)
        gsl_blas_dgemm(CblasNoTrans, CblasTrans, 1, noise, noise, 0, &covariance);
    gm_sum_autoregression(arena, &map->sweep.slope, &mean, &covariance);
    gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, slope, &covariance, 0, &with_state);
    for (size_t e = 0; e < exact->elements.count; e++) {
        const double *row = gsl_matrix_const_ptr(slope, e, 0);
        const double variance = cblas_ddot((int)n, row, 1, gsl_matrix_ptr(&with_state, e, 0), 1);
        exact->elements.items[e].mean =
            map->monitors.constant[e] + cblas_ddot((int)n, row, 1, mean.data, 1);
        exact->elements.items[e].sd = sqrt(fmax(variance, 0));
    }
}

/* Full conditionals have one stationary distribution in any order, and transitions need not. */
static bool order_is_free(const struct gm_problem *problem, size_t picks)
{
    const struct gm_model *model = problem->model;
    for (size_t c = 0; picks > 1 && c < model->conditionals.count; c++) {
        if (model->conditionals.items[c].is_transition)
            return gm_reject(
                problem->diag, model->conditionals.items[c].span, NULL,
                "under a random scan this transition is not Gaussian, so --exact cannot "
                "solve it");
    }
    return true;
}

bool gm_solve_gaussian(const struct gm_problem *problem, struct gm_exact *exact)
{
    struct gm_arena *arena = problem->scratch;
    struct gaussian_sweep map = {0};
    if (!gaussian_sweep_of(problem, &map) || !order_is_free(problem, map.picks))
        return false;
    exact->rate = gm_spectral_radius(arena, &map.sweep.slope);
    if (!(exact->rate < 1 - 1e-11))
        return gm_reject(
            problem->diag, problem->schedule->origins.items->span,
            "the joint distribution is improper, or a transition is explosive",
            "the chain has no stationary distribution: the spectral radius of its sweep is "
            "%.6g, and must be below 1",
            exact->rate);
    if (map.picks)
        exact->rate = pow(gm_spectral_radius(arena, &map.pick), (double)map.picks);
    summarise(arena, &map, exact);
    return true;
}
