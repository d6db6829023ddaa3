/* Random variates in bulk. Each chain has GM_SUBSTREAMS generators, which take turns, so that their
 * outputs fall side by side in the order of a strip. */
#include "family/samplers.h"
#include "vm/kernels/functions.h"
#include "vm/kernels/kernel.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <pthread.h>

/* A layer's edge, whose lowest bits say how far out a point is surely inside the next one. They
 * move it by under 1e-12 of itself, and save a second load. */
enum { INNER_BITS = 12 };
static double packed_layers[GM_ZIGGURAT_LAYERS];

static void pack_layers(void)
{
    const double *edge = gm_ziggurat_edges();
    for (int layer = 0; layer < GM_ZIGGURAT_LAYERS; layer++) {
        union gm_bits packed = {edge[layer]};
        packed.bits = packed.bits >> INNER_BITS << INNER_BITS |
                      (uint64_t)(edge[layer + 1] / edge[layer] * (1 << INNER_BITS));
        packed_layers[layer] = packed.value;
    }
}

/* From 1 up to 2, by the highest 52 bits. */
INLINE vec one_to_two(uvec bits)
{
    return (vec)(bits >> 12 | (uvec)splat(1));
}

/* A miss takes its further numbers from a stream that its own bits seed, so that the order in which
 * misses are met does not matter. */
__attribute__((noinline)) static vec mend_normals(vec x, uvec bits, unsigned misses)
{
    const double *edge = gm_ziggurat_edges();
    for (; misses; misses &= misses - 1) {
        const int i = __builtin_ctz(misses);
        const unsigned layer = bits[i] % GM_ZIGGURAT_LAYERS;
        struct gm_stream stream = gm_stream_seeded(bits[i]);
        if (fabs(x[i]) >= edge[layer + 1])
            x[i] = gm_ziggurat_mend(&stream, layer, x[i]);
    }
    return x;
}

INLINE vec to_normals(uvec bits, vec edge)
{
    const vec position = multiply_add(one_to_two(bits), splat(2), splat(-3));
    const vec inner = one_to_two((uvec)edge << (64 - INNER_BITS)) - 1;
    const unsigned misses = bits_of(at_most(inner, magnitude(position)));
    return __builtin_expect(misses != 0, 0) ? mend_normals(position * edge, bits, misses)
                                            : position * edge;
}

/* As many generators as fit in the CPU's registers run together, to hide each one's latency. */
INLINE void fill_bits(struct gm_noise *noise, double *out, size_t entries, bool as_uniforms,
                      size_t lanes)
{
    enum { MOST = WIDTH == 8 ? 4 : 2 };
    const size_t turn = GM_SUBSTREAMS * lanes;
    const size_t together = turn / WIDTH < MOST ? turn / WIDTH : MOST;
    for (size_t first = 0; first < turn; first += together * WIDTH) {
        uvec word[MOST][4];
#pragma GCC unroll 16
        for (size_t k = 0; k < 4 * together; k++)
            memcpy(&word[k / 4][k % 4], &noise->bulk[k % 4][first + k / 4 * WIDTH], sizeof(uvec));
        for (size_t at = 0; at < entries; at += turn) {
#pragma GCC unroll 4
            for (size_t v = 0; v < together; v++) {
                uvec bits;
                GM_XOSHIRO_STEP(uvec, word[v], bits);
                store(out + at + first + v * WIDTH,
                      as_uniforms ? one_to_two(bits) - (1 - 0x1p-53) : (vec)bits);
            }
        }
#pragma GCC unroll 16
        for (size_t k = 0; k < 4 * together; k++)
            memcpy(&noise->bulk[k % 4][first + k / 4 * WIDTH], &word[k / 4][k % 4], sizeof(uvec));
    }
}

KERNEL(uniforms)
{
    FOR_LANES(frame->lanes, fill_bits, frame->noise, gm_address(&instr->out), *instr->entries,
              true);
    NEXT_HOLDING_NOTHING;
}

KERNEL(normals)
{
    static pthread_once_t packed = PTHREAD_ONCE_INIT;
    pthread_once(&packed, pack_layers);
    double *out = gm_address(&instr->out);
    const size_t entries = *instr->entries;
    FOR_LANES(frame->lanes, fill_bits, frame->noise, out, entries, false);
    /* Single loads, in a pass of their own, are quicker than gathers, if there are enough that the
     * first have left the store queue when they are read. */
    enum { FEW = 64, BATCH = 256 };
    if (entries <= FEW) {
        for (size_t at = 0; at < entries; at += WIDTH) {
            const uvec bits = (uvec)load(out + at);
            store(out + at,
                  to_normals(bits, gather(packed_layers, (ivec)(bits % GM_ZIGGURAT_LAYERS))));
        }
        NEXT_HOLDING_NOTHING;
    }
    for (size_t first = 0; first < entries; first += BATCH) {
        alignas(64) double edges[BATCH];
        const size_t count = entries - first < BATCH ? entries - first : BATCH;
        for (size_t at = 0; at < count; at += WIDTH) {
#pragma GCC unroll 8
            for (size_t i = 0; i < WIDTH; i++) {
                edges[at + i] =
                    packed_layers[(union gm_bits){out[first + at + i]}.bits % GM_ZIGGURAT_LAYERS];
                __asm__("" ::: "memory"); /* or the compiler would gather after all */
            }
        }
        for (size_t at = 0; at < count; at += WIDTH)
            store(out + first + at, to_normals((uvec)load(out + first + at), load(edges + at)));
    }
    NEXT_HOLDING_NOTHING;
}

static kernel hand_out;

__attribute__((noinline)) KERNEL(draw_ahead)
{
    frame->kernels->run(instr->ahead->body, frame);
    instr->ahead->next = instr->ahead->first;
    return hand_out(instr, frame, held);
}

KERNEL(hand_out)
{
    struct gm_ahead *ahead = instr->ahead;
    const double *next = ahead->next;
    if (__builtin_expect(next == ahead->end, 0))
        return draw_ahead(instr, frame, held);
    ahead->next = next + frame->lanes;
    store(instr->out.base, repeat_lanes(load(next), frame));
    NEXT(held);
}

INLINE struct gm_stream *stream_of(int entry, struct extra extra)
{
    return &extra.frame->noise->streams[extra.frame->lane_of[entry]];
}

/* Marsaglia and Tsang (2000) propose d (1 + y)^3, and accept it with this log probability. */
static double gamma_acceptance(double d, double y)
{
    return y > -1 ? 3 * d * (log1p(y) - y * (1 - y * (0.5 - y / 3))) : -INFINITY;
}

__attribute__((noinline)) static vec mend_gammas(vec x, vec shape, vec y, vec uniform,
                                                 unsigned doubts, struct extra extra)
{
    /* A shape below 1 was raised by 1, and a power of a uniform takes that back. */
    const mask is_small = less(shape, splat(1));
    const unsigned counted = first_bits(extra.entries), small = bits_of(is_small) & counted;
    vec factor = splat(0.5);
    for (unsigned left = doubts | small; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        if (!(shape[i] > 0 && shape[i] <= DBL_MAX)) {
            x[i] = NAN;
            continue;
        }
        const double raised = shape[i] + (shape[i] < 1);
        if (doubts >> i & 1 && log(uniform[i]) >= gamma_acceptance(raised - 1.0 / 3, y[i]))
            x[i] = gm_draw_unit_gamma(stream_of(i, extra), raised);
        if (small >> i & 1)
            factor[i] = gm_stream_uniform(stream_of(i, extra));
    }
    if (small)
        x = blend(is_small, x * vec_exp(blend(is_small, vec_log(factor) / shape, splat(0))), x);
    return extra.is_scalar ? repeat_lanes(x, extra.frame) : x;
}

/* The log probability is at least -3/4 d y^4 / min(1, 1 + y), which settles nearly every draw. */
INLINE vec gamma_variate(vec shape, vec normal, vec uniform, struct extra extra)
{
    const mask is_small = less(shape, splat(1));
    const vec d = blend(is_small, shape + 1, shape) - 1.0 / 3;
    const vec y = normal / root(9 * d), t = 1 + y, x = (d * t) * (t * t);
    const mask is_sure =
        less((0.75 * d) * ((y * y) * (y * y)), (1 - uniform) * smaller(t, splat(1)));
    const unsigned counted = first_bits(extra.entries), doubts = ~bits_of(is_sure) & counted;
    return doubts | (bits_of(is_small) & counted) ? mend_gammas(x, shape, y, uniform, doubts, extra)
                                                  : x;
}

INLINE vec polynomial(const double coefficient[8], vec x)
{
    vec sum = splat(coefficient[0]);
#pragma GCC unroll 7
    for (int i = 1; i < 8; i++)
        sum = multiply_add(sum, x, splat(coefficient[i]));
    return sum;
}

/* Below this tail probability, point_with_tail() does not hold. */
static const double least_tail = 2e-11;

/* The point above which a standard normal has the mass p, by Wichura's (1988) algorithm AS 241. */
INLINE vec point_with_tail(vec p)
{
    static const double centre[2][8] = {
        {2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
         13731.693765509461125, 1971.5909503065514427, 133.14166789178437745,
         3.3871328727963666080},
        {5226.4952788528545610, 28729.085735721942674, 39307.895800092710610, 21213.794301586595867,
         5394.1960214247511077, 687.18700749205790830, 42.313330701600911252, 1}};
    static const double flank[2][8] = {
        {7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177,
         1.27045825245236838258, 3.64784832476320460504, 5.7694972214606914055,
         4.6303378461565452959, 1.42343711074968357734},
        {1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966,
         0.14810397642748007459, 0.68976733498510000455, 1.6763848301838038494,
         2.05319162663775882187, 1}};
    const vec q = 0.5 - p, r = 0.180625 - q * q;
    const vec s = root(-vec_log(larger(smaller(p, 1 - p), splat(least_tail)))) - 1.6;
    const mask is_central = at_most(splat(0), r);
    const vec outward = polynomial(flank[0], s);
    return blend(is_central, q * polynomial(centre[0], r),
                 blend(less(q, splat(0)), -outward, outward)) /
           blend(is_central, polynomial(centre[1], r), polynomial(flank[1], s));
}

INLINE vec upper_tail(vec x)
{
    return 0.5 * vec_erfc(larger(smaller(x, splat(30)), splat(-30)) * M_SQRT1_2);
}

__attribute__((noinline)) static vec mend_truncated(vec x, vec lo, vec hi, vec p, unsigned hard,
                                                    unsigned extreme, struct extra extra)
{
    for (unsigned left = hard | extreme; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        x[i] = hard >> i & 1
                   ? gm_draw_unit_normal_within(stream_of(i, extra), lo[i], hi[i])
                   : fmin(fmax(gsl_cdf_ugaussian_Qinv(fmin(p[i], 1 - 0x1p-53)), lo[i]), hi[i]);
    }
    return extra.is_scalar ? repeat_lanes(x, extra.frame) : x;
}

/* By inversion, with the range mirrored so that it leans upwards, where tails are accurate. A range
 * far out, or a narrow one, is left to rejection. */
INLINE vec truncated_normal(vec from, vec to, vec uniform, struct extra extra)
{
    const mask is_mirrored = less(to, -from);
    const vec lo = blend(is_mirrored, -to, from), hi = blend(is_mirrored, -from, to);
    const unsigned counted = first_bits(extra.entries);
    const mask has_top = less(hi, splat(INFINITY));
    const vec beyond =
        bits_of(has_top) & counted ? blend(has_top, upper_tail(hi), splat(0)) : splat(0);
    const vec p = multiply_add(uniform, upper_tail(lo) - beyond, beyond);
    vec x = smaller(larger(point_with_tail(p), lo), hi);
    const unsigned hard = ~bits_of(less(lo, splat(5)) & less(splat(1e-3), hi - lo)) & counted;
    const unsigned extreme =
        ~bits_of(between(p, splat(least_tail), splat(1 - least_tail))) & counted;
    if (hard | extreme)
        x = mend_truncated(x, lo, hi, p, hard, extreme, extra);
    return blend(is_mirrored, -x, x);
}

DEFINE_FORMS(gamma_variate, 3)
DEFINE_FORMS(truncated_normal, 3)

const struct gm_random_kernels ISA(gm_random_kernels) = {
    .uniforms = HANDLER(uniforms),
    .normals = HANDLER(normals),
    .ahead = HANDLER(hand_out),
    .gamma = FORMS(gamma_variate, 3),
    .normal_within = FORMS(truncated_normal, 3),
};
