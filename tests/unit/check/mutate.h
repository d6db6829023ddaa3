/* The slips of someone who types in a conditional. */
#ifndef GM_TESTS_CHECK_MUTATE_H
#define GM_TESTS_CHECK_MUTATE_H

#include "model/model.h"

enum slip { SLIP_CONSTANT, SLIP_SIGN, SLIP_INDEX, SLIP_DROPPED, SLIP_SPELLING, SLIPS };
extern const char *const slip_names[SLIPS];

struct mutant {
    enum slip slip;
    struct gm_span span; /* what is replaced */
    const char *instead;
};

struct mutants GM_LIST(struct mutant);

/* Every slip in the distribution of every conditional that is not a transition. */
struct mutants mutants_of(struct gm_arena *arena, const struct gm_model *model);

/* The whole text of the model with that slip. */
const char *mutant_text(struct gm_arena *arena, const struct mutant *mutant);

#endif
