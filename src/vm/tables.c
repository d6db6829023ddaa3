#include "vm/tables.h"

#include "ir/rewrite.h"
#include "vm/compile.h"
#include "vm/cost.h"

#include <math.h>
#include <string.h>

struct gm_tables {
    struct gm_map loads;                  /* for an expression, one that loads its table */
    struct GM_LIST(const int32_t *) ints; /* by the id of a table */
};

static struct gm_tables *tables_of(struct gm_ir *ir)
{
    if (!ir->tables)
        ir->tables = GM_NEW(ir->arena, struct gm_tables, 1);
    return ir->tables;
}

/* The cost is known only once the optimiser has done what it can, and no pass can fail. Later
 * messages would be about the values that stand in for the table, so they are silenced. */
static bool is_refused(struct gm_ir *ir, const struct gm_expr *e)
{
    const double cost = gm_cost_alone((struct gm_costing){.ir = ir}, e);
    if (cost <= GM_MAX_TABLE_COST)
        return false;
    gm_reject(ir->diag, ir->statement,
              "name an inner sum with `let`, or compute the values beforehand and load them",
              "working this out from the data takes about %.0e additions, and the limit is %.0e",
              cost, GM_MAX_TABLE_COST);
    ir->diag->out = NULL;
    return ir->has_refused = true;
}

static void fill(struct gm_ir *ir, const struct gm_expr *e, double *values)
{
    struct gm_machine *machine = gm_machine_new(ir, 1, 1);
    struct gm_code *code = gm_compile_value(machine, &(struct gm_loop){0}, e, values);
    gm_run(code, 1);
    if (gm_code_result(code) != values)
        memcpy(values, gm_code_result(code), gm_size_of(e) * sizeof *values);
    gm_machine_free(machine);
}

const struct gm_array *gm_tabulate(struct gm_ir *ir, const struct gm_expr *e)
{
    const struct gm_expr *known = gm_map_get(&tables_of(ir)->loads, e);
    if (known)
        return known->array;

    const size_t size = gm_size_of(e);
    double *values = gm_arena_doubles(ir->arena, size);
    if (!is_refused(ir, e))
        fill(ir, e, values);
    else
        for (size_t i = 0; i < size; i++)
            values[i] = fmin(fmax(0, e->lo), e->hi);
    const struct gm_array *table = gm_array_of_values(ir, values, size, e->is_int);
    const struct gm_expr *outside = gm_int(ir, 0); /* so that the load is not folded away */
    gm_map_put(ir->arena, &ir->tables->loads, e, gm_load(ir, table, &outside));
    return table;
}

const struct gm_array *gm_tabulate_over(struct gm_ir *ir, const struct gm_loop *loop,
                                        const struct gm_expr *e)
{
    /* With shared indices, two loops that read the same data alike get the same table. */
    struct gm_loop shared = {.count = loop->count};
    for (int d = 0; d < loop->count; d++)
        shared.index[d] = gm_index_shared(ir, -1 - d, loop->index[d]);
    const struct gm_span outer = gm_build_at(ir, GM_NOWHERE);
    const struct gm_expr *row = gm_rename_bound(ir, gm_row(ir, loop, e), &shared);
    ir->here = outer;
    return gm_tabulate(ir, row);
}

const int32_t *gm_table_as_ints(struct gm_ir *ir, const struct gm_array *table)
{
    struct gm_tables *tables = tables_of(ir);
    while (tables->ints.count <= table->id)
        GM_PUSH(ir->arena, &tables->ints, NULL);
    if (!tables->ints.items[table->id] && !table->has_nan) {
        int32_t *ints = GM_NEW(ir->arena, int32_t, table->size);
        for (size_t i = 0; i < table->size; i++)
            ints[i] = (int32_t)table->values[i];
        tables->ints.items[table->id] = ints;
    }
    return tables->ints.items[table->id];
}
