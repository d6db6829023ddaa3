#include "base/stream.h"

#include "base/number.h"

/* SplitMix64 (Steele, Lea and Flood 2014): output number `count` of the stream of `seed`. */
static uint64_t split_mix(uint64_t seed, uint64_t count)
{
    uint64_t z = seed + (count + 1) * GM_GOLDEN;
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

uint64_t gm_key(uint64_t key, uint64_t number)
{
    return split_mix(split_mix(key, 0), number);
}

struct gm_stream gm_stream_seeded(uint64_t key)
{
    return (struct gm_stream){
        {split_mix(key, 1), split_mix(key, 2), split_mix(key, 3), split_mix(key, 4)}};
}
