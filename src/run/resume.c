#include "run/resume.h"

#include "chain/manifest.h"

#include <glib.h>
#include <string.h>

static void add_text(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static const char *finish(struct gm_arena *arena, GChecksum *checksum)
{
    const char *digest = gm_format(arena, "%s", g_checksum_get_string(checksum));
    g_checksum_free(checksum);
    return digest;
}

/* A pipe cannot be read again, so the data's values go in. Those leave out the starts and which
 * cells are missing, so the files and the --set texts go in too. */
static const char *digest_inputs(const struct gm_run *run)
{
    const struct gm_model *model = run->model;
    GChecksum *checksum = g_checksum_new(G_CHECKSUM_MD5);
    for (size_t i = 0; i < model->data.count; i++) {
        const struct gm_array *array = model->data.items[i].array;
        if (array->values)
            g_checksum_update(checksum, (const guchar *)array->values,
                              (gssize)(array->size * sizeof *array->values));
    }
    for (size_t i = 0; i < model->files.count; i++) {
        gchar *bytes;
        gsize length;
        if (g_file_test(model->files.items[i], G_FILE_TEST_IS_REGULAR) &&
            g_file_get_contents(model->files.items[i], &bytes, &length, NULL)) {
            g_checksum_update(checksum, (const guchar *)bytes, (gssize)length + 1);
            g_free(bytes);
        }
    }
    for (size_t i = 0; i < run->settings.inputs.sets.count; i++)
        add_text(checksum, run->settings.inputs.sets.items[i]);
    return finish(run->arena, checksum);
}

static const char *digest_names(struct gm_arena *arena, const struct gm_sampler *sampler)
{
    const struct gm_layout *layout = &sampler->layout;
    GChecksum *checksum = g_checksum_new(G_CHECKSUM_MD5);
    for (size_t i = 0; i < layout->element_count; i++)
        add_text(checksum, layout->elements[i].name);
    for (size_t i = 0; i < sampler->point_count; i++)
        add_text(checksum, sampler->points[i].name);
    return finish(arena, checksum);
}

static void warn_of_other_build(const struct gm_run *run, const struct gm_manifest *other)
{
    if (!other)
        return;
    gm_warning(run->diag, GM_NOWHERE,
               "the result may differ from an unbroken run's: %s was saved by %s, and this is %s",
               run->settings.checkpoint, gm_manifest_build(run->arena, other),
               gm_this_build(run->arena));
    gm_help(run->diag, "the saved draws are kept, and the chains go on from their saved states");
}

bool gm_open_checkpoint(struct gm_sampler *sampler, const struct gm_run *run)
{
    struct gm_arena *arena = run->arena;
    const struct gm_settings *settings = &run->settings;
    /* The order of these is part of the checkpoint's format. */
    const struct gm_fact facts[] = {
        {"the model", run->model->source->text, false},
        {"the data or the starts", settings->checkpoint ? digest_inputs(run) : "", false},
        {"the schedule", sampler->plan->schedule->text, false},
        {"--scan", settings->schedule.is_random_scan ? "random" : "fixed", true},
        {"the monitors", digest_names(arena, sampler), false},
        {"--seed", gm_format(arena, "%ju", (uintmax_t)settings->seed), true},
        {"--burnin", gm_format(arena, "%zu", settings->burnin), true},
        {"--thin", gm_format(arena, "%zu", settings->thin), true},
        {"--chains", gm_format(arena, "%zu", settings->chains), true},
        {"--first-chain", gm_format(arena, "%zu", settings->first_chain), true},
    };
    const struct gm_checkpoint_request request = {
        .path = settings->checkpoint ? settings->checkpoint : g_get_tmp_dir(),
        .facts = facts,
        .fact_count = GM_COUNT(facts),
        .chains = settings->chains,
        .columns = sampler->recording->columns.count,
        .manifest = gm_manifest_of(sampler->plan),
        .epoch_length = gm_epoch_length(sampler->plan)};
    struct gm_checkpoint *checkpoint =
        (settings->checkpoint ? gm_checkpoint_open : gm_checkpoint_scratch)(&request, run->diag);
    if (!checkpoint)
        return false;
    warn_of_other_build(run, gm_checkpoint_other_manifest(checkpoint));
    sampler->sampling.checkpoint = checkpoint;
    return true;
}
