#include "family/true_logs.h"

#include "family/law_parts.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

/* Which log is kept: of a value near 0 or infinity, or of 1 minus a value near 1. */
enum edge { LOG_OF_VALUE, LOG_OF_COMPLEMENT, EDGES };

/* Drawing true logs */

/* The values that count as near each end. */
static const struct gm_range near[] = {[GM_AT_ZERO] = {0, GM_NEAR_ZERO},
                                       [GM_AT_ONE] = {1 - GM_NEAR_ONE, 1},
                                       [GM_AT_INFINITY] = {1 / GM_NEAR_ZERO, INFINITY}};

/* From these powers up, a draw comes that near with a chance under 1e-12 or so. */
static const double safe_power[] = {[GM_AT_ZERO] = 0.1, [GM_AT_ONE] = 1, [GM_AT_INFINITY] = 0.1};

/* A gm_power as expressions. `power` is NaN in a branch of the law that has none. */
struct power {
    const struct gm_expr *power, *other; /* both NULL if no branch has one */
};

/* The power where `x` is from `lo` to `hi`, and else none. */
static struct power if_between(struct gm_ir *ir, double lo, const struct gm_expr *x, double hi,
                               struct power power)
{
    if (power.power)
        power.power = gm_select(ir, gm_is_between(ir, lo, x, hi), power.power, gm_real(ir, NAN));
    return power.power && power.power->op == GM_CONSTANT && power.power->may_fail
               ? (struct power){0}
               : power;
}

static struct power family_power(struct gm_ir *ir, const struct gm_law *law, enum gm_end end,
                                 const struct gm_expr *position)
{
    const struct gm_power *power = &law->spelling.family->powers[end];
    const struct gm_expr *param = law->params[power->param];
    if (power->factor == 0 || param->lo * power->factor >= safe_power[end])
        return (struct power){0};
    if (law->rank)
        return (struct power){gm_substitute(ir, param->args[0], param->loop, &position),
                              gm_real(ir, 1)};
    return (struct power){gm_mul(ir, param, gm_real(ir, power->factor)), law->params[power->other]};
}

static struct power either_power(struct gm_ir *ir, const struct gm_expr *condition, struct power a,
                                 struct power b)
{
    const struct gm_expr *none = gm_real(ir, NAN);
    if (!a.power && !b.power)
        return a;
    return (struct power){
        gm_select(ir, condition, a.power ? a.power : none, b.power ? b.power : none),
        a.power && b.power ? gm_select(ir, condition, a.other, b.other)
        : a.power          ? a.other
                           : b.other};
}

/* `position` is that of the element, if the law is of a vector. */
static struct power power_of(struct gm_ir *ir, const struct gm_law *law, enum gm_end end,
                             const struct gm_expr *position)
{
    if (law->kind == GM_LAW_FAMILY)
        return family_power(ir, law, end, position);
    if (law->kind == GM_LAW_DENSITY)
        return (struct power){0};
    const struct power power = power_of(ir, law->inner, end, position);
    if (law->kind == GM_LAW_CHOICE)
        return either_power(ir, law->condition, power, power_of(ir, law->other, end, position));
    if (law->kind == GM_LAW_TRUNCATED) {
        /* The range must hold all that is near the end. */
        return if_between(ir, -INFINITY, law->lo, near[end].lo,
                          if_between(ir, near[end].hi, law->hi, INFINITY, power));
    }
    /* 1 - x changes the ends over, and a scale leaves 0 and infinity where they are. */
    if (gm_equals(law->shift, 1) && gm_equals(law->scale, -1) && end == GM_AT_ONE)
        return power_of(ir, law->inner, GM_AT_ZERO, position);
    return end != GM_AT_ONE && gm_equals(law->shift, 0)
               ? if_between(ir, 0x1p-100, law->scale, 0x1p100, power)
               : (struct power){0};
}

/* An element of a vector is near 1 where all the others are near 0. */
static bool has_share_near_one(const struct gm_law *law)
{
    if (law->kind == GM_LAW_CHOICE)
        return has_share_near_one(law->inner) || has_share_near_one(law->other);
    const struct gm_power *power = &law->spelling.family->powers[GM_AT_ZERO];
    return power->factor != 0 && law->dimension > 1 &&
           law->params[power->param]->lo * power->factor * (double)(law->dimension - 1) <
               safe_power[GM_AT_ONE];
}

/* Whether a draw from `law` may need a true log. */
static bool reaches_edge(struct gm_ir *ir, const struct gm_law *law, enum edge edge)
{
    if (law->is_int || law->kind == GM_LAW_DENSITY)
        return false;
    if (law->rank && edge == LOG_OF_COMPLEMENT)
        return has_share_near_one(law);
    const struct gm_expr *any =
        gm_index_value(ir, gm_index_new(ir, "k", 1, (double)law->dimension));
    law = gm_law_merged(ir, law);
    if (edge == LOG_OF_COMPLEMENT)
        return power_of(ir, law, GM_AT_ONE, any).power;
    return power_of(ir, law, GM_AT_ZERO, any).power || power_of(ir, law, GM_AT_INFINITY, any).power;
}

/* These two are called functions, since a call is skipped where an argument is NaN. */

/* Its arguments are the value, the power and the other parameter. */
static double draw_true_log(const struct gm_function *self, const struct gm_lane *lane,
                            const double *args)
{
    (void)self;
    const bool is_near_one = args[0] > 0.5 && args[0] < 2;
    if (is_near_one ? args[2] > 0x1p30 : fabs(log2(args[2])) > 700)
        return NAN;
    const double beyond = fmin(gm_draw_unit_exponential(lane->stream) / args[1], 1e300);
    return (args[0] < 2 ? 1 : -1) * (log(is_near_one ? GM_NEAR_ONE : GM_NEAR_ZERO) - beyond);
}

/* The nearest double that a true log allows. Its arguments are the log and the edge. */
static double nearest_value(const struct gm_function *self, const struct gm_lane *lane,
                            const double *args)
{
    (void)self;
    (void)lane;
    return args[1] == LOG_OF_COMPLEMENT
               ? fmin(-expm1(args[0]), GM_BELOW_ONE)
               : gm_range_clamp((struct gm_range){DBL_MIN, DBL_MAX}, exp(args[0]));
}

static const struct gm_function draw_function = {
    .name = "true log", .is_random = true, .apply = draw_true_log};
static const struct gm_function value_function = {.name = "value of a true log",
                                                  .apply = nearest_value};

/* The true log for `update->value`, which is drawn at each point of `loop`; NaN where the value
 * itself is accurate enough. Not for the complement of a vector's elements. */
static const struct gm_expr *true_log_of(struct gm_ir *ir, const struct gm_update *update,
                                         const struct gm_loop *loop, enum edge edge)
{
    const struct gm_law *law = gm_law_merged(ir, update->law);
    const struct gm_loop each = gm_loop_join(loop, &update->target.slice);
    const struct gm_expr *result = NULL;
    for (enum gm_end end = GM_AT_ZERO; end <= GM_AT_INFINITY; end++) {
        const struct power power =
            power_of(ir, law, end, gm_loop_position(ir, &update->target.slice));
        if ((end == GM_AT_ONE) != (edge == LOG_OF_COMPLEMENT) || !power.power)
            continue;
        const struct gm_expr *args[] = {gm_ticket(ir, &each),
                                        gm_within(ir, update->value, near[end].lo, near[end].hi),
                                        power.power, power.other};
        const struct gm_expr *drawn = gm_apply(ir, &draw_function, GM_COUNT(args), args);
        result = result ? gm_else(ir, result, drawn) : drawn;
    }
    /* As a row, it is drawn once for all the updates that go through the slice. */
    const struct gm_loop *slice = &update->target.slice, fresh = gm_loop_copy(ir, slice);
    return slice->count ? gm_pick(ir, gm_rename_bound(ir, gm_row(ir, slice, result), &fresh),
                                  gm_loop_position(ir, slice))
                        : result;
}

/* The variables that have true logs */

/* Below this, a number may come from draws that underflowed and were clamped above 0. */
static const double tiny = 0x1p-800;
/* Below this, it may come from 1 - x for an x near 1, which has lost its digits. */
static const double small = 0x1p-30;

struct logged_variable {
    bool reaches[EDGES], is_read[EDGES];
    bool is_share, is_vector; /* it is a share of 1; it is drawn as a vector of such */
    struct gm_array *logs[EDGES];
    const struct gm_array *of; /* if this array is itself a true log, of which */
    enum edge edge;
    const struct gm_array *rewritten; /* if it is a let, the one that reads true logs */
};

struct gm_true_logs {
    struct gm_rewriter rewriter;
    struct gm_set variables; /* that reach an edge */
    struct GM_LIST(struct logged_variable *) by_id;
    struct gm_map sizes, positive_sizes; /* see log_size() */
};

static struct logged_variable *entry_of(struct gm_true_logs *self, const struct gm_array *array)
{
    struct gm_arena *arena = self->rewriter.ir->arena;
    while (self->by_id.count <= array->id)
        GM_PUSH(arena, &self->by_id, NULL);
    if (!self->by_id.items[array->id])
        self->by_id.items[array->id] = GM_NEW(arena, struct logged_variable, 1);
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

static const struct gm_array *logs_of(struct gm_true_logs *self, const struct gm_array *variable,
                                      enum edge edge)
{
    struct gm_ir *ir = self->rewriter.ir;
    struct logged_variable *entry = entry_of(self, variable);
    if (!entry->logs[edge]) {
        entry->logs[edge] = hidden_like(
            ir, variable,
            gm_format(ir->arena, edge == LOG_OF_VALUE ? "log %s" : "log 1 - %s", variable->name));
        entry_of(self, entry->logs[edge])->of = variable;
        entry_of(self, entry->logs[edge])->edge = edge;
    }
    return entry->logs[edge];
}

/* Rewriting expressions to read true logs */

/* `e` without the checks and the lets that only pass a value on. */
static const struct gm_expr *bare(struct gm_ir *ir, const struct gm_expr *e)
{
    for (;;) {
        if (e->op == GM_WITHIN || e->op == GM_REQUIRE)
            e = e->args[e->op == GM_REQUIRE];
        else if (e->op == GM_LOAD && e->array->kind == GM_LET)
            e = gm_expand(ir, e);
        else
            return e;
    }
}

/* The true log of a variable's element, or of its complement; NULL if `e` is no such element. */
static const struct gm_expr *log_of_element(struct gm_true_logs *self, const struct gm_expr *e,
                                            enum edge edge)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *load = gm_sets_meet(e->variables, self->variables) ? bare(ir, e) : e;
    if (load->op != GM_LOAD || load->array->kind != GM_VARIABLE ||
        !entry_of(self, load->array)->reaches[edge])
        return NULL;
    load = gm_rewrite(&self->rewriter, load);
    const struct gm_expr *kept = gm_load(ir, logs_of(self, load->array, edge), load->args);
    e = gm_rewrite(&self->rewriter, e);
    return gm_select(ir, kept, kept, edge == LOG_OF_VALUE ? gm_log_of(ir, e) : gm_log1m_of(ir, e));
}

static const struct gm_expr *log_of_complement(struct gm_true_logs *self,
                                               const struct gm_expr *negated)
{
    const bool is_negated = negated->op == GM_MUL && gm_equals(negated->args[1], -1);
    return is_negated ? log_of_element(self, negated->args[0], LOG_OF_COMPLEMENT) : NULL;
}

static const struct gm_expr *log_size(struct gm_true_logs *self, const struct gm_expr *e,
                                      bool only_positive);

/* As log_size(), but a part with no true log in it gets a plain log. */
static const struct gm_expr *log_of_part(struct gm_true_logs *self, const struct gm_expr *e,
                                         bool only_positive)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *size = log_size(self, e, only_positive);
    if (size || (only_positive && !(e->lo >= 0)))
        return size;
    return gm_log_of(ir, gm_unary(ir, GM_ABS, gm_rewrite(&self->rewriter, e)));
}

/* The logs of the arguments from `first` up to `end`. False unless one holds a true log. */
static bool logs_of_args(struct gm_true_logs *self, const struct gm_expr *e, int first, int end,
                         bool only_positive, const struct gm_expr **args)
{
    bool has_one = false;
    for (int i = first; i < end; i++)
        has_one |= log_size(self, e->args[i], only_positive) != NULL;
    for (int i = 0; has_one && i < e->arg_count; i++) {
        args[i] = i >= first && i < end ? log_of_part(self, e->args[i], only_positive)
                                        : gm_rewrite(&self->rewriter, e->args[i]);
        has_one = args[i] != NULL;
    }
    return has_one;
}

static const struct gm_expr *log_of_sum(struct gm_true_logs *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *args[3];
    if (e->op == GM_SUM)
        return logs_of_args(self, e, 0, 1, true, args)
                   ? gm_log_sum_exp(ir, e->loop->index[0], args[1], args[2], args[0])
                   : NULL;
    if (gm_equals(e->args[e->op == GM_ADD], 1))
        return e->op == GM_ADD ? log_of_complement(self, e->args[0])
                               : log_of_element(self, e->args[1], LOG_OF_COMPLEMENT);
    /* A term that is far from 0 leaves nothing to gain. */
    if (e->op == GM_SUB || e->lo > 0 || !logs_of_args(self, e, 0, 2, true, args))
        return NULL;
    const struct gm_expr *larger =
        gm_clamp(ir, gm_binary(ir, GM_MAX, args[0], args[1]), -DBL_MAX, INFINITY);
    return gm_add(
        ir, larger,
        gm_unary(ir, GM_LOG1P_EXP, gm_sub(ir, gm_binary(ir, GM_MIN, args[0], args[1]), larger)));
}

static const struct gm_expr *find_log_size(struct gm_true_logs *self, const struct gm_expr *e,
                                           bool only_positive)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr **args = GM_NEW(ir->arena, const struct gm_expr *, (size_t)e->arg_count);
    switch (e->op) {
    case GM_LOAD:
        return e->array->kind == GM_LET ? log_size(self, gm_expand(ir, e), only_positive)
                                        : log_of_element(self, e, LOG_OF_VALUE);
    case GM_WITHIN:
        return log_size(self, e->args[0], only_positive)
                   ? gm_require(ir,
                                gm_not(ir, gm_unary(ir, GM_FAILS, gm_rewrite(&self->rewriter, e))),
                                log_size(self, e->args[0], only_positive),
                                "a parameter is outside its range")
                   : NULL;
    case GM_MUL:
    case GM_DIV:
        return logs_of_args(self, e, 0, 2, only_positive, args)
                   ? gm_binary(ir, e->op == GM_MUL ? GM_ADD : GM_SUB, args[0], args[1])
                   : NULL;
    case GM_SQRT:
    case GM_POW:
        if (!logs_of_args(self, e, 0, 1, true, args))
            return NULL;
        return gm_mul(ir, args[0], e->op == GM_POW ? args[1] : gm_real(ir, 0.5));
    case GM_ADD:
    case GM_SUB:
    case GM_SUM:
        return log_of_sum(self, e);
    case GM_PRODUCT:
        return logs_of_args(self, e, 0, 1, only_positive, args)
                   ? gm_reduce_between(ir, GM_SUM, e->loop->index[0], args[1], args[2], args[0])
                   : NULL;
    case GM_MIN:
    case GM_MAX:
    case GM_LEAST:
    case GM_GREATEST:
        return logs_of_args(self, e, 0, e->loop ? 1 : 2, true, args) ? gm_remake(ir, e, args)
                                                                     : NULL;
    case GM_SELECT:
    case GM_REQUIRE:
        return logs_of_args(self, e, 1, e->arg_count, only_positive, args) ? gm_remake(ir, e, args)
                                                                           : NULL;
    case GM_PICK:
    case GM_ROW:
    case GM_JOIN:
        for (int i = 0; e->op == GM_JOIN && i < e->arg_count; i++)
            if (gm_is_row(e->args[i]))
                return NULL;
        return logs_of_args(self, e, 0, e->op == GM_JOIN ? e->arg_count : 1, only_positive, args)
                   ? gm_remake(ir, e, args)
                   : NULL;
    default:
        return NULL;
    }
}

/* log |e|, made from true logs; NULL if it would hold none. With `only_positive`, also
 * NULL unless `e` is sure to be 0 or more. */
static const struct gm_expr *log_size(struct gm_true_logs *self, const struct gm_expr *e,
                                      bool only_positive)
{
    struct gm_ir *ir = self->rewriter.ir;
    if (e->is_int || gm_is_draw(e) || !gm_sets_meet(e->variables, self->variables))
        return NULL;
    struct gm_map *known = only_positive ? &self->positive_sizes : &self->sizes;
    const struct gm_expr *size = gm_map_get(known, e);
    if (!size) {
        size = find_log_size(self, e, only_positive);
        gm_map_put(ir->arena, known, e, size ? size : e);
    }
    return size == e ? NULL : size;
}

static const struct gm_expr *is_below(struct gm_ir *ir, const struct gm_expr *x, double limit)
{
    return gm_binary(ir, GM_LT, x, gm_real(ir, limit));
}

static const struct gm_expr *logarithm(struct gm_true_logs *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *x = e->args[0], *size = log_size(self, x, true);
    if (size)
        return size;
    size = log_size(self, x, false);
    return size ? gm_select(ir, is_below(ir, gm_rewrite(&self->rewriter, x), 0),
                            gm_rewrite_args(&self->rewriter, e), size)
                : NULL;
}

static const struct gm_expr *log_odds(struct gm_true_logs *self, const struct gm_expr *x)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *of_value = log_size(self, x, true),
                         *plain = gm_rewrite(&self->rewriter, x);
    const struct gm_expr *of_rest = log_of_element(self, x, LOG_OF_COMPLEMENT);
    if (!of_value && !of_rest)
        return NULL;
    return gm_sub(ir, of_value ? of_value : gm_log_of(ir, plain),
                  of_rest ? of_rest : gm_log1m_of(ir, plain));
}

/* A quotient, a power or a comparison uses the logs where its arguments have lost their digits. */
static const struct gm_expr *by_logs(struct gm_true_logs *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const bool is_power = e->op == GM_POW;
    if (!log_size(self, e->args[0], true) ||
        (is_power ? e->args[1]->lo >= 1 : !log_size(self, e->args[1], true)))
        return NULL;
    const struct gm_expr *a = gm_rewrite(&self->rewriter, e->args[0]),
                         *b = gm_rewrite(&self->rewriter, e->args[1]);
    const struct gm_expr *logged = e->is_int
                                       ? gm_written_op(ir, e->op, log_size(self, e->args[0], true),
                                                       log_size(self, e->args[1], true))
                                       : gm_unary(ir, GM_EXP, log_size(self, e, true));
    const struct gm_expr *size = is_power ? a : e->is_int ? gm_binary(ir, GM_MAX, a, b) : b;
    return gm_select(ir, is_below(ir, size, is_power ? small : tiny), logged,
                     gm_rewrite_args(&self->rewriter, e));
}

/* A choice goes by log weights if its weights may all underflow, which shares of 1 cannot. */
static const struct gm_expr *choice(struct gm_true_logs *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_set read = e->args[1]->variables;
    if (read.count != 1 || entry_of(self, ir->arrays.items[read.id[0]])->is_share ||
        !log_size(self, e->args[1], true))
        return NULL;
    struct gm_expr by_log_weights = *e;
    by_log_weights.op = GM_CHOOSE_LOG;
    return gm_remake(
        ir, &by_log_weights,
        (const struct gm_expr *[]){e->args[0], log_size(self, e->args[1], true), e->args[2]});
}

static const struct gm_expr *let_element(struct gm_true_logs *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_array *let = e->array;
    struct logged_variable *entry = entry_of(self, let);
    if (!entry->rewritten) {
        const struct gm_expr *body = gm_rewrite(&self->rewriter, let->body);
        entry->rewritten = body == let->body ? let : gm_let_like(ir, let, body);
    }
    const struct gm_expr *index[GM_MAX_RANK];
    for (int d = 0; d < let->rank; d++)
        index[d] = gm_rewrite(&self->rewriter, e->args[d]);
    return gm_load(ir, entry->rewritten, index);
}

static const struct gm_expr *read_rule(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_true_logs *self = (struct gm_true_logs *)rewriter;
    if (!gm_sets_meet(e->variables, self->variables))
        return e;
    const struct gm_expr *better = NULL;
    switch (e->op) {
    case GM_LOAD:
        better = e->array->body ? let_element(self, e) : NULL;
        break;
    case GM_LOG:
        better = logarithm(self, e);
        break;
    case GM_LOG1P:
        better = log_of_complement(self, e->args[0]);
        break;
    case GM_LOGIT:
        better = log_odds(self, e->args[0]);
        break;
    case GM_DIV:
    case GM_POW:
    case GM_EQ:
    case GM_NE:
    case GM_LT:
    case GM_LE:
        better = by_logs(self, e);
        break;
    case GM_CHOOSE:
        better = choice(self, e);
        break;
    default:
        break;
    }
    return better ? better : gm_rewrite_args(rewriter, e);
}

struct gm_true_logs *gm_true_logs_new(struct gm_ir *ir)
{
    struct gm_true_logs *self = GM_NEW(ir->arena, struct gm_true_logs, 1);
    self->rewriter = (struct gm_rewriter){.ir = ir, .rule = read_rule};
    return self;
}

void gm_true_logs_add_draw(struct gm_true_logs *logs, const struct gm_array *variable,
                           const struct gm_law *law)
{
    struct gm_ir *ir = logs->rewriter.ir;
    for (enum edge edge = 0; edge < EDGES; edge++) {
        if (!reaches_edge(ir, law, edge))
            continue;
        struct logged_variable *entry = entry_of(logs, variable);
        entry->reaches[edge] = true;
        entry->is_vector |= law->rank > 0;
        entry->is_share |= law->rank > 0 || edge == LOG_OF_COMPLEMENT;
        logs->variables =
            gm_set_union(ir->arena, logs->variables, gm_set_of(ir->arena, variable->id));
    }
}

const struct gm_expr *gm_read_true_logs(struct gm_true_logs *logs, const struct gm_expr *e)
{
    const struct gm_expr *result = gm_rewrite(&logs->rewriter, e);
    for (uint32_t i = 0; result != e && i < result->variables.count; i++) {
        const struct logged_variable *read =
            entry_of(logs, logs->rewriter.ir->arrays.items[result->variables.id[i]]);
        if (read->of)
            entry_of(logs, read->of)->is_read[read->edge] = true;
    }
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
        gm_only_if(ir, is_below(ir, other, 0.5), log_of_part(self, other, false));
    return gm_select(
        ir, is_below(ir, own, 1 - small), gm_real(ir, 0),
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
    struct logged_variable *entry = entry_of(self, variable);
    const bool is_vector = update.law && update.law->rank == 1 && !update.law->is_int;
    struct gm_update drawn = update;
    drawn.value = update.value = gm_rewrite(&self->rewriter, update.value);
    drawn.law = update.law ? gm_law_rewrite(&self->rewriter, update.law) : NULL;
    struct gm_updates after = {0};
    for (enum edge edge = 0; edge < EDGES; edge++) {
        const bool is_needed_for_others = edge == LOG_OF_VALUE && entry->reaches[edge] &&
                                          entry->is_read[LOG_OF_COMPLEMENT] && entry->is_vector;
        if (!entry->is_read[edge] && !is_needed_for_others)
            continue;
        const struct gm_array *logs = logs_of(self, variable, edge);
        /* Rewriting may have shown that the parameters keep the draw off the edge after all. */
        if (!update.law || !reaches_edge(ir, update.law, edge) ||
            !reaches_edge(ir, drawn.law, edge)) {
            GM_PUSH(ir->arena, &after, update_of(&update, logs, gm_real(ir, 0)));
        } else if (is_vector && edge == LOG_OF_COMPLEMENT) {
            GM_PUSH(ir->arena, &after,
                    update_of(&update, logs, log_of_others(self, &update.target)));
        } else {
            const bool is_put_aside = gm_set_has(drawn.value->variables, logs->id);
            const struct gm_expr *true_log = true_log_of(ir, &drawn, &step->loop, edge);
            const struct gm_update first =
                update_of(&update,
                          is_put_aside ? hidden_like(ir, variable,
                                                     gm_format(ir->arena, "next %s", logs->name))
                                       : logs,
                          gm_else(ir, true_log, gm_real(ir, 0)));
            GM_PUSH(ir->arena, &step->updates, first);
            const struct gm_expr *args[] = {true_log, gm_int(ir, edge)};
            update.value =
                gm_else(ir, gm_apply(ir, &value_function, GM_COUNT(args), args), update.value);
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
    struct gm_steps *result = GM_NEW(ir->arena, struct gm_steps, 1);
    for (const struct gm_step *old = steps->items; old < steps->items + steps->count; old++) {
        struct gm_step step = {old->loop, .in_order = old->in_order};
        for (size_t u = 0; u < old->updates.count; u++)
            add_update(logs, old->updates.items[u], &step);
        GM_PUSH(ir->arena, result, step);
    }
    return result;
}
