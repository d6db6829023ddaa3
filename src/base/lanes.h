/* For plain C on numbers that lie side by side, one for each of `lanes` chains. A function that is
 * inlined for each count of lanes does them as one vector. */
#ifndef GM_BASE_LANES_H
#define GM_BASE_LANES_H

enum { GM_MAX_LANES = 4 };

#define GM_EACH_LANE _Pragma("GCC unroll 4") for (size_t l = 0; l < lanes; l++)

/* Marks a function for four lanes, which a machine has only on a processor with vectors of four. */
#ifdef HAVE_X86_KERNELS
#define GM_FOR_FOUR_LANES __attribute__((target("avx2")))
#else
#define GM_FOR_FOUR_LANES
#endif

/* Calls `function(..., lanes)` with a constant, so that it is compiled for each count. */
#define GM_WITH_LANES(function, ...)                                                               \
    (lanes == 1   ? function(__VA_ARGS__, 1)                                                       \
     : lanes == 2 ? function(__VA_ARGS__, 2)                                                       \
                  : function(__VA_ARGS__, GM_MAX_LANES))

#endif
