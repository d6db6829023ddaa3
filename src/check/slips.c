#include "check/slips.h"

#include <string.h>

enum { CONFIRMATIONS = 6, MOST_LEAVES = 4 };

static const struct tweak {
    double factor, shift;
    const char *text;
} tweaks[] = {
    {2, 0, "twice as large"},    {0.5, 0, "half as large"}, {-1, 0, "of the opposite sign"},
    {1, 1, "larger by 1"},       {1, -1, "smaller by 1"},   {1, 0.5, "larger by 1/2"},
    {1, -0.5, "smaller by 1/2"},
};

struct search {
    struct gm_check_state *state;
    const struct gm_probe *probe;
    const struct gm_compiled_conditional *conditional;
    struct gm_move moves[2];
    struct gm_slip_repairs *repairs;
    int leaves;
};

/* A leaf of a law is one of its families, inside any branches, shifts and bounds. */
static const struct gm_law *with_leaf(struct gm_arena *arena, const struct gm_law *law,
                                      const struct gm_law *leaf, const struct gm_law *instead)
{
    if (!law || law == leaf)
        return law ? instead : NULL;
    struct gm_law *copy = GM_COPY(arena, struct gm_law, law, 1);
    copy->inner = with_leaf(arena, law->inner, leaf, instead);
    copy->other = with_leaf(arena, law->other, leaf, instead);
    return copy;
}

/* A copy of one of the probe's moves, in which the conditional is `mended`. */
static const struct gm_move *copy_move(struct search *search, int which,
                                       struct gm_compiled_conditional *mended)
{
    const struct gm_move *original = which ? search->probe->b : search->probe->a;
    if (!original)
        return NULL;
    struct gm_move *move = &search->moves[which];
    gm_move_stay(search->state, move, original->site);
    memcpy(move->to, original->to, original->site.conditional->width * sizeof(double));
    move->rest = original->rest;
    if (move->site.conditional == search->conditional)
        move->site.conditional = mended;
    return move;
}

static struct gm_compiled_conditional conditional_with(const struct search *search,
                                                       const struct gm_law *leaf,
                                                       const struct gm_law *instead)
{
    struct gm_compiled_conditional copy = *search->conditional;
    copy.law = with_leaf(search->state->arena, copy.law, leaf, instead);
    copy.draw = copy.weigh = copy.log_density = (struct gm_formula){0};
    return copy;
}

static bool mends(struct search *search, struct gm_compiled_conditional *mended)
{
    struct gm_check_state *state = search->state;
    struct gm_probe probe = *search->probe;
    probe.a = copy_move(search, 0, mended);
    probe.b = copy_move(search, 1, mended);
    if (gm_probe_run(state, &probe).outcome != GM_HOLDS)
        return false;
    /* Fresh moves must hold too. They cannot be drawn for a probe of one move by two conditionals,
     * nor for the move of a block. */
    if (probe.identity == GM_REDUCED || probe.a->rest || (probe.b && probe.b->rest))
        return true;
    for (int i = 0; i < CONFIRMATIONS; i++) {
        gm_move_propose(state, &search->moves[0], probe.a->site);
        if (probe.b)
            gm_move_propose(state, &search->moves[1], probe.b->site);
        if (gm_probe_run(state, &probe).outcome > GM_SKIPPED)
            return false;
    }
    return true;
}

/* The one parameter in which two spellings of a family differ, or -1. */
static int respelt_param(struct gm_spelling a, struct gm_spelling b)
{
    if (a.family->is_int != b.family->is_int || gm_param_count(a) != gm_param_count(b))
        return -1;
    int found = -1;
    for (int p = 0; p < gm_param_count(a); p++) {
        if (strcmp(a.params[p].name, b.params[p].name) == 0)
            continue;
        if (found >= 0 || a.params[p].rank != b.params[p].rank)
            return -1;
        found = p;
    }
    return found;
}

static const struct gm_expr *tweaked(struct gm_ir *ir, const struct gm_expr *e,
                                     const struct gm_array *factor, const struct gm_array *shift)
{
    if (e->op == GM_ROW)
        return gm_row(ir, e->loop, tweaked(ir, e->args[0], factor, shift));
    return gm_add(ir, gm_mul(ir, e, gm_load(ir, factor, NULL)), gm_load(ir, shift, NULL));
}

/* The factor and the shift are variables, so that one compiled law serves every tweak. With a
 * `prior`, the parameter is that plus `part`, and only the part is scaled. */
static void try_tweaks(struct search *search, const struct gm_law *leaf, int p,
                       const struct gm_expr *part, const struct gm_expr *prior)
{
    struct gm_check_state *state = search->state;
    const struct gm_param *param = &leaf->spelling.params[p];
    const struct gm_array *factor =
        gm_array_new(state->ir, GM_VARIABLE, "factor", param->is_int, 0, NULL);
    const struct gm_array *shift =
        gm_array_new(state->ir, GM_VARIABLE, "shift", param->is_int, 0, NULL);
    struct gm_law instead = *leaf;
    instead.params[p] = tweaked(state->ir, part, factor, shift);
    if (prior)
        instead.params[p] = gm_add(state->ir, prior, instead.params[p]);
    const char *what =
        prior
            ? gm_format(state->arena, "the term of '%s' that reads variables", param->name)
            : gm_format(state->arena, "'%s' of this %s", param->name, leaf->spelling.family->name);
    struct gm_compiled_conditional mended = conditional_with(search, leaf, &instead);
    for (const struct tweak *tweak = tweaks; tweak < tweaks + GM_COUNT(tweaks); tweak++) {
        const double sum = tweak->factor + tweak->shift;
        if ((param->is_int && sum != (int)sum) || (prior && tweak->shift != 0))
            continue;
        gm_element_set(state, (struct gm_state_element){factor, 0}, tweak->factor);
        gm_element_set(state, (struct gm_state_element){shift, 0}, tweak->shift);
        if (mends(search, &mended))
            GM_PUSH(
                state->arena, search->repairs,
                (struct gm_slip_repair){leaf->param_spans[p],
                                        gm_format(state->arena, "if %s is %s", what, tweak->text)});
    }
}

static void try_leaf(struct search *search, const struct gm_law *leaf)
{
    struct gm_arena *arena = search->state->arena;
    const struct gm_spelling spelling = leaf->spelling;
    const struct gm_spellings all = gm_spellings_of(spelling.family->name);
    for (int s = 0; s < all.count; s++) {
        const int p = respelt_param(spelling, all.items[s]);
        if (p < 0)
            continue;
        struct gm_law instead = *leaf;
        instead.spelling = all.items[s];
        struct gm_compiled_conditional mended = conditional_with(search, leaf, &instead);
        if (mends(search, &mended))
            GM_PUSH(arena, search->repairs,
                    (struct gm_slip_repair){leaf->param_spans[p],
                                            gm_format(arena, "with '%s =' in place of '%s ='",
                                                      all.items[s].params[p].name,
                                                      spelling.params[p].name)});
    }
    for (int p = 0; p < gm_param_count(spelling); p++) {
        const struct gm_expr *e = leaf->params[p];
        try_tweaks(search, leaf, p, e, NULL);
        for (int side = 0; e->op == GM_ADD && side < 2; side++)
            if (!e->args[side]->variables.count && e->args[1 - side]->variables.count)
                try_tweaks(search, leaf, p, e->args[1 - side], e->args[side]);
    }
}

static void try_leaves(struct search *search, const struct gm_law *law)
{
    if (!law || search->leaves == MOST_LEAVES)
        return;
    if (law->kind == GM_LAW_FAMILY) {
        search->leaves++;
        try_leaf(search, law);
    }
    try_leaves(search, law->inner);
    try_leaves(search, law->other);
}

void gm_find_slip_repairs(struct gm_check_state *state, const struct gm_probe *probe,
                          const struct gm_compiled_conditional *conditional,
                          struct gm_slip_repairs *repairs)
{
    struct search search = {
        state, probe, conditional, {gm_move_make(state), gm_move_make(state)}, .repairs = repairs};
    try_leaves(&search, conditional->law);
}
