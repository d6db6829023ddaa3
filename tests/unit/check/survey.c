#include "survey.h"

#include "../trial.h"
#include "check/move.h"

#include <glib.h>
#include <glob.h>
#include <math.h>
#include <string.h>

enum { COMPARED_STATES = 300 };

static bool runs(const struct trial *trial, uint64_t seed)
{
    struct gm_machine *machine = gm_machine_new(trial->model->ir, 1, 1);
    struct gm_sweeper *sweeper = gm_sweeper_new(trial->plan, machine);
    gm_sweeper_seed(sweeper, &seed);
    const bool has_run = !gm_sweeper_start(sweeper) && !gm_sweeper_sweep(sweeper, DEFAULT_SWEEPS);
    gm_machine_free(machine);
    return has_run;
}

/* Whether the two give other log densities to a draw from the first, or to the present value. */
static bool differ_at(struct gm_check_state *states[2], struct gm_site sites[2],
                      struct gm_move *move)
{
    gm_move_propose(states[0], move, sites[0]);
    const struct gm_change a = gm_site_weigh(states[0], sites[0], move->from, move->to);
    const struct gm_change b = gm_site_weigh(states[1], sites[1], move->from, move->to);
    return !(fabs(a.from - b.from) <= 1e-5 && fabs(a.to - b.to) <= 1e-5);
}

/* Compares every conditional of the two models along a chain of the right one. */
static bool moves_a_density(const struct trial *right, const struct trial *wrong, uint64_t seed)
{
    struct gm_check_state a = gm_check_state_make(right->model, seed),
                          b = gm_check_state_make(wrong->model, seed);
    gm_compile_conditionals(&a);
    gm_compile_conditionals(&b);
    struct gm_move move = gm_move_make(&a);
    struct gm_sweeper *sweeper = gm_sweeper_new(right->plan, a.machine);
    gm_sweeper_seed(sweeper, &seed);
    gm_machine_seed(b.machine, &seed);
    gm_sweeper_start(sweeper);
    bool differs = false;
    for (int state = 0; !differs && state < COMPARED_STATES; state++) {
        gm_sweeper_sweep(sweeper, 2);
        for (size_t c = 0; c < a.conditionals.count; c++) {
            struct gm_compiled_conditional *conditional = &a.conditionals.items[c];
            for (size_t p = 0; gm_set_has(right->schedule->never_drawn, conditional->array->id) &&
                               p < conditional->points;
                 p++) {
                gm_move_propose(&a, &move, (struct gm_site){conditional, p});
                gm_move_do(&a, &move);
            }
        }
        for (size_t v = 0; v < right->model->variables.count; v++)
            gm_machine_write(b.machine, wrong->model->variables.items[v].array, 0,
                             gm_machine_values(a.machine, right->model->variables.items[v].array));
        for (size_t c = 0; c < a.conditionals.count; c++) {
            const size_t point = gm_random_below(&a, a.conditionals.items[c].points);
            const struct gm_site in_a = {&a.conditionals.items[c], point},
                                 in_b = {&b.conditionals.items[c], point};
            differs |= differ_at((struct gm_check_state *[]){&a, &b},
                                 (struct gm_site[]){in_a, in_b}, &move) ||
                       differ_at((struct gm_check_state *[]){&b, &a},
                                 (struct gm_site[]){in_b, in_a}, &move);
        }
    }
    gm_machine_free(a.machine);
    gm_machine_free(b.machine);
    return differs;
}

/* Whether the first message stands at the conditional that the slip is in. */
static bool blames_slip(const struct trial *right, const struct mutant *mutant, const char *said)
{
    for (size_t c = 0; c < right->model->conditionals.count; c++) {
        const struct gm_span span = right->model->conditionals.items[c].span;
        if (span.begin <= mutant->span.begin && mutant->span.begin < span.end)
            return g_str_has_prefix(said, gm_format(right->arena, "%s:%zu:", span.source->name,
                                                    gm_span_position(span).line));
    }
    return false;
}

static struct catch_count judge(const struct trial *right, const struct mutant *mutant,
                                struct trial *wrong, uint64_t seed)
{
    if (!wrong->plan || !runs(wrong, seed))
        return (struct catch_count){0};
    if (!moves_a_density(right, wrong, seed))
        return (struct catch_count){.ran = 1, .harmless = 1};
    const bool quick = trial_check(wrong, seed, false) == GM_CHECK_FAILED;
    const bool thorough = trial_check(wrong, seed, true) != GM_CHECK_PASSED;
    return (struct catch_count){.ran = 1,
                                .quick = quick,
                                .misplaced = quick && !blames_slip(right, mutant, wrong->said),
                                .thorough = thorough,
                                .listed =
                                    strstr(wrong->said, "forbids what the joint allows") != NULL};
}

static void add_count(struct catch_count *total, struct catch_count count)
{
    total->ran += count.ran;
    total->harmless += count.harmless;
    total->quick += count.quick;
    total->thorough += count.thorough;
    total->misplaced += count.misplaced;
    total->listed += count.listed;
}

static void list(FILE *out, const struct mutant *mutant, struct catch_count count)
{
    const struct gm_span span = mutant->span;
    const struct gm_position at = gm_span_position(span);
    fprintf(out, "%s:%zu:%zu: '%.*s' to '%s': %s\n", span.source->name, at.line, at.column,
            (int)(span.end - span.begin), span.source->text + span.begin, mutant->instead,
            count.harmless    ? "moves no log density"
            : count.misplaced ? "blamed on another line"
            : count.thorough  ? "caught by --check only"
            : count.quick     ? "caught by the quick check only"
            : count.listed    ? "warned of by --check"
                              : "not caught");
}

struct survey survey_folder(const char *folder, size_t stride, uint64_t seed, FILE *out)
{
    struct survey survey = {0};
    g_autofree char *pattern = g_build_filename(folder, "*.gm", NULL);
    glob_t paths;
    glob(pattern, 0, NULL, &paths);
    for (size_t p = 0, number = 0; p < paths.gl_pathc; p++) {
        g_autofree char *text = NULL;
        g_file_get_contents(paths.gl_pathv[p], &text, NULL, NULL);
        struct trial *right = trial_new(paths.gl_pathv[p], text, NULL);
        struct mutants mutants = {0};
        if (right->plan && right->model->has_joint)
            mutants = mutants_of(right->arena, right->model);
        for (size_t m = 0; m < mutants.count; m++) {
            if (number++ % stride)
                continue;
            const struct mutant *mutant = &mutants.items[m];
            struct trial *wrong =
                trial_new(paths.gl_pathv[p], mutant_text(right->arena, mutant), NULL);
            const struct catch_count count = judge(right, mutant, wrong, gm_key(seed, number));
            add_count(&survey.by_slip[mutant->slip], count);
            add_count(&survey.all, count);
            if (out && count.ran && (count.misplaced || !(count.quick && count.thorough)))
                list(out, mutant, count);
            trial_free(wrong);
        }
        trial_free(right);
    }
    globfree(&paths);
    return survey;
}
