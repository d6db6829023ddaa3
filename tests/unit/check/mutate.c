#include "mutate.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *const slip_names[SLIPS] = {"a constant", "a sign", "an index", "a dropped term",
                                       "a parameter's name"};

struct token {
    const char *text;
    uint32_t begin, end;
    int depth;
    bool is_subscript; /* the innermost bracket around it indexes an array */
};

struct mutator {
    struct gm_arena *arena;
    const struct gm_source *source;
    struct GM_LIST(struct token) tokens;
    struct mutants mutants;
};

static bool is_word_part(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static uint32_t end_of_token(const char *text, uint32_t at)
{
    if (isdigit((unsigned char)text[at])) {
        char *end = NULL;
        (void)strtod(text + at, &end);
        return (uint32_t)(end - text);
    }
    if (!is_word_part(text[at]))
        return at + 1 + (strchr("<>=!", text[at]) && text[at + 1] == '=');
    while (is_word_part(text[at]))
        at++;
    return at;
}

/* `words` has a space before and after each word. */
static bool is_among(const char *word, const char *words)
{
    const size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static const char keywords[] = " if then else for in and or not within ";

static bool is_name(const struct token *token)
{
    return isalpha((unsigned char)*token->text) && !is_among(token->text, keywords);
}

static void split(struct mutator *self, struct gm_span span)
{
    const char *text = self->source->text;
    bool subscripts[32] = {false};
    int depth = 0;
    self->tokens.count = 0;
    for (uint32_t at = span.begin, end = 0; at < span.end; at = end) {
        end = text[at] == '#' ? at + (uint32_t)strcspn(text + at, "\n") : end_of_token(text, at);
        if (text[at] == '#' || isspace((unsigned char)text[at]))
            continue;
        depth -= text[at] == ')' || text[at] == ']';
        GM_PUSH(self->arena, &self->tokens,
                (struct token){gm_arena_text(self->arena, text + at, end - at), at, end, depth,
                               subscripts[depth]});
        if (text[at] == '(' || text[at] == '[')
            subscripts[++depth] = text[at] == '[' && is_word_part(text[at - 1]);
    }
}

static void add(struct mutator *self, enum slip slip, size_t first, size_t last,
                const char *instead)
{
    const struct token *tokens = self->tokens.items;
    GM_PUSH(self->arena, &self->mutants,
            (struct mutant){slip, {self->source, tokens[first].begin, tokens[last].end}, instead});
}

static void mutate_number(struct mutator *self, size_t at)
{
    const struct token *token = &self->tokens.items[at];
    const enum slip slip = token->is_subscript ? SLIP_INDEX : SLIP_CONSTANT;
    const double value = strtod(token->text, NULL);
    const bool is_int = !strpbrk(token->text, ".e");
    const double others[] = {is_int ? value + 1 : value * 1.1, is_int ? value - 1 : value / 2,
                             value * 2, is_int ? value + 0.5 : value * 10};
    for (size_t i = 0; i < GM_COUNT(others); i++)
        if (others[i] != value && (i == 0 || others[i] != others[0]))
            add(self, slip, at, at, gm_format(self->arena, "%.10g", others[i]));
}

static void mutate_index(struct mutator *self, size_t at)
{
    const struct token *tokens = self->tokens.items;
    add(self, SLIP_INDEX, at, at, "1");
    add(self, SLIP_INDEX, at, at, "2");
    add(self, SLIP_INDEX, at, at, gm_format(self->arena, "max(%s - 1, 1)", tokens[at].text));
    const char *tried = gm_format(self->arena, " %s ", tokens[at].text);
    for (size_t i = 0; i < self->tokens.count; i++) {
        if (tokens[i].is_subscript && is_name(&tokens[i]) && !is_among(tokens[i].text, tried)) {
            tried = gm_format(self->arena, "%s%s ", tried, tokens[i].text);
            add(self, SLIP_INDEX, at, at, tokens[i].text);
        }
    }
}

static bool ends_operand(const struct token *token, const struct token *sign)
{
    if (token->depth != sign->depth)
        return token->depth < sign->depth;
    return is_among(token->text, " + - , = : < <= > >= == != ") ||
           is_among(token->text, keywords) ||
           (strchr("*/", *sign->text) && strchr("*/", *token->text));
}

static void mutate_operator(struct mutator *self, size_t at)
{
    const struct token *tokens = self->tokens.items, *sign = &tokens[at];
    const char *const signs = "+-*/", *const opposites[] = {"-", "+", "/", "*"};
    add(self, SLIP_SIGN, at, at, opposites[strchr(signs, *sign->text) - signs]);
    size_t first = at, last = at;
    while (first > 0 && !ends_operand(&tokens[first - 1], sign))
        first--;
    while (last + 1 < self->tokens.count && !ends_operand(&tokens[last + 1], sign))
        last++;
    if (first == at) {
        add(self, SLIP_SIGN, at, at, "");
        return;
    }
    add(self, SLIP_DROPPED, at, last, "");
    const bool is_leading =
        first == 0 || !strchr(strchr("+-", *sign->text) ? "+-" : "*/", *tokens[first - 1].text);
    if (is_leading)
        add(self, SLIP_DROPPED, first, at,
            *sign->text == '-'   ? "-"
            : *sign->text == '/' ? "1 /"
                                 : "");
}

static void mutate_spelling(struct mutator *self, size_t at)
{
    static const char *const names[] = {"sd",   "var",   "prec", "cov",
                                        "rate", "scale", "mean", "info"};
    for (size_t i = 0; i < GM_COUNT(names); i++)
        if (strcmp(names[i], self->tokens.items[at].text) != 0)
            add(self, SLIP_SPELLING, at, at, names[i]);
}

struct mutants mutants_of(struct gm_arena *arena, const struct gm_model *model)
{
    struct mutator self = {.arena = arena, .source = model->source};
    for (size_t c = 0; c < model->conditionals.count; c++) {
        const struct gm_conditional *conditional = &model->conditionals.items[c];
        if (conditional->is_transition)
            continue;
        struct gm_span span = conditional->span;
        span.begin += 1 + (uint32_t)strcspn(model->source->text + span.begin, "~");
        split(&self, span);
        for (size_t at = 0; at < self.tokens.count; at++) {
            const struct token *token = &self.tokens.items[at];
            const char *next = at + 1 < self.tokens.count ? token[1].text : "";
            if (isdigit((unsigned char)*token->text))
                mutate_number(&self, at);
            else if (strchr("+-*/", *token->text))
                mutate_operator(&self, at);
            else if (strcmp(next, "=") == 0)
                mutate_spelling(&self, at);
            else if (token->is_subscript && is_name(token) && !strpbrk(next, "(["))
                mutate_index(&self, at);
        }
    }
    return self.mutants;
}

const char *mutant_text(struct gm_arena *arena, const struct mutant *mutant)
{
    const char *text = mutant->span.source->text;
    return gm_format(arena, "%.*s%s%s", (int)mutant->span.begin, text, mutant->instead,
                     text + mutant->span.end);
}
