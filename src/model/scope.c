#include "model/scope.h"

#include <string.h>

struct gm_lowering gm_lowering_begin(const struct gm_model *model, struct gm_diag *diag)
{
    struct gm_lowering l = {.arena = model->ir->arena,
                            .ir = model->ir,
                            .diag = diag,
                            .scope = model->scope,
                            .model = model,
                            .context.position = SIZE_MAX,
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

struct gm_context gm_enter_statement(struct gm_lowering *l, size_t position)
{
    const struct gm_context outer = l->context;
    l->context = (struct gm_context){.position = position};
    return outer;
}

void gm_begin_trial(struct gm_lowering *l, struct gm_trial_run *trial)
{
    *trial = (struct gm_trial_run){l->diag, .context = l->context};
    l->diag = &trial->quiet;
}

void gm_end_trial(struct gm_lowering *l, const struct gm_trial_run *trial)
{
    l->diag = trial->diag;
    l->context = trial->context;
}

const struct gm_local *gm_local_named(const struct gm_lowering *l, const char *name)
{
    for (size_t i = l->context.first_local; i < l->context.locals.count; i++)
        if (!strcmp(l->context.locals.items[i].name, name))
            return &l->context.locals.items[i];
    return NULL;
}

bool gm_is_known(const struct gm_lowering *l, const char *name)
{
    const struct gm_symbol *symbol = gm_symbol_named(l, name);
    return (symbol && symbol->position < l->context.position) || gm_local_named(l, name);
}

static bool is_in_sight(struct gm_lowering *l, const struct gm_symbol *symbol,
                        const struct gm_node *name)
{
    const bool is_declared = symbol->statement->type != NULL;
    if (symbol->statement->kind == GM_STATEMENT_FUNCTION)
        return gm_refuse(l, name->span, gm_format(l->arena, "call it, as in %s(...)", name->name),
                         "%s is a function, but a value is needed here", name->name);
    if (symbol->state == GM_SYMBOL_BUSY)
        return gm_refuse(l, name->span, NULL, "%s cannot be defined by itself", name->name);
    if (symbol->position < l->context.position || (l->context.is_definition && !is_declared))
        return true;
    gm_error(l->diag, name->span, "%s is used before it is declared", name->name);
    gm_note(l->diag, symbol->statement->subject->span, "move this declaration up");
    return false;
}

struct gm_symbol *gm_resolve(struct gm_lowering *l, const struct gm_node *name)
{
    struct gm_symbol *symbol = gm_symbol_named(l, name->name);
    if (!symbol)
        return GM_REFUSE_NULL(l, name->span, gm_undeclared_help(l, name->name),
                              "%s is not declared", name->name);
    if (!is_in_sight(l, symbol, name))
        return NULL;
    if (symbol->state == GM_SYMBOL_LATER && symbol->statement->type)
        gm_declare_symbol(l->builder, symbol);
    if (symbol->state == GM_SYMBOL_PENDING)
        gm_settle_size(l->builder, symbol);
    if (symbol->definition)
        gm_define(l->builder, symbol);
    if (!symbol->array)
        return NULL;
    GM_PUSH(l->arena, &l->context.mentions, (struct gm_mention){symbol, name->span});
    return symbol;
}

struct gm_symbol *gm_bare_datum(const struct gm_lowering *l, const struct gm_node *node)
{
    const bool is_name = node->kind == GM_NODE_NAME && !gm_local_named(l, node->name);
    struct gm_symbol *symbol = is_name ? gm_symbol_named(l, node->name) : NULL;
    return symbol && symbol->statement->kind == GM_STATEMENT_DATA ? symbol : NULL;
}

bool gm_bind(struct gm_lowering *l, const struct gm_node *name, const struct gm_expr *value,
             const struct gm_symbol *size)
{
    if (gm_is_known(l, name->name) || !strcmp(name->name, "inf"))
        return gm_refuse(l, name->span, "give the index another name",
                         "the index %s would hide another %s", name->name, name->name);
    size_t indices = 0;
    for (size_t i = 0; i < l->context.locals.count; i++)
        indices += !l->context.locals.items[i].argument;
    if (indices == GM_MAX_LOOP)
        return gm_refuse(l, name->span, "name an inner sum with `let`",
                         "more than %d indices are in use here", GM_MAX_LOOP);
    GM_PUSH(l->arena, &l->context.locals, (struct gm_local){name->name, value, .size = size});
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
