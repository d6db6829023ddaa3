#include "stats/scores.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

/* With more draws than this to each distinct value, filling the table costs more than it saves. */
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

/* Away from the tail, the ranks around an exact score get theirs from its Taylor series, whose
 * error is about (REACH / rank)^5 / 5, or under 1e-12. */
static void fill_table(struct gm_score_table *table)
{
    enum { TAIL = 2000, REACH = 8 };
    const size_t half = table->total / 2;
    size_t rank = 0;
    while (rank < half) {
        if (rank < TAIL || rank + 2 * REACH >= half) {
            table->scores[rank] = exact_score(2 * rank, table->total);
            rank++;
            continue;
        }
        const double z = exact_score(2 * (rank + REACH), table->total);
        const double slope = 1 / (((double)table->total + 0.25) * gsl_ran_ugaussian_pdf(z));
        const double third = (1 + 2 * z * z) / 6, fourth = z * (7 + 6 * z * z) / 24;
        for (int step = -REACH; step <= REACH; step++) {
            const double u = step * slope;
            table->scores[rank++] = z + u * (1 + u * (z / 2 + u * (third + u * fourth)));
        }
    }
}

static struct scorer scorer_for(const struct gm_ranking *ranking, struct gm_score_table *table)
{
    if (ranking->count < table->total / DRAWS_FOR_A_VALUE)
        return (struct scorer){table->total, NULL};
    pthread_mutex_lock(&table->lock);
    if (!table->is_filled)
        fill_table(table);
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

/* The values are sorted already, so their distances from the median come in order by walking out
 * both ways. Those from `left` up to `right` have their scores. */
struct walk {
    size_t left, right;
};

/* Which side comes next cannot be predicted, so there is no branch on it. It stops before a tie. */
static struct walk walk_untied(const struct gm_ranking *ranking, struct scorer scorer,
                               double median, struct walk walk, double *scores)
{
    const double *values = ranking->values;
    const uint32_t *below = ranking->below;
    while (walk.left > 1 && walk.right + 1 < ranking->count) {
        const double to_left = median - values[walk.left - 1];
        const double to_right = values[walk.right] - median;
        if (!islessgreater(to_left, to_right) || median - values[walk.left - 2] <= to_left ||
            values[walk.right + 1] - median <= to_right)
            break;
        const size_t goes_left = to_left < to_right;
        const size_t place = walk.right - goes_left * (walk.right - walk.left + 1);
        scores[place] =
            score(scorer, below[walk.right] - below[walk.left], below[place + 1] - below[place]);
        walk = (struct walk){walk.left - goes_left, walk.right + 1 - goes_left};
    }
    return walk;
}

/* Scores all the values at the next distance. */
static struct walk walk_tied(const struct gm_ranking *ranking, struct scorer scorer, double median,
                             struct walk walk, double *scores)
{
    const double *values = ranking->values;
    const uint32_t *below = ranking->below;
    const double to_left = walk.left > 0 ? median - values[walk.left - 1] : INFINITY;
    const double to_right = walk.right < ranking->count ? values[walk.right] - median : INFINITY;
    const double distance = MIN(to_left, to_right);
    struct walk next = walk;
    while (next.left > 0 && median - values[next.left - 1] == distance)
        next.left--;
    while (next.right < ranking->count && values[next.right] - median == distance)
        next.right++;
    const size_t nearer = below[walk.right] - below[walk.left];
    const double shared = score(scorer, nearer, below[next.right] - below[next.left] - nearer);
    while (walk.left > next.left)
        scores[--walk.left] = shared;
    while (walk.right < next.right)
        scores[walk.right++] = shared;
    return next;
}

void gm_folded_scores(const struct gm_ranking *ranking, struct gm_score_table *table, double median,
                      double *scores)
{
    const struct scorer scorer = scorer_for(ranking, table);
    const size_t middle = gm_values_up_to(ranking, median);
    for (struct walk walk = {middle, middle}; walk.left > 0 || walk.right < ranking->count;) {
        walk = walk_untied(ranking, scorer, median, walk, scores);
        walk = walk_tied(ranking, scorer, median, walk, scores);
    }
}
