#include "grammar/parser.h"

#include <glib.h>
#include <string.h>

/* An editor shows a new line after a lone carriage return, but a comment would run on. */
static bool check_comment_ends(struct gm_reader *reader)
{
    const char *text = reader->source->text;
    for (const char *at = strchr(text, '#'); at; at = strchr(at, '#')) {
        at += strcspn(at, "\r\n");
        const char next = at[strspn(at, "\r")];
        if (next && next != '\n') {
            const uint32_t offset = (uint32_t)(at - text);
            return gm_reject(reader->diag, (struct gm_span){reader->source, offset, offset},
                             "save the model with Unix (LF) or Windows (CRLF) line ends",
                             "this comment ends in a carriage return alone");
        }
    }
    return true;
}

static bool is_text(struct gm_reader *reader)
{
    const struct gm_source *source = reader->source;
    if (source->length > GM_MAX_MODEL_BYTES)
        return gm_reject(reader->diag, GM_NOWHERE, "keep large arrays in a data file",
                         "%s is larger than the %zu MiB that a model may have", source->name,
                         GM_MAX_MODEL_BYTES >> 20);
    const char *end = NULL;
    if (g_utf8_validate_len(source->text, source->length, &end))
        return check_comment_ends(reader);

    /* Only the valid part is shown. */
    const uint32_t at = (uint32_t)(end - source->text);
    const struct gm_source valid = {source->name, gm_arena_text(reader->arena, source->text, at),
                                    .length = at};
    const struct gm_span span = {&valid, at, at};
    if (g_str_has_prefix(source->text, "\xFF\xFE") || g_str_has_prefix(source->text, "\xFE\xFF"))
        gm_error(reader->diag, span, "this file is UTF-16");
    else if (memchr(source->text, 0, source->length))
        gm_error(reader->diag, span, "this is a binary file, not a model");
    else
        gm_error(reader->diag, span, "the byte 0x%02X here is not UTF-8", (unsigned char)*end);
    gm_help(reader->diag, "a model is plain text, saved as UTF-8");
    return false;
}

/* Whether a token stands at the left margin, and could start a statement. */
static bool starts_statement(const struct gm_reader *reader, const struct gm_token *token)
{
    static const int openers[] = {TOKEN_NAME,  TOKEN_DATA,  TOKEN_VAR,     TOKEN_LET,
                                  TOKEN_LOAD,  TOKEN_TALLY, TOKEN_MONITOR, TOKEN_SCHEDULE,
                                  TOKEN_JOINT, TOKEN_FOR};
    for (size_t i = 0; i < GM_COUNT(openers); i++)
        if (token->kind == openers[i])
            return token->begin > 0 && reader->source->text[token->begin - 1] == '\n';
    return false;
}

/* After a syntax error, moves on to the next statement outside all braces, if there is one. */
static bool resume(struct gm_reader *reader)
{
    int braces = 0;
    for (size_t at = reader->first; at < reader->tokens.count; at++) {
        const struct gm_token *token = &reader->tokens.items[at];
        if (at > reader->first && at >= reader->next && braces <= 0 &&
            starts_statement(reader, token)) {
            reader->first = reader->next = at;
            return !gm_reader_has_had_enough(reader);
        }
        braces += (token->kind == '{') - (token->kind == '}');
    }
    return false;
}

/* An option's list has no statement, so outside brackets a reserved word is one of its names. */
static void free_words(struct gm_reader *reader)
{
    int brackets = 0;
    for (size_t i = 0; i < reader->tokens.count; i++) {
        struct gm_token *token = &reader->tokens.items[i];
        brackets += (token->kind == '[') - (token->kind == ']');
        if (!brackets && token->kind >= TOKEN_AND && token->kind <= TOKEN_WITHOUT)
            token->kind = TOKEN_NAME;
    }
}

const char *gm_name_spelling(struct gm_arena *arena, const char *name)
{
    const struct gm_source source = {name, name, .length = strlen(name)};
    struct gm_reader reader = {arena, &source, .diag = &(struct gm_diag){0}};
    const bool is_plain = gm_scan(&reader) && !reader.diag->errors && reader.tokens.count == 1 &&
                          reader.tokens.items[0].kind == TOKEN_NAME;
    return is_plain ? name : gm_format(arena, "`%s`", name);
}

static bool parse(struct gm_reader *reader, int goal)
{
    reader->errors_before = reader->diag->errors;
    if (!is_text(reader) || !gm_scan(reader))
        return false;
    if (goal != TOKEN_GOAL_MODEL)
        free_words(reader);
    const uint32_t end =
        reader->tokens.count ? reader->tokens.items[reader->tokens.count - 1].end : 0;
    GM_PUSH(reader->arena, &reader->tokens, (struct gm_token){TOKEN_YYEOF, end, end});
    do
        reader->goal = goal;
    while (gm_yyparse(reader) != 0 && goal == TOKEN_GOAL_MODEL && resume(reader));
    return reader->diag->errors == reader->errors_before;
}

bool gm_parse_model(struct gm_arena *arena, const struct gm_source *source, struct gm_diag *diag,
                    struct gm_statements *statements)
{
    struct gm_reader reader = {.arena = arena, .source = source, .diag = diag};
    const bool is_right = parse(&reader, TOKEN_GOAL_MODEL);
    *statements = reader.statements;
    return is_right;
}

bool gm_parse_references(struct gm_arena *arena, const struct gm_source *source,
                         struct gm_diag *diag, struct gm_nodes *references)
{
    struct gm_reader reader = {.arena = arena, .source = source, .diag = diag, .list = references};
    return parse(&reader, TOKEN_GOAL_REFERENCES);
}

bool gm_parse_steps(struct gm_arena *arena, const struct gm_source *source, struct gm_diag *diag,
                    struct gm_nodes *steps)
{
    struct gm_reader reader = {.arena = arena, .source = source, .diag = diag, .list = steps};
    return parse(&reader, TOKEN_GOAL_STEPS);
}
