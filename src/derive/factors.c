#include "derive/factors.h"

#include "derive/log_terms.h"
#include "derive/system.h"
#include "optimise/guards.h"

#include <glib.h>
#include <math.h>

/* More neighbours than this would give one term too many cells. */
enum { MOST_NEIGHBOURS = 16 };

struct owned_factor {
    uint32_t owner; /* block * size + slot */
    struct gm_factor factor;
};

struct listing {
    const struct gm_blocks *blocks;
    struct gm_ir *ir;
    struct gm_arena *scratch;
    struct gm_refusal *refusal;
    struct gm_slot_finder finder;
    struct gm_set variables;
    struct gm_exprs tables;
    size_t cells;
    struct gm_numbers neighbours;
    struct GM_LIST(struct owned_factor) factors;
    /* The slots at hand, which share a conditional. */
    size_t first, end;
    const struct gm_index *candidate;
};

static bool refuse_size(const struct listing *self)
{
    self->refusal->why =
        gm_format(self->ir->arena, "as a chain or a tree their tables would have over %d cells",
                  GM_MOST_FACTOR_CELLS);
    return false;
}

/* An entry for each point at which the term counts. */
static bool list_entries(const struct listing *self, const struct gm_log_term *term,
                         struct gm_part *part)
{
    struct gm_ir *ir = self->ir;
    const struct gm_blocks *blocks = self->blocks;
    const struct gm_loop *targets = &blocks->conditionals[self->first]->loop;
    const struct gm_loop indices = gm_loop_join(targets, &term->inner);
    *part = (struct gm_part){.value = term->value, .loop = indices};
    struct gm_lists points = {0};
    if (term->inner.count || !gm_equals(term->guard, 1)) {
        const struct gm_search search = gm_search_of(ir, &indices, term->guard);
        if (!gm_search_is_affordable(ir, &search, GM_MOST_LISTED) ||
            gm_loop_size(&search.loop) > UINT32_MAX)
            return false;
        part->value = gm_substitute(ir, term->value, &search.indices, search.values);
        part->loop = search.loop;
        points = gm_search_lists(ir, self->scratch, &search, targets,
                                 gm_sub(ir, gm_loop_position(ir, &search.loop), gm_int(ir, 1)));
    }
    GM_RESERVE(self->scratch, &part->entries, blocks->count * (self->end - self->first));
    for (uint32_t b = 0; b < blocks->count; b++) {
        for (uint32_t s = (uint32_t)self->first; s < self->end; s++) {
            const uint32_t target = blocks->targets[b * blocks->size + s];
            if (!points.start)
                GM_PUSH(self->scratch, &part->entries, (struct gm_entry){b, s, 0, target});
            for (size_t i = points.start ? points.start[target] : 0;
                 points.start && i < points.start[target + 1]; i++)
                GM_PUSH(self->scratch, &part->entries, (struct gm_entry){b, s, 0, points.item[i]});
            if (part->entries.count > GM_MOST_LISTED)
                return false;
        }
    }
    return true;
}

/* What each entry reads of each of the block's variables. */
static struct gm_lists *list_reads(const struct listing *self, const struct gm_part *part)
{
    struct gm_ir *ir = self->ir;
    struct gm_lists *reads = GM_NEW(self->scratch, struct gm_lists, self->variables.count);
    if (!gm_sets_meet(part->value->variables, self->variables))
        return reads;
    const struct gm_loop entries = gm_loop_counting(ir, part->entries.count);
    struct gm_mover mover = gm_mover_of(ir, &part->loop, &entries, &part->entries.items->point,
                                        sizeof(struct gm_entry) / sizeof(uint32_t));
    const struct gm_expr *moved = gm_move_expr(&mover, part->value);
    for (uint32_t v = 0; v < self->variables.count; v++)
        if (gm_set_has(moved->variables, self->variables.id[v]))
            reads[v] = gm_reads_of(ir, &(struct gm_exprs){&moved, 1, 1}, &entries,
                                   ir->arrays.items[self->variables.id[v]], GM_MOST_LISTED);
    return reads;
}

/* Sorts the entries by their number of neighbours. The `column` of each is where those start. */
static bool find_neighbours(struct listing *self, const struct gm_part *part,
                            struct gm_part *by_degree)
{
    const struct gm_lists *reads = list_reads(self, part);
    for (size_t e = 0; e < part->entries.count; e++) {
        struct gm_entry entry = part->entries.items[e];
        entry.column = (uint32_t)self->neighbours.count;
        gm_enter_block(&self->finder, entry.block);
        for (uint32_t v = 0; v < self->variables.count; v++) {
            const struct gm_array *variable = self->ir->arrays.items[self->variables.id[v]];
            const struct gm_read_list read = reads[v].start || reads[v].is_dense
                                                 ? gm_reads_at(&reads[v], variable, e)
                                                 : (struct gm_read_list){0};
            for (size_t i = 0; i < read.count; i++) {
                const size_t slot =
                    gm_find_slot(&self->finder, variable, (uint32_t)gm_read_at(read, i).number);
                if (slot < self->blocks->size)
                    GM_PUSH(self->scratch, &self->neighbours, (uint32_t)slot);
            }
        }
        const size_t degree = self->neighbours.count - entry.column;
        if (degree > MOST_NEIGHBOURS) {
            self->refusal->why = gm_format(
                self->ir->arena, "one factor of a conditional reads over %d of the others",
                MOST_NEIGHBOURS);
            return false;
        }
        GM_RESERVE(self->scratch, &by_degree[degree].entries, part->entries.count - e);
        GM_PUSH(self->scratch, &by_degree[degree].entries, entry);
    }
    return true;
}

/* Puts the digits of `state` in the place of the neighbours' values. */
struct assumption {
    struct gm_rewriter rewriter;
    const struct listing *listing;
    const struct gm_index *state;
    uint32_t degree, radix;
    const struct gm_part_layout *layout; /* NULL if every load is of the one neighbour */
};

static const struct gm_expr *assumed_value(const struct assumption *self,
                                           const struct gm_array *array, uint32_t neighbour)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *digit = gm_index_value(ir, self->state);
    if (neighbour)
        digit = gm_unary(ir, GM_FLOOR, gm_div(ir, digit, gm_int(ir, pow(self->radix, neighbour))));
    if (neighbour + 1 < self->degree)
        digit = gm_binary(ir, GM_MOD, digit, gm_int(ir, self->radix));
    const struct gm_expr *value = gm_add(ir, digit, gm_int(ir, array->lo));
    return value->hi > array->hi ? gm_binary(ir, GM_MIN, value, gm_int(ir, array->hi)) : value;
}

/* At each place, the element of `array` that is that neighbour, or -1. */
static const struct gm_expr *neighbour_in(const struct assumption *self,
                                          const struct gm_array *array, uint32_t neighbour)
{
    const struct gm_blocks *blocks = self->listing->blocks;
    const size_t places = gm_loop_size(&self->layout->all);
    g_autofree uint32_t *elements = g_new0(uint32_t, places);
    for (size_t p = 0; p < places; p++) {
        const struct gm_entry *entry = self->layout->entries[p];
        const size_t slot = entry ? self->listing->neighbours.items[entry->column + neighbour] : 0;
        if (entry && gm_slot_array(blocks, slot) == array)
            elements[p] = blocks->elements[entry->block * blocks->size + slot] + 1;
    }
    return gm_numbered(self->rewriter.ir, &self->layout->all, elements, 1, -1);
}

static const struct gm_expr *assume(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct assumption *self = (const struct assumption *)rewriter;
    struct gm_ir *ir = rewriter->ir;
    if (!gm_sets_meet(e->variables, self->listing->variables))
        return e;
    e = gm_rewrite_args(rewriter, e);
    if (e->op != GM_LOAD || !gm_set_has(self->listing->variables, e->array->id))
        return e;
    struct gm_place place = {.array = e->array};
    if (!self->layout)
        return assumed_value(self, place.array, 0);
    for (int d = 0; d < place.array->rank; d++)
        place.index[d] = e->args[d];
    const struct gm_expr *element = gm_place_element(ir, &place);
    for (uint32_t n = 0; n < self->degree; n++)
        e = gm_select(ir, gm_binary(ir, GM_EQ, element, neighbour_in(self, place.array, n)),
                      assumed_value(self, place.array, n), e);
    return e;
}

/* Whether all its loads of the block's variables are of one element, which the point fixes. */
static bool has_one_load(const struct listing *self, const struct gm_part *part)
{
    struct gm_ir *ir = self->ir;
    const struct gm_exprs loads = gm_loads_of(ir, part->value, self->variables);
    struct gm_rewriter bare = {.ir = ir, .rule = gm_rewrite_args, .drops_spans = true};
    for (size_t i = 0; i < loads.count; i++) {
        const struct gm_expr *load = loads.items[i];
        struct gm_loop others;
        if (load->array != loads.items[0]->array || !gm_free_loop(ir, load, &part->loop, &others) ||
            others.count)
            return false;
        for (int d = 0; d < load->arg_count; d++)
            if (!gm_is_fixed(load->args[d]) ||
                gm_rewrite(&bare, load->args[d]) != gm_rewrite(&bare, loads.items[0]->args[d]))
                return false;
    }
    return true;
}

/* The number of a point of `loop` in `part`, which has some of its indices in the same order. */
static uint32_t point_within(const struct gm_loop *loop, const struct gm_loop *part, uint32_t point)
{
    uint32_t number = 0, span = 1;
    for (int d = loop->count, p = part->count; p > 0 && d-- > 0;) {
        const uint32_t count = (uint32_t)gm_index_count(loop->index[d]);
        if (loop->index[d] == part->index[p - 1]) {
            number += point % count * span;
            span *= count;
            p--;
        }
        point /= count;
    }
    return number;
}

static void add_factor(struct listing *self, const struct gm_entry *entry, struct gm_factor like,
                       size_t place)
{
    like.offset += (uint32_t)place;
    like.neighbours = entry->column;
    GM_PUSH(self->scratch, &self->factors,
            (struct owned_factor){entry->block * (uint32_t)self->blocks->size + entry->row, like});
}

static uint32_t radix_for(const struct listing *self, const struct gm_expr *e)
{
    uint32_t radix = 1;
    for (uint32_t v = 0; v < self->variables.count; v++)
        if (gm_set_has(e->variables, self->variables.id[v]))
            radix = MAX(radix, gm_value_count(self->ir->arrays.items[self->variables.id[v]]));
    return radix;
}

static bool add_table(struct listing *self, struct gm_part *part, uint32_t degree)
{
    struct gm_ir *ir = self->ir;
    const uint32_t radix = radix_for(self, part->value);
    const double states = pow(radix, degree);
    if (states > GM_MOST_FACTOR_CELLS)
        return refuse_size(self);
    struct assumption assumption = {{.ir = ir, .rule = assume},
                                    self,
                                    gm_index_new(ir, "x", 0, states - 1),
                                    .degree = degree,
                                    .radix = radix};
    if (degree == 1 && has_one_load(self, part))
        part->value = gm_rewrite(&assumption.rewriter, part->value);
    const bool reads_block = gm_sets_meet(part->value->variables, self->variables);
    /* Entries that differ only in indices which the term does not use share their cells. */
    struct gm_loop places = {0};
    for (int d = 0; d < part->loop.count; d++)
        if (gm_uses_index(part->value, part->loop.index[d]))
            places.index[places.count++] = part->loop.index[d];
    const bool is_shared =
        !reads_block && gm_loop_size(&places) <= 2 * part->entries.count / self->blocks->count;
    struct gm_part_layout layout = {0};
    const struct gm_expr *value = part->value;
    if (!is_shared) {
        layout = gm_lay_out(self->blocks, self->scratch, part);
        assumption.layout = &layout;
        assumption.rewriter.done = (struct gm_map){0};
        value = degree ? gm_rewrite(&assumption.rewriter, layout.value) : layout.value;
        places = layout.inner;
    }
    const struct gm_loop values = {degree ? 2 : 1,
                                   {degree ? assumption.state : self->candidate, self->candidate}};
    const size_t width = gm_loop_size(&places), cells = gm_size_times(gm_loop_size(&values), width);
    if (cells > GM_MOST_FACTOR_CELLS - self->cells || places.count + values.count > GM_MAX_LOOP)
        return refuse_size(self);
    const struct gm_factor like = {(uint32_t)self->cells, (uint32_t)width, radix, .degree = degree};
    for (size_t e = 0; is_shared && e < part->entries.count; e++)
        add_factor(self, &part->entries.items[e], like,
                   point_within(&part->loop, &places, part->entries.items[e].point));
    for (size_t p = 0; !is_shared && p < width * self->blocks->count; p++)
        if (layout.entries[p])
            add_factor(self, layout.entries[p], like, p % width);
    const struct gm_loop all = gm_loop_join(&values, &places);
    /* A cell may never count, so its NaN must not be taken for the cause of a fault. */
    value = gm_else(ir, value, gm_real(ir, INFINITY));
    GM_PUSH(self->scratch, &self->tables, gm_row(ir, &all, value));
    self->cells += cells;
    return true;
}

static bool add_term(struct listing *self, const struct gm_log_term *term)
{
    struct gm_part part, by_degree[MOST_NEIGHBOURS + 1] = {0};
    if (!list_entries(self, term, &part))
        return refuse_size(self);
    if (part.entries.count && !find_neighbours(self, &part, by_degree))
        return false;
    for (uint32_t degree = 0; degree <= MOST_NEIGHBOURS; degree++) {
        by_degree[degree].value = part.value;
        by_degree[degree].loop = part.loop;
        if (by_degree[degree].entries.count && !add_table(self, &by_degree[degree], degree))
            return false;
    }
    return true;
}

static void keep(const struct listing *self, struct gm_factors *factors)
{
    struct gm_ir *ir = self->ir;
    const size_t owners = self->blocks->count * self->blocks->size;
    size_t *start = GM_NEW(ir->arena, size_t, owners + 2);
    for (size_t f = 0; f < self->factors.count; f++)
        start[self->factors.items[f].owner + 2]++;
    struct gm_factor *items =
        GM_NEW(ir->arena, struct gm_factor, gm_lists_make_room(start, owners));
    for (size_t f = 0; f < self->factors.count; f++)
        items[start[self->factors.items[f].owner + 1]++] = self->factors.items[f].factor;
    factors->start = start;
    factors->items = items;
    factors->neighbours =
        GM_COPY(ir->arena, uint32_t, self->neighbours.items, self->neighbours.count);
    factors->row = self->tables.count ? gm_join(ir, (int)self->tables.count, self->tables.items)
                                      : gm_real(ir, 0);
}

bool gm_factors_of(const struct gm_blocks *blocks, struct gm_factors *factors,
                   struct gm_refusal *refusal)
{
    struct gm_ir *ir = blocks->graph->ir;
    struct gm_arena *scratch = gm_arena_new();
    struct listing self = {blocks,
                           ir,
                           scratch,
                           refusal,
                           gm_slot_finder_of(blocks, scratch),
                           .variables = gm_block_variables(blocks)};
    enum { USUAL_FACTORS = 4 };
    GM_RESERVE(scratch, &self.factors, USUAL_FACTORS * blocks->count * blocks->size);
    GM_RESERVE(scratch, &self.neighbours, 2 * blocks->count * blocks->size);
    *factors = (struct gm_factors){.has_weights = true};
    bool fits = true;
    for (; fits && self.first < blocks->size; self.first = self.end) {
        const struct gm_conditional *conditional = blocks->conditionals[self.first];
        while (self.end < blocks->size && blocks->conditionals[self.end] == conditional)
            self.end++;
        ir->here = conditional->span;
        refusal->span = conditional->target_span;
        const struct gm_log_terms terms = gm_log_terms_of(ir, conditional, self.variables);
        self.candidate = terms.candidate;
        factors->has_weights &= terms.has_weights;
        for (size_t t = 0; fits && t < terms.list.count; t++)
            fits = add_term(&self, &terms.list.items[t]);
    }
    ir->here = blocks->span;
    if (fits)
        keep(&self, factors);
    gm_arena_free(scratch);
    return fits;
}
