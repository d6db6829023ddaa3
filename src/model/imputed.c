/* Data whose missing cells the joint draws, though they have no conditional. */
#include "model/expression.h"
#include "model/statement.h"

/* Marks the data that a tree reads, also through lets and functions. */
static void note_reads(struct gm_builder *b, const struct gm_node *node, bool *is_read)
{
    const struct gm_symbol *symbol =
        node->kind == GM_NODE_NAME || node->function ? gm_symbol_named(&b->l, node->name) : NULL;
    for (size_t i = 0; i < node->parts.count && g_strcmp0(node->name, "is_na"); i++)
        note_reads(b, node->parts.items[i], is_read);
    if (!symbol || is_read[symbol->position])
        return;
    is_read[symbol->position] = true;
    for (size_t p = 0; p < symbol->pieces.count; p++)
        note_reads(b, symbol->pieces.items[p]->value, is_read);
    if (node->function)
        note_reads(b, node->function->value, is_read);
}

bool gm_tree_reads(struct gm_builder *b, const struct gm_node *node, const struct gm_symbol *symbol)
{
    g_autofree bool *is_read = g_new0(bool, b->model->statements.count);
    note_reads(b, node, is_read);
    return is_read[symbol->position];
}

/* Where every conditional is written, they skip the missing cells unless the model reads those. */
void gm_find_imputed(struct gm_builder *b, const struct gm_statements *statements)
{
    bool *is_read = GM_NEW(b->l.arena, bool, statements->count), is_written = true;
    struct gm_statements lines = {0};
    for (size_t i = 0; b->has_joint && i < statements->count; i++) {
        const struct gm_statement *s = statements->items[i];
        const struct gm_symbol *symbol =
            s->kind == GM_STATEMENT_VAR
                ? gm_symbol_named(&b->l, gm_reference_name(s->subject)->name)
                : NULL;
        is_written &= !symbol || (symbol->is_target && s->value);
        lines = s->kind == GM_STATEMENT_JOINT ? s->lines : lines;
        for (size_t m = 0; s->kind == GM_STATEMENT_MONITOR && m < s->list.count; m++) {
            symbol = gm_symbol_named(&b->l, gm_reference_name(s->list.items[m])->name);
            if (symbol && symbol->statement->missing)
                is_read[symbol->position] = true;
        }
    }
    for (size_t i = 0; i < lines.count; i++)
        note_reads(b, lines.items[i]->value, is_read);
    for (size_t i = 0; i < lines.count; i++) {
        struct gm_symbol *symbol =
            gm_symbol_named(&b->l, gm_reference_name(lines.items[i]->subject)->name);
        if (symbol && symbol->statement->missing && !symbol->is_target)
            symbol->is_imputed = !is_written || is_read[symbol->position];
    }
    for (size_t i = 0; i < statements->count; i++)
        if (statements->items[i]->kind == GM_STATEMENT_JOINT)
            gm_integrate_censored(b, statements->items[i]);
}

/* The datum with this id, if its given values are to be read in place of the variable; or NULL. */
static const struct gm_symbol *taken(const struct gm_observing *self, uint32_t id)
{
    const struct gm_symbol *symbol = gm_symbol_of(self->scope, id);
    return symbol && symbol->given && symbol->is_imputed &&
                   (self->takes_all || symbol->is_read_as_given)
               ? symbol
               : NULL;
}

static const struct gm_expr *observe(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_observing *self = (struct gm_observing *)rewriter;
    bool reads_one = false;
    for (uint32_t i = 0; i < e->variables.count; i++)
        reads_one |= taken(self, e->variables.id[i]) != NULL;
    if (!reads_one)
        return e;
    e = gm_rewrite_args(rewriter, e);
    if (e->op != GM_LOAD || e->array->kind == GM_DATA)
        return e;
    if (e->array->kind == GM_VARIABLE)
        return taken(self, e->array->id)
                   ? gm_load(rewriter->ir, taken(self, e->array->id)->given, e->args)
                   : e;
    const struct gm_expr *body = gm_rewrite_body(rewriter, e->array);
    size_t known = 0;
    while (known < self->lets.count && (self->lets.items[known]->body != body ||
                                        self->lets.items[known]->name != e->array->name))
        known++;
    if (known == self->lets.count)
        GM_PUSH(rewriter->ir->arena, &self->lets,
                body == e->array->body ? e->array : gm_let_like(rewriter->ir, e->array, body));
    return gm_load(rewriter->ir, self->lets.items[known], e->args);
}

struct gm_observing gm_observing_new(struct gm_lowering *l)
{
    return (struct gm_observing){{.ir = l->ir, .rule = observe}, .scope = l->scope};
}

const struct gm_expr *gm_as_observed(struct gm_lowering *l, const struct gm_expr *e)
{
    struct gm_observing all = gm_observing_new(l);
    all.takes_all = true;
    const struct gm_expr *observed = e ? gm_rewrite(&all.rewriter, e) : NULL;
    return observed && gm_is_fixed(observed) ? observed : e;
}
