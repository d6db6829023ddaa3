#include "model/scope.h"

#include <string.h>

enum { LONGEST_COMPARED = 64 };

struct gm_lowering gm_lowering_begin(const struct gm_model *model, struct gm_diag *diag)
{
    struct gm_lowering l = {.arena = model->ir->arena,
                            .ir = model->ir,
                            .diag = diag,
                            .scope = model->scope,
                            .names = g_hash_table_new(g_str_hash, g_str_equal)};
    for (size_t i = 0; i < l.scope->symbols.count; i++) {
        struct gm_symbol *symbol = l.scope->symbols.items[i];
        g_hash_table_insert(l.names, (gpointer)symbol->name, symbol);
    }
    return l;
}

void gm_lowering_end(struct gm_lowering *l)
{
    g_hash_table_destroy(l->names);
    l->ir->here = GM_NOWHERE;
}

bool gm_refuse(struct gm_lowering *l, struct gm_span span, const char *help, const char *format,
               ...)
{
    va_list arguments;
    va_start(arguments, format);
    gm_error(l->diag, span, "%s", gm_vformat(l->arena, format, arguments));
    va_end(arguments);
    if (help)
        gm_help(l->diag, "%s", help);
    return false;
}

const char *gm_quote(struct gm_lowering *l, const struct gm_node *node)
{
    return gm_span_excerpt(l->arena, node->span);
}

struct gm_symbol *gm_symbol_named(const struct gm_lowering *l, const char *name)
{
    return g_hash_table_lookup(l->names, name);
}

struct gm_symbol *gm_symbol_of(const struct gm_name_scope *scope, uint32_t array_id)
{
    return array_id < scope->by_array.count ? scope->by_array.items[array_id] : NULL;
}

const struct gm_expr *gm_local_named(const struct gm_lowering *l, const char *name)
{
    for (size_t i = 0; i < l->context.locals.count; i++)
        if (!strcmp(l->context.locals.items[i].name, name))
            return l->context.locals.items[i].value;
    return NULL;
}

bool gm_is_known(const struct gm_lowering *l, const char *name)
{
    const struct gm_symbol *symbol = gm_symbol_named(l, name);
    return (symbol && symbol->state != GM_SYMBOL_LATER) || gm_local_named(l, name);
}

static const char *undeclared_help(struct gm_lowering *l, const char *name)
{
    static const struct {
        const char *name, *help;
    } foreign[] = {
        {"Inf", "write inf"},
        {"TRUE", "write 1"},
        {"true", "write 1"},
        {"FALSE", "write 0"},
        {"false", "write 0"},
        {"I", "for the identity matrix write identity(n); for a size, declare data int I"},
        {"T", "for a transpose write transpose(X); for a size, declare data int T"},
        {"e", "for the base of the logarithm write exp(1)"},
        {"NA", "test for a missing value with is_na(y); `or NA` stands before a default"},
    };
    for (size_t i = 0; i < GM_COUNT(foreign); i++)
        if (!strcmp(name, foreign[i].name))
            return foreign[i].help;
    struct gm_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < l->context.locals.count; i++)
        gm_nearest_offer(&nearest, l->context.locals.items[i].name);
    for (size_t i = 0; i < l->scope->symbols.count; i++)
        gm_nearest_offer(&nearest, l->scope->symbols.items[i]->name);
    return gm_nearest_help(l->arena, &nearest,
                           "declare it with data, var or let; an index comes from the target, as "
                           "in x[i] ~ ..., or from `for i in 1:N`");
}

struct gm_symbol *gm_resolve(struct gm_lowering *l, const struct gm_node *name)
{
    struct gm_symbol *symbol = gm_symbol_named(l, name->name);
    if (!symbol) {
        gm_refuse(l, name->span, undeclared_help(l, name->name), "%s is not declared", name->name);
        return NULL;
    }
    if (symbol->state == GM_SYMBOL_LATER) {
        const struct gm_span declaration = symbol->statement->span;
        const bool is_own = declaration.begin <= name->span.begin;
        gm_error(l->diag, name->span,
                 is_own ? "%s cannot be defined by itself" : "%s is used before it is declared",
                 name->name);
        if (!is_own)
            gm_note(l->diag, symbol->statement->subject->span, "move this declaration up");
        return NULL;
    }
    if (symbol->state == GM_SYMBOL_PENDING)
        l->settle_size(l, symbol);
    if (!symbol->array)
        return NULL;
    GM_PUSH(l->arena, &l->context.mentions, (struct gm_mention){symbol, name->span});
    return symbol;
}

struct gm_symbol *gm_bare_datum(const struct gm_lowering *l, const struct gm_node *node)
{
    struct gm_symbol *symbol = node->kind == GM_NODE_NAME ? gm_symbol_named(l, node->name) : NULL;
    return symbol && symbol->statement->kind == GM_STATEMENT_DATA ? symbol : NULL;
}

bool gm_bind(struct gm_lowering *l, const struct gm_node *name, const struct gm_expr *value)
{
    if (gm_is_known(l, name->name) || !strcmp(name->name, "inf"))
        return gm_refuse(l, name->span, "give the index another name",
                         "the index %s would hide another %s", name->name, name->name);
    if (l->context.locals.count == GM_MAX_LOOP)
        return gm_refuse(l, name->span, "name an inner sum with `let`",
                         "more than %d indices are in use here", GM_MAX_LOOP);
    GM_PUSH(l->arena, &l->context.locals, (struct gm_local){name->name, value});
    return true;
}

struct gm_set gm_symbol_reads(struct gm_lowering *l, const struct gm_symbol *symbol)
{
    const struct gm_array *array = symbol->array;
    if (array->body)
        return array->body->variables;
    return array->kind == GM_VARIABLE ? gm_set_of(l->arena, array->id) : (struct gm_set){0};
}

bool gm_reads_no_prediction(struct gm_lowering *l, const char *reader)
{
    for (size_t i = 0; i < l->context.mentions.count; i++) {
        const struct gm_mention *mention = &l->context.mentions.items[i];
        if (mention->symbol->prediction)
            return gm_refuse(l, mention->span,
                             "a prediction is no part of the chain; to make it one, declare it "
                             "with var and give it a conditional",
                             "%s may not read the prediction %s", reader,
                             mention->symbol->prediction->name);
    }
    return true;
}

/* Insertions, deletions, changes and swaps of neighbours; the case of a letter costs nothing. */
static size_t edit_distance(const gunichar *a, size_t a_length, const gunichar *b, size_t b_length)
{
    unsigned char cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            int least = (int)(i + j);
            if (i && j) {
                least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                least = MIN(least, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)least;
        }
    return cost[a_length][b_length];
}

static size_t fold(const char *name, gunichar *letters)
{
    size_t length = 0;
    const char *end = NULL;
    g_utf8_validate(name, -1, &end); /* an option may hold any bytes */
    for (; name < end && length < LONGEST_COMPARED; name = g_utf8_next_char(name))
        letters[length++] = g_unichar_tolower(g_utf8_get_char(name));
    return length;
}

void gm_nearest_offer(struct gm_nearest *nearest, const char *name)
{
    gunichar wanted[LONGEST_COMPARED], offered[LONGEST_COMPARED];
    const size_t wanted_length = fold(nearest->wanted, wanted), length = fold(name, offered);
    const size_t distance = edit_distance(wanted, wanted_length, offered, length);
    if (distance <= (MAX(wanted_length, length) + 1) / 3 &&
        (!nearest->best || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}

const char *gm_nearest_help(struct gm_arena *arena, const struct gm_nearest *nearest,
                            const char *otherwise)
{
    return nearest->best ? gm_format(arena, "did you mean %s?", nearest->best) : otherwise;
}
