#include "arrays.h"

#include "terms.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { MOST_LISTED = 200, MOST_READ_WORK = 40000 };

/* A draw leaves its kind's range less than once in 10^10. Data and starts lie in `usual`. */
static const struct {
    const char *name;
    struct range range, usual;
} kinds[LABEL] = {
    [REAL] = {"real", REALS(-80, 80), REALS(-3, 3)},
    [POSITIVE] = {"positive", REALS(1e-12, 1e4), REALS(0.25, 4)},
    [UNIT] = {"unit", REALS(0, 1), REALS(0, 1)},
    [HEAVY] = {"heavy", REALS(-1e12, 1e12), REALS(1e6, 1e6 + 4)},
    [BIT] = {"bit", INTS(0, 1), INTS(0, 1)},
    [SPIN] = {"spin", INTS(-1, 1), INTS(-1, 1)},
    [SMALL] = {"small", INTS(-4, 11), INTS(-4, 11)},
    [COUNT] = {"count", INTS(0, 400), INTS(0, 9)},
    [TINY_GAMMA] = {"speck", REALS(0, 1e4), REALS(0.25, 4)},
    [TINY_BETA] = {"sliver", REALS(0, 1), REALS(0.25, 0.75)},
    [SIMPLEX] = {"simplex", REALS(0, 1), REALS(0.25, 0.75)},
    [DEFINITE] = {"definite", REALS(-1e5, 1e5), REALS(0, 1)},
    [LARGE] = {"large", INTS(-1e6, 1e6), INTS(-1e6, 1e6)},
    [SPARSE] = {"sparse", REALS(-2, 2), REALS(-2, 2)},
};

struct range kind_range(const struct draft *d, enum kind kind)
{
    return kind >= LABEL ? ints(1, d->extent[kind - LABEL]) : kinds[kind].range;
}

static struct range usual_range(const struct draft *d, enum kind kind)
{
    return kind >= LABEL ? kind_range(d, kind) : kinds[kind].usual;
}

enum kind label_kind(enum axis axis)
{
    return (enum kind)(LABEL + (int)axis);
}

enum kind any_kind(struct draft *d)
{
    static const enum kind usual[] = {REAL, REAL, REAL,  REAL,  POSITIVE, POSITIVE, UNIT, HEAVY,
                                      BIT,  SPIN, SMALL, SMALL, COUNT,    LABEL,    LABEL};
    const enum kind kind = PICK(d, usual);
    return kind == LABEL ? label_kind(short_axis(d, 33)) : kind;
}

/* Values are `first` plus a multiple of `step`. Coarse steps make ties. */
struct grid {
    double first, step;
    int count;
    bool has_zeros, has_gaps, is_sorted;
};

static struct grid any_grid(struct draft *d, enum kind kind)
{
    static const double steps[] = {0.001, 0.001, 0.1, 0.25, 1};
    const struct range range = usual_range(d, kind);
    struct grid grid = {range.lo, range.is_int ? 1 : PICK(d, steps), .has_zeros = kind == SPARSE};
    grid.count = (int)((range.hi - range.lo) / grid.step + 1e-6) + 1;
    if (kind >= LABEL && grid.count > 2 && one_in(d, 3)) {
        /* Every other group is empty. */
        grid.first += (double)below(d, 2);
        grid.step = 2;
        grid.count /= 2;
    }
    grid.is_sorted = one_in(d, kind >= LABEL ? 3 : 12);
    return grid;
}

static const char *cell_text(struct draft *d, const struct grid *grid, double share)
{
    /* The first cell is there, so that missing ones have a median to start at. */
    if (grid->has_gaps && share > 0 && one_in(d, 3))
        return "NA";
    if (grid->has_zeros && !one_in(d, 16))
        return "0";
    const double place =
        grid->is_sorted ? floor(share * grid->count) : between(d, 1, grid->count) - 1;
    return TEXT(d, "%.12g", round((grid->first + place * grid->step) * 1000) / 1000);
}

static const char *listed(struct draft *d, const struct grid *grid, struct shape shape, int level,
                          double *done)
{
    if (level == shape.rank)
        return cell_text(d, grid, (*done)++ / cells(d, shape));
    struct gm_texts items = {0};
    for (int i = 0; i < d->extent[shape.axis[level]]; i++)
        GM_PUSH(d->arena, &items, listed(d, grid, shape, level + 1, done));
    return TEXT(d, "[%s]", joined(d, &items, ", "));
}

/* A formula keeps the text of a large array short. */
static const char *computed(struct draft *d, const struct grid *grid, struct shape shape)
{
    const struct context at = d->at;
    d->at.index_count = 0;
    const struct loop loop = open_loop(d, shape);
    d->at = at;
    const char *mixed = TEXT(d, "%d", between(d, 1, 999));
    for (int k = 0; k < shape.rank; k++)
        mixed =
            TEXT(d, "(%s + %s * 31) * (%s + 7919) %% 1000003", mixed, loop.index[k], loop.index[k]);
    const char *place = grid->is_sorted ? TEXT(d, "floor((%s - 1) * %d / %s)", loop.index[0],
                                               grid->count, extent_name(shape.axis[0]))
                                        : TEXT(d, "%s %% %d", mixed, grid->count);
    const char *value = TEXT(d, "%.12g + %s * %g", grid->first, place, grid->step);
    if (grid->has_zeros)
        value = TEXT(d, "if %s %% 37 == 0 then %s else 0", mixed, value);
    return TEXT(d, "[%s for %s", value, loop.ranges + 1);
}

static const char *values(struct draft *d, enum kind kind, struct shape shape, bool has_gaps)
{
    struct grid grid = any_grid(d, kind);
    grid.has_gaps = has_gaps;
    return cells(d, shape) > MOST_LISTED && !has_gaps ? computed(d, &grid, shape)
                                                      : listed(d, &grid, shape, 0, &(double){0});
}

static const char *extents(struct draft *d, struct shape shape, const char *separator)
{
    struct gm_texts names = {0};
    for (int k = 0; k < shape.rank; k++)
        GM_PUSH(d->arena, &names, extent_name(shape.axis[k]));
    return joined(d, &names, separator);
}

/* The name says all about an array, so that pruning one reader changes nothing for the others. */
static struct array *named(struct draft *d, const char *prefix, enum kind kind, struct shape shape)
{
    struct array *array = GM_NEW(d->arena, struct array, 1);
    const char *stem =
        kind >= LABEL ? TEXT(d, "to%s", extent_name((enum axis)(kind - LABEL))) : kinds[kind].name;
    const char *name = TEXT(d, "%s%s_%s", prefix, stem, extents(d, shape, ""));
    *array = (struct array){.name = name,
                            .key = gm_key(d->model.seed, g_str_hash(name)),
                            .shape = shape,
                            .range = kind_range(d, kind),
                            .kind = kind,
                            .work = 1};
    return array;
}

static const struct array *namesake(const struct arrays *arrays, const struct array *array)
{
    for (size_t i = 0; i < arrays->count; i++)
        if (!strcmp(arrays->items[i]->name, array->name))
            return arrays->items[i];
    return NULL;
}

/* "int z[N] in 1:3" */
static const char *heading(struct draft *d, const struct array *array)
{
    const struct range range = array->range;
    return TEXT(d, "%s %s%s%s", range.is_int ? "int" : "real", array->name,
                array->shape.rank ? TEXT(d, "[%s]", extents(d, array->shape, ", ")) : "",
                array->has_bounds ? TEXT(d, " in %.0f:%.0f", range.lo, range.hi) : "");
}

static const struct array *declared_data(struct draft *d, struct array *array, bool has_gaps)
{
    const struct array *known = namesake(&d->data, array);
    if (known)
        return known;
    const struct branch branch = branch_begin_at(d, array->key);
    array->is_data = true;
    array->range = usual_range(d, array->kind);
    array->has_bounds = array->range.is_int && one_in(d, 2);
    add_line(d, DATA, "data %s%s = %s", heading(d, array), has_gaps ? " or NA" : "",
             values(d, array->kind, branch.is_pruned ? SCALAR : array->shape, has_gaps));
    branch_end(d, &branch);
    GM_PUSH(d->arena, &d->data, array);
    return array;
}

const struct array *data(struct draft *d, enum kind kind, struct shape shape)
{
    return declared_data(d, named(d, one_in(d, 2) ? "d_" : "e_", kind, shape), false);
}

const struct array *data_with_gaps(struct draft *d, enum kind kind, struct shape shape)
{
    return declared_data(d, named(d, "gaps_", kind, shape), true);
}

static const char *start(struct draft *d, const struct array *array)
{
    const struct range usual = usual_range(d, array->kind);
    if (array->kind == DEFINITE)
        return TEXT(d, "= identity(%s)", extent_name(array->shape.axis[0]));
    if (one_in(d, 2))
        return TEXT(d, "~ uniform(%.12g, %.12g)", usual.lo, usual.hi);
    return TEXT(d, "= %s", values(d, array->kind, one_in(d, 3) ? SCALAR : array->shape, false));
}

static uint64_t next_bit(const struct draft *d)
{
    return UINT64_C(1) << d->variables.count;
}

void publish(struct draft *d, struct array *array)
{
    array->reads.all = next_bit(d);
    GM_PUSH(d->arena, &d->variables, array);
    GM_PUSH(d->arena, &d->monitors, array->name);
}

struct array *private_variable(struct draft *d, enum kind kind, struct shape shape)
{
    struct array *array = named(d, new_name(d, "own"), kind, shape);
    array->has_bounds = array->range.is_int;
    array->has_conditional = true;
    add_line(d, VARIABLES, "var %s %s", heading(d, array), start(d, array));
    return array;
}

static void declare_variable(struct draft *d, struct array *array)
{
    array->has_bounds = array->range.is_int && !one_in(d, 5);
    array->is_data = array->shape.rank && array->kind <= COUNT &&
                     cells(d, array->shape) <= 2 * MOST_LISTED && one_in(d, 7);
    if (array->is_data) {
        add_line(d, VARIABLES, "data %s or NA = %s", heading(d, array),
                 values(d, array->kind, array->shape, true));
    } else {
        add_line(d, VARIABLES, "var %s %s", heading(d, array), start(d, array));
    }
    publish(d, array);
}

const struct array *variable(struct draft *d, enum kind kind, struct shape shape)
{
    struct array *array = named(d, "", kind, shape);
    const struct array *known = namesake(&d->variables, array);
    const bool has_room = d->variables.count + d->pruned_variables.count < d->most_variables;
    if (!known && has_room && !namesake(&d->pruned_variables, array) &&
        !(d->at.banned.all & next_bit(d))) {
        const struct branch branch = branch_begin_at(d, array->key);
        if (!branch.is_pruned || !d->variables.count) {
            declare_variable(d, array);
            known = array;
        } else {
            GM_PUSH(d->arena, &d->pruned_variables, array);
        }
        branch_end(d, &branch);
    }
    const bool other_data = one_in(d, 2);
    return known && may_read(d, known)
               ? known
               : declared_data(d, named(d, other_data ? "d_" : "e_", kind, shape), false);
}

const struct array *data_or_variable(struct draft *d, enum kind kind, struct shape shape)
{
    return one_in(d, 2) ? data(d, kind, shape) : variable(d, kind, shape);
}

bool may_read(const struct draft *d, const struct array *array)
{
    return !(array->reads.all & d->at.banned.all) &&
           !(array->reads.tallied & d->at.banned.tallied) &&
           (array->work <= 1 || array->work * d->at.trips <= MOST_READ_WORK);
}

/* The highest hash wins, so that the choice outlasts the pruning of the others. */
const struct array *any_of(struct draft *d, const struct arrays *arrays)
{
    const uint64_t salt = gm_stream_bits(&d->stream);
    const struct array *best = NULL;
    for (size_t i = 0; i < arrays->count; i++) {
        const struct array *array = arrays->items[i];
        if (may_read(d, array) && (!best || gm_key(salt, array->key) > gm_key(salt, best->key)))
            best = array;
    }
    return best;
}

struct term read_at(struct draft *d, const struct array *array, const char *subscript, ...)
{
    va_list arguments;
    va_start(arguments, subscript);
    const char *text = gm_vformat(d->arena, subscript, arguments);
    va_end(arguments);
    d->reads.all |= array->reads.all;
    d->reads.tallied |= array->reads.tallied;
    d->work += array->work * d->at.trips;
    return term(d, array->range, "%s%s", array->name, text);
}

struct term read_whole(struct draft *d, const struct array *array)
{
    d->work += array->work * d->at.trips * (cells(d, array->shape) - 1);
    return read_at(d, array, "%s", "");
}

static const char *neighbour(struct draft *d, const char *index, enum axis axis)
{
    const char *extent = extent_name(axis);
    switch (below(d, 5)) {
    case 0:
        return TEXT(d, "%s %% %s + 1", index, extent);
    case 1:
        return TEXT(d, "(%s - %d) %% %s + 1", index, between(d, 2, 4), extent);
    case 2:
        return TEXT(d, "max(%s - 1, 1)", index);
    case 3:
        return TEXT(d, "min(%s + %d, %s)", index, between(d, 1, 9), extent);
    default:
        return TEXT(d, "%s + 1 - %s", extent, index);
    }
}

const char *index_into(struct draft *d, enum axis axis)
{
    for (int k = d->at.index_count - 1; k >= 0; k--) {
        const struct index index = d->at.indices[k];
        if (index.axis == axis && !one_in(d, 6))
            return one_in(d, 5) ? neighbour(d, index.name, axis) : index.name;
    }
    if (d->at.index_count && !one_in(d, 5)) {
        const struct index index = d->at.indices[below(d, (size_t)d->at.index_count)];
        if (d->extent[index.axis] <= d->extent[axis] && one_in(d, 4))
            return index.name;
        const struct array *labels = data_or_variable(d, label_kind(axis), SHAPE(index.axis));
        return read_at(d, labels, "[%s]", index.name).text;
    }
    if (d->at.depth > 0 && one_in(d, 3))
        return term_in(d, kind_range(d, label_kind(axis))).text;
    return TEXT(d, "%d", between(d, 1, d->extent[axis]));
}

struct term element(struct draft *d, const struct array *array)
{
    struct gm_texts indices = {0};
    for (int k = 0; k < array->shape.rank; k++)
        GM_PUSH(d->arena, &indices, index_into(d, array->shape.axis[k]));
    return indices.count ? read_at(d, array, "[%s]", joined(d, &indices, ", "))
                         : read_whole(d, array);
}

struct definition definition_begin(struct draft *d, struct shape shape)
{
    struct definition definition = {shape, .outer = d->at, d->reads, d->work};
    d->reads = (struct reads){0};
    d->at.index_count = 0;
    d->at.argument = NO_TERM;
    d->at.trips = fmax(1, d->at.trips / cells(d, shape));
    definition.loop = open_loop(d, shape);
    return definition;
}

const struct array *definition_end(struct draft *d, const struct definition *definition,
                                   enum definition_kind kind, struct term body)
{
    const bool is_tally = kind == TALLY || kind == PARTIAL_TALLY;
    const char *keyword = is_tally ? "tally" : "let";
    struct array *array = GM_NEW(d->arena, struct array, 1);
    *array = (struct array){.name = kind == WRITTEN_LET ? body.text : new_name(d, keyword),
                            .key = gm_stream_bits(&d->stream),
                            .shape = definition->shape,
                            .range = body.range,
                            .reads = {d->reads.all, is_tally ? d->reads.all : d->reads.tallied},
                            .work = 1 + (d->work - definition->outer_work) / d->at.trips};
    if (kind != WRITTEN_LET)
        add_line(d, LETS, "%s %s%s = %s", keyword, array->name, definition->loop.ranges, body.text);
    if (kind != PARTIAL_LET && kind != PARTIAL_TALLY) {
        GM_PUSH(d->arena, &d->lets, array);
        GM_PUSH(d->arena, &d->monitors, array->name);
    }
    d->at = definition->outer;
    d->reads = definition->outer_reads;
    return array;
}
