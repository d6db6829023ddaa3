#include "stats/frequencies.h"

#include "base/number.h"

#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

/* One combination of values, and how many draws had it. */
struct entry {
    size_t draws, width;
    double values[];
};

struct gm_counter {
    pthread_mutex_t lock;
    struct gm_arena *arena;
    GHashTable *entries;
    struct entry *probe; /* the key of the draw that is being counted */
    struct gm_element *elements;
    size_t *chosen;
    size_t count, width, draws;
    size_t fractional; /* a chosen element that was not whole, or `count` */
};

static int compare_rows(const void *left, const void *right, void *table)
{
    const double *a = ((const struct gm_table_row *)left)->values;
    const double *b = ((const struct gm_table_row *)right)->values;
    return gm_compare_rows(a, b, ((const struct gm_table *)table)->element_count);
}

static guint hash_of(gconstpointer key)
{
    const struct entry *entry = key;
    guint hash = 0;
    for (size_t i = 0; i < entry->width; i++)
        hash = hash * 1000003 + (guint)(int64_t)entry->values[i];
    return hash;
}

static gboolean are_equal(gconstpointer left, gconstpointer right)
{
    const struct entry *a = left, *b = right;
    return memcmp(a->values, b->values, a->width * sizeof *a->values) == 0;
}

static size_t entry_size(size_t width)
{
    return sizeof(struct entry) + width * sizeof(double);
}

struct gm_counter *gm_counter_new(const struct gm_layout *layout, const size_t *chosen,
                                  size_t count)
{
    struct gm_arena *arena = gm_arena_new();
    struct gm_counter *counter = GM_NEW(arena, struct gm_counter, 1);
    *counter = (struct gm_counter){.lock = PTHREAD_MUTEX_INITIALIZER,
                                   .arena = arena,
                                   .entries = g_hash_table_new(hash_of, are_equal),
                                   .probe = gm_arena_alloc(arena, 1, entry_size(count)),
                                   .elements = GM_NEW(arena, struct gm_element, count),
                                   .chosen = GM_COPY(arena, size_t, chosen, count),
                                   .count = count,
                                   .width = layout->element_count,
                                   .fractional = count};
    counter->probe->width = count;
    for (size_t i = 0; i < count; i++)
        counter->elements[i] = layout->elements[chosen[i]];
    return counter;
}

void gm_counter_free(struct gm_counter *counter)
{
    if (!counter)
        return;
    g_hash_table_destroy(counter->entries);
    gm_arena_free(counter->arena);
}

static void count_draw(struct gm_counter *counter, const double *draw)
{
    for (size_t i = 0; i < counter->count; i++) {
        const double value = draw[counter->chosen[i]];
        if (!(fabs(value) <= GM_MAX_INT) || (double)(int64_t)value != value) {
            counter->fractional = MIN(counter->fractional, i);
            return;
        }
        counter->probe->values[i] = value + 0.0; /* -0 counts as 0 */
    }
    struct entry *entry = g_hash_table_lookup(counter->entries, counter->probe);
    if (!entry) {
        if (g_hash_table_size(counter->entries) > GM_MAX_TABLE_ROWS)
            return;
        entry = gm_arena_copy(counter->arena, counter->probe, 1, entry_size(counter->count));
        g_hash_table_add(counter->entries, entry);
    }
    entry->draws++;
    counter->draws++;
}

void gm_counter_add(struct gm_counter *counter, struct gm_block block)
{
    pthread_mutex_lock(&counter->lock);
    for (size_t draw = 0; draw < block.count; draw++)
        count_draw(counter, block.values + draw * counter->width);
    pthread_mutex_unlock(&counter->lock);
}

const struct gm_table *gm_counter_table(const struct gm_counter *counter, struct gm_arena *arena,
                                        struct gm_diag *diag)
{
    const size_t rows = g_hash_table_size(counter->entries), count = counter->count;
    if (counter->fractional < count) {
        gm_error(diag, GM_NOWHERE, "a table counts whole numbers, but %s has other values",
                 counter->elements[counter->fractional].name);
        return NULL;
    }
    if (rows > GM_MAX_TABLE_ROWS) {
        gm_error(diag, GM_NOWHERE, "the table has more than %zu rows", GM_MAX_TABLE_ROWS);
        gm_help(diag, "name fewer variables in --table");
        return NULL;
    }
    struct gm_table *table = GM_NEW(arena, struct gm_table, 1);
    *table = (struct gm_table){GM_COPY(arena, struct gm_element, counter->elements, count), count,
                               GM_NEW(arena, struct gm_table_row, rows), 0};
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, counter->entries);
    for (gpointer key; g_hash_table_iter_next(&entries, &key, NULL);) {
        const struct entry *entry = key;
        table->rows[table->row_count++] =
            (struct gm_table_row){GM_COPY(arena, double, entry->values, count),
                                  (double)entry->draws / (double)counter->draws};
    }
    qsort_r(table->rows, table->row_count, sizeof *table->rows, compare_rows, table);
    return table;
}
