/* Each element has a conditional, and at most one for each `without` list. */
#include "model/statement.h"
#include "optimise/evaluate.h"

#include <stdlib.h>
#include <string.h>

/* Who draws the elements of one variable. */
struct cover {
    uint32_t *claim; /* by element: 1 + the number of its latest claim, or 0 */
    uint32_t whole;  /* the same, for the elements that have none there */
    bool is_reported;
};

static int compare_claims(const void *a, const void *b)
{
    const struct gm_claim *x = a, *y = b;
    const int order = strcmp(x->without, y->without);
    return order ? order : (x->conditional > y->conditional) - (x->conditional < y->conditional);
}

/* Whether the loop and the slice are the dimensions of the array, so that no element is listed. */
static bool is_whole(const struct gm_conditional *c)
{
    const struct gm_array *array = c->target.array;
    const struct gm_loop all = gm_loop_join(&c->loop, &c->target.slice);
    for (int d = 0; d < array->rank; d++)
        if (c->target.index[d]->op != GM_INDEX)
            return false;
    return all.count == array->rank && gm_loop_size(&all) == array->size;
}

static void report_twice(struct gm_builder *b, const struct gm_claim *claim,
                         const struct gm_claim *earlier, size_t element)
{
    const struct gm_conditional *c = &b->model->conditionals.items[claim->conditional];
    const char *name = gm_element_name(b->l.arena, c->target.array, element);
    if (claim == earlier) {
        gm_error(b->l.diag, c->target_span, "this target names %s twice", name);
        return;
    }
    gm_error(b->l.diag, c->target_span, "%s has two %s", name,
             *claim->without ? "conditionals with this `without` list" : "full conditionals");
    gm_note(b->l.diag, b->model->conditionals.items[earlier->conditional].target_span,
            "the other is here");
    gm_help(b->l.diag, "keep one, or narrow a target with a range, as in x[i in 2:N]");
}

static void stake(struct gm_builder *b, size_t number, struct cover *cover)
{
    const struct gm_claim *claim = &b->claims.items[number];
    const struct gm_conditional *c = &b->model->conditionals.items[claim->conditional];
    const size_t count = c->points * c->width;
    const double *elements = is_whole(c) ? NULL : gm_place_numbers(b->l.ir, &c->target, &c->loop);
    /* The usual array has one conditional for all of it, and needs no list of its elements. */
    if (!elements && !cover->claim && !cover->whole) {
        cover->whole = (uint32_t)number + 1;
        return;
    }
    if (!cover->claim)
        cover->claim = GM_NEW(b->l.arena, uint32_t, c->target.array->size);
    for (size_t i = 0; i < count && !cover->is_reported; i++) {
        const size_t element = elements ? (size_t)elements[i] : i;
        const uint32_t old = cover->claim[element] ? cover->claim[element] : cover->whole;
        cover->is_reported = old && !strcmp(b->claims.items[old - 1].without, claim->without);
        if (cover->is_reported)
            report_twice(b, claim, &b->claims.items[old - 1], element);
        cover->claim[element] = (uint32_t)number + 1;
    }
}

static void check_covered(struct gm_lowering *l, const struct gm_variable *variable,
                          const struct cover *cover)
{
    const struct gm_array *array = variable->array;
    for (size_t i = 0; i < array->size && !cover->whole && !cover->is_reported; i++) {
        if ((cover->claim && cover->claim[i]) ||
            (variable->is_observed && variable->is_observed[i]))
            continue;
        const char *name = cover->claim ? gm_element_name(l->arena, array, i) : array->name;
        gm_refuse(l, array->span,
                  gm_format(l->arena, "say how it is drawn, with %s ~ ...%s", name,
                            cover->claim ? "" : "; if it is never to change, declare it as data"),
                  "%s has no conditional", name);
        return;
    }
}

void gm_check_coverage(struct gm_builder *b)
{
    const struct gm_model *model = b->model;
    struct cover *covers = GM_NEW(b->l.arena, struct cover, b->l.ir->arrays.count);
    if (b->claims.count)
        qsort(b->claims.items, b->claims.count, sizeof *b->claims.items, compare_claims);
    for (size_t i = 0; i < b->claims.count && !gm_has_had_enough(b); i++)
        stake(b, i,
              &covers[model->conditionals.items[b->claims.items[i].conditional].target.array->id]);
    for (size_t i = 0; i < model->variables.count && !gm_has_had_enough(b); i++)
        check_covered(&b->l, &model->variables.items[i],
                      &covers[model->variables.items[i].array->id]);
}
