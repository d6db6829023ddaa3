/* Expressions that call a family's scalar code, for all that has no vector form. */
#include "family/law_parts.h"
#include "family/matrix_params.h"
#include "family/quantile.h"

#include <assert.h>
#include <math.h>

/* Scalars */

/* The last four are of a shifted, scaled and truncated family (see truncation.h). */
enum scalar_job {
    DRAW,
    DRAW_WITHIN,
    LOG_DENSITY,
    LOG_MASS,
    WINDOW_DRAW,
    WINDOW_DENSITY,
    WINDOW_MASS,
    QUANTILE
};

/* Its arguments are the number of the spelling, which is NaN to skip the call; the parameters as
 * written; and the rest. That is a value, or two ends; or a window's ends, shift and scale,
 * followed by the arguments of a gm_question, or a quantile's probability. */
struct scalar_function {
    struct gm_function function;
    enum scalar_job job;
    int rest_count;
};

static double number_of(struct gm_spelling spelling)
{
    size_t f = 0, s = 0;
    while (gm_families[f] != spelling.family)
        f++;
    while (spelling.family->spellings[s] != spelling.params)
        s++;
    return (double)(f * GM_MAX_SPELLINGS + s);
}

static struct gm_spelling spelling_of(double number)
{
    const struct gm_family *family = gm_families[(size_t)number / GM_MAX_SPELLINGS];
    return (struct gm_spelling){family, family->spellings[(size_t)number % GM_MAX_SPELLINGS]};
}

static struct gm_window window_of(enum scalar_job job, const double *rest)
{
    const struct gm_range range = {rest[0], rest[1]};
    return job == DRAW_WITHIN ? (struct gm_window){0, 1, range}
                              : (struct gm_window){rest[2], rest[3], range};
}

static double apply(const struct gm_function *self, const struct gm_lane *lane, const double *args)
{
    const enum scalar_job job = ((const struct scalar_function *)self)->job;
    const struct gm_spelling spelling = spelling_of(args[0]);
    const double *params = args + 1, *rest = params + gm_param_count(spelling);
    switch (job) {
    case DRAW:
        return gm_family_draw(spelling, lane->stream, params);
    case LOG_DENSITY:
        return gm_family_log_density(spelling, params, rest[0]);
    case LOG_MASS:
        return gm_family_log_mass(spelling, params, (struct gm_range){rest[0], rest[1]});
    case WINDOW_DENSITY:
        return gm_window_log_density(spelling, params, window_of(job, rest), rest[4]);
    case WINDOW_MASS:
        return gm_window_log_mass(spelling, params, window_of(job, rest),
                                  (struct gm_range){rest[4], rest[5]});
    case QUANTILE:
        return gm_window_quantile(spelling, params, window_of(job, rest), rest[4]);
    default:
        return gm_window_draw(spelling, lane->stream, params, window_of(job, rest));
    }
}

static const char *explain(const struct gm_function *self, struct gm_arena *arena,
                           const double *args)
{
    const enum scalar_job job = ((const struct scalar_function *)self)->job;
    const struct gm_spelling spelling = spelling_of(args[0]);
    const double *params = args + 1, *rest = params + gm_param_count(spelling);
    const char *name = spelling.family->name, *fault = gm_family_explain(spelling, arena, params);
    if (fault)
        return fault;
    const bool is_truncated = job != DRAW && job != LOG_DENSITY && job != LOG_MASS;
    if (is_truncated && !gm_window_has_mass(spelling, params, window_of(job, rest)))
        return gm_format(arena, "%s has no probability within(%.15g, %.15g)", name, rest[0],
                         rest[1]);
    if (self->is_int)
        return gm_format(arena, "a %s %s is beyond 2^53, the largest int",
                         job == QUANTILE ? "quantile of" : "draw from", name);
    return gm_format(arena, "the parameters of %s are too extreme for its %s", name, self->name);
}

/* By whether the draw is truncated, and whether it is an int. */
static const struct scalar_function draws[2][2] = {
    {{{"draw", true, false, apply, explain}, DRAW, 0},
     {{"draw", true, true, apply, explain}, DRAW, 0}},
    {{{"truncated draw", true, false, apply, explain}, DRAW_WITHIN, 2},
     {{"truncated draw", true, true, apply, explain}, DRAW_WITHIN, 2}}};
static const struct scalar_function log_density = {
    {"log density", false, false, apply, explain}, LOG_DENSITY, 1};
static const struct scalar_function log_mass = {
    {"log probability", false, false, apply, explain}, LOG_MASS, 2};
/* By the number of the question's arguments. */
static const struct scalar_function windows[] = {
    {{"truncated draw", true, false, apply, explain}, WINDOW_DRAW, 4},
    {{"log density", false, false, apply, explain}, WINDOW_DENSITY, 5},
    {{"log probability", false, false, apply, explain}, WINDOW_MASS, 6}};
/* By whether it is an int. */
static const struct scalar_function quantiles[] = {
    {{"quantile", false, false, apply, explain}, QUANTILE, 5},
    {{"quantile", false, true, apply, explain}, QUANTILE, 5}};

static const struct gm_expr *call_scalar(const struct gm_use *use,
                                         const struct scalar_function *callee,
                                         const struct gm_expr *const *rest)
{
    const struct gm_law *law = use->law;
    const struct gm_expr *args[GM_MAX_FUNCTION_ARGS];
    int count = 0;
    if (callee->function.is_random)
        args[count++] = gm_ticket(use->ir, use->loop);
    args[count++] = gm_if_taken(use, gm_real(use->ir, number_of(law->spelling)));
    for (int i = 0; i < gm_param_count(law->spelling); i++)
        args[count++] = law->params[i];
    assert(count + callee->rest_count <= GM_MAX_FUNCTION_ARGS);
    for (int i = 0; i < callee->rest_count; i++)
        args[count++] = rest[i];
    return gm_apply(use->ir, &callee->function, count, args);
}

/* Vectors and matrices */

/* A routine's arguments are the converted parameters, and then the value of a density. */
struct array_routine {
    struct gm_routine routine;
    struct gm_spelling spelling;
    size_t n;
};

struct array_workspace {
    struct gm_workspace workspace;
    double *work;
};

static size_t size_of(int rank, size_t n)
{
    return rank == 0 ? 1 : n * size_of(rank - 1, n);
}

static struct gm_workspace *prepare(const struct gm_routine *routine, struct gm_arena *arena,
                                    size_t lanes)
{
    (void)lanes;
    const struct array_routine *self = (const struct array_routine *)routine;
    struct array_workspace *room = GM_NEW(arena, struct array_workspace, 1);
    room->work = gm_arena_doubles(arena, 2 * size_of(self->spelling.family->rank, self->n));
    return &room->workspace;
}

/* NaN if one of the values is, else -inf if one is infinite, else 0. */
static double log_is_finite(const double *values, size_t count)
{
    double result = 0;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            result -= fabs(values[i]);
    return result;
}

static const char *run(const struct gm_routine *routine, const struct gm_call *call)
{
    const struct array_routine *self = (const struct array_routine *)routine;
    struct gm_spelling spelling = self->spelling;
    const struct gm_array_params args = {self->n, call->args,
                                         ((struct array_workspace *)call->workspace)->work};
    if (self->n == 0)
        return "the distribution has no elements";
    /* A Cholesky factor that failed is NaN throughout, so its first row is enough. */
    for (int i = 0; i < gm_param_count(spelling); i++)
        if (log_is_finite(call->args[i], spelling.params[i].rank ? self->n : 1) != 0)
            return "a parameter is not finite";
    const char *fault = spelling.family->check_array ? spelling.family->check_array(&args) : NULL;
    if (fault)
        return fault;
    if (routine->is_random) {
        spelling.family->draw_array(call->streams, &args, call->result);
        return NULL;
    }
    const double *value = call->args[gm_param_count(spelling)];
    const double outside = log_is_finite(value, size_of(spelling.family->rank, self->n));
    call->result[0] = outside != 0 ? outside : spelling.family->log_density_array(&args, value);
    return NULL;
}

/* A draw, or the log density of `value` if there is one. */
static const struct gm_expr *call_array(const struct gm_use *use, const struct gm_expr *value)
{
    struct gm_spelling spelling = use->law->spelling;
    const size_t n = use->law->dimension, size = size_of(spelling.family->rank, n);
    const bool has_matrix = spelling.params[gm_param_count(spelling) - 1].rank == 2;
    struct array_routine *self = GM_NEW(use->ir->arena, struct array_routine, 1);
    *self = (struct array_routine){{.name = spelling.family->name,
                                    .result_size = value ? 1 : size,
                                    .cost = (double)size * (60 + (has_matrix ? (double)n : 0)),
                                    .is_random = !value,
                                    .is_int = !value && spelling.family->is_int,
                                    .prepare = prepare,
                                    .run = run},
                                   spelling,
                                   n};
    const struct gm_expr *args[GM_MAX_PARAMS + 1];
    int count = 0;
    if (!value)
        args[count++] = gm_ticket(use->ir, use->loop);
    for (int i = 0; i < gm_param_count(spelling); i++) {
        const bool is_factor = !value && spelling.params[i].conversion == GM_AS_CHOLESKY;
        const struct gm_expr *param = (is_factor ? gm_factor_param : gm_converted_param)(use, i);
        /* NaN where the use is not taken, so that the routine returns at once. */
        args[count++] = param->op == GM_ROW
                            ? gm_row(use->ir, param->loop, gm_if_taken(use, param->args[0]))
                            : param;
    }
    if (value)
        args[count++] = value;
    return gm_call(use->ir, &self->routine, count, args);
}

const struct gm_expr *gm_call_draw(const struct gm_use *use)
{
    if (use->law->rank > 0)
        return call_array(use, NULL);
    return call_scalar(use, &draws[gm_is_bounded(use->ends)][use->law->is_int],
                       (const struct gm_expr *[]){use->ends.lo, use->ends.hi});
}

const struct gm_expr *gm_call_log_density(const struct gm_use *use, const struct gm_expr *value)
{
    if (use->law->rank > 0)
        return gm_pick(use->ir, call_array(use, value), gm_int(use->ir, 1));
    return call_scalar(use, &log_density, &value);
}

const struct gm_expr *gm_call_log_mass(const struct gm_use *use)
{
    return call_scalar(use, &log_mass, (const struct gm_expr *[]){use->ends.lo, use->ends.hi});
}

const struct gm_expr *gm_call_window(const struct gm_use *use, struct gm_affine_map move,
                                     struct gm_question question)
{
    return call_scalar(use, &windows[question.count],
                       (const struct gm_expr *[]){use->ends.lo, use->ends.hi, move.shift,
                                                  move.scale, question.args[0], question.args[1]});
}

const struct gm_expr *gm_call_quantile(const struct gm_use *use, struct gm_affine_map move,
                                       const struct gm_expr *p)
{
    return call_scalar(
        use, &quantiles[use->law->is_int],
        (const struct gm_expr *[]){use->ends.lo, use->ends.hi, move.shift, move.scale, p});
}

bool gm_is_quantile_call(const struct gm_expr *e)
{
    return e->op == GM_APPLY && e->function == &quantiles[e->is_int].function;
}

const struct gm_family *gm_family_called(const struct gm_expr *row, size_t *n)
{
    if (row->op != GM_CALL || row->routine->run != run || row->routine->is_random)
        return NULL;
    const struct array_routine *self = (const struct array_routine *)row->routine;
    *n = self->n;
    return self->spelling.family;
}
