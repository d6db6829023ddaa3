#include "stats/summary.h"

#include "stats/lags.h"
#include "stats/scores.h"
#include "stats/series.h"
#include "vm/pool.h"

#include <glib.h>
#include <math.h>
#include <stdatomic.h>

/* A thread is started for each so many draws, while the store and all threads fit MOST_BYTES. */
enum { DRAWS_FOR_A_THREAD = 30000, MOST_BYTES = 1280 << 20 };

struct job {
    struct gm_job base;
    const struct gm_draws *draws;
    struct gm_kept kept;
    struct gm_summary *summary;
    struct gm_score_table *scores;
    atomic_size_t next_element;
};

struct worker {
    struct job *job;
    struct gm_ranking *ranking;
    struct gm_series *series; /* NULL if the chains are too short to split */
    double *by_place;
};

/* Measures from the median, which is within an sd of the mean, so that no square cancels. */
static struct gm_moments moments_of(const struct gm_ranking *ranking, double median)
{
    const double least = ranking->values[0], greatest = ranking->values[ranking->count - 1];
    if (isinf(least) || isinf(greatest))
        return (struct gm_moments){least + greatest, NAN};
    const double scale = gm_unit_scale(ranking);
    double sum = 0, squares = 0;
    for (size_t place = 0; place < ranking->count; place++) {
        const double deviation = ranking->values[place] * scale - median * scale;
        const double weighted = deviation * (ranking->below[place + 1] - ranking->below[place]);
        sum += weighted;
        squares += weighted * deviation;
    }
    const double total = (double)ranking->total;
    return (struct gm_moments){(median * scale * total + sum) / total / scale,
                               sqrt((squares - sum * sum / total) / (total - 1)) / scale};
}

static double quantile_ess(const struct worker *worker, double probability)
{
    const struct gm_ranking *ranking = worker->ranking;
    const size_t inside = gm_values_up_to(ranking, gm_quantile(ranking, probability));
    if (inside == ranking->count)
        return NAN;
    gm_series_take_below(worker->series, inside);
    return gm_series_ess(worker->series);
}

static bool has_still_chain(const struct gm_ranking *ranking)
{
    for (size_t chain = 0; chain < ranking->kept.drawn.chains; chain++) {
        const uint32_t *places = ranking->places + chain * ranking->kept.pitch;
        size_t same = 1;
        while (same < ranking->kept.length && places[same] == places[0])
            same++;
        if (same == ranking->kept.length)
            return true;
    }
    return false;
}

/* The tail ESS and R-hat are each the worse of two figures, and NaN if either is. */
static void diagnose(const struct worker *worker, const double *draws, double median,
                     struct gm_element_summary *estimate)
{
    struct gm_ranking *ranking = worker->ranking;
    struct gm_series *series = worker->series;
    estimate->is_stuck = has_still_chain(ranking);
    if (!isnan(estimate->sd)) {
        gm_series_take_draws(series, draws, median, gm_unit_scale(ranking));
        estimate->mcse = estimate->sd / sqrt(gm_series_ess(series));
        const double upper = quantile_ess(worker, 0.95);
        const double lower = isnan(upper) ? NAN : quantile_ess(worker, 0.05);
        estimate->ess_tail = upper < lower ? upper : lower;
    }

    gm_drop_middle_draws(ranking);
    gm_plain_scores(ranking, worker->job->scores, worker->by_place);
    gm_series_take(series, worker->by_place);
    estimate->ess_bulk = gm_series_ess(series);
    const double plain = gm_series_rhat(series);
    if (isfinite(median)) {
        gm_folded_scores(ranking, worker->job->scores, median, worker->by_place);
        gm_series_take(series, worker->by_place);
        const double folded = gm_series_rhat(series);
        estimate->rhat = plain > folded ? plain : folded;
    }
}

static void estimate_element(const struct worker *worker, size_t element)
{
    const struct job *job = worker->job;
    const struct gm_percents percents = job->summary->percents;
    struct gm_element_summary *estimate = &job->summary->estimates[element];
    struct gm_ranking *ranking = worker->ranking;
    const double *draws = gm_draws_of(job->draws, element);
    if (!gm_rank(ranking, draws))
        return;
    for (size_t i = 0; i < percents.count; i++)
        estimate->quantiles[i] = gm_quantile(ranking, percents.items[i] / 100);
    estimate->least = ranking->values[0];
    estimate->greatest = ranking->values[ranking->count - 1];
    estimate->is_whole = ranking->is_whole;
    estimate->bins = gm_histogram(ranking, estimate->histogram, GM_HISTOGRAM_BINS).count;

    const double median = gm_quantile(ranking, 0.5);
    const struct gm_moments moments = moments_of(ranking, median);
    estimate->mean = ranking->count > 1 ? moments.mean : median;
    estimate->sd = moments.sd;
    if (ranking->count > 1 && worker->series)
        diagnose(worker, draws, median, estimate);
    if (ranking->count > 1 && job->kept.length == 1)
        estimate->mcse = estimate->sd / sqrt((double)ranking->total);
    if (job->kept.stride > 1) {
        const struct gm_moments all = gm_draws_moments(job->draws, element);
        estimate->mean = all.mean;
        /* The running sums are not scaled: the thinned part serves where their squares fail. */
        estimate->sd = isnormal(all.sd * all.sd) ? all.sd : estimate->sd;
    }
    estimate->is_constant = estimate->sd == 0;
}

static void work(struct gm_job *base, size_t share)
{
    (void)share;
    struct job *job = (struct job *)base;
    struct gm_arena *arena = gm_arena_new();
    struct gm_ranking *ranking = gm_ranking_new(job->kept, arena);
    const struct worker worker = {
        job, ranking, job->kept.length >= 4 ? gm_series_new(ranking) : NULL, ranking->scratch[1]};
    for (size_t element; (element = job->next_element++) < job->summary->count;)
        estimate_element(&worker, element);
    gm_series_free(worker.series);
    gm_arena_free(arena);
}

static void share_work(struct job *job, size_t threads)
{
    const size_t total = job->kept.drawn.chains * job->kept.length, count = job->summary->count;
    threads = MIN(threads, MIN(count, count * total / DRAWS_FOR_A_THREAD));
    const size_t stored = count * total * sizeof(double);
    const size_t working =
        total * GM_RANKING_BYTES + MIN(job->kept.length, GM_LARGEST_WINDOW) * GM_TRANSFORM_BYTES;
    threads = MIN(threads, (MOST_BYTES - stored) / working);
    struct gm_arena *arena = gm_arena_new();
    job->scores = gm_score_table_new(job->kept, arena);
    struct gm_pool *pool = gm_pool_new(MAX(threads, 1));
    gm_pool_run(pool, &job->base);
    gm_pool_free(pool);
    gm_arena_free(arena);
}

const struct gm_summary *gm_summarise(const struct gm_draws *draws, struct gm_percents percents,
                                      size_t threads, struct gm_arena *arena)
{
    const struct gm_kept kept = gm_draws_kept(draws);
    const size_t count = kept.layout->element_count;
    struct gm_summary *summary = GM_NEW(arena, struct gm_summary, 1);
    *summary = (struct gm_summary){.elements = kept.layout->elements,
                                   .estimates = GM_NEW(arena, struct gm_element_summary, count),
                                   .count = count,
                                   .percents = percents,
                                   .drawn = kept.drawn,
                                   .stride = kept.stride};
    for (size_t element = 0; element < count; element++) {
        struct gm_element_summary *estimate = &summary->estimates[element];
        estimate->mean = estimate->sd = estimate->least = estimate->greatest = NAN;
        estimate->mcse = estimate->ess_bulk = estimate->ess_tail = estimate->rhat = NAN;
        estimate->quantiles = GM_NEW(arena, double, percents.count);
        for (size_t i = 0; i < percents.count; i++)
            estimate->quantiles[i] = NAN;
    }
    if (kept.length > 0)
        share_work(&(struct job){.base = {work}, .draws = draws, .kept = kept, .summary = summary},
                   threads);
    return summary;
}

double gm_worst_rhat(const struct gm_summary *summary)
{
    double worst = NAN;
    for (size_t element = 0; element < summary->count; element++)
        worst = fmax(worst, summary->estimates[element].rhat);
    return worst;
}

double gm_lesser_ess(const struct gm_element_summary *estimate)
{
    return fmin(estimate->ess_bulk, estimate->ess_tail);
}

double gm_least_ess(const struct gm_summary *summary)
{
    double least = NAN;
    for (size_t element = 0; element < summary->count; element++)
        least = fmin(least, gm_lesser_ess(&summary->estimates[element]));
    return least;
}
