#include "vm/address.h"

#include "vm/tables.h"

enum {
    MOST_TERMS = 24,
    LARGEST_TABLE_MOSTLY_UNREAD = 1 << 18,
    LARGEST_TABLE_PARTLY_READ = 1 << 22
};

/* A sum of multiples of counters, or of table entries, that some scope moves. */
struct term {
    struct gm_scope *scope;
    struct gm_cursor cursor;
};

struct offset {
    ptrdiff_t constant, along_strip;
    int count;
    struct term terms[MOST_TERMS];
};

/* How much `e` grows with `index`, or false if it is no sum of multiples of indices. */
static bool slope(const struct gm_expr *e, const struct gm_index *index, int depth, double *result)
{
    double a, b;
    if (!e->is_int || depth > 2 * GM_MAX_LOOP)
        return false;
    if (e->op == GM_CONSTANT || e->op == GM_INDEX) {
        /* With no index, it is the value at the first point that is wanted. */
        const double first = e->op == GM_CONSTANT ? e->value : e->index->first;
        *result = index ? e->op == GM_INDEX && e->index == index : first;
        return true;
    }
    if ((e->op != GM_ADD && e->op != GM_SUB && e->op != GM_MUL) ||
        !slope(e->args[0], index, depth + 1, &a))
        return false;
    if (e->op == GM_MUL) {
        *result = a * e->args[1]->lo;
        return e->args[1]->op == GM_CONSTANT;
    }
    if (!slope(e->args[1], index, depth + 1, &b))
        return false;
    *result = e->op == GM_ADD ? a + b : a - b;
    return true;
}

static ptrdiff_t slope_of(const struct gm_expr *e, const struct gm_index *index)
{
    double result = 0;
    slope(e, index, 0, &result);
    return (ptrdiff_t)result;
}

static bool is_linear_inside(const struct gm_expr *e, size_t extent)
{
    double first;
    return e->lo >= 1 && e->hi <= (double)extent && e->indices.count <= MOST_TERMS / GM_MAX_RANK &&
           slope(e, NULL, 0, &first);
}

static size_t stride_of(const struct gm_access *access, int dimension)
{
    size_t stride = 1;
    for (int d = dimension + 1; d < access->rank; d++)
        stride *= access->extent[d];
    return stride;
}

bool gm_is_contiguous(const struct gm_access *access, const struct gm_loop *loop)
{
    ptrdiff_t wanted = 1;
    for (int l = loop->count - 1; l >= 0; l--) {
        ptrdiff_t stride = 0;
        for (int d = 0; d < access->rank; d++) {
            if (!gm_uses_index(access->index[d], loop->index[l]))
                continue;
            if (!is_linear_inside(access->index[d], access->extent[d]))
                return false;
            stride += slope_of(access->index[d], loop->index[l]) * (ptrdiff_t)stride_of(access, d);
        }
        if (stride != wanted && gm_index_count(loop->index[l]) > 1)
            return false;
        wanted *= (ptrdiff_t)gm_index_count(loop->index[l]);
    }
    return true;
}

bool gm_loop_in_reading_order(struct gm_scope *scope, const struct gm_expr *e, struct gm_loop *loop)
{
    if (e->indices.count > GM_MAX_LOOP)
        return false;
    const struct gm_scope *strip = gm_strip_scope(scope, e);
    int left = loop->count = (int)e->indices.count;
    if (strip)
        loop->index[--left] = strip->index;
    size_t limit = GM_MAX_ELEMENTS;
    bool is_mostly_unread = false;
    for (; scope; scope = scope->parent) {
        if (!scope->index || !gm_uses_index(e, scope->index) || (scope != strip && left == 0))
            continue;
        if (scope != strip)
            loop->index[--left] = scope->index;
        if (scope->walk->plain.run == gm_walk_to_last)
            limit = LARGEST_TABLE_PARTLY_READ;
        is_mostly_unread |= gm_is_mostly_unread(scope->index) && loop->count > 1;
    }
    return gm_loop_size(loop) <= (is_mostly_unread ? LARGEST_TABLE_MOSTLY_UNREAD : limit);
}

static void add_linear(struct offset *offset, struct gm_scope *scope, const struct gm_expr *e,
                       ptrdiff_t stride, const struct gm_ir *ir)
{
    offset->constant += (slope_of(e, NULL) - 1) * stride;
    for (uint32_t i = 0; i < e->indices.count; i++) {
        struct gm_scope *binder = gm_scope_of(scope, ir->indices.items[e->indices.id[i]]);
        const ptrdiff_t step = slope_of(e, binder->index) * stride;
        offset->along_strip += binder->kind == GM_STRIPS ? step : 0;
        offset->terms[offset->count++] = (struct term){binder, {.stride = step}};
    }
}

/* Chains the terms' cursors from the outermost scope inwards. */
static const ptrdiff_t *cursor_of(struct gm_machine *machine, struct gm_scope *scope,
                                  const struct offset *offset, const ptrdiff_t *start,
                                  ptrdiff_t scale)
{
    if (!scope)
        return start;
    struct gm_cursor counted = {.parent = cursor_of(machine, scope->parent, offset, start, scale)};
    for (int t = 0; t < offset->count; t++) {
        struct gm_cursor cursor = offset->terms[t].cursor;
        if (offset->terms[t].scope != scope)
            continue;
        cursor.stride *= scale;
        cursor.parent = counted.parent;
        if (cursor.table)
            counted.parent = gm_scope_cursor(machine, scope, cursor);
        else
            counted.stride += cursor.stride;
    }
    return gm_scope_cursor(machine, scope, counted);
}

/* A table of `e` in the order in which it is read, and the cursor that follows it. False if it
 * would be too large, or holds a NaN. */
static bool tabulate(struct gm_machine *machine, struct gm_scope *scope, const struct gm_expr *e,
                     const int32_t **table, const ptrdiff_t **cursor)
{
    struct gm_ir *ir = machine->ir;
    struct gm_loop loop;
    if (!e->indices.count || !gm_loop_in_reading_order(scope, e, &loop))
        return false;
    *table = gm_table_as_ints(ir, gm_tabulate_over(ir, &loop, e));
    if (!*table)
        return false;
    struct offset offset = {0};
    add_linear(&offset, scope, gm_loop_position(ir, &loop), 1, ir);
    *cursor = cursor_of(machine, scope, &offset, &gm_no_offset, 1);
    return true;
}

/* The elements that one dimension's index skips; NaN if it lies outside. */
static const struct gm_expr *skipped(struct gm_ir *ir, const struct gm_access *access, int d)
{
    const struct gm_expr *index = gm_within(ir, access->index[d], 1, (double)access->extent[d]);
    return gm_mul(ir, gm_sub(ir, index, gm_int(ir, 1)), gm_int(ir, (double)stride_of(access, d)));
}

static struct gm_address wholly_at_run_time(struct gm_ir *ir, const struct gm_access *access)
{
    struct gm_address address = {GM_AT_POSITION, access->memory.at, .position = gm_int(ir, 0),
                                 .hi = (double)(stride_of(access, -1)) - 1, .stride = 1};
    for (int varying = 0; varying < 2; varying++)
        for (int d = 0; d < access->rank; d++)
            if (gm_is_fixed(access->index[d]) != varying)
                address.position = gm_add(ir, address.position, skipped(ir, access, d));
    return address;
}

static const int32_t *strided_offsets(struct gm_arena *arena, const struct gm_scope *strip,
                                      ptrdiff_t stride)
{
    const size_t count = MIN(strip->walk->count, strip->walk->step);
    int32_t *offsets = GM_NEW(arena, int32_t, count);
    for (size_t i = 0; i < count; i++)
        offsets[i] = (int32_t)((ptrdiff_t)i * stride);
    return offsets;
}

/* The CPU cannot foresee which row of a large array a table picks next. */
static struct term fetching_ahead(struct term term, const struct gm_access *access, int d,
                                  size_t scale)
{
    enum { LARGE_ARRAY = 1 << 15, LONGEST_ROW = 512 };
    if (d == 0 && access->rank > 1 && stride_of(access, -1) * scale > LARGE_ARRAY &&
        term.cursor.table_at == &term.scope->walk->counter) {
        term.cursor.ahead = access->memory.at.base;
        term.cursor.ahead_count = MIN(stride_of(access, d) * scale, LONGEST_ROW);
    }
    return term;
}

/* How each dimension's index is best followed. */
struct survey {
    const struct gm_scope *strip; /* that some fixed index moves along */
    bool is_strip_linear;
    int varying_count, varying;
};

static struct survey survey(struct gm_scope *scope, const struct gm_access *access,
                            bool may_tabulate)
{
    struct survey found = {.is_strip_linear = true};
    for (int d = 0; d < access->rank; d++) {
        const struct gm_expr *index = access->index[d];
        const bool is_linear = is_linear_inside(index, access->extent[d]);
        if (!is_linear && !(may_tabulate && gm_is_fixed(index))) {
            found.varying_count++;
            found.varying = d;
        } else if (gm_strip_scope(scope, index)) {
            found.strip = gm_strip_scope(scope, index);
            found.is_strip_linear &= is_linear;
        }
    }
    return found;
}

/* A cursor is set as its loop starts an iteration, so it cannot build on one that an inner loop
 * sets. */
static bool moves_outside_its_row(const struct gm_access *access)
{
    for (const struct gm_scope *outer = access->mover ? access->mover->parent : NULL; outer;
         outer = outer->parent)
        if (outer->index && gm_uses_index(access->index[0], outer->index))
            return true;
    return false;
}

static struct gm_address locate_in_elements(struct gm_machine *machine, struct gm_scope *scope,
                                            const struct gm_access *access, bool may_tabulate,
                                            ptrdiff_t scale)
{
    struct gm_ir *ir = machine->ir;
    const struct survey found = survey(scope, access, may_tabulate);
    if (found.varying_count > 1 || (found.varying_count && found.strip) ||
        moves_outside_its_row(access))
        return wholly_at_run_time(ir, access);

    struct gm_address address = {GM_ONE_ELEMENT, access->memory.at,
                                 .offsets_cursor = &gm_no_offset};
    struct offset offset = {0};
    const struct gm_expr *along_strip = gm_int(ir, 0);
    for (int d = 0; d < access->rank; d++) {
        const struct gm_expr *index = access->index[d];
        struct term term = {gm_scope_for(scope, index), {.stride = 1}};
        while (term.scope->is_detour)
            term.scope = term.scope->parent;
        if (found.varying_count && d == found.varying)
            address = (struct gm_address){GM_AT_POSITION,
                                          address.at,
                                          .position = index,
                                          .lo = 1,
                                          .hi = (double)access->extent[d],
                                          .stride = stride_of(access, d)};
        else if (!found.is_strip_linear && gm_strip_scope(scope, index))
            along_strip = gm_add(ir, along_strip, skipped(ir, access, d));
        else if (is_linear_inside(index, access->extent[d]))
            add_linear(&offset, scope, index, (ptrdiff_t)stride_of(access, d), ir);
        else if (tabulate(machine, scope, skipped(ir, access, d), &term.cursor.table,
                          &term.cursor.table_at))
            offset.terms[offset.count++] = fetching_ahead(term, access, d, (size_t)scale);
        else
            return locate_in_elements(machine, scope, access, false, scale);
    }

    if (!found.is_strip_linear) {
        address.kind = GM_AT_OFFSETS;
        if (!gm_strip_scope(scope, along_strip) ||
            !tabulate(machine, scope, along_strip, &address.offsets, &address.offsets_cursor))
            return locate_in_elements(machine, scope, access, false, scale);
    } else if (found.strip) {
        address.kind = offset.along_strip == 1 ? GM_NEIGHBOURS : GM_AT_OFFSETS;
        if (address.kind == GM_AT_OFFSETS)
            address.offsets = strided_offsets(machine->arena, found.strip, offset.along_strip);
    }
    address.at.base += offset.constant * scale;
    address.at.cursor = cursor_of(machine, scope, &offset, address.at.cursor, scale);
    return address;
}

struct gm_address gm_locate(struct gm_machine *machine, struct gm_scope *scope,
                            const struct gm_access *access, bool may_tabulate)
{
    const size_t doubles = access->memory.is_data ? 1 : machine->lanes;
    struct gm_address address =
        locate_in_elements(machine, scope, access, may_tabulate, (ptrdiff_t)doubles);
    address.stride *= doubles;
    address.at.step = (ptrdiff_t)(machine->kernels->width * doubles / machine->lanes);
    return address;
}
