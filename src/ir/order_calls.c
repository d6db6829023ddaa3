#include "ir/order_calls.h"

#include <math.h>
#include <stdlib.h>

struct sort {
    struct gm_routine routine;
    enum gm_ordering ordering;
};

struct entry {
    double value;
    size_t position;
};

struct room {
    struct gm_workspace workspace;
    struct entry *entries;
};

static struct gm_workspace *prepare(const struct gm_routine *routine, struct gm_arena *arena,
                                    size_t lanes)
{
    (void)lanes;
    struct room *room = GM_NEW(arena, struct room, 1);
    room->entries = GM_NEW(arena, struct entry, routine->result_size);
    return &room->workspace;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static const char *run(const struct gm_routine *routine, const struct gm_call *call)
{
    const enum gm_ordering ordering = ((const struct sort *)routine)->ordering;
    struct entry *entries = ((struct room *)call->workspace)->entries;
    const size_t count = routine->result_size;
    for (size_t i = 0; i < count; i++) {
        entries[i] = (struct entry){call->args[0][i], i};
        if (isnan(entries[i].value))
            return "a value to be sorted is not a number";
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++) {
        if (ordering == GM_RANKS)
            call->result[entries[i].position] = (double)i + 1;
        else
            call->result[i] =
                ordering == GM_SORTED ? entries[i].value : (double)entries[i].position + 1;
    }
    return NULL;
}

const struct gm_expr *gm_ordered(struct gm_ir *ir, const struct gm_expr *row,
                                 enum gm_ordering ordering)
{
    if (!row->size)
        return row;
    const double size = (double)row->size;
    const struct sort sort = {{.name = "sort",
                               .result_size = row->size,
                               .cost = 30 * size * log2(size + 1),
                               .is_int = row->is_int || ordering != GM_SORTED,
                               .prepare = prepare,
                               .run = run},
                              ordering};
    return gm_call(ir, &GM_COPY(ir->arena, struct sort, &sort, 1)->routine, 1, &row);
}
