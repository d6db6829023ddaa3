/* Expressions that call a family's scalar code, for all that has no vector form. */
#include "family/law_parts.h"
#include "family/truncation.h"

#include <math.h>

/* A function's arguments are the number of its spelling, the parameters as written, and the rest:
 * a value or two ends. The number is NaN where the call is to be skipped. */
static double number_of(struct gm_spelling spelling)
{
    size_t f = 0, s = 0;
    while (gm_families[f] != spelling.family)
        f++;
    while (spelling.family->spellings[s] != spelling.params)
        s++;
    return (double)(f * GM_MAX_SPELLINGS + s);
}

static struct gm_spelling spelling_of(const double *args)
{
    const size_t number = (size_t)args[0];
    const struct gm_family *family = gm_families[number / GM_MAX_SPELLINGS];
    return (struct gm_spelling){family, family->spellings[number % GM_MAX_SPELLINGS]};
}

static const double *rest_of(const double *args)
{
    return args + 1 + gm_param_count(spelling_of(args));
}

static struct gm_range range_of(const double *args)
{
    return (struct gm_range){rest_of(args)[0], rest_of(args)[1]};
}

static double apply_draw(const struct gm_function *self, const struct gm_lane *lane,
                         const double *args)
{
    (void)self;
    return gm_family_draw(spelling_of(args), lane->stream, args + 1);
}

static double apply_draw_within(const struct gm_function *self, const struct gm_lane *lane,
                                const double *args)
{
    (void)self;
    return gm_window_draw(spelling_of(args), lane->stream, args + 1,
                          (struct gm_window){0, 1, range_of(args)});
}

static double apply_log_density(const struct gm_function *self, const struct gm_lane *lane,
                                const double *args)
{
    (void)self;
    (void)lane;
    return gm_family_log_density(spelling_of(args), args + 1, *rest_of(args));
}

static double apply_log_mass(const struct gm_function *self, const struct gm_lane *lane,
                             const double *args)
{
    (void)self;
    (void)lane;
    return gm_family_log_mass(spelling_of(args), args + 1, range_of(args));
}

static const char *explain(const struct gm_function *self, struct gm_arena *arena,
                           const double *args)
{
    struct gm_spelling spelling = spelling_of(args);
    const char *fault = gm_family_explain(spelling, arena, args + 1);
    if (fault)
        return fault;
    if (self->is_random && self->is_int)
        return gm_format(arena, "a draw from %s is beyond 2^53, the largest int",
                         spelling.family->name);
    return gm_format(arena, "the parameters of %s are too extreme for its %s",
                     spelling.family->name, self->name);
}

static const char *explain_range(const struct gm_function *self, struct gm_arena *arena,
                                 const double *args, struct gm_window window)
{
    struct gm_spelling spelling = spelling_of(args);
    if (gm_family_explain(spelling, arena, args + 1) ||
        gm_window_has_mass(spelling, args + 1, window))
        return explain(self, arena, args);
    return gm_format(arena, "%s has no probability within(%.15g, %.15g)", spelling.family->name,
                     window.range.lo, window.range.hi);
}

static const char *explain_within(const struct gm_function *self, struct gm_arena *arena,
                                  const double *args)
{
    return explain_range(self, arena, args, (struct gm_window){0, 1, range_of(args)});
}

/* A window's arguments follow the parameters: its ends, its shift and scale, and the question's. */
static struct gm_window window_of(const double *args)
{
    return (struct gm_window){rest_of(args)[2], rest_of(args)[3], range_of(args)};
}

static double apply_window_draw(const struct gm_function *self, const struct gm_lane *lane,
                                const double *args)
{
    (void)self;
    return gm_window_draw(spelling_of(args), lane->stream, args + 1, window_of(args));
}

static double apply_window_density(const struct gm_function *self, const struct gm_lane *lane,
                                   const double *args)
{
    (void)self;
    (void)lane;
    return gm_window_log_density(spelling_of(args), args + 1, window_of(args), rest_of(args)[4]);
}

static double apply_window_mass(const struct gm_function *self, const struct gm_lane *lane,
                                const double *args)
{
    (void)self;
    (void)lane;
    const struct gm_range part = {rest_of(args)[4], rest_of(args)[5]};
    return gm_window_log_mass(spelling_of(args), args + 1, window_of(args), part);
}

static const char *explain_window(const struct gm_function *self, struct gm_arena *arena,
                                  const double *args)
{
    return explain_range(self, arena, args, window_of(args));
}

/* By the number of the question's arguments. */
static const struct gm_function window_functions[] = {
    {.name = "truncated draw",
     .is_random = true,
     .apply = apply_window_draw,
     .explain = explain_window},
    {.name = "log density", .apply = apply_window_density, .explain = explain_window},
    {.name = "log probability", .apply = apply_window_mass, .explain = explain_window}};

/* By whether the draw is truncated, and whether it is an int. */
static const struct gm_function draw_functions[2][2] = {
    {{"draw", true, false, apply_draw, explain}, {"draw", true, true, apply_draw, explain}},
    {{"truncated draw", true, false, apply_draw_within, explain_within},
     {"truncated draw", true, true, apply_draw_within, explain_within}}};

static const struct gm_function log_density_function = {
    .name = "log density", .apply = apply_log_density, .explain = explain};
static const struct gm_function log_mass_function = {
    .name = "log probability", .apply = apply_log_mass, .explain = explain};

static const struct gm_expr *apply(const struct gm_use *use, const struct gm_function *function,
                                   int rest_count, const struct gm_expr *const *rest)
{
    const struct gm_law *law = use->law;
    const struct gm_expr *args[GM_MAX_FUNCTION_ARGS];
    int count = 0;
    if (function->is_random)
        args[count++] = gm_ticket(use->ir, use->loop);
    args[count++] = gm_if_taken(use, gm_real(use->ir, number_of(law->spelling)));
    for (int i = 0; i < gm_param_count(law->spelling); i++)
        args[count++] = law->params[i];
    for (int i = 0; i < rest_count; i++)
        args[count++] = rest[i];
    return gm_apply(use->ir, function, count, args);
}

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
    /* A factor that failed is NaN throughout, so its first row tells. */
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

/* The routine returns at once where a vector is NaN. */
static const struct gm_expr *if_taken(const struct gm_use *use, const struct gm_expr *param)
{
    if (param->op != GM_TABLE)
        return param;
    return gm_table(use->ir, param->loop, gm_if_taken(use, param->args[0]));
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
    for (int i = 0; i < gm_param_count(spelling); i++)
        args[count++] = if_taken(use, gm_converted_param(use, i));
    if (value)
        args[count++] = value;
    return gm_call(use->ir, &self->routine, count, args);
}

const struct gm_expr *gm_call_draw(const struct gm_use *use)
{
    if (use->law->rank > 0)
        return call_array(use, NULL);
    const bool is_truncated = gm_is_bounded(use->ends);
    return apply(use, &draw_functions[is_truncated][use->law->is_int], is_truncated ? 2 : 0,
                 (const struct gm_expr *[]){use->ends.lo, use->ends.hi});
}

const struct gm_expr *gm_call_log_density(const struct gm_use *use, const struct gm_expr *value)
{
    if (use->law->rank > 0)
        return gm_pick(use->ir, call_array(use, value), gm_int(use->ir, 1));
    return apply(use, &log_density_function, 1, &value);
}

const struct gm_expr *gm_call_log_mass(const struct gm_use *use)
{
    return apply(use, &log_mass_function, 2,
                 (const struct gm_expr *[]){use->ends.lo, use->ends.hi});
}

const struct gm_expr *gm_call_window(const struct gm_use *use, struct gm_move move,
                                     struct gm_question question)
{
    return apply(use, &window_functions[question.count], 4 + question.count,
                 (const struct gm_expr *[]){use->ends.lo, use->ends.hi, move.shift, move.scale,
                                            question.args[0], question.args[1]});
}
