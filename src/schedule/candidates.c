#include "schedule/candidates.h"

#include "derive/derive.h"
#include "family/law.h"
#include "graph/finite_forest.h"
#include "model/build.h"
#include "move/hamiltonian.h"
#include "schedule/order_rule.h"
#include "syntax/parse.h"

#include <glib.h>
#include <string.h>

struct arrays GM_LIST(const struct gm_array *);

/* The steps so far, each in the place of its first variable. */
struct outline {
    struct gm_graph *graph;
    struct gm_arena *arena;
    struct arrays variables; /* that the chain draws, in the order of `plain` */
    const char **steps;      /* by array id: NULL for a draw of its own, and "" for none */
};

bool gm_has_derived_conditional(const struct gm_model *model)
{
    for (size_t c = 0; c < model->conditionals.count; c++)
        if (model->conditionals.items[c].is_derived)
            return true;
    return false;
}

static bool all_conditionals(const struct outline *o, const struct gm_array *variable,
                             bool (*holds)(const struct gm_conditional *))
{
    const struct gm_vertex *vertex = gm_vertex_of(o->graph, variable);
    for (size_t c = 0; c < vertex->conditionals.count; c++)
        if (!vertex->conditionals.items[c]->without.count && !holds(vertex->conditionals.items[c]))
            return false;
    return true;
}

static bool is_derived(const struct gm_conditional *c)
{
    return c->is_derived;
}

static bool is_exact(const struct gm_conditional *c)
{
    return !gm_law_is_move(c->law);
}

static bool is_normal(const struct gm_conditional *c)
{
    const struct gm_family *family = c->law->kind == GM_LAW_FAMILY ? c->law->spelling.family : NULL;
    return family && (!strcmp(family->name, "normal") || !strcmp(family->name, "mvnormal"));
}

static bool is_free(const struct outline *o, const struct gm_array *variable)
{
    return !o->steps[variable->id] && all_conditionals(o, variable, is_derived);
}

static struct outline outline_of(struct gm_graph *graph)
{
    const struct gm_model *model = graph->model;
    struct outline o = {graph, graph->ir->arena,
                        .steps = GM_NEW(graph->ir->arena, const char *, graph->id_count)};
    const char *block = NULL;
    for (size_t i = 0; i < model->conditionals.count; i++) {
        const struct gm_conditional *c = &model->conditionals.items[i];
        if (gm_vertex_of(graph, c->target.array)->conditionals.items[0] == c)
            GM_PUSH(o.arena, &o.variables, c->target.array);
        /* A statement over ragged rows makes a conditional for each length, all with one block. */
        if (!c->needed_block || c->needed_block == block)
            continue;
        block = c->needed_block;
        const char **own = &o.steps[c->target.array->id];
        *own = *own ? gm_format(o.arena, "%s, %s", *own, block) : block;
        if (c->points == gm_vertex_of(graph, c->without.items->array)->unobserved)
            o.steps[c->without.items->array->id] = "";
    }
    return o;
}

static const char *step_of(const struct outline *o, const char *kind, struct arrays members)
{
    g_autoptr(GString) names = g_string_new("");
    for (size_t m = 0; m < members.count; m++)
        g_string_append_printf(names, "%s%s", m ? ", " : "",
                               gm_name_spelling(o->arena, members.items[m]->name));
    return gm_format(o->arena, "%s(%s)", kind, names->str);
}

static void add_step(struct outline *o, const char *kind, struct arrays members)
{
    for (size_t m = 0; m < members.count; m++)
        o->steps[members.items[m]->id] = m ? "" : step_of(o, kind, members);
}

static struct gm_candidate_steps candidate_of(const struct outline *o, const char *reason)
{
    g_autoptr(GString) text = g_string_new("");
    for (size_t v = 0; v < o->variables.count; v++) {
        const struct gm_array *variable = o->variables.items[v];
        const char *step = o->steps[variable->id] ? o->steps[variable->id]
                                                  : gm_name_spelling(o->arena, variable->name);
        g_string_append_printf(text, "%s%s", *step && text->len ? ", " : "", step);
    }
    return (struct gm_candidate_steps){gm_format(o->arena, "%s", text->str), reason};
}

struct gm_candidate_steps gm_single_draws(struct gm_graph *graph)
{
    const struct outline o = outline_of(graph);
    return candidate_of(&o, "each variable has a step of its own");
}

static void block_chains(struct outline *o)
{
    for (size_t v = 0; v < o->variables.count; v++)
        if (o->variables.items[v]->is_int && is_free(o, o->variables.items[v]) &&
            gm_is_finite_forest(o->graph, o->variables.items[v]))
            add_step(o, "block", (struct arrays){&o->variables.items[v], 1, 1});
}

/* A model that is only a few small ints is drawn whole, from one table that is made once. */
static bool block_whole(struct outline *o)
{
    double states = 1;
    for (size_t v = 0; v < o->variables.count; v++) {
        const struct gm_array *variable = o->variables.items[v];
        if (!gm_is_bounded_int(variable) || !is_free(o, variable) || variable->rank)
            return false;
        states *= variable->hi - variable->lo + 1;
    }
    if (o->variables.count < 2 || states > GM_FEW_STATES)
        return false;
    add_step(o, "block", o->variables);
    return true;
}

/* Whether a parameter of the variable's normals reads the other variable. */
static bool reads(const struct outline *o, const struct gm_array *variable, int param,
                  const struct gm_array *other)
{
    const struct gm_vertex *vertex = gm_vertex_of(o->graph, variable);
    for (size_t c = 0; c < vertex->conditionals.count; c++)
        if (!vertex->conditionals.items[c]->without.count &&
            gm_set_has(vertex->conditionals.items[c]->law->params[param]->variables, other->id))
            return true;
    return false;
}

/* Two normals are linear in each other unless one is in the other's precision. */
static bool can_join(const struct outline *o, struct arrays block, const struct gm_array *variable)
{
    bool is_linked = !block.count;
    for (size_t m = 0; m < block.count; m++) {
        if (block.items[m] == variable || reads(o, variable, 1, block.items[m]) ||
            reads(o, block.items[m], 1, variable))
            return false;
        is_linked |= reads(o, variable, 0, block.items[m]);
    }
    return is_linked && !reads(o, variable, 1, variable);
}

static void block_normals(struct outline *o)
{
    struct arrays normals = {0};
    for (size_t v = 0; v < o->variables.count; v++)
        if (is_free(o, o->variables.items[v]) &&
            all_conditionals(o, o->variables.items[v], is_normal))
            GM_PUSH(o->arena, &normals, o->variables.items[v]);
    for (size_t first = 0; first < normals.count; first++) {
        struct arrays block = {0};
        for (size_t v = first; v < normals.count; v++) {
            if (o->steps[normals.items[v]->id] || !can_join(o, block, normals.items[v]))
                continue;
            GM_PUSH(o->arena, &block, normals.items[v]);
            v = first;
        }
        if (block.count > 1 || (block.count && reads(o, block.items[0], 0, block.items[0])))
            add_step(o, "block", block);
    }
}

struct gm_candidate_steps gm_exact_blocks(struct gm_graph *graph, bool is_gaussian)
{
    struct outline o = outline_of(graph);
    if (!block_whole(&o))
        block_chains(&o);
    if (is_gaussian)
        block_normals(&o);
    const struct gm_candidate_steps single = gm_single_draws(graph),
                                    own =
                                        candidate_of(&o, "what has an exact joint draw is blocked");
    return strcmp(own.steps, single.steps) ? own : single;
}

/* Where a member stands in the way, the others are tried without it. */
static struct gm_set smooth_reals(const struct outline *o, bool sifts, struct gm_obstacle *obstacle)
{
    struct gm_set members = {0};
    for (size_t v = 0; v < o->variables.count; v++)
        if (!o->variables.items[v]->is_int && is_free(o, o->variables.items[v]))
            members = gm_set_with(o->arena, members, o->variables.items[v]->id);
    while (sifts && members.count && !gm_hamiltonian_takes(o->graph->model, members, obstacle)) {
        const bool is_blamed = obstacle->variable && gm_set_has(members, obstacle->variable->id);
        struct gm_set rest = {0};
        for (uint32_t i = 0; is_blamed && i < members.count; i++)
            if (members.id[i] != obstacle->variable->id)
                rest = gm_set_with(o->arena, rest, members.id[i]);
        members = rest;
    }
    return members;
}

struct gm_candidate_steps gm_hamiltonian_candidate(struct gm_graph *graph, bool sifts,
                                                   struct gm_set scales)
{
    struct outline o = outline_of(graph);
    struct gm_obstacle obstacle = {.why = "there is no real to move"};
    block_chains(&o);
    const struct gm_set members = smooth_reals(&o, sifts, &obstacle);
    struct arrays moved = {0};
    for (size_t v = 0; v < o.variables.count; v++)
        if (gm_set_has(members, o.variables.items[v]->id))
            GM_PUSH(o.arena, &moved, o.variables.items[v]);
    if (!moved.count)
        return (struct gm_candidate_steps){NULL, obstacle.why};
    add_step(&o, "hamiltonian", moved);
    /* An exact draw costs less than a gradient. Any step of its own frees a scale that a trajectory
     * finds stiff, and a slice step can pass between mirrored modes. */
    const struct gm_set sliced = gm_set_union(o.arena, scales, gm_mirrored_variables(graph->model));
    for (size_t m = 0; m < moved.count; m++)
        if (all_conditionals(&o, moved.items[m], is_exact) ||
            gm_set_has(sliced, moved.items[m]->id))
            o.steps[moved.items[m]->id] =
                gm_format(o.arena, "%s%s%s", o.steps[moved.items[m]->id], m ? "" : ", ",
                          gm_name_spelling(o.arena, moved.items[m]->name));
    return candidate_of(&o, "the smooth reals move together");
}

static bool reads_any(const struct outline *o, const struct gm_array *variable,
                      struct gm_set others)
{
    const struct gm_vertex *vertex = gm_vertex_of(o->graph, variable);
    for (size_t c = 0; c < vertex->conditionals.count; c++)
        if (gm_sets_meet(gm_variables_read(o->graph, vertex->conditionals.items[c]), others))
            return true;
    return false;
}

struct gm_candidate_steps gm_marginal_candidate(struct gm_graph *graph)
{
    struct outline o = outline_of(graph);
    struct arrays ints = {0}, reals = {0};
    struct gm_set summed = {0};
    for (size_t v = 0; v < o.variables.count; v++) {
        const struct gm_array *variable = o.variables.items[v];
        if (!is_free(&o, variable) || (variable->is_int && !gm_is_bounded_int(variable)))
            return (struct gm_candidate_steps){0};
        GM_PUSH(o.arena, variable->is_int ? &ints : &reals, variable);
        summed = variable->is_int ? gm_set_with(o.arena, summed, variable->id) : summed;
    }
    if (!ints.count || !reals.count)
        return (struct gm_candidate_steps){0};
    g_autoptr(GString) text = g_string_new(step_of(&o, "collapse", ints));
    g_string_append_printf(text, ", %s", step_of(&o, "hamiltonian", reals));
    for (size_t v = 0; v < reals.count; v++)
        if (all_conditionals(&o, reals.items[v], is_exact) &&
            !reads_any(&o, reals.items[v], summed))
            g_string_append_printf(text, ", %s", gm_name_spelling(o.arena, reals.items[v]->name));
    const bool is_linked = ints.count > 1 || gm_is_finite_forest(graph, ints.items[0]);
    g_string_append_printf(text, ", %s",
                           is_linked ? step_of(&o, "block", ints)
                                     : gm_name_spelling(o.arena, ints.items[0]->name));
    const struct gm_set mirrored = gm_mirrored_variables(graph->model);
    for (size_t v = 0; v < reals.count; v++)
        if (gm_set_has(mirrored, reals.items[v]->id))
            g_string_append_printf(text, ", %s", gm_name_spelling(o.arena, reals.items[v]->name));
    return (struct gm_candidate_steps){gm_format(o.arena, "%s", text->str),
                                       "the reals move together, with the ints summed out"};
}

struct gm_schedule *gm_schedule_of_candidate(struct gm_graph *graph,
                                             struct gm_candidate_steps candidate,
                                             bool is_random_scan, struct gm_diag *diag)
{
    struct gm_written_schedule written = {.name = "auto"};
    if (!candidate.steps ||
        (*candidate.steps &&
         !gm_model_parse_orders(graph->model, "auto", candidate.steps, diag, &written.orders)))
        return NULL;
    struct gm_schedule *schedule =
        (struct gm_schedule *)gm_apply_order_rule(graph, &written, is_random_scan, diag, NULL);
    if (schedule) {
        schedule->text = candidate.steps;
        schedule->reason = candidate.reason;
    }
    return schedule;
}
