/* The order in which lets are lowered: each after those that it reads, and together where they read
 * each other. */
#include "base/components.h"
#include "model/piece.h"

#include <stdlib.h>
#include <string.h>

/* Symbols that read each other, or one that does not read itself. */
struct gm_definition {
    struct GM_LIST(struct gm_symbol *) symbols;
    struct GM_LIST(struct gm_definition *) reads;
    uint32_t number; /* it reads none with a higher one */
    bool is_recursive, is_wanted;
};

struct scan {
    struct gm_lowering *l;
    struct gm_texts indices; /* that are bound here, or are a function's arguments */
    size_t first_index;
    struct gm_numbers *reads;
    uint32_t *met_by, reader; /* by position: 1 + the last symbol whose statements called it */
};

static void scan_node(struct scan *scan, const struct gm_node *node);

/* A clause's name stays bound afterwards. */
static void scan_nodes(struct scan *scan, const struct gm_nodes *nodes, size_t first)
{
    for (size_t i = first; i < nodes->count; i++) {
        scan_node(scan, nodes->items[i]);
        if (nodes->items[i]->kind == GM_NODE_IN)
            GM_PUSH(scan->l->arena, &scan->indices, nodes->items[i]->name);
    }
}

static void scan_function(struct scan *scan, const struct gm_statement *function)
{
    if (scan->met_by[function->position] == scan->reader)
        return;
    scan->met_by[function->position] = scan->reader;
    const size_t outer = scan->first_index;
    scan->first_index = scan->indices.count;
    for (size_t i = 0; i < function->list.count; i++)
        GM_PUSH(scan->l->arena, &scan->indices, function->list.items[i]->name);
    scan_node(scan, function->value);
    scan->indices.count = scan->first_index;
    scan->first_index = outer;
}

static void scan_node(struct scan *scan, const struct gm_node *node)
{
    const size_t outer = scan->indices.count;
    const struct gm_symbol *symbol =
        node->kind == GM_NODE_NAME ? gm_symbol_named(scan->l, node->name) : NULL;
    for (size_t i = scan->first_index; symbol && i < outer; i++)
        symbol = strcmp(scan->indices.items[i], node->name) ? symbol : NULL;
    if (symbol && symbol->pieces.count)
        GM_PUSH(scan->l->arena, scan->reads, (uint32_t)symbol->position);
    if (node->function)
        scan_function(scan, node->function);
    scan_nodes(scan, &node->parts, node->kind == GM_NODE_GENERATOR);
    if (node->kind == GM_NODE_GENERATOR)
        scan_node(scan, node->parts.items[0]);
    scan->indices.count = outer;
}

void gm_plan_definitions(struct gm_builder *b)
{
    struct gm_arena *arena = b->l.arena;
    const size_t count = b->scope->symbols.count;
    const size_t positions = count ? b->scope->symbols.items[count - 1]->position + 1 : 0;
    struct gm_numbers *reads = GM_NEW(arena, struct gm_numbers, positions);
    struct scan scan = {&b->l, .met_by = GM_NEW(arena, uint32_t, positions)};
    for (size_t s = 0; s < count; s++) {
        const struct gm_symbol *symbol = b->scope->symbols.items[s];
        scan.reads = &reads[symbol->position];
        scan.reader++;
        for (size_t i = 0; i < symbol->pieces.count; i++) {
            const struct gm_statement *piece = symbol->pieces.items[i];
            scan.indices.count = 0;
            scan_nodes(&scan, &piece->loops, 0);
            scan_nodes(&scan, &piece->subject->parts, 1);
            scan_node(&scan, piece->value);
        }
    }
    size_t components;
    const uint32_t *component = gm_components(arena, reads, positions, &components);
    struct gm_definition *definitions = GM_NEW(arena, struct gm_definition, components);
    for (size_t s = 0; s < count; s++) {
        struct gm_symbol *symbol = b->scope->symbols.items[s];
        const struct gm_numbers *own = &reads[symbol->position];
        if (!symbol->pieces.count)
            continue;
        struct gm_definition *definition = symbol->definition =
            &definitions[component[symbol->position]];
        definition->number = component[symbol->position];
        GM_PUSH(arena, &definition->symbols, symbol);
        for (size_t i = 0; i < own->count; i++) {
            definition->is_recursive |= component[own->items[i]] == definition->number;
            GM_PUSH(arena, &definition->reads, &definitions[component[own->items[i]]]);
        }
    }
}

void gm_show_shape(struct gm_lowering *l, const struct gm_whole *whole)
{
    for (int d = 0; d < whole->shape.rank; d++)
        whole->symbol->sizes[d] = whole->shape.axis[d].size;
    whole->symbol->ragged = gm_shape_varies(&whole->shape)
                                ? GM_COPY(l->arena, struct gm_shape, &whole->shape, 1)
                                : NULL;
}

static bool define_alone(struct gm_builder *b, struct gm_whole *whole)
{
    const bool is_drawn = whole->symbol->prediction != NULL;
    if (!gm_lower_pieces(b, whole, NULL) || !gm_place_pieces(&b->l, whole))
        return false;
    gm_show_shape(&b->l, whole);
    if (is_drawn)
        gm_store_prediction(b, whole);
    for (size_t p = 0; is_drawn && p < whole->pieces.count; p++)
        gm_add_prediction(b, whole->pieces.items[p]);
    return gm_finish_whole(b, whole);
}

static void define(struct gm_builder *b, const struct gm_definition *definition)
{
    const size_t count = definition->symbols.count;
    struct gm_whole *wholes = GM_NEW(b->l.arena, struct gm_whole, count);
    bool is_right = true;
    for (size_t i = 0; i < count; i++) {
        struct gm_symbol *symbol = wholes[i].symbol = definition->symbols.items[i];
        symbol->definition = NULL;
        if (symbol->statement->type && symbol->state == GM_SYMBOL_LATER)
            gm_declare_symbol(b, symbol);
        is_right &= !symbol->statement->type || symbol->array;
        if (!symbol->statement->type)
            symbol->state = GM_SYMBOL_BUSY;
        for (size_t p = 0; p < symbol->pieces.count; p++)
            if (symbol->pieces.items[p]->is_drawn)
                symbol->prediction = symbol;
    }
    is_right = is_right && (definition->is_recursive ? gm_define_together(b, wholes, count)
                                                     : define_alone(b, wholes));
    for (size_t i = 0; i < count; i++) {
        wholes[i].symbol->state = GM_SYMBOL_DECLARED;
        wholes[i].symbol->array = is_right ? wholes[i].symbol->array : NULL;
    }
}

static int compare_definitions(const void *left, const void *right)
{
    const uint32_t a = (*(const struct gm_definition *const *)left)->number,
                   b = (*(const struct gm_definition *const *)right)->number;
    return (a > b) - (a < b);
}

/* A list, and no recursion, since a chain of lets may be long. */
void gm_define(struct gm_builder *b, struct gm_symbol *symbol)
{
    struct gm_lowering *l = &b->l;
    struct GM_LIST(struct gm_definition *) wanted = {0};
    GM_PUSH(l->arena, &wanted, symbol->definition);
    symbol->definition->is_wanted = true;
    for (size_t i = 0; i < wanted.count; i++)
        for (size_t r = 0; r < wanted.items[i]->reads.count; r++) {
            struct gm_definition *read = wanted.items[i]->reads.items[r];
            if (!read->is_wanted)
                GM_PUSH(l->arena, &wanted, read);
            read->is_wanted = true;
        }
    qsort(wanted.items, wanted.count, sizeof(struct gm_definition *), compare_definitions);
    const struct gm_lowering outer = *l;
    const struct gm_ir at = *l->ir;
    l->diag = b->data.diag;
    for (size_t i = 0; i < wanted.count; i++)
        if (wanted.items[i]->symbols.items[0]->definition && !gm_has_had_enough(b))
            define(b, wanted.items[i]);
    l->diag = outer.diag;
    l->context = outer.context;
    l->ir->statement = at.statement;
    l->ir->keeps_loads = at.keeps_loads;
}

void gm_plan_definition(struct gm_builder *b, struct gm_symbol *symbol)
{
    symbol->definition = GM_NEW(b->l.arena, struct gm_definition, 1);
    GM_PUSH(b->l.arena, &symbol->definition->symbols, symbol);
}
