/* The first byte of the input picks a model of the gallery. The rest is the body of a checkpoint,
 * which gets a header with the right checksum; or, if it has a header, the whole file. */
#include "harness.h"

#include "base/file.h"
#include "chain/journal.h"
#include "chain/manifest.h"
#include "model/build.h"

#include <fcntl.h>

static const char path[] = "fuzzed.checkpoint";

static void write_checkpoint(const char *bytes, size_t size)
{
    if (g_str_has_prefix(bytes, "gmrun")) {
        write_file(path, bytes, size);
        return;
    }
    struct gm_journal journal = gm_journal_begin(open(path, O_RDWR | O_CREAT | O_TRUNC, 0600));
    gm_journal_append(&journal, bytes, size);
    gm_journal_commit(&journal);
    g_assert(!journal.error);
    gm_journal_end(&journal);
}

static const struct gm_sweep_plan *plan_of(struct trial *trial, const char *name)
{
    struct gm_diag *diag = &trial->diag;
    const struct gm_model *model = gm_model_build(
        trial->arena, gm_source_read(trial->arena, name, GM_MAX_MODEL_BYTES, GM_NOWHERE, diag),
        &(struct gm_model_inputs){0}, diag);
    return gm_sweep_plan_new(model,
                             gm_schedule_build(model, &(struct gm_schedule_request){0}, diag));
}

static size_t count_columns(struct trial *trial, const struct gm_sweep_plan *plan)
{
    struct gm_monitors monitors = {0};
    gm_schedule_monitors(plan->model, plan->schedule, NULL, &trial->diag, &monitors);
    return gm_columns_of(plan->model->ir, monitors.items, monitors.count).count;
}

static bool resume(struct trial *trial)
{
    /* These, and the sampling, are those of the seeds that seeds.py makes. */
    static const char *const models[] = {"dice.gm", "gamma_normal.gm", "ising.gm", "lda.gm"};
    struct gm_sampling sampling = {.seed = 1,
                                   .first_chain = 1,
                                   .chains = 2,
                                   .burnin = 4092,
                                   .first_draw = 4093,
                                   .draws = 12,
                                   .thin = 1,
                                   .threads = 1};
    const struct gm_sweep_plan *plan =
        plan_of(trial, models[(unsigned char)trial->bytes[0] % GM_COUNT(models)]);
    const size_t skipped = trial->size > 0;
    write_checkpoint(trial->bytes + skipped, trial->size - skipped);
    const struct gm_checkpoint_request request = {.path = path,
                                                  .facts = &(struct gm_fact){"--seed", "1", true},
                                                  .fact_count = 1,
                                                  .chains = sampling.chains,
                                                  .columns = count_columns(trial, plan),
                                                  .manifest = gm_manifest_of(plan)};
    sampling.checkpoint = gm_checkpoint_open(&request, &trial->diag);
    if (!sampling.checkpoint)
        return false;
    const bool is_finished = sample(trial, plan, &sampling);
    return gm_checkpoint_close(sampling.checkpoint, &trial->diag) && is_finished;
}

bool fuzz_checkpoint(struct trial *trial)
{
    bool is_accepted = true;
    for (size_t set = 0; set < KERNEL_SETS && is_accepted; set++) {
        use_kernels(set);
        is_accepted = resume(trial);
    }
    return is_accepted;
}
