/* What a syntax error says. The tokens around it often show what was meant. */
#include "grammar/parser.h"

#include <glib.h>
#include <string.h>

enum { MOST_ALTERNATIVES = 5 };

/* The parser failed at token number `at`, where it could have taken one of `expected`. */
struct mistake {
    struct gm_reader *reader;
    size_t at;
    const char *const *expected;
    size_t expected_count;
};

static const char no_loops[] = "a model has no loops";
static const char no_loops_help[] =
    "a new name as an index runs over its extent: theta[i] ~ ..., or x[t in 2:T] ~ ...";

/* Words separated by spaces match the tokens from `offset` on, counted from the mistake. A word may
 * list alternatives with |, and NAME is any name. The first entry that matches is the message. */
static const struct {
    int offset;
    const char *tokens, *error, *help;
} patterns[] = {
    {0, "< -", "<- is not gmrun's spelling",
     "write let name = expression; a start or a default follows an ="},
    {-1, "real|int < lower|upper", "bounds are not written in angle brackets",
     "bound an int with var int k in 0:9, and truncate a distribution with within(0, inf)"},
    {0, "for ( NAME in", no_loops, no_loops_help},
    {-1, "T (", "a distribution is not truncated with T( , )",
     "write within(lo, hi), with -inf or inf for an open end"},
    {-1, "I (", "I( , ) is not gmrun's spelling; in BUGS it censors, and does not truncate",
     "write within(lo, hi) only in the conditional of the censored variable. In the other "
     "conditionals and in the joint, use its distribution without within"},
    {-3, "T [ 0 , ]", "a distribution is not truncated with T[ , ]", "write within(0, inf)"},
    {-1, "var )|,", "var is a reserved word, and here it names an argument", "write var = ..."},
    {-1, "for ( NAME in", no_loops, no_loops_help},
    {0, "var (", "var() is not a function", "write sd(y)^2"},
    {-1, "model|data|parameters {", "a model has no such block",
     "write declarations and conditionals bare; the joint model may go in joint { ... }"},
    {-1, "real|int NAME", "a declaration starts with data or var",
     "write data real y[N] for what is given, and var real mu = 0 for what is drawn"},
    {-1, "real|int in", "in is a reserved word, so it cannot be a name", "write a name before it"},
    {-2, "data|var NAME =|~|[|,|in", "this declaration lacks its type or its name",
     "write the type first, as in var real mu = 0 or data int N"},
    {-2, "let real|int NAME", "a let has no type", "leave it out: the expression gives the type"},
    {-1, "[|, ,|]", "something is missing before this",
     "for a whole row or column write a colon, as in X[i, :]"},
    {-1, ": ,|]", "a range needs both its ends", "write x[2:N], or a bare colon for all of it"},
    {-2, "[ : NAME", "a range needs both its ends", "write x[1:k], or a bare colon for all of it"},
    {-1, "+|-|*|/|%|@|^|==|!=|<|<=|>|>=|and|or|not if",
     "an if that is an operand needs parentheses", "write (if c then a else b)"},
    {0, "+=", "+= stands only in the joint block", "write joint { log_density += ... }"},
};

static int kind_at(const struct mistake *m, size_t token)
{
    return m->reader->tokens.items[token].kind;
}

static const char *text_at(const struct mistake *m, size_t token)
{
    return gm_span_excerpt(m->reader->arena, gm_token_span(m->reader, token));
}

static bool is_one_of(const char *text, const char *alternatives)
{
    g_auto(GStrv) words = g_strsplit(alternatives, "|", 0);
    return g_strv_contains((const char *const *)words, text);
}

static bool matches(const struct mistake *m, int offset, const char *pattern)
{
    if (m->at < m->reader->first + (size_t)-offset)
        return false;
    g_auto(GStrv) words = g_strsplit(pattern, " ", 0);
    size_t token = m->at - (size_t)-offset;
    for (char **word = words; *word; word++, token++)
        if (token == m->reader->tokens.count ||
            !(strcmp(*word, "NAME") ? is_one_of(text_at(m, token), *word)
                                    : kind_at(m, token) == TOKEN_NAME))
            return false;
    return true;
}

static bool expects(const struct mistake *m, const char *name)
{
    for (size_t i = 0; i < m->expected_count; i++)
        if (!strcmp(m->expected[i], name))
            return true;
    return false;
}

static bool starts_line(const struct mistake *m, size_t token)
{
    if (token == 0)
        return true;
    const struct gm_token *at = &m->reader->tokens.items[token];
    return memchr(m->reader->source->text + at[-1].end, '\n', at->begin - at[-1].end) != NULL;
}

/* In `x ~ 2 y`, the parser takes y for the next target, and fails only after it. */
static bool follows_stray_name(const struct mistake *m)
{
    return expects(m, "'|'") && matches(m, -1, "NAME") && !starts_line(m, m->at - 1) &&
           !matches(m, -2, ",|without");
}

static bool say(const struct mistake *m, const char *error, const char *help)
{
    gm_reject(m->reader->diag, gm_token_span(m->reader, m->at), help, "%s", error);
    return true;
}

static bool report_pattern(const struct mistake *m)
{
    if (matches(m, -1, ") ~") && expects(m, "'='"))
        return say(m, "a function is defined with =",
                   "write let f(a) = ..., also where it gives a distribution");
    for (size_t i = 0; i < GM_COUNT(patterns); i++)
        if (matches(m, patterns[i].offset, patterns[i].tokens))
            return say(m, patterns[i].error, patterns[i].help);
    return false;
}

/* Mistakes that show in what the parser expected. It expects * after any operand, and `data`
 * wherever a statement may start. */
static bool report_misuse(const struct mistake *m)
{
    const int kind = kind_at(m, m->at);
    const bool follows_operand = expects(m, "'*'");
    if (follows_operand && expects(m, "and") && matches(m, 0, "==|!=|<|<=|>|>="))
        return say(m, "comparisons do not chain", "write a < x and x < b");
    if (kind == '=' && follows_operand && !expects(m, "data"))
        return say(m, "= does not compare", "write ==");
    if (kind == TOKEN_IF && expects(m, "data") && starts_line(m, m->at))
        return say(m, "if is not a statement", "write x ~ if c then D1 else D2");
    if (kind == TOKEN_IF && follows_operand && expects(m, "']'"))
        return say(m, "a condition cannot follow what it governs",
                   "write if c then a else b; to draw some elements only, z[i] ~ if c then D else "
                   "point(v)");
    if (kind == '=' && expects(m, "'~'") && !follows_stray_name(m))
        return say(m, "a statement that starts with a name draws it, with ~",
                   "to name an expression, write let name = expression");
    if (kind == '|' && follows_operand)
        return say(m, "| stands only between a target and what it reads",
                   "write `or` between conditions, and a comma between arguments");
    if (kind == ':' && follows_operand && !expects(m, "then"))
        return say(m, "a range is not a value", "for its numbers write [i for i in 1:N]");
    if (kind == TOKEN_FOR && follows_operand && !expects(m, "data"))
        return say(m, "a generator must be the only argument of its call",
                   "write sum(x[i] for i in 1:N), or make an array with [x[i] for i in 1:N]");
    if (kind >= TOKEN_AND && kind <= TOKEN_WITHOUT && expects(m, "a name") && !follows_operand &&
        !expects(m, "data") && !starts_line(m, m->at))
        return say(m,
                   gm_format(m->reader->arena, "%s is a reserved word, so it cannot be a name",
                             text_at(m, m->at)),
                   "choose another name, or supply what is missing before it");
    if (follows_operand && !starts_line(m, m->at) &&
        (kind == TOKEN_NAME || kind == TOKEN_INT || kind == TOKEN_REAL || kind == '(') &&
        !expects(m, "then"))
        return say(m, "two expressions stand side by side",
                   "put an operator or a comma between them; a product needs its *");
    return false;
}

/* The innermost `open` before the mistake that has no `close` yet. */
static size_t find_open(const struct mistake *m, int open, int close)
{
    size_t token = m->at;
    for (int depth = 0; depth >= 0 && token > m->reader->first;) {
        token--;
        depth += (kind_at(m, token) == close) - (kind_at(m, token) == open);
    }
    return token;
}

static const char *found(const struct mistake *m)
{
    return kind_at(m, m->at) == TOKEN_YYEOF
               ? "the end of the text"
               : gm_format(m->reader->arena, "`%s`", text_at(m, m->at));
}

static bool report_unclosed(const struct mistake *m)
{
    static const struct {
        const char *symbol, *spelling;
        int open, close;
    } pairs[] = {{"')'", ")", '(', ')'},
                 {"']'", "]", '[', ']'},
                 {"'}'", "}", '{', '}'},
                 {"then", "then", TOKEN_IF, TOKEN_THEN},
                 {"else", "else", TOKEN_THEN, TOKEN_ELSE}};
    for (size_t i = 0; i < GM_COUNT(pairs); i++) {
        if (!expects(m, pairs[i].symbol))
            continue;
        struct mistake opening = *m;
        opening.at = find_open(m, pairs[i].open, pairs[i].close);
        if (pairs[i].open == TOKEN_THEN)
            opening.at = find_open(&opening, TOKEN_IF, TOKEN_THEN);
        gm_error(m->reader->diag, gm_token_span(m->reader, m->at), "expected `%s`%s before %s",
                 pairs[i].spelling, expects(m, "','") ? " or a comma" : "", found(m));
        gm_note(m->reader->diag, gm_token_span(m->reader, opening.at), "this `%s` has no `%s`",
                text_at(m, opening.at), pairs[i].spelling);
        return true;
    }
    return false;
}

/* Bison names a character 'c', a word by itself, and a kind of token by a phrase. */
static const char *spelt(const struct mistake *m, size_t number)
{
    const char *name = m->expected[number];
    if (name[0] == '\'')
        return gm_format(m->reader->arena, "`%c`", name[1]);
    return strchr(name, ' ') ? name : gm_format(m->reader->arena, "`%s`", name);
}

static const char *wanted(const struct mistake *m)
{
    if (expects(m, "data"))
        return "a statement";
    if (expects(m, "a number"))
        return "an expression";
    if (expects(m, "'~'") && !expects(m, "'='"))
        return "`~` and a distribution";
    if (expects(m, "':'"))
        return "`:` and the end of the range";
    if (m->expected_count > MOST_ALTERNATIVES)
        return expects(m, "','") ? "a comma" : "an operator";
    const char *list = "";
    for (size_t i = 0; i < m->expected_count; i++)
        list = gm_format(m->reader->arena, "%s%s%s", list, i ? " or " : "", spelt(m, i));
    return list;
}

void gm_report_syntax_error(struct gm_reader *reader, const char *const *expected, size_t count)
{
    const struct mistake m = {reader, reader->next - 1, expected, count};
    if (report_pattern(&m) || report_misuse(&m) || report_unclosed(&m))
        return;

    if (follows_stray_name(&m)) {
        say(&(struct mistake){.reader = reader, .at = m.at - 1},
            "this name follows a statement that is already complete",
            "put an operator or a comma before it; a product needs its *");
        return;
    }
    const bool ends_early = m.at > reader->first && starts_line(&m, m.at) && !expects(&m, "data");
    gm_error(reader->diag, gm_token_span(reader, ends_early ? m.at - 1 : m.at),
             ends_early ? "expected %s after this, found %s" : "expected %s, found %s", wanted(&m),
             found(&m));
}
