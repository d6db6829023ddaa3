#include "stats/summary.h"

#include "stats/scores.h"
#include "stats/series.h"

#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* A thread is worth starting for so many draws; all threads together get about so much memory. */
enum { DRAWS_FOR_A_THREAD = 30000, WORKING_BYTES = 1 << 28 };

struct job {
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

/* Leaves the values in `by_place`, measured from the median, which is within an sd of the mean, and
 * in units of a power of two near the largest. So no square overflows or cancels. */
static struct gm_moments standardise(const struct worker *worker, double median)
{
    const struct gm_ranking *ranking = worker->ranking;
    const double least = ranking->values[0], greatest = ranking->values[ranking->count - 1];
    if (isinf(least) || isinf(greatest))
        return (struct gm_moments){least + greatest, NAN};
    int exponent;
    frexp(fmax(fabs(least), fabs(greatest)), &exponent);
    const double scale = ldexp(1, -CLAMP(exponent, DBL_MIN_EXP, -DBL_MIN_EXP));
    double sum = 0, squares = 0;
    for (size_t place = 0; place < ranking->count; place++) {
        const double deviation = ranking->values[place] * scale - median * scale;
        const double weighted = deviation * (ranking->below[place + 1] - ranking->below[place]);
        worker->by_place[place] = deviation;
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
    memset(worker->by_place, 0, ranking->count * sizeof *worker->by_place);
    /* An indicator and its opposite have the same ESS, so the shorter side is marked. */
    const bool is_low = inside < ranking->count / 2;
    for (size_t place = is_low ? 0 : inside; place < (is_low ? inside : ranking->count); place++)
        worker->by_place[place] = 1;
    gm_series_take(worker->series, worker->by_place);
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

/* `by_place` is as standardise() left it. Where one half of a diagnostic is undefined, so is it. */
static void diagnose(const struct worker *worker, double median, struct gm_estimate *estimate)
{
    struct gm_ranking *ranking = worker->ranking;
    struct gm_series *series = worker->series;
    estimate->is_stuck = has_still_chain(ranking);
    if (!isnan(estimate->sd)) {
        gm_series_take(series, worker->by_place);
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
    struct gm_estimate *estimate = &job->summary->estimates[element];
    struct gm_ranking *ranking = worker->ranking;
    if (!gm_rank(ranking, gm_draws_of(job->draws, element)))
        return;
    for (size_t i = 0; i < percents.count; i++)
        estimate->quantiles[i] = gm_quantile(ranking, percents.items[i] / 100);
    estimate->least = ranking->values[0];
    estimate->greatest = ranking->values[ranking->count - 1];
    estimate->is_whole = ranking->is_whole;
    estimate->bins = gm_histogram(ranking, estimate->histogram, GM_HISTOGRAM_BINS).count;

    const double median = gm_quantile(ranking, 0.5);
    const struct gm_moments moments = standardise(worker, median);
    estimate->mean = ranking->count > 1 ? moments.mean : median;
    estimate->sd = moments.sd;
    if (ranking->count > 1 && worker->series)
        diagnose(worker, median, estimate);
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

static void *work(void *argument)
{
    struct job *job = argument;
    struct gm_arena *arena = gm_arena_new();
    struct gm_ranking *ranking = gm_ranking_new(job->kept, arena);
    const struct worker worker = {
        job, ranking, job->kept.length >= 4 ? gm_series_new(ranking) : NULL, ranking->scratch[1]};
    for (size_t element; (element = job->next_element++) < job->summary->count;)
        estimate_element(&worker, element);
    gm_series_free(worker.series);
    gm_arena_free(arena);
    return NULL;
}

static void share_work(struct job *job, size_t threads)
{
    const size_t total = job->kept.drawn.chains * job->kept.length, count = job->summary->count;
    threads = MIN(threads, MIN(count, count * total / DRAWS_FOR_A_THREAD));
    threads = MIN(threads, WORKING_BYTES / GM_RANKING_BYTES / total);
    struct gm_arena *arena = gm_arena_new();
    pthread_t *others = GM_NEW(arena, pthread_t, threads);
    job->scores = gm_score_table_new(job->kept, arena);
    size_t started = 0;
    while (started + 1 < threads && pthread_create(&others[started], NULL, work, job) == 0)
        started++;
    work(job);
    while (started > 0)
        pthread_join(others[--started], NULL);
    gm_arena_free(arena);
}

const struct gm_summary *gm_summarise(const struct gm_draws *draws, struct gm_percents percents,
                                      size_t threads, struct gm_arena *arena)
{
    const struct gm_kept kept = gm_draws_kept(draws);
    const size_t count = kept.layout->element_count;
    struct gm_summary *summary = GM_NEW(arena, struct gm_summary, 1);
    *summary = (struct gm_summary){.elements = kept.layout->elements,
                                   .estimates = GM_NEW(arena, struct gm_estimate, count),
                                   .count = count,
                                   .percents = percents,
                                   .drawn = kept.drawn,
                                   .stride = kept.stride};
    for (size_t element = 0; element < count; element++) {
        struct gm_estimate *estimate = &summary->estimates[element];
        estimate->mean = estimate->sd = estimate->least = estimate->greatest = NAN;
        estimate->mcse = estimate->ess_bulk = estimate->ess_tail = estimate->rhat = NAN;
        estimate->quantiles = GM_NEW(arena, double, percents.count);
        for (size_t i = 0; i < percents.count; i++)
            estimate->quantiles[i] = NAN;
    }
    if (kept.length > 0)
        share_work(&(struct job){.draws = draws, .kept = kept, .summary = summary}, threads);
    return summary;
}

double gm_worst_rhat(const struct gm_summary *summary)
{
    double worst = NAN;
    for (size_t element = 0; element < summary->count; element++)
        worst = fmax(worst, summary->estimates[element].rhat);
    return worst;
}

double gm_lesser_ess(const struct gm_estimate *estimate)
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
