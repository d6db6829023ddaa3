/* What the files that multiply a term out share. Private to this folder. */
#ifndef GM_BLANKET_COEFFICIENTS_H
#define GM_BLANKET_COEFFICIENTS_H

#include "blanket/parts.h"

#define GM_NO_SERIES ((struct gm_statistics){.has_failed = true})

/* coefficients.c */

void gm_add_summand(struct gm_algebra *a, struct gm_statistics *to, struct gm_summand more);
struct gm_statistics gm_series_single(struct gm_algebra *a, enum gm_statistic_kind kind,
                                      double power, gm_term coefficient);
/* False if the product is no series. If it is symmetric, each cross term is taken once, and
 * doubled. */
bool gm_series_multiply(struct gm_expansion *e, struct gm_statistics left,
                        struct gm_statistics right, bool is_symmetric,
                        struct gm_statistics *product);
struct gm_statistics gm_series_times(struct gm_expansion *e, gm_term factor,
                                     struct gm_statistics series);

/* expansion.c */

/* Whether the term may read what is drawn. */
bool gm_varies(struct gm_expansion *e, gm_term term);
/* For a read of the variable itself: where it is of the drawn element, and where of any. */
bool gm_match_drawn(struct gm_expansion *e, gm_term term, gm_term *is_element, gm_term *is_drawn);
struct gm_statistics gm_log_series(struct gm_expansion *e, gm_term term);
struct gm_statistics gm_log_abs_series(struct gm_expansion *e, gm_term term);

/* matrices.c */

struct gm_statistics gm_log_det_series(struct gm_expansion *e, gm_term matrix);
bool gm_inverse_series(struct gm_expansion *e, gm_term element, struct gm_statistics *series);

#endif
