/* Makes a factor graph of the terms that read the ints. Each unobserved element is a node. */
#include "move/marginal.h"

#include "graph/places.h"
#include "ir/mover.h"
#include "move/lines.h"
#include "move/messages.h"
#include "move/potential.h"
#include "optimise/repeats.h"

#include <glib.h>
#include <math.h>

enum { MOST_CELLS = 1 << 21, MOST_READS_OF_A_POINT = 16 };

struct summed {
    const struct gm_variable *variable;
    uint32_t first_node;
};

/* As a rewriter, it puts `values[n]` for the element that is node `nodes[n]` of the term at hand.
 */
struct listing {
    struct gm_rewriter rewriter;
    struct gm_set variables;
    struct GM_LIST(struct summed) summed;
    const struct gm_expr *nodes[2], *values[2];
    struct gm_factor_graph graph;
    struct gm_marginal *marginal;
    size_t cell_count;
    struct gm_numbers lone_cells; /* of the points that read no node */
};

static const struct gm_expr *assume(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct listing *self = (const struct listing *)rewriter;
    struct gm_ir *ir = rewriter->ir;
    if (!gm_sets_meet(e->variables, self->variables))
        return e;
    e = gm_rewrite_args(rewriter, e);
    if (e->op != GM_LOAD || !gm_set_has(self->variables, e->array->id))
        return e;
    const struct summed *summed = self->summed.items;
    while (summed->variable->array != e->array)
        summed++;
    struct gm_place place = {.array = e->array};
    for (int d = 0; d < e->arg_count; d++)
        place.index[d] = gm_within(ir, e->args[d], 1, (double)e->array->extent[d]);
    const struct gm_expr *node =
        gm_add(ir, gm_place_element(ir, &place), gm_int(ir, summed->first_node));
    const struct gm_expr *value = summed->variable->given
                                      ? gm_load(ir, summed->variable->given, e->args)
                                      : gm_int(ir, e->array->lo);
    for (int n = 0; n < 2 && self->nodes[n]; n++)
        value =
            gm_select(ir, gm_binary(ir, GM_EQ, node, self->nodes[n]),
                      gm_binary(ir, GM_MIN, gm_add(ir, self->values[n], gm_int(ir, e->array->lo)),
                                gm_int(ir, e->array->hi)),
                      value);
    return value;
}

/* Fills in two numbers for each point: 1 + a node that it reads, or 0. Gives the most that a point
 * has, or 3 if that is more. */
static int find_nodes(const struct listing *self, const struct gm_expr *e,
                      const struct gm_loop *loop, uint32_t *nodes)
{
    const size_t points = gm_loop_size(loop);
    int most = 0;
    for (const struct summed *s = self->summed.items; s < self->summed.items + self->summed.count;
         s++) {
        const struct gm_array *array = s->variable->array;
        if (!gm_set_has(e->variables, array->id))
            continue;
        const struct gm_lists reads = gm_reads_of(self->rewriter.ir, &(struct gm_exprs){&e, 1, 1},
                                                  loop, array, MOST_READS_OF_A_POINT * points);
        for (size_t p = 0; p < points; p++) {
            const struct gm_read_list read = gm_reads_at(&reads, array, p);
            for (size_t i = 0; i < read.count; i++) {
                const size_t element = gm_read_at(read, i).number;
                if (s->variable->is_observed && s->variable->is_observed[element])
                    continue;
                if (nodes[2 * p + 1])
                    return 3;
                const int n = nodes[2 * p] != 0;
                nodes[2 * p + n] = s->first_node + (uint32_t)element + 1;
                most = MAX(most, n + 1);
            }
        }
    }
    return most;
}

/* Lists the different cells of `e` over `loop`, and gives the number of each point's. */
static const uint32_t *add_cells(struct listing *self, const struct gm_expr *e,
                                 const struct gm_loop *loop)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_classes classes = gm_classes_of(ir, e, loop);
    if (!classes.count)
        return NULL;
    const size_t points = gm_loop_size(loop);
    const bool is_shared = 4 * classes.count < 3 * points;
    struct gm_term_cells cells = {*loop, e, self->cell_count};
    if (is_shared) {
        cells.loop = gm_loop_of(gm_index_new(ir, "cell", 1, (double)classes.count));
        struct gm_mover mover = gm_mover_of(ir, loop, &cells.loop, classes.first, 1);
        cells.value = gm_move_expr(&mover, e);
    }
    uint32_t *numbers = GM_NEW(ir->arena, uint32_t, points);
    for (uint32_t p = 0; p < points; p++)
        numbers[p] = (uint32_t)cells.first +
                     (is_shared ? classes.of_point[p] : classes.first[classes.of_point[p]]);
    self->cell_count += gm_loop_size(&cells.loop);
    GM_PUSH(ir->arena, &self->marginal->cells, cells);
    return numbers;
}

/* NULL, or a clause on why the term cannot be summed. */
static const char *add_term(struct listing *self, const struct gm_joint_term *term)
{
    struct gm_ir *ir = self->rewriter.ir;
    const size_t points = gm_loop_size(&term->loop), values = self->graph.values;
    const struct gm_expr *e = gm_expand_reading(ir, term->log_density, self->variables);
    g_autofree uint32_t *nodes = g_new0(uint32_t, 2 * points);
    const int degree = find_nodes(self, e, &term->loop, nodes);
    if (degree > 2)
        return "one term reads more than two of the collapsed ints";
    struct gm_loop states = {0};
    self->nodes[0] = self->nodes[1] = NULL;
    for (int n = 0; n < degree; n++) {
        states.index[states.count++] = gm_index_new(ir, "value", 0, (double)values - 1);
        self->values[n] = gm_index_value(ir, states.index[n]);
        self->nodes[n] = gm_numbered(ir, &term->loop, nodes + n, 2, -1);
    }
    self->rewriter.done = (struct gm_map){0};
    const struct gm_loop all = gm_loop_join(&states, &term->loop);
    const uint32_t *cells = gm_loop_size(&all) <= MOST_CELLS
                                ? add_cells(self, gm_rewrite(&self->rewriter, e), &all)
                                : NULL;
    if (!cells)
        return "the collapsed ints have too many values";
    for (size_t p = 0; p < points; p++) {
        const size_t count = nodes[2 * p + 1] ? values * values : values;
        const size_t stride = gm_loop_size(&all) / MAX(count, 1);
        uint32_t *own = nodes[2 * p] ? GM_NEW(ir->arena, uint32_t, count) : NULL;
        for (size_t state = 0; own && state < count; state++)
            own[state] = cells[state * stride + p];
        if (own)
            GM_PUSH(ir->arena, &self->graph.factors,
                    (struct gm_node_factor){{nodes[2 * p] - 1, nodes[2 * p + 1] - 1}, own});
        else
            GM_PUSH(ir->arena, &self->lone_cells, cells[p]);
    }
    return NULL;
}

static bool list_nodes(struct listing *self, const struct gm_model *model,
                       struct gm_obstacle *obstacle)
{
    struct gm_arena *arena = model->ir->arena;
    struct gm_numbers values = {0};
    for (const struct gm_variable *v = model->variables.items;
         v < model->variables.items + model->variables.count; v++) {
        const struct gm_array *array = v->array;
        if (!gm_set_has(self->variables, array->id))
            continue;
        if (!gm_is_bounded_int(array) || array->hi - array->lo >= MOST_CELLS)
            return gm_obstruct(obstacle, array, GM_NOWHERE,
                               gm_format(arena,
                                         "it starts from the value of %s, which is collapsed there "
                                         "and is no int with bounds",
                                         array->name));
        const uint32_t count = (uint32_t)(array->hi - array->lo + 1);
        GM_PUSH(arena, &self->summed, (struct summed){v, (uint32_t)values.count});
        for (size_t e = 0; e < array->size; e++)
            GM_PUSH(arena, &values, count);
        self->graph.values = MAX(MAX(self->graph.values, 2), count);
    }
    self->graph.nodes = values.count;
    self->graph.own_values = values.items;
    return true;
}

static const struct gm_expr *sum_of_lone_cells(const struct listing *self)
{
    struct gm_ir *ir = self->rewriter.ir;
    g_autofree uint32_t *uses = g_new0(uint32_t, self->cell_count);
    g_autofree uint32_t *cells = g_new(uint32_t, self->cell_count);
    size_t count = 0;
    for (size_t i = 0; i < self->lone_cells.count; i++)
        uses[self->lone_cells.items[i]]++;
    for (uint32_t cell = 0; cell < self->cell_count; cell++) {
        cells[count] = cell;
        uses[count] = uses[cell];
        count += uses[cell] > 0;
    }
    if (!count)
        return gm_real(ir, 0);
    const struct gm_loop loop = gm_loop_of(gm_index_new(ir, "cell", 1, (double)count));
    const struct gm_expr *position = gm_numbered(ir, &loop, cells, 1, 1);
    return gm_reduce(
        ir, GM_SUM, loop.index[0],
        gm_mul(ir, gm_load(ir, self->graph.cells, &position), gm_numbered(ir, &loop, uses, 1, 0)));
}

bool gm_marginal_of(const struct gm_model *model, struct gm_set variables,
                    struct gm_marginal *marginal, struct gm_obstacle *obstacle)
{
    struct gm_ir *ir = model->ir;
    struct listing self = {{.ir = ir, .rule = assume}, variables, .marginal = marginal};
    *marginal = (struct gm_marginal){0};
    if (!list_nodes(&self, model, obstacle))
        return false;
    for (; self.cell_count < GM_CONSTANT_CELLS; self.cell_count++)
        GM_PUSH(ir->arena, &marginal->cells,
                (struct gm_term_cells){
                    .value = gm_real(ir, self.cell_count == GM_CELL_OF_ZERO ? 0 : -INFINITY),
                    .first = self.cell_count});
    const struct gm_array *first = ir->arrays.items[variables.id[0]];
    for (const struct gm_joint_term *term = model->joint.items;
         term < model->joint.items + model->joint.count; term++) {
        const bool reads =
            gm_loop_size(&term->loop) && gm_sets_meet(term->log_density->variables, variables);
        const char *why = reads ? add_term(&self, term) : NULL;
        if (why)
            return gm_obstruct(obstacle, first, term->span, why);
    }
    marginal->vector = self.graph.cells = gm_hidden_vector(ir, "cell", self.cell_count);
    const char *why;
    const struct gm_expr *sum = gm_log_normaliser(ir, &self.graph, &why);
    marginal->log_density = sum ? gm_add(ir, sum, sum_of_lone_cells(&self)) : NULL;
    return sum || gm_obstruct(obstacle, first, GM_NOWHERE, why);
}
