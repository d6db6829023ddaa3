#include "harness.h"

#include <glib.h>
#include <gsl/gsl_errno.h>
#include <stdlib.h>
#include <unistd.h>

static gchar *scratch;

void write_file(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    g_assert(file);
    fwrite(bytes, 1, size, file);
    fclose(file);
}

static void leave_scratch(void)
{
    g_autoptr(GDir) listing = g_dir_open(scratch, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree gchar *path = g_build_filename(scratch, name, NULL);
        unlink(path);
    }
    rmdir(scratch);
}

static void enter_scratch(void)
{
    scratch = g_dir_make_tmp("gmrun-fuzz-XXXXXX", NULL);
    if (!scratch || chdir(scratch))
        abort();
    atexit(leave_scratch);
    g_autoptr(GDir) gallery = g_dir_open(SOURCE_TOP "/models", 0, NULL);
    for (const char *name; (name = g_dir_read_name(gallery));) {
        g_autofree gchar *path = g_build_filename(SOURCE_TOP, "models", name, NULL);
        g_autofree gchar *bytes = NULL;
        gsize size;
        if (g_file_get_contents(path, &bytes, &size, NULL))
            write_file(name, bytes, size);
    }
    gsl_set_error_handler_off();
}

bool try_input(bool (*target)(struct trial *), const void *bytes, size_t size)
{
    /* The options that the size picks, a scan and the chains, come round in this many bytes. */
    enum { SIZE_CYCLE = 7 * 3 };
    g_autofree gchar *origin = g_get_current_dir();
    if (!scratch)
        enter_scratch();
    else if (chdir(scratch))
        abort();
    /* Not in the arena, where a sanitizer could not see a read past the end. */
    g_autofree char *copy = memcpy(g_malloc0(size + 1), bytes, size);
    struct trial trial = {gm_arena_new(), {.out = fopen("/dev/null", "w")}, copy, size};
    use_kernels(size / SIZE_CYCLE);
    const bool is_accepted = target(&trial);
    g_assert(is_accepted || trial.diag.errors > 0);
    fclose(trial.diag.out);
    gm_arena_free(trial.arena);
    if (chdir(origin))
        abort();
    return is_accepted;
}

void use_kernels(size_t set)
{
    static const char *const names[KERNEL_SETS] = {"baseline", "avx2", "avx512"};
    g_setenv("GMRUN_KERNELS", names[set % KERNEL_SETS], true);
}

static bool take(struct gm_listener *self, struct gm_block block)
{
    (void)self;
    return block.count > 0 && block.values;
}

bool sample(struct trial *trial, const struct gm_sweep_plan *plan,
            const struct gm_sampling *sampling)
{
    struct gm_monitors monitors = {0};
    if (!gm_schedule_monitors(plan->model, plan->schedule, NULL, &trial->diag, &monitors))
        return false;
    const struct gm_recording *recording = gm_recording_new(plan->model, &monitors, false);
    struct gm_listener listener = {.take = take};
    return recording->columns.count == 0 ||
           gm_run_chains(plan, recording, sampling, &listener, &trial->diag) == GM_WHOLE;
}
