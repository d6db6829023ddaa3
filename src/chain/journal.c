#include "chain/journal.h"

#include "base/file.h"
#include "chain/checkpoint.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SIGNATURE_BYTES = 16, DIGEST_BYTES = 16, CHUNK_BYTES = 1 << 16 };

/* It is written by one call within one disk sector, so it is never half old and half new. */
struct header {
    char signature[SIGNATURE_BYTES];
    uint64_t format, length;
    uint8_t digest[DIGEST_BYTES];
};

static struct header header_of(const struct gm_journal *journal)
{
    struct header header = {.format = journal->format, .length = journal->length};
    memcpy(header.signature, "gmrun checkpoint", SIGNATURE_BYTES);
    GChecksum *finished = g_checksum_copy(journal->checksum);
    gsize size = DIGEST_BYTES;
    g_checksum_get_digest(finished, header.digest, &size);
    g_checksum_free(finished);
    return header;
}

static bool read_at(struct gm_journal *journal, uint64_t offset, void *bytes, size_t count)
{
    if (!journal->error)
        journal->error = gm_read_bytes_at(journal->descriptor, bytes, count, offset);
    return !journal->error;
}

static bool write_at(struct gm_journal *journal, uint64_t offset, const void *bytes, size_t count)
{
    if (!journal->error)
        journal->error = gm_write_at(journal->descriptor, bytes, count, offset);
    return !journal->error;
}

struct gm_journal gm_journal_begin(int descriptor)
{
    /* The checksum is against accidents, so the quickest that GLib has will do. */
    return (struct gm_journal){descriptor, GM_CHECKPOINT_FORMAT, 0, g_checksum_new(G_CHECKSUM_MD5),
                               0};
}

const char *gm_journal_resume(int descriptor, struct gm_journal *journal)
{
    *journal = gm_journal_begin(descriptor);
    struct header found;
    struct stat status;
    if (fstat(descriptor, &status) || !read_at(journal, 0, &found, sizeof found) ||
        memcmp(found.signature, header_of(journal).signature, SIGNATURE_BYTES) != 0)
        return "it is not a checkpoint";
    if (found.format < 1 || found.format > GM_CHECKPOINT_FORMAT)
        return "it has the format of another version of gmrun";
    journal->format = found.format;
    if (found.length > (uint64_t)status.st_size - sizeof found)
        return "it is cut short";

    guchar chunk[CHUNK_BYTES];
    while (journal->length < found.length) {
        const size_t count = MIN(sizeof chunk, found.length - journal->length);
        if (!gm_journal_read(journal, journal->length, chunk, count))
            return strerror(journal->error);
        g_checksum_update(journal->checksum, chunk, (gssize)count);
        journal->length += count;
    }
    return memcmp(found.digest, header_of(journal).digest, DIGEST_BYTES) != 0
               ? "it is damaged: its checksum is wrong"
               : NULL;
}

void gm_journal_forgo_checksum(struct gm_journal *journal)
{
    g_checksum_free(journal->checksum);
    journal->checksum = NULL;
}

void gm_journal_end(struct gm_journal *journal)
{
    close(journal->descriptor);
    g_checksum_free(journal->checksum);
}

bool gm_journal_read(struct gm_journal *journal, uint64_t offset, void *bytes, size_t count)
{
    return read_at(journal, sizeof(struct header) + offset, bytes, count);
}

bool gm_journal_append(struct gm_journal *journal, const void *bytes, size_t count)
{
    if (!write_at(journal, sizeof(struct header) + journal->length, bytes, count))
        return false;
    if (journal->checksum)
        g_checksum_update(journal->checksum, bytes, (gssize)count);
    journal->length += count;
    return true;
}

bool gm_journal_commit(struct gm_journal *journal)
{
    const struct header header = header_of(journal);
    /* The cut drops what a killed run added and never committed. The body reaches the disk before
     * the header that vouches for it. */
    if (!journal->error &&
        (ftruncate(journal->descriptor, (off_t)(sizeof header + journal->length)) ||
         fdatasync(journal->descriptor)))
        journal->error = errno;
    return write_at(journal, 0, &header, sizeof header);
}

bool gm_journal_sync(struct gm_journal *journal)
{
    if (!journal->error && fdatasync(journal->descriptor))
        journal->error = errno;
    return !journal->error;
}
