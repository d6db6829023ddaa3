/* Random variates in bulk. Each chain has GM_SUBSTREAMS generators, which take turns, so that their
 * outputs fall side by side in the order of a strip. */
#include "family/samplers.h"
#include "vm/kernels/functions.h"
#include "vm/kernels/kernel.h"

#include <float.h>
#include <gsl/gsl_cdf.h>

/* As many generators as fit in the CPU's registers run together, to hide each one's latency. Their
 * output is that of xoshiro256+, whose lowest bits are weak, and are not used. */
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
                const uvec bits = word[v][0] + word[v][3];
                GM_XOSHIRO_STEP(uvec, word[v]);
                store(out + at + first + v * WIDTH, as_uniforms ? to_uniforms(bits) : (vec)bits);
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

/* Box and Muller's (1958) pairs: one turn of the generators gives radii, and the next gives angles.
 * Each has a pass of its own, since the CPU overlaps short chains of operations better than long
 * ones. */
KERNEL(normals)
{
    /* Of a share of a right angle from -1/2 to 1/2, in its square; to 1e-13. */
    static const double sine[] = {1.57079632679489,       -0.645964097504309,
                                  0.07969262615574603,    -0.004681752591458209,
                                  0.00016042926504495616, -3.556386260704784e-06};
    static const double cosine[] = {0.9999999999999444,    -1.2337005501201592,
                                    0.25366950715370434,   -0.020863468002244645,
                                    0.0009191617369539572, -2.4850963357813638e-05};
    double *out = gm_address(&instr->out);
    const size_t turn = GM_SUBSTREAMS * frame->lanes;
    const size_t entries = (*instr->entries + 2 * turn - 1) & -(2 * turn);
    FOR_LANES(frame->lanes, fill_bits, frame->noise, out, entries, false);
    for (size_t half = 0; half < entries / 2; half += WIDTH) {
        double *at = out + half + (half & -turn);
        store(at, usual_log(to_uniforms((uvec)load(at))));
    }
    for (size_t half = 0; half < entries / 2; half += WIDTH) {
        double *at = out + half + (half & -turn);
        const uvec bits = (uvec)load(at + turn), radius = (uvec)root(-load(at)),
                   sign = (uvec)splat(-0.0);
        const vec angle = one_to_two(bits) - 1.5, square = angle * angle;
        const vec s = angle * POLYNOMIAL(sine, square), c = POLYNOMIAL(cosine, square);
        /* That is the first quadrant, and two more bits choose among the four. */
        store(at, (vec)(radius | (bits << 52 & sign)) * (c + s));
        store(at + turn, (vec)(radius | (bits << 53 & sign)) * (c - s));
    }
    NEXT_HOLDING_NOTHING;
}

__attribute__((noinline)) KERNEL(draw_ahead)
{
    frame->kernels->run(instr->ahead->body, frame);
    instr->ahead->next = instr->ahead->first;
    return ((kernel *)instr->handler)(instr, frame, held);
}

KERNEL(hand_out_strip)
{
    struct gm_ahead *ahead = instr->ahead;
    const double *next = ahead->next;
    const size_t entries = *instr->entries;
    if (__builtin_expect((size_t)(ahead->end - next) < entries, 0))
        return draw_ahead(instr, frame, held);
    ahead->next = next + entries;
    double *out = gm_address(&instr->out);
    for (size_t at = 0; at < entries; at += WIDTH) {
        store(out + at, load(next + at));
        __asm__(""); /* or the compiler would call memmove() */
    }
    NEXT_HOLDING_NOTHING;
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

/* Marsaglia and Tsang (2000) propose d (1 + y)^3, and accept it by this test. */
INLINE mask is_accepted(vec d, vec y, vec uniform)
{
    const mask is_inside = less(splat(-1), y) & at_most(d, splat(DBL_MAX));
    const vec log_chance = 3 * d * (usual_log1p(y) - y * (1 - y * (0.5 - y * (1.0 / 3))));
    return is_inside & less(usual_log(uniform), log_chance);
}

__attribute__((noinline)) static vec mend_gammas(vec x, vec shape, vec y, vec uniform,
                                                 unsigned doubts, struct extra extra)
{
    /* A shape below 1 was raised by 1, and a power of a uniform takes that back. */
    const mask is_small = less(shape, splat(1));
    const unsigned counted = first_bits(extra.entries), small = bits_of(is_small) & counted;
    const vec raised = blend(is_small, shape + 1, shape);
    if (doubts)
        doubts &= ~bits_of(is_accepted(raised - 1.0 / 3, y, uniform));
    vec factor = splat(0.5);
    for (unsigned left = doubts | small; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        if (!(shape[i] > 0 && shape[i] <= DBL_MAX)) {
            x[i] = NAN;
            continue;
        }
        if (doubts >> i & 1)
            x[i] = gm_draw_unit_gamma(stream_of(i, extra), raised[i]);
        if (small >> i & 1)
            factor[i] = gm_stream_uniform(stream_of(i, extra));
    }
    if (small)
        x = blend(is_small, x * quick_exp(blend(is_small, usual_log(factor) / shape, splat(0))), x);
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

/* Below this tail probability, point_with_tail() does not hold. */
static const double least_tail = 2e-11;

/* How far out the point is above which a standard normal has the mass p: from 0 to 24. */
INLINE vec depth_of_tail(vec p)
{
    return -usual_log(larger(4 * p * (1 - p), splat(2 * least_tail)));
}

/* That point, to 3e-13: 1 - 2p times a rational function of the depth, fitted by least squares. */
INLINE vec point_with_tail(vec p, vec depth)
{
    static const double numerator[] = {
        1.2533141373153756,    0.48780556548974985,    0.13912879513960197,
        0.0277060186253056,    0.004164362730922518,   0.0004858221406454712,
        4.371530446007272e-05, 2.9916224952595413e-06, 1.5452678623530356e-07,
        6.565666775773937e-09, 3.847780613695788e-11};
    static const double denominator[] = {1.0,
                                         0.1274131415683067,
                                         0.06461999833365807,
                                         0.006163155092568176,
                                         0.0013472417515535155,
                                         9.068123879097333e-05,
                                         1.0179631101357226e-05,
                                         4.3217564152608466e-07,
                                         2.8093662026326834e-08,
                                         4.779356967238983e-10,
                                         6.672667486819947e-13};
    return (1 - 2 * p) * POLYNOMIAL(numerator, depth) / POLYNOMIAL(denominator, depth);
}

INLINE vec upper_tail(vec x)
{
    return 0.5 * vec_erfc(larger(smaller(x, splat(30)), splat(-30)) * M_SQRT1_2);
}

__attribute__((noinline)) static vec mend_truncated(vec x, vec lo, vec hi, vec p, unsigned misses,
                                                    unsigned hard, struct extra extra)
{
    for (unsigned left = misses; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        x[i] = hard >> i & 1
                   ? gm_draw_unit_normal_within(stream_of(i, extra), lo[i], hi[i])
                   : fmin(fmax(gsl_cdf_ugaussian_Qinv(fmin(p[i], 1 - 0x1p-53)), lo[i]), hi[i]);
    }
    return extra.is_scalar ? repeat_lanes(x, extra.frame) : x;
}

/* A truncated normal is drawn by inversion, with the range mirrored so that it leans upwards, where
 * tails are accurate. A range far out, or a narrow one, is left to rejection. */
struct inversion {
    vec lo, hi, sign, p, depth;
};

INLINE void begin_inversion(struct inversion *self, vec from, vec to, vec uniform, size_t entries)
{
    const mask is_mirrored = less(to, -from);
    self->lo = blend(is_mirrored, -to, from);
    self->hi = blend(is_mirrored, -from, to);
    self->sign = blend(is_mirrored, splat(-1), splat(1));
    const mask has_top = less(self->hi, splat(INFINITY));
    const vec beyond = bits_of(has_top) & first_bits(entries)
                           ? blend(has_top, upper_tail(self->hi), splat(0))
                           : splat(0);
    self->p = multiply_add(uniform, upper_tail(self->lo) - beyond, beyond);
}

INLINE vec end_inversion(const struct inversion *self, struct extra extra)
{
    const vec lo = self->lo, hi = self->hi, p = self->p;
    vec x = smaller(larger(point_with_tail(p, self->depth), lo), hi);
    const mask is_easy = less(lo, splat(5)) & less(splat(1e-3), hi - lo);
    const mask is_usual = is_easy & between(p, splat(least_tail), splat(1 - least_tail));
    const unsigned misses = ~bits_of(is_usual) & first_bits(extra.entries);
    if (__builtin_expect(misses != 0, 0))
        x = mend_truncated(x, lo, hi, p, misses, ~bits_of(is_easy), extra);
    return self->sign * x;
}

INLINE vec truncated_normal(vec from, vec to, vec uniform, struct extra extra)
{
    struct inversion inversion;
    begin_inversion(&inversion, from, to, uniform, extra.entries);
    inversion.depth = depth_of_tail(inversion.p);
    return end_inversion(&inversion, extra);
}

/* Each stage has a pass of its own, as in normals(). */
KERNEL(truncated_normals)
{
    enum { BATCH = 16 };
    struct reader from = reader_of(&instr->in[0], frame), to = reader_of(&instr->in[1], frame);
    struct reader uniforms = reader_of(&instr->in[2], frame);
    double *out = gm_address(&instr->out);
    const size_t entries = *instr->entries;
    for (size_t at = 0; at < entries;) {
        struct inversion batch[BATCH];
        size_t count = 0;
        for (; count < BATCH && at + count * WIDTH < entries; count++)
            begin_inversion(&batch[count], read_next(&from, true), read_next(&to, true),
                            read_next(&uniforms, false), entries - at - count * WIDTH);
        for (size_t v = 0; v < count; v++)
            batch[v].depth = depth_of_tail(batch[v].p);
        for (size_t v = 0; v < count; v++, at += WIDTH)
            store(out + at, end_inversion(&batch[v],
                                          (struct extra){.frame = frame, .entries = entries - at}));
    }
    NEXT_HOLDING_NOTHING;
}

/* By inversion. P(0) is (1 + fall)^(-slope / fall). */
INLINE vec counted_up(vec slope, vec fall, vec uniform, struct extra extra)
{
    const mask is_small = between(slope, splat(0), GM_SMALL_COUNT * (1 + fall)) &
                          between(fall, splat(-0.9), splat(1)) &
                          first_entries(extra.is_scalar ? WIDTH : extra.entries);
    if (!bits_of(is_small))
        return splat(NAN);
    fall = blend(is_small, fall, splat(0));
    slope = blend(is_small, slope, splat(0));
    const mask is_poisson = less(magnitude(fall), splat(1e-20));
    const vec rate =
        all_of(is_poisson) ? slope : blend(is_poisson, slope, slope * (usual_log1p(fall) / fall));
    vec probability = modest_exp(-rate), left = uniform - probability;
    mask goes_on = is_small & less(splat(0), left);
    ivec count = {0};
    /* Rounding may leave a little of the uniform over for good. */
    for (int k = 0; bits_of(goes_on) && k < GM_LARGEST_COUNTED; k++) {
        count = count_ints_if(goes_on, count);
        probability *= (slope - (double)k * fall) * (1.0 / (k + 1));
        left -= probability;
        goes_on &= less(splat(0), left);
    }
    return blend(is_small & ~goes_on, from_ints(count), splat(NAN));
}

DEFINE_FORMS(counted_up, 3, false)
DEFINE_FORMS(gamma_variate, 3, false)
DEFINE_SCALAR_FORMS(truncated_normal, 3)

const struct gm_random_kernels ISA(gm_random_kernels) = {
    .uniforms = HANDLER(uniforms),
    .normals = HANDLER(normals),
    .ahead = HANDLER(hand_out),
    .strip_ahead = HANDLER(hand_out_strip),
    .count_up = FORMS(counted_up, 3),
    .gamma = FORMS(gamma_variate, 3),
    .normal_within = {{SCALAR_FORMS(truncated_normal, 3), HANDLER(truncated_normals),
                       HANDLER(truncated_normals)}},
};
