#include "schedule/collapsed.h"

/* A passing mark: the element is a draw's own, or a search has reached it. */
enum { SINGLED_OUT = 4 };

struct status {
    uint8_t *marks;
    size_t collapsed, marked;
    size_t singled_out; /* of the collapsed ones, while a conditional is tried */
    size_t taken_in;    /* the last search that took every marked element */
};

struct gm_collapsed {
    struct gm_catalogue *catalogue;
    struct gm_arena *arena;
    struct status *status; /* as the catalogue's variables */
    size_t total, searches;
    struct gm_elements own;
};

struct gm_collapsed *gm_collapsed_new(struct gm_catalogue *catalogue, struct gm_arena *arena)
{
    struct gm_collapsed *set = GM_NEW(arena, struct gm_collapsed, 1);
    set->catalogue = catalogue;
    set->arena = arena;
    set->status = GM_NEW(arena, struct status, catalogue->model->variables.count);
    return set;
}

static struct status *status_of(const struct gm_collapsed *set,
                                const struct gm_graph_variable *variable)
{
    return &set->status[variable - set->catalogue->variables];
}

unsigned gm_marks(const struct gm_collapsed *set, struct gm_graph_element element)
{
    const uint8_t *marks = status_of(set, element.variable)->marks;
    return marks ? marks[element.number] : 0;
}

void gm_set_marks(struct gm_collapsed *set, struct gm_graph_element element, unsigned marks)
{
    if (gm_is_observed(element.variable, element.number))
        return;
    struct status *status = status_of(set, element.variable);
    if (!status->marks)
        status->marks = GM_NEW(set->arena, uint8_t, element.variable->array->size);
    const unsigned old = status->marks[element.number];
    const size_t change = (size_t)(marks & GM_COLLAPSED) - (old & GM_COLLAPSED);
    status->collapsed += change;
    set->total += change;
    status->marked += (size_t)(marks != 0) - (old != 0);
    status->marks[element.number] = (uint8_t)marks;
}

size_t gm_collapsed_count(const struct gm_collapsed *set, const struct gm_graph_variable *variable)
{
    return variable ? status_of(set, variable)->collapsed : set->total;
}

static bool is_all_collapsed(const struct gm_collapsed *set, const struct gm_array *array)
{
    const struct gm_graph_variable *variable = gm_variable_of(set->catalogue, array->id);
    return gm_collapsed_count(set, variable) == variable->count;
}

bool gm_serves_throughout(const struct gm_collapsed *set, struct gm_recipe *recipe)
{
    const struct gm_places *without = &recipe->conditional->without;
    for (size_t w = 0; w < without->count; w++)
        if (!is_all_collapsed(set, without->items[w].array))
            return false;
    if (set->total == 0)
        return true;
    const struct gm_set read = gm_recipe_variables(set->catalogue->ir, recipe);
    for (uint32_t i = 0; i < read.count; i++) {
        const struct gm_graph_variable *variable = gm_variable_of(set->catalogue, read.id[i]);
        if (variable && gm_collapsed_count(set, variable))
            return false;
    }
    return gm_collapsed_count(set, recipe->variable) == 0;
}

static void single_out(struct gm_collapsed *set, struct gm_graph_element element,
                       struct gm_elements *list)
{
    status_of(set, element.variable)->marks[element.number] |= SINGLED_OUT;
    GM_PUSH(set->arena, list, element);
}

static void release(struct gm_collapsed *set, const struct gm_elements *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct status *status = status_of(set, list->items[i].variable);
        status->marks[list->items[i].number] &= (uint8_t)~SINGLED_OUT;
        status->singled_out = 0;
    }
}

static void claim(struct gm_collapsed *set, struct gm_graph_element element)
{
    if ((gm_marks(set, element) & (GM_COLLAPSED | SINGLED_OUT)) == GM_COLLAPSED) {
        single_out(set, element, &set->own);
        status_of(set, element.variable)->singled_out++;
    }
}

/* Singles out the collapsed elements that a draw's target and `without` list name. False if they
 * are not as the draw needs them. */
static bool claim_own(struct gm_collapsed *set, struct gm_recipe *recipe, size_t point)
{
    struct gm_ir *ir = set->catalogue->ir;
    const struct gm_conditional *conditional = recipe->conditional;
    for (size_t c = point * recipe->width; c < (point + 1) * recipe->width; c++) {
        const struct gm_graph_element target = {recipe->variable, gm_recipe_targets(ir, recipe)[c]};
        if (!(gm_marks(set, target) & GM_PENDING))
            return false;
        claim(set, target);
    }
    if (set->own.count && (conditional->is_transition || gm_law_has_slice(conditional->law)))
        return false;
    for (size_t w = 0; w < conditional->without.count; w++) {
        const struct gm_place *place = &conditional->without.items[w];
        const size_t width = gm_loop_size(&place->slice);
        if (width == place->array->size) {
            if (!is_all_collapsed(set, place->array))
                return false;
            continue;
        }
        struct gm_graph_variable *variable = gm_variable_of(set->catalogue, place->array->id);
        for (size_t i = point * width; i < (point + 1) * width; i++) {
            const struct gm_graph_element element = {variable, gm_recipe_without(ir, recipe, w)[i]};
            if (!(gm_marks(set, element) & GM_COLLAPSED) &&
                !gm_is_observed(variable, element.number))
                return false;
            claim(set, element);
        }
    }
    return true;
}

static bool reads_another(const struct gm_collapsed *set, struct gm_recipe *recipe, size_t point)
{
    const struct gm_set read = gm_recipe_variables(set->catalogue->ir, recipe);
    for (uint32_t v = 0; v < read.count; v++) {
        const struct gm_graph_variable *variable = gm_variable_of(set->catalogue, read.id[v]);
        const struct status *status = variable ? status_of(set, variable) : NULL;
        if (!status || status->collapsed == status->singled_out)
            continue;
        const struct gm_reads reads = gm_recipe_reads(set->catalogue->ir, recipe, variable);
        if (reads.is_dense)
            return true;
        for (size_t i = reads.start[point]; i < reads.start[point + 1]; i++)
            if ((status->marks[reads.element[i]] & (GM_COLLAPSED | SINGLED_OUT)) == GM_COLLAPSED)
                return true;
    }
    return false;
}

const struct gm_catalogue_cell *gm_first_serving(struct gm_collapsed *set,
                                                 struct gm_graph_element element)
{
    const struct gm_catalogue_cells cells =
        gm_cells_of(set->catalogue->ir, element.variable, element.number);
    for (size_t i = 0; i < cells.count; i++) {
        struct gm_recipe *recipe = cells.items[i].recipe;
        const size_t point = cells.items[i].number / recipe->width;
        set->own.count = 0;
        const bool serves = claim_own(set, recipe, point) && !reads_another(set, recipe, point);
        release(set, &set->own);
        if (serves)
            return &cells.items[i];
    }
    return NULL;
}

static void reach(struct gm_collapsed *set, struct gm_graph_element element,
                  struct gm_elements *involved)
{
    const unsigned marks = gm_marks(set, element);
    if (marks && !(marks & SINGLED_OUT))
        single_out(set, element, involved);
}

static void follow(struct gm_collapsed *set, struct gm_graph_element from, struct gm_links *links,
                   struct gm_elements *involved)
{
    struct status *status = status_of(set, links->to);
    if (status->marked == 0 || status->taken_in == set->searches)
        return;
    gm_list_links(set->catalogue->ir, from.variable, links);
    if (links->is_dense) {
        status->taken_in = set->searches;
        for (uint32_t e = 0; e < links->to->array->size; e++)
            reach(set, (struct gm_graph_element){links->to, e}, involved);
        return;
    }
    for (size_t i = links->start[from.number]; i < links->start[from.number + 1]; i++)
        reach(set, (struct gm_graph_element){links->to, links->element[i]}, involved);
}

void gm_find_involved(struct gm_collapsed *set, struct gm_graph_element seed,
                      struct gm_elements *involved)
{
    gm_find_neighbours(set->catalogue);
    set->searches++;
    involved->count = 0;
    reach(set, seed, involved);
    for (size_t i = 0; i < involved->count; i++) {
        const struct gm_graph_element from = involved->items[i];
        for (size_t n = 0; n < from.variable->links.count; n++)
            follow(set, from, &from.variable->links.items[n], involved);
        /* The elements of one multivariate draw depend on each other. */
        const struct gm_catalogue_cell *cell =
            gm_full_cell(set->catalogue->ir, from.variable, from.number);
        const size_t width = cell ? cell->recipe->width : 0;
        for (size_t c = 0; width > 1 && c < width; c++)
            reach(set,
                  (struct gm_graph_element){
                      from.variable, cell->recipe->targets[cell->number / width * width + c]},
                  involved);
    }
    release(set, involved);
}
