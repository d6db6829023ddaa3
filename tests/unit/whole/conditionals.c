/* The ways to write a variable's conditional. Each gives false if it does not apply. */
#include "steps.h"

#include <string.h>

static void draw_for(struct draft *d, const char *ranges, const char *subscript, const char *loop)
{
    const struct branch branch = branch_begin(d);
    const struct array *target = d->at.target;
    const char *law = one_in(d, 5) && !branch.is_pruned ? density_law(d, subscript) : NULL;
    add_line(d, CONDITIONALS, "%s%s ~ %s%s", target->name, ranges,
             law ? law : scalar_law(d, target->kind), loop);
    branch_end(d, &branch);
}

static void draw_elements(struct draft *d, const char *ranges, const char *subscript)
{
    draw_for(d, ranges, subscript, "");
}

static bool by_elements(struct draft *d, const struct array *target)
{
    const struct loop loop = open_loop(d, target->shape);
    draw_elements(d, loop.subscript, loop.subscript);
    return true;
}

/* The first element, the inner ones and the last, as in a series. */
static bool in_pieces(struct draft *d, const struct array *target)
{
    if (target->shape.rank != 1 || cells(d, target->shape) < 3)
        return false;
    const char *last = extent_name(target->shape.axis[0]);
    draw_elements(d, "[1]", "[1]");
    draw_elements(d, TEXT(d, "[%s]", last), TEXT(d, "[%s]", last));
    const struct loop loop = open_loop(d, target->shape);
    draw_elements(d, TEXT(d, "[%s in 2:%s - 1]", loop.index[0], last), loop.subscript);
    return true;
}

static bool in_triangles(struct draft *d, const struct array *target)
{
    if (target->shape.rank != 2 || d->extent[target->shape.axis[1]] < 2)
        return false;
    const struct loop loop = open_loop(d, target->shape);
    const char *values[] = {loop.index[0], loop.index[1], extent_name(target->shape.axis[1])};
    draw_elements(d, substituted(d, "[$1, $2 in 1:min($1, $3)]", values), loop.subscript);
    draw_elements(d, substituted(d, "[$1, $2 in $1 + 1:$3]", values), loop.subscript);
    return true;
}

/* The first index is computed, and data shares the elements between two statements. */
static bool by_trailing_loops(struct draft *d, const struct array *target)
{
    static const char *const places[] = {"$2 + 1 - $1", "$1 % $2 + 1", "$1"};
    if (!target->shape.rank)
        return false;
    const enum axis axis = target->shape.axis[0];
    const struct loop loop = open_loop(d, target->shape);
    const char *first =
        substituted(d, PICK(d, places), (const char *[]){loop.index[0], extent_name(axis)});
    const char *subscript = TEXT(d, "[%s%s", first, loop.subscript + 1 + strlen(loop.index[0]));
    const char *bits = data(d, BIT, SHAPE(axis))->name;
    for (int bit = 0; bit < 2; bit++)
        draw_for(d, subscript, subscript,
                 TEXT(d, " for %.*s if %s[%s] == %d", (int)strlen(loop.ranges) - 2, loop.ranges + 1,
                      bits, loop.index[0], bit));
    return true;
}

/* Opens all indices but the last, and gives "x[i, j, :]". */
static const char *open_rows(struct draft *d, const struct array *target)
{
    const char *text = "";
    for (int k = 0; k < target->shape.rank - 1; k++)
        text = TEXT(d, "%s%s, ", text, open_index(d, target->shape.axis[k]));
    return *text ? TEXT(d, "%s[%s:]", target->name, text) : target->name;
}

static bool by_rows(struct draft *d, const struct array *target,
                    const char *(*law_of)(struct draft *, enum kind, enum axis))
{
    if (!target->shape.rank)
        return false;
    const char *rows = open_rows(d, target);
    const char *law = law_of(d, target->kind, target->shape.axis[target->shape.rank - 1]);
    if (law)
        add_line(d, CONDITIONALS, "%s ~ %s", rows, law);
    return law;
}

static bool by_slices(struct draft *d, const struct array *target)
{
    return by_rows(d, target, spread_law);
}

static bool by_vectors(struct draft *d, const struct array *target)
{
    return !target->is_data && by_rows(d, target, multivariate_law);
}

static bool as_transition(struct draft *d, const struct array *target)
{
    const struct loop loop = open_loop(d, target->shape);
    d->at.banned.all = ~target->reads.all;
    d->needs_fixed_scan = true;
    add_line(d, CONDITIONALS, "%s%s | %s%s ~ %s", target->name, loop.subscript, target->name,
             loop.subscript, scalar_law(d, target->kind));
    return true;
}

void write_conditional(struct draft *d, const struct array *target)
{
    static bool (*const ways[])(struct draft *, const struct array *) = {
        by_elements, by_elements, by_elements,   by_elements,       by_elements,
        by_elements, by_elements, by_elements,   in_pieces,         in_pieces,
        by_slices,   by_slices,   in_triangles,  in_triangles,      by_vectors,
        by_vectors,  by_vectors,  as_transition, by_trailing_loops, by_trailing_loops,
    };
    const struct branch branch = branch_begin_at(d, gm_key(target->key, 1));
    d->at.target = target;
    const struct context at = d->at;
    if (target->kind == DEFINITE) {
        add_line(d, CONDITIONALS, "%s ~ %s", target->name,
                 multivariate_law(d, DEFINITE, target->shape.axis[0]));
    } else if (target->kind == SIMPLEX) {
        by_vectors(d, target);
    } else if (branch.is_pruned || !PICK(d, ways)(d, target)) {
        d->at = at;
        by_elements(d, target);
    }
    branch_end(d, &branch);
}
