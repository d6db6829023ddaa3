/* Finds the partners of a site: the other sites that its move is paired with. */
#ifndef GM_CHECK_PARTNER_H
#define GM_CHECK_PARTNER_H

#include "check/move.h"

/* Room for the search, to be used again and again. */
struct gm_partner_search;
struct gm_partner_search *gm_partner_search_new(struct gm_check_state *state);

/* Appends one site of each conditional that `reader` reads. If `move`, which is the reader's, is
 * not NULL, then sites whose present values change its odds come before others. */
void gm_find_partners(struct gm_partner_search *search, struct gm_site reader,
                      const struct gm_move *move, struct gm_sites *partners);

#endif
