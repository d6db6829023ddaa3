/* Reads a .npy array of draws, and the file of names beside it. */
#include "draws/npy.h"
#include "draws/reading.h"
#include "draws/writer.h"

#include <string.h>

enum { BLOCK_NUMBERS = 1 << 15, AXES = 3 };

/* Takes the chains, draws and elements from a header of the one kind that holds draws. */
static bool parse_header(const char *header, size_t shape[AXES])
{
    static const char opening[] = "'shape': (";
    const char *at = strstr(header, opening);
    if (!at || !strstr(header, "'descr': " GM_NPY_DOUBLE) ||
        !strstr(header, "'fortran_order': False"))
        return false;
    at += strlen(opening);
    for (size_t axis = 0; axis < AXES; axis++) {
        char *end;
        shape[axis] = g_ascii_strtoull(at, &end, 10);
        if (end == at)
            return false;
        at = end + strspn(end, ", ");
    }
    return *at == ')';
}

static bool read_names(struct gm_saved_file *file, size_t count, struct gm_arena *arena,
                       struct gm_diag *diag)
{
    GM_LINES(lines);
    GM_PUSH(arena, &file->companions,
            gm_format(arena, "%s%s", gm_npy_names_path(arena, file->stem), file->ending));
    if (!gm_lines_open(&lines, file->companions.items[0], diag))
        return false;
    while (gm_lines_next(&lines))
        if (*g_strchomp(lines.text))
            GM_PUSH(arena, &file->elements,
                    (struct gm_element){gm_format(arena, "%s", lines.text), NULL});
    return file->elements.count == count ||
           gm_lines_fail(&lines, "there are %zu names for the %zu elements of %s",
                         file->elements.count, count, file->path);
}

static bool survey_npy(struct gm_saved_file *file, struct gm_arena *arena, struct gm_diag *diag)
{
    GM_LINES(in);
    if (!gm_lines_open_saved(&in, file, diag))
        return false;
    unsigned char preamble[GM_NPY_PREAMBLE];
    if (fread(preamble, sizeof preamble, 1, in.stream) != 1 ||
        memcmp(preamble, GM_NPY_MAGIC "\x01", sizeof GM_NPY_MAGIC) != 0)
        return gm_lines_fail(&in, "this is not a .npy file of version 1");
    const size_t length =
        preamble[GM_NPY_PREAMBLE - 2] + 256 * (size_t)preamble[GM_NPY_PREAMBLE - 1];
    char *header = GM_NEW(arena, char, length + 1);
    size_t shape[AXES], bytes = sizeof(double);
    if (fread(header, 1, length, in.stream) != length || !parse_header(header, shape))
        return gm_lines_fail(&in, "expected doubles in C order, shaped (chain, draw, element)");
    file->data_start = GM_NPY_PREAMBLE + length;
    for (size_t axis = 0; axis < AXES; axis++)
        if (__builtin_mul_overflow(bytes, shape[axis], &bytes))
            bytes = SIZE_MAX;
    if (bytes != in.size - file->data_start)
        return gm_lines_fail(&in,
                             "its size does not fit its shape, (%zu, %zu, %zu): is it cut short?",
                             shape[0], shape[1], shape[2]);
    for (size_t chain = 0; bytes && chain < shape[0]; chain++)
        GM_PUSH(arena, &file->lengths, shape[1]);
    return read_names(file, shape[2], arena, diag);
}

static bool read_npy(const struct gm_saved_file *file, struct gm_listener *listener,
                     struct gm_diag *diag)
{
    GM_LINES(in);
    if (!gm_lines_open_saved(&in, file, diag))
        return false;
    const size_t most = gm_block_draws(file, BLOCK_NUMBERS), draws = file->lengths.items[0];
    const size_t row_bytes = file->elements.count * sizeof(double);
    double *rows = gm_arena_alloc(in.arena, most, row_bytes);
    fseek(in.stream, (long)file->data_start, SEEK_SET);
    for (size_t chain = 0; chain < file->lengths.count; chain++) {
        for (size_t done = 0; done < draws; done += most) {
            const size_t count = MIN(most, draws - done);
            if (fread(rows, row_bytes, count, in.stream) != count)
                return gm_lines_fail(&in, "the file ends too soon");
            if (!listener->take(listener, (struct gm_block){chain, count, rows}))
                return false;
        }
    }
    return true;
}

const struct gm_reader_kind gm_npy_reader = {survey_npy, read_npy};
