/* A premise is a comparison that usually holds, and under which cheaper code is right. Tests, which
 * only read, follow that code. If one fails at any entry, a detour works the value out in full. */
#ifndef GM_VM_PREMISES_H
#define GM_VM_PREMISES_H

#include "vm/compiler.h"

struct gm_premise {
    enum gm_comparison comparison;
    const struct gm_expr *a, *b; /* `b` is NULL for a range, and so is `a` if that is the result */
    double lo, hi;
};

struct gm_premises GM_LIST(struct gm_premise);

void gm_premise_range(struct gm_ir *ir, struct gm_premises *premises, const struct gm_expr *x,
                      double lo, double hi);
/* Adds premises under which the condition has that truth, and does not fail. */
void gm_premise_condition(struct gm_ir *ir, struct gm_premises *premises,
                          const struct gm_expr *condition, bool truth);

/* Works out what the premises compare, so that their tests can follow each other. */
void gm_emit_compared(struct gm_compiler *compiler, struct gm_scope *scope,
                      const struct gm_premises *premises);

/* The scope of a detour. Fill it, and then emit its tests. */
struct gm_scope *gm_detour_new(struct gm_machine *machine, struct gm_scope *parent);

/* The detour may change only `result`. It finds the scalar `doubted` to be 1 in the lanes that it
 * is for. */
void gm_emit_tests(struct gm_compiler *compiler, struct gm_scope *detour,
                   const struct gm_premises *premises, struct gm_location result,
                   struct gm_location doubted);

#endif
