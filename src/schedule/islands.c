/* Each point of the joint that rules out some states of several elements gets a window (see
 * window.h). That takes in the neighbouring constraints, while its states are few. */
#include "schedule/islands.h"

#include "graph/graph.h"
#include "schedule/window.h"

#include <glib.h>
#include <math.h>

/* The additions that may be spent on the windows of one term. */
static const double work_for_term = 2e7;

enum { MOST_AXES = 1000, MOST_NAMED = 4 };

/* How the schedule draws a variable. Higher numbers are blocks. */
enum { NOT_DERIVED, SINGLY };

struct term {
    const struct gm_joint_term *joint;
    struct gm_set tied; /* the variables that may decide whether it is -inf */
    struct gm_lists *reads;
    struct gm_query *query;
    bool *is_seen; /* by point: it has been in a window */
};

struct factor {
    struct term *term;
    size_t point;
};

struct factors GM_LIST(struct factor);

struct search {
    struct gm_graph *graph;
    struct gm_arena *arena;
    struct gm_machine *machine;
    size_t *drawn; /* by array id */
    struct term *terms;
    struct factors **readers; /* by array id, then element; listed on demand */
    double work_left;
};

static void find_drawn(struct search *s, const struct gm_schedule *schedule)
{
    for (size_t i = 0; i < schedule->steps.count; i++) {
        const struct gm_updates *updates = &schedule->steps.items[i].updates;
        for (size_t u = 0; u < updates->count; u++) {
            const struct gm_law *law = updates->items[u].law;
            const uint32_t id = updates->items[u].target.array->id;
            if (!gm_is_variable(s->graph, id))
                continue;
            /* A trajectory crosses no more than single draws do. */
            if (schedule->origins.items[i].hamiltonian || (law && law->is_derived && !law->rank))
                s->drawn[id] = MAX(s->drawn[id], SINGLY);
            else if (!law || law->is_derived)
                s->drawn[id] = SINGLY + 1 + i;
        }
    }
}

/* Which variables a term ties */

static struct gm_set only(const struct search *s, struct gm_set all, bool is_int)
{
    struct gm_set some = {0};
    for (uint32_t i = 0; i < all.count; i++)
        if (gm_is_variable(s->graph, all.id[i]) && s->graph->vertices[all.id[i]].unobserved &&
            s->graph->ir->arrays.items[all.id[i]]->is_int == is_int)
            some = gm_set_with(s->arena, some, all.id[i]);
    return some;
}

/* Adds the variables that the model compares or rounds in `e`. */
static void add_compared(const struct search *s, const struct gm_expr *e, struct gm_map *seen,
                         struct gm_set *found)
{
    if (!e->variables.count || !gm_map_visit(s->arena, seen, e))
        return;
    if (gm_is_written_jump(s->graph->ir, e))
        *found = gm_set_union(s->arena, *found, e->variables);
    if (e->op == GM_LOAD && e->array->body)
        add_compared(s, e->array->body, seen, found);
    for (int i = 0; i < e->arg_count; i++)
        add_compared(s, e->args[i], seen, found);
}

/* The variables that may move the ends of a law's support. */
static struct gm_set read_by_ends(const struct search *s, const struct gm_law *law)
{
    struct gm_set read = {0};
    if (!law)
        return read;
    const bool has_ends = law->kind == GM_LAW_FAMILY && law->spelling.family->support;
    const struct gm_expr *own[] = {law->lo, law->hi, law->condition,
                                   has_ends ? law->params[0] : NULL,
                                   has_ends ? law->params[1] : NULL};
    for (size_t i = 0; i < GM_COUNT(own); i++)
        read = own[i] ? gm_set_union(s->arena, read, own[i]->variables) : read;
    return gm_set_union(
        s->arena, read,
        gm_set_union(s->arena, read_by_ends(s, law->inner), read_by_ends(s, law->other)));
}

/* The reals that a term compares, or keeps between ends that an int chooses. */
static struct gm_set tied_reals(const struct search *s, const struct gm_joint_term *term)
{
    struct gm_set found = {0};
    if (s->graph->ir->jumps.count)
        add_compared(s, term->log_density, &(struct gm_map){0}, &found);
    const struct gm_set ends = read_by_ends(s, term->law);
    if (only(s, ends, true).count && only(s, term->value->variables, false).count)
        found = gm_set_union(s->arena, found, gm_set_union(s->arena, ends, term->value->variables));
    return only(s, found, false);
}

/* A term is left out if a written conditional draws what it ties. So is a spike, which has a block
 * of its own. */
static void find_tied(struct search *s)
{
    const struct gm_model *model = s->graph->model;
    struct gm_set reals = {0};
    for (size_t t = 0; t < model->joint.count; t++) {
        const struct gm_joint_term *joint = &model->joint.items[t];
        s->terms[t] = (struct term){joint, .tied = tied_reals(s, joint)};
        reals = gm_set_union(s->arena, reals, s->terms[t].tied);
    }
    for (struct term *term = s->terms; term < s->terms + model->joint.count; term++) {
        const struct gm_joint_term *joint = term->joint;
        term->tied =
            gm_set_union(s->arena, term->tied, only(s, joint->log_density->variables, true));
        if (joint->law && gm_set_has(reals, joint->place.array->id))
            term->tied = gm_set_with(s->arena, term->tied, joint->place.array->id);
        bool is_left_out = joint->law && !joint->law->is_int &&
                           !gm_equals(gm_law_is_point(model->ir, joint->law), 0);
        for (uint32_t i = 0; i < term->tied.count; i++)
            is_left_out |= s->drawn[term->tied.id[i]] == NOT_DERIVED;
        if (is_left_out)
            term->tied = (struct gm_set){0};
    }
}

/* Whether a point of it may read elements that are drawn apart. */
static bool may_tie_several(const struct search *s, const struct term *term)
{
    const struct gm_expr *e = term->joint->log_density;
    if (!term->tied.count)
        return false;
    const size_t first = s->drawn[term->tied.id[0]];
    bool is_one_block = first > SINGLY;
    for (uint32_t i = 1; i < term->tied.count; i++)
        is_one_block &= s->drawn[term->tied.id[i]] == first;
    return !is_one_block && !(e->lo > -INFINITY && !e->may_fail);
}

/* Which elements a factor ties */

static struct gm_read_list reads_at(struct search *s, struct factor factor, uint32_t variable)
{
    struct gm_ir *ir = s->graph->ir;
    struct term *term = factor.term;
    if (!term->reads) {
        const struct gm_expr *e = term->joint->log_density;
        const size_t points = gm_loop_size(&term->joint->loop);
        term->is_seen = GM_NEW(s->arena, bool, points);
        term->reads = GM_NEW(s->arena, struct gm_lists, term->tied.count);
        for (uint32_t i = 0; i < term->tied.count; i++)
            term->reads[i] = gm_reads_of(ir, &(struct gm_exprs){&e, 1, 1}, &term->joint->loop,
                                         ir->arrays.items[term->tied.id[i]],
                                         8 * points + 100 * (size_t)MOST_AXES);
    }
    return gm_reads_at(&term->reads[variable], ir->arrays.items[term->tied.id[variable]],
                       factor.point);
}

static size_t read_count(struct search *s, struct factor factor)
{
    size_t count = 0;
    for (uint32_t v = 0; v < factor.term->tied.count; v++)
        count += reads_at(s, factor, v).count;
    return count;
}

static struct factors readers_of(struct search *s, struct gm_state_element element)
{
    struct factors **all = &s->readers[element.array->id];
    if (*all)
        return (*all)[element.number];
    *all = GM_NEW(s->arena, struct factors, element.array->size);
    for (struct term *term = s->terms; term < s->terms + s->graph->model->joint.count; term++)
        for (uint32_t v = 0; v < term->tied.count; v++)
            for (struct factor f = {term, 0}; term->tied.id[v] == element.array->id &&
                                              f.point < gm_loop_size(&term->joint->loop);
                 f.point++) {
                const struct gm_read_list read = reads_at(s, f, v);
                for (size_t i = 0; read.count <= MOST_AXES && i < read.count; i++)
                    GM_PUSH(s->arena, &(*all)[gm_read_at(read, i).number], f);
            }
    return (*all)[element.number];
}

/* Windows */

static bool has_axis(const struct gm_state_window *window, struct gm_state_element element)
{
    for (size_t a = 0; a < window->axes.count; a++)
        if (window->axes.items[a].element.array == element.array &&
            window->axes.items[a].element.number == element.number)
            return true;
    return false;
}

static void add_axes(struct search *s, struct gm_state_window *window, struct factor factor)
{
    for (uint32_t v = 0; v < factor.term->tied.count; v++) {
        const struct gm_read_list read = reads_at(s, factor, v);
        const size_t drawn = s->drawn[read.variable->id];
        const double *start = gm_vertex_of(s->graph, read.variable)->variable->refuge;
        s->work_left -= (double)(read.count * (10 + window->axes.count));
        for (size_t i = 0; i < read.count; i++) {
            const struct gm_state_element element = gm_read_at(read, i);
            if (!gm_is_observed(s->graph, element) && !has_axis(window, element))
                GM_PUSH(window->arena, &window->axes,
                        (struct gm_window_axis){element, start[element.number], drawn - SINGLY});
        }
    }
}

static void add_constraint(struct search *s, struct gm_state_window *window, struct factor factor)
{
    const struct gm_model *model = s->graph->model;
    struct term *term = factor.term;
    if (!s->machine) {
        s->machine = gm_machine_new(model->ir, 1, 1);
        for (size_t v = 0; v < model->variables.count; v++)
            gm_machine_write(s->machine, model->variables.items[v].array, 0,
                             model->variables.items[v].refuge);
    }
    if (!term->query)
        term->query = gm_query_new(s->machine, &term->joint->loop, term->joint->log_density);
    window->machine = s->machine;
    for (size_t c = 0; c < window->constraints.count; c++)
        if (window->constraints.items[c].query == term->query &&
            window->constraints.items[c].point == factor.point)
            return;
    s->work_left -= (double)window->constraints.count;
    GM_PUSH(window->arena, &window->constraints, (struct gm_constraint){term->query, factor.point});
}

/* Makes the window of one factor. False unless that constrains several elements. */
static bool open_window(struct search *s, struct factor factor, struct gm_state_window *window)
{
    add_axes(s, window, factor);
    if (window->axes.count < 2)
        return false;
    add_constraint(s, window, factor);
    return gm_window_is_constrained(window);
}

static void grow(struct search *s, struct gm_state_window *window)
{
    for (size_t a = 0; a < window->axes.count; a++) {
        const struct factors readers = readers_of(s, window->axes.items[a].element);
        for (size_t r = 0; r < readers.count && s->work_left > 0; r++) {
            const struct factor factor = readers.items[r];
            const size_t before = window->axes.count;
            struct gm_state_window own = {window->arena, .work_left = &s->work_left};
            add_axes(s, window, factor);
            if (window->axes.count > before && (gm_window_states(window) > GM_MOST_WINDOW_STATES ||
                                                !open_window(s, factor, &own))) {
                window->axes.count = before;
                continue;
            }
            add_constraint(s, window, factor);
            factor.term->is_seen[factor.point] = true;
        }
    }
}

/* The values that differ from those of `other`. */
static const char *state_text(const struct gm_state_window *window, const double *values,
                              const double *other)
{
    const char *text = "";
    for (size_t a = 0, named = 0; a < window->axes.count && named <= MOST_NAMED; a++) {
        const struct gm_state_element element = window->axes.items[a].element;
        if (values[a] == other[a])
            continue;
        text = ++named > MOST_NAMED
                   ? gm_format(window->arena, "%s, ...", text)
                   : gm_format(window->arena, "%s%s%s = %g", text, *text ? ", " : "",
                               gm_element_name(window->arena, element.array, element.number),
                               values[a]);
    }
    return text;
}

static bool try_factor(struct search *s, struct factor factor, struct gm_diag *diag)
{
    const size_t count = read_count(s, factor);
    if (count < 2 || count > MOST_AXES || factor.term->is_seen[factor.point])
        return true;
    struct gm_state_window window = {gm_arena_new(), .work_left = &s->work_left};
    bool is_linked = !open_window(s, factor, &window);
    if (!is_linked) {
        grow(s, &window);
        double *one = GM_NEW(window.arena, double, window.axes.count),
               *other = GM_NEW(window.arena, double, window.axes.count);
        is_linked =
            !gm_window_find_islands(&window, one, other) ||
            gm_reject(
                diag, factor.term->joint->span,
                "solve for one with `let`, and keep its line as `log_density += logpdf(b, ...)`; "
                "or let one `int` number the allowed states; or rule out those that are not meant",
                "this constraint ties values together, so that no draws of one at a time "
                "lead from (%s) to (%s)",
                state_text(&window, one, other), state_text(&window, other, one));
    }
    gm_arena_free(window.arena);
    return is_linked;
}

static bool try_term(struct search *s, struct term *term, struct gm_diag *diag)
{
    s->work_left = work_for_term;
    for (size_t p = 0; p < gm_loop_size(&term->joint->loop) && s->work_left > 0; p++)
        if (!try_factor(s, (struct factor){term, p}, diag))
            return false;
    return true;
}

bool gm_finds_no_islands(const struct gm_model *model, const struct gm_schedule *schedule,
                         struct gm_diag *diag)
{
    if (!model->joint.count || !model->variables.count || !model->variables.items->refuge)
        return true;
    struct search s = {gm_graph_new(model), .arena = gm_arena_new()};
    s.drawn = GM_NEW(s.arena, size_t, s.graph->id_count);
    s.readers = GM_NEW(s.arena, struct factors *, s.graph->id_count);
    s.terms = GM_NEW(s.arena, struct term, model->joint.count);
    find_drawn(&s, schedule);
    find_tied(&s);
    bool is_linked = true;
    for (size_t t = 0; t < model->joint.count; t++)
        is_linked &= !may_tie_several(&s, &s.terms[t]) || try_term(&s, &s.terms[t], diag);
    if (s.machine)
        gm_machine_free(s.machine);
    gm_arena_free(s.arena);
    return is_linked;
}
