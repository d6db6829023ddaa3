#include "derive/weights.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* A share of a conditional's mass that rounding or underflow may misplace. */
static const double NEGLIGIBLE_MASS = 1e-9;
/* Two paths agree if their log weights differ by less than this, relative to the terms' size. */
static const double PATH_TOLERANCE = 1e-6;

struct gm_weigher gm_weigher_of(struct gm_arena *arena, const struct gm_states *states)
{
    const size_t moves = states->count * states->digit_count;
    return (struct gm_weigher){.states = *states,
                               .log_density = GM_NEW(arena, double, moves),
                               .log_weight = GM_NEW(arena, double, states->count),
                               .queue = GM_NEW(arena, uint32_t, states->count),
                               .is_possible = GM_NEW(arena, bool, states->count),
                               .is_spread = GM_NEW(arena, bool, moves)};
}

static bool is_allowed_by_all(const struct gm_weigher *weigher, size_t state)
{
    const size_t digits = weigher->states.digit_count;
    for (size_t d = 0; d < digits; d++)
        if (!isfinite(weigher->log_density[state * digits + d]))
            return false;
    return true;
}

/* The states that differ from one only in digit `d`. */
struct line {
    size_t d, first, stride, count;
};

static double density_on(const struct gm_weigher *weigher, const struct line *line, size_t state)
{
    const double value = weigher->log_density[state * weigher->states.digit_count + line->d];
    return isfinite(value) ? value : -INFINITY;
}

/* Whether the conditional puts mass on a state that is not possible, or beyond the bounds. */
static struct gm_flaw check_mass(const struct gm_weigher *weigher, const struct line *line,
                                 size_t from)
{
    double highest = -INFINITY, total = 0;
    for (size_t i = 0; i < line->count; i++)
        highest = MAX(highest, density_on(weigher, line, line->first + i * line->stride));
    for (size_t i = 0; i < line->count; i++) {
        const size_t to = line->first + i * line->stride;
        const double share = exp(density_on(weigher, line, to) - highest);
        if (share > NEGLIGIBLE_MASS && !weigher->is_possible[to])
            return (struct gm_flaw){GM_LEAVES_STATES, from, to, line->d};
        total += share;
    }
    if (weigher->states.digits[line->d].is_normalised && highest + log(total) < -PATH_TOLERANCE)
        return (struct gm_flaw){GM_LEAVES_BOUNDS, from, from, line->d};
    return (struct gm_flaw){GM_NO_FLAW, 0, 0, 0};
}

/* Carries the weight of `from` to the states that differ from it only in digit `d`. */
static struct gm_flaw spread(const struct gm_weigher *weigher, size_t from, size_t d,
                             size_t *queued)
{
    const struct gm_digit *digit = &weigher->states.digits[d];
    const struct line line = {d, from - from / digit->stride % digit->base * digit->stride,
                              digit->stride, digit->base};
    const double own = density_on(weigher, &line, from), weight = weigher->log_weight[from];
    const struct gm_flaw flaw = check_mass(weigher, &line, from);
    for (size_t i = 0; flaw.kind == GM_NO_FLAW && i < line.count; i++) {
        const size_t to = line.first + i * line.stride;
        weigher->is_spread[to * weigher->states.digit_count + d] = true;
        if (!weigher->is_possible[to])
            continue;
        const double change = density_on(weigher, &line, to) - own;
        if (weigher->log_weight[to] == -INFINITY) {
            weigher->log_weight[to] = weight + change;
            weigher->queue[(*queued)++] = (uint32_t)to;
        } else if (fabs(weight + change - weigher->log_weight[to]) >
                   PATH_TOLERANCE * (1 + fabs(weight) + fabs(change))) {
            return (struct gm_flaw){GM_PATHS_DIFFER, to, from, d};
        }
    }
    return flaw;
}

struct gm_flaw gm_weigh(const struct gm_weigher *weigher)
{
    const struct gm_states *states = &weigher->states;
    memset(weigher->is_spread, 0, states->count * states->digit_count * sizeof(bool));
    size_t queued = 0;
    for (uint32_t s = 0; s < states->count; s++) {
        weigher->is_possible[s] = is_allowed_by_all(weigher, s);
        const bool is_first = queued == 0 && weigher->is_possible[s];
        weigher->log_weight[s] = is_first ? 0 : -INFINITY;
        if (is_first)
            weigher->queue[queued++] = s;
    }
    for (size_t next = 0; next < queued; next++) {
        const size_t from = weigher->queue[next];
        for (size_t d = 0; d < states->digit_count; d++) {
            if (weigher->is_spread[from * states->digit_count + d])
                continue;
            const struct gm_flaw flaw = spread(weigher, from, d, &queued);
            if (flaw.kind != GM_NO_FLAW)
                return flaw;
        }
    }
    for (size_t s = 0; s < states->count; s++)
        if (weigher->log_weight[s] == -INFINITY && weigher->is_possible[s])
            return (struct gm_flaw){GM_NOT_CONNECTED, s, weigher->queue[0], 0};
    return (struct gm_flaw){queued ? GM_NO_FLAW : GM_NO_STATE, 0, 0, 0};
}

static const char *state_text(struct gm_arena *arena, const struct gm_states *states,
                              const uint32_t *elements, size_t state)
{
    g_autoptr(GString) text = g_string_new("(");
    for (size_t d = 0; d < states->digit_count; d++)
        g_string_append_printf(text, "%s%s = %.0f", d ? ", " : "",
                               gm_element_name(arena, states->digits[d].array, elements[d]),
                               gm_digit_value(&states->digits[d], state));
    return gm_format(arena, "%s)", text->str);
}

const char *gm_flaw_text(struct gm_arena *arena, const struct gm_states *states,
                         const uint32_t *elements, struct gm_flaw flaw)
{
    const char *state = state_text(arena, states, elements, flaw.state);
    const char *other = state_text(arena, states, elements, flaw.other);
    const struct gm_array *array = states->digits[flaw.digit].array;
    const char *name = gm_element_name(arena, array, elements[flaw.digit]);
    switch (flaw.kind) {
    case GM_NOT_CONNECTED:
        return gm_format(arena,
                         "the conditionals do not say how %s weighs against %s: no moves of one "
                         "element at a time lead from one to the other",
                         other, state);
    case GM_LEAVES_STATES:
        return gm_format(arena,
                         "the conditional of %s moves from %s to %s, which another rules out", name,
                         state, other);
    case GM_LEAVES_BOUNDS:
        return gm_format(arena, "from %s, the conditional of %s may draw a value outside %.0f:%.0f",
                         state, name, array->lo, array->hi);
    case GM_PATHS_DIFFER:
        return gm_format(arena,
                         "these conditionals have no joint distribution: the move of %s from %s "
                         "gives %s another weight than other moves do",
                         name, other, state);
    default:
        return gm_format(
            arena, "there is no state that the conditionals of %s and the rest all allow", name);
    }
}
