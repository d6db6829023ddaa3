/* The data block. Its relations stay lets of the model where they can. An array that is drawn, or
 * that leaves elements to the model, is worked out here, as a model of predictions, and becomes
 * data. */
#include "bugs/translator.h"

#include "model/build.h"
#include "model/draw_once.h"
#include "model/fault.h"
#include "model/scope.h"
#include "optimise/evaluate.h"

#include <math.h>
#include <string.h>

/* Keeps the block's draws apart from those of the chains. */
#define BLOCK_KEY UINT64_C(0xDA7AB10C)

static const struct gm_array *built_array(const struct gm_model *model, const char *name)
{
    for (size_t i = 0; i < model->scope->symbols.count; i++)
        if (!strcmp(model->scope->symbols.items[i]->name, name))
            return model->scope->symbols.items[i]->array;
    return NULL;
}

static struct gm_datum worked_out(struct gm_translator *block, struct gm_machine *machine,
                                  const struct gm_array *built, const struct gm_node_array *array)
{
    struct gm_ir *ir = gm_machine_ir(machine);
    struct gm_datum datum = {.span = array->span, .rank = built->rank, .count = 1};
    for (int d = 0; d < built->rank; d++) {
        /* A declaration may leave room for more. */
        const double declared = array->declaration ? gm_node_value(block, array->extent[d]) : 0;
        const double room = (double)GM_MAX_ELEMENTS / (double)MAX(datum.count, 1);
        datum.extents[d] =
            MAX(built->extent[d], declared > 0 && declared <= room ? (size_t)declared : 0);
        datum.count *= datum.extents[d];
    }
    double *values = gm_arena_doubles(block->arena, datum.count);
    for (size_t i = 0; i < datum.count; i++)
        values[i] = gm_missing();
    const struct gm_place place = gm_monitor_whole(ir, built).place;
    const size_t count = gm_loop_size(&place.slice);
    const double *numbers = count ? gm_place_numbers(ir, &place, &(struct gm_loop){0}) : NULL;
    const struct gm_expr *element = gm_place_load(ir, &place);
    const double *found =
        count ? gm_query_run(
                    gm_query_new(machine, &(struct gm_loop){0},
                                 place.slice.count ? gm_row(ir, &place.slice, element) : element),
                    0)
              : NULL;
    for (size_t i = 0; i < count; i++) {
        size_t rest = (size_t)numbers[i], position = 0, stride = 1;
        for (int d = built->rank - 1; d >= 0; stride *= datum.extents[d--]) {
            const size_t extent = MAX(built->extent[d], 1);
            position += rest % extent * stride;
            rest /= extent;
        }
        values[position] = found[i];
        if (isnan(found[i]) && !array->is_given) {
            if (gm_is_fixed(element))
                gm_explain_nan(ir, element, &place.slice, i, array->span, block->diag);
            else
                gm_reject(block->diag, array->span, NULL, "%s is not a number in this draw",
                          gm_element_name(block->arena, built, (size_t)numbers[i]));
            return (struct gm_datum){0};
        }
    }
    datum.values = values;
    return datum;
}

/* What the model's relations do with an array of the block. */
struct sharing {
    bool is_drawn, is_defined;
};

static bool hand_over(struct gm_translator *t, struct gm_translator *block,
                      struct gm_machine *machine, const struct gm_model *model,
                      const struct sharing *sharing)
{
    for (size_t i = 0; i < block->arrays.count; i++) {
        const struct gm_node_array *array = block->arrays.items[i];
        if (!gm_has_relations(array))
            continue;
        if (!array->traits.is_random && !sharing[i].is_drawn)
            continue;
        if (array->is_given)
            return gm_reject(
                t->diag, array->span, "give it whole in the data file, or whole in the data block",
                "%s is partly in the data, and partly made by the data block", array->name);
        const struct gm_datum datum =
            worked_out(block, machine, built_array(model, array->name), array);
        if (!datum.values)
            return false;
        bool is_whole = !array->traits.is_random && !sharing[i].is_defined;
        for (size_t k = 0; is_whole && k < datum.count; k++)
            is_whole = !isnan(datum.values[k]);
        if (is_whole)
            continue;
        struct gm_node_array *own = gm_array_entered(t, array->name, array->span);
        own->is_simulated = true;
        own->datum = datum;
    }
    return true;
}

static bool simulate(struct gm_translator *t, struct gm_translator *block,
                     const struct gm_data *data, uint64_t seed, const struct sharing *sharing)
{
    struct gm_statements statements = {0};
    if (!gm_translate_arrays(block, false, &statements))
        return false;
    const struct gm_model_inputs inputs = {.read = data};
    const struct gm_model *model = gm_model_build_tree(
        t->arena, block->relations.items[0]->span.source, statements, &inputs, t->diag);
    if (!model)
        return false;
    struct gm_machine *machine =
        gm_draw_once(model, &model->predictions, gm_key(seed, BLOCK_KEY), t->diag);
    if (!machine)
        return false;
    const bool is_right = hand_over(t, block, machine, model, sharing) && !model->ir->has_refused;
    gm_machine_free(machine);
    return is_right;
}

bool gm_run_data_block(struct gm_translator *t, const struct gm_bugs_program *program,
                       struct gm_data *data, uint64_t seed, struct gm_relations *kept)
{
    g_auto(gm_translator) block = gm_translator_begin(t->arena, t->diag);
    block.is_simulation = true;
    if (!program->data.count)
        return true;
    if (!gm_gather_arrays(&block, &program->declared, &program->data, data))
        return false;
    struct sharing *sharing = GM_NEW(t->arena, struct sharing, block.arrays.count);
    bool is_needed = false;
    for (size_t i = 0; i < program->model.count; i++) {
        const struct gm_relation *relation = program->model.items[i];
        const struct gm_node_array *array = gm_array_of(&block, relation);
        if (!array || !gm_has_relations(array))
            continue;
        sharing[array->number].is_drawn |= relation->is_drawn;
        sharing[array->number].is_defined |= !relation->is_drawn;
        is_needed |= relation->is_drawn;
    }
    for (size_t i = 0; i < block.relations.count; i++) {
        const struct gm_relation *relation = block.relations.items[i];
        if (relation->is_drawn && gm_array_of(&block, relation)->is_given)
            return gm_reject(t->diag, relation->subject->span, "move it to the model block",
                             "a node that is drawn in the data block cannot be in the data too");
        is_needed |= relation->is_drawn;
    }
    if (is_needed && block.relations.count && !simulate(t, &block, data, seed, sharing))
        return false;
    for (size_t i = 0; i < block.relations.count; i++)
        if (!gm_array_of(t, block.relations.items[i]))
            GM_PUSH(t->arena, kept, block.relations.items[i]);
    return true;
}
