#include "output/reading.h"

#include <stdlib.h>
#include <string.h>

/* Large, since every block costs a seek for each element. */
enum { BLOCK_NUMBERS = 1 << 22 };

/* Cuts the last word off `line`, and returns it. */
static const char *pop_word(char *line)
{
    char *word = line + strlen(g_strchomp(line));
    while (word > line && !g_ascii_isspace(word[-1]))
        word--;
    if (word == line)
        return NULL;
    word[-1] = '\0';
    return word;
}

static bool pop_count(char *line, guint64 *count)
{
    const char *word = pop_word(line);
    return word && g_ascii_string_to_unsigned(word, 10, 0, INT64_MAX, count, NULL);
}

static bool read_index(struct gm_saved_file *file, size_t *draws, struct gm_arena *arena,
                       struct gm_diag *diag)
{
    GM_LINES(lines);
    if (!gm_lines_open_saved(&lines, file, diag))
        return false;
    for (guint64 first, last = 0, before = 0; gm_lines_next(&lines); before = last) {
        if (!*g_strstrip(lines.text))
            continue;
        if (!pop_count(lines.text, &last) || !pop_count(lines.text, &first))
            return gm_lines_fail(&lines, "expected a name, a first line and a last line");
        if (file->elements.count == 0)
            *draws = last;
        if (first != before + 1 || last != before + *draws)
            return gm_lines_fail(&lines, "the elements must follow each other, with equally many "
                                         "draws of each");
        GM_PUSH(arena, &file->elements,
                (struct gm_element){gm_format(arena, "%s", g_strchomp(lines.text)), NULL});
    }
    return true;
}

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* The chains need not be numbered from 1, so the folder is searched for them. */
static void find_chains(struct gm_saved_file *file, const char *start, struct gm_arena *arena)
{
    g_autofree char *folder = g_path_get_dirname(start);
    g_autofree char *prefix = g_path_get_basename(start);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    const char *suffix = gm_format(arena, ".txt%s", file->ending);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        const char *number = name + strlen(prefix);
        const size_t digits = strspn(number, "0123456789");
        if (digits && !strcmp(number + digits, suffix))
            GM_PUSH(arena, &file->chains, gm_format(arena, "%s%s", start, number));
    }
    if (file->chains.count)
        qsort(file->chains.items, file->chains.count, sizeof *file->chains.items, compare_paths);
}

/* Checks the number of lines, and notes where each element starts if there is room to. */
static bool find_starts(struct gm_lines *lines, size_t width, size_t draws, long *starts)
{
    size_t filled = 0;
    for (long offset = 0; gm_lines_next(lines); offset += (long)lines->length) {
        const size_t before = lines->number - 1;
        if (starts && before % draws == 0 && before / draws < width)
            starts[before / draws] = offset;
        if (*g_strchomp(lines->text))
            filled = lines->number;
    }
    return filled == width * draws ||
           gm_lines_fail(lines, "the file has %zu lines, but its index lists %zu", filled,
                         width * draws);
}

static bool survey_coda(struct gm_saved_file *file, struct gm_arena *arena, struct gm_diag *diag)
{
    size_t draws = 0;
    if (!read_index(file, &draws, arena, diag))
        return false;
    const int stem = (int)(strlen(file->stem) - strlen("index.txt"));
    const char *start = gm_format(arena, "%.*schain", stem, file->stem);
    find_chains(file, start, arena);
    if (draws && file->chains.count == 0) {
        gm_error(diag, GM_NOWHERE, "%s has no chain files, such as %s1.txt%s", file->path, start,
                 file->ending);
        return false;
    }
    for (size_t chain = 0; chain < file->chains.count; chain++) {
        GM_LINES(lines);
        if (!gm_lines_open(&lines, file->chains.items[chain], diag) ||
            !find_starts(&lines, file->elements.count, draws, NULL))
            return false;
        GM_PUSH(arena, &file->lengths, draws);
    }
    return true;
}

static bool read_value(struct gm_lines *lines, double *value)
{
    const char *word = gm_lines_next(lines) ? pop_word(g_strchug(lines->text)) : NULL;
    return word ? gm_lines_number(lines, word, value)
                : gm_lines_fail(lines, "expected an iteration and a value");
}

static bool read_chain(const struct gm_saved_file *file, size_t chain, struct gm_block_taker taker,
                       struct gm_diag *diag)
{
    const size_t width = file->elements.count, draws = file->lengths.items[chain];
    const size_t most = MIN(gm_block_draws(file, BLOCK_NUMBERS), draws);
    GM_LINES(lines);
    if (!gm_lines_open(&lines, file->chains.items[chain], diag))
        return false;
    long *places = GM_NEW(lines.arena, long, width);
    double *rows = gm_arena_alloc(lines.arena, most, width * sizeof *rows);
    if (!find_starts(&lines, width, draws, places))
        return false;
    for (size_t done = 0; done < draws; done += most) {
        const size_t count = MIN(most, draws - done);
        for (size_t element = 0; element < width; element++) {
            fseek(lines.stream, places[element], SEEK_SET);
            lines.number = element * draws + done;
            for (size_t row = 0; row < count; row++)
                if (!read_value(&lines, &rows[row * width + element]))
                    return false;
            places[element] = ftell(lines.stream);
        }
        if (!taker.take(taker.context, (struct gm_block){chain, count, rows}))
            return false;
    }
    return true;
}

static bool read_coda(const struct gm_saved_file *file, struct gm_block_taker taker,
                      struct gm_diag *diag)
{
    for (size_t chain = 0; chain < file->chains.count; chain++)
        if (!read_chain(file, chain, taker, diag))
            return false;
    return true;
}

const struct gm_reader_kind gm_coda_reader = {survey_coda, read_coda};
