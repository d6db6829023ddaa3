#include "check/joint.h"

#include "optimise/look_up.h"

#include <math.h>
#include <string.h>

static struct gm_joint_view *view_new(struct gm_check_state *state, struct gm_set variables)
{
    struct gm_ir *ir = state->ir;
    struct gm_joint_view *view = GM_NEW(state->arena, struct gm_joint_view, 1);
    view->variables = variables;
    struct gm_exprs rows = {0}, stand_in_rows = {0};
    for (size_t i = 0; i < state->model->joint.count; i++) {
        const struct gm_joint_term *line = &state->model->joint.items[i];
        const size_t count = gm_loop_size(&line->loop);
        if (!gm_sets_meet(line->log_density->variables, variables))
            continue;
        GM_PUSH(state->arena, &view->lines, line);
        GM_PUSH(state->arena, &rows,
                gm_row_over(ir, &line->loop,
                            gm_tabulate_reductions(ir, line->log_density, &line->loop)));
        view->count += count;
        const struct gm_expr *stand_in =
            line->law ? gm_stand_in_term(ir, line->law, line->value) : gm_int(ir, 0);
        if (!gm_equals(stand_in, 0)) {
            GM_PUSH(state->arena, &stand_in_rows, gm_row_over(ir, &line->loop, stand_in));
            view->stand_in_count += count;
        }
    }
    state->extra += 20 * (double)state->model->joint.count;
    for (size_t i = 0; i < stand_in_rows.count; i++)
        GM_PUSH(state->arena, &rows, stand_in_rows.items[i]);
    if (rows.count == 0)
        GM_PUSH(state->arena, &rows, gm_real(ir, 0));
    view->terms.expr = gm_join(ir, (int)rows.count, rows.items);
    view->before = GM_NEW(state->arena, double, view->count + view->stand_in_count + 1);
    view->line_deltas = GM_NEW(state->arena, double, view->lines.count);
    return view;
}

struct gm_joint_view *gm_joint_view_of(struct gm_check_state *state, struct gm_joint_view **views,
                                       const struct gm_move *move)
{
    const uint32_t *id = &move->site.conditional->array->id;
    struct gm_set variables = {1, id};
    for (size_t p = 0; move->rest && p < move->rest->places.count; p++)
        variables = gm_set_union(state->arena, variables,
                                 (struct gm_set){1, &move->rest->places.items[p].array->id});
    struct gm_joint_view **view = &views[*id];
    for (; *view; view = &(*view)->next)
        if ((*view)->variables.count == variables.count &&
            memcmp((*view)->variables.id, variables.id, variables.count * sizeof *id) == 0)
            return *view;
    *view = view_new(state, variables);
    return *view;
}

struct gm_change gm_joint_weigh(struct gm_check_state *state, struct gm_joint_view *view,
                                const struct gm_move *move)
{
    const size_t total = view->count + view->stand_in_count;
    const double *before = view->before;
    memcpy(view->before, gm_formula_run(state, &view->terms, 0), total * sizeof(double));
    gm_move_do(state, move);
    const double *after = gm_formula_run(state, &view->terms, 0);
    gm_move_undo(state, move);
    state->spent += 4 * (double)total;

    struct gm_change change = {0};
    size_t at = 0;
    for (size_t line = 0; line < view->lines.count; line++) {
        double from = 0, to = 0, delta = 0;
        for (const size_t end = at + gm_loop_size(&view->lines.items[line]->loop); at < end; at++) {
            from += before[at];
            to += after[at];
            delta += after[at] - before[at];
        }
        view->line_deltas[line] = from == -INFINITY ? from : delta;
        change.from += from;
        change.to += to;
        change.delta += delta;
    }
    for (; at < total; at++)
        if (!isnan(after[at]) || !isnan(before[at]))
            change.stand_in += after[at] - before[at];
    return change;
}
