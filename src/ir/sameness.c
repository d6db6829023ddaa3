#include "ir/sameness.h"

/* A shared part is visited once for each way to it, and those may be very many. */
enum { MOST_VISITS = 10000 };

/* Loops that stand for each other, from the innermost outwards. */
struct pairing {
    const struct gm_loop *a, *b;
    const struct pairing *outer;
};

static bool are_paired(const struct pairing *pairs, const struct gm_index *a,
                       const struct gm_index *b)
{
    for (; pairs; pairs = pairs->outer)
        for (int d = 0; d < pairs->a->count; d++)
            if (pairs->a->index[d] == a || pairs->b->index[d] == b)
                return pairs->a->index[d] == a && pairs->b->index[d] == b;
    return a == b;
}

static bool have_same_ranges(const struct gm_loop *a, const struct gm_loop *b)
{
    bool is_same = a->count == b->count;
    for (int d = 0; is_same && d < a->count; d++)
        is_same =
            a->index[d]->first == b->index[d]->first && a->index[d]->last == b->index[d]->last;
    return is_same;
}

static bool are_alike(const struct gm_expr *a, const struct gm_expr *b, const struct pairing *pairs,
                      int *visits_left)
{
    if (a == b && !a->indices.count)
        return true;
    if (--*visits_left < 0 || a->op != b->op || a->arg_count != b->arg_count || a->size != b->size)
        return false;
    if (a->op == GM_INDEX)
        return are_paired(pairs, a->index, b->index);
    /* Here, as in intern.c, `serial` stands for whichever member of its union is set. */
    if (a->serial != b->serial || (a->loop && !have_same_ranges(a->loop, b->loop)))
        return false;
    const struct pairing inner = {a->loop, b->loop, pairs};
    bool is_alike = true;
    for (int i = 0; is_alike && i < a->arg_count; i++)
        is_alike = are_alike(a->args[i], b->args[i], a->loop ? &inner : pairs, visits_left);
    return is_alike;
}

bool gm_are_alike(const struct gm_expr *a, const struct gm_expr *b)
{
    int visits_left = MOST_VISITS;
    return are_alike(a, b, NULL, &visits_left);
}
