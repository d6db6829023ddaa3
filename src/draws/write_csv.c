/* The file holds chain after chain, but the chains run side by side. Each thread formats its own
 * rows; those of the first unfinished chain go straight out, and others wait in a scratch file. */
#include "draws/decimal.h"
#include "draws/escape.h"
#include "draws/writing.h"

#include <glib.h>
#include <pthread.h>

enum { TEXT_BYTES = 1 << 16, COUNTING_COLUMNS = 3 };

/* A part of the scratch file, and the chain's next one. */
struct piece {
    size_t offset, count;
    struct piece *next;
};

struct waiting {
    struct piece *first, *last;
    bool is_complete;
};

struct gm_csv_queue {
    pthread_mutex_t lock;
    struct waiting *chains;
    size_t current;       /* the chain whose rows go straight out */
    size_t end, unsent;   /* of the scratch file: where it is written next, and its bytes in use */
    struct piece *spares; /* pieces that have been sent */
};

static bool open_csv(struct gm_writer *writer, struct gm_diag *diag)
{
    const struct gm_file *file = gm_writer_create(writer, writer->path, diag);
    if (!file)
        return false;
    writer->queue = GM_NEW(writer->arena, struct gm_csv_queue, 1);
    *writer->queue = (struct gm_csv_queue){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .chains = GM_NEW(writer->arena, struct waiting, writer->layout.chains)};
    fputs(".chain,.iteration,.draw", file->stream);
    for (size_t element = 0; element < writer->layout.element_count; element++) {
        fputc(',', file->stream);
        gm_put_csv(file->stream, writer->layout.elements[element].name);
    }
    fputc('\n', file->stream);
    return true;
}

static void set_aside(struct gm_writer *writer, struct waiting *chain, const char *text,
                      size_t count)
{
    struct gm_csv_queue *queue = writer->queue;
    gm_writer_put(writer, gm_writer_scratch(writer), text, count);
    if (!chain->last || chain->last->offset + chain->last->count != queue->end) {
        struct piece *piece =
            queue->spares ? queue->spares : GM_NEW(writer->arena, struct piece, 1);
        queue->spares = piece->next;
        *piece = (struct piece){queue->end, 0, NULL};
        *(chain->last ? &chain->last->next : &chain->first) = piece;
        chain->last = piece;
    }
    chain->last->count += count;
    queue->end += count;
    queue->unsent += count;
}

static void send_waiting(struct gm_writer *writer, struct waiting *chain)
{
    struct gm_csv_queue *queue = writer->queue;
    if (!chain->first || writer->error)
        return;
    gm_writer_expect(writer, fflush(writer->scratch) == 0);
    for (const struct piece *piece = chain->first; piece; piece = piece->next) {
        gm_writer_copy(writer, writer->files.items[0]->stream, writer->scratch, piece->offset,
                       piece->count);
        queue->unsent -= piece->count;
    }
    chain->last->next = queue->spares;
    queue->spares = chain->first;
    chain->first = chain->last = NULL;
    if (queue->unsent == 0) {
        gm_writer_expect(writer, fseek(writer->scratch, 0, SEEK_SET) == 0);
        queue->end = 0;
    }
}

static void hand_in(struct gm_writer *writer, size_t chain, const char *text, size_t count,
                    bool is_last)
{
    struct gm_csv_queue *queue = writer->queue;
    pthread_mutex_lock(&queue->lock);
    if (chain == queue->current)
        gm_writer_put(writer, writer->files.items[0]->stream, text, count);
    else
        set_aside(writer, &queue->chains[chain], text, count);
    queue->chains[chain].is_complete = is_last;
    while (queue->chains[queue->current].is_complete && queue->current + 1 < writer->layout.chains)
        send_waiting(writer, &queue->chains[++queue->current]);
    pthread_mutex_unlock(&queue->lock);
}

static void add_csv(struct gm_writer *writer, struct gm_block block)
{
    const size_t width = writer->layout.element_count, draws = writer->layout.draws;
    const size_t number = writer->first_chain + block.chain;
    char *text = g_malloc(TEXT_BYTES + (width + COUNTING_COLUMNS) * GM_DECIMAL_ROOM);
    char *end = text;
    for (size_t row = 0; row < block.count; row++) {
        const size_t iteration = writer->lengths[block.chain] + row + 1;
        end = gm_put_count(end, number);
        *end++ = ',';
        end = gm_put_count(end, iteration);
        *end++ = ',';
        end = gm_put_count(end, (number - 1) * draws + iteration);
        for (size_t element = 0; element < width; element++) {
            *end++ = ',';
            end = gm_put_double(end, block.values[row * width + element]);
        }
        *end++ = '\n';
        if (end - text >= TEXT_BYTES || row + 1 == block.count) {
            hand_in(writer, block.chain, text, (size_t)(end - text), iteration == draws);
            end = text;
        }
    }
    g_free(text);
}

static bool finish_csv(struct gm_writer *writer, enum gm_outcome outcome, struct gm_diag *diag)
{
    (void)outcome;
    (void)diag;
    for (size_t chain = writer->queue->current; chain < writer->layout.chains; chain++)
        send_waiting(writer, &writer->queue->chains[chain]);
    return true;
}

const struct gm_writer_kind gm_csv_writer = {open_csv, add_csv, finish_csv};
