/* The plain interpreter starts from lowered expressions, so it cannot see a form that is lowered
 * wrongly. A model therefore also states what each such form means, in simpler terms. */
#ifndef GM_TESTS_WHOLE_CLAIMS_H
#define GM_TESTS_WHOLE_CLAIMS_H

#include "terms.h"

/* The values of holes that have letters for names, as in "$a[$i - 1]". */
struct holes {
    const char *values['z' - '1' + 1];
};

#define HOLE(holes, letter) ((holes)->values[(letter) - '1'])

/* claims.c */

/* Monitors `gap`, which must be 0 but for rounding. */
void claim(struct draft *d, const char *gap);
/* New names: $a and $b for arrays and $k for an index; and the extents $N and $M of the axes. */
struct holes new_holes(struct draft *d, enum axis first, enum axis second);

/* recursions.c: arrays in pieces, most of which read themselves. */

struct term element_of_pieces(struct draft *d);
void write_lets_in_pieces(struct draft *d);
void write_variable_in_pieces(struct draft *d);
void write_predictions_in_pieces(struct draft *d);

/* calls.c: each defines a function, and calls it. */

struct term scalar_call(struct draft *d);
struct term vector_call(struct draft *d, enum axis axis);
const char *law_call(struct draft *d, enum kind kind);

/* passages.c: a few statements, with their claims. */

void write_passage(struct draft *d);
/* For a model with no other variable. */
void write_joint(struct draft *d);

#endif
