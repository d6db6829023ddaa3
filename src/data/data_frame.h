/* The table in a sheet: its header under any titles, and its rows above any notes. */
#ifndef GM_DATA_DATA_FRAME_H
#define GM_DATA_DATA_FRAME_H

#include "data/sheet.h"

/* Finds the rows that could be the header. Call it before the others. */
void gm_table_prepare(struct gm_arena *arena, struct gm_sheet *sheet);

/* The column under the wanted name, or the whole table if the input has a name. */
enum gm_lookup gm_table_find(const struct gm_sheet *sheet, const struct gm_request *request,
                             struct gm_datum *datum);

/* Those of the likeliest header. */
const struct gm_labels *gm_table_labels(const struct gm_sheet *sheet);

#endif
