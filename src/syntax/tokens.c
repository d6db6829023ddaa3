/* The scanner's actions, and what it says about characters and spellings from elsewhere. */
#include "grammar/parser.h"

#include <glib.h>
#include <string.h>

/* What word processors and typeset papers put in the place of plain characters. */
static const struct {
    const char *characters;
    int kind;
    const char *help;
    bool is_gm_only; /* the help would be wrong for BUGS */
} pasted[] = {
    {"−–—‐‑", '-', .help = "write the plain minus sign, -"},
    {"×·⋅∗", '*', .help = "write *"},
    {"÷⁄∕", '/', .help = "write /"},
    {"∼˜～", '~', .help = "write the plain tilde, ~"},
    {"∣", '|', .help = "write the plain bar, |", .is_gm_only = true},
    {"≤", TOKEN_LE, .help = "write <="},
    {"≥", TOKEN_GE, .help = "write >="},
    {"≠", TOKEN_NE, .help = "write !="},
    {"∈", TOKEN_IN, .help = "write `in`"},
    {"∞", TOKEN_REAL, .help = "write inf", .is_gm_only = true},
    {"√", TOKEN_NAME, .help = "write sqrt(x)"},
    {"∑", TOKEN_NAME, .help = "write sum(x), or sum(x[i] for i in 1:N)", .is_gm_only = true},
    {"⁰¹²³⁴⁵⁶⁷⁸⁹⁻", 0,
     .help = "write a power with ^, as in x^2; in a name use a plain digit, as in σ2",
     .is_gm_only = true},
    {"₀₁₂₃₄₅₆₇₈₉", 0,
     .help = "write an index in brackets, as in x[1]; in a name use a plain digit"},
    {"“”„‘’", 0, .help = "a level or a file's name stands in plain double quotes, \"",
     .is_gm_only = true},
    {"\u00A0\u2009\u200B\u202F", 0, .help = "it looks like a space: type a plain one in its place"},
    {"\u2028\u2029", 0, .help = "it looks like a line break: type a plain one in its place"},
    {"\uFFFD", 0,
     .help = "it stands for a byte that is not UTF-8: type the character again, or save the model "
             "as UTF-8"},
};

static const char *scanned_text(const struct gm_reader *reader)
{
    return reader->source->text + reader->scanned.begin;
}

bool gm_reader_has_had_enough(const struct gm_reader *reader)
{
    return reader->diag->errors - reader->errors_before >= GM_MAX_ERRORS;
}

struct gm_span gm_token_span(const struct gm_reader *reader, size_t token)
{
    const struct gm_token *at = &reader->tokens.items[token];
    return (struct gm_span){reader->source, at->begin, at->end};
}

void gm_token_add(struct gm_reader *reader, int kind)
{
    if (kind)
        GM_PUSH(reader->arena, &reader->tokens,
                (struct gm_token){kind, reader->scanned.begin, reader->scanned.end});
}

static bool is_first_report(struct gm_reader *reader, const char *help)
{
    for (size_t i = 0; i < reader->reported.count; i++)
        if (!strcmp(reader->reported.items[i], help))
            return false;
    GM_PUSH(reader->arena, &reader->reported, help);
    return true;
}

void gm_token_foreign(struct gm_reader *reader, int kind, const char *help)
{
    struct gm_span mark = reader->scanned;
    if (scanned_text(reader)[0] == '/')
        mark.end = mark.begin + 2; /* not the whole comment */
    if (is_first_report(reader, help))
        gm_reject(reader->diag, mark, help, "%s is not gmrun's spelling",
                  gm_span_excerpt(reader->arena, mark));
    gm_token_add(reader, kind);
}

void gm_token_glued_number(struct gm_reader *reader, size_t digits)
{
    const char *text = gm_span_excerpt(reader->arena, reader->scanned);
    gm_error(reader->diag, reader->scanned, "%s is neither a number nor a name", text);
    if (digits < strlen(text) && g_ascii_isalpha(text[digits]))
        gm_help(reader->diag, "a product needs its *, as in %.*s * %s", (int)digits, text,
                text + digits);
    gm_token_add(reader, TOKEN_REAL);
}

void gm_token_dotted_name(struct gm_reader *reader)
{
    if (reader->tokens.count && reader->tokens.items[reader->tokens.count - 1].kind == TOKEN_LOAD) {
        gm_token_foreign(reader, TOKEN_STRING, "a file's name stands in double quotes");
        return;
    }
    gm_token_word(reader);
}

static bool is_name_character(gunichar character, bool is_first)
{
    return character == '_' || g_unichar_isalpha(character) ||
           (!is_first &&
            (character == '.' || g_unichar_isdigit(character) || g_unichar_ismark(character)));
}

void gm_token_pasted(struct gm_reader *reader, bool is_bugs)
{
    const char *text = scanned_text(reader);
    const gunichar character = g_utf8_get_char(text);
    const int length = (int)(g_utf8_next_char(text) - text);
    reader->scanned.end = reader->scanned.begin + (uint32_t)length;
    gm_error(reader->diag, reader->scanned, "the character %.*s (U+%04X) has no meaning in a model",
             g_unichar_isgraph(character) ? length : 0, text, character);
    for (size_t i = 0; i < GM_COUNT(pasted); i++)
        if (g_utf8_strchr(pasted[i].characters, -1, character) &&
            !(is_bugs && pasted[i].is_gm_only)) {
            gm_help(reader->diag, "%s", pasted[i].help);
            gm_token_add(reader, pasted[i].kind);
        }
}

void gm_token_word(struct gm_reader *reader)
{
    const char *text = scanned_text(reader), *end = reader->source->text + reader->scanned.end;
    const char *at = text;
    while (at < end && is_name_character(g_utf8_get_char(at), at == text))
        at = g_utf8_next_char(at);
    if (at == text) {
        gm_token_pasted(reader, false);
        return;
    }
    reader->scanned.end = reader->scanned.begin + (uint32_t)(at - text);
    gm_token_add(reader, TOKEN_NAME);
}

void gm_token_stray(struct gm_reader *reader)
{
    const char character = scanned_text(reader)[0];
    if (character == '"')
        gm_error(reader->diag, reader->scanned, "this \" is not closed on its line");
    else if (g_ascii_isgraph(character))
        gm_error(reader->diag, reader->scanned, "the character %c has no meaning in a model",
                 character);
    else
        gm_error(reader->diag, reader->scanned,
                 "the control character U+%04X has no meaning in a model", (unsigned)character);
    if (character == '?')
        gm_help(reader->diag, "write if c then a else b");
    if (character == '\'')
        gm_help(reader->diag, "write transpose(X)");
    if (character == '$')
        gm_help(reader->diag, "a column of a data file goes by its own name");
}
