#include "vm/slice.h"

#include <math.h>

enum { MOST_STEPS_OUT = 1000, MOST_TRIES = 4000, MOST_CLIMBS = 64 };

/* A chain that has settled does not find a log density this far above its own. */
static const double steep_rise = 30;

/* From here on, doubles are more than a hundredth apart. */
static const double coarse_height = 0x1p46;
/* A draw gets this far only if the density does not fall off. */
static const double far_out = 1e300;

/* What the candidate in hand is for. */
enum phase { AT_START, SEEKING_SUPPORT, STEPPING_LEFT, STEPPING_RIGHT, SHRINKING, DONE };

struct gm_slice_state {
    enum phase phase;
    double start, lo, hi, height, level, left, right, width;
    struct gm_slice_failure failure;
    int left_steps, right_steps, tries, climbs;
    struct gm_stream *stream;
};

/* Each function below moves the state on, and gives the next candidate or else the draw. */

static double finish(struct gm_slice_state *s, double draw)
{
    s->phase = DONE;
    return draw;
}

static double fail(struct gm_slice_state *s, enum gm_slice_trouble trouble, double candidate)
{
    s->failure = (struct gm_slice_failure){trouble, candidate};
    return finish(s, NAN);
}

/* A huge log density is harmless while the chain is climbing it, or still in its burn-in. */
static double accept(struct gm_slice_state *s, double candidate, double log_density, bool is_tuning)
{
    if (fabs(candidate) > far_out)
        return fail(s, GM_RUNAWAY, candidate);
    const double size = fabs(s->height);
    if (size > coarse_height && !is_tuning && fabs(log_density - s->height) <= size * 0x1p-50)
        return fail(s, GM_COARSE_DENSITY, candidate);
    return finish(s, candidate);
}

static double shrink(struct gm_slice_state *s)
{
    s->phase = SHRINKING;
    const double candidate = s->left + (s->right - s->left) * gm_stream_uniform(s->stream);
    /* With no double left between the ends, the start is all that the slice holds. */
    return candidate > s->left && candidate < s->right ? candidate : finish(s, s->start);
}

static double step_right(struct gm_slice_state *s)
{
    s->phase = STEPPING_RIGHT;
    if (s->right >= s->hi)
        s->right = s->hi;
    else if (s->right_steps-- > 0)
        return s->right;
    return shrink(s);
}

static double step_left(struct gm_slice_state *s)
{
    s->phase = STEPPING_LEFT;
    if (s->left <= s->lo)
        s->left = s->lo;
    else if (s->left_steps-- > 0)
        return s->left;
    return step_right(s);
}

static double open_slice(struct gm_slice_state *s, double start, double log_density)
{
    s->start = start;
    s->height = log_density;
    s->level = log_density + log(gm_stream_uniform(s->stream));
    s->width = fmax(s->width, fabs(start) * 0x1p-44);
    s->left = start - s->width * gm_stream_uniform(s->stream);
    s->right = s->left + s->width;
    s->left_steps = (int)(MOST_STEPS_OUT * gm_stream_uniform(s->stream));
    s->right_steps = MOST_STEPS_OUT - 1 - s->left_steps;
    return step_left(s);
}

/* A start that has no density is left for a point that has, looked for at every scale. */
static double seek_support(struct gm_slice_state *s)
{
    s->phase = SEEKING_SUPPORT;
    while (s->tries++ < MOST_TRIES) {
        const double scale = exp2((2 * gm_stream_uniform(s->stream) - 1) * (1 + s->tries / 64.0));
        const double centre = fmin(fmax(s->start, s->lo), s->hi);
        const double left = fmax(s->lo, centre - scale), right = fmin(s->hi, centre + scale);
        const double candidate = left + (right - left) * gm_stream_uniform(s->stream);
        if (candidate > s->lo && candidate < s->hi)
            return candidate;
    }
    return finish(s, NAN);
}

static double advance(struct gm_slice_state *s, double candidate, double log_density,
                      bool is_tuning)
{
    const bool is_inside = log_density >= s->level && log_density > -INFINITY;
    /* The slice of a start far down a hill reaches as far down its other side, where a scale may be
     * 1e-40. So in the burn-in the step begins again from a much higher point. */
    if (is_tuning && s->phase >= STEPPING_LEFT && log_density > s->height + steep_rise &&
        fabs(candidate) <= far_out && s->climbs++ < MOST_CLIMBS) {
        s->width = fmax(s->width, fabs(candidate - s->start));
        return open_slice(s, candidate, log_density);
    }
    switch (s->phase) {
    case STEPPING_LEFT:
        s->left -= is_inside ? s->width : 0;
        return is_inside ? step_left(s) : step_right(s);
    case STEPPING_RIGHT:
        s->right += is_inside ? s->width : 0;
        return is_inside ? step_right(s) : shrink(s);
    case SHRINKING:
        if (is_inside)
            return accept(s, candidate, log_density, is_tuning);
        *(candidate < s->start ? &s->left : &s->right) = candidate;
        return shrink(s);
    default:
        return log_density > -INFINITY ? open_slice(s, candidate, log_density) : seek_support(s);
    }
}

static double begin(struct gm_slice_state *s)
{
    if (isnan(s->start) || !(s->lo <= s->hi))
        return finish(s, NAN);
    if (s->lo == s->hi)
        return finish(s, s->lo);
    return s->start > s->lo && s->start < s->hi ? s->start : seek_support(s);
}

static double *width_of(const struct gm_slicer *self, size_t entry, size_t lanes)
{
    const size_t point = (size_t)(int64_t)gm_entry(&self->position, entry, lanes) - 1;
    return &self->widths[point * lanes + (entry & (lanes - 1))];
}

/* If `out` is a scalar, fills its vector from its first lanes. */
static void repeat_lanes(const struct gm_operand *out, const struct gm_frame *frame)
{
    for (size_t entry = frame->lanes; !out->step && entry < frame->kernels->width; entry++)
        out->base[entry] = out->base[entry & (frame->lanes - 1)];
}

static void run(const struct gm_instr *instr, struct gm_frame *frame)
{
    const struct gm_slicer *self = (const struct gm_slicer *)instr->plain;
    const size_t entries = *instr->entries, lanes = frame->lanes;
    double *candidates = instr->out.base;
    bool is_open = false;
    for (size_t entry = 0; entry < entries; entry++) {
        const double width = *width_of(self, entry, lanes);
        struct gm_slice_state *s = &self->states[entry];
        s->stream = &frame->noise->streams[entry & (lanes - 1)];
        s->failure.trouble = GM_NO_DENSITY;
        s->phase = AT_START;
        s->tries = s->climbs = 0;
        s->start = gm_entry(&instr->in[0], entry, lanes);
        s->lo = gm_entry(&instr->in[1], entry, lanes);
        s->hi = gm_entry(&instr->in[2], entry, lanes);
        s->width = width > 0 ? width : 1;
        candidates[entry] = begin(s);
        is_open |= s->phase != DONE;
    }

    while (is_open) {
        repeat_lanes(&instr->out, frame);
        frame->kernels->run(self->body, frame);
        is_open = false;
        for (size_t entry = 0; entry < entries; entry++) {
            struct gm_slice_state *s = &self->states[entry];
            const double log_density = self->log_density.base[entry];
            if (s->phase == DONE)
                continue;
            candidates[entry] = log_density < INFINITY
                                    ? advance(s, candidates[entry], log_density, *frame->is_tuning)
                                    : fail(s, GM_INVALID_DENSITY, candidates[entry]);
            is_open |= s->phase != DONE;
        }
    }
    repeat_lanes(&instr->out, frame);

    /* A fault is reported at a lane's first entry that failed. */
    for (size_t entry = entries; entry-- > 0;)
        if (isnan(candidates[entry]) && !isnan(self->states[entry].start))
            frame->slice_failures[entry & (lanes - 1)] = self->states[entry].failure;

    /* A slice is about three times as wide as the mean move. */
    for (size_t entry = 0; *frame->is_tuning && entry < entries; entry++) {
        const struct gm_slice_state *s = &self->states[entry];
        const double width = 0.9 * s->width + 0.3 * fabs(candidates[entry] - s->start);
        if (isfinite(width))
            *width_of(self, entry, lanes) = width;
    }
}

struct gm_slicer *gm_slicer_new(struct gm_arena *arena, size_t entries)
{
    struct gm_slicer *self = GM_NEW(arena, struct gm_slicer, 1);
    self->plain.run = run;
    self->states = GM_NEW(arena, struct gm_slice_state, entries);
    return self;
}
