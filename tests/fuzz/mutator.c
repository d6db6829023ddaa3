/* Changes to a model that usually leave it well formed. Changed bytes seldom pass the parser. */
#include <glib.h>
#include <stdint.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

#define NUMBER "(?<![\\w.])\\d[\\d.e]*"
#define NAME "\\b(?!(var|data|let|int|real|in|for|if|then|else)\\b)[A-Za-z]\\w*\\b"
#define OPERAND "(?<=[-+*/=(,~:[] |[(:[])(" NUMBER "|" NAME "(\\[[^][]*\\])?(?![([]| =| in))"

/* A match of `pattern` becomes one of `choices`, which are parted by |. In those, $ stands for the
 * match, and ? for another match. */
static const struct change {
    const char *pattern, *choices;
} changes[] = {
    {NUMBER, "0|1|2|3|5|17|300|(-1)|0.5|1e308|1e-320|inf|9007199254740992|?"},
    {OPERAND, "?|?|($ + ?)|($ - 1)|($ * ?)|($ % ?)|($ ^ ?)|($ @ ?)|($ == ?)|($ and ?)|[$, ?]|(-$)"},
    {OPERAND, "(if ? then $ else ?)|floor($)|log($)|is_na($)|min($, ?)|sum($)|max($)|mean($)|sd($)|"
              "sum($ for q in 1:?)|prod($ * q for q in ?:?)|sum($ for q in 1:3 if q == ?)|"
              "[$ for q in 1:?]|log_sum_exp($)|inverse($)|diag($)|transpose($)|$[?]|$[?:?]|:"},
    {OPERAND, "sort($)|rank($)|order($)|median($)|cumsum($)|concat($, ?)|vec($)|reshape($, ?, ?)|"
              "trace($)|identity($)|atan2($, ?)|asinh($)|acosh($)|[[], $]|\"low\"|own($, ?)"},
    {NAME "(?!\\()", "?"},
    {NAME "(?=\\()", "?"},
    {" [-+*/<>] ", " + | - | * | / | % | ^ | < | == "},
    {"(?<=~ ).*", "?|$ within(0, 1)|1 + $|-2 * $|if 1 > 0 then $ else ?|point(1)"},
    {"(?<=~ ).*", "own($, ?)|density(log = 0, propose = $)"},
    {"(?<=[~=] )[^#\\n]*", "$ for q in 1:3|$ for q in 1:2, r in q:3 if q != r"},
    {"(?<=\\[)[^][]*(?=\\])", "$ - 1|$ + 1|q in 2:?|q in 1:?, q|$, :|:, $|?"},
    {"\\bin \\d+:\\w+", "in levels(J)|in [\"low\", \"high\"]|in [3, 1, 2]|?"},
    {"^let ", "let own(u, v) = if u then u else v\n$"},
    {"(?<=^let )" NAME, "?|$[1] = 0\nlet $|$(u)"},
    {"\\b(int|real)\\b", "int|real"},
    {"\\b(let|tally)\\b", "let|tally"},
    {"^[^#\\n].*\\n", "|$?|?$"},
    {"^" NAME "(\\[[^][]*\\])?(?=.* ~)",
     "schedule s { block($, ?) }\n$|schedule c { collapse($), ? }\n$|monitor $\n$|$ without ?"},
};

static guint pick(GRand *random, size_t count)
{
    return (guint)g_rand_int_range(random, 0, (gint32)count);
}

struct match {
    gint begin, end;
};

static GArray *find_outside_comments(const GString *text, size_t change)
{
    static GRegex *regexes[G_N_ELEMENTS(changes)];
    if (!regexes[change]) {
        g_autofree gchar *pattern =
            g_strconcat("#.*(*SKIP)(*FAIL)|", changes[change].pattern, NULL);
        regexes[change] = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    }
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(struct match));
    g_autoptr(GMatchInfo) found = NULL;
    g_regex_match(regexes[change], text->str, 0, &found);
    for (; g_match_info_matches(found); g_match_info_next(found, NULL)) {
        struct match match;
        g_match_info_fetch_pos(found, 0, &match.begin, &match.end);
        g_array_append_val(matches, match);
    }
    return matches;
}

static void change_once(GString *text, GRand *random)
{
    const guint change = pick(random, G_N_ELEMENTS(changes));
    g_autoptr(GArray) matches = find_outside_comments(text, change);
    if (!matches->len)
        return;
    g_auto(GStrv) choices = g_strsplit(changes[change].choices, "|", 0);
    g_autoptr(GString) instead = g_string_new("");
    const struct match old = g_array_index(matches, struct match, pick(random, matches->len));
    for (const char *at = choices[pick(random, g_strv_length(choices))]; *at; at++) {
        const struct match part =
            *at == '?' ? g_array_index(matches, struct match, pick(random, matches->len)) : old;
        if (*at == '?' || *at == '$')
            g_string_append_len(instead, text->str + part.begin, part.end - part.begin);
        else
            g_string_append_c(instead, *at);
    }
    g_string_insert(g_string_erase(text, old.begin, old.end - old.begin), old.begin, instead->str);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    if (pick(random, 5) == 0)
        return LLVMFuzzerMutate(bytes, size, room);
    g_autoptr(GString) text = g_string_new_len((const char *)bytes, (gssize)size);
    change_once(text, random);
    size = MIN(text->len, room);
    memcpy(bytes, text->str, size);
    return size;
}
