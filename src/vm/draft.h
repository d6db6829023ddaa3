/* Code under construction: a tree of scopes, each the body of a loop, with a list of *drafts*,
 * which are instructions whose strips have no memory yet. */
#ifndef GM_VM_DRAFT_H
#define GM_VM_DRAFT_H

#include "vm/loops.h"

#include <glib.h>

/* A strip whose memory is chosen once all its uses are known. */
struct gm_register;

/* Where the value of an expression will be. */
struct gm_location {
    struct gm_operand at;
    struct gm_register *in_register; /* or NULL, if `at.base` is set already */
    bool is_data;                    /* of a row: it has no lanes */
};

/* What a draft leaves in the CPU register that scalar kernels pass on. */
enum gm_holding { GM_HOLDS_NOTHING, GM_HOLDS_RESULT, GM_HOLDS_STORED, GM_HOLDS_AS_BEFORE };

struct gm_strip_use {
    struct gm_operand *operand;
    struct gm_register *in_register;
};

struct gm_draft {
    struct gm_instr instr;
    const struct gm_forms *scalar_forms; /* if set, the handler is chosen from these at the end */
    enum gm_holding holding;
    bool may_keep_held, may_overwrite_inputs;
    bool may_write_anywhere; /* its `out` is a strip, which it only writes, through its cursor */
    struct GM_LIST(struct gm_strip_use) uses;
    struct GM_LIST(struct gm_scope *) bodies;   /* several, if each runs on a thread of its own */
    struct GM_LIST(struct gm_register *) dying; /* the strips that it is the last to use */
};

enum gm_scope_kind {
    GM_SERIAL, /* one value of the index at a time, or no index */
    GM_STRIPS, /* a strip of values at a time */
    GM_BESIDE, /* a slice step's candidate, with a value for each entry of an outer strip */
    GM_AHEAD,  /* a strip of future draws */
};

struct gm_scope {
    struct gm_scope *parent;
    enum gm_scope_kind kind;
    const struct gm_index *index;
    const size_t *entries; /* of its strips */
    /* A detour is serial, and seldom runs. It works out what its parent would, and has not. One
     * that is apart takes nothing from there, so that the parent need not keep its strips for it.
     */
    bool is_detour, is_apart;
    struct gm_set writes; /* variables that change from one iteration to the next */
    struct gm_walk *walk;
    struct gm_noise *noise;        /* of the frame that runs it */
    const struct gm_instr **block; /* where its finished code is wanted */
    struct GM_LIST(struct gm_draft *) drafts;
    GHashTable *values; /* of the expressions that it has worked out */
    const double *held; /* the scalar that is in the CPU register as its code starts, or NULL */
    struct gm_draft *in_hand; /* the one that the search for last uses has reached */
    size_t row_size;
    struct gm_location row; /* of the recurrence whose steps it goes through */
};

/* A scope with a walk of one iteration. `parent` may be NULL. */
struct gm_scope *gm_scope_new(struct gm_machine *machine, struct gm_scope *parent,
                              enum gm_scope_kind kind, const struct gm_index *index);

struct gm_scope *gm_scope_in_strips(struct gm_machine *machine, struct gm_scope *parent,
                                    const struct gm_index *index, size_t length);

/* The innermost scope that binds `index`. */
struct gm_scope *gm_scope_of(struct gm_scope *scope, const struct gm_index *index);
/* The outermost scope in which `e` has the value that it has in `scope`. */
struct gm_scope *gm_scope_for(struct gm_scope *scope, const struct gm_expr *e);
/* The scope that makes `e` a strip, or NULL if it is a scalar. */
struct gm_scope *gm_strip_scope(struct gm_scope *scope, const struct gm_expr *e);

/* A cursor that `scope` moves; see struct gm_cursor. */
const ptrdiff_t *gm_scope_cursor(struct gm_machine *machine, struct gm_scope *scope,
                                 struct gm_cursor wanted);

struct gm_location gm_location_at(const double *base, ptrdiff_t step);
struct gm_location gm_new_scalar(struct gm_machine *machine);
struct gm_location gm_new_strip(struct gm_machine *machine, struct gm_scope *scope);

struct gm_draft *gm_draft_new(struct gm_machine *machine, struct gm_scope *scope,
                              gm_handler handler);
struct gm_draft *gm_draft_plain(struct gm_machine *machine, struct gm_scope *scope,
                                struct gm_plain *plain);
/* NULL if the scope has none. */
struct gm_draft *gm_last_draft(const struct gm_scope *scope);
/* The body of a loop that runs once, which stands in the draft's place; or NULL. */
struct gm_scope *gm_inlined_body(const struct gm_draft *draft);
/* Sets an operand of the draft, or of the struct that it points to. */
void gm_draft_use(struct gm_machine *machine, struct gm_draft *draft, struct gm_operand *operand,
                  struct gm_location value);
/* Has the scope's last draft write to `to` instead, if it is what writes `value` and it can. */
bool gm_redirect(struct gm_scope *scope, struct gm_location value, struct gm_operand to);

/* Gives the registers their memory, and lays out the code of `root` and of all scopes in it. */
const struct gm_instr *gm_assemble(struct gm_machine *machine, struct gm_scope *root);

#endif
