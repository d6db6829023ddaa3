/* An expression is walked once, to find its loads and the guards over them. Each load is then
 * listed over only the indices that matter to it, and a let is listed once, however often it is
 * read. */
#include "optimise/reads.h"

#include "ir/mover.h"
#include "optimise/evaluate.h"
#include "optimise/guards.h"
#include "optimise/passes.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* A shared part is walked under at most this many guards, and then under none. */
enum { MOST_GUARDS = 16 };
/* How often, on average, a pair may be met again before the analysis gives up. */
enum { MOST_REPEATS = 64 };
enum { SHORT_LIST = 16 };

/* A load of the variable, or of a let that reads it. */
struct site {
    const struct gm_expr *load, *guard;
    const struct gm_lists *let; /* NULL for the variable */
    struct gm_lists reached;    /* the elements of the variable, or the points of `let` */
    size_t stride[GM_MAX_LOOP]; /* of `reached`, for each index of the reader's loop */
};

struct analysis {
    struct gm_ir *ir;
    struct gm_arena *scratch;
    const struct gm_array *variable;
    size_t limit;
    GHashTable *lets;         /* array to struct gm_lists */
    size_t *listed_at, stamp; /* by element: the stamp of the last list that took it */
};

struct walk {
    struct analysis *analysis;
    const struct gm_loop *loop;
    GHashTable *guards; /* expression to struct gm_exprs: those it was walked under */
    struct GM_LIST(struct site) sites;
    bool is_uniform; /* no site depends on `loop` */
};

/* False if `e` needs no walk under `*guard`, which may be weakened. */
static bool admit(struct walk *walk, const struct gm_expr *e, const struct gm_expr **guard)
{
    struct gm_exprs *guards = g_hash_table_lookup(walk->guards, e);
    if (!guards) {
        guards = GM_NEW(walk->analysis->scratch, struct gm_exprs, 1);
        g_hash_table_insert(walk->guards, (gpointer)e, guards);
    }
    for (size_t i = 0; i < guards->count; i++)
        if (guards->items[i] == *guard || gm_equals(guards->items[i], 1))
            return false;
    if (guards->count == MOST_GUARDS)
        *guard = gm_int(walk->analysis->ir, 1);
    GM_PUSH(walk->analysis->scratch, guards, *guard);
    return true;
}

static bool hides_an_index(const struct walk *walk, const struct gm_expr *e,
                           const struct gm_expr *guard)
{
    for (int d = 0; e->loop && d < e->loop->count; d++)
        if (gm_loop_has(walk->loop, e->loop->index[d]) || gm_uses_index(guard, e->loop->index[d]))
            return true;
    return false;
}

static void find_sites(struct walk *walk, const struct gm_expr *e, const struct gm_expr *guard)
{
    struct gm_ir *ir = walk->analysis->ir;
    const struct gm_array *variable = walk->analysis->variable;
    if (!gm_set_has(e->variables, variable->id) || gm_equals(guard, 0) || !admit(walk, e, &guard))
        return;
    if (hides_an_index(walk, e, guard)) {
        const struct gm_loop fresh = gm_loop_copy(ir, e->loop);
        e = gm_rename_bound(ir, e, &fresh);
    }
    if (e->op == GM_LOAD &&
        (e->array == variable ||
         (e->array->body && gm_set_has(e->array->body->variables, variable->id))))
        GM_PUSH(walk->analysis->scratch, &walk->sites, (struct site){.load = e, .guard = guard});
    for (int i = 0; i < e->arg_count; i++) {
        if (!gm_set_has(e->args[i]->variables, variable->id))
            continue;
        const struct gm_expr *inner = guard;
        if (e->op == GM_SELECT && i > 0)
            inner = gm_guard_if(ir, guard, e->args[0], i == 1);
        else if (gm_is_reduction(e) && i == 0)
            inner = gm_guard_between(ir, guard, e);
        find_sites(walk, e->args[i], inner);
    }
}

static const struct gm_lists *list_reads(struct analysis *analysis, const struct gm_exprs *exprs,
                                         const struct gm_loop *loop, bool over_all);

/* NULL if there are too many. */
static const struct gm_lists *reads_of_let(struct analysis *analysis, const struct gm_array *let)
{
    const struct gm_lists *lists = g_hash_table_lookup(analysis->lets, let);
    if (!lists) {
        const struct gm_expr *body = let->body;
        lists = list_reads(analysis, &(struct gm_exprs){&body, 1, 1}, &let->loop, false);
        g_hash_table_insert(analysis->lets, (gpointer)let, (gpointer)lists);
    }
    return lists;
}

/* A listable expression that takes every value of `e`, if that is data shifted by an int with fewer
 * than `extent` values, as in t - k. Else NULL. */
static const struct gm_expr *shifted_values(struct gm_ir *ir, const struct gm_expr *e,
                                            double extent)
{
    if (!e->is_int)
        return NULL;
    for (int side = 0; (e->op == GM_ADD || e->op == GM_SUB) && side < 2; side++) {
        if (!gm_is_listable(ir, e->args[!side]))
            continue;
        const struct gm_expr *args[2] = {e->args[0], e->args[1]};
        args[side] = shifted_values(ir, args[side], extent);
        return args[side] ? gm_binary(ir, e->op, args[0], args[1]) : NULL;
    }
    return e->lo <= e->hi && e->hi - e->lo + 1 < extent
               ? gm_index_value(ir, gm_index_new(ir, "i", ceil(e->lo), floor(e->hi)))
               : NULL;
}

/* A listable expression that takes every value in 1:extent that the subscript can. */
static const struct gm_expr *values_of(struct gm_ir *ir, const struct gm_expr *subscript,
                                       double extent)
{
    if (gm_is_listable(ir, subscript))
        return subscript;
    const struct gm_expr *values = shifted_values(ir, subscript, extent);
    return values ? values : gm_index_value(ir, gm_index_new(ir, "i", 1, extent));
}

/* Each value of a listable subscript once, if it would repeat many. Else the subscript itself. */
static const struct gm_expr *without_repeats(struct analysis *analysis,
                                             const struct gm_expr *subscript,
                                             const struct gm_loop *own, size_t extent)
{
    enum { LEAST_REPEATS = 2 };
    struct gm_ir *ir = analysis->ir;
    const size_t points = gm_loop_size(own);
    if (own->count > 1 || points / LEAST_REPEATS < extent || points > analysis->limit)
        return subscript;
    const double *values = gm_evaluate_over(ir, own, subscript);
    uint32_t *taken = GM_NEW(analysis->scratch, uint32_t, extent), count = 0;
    for (size_t p = 0; p < points; p++)
        if (values[p] >= 1 && values[p] <= (double)extent)
            taken[(size_t)values[p] - 1] = (uint32_t)values[p];
    for (size_t i = 0; i < extent; i++)
        if (taken[i])
            taken[count++] = taken[i];
    const struct gm_loop each = gm_loop_of(gm_index_new(ir, "i", 1, count));
    return count ? gm_numbered(ir, &each, taken, 1, 0) : subscript;
}

/* The number that the site reaches, or NaN outside the array. */
static const struct gm_expr *number_reached(struct analysis *analysis, const struct site *site,
                                            const struct gm_loop *reader)
{
    struct gm_ir *ir = analysis->ir;
    const struct gm_array *array = site->load->array;
    const struct gm_expr *number = gm_int(ir, 0), *subscripts[GM_MAX_RANK];
    for (int d = 0; d < array->rank; d++)
        subscripts[d] = values_of(ir, site->load->args[d], (double)array->extent[d]);
    for (int d = 0; d < array->rank; d++) {
        if (site->let && !gm_loop_has(&site->let->loop, array->loop.index[d]))
            continue;
        /* In theta[doc[i], k], the search need not pair each i with each k. */
        const struct gm_expr *index = subscripts[d];
        struct gm_loop own;
        bool stands_alone = array->rank > 1 && gm_free_loop(ir, index, NULL, &own) &&
                            !gm_uses_loop(index, reader) && !gm_uses_loop(site->guard, &own);
        for (int other = 0; stands_alone && other < array->rank; other++)
            stands_alone = other == d || !gm_uses_loop(subscripts[other], &own);
        if (stands_alone)
            index = without_repeats(analysis, index, &own, array->extent[d]);
        index = gm_within(ir, index, 1, (double)array->extent[d]);
        number = gm_append_digit(ir, number, index, 1, array->extent[d]);
    }
    return number;
}

/* Whether the first, the middle and the last point each reach far more than their share of the
 * limit. That spares a long search, as for `j != k`, whose result would be thrown away. */
static bool looks_dense(struct analysis *analysis, const struct site *site,
                        const struct gm_expr *number)
{
    enum { EXCESS = 4 };
    struct gm_ir *ir = analysis->ir;
    const struct gm_loop *outer = &site->reached.loop;
    const size_t points = gm_loop_size(outer);
    if (site->let || !outer->count ||
        gm_size_times(points, analysis->variable->size) / EXCESS <= analysis->limit)
        return false;
    for (size_t half = 0; half <= 2; half++) {
        const size_t point = half * (points - 1) / 2;
        const struct gm_expr *own = gm_at_point(ir, number, outer, point);
        const struct gm_expr *guard = gm_at_point(ir, site->guard, outer, point);
        struct gm_loop indices = {0};
        gm_loop_cover(ir, &indices, own);
        gm_loop_cover(ir, &indices, guard);
        const struct gm_search search = gm_search_of(ir, &indices, guard);
        const struct gm_lists reached =
            gm_search_lists(ir, analysis->scratch, &search, &(struct gm_loop){0}, own);
        size_t count = 0;
        analysis->stamp++;
        for (size_t i = 0; i < reached.start[1]; i++) {
            count += analysis->listed_at[reached.item[i]] != analysis->stamp;
            analysis->listed_at[reached.item[i]] = analysis->stamp;
        }
        if (count * points / EXCESS <= analysis->limit)
            return false;
    }
    return true;
}

/* False if there are too many. */
static bool list_site(struct analysis *analysis, struct site *site, const struct gm_loop *loop)
{
    struct gm_ir *ir = analysis->ir;
    if (site->load->array != analysis->variable) {
        site->let = reads_of_let(analysis, site->load->array);
        if (!site->let)
            return false;
    }
    const struct gm_expr *number = number_reached(analysis, site, loop);
    struct gm_loop *outer = &site->reached.loop;
    for (int d = 0; d < loop->count; d++)
        if (gm_uses_index(number, loop->index[d]) || gm_uses_index(site->guard, loop->index[d]))
            outer->index[outer->count++] = loop->index[d];
    struct gm_loop indices = *outer;
    if (!gm_loop_cover(ir, &indices, number) || !gm_loop_cover(ir, &indices, site->guard))
        return false;
    const struct gm_search search = gm_search_of(ir, &indices, site->guard);
    if (!gm_search_is_affordable(ir, &search, MAX(analysis->limit, gm_loop_size(outer))) ||
        (gm_loop_size(&search.loop) > analysis->limit && looks_dense(analysis, site, number)))
        return false;
    site->reached = gm_search_lists(ir, analysis->scratch, &search, outer, number);
    return true;
}

static void find_strides(struct site *site, const struct gm_loop *loop)
{
    size_t stride = 1;
    for (int d = loop->count - 1; d >= 0; d--) {
        if (gm_loop_has(&site->reached.loop, loop->index[d])) {
            site->stride[d] = stride;
            stride *= gm_index_count(loop->index[d]);
        }
    }
}

int gm_compare_elements(const void *a, const void *b)
{
    const uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static void sort_elements(uint32_t *elements, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const uint32_t element = elements[i];
        if (count > SHORT_LIST && element < elements[i - 1]) {
            qsort(elements, count, sizeof *elements, gm_compare_elements);
            return;
        }
        size_t at = i;
        for (; at > 0 && elements[at - 1] > element; at--)
            elements[at] = elements[at - 1];
        elements[at] = element;
    }
}

struct merge {
    struct analysis *analysis;
    struct GM_LIST(uint32_t) elements;
    size_t met;
};

static void take(struct merge *merge, const struct gm_lists *lists, size_t point)
{
    struct analysis *analysis = merge->analysis;
    merge->met += lists->start[point + 1] - lists->start[point];
    for (size_t i = lists->start[point]; i < lists->start[point + 1]; i++) {
        if (analysis->listed_at[lists->item[i]] != analysis->stamp) {
            analysis->listed_at[lists->item[i]] = analysis->stamp;
            GM_PUSH(analysis->scratch, &merge->elements, lists->item[i]);
        }
    }
}

/* False once there are too many. */
static bool take_site(struct merge *merge, const struct site *site, size_t point)
{
    const size_t limit = merge->analysis->limit;
    if (!site->let) {
        take(merge, &site->reached, point);
        return merge->elements.count <= limit;
    }
    for (size_t i = site->reached.start[point]; i < site->reached.start[point + 1]; i++) {
        take(merge, site->let, site->reached.item[i]);
        if (merge->elements.count > limit || merge->met / MOST_REPEATS > limit)
            return false;
    }
    return true;
}

static bool merge_sites(struct walk *walk, struct gm_lists *lists)
{
    struct analysis *analysis = walk->analysis;
    const struct gm_loop *loop = &lists->loop;
    const size_t points = gm_loop_size(loop);
    if (points > GM_MAX_ELEMENTS)
        return false;
    struct merge merge = {.analysis = analysis};
    lists->start = GM_NEW(analysis->scratch, size_t, points + 1);
    size_t at[GM_MAX_LOOP] = {0}, extent[GM_MAX_LOOP] = {0};
    for (int d = 0; d < loop->count; d++)
        extent[d] = gm_index_count(loop->index[d]);
    for (size_t p = 0; p < points; p++) {
        analysis->stamp++;
        for (size_t s = 0; s < walk->sites.count; s++) {
            const struct site *site = &walk->sites.items[s];
            size_t point = 0;
            for (int d = 0; d < loop->count; d++)
                point += at[d] * site->stride[d];
            if (!take_site(&merge, site, point))
                return false;
        }
        lists->start[p + 1] = merge.elements.count;
        const size_t count = lists->start[p + 1] - lists->start[p];
        if (merge.elements.items)
            sort_elements(merge.elements.items + lists->start[p], count);
        /* What no index changes is read at every point, so the total is known at the first. */
        if (p == 0 && walk->is_uniform && count > analysis->limit / points)
            return false;
        for (int d = loop->count - 1; d >= 0 && ++at[d] == extent[d]; d--)
            at[d] = 0;
    }
    lists->item = merge.elements.items;
    return true;
}

static bool is_used(const struct walk *walk, const struct gm_index *index)
{
    for (size_t s = 0; s < walk->sites.count; s++)
        if (gm_loop_has(&walk->sites.items[s].reached.loop, index))
            return true;
    return false;
}

/* Over all of `loop`, or over only those of its indices that matter. NULL if there are too many. */
static const struct gm_lists *list_reads(struct analysis *analysis, const struct gm_exprs *exprs,
                                         const struct gm_loop *loop, bool over_all)
{
    struct walk walk = {.analysis = analysis, .loop = loop, .guards = g_hash_table_new(NULL, NULL)};
    for (size_t i = 0; i < exprs->count; i++)
        find_sites(&walk, exprs->items[i], gm_int(analysis->ir, 1));
    g_hash_table_unref(walk.guards);
    for (size_t s = 0; s < walk.sites.count; s++)
        if (!list_site(analysis, &walk.sites.items[s], loop))
            return NULL;
    struct gm_lists *lists = GM_NEW(analysis->scratch, struct gm_lists, 1);
    walk.is_uniform = true;
    for (int d = 0; d < loop->count; d++) {
        const bool matters = is_used(&walk, loop->index[d]);
        walk.is_uniform &= !matters;
        if (over_all || matters)
            lists->loop.index[lists->loop.count++] = loop->index[d];
    }
    for (size_t s = 0; s < walk.sites.count; s++)
        find_strides(&walk.sites.items[s], &lists->loop);
    return merge_sites(&walk, lists) ? lists : NULL;
}

struct gm_lists gm_reads_of(struct gm_ir *ir, const struct gm_exprs *exprs,
                            const struct gm_loop *loop, const struct gm_array *variable,
                            size_t limit)
{
    struct analysis analysis = {.ir = ir,
                                .scratch = gm_arena_new(),
                                .variable = variable,
                                .limit = limit,
                                .lets = g_hash_table_new(NULL, NULL)};
    analysis.listed_at = GM_NEW(analysis.scratch, size_t, variable->size);
    const struct gm_lists *lists = list_reads(&analysis, exprs, loop, true);
    struct gm_lists reads = {.is_dense = !lists};
    if (lists) {
        const size_t points = gm_loop_size(loop);
        reads.start = GM_COPY(ir->arena, size_t, lists->start, points + 1);
        reads.item = GM_COPY(ir->arena, uint32_t, lists->item, lists->start[points]);
    }
    g_hash_table_unref(analysis.lets);
    gm_arena_free(analysis.scratch);
    return reads;
}
