/* Slice sampling by stepping out and shrinking (Neal 2003), for every entry of a strip at once. In
 * each round, every entry that is not yet done has one candidate. */
#include "vm/kernels/functions.h"
#include "vm/kernels/kernel.h"

enum { MOST_STEPS_OUT = 1000, MOST_TRIES = 4000, MOST_CLIMBS = 64 };

/* A chain that has settled does not find a log density this far above its own. */
static const double steep_rise = 30;

/* After the burn-in, this share of steps is so many times wider than the tuned one, which could not
 * reach another mode. */
static const double wide_share = 1.0 / 16, widening = 8;

/* From here on, doubles are more than a hundredth apart. */
static const double coarse_height = 0x1p46;
/* A draw gets this far only if the density does not fall off. */
static const double far_out = 1e300;

struct slices {
    /* What the candidate in hand is for. An entry that is in none of these phases is done. */
    mask opens, steps_left, steps_right, shrinks;
    mask is_accepted, has_failed, is_wide;
    vec trouble; /* a gm_slice_trouble */
    vec start, lo, hi, width;
    vec height, level, found; /* log densities: at the start, of the slice, and at the draw */
    vec left, right, leftmost, rightmost;
    vec tries, climbs;
    /* Each entry has a generator of its own, since it takes as many rounds as it needs. */
    uvec word[2];
};

_Static_assert(sizeof(struct slices) <= GM_SLICE_STATE * sizeof(vec), "the states have room");

INLINE mask open_entries(const struct slices *s)
{
    return (s->opens | s->steps_left) | (s->steps_right | s->shrinks);
}

INLINE void leave_phase(struct slices *s, mask which)
{
    s->opens &= ~which;
    s->steps_left &= ~which;
    s->steps_right &= ~which;
    s->shrinks &= ~which;
}

INLINE void set(vec *x, mask which, vec value)
{
    *x = blend(which, value, *x);
}

INLINE void fail(struct slices *s, mask which, enum gm_slice_trouble trouble)
{
    if (__builtin_expect(!bits_of(which), 1))
        return;
    leave_phase(s, which);
    s->is_accepted &= ~which;
    s->has_failed |= which;
    set(&s->trouble, which, splat(trouble));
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
    fail(s, which & less(splat(MOST_TRIES), s->tries), GM_NO_DENSITY);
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
    leave_phase(s, which);
    s->steps_left |= which;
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
    const mask climbs =
        (s->steps_left | s->steps_right | s->shrinks) & less(s->height + steep_rise, log_density) &
        at_most(magnitude(candidate), splat(far_out)) & less(s->climbs, splat(MOST_CLIMBS));
    set(&s->climbs, climbs, s->climbs + 1);
    set(&s->width, climbs, larger(s->width, magnitude(candidate - s->start)));
    return climbs;
}

/* Those of the entries that step out to one side go on to their next phase. */
INLINE void stop_stepping(struct slices *s, mask on_left, mask on_right)
{
    const mask turns = s->steps_left & on_left, stops = s->steps_right & on_right;
    s->steps_left ^= turns;
    s->steps_right ^= turns | stops;
    s->shrinks |= stops;
}

/* A point between the ends, for those entries. `is_spent` gets those with no double left there. */
INLINE vec draw_inside(struct slices *s, mask which, mask *is_spent)
{
    const vec left = larger(s->left, s->lo), right = smaller(s->right, s->hi);
    const vec inner = left + (right - left) * next_uniform(s, which);
    *is_spent |= which & ~(less(left, inner) & less(inner, right));
    return inner;
}

INLINE void shrink(struct slices *s, mask which, vec refused)
{
    const mask is_left = less(refused, s->start);
    set(&s->left, which & is_left, refused);
    set(&s->right, which & ~is_left, refused);
}

INLINE vec next_candidate(struct slices *s, vec candidate)
{
    const mask none = first_entries(0);
    mask is_spent = none;
    stop_stepping(s, at_most(s->left, s->leftmost), none);
    stop_stepping(s, none, at_most(s->rightmost, s->right));
    candidate = blend(s->shrinks, draw_inside(s, s->shrinks, &is_spent),
                      blend(s->steps_right, s->right, blend(s->steps_left, s->left, candidate)));
    if (__builtin_expect(!bits_of(is_spent), 1))
        return candidate;
    /* The start is then all that the slice holds. */
    leave_phase(s, is_spent);
    return blend(is_spent, s->start, candidate);
}

/* Gives the next candidate, or else the draw. */
INLINE vec advance(struct slices *s, vec candidate, vec log_density, bool is_tuning)
{
    set(&log_density, unordered(candidate, candidate), splat(-INFINITY));
    /* A wide step may look where the model never meant its formula to hold. */
    set(&log_density, s->is_wide & ~s->opens & ~less(log_density, splat(INFINITY)),
        splat(-INFINITY));
    fail(s, open_entries(s) & ~less(log_density, splat(INFINITY)), GM_INVALID_DENSITY);
    const mask has_density = less(splat(-INFINITY), log_density), is_lost = s->opens & ~has_density;
    mask opens = s->opens & has_density;
    if (is_tuning)
        opens |= climb(s, candidate, log_density);

    const mask is_inside = at_most(s->level, log_density), is_refused = s->shrinks & ~is_inside;
    set(&s->left, s->steps_left & is_inside, s->left - s->width);
    set(&s->right, s->steps_right & is_inside, s->right + s->width);
    shrink(s, is_refused, candidate);
    set(&s->found, s->shrinks, log_density);
    s->is_accepted |= s->shrinks & is_inside & ~opens;
    s->shrinks = is_refused;
    stop_stepping(s, ~is_inside, ~is_inside);

    if (bits_of(opens))
        open_slices(s, opens, candidate, log_density);
    if (__builtin_expect(bits_of(is_lost) != 0, 0))
        candidate = seek_support(s, is_lost, candidate);
    return next_candidate(s, candidate);
}

INLINE vec log_density_at(const struct gm_instr *instr, struct gm_frame *frame, vec candidate)
{
    store(instr->out.base, candidate);
    run_holding(instr->slicer->body, frame, candidate);
    return load(instr->slicer->log_density.base);
}

struct pair {
    vec of[2];
};

/* The log densities at those of two candidates that are wanted. Others are 0, or worked out too. */
INLINE struct pair log_densities_at(const struct gm_instr *instr, struct gm_frame *frame,
                                    struct pair candidates, bool wants_first, bool wants_second)
{
    struct gm_frame *paired = instr->slicer->paired;
    if (!paired) {
        const vec first = wants_first ? log_density_at(instr, frame, candidates.of[0]) : splat(0);
        return (struct pair){
            {first, wants_second ? log_density_at(instr, frame, candidates.of[1]) : splat(0)}};
    }
    const int64_t lanes = (int64_t)frame->lanes;
    const mask is_first = below(load_ints(paired->lane_of), lanes);
    const vec both =
        log_density_at(instr, paired, blend(is_first, candidates.of[0], candidates.of[1]));
    const ivec own = load_ints(frame->lane_of);
    return (struct pair){{permute(both, own), permute(both, own + lanes)}};
}

/* Moves both ends on while they are inside the slice, and gives the entries that met trouble. The
 * candidates go on even where an end has stopped, so that they need not wait for a density. */
INLINE mask step_out(struct slices *s, const struct gm_instr *instr, struct gm_frame *frame)
{
    mask has_trouble = first_entries(0), on_left = ~has_trouble, on_right = on_left;
    for (vec left = s->left, right = s->right;;) {
        const mask has_left = less(s->leftmost, left), has_right = less(right, s->rightmost);
        on_left &= has_left;
        on_right &= has_right;
        if (!bits_of(on_left | on_right))
            return has_trouble;
        const struct pair ends = {
            {blend(has_left, left, s->start), blend(has_right, right, s->start)}};
        const struct pair heights =
            log_densities_at(instr, frame, ends, bits_of(on_left) != 0, bits_of(on_right) != 0);
        has_trouble |= (on_left & ~less(heights.of[0], splat(INFINITY))) |
                       (on_right & ~less(heights.of[1], splat(INFINITY)));
        on_left &= at_most(s->level, heights.of[0]);
        on_right &= at_most(s->level, heights.of[1]);
        set(&s->left, on_left, left -= s->width);
        set(&s->right, on_right, right += s->width);
    }
}

/* Rounds wait for each other, which takes longer than a cheap scalar density does. This makes the
 * same draw from candidates that the CPU can work on together: both ends, and then two points, of
 * which the second assumes the first to be refused. It leaves any trouble to the rounds, and is
 * then false. */
INLINE bool slice_ahead(struct slices *state, const struct gm_instr *instr, struct gm_frame *frame,
                        vec *draw)
{
    const mask all = first_entries(WIDTH);
    struct slices s = *state;
    const vec height = log_density_at(instr, frame, *draw);
    mask has_trouble =
        ~(s.opens & equal(*draw, s.start) & less(magnitude(height), splat(INFINITY)));
    if (bits_of(has_trouble))
        return false;
    open_slices(&s, all, s.start, height);
    has_trouble = step_out(&s, instr, frame);
    vec accepted = s.start;
    for (mask shrinks = all; bits_of(shrinks);) {
        if (bits_of(has_trouble))
            return false;
        struct pair points;
        mask is_spent[2] = {~all, ~all};
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            points.of[k] = draw_inside(&s, all, &is_spent[k]);
            shrink(&s, all, points.of[k]);
        }
        const struct pair heights = log_densities_at(instr, frame, points, true, true);
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            has_trouble |= shrinks & (is_spent[k] | ~less(heights.of[k], splat(INFINITY)));
            set(&accepted, shrinks, points.of[k]);
            set(&s.found, shrinks, heights.of[k]);
            shrinks &= ~at_most(s.level, heights.of[k]);
        }
    }
    if (bits_of(has_trouble))
        return false;
    leave_phase(state, all);
    state->is_accepted = all;
    state->height = height;
    state->found = s.found;
    *draw = accepted;
    return true;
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
    s->is_wide = *frame->is_tuning ? first_entries(0)
                                   : less(next_uniform(s, first_entries(WIDTH)), splat(wide_share));
    set(&s->width, s->is_wide, s->width * widening);
    s->start = operand_at(&instr->in[0], at);
    s->lo = operand_at(&instr->in[1], at);
    s->hi = operand_at(&instr->in[2], at);
    s->tries = s->climbs = splat(0);

    const mask is_idle = unordered(s->start, s->start) | ~below(own, (int64_t)count);
    const mask is_point = equal(s->lo, s->hi);
    s->steps_left = s->steps_right = s->shrinks = s->is_accepted = s->has_failed = first_entries(0);
    s->opens = ~(is_idle | is_point);
    fail(s, s->opens & ~less(s->lo, s->hi), GM_NO_DENSITY);
    return blend(is_point & ~is_idle, s->lo, if_inside(s, s->start));
}

/* A huge log density is harmless while the chain is climbing it, or still in its burn-in. */
INLINE void find_trouble(struct slices *s, vec draw, bool is_tuning)
{
    const vec size = magnitude(s->height);
    fail(s, s->is_accepted & less(splat(far_out), magnitude(draw)), GM_RUNAWAY);
    if (!is_tuning)
        fail(s,
             s->is_accepted & less(splat(coarse_height), size) &
                 at_most(magnitude(s->found - s->height), size * 0x1p-50),
             GM_COARSE_DENSITY);
}

/* The draws of the vector at entry `at`. A fault is reported at a lane's first entry that failed,
 * so they go backwards. */
INLINE vec finish(struct slices *s, const struct gm_instr *instr, struct gm_frame *frame, size_t at)
{
    const size_t count = *instr->entries - at, lanes = frame->lanes;
    const vec candidate = load(instr->out.base + at);
    find_trouble(s, candidate, *frame->is_tuning);
    for (size_t i = WIDTH; bits_of(s->has_failed) && i-- > 0;)
        if (bits_of(s->has_failed) >> i & 1)
            frame->slice_failures[i & (lanes - 1)] =
                (struct gm_slice_failure){(enum gm_slice_trouble)s->trouble[i], candidate[i]};
    const vec draw = nan_where(s->has_failed, candidate);
    /* A slice is about three times as wide as the mean move. */
    const vec width = 0.9 * s->width + 0.3 * magnitude(draw - s->start);
    for (size_t i = 0; *frame->is_tuning && i < WIDTH && i < count; i++)
        if (isfinite(width[i]))
            *width_of(instr->slicer, at + i, lanes) = width[i];
    return draw;
}

INLINE bool is_open(const struct slices *s)
{
    return bits_of(open_entries(s)) != 0;
}

const struct gm_instr *ISA(gm_slice_kernel)(const struct gm_instr *instr, struct gm_frame *frame,
                                            vec held)
{
    const struct gm_slicer *slicer = instr->slicer;
    struct slices *states = (struct slices *)slicer->states;
    const size_t vectors = (*instr->entries + WIDTH - 1) / WIDTH;
    const bool is_tuning = *frame->is_tuning;
    double *candidates = instr->out.base;
    bool goes_on = false;
    for (size_t v = 0; v < vectors; v++) {
        store(candidates + v * WIDTH, held = begin(&states[v], instr, frame, v * WIDTH));
        goes_on |= is_open(&states[v]);
    }
    if (slicer->is_cheap && !is_tuning) {
        goes_on &= !slice_ahead(states, instr, frame, &held);
        store(candidates, held);
    }
    while (goes_on) {
        run_holding(slicer->body, frame, held);
        goes_on = false;
        for (size_t v = 0, at = 0; v < vectors; v++, at += WIDTH) {
            if (!is_open(&states[v]))
                continue;
            store(candidates + at, held = advance(&states[v], load(candidates + at),
                                                  load(slicer->log_density.base + at), is_tuning));
            goes_on |= is_open(&states[v]);
        }
    }
    for (size_t v = vectors; v-- > 0;)
        store(candidates + v * WIDTH, finish(&states[v], instr, frame, v * WIDTH));
    NEXT_HOLDING_NOTHING;
}
