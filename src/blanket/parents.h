/* Conjugate parents that are integrated out. Private to this folder. */
#ifndef GM_BLANKET_PARENTS_H
#define GM_BLANKET_PARENTS_H

#include "blanket/family_calls.h"

/* A variable that is collapsed, and its conditional. */
struct gm_parent {
    struct gm_drawn x;
    struct gm_collected all;
    struct gm_conjugate c;
};
struct gm_parents GM_LIST(struct gm_parent);

/* The one element of the parent that a factor reads, as values of its clauses. */
bool gm_find_picked(struct gm_deriver *d, const struct gm_parent *p, struct gm_plate *factor,
                    struct gm_terms *picked);
gm_term gm_at_picked(struct gm_algebra *a, const struct gm_parent *p, struct gm_terms picked,
                     gm_term term);
/* A categorical over tallies; NULL if `x` is no allocation. `adds` is false to try. */
gm_term gm_allocation_law(struct gm_deriver *d, const struct gm_drawn *x, struct gm_plates blanket,
                          struct gm_parents parents, bool adds);

#endif
