/* Keeps one copy of each expression. */
#ifndef GM_IR_INTERN_H
#define GM_IR_INTERN_H

#include "ir/expr.h"

/* The one expression with the operation, arguments, payload, loop, size and type of `sketch`, at
 * `ir->here`. Nothing is folded. */
const struct gm_expr *gm_intern(struct gm_ir *ir, struct gm_expr sketch);

/* A serial number that no ticket has yet. */
uint64_t gm_next_serial(struct gm_ir *ir);

#endif
