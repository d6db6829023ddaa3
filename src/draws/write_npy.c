/* Writes a .npy array shaped (chain, draw, element), and a file of the elements' names. */
#include "draws/escape.h"
#include "draws/npy.h"
#include "draws/writing.h"

#include <unistd.h>

enum { DATA_START = 128 };

/* A pipe cannot seek, so its array is put together in the scratch file. */
static FILE *array_file(const struct gm_writer *writer)
{
    return writer->scratch ? writer->scratch : writer->files.items[0]->stream;
}

const char *gm_npy_names_path(struct gm_arena *arena, const char *path)
{
    return gm_format(arena, "%s.names", path);
}

static bool open_npy(struct gm_writer *writer, struct gm_diag *diag)
{
    const struct gm_file *array = gm_writer_create(writer, writer->path, diag);
    if (!array)
        return false;
    if (!array->names.target)
        gm_writer_scratch(writer);
    gm_array_file_open(writer, array_file(writer), DATA_START);
    const struct gm_file *names =
        gm_writer_create(writer, gm_npy_names_path(writer->arena, writer->path), diag);
    for (size_t element = 0; names && element < writer->layout.element_count; element++) {
        gm_put_plain(names->stream, writer->layout.elements[element].name);
        fputc('\n', names->stream);
    }
    return names != NULL;
}

static void put_header(struct gm_writer *writer, FILE *out, struct gm_extent extent)
{
    char header[DATA_START + 1] = GM_NPY_MAGIC "\x01";
    header[GM_NPY_PREAMBLE - 2] = DATA_START - GM_NPY_PREAMBLE;
    const char *fields = gm_format(
        writer->arena, "{'descr': %s, 'fortran_order': False, 'shape': (%zu, %zu, %zu), }",
        GM_NPY_DOUBLE, extent.chains, extent.draws, writer->layout.element_count);
    snprintf(header + GM_NPY_PREAMBLE, sizeof header - GM_NPY_PREAMBLE, "%-*s\n",
             DATA_START - GM_NPY_PREAMBLE - 1, fields);
    gm_writer_put(writer, out, header, DATA_START);
}

/* Chains that were cut short move up to close the gaps. None moves onto bytes not yet read. */
static bool finish_npy(struct gm_writer *writer, enum gm_outcome outcome, struct gm_diag *diag)
{
    (void)outcome;
    (void)diag;
    FILE *out = writer->files.items[0]->stream;
    const struct gm_extent extent = gm_common_extent(writer->lengths, writer->layout.chains);
    const size_t bytes = gm_writer_offset(writer, 0, extent.draws);
    put_header(writer, out, extent);
    if (writer->scratch || extent.draws < writer->layout.draws)
        for (size_t chain = 0; chain < extent.chains; chain++)
            gm_writer_copy(writer, out, array_file(writer),
                           DATA_START + gm_writer_offset(writer, chain, 0), bytes);
    if (!writer->scratch)
        gm_writer_expect(writer,
                         !ftruncate(fileno(out), (off_t)(DATA_START + extent.chains * bytes)));
    return true;
}

const struct gm_writer_kind gm_npy_writer = {open_npy, gm_array_file_add, finish_npy};
