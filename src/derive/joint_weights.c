#include "derive/joint_weights.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* A share of a conditional's mass that rounding or underflow may misplace. */
static const double NEGLIGIBLE_MASS = 1e-9;
/* Two paths agree if their log weights differ by less than this, relative to the terms' size. */
static const double PATH_TOLERANCE = 1e-6;

/* Frees the last message, and so comes first in the making of each. */
static void begin_message(struct gm_weigher *weigher)
{
    gm_arena_free(weigher->message);
    weigher->message = gm_arena_new();
}

static const char *digit_name(const struct gm_weigher *weigher, size_t d)
{
    return gm_element_name(weigher->message, weigher->states.digits[d].array, weigher->elements[d]);
}

static const char *state_text(const struct gm_weigher *weigher, size_t state)
{
    g_autoptr(GString) text = g_string_new("(");
    for (size_t d = 0; d < weigher->states.digit_count; d++)
        g_string_append_printf(text, "%s%s = %.0f", d ? ", " : "", digit_name(weigher, d),
                               gm_digit_value(&weigher->states.digits[d], state));
    return gm_format(weigher->message, "%s)", text->str);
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

/* A fault if the conditional puts mass on a state that is not possible, or beyond the bounds. */
static const char *check_mass(struct gm_weigher *weigher, const struct line *line, size_t from)
{
    double highest = -INFINITY, total = 0;
    for (size_t i = 0; i < line->count; i++)
        highest = MAX(highest, density_on(weigher, line, line->first + i * line->stride));
    for (size_t i = 0; i < line->count; i++) {
        const size_t to = line->first + i * line->stride;
        const double share = exp(density_on(weigher, line, to) - highest);
        if (share > NEGLIGIBLE_MASS && !weigher->is_possible[to]) {
            begin_message(weigher);
            return gm_format(weigher->message,
                             "the conditional of %s moves from %s to %s, which another rules out",
                             digit_name(weigher, line->d), state_text(weigher, from),
                             state_text(weigher, to));
        }
        total += share;
    }
    const struct gm_slot_digit *digit = &weigher->states.digits[line->d];
    if (!(digit->is_normalised && highest + log(total) < -PATH_TOLERANCE))
        return NULL;
    begin_message(weigher);
    return gm_format(weigher->message,
                     "from %s, the conditional of %s may draw a value outside %.0f:%.0f",
                     state_text(weigher, from), digit_name(weigher, line->d), digit->array->lo,
                     digit->array->hi);
}

/* Carries the weight of `from` to the states that differ from it only in digit `d`. */
static const char *spread(struct gm_weigher *weigher, size_t from, size_t d, size_t *queued)
{
    const struct gm_slot_digit *digit = &weigher->states.digits[d];
    const struct line line = {d, from - from / digit->stride % digit->base * digit->stride,
                              digit->stride, digit->base};
    const double own = density_on(weigher, &line, from), weight = weigher->log_weight[from];
    const char *fault = check_mass(weigher, &line, from);
    for (size_t i = 0; !fault && i < line.count; i++) {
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
            begin_message(weigher);
            return gm_format(
                weigher->message,
                "these conditionals have no joint distribution: the move of %s from %s "
                "gives %s another weight than other moves do",
                digit_name(weigher, d), state_text(weigher, from), state_text(weigher, to));
        }
    }
    return fault;
}

const char *gm_weigh_states(struct gm_weigher *weigher)
{
    const struct gm_joint_states *states = &weigher->states;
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
            const char *fault = spread(weigher, from, d, &queued);
            if (fault)
                return fault;
        }
    }
    for (size_t s = 0; s < states->count; s++) {
        if (weigher->log_weight[s] == -INFINITY && weigher->is_possible[s]) {
            begin_message(weigher);
            return gm_format(weigher->message,
                             "the conditionals do not say how %s weighs against %s: no moves of "
                             "one element at a time lead from one to the other",
                             state_text(weigher, weigher->queue[0]), state_text(weigher, s));
        }
    }
    if (queued)
        return NULL;
    begin_message(weigher);
    return gm_format(weigher->message,
                     "there is no state that the conditionals of %s and the rest all allow",
                     digit_name(weigher, 0));
}
