/* Values for pieces that read their own arrays. */
#ifndef GM_MODEL_RECURRENCE_H
#define GM_MODEL_RECURRENCE_H

#include "model/element_order.h"

/* Each sets the values of some pieces, once those that they read have theirs. */

/* Of one piece that does not read itself. */
void gm_read_earlier_pieces(struct gm_lowering *l, struct gm_arena *arena,
                            const struct gm_piece_graph *graph,
                            const struct gm_reader_piece *reader);
/* Of a group, as one GM_RECURRENCE. */
void gm_make_recurrence(struct gm_lowering *l, struct gm_arena *arena,
                        const struct gm_piece_graph *graph, const struct gm_rounds *rounds);

#endif
