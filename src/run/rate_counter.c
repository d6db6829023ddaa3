#include "run/rate_counter.h"

#include <glib.h>
#include <string.h>

/* Roughly the additions that the LOO spends on a number. */
enum { POINT_COST = 60 };

struct gm_rate_counter {
    struct gm_listener base, *next;
    const struct gm_rates *rates;
    size_t kept, points, hidden; /* a draw's columns: the layout's, the LOO's, and the rates' */
    size_t chains;
    struct gm_loo_sums *loo;
    double *sums; /* by chain, so that threads share none; then by hidden column */
};

static bool take(struct gm_listener *self, struct gm_block block)
{
    const struct gm_rate_counter *counter = (struct gm_rate_counter *)self;
    const size_t kept = counter->kept, hidden = counter->hidden,
                 width = kept + counter->points + hidden;
    double *sums = counter->sums + block.chain * hidden;
    g_autofree double *values = g_new(double, block.count *kept);
    for (size_t draw = 0; draw < block.count; draw++) {
        const double *row = block.values + draw * width;
        memcpy(values + draw * kept, row, kept * sizeof *row);
        for (size_t i = 0; i < hidden; i++)
            sums[i] += row[width - hidden + i];
    }
    if (counter->loo)
        gm_loo_add(counter->loo, (struct gm_block){block.chain, block.count, block.values + kept},
                   width);
    return counter->next->take(counter->next, (struct gm_block){block.chain, block.count, values});
}

static bool pulse(struct gm_listener *self, double done)
{
    struct gm_listener *next = ((struct gm_rate_counter *)self)->next;
    return next->pulse(next, done);
}

static bool is_ending(struct gm_listener *self)
{
    struct gm_listener *next = ((struct gm_rate_counter *)self)->next;
    return next->is_ending(next);
}

struct gm_rate_counter *gm_rate_counter_new(struct gm_arena *arena, const struct gm_rates *rates,
                                            const struct gm_layout *layout, size_t points,
                                            struct gm_loo_sums *loo, struct gm_listener *next)
{
    struct gm_rate_counter *counter = GM_NEW(arena, struct gm_rate_counter, 1);
    const size_t hidden = GM_RATE_COLUMNS * rates->count;
    const double cost = next->cost + (points && loo ? POINT_COST : 0);
    *counter =
        (struct gm_rate_counter){.base = {take, next->pulse ? pulse : NULL, cost,
                                          next->is_ending ? is_ending : NULL, next->keeps_files},
                                 .next = next,
                                 .rates = rates,
                                 .kept = layout->element_count,
                                 .points = points,
                                 .loo = loo,
                                 .hidden = hidden,
                                 .chains = layout->chains,
                                 .sums = GM_NEW(arena, double, layout->chains *hidden)};
    return counter;
}

struct gm_listener *gm_rate_counter_listener(struct gm_rate_counter *counter)
{
    return counter->hidden || counter->points ? &counter->base : counter->next;
}

struct gm_observed_rates gm_rates_counted(const struct gm_rate_counter *counter,
                                          const struct gm_source *model, struct gm_arena *arena)
{
    struct gm_observed_rates all = {0};
    for (size_t r = 0; r < counter->rates->count; r++) {
        struct gm_observed_rate observed = {.rate = &counter->rates->items[r]};
        if (observed.rate->span.source == model)
            observed.line = gm_span_position(observed.rate->span).line;
        for (size_t chain = 0; chain < counter->chains; chain++) {
            const double *sums = counter->sums + chain * counter->hidden + GM_RATE_COLUMNS * r;
            observed.count += sums[0];
            observed.tries += sums[1];
        }
        if (observed.tries > 0 && (observed.count > 0 || !observed.rate->kind->is_hidden_at_0))
            GM_PUSH(arena, &all, observed);
    }
    return all;
}
