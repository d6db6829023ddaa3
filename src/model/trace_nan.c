#include "model/trace_nan.h"

#include "family/family.h"
#include "ir/rewrite.h"
#include "optimise/evaluate.h"

#include <float.h>
#include <glib.h>
#include <math.h>

#define TEXT(...) gm_format(trace->ir->arena, __VA_ARGS__)

/* Where the NaN comes from: the part `next`; or, with none, this expression, as `text` says. */
struct lead {
    const struct gm_expr *next;
    size_t position; /* from 0, where `next` is a row */
    const char *text, *help;
};

static const struct lead too_large = {.text = "this int is beyond 2^53",
                                      .help = "make it a real, as in 1.0 * n"};

static void bind_point(struct gm_trace *trace, const struct gm_loop *loop, size_t point)
{
    double values[GM_MAX_LOOP];
    gm_loop_values(loop, point, values);
    for (int d = 0; d < loop->count; d++)
        GM_PUSH(trace->ir->arena, &trace->bindings, (struct gm_binding){loop->index[d], values[d]});
}

struct gm_trace gm_trace_at(struct gm_machine *machine, const struct gm_loop *loop, size_t point)
{
    struct gm_trace trace = {.ir = gm_machine_ir(machine), .machine = machine};
    bind_point(&trace, loop, point);
    return trace;
}

static struct gm_query *query(struct gm_trace *trace, const struct gm_loop *loop,
                              const struct gm_expr *e)
{
    for (size_t i = trace->bindings.count; i-- > 0;) {
        const struct gm_binding *binding = &trace->bindings.items[i];
        if (gm_uses_index(e, binding->index) && !gm_loop_has(loop, binding->index))
            e = gm_substitute_index(
                trace->ir, e, binding->index,
                (binding->index->is_real ? gm_real : gm_int)(trace->ir, binding->value));
    }
    return gm_query_new(trace->machine, loop, e);
}

const double *gm_trace_values(struct gm_trace *trace, const struct gm_expr *e)
{
    return e->op == GM_CONSTANT ? &e->value
                                : gm_query_run(query(trace, &(struct gm_loop){0}, e), 0);
}

bool gm_trace_seek(struct gm_trace *trace, const struct gm_loop *loop, const struct gm_expr *e)
{
    struct gm_query *compiled = query(trace, loop, e);
    for (size_t point = 0, count = gm_loop_size(loop); point < count; point++)
        if (isnan(*gm_query_run(compiled, point))) {
            bind_point(trace, loop, point);
            return true;
        }
    return false;
}

/* Leads to `e` if it holds a NaN. */
static struct lead suspect(const struct gm_expr *e, const double *values)
{
    for (size_t i = 0; i < gm_size_of(e); i++)
        if (isnan(values[i]))
            return (struct lead){.next = e, .position = i};
    return (struct lead){0};
}

/* Evaluates the arguments, other than a draw's ticket, and leads to the first that holds a NaN. */
static struct lead evaluate_args(struct gm_trace *trace, const struct gm_expr *e,
                                 const double ***values)
{
    const int first = gm_is_draw(e);
    struct lead lead = {0};
    *values = GM_NEW(trace->ir->arena, const double *, (size_t)e->arg_count);
    for (int i = first; i < e->arg_count; i++) {
        (*values)[i - first] = gm_trace_values(trace, e->args[i]);
        if (!lead.next)
            lead = suspect(e->args[i], (*values)[i - first]);
    }
    return lead;
}

static struct lead follow_load(struct gm_trace *trace, const struct gm_expr *e,
                               const double *const *index)
{
    const struct gm_array *array = e->array;
    size_t element = 0;
    for (int d = 0; d < array->rank; d++) {
        if (*index[d] < 1 || *index[d] > (double)array->extent[d])
            return (struct lead){
                .text = TEXT("%s of %s is %.0f, outside 1:%zu",
                             array->rank == 1 ? "the index" : TEXT("index %d", d + 1), array->name,
                             *index[d], array->extent[d]),
                .help = "guard the read, as in if t > 1 then x[t - 1] else 0, or narrow the range"};
        element = element * array->extent[d] + (size_t)*index[d] - 1;
    }
    if (array->body) {
        bind_point(trace, &array->loop, element);
        return (struct lead){.next = array->body};
    }
    return (struct lead){
        .text = TEXT("%s is missing", gm_element_name(trace->ir->arena, array, element)),
        .help =
            "guard the read with is_na(), or give the array a conditional for its missing cells"};
}

static struct lead follow_reduction(struct gm_trace *trace, const struct gm_expr *e)
{
    double ends[2];
    for (int i = 0; i < 2; i++) {
        ends[i] = *gm_trace_values(trace, e->args[1 + i]);
        if (isnan(ends[i]))
            return (struct lead){.next = e->args[1 + i]};
    }
    const struct gm_index *bound = e->loop->index[0];
    const struct gm_loop range = gm_loop_of(gm_index_new(trace->ir, bound->name, ends[0], ends[1]));
    const struct gm_expr *term = gm_substitute_index(trace->ir, e->args[0], bound,
                                                     gm_index_value(trace->ir, range.index[0]));
    if (gm_trace_seek(trace, &range, term))
        return (struct lead){.next = term};
    if (e->is_int)
        return too_large;
    return (struct lead){.text = e->op == GM_SUM ? "this sum adds inf to -inf"
                                                 : "this product multiplies 0 by inf"};
}

/* A routine says why it fails when it is run again. */
static struct lead follow_call(struct gm_trace *trace, const struct gm_expr *e)
{
    struct gm_arena *arena = trace->ir->arena;
    const struct gm_routine *routine = e->routine;
    const double **args = NULL;
    const struct lead lead = evaluate_args(trace, e, &args);
    if (lead.next)
        return lead;
    struct gm_stream stream = gm_stream_seeded(1);
    const struct gm_call call = {args,
                                 gm_arena_doubles(arena, e->size),
                                 1,
                                 &stream,
                                 routine->prepare ? routine->prepare(routine, arena, 1) : NULL,
                                 gm_machine_variables(trace->machine)};
    const char *message = routine->run(routine, &call);
    message = message ? TEXT("%s", message) : TEXT("%s has no finite result", routine->name);
    if (call.workspace && call.workspace->release)
        call.workspace->release(call.workspace);
    return (struct lead){.text = message};
}

static struct lead follow_row(struct gm_trace *trace, const struct gm_expr *e, size_t position)
{
    if (e->op == GM_CALL)
        return follow_call(trace, e);
    if (e->op == GM_ROW) {
        bind_point(trace, e->loop, position);
        return (struct lead){.next = e->args[0]};
    }
    if (e->op == GM_JOIN) {
        e = gm_part_of_join(e, &position);
        return (struct lead){.next = e, .position = position};
    }
    for (int i = 1; i >= 0; i--)
        if (gm_trace_seek(trace, e->loop, e->args[i]))
            return (struct lead){.next = e->args[i]};
    return (struct lead){.text = "this sum adds inf to -inf"};
}

static struct lead follow_pick(struct gm_trace *trace, const struct gm_expr *e)
{
    const double position = *gm_trace_values(trace, e->args[1]);
    if (isnan(position))
        return (struct lead){.next = e->args[1]};
    if (position >= 1 && position <= (double)e->args[0]->size)
        return (struct lead){.next = e->args[0], .position = (size_t)position - 1};
    return (struct lead){.text =
                             TEXT("an index is %.0f, outside 1:%zu", position, e->args[0]->size)};
}

static struct lead explain_absence(struct gm_trace *trace, const struct gm_expr *load)
{
    const double **index = NULL;
    const struct lead lead = evaluate_args(trace, load, &index);
    if (lead.next)
        return lead;
    const char *name = load->array->name;
    for (int d = 0; d < load->arg_count; d++)
        name =
            TEXT("%s%c%.0f%s", name, d ? ',' : '[', *index[d], d + 1 < load->arg_count ? "" : "]");
    if (load->array->ragged)
        return (struct lead){
            .text = TEXT("%s lies outside the rows of %s", name, load->array->name),
            .help = "guard the read, or narrow the range to the length of its row"};
    return (struct lead){
        .text = TEXT("no statement defines %s", name),
        .help = TEXT("define it, as in let %s = ..., or leave it out of the read", name)};
}

/* The first NaN in a recurrence has its cause outside it. */
static struct lead follow_recurrence(struct gm_trace *trace, const struct gm_expr *e)
{
    const size_t position = suspect(e, gm_trace_values(trace, e)).position,
                 seeds = e->args[0]->size;
    if (position < seeds)
        return (struct lead){.next = e->args[0], .position = position};
    const size_t width = (size_t)e->arg_count - 1;
    const struct gm_loop fresh = gm_loop_copy(trace->ir, e->loop);
    bind_point(trace, e->loop, (position - seeds) / width);
    return (struct lead){
        .next = gm_substitute_row(trace->ir, e->args[1 + (position - seeds) % width],
                                  e->loop->index[0], gm_rename_bound(trace->ir, e, &fresh))};
}

/* A select or a requirement. */
static struct lead follow_branch(struct gm_trace *trace, const struct gm_expr *e)
{
    const double condition = *gm_trace_values(trace, e->args[0]);
    if (isnan(condition) || condition != 0)
        return (struct lead){.next = e->args[!isnan(condition)]};
    if (e->op == GM_REQUIRE && e->message == gm_undefined)
        return explain_absence(trace, e->args[1]);
    return e->op == GM_SELECT ? (struct lead){.next = e->args[2]}
                              : (struct lead){.text = e->message};
}

static struct lead explain_range(struct gm_trace *trace, const struct gm_expr *e, double value,
                                 double lo, double hi)
{
    for (enum gm_domain domain = GM_FINITE; domain <= GM_LOG_ODDS; domain++) {
        const struct gm_range range = gm_domains[domain].range;
        if (lo == range.lo && hi == range.hi && !(e->is_int && hi == 1))
            return (struct lead){.text = TEXT("a %s is %g, but must be %s",
                                              domain == GM_FINITE ? "number" : "parameter", value,
                                              gm_domains[domain].text)};
    }
    if (hi == GM_MAX_INT && lo == -GM_MAX_INT)
        return isinf(value) ? (struct lead){.text = TEXT("%g is not an int", value)} : too_large;
    return (struct lead){
        .text = e->is_int ? TEXT("an index is %.0f, outside %.0f:%.0f", value, lo, hi)
                          : TEXT("a number is %g, but must lie between %g and %g", value, lo, hi)};
}

static struct lead explain_operation(struct gm_trace *trace, const struct gm_expr *e,
                                     const double *const *args)
{
    if (e->op == GM_WITHIN)
        return explain_range(trace, e, *args[0], *args[1], *args[2]);
    const struct gm_op_info *info = &gm_element_ops[e->op];
    if (e->is_int && info->arity == 1)
        return explain_range(trace, e, *args[0], -GM_MAX_INT, GM_MAX_INT);
    if (e->is_int && e->op != GM_MOD)
        return too_large;
    if (info->arity == 1)
        return (struct lead){.text = TEXT("%s(%g) is not a number", info->name, *args[0])};
    if (g_ascii_isalpha(info->name[0]))
        return (struct lead){
            .text = TEXT("%s(%g, %g) is not a number", info->name, *args[0], *args[1])};
    const bool is_power_of_negative = e->op == GM_POW && *args[0] < 0;
    return (struct lead){.text = TEXT(is_power_of_negative ? "(%g) %s %g is not a number"
                                                           : "%g %s %g is not a number",
                                      *args[0], info->name, *args[1])};
}

/* The operations that always evaluate all their arguments, which are scalars. */
static struct lead follow_strict(struct gm_trace *trace, const struct gm_expr *e)
{
    const double **args = NULL;
    const struct lead lead = evaluate_args(trace, e, &args);
    if (lead.next)
        return lead;
    if (gm_is_element_op(e->op))
        return explain_operation(trace, e, args);
    if (e->op == GM_LOAD)
        return follow_load(trace, e, args);
    if (e->op == GM_GAMMA)
        return (struct lead){.text = TEXT("the shape of a gamma draw is %g", *args[0])};
    if (e->op == GM_NORMAL_WITHIN)
        return (struct lead){.text = "the bounds of within leave no value to draw"};
    if (e->op != GM_APPLY)
        return (struct lead){.text = "a value is missing"};
    double scalars[GM_MAX_FUNCTION_ARGS];
    for (int i = 0; i < e->arg_count && args[i]; i++)
        scalars[i] = *args[i];
    return (struct lead){.text = e->function->explain(e->function, trace->ir->arena, scalars)};
}

static struct lead follow_choice(struct gm_trace *trace, const struct gm_expr *e)
{
    const bool is_log = e->op == GM_CHOOSE_LOG;
    const struct gm_expr *valid = gm_within(trace->ir, e->args[1], is_log ? -INFINITY : 0, DBL_MAX);
    if (!gm_trace_seek(trace, e->loop, valid))
        return (struct lead){.text = is_log ? "every log weight is -inf, so no value is possible"
                                            : "no weight is positive, so no value is possible"};
    const double weight = *gm_trace_values(trace, e->args[1]);
    if (isnan(weight))
        return (struct lead){.next = e->args[1]};
    return (struct lead){.text = TEXT("a %sweight is %g", is_log ? "log " : "", weight)};
}

static struct lead follow(struct gm_trace *trace, const struct gm_expr *e, size_t position)
{
    if (e->op == GM_RECURRENCE)
        return follow_recurrence(trace, e);
    if (gm_is_row(e))
        return follow_row(trace, e, position);
    if (gm_is_reduction(e))
        return follow_reduction(trace, e);
    switch (e->op) {
    case GM_SELECT:
    case GM_REQUIRE:
        return follow_branch(trace, e);
    case GM_ELSE:
        return (struct lead){.next = e->args[1]};
    case GM_PICK:
        return follow_pick(trace, e);
    case GM_CHOOSE:
    case GM_CHOOSE_LOG:
        return follow_choice(trace, e);
    case GM_SLICE:
        return (struct lead){.text = "a slice step met an invalid log density"};
    default:
        return follow_strict(trace, e);
    }
}

struct gm_reason gm_trace_nan(struct gm_trace *trace, const struct gm_expr *e)
{
    struct lead lead = {.next = e};
    if (gm_is_row(e))
        lead.position = suspect(e, gm_trace_values(trace, e)).position;
    struct gm_span span = GM_NOWHERE;
    while (lead.next) {
        span = lead.next->span.source ? lead.next->span : span;
        lead = follow(trace, lead.next, lead.position);
    }
    return (struct gm_reason){span, lead.text ? lead.text : "a value is not a number", lead.help};
}
