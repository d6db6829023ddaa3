/* The rules of a directed model. Elements are listed only where the arrays leave room for a breach:
 * one with several relations or with gaps, or some that read each other. */
#include "bugs/translator.h"

#include "base/components.h"
#include "graph/places.h"
#include "model/target.h"

#include <math.h>
#include <string.h>

/* No more reads than this are listed for one line. */
enum { MOST_READS = 1 << 24 };

/* Which line of the joint defines each element of a variable. */
struct cover {
    const struct gm_symbol *symbol;
    uint32_t *line; /* by element: 1 + the number of its line, or 0 */
    bool has_gaps;
};

struct checker {
    struct gm_translator *t;
    struct gm_lowering *l;
    const struct gm_model *model;
    struct cover *covers; /* by the id of what is stored */
};

static bool report_twice(const struct checker *c, const struct gm_statement *line,
                         const struct cover *cover, size_t element)
{
    struct gm_diag *diag = c->t->diag;
    const struct gm_statement *other =
        cover->line[element] ? c->t->lines.items[cover->line[element] - 1] : NULL;
    gm_error(diag, line->subject->span, "%s is defined twice",
             gm_element_name(c->t->arena, cover->symbol->stored, element));
    if (other == line) {
        gm_help(diag, "two turns of these loops name it; check that the indices on the left use "
                      "every counter, and repeat no value");
        return false;
    }
    for (size_t i = 0; !other && i < cover->symbol->pieces.count; i++)
        gm_note(diag, cover->symbol->pieces.items[i]->subject->span,
                "this defines part of %s by <-", cover->symbol->name);
    if (other)
        gm_note(diag, other->subject->span, "it is first defined here");
    gm_help(diag, "narrow a loop, so that each node has one relation");
    return false;
}

static bool add_line(const struct checker *c, size_t number)
{
    const struct gm_statement *line = c->t->lines.items[number];
    struct gm_points points;
    struct gm_target target;
    struct gm_mover flat;
    const struct gm_node_array *array = gm_array_in(c->t, line->subject);
    if (gm_is_replaced(array))
        return true;
    gm_enter_statement(c->l, SIZE_MAX);
    if (!gm_lower_loops(c->l, line, &points) ||
        !gm_lower_target(c->l, line->subject, &points, &target))
        return false;
    gm_unslice(&points, &target);
    if (!gm_flatten(c->l->ir, &points, line->span, c->l->diag, &flat))
        return false;
    const struct gm_place place = gm_move_place(&flat, target.place);
    struct cover *cover = &c->covers[place.array->id];
    if (!cover->line)
        *cover =
            (struct cover){target.symbol, .line = GM_NEW(c->t->arena, uint32_t, place.array->size)};
    const size_t count = gm_loop_size(&flat.over);
    const double *elements = count ? gm_place_numbers(c->l->ir, &place, &flat.over) : NULL;
    const struct gm_array *pieces = array->solved.count ? NULL : target.symbol->is_in_piece;
    for (size_t i = 0; i < count; i++) {
        const size_t element = (size_t)elements[i];
        if (cover->line[element] || (pieces && !isnan(pieces->values[element])))
            return report_twice(c, line, cover, element);
        cover->line[element] = (uint32_t)number + 1;
    }
    return true;
}

static bool is_undefined(const struct cover *cover, size_t element)
{
    const struct gm_array *given = cover->symbol->given;
    return !cover->line[element] && (!given || isnan(given->values[element]));
}

static struct gm_lists reads_of(const struct checker *c, const struct gm_expr *e,
                                const struct gm_loop *loop, const struct gm_array *variable)
{
    return gm_reads_of(c->l->ir, &(struct gm_exprs){&e, 1, 1}, loop, variable, MOST_READS);
}

/* What a recursion reads is known only for the whole of it. */
static bool has_recurrence(GHashTable *seen, const struct gm_expr *e)
{
    if (gm_is_fixed(e) || !g_hash_table_add(seen, (gpointer)e))
        return false;
    bool has = e->op == GM_RECURRENCE ||
               (e->op == GM_LOAD && e->array->body && has_recurrence(seen, e->array->body));
    for (int i = 0; !has && i < e->arg_count; i++)
        has = has_recurrence(seen, e->args[i]);
    return has;
}

static bool has_exact_reads(const struct gm_expr *e)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return !has_recurrence(seen, e);
}

static bool reads_no_gap(const struct checker *c, struct gm_span span, const struct gm_expr *e,
                         const struct gm_loop *loop)
{
    for (uint32_t v = 0; v < e->variables.count; v++) {
        const struct cover *cover = &c->covers[e->variables.id[v]];
        if (!cover->has_gaps)
            continue;
        const struct gm_lists reads = reads_of(c, e, loop, cover->symbol->stored);
        for (size_t i = 0; !reads.is_dense && i < reads.start[gm_loop_size(loop)]; i++) {
            if (!is_undefined(cover, reads.item[i]))
                continue;
            if (!has_exact_reads(e))
                break;
            const bool is_data = cover->symbol->statement->kind == GM_STATEMENT_DATA;
            return gm_reject(c->t->diag, span,
                             is_data ? "give it a value in the data, or a distribution with ~"
                                     : "give it a relation of its own, or widen a loop",
                             "this reads %s, which %sno relation defines",
                             gm_element_name(c->t->arena, cover->symbol->stored, reads.item[i]),
                             is_data ? "is NA in the data, and which " : "");
        }
    }
    return true;
}

static bool has_no_gap_read(const struct checker *c)
{
    const struct gm_model *model = c->model;
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_array *variable = model->variables.items[v].array;
        struct cover *cover = &c->covers[variable->id];
        for (size_t i = 0; cover->line && i < variable->size; i++)
            cover->has_gaps |= is_undefined(cover, i);
    }
    for (size_t i = 0; i < model->scope->symbols.count; i++) {
        const struct gm_symbol *symbol = model->scope->symbols.items[i];
        const struct gm_array *let = symbol->array;
        if (let && let->body && !symbol->statement->type &&
            !reads_no_gap(c, symbol->statement->span, let->body, &let->loop))
            return false;
    }
    for (size_t i = 0; i < model->joint.count; i++) {
        const struct gm_joint_term *term = &model->joint.items[i];
        if (!reads_no_gap(c, term->span, term->log_density, &term->loop))
            return false;
    }
    return true;
}

/* The nodes of the variables that read each other. An element leads to the point of the line that
 * defines it, and a point to the elements that it reads. */
struct web {
    const uint32_t *group; /* by array id */
    uint32_t *first;       /* by array id: the number of its first element */
    struct GM_LIST(struct gm_numbers) edges;
};

static void add_points(const struct checker *c, struct web *web, const struct gm_joint_term *term)
{
    struct gm_arena *arena = c->t->arena;
    struct gm_ir *ir = c->l->ir;
    const uint32_t own = term->value->variables.id[0], first = (uint32_t)web->edges.count;
    const size_t count = gm_loop_size(&term->loop);
    const struct gm_lists defined = reads_of(c, term->value, &term->loop, ir->arrays.items[own]);
    if (defined.is_dense || !has_exact_reads(term->log_density))
        return;
    for (size_t p = 0; p < count; p++) {
        GM_PUSH(arena, &web->edges, (struct gm_numbers){0});
        for (size_t i = defined.start[p]; i < defined.start[p + 1]; i++)
            GM_PUSH(arena, &web->edges.items[web->first[own] + defined.item[i]],
                    first + (uint32_t)p);
    }
    struct gm_exprs parents = {0};
    gm_law_exprs(ir, term->law, &parents);
    const struct gm_set variables = term->log_density->variables;
    for (uint32_t v = 0; v < variables.count; v++) {
        const uint32_t id = variables.id[v];
        const struct gm_lists reads =
            web->group[id] == web->group[own]
                ? gm_reads_of(ir, &parents, &term->loop, ir->arrays.items[id], MOST_READS)
                : (struct gm_lists){.is_dense = true};
        for (size_t p = 0; !reads.is_dense && p < count; p++)
            for (size_t i = reads.start[p]; i < reads.start[p + 1]; i++)
                GM_PUSH(arena, &web->edges.items[first + p], web->first[id] + reads.item[i]);
    }
}

static bool report_cycle(const struct checker *c, const struct cover *cover, size_t element)
{
    return gm_reject(c->t->diag, c->t->lines.items[cover->line[element] - 1]->span,
                     "a BUGS model is a directed graph; write a field whose nodes depend on each "
                     "other as one dmnorm, or in a .gm file",
                     "%s is part of a cycle: its distribution depends on itself",
                     gm_element_name(c->t->arena, cover->symbol->stored, element));
}

static bool is_node(const struct gm_joint_term *term)
{
    return term->law && term->value->variables.count == 1;
}

static bool has_no_cycle(const struct checker *c, size_t array_count)
{
    struct gm_arena *arena = c->t->arena;
    const struct gm_model *model = c->model;
    struct gm_numbers *reads = GM_NEW(arena, struct gm_numbers, array_count);
    for (size_t i = 0; i < model->joint.count; i++) {
        const struct gm_joint_term *term = &model->joint.items[i];
        struct gm_exprs parents = {0};
        if (is_node(term))
            gm_law_exprs(c->l->ir, term->law, &parents);
        for (size_t p = 0; p < parents.count; p++)
            for (uint32_t v = 0; v < parents.items[p]->variables.count; v++)
                GM_PUSH(arena, &reads[term->value->variables.id[0]],
                        parents.items[p]->variables.id[v]);
    }
    size_t count;
    struct web web = {gm_components(arena, reads, array_count, &count),
                      .first = GM_NEW(arena, uint32_t, array_count)};
    bool *is_cyclic = GM_NEW(arena, bool, array_count);
    for (size_t a = 0; a < array_count; a++) {
        for (size_t i = 0; i < reads[a].count; i++)
            is_cyclic[a] |= web.group[reads[a].items[i]] == web.group[a];
        web.first[a] = (uint32_t)web.edges.count;
        for (size_t i = 0; is_cyclic[a] && i < c->l->ir->arrays.items[a]->size; i++)
            GM_PUSH(arena, &web.edges, (struct gm_numbers){0});
    }
    for (size_t i = 0; i < model->joint.count; i++)
        if (is_node(&model->joint.items[i]) &&
            is_cyclic[model->joint.items[i].value->variables.id[0]])
            add_points(c, &web, &model->joint.items[i]);
    const uint32_t *group = gm_components(arena, web.edges.items, web.edges.count, &count);
    for (size_t a = 0; a < array_count; a++)
        for (size_t i = 0; is_cyclic[a] && c->covers[a].line && i < c->l->ir->arrays.items[a]->size;
             i++) {
            const struct gm_numbers *definer = &web.edges.items[web.first[a] + i];
            if (definer->count && c->covers[a].line[i] &&
                group[definer->items[0]] == group[web.first[a] + i])
                return report_cycle(c, &c->covers[a], i);
        }
    return true;
}

bool gm_is_directed(const struct gm_model *model, void *translator)
{
    struct gm_translator *t = translator;
    g_auto(gm_lowering) l = gm_lowering_begin(model, t->diag);
    const size_t array_count = model->ir->arrays.count;
    const struct checker c = {t, &l, model, GM_NEW(t->arena, struct cover, array_count)};
    for (size_t i = 0; i < t->lines.count; i++)
        if (t->lines.items[i]->kind == GM_STATEMENT_CONDITIONAL && !add_line(&c, i))
            return false;
    return has_no_gap_read(&c) && has_no_cycle(&c, array_count);
}
