/* A chain's file holds all of one element and then the next, so it cannot be begun before the chain
 * ends. The draws wait in a scratch file, and each chain is transposed in the room after them. */
#include "draws/decimal.h"
#include "draws/escape.h"
#include "draws/writing.h"

#include <glib.h>
#include <unistd.h>

enum { TILE_NUMBERS = 1 << 22, LINES_AT_ONCE = 1 << 10 };

const char *gm_coda_index_path(struct gm_arena *arena, const char *stem)
{
    return gm_format(arena, "%sindex.txt", stem);
}

const char *gm_coda_chain_path(struct gm_arena *arena, const char *stem, size_t number)
{
    return gm_format(arena, "%schain%zu.txt", stem, number);
}

static bool open_coda(struct gm_writer *writer, struct gm_diag *diag)
{
    if (!gm_writer_create(writer, gm_coda_index_path(writer->arena, writer->path), diag))
        return false;
    gm_array_file_open(writer, gm_writer_scratch(writer), 0);
    return true;
}

static void transpose(struct gm_writer *writer, size_t chain, size_t draws, size_t to)
{
    const size_t width = writer->layout.element_count;
    const size_t most_rows = MIN(MAX(TILE_NUMBERS / width, 1), draws);
    double *tile = g_new0(double, most_rows *width);
    double *column = g_new(double, most_rows);
    for (size_t first = 0; first < draws && !writer->error; first += most_rows) {
        const size_t rows = MIN(most_rows, draws - first);
        gm_writer_get_at(writer, writer->scratch, tile, gm_writer_offset(writer, 0, rows),
                         gm_writer_offset(writer, chain, first));
        for (size_t element = 0; element < width; element++) {
            for (size_t row = 0; row < rows; row++)
                column[row] = tile[row * width + element];
            gm_writer_put_at(writer, writer->scratch, column, rows * sizeof *column,
                             to + (element * draws + first) * sizeof *column);
        }
    }
    g_free(column);
    g_free(tile);
}

/* Each line has the sweep of the draw, from which coda works out the burn-in and the thinning. */
static void put_lines(struct gm_writer *writer, FILE *out, size_t draws, size_t from)
{
    const size_t total = draws * writer->layout.element_count;
    char *text = g_malloc_n(LINES_AT_ONCE, (size_t)2 * GM_DECIMAL_ROOM);
    double values[LINES_AT_ONCE] = {0};
    for (size_t first = 0, draw = 0; first < total && !writer->error; first += LINES_AT_ONCE) {
        const size_t count = MIN(LINES_AT_ONCE, total - first);
        gm_writer_get_at(writer, writer->scratch, values, count * sizeof *values,
                         from + first * sizeof *values);
        char *end = text;
        for (size_t i = 0; i < count; i++) {
            draw = draw == draws ? 1 : draw + 1;
            end = gm_put_count(end, writer->burnin + draw * writer->thin);
            *end++ = ' ';
            *end++ = ' ';
            end = gm_put_double(end, values[i]);
            *end++ = '\n';
        }
        gm_writer_put(writer, out, text, (size_t)(end - text));
    }
    g_free(text);
}

static const char *chain_path(struct gm_writer *writer, size_t chain, const char *ending)
{
    return gm_format(writer->arena, "%s%s",
                     gm_coda_chain_path(writer->arena, writer->path, writer->first_chain + chain),
                     ending);
}

static bool finish_coda(struct gm_writer *writer, enum gm_outcome outcome, struct gm_diag *diag)
{
    const struct gm_extent extent = gm_common_extent(writer->lengths, writer->layout.chains);
    const size_t room = gm_writer_offset(writer, writer->layout.chains, 0);
    FILE *index = writer->files.items[0]->stream;
    for (size_t element = 0; element < writer->layout.element_count; element++) {
        gm_put_plain(index, writer->layout.elements[element].name);
        fprintf(index, " %zu %zu\n", element * extent.draws + 1, (element + 1) * extent.draws);
    }
    for (size_t chain = 0; chain < extent.chains; chain++) {
        struct gm_file *file = gm_writer_create(writer, chain_path(writer, chain, ""), diag);
        if (!file)
            return false;
        transpose(writer, chain, extent.draws, room);
        put_lines(writer, file->stream, extent.draws, room);
        if (writer->error || !gm_file_set_aside(file, diag))
            return false;
    }
    const char *stale =
        chain_path(writer, extent.chains, outcome == GM_WHOLE ? "" : GM_PARTIAL_ENDING);
    if (access(stale, F_OK) == 0) {
        gm_warning(diag, GM_NOWHERE, "%s is left from an earlier run", stale);
        gm_help(diag, "remove it, or it will be read as one of these chains");
    }
    return true;
}

const struct gm_writer_kind gm_coda_writer = {open_coda, gm_array_file_add, finish_coda};
