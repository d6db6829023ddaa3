/* Functions of the model's own. The claim is that a call equals the body, written out. */
#include "claims.h"
#include "steps.h"

#include <glib.h>

#define ARGUMENT ((struct range)REALS(-80, 80))

static const char *replaced(struct draft *d, const char *text, const char *name, const char *value)
{
    g_autoptr(GRegex) word = g_regex_new(TEXT(d, "\\b%s\\b", name), 0, 0, NULL);
    g_autofree char *result =
        g_regex_replace_literal(word, text, -1, 0, TEXT(d, "(%s)", value), 0, NULL);
    return TEXT(d, "%s", result);
}

/* A function of a number and of an index into `axis`. */
struct own_function {
    const char *name, *index;
    struct term number;
    enum axis axis;
    struct context outer;
};

/* The terms of the body see the arguments, and no index of the caller's. */
static struct own_function function_begin(struct draft *d)
{
    struct own_function f = {new_name(d, "f"), .outer = d->at};
    f.number = (struct term){new_name(d, "p"), one_in(d, 3) ? ints(-4, 11) : ARGUMENT};
    f.axis = short_axis(d, 65);
    f.index = new_name(d, "i");
    d->at.indices[0] = (struct index){f.index, f.axis};
    d->at.index_count = 1;
    d->at.argument = f.number;
    return f;
}

static void function_end(struct draft *d, const struct own_function *f, const char *body)
{
    add_line(d, LETS, "let %s(%s, %s) = %s", f->name, f->number.text, f->index, body);
    d->at = f->outer;
}

static const char *called(struct draft *d, const struct own_function *f, const char *number,
                          const char *index)
{
    static const char *const spellings[] = {"$1($2, $3)", "$1($2, $3)", "$1($5 = $3, $4 = $2)",
                                            "$1($2, $5 = $3)"};
    return substituted(d, PICK(d, spellings),
                       (const char *[]){f->name, number, index, f->number.text, f->index});
}

static const char *any_call_of(struct draft *d, const struct own_function *f)
{
    const char *number = term_in(d, f->number.range).text;
    return called(d, f, number, index_into(d, f->axis));
}

static void claim_equal(struct draft *d, const char *call, const char *written_out)
{
    claim(d, TEXT(d, "abs(%s - %s) / (1 + abs(%s))", call, written_out, call));
}

struct term scalar_call(struct draft *d)
{
    const struct own_function f = function_begin(d);
    const struct term body = any_operator_on(d, f.number, any_term(d));
    function_end(d, &f, body.text);
    const struct term call = {any_call_of(d, &f), body.range};

    d->at.index_count = d->at.depth = 0;
    d->at.argument = NO_TERM;
    d->at.trips = 1;
    const char *number = term_in(d, f.number.range).text, *index = index_into(d, f.axis);
    const char *written =
        replaced(d, replaced(d, body.text, f.number.text, number), f.index, index);
    claim_equal(d, called(d, &f, number, index), written);
    return call;
}

struct term vector_call(struct draft *d, enum axis axis)
{
    const char *name = new_name(d, "f");
    const struct term p = {new_name(d, "p"), ARGUMENT}, q = {new_name(d, "p"), ARGUMENT};
    const struct term body = any_operator_on(d, any_function_of(d, p), q);
    add_line(d, LETS, "let %s(%s, %s) = %s", name, p.text, q.text, body.text);
    const char *first = vector_in(d, axis, ARGUMENT).text;
    const char *second = (one_in(d, 2) ? vector_in(d, axis, ARGUMENT) : term_in(d, ARGUMENT)).text;

    const char *v = read_whole(d, data_or_variable(d, REAL, SHAPE(axis))).text;
    const char *written = replaced(d, replaced(d, body.text, p.text, v), q.text, TEXT(d, "-%s", v));
    claim_equal(d, TEXT(d, "sum(abs(%s(%s, -%s)))", name, v, v), TEXT(d, "sum(abs(%s))", written));
    return term(d, body.range, "%s(%s, %s)", name, first, second);
}

const char *law_call(struct draft *d, enum kind kind)
{
    const struct own_function f = function_begin(d);
    function_end(d, &f, scalar_law(d, kind));
    return any_call_of(d, &f);
}
