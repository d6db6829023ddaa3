/* Every draw has a known place in an array, so each thread writes its own chains there. The bytes
 * are gathered into large aligned pieces first, which the system writes about three times as
 * fast. */
#include "draws/writing.h"

#include <glib.h>
#include <string.h>

enum { LARGEST_PIECE = 1 << 18, SMALLEST_PIECE = 1 << 12, BYTES_FOR_ALL_CHAINS = 1 << 26 };

/* One chain's bytes that are not yet written. */
struct gathered {
    char *bytes; /* NULL unless the chain is under way */
    size_t offset, count;
};

struct gm_array_file {
    FILE *out;
    size_t start, piece;
    struct gathered *chains;
};

void gm_array_file_open(struct gm_writer *writer, FILE *out, size_t start)
{
    size_t piece = LARGEST_PIECE;
    while (piece > SMALLEST_PIECE && piece > BYTES_FOR_ALL_CHAINS / writer->layout.chains)
        piece /= 2;
    writer->array = GM_NEW(writer->arena, struct gm_array_file, 1);
    *writer->array = (struct gm_array_file){
        out, start, piece, GM_NEW(writer->arena, struct gathered, writer->layout.chains)};
}

static void write_gathered(struct gm_writer *writer, struct gathered *chain)
{
    gm_writer_put_at(writer, writer->array->out, chain->bytes, chain->count, chain->offset);
    chain->offset += chain->count;
    chain->count = 0;
}

static void end_chain(struct gm_writer *writer, struct gathered *chain)
{
    write_gathered(writer, chain);
    g_clear_pointer(&chain->bytes, g_free);
}

void gm_array_file_add(struct gm_writer *writer, struct gm_block block)
{
    const struct gm_array_file *array = writer->array;
    struct gathered *chain = &array->chains[block.chain];
    if (!chain->bytes)
        *chain = (struct gathered){g_malloc(MIN(array->piece, gm_writer_offset(writer, 1, 0))),
                                   array->start + gm_writer_offset(writer, block.chain, 0), 0};
    const size_t total = gm_writer_offset(writer, 0, block.count);
    for (size_t done = 0; done < total;) {
        const size_t room = array->piece - (chain->offset + chain->count) % array->piece;
        const size_t more = MIN(room, total - done);
        memcpy(chain->bytes + chain->count, (const char *)block.values + done, more);
        chain->count += more;
        done += more;
        if (more == room)
            write_gathered(writer, chain);
    }
    if (writer->lengths[block.chain] + block.count == writer->layout.draws)
        end_chain(writer, chain);
}

void gm_array_file_flush(struct gm_writer *writer)
{
    for (size_t chain = 0; chain < writer->layout.chains; chain++)
        end_chain(writer, &writer->array->chains[chain]);
}
