#include "run/truth.h"

#include "data/data.h"
#include "report/element_names.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static enum gm_lookup find(struct gm_data *data, const char *name, int rank, struct gm_datum *datum)
{
    const char *const keys[] = {gm_format(data->arena, GM_TRUTH_PREFIX "%s", name), name};
    for (size_t i = 0; i < GM_COUNT(keys); i++) {
        const struct gm_wanted wanted = {keys[i], .rank = rank, .is_ragged = rank > 1,
                                         .takes_missing = true};
        const enum gm_lookup lookup = gm_data_find(data, &wanted, datum);
        if (lookup == GM_DATUM_BAD || (lookup == GM_DATUM_FOUND && !datum->is_in_other_case))
            return lookup;
    }
    return GM_DATUM_ABSENT;
}

/* NULL if the datum has no such element. */
static const double *cell_of(const struct gm_datum *datum, const size_t *indices, int rank)
{
    size_t row = 0;
    if (datum->rank != rank)
        return NULL;
    for (int d = 0; d < rank; d++) {
        const size_t *lengths = datum->lengths[d];
        if (indices[d] < 1 || indices[d] > (lengths ? lengths[row] : datum->extents[d]))
            return NULL;
        size_t before = lengths ? 0 : row * datum->extents[d];
        for (size_t r = 0; lengths && r < row; r++)
            before += lengths[r];
        row = before + indices[d] - 1;
    }
    return &datum->values[row];
}

struct gm_truth *gm_read_truths(const struct gm_run *run, const struct gm_layout *layout)
{
    const char *path = run->settings.inputs.truth, *stem = "";
    struct gm_data data = {run->arena, run->diag, .is_exact = true};
    if (!gm_data_add_file(&data, GM_FROM_OPTION, path, NULL, GM_NOWHERE))
        return NULL;
    struct gm_truth *truths = GM_NEW(run->arena, struct gm_truth, layout->element_count);
    struct gm_datum datum = {0};
    enum gm_lookup lookup = GM_DATUM_ABSENT;
    bool has_any = false;
    for (size_t i = 0; i < layout->element_count; i++) {
        const char *name = layout->elements[i].name;
        const size_t length = gm_stem_length(name);
        const struct gm_name_indices indices = gm_indices_in(name);
        if (strlen(stem) != length || strncmp(stem, name, length) != 0) {
            stem = gm_arena_text(run->arena, name, length);
            lookup = find(&data, stem, indices.count, &datum);
        }
        if (lookup == GM_DATUM_BAD)
            return NULL;
        const double *value =
            lookup == GM_DATUM_FOUND ? cell_of(&datum, indices.items, indices.count) : NULL;
        if (lookup == GM_DATUM_FOUND && !value) {
            gm_reject(run->diag, datum.span, "give it the shape that the model declares",
                      "this has no true value for %s", name);
            return NULL;
        }
        truths[i] = (struct gm_truth){value ? *value : NAN, NAN, NAN};
        has_any |= value != NULL;
    }
    if (!has_any)
        gm_reject(run->diag, GM_NOWHERE, "write it as a data file, or make it with --simulate",
                  "%s has no true value of anything that is monitored", path);
    return has_any ? truths : NULL;
}

void gm_judge_truths(struct gm_truth *truths, const struct gm_draws *draws,
                     const struct gm_summary *summary)
{
    const struct gm_kept kept = gm_draws_kept(draws);
    for (size_t i = 0; kept.length && i < summary->count; i++) {
        const double truth = truths[i].value, *values = gm_draws_of(draws, i);
        double least = NAN, greatest = NAN;
        size_t below = 0;
        if (isnan(truth))
            continue;
        for (size_t chain = 0; chain < kept.drawn.chains; chain++)
            for (size_t draw = 0; draw < kept.length; draw++)
                below += values[chain * kept.pitch + draw] < truth;
        for (size_t q = 0; q < summary->percents.count; q++) {
            least = fmin(least, summary->estimates[i].quantiles[q]);
            greatest = fmax(greatest, summary->estimates[i].quantiles[q]);
        }
        truths[i].rank = (double)below;
        if (summary->percents.count > 1 && !isnan(least))
            truths[i].covered = least <= truth && truth <= greatest;
    }
}
