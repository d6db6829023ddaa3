#include "data/r_tree.h"

#include "data/input.h"

#include <glib.h>
#include <math.h>
#include <string.h>

struct gm_r_tree *gm_r_tree_read(struct gm_arena *arena, struct gm_diag *diag,
                                 const struct gm_source *source)
{
    /* Numbers side by side take two bytes each or more. Untouched pages cost nothing. */
    const size_t most = source->length / 2 + 2;
    struct gm_r_tree *tree = GM_NEW(arena, struct gm_r_tree, 1);
    tree->numbers = GM_NEW(arena, double, most);
    tree->offsets = GM_NEW(arena, uint32_t, most);
    struct gm_r_reader reader = {arena, diag, tree, .token = {.source = source}};
    return gm_r_read(&reader) ? tree : NULL;
}

bool gm_r_is_call(const struct gm_r_node *node, const char *function)
{
    return node->kind == GM_R_CALL && !strcmp(node->text, function);
}

size_t gm_r_part_count(const struct gm_r_node *node)
{
    return node->parts ? node->parts->count : 0;
}

bool gm_r_read_numeral(struct gm_r_reader *r, double *value)
{
    const char *text = r->token.source->text + r->token.begin;
    const size_t length = r->token.end - r->token.begin;
    if (gm_parse_decimal(text, length - (text[length - 1] == 'L'), value))
        return true;
    *value = g_ascii_strtod(text, NULL);
    return isfinite(*value) ||
           gm_reject(r->diag, r->token, "write Inf for an infinite value", "a number is too large");
}

bool gm_r_descend(struct gm_r_reader *r)
{
    return ++r->depth <= GM_MAX_DATA_DEPTH ||
           gm_reject(r->diag, r->token, NULL, "the nesting is deeper than the limit of %d",
                     GM_MAX_DATA_DEPTH);
}

struct gm_r_node gm_r_number(struct gm_r_reader *r, double value)
{
    const uint32_t at = r->tree->number_count++;
    r->tree->numbers[at] = value;
    r->tree->offsets[at] = r->token.begin;
    return (struct gm_r_node){GM_R_NUMBERS, r->token.begin, r->token.end, .first = at, .count = 1};
}

struct gm_r_node gm_r_word(struct gm_r_reader *r, enum gm_r_kind kind)
{
    const char *text = r->token.source->text + r->token.begin;
    const size_t quote = strchr("\"'`", *text) != NULL;
    return (struct gm_r_node){
        kind, r->token.begin, r->token.end,
        .text = gm_arena_text(r->arena, text + quote, r->token.end - r->token.begin - 2 * quote)};
}

void gm_r_report_token(struct gm_r_reader *r)
{
    const char *text = r->token.source->text + r->token.begin;
    const char *token = gm_arena_text(r->arena, text, r->token.end - r->token.begin);
    const char *help = "gmrun reads values, and runs no R code; in R, save them with dump()";
    if (!*token) {
        gm_reject(r->diag, r->token, r->depth > 0 ? "close every ( with a )" : NULL,
                  "cannot read this R or WinBUGS data: the text ends too soon");
        return;
    }
    if (!strcmp(token, "\"") || !strcmp(token, "'"))
        help = "close the quotes";
    else if (r->depth >= 0 && *token == ')')
        help = "a value must stand before it: remove a last comma, or write NA";
    else if (*token == ',')
        help = r->depth ? "write NA for a missing value"
                        : "a vector is written c(1.5, 2), and a table has spaces between its cells";
    else if (r->depth > 0 && (g_ascii_isalnum(*token) || *token == '.'))
        help = "part the values with commas, and close every ( with a )";
    gm_reject(r->diag, r->token, help, "cannot read this R or WinBUGS data: '%s' is not expected",
              gm_excerpt(r->arena, token));
}

void gm_r_negate(struct gm_r_reader *r, const struct gm_r_node *number)
{
    double *value = &r->tree->numbers[number->first];
    *value = isnan(*value) ? *value : -*value;
}

struct gm_r_node gm_r_labelled(struct gm_r_node label, struct gm_r_node value)
{
    value.label = label.text;
    value.label_begin = label.begin;
    value.label_end = label.end;
    return value;
}

struct gm_r_node gm_r_table(struct gm_r_reader *r, struct gm_r_node heading)
{
    struct gm_r_node table = {GM_R_TABLE, heading.begin, heading.end,
                              .first = r->tree->number_count};
    gm_r_add_part(r, &table, &heading);
    return table;
}

static bool is_plain_run(const struct gm_r_node *node)
{
    return node->kind == GM_R_NUMBERS && !node->label;
}

void gm_r_add_part(struct gm_r_reader *r, struct gm_r_node *whole, const struct gm_r_node *part)
{
    if (!whole->parts)
        whole->parts = GM_NEW(r->arena, struct gm_r_nodes, 1);
    struct gm_r_nodes *parts = whole->parts;
    if (parts->count && is_plain_run(part) && gm_r_is_call(whole, "c")) {
        struct gm_r_node *last = &parts->items[parts->count - 1];
        if (is_plain_run(last)) {
            last->count++;
            last->end = part->end;
            return;
        }
    }
    GM_PUSH(r->arena, parts, *part);
}

void gm_r_add_statement(struct gm_r_reader *r, struct gm_r_node statement)
{
    GM_PUSH(r->arena, &r->tree->statements, statement);
}
