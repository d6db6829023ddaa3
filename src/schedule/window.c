#include "schedule/window.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* The magnitudes at which a real is tried, beside its start. */
static const double sizes[] = {0.021, 0.083, 0.31, 0.62, 0.93, 3.1, 31};

enum {
    FEW_TRIALS = 2 * GM_COUNT(sizes) + 1,
    NARROW_INT = 64,
    MANY_TRIALS = 201, /* of an int that seems frozen */
    WALK_STEPS = 4000,
    STAIRS = 16,
    QUERY_OVERHEAD = 100
};

/* How many values are tried: all those of a narrow int, and else a few. */
static size_t trial_count(const struct gm_array *variable)
{
    const double count = variable->hi - variable->lo + 1;
    return variable->is_int && count <= NARROW_INT ? (size_t)count : FEW_TRIALS;
}

double gm_window_states(const struct gm_state_window *window)
{
    double states = 1;
    for (size_t a = 0; a < window->axes.count; a++)
        states *= (double)trial_count(window->axes.items[a].element.array);
    return states;
}

/* An int's `count` values lie around its start. */
static double trial_value(const struct gm_window_axis *axis, size_t count, size_t number)
{
    const struct gm_array *array = axis->element.array;
    if (!array->is_int)
        return number ? sizes[(number - 1) / 2] * (number % 2 ? 1 : -1) : axis->start;
    const double first =
        fmin(axis->start - floor((double)count / 2), array->hi - (double)count + 1);
    return fmax(array->lo, first) + (double)number;
}

static void put(struct gm_state_window *window, size_t a, double value)
{
    const struct gm_state_element element = window->axes.items[a].element;
    gm_machine_set(window->machine, element.array, 0, element.number, value);
}

static void go_to_start(struct gm_state_window *window)
{
    for (size_t a = 0; a < window->axes.count; a++)
        put(window, a, window->axes.items[a].start);
}

static bool is_allowed_now(struct gm_state_window *window)
{
    for (size_t c = 0; c < window->constraints.count; c++) {
        const struct gm_constraint *own = &window->constraints.items[c];
        *window->work_left -= QUERY_OVERHEAD + gm_query_cost(own->query);
        if (!(*gm_query_run(own->query, own->point) > -INFINITY))
            return false;
    }
    return true;
}

static bool is_allowed(struct gm_state_window *window, const double *values)
{
    for (size_t a = 0; a < window->axes.count; a++)
        put(window, a, values[a]);
    return is_allowed_now(window);
}

/* A state is a number with a digit for each axis, the first lowest. */
static double *values_of(const struct gm_state_window *window, size_t state, double *values)
{
    for (size_t a = 0; a < window->axes.count; a++) {
        const size_t count = trial_count(window->axes.items[a].element.array);
        values[a] = trial_value(&window->axes.items[a], count, state % count);
        state /= count;
    }
    return values;
}

bool gm_window_is_constrained(struct gm_state_window *window)
{
    const double states = gm_window_states(window);
    double *values = GM_NEW(window->arena, double, window->axes.count);
    bool is_constrained = states > GM_MOST_WINDOW_STATES;
    for (size_t s = 0; !is_constrained && (double)s < states; s++)
        is_constrained = !is_allowed(window, values_of(window, s, values));
    go_to_start(window);
    return is_constrained;
}

/* A frozen start: no one int can change, but two can together */

/* Whether `changes` ints, from axis `first` on, can all leave their starts. If so, `values` has
 * where they went. */
static bool can_change(struct gm_state_window *window, size_t first, int changes, double *values)
{
    if (changes == 0)
        return is_allowed_now(window);
    bool can = false;
    for (size_t a = first; !can && a < window->axes.count; a++) {
        const struct gm_window_axis *axis = &window->axes.items[a];
        const size_t count =
            (size_t)fmin(axis->element.array->hi - axis->element.array->lo + 1, MANY_TRIALS);
        for (size_t i = 0; !can && *window->work_left > 0 && i < count; i++) {
            values[a] = trial_value(axis, count, i);
            put(window, a, values[a]);
            can = values[a] != axis->start && can_change(window, a + 1, changes - 1, values);
        }
        put(window, a, axis->start);
        values[a] = can ? values[a] : axis->start;
    }
    return can;
}

static bool is_frozen(struct gm_state_window *window, double *one, double *other)
{
    for (size_t a = 0; a < window->axes.count; a++) {
        const struct gm_window_axis *axis = &window->axes.items[a];
        if (!axis->element.array->is_int || axis->block)
            return false;
        one[a] = other[a] = axis->start;
    }
    return !can_change(window, 0, 1, other) && can_change(window, 0, 2, other);
}

/* All the states, joined into islands */

static const uint32_t ruled_out = UINT32_MAX;

static uint32_t island_of(uint32_t *parents, uint32_t state)
{
    while (parents[state] != state)
        state = parents[state] = parents[parents[state]];
    return state;
}

/* The state with a digit of 0 for each axis that is drawn with axis `moved`. */
static uint32_t held_part(const struct gm_state_window *window, size_t moved, uint32_t state)
{
    const size_t block = window->axes.items[moved].block;
    uint32_t held = state, stride = 1;
    for (size_t a = 0; a < window->axes.count; a++) {
        const uint32_t count = (uint32_t)trial_count(window->axes.items[a].element.array);
        if (a == moved || (block && window->axes.items[a].block == block))
            held -= state / stride % count * stride;
        stride *= count;
    }
    return held;
}

static void join_by_draws(const struct gm_state_window *window, uint32_t *parents, uint32_t states)
{
    uint32_t *first = GM_NEW(window->arena, uint32_t, states);
    for (size_t a = 0; a < window->axes.count; a++) {
        memset(first, 0xFF, states * sizeof *first);
        for (uint32_t s = 0; s < states; s++) {
            if (parents[s] == ruled_out)
                continue;
            uint32_t *own = &first[held_part(window, a, s)];
            *own = *own == ruled_out ? s : *own;
            parents[island_of(parents, s)] = island_of(parents, *own);
        }
    }
}

/* The grid cuts a thin region of reals into specks, which show nothing. */
static bool is_speck(const struct gm_state_window *window, uint32_t *parents, uint32_t states,
                     uint32_t island)
{
    for (uint32_t a = 0, stride = 1; a < window->axes.count; a++) {
        const struct gm_array *array = window->axes.items[a].element.array;
        const uint32_t count = (uint32_t)trial_count(array);
        bool is_wide = array->is_int;
        for (uint32_t s = 0; !is_wide && s < states; s++)
            is_wide = parents[s] != ruled_out && island_of(parents, s) == island &&
                      s / stride % count != island / stride % count;
        if (!is_wide)
            return true;
        stride *= count;
    }
    return false;
}

/* Whether the ints agree, and stairs of single moves lead the reals straight from the machine's
 * state, which is `from`. */
static bool is_in_sight(struct gm_state_window *window, const double *from, const double *to)
{
    for (size_t a = 0; a < window->axes.count; a++)
        if (window->axes.items[a].element.array->is_int && from[a] != to[a])
            return false;
    for (int i = 1; i <= STAIRS; i++)
        for (size_t a = 0; a < window->axes.count; a++) {
            put(window, a, from[a] + (to[a] - from[a]) * i / STAIRS);
            if (!is_allowed_now(window))
                return false;
        }
    return true;
}

/* A random walk of single moves, which may find a way between the values of the grid. */
static bool can_walk(struct gm_state_window *window, const double *from, const double *to)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double *at = GM_COPY(window->arena, double, from, window->axes.count);
    for (size_t step = 0; step < WALK_STEPS; step++) {
        const size_t a = step % window->axes.count;
        const struct gm_array *array = window->axes.items[a].element.array;
        const double old = at[a], reach = exp(g_rand_double_range(random, -4, 2));
        at[a] += (array->is_int ? 1 + reach : reach) * g_rand_double_range(random, -1, 1);
        at[a] = g_rand_int_range(random, 0, 8) ? at[a] : to[a];
        at[a] = array->is_int ? CLAMP(round(at[a]), array->lo, array->hi) : at[a];
        if (!is_allowed(window, at))
            at[a] = old;
        else if (is_in_sight(window, at, to))
            return true;
    }
    return false;
}

static bool has_islands(struct gm_state_window *window, uint32_t states, double *one, double *other)
{
    uint32_t *parents = GM_NEW(window->arena, uint32_t, states);
    for (uint32_t s = 0; s < states; s++) {
        if (*window->work_left <= 0)
            return false;
        parents[s] = is_allowed(window, values_of(window, s, one)) ? s : ruled_out;
    }
    join_by_draws(window, parents, states);
    bool has_one = false;
    for (uint32_t s = 0; *window->work_left > 0 && s < states; s++) {
        if (parents[s] != s || is_speck(window, parents, states, s))
            continue;
        values_of(window, s, has_one ? other : one);
        if (has_one && !can_walk(window, one, other))
            return true;
        has_one = true;
    }
    return false;
}

bool gm_window_find_islands(struct gm_state_window *window, double *one, double *other)
{
    const double states = gm_window_states(window);
    const bool is_found =
        is_frozen(window, one, other) ||
        (states <= GM_MOST_WINDOW_STATES && has_islands(window, (uint32_t)states, one, other));
    go_to_start(window);
    return is_found;
}
