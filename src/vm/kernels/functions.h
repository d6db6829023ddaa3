/* Elementary functions of vectors: glibc's libmvec where it is there, else libm entry by entry. */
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

#define QUICK_GROWTH(name, floor)                                                                  \
    INLINE vec quick_##name(vec x)                                                                 \
    {                                                                                              \
        const mask is_usual = less(magnitude(x), splat(746));                                      \
        if (__builtin_expect(bits_of(is_usual) == first_bits(WIDTH), 1))                           \
            return vec_##name(x);                                                                  \
        const vec edge = blend(less(x, splat(0)), splat(floor), x * INFINITY);                     \
        return blend(is_usual, vec_##name(blend(is_usual, x, splat(0))), edge);                    \
    }
QUICK_GROWTH(exp, 0)
QUICK_GROWTH(expm1, -1)

/* exp(), but 0 where that is below 1e-307: the library is slow there. */
INLINE vec exp_or_zero(vec x)
{
    const vec least = splat(-707);
    return nan_where(unordered(x, x), blend(less(x, least), splat(0), vec_exp(larger(x, least))));
}

#endif
