/* Rank normalisation: the normal score of each value, by its rank among the split chains' draws. */
#ifndef GM_STATS_SCORES_H
#define GM_STATS_SCORES_H

#include "stats/ranking.h"

/* The score of every untied rank. It is worked out when first needed, for all threads. */
struct gm_score_table;

struct gm_score_table *gm_score_table_new(struct gm_kept kept, struct gm_arena *arena);

/* Takes the middle draws of chains of odd length out of `below`, as splitting does. The ranking is
 * then fit for scores, and no longer for quantiles. */
void gm_drop_middle_draws(struct gm_ranking *ranking);

/* Each fills `scores` by place: with ranks of the values, or of their distances from `median`. */
void gm_plain_scores(const struct gm_ranking *ranking, struct gm_score_table *table,
                     double *scores);
void gm_folded_scores(const struct gm_ranking *ranking, struct gm_score_table *table, double median,
                      double *scores);

#endif
