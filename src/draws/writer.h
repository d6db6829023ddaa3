/* Writes draws to files as they come, in bounded memory. A file gets its name once it is whole. */
#ifndef GM_DRAWS_WRITER_H
#define GM_DRAWS_WRITER_H

#include "base/file.h"
#include "draws/provenance.h"

enum gm_draws_format {
    GM_DRAWS_CSV,  /* the path "-" is `standard_output`; see gm_file_names_for() */
    GM_DRAWS_NPY,  /* also writes PATH.names */
    GM_DRAWS_CODA, /* the path is the stem of STEMindex.txt, STEMchain1.txt, ... */
};

/* The files that a format writes beside its path. A chain's number is the one that the run gives
 * it. */
const char *gm_npy_names_path(struct gm_arena *arena, const char *path);
const char *gm_coda_index_path(struct gm_arena *arena, const char *stem);
const char *gm_coda_chain_path(struct gm_arena *arena, const char *stem, size_t number);

struct gm_writer;

/* Reads the run's first_chain, burnin and thin. The layout is copied, but its elements must outlive
 * the writer. Returns NULL, having said why, if the path cannot be written. */
struct gm_writer *gm_writer_open(enum gm_draws_format format, const char *path,
                                 FILE *standard_output, const struct gm_layout *layout,
                                 const struct gm_provenance *run, struct gm_diag *diag);

/* Returns false once a write has failed; gm_writer_close() then says why, whatever the outcome. */
bool gm_writer_add(struct gm_writer *writer, struct gm_block block);

/* Ends the files as gm_files_end() does, and frees the writer; GM_PARTIAL keeps a prefix of each
 * chain. Returns false, having said why and harmed no earlier file, if a write failed. */
bool gm_writer_close(struct gm_writer *writer, enum gm_outcome outcome, struct gm_diag *diag);

#endif
