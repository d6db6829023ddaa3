/* The one analysis of what expressions read, element by element.
 *
 * An expression reads what any of its branches, lets and tally terms could read. A condition on
 * data alone rules a branch or a term out, and an index that depends on a variable reads all that
 * its bounds allow. Which variables it reads at all is in `gm_expr.variables`. */
#ifndef GM_OPTIMISE_READS_H
#define GM_OPTIMISE_READS_H

#include "ir/step.h"
#include "optimise/lists.h"

/* The elements of `variable` that any of `exprs` reads at each point of `loop`. Other free indices,
 * such as a slice's, take all their values. Each list rises, without repeats. The result is dense
 * once about `limit` pairs would be listed. */
struct gm_lists gm_reads_of(struct gm_ir *ir, const struct gm_exprs *exprs,
                            const struct gm_loop *loop, const struct gm_array *variable,
                            size_t limit);

/* The order of a point's elements, for qsort() and bsearch(). */
int gm_compare_elements(const void *a, const void *b);

#endif
