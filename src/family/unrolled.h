/* Small vectors and matrices, with an expression for each element. A draw that is made of these
 * has no row and no call, so its points run side by side like those of a scalar. */
#ifndef GM_FAMILY_UNROLLED_H
#define GM_FAMILY_UNROLLED_H

#include "family/form.h"

enum { GM_MOST_UNROLLED = 4 };

/* An element that is NULL is 0. */
struct gm_short_vector {
    size_t n;
    const struct gm_expr *at[GM_MOST_UNROLLED];
};

/* Lower, and not singular. */
struct gm_triangle {
    size_t n;
    struct gm_short_vector rows[GM_MOST_UNROLLED];
};

static inline bool gm_is_short(const struct gm_law *law)
{
    return law->dimension >= 1 && law->dimension <= GM_MOST_UNROLLED;
}

/* The elements of a GM_ROW. */
struct gm_short_vector gm_unrolled(struct gm_ir *ir, const struct gm_expr *row);
const struct gm_expr *gm_rolled(struct gm_ir *ir, struct gm_short_vector x);

/* The Cholesky factor of a GM_ROW that stands for that parameter; it fails as gm_cholesky() does.
 */
struct gm_triangle gm_unrolled_factor(const struct gm_use *use, int param,
                                      const struct gm_expr *matrix);

struct gm_short_vector gm_short_sum(struct gm_ir *ir, struct gm_short_vector x,
                                    struct gm_short_vector y);
/* Of the first `count` elements. */
const struct gm_expr *gm_short_dot(struct gm_ir *ir, const struct gm_short_vector *x,
                                   const struct gm_short_vector *y, size_t count);

/* L x, and the solutions of L y = x and of L' y = x. */
struct gm_short_vector gm_times_lower(struct gm_ir *ir, const struct gm_triangle *factor,
                                      struct gm_short_vector x);
struct gm_short_vector gm_over_lower(struct gm_ir *ir, const struct gm_triangle *factor,
                                     struct gm_short_vector x);
struct gm_short_vector gm_over_upper(struct gm_ir *ir, const struct gm_triangle *factor,
                                     struct gm_short_vector x);

#endif
