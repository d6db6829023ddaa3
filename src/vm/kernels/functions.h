/* Elementary functions of vectors: glibc's libmvec where it is there, else libm entry by entry.
 * The usual ranges of exp() and log() are our own, and in line, since a call spills every vector
 * register. */
#ifndef GM_VM_KERNELS_FUNCTIONS_H
#define GM_VM_KERNELS_FUNCTIONS_H

#include "base/arena.h"
#include "vm/kernels/simd.h"

#include <float.h>

#define BY_ENTRY(expression)                                                                       \
    vec each = {0};                                                                                \
    for (int i = 0; i < WIDTH; i++)                                                                \
        each[i] = (expression);                                                                    \
    return each

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are those of the vector function ABI */
#ifdef HAVE_LIBMVEC
#define FUNCTION(name)                                                                             \
    vec LIBMVEC(v_##name)(vec x);                                                                  \
    INLINE vec vec_##name(vec x)                                                                   \
    {                                                                                              \
        return LIBMVEC(v_##name)(x);                                                               \
    }
vec LIBMVEC(vv_pow)(vec x, vec y);
#define vec_pow LIBMVEC(vv_pow)
#else
#define FUNCTION(name)                                                                             \
    INLINE vec vec_##name(vec x)                                                                   \
    {                                                                                              \
        BY_ENTRY(name(x[i]));                                                                      \
    }
INLINE vec vec_pow(vec x, vec y)
{
    BY_ENTRY(pow(x[i], y[i]));
}
#endif

FUNCTION(exp)
FUNCTION(sin)
FUNCTION(cos)
FUNCTION(tan)
FUNCTION(tanh)
FUNCTION(asin)
FUNCTION(acos)
FUNCTION(atan)
FUNCTION(sinh)
FUNCTION(cosh)
FUNCTION(asinh)
FUNCTION(acosh)
FUNCTION(atanh)
FUNCTION(erfc)
/* NOLINTEND(bugprone-reserved-identifier) */

/* From 1 up to 2, by the highest 52 bits. */
INLINE vec one_to_two(uvec bits)
{
    return (vec)(bits >> 12 | (uvec)splat(1));
}

INLINE vec to_uniforms(uvec bits)
{
    return one_to_two(bits) - (1 - 0x1p-53);
}

INLINE vec nan_where(mask which, vec x)
{
    return blend(which, splat(NAN), x);
}

/* Of coefficients from the constant up. The even and the odd terms make two chains of half the
 * length. */
INLINE vec polynomial_of(const double *coefficient, int count, vec x)
{
    const vec square = x * x;
    vec half[2];
    half[count % 2] = splat(coefficient[count - 2]);
    half[(count - 1) % 2] = splat(coefficient[count - 1]);
#pragma GCC unroll 16
    for (int n = count - 3; n >= 0; n--)
        half[n % 2] = multiply_add(half[n % 2], square, splat(coefficient[n]));
    return multiply_add(half[1], x, half[0]);
}

#define POLYNOMIAL(coefficients, x) polynomial_of(coefficients, GM_COUNT(coefficients), x)

/* log(2), in a part whose whole multiples are exact, and the rest. */
static const double log_two[] = {0x1.62e42feep-1, 0x1.a39ef35793c76p-33};

/* The exponent, as stored, of the power of 2 that is nearest in ratio. */
INLINE uvec nearest_exponent(vec x)
{
    return ((uvec)x + ((uvec)splat(1) - (uvec)splat(M_SQRT1_2))) >> 52;
}

/* log(1 + f) - f + `lead`. With s = f / (2 + f), log(1 + f) is 2 atanh(s). Here and below the
 * coefficients are Chebyshev interpolants of what follows the first terms of Taylor's series. */
INLINE vec log1p_by_series(const double *series, int count, vec f, vec lead)
{
    const vec s = f / (2 + f), z = s * s;
    return multiply_add(s, multiply_add(z, polynomial_of(series, count, z), -f), lead);
}

/* log(1 + f) plus the log of such a power, to about an ulp. */
INLINE vec log_by_parts(vec f, uvec exponent)
{
    static const double series[] = {0.666666666666667,  0.39999999999899505, 0.28571428625975487,
                                    0.2222221113479508, 0.18182889125261723, 0.15331721600556042,
                                    0.14616449685043406};
    const vec twos = (vec)(exponent | (uvec)splat(0x1p52)) - (0x1p52 + 1023);
    const vec near_one =
        log1p_by_series(series, GM_COUNT(series), f, multiply_add(twos, splat(log_two[1]), f));
    return multiply_add(twos, splat(log_two[0]), near_one);
}

/* Of a positive double that is neither subnormal nor infinite. */
INLINE vec usual_log(vec x)
{
    const uvec exponent = nearest_exponent(x);
    return log_by_parts((vec)((uvec)x + (uvec)splat(1) - (exponent << 52)) - 1, exponent);
}

/* Above -1, and up to `usual_log1p_limit`. */
static const double usual_log1p_limit = 1e300;

INLINE vec usual_log1p(vec x)
{
    const uvec exponent = nearest_exponent(1 + x);
    const vec scale = (vec)((2 * 1023 - exponent) << 52);
    return log_by_parts(multiply_add(x, scale, scale - 1), exponent);
}

/* From 0 to 1, where a longer series costs less than taking out a power of 2. */
INLINE vec fraction_log1p(vec x)
{
    static const double series[] = {0.6666666666666666,  0.40000000000014585, 0.2857142856710876,
                                    0.22222222717427864, 0.18181789436132859, 0.15385570064958623,
                                    0.13314144209654935, 0.12001072809590713, 0.08800738486144674,
                                    0.1616404561194353};
    return log1p_by_series(series, GM_COUNT(series), x, x);
}

/* The library is slow at 0, at infinities and at NaN, which impossible states are full of. */
static __attribute__((noinline, unused)) vec any_log(vec x)
{
    const mask is_tiny = less(x, splat(DBL_MIN));
    const vec edge = blend(equal(x, splat(0)), splat(-INFINITY), nan_where(less(x, splat(0)), x));
    const vec lifted = usual_log(blend(is_tiny, x * 0x1p64, x));
    return blend(between(x, splat(DBL_TRUE_MIN), splat(DBL_MAX)),
                 blend(is_tiny, lifted - 64 * M_LN2, lifted), edge);
}

INLINE vec quick_log(vec x)
{
    if (__builtin_expect(all_of(between(x, splat(DBL_MIN), splat(DBL_MAX))), 1))
        return usual_log(x);
    return any_log(x);
}

INLINE vec quick_log1p(vec x)
{
    const mask is_usual = less(splat(-1), x) & at_most(x, splat(usual_log1p_limit));
    const vec usual = usual_log1p(x);
    return __builtin_expect(all_of(is_usual), 1) ? usual : blend(is_usual, usual, any_log(1 + x));
}

/* Within `modest_exponent` of 0, exp() is a power of 2 times 1 + `excess`, to about an ulp. */
static const double modest_exponent = 707;

struct exponential {
    uvec twos; /* in the place of a double's exponent */
    vec excess;
};

INLINE struct exponential exp_by_parts(vec x)
{
    static const double series[] = {0.5000000000000001,     0.16666666666666669,
                                    0.04166666666662413,    0.008333333333330062,
                                    0.0013888888917213717,  0.00019841269863053618,
                                    2.4801521295954376e-05, 2.7557268459997064e-06,
                                    2.7620088445409746e-07, 2.510038549551032e-08};
    const vec shifted = multiply_add(x, splat(M_LOG2E), splat(0x1.8p52)), twos = shifted - 0x1.8p52;
    const vec r = multiply_add(twos, splat(-log_two[1]), multiply_add(twos, splat(-log_two[0]), x));
    return (struct exponential){(uvec)shifted << 52, multiply_add(POLYNOMIAL(series, r), r * r, r)};
}

INLINE vec modest_exp(vec x)
{
    const struct exponential parts = exp_by_parts(x);
    return (vec)((uvec)(1 + parts.excess) + parts.twos);
}

INLINE vec modest_expm1(vec x)
{
    const struct exponential parts = exp_by_parts(x);
    const vec power = (vec)((uvec)splat(1) + parts.twos);
    return multiply_add(power, parts.excess, power - 1);
}

/* The library is slow where it overflows or reaches 0. */
static __attribute__((noinline, unused)) vec far_exp(vec x)
{
    const mask is_usual = less(magnitude(x), splat(746));
    const vec edge = blend(less(x, splat(0)), splat(0), x * INFINITY);
    return blend(is_usual, vec_exp(blend(is_usual, x, splat(0))), edge);
}

INLINE vec quick_exp(vec x)
{
    const mask is_modest = less(magnitude(x), splat(modest_exponent));
    if (__builtin_expect(all_of(is_modest), 1))
        return modest_exp(x);
    return blend(is_modest, modest_exp(x), far_exp(x));
}

INLINE vec quick_expm1(vec x)
{
    const mask is_modest = less(magnitude(x), splat(modest_exponent));
    if (__builtin_expect(all_of(is_modest), 1))
        return modest_expm1(x);
    return blend(is_modest, modest_expm1(x), far_exp(x) - 1);
}

/* exp() of what is not above 0, but 0 where that is below 1e-307. */
INLINE vec exp_or_zero(vec x)
{
    const vec least = splat(-modest_exponent);
    return nan_where(unordered(x, x), blend(less(x, least), splat(0), modest_exp(x)));
}

/* exp_or_zero(-|x|), which is quicker where every entry is modest. */
INLINE vec decay(vec x)
{
    const vec size = magnitude(x);
    if (__builtin_expect(all_of(less(size, splat(modest_exponent))), 1))
        return modest_exp(-size);
    return exp_or_zero(-size);
}

#endif
