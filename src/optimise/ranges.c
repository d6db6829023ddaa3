/* Each round starts from ranges that hold, so what it finds holds too. */
#include "optimise/ranges.h"

#include "family/form.h"

#include <glib.h>
#include <math.h>

enum { ROUNDS = 4, WIDEST_USEFUL_RANGE = 1 << 12 };

static const struct gm_range nothing = {INFINITY, -INFINITY}, anything = {-INFINITY, INFINITY};

struct narrowing {
    struct gm_rewriter rewriter;
    const struct gm_array **copies; /* by id; NULL where there is none */
    size_t count;
    bool is_shallow; /* it leaves lets and loops as they are */
};

static const struct gm_array *copy_of(const struct narrowing *self, const struct gm_array *array)
{
    return array->id < self->count && self->copies[array->id] ? self->copies[array->id] : array;
}

static const struct gm_array *with_range(struct gm_ir *ir, const struct gm_array *array,
                                         struct gm_range range)
{
    struct gm_array *copy = GM_COPY(ir->arena, struct gm_array, array, 1);
    copy->lo = fmax(array->lo, ceil(range.lo));
    copy->hi = fmin(array->hi, floor(range.hi));
    return copy->lo <= copy->hi ? copy : array;
}

static const struct gm_expr *read_copies(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct narrowing *self = (struct narrowing *)rewriter;
    const bool is_let = e->op == GM_LOAD && e->array->body;
    if (!e->variables.count || (self->is_shallow && (is_let || e->loop)))
        return e;
    e = gm_rewrite_args(rewriter, e);
    if (e->op != GM_LOAD)
        return e;
    if (is_let && !self->copies[e->array->id]) {
        const struct gm_expr *body = gm_rewrite_body(rewriter, e->array);
        self->copies[e->array->id] =
            body == e->array->body ? e->array : gm_let_like(rewriter->ir, e->array, body);
    }
    return gm_load(rewriter->ir, copy_of(self, e->array), e->args);
}

static struct gm_range range_of(const struct narrowing *self, const struct gm_expr *e)
{
    struct narrowing shallow = {
        {.ir = self->rewriter.ir, .rule = read_copies}, self->copies, self->count, true};
    e = gm_rewrite(&shallow.rewriter, e);
    gm_map_clear(shallow.rewriter.ir->arena, &shallow.rewriter.done);
    return (struct gm_range){e->lo, e->hi};
}

static struct gm_range hull(struct gm_range a, struct gm_range b)
{
    return (struct gm_range){fmin(a.lo, b.lo), fmax(a.hi, b.hi)};
}

/* Each end of a support rises or falls with each parameter, so it is extreme at a corner. */
static struct gm_range family_range(const struct narrowing *self, const struct gm_law *law)
{
    const struct gm_family *family = law->spelling.family;
    const int count = gm_param_count(law->spelling);
    struct gm_range params[GM_MAX_PARAMS], range = nothing;
    for (int p = 0; p < count; p++) {
        if (!family->support || law->spelling.params[p].rank || law->spelling.params[p].conversion)
            return anything;
        params[p] = range_of(self, law->params[p]);
    }
    for (unsigned corner = 0; corner < 1U << count; corner++) {
        double at[GM_MAX_PARAMS] = {0};
        for (int p = 0; p < count; p++)
            at[p] = gm_range_clamp(gm_domains[law->spelling.params[p].domain].range,
                                   corner >> p & 1 ? params[p].hi : params[p].lo);
        if (family->expand)
            family->expand(at);
        range = hull(range, family->support(at));
    }
    return range;
}

static struct gm_range law_range(struct narrowing *self, const struct gm_law *law);

/* A condition that holds a scalar variable against a constant narrows it in each branch. */
static struct gm_range branch_range(struct narrowing *self, const struct gm_expr *condition,
                                    bool truth, const struct gm_law *law)
{
    const bool is_order = condition->op == GM_LT || condition->op == GM_LE;
    const int side = is_order && condition->args[0]->op == GM_CONSTANT;
    const struct gm_expr *load = is_order ? condition->args[side] : condition;
    if (!is_order || load->op != GM_LOAD || load->array->kind != GM_VARIABLE || load->array->rank ||
        !load->is_int || condition->args[!side]->op != GM_CONSTANT)
        return law_range(self, law);
    const double end = condition->args[!side]->value;
    const bool is_strict = (condition->op == GM_LT) == truth;
    const struct gm_range range =
        (side == 0) == truth ? (struct gm_range){-INFINITY, is_strict ? ceil(end) - 1 : end}
                             : (struct gm_range){is_strict ? floor(end) + 1 : end, INFINITY};
    const struct gm_array *outer = self->copies[load->array->id];
    self->copies[load->array->id] =
        with_range(self->rewriter.ir, copy_of(self, load->array), range);
    const struct gm_range result = law_range(self, law);
    self->copies[load->array->id] = outer;
    return result;
}

static struct gm_range law_range(struct narrowing *self, const struct gm_law *law)
{
    if (law->kind == GM_LAW_FAMILY)
        return family_range(self, law);
    if (law->kind == GM_LAW_CHOICE)
        return hull(branch_range(self, law->condition, true, law->inner),
                    branch_range(self, law->condition, false, law->other));
    const struct gm_range inner = law->inner ? law_range(self, law->inner) : anything;
    if (law->kind == GM_LAW_DENSITY)
        return inner;
    if (law->kind == GM_LAW_TRUNCATED)
        return (struct gm_range){fmax(inner.lo, (law->lo ? range_of(self, law->lo) : anything).lo),
                                 fmin(inner.hi, (law->hi ? range_of(self, law->hi) : anything).hi)};
    const struct gm_range shift = law->shift ? range_of(self, law->shift) : (struct gm_range){0, 0};
    if (law->scale && (law->scale->op != GM_CONSTANT || law->scale->value == 0))
        return anything;
    const double scale = law->scale ? law->scale->value : 1;
    return (struct gm_range){shift.lo + fmin(scale * inner.lo, scale * inner.hi),
                             shift.hi + fmax(scale * inner.lo, scale * inner.hi)};
}

static bool is_open(const struct gm_array *array)
{
    return array->is_int && !array->has_nan && !gm_is_bounded_int(array);
}

static void note_stores(struct narrowing *self, const struct gm_steps *steps,
                        struct gm_range *ranges)
{
    for (size_t s = 0; s < steps->count; s++)
        for (size_t u = 0; u < steps->items[s].updates.count; u++) {
            const struct gm_update *update = &steps->items[s].updates.items[u];
            const uint32_t id = update->target.array->id;
            if (!is_open(update->target.array))
                continue;
            const bool is_plain_draw =
                update->law && !update->may_stay && !gm_law_is_move(update->law);
            const struct gm_range drawn = is_plain_draw ? law_range(self, update->law) : anything;
            ranges[id] = hull(ranges[id], (struct gm_range){fmax(drawn.lo, update->value->lo),
                                                            fmin(drawn.hi, update->value->hi)});
        }
}

static struct gm_step narrowed_step(struct narrowing *self, const struct gm_step *step)
{
    struct gm_arena *arena = self->rewriter.ir->arena;
    struct gm_step result = {step->loop, .in_order = step->in_order};
    for (size_t u = 0; u < step->updates.count; u++) {
        const struct gm_update *old = &step->updates.items[u];
        struct gm_update update = *old;
        update.target.array = copy_of(self, old->target.array);
        update.value = gm_rewrite(&self->rewriter, old->value);
        update.law = old->law ? gm_law_rewrite(&self->rewriter, old->law) : NULL;
        update.left_out = (struct gm_places){0};
        for (size_t p = 0; p < old->left_out.count; p++) {
            GM_PUSH(arena, &update.left_out, old->left_out.items[p]);
            update.left_out.items[p].array = copy_of(self, old->left_out.items[p].array);
        }
        GM_PUSH(arena, &result.updates, update);
    }
    return result;
}

static struct gm_step clamp_step(struct gm_ir *ir, const struct gm_array *copy)
{
    const struct gm_array *variable = ir->arrays.items[copy->id];
    const struct gm_place whole = gm_place_whole(ir, variable);
    struct gm_update update = {whole, gm_clamp(ir, gm_place_load(ir, &whole), copy->lo, copy->hi),
                               .span = variable->span};
    update.target.slice.count = 0;
    return (struct gm_step){
        whole.slice, {GM_COPY(ir->arena, struct gm_update, &update, 1), 1, 1}, false};
}

/* Whether any range has become narrower. */
static bool narrow_once(struct narrowing *self, const struct gm_steps *steps,
                        const struct gm_steps *const *others, size_t other_count)
{
    struct gm_ir *ir = self->rewriter.ir;
    g_autofree struct gm_range *ranges = g_new0(struct gm_range, self->count);
    for (size_t id = 0; id < self->count; id++)
        ranges[id] = nothing;
    for (size_t i = 0; i <= other_count; i++)
        note_stores(self, i < other_count ? others[i] : steps, ranges);
    bool has_narrowed = false;
    for (size_t id = 0; id < self->count; id++) {
        const struct gm_array *old = copy_of(self, ir->arrays.items[id]);
        const double width = ranges[id].hi - ranges[id].lo;
        if (width >= 0 && width < fmin(old->hi - old->lo, WIDEST_USEFUL_RANGE)) {
            self->copies[id] = with_range(ir, old, ranges[id]);
            has_narrowed = true;
        }
    }
    return has_narrowed;
}

/* Changes over each variable that has a copy, and that copy. */
static void exchange(const struct narrowing *self)
{
    struct gm_array **arrays = self->rewriter.ir->arrays.items;
    for (size_t id = 0; id < self->count; id++)
        if (self->copies[id] && arrays[id]->kind == GM_VARIABLE) {
            struct gm_array *listed = arrays[id];
            arrays[id] = (struct gm_array *)self->copies[id];
            self->copies[id] = listed;
        }
}

const struct gm_plan *gm_plan_with_ranges(struct gm_ir *ir, const struct gm_steps *steps,
                                          enum gm_plan_mode mode,
                                          const struct gm_steps *const *others, size_t other_count)
{
    g_autofree const struct gm_array **copies = g_new0(const struct gm_array *, ir->arrays.count);
    struct narrowing self = {{.ir = ir, .rule = read_copies}, copies, ir->arrays.count, false};
    for (int round = 0; round < ROUNDS && narrow_once(&self, steps, others, other_count);)
        round++;
    struct gm_steps *clamps = GM_NEW(ir->arena, struct gm_steps, 1),
                    *narrowed = GM_NEW(ir->arena, struct gm_steps, 1);
    for (size_t id = 0; id < self.count; id++)
        if (copies[id])
            GM_PUSH(ir->arena, clamps, clamp_step(ir, copies[id]));
    if (!clamps->count)
        return gm_plan_new(ir, steps, mode);
    for (size_t s = 0; s < steps->count; s++)
        GM_PUSH(ir->arena, narrowed, narrowed_step(&self, &steps->items[s]));
    /* The optimiser finds a variable by its id, and then knows it by its address. */
    exchange(&self);
    struct gm_plan *plan = GM_COPY(ir->arena, struct gm_plan, gm_plan_new(ir, narrowed, mode), 1);
    exchange(&self);
    struct gm_tasks refresh = gm_plan_new(ir, clamps, GM_PLAN_ONCE)->all;
    for (size_t t = 0; t < plan->refresh.count; t++)
        GM_PUSH(ir->arena, &refresh, plan->refresh.items[t]);
    plan->refresh = refresh;
    return plan;
}
