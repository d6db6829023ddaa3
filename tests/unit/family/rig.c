#include "rig.h"

#include "optimise/evaluate.h"
#include "optimise/plan.h"

#include <math.h>
#include <string.h>

struct rig rig_new(void)
{
    return (struct rig){.ir = gm_ir_new(gm_arena_new())};
}

void rig_free(struct rig *rig)
{
    gm_arena_free(rig->ir->arena);
}

static void add_step(struct gm_ir *ir, struct gm_steps *steps, struct gm_loop loop,
                     struct gm_update update)
{
    struct gm_step step = {.loop = loop};
    GM_PUSH(ir->arena, &step.updates, update);
    GM_PUSH(ir->arena, steps, step);
}

const struct gm_expr *hidden(struct rig *rig, double value, bool is_int)
{
    struct gm_ir *ir = rig->ir;
    struct gm_array *variable = gm_array_new(ir, GM_VARIABLE, "hidden", is_int, 0, NULL);
    variable->has_nan = !isfinite(value);
    add_step(ir, &rig->starts, (struct gm_loop){0},
             (struct gm_update){.target = {.array = variable},
                                .value = (is_int ? gm_int : gm_real)(ir, value)});
    return gm_load(ir, variable, NULL);
}

const struct gm_expr *table_of(struct rig *rig, int rank, size_t n, const double *values)
{
    struct gm_ir *ir = rig->ir;
    struct gm_array *array = gm_array_new(ir, GM_DATA, "values", false, rank, (size_t[]){n, n});
    gm_array_set_values(array, memcpy(gm_arena_doubles(ir->arena, array->size), values,
                                      array->size * sizeof *values));
    const struct gm_loop loop = gm_loop_over(ir, array);
    return gm_row(ir, &loop, gm_load_at(ir, array, &loop));
}

static struct gm_law *keep(struct rig *rig, struct gm_law law)
{
    if (law.inner) {
        law.is_int = law.inner->is_int;
        law.rank = law.inner->rank;
        law.dimension = law.inner->dimension;
    }
    return GM_COPY(rig->ir->arena, struct gm_law, &law, 1);
}

struct gm_law *family_law(struct rig *rig, const char *text, size_t dimension,
                          const struct gm_expr *first, const struct gm_expr *second)
{
    const struct gm_spelling spelling = spelt(text);
    return keep(rig, (struct gm_law){.kind = GM_LAW_FAMILY,
                                     .is_int = spelling.family->is_int,
                                     .rank = spelling.family->rank,
                                     .dimension = dimension,
                                     .spelling = spelling,
                                     .params = {first, second}});
}

static const struct gm_expr *number(struct rig *rig, double value, bool is_int, bool is_hidden)
{
    return is_hidden ? hidden(rig, value, is_int) : (is_int ? gm_int : gm_real)(rig->ir, value);
}

static const struct gm_law *bounded(struct rig *rig, const struct gm_law *inner,
                                    struct gm_range range, bool is_hidden)
{
    return keep(rig, (struct gm_law){.kind = GM_LAW_TRUNCATED,
                                     .inner = inner,
                                     .lo = number(rig, range.lo, false, is_hidden),
                                     .hi = number(rig, range.hi, false, is_hidden)});
}

const struct gm_law *example_law(struct rig *rig, const struct example *example, bool is_hidden)
{
    struct gm_law *law = family_law(rig, example->spelling, 0, NULL, NULL);
    for (int i = 0; i < gm_param_count(law->spelling); i++)
        law->params[i] = number(rig, example->params[i], law->spelling.params[i].is_int, is_hidden);
    return is_truncated(example) ? bounded(rig, law, example->within, is_hidden) : law;
}

const struct gm_law *truncated_law(struct rig *rig, const struct gm_law *inner, double lo,
                                   double hi)
{
    return bounded(rig, inner, (struct gm_range){lo, hi}, false);
}

const struct gm_law *affine_law(struct rig *rig, const struct gm_expr *shift,
                                const struct gm_expr *scale, const struct gm_law *inner)
{
    return keep(rig, (struct gm_law){
                         .kind = GM_LAW_AFFINE, .shift = shift, .scale = scale, .inner = inner});
}

const struct gm_law *choice_law(struct rig *rig, const struct gm_expr *condition,
                                const struct gm_law *inner, const struct gm_law *other)
{
    return keep(rig,
                (struct gm_law){
                    .kind = GM_LAW_CHOICE, .condition = condition, .inner = inner, .other = other});
}

static struct gm_code *compile(struct gm_machine *machine, const struct gm_steps *steps,
                               enum gm_plan_mode mode)
{
    return gm_compile(machine, &gm_plan_new(gm_machine_ir(machine), steps, mode)->all,
                      GM_CHAIN_NOISE);
}

static struct gm_machine *start(struct rig *rig, size_t lanes)
{
    struct gm_machine *machine = gm_machine_new(rig->ir, lanes, 1);
    gm_machine_seed(machine, (uint64_t[]){1, 2, 3, 4, 5, 6, 7, 8});
    ck_assert_ptr_null(gm_run(compile(machine, &rig->starts, GM_PLAN_ONCE), 1));
    return machine;
}

double *draw_on_machine(struct rig *rig, const struct gm_law *law, size_t count, size_t width)
{
    struct gm_ir *ir = rig->ir;
    const struct gm_array *drawn =
        gm_array_new(ir, GM_VARIABLE, "drawn", law->is_int, 1 + law->rank,
                     (size_t[]){width, law->dimension, law->dimension});
    struct gm_place target = gm_place_whole(ir, drawn);
    const struct gm_loop loop = gm_loop_of(target.slice.index[0]);
    target.slice = (struct gm_loop){law->rank, {target.slice.index[1], target.slice.index[2]}};
    struct gm_steps steps = {0};
    add_step(ir, &steps, loop, gm_law_update(ir, law, &loop, &target));

    const size_t lanes = gm_machine_max_lanes(), size = drawn->size / width;
    struct gm_machine *machine = start(rig, lanes);
    struct gm_code *code = compile(machine, &steps, GM_PLAN_SWEEP);
    double *draws = gm_arena_doubles(ir->arena, (count + lanes * width) * size);
    for (size_t done = 0; draws && done < count; done += lanes * width) {
        for (size_t lane = 0; draws && lane < lanes; lane++)
            if (lane == 0 && gm_run(code, 1))
                draws = NULL;
            else
                gm_machine_read(machine, drawn, lane, draws + (done + lane * width) * size);
    }
    gm_machine_free(machine);
    return draws;
}

const double *evaluate(struct rig *rig, const struct gm_expr *e)
{
    struct gm_machine *machine = start(rig, 1);
    const double *values = gm_query_run(gm_query_new(machine, &(struct gm_loop){0}, e), 0);
    values = GM_COPY(rig->ir->arena, double, values, gm_is_row(e) ? e->size : 1);
    gm_machine_free(machine);
    return values;
}
