/* Slice sampling by stepping out and shrinking (Neal 2003), for every entry of a strip at once. In
 * each round, every entry that is not yet done has one candidate. */
#include "vm/kernels/functions.h"
#include "vm/kernels/kernel.h"

enum { MOST_STEPS_OUT = 1000, MOST_TRIES = 4000, MOST_CLIMBS = 64 };

/* A chain that has settled does not find a log density this far above its own. */
static const double steep_rise = 30;

/* From here on, doubles are more than a hundredth apart. */
static const double coarse_height = 0x1p46;
/* A draw gets this far only if the density does not fall off. */
static const double far_out = 1e300;

/* What the candidate in hand is for. A failure is FAILED plus its gm_slice_trouble. */
enum phase { OPENING, STEPPING_LEFT, STEPPING_RIGHT, SHRINKING, ACCEPTED, DONE, FAILED };

struct slices {
    vec phase, start, lo, hi, width;
    vec height, level, found; /* log densities: at the start, of the slice, and at the draw */
    vec left, right, leftmost, rightmost;
    vec tries, climbs;
    uvec word[2]; /* each entry has a generator of its own, since it takes as many rounds as it
                     needs */
};

_Static_assert(sizeof(struct slices) <= GM_SLICE_STATE * sizeof(vec), "the states have room");

INLINE mask is_in(const struct slices *s, enum phase phase)
{
    return equal(s->phase, splat(phase));
}

INLINE void set(vec *x, mask which, vec value)
{
    *x = blend(which, value, *x);
}

/* By xoroshiro128+ (Blackman and Vigna 2021), for those entries alone. */
INLINE vec next_uniform(struct slices *s, mask which)
{
    const uvec a = s->word[0], b = s->word[1], mixed = a ^ b;
    s->word[0] = (uvec)blend(which, (vec)((a << 24 | a >> 40) ^ mixed ^ mixed << 16), (vec)a);
    s->word[1] = (uvec)blend(which, (vec)(mixed << 37 | mixed >> 27), (vec)b);
    return to_uniforms(a + b);
}

/* NaN, which has no density, for a candidate outside the bounds. */
INLINE vec if_inside(const struct slices *s, vec candidate)
{
    return blend(less(s->lo, candidate) & less(candidate, s->hi), candidate, splat(NAN));
}

/* A start that has no density is left for a point that has, looked for at every scale. */
__attribute__((noinline)) static vec seek_support(struct slices *s, mask which, vec candidate)
{
    set(&s->tries, which, s->tries + 1);
    set(&s->phase, which & less(splat(MOST_TRIES), s->tries), splat(FAILED + GM_NO_DENSITY));
    const vec scale = modest_exp(M_LN2 * (2 * next_uniform(s, which) - 1) * (1 + s->tries / 64));
    const vec centre = smaller(larger(s->start, s->lo), s->hi);
    const vec left = larger(s->lo, centre - scale), right = smaller(s->hi, centre + scale);
    return blend(which, if_inside(s, left + (right - left) * next_uniform(s, which)), candidate);
}

INLINE void open_slices(struct slices *s, mask which, vec start, vec log_density)
{
    const vec width = larger(s->width, magnitude(start) * 0x1p-44);
    const vec left = start - width * next_uniform(s, which);
    const vec steps_left = rounded_down(MOST_STEPS_OUT * next_uniform(s, which));
    set(&s->phase, which, splat(STEPPING_LEFT));
    set(&s->start, which, start);
    set(&s->width, which, width);
    set(&s->height, which, log_density);
    set(&s->level, which, log_density + usual_log(next_uniform(s, which)));
    set(&s->left, which, left);
    set(&s->right, which, left + width);
    set(&s->leftmost, which, larger(left - (steps_left - 0.5) * width, s->lo));
    set(&s->rightmost, which, smaller(left + (MOST_STEPS_OUT - 0.5 - steps_left) * width, s->hi));
}

/* The slice of a start far down a hill reaches as far down its other side, where a scale may be
 * 1e-40. So in the burn-in the step begins again from a much higher point. */
INLINE mask climb(struct slices *s, vec candidate, vec log_density)
{
    const mask climbs = between(s->phase, splat(STEPPING_LEFT), splat(SHRINKING)) &
                        less(s->height + steep_rise, log_density) &
                        at_most(magnitude(candidate), splat(far_out)) &
                        less(s->climbs, splat(MOST_CLIMBS));
    set(&s->climbs, climbs, s->climbs + 1);
    set(&s->width, climbs, larger(s->width, magnitude(candidate - s->start)));
    return climbs;
}

INLINE vec next_candidate(struct slices *s, vec candidate)
{
    set(&s->phase, is_in(s, STEPPING_LEFT) & at_most(s->left, s->leftmost), splat(STEPPING_RIGHT));
    set(&s->phase, is_in(s, STEPPING_RIGHT) & at_most(s->rightmost, s->right), splat(SHRINKING));
    const vec left = larger(s->left, s->lo), right = smaller(s->right, s->hi);
    const vec inner = left + (right - left) * next_uniform(s, first_entries(WIDTH));
    /* With no double left between the ends, the start is all that the slice holds. */
    const mask is_spent = is_in(s, SHRINKING) & ~(less(left, inner) & less(inner, right));
    set(&candidate, is_in(s, STEPPING_LEFT), left);
    set(&candidate, is_in(s, STEPPING_RIGHT), right);
    set(&candidate, is_in(s, SHRINKING), blend(is_spent, s->start, inner));
    set(&s->phase, is_spent, splat(DONE));
    return candidate;
}

/* Gives the next candidate, or else the draw. */
INLINE vec advance(struct slices *s, vec candidate, vec log_density, bool is_tuning)
{
    set(&log_density, unordered(candidate, candidate), splat(-INFINITY));
    set(&s->phase, less(s->phase, splat(ACCEPTED)) & ~less(log_density, splat(INFINITY)),
        splat(FAILED + GM_INVALID_DENSITY));
    const mask is_opening = is_in(s, OPENING), has_density = less(splat(-INFINITY), log_density);
    mask opens = is_opening & has_density;
    if (is_tuning)
        opens |= climb(s, candidate, log_density);

    const mask is_inside = at_most(s->level, log_density), is_left = less(candidate, s->start);
    const mask is_shrinking = is_in(s, SHRINKING), shrinks = is_shrinking & ~is_inside;
    const mask steps_left = is_in(s, STEPPING_LEFT), steps_right = is_in(s, STEPPING_RIGHT);
    s->left = blend(shrinks & is_left, candidate,
                    blend(steps_left & is_inside, s->left - s->width, s->left));
    s->right = blend(shrinks & ~is_left, candidate,
                     blend(steps_right & is_inside, s->right + s->width, s->right));
    set(&s->found, is_shrinking, log_density);
    set(&s->phase, ((steps_left | steps_right) & ~is_inside) | (is_shrinking & is_inside),
        s->phase + 1);

    if (bits_of(opens))
        open_slices(s, opens, candidate, log_density);
    if (__builtin_expect(bits_of(is_opening & ~has_density) != 0, 0))
        candidate = seek_support(s, is_opening & ~has_density, candidate);
    return next_candidate(s, candidate);
}

INLINE double *width_of(const struct gm_slicer *slicer, size_t entry, size_t lanes)
{
    const size_t point = (size_t)(int64_t)gm_entry(&slicer->position, entry, lanes) - 1;
    return &slicer->widths[point * lanes + (entry & (lanes - 1))];
}

INLINE vec operand_at(const struct gm_operand *operand, size_t at)
{
    return load(gm_address(operand) + (operand->step ? at : 0));
}

/* Sets up the vector at entry `at`, and gives its first candidate. */
INLINE vec begin(struct slices *s, const struct gm_instr *instr, struct gm_frame *frame, size_t at)
{
    const size_t count = *instr->entries - at, lanes = frame->lanes;
    double widths[WIDTH] = {0};
    int64_t seeds[2][WIDTH] = {0};
    for (size_t i = 0; i < WIDTH && i < count; i++) {
        widths[i] = *width_of(instr->slicer, at + i, lanes);
        for (int w = 0; w < 2; w++)
            seeds[w][i] = (int64_t)gm_stream_bits(&frame->noise->streams[i & (lanes - 1)]);
    }
    /* A scalar's lanes repeat. */
    const ivec own = instr->out.step ? counting() : load_ints(frame->lane_of);
    for (int w = 0; w < 2; w++)
        s->word[w] = (uvec)permute((vec)load_ints(seeds[w]), own);
    s->width = permute(load(widths), own);
    set(&s->width, ~less(splat(0), s->width), splat(1));
    s->start = operand_at(&instr->in[0], at);
    s->lo = operand_at(&instr->in[1], at);
    s->hi = operand_at(&instr->in[2], at);
    s->tries = s->climbs = splat(0);

    const mask is_idle = unordered(s->start, s->start) | ~below(own, (int64_t)count);
    const mask is_point = equal(s->lo, s->hi);
    s->phase = blend(less(s->lo, s->hi), splat(OPENING), splat(FAILED + GM_NO_DENSITY));
    set(&s->phase, is_idle | is_point, splat(DONE));
    return blend(is_point & ~is_idle, s->lo, if_inside(s, s->start));
}

/* A huge log density is harmless while the chain is climbing it, or still in its burn-in. */
INLINE void find_trouble(struct slices *s, vec draw, bool is_tuning)
{
    const vec size = magnitude(s->height);
    set(&s->phase, is_in(s, ACCEPTED) & less(splat(far_out), magnitude(draw)),
        splat(FAILED + GM_RUNAWAY));
    if (!is_tuning)
        set(&s->phase,
            is_in(s, ACCEPTED) & less(splat(coarse_height), size) &
                at_most(magnitude(s->found - s->height), size * 0x1p-50),
            splat(FAILED + GM_COARSE_DENSITY));
}

/* The draws of the vector at entry `at`. A fault is reported at a lane's first entry that failed,
 * so they go backwards. */
INLINE vec finish(struct slices *s, const struct gm_instr *instr, struct gm_frame *frame, size_t at)
{
    const size_t count = *instr->entries - at, lanes = frame->lanes;
    const vec candidate = load(instr->out.base + at);
    find_trouble(s, candidate, *frame->is_tuning);
    const mask has_failed = at_most(splat(FAILED), s->phase);
    for (size_t i = WIDTH; bits_of(has_failed) && i-- > 0;)
        if (s->phase[i] >= FAILED)
            frame->slice_failures[i & (lanes - 1)] = (struct gm_slice_failure){
                (enum gm_slice_trouble)(s->phase[i] - FAILED), candidate[i]};
    const vec draw = nan_where(has_failed, candidate);
    /* A slice is about three times as wide as the mean move. */
    const vec width = 0.9 * s->width + 0.3 * magnitude(draw - s->start);
    for (size_t i = 0; *frame->is_tuning && i < WIDTH && i < count; i++)
        if (isfinite(width[i]))
            *width_of(instr->slicer, at + i, lanes) = width[i];
    return draw;
}

INLINE bool is_open(const struct slices *s)
{
    return bits_of(less(s->phase, splat(ACCEPTED))) != 0;
}

const struct gm_instr *ISA(gm_slice_kernel)(const struct gm_instr *instr, struct gm_frame *frame,
                                            vec held)
{
    (void)held;
    const struct gm_slicer *slicer = instr->slicer;
    struct slices *states = (struct slices *)slicer->states;
    const size_t vectors = (*instr->entries + WIDTH - 1) / WIDTH;
    const bool is_tuning = *frame->is_tuning;
    double *candidates = instr->out.base;
    bool goes_on = false;
    for (size_t v = 0; v < vectors; v++) {
        store(candidates + v * WIDTH, begin(&states[v], instr, frame, v * WIDTH));
        goes_on |= is_open(&states[v]);
    }
    while (goes_on) {
        frame->kernels->run(slicer->body, frame);
        goes_on = false;
        for (size_t v = 0, at = 0; v < vectors; v++, at += WIDTH) {
            if (!is_open(&states[v]))
                continue;
            store(candidates + at, advance(&states[v], load(candidates + at),
                                           load(slicer->log_density.base + at), is_tuning));
            goes_on |= is_open(&states[v]);
        }
    }
    for (size_t v = vectors; v-- > 0;)
        store(candidates + v * WIDTH, finish(&states[v], instr, frame, v * WIDTH));
    NEXT_HOLDING_NOTHING;
}
