#include "run/advice.h"

#include "stats/pairs.h"
#include "stats/warnings.h"
#include "syntax/parse.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { MOST_COMPARED = 2000, MOST_PARTNERS = 3 };
static const double least_correlation = 0.4;

struct partner {
    size_t column;
    double correlation;
};

/* The element of each variable that follows the given one most closely, the closest first. */
static size_t find_partners(const struct gm_sampler *sampler, const struct gm_draws *draws,
                            size_t slow, struct partner partners[MOST_PARTNERS])
{
    const struct gm_column *columns = sampler->recording->columns.items;
    const size_t all = sampler->layout.element_count, stride = 1 + all / MOST_COMPARED;
    size_t count = 0;
    for (size_t first = 0, end = 0; first < all; first = end) {
        struct partner best = {0};
        for (; end < all && columns[end].array == columns[first].array; end++) {
            if (end == slow || columns[end].array->kind != GM_VARIABLE || (end - first) % stride)
                continue;
            const double own = gm_rank_correlation(draws, slow, end);
            best = fabs(own) > fabs(best.correlation) ? (struct partner){end, own} : best;
        }
        size_t place = count;
        if (fabs(best.correlation) < least_correlation)
            continue;
        for (; place > 0 && fabs(partners[place - 1].correlation) < fabs(best.correlation); place--)
            if (place < MOST_PARTNERS)
                partners[place] = partners[place - 1];
        if (place < MOST_PARTNERS)
            partners[place] = best;
        count = MIN(count + 1, MOST_PARTNERS);
    }
    return count;
}

static bool share_a_step(const struct gm_schedule *schedule, const struct gm_array *first,
                         const struct gm_array *second)
{
    for (size_t s = 0; first != second && s < schedule->steps.count; s++)
        if (gm_step_draws(&schedule->steps.items[s], first) &&
            gm_step_draws(&schedule->steps.items[s], second))
            return true;
    return false;
}

/* Whether the run's command, with this --block added, is accepted and has other steps. */
static bool takes_block(const struct gm_sampler *sampler, const struct gm_run *run,
                        const char *list)
{
    struct gm_schedule_request request = run->settings.schedule;
    struct gm_ir *ir = run->model->ir;
    struct gm_diag silent = {0}, *own = ir->diag;
    request.blocks = (struct gm_texts){0};
    for (size_t i = 0; i < run->settings.schedule.blocks.count; i++)
        GM_PUSH(run->arena, &request.blocks, run->settings.schedule.blocks.items[i]);
    GM_PUSH(run->arena, &request.blocks, list);
    ir->diag = &silent;
    const struct gm_schedule *schedule = gm_schedule_build(run->model, &request, &silent);
    const bool is_taken = schedule && gm_sweep_plan_new(run->model, schedule) && !ir->has_refused &&
                          strcmp(schedule->text, sampler->plan->schedule->text) != 0;
    ir->diag = own;
    ir->has_refused = false;
    return is_taken;
}

/* The widest block of the slow variable and its first partners that is accepted, or NULL. */
static const char *find_block(const struct gm_sampler *sampler, const struct gm_run *run,
                              const struct gm_array *slow, const struct partner *partners,
                              size_t count)
{
    for (; count > 0; count--) {
        const char *list = gm_name_spelling(run->arena, slow->name);
        bool is_new = false;
        for (size_t i = 0; i < count; i++) {
            const struct gm_array *other =
                sampler->recording->columns.items[partners[i].column].array;
            is_new |= !share_a_step(sampler->plan->schedule, slow, other);
            if (other != slow)
                list =
                    gm_format(run->arena, "%s,%s", list, gm_name_spelling(run->arena, other->name));
        }
        if (is_new && takes_block(sampler, run, list))
            return list;
    }
    return NULL;
}

const char *gm_mixing_advice(const struct gm_sampler *sampler, const struct gm_run *run,
                             const struct gm_draws *draws, const struct gm_summary *summary)
{
    const struct gm_column *columns = sampler->recording->columns.items;
    size_t slow = summary->count;
    double worst = 1;
    for (size_t i = 0; i < summary->count; i++)
        if (columns[i].array->kind == GM_VARIABLE && gm_trouble(summary, i) > worst)
            worst = gm_trouble(summary, slow = i);
    /* A short run of a good sampler needs only more draws. */
    const double kept =
        (double)summary->drawn.chains * (double)summary->drawn.draws / (double)summary->stride;
    if (slow == summary->count || !(summary->estimates[slow].ess_bulk < kept / 10))
        return NULL;
    struct partner partners[MOST_PARTNERS];
    const size_t count = find_partners(sampler, draws, slow, partners);
    if (!count)
        return NULL;
    const char *text =
        gm_format(run->arena, "%s moves together with", summary->elements[slow].name);
    for (size_t i = 0; i < count; i++)
        text = gm_format(run->arena, "%s%s %s (%s%.2f)", text,
                         !i              ? ""
                         : i + 1 < count ? ","
                                         : " and",
                         summary->elements[partners[i].column].name, i ? "" : "correlation ",
                         partners[i].correlation);
    const char *block = find_block(sampler, run, columns[slow].array, partners, count);
    return block ? gm_format(run->arena,
                             strchr(block, '`') ? "%s: add --block '%s'" : "%s: add --block %s",
                             text, block)
                 : gm_format(run->arena,
                             "%s: no further --block of them is possible, so try --until-ess, or "
                             "another parameterisation",
                             text);
}
