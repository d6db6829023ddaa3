#include "data/words.h"

#include <glib.h>
#include <math.h>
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

static size_t level_number(const char *const *levels, size_t count, const char *text)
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

bool gm_find_lookalikes(const char *const *levels, size_t count, const char *pair[2])
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t k = 0; k < count; k++) {
        g_autofree char *plain = g_utf8_normalize(levels[k], -1, G_NORMALIZE_NFKC);
        const size_t length = strlen(plain) - g_str_has_suffix(plain, ".");
        char *key = g_utf8_casefold(plain, (gssize)length);
        pair[0] = g_hash_table_lookup(seen, key);
        pair[1] = levels[k];
        g_hash_table_insert(seen, key, (gpointer)levels[k]);
        if (pair[0])
            return true;
    }
    return false;
}

bool gm_is_number(const char *text, double *value)
{
    return gm_parse_word(text, value) && !isnan(*value);
}

/* With as few digits as tell it from every other. */
static const char *number_text(struct gm_arena *arena, double value)
{
    const char *text = gm_format(arena, "%.15g", value + 0);
    return strtod(text, NULL) == value ? text : gm_format(arena, "%.17g", value);
}

void gm_numbers_to_levels(struct gm_arena *arena, struct gm_datum *datum)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_double_hash, g_double_equal);
    struct gm_texts levels = {0};
    double *values = gm_arena_doubles(arena, datum->count);
    for (size_t i = 0; i < datum->count; i++) {
        static const double zero = 0;
        const double *value = datum->values[i] == 0 ? &zero : &datum->values[i];
        if (!isnan(*value) && !g_hash_table_contains(numbers, value)) {
            GM_PUSH(arena, &levels, number_text(arena, *value));
            g_hash_table_insert(numbers, (gpointer)value, GSIZE_TO_POINTER(levels.count));
        }
        values[i] =
            isnan(*value) ? *value : (double)GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, value));
    }
    datum->values = values;
    datum->levels = levels.items;
    datum->level_count = levels.count;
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
        values[at] =
            level ? (double)level_number(datum->levels, datum->level_count, level) : gm_missing();
    }
    return true;
}

bool gm_read_words(const struct gm_request *request, const char *const *words,
                   const struct gm_notation *notation, double *values, struct gm_datum *datum)
{
    const struct reading reading = {request, words, datum};
    enum gm_decimal_mark mark = notation ? notation->mark : GM_POINT;
    for (size_t at = 0; !mark && at < datum->count; at++)
        mark = words[at] ? gm_mark_shown(words[at]) : GM_NO_MARK;
    size_t at = 0;
    while (at < datum->count && (!words[at] || (notation ? read_word(words[at], mark, &values[at])
                                                         : gm_parse_word(words[at], &values[at]))))
        at++;
    if (at == datum->count)
        return mark || check_unmarked(&reading, notation->is_point_usual);
    if (request->wanted->takes_levels && !gm_is_numeral(words[at])) {
        /* JSON's bare numbers have no words. */
        g_autofree const char **all = g_memdup2(words, datum->count * sizeof *words);
        for (size_t i = 0; i < datum->count; i++)
            if (!all[i] && !isnan(values[i]))
                all[i] = number_text(request->arena, values[i]);
        return read_levels(&(struct reading){request, all, datum}, values);
    }
    if (notation && gm_is_numeral(words[at]))
        return refuse_word(&reading, at, "has another decimal mark than the one in use",
                           "write every number with one mark, which --decimal may name");
    return refuse_word(&reading, at, "is not a number",
                       at || gm_is_numeral(words[at])
                           ? "write a plain number there, or NA if the value is missing"
                           : "to number a column of text by its levels, declare it as in "
                             "'data int g[N] in 1:J'");
}
