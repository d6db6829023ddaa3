/* A fault is looked for in the law as it was written, and only then in the expression that draws
 * from it. */
#include "model/fault.h"

#include "family/law.h"
#include "model/model.h"
#include "model/trace_nan.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#define TEXT(...) gm_format(trace->ir->arena, __VA_ARGS__)

const char *gm_bounds_text(struct gm_arena *arena, double lo, double hi)
{
    return gm_format(arena, "%.0f:%.0f", lo <= -GM_MAX_INT ? -INFINITY : lo,
                     hi >= GM_MAX_INT ? INFINITY : hi);
}

/* Points at the part that failed; or, if that is in a let, at the statement, with a note. */
static void report(struct gm_diag *diag, struct gm_span statement, const char *preface,
                   const struct gm_reason *reason)
{
    const struct gm_span own = reason->span, call = gm_outermost(own);
    const bool is_inside = call.source == statement.source && call.begin >= statement.begin &&
                           call.end <= statement.end;
    gm_error(diag, is_inside || !statement.source ? own : statement, "%s%s", preface, reason->text);
    if (own.source && statement.source && !is_inside)
        gm_note(diag, own, "that happens here");
    if (reason->help)
        gm_help(diag, "%s", reason->help);
}

static struct gm_reason examine_family(struct gm_trace *trace, const struct gm_law *law)
{
    struct gm_arena *arena = trace->ir->arena;
    double scalars[GM_MAX_PARAMS] = {0};
    bool are_scalars = true;
    for (int p = 0; p < gm_param_count(law->spelling); p++) {
        const struct gm_expr *param = law->params[p];
        const double *values = gm_trace_values(trace, param);
        for (size_t i = 0; i < gm_size_of(param); i++) {
            if (isnan(values[i]))
                return gm_trace_nan(trace, param);
            const char *text = gm_family_explain_param(law->spelling, arena, p, values[i]);
            if (text)
                return (struct gm_reason){
                    law->param_spans[p],
                    gm_is_row(param) ? TEXT("%s (element %zu)", text, i + 1) : text, NULL};
        }
        scalars[p] = values[0];
        are_scalars &= !gm_is_row(param);
    }
    return (struct gm_reason){
        law->span, are_scalars ? gm_family_explain(law->spelling, arena, scalars) : NULL, NULL};
}

/* The candidate has just been bound to a value at which the log density is NaN or inf. */
static struct gm_reason reason_at_candidate(struct gm_trace *trace, const struct gm_law *law)
{
    const double at = trace->bindings.items[trace->bindings.count - 1].value;
    const double value = *gm_trace_values(trace, law->log_density);
    struct gm_reason reason = {law->span, TEXT("it is %g", value), NULL};
    if (isnan(value))
        reason = gm_trace_nan(trace, law->log_density);
    reason.text =
        TEXT("the log density fails at %s = %g: %s", law->candidate->name, at, reason.text);
    if (!reason.help)
        reason.help =
            "keep the candidate inside its support, as in density(log = ...) within(0, inf)";
    return reason;
}

static struct gm_reason examine_density(struct gm_trace *trace, const struct gm_law *law,
                                        const struct gm_fault *fault, struct gm_range ends)
{
    struct gm_ir *ir = trace->ir;
    if (!gm_law_is_move(law)) {
        const struct gm_loop values = gm_loop_of(law->candidate);
        const struct gm_expr *at = gm_index_value(ir, law->candidate);
        const struct gm_expr *is_inside = gm_and(ir, gm_binary(ir, GM_LE, gm_real(ir, ends.lo), at),
                                                 gm_binary(ir, GM_LE, at, gm_real(ir, ends.hi)));
        const struct gm_expr *valid = gm_within(ir, law->log_density, -INFINITY, DBL_MAX);
        if (gm_trace_seek(trace, &values, gm_select(ir, is_inside, valid, gm_real(ir, 0))))
            return reason_at_candidate(trace, law);
        return (struct gm_reason){law->span, "the log density is -inf at every value", NULL};
    }
    if (law->is_of_terms || law->is_int || law->rank)
        return (struct gm_reason){
            law->span,
            "its density is 0 or infinite wherever the slice step looked, or is improper",
            "give it a proper prior that keeps it above 1e-260 and below 1e260; or a start at "
            "which the model is possible"};
    const char *name = law->candidate->name;
    const double at = fault->slice.candidate;
    GM_PUSH(ir->arena, &trace->bindings, (struct gm_binding){law->candidate, at});
    if (fault->slice.trouble == GM_INVALID_DENSITY)
        return reason_at_candidate(trace, law);
    if (fault->slice.trouble == GM_RUNAWAY)
        return (struct gm_reason){
            law->span,
            TEXT("%s has run to the end of the doubles, at %g, so its density looks improper", name,
                 at),
            "give it a proper prior, or bounds with within(lo, hi)"};
    if (fault->slice.trouble == GM_COARSE_DENSITY)
        return (struct gm_reason){
            law->span,
            TEXT("the log density is %g at %s = %g, where doubles are too far "
                 "apart for a slice step to tell its shape",
                 *gm_trace_values(trace, law->log_density), name, at),
            "take the constant out of it, or centre and scale the data"};
    return (struct gm_reason){law->span, "the log density is -inf wherever the slice step looked",
                              "start the variable at a value that its density allows"};
}

static struct gm_reason examine(struct gm_trace *trace, const struct gm_law *law,
                                const struct gm_fault *fault);

/* What was proposed is not kept, so it is blamed when nothing fails at the present value. */
static struct gm_reason examine_proposal(struct gm_trace *trace, const struct gm_law *law,
                                         const struct gm_fault *fault)
{
    struct gm_ir *ir = trace->ir;
    const struct gm_reason reason = examine(trace, law->proposal, fault);
    if (reason.text)
        return reason;
    const struct gm_expr *present = gm_law_log_weight(
        ir, law, gm_row_over(ir, &law->target.slice, gm_place_load(ir, &law->target)));
    if (isnan(*gm_trace_values(trace, present)))
        return gm_trace_nan(trace, present);
    return (struct gm_reason){
        law->span,
        "at the value that was proposed, the log density is NaN or inf, or the proposal is invalid",
        "give the support, as in density(log = ..., propose = ...) within(0, inf), so that what "
        "lies outside is rejected"};
}

/* Has no text if nothing in the law is wrong. */
static struct gm_reason examine(struct gm_trace *trace, const struct gm_law *law,
                                const struct gm_fault *fault)
{
    if (law->kind == GM_LAW_FAMILY)
        return examine_family(trace, law);
    enum { CONDITION, SHIFT, SCALE, LO, HI, PARTS };
    const struct gm_expr *const parts[PARTS] = {law->condition, law->shift, law->scale, law->lo,
                                                law->hi};
    double value[PARTS] = {1, 0, 1, -INFINITY, INFINITY};
    for (int i = 0; i < PARTS; i++) {
        value[i] = parts[i] ? *gm_trace_values(trace, parts[i]) : value[i];
        if (isnan(value[i]))
            return gm_trace_nan(trace, parts[i]);
    }
    const char *text = NULL;
    if (isinf(value[SHIFT]))
        text = TEXT("the distribution is shifted by %g", value[SHIFT]);
    else if (isinf(value[SCALE]) || value[SCALE] == 0)
        text = TEXT("the distribution is scaled by %g", value[SCALE]);
    else if (value[LO] > value[HI])
        text = TEXT("within(%g, %g) holds no value", value[LO], value[HI]);
    if (text)
        return (struct gm_reason){law->span, text, NULL};
    if (law->proposal)
        return examine_proposal(trace, law, fault);
    if (law->kind == GM_LAW_DENSITY)
        return examine_density(trace, law, fault, (struct gm_range){value[LO], value[HI]});
    return examine(trace, value[CONDITION] != 0 ? law->inner : law->other, fault);
}

static struct gm_reason reason_for_value(struct gm_trace *trace, const struct gm_fault *fault)
{
    const struct gm_array *array = fault->update->target.array;
    if (!array->is_int || isinf(fault->value))
        return (struct gm_reason){.text = TEXT("the value is %g", fault->value),
                                  .help = "it has overflowed: if the chain drifts without end, the "
                                          "joint distribution may be improper"};
    return (struct gm_reason){
        .text = TEXT("the value %.0f lies outside its bounds, %s", fault->value,
                     gm_bounds_text(trace->ir->arena, array->lo, array->hi)),
        .help = "bounds are a promise, and truncate nothing: widen them, or write within(lo, hi) "
                "after the distribution"};
}

static struct gm_reason reason_for_fault(struct gm_trace *trace, const struct gm_fault *fault)
{
    const struct gm_update *update = fault->update;
    if (update->law) {
        const struct gm_reason reason =
            examine(trace, gm_law_leave_out(trace->ir, update->law, &update->left_out), fault);
        if (reason.text && update->law->is_derived && !reason.help)
            return (struct gm_reason){
                reason.span, TEXT("its conditional is improper here, since %s", reason.text),
                "give it a proper prior; --derive prints the conditional"};
        if (reason.text)
            return reason;
    }
    if (!isnan(fault->value))
        return reason_for_value(trace, fault);
    const struct gm_expr *value = gm_leave_out(trace->ir, update->value, &update->left_out);
    if (gm_trace_seek(trace, &update->target.slice, value))
        return gm_trace_nan(trace, value);
    return (struct gm_reason){.text = "the draw is not a number",
                              .help = "the parameters may be too extreme for a double"};
}

/* "theta[2,:]" */
static const char *target_name(struct gm_trace *trace, const struct gm_place *target)
{
    const char *name = target->array->name;
    if (target->array->ragged) {
        const struct gm_expr *first = gm_at_point(trace->ir, target->index[0], &target->slice, 0);
        return TEXT("%s%s",
                    gm_element_name(trace->ir->arena, target->array,
                                    (size_t)*gm_trace_values(trace, first) - 1),
                    target->slice.count ? " and what follows it" : "");
    }
    if (target->slice.count == target->array->rank)
        return name;
    for (int d = 0; d < target->array->rank; d++) {
        bool is_sliced = false;
        for (int s = 0; s < target->slice.count; s++)
            is_sliced |= gm_uses_index(target->index[d], target->slice.index[s]);
        name = TEXT("%s%c%s", name, d ? ',' : '[',
                    is_sliced ? ":" : TEXT("%.0f", *gm_trace_values(trace, target->index[d])));
    }
    return TEXT("%s]", name);
}

void gm_explain_fault(struct gm_machine *machine, const struct gm_fault *fault, size_t chain,
                      uint64_t sweep, struct gm_diag *diag)
{
    struct gm_trace state = gm_trace_at(machine, &fault->step->loop, fault->point);
    struct gm_trace *trace = &state;
    const struct gm_update *update = fault->update;
    const char *preface =
        TEXT("%s%s, %s %s: ", chain ? TEXT("chain %zu, ", chain) : "",
             sweep ? TEXT("sweep %" PRIu64, sweep) : "at the start",
             update->value->is_random ? "drawing" : "for", target_name(trace, &update->target));
    const struct gm_reason reason = reason_for_fault(trace, fault);
    report(diag, gm_outermost(update->span), preface, &reason);
}

void gm_explain_nan(struct gm_ir *ir, const struct gm_expr *e, const struct gm_loop *loop,
                    size_t point, struct gm_span span, struct gm_diag *diag)
{
    struct gm_machine *machine = gm_machine_new(ir, 1, 1);
    struct gm_trace trace = gm_trace_at(machine, loop, point);
    const struct gm_reason reason = gm_trace_nan(&trace, e);
    gm_machine_free(machine);
    report(diag, span, "", &reason);
}

/* "this term at j = 3, k = 2" */
static const char *term_name(struct gm_trace *trace, const struct gm_joint_term *term)
{
    struct gm_mover flat = *term->flat;
    const struct gm_loop written = flat.from.count ? flat.from : term->loop;
    const char *name = "this term";
    for (int d = 0; d < written.count; d++) {
        const struct gm_expr *at = gm_move_expr(&flat, gm_index_value(trace->ir, written.index[d]));
        name = TEXT("%s%s %s = %.0f", name, d ? "," : " at", written.index[d]->name,
                    *gm_trace_values(trace, at));
    }
    return name;
}

void gm_explain_term(struct gm_machine *machine, const struct gm_joint_term *term, size_t point,
                     struct gm_diag *diag)
{
    struct gm_trace state = gm_trace_at(machine, &term->loop, point);
    struct gm_trace *trace = &state;
    const double height = *gm_trace_values(trace, term->log_density);
    const char *subject = term->law ? target_name(trace, &term->place) : term_name(trace, term);
    struct gm_reason reason = {0};
    if (term->law && !term->law->rank)
        subject = TEXT("%s = %.15g", subject, *gm_trace_values(trace, term->value));
    if (isnan(height) && term->law && term->law->kind == GM_LAW_FAMILY)
        reason = examine_family(trace, term->law);
    if (isnan(height) && !reason.text)
        reason = gm_trace_nan(trace, term->log_density);
    if (!reason.text)
        reason = (struct gm_reason){
            term->span, height < 0 ? "it has a probability of 0" : "its density is infinite", NULL};
    if (!reason.help)
        reason.help =
            "mend the data or this line; or if the model is possible, give starts at which it is";
    report(diag, term->span, TEXT("no start was found that allows %s: ", subject), &reason);
}
