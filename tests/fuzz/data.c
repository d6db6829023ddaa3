/* The input is a data file. It is read by its names, as one array, and as the value of a --set. */
#include "harness.h"

#include "data/data.h"

#include <glib.h>
#include <math.h>

static const char *const names[] = {"y", "X", "g", "N"};

static void inspect(const struct gm_datum *datum)
{
    size_t count = 1;
    for (int d = 0; d < datum->rank; d++)
        count *= datum->extents[d];
    g_assert(count == datum->count);
    for (size_t i = 0; i < count; i++) {
        const double value = datum->values[i];
        g_assert(
            gm_is_missing(value) ||
            (datum->levels ? value >= 1 && value <= (double)datum->level_count : !isnan(value)));
    }
    if (count) {
        const struct gm_span cell = gm_datum_cell(datum, count - 1);
        g_assert(cell.begin <= cell.end && cell.end <= cell.source->length);
    }
}

static void ask(struct gm_data *data, const char *name)
{
    for (int kind = 0; kind < 2 * (GM_MAX_RANK + 1); kind++) {
        const struct gm_wanted wanted = {.name = name,
                                         .rank = kind / 2,
                                         .extents = {kind % 3 ? 0 : 2},
                                         .takes_levels = kind % 2,
                                         .takes_missing = kind % 4 == 2,
                                         .declared = names,
                                         .declared_count = GM_COUNT(names)};
        struct gm_datum datum;
        if (gm_data_find(data, &wanted, &datum) == GM_DATUM_FOUND)
            inspect(&datum);
    }
}

static bool try_file(struct trial *trial, const char *path, const char *whole_name)
{
    struct gm_data data = {.arena = trial->arena, .diag = &trial->diag};
    const struct gm_source source = {path, trial->bytes, .length = trial->size};
    if (!gm_data_add_text(&data, GM_FROM_OPTION, source, whole_name))
        return false;
    for (size_t i = 0; i < GM_COUNT(names); i++)
        ask(&data, names[i]);
    gm_data_note_names(&data);
    return gm_data_check_used(&data);
}

bool fuzz_data(struct trial *trial)
{
    struct gm_data settings = {.arena = trial->arena, .diag = &trial->diag};
    if (gm_data_add_setting(&settings, "y", trial->bytes))
        ask(&settings, "y");
    const bool has_names = try_file(trial, "fuzzed", NULL);
    return try_file(trial, "fuzzed", "X") || has_names;
}

/* The file's name makes it R, however it starts. */
bool fuzz_r_data(struct trial *trial)
{
    const bool has_names = try_file(trial, "fuzzed.R", NULL);
    return try_file(trial, "fuzzed.R", "X") || has_names;
}
