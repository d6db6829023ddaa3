#include "model/scope.h"

#include <string.h>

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

struct gm_symbol *gm_resolve(struct gm_lowering *l, const struct gm_node *name)
{
    struct gm_symbol *symbol = gm_symbol_named(l, name->name);
    if (!symbol)
        return GM_REFUSE_NULL(l, name->span, gm_undeclared_help(l, name->name),
                              "%s is not declared", name->name);
    if (symbol->state == GM_SYMBOL_LATER) {
        if (symbol->statement->span.begin <= name->span.begin)
            return GM_REFUSE_NULL(l, name->span, NULL, "%s cannot be defined by itself",
                                  name->name);
        gm_error(l->diag, name->span, "%s is used before it is declared", name->name);
        gm_note(l->diag, symbol->statement->subject->span, "move this declaration up");
        return NULL;
    }
    if (symbol->state == GM_SYMBOL_PENDING)
        gm_settle_size(l->builder, symbol);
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
