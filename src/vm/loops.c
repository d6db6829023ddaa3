#include "vm/loops.h"

#include <math.h>
#include <string.h>

enum { ITERATIONS_AHEAD = 4, ENTRIES_AHEAD = 32, DOUBLES_IN_LINE = 8, TO_SECOND_LEVEL = 2 };

/* Out of line, gcc finds that it has no effect, and drops the call. */
__attribute__((always_inline)) static inline void fetch_ahead(const struct gm_cursor *c)
{
    const int32_t *at = c->table + *c->table_at;
    __builtin_prefetch(at + ENTRIES_AHEAD);
    if (at[ITERATIONS_AHEAD] == at[ITERATIONS_AHEAD - 1])
        return;
    const double *row = c->ahead + *c->parent + c->stride * at[ITERATIONS_AHEAD];
#pragma GCC unroll 4
    for (size_t i = 0; i < c->ahead_count; i += DOUBLES_IN_LINE)
        __builtin_prefetch(row + i, 0, TO_SECOND_LEVEL);
}

static inline void walk_between(struct gm_walk *walk, struct gm_frame *frame, size_t from,
                                size_t to)
{
    void (*const run)(const struct gm_instr *, struct gm_frame *) = frame->kernels->run;
    const size_t step = walk->step;
    for (size_t counter = from; counter < to && !frame->has_failed; counter += step) {
        walk->counter = (ptrdiff_t)counter;
        walk->entries = (to - counter < step ? to - counter : step) * frame->lanes;
        for (struct gm_cursor *c = walk->cursors; c; c = c->next) {
            c->cursor =
                *c->parent + c->stride * (c->table ? c->table[*c->table_at] : (ptrdiff_t)counter);
            if (c->ahead && c->table && counter + ITERATIONS_AHEAD < to)
                fetch_ahead(c);
        }
        run(walk->body, frame);
    }
}

void gm_walk_all(const struct gm_instr *instr, struct gm_frame *frame)
{
    struct gm_walk *walk = (struct gm_walk *)instr->plain;
    walk_between(walk, frame, 0, walk->count);
}

void gm_walk_to_last(const struct gm_instr *instr, struct gm_frame *frame)
{
    struct gm_walk *walk = (struct gm_walk *)instr->plain;
    double count = 0;
    for (size_t entry = 0; entry < *instr->entries; entry++) {
        const double last = gm_entry(&instr->in[0], entry, frame->lanes);
        /* One iteration lets an end that is NaN spoil the result. */
        const double own = isnan(last) ? 1 : last - instr->lo + 1;
        count = own > count ? own : count;
    }
    walk_between(walk, frame, 0, count < (double)walk->count ? (size_t)count : walk->count);
}

void gm_walk_pinned(const struct gm_instr *instr, struct gm_frame *frame)
{
    struct gm_walk *walk = (struct gm_walk *)instr->plain;
    walk_between(walk, frame, (size_t)walk->counter, (size_t)walk->counter + 1);
}

static void walk_part(struct gm_split *split, const struct gm_share *share, size_t part)
{
    struct gm_frame *frame = share->frame;
    if (split->is_random) {
        uint64_t keys[GM_MAX_LANES];
        for (size_t lane = 0; lane < frame->lanes; lane++)
            keys[lane] = gm_key(split->keys[lane], part);
        gm_noise_seed(frame->noise, frame->lanes, keys);
    }
    const size_t bytes = split->sum_count * sizeof(double);
    const size_t from = part * split->iterations / split->parts * share->walk->step;
    const size_t to = (part + 1) * split->iterations / split->parts * share->walk->step;
    if (bytes)
        memset(share->sums, 0, bytes);
    walk_between(share->walk, frame, from, to < share->walk->count ? to : share->walk->count);
    if (bytes)
        memcpy(split->partial_sums + part * split->sum_count, share->sums, bytes);
}

static void walk_share(struct gm_job *job, size_t share)
{
    struct gm_split *split = (struct gm_split *)((char *)job - offsetof(struct gm_split, job));
    if (share >= split->share_count)
        return;
    split->shares[share].frame->has_failed = false;
    for (size_t part = share * split->parts / split->share_count;
         part < (share + 1) * split->parts / split->share_count; part++)
        walk_part(split, &split->shares[share], part);
}

void gm_walk_split(const struct gm_instr *instr, struct gm_frame *frame)
{
    struct gm_split *split = (struct gm_split *)instr->plain;
    struct gm_machine *machine = split->machine;
    for (size_t lane = 0; split->is_random && lane < frame->lanes; lane++)
        split->keys[lane] = gm_stream_bits(&frame->noise->streams[lane]);

    split->job.run = walk_share;
    if (split->share_count > 1 && !machine->pool)
        machine->pool = gm_pool_new(machine->threads);
    if (split->share_count > 1)
        gm_pool_run(machine->pool, &split->job);
    else
        walk_share(&split->job, 0);

    for (size_t share = 0; share < split->share_count && !frame->has_failed; share++)
        if (split->shares[share].frame->has_failed) {
            frame->has_failed = true;
            frame->fault = split->shares[share].frame->fault;
        }
    for (size_t part = 0; part < split->parts; part++)
        for (size_t i = 0; i < split->sum_count; i++)
            split->sums[i] += split->partial_sums[part * split->sum_count + i];
}
