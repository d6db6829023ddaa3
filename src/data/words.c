#include "data/words.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    const struct gm_request *request;
    const char *const *words;
    struct gm_datum *datum;
};

static bool refuse_word(const struct reading *reading, size_t at, const char *why, const char *help)
{
    return gm_unreadable(reading->request, gm_datum_cell(reading->datum, at), help, "\"%s\" %s",
                         gm_excerpt(reading->request->arena, reading->words[at]), why);
}

static bool read_word(const char *word, enum gm_decimal_mark mark, double *value)
{
    if (mark != GM_COMMA)
        return gm_parse_word(word, value) || gm_parse_local(word, GM_POINT, value);
    return gm_parse_local(word, mark, value) || (!strchr(word, '.') && gm_parse_word(word, value));
}

/* Where neither the file nor the array shows a decimal mark, no word may depend on it. */
static bool check_unmarked(const struct reading *reading, bool is_point_usual)
{
    for (size_t at = 0; at < reading->datum->count; at++)
        if (reading->words[at] && strpbrk(reading->words[at], is_point_usual ? "," : ".,"))
            return refuse_word(reading, at, "could have a decimal mark or a thousands separator",
                               "name the mark with --decimal point or --decimal comma");
    return true;
}

static bool has_numeral(const struct reading *reading, const double *values)
{
    for (size_t at = 0; at < reading->datum->count; at++)
        if (reading->words[at] ? gm_is_numeral(reading->words[at]) : !gm_is_missing(values[at]))
            return true;
    return false;
}

int gm_compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

size_t gm_sort_levels(const char **texts, size_t count)
{
    size_t kept = 0;
    if (count)
        qsort(texts, count, sizeof *texts, gm_compare_texts);
    for (size_t k = 0; k < count; k++)
        if (k == 0 || strcmp(texts[k], texts[kept - 1]) != 0)
            texts[kept++] = texts[k];
    return kept;
}

size_t gm_level_number(const char *const *levels, size_t count, const char *text)
{
    const char *const *found = bsearch(&text, levels, count, sizeof text, gm_compare_texts);
    return (size_t)(found - levels) + 1;
}

/* One spelling for text that looks the same: an accent may be stored apart from its letter. */
static const char *level_of(struct gm_arena *arena, const char *word)
{
    g_autofree char *composed = g_utf8_normalize(word, -1, G_NORMALIZE_NFC);
    return gm_arena_text(arena, composed, strlen(composed));
}

static void warn_of_lookalikes(const struct reading *reading)
{
    const struct gm_request *request = reading->request;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t k = 0; k < reading->datum->level_count; k++) {
        const char *level = reading->datum->levels[k];
        g_autofree char *plain = g_utf8_normalize(level, -1, G_NORMALIZE_NFKC);
        const size_t length = strlen(plain) - g_str_has_suffix(plain, ".");
        char *key = g_utf8_casefold(plain, (gssize)length);
        const char *const *twin = g_hash_table_lookup(seen, key);
        g_hash_table_insert(seen, key, (gpointer)&reading->datum->levels[k]);
        if (twin) {
            gm_warning(request->diag, reading->datum->span,
                       "\"%s\" and \"%s\" look alike, but count as two levels of '%s'",
                       gm_excerpt(request->arena, *twin), gm_excerpt(request->arena, level),
                       request->wanted->name);
            return;
        }
    }
}

static bool read_levels(const struct reading *reading, double *values)
{
    struct gm_arena *arena = reading->request->arena;
    struct gm_datum *datum = reading->datum;
    g_autoptr(GHashTable) level_by_word = g_hash_table_new(g_str_hash, g_str_equal);
    struct GM_LIST(const char *) levels = {0};
    for (size_t at = 0; at < datum->count; at++) {
        const char *word = reading->words[at];
        if (!word || gm_spells_missing(word) || g_hash_table_contains(level_by_word, word))
            continue;
        if (!g_utf8_validate(word, -1, NULL))
            return refuse_word(reading, at, "is not UTF-8 text",
                               "save the file as UTF-8 (in Excel, \"CSV UTF-8\")");
        GM_PUSH(arena, &levels, level_of(arena, word));
        g_hash_table_insert(level_by_word, (gpointer)word,
                            (gpointer)levels.items[levels.count - 1]);
    }
    if (!levels.count)
        return true;
    datum->levels = levels.items;
    datum->level_count = gm_sort_levels(levels.items, levels.count);
    for (size_t at = 0; at < datum->count; at++) {
        const char *word = reading->words[at];
        const char *level = word ? g_hash_table_lookup(level_by_word, word) : NULL;
        values[at] = level ? (double)gm_level_number(datum->levels, datum->level_count, level)
                           : gm_missing();
    }
    warn_of_lookalikes(reading);
    return true;
}

bool gm_read_words(const struct gm_request *request, const char *const *words,
                   struct gm_notation notation, double *values, struct gm_datum *datum)
{
    const struct reading reading = {request, words, datum};
    enum gm_decimal_mark mark = notation.mark;
    for (size_t at = 0; !mark && at < datum->count; at++)
        mark = words[at] ? gm_mark_shown(words[at]) : GM_NO_MARK;
    size_t at = 0;
    while (at < datum->count && (!words[at] || read_word(words[at], mark, &values[at])))
        at++;
    if (at == datum->count)
        return mark || check_unmarked(&reading, notation.is_point_usual);
    /* A stray word must not turn a column of numbers into levels. */
    const bool among_numbers = has_numeral(&reading, values);
    if (request->wanted->takes_levels && !among_numbers)
        return read_levels(&reading, values);
    if (gm_is_numeral(words[at]))
        return refuse_word(&reading, at, "has another decimal mark than the one in use",
                           "write every number with one mark, which --decimal may name");
    return refuse_word(&reading, at, "is not a number",
                       among_numbers ? "write a plain number there, or NA if the value is missing"
                                     : "to number a column of text by its levels, declare it as in "
                                       "'data int g[N] in 1:J'");
}
