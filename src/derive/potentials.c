/* Where each factor has one neighbour, a link is written twice: in the conditionals of the child
 * and of the parent. Each *view* may be off by a function of the other's value, which cancels in
 * it. So their difference is a function of the parent plus one of the child, and the child's view
 * plus the first of those is the potential. */
#include "derive/potentials.h"

#include <glib.h>
#include <string.h>

/* How far two views may differ, relative to their size: to be consistent, and to be written alike.
 */
static const double TOLERANCE = 1e-6, ROUNDING = 1e-12;

struct gm_potentials gm_potentials_new(const struct gm_forest *forest, struct gm_arena *arena)
{
    return (struct gm_potentials){
        .forest = forest,
        .own = GM_NEW(arena, double, forest->values),
        .by_link = GM_NEW(arena, double, 2 * forest->link_cells),
        .work = GM_NEW(arena, double, 2 * forest->most_values),
        .numbers = GM_NEW(arena, uint32_t, MAX(2 * forest->most_values, forest->blocks.size))};
}

void gm_potentials_release(struct gm_potentials *self)
{
    g_free(self->first_pair);
    g_free(self->by_node);
    g_free(self->blankets);
}

double gm_log_total(const double *logs, size_t count)
{
    double top = -INFINITY, total = 0;
    for (size_t i = 0; i < count; i++)
        top = MAX(top, logs[i]);
    size_t terms = 0;
    for (size_t i = 0; i < count; i++) {
        if (logs[i] > -INFINITY) {
            total += logs[i] == top ? 1 : exp(logs[i] - top);
            terms++;
        }
    }
    return terms > 1 ? top + log(total) : top;
}

/* False if one is NaN. */
static bool sum_own(struct gm_potentials *self)
{
    const struct gm_factors *factors = &self->forest->factors;
    const size_t size = self->forest->blocks.size, *start = factors->start + self->block * size;
    bool is_valid = true;
    for (size_t n = 0; n < size; n++) {
        const struct gm_tree_node *node = &self->nodes[n];
        const struct gm_factor *first = factors->items + start[node->slot];
        const struct gm_factor *end = factors->items + start[node->slot + 1];
        for (uint32_t k = 0; k < node->values; k++) {
            double sum = 0;
            for (const struct gm_factor *factor = first; factor < end; factor++)
                if (factor->degree == 0)
                    sum = gm_add_logs(sum, gm_factor_cell(self, factor, k));
            self->own[node->first_value + k] = sum;
            is_valid &= !isnan(sum);
        }
    }
    return is_valid;
}

/* Both views of a link, each laid out as its potential is. */
struct views {
    size_t values, parent_values;
    double *child, *parent;
};

static struct views read_views(const struct gm_potentials *self, const struct gm_tree_link *link,
                               size_t first)
{
    const struct views views = {link->values, link->parent_values, self->pairs + first,
                                self->weights + first};
    for (size_t p = 0, cell = 0; p < views.parent_values; p++) {
        for (size_t k = 0; k < views.values; k++, cell++) {
            double child = 0, parent = 0;
            for (uint32_t f = 0; f < link->own_count; f++)
                child = gm_add_logs(child, gm_factor_cell(self, &link->factors[f], cell));
            for (uint32_t f = link->own_count; f < link->count; f++)
                parent = gm_add_logs(
                    parent, gm_factor_cell(self, &link->factors[f], k * views.parent_values + p));
            views.child[cell] = child;
            views.parent[cell] = parent;
        }
    }
    return views;
}

static bool is_near(double a, double b, double size, double tolerance)
{
    return fabs(a - b) <= tolerance * (1 + size);
}

/* Leaves -inf in the child's view of each pair that is ruled out. */
static enum gm_discord compare_zeros(struct views views, bool *are_alike)
{
    *are_alike = true;
    for (size_t cell = 0; cell < views.values * views.parent_values; cell++) {
        const double child = views.child[cell], parent = views.parent[cell];
        if (child == -INFINITY || parent == -INFINITY) {
            if (isfinite(child) || isfinite(parent))
                return GM_INCONSISTENT;
            views.child[cell] = -INFINITY;
        } else if (isnan(child) || isnan(parent)) {
            return GM_INVALID_WEIGHT;
        } else {
            *are_alike &= is_near(child, parent, fabs(child), ROUNDING);
        }
    }
    return GM_NO_DISCORD;
}

/* Splits the difference of the views into `parts`: those of the parent's values, then the child's.
 * It goes from one value to all that possible pairs lead to, which must be all the possible ones.
 */
static enum gm_discord split_difference(struct views views, double *parts, uint32_t *queue)
{
    const size_t parents = views.parent_values, cells = parents * views.values;
    size_t queued = 0;
    for (size_t i = 0; i < parents + views.values; i++)
        parts[i] = NAN;
    for (size_t cell = 0; cell < cells && !queued; cell++)
        if (views.child[cell] > -INFINITY)
            parts[queue[queued++] = (uint32_t)(cell / views.values)] = 0;
    for (size_t next = 0; next < queued; next++) {
        const size_t from = queue[next];
        const bool is_parent = from < parents;
        for (size_t i = 0; i < (is_parent ? views.values : parents); i++) {
            const size_t to = is_parent ? parents + i : i;
            const size_t cell = MIN(from, to) * views.values + MAX(from, to) - parents;
            const double child = views.child[cell], parent = views.parent[cell];
            if (child == -INFINITY)
                continue;
            if (isnan(parts[to]))
                parts[queue[queued++] = (uint32_t)to] = parent - child - parts[from];
            else if (!is_near(parent - child, parts[from] + parts[to], fabs(child) + fabs(parent),
                              TOLERANCE))
                return GM_INCONSISTENT;
        }
    }
    for (size_t p = 0, cell = 0; p < parents; p++) {
        for (size_t k = 0; k < views.values; k++, cell++) {
            if (views.child[cell] > -INFINITY && isnan(parts[p]))
                return GM_UNCONNECTED;
            if (views.child[cell] > -INFINITY)
                views.child[cell] += parts[p];
        }
    }
    return GM_NO_DISCORD;
}

static void scale_pairs(double *pairs, double *weights, size_t cells)
{
    double top = -INFINITY;
    for (size_t cell = 0; cell < cells; cell++)
        top = MAX(top, pairs[cell]);
    for (size_t cell = 0; cell < cells; cell++) {
        const bool is_possible = pairs[cell] > -INFINITY;
        pairs[cell] -= is_possible ? top : 0;
        weights[cell] = is_possible ? exp(pairs[cell]) : 0;
    }
}

/* Weights that both conditionals write alike are taken to be the joint's own factor. That also
 * settles states which no moves of one element connect. */
static enum gm_discord reconcile(const struct gm_potentials *self, struct views views)
{
    bool are_alike;
    enum gm_discord discord = compare_zeros(views, &are_alike);
    if (!discord && !(are_alike && self->forest->factors.has_weights))
        discord = split_difference(views, self->work, self->numbers);
    if (!discord)
        scale_pairs(views.child, views.parent, views.values * views.parent_values);
    return discord;
}

static bool reconcile_links(struct gm_potentials *self)
{
    const struct gm_forest *forest = self->forest;
    self->is_by_node = false;
    self->pairs = self->by_link;
    self->weights = self->by_link + forest->link_cells;
    for (size_t i = forest->first_link[self->block]; i < forest->first_link[self->block + 1]; i++)
        if (reconcile(self, read_views(self, &forest->links[i], forest->links[i].first_cell)))
            return false;
    return true;
}

static void go_by_node(struct gm_potentials *self)
{
    const struct gm_forest *forest = self->forest;
    if (!self->by_node) {
        self->by_node = g_new(double, 2 * forest->pair_cells);
        self->first_pair = g_new(size_t, forest->blocks.size);
    }
    self->is_by_node = true;
    self->pairs = self->by_node;
    self->weights = self->by_node + forest->pair_cells;
    for (size_t n = 0, cells = 0; n < forest->blocks.size; n++) {
        self->first_pair[n] = cells;
        cells += (size_t)self->nodes[n].values * gm_parent_values(self, n);
    }
}

/* Rules out the values of a node, or of its parent, that have no possible pair. */
static void prune(const struct gm_potentials *self, size_t n, bool prunes_parent)
{
    const struct gm_tree_node *node = &self->nodes[n], *parent = &self->nodes[node->parent];
    const struct gm_tree_node *pruned = prunes_parent ? parent : node;
    const struct gm_tree_node *other = prunes_parent ? node : parent;
    for (size_t a = 0; a < pruned->values; a++) {
        bool has_pair = false;
        for (size_t b = 0; b < other->values && !has_pair; b++) {
            const size_t cell =
                self->first_pair[n] + (prunes_parent ? a * node->values + b : b * node->values + a);
            has_pair = self->own[other->first_value + b] != -INFINITY &&
                       self->pairs[cell] != -INFINITY && self->weights[cell] != -INFINITY;
        }
        if (!has_pair)
            self->own[pruned->first_value + a] = -INFINITY;
    }
}

/* A conditional need not make sense given values that are never possible, so those go first. */
static enum gm_discord reconcile_nodes(struct gm_potentials *self)
{
    const struct gm_forest *forest = self->forest;
    for (size_t n = forest->blocks.size; n-- > 0;) {
        if (self->nodes[n].parent == GM_NO_PARENT)
            continue;
        read_views(self, &forest->links[self->nodes[n].link], self->first_pair[n]);
        prune(self, n, true);
    }
    for (uint32_t n = 0; n < forest->blocks.size; n++) {
        const struct gm_tree_node *node = &self->nodes[n];
        const double *own = self->own + node->first_value;
        self->culprit = n;
        if (node->parent != GM_NO_PARENT)
            prune(self, n, false);
        for (size_t k = 0; k < node->values; k++)
            if (isnan(own[k]))
                return GM_INVALID_WEIGHT;
        if (node->parent == GM_NO_PARENT)
            continue;
        const struct gm_tree_node *parent = &self->nodes[node->parent];
        const struct views views = {node->values, parent->values, self->pairs + self->first_pair[n],
                                    self->weights + self->first_pair[n]};
        for (size_t p = 0, cell = 0; p < parent->values; p++)
            for (size_t k = 0; k < node->values; k++, cell++)
                if (own[k] == -INFINITY || self->own[parent->first_value + p] == -INFINITY)
                    views.child[cell] = views.parent[cell] = -INFINITY;
        const enum gm_discord discord = reconcile(self, views);
        if (discord)
            return discord;
    }
    return GM_NO_DISCORD;
}

enum gm_discord gm_find_potentials(struct gm_potentials *self)
{
    const struct gm_forest *forest = self->forest;
    if (forest->is_pairwise && sum_own(self) && reconcile_links(self))
        return GM_NO_DISCORD;
    go_by_node(self);
    enum gm_discord discord = forest->is_pairwise ? reconcile_nodes(self) : GM_INCONSISTENT;
    /* Views may also differ where whole conditionals do not, or by the rounding of a probability.
     */
    if (discord != GM_INCONSISTENT || !forest->blanket_cells)
        return discord;
    discord = gm_weigh_blankets(self);
    for (size_t n = 0; !discord && n < forest->blocks.size; n++)
        scale_pairs(self->pairs + self->first_pair[n], self->weights + self->first_pair[n],
                    (size_t)self->nodes[n].values * gm_parent_values(self, n));
    return discord;
}
