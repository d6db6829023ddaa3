#include "run/until.h"

#include "draws/writer.h"
#include "run/resume.h"
#include "stats/warnings.h"

#include <glib.h>
#include <math.h>

/* The ESS has stopped growing if it has not doubled while the draws grew PATIENCE times. A slow
 * chain's stays flat at first, so that is not judged before FEWEST_TO_GIVE_UP draws. */
enum { FIRST_DRAWS = 100, PATIENCE = 32, FEWEST_TO_GIVE_UP = 100000 };

/* A round that starts far from the goal aims at this share of it, so as not to overshoot. */
static const double first_aim = 0.7;

/* Takes the draws of one round, and shows them as a share of those that seem to be needed. */
struct round {
    struct gm_listener base;
    const struct gm_run *run;
    struct gm_draws *store;
    double share;
};

static bool is_ending(struct gm_listener *self)
{
    return gm_run_stops_to_save(((struct round *)self)->run);
}

static bool take(struct gm_listener *self, struct gm_block block)
{
    gm_draws_add(((struct round *)self)->store, block);
    return !is_ending(self);
}

static bool pulse(struct gm_listener *self, double done)
{
    const struct round *round = (struct round *)self;
    /* A share of 1 would say that the last round has ended. */
    gm_run_advance(round->run, done * fmin(round->share, 0.99));
    return !is_ending(self);
}

/* How far the worst element has come; 1 is far enough. Each figure grows as the draws do. */
struct progress {
    double share;
    struct gm_element element;
    struct gm_element_summary estimate;
};

static struct progress progress_of(const struct gm_summary *summary, double wanted)
{
    struct progress worst = {.share = INFINITY};
    for (size_t i = 0; i < summary->count; i++) {
        const struct gm_element_summary *estimate = &summary->estimates[i];
        double share = gm_lesser_ess(estimate) / wanted;
        if (estimate->rhat > GM_RHAT_LIMIT)
            share = fmin(share, (GM_RHAT_LIMIT - 1) / (estimate->rhat - 1));
        if (estimate->is_stuck || (isnan(estimate->ess_bulk) && estimate->sd > 0))
            share = 0;
        if (share < worst.share)
            worst = (struct progress){share, summary->elements[i], *estimate};
    }
    return worst;
}

static enum gm_outcome draw_round(struct gm_sampler *sampler, const struct gm_run *run,
                                  double needed, struct progress *progress)
{
    /* Threads may outlast an interrupted call. */
    struct round *round = GM_NEW(run->arena, struct round, 1);
    *round =
        (struct round){{take, pulse, GM_KEEPING_COST, run->supervisor ? is_ending : NULL, true},
                       run,
                       gm_draws_new(&sampler->layout, GM_STORE_NUMBERS, run->diag),
                       (double)sampler->layout.draws / needed};
    if (!round->store)
        return GM_FAILED;
    const enum gm_outcome outcome = gm_sampler_feed(sampler, run, &round->base, NULL, run->diag);
    if (outcome == GM_WHOLE) {
        struct gm_arena *arena = gm_arena_new();
        *progress = progress_of(
            gm_summarise(round->store, (struct gm_percents){0}, run->settings.threads, arena),
            (double)run->settings.until_ess);
        gm_arena_free(arena);
    }
    gm_draws_free(round->store);
    return gm_checkpoint_renew(sampler->sampling.checkpoint) ? outcome : GM_FAILED;
}

/* An estimate from few effective draws is rough, so a long way is not gone at once. */
static double growth_for(double share)
{
    return share <= 0 ? 2 : share < 0.5 ? fmin(first_aim / share, 4) : fmax(1.02 / share, 1.05);
}

static void set_draws(struct gm_sampler *sampler, size_t draws)
{
    sampler->sampling.draws = sampler->layout.draws = sampler->provenance.draws = draws;
}

static const char *shortfall_text(struct gm_arena *arena, const struct progress *progress,
                                  const char *why)
{
    if (progress->estimate.is_stuck)
        return gm_format(arena, "%s, and a chain is stuck at one value of %s", why,
                         progress->element.name);
    return gm_format(arena, "%s, and %s has an ESS of %.0f and an R-hat of %.4g", why,
                     progress->element.name, floor(gm_lesser_ess(&progress->estimate)),
                     progress->estimate.rhat);
}

/* The files of draws are opened after the rounds, which is too late to learn that one cannot be. */
static bool can_write(const struct gm_run *run, const char *path)
{
    FILE *standard_output = run->streams.standard_output;
    if (!path || !gm_file_names_for(run->arena, path, standard_output).target)
        return true;
    struct gm_file *file = gm_file_create(run->arena, path, standard_output, run->diag);
    if (file)
        gm_files_end(&file, 1, GM_FAILED, run->diag);
    return file != NULL;
}

enum gm_outcome gm_draw_until_enough(struct gm_sampler *sampler, struct gm_run *run,
                                     const char **shortfall)
{
    const struct gm_settings *settings = &run->settings;
    if (!can_write(run, settings->output) ||
        (settings->coda && !can_write(run, gm_coda_index_path(run->arena, settings->coda))))
        return GM_FAILED;
    const double most = (double)settings->draws;
    double draws =
        fmax(FIRST_DRAWS, ceil(first_aim * (double)settings->until_ess / (double)settings->chains));
    double needed = 4 * draws, best_share = 0, best_draws = draws;
    enum gm_outcome outcome = GM_WHOLE;

    gm_run_enter(run, GM_STAGE_DRAWING);
    while (!*shortfall) {
        struct progress progress = {0};
        draws = fmin(draws, most);
        set_draws(sampler, (size_t)draws);
        outcome = draw_round(sampler, run, fmin(needed, most), &progress);
        if (outcome != GM_WHOLE || progress.share >= 1)
            break;

        if (progress.share > 2 * best_share) {
            best_share = progress.share;
            best_draws = draws;
        }
        if (draws >= most)
            *shortfall = shortfall_text(run->arena, &progress, "--draws allows no more");
        else if (draws >= FEWEST_TO_GIVE_UP && draws >= PATIENCE * best_draws)
            *shortfall = shortfall_text(run->arena, &progress, "the ESS has stopped growing");
        needed = draws / fmax(progress.share, 1e-3);
        draws = ceil(draws * growth_for(progress.share));
    }
    gm_run_advance(run, 1);
    sampler->is_drawn = true;
    return outcome;
}
