/* Algebra on syntax trees, for formulas that people will read.
 *
 * A *term* is a tree that never changes. Each index in one has a name of its own, such as "i#12",
 * so that no substitution can capture another; gm_with_plain_names() makes them fit to print.
 * Arithmetic is on scalars, and takes 0 times anything for 0. */
#ifndef GM_ALGEBRA_TERM_H
#define GM_ALGEBRA_TERM_H

#include "family/family.h"
#include "syntax/tree.h"

#include <glib.h>

typedef const struct gm_node *gm_term;
struct gm_terms GM_LIST(gm_term);

struct gm_array;

/* What a declared name is. */
struct gm_named {
    const struct gm_statement *statement;
    struct gm_statements pieces; /* the lets that define some or all of it */
    bool is_int, is_ragged;
    struct gm_terms extents; /* of a ragged array, the longest */
    const struct gm_array *array;
    const double *given; /* the values of a datum that has missing cells */
};

struct gm_algebra {
    struct gm_arena *arena;
    struct gm_span here; /* the span that new terms get */
    size_t made;         /* how many there are */

    /* The model supplies these functions. This one finds a declared name, and gives NULL for an
     * index. */
    const struct gm_named *(*look_up)(struct gm_algebra *self, const char *name);
    /* Bounds of a scalar, for all values of the variables and of its indices. */
    struct gm_range (*bounds)(struct gm_algebra *self, gm_term term);
    struct gm_terms (*extents)(struct gm_algebra *self, gm_term term);
    /* The number of a level in quotes, as an index of a declared array; or 0. */
    double (*level)(struct gm_algebra *self, const char *array, size_t dimension, gm_term text);

    GHashTable *forms, *clauses;
    size_t indices;
};

void gm_algebra_begin(struct gm_algebra *a);
void gm_algebra_end(struct gm_algebra *a);

/* term.c: trees as they are, with nothing simplified */

#define GM_TERMS(...)                                                                              \
    ((struct gm_terms){(gm_term[]){__VA_ARGS__}, GM_COUNT(((gm_term[]){__VA_ARGS__})), 0})

gm_term gm_term_new(struct gm_algebra *a, enum gm_node_kind kind, const char *name,
                    struct gm_terms parts);
/* `like` with other parts, each of which takes the joiner of the one in its place. */
gm_term gm_term_like(struct gm_algebra *a, gm_term like, struct gm_terms parts);
/* `left`, which may be NULL, with one more operand. */
gm_term gm_term_join(struct gm_algebra *a, gm_term left, enum gm_joiner joiner, gm_term right);
gm_term gm_term_number(struct gm_algebra *a, double number);
gm_term gm_term_name(struct gm_algebra *a, const char *name);
/* `inf`, or `-inf` for a negative sign. */
gm_term gm_term_infinity(struct gm_algebra *a, int sign);
/* `law within(lo, hi)`. An end that is NULL is infinite; if both are, the law itself. */
gm_term gm_term_within(struct gm_algebra *a, gm_term law, gm_term lo, gm_term hi);
/* The array itself, if there are no subscripts. */
gm_term gm_term_element(struct gm_algebra *a, gm_term array, struct gm_terms subscripts);

static inline gm_term gm_part(gm_term term, size_t number)
{
    return term->parts.items[number];
}

struct gm_terms gm_parts_from(gm_term term, size_t first);
struct gm_terms gm_terms_then(struct gm_algebra *a, struct gm_terms first, struct gm_terms second);
struct gm_terms gm_terms_copy(struct gm_algebra *a, struct gm_terms terms);
bool gm_terms_same(gm_term x, gm_term y);
bool gm_term_is(gm_term term, double number);
bool gm_is_call(gm_term term, const char *name); /* of a built-in function */
/* Whether it is a row of operators that rank like this one. */
bool gm_is_joined_by(gm_term term, enum gm_joiner joiner);
bool gm_is_equation(gm_term term);
bool gm_is_inequality(gm_term term); /* by <, <=, > or >= */
bool gm_mentions(gm_term term, const char *name);
bool gm_mentions_any(gm_term term, struct gm_terms named);
/* Whether it reads an element, and so may fail where no condition protects it. */
bool gm_has_subscript(gm_term term);
/* True only if it is certainly an int. */
bool gm_is_int_term(struct gm_algebra *a, gm_term term);

/* indices.c */

/* `name in first:last`, for a new index whose name will be like `hint`. */
gm_term gm_clause_new(struct gm_algebra *a, const char *hint, gm_term first, gm_term last);
/* The clause that made an index, or NULL for another name. */
gm_term gm_clause_of(const struct gm_algebra *a, const char *name);
gm_term gm_index_of(struct gm_algebra *a, gm_term clause);

static inline gm_term gm_clause_end(gm_term clause, size_t which)
{
    return gm_part(gm_part(clause, 0), which);
}

/* Values for names. A later one hides an earlier. */
struct gm_binding_list {
    const char *name;
    gm_term value;
    const struct gm_binding_list *earlier;
};

const struct gm_binding_list *gm_bound(struct gm_algebra *a, const struct gm_binding_list *earlier,
                                       const char *name, gm_term value);
/* A written tree as a term: with values for its free indices, new names for its own, and the
 * model's functions written out. */
gm_term gm_instance(struct gm_algebra *a, const struct gm_node *node,
                    const struct gm_binding_list *values);
gm_term gm_replaced(struct gm_algebra *a, gm_term term, const char *name, gm_term value);
/* A formula in the language, with `terms` for _1, _2 and so on. Its arithmetic is simplified.
 * A call of _f becomes one of #f, which no model can name. */
gm_term gm_formula(struct gm_algebra *a, const char *text, struct gm_terms terms);
#define GM_FORMULA(a, text, ...) gm_formula(a, text, GM_TERMS(__VA_ARGS__))

/* The statement with a short name for each index, which hides no other. */
struct gm_statement *gm_with_plain_names(struct gm_algebra *a, struct gm_statement statement);

/* arithmetic.c */

gm_term gm_term_add(struct gm_algebra *a, gm_term x, gm_term y);
gm_term gm_term_sub(struct gm_algebra *a, gm_term x, gm_term y);
gm_term gm_term_mul(struct gm_algebra *a, gm_term x, gm_term y);
gm_term gm_term_div(struct gm_algebra *a, gm_term x, gm_term y);
gm_term gm_term_pow(struct gm_algebra *a, gm_term x, double power);
/* Each addend times a ratio of whole numbers. */
gm_term gm_term_scaled(struct gm_algebra *a, gm_term x, double above, double below);
/* The same term with its outermost arithmetic, comparison or `if` simplified. */
gm_term gm_simplified(struct gm_algebra *a, gm_term term);
/* Whether it is a number, perhaps with a sign or a divisor. */
bool gm_term_value(struct gm_algebra *a, gm_term term, double *value);

/* What a sum adds, each with its sign. */
struct gm_terms gm_addends(struct gm_algebra *a, gm_term term);

/* above / below, times some factors and over others. Only whole numbers are folded into the ratio,
 * so that no written constant is rounded. */
struct gm_product {
    double above, below;
    struct gm_terms factors, divisors;
};

struct gm_product gm_product_of(struct gm_algebra *a, gm_term term);
gm_term gm_product_term(struct gm_algebra *a, struct gm_product product);

/* logic.c. A condition that is known is the number 1 or 0. */

gm_term gm_term_compare(struct gm_algebra *a, gm_term x, enum gm_joiner relation, gm_term y);
gm_term gm_term_and(struct gm_algebra *a, gm_term x, gm_term y);
gm_term gm_term_not(struct gm_algebra *a, gm_term condition);
gm_term gm_term_if(struct gm_algebra *a, gm_term condition, gm_term then, gm_term otherwise);
/* `term` where the condition holds, else 0. */
gm_term gm_term_when(struct gm_algebra *a, gm_term condition, gm_term term);
bool gm_is_when(gm_term term);
/* What it is the `and` of. */
struct gm_terms gm_conjuncts(struct gm_algebra *a, gm_term condition);
/* The condition, where all of `known` hold. */
gm_term gm_given(struct gm_algebra *a, gm_term condition, struct gm_terms known);

/* regions.c */

/* The values of some indices at which a condition holds. */
struct gm_region {
    struct gm_terms clauses;
    gm_term condition;
};

/* Takes out each index that an equation among the conditions fixes, and puts its value in `terms`.
 */
void gm_solve_equations(struct gm_algebra *a, struct gm_region *region, struct gm_terms terms);
gm_term gm_term_sum(struct gm_algebra *a, struct gm_region region, gm_term term);
/* The same with nothing simplified; the term itself if there is no clause. */
gm_term gm_plain_sum(struct gm_algebra *a, struct gm_region region, gm_term term);
/* For "min" and "max"; `none` is the result over nothing. */
gm_term gm_term_reduce(struct gm_algebra *a, const char *function, struct gm_region region,
                       gm_term term, gm_term none);
gm_term gm_term_generator(struct gm_algebra *a, struct gm_region region, gm_term term);
struct gm_region gm_generator_region(struct gm_algebra *a, gm_term generator);
/* [term for clauses]; the term itself if there is no clause. */
gm_term gm_term_array(struct gm_algebra *a, struct gm_terms clauses, gm_term term);

#endif
