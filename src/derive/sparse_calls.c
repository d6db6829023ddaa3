#include "derive/sparse_calls.h"

#include "vm/program.h"

#include <assert.h>
#include <math.h>

static_assert((int)GM_MAX_LANES == (int)GM_SPARSE_LANES,
              "one call serves all of a machine's lanes");

struct sparse_routine {
    struct gm_routine routine;
    const struct gm_pattern *pattern;
    const struct gm_sparse *matrix;          /* to factorise */
    const struct gm_precise_blocks *precise; /* to draw */
};

struct room {
    struct gm_workspace workspace;
    double *work;
};

static struct gm_workspace *prepare(const struct gm_routine *routine, struct gm_arena *arena,
                                    size_t lanes)
{
    const struct sparse_routine *self = (const struct sparse_routine *)routine;
    struct room *room = GM_NEW(arena, struct room, 1);
    room->work = gm_arena_doubles(arena, 2 * self->pattern->size * lanes);
    return &room->workspace;
}

static const char *run_factorise(const struct gm_routine *routine, const struct gm_call *call)
{
    static const char *const reasons[] = {
        [GM_NOT_SYMMETRIC] = gm_not_symmetric, [GM_NOT_DEFINITE] = gm_not_definite};
    const struct room *room = (const struct room *)call->workspace;
    enum gm_sparse_fault faults[GM_MAX_LANES] = {GM_FACTORISED};
    gm_sparse_factorise(((const struct sparse_routine *)routine)->matrix, call->args[0],
                        call->result, room ? room->work : NULL, faults, call->lanes);
    for (size_t l = 0; l < call->lanes; l++)
        for (size_t i = 0; faults[l] && i < routine->result_size; i++)
            call->result[i * call->lanes + l] = NAN;
    return call->lanes == 1 ? reasons[faults[0]] : NULL;
}

static const char *run_draw(const struct gm_routine *routine, const struct gm_call *call)
{
    const struct sparse_routine *self = (const struct sparse_routine *)routine;
    gm_sparse_draw(self->pattern, call->args[0], call->args[1], call->args[2], call->result,
                   call->lanes);
    for (size_t l = 0; l < call->lanes; l++)
        if (isnan(call->args[0][l]))
            gm_draw_precisely(self->precise, (size_t)call->args[3][l] - 1,
                              &(struct gm_lane){NULL, call->variables, l, call->lanes},
                              call->args[2][l], call->result + l, call->lanes);
    return NULL;
}

static const char *run_log_density(const struct gm_routine *routine, const struct gm_call *call)
{
    gm_sparse_log_density(((const struct sparse_routine *)routine)->pattern, call->args[0],
                          call->args[1], call->args[2],
                          ((const struct room *)call->workspace)->work, call->result, call->lanes);
    return NULL;
}

static struct sparse_routine *routine_new(struct gm_ir *ir, const struct gm_pattern *pattern,
                                          struct gm_routine routine)
{
    struct sparse_routine *self = GM_NEW(ir->arena, struct sparse_routine, 1);
    *self = (struct sparse_routine){.routine = routine, .pattern = pattern};
    self->routine.takes_lanes = true;
    self->routine.cost += 4 * (double)(pattern->size + pattern->count);
    return self;
}

const struct gm_expr *gm_factorise(struct gm_ir *ir, const struct gm_pattern *pattern,
                                   struct gm_sources sources, const struct gm_expr *values)
{
    struct sparse_routine *self =
        routine_new(ir, pattern,
                    (struct gm_routine){.name = "Gaussian factor",
                                        .result_size = pattern->size + pattern->count,
                                        .cost = pattern->cost,
                                        .prepare = pattern->is_tridiagonal ? NULL : prepare,
                                        .run = run_factorise});
    self->matrix = gm_sparse_new(ir->arena, pattern, sources);
    return gm_call(ir, &self->routine, 1, &values);
}

const struct gm_expr *gm_factor_draw(struct gm_ir *ir, const struct gm_pattern *pattern,
                                     const struct gm_expr *factor, const struct gm_expr *h,
                                     const struct gm_expr *noise,
                                     const struct gm_precise_blocks *precise,
                                     const struct gm_expr *block)
{
    struct sparse_routine *self =
        routine_new(ir, pattern,
                    (struct gm_routine){
                        .name = "Gaussian draw", .result_size = pattern->size, .run = run_draw});
    self->precise = precise;
    return gm_call(ir, &self->routine, 4, (const struct gm_expr *[]){factor, h, noise, block});
}

const struct gm_expr *gm_factor_log_density(struct gm_ir *ir, const struct gm_pattern *pattern,
                                            const struct gm_expr *factor, const struct gm_expr *h,
                                            const struct gm_expr *x)
{
    const struct sparse_routine *self = routine_new(ir, pattern,
                                                    (struct gm_routine){.name = "Gaussian density",
                                                                        .result_size = 1,
                                                                        .prepare = prepare,
                                                                        .run = run_log_density});
    return gm_pick(ir, gm_call(ir, &self->routine, 3, (const struct gm_expr *[]){factor, h, x}),
                   gm_int(ir, 1));
}
