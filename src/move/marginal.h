/* The joint with some bounded ints summed out, so that a Hamiltonian step need not wait for them to
 * follow. Their links must make no loop. Private to this folder. */
#ifndef GM_MOVE_MARGINAL_H
#define GM_MOVE_MARGINAL_H

#include "move/hamiltonian.h"

/* A *cell* is a term's log density at one point, for one value of each int that it reads. */
struct gm_term_cells {
    struct gm_loop loop;
    const struct gm_expr *value;
    size_t first; /* how many cells come before these */
};

struct gm_marginal {
    struct GM_LIST(struct gm_term_cells) cells; /* without repeats */
    const struct gm_array *vector;              /* hidden; the cells are to be stored in it */
    const struct gm_expr *log_density; /* of the terms that read the ints; it reads `vector` */
};

/* Sums out the unobserved elements of `variables`. False, having filled in `obstacle`, if not. */
bool gm_marginal_of(const struct gm_model *model, struct gm_set variables,
                    struct gm_marginal *marginal, struct gm_obstacle *obstacle);

#endif
