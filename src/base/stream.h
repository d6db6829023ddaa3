/* A stream of random numbers, one at a time: xoshiro256++ (Blackman and Vigna 2021). */
#ifndef GM_BASE_STREAM_H
#define GM_BASE_STREAM_H

#include <stdint.h>

struct gm_stream {
    uint64_t word[4];
};

/* Derives a key from a key and a number. Different paths of numbers give unrelated keys. */
uint64_t gm_key(uint64_t key, uint64_t number);

struct gm_stream gm_stream_seeded(uint64_t key);

/* One step, on four words or on four vectors of words. */
#define GM_XOSHIRO_STEP(type, word, out)                                                           \
    do {                                                                                           \
        const type sum_ = (word)[0] + (word)[3], shifted_ = (word)[1] << 17;                       \
        (out) = (sum_ << 23 | sum_ >> 41) + (word)[0];                                             \
        (word)[2] ^= (word)[0];                                                                    \
        (word)[3] ^= (word)[1];                                                                    \
        (word)[1] ^= (word)[2];                                                                    \
        (word)[0] ^= (word)[3];                                                                    \
        (word)[2] ^= shifted_;                                                                     \
        (word)[3] = (word)[3] << 45 | (word)[3] >> 19;                                             \
    } while (0)

static inline uint64_t gm_stream_bits(struct gm_stream *stream)
{
    uint64_t bits;
    GM_XOSHIRO_STEP(uint64_t, stream->word, bits);
    return bits;
}

/* Strictly between 0 and 1. */
static inline double gm_stream_uniform(struct gm_stream *stream)
{
    return ((double)(gm_stream_bits(stream) >> 12) + 0.5) * 0x1p-52;
}

#endif
