#include "bugs/bugs.h"

#include "bugs/translator.h"

#include <string.h>

struct gm_translator gm_translator_begin(struct gm_arena *arena, struct gm_diag *diag)
{
    return (struct gm_translator){arena, diag, .by_name = g_hash_table_new(g_str_hash, g_str_equal),
                                  .forms = g_hash_table_new(g_str_hash, g_str_equal)};
}

void gm_translator_end(struct gm_translator *t)
{
    g_hash_table_destroy(t->by_name);
    g_hash_table_destroy(t->forms);
}

/* A --set of a name that the model lacks is a slip, unlike a spare name in a file. */
static bool are_settings_used(const struct gm_data *data)
{
    for (size_t i = 0; i < data->inputs.count; i++) {
        const struct gm_input *input = data->inputs.items[i];
        if (input->origin == GM_FROM_SET && !input->is_used)
            return gm_reject(data->diag, GM_NOWHERE, NULL,
                             "--set: the model has no node named '%s'", input->name);
    }
    return true;
}

const struct gm_model *gm_bugs_build(struct gm_arena *arena, const struct gm_source *source,
                                     const struct gm_model_inputs *inputs,
                                     struct gm_bugs_options options, struct gm_diag *diag)
{
    struct gm_bugs_program program;
    struct gm_data data = {arena, diag, .decimal_mark = inputs->decimal_mark, .is_exact = true};
    if (!gm_bugs_parse(arena, source, diag, &program) || !gm_read_options(&data, inputs))
        return NULL;
    g_auto(gm_translator) t = gm_translator_begin(arena, diag);
    t.monitor = options.monitor;
    struct gm_relations relations = {0};
    if (!gm_run_data_block(&t, &program, &data, options.seed, &relations))
        return NULL;
    for (size_t i = 0; i < program.model.count; i++)
        GM_PUSH(arena, &relations, program.model.items[i]);
    struct gm_statements statements = {0};
    const bool has_deviance = options.monitor && strstr(options.monitor, "deviance");
    if (!gm_gather_arrays(&t, &program.declared, &relations, &data) || !are_settings_used(&data) ||
        !gm_translate_arrays(&t, has_deviance, &statements))
        return NULL;
    if (!t.relations.count) {
        gm_reject(diag, (struct gm_span){.source = source}, "write one, as in x ~ dnorm(0, 1)",
                  "this model has no relation, or only empty loops");
        return NULL;
    }
    struct gm_model_inputs own = *inputs;
    own.read = &data;
    own.vet = gm_is_directed;
    own.vetter = &t;
    return gm_model_build_tree(arena, source, statements, &own, diag);
}
