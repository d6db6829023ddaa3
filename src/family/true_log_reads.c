/* Rewrites expressions so that they read true logs. */
#include "family/quantile.h"
#include "family/true_log_parts.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Below this, a number may come from draws that underflowed and were clamped above 0. */
static const double tiny = 0x1p-800;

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
        !gm_logged(self, load->array)->reaches[edge])
        return NULL;
    const bool is_signed = gm_logged(self, load->array)->is_signed;
    if (is_signed && only_positive)
        return NULL;
    load = gm_rewrite(&self->rewriter, load);
    const struct gm_expr *kept = gm_load(ir, gm_hidden_logs(self, load->array, edge), load->args);
    e = gm_rewrite(&self->rewriter, e);
    if (is_signed)
        return gm_select(
            ir, kept, kept,
            gm_log_of(ir, gm_unary(ir, GM_ABS, edge == GM_LOG_OF_VALUE ? e : gm_plus(ir, e, -1))));
    return gm_select(ir, kept, kept,
                     edge == GM_LOG_OF_VALUE ? gm_log_of(ir, e) : gm_log1m_of(ir, e));
}

const struct gm_expr *gm_log_of_complement(struct gm_true_logs *self, const struct gm_expr *x,
                                           bool only_positive)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *e = gm_sets_meet(x->variables, self->variables) ? bare(ir, x) : x;
    const bool is_pair = e->op == GM_MIN || e->op == GM_MAX;
    if (!is_pair && e->op != GM_LEAST && e->op != GM_GREATEST)
        return log_of_element(self, x, GM_LOG_OF_COMPLEMENT, only_positive);
    const struct gm_expr *a = gm_log_of_complement(self, e->args[0], true);
    const struct gm_expr *b = is_pair ? gm_log_of_complement(self, e->args[1], true) : a;
    if (!a || !b)
        return NULL;
    return is_pair ? gm_binary(ir, e->op == GM_MIN ? GM_MAX : GM_MIN, a, b)
                   : gm_reduce_between(ir, e->op == GM_LEAST ? GM_GREATEST : GM_LEAST,
                                       e->loop->index[0], e->args[1], e->args[2], a);
}

const struct gm_expr *gm_log_of_part(struct gm_true_logs *self, const struct gm_expr *e,
                                     bool only_positive)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *size = gm_log_size(self, e, only_positive);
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
        has_one |= gm_log_size(self, e->args[i], only_positive) != NULL;
    for (int i = 0; has_one && i < e->arg_count; i++) {
        args[i] = i >= first && i < end ? gm_log_of_part(self, e->args[i], only_positive)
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
        return gm_log_of_complement(self, b, only_positive);
    for (int side = 0; b->op == GM_MUL && side < 2; side++) {
        if (gm_rewrite(&self->spanless, a) != gm_rewrite(&self->spanless, b->args[side]))
            continue;
        const struct gm_expr *rest = gm_log_of_complement(self, b->args[!side], only_positive);
        const struct gm_expr *factor = rest ? gm_log_of_part(self, a, only_positive) : NULL;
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
        return e->array->kind == GM_LET ? gm_log_size(self, gm_expand(ir, e), only_positive)
                                        : log_of_element(self, e, GM_LOG_OF_VALUE, only_positive);
    case GM_WITHIN:
        return gm_log_size(self, e->args[0], only_positive)
                   ? gm_require(ir,
                                gm_not(ir, gm_unary(ir, GM_FAILS, gm_rewrite(&self->rewriter, e))),
                                gm_log_size(self, e->args[0], only_positive),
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
        return gm_log_size(self, e->args[0], false);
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

const struct gm_expr *gm_log_size(struct gm_true_logs *self, const struct gm_expr *e,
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

static const struct gm_expr *logarithm(struct gm_true_logs *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *x = e->args[0], *size = gm_log_size(self, x, true);
    if (size)
        return size;
    size = gm_log_size(self, x, false);
    return size ? gm_select(ir, gm_is_below(ir, gm_rewrite(&self->rewriter, x), 0),
                            gm_rewrite_args(&self->rewriter, e), size)
                : NULL;
}

static const struct gm_expr *log_odds(struct gm_true_logs *self, const struct gm_expr *x)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *of_value = gm_log_size(self, x, true),
                         *plain = gm_rewrite(&self->rewriter, x);
    const struct gm_expr *of_rest = gm_log_of_complement(self, x, true);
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
    if (!gm_log_size(self, e->args[0], true) ||
        (is_power ? e->args[1]->lo >= 1 : !gm_log_size(self, e->args[1], true)))
        return NULL;
    const struct gm_expr *a = gm_rewrite(&self->rewriter, e->args[0]),
                         *b = gm_rewrite(&self->rewriter, e->args[1]);
    const struct gm_expr *logged =
        e->is_int ? gm_written_op(ir, e->op, gm_log_size(self, e->args[0], true),
                                  gm_log_size(self, e->args[1], true))
                  : gm_unary(ir, GM_EXP, gm_log_size(self, e, true));
    const struct gm_expr *size = is_power ? a : e->is_int ? gm_binary(ir, GM_MAX, a, b) : b;
    /* A start may be negative, though no draw is. */
    const struct gm_expr *plain = gm_rewrite_args(&self->rewriter, e);
    return gm_select(ir, gm_is_below(ir, size, is_power ? GM_SMALL_COMPLEMENT : tiny),
                     gm_else(ir, logged, plain), plain);
}

/* Near 0, the gamma function is 1 / x. */
static const struct gm_expr *log_gamma(struct gm_true_logs *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *size = gm_log_size(self, e->args[0], true);
    return size ? gm_select(ir, gm_is_below(ir, size, log(DBL_EPSILON)), gm_negate(ir, size),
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
        const struct gm_expr *size = gm_log_size(self, e->args[i], false), *x = plain->args[i];
        if (!size)
            continue;
        x = gm_clamp(ir, gm_within(ir, x, 0, GM_SMALL_COMPLEMENT), 0x1p-1000, GM_SMALL_COMPLEMENT);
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
    if (read.count != 1 || gm_logged(self, ir->arrays.items[read.id[0]])->is_share ||
        !gm_log_size(self, e->args[1], true))
        return NULL;
    struct gm_expr by_log_weights = *e;
    by_log_weights.op = GM_CHOOSE_LOG;
    return gm_remake(
        ir, &by_log_weights,
        (const struct gm_expr *[]){e->args[0], gm_log_size(self, e->args[1], true), e->args[2]});
}

static const struct gm_expr *let_element(struct gm_true_logs *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_array *let = e->array;
    struct gm_logged_variable *entry = gm_logged(self, let);
    if (!entry->rewritten) {
        const struct gm_expr *body = gm_rewrite_body(&self->rewriter, let);
        entry->rewritten = body == let->body ? let : gm_let_like(ir, let, body);
    }
    const struct gm_expr *index[GM_MAX_RANK];
    for (int d = 0; d < let->rank; d++)
        index[d] = gm_rewrite(&self->rewriter, e->args[d]);
    return gm_load(ir, entry->rewritten, index);
}

const struct gm_expr *gm_true_log_rule(struct gm_rewriter *rewriter, const struct gm_expr *e)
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
        better = gm_unnegated(e->args[0])
                     ? gm_log_of_complement(self, gm_unnegated(e->args[0]), true)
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
