#include "vm/calls.h"

#include <math.h>
#include <string.h>

void gm_repeat_lanes(const struct gm_operand *out, const struct gm_frame *frame)
{
    for (size_t entry = frame->lanes; !out->step && entry < frame->kernels->width; entry++)
        out->base[entry] = out->base[entry - frame->lanes];
}

void gm_run_application(const struct gm_instr *instr, struct gm_frame *frame)
{
    const struct gm_application *self = (const struct gm_application *)instr->plain;
    double *out = gm_address(&instr->out);
    /* A call that is not wanted has NaN for its first argument, and most are not. */
    const double *first = gm_address(self->args);
    const size_t wrap = self->args->step ? SIZE_MAX : frame->lanes - 1;
    for (size_t entry = 0, count = *instr->entries; entry < count; entry++) {
        if (self->arg_count && isnan(first[entry & wrap])) {
            out[entry] = NAN;
            continue;
        }
        double args[GM_MAX_FUNCTION_ARGS];
        bool has_nan = false;
        for (int i = 0; i < self->arg_count; i++) {
            args[i] = gm_entry(&self->args[i], entry, frame->lanes);
            has_nan |= isnan(args[i]) != 0;
        }
        struct gm_stream *stream = &frame->noise->streams[entry & (frame->lanes - 1)];
        out[entry] = has_nan ? NAN : self->function->apply(self->function, stream, args);
    }
    gm_repeat_lanes(&instr->out, frame);
}

static void invoke(const struct gm_invocation *self, double *result, size_t lanes,
                   struct gm_stream *streams)
{
    const struct gm_call call = {self->pointers, result, lanes, streams, self->workspace};
    if (self->routine->run(self->routine, &call))
        for (size_t i = 0; i < self->routine->result_size * lanes; i++)
            result[i] = NAN;
}

void gm_run_invocation(const struct gm_instr *instr, struct gm_frame *frame)
{
    const struct gm_invocation *self = (const struct gm_invocation *)instr->plain;
    const size_t lanes = frame->lanes;
    double *out = gm_address(&instr->out);
    for (int i = 0; i < self->arg_count; i++)
        self->pointers[i] =
            self->args[i].one_lane ? self->args[i].one_lane : gm_address(&self->args[i].at);
    if (!self->one_lane) {
        invoke(self, out, lanes, frame->noise->streams);
        return;
    }
    for (size_t lane = 0; lane < lanes; lane++) {
        for (int i = 0; i < self->arg_count; i++) {
            const struct gm_row_argument arg = self->args[i];
            const double *from = gm_address(&arg.at) + lane;
            for (size_t k = 0; arg.one_lane && k < arg.size; k++)
                arg.one_lane[k] = from[k * lanes];
        }
        invoke(self, self->one_lane, 1, &frame->noise->streams[lane]);
        for (size_t k = 0; k < self->routine->result_size; k++)
            out[k * lanes + lane] = self->one_lane[k];
    }
}

static void clear(const struct gm_instr *instr, struct gm_frame *frame)
{
    (void)frame;
    memset(instr->out.base, 0, *instr->entries * sizeof(double));
}

struct gm_plain gm_clearing = {clear};
