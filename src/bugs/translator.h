/* What the parts of the translation share. No loop is unrolled: sizes are expressions of the data,
 * and each relation becomes a statement with a trailing `for`. Whatever gives false or a failed
 * term has reported why. */
#ifndef GM_BUGS_TRANSLATOR_H
#define GM_BUGS_TRANSLATOR_H

#include "bugs/bugs_text.h"
#include "data/data.h"

#include <glib.h>

/* What holds for every element of a value. */
struct gm_traits {
    bool is_int;
    bool is_positive;
    bool is_smooth; /* continuous, so that no one number has a probability */
    bool is_never_zero;
    bool is_wild; /* it may be infinite or NaN */
    bool is_random;
    bool reads_var; /* it reads a node that the data do not hold at all */
    double least, most;
};

/* A translated expression. With no `node` it is a failure. */
struct gm_phrase {
    struct gm_node *node;
    int rank;
    struct gm_node *extent[GM_MAX_RANK];
    struct gm_traits traits;
    struct gm_node *ends[2]; /* if it is the sequence from one to the other */
    struct gm_node *zero;    /* if set, the factor that is 0 where this product is */
    bool is_slice;           /* a name, or one whose subscripts are scalars and ranges */
    bool is_row;             /* t(v), of a vector */
};

#define GM_NO_PHRASE ((struct gm_phrase){0})
#define GM_REFUSE_PHRASE(t, ...) (gm_reject((t)->diag, __VA_ARGS__), GM_NO_PHRASE)

/* All that has one name: data, nodes, or both. */
struct gm_node_array {
    const char *name;
    uint32_t number;
    struct gm_span span;               /* where it is first defined, or else first read */
    const struct gm_node *declaration; /* after `var`, or NULL */
    const struct gm_node *indexed;     /* its first use with subscripts, or NULL */
    struct gm_relations logical, stochastic;
    bool is_used; /* by a relation that has a node */
    bool is_read; /* by a relation */
    bool is_wanted_int;

    bool is_given, has_missing; /* by the data */
    bool is_simulated;          /* `datum` is from the data block, and is written out */
    bool is_transformed;        /* `logical` gives data, which `stochastic` observes */
    struct gm_datum datum;
    struct gm_traits given;

    bool has_shape;
    int rank;
    struct gm_node *extent[GM_MAX_RANK];
    struct gm_traits traits;
    double constant;              /* NaN, unless it is a scalar whose value is known */
    struct gm_node_array *counts; /* holds the int nodes of an array that has real ones too */
    const char *gaps;       /* names a table of its NAs, where an observable function fills them */
    const char *densities;  /* names the let of its log densities, once it is solved for */
    struct gm_nodes solved; /* the references to it that observed sums give */

    /* The bounds of an int. */
    double lowest;
    struct gm_node *highest;
    bool is_unbounded;
};

struct gm_loop_counter {
    const char *name;
    struct gm_phrase value;
};

struct gm_translator {
    struct gm_arena *arena;
    struct gm_diag *diag;
    GHashTable *by_name, *forms;
    struct GM_LIST(struct gm_node_array *) arrays;
    struct gm_relations relations;
    const char *monitor; /* the text of --monitor, or NULL */
    bool is_simulation;  /* of a data block, whose ~ are predictions */

    /* The relation in hand. */
    struct gm_span here;
    struct GM_LIST(struct gm_loop_counter) counters;
    struct gm_nodes clauses; /* its loops, translated */

    struct gm_statements early_lets,
        late_lets; /* the early ones read no var, and so precede them */
    struct gm_statements lines, monitors;
    struct gm_nodes sizes;       /* names of data that end loops */
    struct gm_nodes likelihoods; /* the terms of the deviance */
};

/* make.c: new nodes, at `here`. A node is never changed once it is made, so it may be shared. */
struct gm_node *gm_make(struct gm_translator *t, enum gm_node_kind kind, const char *name,
                        size_t count, struct gm_node *const *parts);
#define GM_NODES(...)                                                                              \
    GM_COUNT(((struct gm_node *[]){__VA_ARGS__})), (struct gm_node *[])                            \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
struct gm_node *gm_make_name(struct gm_translator *t, const char *name);
struct gm_node *gm_make_number(struct gm_translator *t, double value);
struct gm_node *gm_make_infix(struct gm_translator *t, struct gm_node *left, enum gm_joiner joiner,
                              struct gm_node *right);
/* An operand, without the operator before it. */
struct gm_node *gm_make_alone(struct gm_translator *t, const struct gm_node *operand);
/* a + b or a - b, with the numbers in it added up. */
struct gm_node *gm_make_shifted(struct gm_translator *t, struct gm_node *a, enum gm_joiner joiner,
                                struct gm_node *b);
/* A .gm expression in which a, b, c and so on stand for the parts. `text` is a literal. */
struct gm_node *gm_make_form(struct gm_translator *t, const char *text, size_t count,
                             struct gm_node *const *parts);
#define GM_FORM(t, text, ...) gm_make_form(t, text, GM_NODES(__VA_ARGS__))
/* The reduction `name` of a term over the loops in hand from `first` on; `condition` may be NULL.
 */
struct gm_node *gm_make_over_loops(struct gm_translator *t, const char *name, struct gm_node *term,
                                   size_t first, struct gm_node *condition);
/* [term for k in first:last], or with no term [k for k in first:last]. */
struct gm_node *gm_make_sequence(struct gm_translator *t, struct gm_node *term,
                                 struct gm_node *first, struct gm_node *last);
/* How many nodes it has, written out. */
size_t gm_node_weight(const struct gm_node *node);
bool gm_node_mentions(const struct gm_node *node, const char *name);
/* The value of simple arithmetic on numbers and data, or NaN. */
double gm_node_value(const struct gm_translator *t, const struct gm_node *node);

/* node_arrays.c */
struct gm_node_array *gm_array_named(const struct gm_translator *t, const char *name);
struct gm_node_array *gm_array_entered(struct gm_translator *t, const char *name,
                                       struct gm_span span);
/* The array that a reference names, and the one on a relation's left side; or NULL. */
struct gm_node_array *gm_array_in(const struct gm_translator *t, const struct gm_node *reference);
struct gm_node_array *gm_array_of(const struct gm_translator *t,
                                  const struct gm_relation *relation);
bool gm_has_relations(const struct gm_node_array *array);
/* Whether the data give every element. */
bool gm_is_complete(const struct gm_node_array *array);
/* `stem`, with as many _ after it as make it new. */
const char *gm_unused_name(const struct gm_translator *t, const char *stem);
typedef void gm_use_visitor(struct gm_translator *t, const struct gm_node *reference,
                            bool is_wanted_int, void *context);
/* Visits each reference to an array in the relation, its subject first. */
void gm_visit_uses(struct gm_translator *t, const struct gm_relation *relation,
                   gm_use_visitor *visit, void *context);
/* Enters the names of the relations, finds their data, and keeps the relations that have a node. */
bool gm_gather_arrays(struct gm_translator *t, const struct gm_nodes *declared,
                      const struct gm_relations *relations, struct gm_data *data);

/* phrases.c: shapes and types */
struct gm_traits gm_traits_of_number(double value);
struct gm_traits gm_traits_of_either(struct gm_traits a, struct gm_traits b);
/* The traits of any function of the phrases, where nothing is known about the function. */
struct gm_traits gm_traits_of_function(const struct gm_phrase *phrases, size_t count);
struct gm_phrase gm_number_phrase(struct gm_translator *t, double value);
const char *gm_phrase_shape_text(struct gm_translator *t, const struct gm_phrase *phrase);
/* The elements at one position along a dimension. */
struct gm_phrase gm_phrase_at(struct gm_translator *t, struct gm_phrase phrase, int dimension,
                              struct gm_node *position);
/* Drops dimensions of length 1, as far as it can, down to `rank`. */
struct gm_phrase gm_phrase_squeezed(struct gm_translator *t, struct gm_phrase phrase, int rank);
/* The phrase with that rank, by dropping or adding dimensions of length 1. */
struct gm_phrase gm_phrase_of_rank(struct gm_translator *t, struct gm_phrase phrase, int rank,
                                   const char *role);
struct gm_phrase gm_phrase_as_int(struct gm_translator *t, struct gm_phrase phrase);
struct gm_phrase gm_phrase_as_real(struct gm_translator *t, struct gm_phrase phrase);
struct gm_node *gm_phrase_size(struct gm_translator *t, const struct gm_phrase *phrase);
/* Makes the phrases scalars or arrays of one shape, and gives a phrase with that shape. */
struct gm_phrase gm_phrases_conformed(struct gm_translator *t, struct gm_phrase *phrases,
                                      size_t count);

/* operators.c */
struct gm_phrase gm_translate_operator(struct gm_translator *t, struct gm_phrase a,
                                       enum gm_joiner joiner, struct gm_phrase b);
struct gm_phrase gm_sequence_phrase(struct gm_translator *t, struct gm_phrase first,
                                    struct gm_phrase last);
struct gm_phrase gm_choice_phrase(struct gm_translator *t, struct gm_phrase condition,
                                  struct gm_phrase then, struct gm_phrase otherwise);

/* references.c */
struct gm_phrase gm_translate(struct gm_translator *t, const struct gm_node *node);
/* Takes the relation in hand, and binds its counters. */
bool gm_enter_relation(struct gm_translator *t, const struct gm_relation *relation);
/* Goes to a place that is in no relation. */
void gm_leave_loops(struct gm_translator *t, struct gm_span here);
/* Its left side, in `array`. Until that has a shape, an empty subscript has no extent. `last` gets
 * the highest index of each dimension at one point of the loops, or NULL for an empty subscript. */
struct gm_phrase gm_translate_subject(struct gm_translator *t, const struct gm_relation *relation,
                                      const struct gm_node_array *array, struct gm_node **last);

/* bugs_functions.c */
struct gm_phrase gm_translate_call(struct gm_translator *t, const struct gm_node *call);
/* The right side of a <-, with the inverse of its link. */
struct gm_phrase gm_translate_definition(struct gm_translator *t,
                                         const struct gm_relation *relation);

/* bugs_laws.c */
struct gm_bugs_law {
    const char *names; /* after the d, each between spaces */
    /* A letter for each: r and n are a real and an int, v is a vector and m a matrix. */
    const char *parameters, *usage, *form;
    char value; /* likewise, where w is a vector of ints */
    enum { GM_ANYWHERE, GM_FROM_ZERO, GM_FROM_ONE, GM_ABOVE_ZERO, GM_FROM_FIRST } support;
    int limit; /* the parameter, from 1, that is its highest value or has that length; else 0 */
};
/* For "dnorm"; or NULL. */
const struct gm_bugs_law *gm_bugs_law_called(const char *name);
bool gm_is_sum(const char *name);
/* Whether `~` of it makes an observed function. */
bool gm_is_observable(const char *name);
bool gm_is_int_relation(const struct gm_relation *relation);
bool gm_is_int_parameter(const char *called, size_t number);
/* The distribution after the ~, without its bounds. The phrase has the shape and traits of a draw;
 * `limit` gets its highest value, or NULL. */
struct gm_phrase gm_translate_law(struct gm_translator *t, const struct gm_relation *relation,
                                  struct gm_node **limit);
/* dnorm(x, ...), pnorm, qnorm and logdensity.norm. False if the call is none of those. */
bool gm_translate_law_function(struct gm_translator *t, const struct gm_node *call,
                               struct gm_phrase *arguments, struct gm_phrase *result);
/* Reports a function or distribution that there is not. `nearest` may be NULL. */
void gm_refuse_unknown(struct gm_translator *t, const struct gm_node *call, bool is_drawn,
                       const char *nearest);
bool gm_has_arguments(struct gm_translator *t, const struct gm_node *call, size_t fewest,
                      size_t most, const char *usage);

/* inference.c */
/* The highest value of an int over the loops in hand. */
struct gm_node *gm_highest_over_loops(struct gm_translator *t, struct gm_node *node);
/* The higher of two ints, either of which may be NULL. */
struct gm_node *gm_higher_node(struct gm_translator *t, struct gm_node *a, struct gm_node *b);
/* Finds the shape and the traits of every array. */
bool gm_infer_arrays(struct gm_translator *t);

/* relations.c */
/* Appends a statement with the loops in hand; `condition` may be NULL. */
struct gm_statement *gm_add_statement(struct gm_translator *t, struct gm_statements *list,
                                      enum gm_statement_kind kind, struct gm_node *subject,
                                      struct gm_node *value, struct gm_node *condition);
/* Adds `value` to the joint's log density, likewise. */
void gm_add_term(struct gm_translator *t, struct gm_node *value, struct gm_node *condition);
/* A piece of an array names its elements, so this gives each empty subscript its range. */
struct gm_node *gm_with_ranges(struct gm_translator *t, const struct gm_node_array *array,
                               struct gm_node *subject);
/* What a ~ relation has on its two sides, in one shape. The law has its truncation. */
bool gm_translate_sides(struct gm_translator *t, const struct gm_relation *relation,
                        struct gm_phrase *subject, struct gm_phrase *law);
bool gm_translate_relation(struct gm_translator *t, const struct gm_relation *relation);

/* observed.c: dinterval, dround and dsum, and the bounds of I(,) */
bool gm_translate_observed(struct gm_translator *t, const struct gm_relation *relation);
/* Whether the data lack the left side of an observable function. */
struct gm_node *gm_make_unobserved(struct gm_translator *t, const struct gm_node_array *array,
                                   const struct gm_phrase *subject);
/* Keeps `value` above `lo`, and at most `hi`. Either may be NULL, and so may `condition`. */
void gm_add_censoring(struct gm_translator *t, struct gm_node *lo, struct gm_node *value,
                      struct gm_node *hi, struct gm_node *condition);

/* statements.c */
/* Whether it is data or a var, and not just lets. */
bool gm_is_declared(const struct gm_node_array *array);
/* Whether it is a var of which some elements are lets. */
bool gm_is_mixed(const struct gm_node_array *array);
/* Whether it is a scalar that an observed sum gives: a let, with no line of its own. */
bool gm_is_replaced(const struct gm_node_array *array);
/* The whole tree of the gathered arrays. */
bool gm_translate_arrays(struct gm_translator *t, bool has_deviance,
                         struct gm_statements *statements);

/* data_block.c: works the block out where its relations cannot stay lets of the model, and gives
 * those that can. */
bool gm_run_data_block(struct gm_translator *t, const struct gm_bugs_program *program,
                       struct gm_data *data, uint64_t seed, struct gm_relations *kept);

/* directed.c: whether the model that was built from the translation defines each node at most once,
 * reads none that it does not define, and has no cycle. A .gm joint block need be none of these. */
struct gm_model;
bool gm_is_directed(const struct gm_model *model, void *translator);

/* bugs.c */
struct gm_translator gm_translator_begin(struct gm_arena *arena, struct gm_diag *diag);
void gm_translator_end(struct gm_translator *t);
typedef struct gm_translator gm_translator;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gm_translator, gm_translator_end)

#endif
