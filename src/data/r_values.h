/* From the tree of an R value to an array. Private to this folder. */
#ifndef GM_DATA_R_VALUES_H
#define GM_DATA_R_VALUES_H

#include "data/input.h"
#include "data/r_tree.h"

/* What `.Data =` says of the order of an array. It means nothing to R, whose arrays go column by
 * column, and is the mark of WinBUGS, whose arrays go row by row. */
enum gm_r_dialect { GM_R_DUMP, GM_R_BARE_LIST, GM_R_ASSIGNED_LIST };

/* The call of list() that the value is, perhaps inside a structure(); or NULL. */
const struct gm_r_node *gm_r_list_of(const struct gm_r_node *value);

/* Sets all of the datum but its span. False, having reported why, if the value is no array. */
bool gm_r_read_value(const struct gm_request *request, const struct gm_r_tree *tree,
                     const struct gm_r_node *value, enum gm_r_dialect dialect,
                     struct gm_datum *datum);

#endif
