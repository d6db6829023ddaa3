/* How the levels of a column are numbered: as listed, as numbers, or else alphabetically. */
#include "model/statement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool asks_for_levels(const struct gm_node *bounds)
{
    return bounds && bounds->kind == GM_NODE_CALL && !strcmp(bounds->name, "levels") &&
           bounds->parts.count == 1;
}

const struct gm_node *gm_level_count(const struct gm_statement *statement)
{
    const struct gm_node *bounds = statement->bounds;
    if (asks_for_levels(bounds))
        return bounds->parts.items[0];
    const struct gm_node *first =
        bounds && bounds->kind == GM_NODE_RANGE ? bounds->parts.items[0] : NULL;
    return first && first->kind == GM_NODE_INT && first->number == 1 ? bounds->parts.items[1]
                                                                     : NULL;
}

bool gm_numbers_any_column(const struct gm_statement *statement)
{
    return asks_for_levels(statement->bounds) ||
           (statement->bounds && statement->bounds->kind == GM_NODE_ARRAY);
}

static const struct gm_levels *add_levels(struct gm_builder *b, struct gm_levels levels)
{
    const struct gm_levels *kept = GM_COPY(b->l.arena, struct gm_levels, &levels, 1);
    GM_PUSH(b->l.arena, &b->model->levels, kept);
    return kept;
}

const struct gm_levels *gm_listed_levels(struct gm_builder *b, const struct gm_symbol *symbol)
{
    struct gm_lowering *l = &b->l;
    const struct gm_nodes *items = &symbol->statement->bounds->parts;
    const char **names = GM_NEW(l->arena, const char *, items->count);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_numeric = true;
    for (size_t k = 0; k < items->count; k++) {
        const struct gm_node *item = items->items[k];
        names[k] = item->kind == GM_NODE_TEXT ? item->name : gm_quote(l, item);
        const bool is_number = gm_is_number(names[k], &(double){0});
        if (item->kind != GM_NODE_TEXT && !is_number)
            return GM_REFUSE_NULL(l, item->span, "write in [\"low\", \"medium\", \"high\"]",
                                  "a level is a text in quotes, or a number");
        if (!g_hash_table_add(seen, (gpointer)names[k]))
            return GM_REFUSE_NULL(l, item->span, NULL, "this level is listed twice");
        is_numeric &= is_number;
    }
    return add_levels(
        b, (struct gm_levels){symbol->name, NULL, items->count, names, .is_numeric = is_numeric});
}

static int compare_numerals(const void *left, const void *right)
{
    double a = 0, b = 0;
    gm_is_number(*(const char *const *)left, &a);
    gm_is_number(*(const char *const *)right, &b);
    return (a > b) - (a < b);
}

/* `texts` may repeat. `datum` is where the first of them stand. */
static const struct gm_levels *number_levels(struct gm_builder *b, struct gm_levels levels,
                                             struct gm_texts texts, const struct gm_datum *datum)
{
    struct gm_lowering *l = &b->l;
    levels.names = texts.items;
    levels.count = gm_sort_levels(texts.items, texts.count);
    const char *word = NULL, *pair[2];
    size_t words = 0;
    for (size_t k = 0; k < levels.count; k++)
        if (!gm_is_number(texts.items[k], &(double){0})) {
            word = texts.items[k];
            words++;
        }
    levels.is_numeric = !words;
    levels.is_alphabetical = words && levels.count >= 3;
    if (levels.is_numeric)
        qsort(texts.items, levels.count, sizeof *texts.items, compare_numerals);
    if (datum->is_factor && datum->level_count == levels.count) {
        levels.names = datum->levels;
        levels.is_alphabetical = false;
        return add_levels(b, levels);
    }
    if (words && gm_find_lookalikes(levels.names, levels.count, pair))
        return GM_REFUSE_NULL(l, datum->span,
                              "mend the file; or if both are meant, list the levels, as in data "
                              "int g[N] in [\"AA\", \"Aa\", \"aa\"]",
                              "\"%s\" and \"%s\" look alike, but would count as two levels of %s",
                              gm_excerpt(l->arena, pair[0]), gm_excerpt(l->arena, pair[1]),
                              levels.column);
    if (words == 1 && levels.count >= 3) {
        gm_warning(
            l->diag, datum->span,
            "because of \"%s\", the numbers of %s count as text, and are numbered alphabetically",
            gm_excerpt(l->arena, word), levels.column);
        gm_help(l->diag, "write NA for a missing value; or if that is a level, list the levels");
    }
    return add_levels(b, levels);
}

static void add_texts(struct gm_arena *arena, const struct gm_datum *datum, struct gm_texts *texts)
{
    for (size_t k = 0; k < datum->level_count; k++)
        GM_PUSH(arena, texts, datum->levels[k]);
}

bool gm_gather_levels(struct gm_builder *b, struct gm_symbol *size)
{
    struct gm_texts texts = {0};
    const struct gm_symbol *first = NULL;
    for (size_t i = 0; i < size->sized.count; i++) {
        struct gm_symbol *array = size->sized.items[i];
        const struct gm_node *count = gm_level_count(array->statement);
        if (!count || gm_bare_datum(&b->l, count) != size)
            continue;
        const struct gm_found *found = gm_found_for(b, array);
        if (found->lookup == GM_DATUM_BAD)
            return false;
        if (found->lookup == GM_DATUM_FOUND && found->datum.level_count) {
            add_texts(b->l.arena, &found->datum, &texts);
            first = first ? first : array;
        }
    }
    if (first)
        size->levels = number_levels(b, (struct gm_levels){first->name, .size = size->name}, texts,
                                     &first->found->datum);
    return !first || size->levels;
}

bool gm_number_column(struct gm_builder *b, struct gm_symbol *symbol, const struct gm_datum *datum)
{
    if (symbol->values || !datum->level_count)
        return true;
    const struct gm_symbol *size = gm_bare_datum(&b->l, gm_level_count(symbol->statement));
    struct gm_texts texts = {0};
    if (!size || !size->levels) {
        add_texts(b->l.arena, datum, &texts);
        symbol->values = number_levels(b, (struct gm_levels){.column = symbol->name}, texts, datum);
    } else if (size->levels->column == symbol->name) {
        symbol->values = size->levels;
    } else {
        struct gm_levels shared = *size->levels;
        shared.column = symbol->name;
        symbol->values = add_levels(b, shared);
    }
    return symbol->values != NULL;
}

/* Under which a text is looked up, so that 1.0 finds 1. */
static char *key_of(const char *text)
{
    double value;
    return gm_is_number(text, &value) ? g_strdup_printf("%.17g", value + 0) : g_strdup(text);
}

const double *gm_renumber(struct gm_lowering *l, const struct gm_symbol *symbol,
                          const struct gm_datum *datum)
{
    const struct gm_levels *levels = symbol->values;
    g_autoptr(GHashTable) exact = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_value = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t k = 0; k < levels->count; k++) {
        g_hash_table_insert(exact, (gpointer)levels->names[k], GSIZE_TO_POINTER(k + 1));
        g_hash_table_insert(by_value, key_of(levels->names[k]), GSIZE_TO_POINTER(k + 1));
    }
    size_t *number = GM_NEW(l->arena, size_t, datum->level_count);
    for (size_t k = 0; k < datum->level_count; k++) {
        g_autofree char *key = key_of(datum->levels[k]);
        number[k] = GPOINTER_TO_SIZE(g_hash_table_lookup(exact, datum->levels[k]));
        number[k] = number[k] ? number[k] : GPOINTER_TO_SIZE(g_hash_table_lookup(by_value, key));
    }
    double *values = gm_arena_doubles(l->arena, datum->count);
    for (size_t i = 0; i < datum->count; i++) {
        values[i] =
            isnan(datum->values[i]) ? gm_missing() : (double)number[(size_t)datum->values[i] - 1];
        if (values[i] != 0)
            continue;
        struct gm_nearest nearest = {.wanted = datum->levels[(size_t)datum->values[i] - 1]};
        for (size_t k = 0; k < levels->count; k++)
            gm_nearest_offer(&nearest, levels->names[k]);
        gm_error(l->diag, symbol->statement->bounds->span,
                 "%s has the value \"%s\", which is not among its levels", symbol->name,
                 gm_excerpt(l->arena, nearest.wanted));
        gm_note(l->diag, gm_datum_cell(datum, i), "it is given here");
        gm_help(l->diag, "%s",
                gm_nearest_help(l->arena, &nearest, "add it to the list, or mend the file"));
        return NULL;
    }
    return values;
}
