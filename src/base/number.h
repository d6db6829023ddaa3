/* Every value is a double. These are the conventions that go with that. */
#ifndef GM_BASE_NUMBER_H
#define GM_BASE_NUMBER_H

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GM_MAX_RANK = 4 };

/* The most elements that an array may have. The fuzzers are built with a lower limit. */
#ifndef GM_MAX_ELEMENTS
#define GM_MAX_ELEMENTS ((size_t)1 << 28)
#endif

/* The largest int; every whole number up to it is a double. */
#define GM_MAX_INT 0x1p53

/* A missing datum is a NaN with these bits, which no failed operation makes. */
#define GM_MISSING_BITS UINT64_C(0x7FF80000000007A2)

/* A number of 113 bits. */
#if LDBL_MANT_DIG >= 113
typedef long double gm_quad;
#else
typedef __float128 gm_quad;
#endif

__extension__ typedef unsigned __int128 gm_uint128;

/* 2^64 over the golden ratio: a product with it scatters neighbouring numbers far apart. */
#define GM_GOLDEN UINT64_C(0x9E3779B97F4A7C15)

/* Two doubles that one instruction works on. It may stand at the address of any double. */
typedef double gm_pair __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double))));

/* For a function that is fast only where some of its arguments are constants. */
#define GM_INLINE static inline __attribute__((always_inline))

union gm_bits {
    double value;
    uint64_t bits;
};

static inline double gm_missing(void)
{
    return (union gm_bits){.bits = GM_MISSING_BITS}.value;
}

static inline bool gm_is_missing(double value)
{
    return (union gm_bits){.value = value}.bits == GM_MISSING_BITS;
}

/* Whether it is a number such as 3 or 0.25, which no rounding is likely to have made. */
static inline bool gm_has_few_digits(double value)
{
    return value > -0x1p20 && value < 0x1p20 && (double)(int32_t)(value * 1024) == value * 1024;
}

static inline size_t gm_divide_up(size_t count, size_t by)
{
    return count / by + (count % by != 0);
}

/* For sorting rows by their first value that differs. */
static inline int gm_compare_rows(const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

#endif
