/* Elementary functions of vectors: glibc's libmvec where it is there, else libm entry by entry.
 * Most of exp() is our own. */
#ifndef GM_VM_KERNELS_FUNCTIONS_H
#define GM_VM_KERNELS_FUNCTIONS_H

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
FUNCTION(log)
FUNCTION(log1p)
FUNCTION(expm1)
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

INLINE vec nan_where(mask which, vec x)
{
    return blend(which, splat(NAN), x);
}

/* The library is slow at 0, at infinities and at NaN, which impossible states are full of. */
INLINE vec quick_log(vec x)
{
    const mask is_usual = between(x, splat(DBL_TRUE_MIN), splat(DBL_MAX));
    if (__builtin_expect(bits_of(is_usual) == first_bits(WIDTH), 1))
        return vec_log(x);
    const vec edge = blend(equal(x, splat(0)), splat(-INFINITY), nan_where(less(x, splat(0)), x));
    return blend(is_usual, vec_log(blend(is_usual, x, splat(1))), edge);
}

/* exp() to about an ulp, within `modest_exponent` of 0. It is in line, since a call of the
 * library's spills every vector register. */
static const double modest_exponent = 707;

INLINE vec modest_exp(vec x)
{
    const vec shifted = multiply_add(x, splat(M_LOG2E), splat(0x1.8p52)), twos = shifted - 0x1.8p52;
    const vec r = multiply_add(twos, splat(-0x1.a39ef35793c76p-33),
                               multiply_add(twos, splat(-0x1.62e42feep-1), x));
    const vec square = r * r;
    /* Taylor's series from its third term, as the even terms and the odd. */
    vec even = splat(1.0 / 479001600), odd = splat(1.0 / 6227020800);
    double factorial = 479001600;
#pragma GCC unroll 5
    for (int n = 12; n > 2; n -= 2) {
        odd = multiply_add(odd, square, splat(n / factorial));
        factorial /= n * (n - 1);
        even = multiply_add(even, square, splat(1 / factorial));
    }
    const vec near_one = 1 + (vec)multiply_add(multiply_add(odd, r, even), square, r);
    return (vec)((uvec)near_one + ((uvec)shifted << 52));
}

/* `function` where it neither overflows nor reaches `floor`, where the library is slow. */
INLINE vec growth(vec (*function)(vec), vec x, double floor)
{
    const mask is_usual = less(magnitude(x), splat(746));
    const vec edge = blend(less(x, splat(0)), splat(floor), x * INFINITY);
    return blend(is_usual, function(blend(is_usual, x, splat(0))), edge);
}

INLINE vec quick_exp(vec x)
{
    const mask is_modest = less(magnitude(x), splat(modest_exponent));
    if (__builtin_expect(bits_of(is_modest) == first_bits(WIDTH), 1))
        return modest_exp(x);
    return blend(is_modest, modest_exp(x), growth(vec_exp, x, 0));
}

INLINE vec quick_expm1(vec x)
{
    return growth(vec_expm1, x, -1);
}

/* exp() of what is not above 0, but 0 where that is below 1e-307. */
INLINE vec exp_or_zero(vec x)
{
    const vec least = splat(-modest_exponent);
    return nan_where(unordered(x, x), blend(less(x, least), splat(0), modest_exp(x)));
}

#endif
