/* Arrays that `let` and `tally` statements define. A *piece* is what one statement defines of one.
 */
#ifndef GM_MODEL_PIECE_H
#define GM_MODEL_PIECE_H

#include "model/statement.h"

struct gm_piece {
    const struct gm_statement *statement;
    struct gm_whole *whole;
    struct gm_points points;
    int rank;
    const struct gm_expr *index[GM_MAX_RANK];
    const struct gm_symbol *sizes[GM_MAX_RANK];
    bool varies[GM_MAX_RANK]; /* whether the rows that it defines may differ in length */
    bool is_int;
    const struct gm_expr *body; /* NULL for a prediction, which has the next two */
    const struct gm_law *law;
    struct gm_loop slice;

    /* From gm_place_pieces(). */
    struct gm_mover flat;
    size_t count;           /* of its points */
    const double *elements; /* point after point */
    /* At an element of the whole: whether this defines it, and as what. */
    const struct gm_expr *guard, *value;
    int recurs_along; /* as in gm_array */
};

struct gm_pieces GM_LIST(struct gm_piece *);

/* One array, while its pieces are put together. */
struct gm_whole {
    struct gm_symbol *symbol;
    struct gm_pieces pieces;
    struct gm_shape shape; /* an axis varies where the rows differ in length */
    bool is_int;
    const struct gm_expr *is_defined; /* over the shape; NULL if every element is */
    /* In a recursion, a read of it loads `stand_in`, which reads the variable `unknown`. */
    const struct gm_array *stand_in, *unknown;
};

/* definition.c: lets reads of the symbol have the shape of the whole */
void gm_show_shape(struct gm_lowering *l, const struct gm_whole *whole);

/* piece.c. Those that give false have reported why. */

/* Lowers each statement of the symbol into `whole`, and finds its shape. With `outline`, only the
 * left sides are read, and it gives the dimensions that those leave open. */
bool gm_lower_pieces(struct gm_builder *b, struct gm_whole *whole, const struct gm_shape *outline);
/* Whether the left sides leave a dimension to the right sides. */
bool gm_leaves_open(const struct gm_symbol *symbol, int dimension);

/* prediction.c */

/* The law of a drawn piece. A `shape` of rank 0 gets the dimensions that the law gives. */
const struct gm_law *gm_lower_prediction(struct gm_lowering *l,
                                         const struct gm_statement *statement,
                                         struct gm_shape *shape);
/* Gives the symbol a variable, in which steps will store its elements. */
void gm_store_prediction(struct gm_builder *b, struct gm_whole *whole);
/* Appends a step for all the points of a piece. */
void gm_add_prediction(struct gm_builder *b, struct gm_piece *piece);
/* Appends the update of a piece at the points `points[p * stride]`, for each point p of the step.
 */
void gm_add_predicted_points(struct gm_builder *b, struct gm_piece *piece, const uint32_t *points,
                             size_t stride, struct gm_step *step);

/* let.c */

/* Lists each piece's elements, and finds its guard and value. */
bool gm_place_pieces(struct gm_lowering *l, struct gm_whole *whole);
/* A let of some of the pieces. With `has_others`, their elements are not all that is read. */
struct gm_array *gm_let_of_pieces(struct gm_lowering *l, const struct gm_whole *whole,
                                  const struct gm_pieces *pieces, bool has_others);
/* Gives the symbol its array, once every piece has its value or its step. */
bool gm_finish_whole(struct gm_builder *b, struct gm_whole *whole);

/* tally.c */
bool gm_is_tally(struct gm_lowering *l, const struct gm_node *node, const struct gm_value *value);

/* recursive_lets.c: defines arrays that read each other */
bool gm_define_together(struct gm_builder *b, struct gm_whole *wholes, size_t count);

#endif
