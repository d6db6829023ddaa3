/* A model as it is written. Nothing here knows what a name means. */
#ifndef GM_SYNTAX_TREE_H
#define GM_SYNTAX_TREE_H

#include "base/diag.h"

#include <stdbool.h>

/* Each comment lists the node's `parts`, and in backquotes the fields that it uses. */
enum gm_node_kind {
    GM_NODE_INT,       /* `number` */
    GM_NODE_REAL,      /* `number` */
    GM_NODE_TEXT,      /* `name`, without its quotes */
    GM_NODE_NAME,      /* `name` */
    GM_NODE_NEGATE,    /* operand */
    GM_NODE_NOT,       /* operand */
    GM_NODE_INFIX,     /* operands of one precedence, each after the first with its `joiner` */
    GM_NODE_IF,        /* condition, then, else */
    GM_NODE_WITHIN,    /* distribution, lo, hi */
    GM_NODE_CALL,      /* `name` of arguments */
    GM_NODE_NAMED,     /* `name` = argument */
    GM_NODE_INDEX,     /* array, subscripts */
    GM_NODE_RANGE,     /* first, last; or nothing, for a bare colon */
    GM_NODE_IN,        /* `name` in range */
    GM_NODE_ARRAY,     /* elements, or one generator */
    GM_NODE_GENERATOR, /* term, `in` clauses, and last a condition if it has one */
};

/* The infix operators, each of which joins an operand to those before it: X(constant, spelling,
 * precedence) */
#define GM_JOINERS(X)                                                                              \
    X(OR, "or", 1)                                                                                 \
    X(AND, "and", 2)                                                                               \
    X(EQ, "==", 3)                                                                                 \
    X(NE, "!=", 3)                                                                                 \
    X(LT, "<", 3)                                                                                  \
    X(LE, "<=", 3)                                                                                 \
    X(GT, ">", 3)                                                                                  \
    X(GE, ">=", 3)                                                                                 \
    X(ADD, "+", 4)                                                                                 \
    X(SUB, "-", 4)                                                                                 \
    X(MUL, "*", 5)                                                                                 \
    X(DIV, "/", 5)                                                                                 \
    X(MOD, "%", 5)                                                                                 \
    X(MATMUL, "@", 5)                                                                              \
    X(POW, "^", 6)

enum gm_joiner {
    GM_BY_NOTHING,
#define X(joiner, spelling, precedence) GM_BY_##joiner,
    GM_JOINERS(X)
#undef X
};

struct gm_nodes GM_LIST(struct gm_node *);

struct gm_node {
    enum gm_node_kind kind;
    enum gm_joiner joiner;
    struct gm_span span;
    const char *name;
    double number;
    struct gm_nodes parts;
    const struct gm_statement *function; /* of a call of the model's own, once that is looked up */
    int depth;
    bool is_parenthesised;
};

enum gm_statement_kind {
    GM_STATEMENT_LOAD,        /* `path`, as `subject` if it has one */
    GM_STATEMENT_DATA,        /* one name of a declaration */
    GM_STATEMENT_VAR,         /* likewise */
    GM_STATEMENT_LET,         /* a prediction, if `is_drawn` */
    GM_STATEMENT_FUNCTION,    /* `subject`(`list`) = `value` */
    GM_STATEMENT_TALLY,       /* `subject` = `value` */
    GM_STATEMENT_MONITOR,     /* `list` */
    GM_STATEMENT_CONDITIONAL, /* `subject` without `without` | `list` ~ `value` */
    GM_STATEMENT_SCHEDULE,    /* `subject` { `list` }; a block or a collapse is a call */
    GM_STATEMENT_JOINT,       /* `lines`: conditionals, and terms */
    GM_STATEMENT_TERM,        /* `subject` += `value` */
};

struct gm_statements GM_LIST(struct gm_statement *);

struct gm_statement {
    enum gm_statement_kind kind;
    struct gm_span span;
    const struct gm_node *subject; /* a reference: a name, perhaps with subscripts */
    const struct gm_node *type, *bounds, *missing, *value; /* NULL where absent */
    bool is_drawn;                                         /* `value` follows a ~ */
    struct gm_nodes without, list;
    struct gm_nodes loops; /* after a trailing `for`: `in` clauses, and last any condition */
    struct gm_statements lines;
    const char *path;
    const char *method;       /* of a derived conditional */
    const char *needed_block; /* likewise: a step without which its target would never move */
    size_t position; /* among the statements of its file, from 0, once a model is built from them */
};

const char *gm_joiner_spelling(enum gm_joiner joiner);
bool gm_joiners_rank_alike(enum gm_joiner a, enum gm_joiner b);

/* From the start of one to the end of the other. */
struct gm_span gm_span_between(struct gm_span first, struct gm_span last);
/* The text of a node for a message: on one line, and cut short if it is long. */
const char *gm_span_excerpt(struct gm_arena *arena, struct gm_span span);

/* The parts of a reference. Subscripts count from 0. */
const struct gm_node *gm_reference_name(const struct gm_node *reference);
size_t gm_subscript_count(const struct gm_node *reference);
const struct gm_node *gm_subscript(const struct gm_node *reference, size_t number);

/* The range of an `in` clause, or NULL for another node. */
const struct gm_node *gm_clause_range(const struct gm_node *node);
/* X, for a clause `i in 1:X`; else the node itself. */
const struct gm_node *gm_extent_node(const struct gm_node *subscript);
/* Whether two trees are the same but for their places. */
bool gm_nodes_equal(const struct gm_node *a, const struct gm_node *b);

#endif
