/* Names, and the state that every part of the lowering shares. */
#ifndef GM_MODEL_SCOPE_H
#define GM_MODEL_SCOPE_H

#include "model/model.h"
#include "syntax/parse.h"

#include <glib.h>

struct gm_symbol {
    const char *name;
    const struct gm_statement *statement;
    enum {
        GM_SYMBOL_LATER,   /* its declaration is still to come */
        GM_SYMBOL_PENDING, /* a size that waits for an array's default */
        GM_SYMBOL_DECLARED
    } state;
    const struct gm_array *array; /* NULL if its declaration is wrong, which has been reported */
    const struct gm_symbol *sizes[GM_MAX_RANK]; /* the data that stand bare as its extents */

    /* Of a datum */
    bool is_target;               /* of a conditional */
    const struct gm_array *given; /* its values, if `array` is the variable that fills its gaps */
    const char *origin;
    struct gm_found *found;                   /* what the inputs have under its name */
    struct GM_LIST(struct gm_symbol *) sized; /* the data that have it as an extent or a bound */
    const struct gm_levels *levels;           /* the texts that it counts */

    /* Of a let or a tally, through other lets too */
    struct gm_set tallied;              /* the variables that it reads through tallies */
    const struct gm_symbol *prediction; /* one that it reads or is */

    /* Of a variable */
    const struct gm_statement *mark; /* the last conditional that lists it after its bar */
    bool is_in_joint;
};

struct gm_name_scope {
    struct GM_LIST(struct gm_symbol *) symbols;
    struct GM_LIST(struct gm_symbol *) by_array; /* by id; shorter, or NULL, where there is none */
};

/* A name that an index brings. */
struct gm_local {
    const char *name;
    const struct gm_expr *value;
};

struct gm_mention {
    struct gm_symbol *symbol;
    struct gm_span span;
};

/* What belongs to the statement in hand. */
struct gm_context {
    struct GM_LIST(struct gm_local) locals;
    struct GM_LIST(struct gm_mention) mentions;
    int guards;          /* above 0 where an expression may never be evaluated */
    bool allows_missing; /* whether NA is a value */
};

struct gm_lowering {
    struct gm_arena *arena;
    struct gm_ir *ir;
    struct gm_diag *diag;
    const struct gm_name_scope *scope;
    GHashTable *names; /* of the scope's symbols */
    struct gm_context context;
    size_t elements; /* of the data and the variables so far */
    /* Gives a pending size its value. */
    void (*settle_size)(struct gm_lowering *l, struct gm_symbol *size);
};

struct gm_lowering gm_lowering_begin(const struct gm_model *model, struct gm_diag *diag);
void gm_lowering_end(struct gm_lowering *l);
typedef struct gm_lowering gm_lowering;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gm_lowering, gm_lowering_end)

/* Reports an error, and then `help` unless it is NULL. Always false. */
bool gm_refuse(struct gm_lowering *l, struct gm_span span, const char *help, const char *format,
               ...) GM_PRINTF(4, 5);
const char *gm_quote(struct gm_lowering *l, const struct gm_node *node);

/* These report nothing. The first finds a symbol in any state. */
struct gm_symbol *gm_symbol_named(const struct gm_lowering *l, const char *name);
struct gm_symbol *gm_symbol_of(const struct gm_name_scope *scope, uint32_t array_id);
const struct gm_expr *gm_local_named(const struct gm_lowering *l, const char *name);
bool gm_is_known(const struct gm_lowering *l, const char *name);

/* The declared symbol that a name stands for, which has an array. NULL, with the reason reported
 * here or earlier, if there is none. */
struct gm_symbol *gm_resolve(struct gm_lowering *l, const struct gm_node *name);
/* The datum that `node` is the bare name of, or NULL. */
struct gm_symbol *gm_bare_datum(const struct gm_lowering *l, const struct gm_node *node);

/* Brings in the name of a run or of a new index. False if it would hide another. */
bool gm_bind(struct gm_lowering *l, const struct gm_node *name, const struct gm_expr *value);

/* The variables that a read of the symbol reads. */
struct gm_set gm_symbol_reads(struct gm_lowering *l, const struct gm_symbol *symbol);
/* False, having reported it, if the statement in hand reads a prediction. */
bool gm_reads_no_prediction(struct gm_lowering *l, const char *reader);

/* Keeps the nearest of the names offered to it, if one is near enough. Zero all but `wanted`. */
struct gm_nearest {
    const char *wanted, *best;
    size_t distance;
};

void gm_nearest_offer(struct gm_nearest *nearest, const char *name);
/* "did you mean rho?", or `otherwise`. */
const char *gm_nearest_help(struct gm_arena *arena, const struct gm_nearest *nearest,
                            const char *otherwise);

#endif
