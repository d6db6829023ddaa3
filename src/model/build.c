/* The statements of a file, in order. One that is wrong does not stop the next from being read. */
#include "model/lengths.h"
#include "model/statement.h"

#include <string.h>

bool gm_has_had_enough(const struct gm_builder *b)
{
    return b->l.diag->errors - b->errors_before >= GM_MAX_ERRORS;
}

static bool is_piece(const struct gm_statement *statement)
{
    return statement->kind == GM_STATEMENT_LET || statement->kind == GM_STATEMENT_TALLY;
}

static bool declares(const struct gm_statement *statement)
{
    return statement->type || is_piece(statement) || statement->kind == GM_STATEMENT_FUNCTION;
}

/* Whether it defines elements of what an earlier statement has named. */
static bool is_further_piece(const struct gm_symbol *symbol, const struct gm_statement *statement)
{
    const struct gm_statement *first = symbol->statement;
    return statement->kind == GM_STATEMENT_LET && statement->subject->kind == GM_NODE_INDEX &&
           first->subject->kind == GM_NODE_INDEX && first->kind != GM_STATEMENT_TALLY &&
           (first->kind != GM_STATEMENT_DATA || first->missing);
}

static struct gm_symbol *subject_of(struct gm_builder *b, const struct gm_statement *statement)
{
    return gm_symbol_named(&b->l, gm_reference_name(statement->subject)->name);
}

static struct gm_symbol *add_symbol(struct gm_builder *b, const struct gm_statement *statement)
{
    struct gm_symbol *symbol = GM_NEW(b->l.arena, struct gm_symbol, 1);
    symbol->name = gm_reference_name(statement->subject)->name;
    symbol->statement = statement;
    symbol->position = statement->position;
    GM_PUSH(b->l.arena, &b->scope->symbols, symbol);
    g_hash_table_insert(b->l.names, (gpointer)symbol->name, symbol);
    return symbol;
}

/* Makes all the symbols first, since later statements decide which data are sizes, and which have
 * missing elements that are drawn. */
static void make_symbols(struct gm_builder *b, const struct gm_statements *statements)
{
    struct gm_arena *arena = b->l.arena;
    for (size_t i = 0; i < statements->count; i++) {
        const struct gm_statement *statement = statements->items[i];
        statements->items[i]->position = i;
        b->has_joint |= statement->kind == GM_STATEMENT_JOINT;
        if (!declares(statement) || subject_of(b, statement))
            continue;
        const struct gm_symbol *symbol = add_symbol(b, statement);
        if (statement->type)
            GM_PUSH(arena, &b->names, symbol->name);
    }
    for (size_t i = 0; i < statements->count; i++) {
        const struct gm_statement *statement = statements->items[i];
        struct gm_symbol *symbol = statement->subject ? subject_of(b, statement) : NULL;
        if (symbol && statement->kind == GM_STATEMENT_CONDITIONAL && !b->simulates)
            symbol->is_target = true;
        if (symbol && is_piece(statement) &&
            (symbol->statement == statement || is_further_piece(symbol, statement)))
            GM_PUSH(arena, &symbol->pieces, statements->items[i]);
        if (symbol && symbol->statement == statement && statement->kind == GM_STATEMENT_DATA)
            gm_note_sizes(&b->l, symbol);
    }
}

void gm_name_array(struct gm_builder *b, struct gm_symbol *symbol, const struct gm_array *array)
{
    while (b->scope->by_array.count <= array->id)
        GM_PUSH(b->l.arena, &b->scope->by_array, NULL);
    b->scope->by_array.items[array->id] = symbol;
}

struct statement_attempt {
    struct gm_attempt attempt;
    const struct gm_statement *statement;
    bool (*add)(struct gm_builder *b, const struct gm_statement *statement);
};

static bool try_statement(struct gm_attempt *attempt, struct gm_lowering *l)
{
    const struct statement_attempt *self = (const struct statement_attempt *)attempt;
    return self->add(l->builder, self->statement);
}

bool gm_add_for_each_length(struct gm_builder *b, const struct gm_statement *statement,
                            bool (*add)(struct gm_builder *, const struct gm_statement *))
{
    struct statement_attempt self = {{try_statement}, statement, add};
    return gm_for_each_length(&b->l, &self.attempt);
}

void gm_declare_symbol(struct gm_builder *b, struct gm_symbol *symbol)
{
    const struct gm_context outer = gm_enter_statement(&b->l, symbol->position);
    struct gm_diag *diag = b->l.diag;
    /* The caller may have turned messages off for a trial. A symbol is declared only once, so its
     * errors must be reported now. */
    b->l.diag = b->data.diag;
    symbol->state = GM_SYMBOL_BUSY;
    (symbol->statement->kind == GM_STATEMENT_DATA ? gm_add_datum : gm_add_variable)(b, symbol);
    if (symbol->state == GM_SYMBOL_BUSY)
        symbol->state = GM_SYMBOL_DECLARED;
    b->l.context = outer;
    b->l.diag = diag;
}

static void declare(struct gm_builder *b, const struct gm_statement *statement)
{
    struct gm_symbol *symbol = subject_of(b, statement);
    const struct gm_span span = gm_reference_name(statement->subject)->span;
    if (symbol->statement != statement && !is_further_piece(symbol, statement)) {
        gm_error(b->l.diag, span, "%s is declared twice", symbol->name);
        gm_note(b->l.diag, symbol->statement->subject->span, "it is first declared here");
        if (statement->type && is_piece(symbol->statement))
            gm_help(b->l.diag, "declare an array before a let that defines part of it");
    } else if (!strcmp(symbol->name, "inf")) {
        gm_error(b->l.diag, span, "inf is infinity, so it cannot be declared");
    } else if (statement->type && symbol->state == GM_SYMBOL_LATER) {
        gm_declare_symbol(b, symbol);
    } else if (!statement->type && symbol->definition) {
        gm_define(b, symbol);
    }
}

static void add(struct gm_builder *b, const struct gm_statement *statement, size_t position)
{
    gm_enter_statement(&b->l, position);
    b->l.ir->here = b->l.ir->statement = statement->span;
    if (declares(statement))
        declare(b, statement);
    else if (statement->kind == GM_STATEMENT_CONDITIONAL && !b->simulates)
        gm_add_conditional(b, statement);
    else if (statement->kind == GM_STATEMENT_MONITOR)
        gm_lower_monitors(&b->l, statement, &b->model->monitors);
    else if (statement->kind == GM_STATEMENT_SCHEDULE && !b->simulates)
        gm_add_schedule(b, statement);
    else if (statement->kind == GM_STATEMENT_JOINT)
        gm_add_joint(b, statement);
}

bool gm_add_derived(struct gm_builder *b, struct gm_statement *statement)
{
    const int errors = b->l.diag->errors;
    statement->position = b->model->statements.count + b->model->derived.count;
    GM_PUSH(b->l.arena, &b->model->derived, statement);
    if (declares(statement)) {
        struct gm_symbol *symbol = add_symbol(b, statement);
        GM_PUSH(b->l.arena, &symbol->pieces, statement);
        gm_plan_definition(b, symbol);
    }
    add(b, statement, statement->position);
    return b->l.diag->errors == errors;
}

/* With a joint, monitors come last, when it is known which elements have values. */
static void add_all(struct gm_builder *b, const struct gm_statements *statements, bool are_late)
{
    for (size_t i = 0; i < statements->count && !gm_has_had_enough(b); i++)
        if (are_late == (b->has_joint && statements->items[i]->kind == GM_STATEMENT_MONITOR))
            add(b, statements->items[i], i);
}

static void list_data(struct gm_builder *b)
{
    for (size_t i = 0; i < b->scope->symbols.count; i++) {
        struct gm_symbol *symbol = b->scope->symbols.items[i];
        if (symbol->state == GM_SYMBOL_PENDING)
            gm_settle_size(b, symbol);
        if (symbol->statement->kind == GM_STATEMENT_DATA)
            GM_PUSH(b->l.arena, &b->model->data,
                    (struct gm_bound_datum){symbol->given ? symbol->given : symbol->stored,
                                            symbol->origin});
    }
}

static bool build(struct gm_builder *b, const struct gm_statements *statements,
                  const struct gm_model_inputs *inputs)
{
    const struct gm_model *model = b->model;
    b->model->statements = *statements;
    make_symbols(b, statements);
    if (!gm_link_calls(&b->l, statements) || !gm_read_inputs(b, statements, inputs))
        return false;
    gm_plan_definitions(b);
    (b->simulates ? gm_find_simulated : gm_find_imputed)(b, statements);
    add_all(b, statements, false);

    /* The checks that follow would only echo an earlier error. */
    if (b->l.diag->errors > b->errors_before)
        return false;
    list_data(b);
    gm_check_inputs_used(b);
    gm_check_joint(b);
    if (inputs->vet && b->l.diag->errors == b->errors_before && !inputs->vet(model, inputs->vetter))
        return false;
    if (b->simulates && b->l.diag->errors == b->errors_before) {
        gm_arrange_simulation(b);
        add_all(b, statements, true);
        gm_simulate_monitored_lets(b->model);
        return b->l.diag->errors == b->errors_before;
    }
    if (b->joint && b->l.diag->errors == b->errors_before)
        gm_derive_missing(b, inputs);
    add_all(b, statements, true);
    if (!b->joint || b->l.diag->errors == b->errors_before)
        gm_check_completeness(b);
    if (!model->variables.count && !model->predictions.count && !model->monitors.count)
        gm_refuse(&b->l, (struct gm_span){.source = model->source},
                  "declare a variable, as in var real x = 0, and draw it: x ~ normal(0, sd = 1)",
                  "this model has nothing to draw");
    return b->l.diag->errors == b->errors_before;
}

static void add_draws(struct gm_arena *arena, struct gm_variable_draws *draws,
                      const struct gm_steps *steps)
{
    for (size_t s = 0; s < steps->count; s++)
        for (size_t u = 0; u < steps->items[s].updates.count; u++) {
            const struct gm_update *update = &steps->items[s].updates.items[u];
            if (update->law)
                GM_PUSH(arena, draws,
                        (struct gm_variable_draw){update->target.array, update->law, false});
        }
}

/* Finds the variables whose true logs are kept. Every let and prediction counts, monitored or not,
 * so that the draws do not depend on the monitors. */
static void find_true_logs(const struct gm_builder *b)
{
    struct gm_model *model = b->model;
    struct gm_variable_draws draws = {0};
    add_draws(b->l.arena, &draws, &model->starts);
    add_draws(b->l.arena, &draws, &model->predictions);
    for (size_t i = 0; i < model->conditionals.count; i++) {
        const struct gm_conditional *c = &model->conditionals.items[i];
        GM_PUSH(b->l.arena, &draws, (struct gm_variable_draw){c->target.array, c->law, true});
    }
    struct gm_true_logs *logs = model->true_logs = gm_true_logs_new(model->ir, &draws);
    for (size_t i = 0; i < b->scope->symbols.count; i++) {
        const struct gm_array *array = b->scope->symbols.items[i]->array;
        if (array && array->body)
            gm_read_true_logs(logs, array->body);
    }
    for (size_t s = 0; s < model->predictions.count; s++)
        for (size_t u = 0; u < model->predictions.items[s].updates.count; u++)
            gm_read_true_logs(logs, model->predictions.items[s].updates.items[u].value);
}

const struct gm_model *gm_model_build(struct gm_arena *arena, const struct gm_source *source,
                                      const struct gm_model_inputs *inputs, struct gm_diag *diag)
{
    struct gm_statements statements;
    return gm_parse_model(arena, source, diag, &statements)
               ? gm_model_build_tree(arena, source, statements, inputs, diag)
               : NULL;
}

const struct gm_model *gm_model_build_tree(struct gm_arena *arena, const struct gm_source *source,
                                           struct gm_statements statements,
                                           const struct gm_model_inputs *inputs,
                                           struct gm_diag *diag)
{
    struct gm_builder b = {.model = GM_NEW(arena, struct gm_model, 1),
                           .scope = GM_NEW(arena, struct gm_name_scope, 1),
                           .simulates = inputs->simulates,
                           .truth = inputs->truth,
                           .errors_before = diag->errors};
    *b.model = (struct gm_model){.ir = gm_ir_new(arena), .source = source, .scope = b.scope};
    b.model->ir->diag = diag;
    b.l = gm_lowering_begin(b.model, diag);
    b.l.builder = &b;
    const bool is_right = build(&b, &statements, inputs);
    if (is_right)
        find_true_logs(&b);
    gm_lowering_end(&b.l);
    b.model->ir->statement = GM_NOWHERE;
    return is_right ? b.model : NULL;
}

const struct gm_levels *gm_model_levels(const struct gm_model *model, const struct gm_array *array,
                                        int dimension)
{
    const struct gm_symbol *symbol = gm_symbol_of(model->scope, array->id);
    const struct gm_symbol *size = symbol ? symbol->sizes[dimension] : NULL;
    const size_t extent = (array->ragged ? array->ragged->extent : array->extent)[dimension];
    return size && size->levels && size->levels->count == extent ? size->levels : NULL;
}
