/* Reads CODA: an index of each element's lines, and a file of those lines for each chain. */
#include "draws/reading.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Large, since every block costs a seek for each element. */
enum { BLOCK_NUMBERS = 1 << 22 };

/* The lines of one element in a chain file. */
struct gm_coda_range {
    size_t line, count;  /* the first, from 0, and how many */
    double first, last;  /* their iterations */
    size_t skipped, gap; /* the lines that are not used before the first draw, and between two */
};

struct ranges GM_LIST(struct gm_coda_range);

/* How JAGS and the BUGS programs name an index and its chains, after a common stem. The first row
 * that finds any files counts. JAGS keeps what pools the chains, such as pD, under the number 0. */
static const struct naming {
    const char *index, *before, *after; /* around a chain's number */
    bool is_numbered;                   /* from 1 */
} namings[] = {{"index.txt", "chain", ".txt", true},
               {"index.txt", "", ".txt", true},
               {"index0.txt", "chain0", ".txt", false},
               {".ind", "", ".out", false},
               {".ind", "", ".out", true}};

static bool ends_in(const char *name, const char *ending)
{
    return strlen(name) >= strlen(ending) &&
           !g_ascii_strcasecmp(name + strlen(name) - strlen(ending), ending);
}

bool gm_is_coda_index(const char *name)
{
    for (size_t i = 0; i < GM_COUNT(namings); i++)
        if (ends_in(name, namings[i].index))
            return true;
    return false;
}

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

static bool read_index(struct gm_saved_file *file, struct ranges *ranges, struct gm_arena *arena,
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
        if (first != before + 1 || last < first)
            return gm_lines_fail(&lines, "the elements must follow each other");
        GM_PUSH(arena, ranges, (struct gm_coda_range){.line = before, .count = last - before});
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
static void find_chains(struct gm_saved_file *file, const struct naming *naming,
                        struct gm_arena *arena)
{
    const char *stem = gm_arena_text(arena, file->stem, strlen(file->stem) - strlen(naming->index));
    const char *prefix = strrchr(stem, '/') ? strrchr(stem, '/') + 1 : stem;
    const char *start = gm_format(arena, "%s%s", prefix, naming->before);
    const char *suffix = gm_format(arena, "%s%s", naming->after, file->ending);
    g_autofree char *folder = g_path_get_dirname(file->stem);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, prefix) || g_ascii_strncasecmp(name, start, strlen(start)))
            continue;
        const char *number = name + strlen(start);
        const size_t digits = strspn(number, "0123456789");
        if ((naming->is_numbered ? digits > strspn(number, "0") : !digits) &&
            !g_ascii_strcasecmp(number + digits, suffix))
            GM_PUSH(arena, &file->companions,
                    gm_format(arena, "%s%s", stem, name + strlen(prefix)));
    }
    if (file->companions.count)
        qsort(file->companions.items, file->companions.count, sizeof *file->companions.items,
              compare_paths);
}

/* Checks the number of lines, and notes each element's iterations and where it starts. */
static bool find_starts(struct gm_lines *lines, struct gm_coda_range *ranges, size_t width,
                        long *starts)
{
    const size_t listed = ranges[width - 1].line + ranges[width - 1].count;
    size_t filled = 0, element = 0;
    for (long offset = 0; gm_lines_next(lines); offset += (long)lines->length) {
        if (*g_strchomp(lines->text))
            filled = lines->number;
        if (element < width && lines->number == ranges[element].line + 1) {
            starts[element] = offset;
            ranges[element].first = strtod(lines->text, NULL);
        }
        if (element < width && lines->number == ranges[element].line + ranges[element].count)
            ranges[element++].last = strtod(lines->text, NULL);
    }
    return filled == listed ||
           gm_lines_fail(lines, "the file has %zu lines, but its index lists %zu", filled, listed);
}

static double thinning(const struct gm_coda_range *range)
{
    return range->count > 1 ? (range->last - range->first) / (double)(range->count - 1) : 1;
}

/* Elements may be monitored from different iterations on, or thinned differently. Narrows each to
 * the iterations that all have, and gives their count: 0 if they fit no common spacing. */
static size_t share_iterations(struct gm_coda_range *ranges, size_t width)
{
    const struct gm_coda_range *sparsest = ranges;
    double from = ranges->first, to = ranges->last;
    bool are_alike = true;
    for (const struct gm_coda_range *range = ranges + 1; range < ranges + width; range++) {
        are_alike &= range->count == ranges->count && range->first == ranges->first &&
                     range->last == ranges->last;
        sparsest = thinning(range) > thinning(sparsest) ? range : sparsest;
        from = fmax(from, range->first);
        to = fmin(to, range->last);
    }
    if (are_alike)
        return ranges->count;
    const double spacing = thinning(sparsest);
    from = sparsest->first + spacing * ceil((from - sparsest->first) / spacing);
    for (struct gm_coda_range *range = ranges; range < ranges + width; range++) {
        const double skipped = (from - range->first) / thinning(range),
                     every = spacing / thinning(range);
        if (!(from <= to && every >= 1 && every < GM_MAX_INT) || fmod(skipped, 1) != 0 ||
            fmod(every, 1) != 0)
            return 0;
        range->skipped = (size_t)skipped;
        range->gap = (size_t)every - 1;
    }
    return (size_t)((to - from) / spacing) + 1;
}

static bool survey_chain(struct gm_saved_file *file, const char *path, struct gm_arena *arena,
                         struct gm_diag *diag)
{
    const size_t width = file->elements.count;
    GM_LINES(lines);
    if (!gm_lines_open(&lines, path, diag))
        return false;
    struct gm_coda_range *ranges = GM_COPY(lines.arena, struct gm_coda_range, file->ranges, width);
    if (!find_starts(&lines, ranges, width, GM_NEW(lines.arena, long, width)))
        return false;
    const size_t draws = share_iterations(ranges, width);
    GM_PUSH(arena, &file->lengths, draws);
    if (!draws)
        gm_error(diag, GM_NOWHERE, "the elements of %s share no evenly spaced iterations", path);
    else if (file->lengths.count == 1 &&
             draws * width < ranges[width - 1].line + ranges[width - 1].count)
        gm_warning(diag, GM_NOWHERE,
                   "the elements of %s cover different iterations: using the %zu that all have",
                   file->path, draws);
    return draws > 0;
}

static bool survey_coda(struct gm_saved_file *file, struct gm_arena *arena, struct gm_diag *diag)
{
    struct ranges ranges = {0};
    if (!read_index(file, &ranges, arena, diag))
        return false;
    file->ranges = ranges.items;
    for (size_t i = 0; i < GM_COUNT(namings) && !file->companions.count; i++)
        if (ends_in(file->stem, namings[i].index))
            find_chains(file, &namings[i], arena);
    if (ranges.count && file->companions.count == 0)
        return gm_reject(
            diag, GM_NOWHERE,
            "STEMindex.txt goes with STEMchain1.txt or STEM1.txt, and STEM.ind with STEM.out",
            "%s has no chain files", file->path);
    for (size_t chain = 0; ranges.count && chain < file->companions.count; chain++)
        if (!survey_chain(file, file->companions.items[chain], arena, diag))
            return false;
    return true;
}

static bool read_value(struct gm_lines *lines, size_t skipped, double *value)
{
    while (skipped && gm_lines_next(lines))
        skipped--;
    const char *word = gm_lines_next(lines) ? pop_word(g_strchug(lines->text)) : NULL;
    return word ? gm_lines_number(lines, word, value)
                : gm_lines_fail(lines, "expected an iteration and a value");
}

static bool read_chain(const struct gm_saved_file *file, size_t chain, struct gm_listener *listener,
                       struct gm_diag *diag)
{
    const size_t width = file->elements.count, draws = file->lengths.items[chain];
    const size_t most = MIN(gm_block_draws(file, BLOCK_NUMBERS), draws);
    GM_LINES(lines);
    if (!gm_lines_open(&lines, file->companions.items[chain], diag))
        return false;
    long *places = GM_NEW(lines.arena, long, width);
    double *rows = gm_arena_alloc(lines.arena, most, width * sizeof *rows);
    struct gm_coda_range *ranges = GM_COPY(lines.arena, struct gm_coda_range, file->ranges, width);
    if (!find_starts(&lines, ranges, width, places))
        return false;
    share_iterations(ranges, width);
    for (size_t done = 0; done < draws; done += most) {
        const size_t count = MIN(most, draws - done);
        for (size_t element = 0; element < width; element++) {
            fseek(lines.stream, places[element], SEEK_SET);
            struct gm_coda_range *range = &ranges[element];
            lines.number = range->line;
            for (size_t row = 0; row < count; row++)
                if (!read_value(&lines, done + row ? range->gap : range->skipped,
                                &rows[row * width + element]))
                    return false;
            range->line = lines.number;
            places[element] = ftell(lines.stream);
        }
        if (!listener->take(listener, (struct gm_block){chain, count, rows}))
            return false;
    }
    return true;
}

static bool read_coda(const struct gm_saved_file *file, struct gm_listener *listener,
                      struct gm_diag *diag)
{
    for (size_t chain = 0; chain < file->companions.count; chain++)
        if (!read_chain(file, chain, listener, diag))
            return false;
    return true;
}

const struct gm_reader_kind gm_coda_reader = {survey_coda, read_coda};
