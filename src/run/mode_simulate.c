/* --simulate: draws the variables and the data from the joint, and writes them as a data file. */
#include "bugs/bugs.h"
#include "draws/decimal.h"
#include "model/draw_once.h"
#include "optimise/evaluate.h"
#include "report/write_json.h"
#include "run/truth.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* Keeps these draws apart from those of a fit with the same seed. */
#define SIMULATION_KEY UINT64_C(0x51371A7E)

struct writing {
    yajl_gen json;
    const struct gm_simulated *item;
    const struct gm_levels *levels; /* or NULL */
    const double *values;
    size_t element, rows[GM_MAX_RANK]; /* so far */
};

static void put_element(struct writing *w)
{
    const bool is_blank = w->item->is_blank && w->item->is_blank[w->element];
    const double value = w->values[w->element++];
    char text[GM_DECIMAL_ROOM];
    if (is_blank || isnan(value))
        yajl_gen_null(w->json);
    else if (w->levels && value >= 1 && value <= (double)w->levels->count)
        gm_json_text(w->json, w->levels->names[(size_t)value - 1]);
    else if (isinf(value))
        gm_json_text(w->json, value > 0 ? "Inf" : "-Inf");
    else
        yajl_gen_number(w->json, text, (size_t)(gm_put_double(text, value) - text));
}

static void put_row(struct writing *w, int dimension)
{
    const struct gm_array *array = w->item->array;
    if (dimension == (array->ragged ? array->ragged->rank : array->rank)) {
        put_element(w);
        return;
    }
    const size_t length = array->ragged
                              ? gm_row_length(array->ragged, dimension, w->rows[dimension]++)
                              : array->extent[dimension];
    yajl_gen_array_open(w->json);
    for (size_t i = 0; i < length; i++)
        put_row(w, dimension + 1);
    yajl_gen_array_close(w->json);
}

static const double *values_of(struct gm_machine *machine, const struct gm_array *array)
{
    struct gm_ir *ir = gm_machine_ir(machine);
    if (array->values || !array->size)
        return array->values;
    if (!array->body)
        return gm_machine_values(machine, array);
    const struct gm_loop loop = gm_loop_over(ir, array);
    const struct gm_expr *element = gm_load_at(ir, array, &loop);
    return gm_query_run(gm_query_new(machine, &(struct gm_loop){0},
                                     loop.count ? gm_row(ir, &loop, element) : element),
                        0);
}

static void write_all(const struct gm_run *run, struct gm_machine *machine)
{
    const struct gm_model *model = run->model;
    yajl_gen json = gm_json_writer(run->streams.results);
    yajl_gen_map_open(json);
    for (size_t i = 0; i < model->simulated.count; i++) {
        const struct gm_simulated *item = &model->simulated.items[i];
        struct writing w = {json, item, .values = values_of(machine, item->array)};
        for (size_t k = 0; k < model->levels.count; k++)
            if (!strcmp(model->levels.items[k]->column, item->array->name))
                w.levels = model->levels.items[k];
        /* In BUGS, whatever a data file names is observed. */
        const bool is_hidden = !item->is_data && gm_is_bugs(model->source);
        gm_json_text(json, gm_format(run->arena, "%s%s", is_hidden ? GM_TRUTH_PREFIX : "",
                                     item->array->name));
        put_row(&w, 0);
    }
    yajl_gen_map_close(json);
    yajl_gen_free(json);
    fputc('\n', run->streams.results);
}

bool gm_mode_simulate(struct gm_run *run)
{
    const struct gm_model *model = run->model;
    struct gm_steps steps = {0};
    for (size_t i = 0; i < model->starts.count; i++)
        GM_PUSH(run->arena, &steps, model->starts.items[i]);
    for (size_t i = 0; i < model->predictions.count; i++)
        GM_PUSH(run->arena, &steps, model->predictions.items[i]);
    struct gm_machine *machine =
        gm_draw_once(model, &steps, gm_key(run->settings.seed, SIMULATION_KEY), run->diag);
    if (!machine && !model->ir->has_refused)
        gm_help(run->diag, "a vague prior gives extreme values: hold its variable with --set");
    if (!machine)
        return false;
    write_all(run, machine);
    gm_machine_free(machine);
    return !model->ir->has_refused;
}
