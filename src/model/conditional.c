/* `target without ... | ... ~ distribution`, and what it may read. */
#include "model/distribution.h"
#include "model/levels.h"
#include "model/statement.h"
#include "optimise/evaluate.h"
#include "optimise/reads.h"

#include <stdlib.h>
#include <string.h>

/* The most pairs of a point and an element that are listed to see what a conditional reads. */
#define MOST_READS ((size_t)1 << 25)

/* Reports a read of `variable` where the statement makes it, directly or through a let. Mentions
 * before number `first` are those of its target and its lists, which read nothing. */
static bool refuse_read(struct gm_lowering *l, size_t first, const struct gm_conditional *c,
                        const struct gm_array *variable, const char *what, const char *why,
                        const char *help)
{
    for (size_t i = first; i < l->context.mentions.count; i++) {
        const struct gm_mention *mention = &l->context.mentions.items[i];
        if (mention->symbol->stored == variable)
            return gm_refuse(l, mention->span, help, "this reads %s, %s", what, why);
        if (gm_set_has(gm_symbol_reads(l, mention->symbol), variable->id))
            return gm_refuse(l, mention->span, help, "through %s, this reads %s, %s",
                             mention->symbol->name, what, why);
    }
    return gm_refuse(l, c->span, help, "this reads %s, %s", what, why);
}

static bool lower_without(struct gm_lowering *l, const struct gm_statement *statement,
                          const struct gm_points *points, struct gm_conditional *c)
{
    for (size_t i = 0; i < statement->without.count; i++) {
        const struct gm_node *reference = statement->without.items[i];
        struct gm_target member;
        if (!gm_lower_place(l, reference, points, &member) ||
            !gm_can_be_drawn(l, reference, member.symbol) ||
            !gm_has_plain_slice(l, reference, &member))
            return false;
        if (member.place.array->kind != GM_VARIABLE)
            continue;
        GM_PUSH(l->arena, &c->without, member.place);
        if (reference->kind == GM_NODE_INDEX)
            GM_PUSH(l->arena, &c->left_out, member.place);
    }
    return true;
}

static bool names_itself(const struct gm_node *target, const struct gm_node *listed)
{
    if (strcmp(gm_reference_name(target)->name, gm_reference_name(listed)->name) != 0 ||
        gm_subscript_count(target) != gm_subscript_count(listed))
        return false;
    for (size_t d = 0; d < gm_subscript_count(target); d++) {
        const struct gm_node *own = gm_subscript(target, d), *other = gm_subscript(listed, d);
        const bool is_its_index = own->kind == GM_NODE_IN && other->kind == GM_NODE_NAME &&
                                  !strcmp(own->name, other->name);
        if (!is_its_index && !gm_nodes_equal(own, other))
            return false;
    }
    return true;
}

/* Marks the variables after the |. Their indices are checked, but do not limit what may be read.
 * Listing the target itself makes the conditional a transition. */
static bool lower_listed(struct gm_lowering *l, const struct gm_statement *statement,
                         struct gm_conditional *c)
{
    l->context.guards++;
    for (size_t i = 0; i < statement->list.count; i++) {
        const struct gm_node *reference = statement->list.items[i];
        const struct gm_symbol *symbol = gm_resolve(l, gm_reference_name(reference));
        const bool is_itself = names_itself(statement->subject, reference);
        if (!symbol || (!is_itself && !gm_lower(l, reference).body))
            return false;
        const struct gm_set reads = gm_symbol_reads(l, symbol);
        for (uint32_t k = 0; k < reads.count; k++)
            gm_symbol_of(l->scope, reads.id[k])->listed_by = statement;
        c->is_transition |= is_itself;
    }
    l->context.guards--;
    return true;
}

static bool reads_only_listed(struct gm_lowering *l, const struct gm_statement *statement,
                              size_t first, const struct gm_conditional *c,
                              const struct gm_exprs *exprs)
{
    for (size_t i = 0; statement->list.count && i < exprs->count; i++) {
        const struct gm_set reads = exprs->items[i]->variables;
        for (uint32_t k = 0; k < reads.count; k++) {
            const struct gm_symbol *read = gm_symbol_of(l->scope, reads.id[k]);
            if (read->listed_by != statement && read->stored != c->target.array &&
                !(read->given && read->statement->kind == GM_STATEMENT_DATA))
                return refuse_read(l, first, c, read->stored, read->name,
                                   "which is not listed after the |",
                                   "add it to the list, or leave the whole list out");
        }
    }
    return true;
}

/* Expands the lets that read `variable`, and replaces each tally by a new variable. What is left
 * are the reads that count, since a tally leaves out the terms that `without` names. */
struct untallying {
    struct gm_rewriter rewriter;
    const struct gm_array *variable;
};

static const struct gm_expr *untally(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_ir *ir = rewriter->ir;
    if (!e->has_let || !gm_set_has(e->variables, ((struct untallying *)rewriter)->variable->id))
        return e;
    if (e->op == GM_LOAD && e->array->kind == GM_LET)
        return gm_rewrite(rewriter, gm_expand(ir, e));
    e = gm_rewrite_args(rewriter, e);
    if (e->op != GM_LOAD || e->array->kind != GM_TALLY)
        return e;
    const struct gm_array *tally = e->array;
    return gm_load(
        ir, gm_array_new(ir, GM_VARIABLE, tally->name, tally->is_int, tally->rank, tally->extent),
        e->args);
}

/* Finds an element of `place` that `exprs` read at the same point. */
static bool find_read(struct gm_lowering *l, const struct gm_loop *loop,
                      const struct gm_exprs *exprs, const struct gm_place *place, size_t *element)
{
    struct untallying pass = {{.ir = l->ir, .rule = untally}, place->array};
    struct gm_exprs direct = {0};
    for (size_t i = 0; i < exprs->count; i++) {
        const struct gm_expr *e = gm_rewrite(&pass.rewriter, exprs->items[i]);
        if (gm_set_has(e->variables, place->array->id))
            GM_PUSH(l->arena, &direct, e);
    }
    if (!direct.count)
        return false;
    const struct gm_lists reads = gm_reads_of(l->ir, &direct, loop, place->array, MOST_READS);
    const size_t width = gm_loop_size(&place->slice), count = gm_loop_size(loop) * width;
    const double *elements = reads.is_dense ? NULL : gm_place_numbers(l->ir, place, loop);
    for (size_t i = 0; elements && i < count; i++) {
        const uint32_t wanted = (uint32_t)elements[i];
        const size_t from = reads.start[i / width], to = reads.start[i / width + 1];
        *element = wanted;
        if (to > from &&
            bsearch(&wanted, reads.item + from, to - from, sizeof wanted, gm_compare_elements))
            return true;
    }
    return false;
}

static bool is_left_out(const struct gm_conditional *c, const struct gm_place *place)
{
    for (size_t i = 0; i < c->left_out.count; i++)
        if (c->left_out.items[i].array == place->array && place->array->rank &&
            c->left_out.items[i].index[0] == place->index[0])
            return true;
    return false;
}

static bool respects_without(struct gm_lowering *l, size_t first, const struct gm_conditional *c,
                             const struct gm_exprs *exprs)
{
    static const char why[] = "which `without` integrates out";
    static const char help[] = "a reduced conditional cannot depend on what it leaves out";
    struct gm_exprs own = {0};
    GM_PUSH(l->arena, &own, gm_place_load(l->ir, &c->target));
    for (size_t w = 0; w < c->without.count; w++) {
        const struct gm_place *place = &c->without.items[w];
        const struct gm_array *array = place->array;
        size_t element = 0;
        if (find_read(l, &c->loop, &own, place, &element))
            return gm_refuse(l, c->target_span, NULL, "%s cannot be both drawn and integrated out",
                             gm_element_name(l->arena, array, element));
        if (is_left_out(c, place)) {
            if (find_read(l, &c->loop, exprs, place, &element))
                return refuse_read(l, first, c, array, gm_element_name(l->arena, array, element),
                                   why, help);
            continue;
        }
        for (size_t i = 0; i < exprs->count; i++)
            if (gm_set_has(exprs->items[i]->variables, array->id))
                return refuse_read(l, first, c, array, array->name, why, help);
    }
    return true;
}

/* The `without` list as a text: sorted, and with the target's indices numbered instead of named. */
static const char *without_key(struct gm_lowering *l, const struct gm_statement *statement)
{
    const struct gm_node *target = statement->subject;
    const size_t count = statement->without.count;
    const char **members = GM_NEW(l->arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct gm_node *reference = statement->without.items[i];
        members[i] = gm_reference_name(reference)->name;
        for (size_t d = 0; d < gm_subscript_count(reference); d++) {
            const struct gm_node *subscript = gm_subscript(reference, d);
            const char *text = gm_quote(l, subscript);
            for (size_t t = 0; t < gm_subscript_count(target); t++) {
                const struct gm_node *own = gm_subscript(target, t);
                if (!strcmp(text, own->kind == GM_NODE_IN ? own->name : gm_quote(l, own)))
                    text = gm_format(l->arena, "#%zu", t);
            }
            members[i] = gm_format(l->arena, "%s,%s", members[i], text);
        }
    }
    qsort(members, count, sizeof *members, gm_compare_texts);
    g_autofree char *key = g_strjoinv(" ", (char **)members);
    return gm_format(l->arena, "%s", key);
}

/* Narrows the conditional to the points that are kept. */
static bool flatten(struct gm_lowering *l, const struct gm_points *points, struct gm_conditional *c)
{
    struct gm_mover flat;
    if (!gm_flatten(l->ir, points, c->target_span, l->diag, &flat))
        return false;
    c->loop = flat.over;
    if (!flat.from.count || !gm_loop_size(&c->loop))
        return true;
    c->law = gm_law_rewrite(&flat.rewriter, c->law);
    c->target = gm_move_place(&flat, c->target);
    c->without = gm_move_places(&flat, &c->without);
    c->left_out = gm_move_places(&flat, &c->left_out);
    return true;
}

const struct gm_law *gm_lower_right_side(struct gm_lowering *l,
                                         const struct gm_statement *statement,
                                         const struct gm_target *target, bool is_int)
{
    struct gm_place element = target->place;
    element.slice = (struct gm_loop){0};
    struct gm_law_frame frame = {.subject = gm_quote(l, statement->subject),
                                 .is_int = is_int,
                                 .shape = target->shape,
                                 .target = &element};
    const struct gm_law *law = gm_lower_law(l, statement->value, &frame);
    return law && gm_law_fills(l, law, &frame) &&
                   gm_suits_levels(l, statement, law, gm_place_load(l->ir, &element))
               ? law
               : NULL;
}

static bool add_conditional(struct gm_builder *b, const struct gm_statement *statement)
{
    struct gm_lowering *l = &b->l;
    const struct gm_node *subject = statement->subject;
    struct gm_conditional c = {.span = statement->span,
                               .target_span = subject->span,
                               .is_derived = b->is_deriving,
                               .method = statement->method,
                               .needed_block = statement->needed_block};
    struct gm_points points;
    struct gm_target target;
    if (!gm_lower_loops(l, statement, &points) || !gm_lower_target(l, subject, &points, &target) ||
        !gm_can_be_drawn(l, subject, target.symbol))
        return false;
    if (l->context.lengths.count && !gm_shape_size(&target.shape))
        return true;
    if (!lower_without(l, statement, &points, &c) || !lower_listed(l, statement, &c))
        return false;
    const size_t first = l->context.mentions.count;
    c.law = gm_lower_right_side(l, statement, &target, target.place.array->is_int);
    if (!c.law || !gm_reads_no_prediction(l, "a conditional"))
        return false;
    struct gm_law *law = GM_COPY(l->arena, struct gm_law, c.law, 1);
    law->is_derived = c.is_derived;
    c.law = law;
    gm_keep_lengths(l, &points);
    if (c.law->rank == 0)
        gm_unslice(&points, &target);
    const struct gm_array *given = target.symbol->given;
    if (!gm_has_plain_slice(l, subject, &target) ||
        (given && !gm_keep_elements(l, subject, given, &target.place, true, &points)))
        return false;
    c.target = target.place;
    if (!flatten(l, &points, &c))
        return false;
    if (c.target.array->kind != GM_VARIABLE || gm_loop_size(&c.loop) == 0)
        return true;
    struct gm_exprs exprs = {0};
    gm_law_exprs(l->ir, c.law, &exprs);
    if (!reads_only_listed(l, statement, first, &c, &exprs) ||
        !respects_without(l, first, &c, &exprs))
        return false;
    GM_PUSH(l->arena, &c.left_out, c.target);
    c.points = gm_loop_size(&c.loop);
    c.width = gm_loop_size(&c.target.slice);
    c.without_key = without_key(l, statement);
    if (gm_law_has_proposal(c.law)) {
        struct gm_array *fates = gm_array_new(l->ir, GM_VARIABLE, "proposal", true, 1, &c.points);
        fates->lo = GM_NOT_PROPOSED;
        fates->hi = GM_ACCEPTED;
        c.fate = (struct gm_place){fates, .index = {gm_loop_position(l->ir, &c.loop)}};
    }
    GM_PUSH(l->arena, &b->model->conditionals, c);
    return true;
}

bool gm_add_conditional(struct gm_builder *b, const struct gm_statement *statement)
{
    return gm_add_for_each_length(b, statement, add_conditional);
}
