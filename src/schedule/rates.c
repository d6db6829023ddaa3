#include "schedule/rates.h"

#include "family/law.h"
#include "ir/named_array.h"
#include "move/hamiltonian.h"

static const struct gm_rate_kind acceptance = {
    "acceptance",
    0.01,
    1,
    "accepts under 1% of its proposals",
    "propose smaller moves, or start nearer to where the density is high",
    false};

static const struct gm_rate_kind straying = {
    "straying",
    0,
    0,
    "has kept draws at which its log density is -inf, so they are wrong",
    "start the variable at a value that its density allows, or mend the density",
    true};

static const struct gm_rate_kind trajectory_acceptance = {
    "acceptance",
    0.2,
    1,
    "accepts under 20% of its trajectories",
    "give it a longer --burnin, in which it is tuned",
    false};

static const struct gm_rate_kind divergence = {
    "divergence",
    0,
    0.001,
    "has trajectories that diverge, so it may be missing part of the posterior",
    "draw scales and bounded variables in steps of their own as well, or give it a longer "
    "--burnin",
    false};

static struct gm_set stored_by(struct gm_arena *arena, const struct gm_steps *steps)
{
    struct gm_set stored = {0};
    for (size_t s = 0; s < steps->count; s++)
        for (size_t u = 0; u < steps->items[s].updates.count; u++)
            stored = gm_set_with(arena, stored, steps->items[s].updates.items[u].target.array->id);
    return stored;
}

/* At how many points the proposal has got as far as `fate`. */
static const struct gm_expr *count_reaching(struct gm_ir *ir, const struct gm_array *fates,
                                            enum gm_proposal_fate fate)
{
    const struct gm_loop loop = gm_loop_over(ir, fates);
    return gm_reduce_over(ir, GM_SUM, &loop,
                          gm_binary(ir, GM_LE, gm_int(ir, fate), gm_load_at(ir, fates, &loop)));
}

static void add_acceptance(struct gm_ir *ir, const struct gm_conditional *conditional,
                           struct gm_rates *rates)
{
    const struct gm_span span = conditional->target_span, outer = gm_build_at(ir, span);
    const struct gm_rate *last = rates->count ? &rates->items[rates->count - 1] : NULL;
    const struct gm_expr *zero = gm_int(ir, 0);
    /* A statement over ragged rows makes a conditional for each length. */
    if (!last || last->span.source != span.source || last->span.begin != span.begin) {
        const char *step =
            gm_arena_text(ir->arena, span.source->text + span.begin, span.end - span.begin);
        GM_PUSH(ir->arena, rates, (struct gm_rate){&acceptance, step, span, zero, zero});
        GM_PUSH(ir->arena, rates, (struct gm_rate){&straying, step, span, zero, zero});
    }
    struct gm_rate *accepted = &rates->items[rates->count - 2], *strayed = accepted + 1;
    const struct gm_array *fates = conditional->fate.array;
    const struct gm_expr *tries = count_reaching(ir, fates, GM_STRAYED);
    accepted->count = gm_add(ir, accepted->count, count_reaching(ir, fates, GM_ACCEPTED));
    strayed->count =
        gm_add(ir, strayed->count, gm_sub(ir, tries, count_reaching(ir, fates, GM_REJECTED)));
    accepted->tries = strayed->tries = gm_add(ir, accepted->tries, tries);
    ir->here = outer;
}

static void add_trajectories(struct gm_ir *ir, const struct gm_step_origin *origin,
                             struct gm_rates *rates)
{
    const struct gm_expr *fate = gm_load(ir, origin->hamiltonian->fate, NULL);
    const struct gm_expr *tries = gm_binary(ir, GM_NE, fate, gm_int(ir, GM_NO_TRAJECTORY));
    GM_PUSH(ir->arena, rates,
            (struct gm_rate){&trajectory_acceptance, origin->draws, origin->span,
                             gm_binary(ir, GM_EQ, fate, gm_int(ir, GM_TAKEN)), tries});
    GM_PUSH(ir->arena, rates,
            (struct gm_rate){&divergence, origin->draws, origin->span,
                             gm_binary(ir, GM_EQ, fate, gm_int(ir, GM_DIVERGED)), tries});
}

struct gm_rates gm_rates_of(const struct gm_model *model, const struct gm_schedule *schedule)
{
    struct gm_rates rates = {0};
    struct gm_set stored = {0};
    for (size_t c = 0; c < model->conditionals.count; c++) {
        const struct gm_conditional *conditional = &model->conditionals.items[c];
        if (conditional->fate.array && !stored.count)
            stored = stored_by(model->ir->arena, &schedule->steps);
        if (conditional->fate.array && gm_set_has(stored, conditional->fate.array->id))
            add_acceptance(model->ir, conditional, &rates);
    }
    for (size_t s = 0; s < schedule->origins.count; s++)
        if (schedule->origins.items[s].hamiltonian)
            add_trajectories(model->ir, &schedule->origins.items[s], &rates);
    return rates;
}

static struct gm_monitor monitor_of(struct gm_ir *ir, const struct gm_rate *rate,
                                    const struct gm_expr *value)
{
    struct gm_array *let = gm_array_new(ir, GM_LET, rate->kind->name, false, 0, NULL);
    let->span = rate->span;
    let->body = value;
    let->has_nan = value->may_fail;
    return (struct gm_monitor){rate->span, gm_place_whole(ir, let)};
}

void gm_monitor_rates(struct gm_ir *ir, const struct gm_rates *rates, struct gm_monitors *monitors)
{
    for (size_t r = 0; r < rates->count; r++) {
        const struct gm_rate *rate = &rates->items[r];
        GM_PUSH(ir->arena, monitors, monitor_of(ir, rate, rate->count));
        GM_PUSH(ir->arena, monitors, monitor_of(ir, rate, rate->tries));
    }
}
