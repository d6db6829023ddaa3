#include "exact/transition_matrix.h"

#include <math.h>
#include <string.h>

/* The joint states */

/* A set of elements, by position. Those with one value, and SIZE_MAX, are never added. */
struct digits {
    size_t count, position[GM_MAX_STATE_BITS];
};

/* How many values the element at this position has. */
static size_t radix_of(const struct gm_state_space *space, size_t position)
{
    return space->stride[position + 1] / space->stride[position];
}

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
        if (size > 1 << GM_MAX_STATE_BITS)
            return gm_reject(
                problem->diag, array->span, NULL,
                "with %s the model has more than the 2^%d joint states that --exact can serve",
                array->name, GM_MAX_STATE_BITS);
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
        set_digit(space, c, (uint32_t)state / (uint32_t)space->stride[c] % radix_of(space, c));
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

static bool has_digit(const struct digits *digits, size_t position)
{
    for (size_t i = 0; i < digits->count; i++)
        if (digits->position[i] == position)
            return true;
    return false;
}

static void add_digit(const struct gm_state_space *space, struct digits *digits, size_t position)
{
    if (position != SIZE_MAX && radix_of(space, position) > 1 && !has_digit(digits, position))
        digits->position[digits->count++] = position;
}

static size_t combinations(const struct gm_state_space *space, const struct digits *digits)
{
    size_t count = 1;
    for (size_t i = 0; i < digits->count; i++)
        count *= radix_of(space, digits->position[i]);
    return count;
}

/* Sets the elements to their combination `number`, and gives what they add to a state's number. */
static size_t set_digits(const struct gm_state_space *space, const struct digits *digits,
                         size_t number)
{
    size_t offset = 0;
    for (size_t i = 0; i < digits->count; i++) {
        const size_t radix = radix_of(space, digits->position[i]);
        set_digit(space, digits->position[i], number % radix);
        offset += number % radix * space->stride[digits->position[i]];
        number /= radix;
    }
    return offset;
}

/* A matrix is stored as one row of probabilities for each combination of the elements that the draw
 * reads. Each state is mapped to its row when the matrix is applied. */

static const double most_probabilities = 0x1p27;
/* A draw may lose this much probability to rounding. */
static const double slack = 1e-9;

/* A function of the state h * split + l, as `high[h] + low[l]`: two small tables for one large. */
struct projection {
    const uint32_t *high, *low;
};

struct entry {
    uint32_t offset; /* that the values drawn add to a state's number */
    double probability;
};

struct gm_transition_matrix {
    const struct gm_update *update;
    size_t split;
    struct projection row, rest; /* a state's row, and its number with the targets at their least */
    bool reads_target;
    const size_t *start; /* of each row's entries; a dead end has none */
    const struct entry *entries;
};

/* Some updates of a step that make one matrix at each point. */
struct draw {
    const struct gm_update *updates;
    size_t count;
    /* Either a row, with the log density of each value of the targets, or a scalar, with that of
     * the values that they now hold. */
    const struct gm_expr *log_density;
    struct gm_query *query;
    struct gm_lists *reads;  /* for each of the problem's variables */
    const double **elements; /* for each update */
    bool is_normalised;
};

/* For `count` states, `step` apart: their rows, and their numbers without the targets. */
static void project(const struct gm_state_space *space, const struct digits *reads,
                    const struct digits *targets, size_t count, size_t step, const uint32_t **rows,
                    const uint32_t **rests)
{
    uint32_t *row = GM_NEW(space->problem->scratch, uint32_t, count);
    uint32_t *rest = GM_NEW(space->problem->scratch, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        const size_t state = i * step;
        for (size_t d = reads->count; d-- > 0;) {
            const size_t position = reads->position[d], radix = radix_of(space, position);
            row[i] = (uint32_t)(row[i] * radix + state / space->stride[position] % radix);
        }
        rest[i] = (uint32_t)state;
        for (size_t d = 0; d < targets->count; d++) {
            const size_t position = targets->position[d], stride = space->stride[position];
            rest[i] -= (uint32_t)(state / stride % radix_of(space, position) * stride);
        }
    }
    *rows = row;
    *rests = rest;
}

static struct digits targets_at(const struct gm_state_space *space, const struct draw *draw,
                                size_t point)
{
    struct digits targets = {0};
    for (size_t u = 0; u < draw->count; u++) {
        const struct gm_place *target = &draw->updates[u].target;
        const size_t width = gm_loop_size(&target->slice);
        for (size_t i = 0; i < width; i++)
            add_digit(space, &targets,
                      gm_element_position(space->problem, target->array,
                                          (size_t)draw->elements[u][point * width + i]));
    }
    return targets;
}

static struct digits reads_at(const struct gm_state_space *space, const struct draw *draw,
                              size_t point, const struct digits *targets)
{
    const struct gm_problem *problem = space->problem;
    struct digits digits = {0};
    for (uint32_t v = 0; v < problem->variables.count; v++) {
        const struct gm_array *array = problem->ir->arrays.items[problem->variables.id[v]];
        if (!gm_set_has(draw->log_density->variables, array->id))
            continue;
        const struct gm_read_list reads = gm_reads_at(&draw->reads[v], array, point);
        for (size_t i = 0; i < reads.count; i++) {
            const size_t position =
                gm_element_position(problem, array, gm_read_at(reads, i).number);
            if (gm_is_row(draw->log_density) || !has_digit(targets, position))
                add_digit(space, &digits, position);
        }
    }
    return digits;
}

/* Turns log densities into probabilities. False if they are no distribution within the bounds. */
static bool normalise(double *weights, size_t count, bool is_normalised)
{
    double top = -INFINITY, total = 0;
    for (size_t i = 0; i < count; i++)
        top = fmax(top, weights[i]);
    for (size_t i = 0; i < count; i++)
        total += weights[i] = exp(weights[i] - top);
    for (size_t i = 0; i < count; i++)
        weights[i] /= total;
    return total >= 1 && (!is_normalised || fabs(top + log(total)) < slack);
}

static void fill_rows(struct gm_state_space *space, const struct draw *draw, size_t point,
                      const struct digits *reads, const struct digits *targets,
                      struct gm_transition_matrix *matrix)
{
    const size_t rows = combinations(space, reads), values = combinations(space, targets);
    size_t *start = GM_NEW(space->problem->scratch, size_t, rows + 1);
    uint32_t *offsets = GM_NEW(space->problem->scratch, uint32_t, values);
    for (size_t v = 0; v < values; v++)
        offsets[v] = (uint32_t)set_digits(space, targets, v);
    struct GM_LIST(struct entry) entries = {0};
    double *weights = space->scratch;
    for (size_t row = 0; row < rows; row++) {
        set_digits(space, reads, row);
        if (gm_is_row(draw->log_density))
            memcpy(weights, gm_query_run(draw->query, point), values * sizeof *weights);
        for (size_t v = 0; !gm_is_row(draw->log_density) && v < values; v++) {
            set_digits(space, targets, v);
            weights[v] = *gm_query_run(draw->query, point);
        }
        const bool is_valid = normalise(weights, values, draw->is_normalised);
        for (size_t v = 0; is_valid && v < values; v++)
            if (weights[v] > 0)
                GM_PUSH(space->problem->scratch, &entries, (struct entry){offsets[v], weights[v]});
        start[row + 1] = entries.count;
    }
    matrix->start = start;
    matrix->entries = entries.items;
}

/* NULL if it is too large. */
static const struct gm_transition_matrix *matrix_at(struct gm_state_space *space,
                                                    const struct draw *draw, size_t point)
{
    const struct digits targets = targets_at(space, draw, point);
    const struct digits reads = reads_at(space, draw, point, &targets);
    space->probabilities +=
        (double)combinations(space, &reads) * (double)combinations(space, &targets);
    if (space->probabilities > most_probabilities)
        return NULL;
    struct gm_transition_matrix *matrix =
        GM_NEW(space->problem->scratch, struct gm_transition_matrix, 1);
    matrix->update = draw->updates;
    for (size_t i = 0; i < targets.count; i++)
        matrix->reads_target |= has_digit(&reads, targets.position[i]);
    size_t split = 1, highs = 1;
    for (size_t c = 0; c < space->problem->elements.count; c++)
        *(split * split < space->size ? &split : &highs) *= radix_of(space, c);
    matrix->split = split;
    project(space, &reads, &targets, split, 1, &matrix->row.low, &matrix->rest.low);
    project(space, &reads, &targets, highs, split, &matrix->row.high, &matrix->rest.high);
    fill_rows(space, draw, point, &reads, &targets, matrix);
    return matrix;
}

/* The log density of each value of the target, its first element fastest. */
static const struct gm_expr *log_densities(struct gm_ir *ir, const struct gm_update *update)
{
    const struct gm_array *array = update->target.array;
    const struct gm_loop *slice = &update->target.slice;
    const double radix = array->hi - array->lo + 1;
    const size_t width = gm_loop_size(slice);
    const struct gm_loop values =
        gm_loop_of(gm_index_new(ir, "value", array->lo, array->lo + pow(radix, (double)width) - 1));
    const struct gm_expr *value = gm_index_value(ir, values.index[0]);
    if (slice->count) {
        double *powers = gm_arena_doubles(ir->arena, width);
        for (size_t i = 0; i < width; i++)
            powers[i] = pow(radix, (double)i);
        const struct gm_expr *position = gm_loop_position(ir, slice), *lo = gm_int(ir, array->lo);
        const struct gm_expr *power =
            gm_load(ir, gm_array_of_values(ir, powers, width, true), &position);
        const struct gm_expr *above =
            gm_unary(ir, GM_FLOOR, gm_div(ir, gm_sub(ir, value, lo), power));
        value = gm_row(ir, slice, gm_add(ir, gm_binary(ir, GM_MOD, above, gm_int(ir, radix)), lo));
    }
    const struct gm_law *law = gm_law_leave_out(ir, update->law, &update->left_out);
    return gm_row(ir, &values, gm_law_log_density(ir, law, value));
}

/* The draw that starts at update `first`: one written update, or all up to the last derived one.
 * No update among those reads what a later one draws, so their densities can all be taken at the
 * state after them. */
static struct draw draw_from(struct gm_ir *ir, const struct gm_updates *updates, size_t first,
                             const struct gm_expr *derived)
{
    struct draw draw = {&updates->items[first], 1, derived, .is_normalised = true};
    for (size_t u = first; !draw.updates->law && u < updates->count; u++)
        if (!updates->items[u].law)
            draw.count = u - first + 1;
    for (const struct gm_update *update = draw.updates; update < draw.updates + draw.count;
         update++) {
        if (!update->law)
            continue;
        draw.is_normalised &= gm_law_is_normalised(update->law);
        if (draw.count == 1) {
            draw.log_density = log_densities(ir, update);
            break;
        }
        const struct gm_law *law = gm_law_leave_out(ir, update->law, &update->left_out);
        draw.log_density = gm_add(ir, draw.log_density,
                                  gm_law_log_density(ir, law, gm_place_value(ir, &update->target)));
    }
    return draw;
}

static void prepare_draw(const struct gm_state_space *space, const struct gm_loop *loop,
                         struct draw *draw)
{
    const struct gm_problem *problem = space->problem;
    struct gm_ir *ir = problem->ir;
    draw->query = gm_query_new(problem->machine, loop, draw->log_density);
    draw->elements = GM_NEW(space->problem->scratch, const double *, draw->count);
    for (size_t u = 0; u < draw->count; u++)
        draw->elements[u] = gm_place_numbers(ir, &draw->updates[u].target, loop);
    draw->reads = GM_NEW(space->problem->scratch, struct gm_lists, problem->variables.count);
    const struct gm_exprs exprs = {&draw->log_density, 1, 1};
    for (uint32_t v = 0; v < problem->variables.count; v++)
        draw->reads[v] = gm_reads_of(ir, &exprs, loop, ir->arrays.items[problem->variables.id[v]],
                                     (size_t)1 << GM_MAX_STATE_BITS);
}

bool gm_add_matrices(struct gm_state_space *space, const struct gm_step *step,
                     const struct gm_expr *derived, struct gm_point_matrices *points)
{
    struct gm_arena *arena = space->problem->scratch;
    const size_t count = gm_loop_size(&step->loop), before = points->count;
    for (size_t point = 0; point < count; point++)
        GM_PUSH(arena, points, (struct gm_transition_matrices){0});
    for (size_t first = 0; count && first < step->updates.count;) {
        struct draw draw = draw_from(space->problem->ir, &step->updates, first, derived);
        prepare_draw(space, &step->loop, &draw);
        for (size_t point = 0; point < count; point++) {
            const struct gm_transition_matrix *matrix = matrix_at(space, &draw, point);
            if (!matrix)
                return gm_reject(
                    space->problem->diag, draw.updates->span, NULL,
                    "--exact would need more than 2^27 probabilities to describe the sweep");
            GM_PUSH(arena, &points->items[before + point], matrix);
        }
        first += draw.count;
    }
    return true;
}

void gm_apply_matrix(const struct gm_state_space *space, const struct gm_transition_matrix *matrix,
                     double *vector, struct gm_dead_end *dead_end)
{
    /* If the draw does not read its targets, first add up the states that differ only in those. */
    double *gathered = space->scratch;
    const size_t split = matrix->split, highs = space->size / split;
    if (matrix->reads_target) {
        memcpy(gathered, vector, space->size * sizeof *vector);
    } else {
        memset(gathered, 0, space->size * sizeof *vector);
        for (size_t h = 0; h < highs; h++)
            for (size_t l = 0; l < split; l++)
                gathered[matrix->rest.high[h] + matrix->rest.low[l]] += vector[h * split + l];
    }
    memset(vector, 0, space->size * sizeof *vector);
    for (size_t h = 0; h < highs; h++) {
        for (size_t l = 0; l < split; l++) {
            const double mass = gathered[h * split + l];
            if (mass == 0)
                continue;
            const size_t *start = &matrix->start[matrix->row.high[h] + matrix->row.low[l]];
            double *rest = &vector[matrix->rest.high[h] + matrix->rest.low[l]];
            for (size_t i = start[0]; i < start[1]; i++)
                rest[matrix->entries[i].offset] += mass * matrix->entries[i].probability;
            if (start[0] == start[1] && !dead_end->update)
                *dead_end = (struct gm_dead_end){matrix->update, h * split + l};
        }
    }
}
