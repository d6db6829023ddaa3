/* The fuzz targets, and what they share. */
#ifndef GM_FUZZ_HARNESS_H
#define GM_FUZZ_HARNESS_H

#include "chain/chains.h"

/* One input. The current folder is a scratch folder, which holds a copy of the gallery. */
struct trial {
    struct gm_arena *arena;
    struct gm_diag diag;
    const char *bytes; /* they end in a 0 that `size` does not count */
    size_t size;
};

/* Each says whether its input was accepted. One that was not has had an error. */
bool fuzz_model(struct trial *trial);
bool fuzz_bugs(struct trial *trial);
bool fuzz_data(struct trial *trial);
bool fuzz_r_data(struct trial *trial);
bool fuzz_draws(struct trial *trial);
bool fuzz_checkpoint(struct trial *trial);

/* Gives the target one input, and aborts if it refuses that without a message. */
bool try_input(bool (*target)(struct trial *), const void *bytes, size_t size);

void write_file(const char *path, const char *bytes, size_t size);

/* Has new machines take kernel set number `set`, or the best below it that the CPU has. */
enum { KERNEL_SETS = 3 };
void use_kernels(size_t set);

/* Runs the chains, recording the usual monitors. */
bool sample(struct trial *trial, const struct gm_sweep_plan *plan,
            const struct gm_sampling *sampling);

#endif
