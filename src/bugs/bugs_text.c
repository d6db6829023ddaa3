/* Telling a BUGS file from a .gm one, parsing it, and saying what is wrong with its syntax. */
#include "bugs/bugs_text.h"

#include "base/file.h"
#include "base/number.h"
#include "bugs/bugs.h"
#include "grammar/bugs_parser.h"

#include <glib.h>
#include <string.h>

static const char *past_comments(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f\v;");
        if (*at == '#') {
            at += strcspn(at, "\r\n");
        } else if (g_str_has_prefix(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

bool gm_is_bugs(const struct gm_source *source)
{
    const char *path = source->name;
    if (gm_has_extension(path, "bug") || gm_has_extension(path, "bugs") ||
        gm_has_extension(path, "jags"))
        return true;
    if (gm_has_extension(path, "gm"))
        return false;
    /* In a .gm text, only a schedule could be called so. */
    bool follows_schedule = false;
    for (const char *at = past_comments(source->text); *at;) {
        size_t length = 0;
        while (g_ascii_isalnum(at[length]) || at[length] == '_' || at[length] == '.')
            length++;
        const char *next = past_comments(at + MAX(length, 1));
        if (length == strlen("model") && g_str_has_prefix(at, "model") && *next == '{' &&
            !follows_schedule)
            return true;
        follows_schedule = g_str_has_prefix(at, "schedule");
        at = next;
    }
    return false;
}

bool gm_bugs_open_loop(struct gm_reader *reader, struct gm_bugs_parse *parse,
                       struct gm_node *clause)
{
    GM_PUSH(reader->arena, &parse->loops, clause);
    return parse->loops.count <= GM_MAX_RANK ||
           gm_reject(reader->diag, clause->span, "write the innermost with sum() or with slices",
                     "loops are nested more than %d deep", GM_MAX_RANK);
}

void gm_bugs_add_relation(struct gm_reader *reader, struct gm_bugs_parse *parse,
                          struct gm_relation relation)
{
    if (parse->loops.count)
        relation.loops = gm_nodes_of(reader, parse->loops.count, parse->loops.items);
    relation.is_in_data_block = parse->block == &parse->program->data;
    GM_PUSH(reader->arena, parse->block, GM_COPY(reader->arena, struct gm_relation, &relation, 1));
}

static bool is_among(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(names[i], name))
            return true;
    return false;
}

static const char *token_text(const struct gm_reader *reader, size_t token)
{
    return gm_span_excerpt(reader->arena, gm_token_span(reader, token));
}

/* The innermost bracket that is open before a token, or SIZE_MAX. */
static size_t open_bracket(const struct gm_reader *reader, size_t token)
{
    for (int depth = 0; token-- > 0;) {
        const int kind = reader->tokens.items[token].kind;
        depth += (kind == ')' || kind == ']' || kind == '}');
        if ((kind == '(' || kind == '[' || kind == '{') && depth-- == 0)
            return token;
    }
    return SIZE_MAX;
}

static const char *syntax_help(const struct gm_reader *reader, size_t at,
                               const char *const *expected, size_t count)
{
    const int kind = reader->tokens.items[at].kind;
    const char *text = token_text(reader, at);
    const size_t bracket = open_bracket(reader, at);
    for (size_t back = at; back-- > 0 && reader->tokens.items[back].kind != '{';)
        if (!strcmp(token_text(reader, back), "if") && reader->tokens.items[back + 1].kind == '(')
            return "BUGS has no `if`: write ifelse(condition, a, b), or narrow a loop";
    if (bracket == SIZE_MAX && !strcmp(text, "list"))
        return "put data and starts in files of their own, and give them with -d and --init";
    if (bracket == SIZE_MAX && !strcmp(text, "const"))
        return "give constants as data, with -d or --set";
    if (is_among(expected, count, "model"))
        return "a BUGS file has `var` declarations and a data { } block if it needs them, and then "
               "model { }";
    if (kind == BUGS_IN || kind == BUGS_FOR)
        return bracket != SIZE_MAX && reader->tokens.items[bracket].kind != '{'
                   ? NULL
                   : "a loop is for (i in 1:N) { ... }; no node may be called `for` or `in`";
    if (kind == BUGS_TRUNCATED || kind == BUGS_CENSORED)
        return "one T(lower, upper) or I(lower, upper) may follow a distribution";
    if (kind == '=' && bracket != SIZE_MAX && reader->tokens.items[bracket].kind != '{')
        return "arguments have no names in BUGS, and a comparison is ==";
    if (kind == BUGS_ARROW && !is_among(expected, count, "<-"))
        return "to compare with a negative number, write x < -1 with its space";
    if (kind == '~' && at > 0 && reader->tokens.items[at - 1].kind == ')')
        return "a link function stands only before <-: draw a node, and then transform it";
    return is_among(expected, count, "<-")
               ? "a relation is node <- expression, or node ~ distribution"
               : NULL;
}

static const char *expectation(struct gm_arena *arena, const char *const *expected, size_t count)
{
    if (is_among(expected, count, "a number"))
        return "a value";
    const bool may_go_on = is_among(expected, count, "'+'");
    if (is_among(expected, count, "for"))
        return may_go_on ? "an operator or the next relation" : "a relation, a loop or '}'";
    static const char *const closers[] = {"','", "')'", "']'"};
    const char *text = may_go_on ? "an operator" : "";
    for (size_t i = 0; i < count; i++)
        if (!may_go_on || is_among(closers, GM_COUNT(closers), expected[i]))
            text = gm_format(arena, "%s%s%s", text, *text ? " or " : "", expected[i]);
    return text;
}

void gm_bugs_report_syntax(struct gm_reader *reader, const char *const *expected, size_t count)
{
    const size_t at = reader->next - 1, bracket = open_bracket(reader, at);
    const bool is_end = reader->tokens.items[at].kind == BUGS_YYEOF;
    gm_error(reader->diag, gm_token_span(reader, at), "expected %s, but %s",
             expectation(reader->arena, expected, count),
             is_end ? "the file ends"
                    : gm_format(reader->arena, "found `%s`", token_text(reader, at)));
    const char *help = syntax_help(reader, at, expected, count);
    if (help)
        gm_help(reader->diag, "%s", help);
    else if (bracket != SIZE_MAX && (is_end || reader->tokens.items[bracket].kind != '{'))
        gm_note(reader->diag, gm_token_span(reader, bracket), "this %s is still open",
                token_text(reader, bracket));
}

/* The comments of old files are in Latin-1 and its like. Each such byte becomes U+FFFD. */
static const struct gm_source *as_utf8(struct gm_arena *arena, const struct gm_source *source)
{
    if (g_utf8_validate_len(source->text, source->length, NULL))
        return source;
    g_autofree char *text = g_utf8_make_valid(source->text, (gssize)source->length);
    const size_t length = strlen(text);
    const struct gm_source valid = {source->name, gm_arena_text(arena, text, length),
                                    .length = length};
    return GM_COPY(arena, struct gm_source, &valid, 1);
}

bool gm_bugs_parse(struct gm_arena *arena, const struct gm_source *source, struct gm_diag *diag,
                   struct gm_bugs_program *program)
{
    if (source->length > GM_MAX_BUGS_BYTES)
        return gm_reject(diag, GM_NOWHERE, "write loops, and keep numbers in a data file",
                         "%s is larger than the %zu MiB that a BUGS model may have", source->name,
                         GM_MAX_BUGS_BYTES >> 20);
    if (memchr(source->text, 0, source->length))
        return gm_reject(diag, GM_NOWHERE,
                         "save the model as plain text, and not as .odc or as UTF-16",
                         "%s is a binary file, not a model", source->name);
    struct gm_reader reader = {arena, as_utf8(arena, source), diag, .errors_before = diag->errors};
    if (!gm_bugs_scan(&reader))
        return false;
    const uint32_t end = reader.tokens.count ? reader.tokens.items[reader.tokens.count - 1].end : 0;
    GM_PUSH(arena, &reader.tokens, (struct gm_token){BUGS_YYEOF, end, end});
    *program = (struct gm_bugs_program){0};
    gm_bugs_yyparse(&reader, &(struct gm_bugs_parse){.program = program});
    return diag->errors == reader.errors_before;
}
