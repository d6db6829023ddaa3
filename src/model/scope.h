/* Names, and the state that every part of the lowering shares. To *lower* a syntax tree is to check
 * it and turn it into expressions. */
#ifndef GM_MODEL_SCOPE_H
#define GM_MODEL_SCOPE_H

#include "model/model.h"
#include "syntax/parse.h"

#include <glib.h>

/* What gave a datum its values, as far as --simulate must know. */
enum gm_giver { GM_GIVEN_OTHERWISE, GM_GIVEN_BY_SET, GM_GIVEN_BY_DEFAULT, GM_GIVEN_BY_LEVELS };

/* A declared name. */
struct gm_symbol {
    const char *name;
    const struct gm_statement *statement;
    size_t position; /* of that statement in the file, from 0 */
    enum {
        GM_SYMBOL_LATER,   /* its declaration is still to come */
        GM_SYMBOL_BUSY,    /* it is being declared */
        GM_SYMBOL_PENDING, /* a size that waits for an array's default */
        GM_SYMBOL_DECLARED
    } state;
    /* What a read of it loads; NULL if its declaration is wrong, which has been reported. */
    const struct gm_array *array;
    const struct gm_array *stored; /* what a draw of it stores in, which is most often the same */
    const struct gm_shape *ragged; /* its shape, if the rows differ in length */
    const struct gm_symbol *sizes[GM_MAX_RANK]; /* for each extent that is a name, as N in y[N] */

    /* Of a datum */
    bool is_target;        /* of a conditional */
    bool is_imputed;       /* it has none, but the joint says how its missing cells are drawn */
    bool is_read_as_given; /* it is imputed, but the chain has no need of those cells */
    const struct gm_array *given; /* its values, if some are missing and `array` is a variable */
    const char *origin;           /* as in gm_bound_datum */
    enum gm_giver giver;
    struct gm_found *found;                   /* what the inputs have under its name */
    struct GM_LIST(struct gm_symbol *) sized; /* the data that have it as an extent or a bound */
    const struct gm_levels *levels;           /* for the J of `in 1:J`, the texts that it counts */

    const struct gm_levels *values; /* the texts that its own values stand for */

    /* Of what `let` or `tally` statements define, wholly or in part */
    struct gm_statements pieces;
    struct gm_definition *definition;   /* NULL once those have been lowered */
    const struct gm_array *is_in_piece; /* by element, if it is data or a variable elsewhere */

    /* Of a function, with the calls in it written out */
    size_t nodes, depth;

    /* Of a let or a tally, through other lets too */
    struct gm_set tallied;              /* the variables that it reads through tallies */
    const struct gm_symbol *prediction; /* one that it reads or is */

    /* Of a variable */
    const struct gm_statement *listed_by; /* the last conditional that lists it after its | */
    bool is_in_joint;
    bool lacks_start;
    const struct gm_array *starts; /* from --set or --init, missing where they give none; or NULL */
};

struct gm_name_scope {
    struct GM_LIST(struct gm_symbol *) symbols;
    struct GM_LIST(struct gm_symbol *) by_array; /* by id; shorter, or NULL, where there is none */
};

/* The name of an index, or of a function's argument. */
struct gm_local {
    const char *name;
    const struct gm_expr *value;
    const struct gm_value *argument; /* NULL for an index */
    const struct gm_symbol *size;    /* the J of an index over 1:J */
};

/* The length of a range that varies with data and indices; see lengths.h. */
struct gm_length {
    uint64_t range; /* tells one place in the text from another */
    const struct gm_expr *varying;
    size_t assumed;
};

/* One use of a declared name. */
struct gm_mention {
    struct gm_symbol *symbol;
    struct gm_span span;
};

/* What belongs to the statement in hand. */
struct gm_context {
    size_t position;    /* names are known whose statements come before this one */
    bool is_definition; /* if so, it may read later lets too */
    struct GM_LIST(struct gm_local) locals;
    size_t first_local; /* in a function's body, those of its caller are out of sight */
    struct GM_LIST(struct gm_mention) mentions;
    int guards; /* above 0 in what may never be evaluated, where a bad index is no error */
    const struct gm_levels *levels; /* that a text in quotes is one of; NULL for any */
    bool allows_missing;            /* whether NA is a value */

    /* See lengths.h. */
    bool may_split;
    struct GM_LIST(struct gm_length) lengths;
    struct gm_length unknown_length;
    const struct gm_expr *holds; /* where those lengths are the true ones; NULL for everywhere */
};

struct gm_lowering {
    struct gm_arena *arena;
    struct gm_ir *ir;
    struct gm_diag *diag;
    const struct gm_name_scope *scope;
    GHashTable *names; /* of the scope's symbols */
    struct gm_context context;
    size_t called; /* the nodes of the calls so far */
    const struct gm_model *model;
    size_t elements;            /* of the data and the variables so far */
    struct gm_builder *builder; /* NULL for the text of an option, when no size is pending */
};

struct gm_lowering gm_lowering_begin(const struct gm_model *model, struct gm_diag *diag);
void gm_lowering_end(struct gm_lowering *l);
typedef struct gm_lowering gm_lowering;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gm_lowering, gm_lowering_end)

/* Starts on a statement, or on a line of the joint. Gives the context that it replaces. */
struct gm_context gm_enter_statement(struct gm_lowering *l, size_t position);

/* Takes the messages of something that is only being tried. */
struct gm_trial_run {
    struct gm_diag *diag, quiet;
    struct gm_context context;
};
void gm_begin_trial(struct gm_lowering *l, struct gm_trial_run *trial);
void gm_end_trial(struct gm_lowering *l, const struct gm_trial_run *trial);

/* As gm_reject(): a place, a help or NULL, and a message. */
#define gm_refuse(l, ...) gm_reject((l)->diag, __VA_ARGS__)
#define GM_REFUSE_NULL(...) (gm_refuse(__VA_ARGS__), NULL)
/* The text of a node, for a message. */
const char *gm_quote(struct gm_lowering *l, const struct gm_node *node);

/* These report nothing. The first finds a symbol in any state. */
struct gm_symbol *gm_symbol_named(const struct gm_lowering *l, const char *name);
struct gm_symbol *gm_symbol_of(const struct gm_name_scope *scope, uint32_t array_id);
const struct gm_local *gm_local_named(const struct gm_lowering *l, const char *name);
bool gm_is_known(const struct gm_lowering *l, const char *name);

/* The declared symbol that a name stands for, which has an array. NULL, with the reason reported
 * here or earlier, if there is none. */
struct gm_symbol *gm_resolve(struct gm_lowering *l, const struct gm_node *name);
/* The datum that `node` is the bare name of, or NULL. */
struct gm_symbol *gm_bare_datum(const struct gm_lowering *l, const struct gm_node *node);

/* datum.c: gives a pending size its value */
void gm_settle_size(struct gm_builder *b, struct gm_symbol *size);

/* build.c: declares a datum or a variable ahead of its turn */
void gm_declare_symbol(struct gm_builder *b, struct gm_symbol *symbol);
/* definition.c: lowers the symbol's pieces, and first what they read */
void gm_define(struct gm_builder *b, struct gm_symbol *symbol);

/* Brings in the name of a new index. False if it would hide another. */
bool gm_bind(struct gm_lowering *l, const struct gm_node *name, const struct gm_expr *value,
             const struct gm_symbol *size);

/* The variables that a read of the symbol reads. */
struct gm_set gm_symbol_reads(struct gm_lowering *l, const struct gm_symbol *symbol);
/* False, having reported it, if the statement in hand reads a prediction. */
bool gm_reads_no_prediction(struct gm_lowering *l, const char *reader);

/* hints.c */
/* Keeps the offered name that is nearest in spelling, if any is near. Zero all but `wanted`. */
struct gm_nearest {
    const char *wanted, *best;
    size_t distance;
};

void gm_nearest_offer(struct gm_nearest *nearest, const char *name);
/* "did you mean rho?", or `otherwise`. */
const char *gm_nearest_help(struct gm_arena *arena, const struct gm_nearest *nearest,
                            const char *otherwise);
/* What to write for another language's function or distribution; NULL if it is none. */
const char *gm_foreign_function(const char *name);
const char *gm_undeclared_help(struct gm_lowering *l, const char *name);

#endif
