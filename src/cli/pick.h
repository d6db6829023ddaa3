/* Picks elements by their names alone, where there is no model to parse a list against. */
#ifndef GM_CLI_PICK_H
#define GM_CLI_PICK_H

#include "cli/command.h"

struct gm_picks GM_LIST(size_t);

/* Appends, once each, the numbers of the elements that a list such as "mu, m[2, 1:3], a[:, 1]"
 * names. False, having reported why, if one of its items names none. */
bool gm_pick_elements(const struct gm_command *command, const char *option, const char *list,
                      const struct gm_layout *layout, struct gm_picks *picks);

#endif
