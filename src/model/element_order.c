#include "model/element_order.h"

#include "optimise/reads.h"

#include <glib.h>
#include <stdlib.h>

/* Pairs of a point and an element that it reads. */
enum { MOST_READS = 1 << 26, LONGEST_PATH_SHOWN = 4 };

static bool list_reads(struct gm_lowering *l, struct gm_arena *arena,
                       const struct gm_piece_graph *graph, struct gm_reader_piece *reader)
{
    struct gm_piece *piece = reader->piece;
    struct gm_exprs exprs = {0};
    if (piece->law)
        gm_law_exprs(l->ir, piece->law, &exprs);
    else
        GM_PUSH(arena, &exprs, piece->body);
    struct gm_set read = {0};
    for (size_t i = 0; i < exprs.count; i++) {
        exprs.items[i] = gm_move_expr(&piece->flat, exprs.items[i]);
        read = gm_set_union(arena, read, exprs.items[i]->variables);
    }
    reader->reads = GM_NEW(arena, struct gm_lists, graph->whole_count);
    for (size_t w = 0; w < graph->whole_count; w++) {
        const struct gm_array *unknown = graph->wholes[w].unknown;
        if (!piece->count || !gm_set_has(read, unknown->id))
            continue;
        reader->reads[w] = gm_reads_of(l->ir, &exprs, &piece->flat.over, unknown, MOST_READS);
        if (reader->reads[w].is_dense)
            return gm_refuse(
                l, piece->statement->span, "carry a long sum along, as in s[t] = s[t - 1] + x[t]",
                "this recursion reads %s more than %d times", unknown->name, MOST_READS);
    }
    return true;
}

static int compare_groups(const void *left, const void *right)
{
    const struct gm_reader_piece *a = left, *b = right;
    return a->group != b->group ? (a->group > b->group) - (a->group < b->group)
                                : (a->first_node > b->first_node) - (a->first_node < b->first_node);
}

static void number_nodes(struct gm_piece_graph *graph)
{
    for (uint32_t p = 0; p < graph->pieces.count; p++) {
        const struct gm_reader_piece *reader = &graph->pieces.items[p];
        const struct gm_piece *piece = reader->piece;
        const size_t width = gm_loop_size(&piece->slice);
        for (uint32_t point = 0; point < piece->count; point++) {
            graph->piece_of[reader->first_node + point] = p;
            for (size_t i = point * width; i < (point + 1) * width; i++)
                graph->owner[piece->whole - graph->wholes][(size_t)piece->elements[i]] =
                    reader->first_node + point + 1;
        }
    }
}

static void find_groups(struct gm_arena *arena, struct gm_piece_graph *graph)
{
    const size_t count = graph->pieces.count;
    struct gm_numbers *edges = GM_NEW(arena, struct gm_numbers, count);
    uint32_t *read_by = GM_NEW(arena, uint32_t, count);
    for (uint32_t p = 0; p < count; p++) {
        const struct gm_reader_piece *reader = &graph->pieces.items[p];
        for (size_t w = 0; w < graph->whole_count; w++)
            for (size_t i = 0;
                 reader->reads[w].start && i < reader->reads[w].start[reader->piece->count]; i++) {
                const uint32_t owner = graph->owner[w][reader->reads[w].item[i]];
                if (owner && read_by[graph->piece_of[owner - 1]] != p + 1) {
                    read_by[graph->piece_of[owner - 1]] = p + 1;
                    GM_PUSH(arena, &edges[p], graph->piece_of[owner - 1]);
                }
            }
    }
    size_t groups;
    const uint32_t *group = gm_components(arena, edges, count, &groups);
    for (size_t p = 0; p < count; p++) {
        graph->pieces.items[p].group = group[p];
        for (size_t e = 0; e < edges[p].count; e++)
            graph->pieces.items[p].is_recursive |= group[edges[p].items[e]] == group[p];
    }
    qsort(graph->pieces.items, count, sizeof *graph->pieces.items, compare_groups);
}

bool gm_piece_graph_of(struct gm_lowering *l, struct gm_arena *arena, struct gm_whole *wholes,
                       size_t count, struct gm_piece_graph *graph)
{
    *graph = (struct gm_piece_graph){wholes, count, .owner = GM_NEW(arena, uint32_t *, count)};
    size_t nodes = 0;
    for (size_t w = 0; w < count; w++) {
        graph->owner[w] = GM_NEW(arena, uint32_t, wholes[w].unknown->size);
        for (size_t p = 0; p < wholes[w].pieces.count; p++) {
            struct gm_reader_piece reader = {wholes[w].pieces.items[p],
                                             .first_node = (uint32_t)nodes};
            nodes += reader.piece->count;
            if (nodes > GM_MAX_ELEMENTS)
                return gm_refuse(l, reader.piece->statement->span, NULL,
                                 "this recursion has more than %zu elements", GM_MAX_ELEMENTS);
            if (!list_reads(l, arena, graph, &reader))
                return false;
            GM_PUSH(arena, &graph->pieces, reader);
        }
    }
    graph->piece_of = GM_NEW(arena, uint32_t, nodes);
    number_nodes(graph);
    find_groups(arena, graph);
    number_nodes(graph);
    return true;
}

/* Rounds. The nodes of a group are numbered anew, from 0, piece after piece. */

struct ordering {
    struct gm_arena *arena;
    const struct gm_piece_graph *graph;
    struct gm_rounds *rounds;
    size_t nodes, *first;       /* by piece of the group, and one more */
    struct gm_lists readers;    /* by node */
    uint32_t *waits, *piece_of; /* by node: how many of those that it reads are still to come */
};

/* Goes through the elements that one node reads. */
struct reading {
    const struct gm_reader_piece *reader;
    size_t point, whole, next;
};

static struct reading reading_of(const struct ordering *self, size_t node)
{
    const size_t k = self->piece_of[node];
    return (struct reading){&self->rounds->pieces[k], .point = node - self->first[k]};
}

static bool next_read(const struct ordering *self, struct reading *reading, uint32_t *element)
{
    for (; reading->whole < self->graph->whole_count; reading->whole++, reading->next = 0) {
        const struct gm_lists *reads = &reading->reader->reads[reading->whole];
        if (reads->start &&
            reads->start[reading->point] + reading->next < reads->start[reading->point + 1]) {
            *element = reads->item[reads->start[reading->point] + reading->next++];
            return true;
        }
    }
    return false;
}

/* The next node of the group that is read, or GM_IDLE. */
static uint32_t next_node(const struct ordering *self, struct reading *reading)
{
    const struct gm_piece_graph *graph = self->graph;
    for (uint32_t element; next_read(self, reading, &element);) {
        const uint32_t owner = graph->owner[reading->whole][element];
        const struct gm_reader_piece *piece =
            owner ? &graph->pieces.items[graph->piece_of[owner - 1]] : NULL;
        if (piece && piece->group == reading->reader->group)
            return (uint32_t)self->first[piece - self->rounds->pieces] + owner - 1 -
                   piece->first_node;
    }
    return GM_IDLE;
}

static void list_readers(struct ordering *self)
{
    size_t *start = self->readers.start = GM_NEW(self->arena, size_t, self->nodes + 2);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t node = 0; node < self->nodes; node++) {
            struct reading reading = reading_of(self, node);
            for (uint32_t read; (read = next_node(self, &reading)) != GM_IDLE;) {
                if (pass)
                    self->readers.item[start[read + 1]++] = node;
                else
                    start[read + 2]++;
            }
        }
        if (!pass)
            self->readers.item =
                GM_NEW(self->arena, uint32_t, gm_lists_make_room(start, self->nodes));
    }
}

static size_t block_of(const struct ordering *self, size_t node, int along)
{
    const struct reading reading = reading_of(self, node);
    const struct gm_piece *piece = reading.reader->piece;
    return along ? gm_index_along(piece->whole->unknown, (size_t)piece->elements[reading.point],
                                  along - 1)
                 : 0;
}

/* Whether no element reads one that has another index along the dimension. */
static bool parts_along(const struct ordering *self, int d)
{
    const struct gm_array *first = self->rounds->pieces->piece->whole->unknown;
    for (size_t k = 0; k < self->rounds->width; k++) {
        const struct gm_array *array = self->rounds->pieces[k].piece->whole->unknown;
        if (array->rank < 2 || d >= array->rank || array->extent[d] != first->extent[d] ||
            array->extent[d] < 2)
            return false;
    }
    for (size_t node = 0; node < self->nodes; node++) {
        struct reading reading = reading_of(self, node);
        for (uint32_t element; next_read(self, &reading, &element);) {
            const struct gm_array *read = self->graph->wholes[reading.whole].unknown;
            if (d >= read->rank || gm_index_along(read, element, d) != block_of(self, node, d + 1))
                return false;
        }
    }
    return true;
}

/* The nodes that are ready, for each block and piece, first come first served. */
struct queues {
    uint32_t *head, *tail, *next; /* each is 1 + a node, or 0 */
};

static void make_ready(const struct ordering *self, const struct queues *queues, uint32_t node)
{
    const size_t queue =
        block_of(self, node, self->rounds->along) * self->rounds->width + self->piece_of[node];
    *(queues->head[queue] ? &queues->next[queues->tail[queue] - 1] : &queues->head[queue]) =
        node + 1;
    queues->tail[queue] = node + 1;
}

/* Appends one round of the block. False, with nothing appended, if all its pieces would be idle. */
static bool add_round(const struct ordering *self, const struct queues *queues, size_t block,
                      struct gm_numbers *points)
{
    bool has_work = false;
    for (size_t k = 0; k < self->rounds->width; k++) {
        uint32_t *head = &queues->head[block * self->rounds->width + k];
        const uint32_t node = *head - 1;
        GM_PUSH(self->arena, points, *head ? node - (uint32_t)self->first[k] : GM_IDLE);
        if (!*head)
            continue;
        has_work = true;
        *head = queues->next[node];
        for (size_t i = self->readers.start[node]; i < self->readers.start[node + 1]; i++)
            if (--self->waits[self->readers.item[i]] == 0)
                make_ready(self, queues, self->readers.item[i]);
    }
    points->count -= has_work ? 0 : self->rounds->width;
    return has_work;
}

/* False if padding the blocks to one length would waste too much. */
static bool take_rounds(struct ordering *self, int along)
{
    struct gm_arena *arena = self->arena;
    struct gm_rounds *rounds = self->rounds;
    rounds->along = along;
    rounds->blocks = along ? rounds->pieces->piece->whole->unknown->extent[along - 1] : 1;
    const size_t width = rounds->width, count = rounds->blocks * width;
    const struct queues queues = {GM_NEW(arena, uint32_t, count), GM_NEW(arena, uint32_t, count),
                                  GM_NEW(arena, uint32_t, self->nodes)};
    self->waits = GM_NEW(arena, uint32_t, self->nodes);
    for (size_t i = 0; i < self->readers.start[self->nodes]; i++)
        self->waits[self->readers.item[i]]++;
    for (uint32_t node = 0; node < self->nodes; node++)
        if (!self->waits[node])
            make_ready(self, &queues, node);
    struct gm_numbers points = {0};
    size_t *ends = GM_NEW(arena, size_t, rounds->blocks + 1);
    g_assert(width > 0);
    rounds->count = 0;
    for (size_t block = 0; block < rounds->blocks; block++) {
        while (points.count <= GM_MAX_ELEMENTS && add_round(self, &queues, block, &points))
            continue;
        ends[block + 1] = points.count;
        rounds->count = MAX(rounds->count, (points.count - ends[block]) / width);
    }
    const size_t pitch = rounds->count * width;
    if (rounds->blocks * pitch > MIN(4 * points.count, GM_MAX_ELEMENTS))
        return false;
    rounds->points = GM_NEW(arena, uint32_t, rounds->blocks * pitch);
    for (size_t block = 0; block < rounds->blocks; block++)
        for (size_t i = 0; i < pitch; i++)
            rounds->points[block * pitch + i] =
                ends[block] + i < ends[block + 1] ? points.items[ends[block] + i] : GM_IDLE;
    return true;
}

static const char *name_of(const struct ordering *self, size_t node)
{
    const struct reading reading = reading_of(self, node);
    const struct gm_piece *piece = reading.reader->piece;
    return gm_element_name(self->arena, piece->whole->unknown,
                           (size_t)piece->elements[reading.point * gm_loop_size(&piece->slice)]);
}

/* One that the node reads, and that is waiting too. */
static uint32_t waited_for(const struct ordering *self, uint32_t node)
{
    struct reading reading = reading_of(self, node);
    do
        node = next_node(self, &reading);
    while (!self->waits[node]);
    return node;
}

static bool report_cycle(struct gm_lowering *l, const struct ordering *self, uint32_t node)
{
    bool *is_met = GM_NEW(self->arena, bool, self->nodes);
    for (; !is_met[node]; node = waited_for(self, node))
        is_met[node] = true;
    const char *path = "";
    int length = 0;
    for (uint32_t next = waited_for(self, node); next != node && length <= LONGEST_PATH_SHOWN;
         next = waited_for(self, next), length++)
        path = gm_format(self->arena, "%s%s%s", path, length ? ", " : ", through ",
                         length < LONGEST_PATH_SHOWN ? name_of(self, next) : "...");
    return gm_refuse(l, reading_of(self, node).reader->piece->statement->span,
                     self->graph->wholes->shape.rank
                         ? "let each element read only earlier ones; an index or a condition that "
                           "depends on a variable counts as reading all that it could"
                         : NULL,
                     "%s is defined by itself%s", name_of(self, node), path);
}

bool gm_find_rounds(struct gm_lowering *l, struct gm_arena *arena,
                    const struct gm_piece_graph *graph, bool may_part, struct gm_rounds *rounds)
{
    struct ordering self = {arena, graph, rounds,
                            .first = GM_NEW(arena, size_t, rounds->width + 1)};
    for (size_t k = 0; k < rounds->width; k++)
        self.nodes = self.first[k + 1] = self.first[k] + rounds->pieces[k].piece->count;
    self.piece_of = GM_NEW(arena, uint32_t, self.nodes);
    for (uint32_t k = 0; k < rounds->width; k++)
        for (size_t node = self.first[k]; node < self.first[k + 1]; node++)
            self.piece_of[node] = k;
    list_readers(&self);
    bool has_rounds = false;
    for (int d = 0; may_part && !has_rounds && d < GM_MAX_RANK; d++)
        has_rounds = parts_along(&self, d) && take_rounds(&self, d + 1);
    if (!has_rounds && !take_rounds(&self, 0))
        return gm_refuse(l, rounds->pieces->piece->statement->span,
                         "write it with fewer statements", "this recursion is too large");
    for (uint32_t node = 0; node < self.nodes; node++)
        if (self.waits[node])
            return report_cycle(l, &self, node);
    return true;
}
