#include "seeds.h"

#include "vm/machine.h"

#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SHRINKING_TRIES = 400 };

const char *outcome_text(enum outcome outcome)
{
    static const char *const texts[OUTCOMES] = {
        [AGREES] = "agrees",
        [REFUSED] = "is refused",
        [FAILS] = "meets a fault",
        [DIFFERS] = "differs from the plain interpreter",
        [UNTRUE] = "does not mean what it claims",
        [UNCOMPARED] = "has nothing that can be compared",
        [UNSTEADY] = "depends on the number of chains or threads",
        [DIES] = "crashes or hangs",
    };
    return texts[outcome];
}

static bool is_wanted(const char *kernels)
{
    const char *named = getenv("GMRUN_KERNELS");
    if (named)
        return !strcmp(kernels, gm_machine_kernels_name());
    setenv("GMRUN_KERNELS", kernels, 1);
    const bool is_there = !strcmp(kernels, gm_machine_kernels_name());
    unsetenv("GMRUN_KERNELS");
    return is_there;
}

/* Prunes each branch without which the outcome stays the same. */
static struct whole_model shrunk(struct gm_arena *arena, struct whole_model model,
                                 const char *kernels, enum outcome outcome)
{
    struct keys pruned = {0};
    size_t tries = 0;
    for (size_t before = SIZE_MAX; pruned.count != before;) {
        before = pruned.count;
        for (size_t k = 0; k < model.branches.count && tries < MOST_SHRINKING_TRIES;) {
            GM_PUSH(arena, &pruned, model.branches.items[k]);
            const struct whole_model smaller = whole_model(arena, model.seed, &pruned);
            const bool is_shorter = strlen(smaller.text) < strlen(model.text) ||
                                    smaller.request.is_random_scan != model.request.is_random_scan;
            tries += is_shorter;
            if (is_shorter && examine(&smaller, kernels, NULL) == outcome) {
                model = smaller;
            } else {
                pruned.count--;
                k++;
            }
        }
    }
    return model;
}

static void print_run(const struct whole_model *model, FILE *out)
{
    const struct gm_schedule_request *request = &model->request;
    fprintf(out, "# run: --no-check --seed %" PRIu64 " --chains %d --burnin %d --draws %d",
            model->seed, CHAINS, BURNIN, DRAWS);
    for (size_t k = 0; k < request->blocks.count; k++)
        fprintf(out, " --block '%s'", request->blocks.items[k]);
    for (size_t k = 0; k < request->collapses.count; k++)
        fprintf(out, " --collapse '%s'", request->collapses.items[k]);
    fputs(request->is_random_scan ? " --scan random\n" : "\n", out);
}

/* As comments. They follow the model, so that their line numbers hold. */
static void print_messages(const struct whole_model *model, const char *kernels, FILE *out)
{
    FILE *messages = tmpfile();
    if (!messages)
        return;
    examine(model, kernels, messages);
    rewind(messages);
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, messages) > 0;)
        fprintf(out, "# %s", line);
    free(line);
    fclose(messages);
}

static void print_finding(const struct whole_model *model, const char *kernels,
                          enum outcome outcome, FILE *out)
{
    fputs(model->text, out);
    fprintf(out, "# Seed %" PRIu64 ", with GMRUN_KERNELS=%s, %s.\n", model->seed, kernels,
            outcome_text(outcome));
    print_run(model, out);
    print_messages(model, kernels, out);
    fputs("\n", out);
    fflush(out);
}

enum outcome try_seed(uint64_t seed, FILE *out)
{
    static const char *const kernel_sets[] = {"baseline", "avx2", "avx512"};
    struct gm_arena *arena = gm_arena_new();
    struct whole_model model = whole_model(arena, seed, &(struct keys){0});
    enum outcome outcome = AGREES;
    for (size_t k = 0; k < GM_COUNT(kernel_sets) && outcome == AGREES; k++) {
        if (is_wanted(kernel_sets[k]))
            outcome = examine(&model, kernel_sets[k], NULL);
        if (is_finding(outcome)) {
            model = shrunk(arena, model, kernel_sets[k], outcome);
            print_finding(&model, kernel_sets[k], outcome, out);
        }
    }
    gm_arena_free(arena);
    return outcome;
}
