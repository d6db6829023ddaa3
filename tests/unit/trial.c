#include "trial.h"

#include "model/build.h"
#include "report/print_check.h"

#include <stdlib.h>
#include <string.h>

struct trial *trial_new(const char *path, const char *text,
                        const struct gm_schedule_request *request)
{
    struct gm_arena *arena = gm_arena_new();
    struct trial *trial = GM_NEW(arena, struct trial, 1);
    trial->arena = arena;
    trial->diag.out = open_memstream(&trial->said, &trial->said_length);
    struct gm_source *source = GM_NEW(arena, struct gm_source, 1);
    *source = (struct gm_source){gm_format(arena, "%s", path), gm_format(arena, "%s", text),
                                 .length = strlen(text)};
    const struct gm_schedule_request none = {0};
    trial->model = gm_model_build(arena, source, &(struct gm_model_inputs){0}, &trial->diag);
    if (trial->model)
        trial->schedule = gm_schedule_build(trial->model, request ? request : &none, &trial->diag);
    if (trial->schedule)
        trial->plan = gm_sweep_plan_new(trial->model, trial->schedule);
    fflush(trial->diag.out);
    return trial;
}

void trial_free(struct trial *trial)
{
    fclose(trial->diag.out);
    free(trial->said);
    gm_arena_free(trial->arena);
}

enum gm_verdict trial_check(struct trial *trial, uint64_t seed, bool is_thorough)
{
    const struct gm_check_request request = {seed, is_thorough, DEFAULT_SWEEPS};
    struct gm_check_summary summary;
    const enum gm_verdict verdict = gm_check(trial->plan, &request, &summary, &trial->diag);
    if (is_thorough && verdict == GM_CHECK_PASSED)
        gm_print_check(trial->diag.out, &summary);
    fflush(trial->diag.out);
    return verdict;
}

const struct gm_exact *trial_solve(struct trial *trial, const char *monitors, bool wants_table)
{
    struct gm_monitors list = {0};
    const struct gm_exact *exact = NULL;
    if (gm_model_parse_monitors(trial->model, "--monitor", monitors, &trial->diag, &list))
        exact = gm_exact_solve(trial->model, trial->schedule,
                               &(struct gm_exact_request){&list, wants_table}, &trial->diag);
    fflush(trial->diag.out);
    return exact;
}
