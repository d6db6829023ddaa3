/* The input is saved draws, which are read and summarised. A line of "----" parts its files: a .npy
 * from its names, or a CODA index from its chains. One file alone is a CSV. */
#include "harness.h"

#include "draws/saved.h"
#include "report/print.h"
#include "stats/warnings.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FILES = 3, STORE_NUMBERS = 256 };

static const char divider[] = "----\n";

/* Gives the name of the first file. */
static const char *write_files(const struct trial *trial)
{
    static const char *const csv[MOST_FILES] = {"draws.csv"};
    static const char *const npy[MOST_FILES] = {"draws.npy", "draws.npy.names"};
    static const char *const coda[MOST_FILES] = {"index.txt", "chain1.txt", "chain2.txt"};
    const char *at = trial->bytes, *end = at + trial->size;
    const char *const *paths = *at == '\x93'                                       ? npy
                               : memmem(at, trial->size, divider, strlen(divider)) ? coda
                                                                                   : csv;
    for (size_t i = 0; i < MOST_FILES && paths[i]; i++) {
        unlink(paths[i]);
        if (!at)
            continue;
        const char *next = memmem(at, (size_t)(end - at), divider, strlen(divider));
        write_file(paths[i], at, (size_t)((next ? next : end) - at));
        at = next ? next + strlen(divider) : NULL;
    }
    return paths[0];
}

static void summarise(struct trial *trial, const struct gm_draws *store)
{
    static const double percents[] = {0, 2.5, 50, 100};
    const struct gm_summary *summary =
        gm_summarise(store, (struct gm_percents){percents, GM_COUNT(percents)}, 1, trial->arena);
    const struct gm_provenance run = {.model = "fuzzed",
                                      .first_chain = 1,
                                      .chains = summary->drawn.chains,
                                      .draws = summary->drawn.draws,
                                      .thin = 1};
    for (enum gm_format format = GM_FORMAT_TEXT; format <= GM_FORMAT_JSON; format++)
        gm_print_results(trial->diag.out, format, &(struct gm_results){&run, .summary = summary});
    gm_summary_warn(summary, &trial->diag);
}

bool fuzz_draws(struct trial *trial)
{
    const char *path = write_files(trial);
    const char *const paths[] = {path, path};
    const struct gm_saved *saved =
        gm_saved_open(paths, 1 + trial->size % 2, trial->arena, &trial->diag);
    struct gm_draws *store =
        saved ? gm_draws_new(&saved->layout, STORE_NUMBERS, &trial->diag) : NULL;
    if (!store)
        return false;
    const bool is_read = gm_saved_read(saved, gm_draws_listener(store), &trial->diag);
    if (is_read)
        summarise(trial, store);
    gm_draws_free(store);
    return is_read;
}
