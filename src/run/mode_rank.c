/* --loo with saved summaries: ranks their models by the expected log predictive density. */
#include "data/data.h"
#include "report/print.h"
#include "run/run.h"
#include "stats/loo.h"

#include <math.h>
#include <stdlib.h>
#include <yajl/yajl_tree.h>

struct fit {
    const char *path;
    size_t number, count;
    double *elpds; /* by observation */
    struct gm_total elpd;
    double p_loo, unreliable;
};

static double number_at(yajl_val root, const char *key)
{
    yajl_val value = yajl_tree_get(root, (const char *[]){"loo", key, NULL}, yajl_t_number);
    return value ? YAJL_GET_DOUBLE(value) : NAN;
}

static bool read_fit(const struct gm_run *run, struct fit *fit)
{
    const struct gm_source *source =
        gm_source_read(run->arena, fit->path, GM_MAX_DATA_BYTES, GM_NOWHERE, run->diag);
    if (!source)
        return false;
    /* yajl frees its tree by recursion, and a summary is shallow. */
    enum { DEEPEST = 1000 };
    long depth = 0;
    for (const char *at = source->text; *at && depth < DEEPEST; at++)
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    yajl_val root = depth < DEEPEST ? yajl_tree_parse(source->text, NULL, 0) : NULL;
    yajl_val list =
        yajl_tree_get(root, (const char *[]){"loo", "pointwise", "elpd_loo", NULL}, yajl_t_array);
    fit->count = list ? list->u.array.len : 0;
    fit->elpds = GM_NEW(run->arena, double, fit->count);
    for (size_t i = 0; i < fit->count; i++)
        fit->elpds[i] =
            YAJL_IS_DOUBLE(list->u.array.values[i]) ? list->u.array.values[i]->u.number.d : NAN;
    fit->elpd = gm_total_of(fit->elpds, fit->count);
    fit->p_loo = number_at(root, "p_loo");
    fit->unreliable = number_at(root, "high_k");
    yajl_tree_free(root);
    return (fit->count && isfinite(fit->elpd.sum)) ||
           gm_reject(run->diag, GM_NOWHERE, "make it with gmrun MODEL --loo --summary FILE.json",
                     "%s holds no result of --loo", fit->path);
}

static int compare_fits(const void *left, const void *right)
{
    const struct fit *a = left, *b = right;
    if (a->elpd.sum != b->elpd.sum)
        return a->elpd.sum < b->elpd.sum ? 1 : -1;
    return (a->number > b->number) - (a->number < b->number);
}

bool gm_mode_rank(struct gm_run *run, const struct gm_texts *paths)
{
    static const char *const headings[] = {"elpd_diff", "se_diff", "elpd_loo", "se_elpd_loo",
                                           "p_loo",     "looic",   "high_k"};
    struct fit *fits = GM_NEW(run->arena, struct fit, paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        fits[i] = (struct fit){paths->items[i], .number = i};
        if (!read_fit(run, &fits[i]))
            return false;
        if (fits[i].count != fits->count)
            return gm_reject(run->diag, GM_NOWHERE, "fit each model to the same data",
                             "%s has %zu observations, but %s has %zu", fits[i].path, fits[i].count,
                             fits->path, fits->count);
    }
    qsort(fits, paths->count, sizeof *fits, compare_fits);
    struct gm_listing *listing = gm_listing_new(run->arena, 1 + GM_COUNT(headings), paths->count);
    gm_listing_left_heading(listing, "model");
    for (size_t i = 0; i < GM_COUNT(headings); i++)
        gm_listing_text(listing, headings[i]);
    double *differences = GM_NEW(run->arena, double, fits->count);
    for (const struct fit *fit = fits; fit < fits + paths->count; fit++) {
        for (size_t i = 0; i < fit->count; i++)
            differences[i] = fit->elpds[i] - fits->elpds[i];
        const struct gm_total difference = gm_total_of(differences, fit->count);
        const double row[GM_COUNT(headings)] = {difference.sum, difference.se, fit->elpd.sum,
                                                fit->elpd.se,   fit->p_loo,    -2 * fit->elpd.sum,
                                                fit->unreliable};
        gm_listing_text(listing, fit->path);
        for (size_t i = 0; i < GM_COUNT(row); i++)
            gm_listing_number(listing, row[i]);
    }
    if (run->settings.has_summary)
        gm_print_rows(run->streams.results, run->settings.summary_format, "models", listing,
                      GM_CRITERION_ERROR);
    return true;
}
