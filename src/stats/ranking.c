#include "stats/ranking.h"

#include "base/number.h"
#include "stats/sort.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* The share of the draws that a histogram may leave out at each end. */
static const double FAR_TAIL = 0.002;

/* How many ranks ahead a draw is prefetched, since sorted draws are scattered in memory. */
enum { LOOK_AHEAD = 32 };

struct gm_ranking *gm_ranking_new(struct gm_kept kept, struct gm_arena *arena)
{
    struct gm_ranking *ranking = GM_NEW(arena, struct gm_ranking, 1);
    const size_t total = kept.drawn.chains * kept.length, span = kept.drawn.chains * kept.pitch;
    double *room = gm_arena_pages(arena, 3 * total + (total + 1 + span + 1) / 2, sizeof(double));
    ranking->kept = kept;
    ranking->total = total;
    ranking->scratch[0] = room;
    ranking->scratch[1] = room + total;
    ranking->values = room + 2 * total;
    ranking->below = (uint32_t *)(room + 3 * total);
    ranking->places = ranking->below + total + 1;
    return ranking;
}

/* Returns false if there is a NaN. */
static bool find_range(const struct gm_kept *kept, const double *draws, struct gm_extremes *range)
{
    double least = draws[0], greatest = draws[0];
    for (size_t chain = 0; chain < kept->drawn.chains; chain++) {
        const double *values = draws + chain * kept->pitch;
        for (size_t i = 0; i < kept->length; i++) {
            if (G_LIKELY(values[i] >= least && values[i] <= greatest))
                continue;
            if (isnan(values[i]))
                return false;
            least = fmin(least, values[i]);
            greatest = fmax(greatest, values[i]);
        }
    }
    *range = (struct gm_extremes){least, greatest};
    return true;
}

/* Returns false unless the draws are whole numbers, no further apart than they are many. */
static bool rank_by_counting(struct gm_ranking *ranking, const double *draws,
                             struct gm_extremes range)
{
    const struct gm_kept kept = ranking->kept;
    if (!(range.greatest - range.least < (double)ranking->total) || fabs(range.least) > 0x1p52 ||
        range.least != floor(range.least))
        return false;
    const size_t count = (size_t)(range.greatest - range.least) + 1;
    const int64_t least = (int64_t)range.least;
    uint32_t *below = memset(ranking->below, 0, (count + 1) * sizeof *below);
    uint32_t *places = ranking->places;
    for (size_t chain = 0; chain < kept.drawn.chains; chain++) {
        for (size_t i = chain * kept.pitch, end = i + kept.length; i < end; i++) {
            const int64_t whole = (int64_t)draws[i];
            if ((double)whole != draws[i])
                return false;
            places[i] = (uint32_t)(whole - least);
            below[whole - least + 1]++;
        }
    }
    for (size_t place = 0; place < count; place++) {
        ranking->values[place] = range.least + (double)place;
        below[place + 1] += below[place];
    }
    ranking->count = count;
    ranking->is_whole = true;
    return true;
}

static void rank_by_sorting(struct gm_ranking *ranking, const double *draws,
                            struct gm_extremes range)
{
    const struct gm_kept kept = ranking->kept;
    struct gm_sort_item *items = ranking->scratch[0];
    for (size_t chain = 0; chain < kept.drawn.chains; chain++)
        for (size_t i = 0; i < kept.length; i++)
            items[chain * kept.length + i].index = (uint32_t)(chain * kept.pitch + i);
    gm_sort(items, ranking->scratch[1], ranking->total, draws, range);

    double *values = ranking->values, last = NAN;
    uint32_t *below = ranking->below, *places = ranking->places, count = 0;
    for (size_t rank = 0; rank < ranking->total; rank++) {
        const uint32_t index = items[rank].index;
        const uint32_t later = items[MIN(rank + LOOK_AHEAD, ranking->total - 1)].index;
        __builtin_prefetch(&draws[later]);
        __builtin_prefetch(&places[later], 1);
        if (draws[index] != last) {
            values[count] = last = draws[index];
            below[count++] = (uint32_t)rank;
        }
        places[index] = count - 1;
    }
    below[count] = (uint32_t)ranking->total;
    ranking->count = count;
    ranking->is_whole = true;
    for (size_t place = 0; place < count && ranking->is_whole; place++)
        ranking->is_whole =
            values[place] == floor(values[place]) && fabs(values[place]) <= GM_MAX_INT;
}

bool gm_rank(struct gm_ranking *ranking, const double *draws)
{
    struct gm_extremes range;
    if (!find_range(&ranking->kept, draws, &range))
        return false;
    if (!rank_by_counting(ranking, draws, range))
        rank_by_sorting(ranking, draws, range);
    return true;
}

/* The draw that would stand at `rank`, from 0, if they were sorted. */
static double draw_of_rank(const struct gm_ranking *ranking, size_t rank)
{
    size_t low = 0, high = ranking->count - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (ranking->below[middle + 1] > rank)
            high = middle;
        else
            low = middle + 1;
    }
    return ranking->values[low];
}

/* It rounds as R does, since the last bit decides which draws lie beyond a quantile. */
double gm_quantile(const struct gm_ranking *ranking, double probability)
{
    const double position = 1 + (double)(ranking->total - 1) * probability;
    const double weight = position - floor(position);
    const double low = draw_of_rank(ranking, (size_t)position - 1);
    const double high = draw_of_rank(ranking, (size_t)ceil(position) - 1);
    return low == high ? low : (1 - weight) * low + weight * high;
}

double gm_unit_scale(const struct gm_ranking *ranking)
{
    int exponent;
    frexp(fmax(fabs(ranking->values[0]), fabs(ranking->values[ranking->count - 1])), &exponent);
    return ldexp(1, -CLAMP(exponent, DBL_MIN_EXP, -DBL_MIN_EXP));
}

size_t gm_values_up_to(const struct gm_ranking *ranking, double limit)
{
    size_t low = 0, high = ranking->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (ranking->values[middle] <= limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct gm_bins choose_bins(const struct gm_ranking *ranking, size_t most)
{
    const size_t far = (size_t)(FAR_TAIL * (double)ranking->total);
    double least = draw_of_rank(ranking, far);
    double greatest = draw_of_rank(ranking, ranking->total - 1 - far);
    const double first = ranking->values[0], last = ranking->values[ranking->count - 1];
    if (least == greatest || (ranking->is_whole && last - first < (double)most)) {
        least = first;
        greatest = last;
    }
    if (!isfinite(greatest - least))
        return (struct gm_bins){0};
    if (ranking->is_whole) {
        const double span = greatest - least + 1, width = ceil(span / (double)most);
        return (struct gm_bins){MIN((size_t)ceil(span / width), most), least - 0.5, width};
    }
    const double start = nextafter(least, -INFINITY);
    if (least == greatest)
        return (struct gm_bins){1, start, least - start};
    return (struct gm_bins){most, start, (nextafter(greatest, INFINITY) - start) / (double)most};
}

struct gm_bins gm_histogram(const struct gm_ranking *ranking, uint32_t *counts, size_t most)
{
    const struct gm_bins bins = choose_bins(ranking, most);
    uint32_t before = ranking->below[gm_values_up_to(ranking, bins.start)];
    for (size_t bin = 0; bin < bins.count; bin++) {
        const double end = bins.start + (double)(bin + 1) * bins.width;
        counts[bin] = ranking->below[gm_values_up_to(ranking, end)] - before;
        before += counts[bin];
    }
    return bins;
}
