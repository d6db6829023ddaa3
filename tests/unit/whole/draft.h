/* A model that is being written. Every term knows the range of its values, so that it can be fitted
 * to the place where it stands.
 *
 * C leaves the order of arguments open, so no call may have two arguments that make choices. */
#ifndef GM_TESTS_WHOLE_DRAFT_H
#define GM_TESTS_WHOLE_DRAFT_H

#include "base/stream.h"
#include "generate.h"

struct range {
    bool is_int;
    double lo, hi;
};

// clang-format off
#define INTS(lo, hi) {true, lo, hi}
#define REALS(lo, hi) {false, lo, hi}
// clang-format on

struct range ints(double lo, double hi);
struct range reals(double lo, double hi);
double range_size(struct range r); /* the largest absolute value */
struct range range_add(struct range a, struct range b);
struct range range_sub(struct range a, struct range b);
struct range range_mul(struct range a, struct range b);
struct range range_square(struct range r);
struct range range_join(struct range a, struct range b);
struct range range_sum(struct range r, double most_terms); /* which may also be none */

/* A scalar or an array. Its text can stand as an operand, and is NULL if a form did not apply. */
struct term {
    const char *text;
    struct range range;
};

#define NO_TERM ((struct term){0})

/* Each extent of each array is one of these. */
enum axis { ITEMS, GROUPS, COLUMNS, FEW, AXES };

struct shape {
    int rank;
    enum axis axis[3];
};

#define SHAPE(...)                                                                                 \
    ((struct shape){sizeof((enum axis[]){__VA_ARGS__}) / sizeof(enum axis), {__VA_ARGS__}})
#define SCALAR ((struct shape){0})

/* What an array holds. That fixes its range, and the distributions that may draw it. */
enum kind {
    REAL,
    POSITIVE,
    UNIT,
    HEAVY, /* with long tails */
    BIT,
    SPIN,
    SMALL,
    COUNT,
    TINY_GAMMA, /* these two come closer to their edges than a double can */
    TINY_BETA,
    SIMPLEX,
    DEFINITE,
    LARGE,  /* data alone: ints whose squares sum to nearly 2^53 */
    SPARSE, /* data alone: mostly 0 */
    LABEL,  /* LABEL + axis indexes that axis */
    KINDS = LABEL + AXES
};

/* Sets of variables have a bit for each. */
struct reads {
    uint64_t all, tallied;
};

/* The bits of those that terms reach only as they would a let. */
#define UNLISTED_VARIABLES (UINT64_C(1) << 63)
#define UNLISTED_PREDICTIONS (UINT64_C(1) << 62)

struct array {
    const char *name;
    uint64_t key;
    struct shape shape;
    struct range range;
    enum kind kind;     /* not of a let */
    struct reads reads; /* a variable reads itself */
    double work;        /* to read one element */
    bool has_bounds, has_conditional, is_data;
};

struct arrays GM_LIST(struct array *);

struct index {
    const char *name;
    enum axis axis;
};

enum { MOST_INDICES = 7 };

/* Where a term stands. Whoever changes it puts it back. */
struct context {
    struct index indices[MOST_INDICES];
    int index_count;
    int depth;    /* the levels of terms that may still open */
    double trips; /* how often a sweep comes here */
    struct reads banned;
    const struct array *target;
    struct term argument; /* of the function that is being written */
};

enum section { DATA, VARIABLES, LETS, CONDITIONALS, SECTIONS };

struct draft {
    struct gm_arena *arena;
    struct whole_model model;
    const struct keys *pruned;
    struct gm_stream stream;

    int extent[AXES];
    struct gm_texts lines[SECTIONS], monitors;
    struct arrays data, variables, lets;
    struct arrays pruned_variables; /* they keep their places, so that no others take them */
    size_t most_variables;
    uint64_t predictions; /* those of the variables */
    int names;
    bool needs_fixed_scan;

    struct context at;
    struct reads reads; /* of the let that is being written */
    double work;        /* of a plain sweep so far, in elements read */
};

/* Choices */

size_t below(struct draft *d, size_t count);
bool one_in(struct draft *d, size_t count);
int between(struct draft *d, int lo, int hi);
#define PICK(d, table) ((table)[below((d), GM_COUNT(table))])

/* The choices inside a branch do not disturb those after it, and its end restores the context. */
struct branch {
    bool is_pruned;
    struct gm_stream stream;
    struct context at;
};

struct branch branch_begin(struct draft *d);
struct branch branch_begin_at(struct draft *d, uint64_t key);
void branch_end(struct draft *d, const struct branch *branch);

/* Text */

#define TEXT(d, ...) gm_format((d)->arena, __VA_ARGS__)
struct term term(struct draft *d, struct range range, const char *format, ...) GM_PRINTF(3, 4);
void add_line(struct draft *d, enum section section, const char *format, ...) GM_PRINTF(3, 4);
const char *joined(struct draft *d, const struct gm_texts *texts, const char *separator);
const char *new_name(struct draft *d, const char *stem);

/* Axes and indices */

const char *extent_name(enum axis axis);
enum axis any_axis(struct draft *d);
/* An axis whose extent is at most `most`, which is 4 or more. */
enum axis short_axis(struct draft *d, int most);
struct shape any_shape(struct draft *d);
double cells(const struct draft *d, struct shape shape);
/* Whether there are indices and time left for a loop over the shape. */
bool can_loop(const struct draft *d, struct shape shape);
/* Brings a new index into the context, and gives its name. */
const char *open_index(struct draft *d, enum axis axis);

/* An index for each axis of a shape, as "[i, j]" and as "[i in 1:N, j in 1:J]"; "" for a scalar. */
struct loop {
    const char *index[3];
    const char *subscript, *ranges;
};

struct loop open_loop(struct draft *d, struct shape shape);

#endif
