#include "stats/loo.h"

#include "base/number.h"

#include <float.h>
#include <glib.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

enum { SHORTEST_TAIL = 5, BIN_BITS = 32, BINS = 3, MOST_NAMED = 5 };

/* A sum of exponentials that is the same in any order, so that threads cannot change it. Each term
 * is added exactly to the bin of its size, and only the highest bins are kept. */
struct exp_sum {
    double top; /* the number of bins[0]; -inf before the first term */
    gm_uint128 bins[BINS];
};

static void add_exp(struct exp_sum *sum, double x)
{
    const double bits = x * M_LOG2E, bin = floor(bits / BIN_BITS);
    if (bin > sum->top) {
        const double rise = bin - sum->top;
        for (int i = BINS - 1; i >= 0; i--)
            sum->bins[i] = i >= rise ? sum->bins[i - (int)rise] : 0;
        sum->top = bin;
    }
    if (sum->top - bin >= BINS)
        return;
    const double within = bits - bin * BIN_BITS;
    const int shift = (int)within;
    sum->bins[(int)(sum->top - bin)] += (gm_uint128)(int64_t)(exp2(within - shift) * 0x1p52)
                                        << shift;
}

static double log_of(const struct exp_sum *sum)
{
    double total = 0;
    for (int i = 0; i < BINS; i++)
        total += ldexp((double)sum->bins[i], -52 - BIN_BITS * i);
    return log(total) + sum->top * BIN_BITS * M_LN2;
}

/* A draw's importance ratio is 1 over its likelihood. */
struct point {
    pthread_mutex_t lock;
    struct exp_sum likelihoods, small_ratios;
    double *heap; /* the logs of the largest ratios, with the least first */
    size_t held;
    bool is_infinite;
};

/* Of one point in one chain. */
struct moments {
    double mean, squares;
};

struct gm_loo_sums {
    struct gm_layout layout;
    size_t room;     /* of a heap */
    size_t *lengths; /* by chain */
    struct point *points;
    struct moments *moments; /* by chain, then by point */
};

static size_t tail_length(double draws)
{
    return (size_t)ceil(fmin(0.2 * draws, 3 * sqrt(draws)));
}

struct gm_loo_sums *gm_loo_sums_new(const struct gm_layout *layout, struct gm_arena *arena,
                                    struct gm_diag *diag)
{
    const size_t count = layout->element_count;
    const size_t room = tail_length((double)layout->chains * (double)layout->draws) + 1;
    if (room + 2 * layout->chains > GM_STORE_NUMBERS / count) {
        gm_reject(diag, GM_NOWHERE,
                  "keep fewer draws, or name a let that sums groups of observations: --loo=NAME",
                  "--loo would need over 1 GiB for %zu observations and these draws", count);
        return NULL;
    }
    struct gm_loo_sums *sums = GM_NEW(arena, struct gm_loo_sums, 1);
    double *heaps = GM_NEW(arena, double, (count * room));
    *sums = (struct gm_loo_sums){*layout, room, GM_NEW(arena, size_t, layout->chains),
                                 GM_NEW(arena, struct point, count),
                                 GM_NEW(arena, struct moments, (layout->chains * count))};
    for (size_t i = 0; i < count; i++)
        sums->points[i] = (struct point){PTHREAD_MUTEX_INITIALIZER,
                                         {.top = -INFINITY},
                                         {.top = -INFINITY},
                                         .heap = heaps + i * room};
    return sums;
}

static void add_ratio(struct point *point, size_t room, double log_ratio)
{
    double *heap = point->heap;
    size_t at = 0;
    if (point->held < room) {
        for (at = point->held++; at > 0 && heap[(at - 1) / 2] > log_ratio; at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
        heap[at] = log_ratio;
        return;
    }
    add_exp(&point->small_ratios, MIN(log_ratio, heap[0]));
    if (log_ratio <= heap[0])
        return;
    for (size_t child; (child = 2 * at + 1) < room; at = child) {
        child += child + 1 < room && heap[child + 1] < heap[child];
        if (heap[child] >= log_ratio)
            break;
        heap[at] = heap[child];
    }
    heap[at] = log_ratio;
}

void gm_loo_add(struct gm_loo_sums *sums, struct gm_block block, size_t pitch)
{
    const size_t count = sums->layout.element_count, before = sums->lengths[block.chain];
    for (size_t i = 0; i < count; i++) {
        struct point *point = &sums->points[i];
        struct moments *moments = &sums->moments[block.chain * count + i];
        pthread_mutex_lock(&point->lock);
        for (size_t draw = 0; draw < block.count; draw++) {
            const double x = block.values[draw * pitch + i], step = x - moments->mean;
            point->is_infinite |= !isfinite(x * M_LOG2E);
            if (point->is_infinite)
                break;
            moments->mean += step / (double)(before + draw + 1);
            moments->squares += step * (x - moments->mean);
            add_exp(&point->likelihoods, x);
            add_ratio(point, sums->room, -x);
        }
        pthread_mutex_unlock(&point->lock);
    }
    sums->lengths[block.chain] += block.count;
}

struct pareto {
    double k, scale;
};

static double shape_at(const double *x, size_t count, double theta)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += log1p(-theta * x[i]);
    return sum / (double)count;
}

/* Zhang and Stephens's (2009) estimate from sorted excesses, with k shrunk a little towards 1/2. */
static struct pareto fit_pareto(const double *x, size_t count)
{
    const double n = (double)count, quartile = x[(count + 2) / 4 - 1];
    const int grid = 30 + (int)sqrt(n);
    double most = -INFINITY, weights = 0, weighted = 0;
    for (int j = 0; j < grid; j++) {
        const double theta = 1 / x[count - 1] + (1 - sqrt(grid / (j + 0.5))) / (3 * quartile);
        const double k = shape_at(x, count, theta), profile = n * (log(-theta / k) - k - 1);
        const double higher = fmax(most, profile), old = exp(most - higher),
                     own = exp(profile - higher);
        weights = weights * old + own;
        weighted = weighted * old + own * theta;
        most = higher;
    }
    const double theta = weighted / weights, k = shape_at(x, count, theta);
    return (struct pareto){isnan(k) ? INFINITY : (k * n + 5) / (n + 10), -k / theta};
}

/* Replaces the ratios of the tail by the quantiles of a Pareto fit. Each of the others, times its
 * likelihood, is 1. */
static double smoothed_elpd(struct point *point, double draws, double *k)
{
    const size_t length = MIN(tail_length(draws), point->held - 1);
    gsl_sort(point->heap, 1, point->held);
    const double *tail = point->heap + point->held - length, most = point->heap[point->held - 1];
    const double cutoff = exp(tail[-1] - most);
    g_autofree double *excesses = g_new(double, length);
    for (size_t i = 0; i < length; i++)
        excesses[i] = exp(tail[i] - most) - cutoff;
    struct pareto fit = {.k = INFINITY};
    if (length >= SHORTEST_TAIL)
        fit =
            most - tail[0] < DBL_EPSILON ? (struct pareto){.k = NAN} : fit_pareto(excesses, length);
    struct exp_sum weights = point->small_ratios, products = {.top = -INFINITY};
    for (const double *ratio = point->heap; ratio < tail; ratio++)
        add_exp(&weights, *ratio);
    add_exp(&products, log(draws - (double)length));
    for (size_t i = 0; i < length; i++) {
        const double quantile =
            fit.scale * expm1(-fit.k * log1p(-((double)i + 0.5) / (double)length)) / fit.k + cutoff;
        const double weight =
            isfinite(fit.k) && quantile > 0 ? most + fmin(log(quantile), 0) : tail[i];
        add_exp(&weights, weight);
        add_exp(&products, weight - tail[i]);
    }
    *k = fit.k;
    return log_of(&products) - log_of(&weights);
}

static double variance_of(const struct gm_loo_sums *sums, size_t point)
{
    struct moments all = {0};
    double count = 0;
    for (size_t chain = 0; chain < sums->layout.chains; chain++) {
        const struct moments own = sums->moments[chain * sums->layout.element_count + point];
        const double length = (double)sums->lengths[chain], step = own.mean - all.mean;
        const double share = length / fmax(count + length, 1);
        all = (struct moments){all.mean + share * step,
                               all.squares + own.squares + count * share * step * step};
        count += length;
    }
    return all.squares / (count - 1);
}

struct gm_total gm_total_of(const double *values, size_t count)
{
    const double n = (double)count;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - sum / n) * (values[i] - sum / n);
    return (struct gm_total){sum, sqrt(n * squares / (n - 1))};
}

const char *gm_criterion_name(enum gm_criterion criterion)
{
    static const char *const names[GM_CRITERIA] = {"elpd_loo",  "p_loo",  "looic",
                                                   "elpd_waic", "p_waic", "waic"};
    return names[criterion];
}

const struct gm_loo *gm_loo_of(struct gm_loo_sums *sums, struct gm_arena *arena,
                               struct gm_diag *diag)
{
    const size_t count = sums->layout.element_count;
    double draws = 0;
    for (size_t chain = 0; chain < sums->layout.chains; chain++)
        draws += (double)sums->lengths[chain];
    if (draws < 2) {
        gm_warning(diag, GM_NOWHERE, "there is no LOO, which needs two draws at least");
        return NULL;
    }
    struct gm_loo *loo = GM_NEW(arena, struct gm_loo, 1);
    *loo = (struct gm_loo){sums->layout.elements, count, .pareto_k = GM_NEW(arena, double, count),
                           .k_limit = fmin(1 - 1 / log10(draws), 0.7)};
    for (int c = 0; c < GM_CRITERIA; c++)
        loo->pointwise[c] = GM_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        struct point *point = &sums->points[i];
        if (point->is_infinite) {
            gm_warning(diag, GM_NOWHERE,
                       "there is no LOO, since the log likelihood of %s is infinite in some draw",
                       loo->points[i].name);
            return NULL;
        }
        const double within = log_of(&point->likelihoods) - log(draws),
                     variance = variance_of(sums, i);
        const double elpd = smoothed_elpd(point, draws, &loo->pareto_k[i]);
        const double values[GM_CRITERIA] = {
            elpd, within - elpd, -2 * elpd, within - variance, variance, -2 * (within - variance)};
        for (int c = 0; c < GM_CRITERIA; c++)
            loo->pointwise[c][i] = values[c];
        loo->unreliable += loo->pareto_k[i] > loo->k_limit;
        if (loo->pareto_k[i] > loo->pareto_k[loo->worst] || isnan(loo->pareto_k[loo->worst]))
            loo->worst = i;
    }
    for (int c = 0; c < GM_CRITERIA; c++)
        loo->totals[c] = gm_total_of(loo->pointwise[c], count);
    return loo;
}

void gm_loo_warn(const struct gm_loo *loo, struct gm_diag *diag)
{
    if (!loo || !loo->unreliable)
        return;
    g_autoptr(GString) names = g_string_new(loo->points[loo->worst].name);
    for (size_t i = 0, named = 1; i < loo->count && named < MOST_NAMED; i++)
        if (i != loo->worst && loo->pareto_k[i] > loo->k_limit) {
            g_string_append_printf(names, ", %s", loo->points[i].name);
            named++;
        }
    if (loo->unreliable > MOST_NAMED)
        g_string_append_printf(names, " and %zu more", loo->unreliable - MOST_NAMED);
    gm_warning(diag, GM_NOWHERE, "the LOO is unreliable: Pareto k is above %.2g for %s",
               loo->k_limit, names->str);
    gm_help(diag, "each such observation sways the fit: try heavier tails, or integrate its own "
                  "effect out in a let for --loo=NAME");
}
