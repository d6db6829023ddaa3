/* A file that only grows, and whose committed part survives a kill at any moment. It starts with a
 * header that has the length and the checksum of that part. Private to this folder. */
#ifndef GM_CHAIN_JOURNAL_H
#define GM_CHAIN_JOURNAL_H

#include "base/diag.h"

#include <glib.h>
#include <stdbool.h>

/* Offsets and lengths leave the header out. */
struct gm_journal {
    int descriptor;
    uint64_t format, length;
    GChecksum *checksum; /* of `length` bytes */
    int error;           /* the number of the first failure, after which nothing is written */
};

/* Takes over an empty file that is open for reading and writing. */
struct gm_journal gm_journal_begin(int descriptor);

/* Takes over an open file, and tests its committed part. Gives NULL, or what is wrong with it. */
const char *gm_journal_resume(int descriptor, struct gm_journal *journal);

/* Closes the file, but does not commit. */
void gm_journal_end(struct gm_journal *journal);

/* Each is false if it, or an earlier call, has failed. */
bool gm_journal_read(struct gm_journal *journal, uint64_t offset, void *bytes, size_t count);
bool gm_journal_append(struct gm_journal *journal, const void *bytes, size_t count);
bool gm_journal_commit(struct gm_journal *journal);
/* Waits until the last commit is on the disk; until then, a crash may leave the one before. */
bool gm_journal_sync(struct gm_journal *journal);

/* For a journal that is never committed, and so need not be slowed by one. */
void gm_journal_forgo_checksum(struct gm_journal *journal);

#endif
