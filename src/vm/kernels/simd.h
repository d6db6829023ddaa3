/* Vectors of doubles. Each file of this folder is built once for each instruction set, and this is
 * the only one that knows which. */
#ifndef GM_VM_KERNELS_SIMD_H
#define GM_VM_KERNELS_SIMD_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(GM_FOR_AVX512)
#include <immintrin.h>
#define WIDTH 8
#define ISA(name) name##_avx512
#define ISA_NAME "avx512"
#define LIBMVEC(name) _ZGVeN8##name
#elif defined(GM_FOR_AVX2)
#include <immintrin.h>
#define WIDTH 4
#define ISA(name) name##_avx2
#define ISA_NAME "avx2"
#define LIBMVEC(name) _ZGVdN4##name
#else
#define WIDTH 2
#define ISA(name) name##_baseline
#define ISA_NAME "baseline"
#define LIBMVEC(name) _ZGVbN2##name
#endif

/* Under the sanitizers, every check would be copied into every form of a kernel, and one file would
 * take minutes to compile. */
#ifdef GM_SANITIZED
#define INLINE static inline __attribute__((unused))
#else
#define INLINE static inline __attribute__((always_inline, unused))
#endif

typedef double vec __attribute__((vector_size(8 * WIDTH)));
typedef int64_t ivec __attribute__((vector_size(8 * WIDTH)));
typedef uint64_t uvec __attribute__((vector_size(8 * WIDTH)));
typedef double loose_vec __attribute__((vector_size(8 * WIDTH), aligned(8)));
typedef int64_t loose_ivec __attribute__((vector_size(8 * WIDTH), aligned(8)));

INLINE vec splat(double x)
{
    return x - (vec){0};
}

INLINE vec load(const double *from)
{
    return *(const loose_vec *)from;
}

INLINE ivec load_ints(const int64_t *from)
{
    return *(const loose_ivec *)from;
}

INLINE void store(double *to, vec x)
{
    *(loose_vec *)to = x;
}

INLINE ivec counting(void)
{
    static const int64_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load_ints(numbers);
}

INLINE vec magnitude(vec x)
{
    return (vec)((ivec)x & INT64_MAX);
}

/* A whole number from 0 to 2^52, and back. */
INLINE ivec to_ints(vec x)
{
    return (ivec)(x + 0x1p52) - (ivec)splat(0x1p52);
}

INLINE vec from_ints(ivec x)
{
    return (vec)(x + (ivec)splat(0x1p52)) - 0x1p52;
}

/* Below, a comparison with NaN is false, and smaller() and larger() then give `b`. */

#if WIDTH == 8

typedef __mmask8 mask;

#define COMPARISON(name, operator, predicate)                                                      \
    INLINE mask name(vec a, vec b)                                                                 \
    {                                                                                              \
        return _mm512_cmp_pd_mask(a, b, predicate);                                                \
    }

INLINE mask unordered(vec a, vec b)
{
    return _mm512_cmp_pd_mask(a, b, _CMP_UNORD_Q);
}

INLINE vec blend(mask which, vec set, vec clear)
{
    return _mm512_mask_blend_pd(which, clear, set);
}

INLINE unsigned bits_of(mask which)
{
    return which;
}

INLINE mask below(ivec a, int64_t b)
{
    return _mm512_cmplt_epi64_mask((__m512i)a, _mm512_set1_epi64(b));
}

INLINE vec permute(vec x, ivec from)
{
    return _mm512_permutexvar_pd((__m512i)from, x);
}

#define INTRINSIC(name) _mm512_##name##_pd
#define ROUNDED(x, way) _mm512_roundscale_pd(x, (way) | _MM_FROUND_NO_EXC)

#else

typedef ivec mask;

#define COMPARISON(name, operator, predicate)                                                      \
    INLINE mask name(vec a, vec b)                                                                 \
    {                                                                                              \
        return (mask)(a operator b);                                                               \
    }

INLINE mask unordered(vec a, vec b)
{
    return (mask)((a != a) | (b != b)); /* NOLINT(misc-redundant-expression) */
}

INLINE mask below(ivec a, int64_t b)
{
    return (mask)(a < b);
}

#if WIDTH == 4

INLINE vec blend(mask which, vec set, vec clear)
{
    return _mm256_blendv_pd(clear, set, (vec)which);
}

INLINE unsigned bits_of(mask which)
{
    return (unsigned)_mm256_movemask_pd((vec)which);
}

INLINE vec permute(vec x, ivec from)
{
    const uvec low = ((uvec)from & 3) << 1, halves = low | (low + 1) << 32;
    return (vec)_mm256_permutevar8x32_ps((__m256)x, (__m256i)halves);
}

#define INTRINSIC(name) _mm256_##name##_pd
#define ROUNDED(x, way) _mm256_round_pd(x, (way) | _MM_FROUND_NO_EXC)

#else

INLINE vec blend(mask which, vec set, vec clear)
{
    return (vec)((which & (ivec)set) | (~which & (ivec)clear));
}

INLINE unsigned bits_of(mask which)
{
    return (unsigned)((which[0] & 1) | (which[1] & 2));
}

INLINE vec permute(vec x, ivec from)
{
    return (vec){x[from[0] & 1], x[from[1] & 1]};
}

#endif

#endif

COMPARISON(less, <, _CMP_LT_OQ)
COMPARISON(at_most, <=, _CMP_LE_OQ)
COMPARISON(equal, ==, _CMP_EQ_OQ)

#ifdef INTRINSIC
#define smaller INTRINSIC(min)
#define larger INTRINSIC(max)
#define root INTRINSIC(sqrt)
#define multiply_add INTRINSIC(fmadd)
#define rounded_down(x) ROUNDED(x, _MM_FROUND_TO_NEG_INF)
#define rounded_up(x) ROUNDED(x, _MM_FROUND_TO_POS_INF)
#else
INLINE vec smaller(vec a, vec b)
{
    return blend(less(a, b), a, b);
}

INLINE vec larger(vec a, vec b)
{
    return blend(less(b, a), a, b);
}

INLINE vec root(vec x)
{
    return (vec){sqrt(x[0]), sqrt(x[1])};
}

INLINE vec multiply_add(vec a, vec b, vec c)
{
    return a * b + c;
}

INLINE vec rounded_down(vec x)
{
    return (vec){floor(x[0]), floor(x[1])};
}

INLINE vec rounded_up(vec x)
{
    return (vec){ceil(x[0]), ceil(x[1])};
}
#endif

/* Plain C is built without AVX, and is many times slower while wide registers are in use. */
INLINE void leave_vectors(void)
{
#if WIDTH > 2
    _mm256_zeroupper();
#endif
}

INLINE mask between(vec x, vec lo, vec hi)
{
    return at_most(lo, x) & at_most(x, hi);
}

/* The first `count` entries, or all of them. */
INLINE mask first_entries(size_t count)
{
    return below(counting(), (int64_t)count);
}

/* Adds 1 where the mask is set. */
INLINE ivec count_ints_if(mask holds, ivec count)
{
#if WIDTH == 8
    return (ivec)_mm512_mask_add_epi64((__m512i)count, holds, (__m512i)count, _mm512_set1_epi64(1));
#else
    return count - holds;
#endif
}

INLINE unsigned first_bits(size_t count)
{
    return (1U << (count < WIDTH ? count : WIDTH)) - 1;
}

INLINE bool all_of(mask which)
{
    return bits_of(which) == first_bits(WIDTH);
}

/* `lanes` doubles, repeated. It reads no more, so that a store just before it can be forwarded. */
INLINE vec load_lanes(const double *from, size_t lanes)
{
#if WIDTH == 8
    if (lanes > 1)
        return lanes == 4 ? _mm512_broadcast_f64x4(_mm256_loadu_pd(from))
                          : _mm512_broadcast_f64x2(_mm_loadu_pd(from));
#elif WIDTH == 4
    if (lanes == 2)
        return (vec){from[0], from[1], from[0], from[1]};
#endif
    return lanes == 1 ? splat(*from) : load(from);
}

/* Its first half; the rest is anything. A narrow strip's whole vectors would straddle cache lines.
 */
INLINE vec load_half(const double *from)
{
#if WIDTH == 8
    return _mm512_castpd256_pd512(_mm256_loadu_pd(from));
#else
    return load(from);
#endif
}

/* splat(from[n]). A CPU has more shuffles than loads to spare, so a pair of neighbours share one
 * load. */
INLINE vec splat_of_pair(const double *from, size_t n)
{
#if WIDTH == 4
    const vec pair = _mm256_broadcast_pd((const __m128d *)(from + n / 2 * 2));
    return n % 2 ? _mm256_unpackhi_pd(pair, pair) : _mm256_unpacklo_pd(pair, pair);
#else
    return splat(from[n]);
#endif
}

INLINE void store_lanes(double *to, vec x, size_t lanes)
{
    memcpy(to, &x, lanes * sizeof *to);
}

/* Writes nothing past the first `count` entries, which are fewer than WIDTH. */
INLINE void store_first(double *to, vec x, size_t count)
{
#if WIDTH == 8
    _mm512_mask_storeu_pd(to, first_entries(count), x);
#else
    for (size_t i = 0; i + 1 < WIDTH; i++)
        if (i < count)
            to[i] = x[i];
#endif
}

INLINE vec gather(const double *table, ivec at)
{
#if WIDTH == 8
    return _mm512_i64gather_pd((__m512i)at, table, 8);
#elif WIDTH == 4
    return (vec){table[at[0]], table[at[1]], table[at[2]], table[at[3]]};
#else
    return (vec){table[at[0]], table[at[1]]};
#endif
}

/* The entries at `at` modulo `count`, which is 8, 16 or 32. A few vectors are quicker to permute
 * than to gather from. */
INLINE vec look_up(const double *table, ivec at, size_t count)
{
    if (count > 4 * (size_t)WIDTH || WIDTH == 2)
        return gather(table, at & (int64_t)(count - 1));
    if (count == WIDTH)
        return permute(load(table), at);
#if WIDTH == 8
    const vec low = _mm512_permutex2var_pd(load(table), (__m512i)at, load(table + 8));
    if (count == 16)
        return low;
    return blend(_mm512_movepi64_mask((__m512i)((uvec)at << 59)),
                 _mm512_permutex2var_pd(load(table + 16), (__m512i)at, load(table + 24)), low);
#else
    /* Here a blend looks at the sign bits alone. */
    const mask is_odd = (mask)((uvec)at << 61);
    const vec low = blend(is_odd, permute(load(table + 4), at), permute(load(table), at));
    if (count == 8)
        return low;
    return blend((mask)((uvec)at << 60),
                 blend(is_odd, permute(load(table + 12), at), permute(load(table + 8), at)), low);
#endif
}

#endif
