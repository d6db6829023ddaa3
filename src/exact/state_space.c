#include "exact/state_space.h"

bool gm_space_measure(const struct gm_problem *problem, struct gm_state_space *space)
{
    size_t *stride = GM_NEW(problem->scratch, size_t, problem->elements.count + 1);
    double size = 1;
    stride[0] = 1;
    for (size_t c = 0; c < problem->elements.count; c++) {
        const struct gm_array *array = problem->elements.items[c].array;
        if (!gm_is_bounded_int(array)) {
            gm_error(problem->diag, array->span, "--exact needs bounds on %s", array->name);
            gm_help(problem->diag, "declare them, as in 'var int %s in 0:10'", array->name);
            return false;
        }
        size *= array->hi - array->lo + 1;
        if (size > 1 << GM_MAX_STATE_BITS) {
            gm_error(problem->diag, array->span,
                     "with %s the model has more than the 2^%d joint states that --exact can serve",
                     array->name, GM_MAX_STATE_BITS);
            return false;
        }
        stride[c + 1] = (size_t)size;
    }
    *space = (struct gm_state_space){problem, (size_t)size, stride,
                                     .scratch = GM_NEW(problem->scratch, double, (size_t)size)};
    return true;
}

static void set_digit(const struct gm_state_space *space, size_t position, size_t digit)
{
    const struct gm_state_element element = space->problem->elements.items[position];
    gm_machine_set(space->problem->machine, element.array, 0, element.number,
                   element.array->lo + (double)digit);
}

void gm_space_enter(const struct gm_state_space *space, size_t state)
{
    for (size_t c = 0; c < space->problem->elements.count; c++)
        set_digit(space, c, (uint32_t)state / (uint32_t)space->stride[c] % gm_radix(space, c));
}

size_t gm_space_present(const struct gm_state_space *space)
{
    size_t state = 0;
    for (size_t c = 0; c < space->problem->elements.count; c++) {
        const struct gm_state_element element = space->problem->elements.items[c];
        const double value =
            gm_machine_get(space->problem->machine, element.array, 0, element.number);
        state += (size_t)(value - element.array->lo) * space->stride[c];
    }
    return state;
}

bool gm_has_digit(const struct gm_digits *digits, size_t position)
{
    for (size_t i = 0; i < digits->count; i++)
        if (digits->position[i] == position)
            return true;
    return false;
}

void gm_add_digit(const struct gm_state_space *space, struct gm_digits *digits, size_t position)
{
    if (position != SIZE_MAX && gm_radix(space, position) > 1 && !gm_has_digit(digits, position))
        digits->position[digits->count++] = position;
}

size_t gm_combinations(const struct gm_state_space *space, const struct gm_digits *digits)
{
    size_t count = 1;
    for (size_t i = 0; i < digits->count; i++)
        count *= gm_radix(space, digits->position[i]);
    return count;
}

size_t gm_set_digits(const struct gm_state_space *space, const struct gm_digits *digits,
                     size_t number)
{
    size_t offset = 0;
    for (size_t i = 0; i < digits->count; i++) {
        const size_t radix = gm_radix(space, digits->position[i]);
        set_digit(space, digits->position[i], number % radix);
        offset += number % radix * space->stride[digits->position[i]];
        number /= radix;
    }
    return offset;
}
