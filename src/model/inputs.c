/* Reading the files and settings that give values, and warning of what in them is not used. */
#include "model/statement.h"

#include <string.h>

enum { MOST_NAMED_STARTS = 10 };

static bool add_file(struct gm_builder *b, struct gm_data *data, enum gm_origin origin,
                     const char *path, const char *name, struct gm_span asked_at)
{
    GM_PUSH(b->l.arena, &b->model->files, path);
    return gm_data_add_file(data, origin, path, name, asked_at);
}

static bool add_load(struct gm_builder *b, const struct gm_statement *load)
{
    const char *model = b->model->source->name, *slash = strrchr(model, '/');
    const int folder = slash && load->path[0] != '/' ? (int)(slash - model) + 1 : 0;
    return add_file(b, &b->data, GM_FROM_LOAD,
                    gm_format(b->l.arena, "%.*s%s", folder, model, load->path),
                    load->subject ? load->subject->name : NULL, load->span);
}

/* What stands before the first = of `text`, or NULL. */
static const char *name_before_equals(struct gm_arena *arena, const char *text)
{
    const char *equals = strchr(text, '=');
    return equals ? gm_arena_text(arena, text, (size_t)(equals - text)) : NULL;
}

/* A path may hold an =, so only a declared name, or a file that is not there, makes it X=FILE. */
static bool add_option(struct gm_builder *b, const char *text)
{
    const char *name = name_before_equals(b->l.arena, text);
    if (name && !gm_symbol_named(&b->l, name) && g_file_test(text, G_FILE_TEST_EXISTS))
        name = NULL;
    return add_file(b, &b->data, GM_FROM_OPTION, name ? text + strlen(name) + 1 : text, name,
                    GM_NOWHERE);
}

static bool refuse_bare_setting(struct gm_diag *diag, const char *text)
{
    return gm_reject(diag, GM_NOWHERE, "write --set NAME=VALUE", "--set %s has no =", text);
}

static bool add_setting(struct gm_builder *b, const char *text)
{
    struct gm_lowering *l = &b->l;
    const char *name = name_before_equals(l->arena, text);
    if (!name)
        return refuse_bare_setting(l->diag, text);
    const struct gm_symbol *symbol = gm_symbol_named(l, name);
    if (!symbol) {
        struct gm_nearest nearest = {.wanted = name};
        for (size_t i = 0; i < b->names.count; i++)
            gm_nearest_offer(&nearest, b->names.items[i]);
        return gm_refuse(l, GM_NOWHERE, gm_nearest_help(l->arena, &nearest, NULL),
                         "--set: the model declares no data or var named '%s'", name);
    }
    if (!symbol->statement->type)
        return gm_refuse(l, symbol->statement->subject->span, "declare it as data, with a default",
                         "--set cannot give %s a value, since it is neither data nor a var", name);
    return gm_data_add_setting(&b->data, name, text + strlen(name) + 1);
}

bool gm_read_options(struct gm_data *data, const struct gm_model_inputs *inputs)
{
    bool is_read = true;
    for (size_t i = 0; i < inputs->data.count; i++) {
        const char *text = inputs->data.items[i];
        const char *name =
            g_file_test(text, G_FILE_TEST_EXISTS) ? NULL : name_before_equals(data->arena, text);
        is_read &= gm_data_add_file(data, GM_FROM_OPTION, name ? text + strlen(name) + 1 : text,
                                    name, GM_NOWHERE);
    }
    for (size_t i = 0; i < inputs->sets.count; i++) {
        const char *text = inputs->sets.items[i], *name = name_before_equals(data->arena, text);
        is_read &= name ? gm_data_add_setting(data, name, text + strlen(name) + 1)
                        : refuse_bare_setting(data->diag, text);
    }
    return is_read;
}

/* In a data file a list of objects is rows, but as starts it may mean one object for each chain. */
static bool add_init(struct gm_builder *b, struct gm_data *data, const char *path)
{
    if (!add_file(b, data, GM_FROM_OPTION, path, NULL, GM_NOWHERE))
        return false;
    const size_t count = data->inputs.items[0]->object_count;
    return count < 2 ||
           gm_refuse(
               &b->l, GM_NOWHERE,
               "for starts that differ by chain, give one --init file for each chain; for a "
               "vector, write {\"b\": [1, 2]}",
               "%s is a list of %zu objects, and an --init file holds the starts of one chain",
               path, count);
}

static void take_read(struct gm_builder *b, const struct gm_data *read)
{
    for (size_t i = 0; i < read->inputs.count; i++) {
        GM_PUSH(b->l.arena, &b->data.inputs, read->inputs.items[i]);
        if (read->inputs.items[i]->origin != GM_FROM_SET)
            GM_PUSH(b->l.arena, &b->model->files, read->inputs.items[i]->source.name);
    }
}

bool gm_read_inputs(struct gm_builder *b, const struct gm_statements *statements,
                    const struct gm_model_inputs *inputs)
{
    const struct gm_data empty = {.arena = b->l.arena,
                                  .diag = b->l.diag,
                                  .decimal_mark = inputs->decimal_mark,
                                  .is_exact = inputs->read && inputs->read->is_exact};
    bool is_read = true;
    b->data = b->defaults = empty;
    if (inputs->read)
        take_read(b, inputs->read);
    for (size_t i = 0; is_read && i < statements->count; i++)
        if (statements->items[i]->kind == GM_STATEMENT_LOAD)
            is_read = add_load(b, statements->items[i]);
    for (size_t i = 0; !inputs->read && i < inputs->data.count; i++)
        is_read &= add_option(b, inputs->data.items[i]);
    for (size_t i = 0; !inputs->read && i < inputs->sets.count; i++)
        is_read &= add_setting(b, inputs->sets.items[i]);
    for (size_t i = 0; i < inputs->inits.count; i++) {
        GM_PUSH(b->l.arena, &b->inits, empty);
        is_read &= add_init(b, &b->inits.items[i], inputs->inits.items[i]);
    }
    return is_read;
}

static void warn_of_unused_starts(struct gm_builder *b, const struct gm_input *file)
{
    struct gm_lowering *l = &b->l;
    size_t next = 0, count = 0;
    for (const char *label; (label = gm_unused_label(file, &next));) {
        if (count++ >= MOST_NAMED_STARTS)
            continue;
        struct gm_nearest nearest = {.wanted = label};
        for (size_t i = 0; i < b->model->variables.count; i++)
            gm_nearest_offer(&nearest, b->model->variables.items[i].array->name);
        gm_warning(l->diag, GM_NOWHERE, "%s gives a start for '%s', which is not used",
                   file->source.name, gm_excerpt(l->arena, label));
        gm_help(l->diag, "%s",
                gm_nearest_help(l->arena, &nearest,
                                "a start is for a var, or for missing cells that are drawn"));
    }
    if (count > MOST_NAMED_STARTS)
        gm_warning(l->diag, GM_NOWHERE, "%s has %zu more starts that are not used",
                   file->source.name, count - MOST_NAMED_STARTS);
}

static void warn_of_starts_among_data(struct gm_lowering *l, const struct gm_input *file)
{
    size_t next = 0;
    for (const char *label; (label = gm_unused_label(file, &next));) {
        const struct gm_symbol *symbol = gm_symbol_named(l, label);
        if (!symbol || symbol->statement->kind != GM_STATEMENT_VAR)
            continue;
        gm_warning(l->diag, symbol->statement->subject->span,
                   "%s is a var, so its value in %s is not used", label, file->source.name);
        gm_help(l->diag, "give a start with --init, or declare it as data");
    }
}

void gm_check_inputs_used(struct gm_builder *b)
{
    for (size_t i = 0; i < b->data.inputs.count; i++) {
        struct gm_input *input = b->data.inputs.items[i];
        if (!g_strcmp0(input->source.name, b->truth))
            input->is_used = true;
        else if (input->origin != GM_FROM_SET)
            warn_of_starts_among_data(&b->l, input);
    }
    if (!b->data.is_exact)
        gm_data_check_used(&b->data);
    for (size_t i = 0; i < b->inits.count; i++) {
        const struct gm_input *file = b->inits.items[i].inputs.items[0];
        warn_of_unused_starts(b, file);
        if (!file->is_used && !b->data.is_exact)
            gm_error(b->l.diag, GM_NOWHERE, "%s gives no start that the model can use",
                     file->source.name);
    }
}
