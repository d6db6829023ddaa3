/* The functions of JAGS's base and bugs modules, as .gm expressions. */
#include "bugs/translator.h"

#include "model/scope.h"

#include <math.h>
#include <string.h>

enum { MOST_ARGUMENTS = 3 }; /* of a function that its form serves alone */

/* What is known of a function's value. */
enum {
    INT = 1 << 0,
    KEEPS_INT = 1 << 1,
    POSITIVE = 1 << 2,
    NON_NEGATIVE = 1 << 3,
    KEEPS_SIGN = 1 << 4,
    BINARY = 1 << 5,         /* 0 or 1 */
    SMOOTH = 1 << 6,         /* continuous, if its argument is */
    WILD = 1 << 7,           /* it may be infinite or NaN */
    NEEDS_POSITIVE = 1 << 8, /* likewise, unless its argument is positive */
    NEEDS_SIGN = 1 << 9,     /* likewise, unless its argument is not negative */
    SCALAR = 1 << 10,        /* and not of its argument's shape */
};

struct function;
typedef struct gm_phrase translator(struct gm_translator *t, const struct function *function,
                                    struct gm_phrase *arguments, size_t count);

struct function {
    const char *name;
    /* A letter for each: e works element by element, s is a scalar, v a vector, m a matrix, and x
     * anything. A + after them allows more. */
    const char *arguments;
    const char *form;
    unsigned result;
    translator *own; /* NULL if the form serves alone */
};

static struct gm_traits result_traits(unsigned result, const struct gm_phrase *arguments,
                                      size_t count)
{
    struct gm_traits all = arguments[0].traits, traits = gm_traits_of_function(arguments, count);
    for (size_t i = 1; i < count; i++)
        all = gm_traits_of_either(all, arguments[i].traits);
    traits.is_int = result & (INT | BINARY) || (result & KEEPS_INT && all.is_int);
    traits.is_positive = result & POSITIVE || (result & KEEPS_SIGN && all.is_positive);
    if (result & (POSITIVE | NON_NEGATIVE | BINARY) || (result & KEEPS_SIGN && all.least >= 0))
        traits.least = 0;
    traits.is_smooth = result & SMOOTH && all.is_smooth;
    traits.is_never_zero = traits.is_positive || traits.is_smooth;
    traits.is_wild |= result & WILD || (result & NEEDS_POSITIVE && !all.is_positive) ||
                      (result & NEEDS_SIGN && all.least < 0);
    if (result & BINARY) {
        traits.most = 1;
        traits.is_wild = false;
    }
    return traits;
}

static struct gm_phrase by_form(struct gm_translator *t, const struct function *function,
                                struct gm_phrase *arguments, size_t count)
{
    struct gm_phrase phrase = function->arguments[0] == 'e'
                                  ? gm_phrases_conformed(t, arguments, count)
                                  : gm_phrases_conformed(t, arguments, 1);
    if (!phrase.node)
        return GM_NO_PHRASE;
    struct gm_node *nodes[MOST_ARGUMENTS];
    for (size_t i = 0; i < count; i++)
        nodes[i] = arguments[i].node;
    phrase.node = gm_make_form(t, function->form, count, nodes);
    phrase.traits = result_traits(function->result, arguments, count);
    phrase.rank = function->result & SCALAR ? 0 : phrase.rank;
    phrase.is_row &= phrase.rank == 1;
    return phrase;
}

static struct gm_phrase power(struct gm_translator *t, const struct function *function,
                              struct gm_phrase *arguments, size_t count)
{
    (void)function, (void)count;
    return gm_translate_operator(t, arguments[0], GM_BY_POW, arguments[1]);
}

static struct gm_phrase choice(struct gm_translator *t, const struct function *function,
                               struct gm_phrase *arguments, size_t count)
{
    (void)function, (void)count;
    return gm_choice_phrase(t, arguments[0], arguments[1], arguments[2]);
}

/* Unlike ==, it forgives rounding. */
static struct gm_phrase equality(struct gm_translator *t, const struct function *function,
                                 struct gm_phrase *arguments, size_t count)
{
    if (arguments[0].traits.is_int && arguments[1].traits.is_int)
        return gm_translate_operator(t, arguments[0], GM_BY_EQ, arguments[1]);
    return by_form(t, function, arguments, count);
}

static struct gm_phrase inner_product(struct gm_translator *t, const struct function *function,
                                      struct gm_phrase *arguments, size_t count)
{
    const struct gm_phrase shape = gm_phrases_conformed(t, arguments, count);
    if (!shape.node)
        return GM_NO_PHRASE;
    for (size_t i = 0; i < count; i++)
        if (arguments[i].rank != shape.rank && gm_node_value(t, gm_phrase_size(t, &shape)) > 1)
            return GM_REFUSE_PHRASE(t, t->here, "give it two arrays of one shape",
                                    "inprod is given a scalar and %s",
                                    gm_phrase_shape_text(t, &shape));
    const bool are_vectors = arguments[0].rank == 1 && arguments[1].rank == 1;
    return (struct gm_phrase){GM_FORM(t,
                                      are_vectors  ? "dot(a, b)"
                                      : shape.rank ? "sum(a * b)"
                                                   : "a * b",
                                      arguments[0].node, arguments[1].node),
                              .traits = result_traits(function->result, arguments, count)};
}

/* A function such as max(), of all the elements of all its arguments. Its .gm form is for two
 * scalars, and joins the arguments' results. */
static struct gm_phrase reduction(struct gm_translator *t, const struct function *function,
                                  struct gm_phrase *arguments, size_t count)
{
    struct gm_phrase phrase = {.traits = result_traits(function->result, arguments, count)};
    for (size_t i = 0; i < count; i++) {
        struct gm_node *part = arguments[i].rank
                                   ? gm_make(t, GM_NODE_CALL, function->name, 1, &arguments[i].node)
                                   : arguments[i].node;
        phrase.node = i ? GM_FORM(t, function->form, phrase.node, part) : part;
    }
    return phrase;
}

static struct gm_phrase total(struct gm_translator *t, const struct function *function,
                              struct gm_phrase *arguments, size_t count)
{
    (void)function;
    struct gm_phrase phrase = arguments[0];
    for (size_t i = 1; i < count; i++)
        phrase = gm_translate_operator(t, phrase, GM_BY_ADD, arguments[i]);
    return phrase;
}

static struct gm_phrase combination(struct gm_translator *t, const struct function *function,
                                    struct gm_phrase *arguments, size_t count)
{
    (void)function;
    struct gm_phrase phrase = {.rank = 1, .extent = {gm_make_number(t, 0)}, arguments[0].traits};
    struct gm_node **parts = GM_NEW(t->arena, struct gm_node *, count);
    bool are_scalars = true;
    for (size_t i = 0; i < count; i++) {
        parts[i] =
            arguments[i].rank > 1 ? GM_FORM(t, "vec(a)", arguments[i].node) : arguments[i].node;
        are_scalars &= !arguments[i].rank;
        phrase.traits = gm_traits_of_either(phrase.traits, arguments[i].traits);
        phrase.extent[0] =
            gm_make_shifted(t, phrase.extent[0], GM_BY_ADD, gm_phrase_size(t, &arguments[i]));
    }
    phrase.node = are_scalars  ? gm_make(t, GM_NODE_ARRAY, NULL, count, parts)
                  : count == 1 ? gm_make(t, GM_NODE_CALL, "vec", 1, &arguments[0].node)
                               : gm_make(t, GM_NODE_CALL, "concat", count, parts);
    return phrase;
}

static struct gm_phrase repetition(struct gm_translator *t, const struct function *function,
                                   struct gm_phrase *arguments, size_t count)
{
    (void)count;
    const struct gm_phrase times = gm_phrase_as_int(t, gm_phrase_squeezed(t, arguments[1], 0));
    const struct gm_phrase v = gm_phrase_squeezed(t, arguments[0], 0);
    struct gm_phrase phrase = {GM_FORM(t, function->form, v.node, times.node), 1,
                               .traits = v.traits};
    phrase.extent[0] = GM_FORM(t,
                               times.rank ? "sum(b)"
                               : v.rank   ? "a * b"
                                          : "b",
                               gm_phrase_size(t, &v), times.node);
    /* The count of a scalar may differ from one turn of a loop to the next. */
    if (!v.rank && !times.rank && t->clauses.count)
        phrase.node = gm_make_sequence(t, v.node, gm_make_number(t, 1), times.node);
    return phrase;
}

static struct gm_phrase transposition(struct gm_translator *t, const struct function *function,
                                      struct gm_phrase *arguments, size_t count)
{
    (void)count;
    struct gm_phrase a = gm_phrase_squeezed(t, arguments[0], 2);
    if (a.rank < 2) {
        a.is_row = a.rank && !a.is_row;
        return a;
    }
    a = gm_phrase_of_rank(t, a, 2, "the argument of t");
    return a.node ? (struct gm_phrase){GM_FORM(t, function->form, a.node),
                                       2,
                                       {a.extent[1], a.extent[0]},
                                       .traits = a.traits}
                  : GM_NO_PHRASE;
}

/* length and dim, which read no element. */
static struct gm_phrase measure(struct gm_translator *t, const struct function *function,
                                struct gm_phrase *arguments, size_t count)
{
    (void)count;
    struct gm_phrase phrase = {gm_phrase_size(t, arguments),
                               .traits = {.is_int = true, .least = 0, .most = INFINITY}};
    if (function->result & SCALAR)
        return phrase;
    const size_t rank = (size_t)MAX(arguments[0].rank, 1);
    phrase.node = gm_make(t, GM_NODE_ARRAY, NULL, rank,
                          arguments[0].rank ? arguments[0].extent : &phrase.node);
    phrase.extent[phrase.rank++] = gm_make_number(t, (double)rank);
    return phrase;
}

static const struct function functions[] = {
    {"abs", "e", "abs(a)", KEEPS_INT | NON_NEGATIVE | KEEPS_SIGN | SMOOTH, NULL},
    {"acos", "e", "acos(a)", WILD | SMOOTH, NULL},
    {"acosh", "e", "acosh(a)", WILD | SMOOTH, NULL},
    {"arccos", "e", "acos(a)", WILD | SMOOTH, NULL},
    {"arccosh", "e", "acosh(a)", WILD | SMOOTH, NULL},
    {"arcsin", "e", "asin(a)", WILD | SMOOTH, NULL},
    {"arcsinh", "e", "asinh(a)", SMOOTH, NULL},
    {"arctan", "e", "atan(a)", SMOOTH, NULL},
    {"arctanh", "e", "atanh(a)", WILD | SMOOTH, NULL},
    {"asin", "e", "asin(a)", WILD | SMOOTH, NULL},
    {"asinh", "e", "asinh(a)", SMOOTH, NULL},
    {"atan", "e", "atan(a)", SMOOTH, NULL},
    {"atanh", "e", "atanh(a)", WILD | SMOOTH, NULL},
    {"c", "x+", NULL, 0, combination},
    {"cloglog", "e", "log(-log1p(-a))", WILD | SMOOTH, NULL},
    {"cos", "e", "cos(a)", SMOOTH, NULL},
    {"cosh", "e", "cosh(a)", POSITIVE | SMOOTH, NULL},
    {"dim", "x", NULL, 0, measure},
    {"dinterval", "sv", "sum(a > b)", INT | NON_NEGATIVE | SCALAR, NULL},
    {"dround", "ee", "round(a * 10^b) / 10^b", 0, NULL},
    {"dsum", "x+", NULL, 0, total},
    {"equals", "ee", "abs(a - b) < 1e-14", BINARY, equality},
    {"exp", "e", "exp(a)", POSITIVE | SMOOTH, NULL},
    {"icloglog", "e", "1 - exp(-exp(a))", POSITIVE | SMOOTH, NULL},
    {"ifelse", "xxx", NULL, 0, choice},
    {"ilogit", "e", "inv_logit(a)", POSITIVE | SMOOTH, NULL},
    {"inprod", "xx", NULL, KEEPS_INT | KEEPS_SIGN | SMOOTH, inner_product},
    {"interp.lin", "svv", "interpolate(a, b, c)", SCALAR, NULL},
    {"inverse", "m", "inverse(a)", 0, NULL},
    {"length", "x", NULL, SCALAR, measure},
    {"log", "e", "log(a)", NEEDS_POSITIVE | SMOOTH, NULL},
    {"logdet", "m", "log_det(a)", SCALAR, NULL},
    {"logfact", "e", "lgamma(a + 1)", NEEDS_SIGN | SMOOTH, NULL},
    {"loggam", "e", "lgamma(a)", NEEDS_POSITIVE | SMOOTH, NULL},
    {"logit", "e", "logit(a)", WILD | SMOOTH, NULL},
    {"max", "x+", "max(a, b)", KEEPS_INT | KEEPS_SIGN | SMOOTH, reduction},
    {"mean", "x", NULL, KEEPS_SIGN | SMOOTH, reduction},
    {"min", "x+", "min(a, b)", KEEPS_INT | KEEPS_SIGN | SMOOTH, reduction},
    {"order", "v", "order(a)", INT | POSITIVE, NULL},
    {"phi", "e", "cdf(a, normal(0, sd = 1))", POSITIVE | SMOOTH, NULL},
    {"pow", "xx", NULL, 0, power},
    {"probit", "e", "quantile(a, normal(0, sd = 1))", WILD | SMOOTH, NULL},
    {"prod", "x+", "a * b", KEEPS_INT | KEEPS_SIGN | SMOOTH, reduction},
    {"rank", "v", "rank(a)", INT | POSITIVE, NULL},
    {"rep", "xx", "rep(a, b)", 0, repetition},
    /* JAGS takes halves upwards, whatever its manual says. */
    {"round", "e", "floor(a + 0.5)", INT, NULL},
    {"sd", "x", "sd(a)", POSITIVE | SCALAR, NULL},
    {"sin", "e", "sin(a)", SMOOTH, NULL},
    {"sinh", "e", "sinh(a)", SMOOTH, NULL},
    {"sort", "v", "sort(a)", KEEPS_INT | KEEPS_SIGN | SMOOTH, NULL},
    {"sqrt", "e", "sqrt(a)", NEEDS_SIGN | NON_NEGATIVE | KEEPS_SIGN | SMOOTH, NULL},
    {"step", "e", "a >= 0", BINARY, NULL},
    {"sum", "x+", "a + b", KEEPS_INT | KEEPS_SIGN | SMOOTH, reduction},
    {"t", "x", "transpose(a)", 0, transposition},
    {"tan", "e", "tan(a)", SMOOTH, NULL},
    {"tanh", "e", "tanh(a)", SMOOTH, NULL},
    {"trunc", "e", "trunc(a)", INT, NULL},
};

static const struct function *function_named(const char *name)
{
    for (size_t i = 0; i < GM_COUNT(functions); i++)
        if (!strcmp(functions[i].name, name))
            return &functions[i];
    return NULL;
}

static struct gm_phrase apply(struct gm_translator *t, const struct function *function,
                              struct gm_phrase *arguments, size_t count)
{
    const char *role = gm_format(t->arena, "this argument of %s", function->name);
    for (size_t i = 0; i < count && function->arguments[i]; i++) {
        static const char ranks[] = "svm";
        const char *rank = strchr(ranks, function->arguments[i]);
        if (rank)
            arguments[i] = gm_phrase_of_rank(t, arguments[i], (int)(rank - ranks), role);
        if (!arguments[i].node)
            return GM_NO_PHRASE;
    }
    return (function->own ? function->own : by_form)(t, function, arguments, count);
}

struct gm_phrase gm_translate_call(struct gm_translator *t, const struct gm_node *call)
{
    const size_t count = call->parts.count;
    g_autofree struct gm_phrase *arguments = g_new(struct gm_phrase, count + 1);
    struct gm_phrase phrase = GM_NO_PHRASE;
    for (size_t i = 0; i < count; i++)
        if (!(arguments[i] = gm_translate(t, call->parts.items[i])).node)
            return GM_NO_PHRASE;
    const struct function *function = function_named(call->name);
    if (function) {
        const size_t fewest = strcspn(function->arguments, "+");
        return gm_has_arguments(t, call, fewest, function->arguments[fewest] ? SIZE_MAX : fewest,
                                NULL)
                   ? apply(t, function, arguments, count)
                   : GM_NO_PHRASE;
    }
    if (gm_translate_law_function(t, call, arguments, &phrase))
        return phrase;
    struct gm_nearest nearest = {.wanted = call->name};
    for (size_t i = 0; i < GM_COUNT(functions); i++)
        gm_nearest_offer(&nearest, functions[i].name);
    gm_refuse_unknown(t, call, false, nearest.best);
    return GM_NO_PHRASE;
}

struct gm_phrase gm_translate_definition(struct gm_translator *t,
                                         const struct gm_relation *relation)
{
    static const char *const links[][2] = {
        {"log", "exp"}, {"logit", "ilogit"}, {"probit", "phi"}, {"cloglog", "icloglog"}};
    struct gm_phrase phrase = gm_translate(t, relation->value);
    if (!phrase.node || !relation->link)
        return phrase;
    for (size_t i = 0; i < GM_COUNT(links); i++)
        if (!strcmp(links[i][0], relation->link->name))
            return apply(t, function_named(links[i][1]), &phrase, 1);
    return GM_REFUSE_PHRASE(t, relation->link->span,
                            "the links are log, logit, probit and cloglog; for another, write its "
                            "inverse on the right",
                            "%s is not a link function", relation->link->name);
}
