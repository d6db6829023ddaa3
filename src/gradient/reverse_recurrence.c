/* Reverse mode through a recurrence. Once its row is known, the derivative of each step by each
 * element that it reads can be worked out for all steps at once. Only the adjoints of the elements
 * must then be found one by one, from the last. */
#include "gradient/reverse.h"

#include "ir/rewrite.h"

#include <math.h>
#include <string.h>

/* The values of the steps again, but reading `row`, a copy that is held constant. */
struct gm_replay {
    struct gm_loop steps;
    const struct gm_expr *row;
    const struct gm_expr **values; /* each a row over the steps */
};

bool gm_list_recurrence(struct gm_reverse_pass *self, struct gm_reverse_part *recurrence)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *e = recurrence->e;
    const struct gm_loop copy = gm_loop_copy(ir, e->loop);
    struct gm_replay *replay = GM_NEW(ir->arena, struct gm_replay, 1);
    *replay = (struct gm_replay){gm_loop_copy(ir, e->loop), gm_rename_bound(ir, e, &copy),
                                 GM_NEW(ir->arena, const struct gm_expr *, (size_t)e->arg_count)};
    recurrence->replay = replay;
    g_hash_table_insert(self->parts, (gpointer)replay->row, NULL);
    const struct gm_expr *again = gm_rename_bound(ir, e, &replay->steps);
    bool moves = gm_list_parts(self, e->args[0]);
    for (int k = 1; k < e->arg_count; k++) {
        replay->values[k] =
            gm_row(ir, &replay->steps,
                   gm_substitute_row(ir, again->args[k], replay->steps.index[0], replay->row));
        moves |= gm_list_parts(self, replay->values[k]);
    }
    return moves;
}

/* One read of earlier elements, by value number `value` of each step, at `count` places. */
struct read {
    size_t value, count;
    bool is_fixed; /* its positions are the same in every lane */
};

/* Its arguments are the row's own adjoints, and then each read's positions and derivatives. */
struct backward {
    struct gm_routine routine;
    size_t seeds, width;
    struct GM_LIST(struct read) reads;
};

/* Passes the adjoint of element `from` to the one at `position`, in `count` lanes from the first.
 */
static inline void pass_back(double *adjoints, size_t lanes, size_t count, size_t from,
                             double position, const double *restrict slopes)
{
    if (!(position >= 1 && position <= (double)(int64_t)from))
        return;
    const double *restrict own = adjoints + from * lanes;
    double *restrict read = adjoints + (size_t)((int64_t)position - 1) * lanes;
    for (size_t lane = 0; lane < count; lane++) {
        const double share = own[lane] * slopes[lane];
        read[lane] += isnan(share) ? 0 : share;
    }
}

/* Inlined for the usual number of lanes, so that the loop over them becomes vector code. */
GM_INLINE void go_back(const struct backward *self, const struct gm_call *call, size_t lanes)
{
    for (size_t step = (self->routine.result_size - self->seeds) / self->width; step-- > 0;)
        for (size_t r = self->reads.count; r-- > 0;) {
            const struct read read = self->reads.items[r];
            const double *positions = call->args[1 + 2 * r], *slopes = call->args[2 + 2 * r];
            const size_t from = self->seeds + step * self->width + read.value;
            for (size_t i = step * read.count * lanes; i < (step + 1) * read.count * lanes;
                 i += lanes) {
                if (read.is_fixed)
                    pass_back(call->result, lanes, lanes, from, positions[i], slopes + i);
                for (size_t lane = 0; !read.is_fixed && lane < lanes; lane++)
                    pass_back(call->result + lane, lanes, 1, from, positions[i + lane],
                              slopes + i + lane);
            }
        }
}

static const char *run_backward(const struct gm_routine *routine, const struct gm_call *call)
{
    memcpy(call->result, call->args[0], routine->result_size * call->lanes * sizeof(double));
    if (call->lanes == 4)
        go_back((const struct backward *)routine, call, 4);
    else
        go_back((const struct backward *)routine, call, call->lanes);
    return NULL;
}

static void add_reads(struct gm_reverse_pass *outer, const struct gm_reverse_part *recurrence,
                      int k, struct backward *backward, struct gm_exprs *args)
{
    struct gm_ir *ir = outer->ir;
    const struct gm_replay *replay = recurrence->replay;
    g_autoptr(GHashTable) parts = g_hash_table_new(NULL, NULL);
    struct gm_reverse_pass pass = {ir,    outer->moving,           outer->sharing,
                                   parts, .leaf_row = replay->row, .held = replay->steps};
    gm_loop_cover(ir, &pass.held, recurrence->e);
    gm_run_reverse(&pass, replay->values[k]->args[0]);
    outer->failure = pass.failure ? pass.failure : outer->failure;
    for (size_t p = 0; p < pass.order.count; p++) {
        const struct gm_reverse_part *read = pass.order.items[p];
        struct gm_loop inner;
        if (read->e->op != GM_PICK || read->e->args[0] != replay->row ||
            !gm_free_loop(ir, read->e, &pass.held, &inner))
            continue;
        const struct gm_loop all = gm_loop_join(&replay->steps, &inner);
        GM_PUSH(ir->arena, &backward->reads,
                (struct read){(size_t)k - 1, gm_loop_size(&inner), gm_is_fixed(read->e->args[1])});
        GM_PUSH(ir->arena, args, gm_row(ir, &all, read->e->args[1]));
        GM_PUSH(ir->arena, args, gm_row(ir, &all, gm_adjoint_value(ir, read->adjoint)));
        backward->routine.cost += 8 * (double)gm_loop_size(&all);
    }
}

void gm_through_recurrence(struct gm_reverse_pass *self, const struct gm_reverse_part *recurrence)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *e = recurrence->e;
    struct backward *backward = GM_NEW(ir->arena, struct backward, 1);
    *backward = (struct backward){{.name = "the derivative of a recurrence",
                                   .result_size = e->size,
                                   .takes_lanes = true,
                                   .run = run_backward},
                                  e->args[0]->size,
                                  .width = (size_t)e->arg_count - 1};
    struct gm_exprs args = {0};
    GM_PUSH(ir->arena, &args,
            gm_row(ir, &recurrence->loop, gm_adjoint_value(ir, recurrence->adjoint)));
    for (int k = 1; k < e->arg_count; k++)
        add_reads(self, recurrence, k, backward, &args);
    const struct gm_expr *adjoints = gm_call(ir, &backward->routine, (int)args.count, args.items);
    gm_pass_on_row(self, adjoints, e->args[0], adjoints);
    const struct gm_loop *steps = &recurrence->replay->steps;
    const struct gm_expr *step = gm_sub(ir, gm_loop_position(ir, steps), gm_int(ir, 1));
    for (int k = 1; k < e->arg_count; k++) {
        const struct gm_expr *first = gm_int(ir, (double)backward->seeds + k);
        struct gm_adjoint a = gm_adjoint_of(
            ir, gm_pick(ir, adjoints, gm_append_digit(ir, step, first, 0, backward->width)));
        a.is_wild = true;
        /* A value may use fewer of the recurrence's indices than its adjoint does. */
        const struct gm_expr *value = recurrence->replay->values[k]->args[0];
        gm_pass_on(self, gm_row(ir, steps, gm_add(ir, value, a.inner)), value, a);
    }
}
