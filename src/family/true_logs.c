#include "family/true_logs.h"

#include "family/true_log_parts.h"

#include <math.h>

/* The variables that have true logs */

struct gm_logged_variable *gm_logged(struct gm_true_logs *self, const struct gm_array *array)
{
    struct gm_arena *arena = self->rewriter.ir->arena;
    while (self->by_id.count <= array->id)
        GM_PUSH(arena, &self->by_id, NULL);
    if (!self->by_id.items[array->id])
        self->by_id.items[array->id] = GM_NEW(arena, struct gm_logged_variable, 1);
    return self->by_id.items[array->id];
}

static struct gm_array *hidden_like(struct gm_ir *ir, const struct gm_array *variable,
                                    const char *name)
{
    struct gm_array *array =
        gm_array_new(ir, GM_VARIABLE, name, false, variable->rank, variable->extent);
    array->has_nan = true; /* so that a failed draw is reported at its own variable */
    return array;
}

const struct gm_array *gm_hidden_logs(struct gm_true_logs *self, const struct gm_array *variable,
                                      enum gm_edge edge)
{
    struct gm_ir *ir = self->rewriter.ir;
    struct gm_logged_variable *entry = gm_logged(self, variable);
    if (!entry->logs[edge]) {
        entry->logs[edge] =
            hidden_like(ir, variable,
                        gm_format(ir->arena, edge == GM_LOG_OF_VALUE ? "log %s" : "log 1 - %s",
                                  variable->name));
        gm_logged(self, entry->logs[edge])->of = variable;
        gm_logged(self, entry->logs[edge])->edge = edge;
    }
    return entry->logs[edge];
}

/* If the law is point(x), the true log of x or of its complement; else NULL. */
static const struct gm_expr *log_of_point(struct gm_true_logs *self, const struct gm_law *law,
                                          enum gm_edge edge)
{
    if (!law || law->kind != GM_LAW_FAMILY || !law->spelling.family->is_point)
        return NULL;
    return (edge == GM_LOG_OF_VALUE ? gm_log_size : gm_log_of_complement)(self, law->params[0],
                                                                          false);
}

static bool is_non_negative(struct gm_true_logs *self, const struct gm_law *law)
{
    if (law->kind == GM_LAW_CHOICE)
        return is_non_negative(self, law->inner) && is_non_negative(self, law->other);
    if (law->kind == GM_LAW_AFFINE)
        return gm_reaches_edge(self->rewriter.ir, law, GM_LOG_OF_COMPLEMENT) ||
               (law->shift->lo >= 0 && law->scale->hi > 0 && is_non_negative(self, law->inner));
    if (law->kind != GM_LAW_FAMILY)
        return law->lo->lo >= 0 || (law->inner && is_non_negative(self, law->inner));
    const struct gm_family *family = law->spelling.family;
    return family->is_positive || family->powers[GM_AT_ZERO].factor != 0 ||
           (family->is_point &&
            (law->params[0]->lo >= 0 || gm_log_size(self, law->params[0], true)));
}

/* Notes what one draw shows of its variable, and says whether any of that was new. */
static bool learn(struct gm_true_logs *self, const struct gm_variable_draw *draw, bool of_sign)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_law *law = draw->law;
    struct gm_logged_variable *entry = gm_logged(self, draw->variable);
    bool is_new =
        of_sign && draw->is_conditional && !entry->is_signed && !is_non_negative(self, law);
    entry->is_signed |= is_new;
    for (enum gm_edge edge = 0; !of_sign && edge < GM_EDGES; edge++) {
        if (!gm_reaches_edge(ir, law, edge) && !log_of_point(self, law, edge))
            continue;
        is_new |= !entry->reaches[edge];
        entry->reaches[edge] = true;
        entry->is_vector |= law->rank > 0;
        entry->is_share |= law->rank > 0 || edge == GM_LOG_OF_COMPLEMENT;
        self->variables = gm_set_with(ir->arena, self->variables, draw->variable->id);
    }
    return is_new;
}

struct gm_true_logs *gm_true_logs_new(struct gm_ir *ir, const struct gm_variable_draws *draws)
{
    struct gm_true_logs *self = GM_NEW(ir->arena, struct gm_true_logs, 1);
    self->rewriter = (struct gm_rewriter){.ir = ir, .rule = gm_true_log_rule};
    self->spanless = (struct gm_rewriter){.ir = ir, .rule = gm_rewrite_args, .drops_spans = true};
    self->draws = *draws;
    /* A point takes after the variables that it reads, so this goes on until nothing is new. */
    for (int of_sign = 0; of_sign < 2 && (!of_sign || self->variables.count);) {
        bool is_new = false;
        for (size_t i = 0; i < draws->count; i++)
            is_new |= learn(self, &draws->items[i], of_sign);
        of_sign += !is_new;
        self->sizes = self->positive_sizes = self->rewriter.done = (struct gm_map){0};
        for (size_t id = 0; id < self->by_id.count; id++)
            if (self->by_id.items[id])
                self->by_id.items[id]->rewritten = NULL;
    }
    return self;
}

/* Has the true logs that `e` reads kept, and says whether any was not yet. */
static bool keep_logs(struct gm_true_logs *self, const struct gm_expr *e)
{
    bool is_new = false;
    for (uint32_t i = 0; e && i < e->variables.count; i++) {
        const struct gm_logged_variable *read =
            gm_logged(self, self->rewriter.ir->arrays.items[e->variables.id[i]]);
        if (!read->of)
            continue;
        is_new |= !gm_logged(self, read->of)->is_read[read->edge];
        gm_logged(self, read->of)->is_read[read->edge] = true;
    }
    return is_new;
}

static void keep_logs_for_points(struct gm_true_logs *self)
{
    for (bool is_new = true; is_new;) {
        is_new = false;
        for (size_t i = 0; i < self->draws.count; i++)
            for (enum gm_edge edge = 0; edge < GM_EDGES; edge++)
                if (gm_logged(self, self->draws.items[i].variable)->is_read[edge])
                    is_new |= keep_logs(self, log_of_point(self, self->draws.items[i].law, edge));
    }
}

const struct gm_expr *gm_read_true_logs(struct gm_true_logs *logs, const struct gm_expr *e)
{
    const struct gm_expr *result = gm_rewrite(&logs->rewriter, e);
    if (result != e)
        keep_logs(logs, result);
    return result;
}

/* Adding the updates that store true logs */

/* The complement of a vector's element that is near 1 is the sum of the others. */
static const struct gm_expr *log_of_others(struct gm_true_logs *self, const struct gm_place *target)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *own = gm_place_load(ir, target);
    const struct gm_index *index = gm_index_copy(ir, target->slice.index[0]);
    const struct gm_expr *other =
        gm_substitute_index(ir, own, target->slice.index[0], gm_index_value(ir, index));
    const struct gm_expr *term =
        gm_only_if(ir, gm_is_below(ir, other, 0.5), gm_log_of_part(self, other, false));
    return gm_select(
        ir, gm_is_below(ir, own, 1 - GM_SMALL_COMPLEMENT), gm_real(ir, 0),
        gm_log_sum_exp(ir, index, gm_int(ir, index->first), gm_int(ir, index->last), term));
}

static struct gm_update update_of(const struct gm_update *like, const struct gm_array *array,
                                  const struct gm_expr *value)
{
    struct gm_update update = {like->target, value, like->left_out, .span = like->span};
    update.target.array = array;
    return update;
}

/* The true logs are drawn first, so that the value can be made to agree with them. A draw that may
 * read its own old log has the new one put aside until it is stored. */
static void add_update(struct gm_true_logs *self, struct gm_update update, struct gm_step *step)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_array *variable = update.target.array;
    struct gm_logged_variable *entry = gm_logged(self, variable);
    const bool is_vector = update.law && update.law->rank == 1 && !update.law->is_int;
    struct gm_update drawn = update;
    drawn.value = update.value = gm_rewrite(&self->rewriter, update.value);
    drawn.law = update.law ? gm_law_rewrite(&self->rewriter, update.law) : NULL;
    struct gm_updates after = {0};
    for (enum gm_edge edge = 0; edge < GM_EDGES; edge++) {
        const bool is_needed_for_others = edge == GM_LOG_OF_VALUE && entry->reaches[edge] &&
                                          entry->is_read[GM_LOG_OF_COMPLEMENT] && entry->is_vector;
        if (!entry->is_read[edge] && !is_needed_for_others)
            continue;
        const struct gm_array *logs = gm_hidden_logs(self, variable, edge);
        const struct gm_expr *copied = log_of_point(self, update.law, edge);
        if (update.may_stay) {
            const struct gm_expr *stays =
                gm_binary(ir, GM_EQ, update.value, gm_place_load(ir, &update.target));
            const struct gm_expr *old = gm_load(ir, logs, update.target.index);
            GM_PUSH(ir->arena, &step->updates,
                    update_of(&update, logs, gm_select(ir, stays, old, gm_real(ir, 0))));
            continue;
        }
        /* Rewriting may have shown that the parameters keep the draw off the edge after all. */
        if (!copied && (!update.law || !gm_reaches_edge(ir, update.law, edge) ||
                        !gm_reaches_edge(ir, drawn.law, edge))) {
            GM_PUSH(ir->arena, &after, update_of(&update, logs, gm_real(ir, 0)));
        } else if (is_vector && edge == GM_LOG_OF_COMPLEMENT) {
            GM_PUSH(ir->arena, &after,
                    update_of(&update, logs, log_of_others(self, &update.target)));
        } else {
            const bool is_put_aside =
                gm_set_has(drawn.value->variables, copied ? variable->id : logs->id);
            const struct gm_expr *true_log =
                copied ? gm_within(ir, copied, -INFINITY, log(GM_SMALL_COMPLEMENT))
                       : gm_draw_true_log(ir, &drawn, &step->loop, edge);
            const struct gm_update first =
                update_of(&update,
                          is_put_aside ? hidden_like(ir, variable,
                                                     gm_format(ir->arena, "next %s", logs->name))
                                       : logs,
                          gm_else(ir, true_log, gm_real(ir, 0)));
            GM_PUSH(ir->arena, &step->updates, first);
            if (!copied)
                update.value = gm_else(ir, gm_value_of_true_log(ir, true_log, edge), update.value);
            if (is_put_aside)
                GM_PUSH(ir->arena, &after,
                        update_of(&update, logs, gm_place_load(ir, &first.target)));
        }
    }
    GM_PUSH(ir->arena, &step->updates, update);
    for (size_t u = 0; u < after.count; u++)
        GM_PUSH(ir->arena, &step->updates, after.items[u]);
}

const struct gm_steps *gm_with_true_logs(struct gm_true_logs *logs, const struct gm_steps *steps)
{
    struct gm_ir *ir = logs->rewriter.ir;
    if (!logs->variables.count)
        return steps;
    for (size_t s = 0; s < steps->count; s++)
        for (size_t u = 0; u < steps->items[s].updates.count; u++)
            gm_read_true_logs(logs, steps->items[s].updates.items[u].value);
    keep_logs_for_points(logs);
    struct gm_steps *result = GM_NEW(ir->arena, struct gm_steps, 1);
    for (const struct gm_step *old = steps->items; old && old < steps->items + steps->count;
         old++) {
        struct gm_step step = {old->loop, .in_order = old->in_order};
        for (size_t u = 0; u < old->updates.count; u++)
            add_update(logs, old->updates.items[u], &step);
        GM_PUSH(ir->arena, result, step);
    }
    return result;
}
