/* One pass of reverse mode, from an expression down to its leaves. Private to this folder. */
#ifndef GM_GRADIENT_REVERSE_H
#define GM_GRADIENT_REVERSE_H

#include "gradient/adjoint.h"
#include "gradient/sharing.h"
#include "ir/map.h"

#include <glib.h>

/* A scalar, a row or an array that depends on a leaf. The adjoint of the last two is at each point
 * of `loop`. */
struct gm_reverse_part {
    const struct gm_expr *e;
    const struct gm_array *array;
    struct gm_loop loop;
    struct gm_adjoint adjoint;
    const struct gm_replay *replay; /* of a recurrence */
};

struct gm_reverse_pass {
    struct gm_ir *ir;
    struct gm_set moving; /* the variables that the leaves read */
    struct gm_sharing *sharing;
    GHashTable *parts; /* by expression or array; NULL for what is known to be none */
    struct GM_LIST(struct gm_reverse_part *) order; /* each after its own parts */
    struct gm_map inverses;
    const char *failure;

    /* In a pass over one step of a recurrence, the leaves are its reads of this row, and no
     * adjoint is summed over these indices. */
    const struct gm_expr *leaf_row;
    struct gm_loop held;
};

static inline struct gm_reverse_part *gm_part_of(const struct gm_reverse_pass *self,
                                                 const void *key)
{
    return g_hash_table_lookup(self->parts, key);
}

/* Lists `e` and what is in it, and says whether it depends on a leaf. */
bool gm_list_parts(struct gm_reverse_pass *self, const struct gm_expr *e);

/* Gives each part of `e` its adjoint. Only the leaves may be listed yet. */
void gm_run_reverse(struct gm_reverse_pass *self, const struct gm_expr *e);

/* Adds `a` to the adjoint of `part`, if that is listed, at each point at which `e` takes it. */
void gm_pass_on(struct gm_reverse_pass *self, const struct gm_expr *e, const struct gm_expr *part,
                struct gm_adjoint a);

/* The same for a part that is a row, from as many elements of `adjoints`. */
void gm_pass_on_row(struct gm_reverse_pass *self, const struct gm_expr *e,
                    const struct gm_expr *part, const struct gm_expr *adjoints);

void gm_through_call(struct gm_reverse_pass *self, const struct gm_reverse_part *call);
bool gm_list_recurrence(struct gm_reverse_pass *self, struct gm_reverse_part *recurrence);
void gm_through_recurrence(struct gm_reverse_pass *self, const struct gm_reverse_part *recurrence);

#endif
