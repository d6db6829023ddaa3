#include "draws/reading.h"

#include "base/file.h"
#include "base/number.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { COPY_BYTES = 1 << 16 };

/* Chains that turn fewer times than this can be equal by chance, or because nothing is drawn. */
enum { LEAST_TURNS = 20 };

/* Draws are read twice, so a pipe's go to a scratch file, which lasts as long as the process. */
static bool find_source(struct gm_saved_file *file, struct gm_arena *arena, struct gm_diag *diag)
{
    struct stat status;
    file->source = strcmp(file->path, "-") ? file->path : "/dev/stdin";
    if (stat(file->source, &status) || !S_ISFIFO(status.st_mode))
        return true;
    FILE *in = fopen(file->source, "re"), *copy = in ? gm_scratch_file(g_get_tmp_dir()) : NULL;
    char *bytes = GM_NEW(arena, char, COPY_BYTES);
    for (size_t count; copy && !ferror(copy) && (count = fread(bytes, 1, COPY_BYTES, in));)
        fwrite(bytes, 1, count, copy);
    const bool is_copied = copy && !ferror(in) && !ferror(copy) && !fflush(copy);
    if (is_copied)
        file->source = gm_format(arena, "/dev/fd/%d", fileno(copy));
    else
        gm_error(diag, GM_NOWHERE, "cannot copy %s to scratch space in %s: %s", file->path,
                 g_get_tmp_dir(), g_strerror(errno));
    if (in)
        fclose(in);
    return is_copied;
}

static bool survey(struct gm_saved_file *file, const char *path, struct gm_arena *arena,
                   struct gm_diag *diag)
{
    file->path = path;
    file->ending = g_str_has_suffix(path, GM_PARTIAL_ENDING) ? GM_PARTIAL_ENDING : "";
    file->stem = gm_arena_text(arena, path, strlen(path) - strlen(file->ending));
    file->kind = g_str_has_suffix(file->stem, ".npy") ? &gm_npy_reader
                 : gm_is_coda_index(file->stem)       ? &gm_coda_reader
                                                      : &gm_csv_reader;
    if (!find_source(file, arena, diag) || !file->kind->survey(file, arena, diag))
        return false;
    if (file->elements.count && file->lengths.count && file->lengths.items[0])
        return true;
    return gm_reject(diag, GM_NOWHERE, NULL, "%s holds no draws", path);
}

static bool has_same_elements(const struct gm_saved_file *file, const struct gm_saved_file *first,
                              struct gm_diag *diag)
{
    for (size_t i = 0; i < MAX(file->elements.count, first->elements.count); i++) {
        const char *own = i < file->elements.count ? file->elements.items[i].name : NULL;
        const char *other = i < first->elements.count ? first->elements.items[i].name : NULL;
        if (g_strcmp0(own, other) == 0)
            continue;
        gm_error(diag, GM_NOWHERE, "%s has %s where %s has %s", file->path, own ? own : "nothing",
                 first->path, other ? other : "nothing");
        gm_help(diag, "only draws of the same monitors, in the same order, can be joined");
        return false;
    }
    return true;
}

const struct gm_saved *gm_saved_open(const char *const *paths, size_t count, struct gm_arena *arena,
                                     struct gm_diag *diag)
{
    struct gm_saved_file *files = GM_NEW(arena, struct gm_saved_file, count);
    struct GM_LIST(size_t) lengths = {0};
    struct gm_texts read = {0};
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!survey(&files[i], paths[i], arena, diag) ||
            !has_same_elements(&files[i], &files[0], diag))
            return NULL;
        GM_PUSH(arena, &read, paths[i]);
        for (size_t j = 0; j < files[i].companions.count; j++)
            GM_PUSH(arena, &read, files[i].companions.items[j]);
        for (size_t chain = 0; chain < files[i].lengths.count; chain++) {
            GM_PUSH(arena, &lengths, files[i].lengths.items[chain]);
            total += files[i].lengths.items[chain];
        }
    }
    const struct gm_extent extent = gm_common_extent(lengths.items, lengths.count);
    if (extent.chains * extent.draws < total)
        gm_warning(diag, GM_NOWHERE,
                   "the %zu chains differ in length: using the first %zu draws of the first %zu",
                   lengths.count, extent.draws, extent.chains);
    struct gm_saved *saved = GM_NEW(arena, struct gm_saved, 1);
    *saved = (struct gm_saved){
        {files[0].elements.items, files[0].elements.count, extent.chains, extent.draws},
        read,
        files,
        count};
    return saved;
}

/* A hash of a chain, to find one that was saved twice, and how much the chain moves: a turn is
 * where the sum of a draw's elements stops rising or falling. */
struct fingerprint {
    gint64 hash;
    const struct gm_saved_file *file;
    size_t number; /* in its file, from 1 */
    size_t length, turns;
    double sum;
    bool is_rising, has_fraction;
};

static void follow(struct fingerprint *fingerprint, const double *draw, size_t width)
{
    double sum = 0;
    for (size_t i = 0; i < width; i++) {
        const uint64_t mixed =
            ((uint64_t)fingerprint->hash ^ (union gm_bits){.value = draw[i]}.bits) * GM_GOLDEN;
        fingerprint->hash = (gint64)(mixed ^ mixed >> 32);
        sum += isfinite(draw[i]) ? draw[i] : 0;
    }
    if (fingerprint->is_rising ? sum < fingerprint->sum : sum > fingerprint->sum) {
        fingerprint->is_rising = !fingerprint->is_rising;
        fingerprint->turns++;
    }
    fingerprint->has_fraction = fingerprint->has_fraction || sum != floor(sum);
    fingerprint->sum = sum;
    fingerprint->length++;
}

/* The chains of one run may step through the same whole numbers, if they are periodic. */
static bool are_distinct(struct fingerprint *fingerprints, size_t count, struct gm_diag *diag)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (struct fingerprint *own = fingerprints; own < fingerprints + count; own++) {
        if (own->turns < LEAST_TURNS)
            continue;
        const struct fingerprint *twin = g_hash_table_lookup(seen, &own->hash);
        g_hash_table_insert(seen, &own->hash, own);
        if (!twin || (twin->file == own->file && !own->has_fraction))
            continue;
        gm_error(diag, GM_NOWHERE, "chain %zu of %s repeats chain %zu of %s", own->number,
                 own->file->path, twin->number, twin->file->path);
        gm_help(diag, "runs that are to be joined need their own --seed or --first-chain");
        return false;
    }
    return true;
}

/* Renumbers one file's chains, and cuts them to the layout. */
struct joiner {
    struct gm_listener base;
    const struct gm_layout *layout;
    struct gm_listener *listener;
    const struct gm_saved_file *file;
    size_t first_chain;
    struct fingerprint *fingerprints;
};

static bool join(struct gm_listener *self, struct gm_block block)
{
    struct joiner *joiner = (struct joiner *)self;
    block.chain += joiner->first_chain;
    if (block.chain >= joiner->layout->chains)
        return true;
    struct fingerprint *fingerprint = &joiner->fingerprints[block.chain];
    const size_t width = joiner->layout->element_count;
    fingerprint->file = joiner->file;
    fingerprint->number = block.chain - joiner->first_chain + 1;
    block.count = MIN(block.count, joiner->layout->draws - fingerprint->length);
    for (size_t draw = 0; draw < block.count; draw++)
        follow(fingerprint, block.values + draw * width, width);
    return !block.count || joiner->listener->take(joiner->listener, block);
}

bool gm_saved_read(const struct gm_saved *saved, struct gm_listener *listener, struct gm_diag *diag)
{
    struct fingerprint *fingerprints = g_new0(struct fingerprint, saved->layout.chains);
    struct joiner joiner = {.base.take = join,
                            .layout = &saved->layout,
                            .listener = listener,
                            .fingerprints = fingerprints};
    bool is_read = true;
    for (size_t i = 0; is_read && i < saved->count; i++) {
        const struct gm_saved_file *file = joiner.file = &saved->files[i];
        is_read = file->kind->read(file, &joiner.base, diag);
        joiner.first_chain += file->lengths.count;
    }
    is_read = is_read && are_distinct(fingerprints, saved->layout.chains, diag);
    g_free(fingerprints);
    return is_read;
}
