/* A member as a function of free coordinates, which may take any values. Private to this folder. */
#ifndef GM_MOVE_SCALES_H
#define GM_MOVE_SCALES_H

#include "move/lines.h"

/* Each expression is of the element at a point of the variable's loop. */
struct gm_scale {
    const struct gm_expr *value;        /* from its coordinate */
    const struct gm_expr *log_jacobian; /* -inf where the value is too near to an end */
    const struct gm_expr *coordinate;   /* from the value that it has */
};

struct gm_scale gm_bounded_scale(struct gm_ir *ir, struct gm_ends ends,
                                 const struct gm_expr *coordinate, const struct gm_expr *value);

/* An effect whose own line is normal, standardised by what its conditional would be if the other
 * lines were normal in it too, with this precision and this precision times mean (Kleppe 2019).
 * With a precision of 0 that is the non-centred scale, and with a large one the centred. */
struct gm_evidence {
    const struct gm_expr *precision, *pull;
};

struct gm_scale gm_effect_scale(struct gm_ir *ir, const struct gm_own_lines *own,
                                struct gm_evidence evidence, const struct gm_expr *coordinate,
                                const struct gm_expr *value);

/* The same for a series, whose elements are standardised together. */
struct gm_scale gm_series_scale(struct gm_ir *ir, const struct gm_own_lines *own,
                                struct gm_evidence evidence, const struct gm_loop *loop,
                                const struct gm_expr *coordinate, const struct gm_array *variable);

/* Where elements are tied, only some have a coordinate: all but the last of a row, or the lower
 * triangle of a matrix. */
bool gm_has_coordinate(enum gm_tie tie, const struct gm_array *variable, size_t element);

/* `coordinate` is 0 where there is none. */
struct gm_scale gm_tied_scale(struct gm_ir *ir, enum gm_tie tie, const struct gm_loop *loop,
                              const struct gm_expr *coordinate, const struct gm_expr *value);

#endif
