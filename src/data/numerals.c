#include "data/numerals.h"

#include "base/arena.h"
#include "base/number.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EXACT_DIGITS = 15, GROUP_DIGITS = 3, LONGEST_LOCAL = 64 };

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static const char *add_digits(const char *at, const char *end, uint64_t *whole)
{
    for (; at < end && is_digit(*at); at++)
        *whole = 10 * *whole + (uint64_t)(*at - '0');
    return at;
}

/* Most data has few digits. Those and their power of ten are exact doubles, so one division rounds
 * correctly (Clinger 1990), at a fraction of the cost of strtod(). */
bool gm_parse_decimal(const char *text, size_t length, double *value)
{
    static const double tens[EXACT_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *end = text + length, *first = text + (*text == '-') + (*text == '+');
    uint64_t whole = 0;
    const char *point = add_digits(first, end, &whole);
    const char *fraction = point + (point < end && *point == '.');
    const char *last = add_digits(fraction, end, &whole);
    const ptrdiff_t digits = (point - first) + (last - fraction);
    if (digits == 0)
        return false;
    if (last == end && digits <= EXACT_DIGITS) {
        *value = copysign((double)(int64_t)whole / tens[last - fraction], 1 - 2 * (*text == '-'));
        return true;
    }
    if (last < end && *last != 'e' && *last != 'E')
        return false;
    char *stop;
    *value = strtod(text, &stop);
    return stop == end && isfinite(*value);
}

bool gm_spells_missing(const char *word)
{
    /* "Na" and "Nan" are names, so the letter case counts. */
    static const char *const spellings[] = {"",    "NA",   "NaN",  "nan",  "-nan", "N/A",
                                            "n/a", "#N/A", "<NA>", "null", "NULL", NULL};
    return g_strv_contains(spellings, word);
}

bool gm_parse_word(const char *word, double *value)
{
    const char *bare = word + (*word == '-' || *word == '+');
    if (gm_parse_decimal(word, strlen(word), value))
        return true;
    if (gm_spells_missing(word))
        *value = gm_missing();
    else if (!g_ascii_strcasecmp(bare, "inf") || !g_ascii_strcasecmp(bare, "infinity"))
        *value = *word == '-' ? -INFINITY : INFINITY;
    else if (!g_ascii_strcasecmp(word, "true") || !g_ascii_strcasecmp(word, "false"))
        *value = g_ascii_tolower(*word) == 't';
    else
        return false;
    return true;
}

/* The length of the thousands separator at `at`, if three digits follow it; else 0. */
static size_t group_separator(const char *at, enum gm_decimal_mark mark)
{
    const char *const separators[] = {
        mark == GM_POINT ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
    for (size_t i = 0; i < GM_COUNT(separators); i++) {
        const size_t length = strlen(separators[i]);
        if (!strncmp(at, separators[i], length))
            return strspn(at + length, "0123456789") == GROUP_DIGITS ? length : 0;
    }
    return 0;
}

bool gm_parse_local(const char *word, enum gm_decimal_mark mark, double *value)
{
    static const char minus[] = "\u2212";
    char plain[LONGEST_LOCAL + 1];
    size_t length = 0;
    if (strnlen(word, LONGEST_LOCAL) == LONGEST_LOCAL)
        return mark == GM_POINT && gm_parse_decimal(word, strlen(word), value);
    if (!strncmp(word, minus, strlen(minus))) {
        plain[length++] = '-';
        word += strlen(minus);
    } else if (*word == '-' || *word == '+') {
        plain[length++] = *word++;
    }
    const size_t leading = strspn(word, "0123456789");
    const bool may_group = leading > 0 && leading <= GROUP_DIGITS && *word != '0';
    while (is_digit(*word)) {
        plain[length++] = *word++;
        word += may_group ? group_separator(word, mark) : 0;
    }
    if (*word == (mark == GM_POINT ? '.' : ',')) {
        plain[length++] = '.';
        word++;
    } else if (*word == '.') {
        return false;
    }
    length += g_strlcpy(plain + length, word, sizeof plain - length);
    return gm_parse_decimal(plain, length, value);
}

enum gm_decimal_mark gm_mark_shown(const char *word)
{
    double value;
    if (!strpbrk(word, ".,"))
        return GM_NO_MARK;
    const bool has_point = gm_parse_local(word, GM_POINT, &value);
    if (has_point == gm_parse_local(word, GM_COMMA, &value))
        return GM_NO_MARK;
    return has_point ? GM_POINT : GM_COMMA;
}

bool gm_is_numeral(const char *word)
{
    double value;
    return gm_parse_local(word, GM_POINT, &value) || gm_parse_local(word, GM_COMMA, &value);
}
