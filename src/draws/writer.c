#include "draws/writing.h"

#include <errno.h>
#include <glib.h>

enum { COPY_BYTES = 1 << 17 };

struct gm_file *gm_writer_create(struct gm_writer *writer, const char *path, struct gm_diag *diag)
{
    struct gm_file *file = gm_file_create(writer->arena, path, writer->standard_output, diag);
    if (file)
        GM_PUSH(writer->arena, &writer->files, file);
    return file;
}

static void note_error(struct gm_writer *writer, int error)
{
    int none = 0;
    if (error)
        atomic_compare_exchange_strong(&writer->error, &none, error);
}

void gm_writer_expect(struct gm_writer *writer, bool has_worked)
{
    note_error(writer, has_worked ? 0 : errno ? errno : EIO);
}

FILE *gm_writer_scratch(struct gm_writer *writer)
{
    if (writer->scratch || writer->error)
        return writer->scratch;
    const char *beside = writer->files.items[0]->names.target;
    g_autofree char *folder = beside ? g_path_get_dirname(beside) : g_strdup(g_get_tmp_dir());
    writer->scratch_folder = gm_format(writer->arena, "%s", folder);
    writer->scratch = gm_scratch_file(folder);
    gm_writer_expect(writer, writer->scratch != NULL);
    return writer->scratch;
}

void gm_writer_put(struct gm_writer *writer, FILE *out, const void *bytes, size_t count)
{
    if (!writer->error)
        gm_writer_expect(writer, fwrite(bytes, 1, count, out) == count);
}

void gm_writer_put_at(struct gm_writer *writer, FILE *out, const void *bytes, size_t count,
                      size_t offset)
{
    if (!writer->error)
        note_error(writer, gm_write_at(fileno(out), bytes, count, offset));
}

void gm_writer_get_at(struct gm_writer *writer, FILE *in, void *bytes, size_t count, size_t offset)
{
    if (!writer->error)
        note_error(writer, gm_read_bytes_at(fileno(in), bytes, count, offset));
}

void gm_writer_copy(struct gm_writer *writer, FILE *out, FILE *in, size_t offset, size_t count)
{
    char *bytes = g_malloc(MIN(count, COPY_BYTES));
    for (size_t done = 0; done < count && !writer->error; done += COPY_BYTES) {
        const size_t more = MIN(count - done, COPY_BYTES);
        gm_writer_get_at(writer, in, bytes, more, offset + done);
        gm_writer_put(writer, out, bytes, more);
    }
    g_free(bytes);
}

size_t gm_writer_offset(const struct gm_writer *writer, size_t chain, size_t draw)
{
    return (chain * writer->layout.draws + draw) * writer->layout.element_count * sizeof(double);
}

struct gm_writer *gm_writer_open(enum gm_draws_format format, const char *path,
                                 FILE *standard_output, const struct gm_layout *layout,
                                 const struct gm_provenance *run, struct gm_diag *diag)
{
    static const struct gm_writer_kind *const kinds[] = {[GM_DRAWS_CSV] = &gm_csv_writer,
                                                         [GM_DRAWS_NPY] = &gm_npy_writer,
                                                         [GM_DRAWS_CODA] = &gm_coda_writer};
    struct gm_arena *arena = gm_arena_new();
    struct gm_writer *writer = GM_NEW(arena, struct gm_writer, 1);
    *writer = (struct gm_writer){.kind = kinds[format],
                                 .arena = arena,
                                 .path = gm_format(arena, "%s", path),
                                 .standard_output = standard_output,
                                 .layout = *layout,
                                 .first_chain = MAX(run->first_chain, 1),
                                 .burnin = run->burnin,
                                 .thin = MAX(run->thin, 1),
                                 .lengths = GM_NEW(arena, size_t, layout->chains)};
    if (writer->kind->open(writer, diag) && !writer->error)
        return writer;
    gm_writer_close(writer, GM_FAILED, diag);
    return NULL;
}

bool gm_writer_add(struct gm_writer *writer, struct gm_block block)
{
    if (!writer->error && block.count) {
        writer->kind->add(writer, block);
        writer->lengths[block.chain] += block.count;
    }
    return !writer->error;
}

bool gm_writer_close(struct gm_writer *writer, enum gm_outcome outcome, struct gm_diag *diag)
{
    if (writer->array)
        gm_array_file_flush(writer);
    const bool is_wanted = outcome != GM_FAILED;
    if (is_wanted &&
        (writer->error || !writer->kind->finish(writer, outcome, diag) || writer->error))
        outcome = GM_FAILED;
    const bool is_named = gm_files_end(writer->files.items, writer->files.count, outcome, diag);
    const bool has_worked = is_wanted ? is_named : !writer->error;
    if (writer->error)
        gm_cannot_write(diag, writer->path, g_strerror(writer->error));
    if (writer->error && writer->error != EPIPE && writer->scratch_folder)
        gm_help(diag, "the draws also need scratch space in %s", writer->scratch_folder);
    if (writer->scratch)
        fclose(writer->scratch);
    gm_arena_free(writer->arena);
    return has_worked;
}
