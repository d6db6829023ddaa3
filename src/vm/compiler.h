/* What the files of the compiler share. Each function adds drafts to the scope that it is given, or
 * to one around it. */
#ifndef GM_VM_COMPILER_H
#define GM_VM_COMPILER_H

#include "vm/address.h"

struct gm_compiler {
    struct gm_machine *machine;
    struct gm_ir *ir;
    bool is_repeated;
    GHashTable *uses;       /* for an expression, how many others take it */
    GHashTable *written_at; /* for the id of a variable, the `clock` at its last store */
    size_t clock;
    size_t draws; /* how many tickets the code has */
};

void gm_count_uses(struct gm_compiler *compiler, const struct gm_expr *e);
size_t gm_uses_of(const struct gm_compiler *compiler, const struct gm_expr *e);
void gm_mark_written(struct gm_compiler *compiler, const struct gm_array *variable);
void gm_remember(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_expr *e,
                 struct gm_location value);

/* values.c */

struct gm_location gm_emit(struct gm_compiler *compiler, struct gm_scope *scope,
                           const struct gm_expr *e);
/* The same, but never a narrow strip. */
struct gm_location gm_emit_wide(struct gm_compiler *compiler, struct gm_scope *scope,
                                const struct gm_expr *e);
/* Works out `e` at `to`, a scalar or else a strip with room after it. */
void gm_emit_to(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_expr *e,
                struct gm_location to, const size_t *entries);

/* Works out `e` where the caller may write over it: in a strip with these entries, or a scalar for
 * NULL. */
struct gm_location gm_emit_own(struct gm_compiler *compiler, struct gm_scope *scope,
                               const struct gm_expr *e, const size_t *entries);

/* Whether `part` of an expression in `scope` may be worked out inside the kernel that takes it. */
bool gm_can_fuse(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_expr *part);

/* One kernel on values. `entries` is that of the strip, or NULL for scalars. */
struct gm_draft *gm_emit_kernel(struct gm_compiler *compiler, struct gm_scope *scope,
                                const struct gm_forms *forms, const size_t *entries,
                                struct gm_location out, int count, const struct gm_location *in);

/* Room for the value of `e`, and how many entries its strips have, or NULL for a scalar. */
struct gm_location gm_new_value(struct gm_compiler *compiler, struct gm_scope *scope,
                                const struct gm_expr *e, const size_t **entries);

bool gm_is_narrow(const struct gm_compiler *compiler, struct gm_location value);

/* access.c */

/* Of a GM_LOAD, a GM_PICK or a GM_ELEMENT. */
struct gm_access gm_access_of(struct gm_compiler *compiler, struct gm_scope *scope,
                              const struct gm_expr *e);
struct gm_access gm_access_to(struct gm_compiler *compiler, const struct gm_array *array,
                              const struct gm_expr *const *index);
struct gm_access gm_access_in_row(struct gm_location row, size_t size,
                                  const struct gm_expr *position);

/* Whether `e` is better read from a table than worked out. */
bool gm_wants_table(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_expr *e);
struct gm_location gm_emit_from_table(struct gm_compiler *compiler, struct gm_scope *scope,
                                      const struct gm_expr *e);
struct gm_location gm_emit_load(struct gm_compiler *compiler, struct gm_scope *scope,
                                const struct gm_expr *e, const struct gm_access *access);

/* Whether it adds a few loads at offsets, as a sum over neighbours does. If so, fills `gathers`. */
bool gm_is_sum_of_gathers(struct gm_compiler *compiler, struct gm_scope *scope,
                          const struct gm_expr *e, struct gm_gathers *gathers);

/* `strip` is the scope of the innermost strips, or NULL. */
struct gm_draft *gm_emit_store(struct gm_compiler *compiler, struct gm_scope *scope,
                               const struct gm_scope *strip, const struct gm_address *address,
                               struct gm_location value);
void gm_emit_scatter(struct gm_compiler *compiler, struct gm_scope *scope,
                     const struct gm_scope *strip, const struct gm_address *address,
                     const struct gm_expr *term);

/* nest.c */

/* Where a nest's body stands. */
struct gm_nest_body {
    struct gm_scope *scope;
    const struct gm_scope *strip; /* the nest's own scope of strips, or NULL */
    struct gm_location into;      /* the nest's, or this thread's copy of it */
    bool is_split;
};

/* Loops inside each other. It starts a larger struct, which `emit` knows. */
struct gm_nest {
    const struct gm_loop *loop;
    struct gm_exprs exprs; /* what the body works out */
    bool may_use_strips, is_pinned;
    const struct gm_expr *last; /* of the one index, if that varies */
    struct gm_set writes;
    bool may_split;   /* its iterations depend on each other only through `into` */
    size_t sum_count; /* the doubles of `into`, if the body adds to them */
    size_t sums_in_lane;
    struct gm_location into;
    void (*emit)(struct gm_compiler *compiler, const struct gm_nest *nest,
                 const struct gm_nest_body *body);
};

void gm_emit_nest(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_nest *nest);

/* binders.c */

struct gm_location gm_emit_reduction(struct gm_compiler *compiler, struct gm_scope *scope,
                                     const struct gm_expr *e);
struct gm_location gm_emit_choice(struct gm_compiler *compiler, struct gm_scope *scope,
                                  const struct gm_expr *e);
struct gm_location gm_emit_slice(struct gm_compiler *compiler, struct gm_scope *scope,
                                 const struct gm_expr *e);

/* Adds the strip of terms, or combines it by another reduction, to `body->into`. */
void gm_emit_fold(struct gm_compiler *compiler, const struct gm_nest_body *body,
                  enum gm_op reduction, const struct gm_expr *term);

/* shortcuts.c. Each emits nothing, and is false, if it finds no shortcut. */

bool gm_emit_by_usual_branch(struct gm_compiler *compiler, struct gm_scope *scope,
                             const struct gm_expr *select, struct gm_location *value);
bool gm_emit_usual_sum(struct gm_compiler *compiler, const struct gm_nest_body *body,
                       const struct gm_expr *term);

/* log_sums.c */

/* Adds a strip of the term's logs to `body->into`, and gives what is left of the term. */
const struct gm_expr *gm_emit_log_sums(struct gm_compiler *compiler,
                                       const struct gm_nest_body *body, const struct gm_expr *term);

/* rows.c */

/* `room` may be NULL, and may go unused. */
struct gm_location gm_emit_row(struct gm_compiler *compiler, struct gm_scope *scope,
                               const struct gm_expr *e, double *room);
/* Writes `value` at each point of `loop` to the row at `to`. */
void gm_emit_fill(struct gm_compiler *compiler, struct gm_scope *scope, const struct gm_loop *loop,
                  const struct gm_expr *value, double *to);

#endif
