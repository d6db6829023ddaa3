/* The input is a model, in either language. Each of its schedules is checked, and run for a few
 * sweeps on each kernel set. */
#include "harness.h"

#include "bugs/bugs.h"
#include "check/check.h"
#include "model/build.h"

#include <string.h>

enum { MOST_SWEEP_COST = 200000, MOST_SCHEDULES = 4 };

static bool loads_only_from_scratch(const struct gm_statements *statements)
{
    for (size_t i = 0; i < statements->count; i++) {
        const struct gm_statement *statement = statements->items[i];
        if (statement->kind == GM_STATEMENT_LOAD &&
            (strchr(statement->path, '/') || !strcmp(statement->path, "..")))
            return false;
    }
    return true;
}

static bool try_schedule(struct trial *trial, const struct gm_model *model, const char *name)
{
    /* The size picks the options, so that the input stays a plain model. */
    const struct gm_schedule_request request = {name, .is_random_scan = trial->size % 7 == 0};
    const struct gm_schedule *schedule = gm_schedule_build(model, &request, &trial->diag);
    if (!schedule)
        return false;
    const struct gm_sweep_plan *plan = gm_sweep_plan_new(model, schedule);
    if (plan->cost + plan->starts->cost > MOST_SWEEP_COST)
        return true;
    const struct gm_sampling sampling = {.seed = 1,
                                         .first_chain = 1,
                                         .chains = 1 + trial->size % 3,
                                         .burnin = 2,
                                         .first_draw = 3,
                                         .draws = 3,
                                         .thin = 1,
                                         .threads = 1};
    const struct gm_check_request check = {.seed = 1, .sweeps = 5};
    const enum gm_verdict verdict = gm_check(plan, &check, NULL, &trial->diag);
    bool is_accepted = verdict != GM_CHECK_FAILED;
    for (size_t set = 0; set < KERNEL_SETS; set++) {
        use_kernels(set);
        is_accepted &= sample(trial, plan, &sampling);
    }
    return is_accepted;
}

bool fuzz_model(struct trial *trial)
{
    const struct gm_source source = {"fuzzed.gm", trial->bytes, .length = trial->size};
    struct gm_statements statements;
    if (!gm_parse_model(trial->arena, &source, &trial->diag, &statements))
        return false;
    if (!loads_only_from_scratch(&statements)) {
        gm_error(&trial->diag, GM_NOWHERE, "a fuzzed model loads from its own folder alone");
        return false;
    }
    const struct gm_model *model =
        gm_model_build(trial->arena, &source, &(struct gm_model_inputs){0}, &trial->diag);
    if (!model)
        return false;
    const bool is_accepted = try_schedule(trial, model, NULL);
    for (size_t i = 1; i < model->schedules.count && i < MOST_SCHEDULES; i++)
        try_schedule(trial, model, model->schedules.items[i].name);
    return is_accepted;
}

/* The input is a BUGS model; and after a line of ----, if it has one, its data. */
bool fuzz_bugs(struct trial *trial)
{
    static const char rule[] = "\n----\n";
    const char *end = strstr(trial->bytes, rule), *path = "fuzzed.R";
    const size_t length = end ? (size_t)(end - trial->bytes) : trial->size;
    const struct gm_source source = {
        "fuzzed.bug", gm_arena_text(trial->arena, trial->bytes, length), .length = length};
    if (end)
        write_file(path, end + strlen(rule), trial->size - length - strlen(rule));
    const struct gm_model_inputs inputs = {.data = {&path, end != NULL, 1}};
    const struct gm_bugs_options options = {1, trial->size % 2 ? "deviance" : NULL};
    const struct gm_model *model =
        gm_bugs_build(trial->arena, &source, &inputs, options, &trial->diag);
    return model && try_schedule(trial, model, NULL);
}
