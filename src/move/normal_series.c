/* The scale of a normal series. Its lines say that A x - m is normal with the precisions P, where A
 * is a lower band with ones on its diagonal. With the evidence, x has the precision
 * Q = A' P A + precision = L D L' and the pull r = A' P m + pull. So its coordinates are the u in
 *     L' x = z / D + u / sqrt(D), where L z = r. */
#include "move/scales.h"

#include "ir/rewrite.h"

struct series {
    struct gm_ir *ir;
    const struct gm_loop *loop;
    int lags;
    /* Rows by element, with zeros after them. */
    const struct gm_expr *band[GM_MOST_LAGS + 1], *weighted[GM_MOST_LAGS + 1]; /* A and P A */
    const struct gm_expr *shifts;                                              /* m */
    /* For `lags` elements before the first, and then for each: L from the left, then D, then z. */
    const struct gm_expr *factors;
};

static const struct gm_expr *plus(struct gm_ir *ir, const struct gm_expr *position, int by)
{
    return gm_add(ir, position, gm_int(ir, by));
}

static const struct gm_expr *constants(struct gm_ir *ir, int count, double value)
{
    const struct gm_loop loop = gm_loop_of(gm_index_new(ir, "i", 1, count));
    return gm_row(ir, &loop, gm_real(ir, value));
}

static const struct gm_expr *by_element(const struct series *self, const struct gm_expr *e)
{
    const struct gm_loop fresh = gm_loop_copy(self->ir, self->loop);
    return gm_rename_bound(self->ir, gm_row(self->ir, self->loop, e), &fresh);
}

static const struct gm_expr *padded(struct gm_ir *ir, const struct gm_expr *row, int zeros)
{
    return gm_join(ir, 2, (const struct gm_expr *[]){row, constants(ir, zeros, 0)});
}

/* The mean, if the element `lag` before is 1 and the others are 0. */
static const struct gm_expr *mean_at_unit(const struct series *self, const struct gm_own_lines *own,
                                          const struct gm_array *variable, int lag)
{
    struct gm_ir *ir = self->ir;
    const struct gm_place whole = gm_place_whole(ir, variable);
    const struct gm_expr *is_it =
        gm_binary(ir, GM_EQ, plus(ir, gm_loop_position(ir, &whole.slice), lag),
                  gm_loop_position(ir, self->loop));
    return gm_assume(ir, own->mean, &whole, gm_mul(ir, is_it, gm_real(ir, lag > 0)));
}

static void find_band(struct series *self, const struct gm_own_lines *own,
                      const struct gm_array *variable)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *shift = mean_at_unit(self, own, variable, 0);
    self->shifts = padded(ir, by_element(self, shift), self->lags);
    for (int k = 0; k <= self->lags; k++) {
        const struct gm_expr *entry =
            k ? gm_sub(ir, shift, mean_at_unit(self, own, variable, k)) : gm_real(ir, 1);
        self->band[k] = padded(ir, by_element(self, entry), self->lags);
        self->weighted[k] =
            padded(ir, by_element(self, gm_mul(ir, own->precision, entry)), self->lags);
    }
}

/* Element (t, t - lag) of A' P A. A lag of -1 gives element t of A' P m. */
static const struct gm_expr *from_lines(const struct series *self, const struct gm_expr *t, int lag)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *sum = gm_real(ir, 0);
    for (int j = 0; j <= self->lags && j + lag <= self->lags; j++) {
        const struct gm_expr *at = plus(ir, t, j);
        const struct gm_expr *term = gm_pick(ir, self->weighted[j], at);
        if (lag < 0 || j + lag > 0)
            term = gm_mul(ir, term, gm_pick(ir, lag < 0 ? self->shifts : self->band[j + lag], at));
        sum = gm_add(ir, sum, term);
    }
    return sum;
}

/* Where `factors` has L[t, t - lag]; or D[t] for a lag of 0, and z[t] for -1. */
static const struct gm_expr *place_of(const struct series *self, const struct gm_expr *t, int lag)
{
    return gm_append_digit(self->ir, plus(self->ir, t, self->lags - 1),
                           gm_int(self->ir, self->lags + 1 - lag), 0, (size_t)self->lags + 2);
}

static const struct gm_expr *earlier(const struct series *self, const struct gm_index *step,
                                     int back, int lag)
{
    struct gm_ir *ir = self->ir;
    return gm_element(ir, step, place_of(self, plus(ir, gm_index_value(ir, step), -back), lag),
                      false);
}

static void factorise(struct series *self, struct gm_evidence evidence)
{
    struct gm_ir *ir = self->ir;
    const int lags = self->lags;
    const struct gm_index *step = gm_index_new(ir, "step", 1, (double)gm_loop_size(self->loop));
    const struct gm_expr *t = gm_index_value(ir, step), *args[GM_MOST_LAGS + 3];
    const struct gm_expr *left[GM_MOST_LAGS + 1] = {0}; /* L D */
    const struct gm_expr *pivot =
        gm_add(ir, from_lines(self, t, 0), gm_pick(ir, by_element(self, evidence.precision), t));
    const struct gm_expr *pull =
        gm_add(ir, from_lines(self, t, -1), gm_pick(ir, by_element(self, evidence.pull), t));
    for (int k = lags; k > 0; k--) {
        left[k] = from_lines(self, t, k);
        for (int j = k + 1; j <= lags; j++)
            left[k] = gm_sub(ir, left[k], gm_mul(ir, left[j], earlier(self, step, k, j - k)));
        const struct gm_expr *entry = gm_div(ir, left[k], earlier(self, step, k, 0));
        args[1 + lags - k] = entry;
        pivot = gm_sub(ir, pivot, gm_mul(ir, left[k], entry));
        pull = gm_sub(ir, pull, gm_mul(ir, entry, earlier(self, step, k, -1)));
    }
    /* Nothing reads before the first element but through a 0. */
    args[0] = constants(ir, lags * (lags + 2), 1);
    args[lags + 1] = pivot;
    args[lags + 2] = pull;
    self->factors = padded(ir, gm_recurrence(ir, step, lags + 3, args), lags * (lags + 2));
}

static const struct gm_expr *factor(const struct series *self, const struct gm_expr *t, int lag)
{
    return gm_pick(self->ir, self->factors, place_of(self, t, lag));
}

/* The x for which L' x is `right`, from its last element to its first. */
static const struct gm_expr *solved(const struct series *self, const struct gm_expr *right)
{
    struct gm_ir *ir = self->ir;
    const struct gm_index *step = gm_index_new(ir, "step", 1, (double)right->size);
    const struct gm_expr *s = gm_index_value(ir, step);
    const struct gm_expr *t = gm_sub(ir, gm_int(ir, (double)right->size + 1), s);
    const struct gm_expr *value = gm_pick(ir, right, t);
    for (int k = 1; k <= self->lags; k++)
        value = gm_sub(ir, value,
                       gm_mul(ir, factor(self, plus(ir, t, k), k),
                              gm_element(ir, step, plus(ir, s, self->lags - k), false)));
    return gm_recurrence(ir, step, 2,
                         (const struct gm_expr *[]){constants(ir, self->lags, 0), value});
}

struct gm_scale gm_series_scale(struct gm_ir *ir, const struct gm_own_lines *own,
                                struct gm_evidence evidence, const struct gm_loop *loop,
                                const struct gm_expr *coordinate, const struct gm_array *variable)
{
    struct series self = {ir, loop, .lags = own->lags};
    find_band(&self, own, variable);
    factorise(&self, evidence);
    const struct gm_expr *t = gm_loop_position(ir, loop);
    const struct gm_expr *root = gm_unary(ir, GM_SQRT, factor(&self, t, 0));
    const struct gm_expr *centre = gm_div(ir, factor(&self, t, -1), root);
    const struct gm_expr *backwards =
        solved(&self, by_element(&self, gm_div(ir, gm_add(ir, centre, coordinate), root)));

    const struct gm_expr *right = gm_load_at(ir, variable, loop);
    const struct gm_expr *values = padded(ir, by_element(&self, right), self.lags);
    for (int k = 1; k <= self.lags; k++)
        right = gm_located(ir, right, factor(&self, plus(ir, t, k), k),
                           gm_pick(ir, values, plus(ir, t, k)));
    return (struct gm_scale){
        gm_pick(ir, backwards, gm_sub(ir, gm_int(ir, (double)backwards->size + 1), t)),
        gm_negate(ir, gm_log_of(ir, root)), gm_sub(ir, gm_mul(ir, right, root), centre)};
}
