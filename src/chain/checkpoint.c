/* The journal holds a preamble, the facts, and then records of draws and of states, each of which
 * falls under the last manifest before it. A chain's last state counts; once the earlier ones are
 * most of the file, it is written anew without them. */
#include "chain/checkpoint.h"

#include "base/file.h"
#include "chain/journal.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { FACT_BYTES = 40, LEAST_WASTE_BYTES = 1 << 20, CHUNK_NUMBERS = 1 << 16 };

struct preamble {
    uint64_t chains, columns, state_size, epoch_length, fact_count;
};

/* A fact's value if it is shown, else its digest; filled up with zeros. */
struct stored_fact {
    char text[FACT_BYTES];
};

enum record_kind { DRAWS_RECORD = 1, STATE_RECORD = 2, MANIFEST_RECORD = 3 };

/* The numbers, or the text, follow it. */
struct record {
    uint32_t kind;
    union {
        uint32_t chain, text_length;
    };
    uint64_t count; /* of the draws, of the sweeps before the state, or of the numbers in a state */
};

/* A place among the records. */
struct cursor {
    uint64_t at, bytes;  /* of `record`, with what follows it */
    uint64_t state_size; /* under the last manifest so far */
    struct record record;
};

struct saved_state {
    uint64_t at, size; /* where its record is, or 0; and its numbers */
};

struct gm_checkpoint {
    struct gm_arena *arena;
    const char *path;
    bool is_scratch; /* it has no name, and `path` is its folder */
    struct preamble preamble;
    struct stored_fact *facts;
    struct gm_saved_mark *marks; /* by chain */
    struct gm_manifest own;
    const struct gm_manifest *other;

    pthread_mutex_t lock; /* for the rest */
    struct gm_journal journal;
    bool ends_in_own;           /* whether the file's last manifest is `own` */
    struct saved_state *states; /* each chain's last */
    uint64_t waste;             /* the bytes of earlier states */
    int64_t committed_at;
    /* States are timed apart from draws. A slow sweep's draw is committed at once, and the state
     * just after it would otherwise wait a whole sweep. */
    int64_t states_committed_at;
    double *chunk; /* has room for a draw at least */
    size_t chunk_draws;
};

static uint64_t first_record(const struct gm_checkpoint *checkpoint)
{
    return sizeof(struct preamble) + checkpoint->preamble.fact_count * sizeof(struct stored_fact);
}

static struct cursor before_records(const struct gm_checkpoint *checkpoint)
{
    return (struct cursor){.at = first_record(checkpoint),
                           .state_size = checkpoint->preamble.state_size};
}

/* The bytes that follow a record, or UINT64_MAX if it is unsound. */
static uint64_t payload_bytes(const struct preamble *preamble, const struct cursor *cursor)
{
    const struct record record = cursor->record;
    if (record.kind == MANIFEST_RECORD)
        return record.text_length;
    const bool is_state = record.kind == STATE_RECORD && record.count % preamble->epoch_length == 0;
    uint64_t bytes;
    if (!(is_state || record.kind == DRAWS_RECORD) || record.chain >= preamble->chains ||
        __builtin_mul_overflow(is_state ? cursor->state_size : record.count,
                               (is_state ? 1 : preamble->columns) * sizeof(double), &bytes))
        return UINT64_MAX;
    return bytes;
}

/* False at the end of the file, and short of it at a record that is unsound or cannot be read. */
static bool next_record(struct gm_checkpoint *checkpoint, struct cursor *cursor)
{
    cursor->at += cursor->bytes;
    const uint64_t room = checkpoint->journal.length - cursor->at;
    if (room < sizeof cursor->record ||
        !gm_journal_read(&checkpoint->journal, cursor->at, &cursor->record, sizeof cursor->record))
        return false;
    const uint64_t payload = payload_bytes(&checkpoint->preamble, cursor);
    cursor->bytes = sizeof cursor->record + payload;
    if (cursor->record.kind == MANIFEST_RECORD)
        cursor->state_size = cursor->record.count;
    return payload <= room - sizeof cursor->record;
}

static void note_state(struct gm_checkpoint *checkpoint, size_t chain, struct saved_state state)
{
    if (checkpoint->states[chain].at)
        checkpoint->waste +=
            sizeof(struct record) + checkpoint->states[chain].size * sizeof(double);
    checkpoint->states[chain] = state;
}

static bool copy_bytes(struct gm_checkpoint *checkpoint, uint64_t at, uint64_t count,
                       struct gm_journal *to)
{
    for (const uint64_t end = at + count; at < end;) {
        const size_t part = MIN(end - at, CHUNK_NUMBERS * sizeof(double));
        if (!gm_journal_read(&checkpoint->journal, at, checkpoint->chunk, part) ||
            !gm_journal_append(to, checkpoint->chunk, part))
            return false;
        at += part;
    }
    return true;
}

static bool copy_live_records(struct gm_checkpoint *checkpoint, struct gm_journal *to)
{
    struct cursor cursor = before_records(checkpoint);
    while (checkpoint->journal.length && next_record(checkpoint, &cursor)) {
        if (cursor.record.kind == STATE_RECORD) {
            if (checkpoint->states[cursor.record.chain].at != cursor.at)
                continue;
            checkpoint->states[cursor.record.chain].at = to->length;
        }
        if (!copy_bytes(checkpoint, cursor.at, cursor.bytes, to))
            return false;
    }
    return !checkpoint->journal.error;
}

static void append_preamble(const struct gm_checkpoint *checkpoint, struct gm_journal *to)
{
    gm_journal_append(to, &checkpoint->preamble, sizeof checkpoint->preamble);
    gm_journal_append(to, checkpoint->facts,
                      checkpoint->preamble.fact_count * sizeof *checkpoint->facts);
}

/* Writes a new file with what still counts, and puts it in the place of the old one, if any. The
 * copied descriptor keeps the lock that gm_file_create() took. */
static bool write_anew(struct gm_checkpoint *checkpoint)
{
    struct gm_diag silent = {0};
    struct gm_file *file = gm_file_create(checkpoint->arena, checkpoint->path, NULL, &silent);
    if (!file) {
        checkpoint->journal.error = errno;
        return false;
    }
    struct gm_journal fresh = gm_journal_begin(dup(fileno(file->stream)));
    /* Another run may have made the file since this one found none. */
    if (checkpoint->journal.descriptor < 0 && !access(checkpoint->path, F_OK))
        fresh.error = EWOULDBLOCK;
    append_preamble(checkpoint, &fresh);
    if (!copy_live_records(checkpoint, &fresh) && !fresh.error)
        fresh.error = checkpoint->journal.error;
    if (!gm_files_end(&file, 1, gm_journal_commit(&fresh) ? GM_WHOLE : GM_FAILED, &silent) &&
        !fresh.error)
        fresh.error = errno;
    gm_journal_end(&checkpoint->journal);
    checkpoint->journal = fresh;
    checkpoint->waste = 0;
    return !fresh.error;
}

static bool commit(struct gm_checkpoint *checkpoint)
{
    if (checkpoint->is_scratch)
        return !checkpoint->journal.error;
    const bool is_wasteful =
        checkpoint->waste > MAX(checkpoint->journal.length / 2, LEAST_WASTE_BYTES);
    const bool has_worked =
        gm_journal_commit(&checkpoint->journal) && (!is_wasteful || write_anew(checkpoint));
    checkpoint->committed_at = g_get_monotonic_time();
    return has_worked;
}

static struct stored_fact store_fact(const struct gm_fact *fact)
{
    struct stored_fact stored = {{0}};
    gchar *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, fact->value, -1);
    g_strlcpy(stored.text, fact->is_shown ? fact->value : digest, sizeof stored.text);
    g_free(digest);
    return stored;
}

static const char malformed[] = "it is damaged: its records do not fit together";

/* From here to resume(), a function that gives a text gives NULL, or why the run cannot continue
 * from the file. */

static const char *compare_facts(struct gm_checkpoint *checkpoint, const struct gm_fact *facts)
{
    for (size_t i = 0; i < checkpoint->preamble.fact_count; i++) {
        struct stored_fact found;
        if (!gm_journal_read(&checkpoint->journal, sizeof(struct preamble) + i * sizeof found,
                             &found, sizeof found))
            return malformed;
        if (!memcmp(&found, &checkpoint->facts[i], sizeof found))
            continue;
        if (facts[i].is_shown)
            return gm_format(checkpoint->arena, "it was saved with %s %.*s, not %s", facts[i].name,
                             FACT_BYTES, found.text, facts[i].value);
        return gm_format(checkpoint->arena, "%s changed since it was saved", facts[i].name);
    }
    return NULL;
}

static const char *read_preamble(struct gm_checkpoint *checkpoint, const struct gm_fact *facts)
{
    struct preamble found;
    if (checkpoint->journal.length < first_record(checkpoint) ||
        !gm_journal_read(&checkpoint->journal, 0, &found, sizeof found) || !found.epoch_length ||
        found.epoch_length > UINT32_MAX)
        return malformed;
    const char *difference = compare_facts(checkpoint, facts);
    if (difference)
        return difference;
    checkpoint->preamble.epoch_length = found.epoch_length;
    checkpoint->preamble.state_size = found.state_size;
    return memcmp(&found, &checkpoint->preamble, sizeof found) != 0 ? malformed : NULL;
}

/* NULL if it is the request's. */
static const struct gm_manifest *read_manifest(struct gm_checkpoint *checkpoint,
                                               const struct cursor *cursor)
{
    const size_t length = cursor->record.text_length;
    char *text = GM_NEW(checkpoint->arena, char, length + 1);
    gm_journal_read(&checkpoint->journal, cursor->at + sizeof cursor->record, text, length);
    const struct gm_manifest found = {text, cursor->state_size};
    if (found.state_size == checkpoint->own.state_size && !strcmp(text, checkpoint->own.text))
        return NULL;
    return GM_COPY(checkpoint->arena, struct gm_manifest, &found, 1);
}

static const char *read_records(struct gm_checkpoint *checkpoint)
{
    const struct gm_manifest unnamed = {NULL, checkpoint->preamble.state_size};
    const struct gm_manifest *other = GM_COPY(checkpoint->arena, struct gm_manifest, &unnamed, 1);
    struct cursor cursor = before_records(checkpoint);
    while (next_record(checkpoint, &cursor)) {
        const struct record record = cursor.record;
        if (record.kind == MANIFEST_RECORD) {
            other = read_manifest(checkpoint, &cursor);
            continue;
        }
        struct gm_saved_mark *mark = &checkpoint->marks[record.chain];
        if (record.kind == STATE_RECORD) {
            *mark = (struct gm_saved_mark){record.count, mark->draws, other};
            note_state(checkpoint, record.chain,
                       (struct saved_state){cursor.at, cursor.state_size});
        } else {
            mark->draws += record.count;
        }
        if (other)
            checkpoint->other = other;
    }
    checkpoint->ends_in_own = !other;
    return cursor.at == checkpoint->journal.length ? NULL : malformed;
}

static const char *resume(struct gm_checkpoint *checkpoint, int descriptor,
                          const struct gm_fact *facts)
{
    const char *objection = gm_journal_resume(descriptor, &checkpoint->journal);
    if (!objection)
        objection = read_preamble(checkpoint, facts);
    return objection ? objection : read_records(checkpoint);
}

static struct gm_checkpoint *checkpoint_new(const struct gm_checkpoint_request *request)
{
    struct gm_arena *arena = gm_arena_new();
    struct gm_checkpoint *checkpoint = GM_NEW(arena, struct gm_checkpoint, 1);
    checkpoint->arena = arena;
    checkpoint->path = request->path;
    checkpoint->own = request->manifest;
    checkpoint->preamble =
        (struct preamble){request->chains, request->columns, request->manifest.state_size,
                          request->epoch_length, request->fact_count};
    checkpoint->facts = GM_NEW(arena, struct stored_fact, request->fact_count);
    for (size_t i = 0; i < request->fact_count; i++)
        checkpoint->facts[i] = store_fact(&request->facts[i]);
    checkpoint->marks = GM_NEW(arena, struct gm_saved_mark, request->chains);
    checkpoint->states = GM_NEW(arena, struct saved_state, request->chains);
    checkpoint->chunk = GM_NEW(arena, double, MAX(CHUNK_NUMBERS, request->columns));
    checkpoint->chunk_draws = MAX(CHUNK_NUMBERS / request->columns, 1);
    checkpoint->committed_at = checkpoint->states_committed_at = g_get_monotonic_time();
    pthread_mutex_init(&checkpoint->lock, NULL);
    return checkpoint;
}

static void checkpoint_free(struct gm_checkpoint *checkpoint)
{
    gm_journal_end(&checkpoint->journal);
    pthread_mutex_destroy(&checkpoint->lock);
    gm_arena_free(checkpoint->arena);
}

struct gm_checkpoint *gm_checkpoint_open(const struct gm_checkpoint_request *request,
                                         struct gm_diag *diag)
{
    struct gm_checkpoint *checkpoint = checkpoint_new(request);
    const int descriptor = gm_open_locked(request->path, 0), error = errno;
    const char *objection = NULL;
    if (descriptor >= 0) {
        objection = resume(checkpoint, descriptor, request->facts);
    } else {
        checkpoint->journal = gm_journal_begin(descriptor);
        if (error != ENOENT)
            checkpoint->journal.error = error;
        else
            write_anew(checkpoint);
        if (checkpoint->journal.error == EWOULDBLOCK)
            objection = "another run is using it";
    }
    if (objection) {
        gm_error(diag, GM_NOWHERE, "cannot continue from %s: %s", request->path, objection);
        gm_help(diag, "to start afresh, remove the file or give --checkpoint another name");
    } else if (checkpoint->journal.error) {
        gm_cannot_write(diag, checkpoint->path, strerror(checkpoint->journal.error));
    } else {
        return checkpoint;
    }
    checkpoint_free(checkpoint);
    return NULL;
}

struct gm_checkpoint *gm_checkpoint_scratch(const struct gm_checkpoint_request *request,
                                            struct gm_diag *diag)
{
    FILE *file = gm_scratch_file(request->path);
    if (!file) {
        gm_cannot_write(diag, request->path, strerror(errno));
        gm_help(diag, "set TMPDIR to a folder for scratch files, or give --checkpoint");
        return NULL;
    }
    struct gm_checkpoint *checkpoint = checkpoint_new(request);
    checkpoint->is_scratch = true;
    checkpoint->journal = gm_journal_begin(dup(fileno(file)));
    fclose(file);
    gm_journal_forgo_checksum(&checkpoint->journal);
    append_preamble(checkpoint, &checkpoint->journal);
    return checkpoint;
}

bool gm_checkpoint_renew(struct gm_checkpoint *checkpoint)
{
    memset(checkpoint->marks, 0, checkpoint->preamble.chains * sizeof *checkpoint->marks);
    memset(checkpoint->states, 0, checkpoint->preamble.chains * sizeof *checkpoint->states);
    checkpoint->waste = 0;
    return !read_records(checkpoint) && !checkpoint->journal.error;
}

bool gm_checkpoint_close(struct gm_checkpoint *checkpoint, struct gm_diag *diag)
{
    const bool has_worked =
        commit(checkpoint) && (checkpoint->is_scratch || gm_journal_sync(&checkpoint->journal));
    if (!has_worked)
        gm_cannot_write(diag, checkpoint->path, strerror(checkpoint->journal.error));
    checkpoint_free(checkpoint);
    return has_worked;
}

size_t gm_checkpoint_epoch_length(const struct gm_checkpoint *checkpoint)
{
    return checkpoint->preamble.epoch_length;
}

const struct gm_manifest *gm_checkpoint_other_manifest(const struct gm_checkpoint *checkpoint)
{
    return checkpoint->other;
}

struct gm_saved_mark gm_checkpoint_mark(const struct gm_checkpoint *checkpoint, size_t chain)
{
    return checkpoint->marks[chain];
}

static bool replay_draws(struct gm_checkpoint *checkpoint, uint64_t at, size_t chain, size_t count,
                         struct gm_listener *listener)
{
    while (count > 0) {
        const size_t part = MIN(count, checkpoint->chunk_draws);
        const size_t bytes = part * checkpoint->preamble.columns * sizeof(double);
        if (!gm_journal_read(&checkpoint->journal, at, checkpoint->chunk, bytes) ||
            !listener->take(listener, (struct gm_block){chain, part, checkpoint->chunk}))
            return false;
        at += bytes;
        count -= part;
    }
    return true;
}

bool gm_checkpoint_replay(struct gm_checkpoint *checkpoint, size_t draws,
                          struct gm_listener *listener)
{
    size_t *given = GM_NEW(checkpoint->arena, size_t, checkpoint->preamble.chains);
    for (struct cursor cursor = before_records(checkpoint); next_record(checkpoint, &cursor);) {
        const struct record record = cursor.record;
        if (record.kind != DRAWS_RECORD)
            continue;
        const size_t count = MIN(record.count, draws - given[record.chain]);
        given[record.chain] += count;
        if (!replay_draws(checkpoint, cursor.at + sizeof record, record.chain, count, listener))
            return false;
    }
    return !checkpoint->journal.error;
}

bool gm_checkpoint_read_states(struct gm_checkpoint *checkpoint, size_t first, size_t count,
                               double *states)
{
    pthread_mutex_lock(&checkpoint->lock);
    for (size_t chain = first; chain < first + count; chain++) {
        const struct saved_state saved = checkpoint->states[chain];
        gm_journal_read(&checkpoint->journal, saved.at + sizeof(struct record), states,
                        saved.size * sizeof *states);
        states += saved.size;
    }
    const bool has_worked = !checkpoint->journal.error;
    pthread_mutex_unlock(&checkpoint->lock);
    return has_worked;
}

static void append(struct gm_checkpoint *checkpoint, struct record record, const void *payload,
                   size_t bytes)
{
    gm_journal_append(&checkpoint->journal, &record, sizeof record);
    gm_journal_append(&checkpoint->journal, payload, bytes);
}

/* Also appends this build's manifest if it is due. That waits until there is something to add, so
 * that a file which is only read stays as it is. */
static void lock_to_add(struct gm_checkpoint *checkpoint)
{
    pthread_mutex_lock(&checkpoint->lock);
    if (checkpoint->ends_in_own)
        return;
    const struct gm_manifest *own = &checkpoint->own;
    const size_t length = strlen(own->text);
    append(checkpoint, (struct record){MANIFEST_RECORD, {(uint32_t)length}, own->state_size},
           own->text, length);
    checkpoint->journal.format = GM_CHECKPOINT_FORMAT;
    checkpoint->ends_in_own = true;
}

static bool commit_if_due_and_unlock(struct gm_checkpoint *checkpoint, int64_t *last_time)
{
    const int64_t now = g_get_monotonic_time();
    if (now - *last_time >= GM_SAVE_MICROSECONDS) {
        *last_time = now;
        commit(checkpoint);
    }
    const bool has_worked = !checkpoint->journal.error;
    pthread_mutex_unlock(&checkpoint->lock);
    return has_worked;
}

bool gm_checkpoint_add_states(struct gm_checkpoint *checkpoint, size_t first, size_t count,
                              size_t sweep, const double *states)
{
    const size_t size = checkpoint->own.state_size;
    lock_to_add(checkpoint);
    for (size_t i = 0; i < count; i++) {
        note_state(checkpoint, first + i, (struct saved_state){checkpoint->journal.length, size});
        append(checkpoint, (struct record){STATE_RECORD, {(uint32_t)(first + i)}, sweep},
               states + i * size, size * sizeof *states);
    }
    return commit_if_due_and_unlock(checkpoint, &checkpoint->states_committed_at);
}

bool gm_checkpoint_add_draws(struct gm_checkpoint *checkpoint, size_t chain, size_t count,
                             const double *values)
{
    lock_to_add(checkpoint);
    append(checkpoint, (struct record){DRAWS_RECORD, {(uint32_t)chain}, count}, values,
           count * checkpoint->preamble.columns * sizeof *values);
    return commit_if_due_and_unlock(checkpoint, &checkpoint->committed_at);
}
