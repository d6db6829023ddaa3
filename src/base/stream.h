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

/* One step of its state, on four words or on four vectors of words. */
#define GM_XOSHIRO_STEP(type, word)                                                                \
    do {                                                                                           \
        const type shifted_ = (word)[1] << 17;                                                     \
        (word)[2] ^= (word)[0];                                                                    \
        (word)[3] ^= (word)[1];                                                                    \
        (word)[1] ^= (word)[2];                                                                    \
        (word)[0] ^= (word)[3];                                                                    \
        (word)[2] ^= shifted_;                                                                     \
        (word)[3] = (word)[3] << 45 | (word)[3] >> 19;                                             \
    } while (0)

static inline uint64_t gm_stream_bits(struct gm_stream *stream)
{
    const uint64_t sum = stream->word[0] + stream->word[3];
    const uint64_t bits = (sum << 23 | sum >> 41) + stream->word[0];
    GM_XOSHIRO_STEP(uint64_t, stream->word);
    return bits;
}

/* Strictly between 0 and 1. */
static inline double gm_stream_uniform(struct gm_stream *stream)
{
    return ((double)(gm_stream_bits(stream) >> 12) + 0.5) * 0x1p-52;
}

#endif
