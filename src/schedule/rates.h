/* How often something happens in a step, such as that its proposal is accepted. */
#ifndef GM_SCHEDULE_RATES_H
#define GM_SCHEDULE_RATES_H

#include "schedule/schedule.h"

struct gm_rate_kind {
    const char *name;   /* one word, which is also its key in JSON */
    double least, most; /* a rate outside these gets a warning */
    const char *warning, *help;
    bool is_hidden_at_0;
};

/* The rate is the sum of `count` over the kept draws, divided by that of `tries`. Both are scalars,
 * which read what the step has stored in the last sweep. */
struct gm_rate {
    const struct gm_rate_kind *kind;
    const char *step; /* "beta[j]" */
    struct gm_span span;
    const struct gm_expr *count, *tries;
};

struct gm_rates GM_LIST(struct gm_rate);

/* Those of the schedule's steps. The result lives in the model's arena. */
struct gm_rates gm_rates_of(const struct gm_model *model, const struct gm_schedule *schedule);

/* Appends two monitors of one element for each rate: its count, and its tries. */
void gm_monitor_rates(struct gm_ir *ir, const struct gm_rates *rates, struct gm_monitors *monitors);

#endif
