#include "family/true_logs.h"

#include "family/edges.h"
#include "family/quantile.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The variables that have true logs */

/* Below this, a number may come from draws that underflowed and were clamped above 0. */
static const double tiny = 0x1p-800;
/* Below this, it may come from 1 - x for an x near 1, which has lost its digits. */
static const double small = 0x1p-30;

struct logged_variable {
    bool reaches[GM_EDGES], is_read[GM_EDGES];
    bool is_share, is_vector; /* it is a share of 1; it is drawn as a vector of such */
    bool is_signed;           /* some conditional may make an element negative */
    struct gm_array *logs[GM_EDGES];
    const struct gm_array *of; /* if this array is itself a true log, of which */
    enum gm_edge edge;
    const struct gm_array *rewritten; /* if it is a let, the one that reads true logs */
};

struct gm_true_logs {
    struct gm_rewriter rewriter;
    struct gm_rewriter spanless; /* makes what is written alike in two places compare equal */
    struct gm_variable_draws draws;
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
                                      enum gm_edge edge)
{
    struct gm_ir *ir = self->rewriter.ir;
    struct logged_variable *entry = entry_of(self, variable);
    if (!entry->logs[edge]) {
        entry->logs[edge] =
            hidden_like(ir, variable,
                        gm_format(ir->arena, edge == GM_LOG_OF_VALUE ? "log %s" : "log 1 - %s",
                                  variable->name));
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
                                            enum gm_edge edge, bool only_positive)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *load = gm_sets_meet(e->variables, self->variables) ? bare(ir, e) : e;
    if (load->op != GM_LOAD || load->array->kind != GM_VARIABLE ||
        !entry_of(self, load->array)->reaches[edge])
        return NULL;
    const bool is_signed = entry_of(self, load->array)->is_signed;
    if (is_signed && only_positive)
        return NULL;
    load = gm_rewrite(&self->rewriter, load);
    const struct gm_expr *kept = gm_load(ir, logs_of(self, load->array, edge), load->args);
    e = gm_rewrite(&self->rewriter, e);
    if (is_signed)
        return gm_select(
            ir, kept, kept,
            gm_log_of(ir, gm_unary(ir, GM_ABS, edge == GM_LOG_OF_VALUE ? e : gm_plus(ir, e, -1))));
    return gm_select(ir, kept, kept,
                     edge == GM_LOG_OF_VALUE ? gm_log_of(ir, e) : gm_log1m_of(ir, e));
}

/* log |1 - x|, where x is an element, or the least or greatest of some. */
static const struct gm_expr *log_of_complement(struct gm_true_logs *self, const struct gm_expr *x,
                                               bool only_positive)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *e = gm_sets_meet(x->variables, self->variables) ? bare(ir, x) : x;
    const bool is_pair = e->op == GM_MIN || e->op == GM_MAX;
    if (!is_pair && e->op != GM_LEAST && e->op != GM_GREATEST)
        return log_of_element(self, x, GM_LOG_OF_COMPLEMENT, only_positive);
    const struct gm_expr *a = log_of_complement(self, e->args[0], true);
    const struct gm_expr *b = is_pair ? log_of_complement(self, e->args[1], true) : a;
    if (!a || !b)
        return NULL;
    return is_pair ? gm_binary(ir, e->op == GM_MIN ? GM_MAX : GM_MIN, a, b)
                   : gm_reduce_between(ir, e->op == GM_LEAST ? GM_GREATEST : GM_LEAST,
                                       e->loop->index[0], e->args[1], e->args[2], a);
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

/* Of 1 - x, or of a - a * x. */
static const struct gm_expr *log_of_difference(struct gm_true_logs *self, const struct gm_expr *a,
                                               const struct gm_expr *b, bool only_positive)
{
    struct gm_ir *ir = self->rewriter.ir;
    if (gm_equals(a, 1))
        return log_of_complement(self, b, only_positive);
    for (int side = 0; b->op == GM_MUL && side < 2; side++) {
        if (gm_rewrite(&self->spanless, a) != gm_rewrite(&self->spanless, b->args[side]))
            continue;
        const struct gm_expr *rest = log_of_complement(self, b->args[!side], only_positive);
        const struct gm_expr *factor = rest ? log_of_part(self, a, only_positive) : NULL;
        if (factor)
            return gm_add(ir, factor, rest);
    }
    return NULL;
}

static const struct gm_expr *log_of_sum(struct gm_true_logs *self, const struct gm_expr *e,
                                        bool only_positive)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *args[3] = {0};
    if (e->op == GM_SUM)
        return logs_of_args(self, e, 0, 1, true, args)
                   ? gm_log_sum_exp(ir, e->loop->index[0], args[1], args[2], args[0])
                   : NULL;
    if (e->op == GM_SUB || gm_unnegated(e->args[0]))
        return e->op == GM_SUB
                   ? log_of_difference(self, e->args[0], e->args[1], only_positive)
                   : log_of_difference(self, e->args[1], gm_unnegated(e->args[0]), only_positive);
    /* A term that is far from 0 leaves nothing to gain. */
    if (e->lo > 0 || !logs_of_args(self, e, 0, 2, true, args))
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
                                        : log_of_element(self, e, GM_LOG_OF_VALUE, only_positive);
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
        if (e->op == GM_SQRT)
            return gm_mul(ir, args[0], gm_real(ir, 0.5));
        /* Even 0^0 is 1. */
        return gm_select(ir, args[1], gm_mul(ir, args[0], args[1]), gm_real(ir, 0));
    case GM_ADD:
    case GM_SUB:
    case GM_SUM:
        return log_of_sum(self, e, only_positive);
    case GM_EXP:
        args[0] = gm_rewrite(&self->rewriter, e->args[0]);
        return args[0] == e->args[0] ? NULL : args[0];
    case GM_ABS:
        return log_size(self, e->args[0], false);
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
    const struct gm_expr *of_rest = log_of_complement(self, x, true);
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
    /* A start may be negative, though no draw is. */
    const struct gm_expr *plain = gm_rewrite_args(&self->rewriter, e);
    return gm_select(ir, is_below(ir, size, is_power ? small : tiny), gm_else(ir, logged, plain),
                     plain);
}

/* Near 0, the gamma function is 1 / x. */
static const struct gm_expr *log_gamma(struct gm_true_logs *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *size = log_size(self, e->args[0], true);
    return size ? gm_select(ir, is_below(ir, size, log(DBL_EPSILON)), gm_negate(ir, size),
                            gm_rewrite_args(&self->rewriter, e))
                : NULL;
}

/* Scalar code sees only the double. But near 0 a density or a probability is a power of its
 * argument, so its log is carried on along a straight line to the true log. */
static const struct gm_expr *extrapolated(struct gm_true_logs *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *plain = gm_rewrite_args(&self->rewriter, e), *result = plain;
    for (int i = 0; i < e->arg_count && plain->op == e->op && !gm_is_draw(e); i++) {
        const struct gm_expr *size = log_size(self, e->args[i], false), *x = plain->args[i];
        if (!size)
            continue;
        x = gm_clamp(ir, gm_within(ir, x, 0, small), 0x1p-1000, small);
        const struct gm_expr *beyond = gm_sub(ir, size, gm_log_of(ir, x)), *at[2];
        x = gm_select(ir, gm_is_between(ir, 1e-9, gm_unary(ir, GM_ABS, beyond), DBL_MAX), x,
                      gm_real(ir, NAN));
        for (int k = 0; k < 2; k++) {
            const struct gm_expr *args[GM_MAX_FUNCTION_ARGS];
            memcpy(args, plain->args, (size_t)e->arg_count * sizeof *args);
            args[i] = gm_mul(ir, x, gm_real(ir, 1 + k));
            at[k] = gm_remake(ir, plain, args);
        }
        const struct gm_expr *slope = gm_mul(ir, gm_sub(ir, at[1], at[0]), gm_real(ir, M_LOG2E));
        result = gm_else(ir, gm_add(ir, at[0], gm_mul(ir, slope, beyond)), result);
    }
    return result;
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
        better = gm_unnegated(e->args[0]) ? log_of_complement(self, gm_unnegated(e->args[0]), true)
                                          : NULL;
        break;
    case GM_LGAMMA:
        better = log_gamma(self, e);
        break;
    case GM_LBETA:
    case GM_APPLY:
        better = gm_is_quantile_call(e) ? NULL : extrapolated(self, e);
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

/* If the law is point(x), the true log of x or of its complement; else NULL. */
static const struct gm_expr *log_of_point(struct gm_true_logs *self, const struct gm_law *law,
                                          enum gm_edge edge)
{
    if (!law || law->kind != GM_LAW_FAMILY || !law->spelling.family->is_point)
        return NULL;
    return (edge == GM_LOG_OF_VALUE ? log_size : log_of_complement)(self, law->params[0], false);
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
           (family->is_point && (law->params[0]->lo >= 0 || log_size(self, law->params[0], true)));
}

/* Notes what one draw shows of its variable, and says whether any of that was new. */
static bool learn(struct gm_true_logs *self, const struct gm_variable_draw *draw, bool of_sign)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_law *law = draw->law;
    struct logged_variable *entry = entry_of(self, draw->variable);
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
    self->rewriter = (struct gm_rewriter){.ir = ir, .rule = read_rule};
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
        const struct logged_variable *read =
            entry_of(self, self->rewriter.ir->arrays.items[e->variables.id[i]]);
        if (!read->of)
            continue;
        is_new |= !entry_of(self, read->of)->is_read[read->edge];
        entry_of(self, read->of)->is_read[read->edge] = true;
    }
    return is_new;
}

static void keep_logs_for_points(struct gm_true_logs *self)
{
    for (bool is_new = true; is_new;) {
        is_new = false;
        for (size_t i = 0; i < self->draws.count; i++)
            for (enum gm_edge edge = 0; edge < GM_EDGES; edge++)
                if (entry_of(self, self->draws.items[i].variable)->is_read[edge])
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
    for (enum gm_edge edge = 0; edge < GM_EDGES; edge++) {
        const bool is_needed_for_others = edge == GM_LOG_OF_VALUE && entry->reaches[edge] &&
                                          entry->is_read[GM_LOG_OF_COMPLEMENT] && entry->is_vector;
        if (!entry->is_read[edge] && !is_needed_for_others)
            continue;
        const struct gm_array *logs = logs_of(self, variable, edge);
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
            const struct gm_expr *true_log = copied
                                                 ? gm_within(ir, copied, -INFINITY, log(small))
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
