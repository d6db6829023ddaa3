#include "stats/scores.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

/* An element with fewer values than one for so many draws does without the table. */
enum { DRAWS_FOR_A_VALUE = 8 };

struct gm_score_table {
    pthread_mutex_t lock;
    bool is_filled;
    size_t total;
    double *scores; /* of the lower half of the ranks; the upper half mirrors it */
};

struct scorer {
    size_t total;
    const double *table; /* may be NULL */
};

struct gm_score_table *gm_score_table_new(struct gm_kept kept, struct gm_arena *arena)
{
    struct gm_score_table *table = GM_NEW(arena, struct gm_score_table, 1);
    const size_t half = kept.drawn.chains * (kept.length / 2);
    *table = (struct gm_score_table){PTHREAD_MUTEX_INITIALIZER, false, 2 * half,
                                     GM_NEW(arena, double, half)};
    return table;
}

/* `twice_rank` counts from 0, and is odd for the average rank of an even number of ties. */
static double exact_score(size_t twice_rank, size_t total)
{
    return gsl_cdf_ugaussian_Pinv(((double)twice_rank / 2 + 0.625) / ((double)total + 0.25));
}

static struct scorer scorer_for(const struct gm_ranking *ranking, struct gm_score_table *table)
{
    if (ranking->count < table->total / DRAWS_FOR_A_VALUE)
        return (struct scorer){table->total, NULL};
    pthread_mutex_lock(&table->lock);
    if (!table->is_filled)
        for (size_t rank = 0; rank < table->total / 2; rank++)
            table->scores[rank] = exact_score(2 * rank, table->total);
    table->is_filled = true;
    pthread_mutex_unlock(&table->lock);
    return (struct scorer){table->total, table->scores};
}

/* The score of `ties` equal draws that have `below` below them. */
static inline double score(struct scorer scorer, size_t below, size_t ties)
{
    if (ties == 0)
        return 0;
    const size_t from_bottom = 2 * below + ties - 1;
    const size_t from_top = 2 * (scorer.total - 1) - from_bottom;
    const size_t nearer = MIN(from_bottom, from_top);
    const double lower = scorer.table && nearer % 2 == 0 ? scorer.table[nearer / 2]
                                                         : exact_score(nearer, scorer.total);
    return from_bottom <= from_top ? lower : -lower;
}

void gm_drop_middle_draws(struct gm_ranking *ranking)
{
    const struct gm_kept kept = ranking->kept;
    if (kept.length % 2 == 0)
        return;
    uint32_t *dropped = memset(ranking->scratch[0], 0, ranking->count * sizeof *dropped);
    for (size_t chain = 0; chain < kept.drawn.chains; chain++)
        dropped[ranking->places[chain * kept.pitch + kept.length / 2]]++;
    uint32_t so_far = 0;
    for (size_t place = 0; place < ranking->count; place++) {
        so_far += dropped[place];
        ranking->below[place + 1] -= so_far;
    }
}

void gm_plain_scores(const struct gm_ranking *ranking, struct gm_score_table *table, double *scores)
{
    const struct scorer scorer = scorer_for(ranking, table);
    const uint32_t *below = ranking->below;
    for (size_t place = 0; place < ranking->count; place++)
        scores[place] = score(scorer, below[place], below[place + 1] - below[place]);
}

/* The values are sorted already, so their distances come in order by walking out both ways. */
void gm_folded_scores(const struct gm_ranking *ranking, struct gm_score_table *table, double median,
                      double *scores)
{
    const struct scorer scorer = scorer_for(ranking, table);
    const double *values = ranking->values;
    const uint32_t *below = ranking->below;
    const size_t count = ranking->count;
    size_t left = gm_values_up_to(ranking, median), right = left;
    while (left > 0 || right < count) {
        const double to_left = left > 0 ? median - values[left - 1] : INFINITY;
        const double to_right = right < count ? values[right] - median : INFINITY;
        const double distance = MIN(to_left, to_right);
        size_t from = left, to = right;
        while (from > 0 && median - values[from - 1] == distance)
            from--;
        while (to < count && values[to] - median == distance)
            to++;
        const size_t nearer = below[right] - below[left];
        const double shared = score(scorer, nearer, below[to] - below[from] - nearer);
        while (left > from)
            scores[--left] = shared;
        while (right < to)
            scores[right++] = shared;
    }
}
