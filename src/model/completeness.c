/* Each element has a conditional, and at most one for each `without` list. */
#include "model/statement.h"
#include "optimise/evaluate.h"

#include <stdlib.h>
#include <string.h>

/* Which conditionals draw the elements of one variable. Each is 1 + its number, or 0 for none. */
struct cover {
    uint32_t *latest; /* by element */
    uint32_t whole;   /* for the elements that have none there */
    bool is_reported;
};

/* Brings those with one `without` list together, in the file's order. */
static int compare_conditionals(const void *a, const void *b)
{
    const struct gm_conditional *x = *(const struct gm_conditional *const *)a;
    const struct gm_conditional *y = *(const struct gm_conditional *const *)b;
    const int order = strcmp(x->without_key, y->without_key);
    return order ? order : (x > y) - (x < y);
}

/* Whether the loop and the slice are the dimensions of the array, so that no element is listed. */
static bool is_whole(const struct gm_conditional *c)
{
    const struct gm_array *array = c->target.array;
    const struct gm_loop all = gm_loop_join(&c->loop, &c->target.slice);
    for (int d = 0; d < array->rank; d++) {
        if (c->target.index[d]->op != GM_INDEX)
            return false;
        for (int earlier = 0; earlier < d; earlier++)
            if (c->target.index[earlier] == c->target.index[d])
                return false;
    }
    return all.count == array->rank && gm_loop_size(&all) == array->size;
}

static void report_twice(struct gm_lowering *l, const struct gm_conditional *c,
                         const struct gm_conditional *earlier, size_t element)
{
    const char *name = gm_element_name(l->arena, c->target.array, element);
    if (c == earlier) {
        gm_error(l->diag, c->target_span, "this target names %s twice", name);
        return;
    }
    gm_error(l->diag, c->target_span, "%s has two %s", name,
             *c->without_key ? "conditionals with this `without` list" : "full conditionals");
    gm_note(l->diag, earlier->target_span, "the other is here");
    gm_help(l->diag, "keep one, or narrow a target with a range, as in x[i in 2:N]");
}

static void add_to_cover(struct gm_builder *b, const struct gm_conditional *c, struct cover *cover)
{
    const struct gm_conditional *all = b->model->conditionals.items;
    const uint32_t own = (uint32_t)(c - all) + 1;
    const size_t count = c->points * c->width;
    const double *elements = is_whole(c) ? NULL : gm_place_numbers(b->l.ir, &c->target, &c->loop);
    /* The usual array has one conditional for all of it, and needs no list of its elements. */
    if (!elements && !cover->latest && !cover->whole) {
        cover->whole = own;
        return;
    }
    if (!cover->latest)
        cover->latest = GM_NEW(b->l.arena, uint32_t, c->target.array->size);
    for (size_t i = 0; i < count && !cover->is_reported; i++) {
        const size_t element = elements ? (size_t)elements[i] : i;
        const uint32_t old = cover->latest[element] ? cover->latest[element] : cover->whole;
        cover->is_reported = old && !strcmp(all[old - 1].without_key, c->without_key);
        if (cover->is_reported)
            report_twice(&b->l, c, &all[old - 1], element);
        cover->latest[element] = own;
    }
}

static void check_covered(struct gm_lowering *l, const struct gm_variable *variable,
                          const struct cover *cover)
{
    const struct gm_array *array = variable->array;
    for (size_t i = 0; i < array->size && !cover->whole && !cover->is_reported; i++) {
        if ((cover->latest && cover->latest[i]) ||
            (variable->is_observed && variable->is_observed[i]))
            continue;
        const char *name = cover->latest ? gm_element_name(l->arena, array, i) : array->name;
        gm_refuse(
            l, array->span,
            gm_format(
                l->arena, "say how it is drawn, with %s ~ ...%s", name,
                cover->latest
                    ? ""
                    : ", or write a joint block; if it is never to change, declare it as data"),
            "%s has no conditional", name);
        return;
    }
}

void gm_check_completeness(struct gm_builder *b)
{
    const struct gm_model *model = b->model;
    struct cover *covers = GM_NEW(b->l.arena, struct cover, b->l.ir->arrays.count);
    const size_t count = model->conditionals.count;
    const struct gm_conditional **sorted = GM_NEW(b->l.arena, const struct gm_conditional *, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &model->conditionals.items[i];
    qsort(sorted, count, sizeof *sorted, compare_conditionals);
    for (size_t i = 0; i < count && !gm_has_had_enough(b); i++)
        add_to_cover(b, sorted[i], &covers[sorted[i]->target.array->id]);
    for (size_t i = 0; i < model->variables.count && !gm_has_had_enough(b); i++)
        check_covered(&b->l, &model->variables.items[i],
                      &covers[model->variables.items[i].array->id]);
}
