#include "vm/calls.h"

#include <math.h>
#include <string.h>

static void invoke(const struct gm_invocation *self, double *result, size_t lanes,
                   struct gm_stream *streams, double *const *variables)
{
    const struct gm_call call = {self->pointers, result,          lanes,
                                 streams,        self->workspace, variables};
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
        invoke(self, out, lanes, frame->noise->streams, *frame->variables);
        return;
    }
    for (size_t lane = 0; lane < lanes; lane++) {
        for (int i = 0; i < self->arg_count; i++) {
            const struct gm_row_argument arg = self->args[i];
            const double *from = gm_address(&arg.at) + lane;
            for (size_t k = 0; arg.one_lane && k < arg.size; k++)
                arg.one_lane[k] = from[k * lanes];
        }
        invoke(self, self->one_lane, 1, &frame->noise->streams[lane], NULL);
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
