#include "schedule/collapsed.h"

/* A third mark, which is cleared before any function of the header returns. It is on the elements
 * that a search has reached, or that the point on trial names as a target or in `without`. */
enum { VISITED = 4 };

/* Of one array. */
struct status {
    uint8_t *marks; /* by element; NULL until one is set */
    size_t collapsed, marked;
    size_t named;       /* the collapsed elements that the point on trial names */
    size_t taken_whole; /* the last search that reached every marked element */
};

struct gm_collapsed {
    struct gm_graph *graph;
    struct gm_arena *arena;
    struct status *status; /* by array id */
    size_t total, searches;
    struct gm_state_elements named;
};

struct gm_collapsed *gm_collapsed_new(struct gm_graph *graph, struct gm_arena *arena)
{
    struct gm_collapsed *set = GM_NEW(arena, struct gm_collapsed, 1);
    set->graph = graph;
    set->arena = arena;
    set->status = GM_NEW(arena, struct status, graph->id_count);
    return set;
}

unsigned gm_marks(const struct gm_collapsed *set, struct gm_state_element element)
{
    const uint8_t *marks = set->status[element.array->id].marks;
    return marks ? marks[element.number] : 0;
}

void gm_set_marks(struct gm_collapsed *set, struct gm_state_element element, unsigned marks)
{
    if (gm_is_observed(set->graph, element))
        return;
    struct status *status = &set->status[element.array->id];
    if (!status->marks)
        status->marks = GM_NEW(set->arena, uint8_t, element.array->size);
    const unsigned old = status->marks[element.number];
    const size_t change = (size_t)(marks & GM_COLLAPSED) - (old & GM_COLLAPSED);
    status->collapsed += change;
    set->total += change;
    status->marked += (size_t)(marks != 0) - (old != 0);
    status->marks[element.number] = (uint8_t)marks;
}

size_t gm_collapsed_count(const struct gm_collapsed *set, const struct gm_array *variable)
{
    return variable ? set->status[variable->id].collapsed : set->total;
}

bool gm_is_all_collapsed(const struct gm_collapsed *set, const struct gm_array *variable)
{
    return gm_collapsed_count(set, variable) == gm_vertex_of(set->graph, variable)->unobserved;
}

static void visit(struct gm_collapsed *set, struct gm_state_element element,
                  struct gm_state_elements *list)
{
    set->status[element.array->id].marks[element.number] |= VISITED;
    GM_PUSH(set->arena, list, element);
}

static void forget_visits(struct gm_collapsed *set, const struct gm_state_elements *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct status *status = &set->status[list->items[i].array->id];
        status->marks[list->items[i].number] &= (uint8_t)~VISITED;
        status->named = 0;
    }
}

/* Written draws */

bool gm_all_points_serve(const struct gm_collapsed *set, const struct gm_conditional *conditional)
{
    for (size_t w = 0; w < conditional->without.count; w++)
        if (!gm_is_all_collapsed(set, conditional->without.items[w].array))
            return false;
    if (set->total == 0)
        return true;
    const struct gm_set read = gm_variables_read(set->graph, conditional);
    for (uint32_t i = 0; i < read.count; i++)
        if (set->status[read.id[i]].collapsed)
            return false;
    return gm_collapsed_count(set, conditional->target.array) == 0;
}

static void note_named(struct gm_collapsed *set, struct gm_state_element element)
{
    if ((gm_marks(set, element) & (GM_COLLAPSED | VISITED)) == GM_COLLAPSED) {
        visit(set, element, &set->named);
        set->status[element.array->id].named++;
    }
}

/* Tests a point's targets and its `without` list, and notes the collapsed elements among them. */
static bool check_named(struct gm_collapsed *set, const struct gm_conditional *conditional,
                        size_t point)
{
    const uint32_t *targets = gm_targets(set->graph, conditional) + point * conditional->width;
    for (size_t i = 0; i < conditional->width; i++) {
        const struct gm_state_element target = {conditional->target.array, targets[i]};
        if (!(gm_marks(set, target) & GM_PENDING))
            return false;
        note_named(set, target);
    }
    if (set->named.count && (conditional->is_transition || gm_law_is_move(conditional->law)))
        return false;
    for (size_t w = 0; w < conditional->without.count; w++) {
        const struct gm_place *place = &conditional->without.items[w];
        const size_t width = gm_loop_size(&place->slice);
        if (width == place->array->size) {
            if (!gm_is_all_collapsed(set, place->array))
                return false;
            continue;
        }
        for (size_t i = point * width; i < (point + 1) * width; i++) {
            const struct gm_state_element element = {
                place->array, gm_without_elements(set->graph, conditional, w)[i]};
            if (!(gm_marks(set, element) & GM_COLLAPSED) && !gm_is_observed(set->graph, element))
                return false;
            note_named(set, element);
        }
    }
    return true;
}

/* Whether a point reads a collapsed element that check_named() has not noted. */
static bool reads_collapsed(const struct gm_collapsed *set,
                            const struct gm_conditional *conditional, size_t point)
{
    const struct gm_set read = gm_variables_read(set->graph, conditional);
    for (uint32_t v = 0; v < read.count; v++) {
        const struct status *status = &set->status[read.id[v]];
        if (status->collapsed == status->named)
            continue;
        const struct gm_array *variable = set->graph->ir->arrays.items[read.id[v]];
        const struct gm_lists *reads = gm_conditional_reads(set->graph, conditional, variable,
                                                            gm_read_limit(conditional, variable));
        if (reads->is_dense)
            return true;
        for (size_t i = reads->start[point]; i < reads->start[point + 1]; i++)
            if ((status->marks[reads->item[i]] & (GM_COLLAPSED | VISITED)) == GM_COLLAPSED)
                return true;
    }
    return false;
}

const struct gm_drawer *gm_first_serving(struct gm_collapsed *set, struct gm_state_element element)
{
    const struct gm_drawers drawers = gm_drawers_of(set->graph, element);
    for (size_t i = 0; i < drawers.count; i++) {
        const struct gm_drawer *drawer = &drawers.items[i];
        set->named.count = 0;
        const bool serves = check_named(set, drawer->conditional, drawer->point) &&
                            !reads_collapsed(set, drawer->conditional, drawer->point);
        forget_visits(set, &set->named);
        if (serves)
            return drawer;
    }
    return NULL;
}

/* Derived draws */

static void reach(struct gm_collapsed *set, struct gm_state_element element,
                  struct gm_state_elements *involved)
{
    const unsigned marks = gm_marks(set, element);
    if (marks && !(marks & VISITED))
        visit(set, element, involved);
}

static void follow_links(struct gm_collapsed *set, struct gm_state_element from,
                         struct gm_neighbour *to, struct gm_state_elements *involved)
{
    struct status *status = &set->status[to->array->id];
    if (status->marked == 0 || status->taken_whole == set->searches)
        return;
    const struct gm_lists *links = gm_links_to(set->graph, from.array, to);
    if (links->is_dense)
        status->taken_whole = set->searches;
    const struct gm_read_list linked = gm_reads_at(links, to->array, from.number);
    for (size_t i = 0; i < linked.count; i++)
        reach(set, gm_read_at(linked, i), involved);
}

void gm_find_involved(struct gm_collapsed *set, struct gm_state_element seed,
                      struct gm_state_elements *involved)
{
    set->searches++;
    involved->count = 0;
    reach(set, seed, involved);
    for (size_t i = 0; i < involved->count; i++) {
        const struct gm_state_element from = involved->items[i];
        const struct gm_neighbours neighbours = gm_neighbours_of(set->graph, from.array);
        for (size_t n = 0; n < neighbours.count; n++)
            follow_links(set, from, &neighbours.items[n], involved);
        /* The elements of one multivariate draw depend on each other. */
        const struct gm_drawer *drawer = gm_full_drawer(set->graph, from);
        const size_t width = drawer ? drawer->conditional->width : 0;
        for (size_t t = 0; width > 1 && t < width; t++)
            reach(set,
                  (struct gm_state_element){
                      from.array,
                      gm_targets(set->graph, drawer->conditional)[drawer->point * width + t]},
                  involved);
    }
    forget_visits(set, involved);
}

/* How many marked elements are linked to `from`; SIZE_MAX if they are not listed, or it is one. */
static size_t count_linked(struct gm_collapsed *set, struct gm_state_element from)
{
    const struct gm_neighbours neighbours = gm_neighbours_of(set->graph, from.array);
    bool is_listed = true;
    set->named.count = 0;
    for (size_t n = 0; is_listed && n < neighbours.count; n++) {
        struct gm_neighbour *to = &neighbours.items[n];
        if (set->status[to->array->id].marked == 0)
            continue;
        const struct gm_lists *links = gm_links_to(set->graph, from.array, to);
        const struct gm_read_list linked = gm_reads_at(links, to->array, from.number);
        is_listed = !links->is_dense;
        for (size_t i = 0; is_listed && i < linked.count; i++)
            reach(set, gm_read_at(linked, i), &set->named);
    }
    is_listed &= !(gm_marks(set, from) & VISITED);
    forget_visits(set, &set->named);
    return is_listed ? set->named.count : SIZE_MAX;
}

bool gm_is_tree(struct gm_collapsed *set, const struct gm_state_elements *involved)
{
    /* They are connected, so a tree has one link fewer than elements. Each link has two ends. */
    size_t ends_left = 2 * (involved->count - 1);
    for (size_t i = 0; i < involved->count; i++) {
        const size_t ends = count_linked(set, involved->items[i]);
        if (ends > ends_left)
            return false;
        ends_left -= ends;
    }
    return true;
}
