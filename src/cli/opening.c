#include "cli/opening.h"

#include "cli/signals.h"

#include <glib.h>

enum { OPENING_NUMBERS = 1 << 24 };

struct keeper {
    struct gm_listener listener;
    struct gm_draws *store;
};

static bool take(struct gm_listener *listener, size_t chain, size_t count, const double *values)
{
    gm_draws_add(((struct keeper *)listener)->store, (struct gm_block){chain, count, values});
    return true;
}

static bool pulse(struct gm_listener *listener, double done)
{
    (void)listener;
    (void)done;
    return true;
}

struct gm_draws *gm_draw_opening(const struct gm_command *command, const struct gm_sampler *sampler)
{
    struct gm_sampling sampling = sampler->sampling;
    struct gm_layout layout = sampler->layout;
    const size_t sweeps = CLAMP(sampling.burnin, GM_OPENING_LEAST_SWEEPS, GM_OPENING_MOST_SWEEPS);
    layout.chains = sampling.chains = MIN(sampling.chains, GM_OPENING_CHAINS);
    layout.draws = sampling.draws =
        MIN(sweeps + 1, OPENING_NUMBERS / layout.chains / layout.element_count);
    if (!command->options.report || gm_signal_noted() || layout.draws < 2)
        return NULL;
    sampling.first_draw = 0;
    sampling.thin = 1;
    sampling.checkpoint = NULL;

    /* A monitor may be undefined at the start, and a short run never got as far as these go. */
    struct gm_diag silent = {0};
    const struct gm_recording *recording =
        gm_recording_new(command->model, &sampler->monitors, true);
    struct keeper keeper = {{.take = take, .pulse = pulse},
                            gm_draws_new(&layout, OPENING_NUMBERS, &silent)};
    if (!keeper.store || gm_run_chains(sampler->plan, recording, &sampling, &keeper.listener,
                                       &silent) == GM_RUN_FINISHED)
        return keeper.store;
    gm_draws_free(keeper.store);
    return NULL;
}

/* The number of the first step that draws the array, or of none. */
static size_t step_drawing(const struct gm_steps *steps, const struct gm_array *array)
{
    for (size_t i = 0; i < steps->count; i++)
        for (size_t j = 0; j < steps->items[i].updates.count; j++)
            if (steps->items[i].updates.items[j].target.array == array)
                return i;
    return steps->count;
}

enum gm_pair_move gm_first_move(const struct gm_sampler *sampler)
{
    const struct gm_schedule *schedule = sampler->plan->schedule;
    const struct gm_columns *columns = &sampler->recording->columns;
    if (columns->count < 2 || schedule->is_random_scan)
        return GM_MOVE_TOGETHER;
    const size_t first = step_drawing(&schedule->steps, columns->items[0].array);
    const size_t second = step_drawing(&schedule->steps, columns->items[1].array);
    if (first == second || MAX(first, second) == schedule->steps.count)
        return GM_MOVE_TOGETHER;
    return first < second ? GM_MOVE_FIRST_THEN_SECOND : GM_MOVE_SECOND_THEN_FIRST;
}
