#include "check/move.h"

#include "optimise/look_up.h"

#include <math.h>
#include <string.h>

enum { DRAWS = 3, GUESSES = 6 };

struct gm_move gm_move_make(struct gm_check_state *state)
{
    size_t width = 1;
    for (size_t i = 0; i < state->conditionals.count; i++)
        if (state->conditionals.items[i].width > width)
            width = state->conditionals.items[i].width;
    return (struct gm_move){.from = GM_NEW(state->arena, double, width),
                            .to = GM_NEW(state->arena, double, width)};
}

void gm_move_stay(struct gm_check_state *state, struct gm_move *move, struct gm_site site)
{
    move->site = site;
    move->rest = NULL;
    for (size_t i = 0; i < site.conditional->width; i++)
        move->from[i] = move->to[i] = gm_element_get(state, gm_site_element(site, i));
}

static bool is_allowed(struct gm_check_state *state, const struct gm_move *move, double value)
{
    return gm_may_hold(move->site.conditional->array, value) &&
           isfinite(gm_site_weigh(state, move->site, move->from, &value).to);
}

/* Tries other values of an int, whose draws have all repeated the value that it has. */
static bool guess_another(struct gm_check_state *state, struct gm_move *move)
{
    const struct gm_array *array = move->site.conditional->array;
    const double others = array->hi - array->lo;
    for (int i = 0; i < GUESSES && i < others; i++) {
        double value = *move->from + (i % 2 ? -1 : 1) * (1 + floor(i / 2.0));
        if (gm_is_bounded_int(array) && (others <= GM_MOST_ALTERNATIVES || i >= 2)) {
            value = array->lo + (double)gm_random_below(state, (size_t)others);
            value += value >= *move->from;
        }
        if (is_allowed(state, move, value)) {
            *move->to = value;
            return true;
        }
    }
    return false;
}

bool gm_move_propose(struct gm_check_state *state, struct gm_move *move, struct gm_site site)
{
    gm_move_stay(state, move, site);
    const size_t bytes = site.conditional->width * sizeof(double);
    for (int i = 0; i < DRAWS; i++) {
        const double *values = gm_site_draw(state, site);
        for (size_t k = 0; values && k < site.conditional->width; k++) {
            if (values[k] != move->from[k]) {
                memcpy(move->to, values, bytes);
                return true;
            }
        }
    }
    return site.conditional->array->is_int && site.conditional->width == 1 &&
           guess_another(state, move);
}

void gm_move_do(struct gm_check_state *state, const struct gm_move *move)
{
    gm_site_set(state, move->site, move->to);
    for (size_t i = 0; move->rest && i < move->rest->elements.count; i++)
        gm_element_set(state, move->rest->elements.items[i], move->rest->to[i]);
}

void gm_move_undo(struct gm_check_state *state, const struct gm_move *move)
{
    gm_site_set(state, move->site, move->from);
    for (size_t i = 0; move->rest && i < move->rest->elements.count; i++)
        gm_element_set(state, move->rest->elements.items[i], move->rest->from[i]);
}

struct gm_change gm_move_weigh(struct gm_check_state *state, const struct gm_move *move)
{
    struct gm_change change = gm_site_weigh(state, move->site, move->from, move->to);
    if (!move->rest)
        return change;
    /* The other elements of the block may have no density given a value that the site forbids. */
    const double from = isfinite(change.from) ? gm_integral_density(state, move->rest).log : 0;
    double to = 0;
    if (isfinite(change.to)) {
        gm_move_do(state, move);
        to = gm_integral_density(state, move->rest).log;
        gm_move_undo(state, move);
    }
    return (struct gm_change){.from = change.from + from,
                              .to = change.to + to,
                              .delta = change.delta + (to - from),
                              .stand_in = change.stand_in};
}

/* The last allowed value on the way from the present one to `bound`, if the support has no gaps. */
static double end_of_support(struct gm_check_state *state, const struct gm_move *move, double bound)
{
    if (is_allowed(state, move, bound))
        return bound;
    double inside = *move->from, outside = bound;
    while (fabs(outside - inside) > 1) {
        const double middle = inside + trunc((outside - inside) / 2);
        *(is_allowed(state, move, middle) ? &inside : &outside) = middle;
    }
    return inside;
}

size_t gm_move_alternatives(struct gm_check_state *state, const struct gm_move *move,
                            double values[GM_MOST_ALTERNATIVES])
{
    const struct gm_array *array = move->site.conditional->array;
    if (!gm_is_bounded_int(array) || move->site.conditional->width > 1 || move->rest)
        return 0;
    double lo = array->lo, hi = array->hi;
    if (hi - lo >= GM_MOST_ALTERNATIVES) {
        values[0] = lo = end_of_support(state, move, lo);
        values[1] = hi = end_of_support(state, move, hi);
        if (hi - lo >= GM_MOST_ALTERNATIVES)
            return 2;
    }
    const size_t count = (size_t)(hi - lo) + 1;
    for (size_t i = 0; i < count; i++)
        values[i] = lo + (double)i;
    return count;
}

/* What the joint block says of a move */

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
    struct gm_set variables = {.count = 1, .id = id};
    for (size_t p = 0; move->rest && p < move->rest->places.count; p++)
        variables =
            gm_set_union(state->arena, variables,
                         (struct gm_set){.count = 1, .id = &move->rest->places.items[p].array->id});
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
