/* Potentials from whole conditionals, each with a *column* of probabilities for every value p of
 * the parent and c of the children. They are the probabilities of a value k given p alone. For any
 * c that k allows, those are in proportion to P(k | p, c) / P(c | k), and so follow from the leaves
 * upwards. */
#include "derive/potentials.h"

#include <glib.h>

/* The most probability that a conditional may place otherwise than the joint does. */
static const double TOLERANCE = 1e-6;

/* While the possible pairs are sought, they are marked with these, and the others with -inf. */
static const double POSSIBLE = 0, CONFIRMED = 1;

struct blanket {
    const struct gm_potentials *all;
    const struct gm_tree_node *node;
    size_t values, parent_values, choices; /* the last is how many c there are */
    double *cells;                         /* log probabilities, by p, c and k */
    double *pairs;
};

static size_t size_of(const struct blanket *blanket)
{
    return blanket->parent_values * blanket->choices * blanket->values;
}

/* Its cells start at `*cursor` or, going upwards, end there. The cursor moves past them. */
static struct blanket blanket_of(const struct gm_potentials *all, size_t n, double **cursor,
                                 bool is_upwards)
{
    const struct gm_tree_node *node = &all->nodes[n];
    struct blanket blanket = {all,
                              node,
                              node->values,
                              gm_parent_values(all, n),
                              1,
                              *cursor,
                              all->pairs + all->first_pair[n]};
    for (uint32_t c = 0; c < node->child_count; c++)
        blanket.choices *= all->nodes[node->first_child + c].values;
    *cursor = is_upwards ? *cursor - size_of(&blanket) : *cursor + size_of(&blanket);
    blanket.cells = MIN(blanket.cells, *cursor);
    return blanket;
}

static double *column_of(const struct blanket *blanket, size_t p, size_t c)
{
    return blanket->cells + (p * blanket->choices + c) * blanket->values;
}

/* False if they are all -inf. */
static bool normalise(double *logs, size_t count)
{
    const double total = gm_log_total(logs, count);
    for (size_t k = 0; total > -INFINITY && k < count; k++)
        logs[k] -= total;
    return total > -INFINITY;
}

/* `held` has the neighbours' values, by slot. One invalid weight spoils the column. */
static bool fill_column(const struct blanket *blanket, const uint32_t *held, double *column)
{
    const struct gm_potentials *all = blanket->all;
    const struct gm_factors *factors = &all->forest->factors;
    const size_t *start = factors->start + all->block * all->forest->blocks.size;
    for (size_t k = 0; k < blanket->values; k++)
        column[k] = 0;
    for (size_t f = start[blanket->node->slot]; f < start[blanket->node->slot + 1]; f++) {
        const struct gm_factor *factor = &factors->items[f];
        size_t x = 0;
        for (uint32_t i = factor->degree; i-- > 0;)
            x = x * factor->radix + held[factors->neighbours[factor->neighbours + i]];
        for (size_t k = 0; k < blanket->values; k++)
            column[k] =
                gm_add_logs(column[k], gm_factor_cell(all, factor, x * blanket->values + k));
    }
    bool is_valid = true;
    for (size_t k = 0; k < blanket->values; k++)
        is_valid &= !isnan(column[k]);
    for (size_t k = 0; !is_valid && k < blanket->values; k++)
        column[k] = -INFINITY;
    normalise(column, blanket->values);
    return is_valid;
}

/* False if no column is valid. */
static bool fill(const struct blanket *blanket)
{
    const struct gm_tree_node *nodes = blanket->all->nodes, *node = blanket->node;
    uint32_t *held = blanket->all->numbers;
    bool is_valid = false;
    for (uint32_t p = 0; p < blanket->parent_values; p++) {
        if (node->parent != GM_NO_PARENT)
            held[nodes[node->parent].slot] = p;
        for (uint32_t c = 0; c < blanket->choices; c++) {
            for (uint32_t i = 0, rest = c; i < node->child_count; i++) {
                const struct gm_tree_node *child = &nodes[node->first_child + i];
                held[child->slot] = rest % child->values;
                rest /= child->values;
            }
            is_valid |= fill_column(blanket, held, column_of(blanket, p, c));
        }
    }
    return is_valid;
}

/* The sum of the children's pairs with k, or with `confirms` their marking. */
static double of_children(const struct blanket *blanket, size_t k, size_t c, bool confirms)
{
    const struct gm_potentials *all = blanket->all;
    double sum = 0;
    for (uint32_t i = 0, rest = (uint32_t)c; i < blanket->node->child_count; i++) {
        const size_t child = blanket->node->first_child + i;
        const uint32_t values = all->nodes[child].values;
        double *pair = &all->pairs[all->first_pair[child] + k * values + rest % values];
        *pair = confirms ? CONFIRMED : *pair;
        sum += *pair;
        rest /= values;
    }
    return sum;
}

static bool is_allowed(const struct blanket *blanket, size_t p, size_t c, size_t k)
{
    return column_of(blanket, p, c)[k] > -INFINITY && of_children(blanket, k, c, false) > -INFINITY;
}

/* False if there are none. */
static bool find_pairs(const struct blanket *blanket)
{
    bool has_any = false;
    for (size_t p = 0; p < blanket->parent_values; p++) {
        for (size_t k = 0; k < blanket->values; k++) {
            size_t c = 0;
            while (c < blanket->choices && !is_allowed(blanket, p, c, k))
                c++;
            blanket->pairs[p * blanket->values + k] = c < blanket->choices ? POSSIBLE : -INFINITY;
            has_any |= c < blanket->choices;
        }
    }
    return has_any;
}

static void confirm_pairs(const struct blanket *blanket)
{
    for (size_t p = 0; p < blanket->parent_values; p++) {
        for (size_t k = 0; k < blanket->values; k++) {
            double *pair = &blanket->pairs[p * blanket->values + k];
            if (*pair != CONFIRMED && blanket->node->parent != GM_NO_PARENT)
                *pair = -INFINITY;
            for (size_t c = 0; *pair > -INFINITY && c < blanket->choices; c++)
                if (is_allowed(blanket, p, c, k))
                    of_children(blanket, k, c, true);
        }
    }
}

/* Offers a weight from that of `from` to each value that has none yet. A column is the surer the
 * larger its probabilities are, since small ones may have been rounded. */
static void offer_weights(const struct blanket *blanket, size_t p, size_t from, double *weights,
                          double *sureness)
{
    for (size_t c = 0; c < blanket->choices; c++) {
        const double *column = column_of(blanket, p, c);
        const double children = of_children(blanket, from, c, false);
        for (size_t k = 0; column[from] + children > -INFINITY && k < blanket->values; k++) {
            if (sureness[k] == INFINITY || weights[k] == -INFINITY)
                continue;
            const double others = of_children(blanket, k, c, false);
            const double sure = MIN(MIN(column[from], children), MIN(column[k], others));
            if (sure > sureness[k]) {
                sureness[k] = sure;
                weights[k] = weights[from] + (column[k] - others) - (column[from] - children);
            }
        }
    }
}

/* Turns the marks of the pairs with p into log probabilities. False if some cannot be compared. */
static bool weigh(const struct blanket *blanket, size_t p)
{
    double *weights = blanket->pairs + p * blanket->values, *sureness = blanket->all->work;
    for (size_t k = 0; k < blanket->values; k++)
        sureness[k] = -INFINITY;
    for (bool is_first = true;; is_first = false) {
        size_t next = blanket->values;
        for (size_t k = 0; k < blanket->values; k++)
            if (weights[k] > -INFINITY && sureness[k] < INFINITY &&
                (next == blanket->values || sureness[k] > sureness[next]))
                next = k;
        if (next == blanket->values)
            break;
        if (!is_first && sureness[next] == -INFINITY)
            return false;
        sureness[next] = INFINITY;
        offer_weights(blanket, p, next, weights, sureness);
    }
    normalise(weights, blanket->values);
    return true;
}

/* Whether the joint gives back the conditional. Leaves the node's marginal probabilities in `own`.
 */
static bool agrees(const struct blanket *blanket)
{
    const struct gm_potentials *all = blanket->all;
    const struct gm_tree_node *node = blanket->node;
    double *marginal = all->own + node->first_value, *joint = all->work, misplaced = 0;
    for (size_t k = 0; k < blanket->values; k++)
        marginal[k] = 0;
    for (size_t p = 0; p < blanket->parent_values; p++) {
        const double of_parent =
            node->parent == GM_NO_PARENT ? 1 : all->own[all->nodes[node->parent].first_value + p];
        for (size_t c = 0; of_parent > 0 && c < blanket->choices; c++) {
            double total = 0;
            for (size_t k = 0; k < blanket->values; k++) {
                joint[k] = of_parent * exp(blanket->pairs[p * blanket->values + k] +
                                           of_children(blanket, k, c, false));
                total += joint[k];
                marginal[k] += joint[k];
            }
            for (size_t k = 0; total > 0 && k < blanket->values; k++)
                misplaced += fabs(joint[k] - total * exp(column_of(blanket, p, c)[k]));
        }
    }
    return misplaced <= TOLERANCE;
}

enum gm_discord gm_weigh_blankets(struct gm_potentials *self)
{
    const uint32_t size = (uint32_t)self->forest->blocks.size;
    if (!self->blankets)
        self->blankets = g_new(double, self->forest->blanket_cells);
    double *cursor = self->blankets + self->forest->blanket_cells;
    for (uint32_t n = size; n-- > 0;) {
        const struct blanket blanket = blanket_of(self, self->culprit = n, &cursor, true);
        if (!fill(&blanket))
            return GM_INVALID_WEIGHT;
        if (!find_pairs(&blanket))
            return GM_NO_STATE;
    }
    for (uint32_t n = 0; n < size; n++) {
        const struct blanket blanket = blanket_of(self, n, &cursor, false);
        confirm_pairs(&blanket);
    }
    for (uint32_t n = size; n-- > 0;) {
        const struct blanket blanket = blanket_of(self, self->culprit = n, &cursor, true);
        for (size_t p = 0; p < blanket.parent_values; p++)
            if (!weigh(&blanket, p))
                return GM_UNCONNECTED;
    }
    for (uint32_t n = 0; n < size; n++) {
        const struct blanket blanket = blanket_of(self, self->culprit = n, &cursor, false);
        if (!agrees(&blanket))
            return GM_INCONSISTENT;
    }
    for (uint32_t n = 0; n < size; n++) {
        const struct gm_tree_node *node = &self->nodes[n];
        for (size_t k = 0; k < node->values; k++)
            self->own[node->first_value + k] =
                node->parent == GM_NO_PARENT ? self->pairs[self->first_pair[n] + k] : 0;
    }
    return GM_NO_DISCORD;
}
