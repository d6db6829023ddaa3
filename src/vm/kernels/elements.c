/* The operations on values, element by element. */
#include "family/special.h"
#include "vm/kernels/functions.h"
#include "vm/kernels/shifted.h"
#include "vm/scalar_functions.h"

#define UNUSED __attribute__((unused))
#define OP(name, ...)                                                                              \
    INLINE vec op_##name(vec a, UNUSED vec b, UNUSED vec c, UNUSED struct extra extra)             \
    {                                                                                              \
        return __VA_ARGS__;                                                                        \
    }

/* On scalars a branch, which is predicted, keeps the test off the chain of dependent operations. */
INLINE vec failing(mask fails, vec x, struct extra extra)
{
    if (extra.is_scalar && __builtin_expect(!bits_of(fails), 1))
        return x;
    __asm__(""); /* or the compiler would drop the branch */
    return nan_where(fails, x);
}

#define TRUTH(holds) failing(unordered(a, b), blend(holds, splat(1), splat(0)), extra)

INLINE vec look_up_at(vec position, size_t count, struct extra extra)
{
    return look_up(extra.table, (ivec)(position + 0x1.8p52), count);
}

/* What lies past a strip's end could send a library function down its slow path. */
INLINE vec tame(vec x, struct extra extra)
{
    if (extra.is_scalar || __builtin_expect(extra.entries >= WIDTH, 1))
        return x;
    __asm__(""); /* or the compiler would drop the branch */
    return blend(first_entries(extra.entries), x, splat(1));
}

INLINE vec round_half_away(vec x)
{
    const vec size = magnitude(x), whole = rounded_down(size);
    const vec rounded = blend(at_most(splat(0.5), size - whole), whole + 1, whole);
    return blend(less(x, splat(0)), 0 - rounded, rounded);
}

/* A scalar function of the entries that count. */
INLINE vec by_entry(double (*function)(double, double), vec a, vec b, struct extra extra)
{
    vec result = {0};
    for (size_t i = 0; i < WIDTH && i < extra.entries; i++)
        result[i] = function(a[i], b[i]);
    return extra.is_scalar ? repeat_lanes(result, extra.frame) : result;
}

/* Exact for small whole numbers, which is what an index is. */
INLINE vec modulo(vec a, vec b, struct extra extra)
{
    const vec limit = splat(0x1p26);
    const mask is_easy = equal(a, rounded_down(a)) & equal(b, rounded_down(b)) &
                         less(magnitude(a), limit) & between(b, splat(1), limit);
    if (first_bits(extra.entries) & ~bits_of(is_easy))
        return by_entry(gm_modulo, a, b, extra);
    return a - b * rounded_down(a / b);
}

/* Stirling's series, after eight steps of the recurrence where x is small. */
INLINE vec log_gamma(vec x, struct extra extra)
{
    /* Just beside the roots at 1 and 2, the steps would cancel the series. */
    const mask is_beside = between(magnitude((x - 1) * (x - 2)), splat(1e-300), splat(1e-4));
    const mask is_easy = between(x, splat(1e-300), splat(1e300)) & ~is_beside;
    const mask is_small = less(x, splat(8));
    const vec y = blend(is_easy, blend(is_small, x + 8, x), splat(8)), r = 1 / y, s = r * r;
    const vec pair = x * (x + 7), steps = (pair * (pair + 6)) * ((pair + 10) * (pair + 12));
    const vec series =
        r * (1.0 / 12 + s * (-1.0 / 360 + s * (1.0 / 1260 + s * (-1.0 / 1680))) +
             (s * s) * (s * s) * (1.0 / 1188 + s * (-691.0 / 360360 + s * (1.0 / 156))));
    const vec product = blend(is_small & is_easy, steps, splat(1));
    vec log_y, log_product = {0};
    /* A scalar whose lanes repeat has room for both logs in one vector. */
    if (extra.is_scalar && 2 * extra.entries <= WIDTH) {
        const vec both = usual_log(blend(first_entries(WIDTH / 2), y, product));
        log_y = permute(both, counting() & (WIDTH / 2 - 1));
        log_product = permute(both, counting() | WIDTH / 2);
    } else {
        log_y = usual_log(y);
        log_product = bits_of(is_small) ? usual_log(product) : log_product;
    }
    vec result = ((y - 0.5) * log_y - y) + (GM_LOG_SQRT_2PI + series) - log_product;
    result = blend(equal(x, splat(1)) | equal(x, splat(2)), splat(0), result);
    if (first_bits(extra.entries) & ~bits_of(is_easy))
        result = blend(is_easy, result, by_entry(gm_log_gamma, x, x, extra));
    return result;
}

INLINE vec log1p_exp(vec x, vec decayed)
{
    return larger(splat(0), x) + fraction_log1p(decayed);
}

INLINE vec inverse_logit(vec x)
{
    const vec small = decay(x);
    return blend(less(x, splat(0)), small, splat(1)) / (1 + small);
}

/* Mills's ratio, by the first terms of its asymptotic series, which are enough from 26 on. */
INLINE vec far_mills_ratio(vec z)
{
    const vec s = 1 / (z * z);
    vec sum = splat(1);
    for (int odd = 15; odd > 0; odd -= 2)
        sum = 1 - (double)odd * s * sum;
    return sum / z;
}

/* The smaller tail is taken, so that neither side cancels. Far out, it would underflow. */
INLINE vec log_phi(vec x)
{
    const mask is_far = less(x, splat(-26)), is_low = less(x, splat(0));
    vec tail =
        0.5 * vec_erfc(blend(is_far, splat(0), smaller(magnitude(x), splat(36))) * M_SQRT1_2);
    /* One log serves both sides: log(1 - t) is the log of its rounding, plus what that lost. */
    const vec rest = 1 - tail, lost = blend(less(x, splat(36)), (1 - rest) - tail, splat(0));
    vec more = blend(is_low, splat(0), lost / rest);
    if (bits_of(is_far)) {
        tail = blend(is_far, far_mills_ratio(smaller(larger(-x, splat(26)), splat(1e150))), tail);
        more = blend(is_far, -0.5 * x * x - GM_LOG_SQRT_2PI, more);
    }
    return nan_where(unordered(x, x), quick_log(blend(is_low, tail, rest)) + more);
}

INLINE vec is_missing(vec x)
{
    const mask missing = below((ivec)magnitude((vec)((uvec)x ^ GM_MISSING_BITS)), 1);
    return blend(missing, splat(1), nan_where(unordered(x, x), splat(0)));
}

OP(ADD, a + b)
OP(SUB, a - b)
OP(MUL, (a * b))
OP(DIV, a / b)
OP(MOD, modulo(a, b, extra))
OP(POW, nan_where(unordered(a, b), vec_pow(tame(a, extra), tame(b, extra))))
OP(EQ, TRUTH(equal(a, b)))
OP(NE, TRUTH(~equal(a, b)))
OP(LT, TRUTH(less(a, b)))
OP(LE, TRUTH(at_most(a, b)))
OP(MIN, failing(unordered(a, b), smaller(a, b), extra))
OP(MAX, failing(unordered(a, b), larger(a, b), extra))
OP(ABS, magnitude(a))
OP(SQRT, root(a))
OP(EXP, quick_exp(tame(a, extra)))
OP(LOG, quick_log(tame(a, extra)))
OP(LOG1P, quick_log1p(tame(a, extra)))
OP(EXPM1, quick_expm1(tame(a, extra)))
OP(SIN, vec_sin(tame(a, extra)))
OP(COS, vec_cos(tame(a, extra)))
OP(TAN, vec_tan(tame(a, extra)))
OP(TANH, vec_tanh(tame(a, extra)))
OP(ASIN, vec_asin(tame(a, extra)))
OP(ACOS, vec_acos(tame(a, extra)))
OP(ATAN, vec_atan(tame(a, extra)))
OP(SINH, vec_sinh(tame(a, extra)))
OP(COSH, vec_cosh(tame(a, extra)))
OP(ASINH, vec_asinh(tame(a, extra)))
OP(ACOSH, vec_acosh(tame(a, extra)))
OP(ATANH, vec_atanh(tame(a, extra)))
OP(ATAN2, by_entry(atan2, a, b, extra))
OP(FLOOR, rounded_down(a) + 0)
OP(CEIL, rounded_up(a) + 0)
OP(ROUND, round_half_away(a))
OP(LGAMMA, log_gamma(a, extra))
OP(LBETA, by_entry(gm_log_beta, a, b, extra))
OP(LCHOOSE, by_entry(gm_log_choose, a, b, extra))
OP(DIGAMMA, by_entry(gm_digamma, a, a, extra))
OP(LOGIT, quick_log(tame(a / (1 - a), extra)))
OP(INV_LOGIT, inverse_logit(a))
OP(LOG1P_EXP, log1p_exp(a, decay(a)))
OP(IS_NA, is_missing(a))
OP(SELECT, failing(unordered(a, a), blend(equal(a, splat(0)), c, b), extra))
OP(WITHIN, failing(~between(a, b, c), a, extra))
OP(ELSE, blend(unordered(a, a), b, a))
OP(FAILS, blend(unordered(a, a), splat(1), splat(0)))
OP(LOG_PHI, log_phi(tame(a, extra)))

OP(COPY, a)
OP(SQUARE, (a * a))
OP(ADD_SQUARE, (a * a) + b)
OP(SQUARED_DIFFERENCE, (a - b) * (a - b))
OP(ADD_CEIL_MUL, rounded_up((a * b)) + c)
OP(DECAY, decay(a))
OP(LOG1P_DECAY, log1p_exp(a, b))
OP(LOOK_UP_8, look_up_at(a, 8, extra))
OP(LOOK_UP_16, look_up_at(a, 16, extra))

/* One kernel for two operations saves a pass, but each is still rounded: with a fused
 * multiply-add, x * y - x * y would not be 0. */
#define FUSED(outer, operator)                                                                     \
    OP(outer##_ADD, (a + b) operator c)                                                            \
    OP(outer##_SUB, (a - b) operator c)                                                            \
    OP(outer##_MUL, (a * b) operator c)
#define FUSED_BY(outer, operator)                                                                  \
    OP(outer##_BY_ADD, c operator(a + b))                                                          \
    OP(outer##_BY_SUB, c operator(a - b))                                                          \
    OP(outer##_BY_MUL, c operator(a *b))
FUSED(ADD, +)
FUSED(SUB, -)
FUSED(MUL, *)
FUSED(DIV, /)
FUSED_BY(SUB, -)
FUSED_BY(DIV, /)

#define DEFINE_MODEL_OP(op, name, arity, type, cost) DEFINE_FORMS(op_##op, arity, (cost) <= 2)
#define DEFINE_KERNEL_OP(op, arity) DEFINE_FORMS(op_##op, arity, true)
GM_ELEMENT_OPS(DEFINE_MODEL_OP)
GM_KERNEL_OPS(DEFINE_KERNEL_OP)

#define LIST_MODEL_OP(op, name, arity, type, cost) [GM_##op] = FORMS(op_##op, arity),
#define LIST_KERNEL_OP(op, arity) [GM_##op] = FORMS(op_##op, arity),
const struct gm_forms ISA(gm_element_kernels)[GM_KERNEL_OP_COUNT] = {
    GM_ELEMENT_OPS(LIST_MODEL_OP) GM_KERNEL_OPS(LIST_KERNEL_OP)};

INLINE void store_shifted(const struct gm_instr *instr, struct shifted shifted)
{
    double *out = gm_address(&instr->out);
    for (size_t at = 0, entries = *instr->entries; at < entries; at += WIDTH)
        store(out + at, shifted_at(&shifted, at));
}

#define DEFINE_SHIFTED(op, arity)                                                                  \
    KERNEL(shifted_##op)                                                                           \
    {                                                                                              \
        store_shifted(instr, shifted_of(instr, GM_##op, arity));                                   \
        NEXT_HOLDING_NOTHING;                                                                      \
    }
#define LIST_SHIFTED(op, arity) [GM_##op] = HANDLER(shifted_##op),
SHIFTED_OPS(DEFINE_SHIFTED)
const gm_handler ISA(gm_shifted_kernels)[GM_KERNEL_OP_COUNT] = {SHIFTED_OPS(LIST_SHIFTED)};
