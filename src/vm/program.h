/* Compiled code, as the kernels see it.
 *
 * A *scalar* is one vector, in which the lanes repeat. A *strip* holds some hundreds of elements,
 * each with its lanes side by side; every double in it is an *entry*. A *narrow* strip is data, and
 * has one double for each element. Kernels may read and write a few vectors past a strip's last
 * entry. */
#ifndef GM_VM_PROGRAM_H
#define GM_VM_PROGRAM_H

#include "base/lanes.h"
#include "vm/machine.h"

#include <stdalign.h>

enum {
    GM_MAX_WIDTH = 8, /* doubles in a vector */
    GM_STRIP = 256,
    GM_LONG_STRIP = 1024, /* for a loop that does too little to fill the cache */
    /* These fix the order of draws and of additions, so that it is the same for any lanes. */
    GM_SUBSTREAMS = 8,
    GM_PARTIAL_SUMS = 16,
    GM_CHOICE_COLUMNS = 8,
};

/* The values start at `base + *cursor`. Each vector lies `step` doubles after the last: 0 for a
 * scalar, the width for a strip, and less than that for a narrow strip. */
struct gm_operand {
    double *base;
    const ptrdiff_t *cursor;
    ptrdiff_t step;
};

static inline double *gm_address(const struct gm_operand *operand)
{
    return operand->base + *operand->cursor;
}

/* Of a scalar, or of a strip that is not narrow. */
static inline double gm_entry(const struct gm_operand *operand, size_t entry, size_t lanes)
{
    return gm_address(operand)[operand->step ? entry : entry & (lanes - 1)];
}

/* Draws that are made a strip at a time, and handed out one by one, or a few at a time. */
struct gm_ahead {
    const struct gm_instr *body;
    const double *first, *next, *end;
    struct gm_ahead *sibling;
};

struct gm_noise {
    alignas(64) uint64_t bulk[4][GM_SUBSTREAMS * GM_MAX_LANES];
    struct gm_stream streams[GM_MAX_LANES]; /* for draws whose number varies between lanes */
    struct gm_ahead *aheads;
};

void gm_noise_seed(struct gm_noise *noise, size_t lanes, const uint64_t *keys);

/* What one thread needs to run code. */
struct gm_frame {
    alignas(64) int64_t lane_of[GM_MAX_WIDTH]; /* for each entry of a vector */
    int64_t element_of[GM_MAX_WIDTH];
    size_t lanes;
    const struct gm_kernels *kernels;
    struct gm_noise *noise;
    const bool *is_tuning;
    double **const *variables; /* where the machine lists them; the list moves as it grows */
    size_t runs_left;          /* of the code, this one included */
    bool has_failed;
    struct gm_fault fault;
    struct gm_slice_failure slice_failures[GM_MAX_LANES];
};

/* Where a store stands, to tell which point failed. */
struct gm_store_site {
    const struct gm_step *step;
    const struct gm_update *update;
    int depth;
    const ptrdiff_t *counter[GM_MAX_LOOP];
    size_t stride[GM_MAX_LOOP], strip_stride;
    const uint32_t *points; /* the step's point for each of the loop's, or NULL if they are equal */
};

/* Records a fault at an entry of the store's value. Returns NULL, which ends a block. */
const struct gm_instr *gm_fail(const struct gm_instr *store, struct gm_frame *frame, size_t entry);

/* A kernel. Its true type has a vector in it, and so differs between instruction sets. */
typedef void (*gm_handler)(void);

/* An instruction in plain C. It starts a larger struct. */
struct gm_plain {
    void (*run)(const struct gm_instr *instr, struct gm_frame *frame);
};

/* A function at each entry of its arguments. */
struct gm_application {
    const struct gm_function *function;
    int arg_count;
    int likeliest_nan; /* the argument to look at first, to find that there is nothing to do */
    struct gm_operand args[GM_MAX_FUNCTION_ARGS];
};

enum { GM_MOST_GATHERS = 4, GM_MOST_ADDITIONS = 8 };

/* Strips of elements at offsets, as for `load_each`, which are added up from the first on. */
struct gm_gathers {
    int count;
    struct {
        struct gm_operand from;
        const int32_t *offsets;
        const ptrdiff_t *cursor; /* of the offsets */
    } of[GM_MOST_GATHERS];
};

/* Rows, such as several tallies, that take the same term at the same position. */
struct gm_additions {
    size_t stride, count;
    struct gm_operand to[GM_MOST_ADDITIONS];
};

/* A test of a premise (premises.h). The last of some tests runs the detour, if any of them failed.
 */
struct gm_test {
    unsigned *doubts; /* a bit for each entry of a vector at which one has */
    const struct gm_instr *detour;
    double *doubted; /* a scalar for the detour: 1 in the lanes with a doubt, else 0 */
};

/* A slice step's operands are the start, lo and hi. Its `out` holds each candidate in turn, of
 * which `body` works out the log density, and at the end the draw. */
struct gm_slicer {
    const struct gm_instr *body;
    struct gm_operand log_density, position;
    double *widths; /* by position; 0 stands for 1 */
    double *states; /* GM_SLICE_STATE doubles for each entry */
    bool is_cheap;  /* the body is a few scalar kernels */
    /* Has twice the lanes, so that the body takes two candidates at once; NULL if it cannot. */
    struct gm_frame *paired;
};

enum { GM_SLICE_STATE = 23 };

struct gm_instr {
    gm_handler handler;
    struct gm_operand out, in[3];
    const size_t *entries; /* in the current strip; for a scalar, the lanes */
    double lo, hi;         /* of a value stored, a position, or an index */
    union {
        size_t stride;          /* doubles from one position to the next */
        const int32_t *offsets; /* elements; the current ones start at `*in[2].cursor` */
        const double *table;
        const struct gm_instr *restart; /* or NULL */
        struct gm_ahead *ahead;
        struct gm_plain *plain;
        const struct gm_application *application;
        const struct gm_test *test;
        const struct gm_gathers *gathers;
        const struct gm_instr *const *block;
        struct gm_additions *additions;
        const double *const *shifts; /* a scalar for each operand */
        const struct gm_slicer *slicer;
    };
    const struct gm_store_site *site;
    bool keeps_held; /* it passes on the operand that it took from the CPU register */
};

/* Operations on values, beyond the model's. OUTER_INNER is (a inner b) outer c, and OUTER_BY_INNER
 * is c outer (a inner b). A look-up gives the entry of `table` at a whole number modulo its length.
 * DECAY is exp(-|a|), from which, as b, LOG1P_DECAY finishes log1p_exp(a).
 */
// clang-format off
#define GM_KERNEL_OPS(X) \
    X(COPY, 1) \
    X(SQUARE, 1) X(ADD_SQUARE, 2) X(SQUARED_DIFFERENCE, 2) \
    X(ADD_ADD, 3) X(ADD_SUB, 3) X(ADD_MUL, 3) \
    X(SUB_ADD, 3) X(SUB_SUB, 3) X(SUB_MUL, 3) \
    X(MUL_ADD, 3) X(MUL_SUB, 3) X(MUL_MUL, 3) \
    X(DIV_ADD, 3) X(DIV_SUB, 3) X(DIV_MUL, 3) \
    X(SUB_BY_ADD, 3) X(SUB_BY_SUB, 3) X(SUB_BY_MUL, 3) \
    X(DIV_BY_ADD, 3) X(DIV_BY_SUB, 3) X(DIV_BY_MUL, 3) \
    X(ADD_CEIL_MUL, 3) X(DECAY, 1) X(LOG1P_DECAY, 2) \
    X(LOOK_UP_8, 1) X(LOOK_UP_16, 1)
// clang-format on

enum gm_kernel_op {
    GM_LAST_ELEMENT_OP = GM_ELEMENT_OP_COUNT - 1,
#define X(op, arity) GM_##op,
    GM_KERNEL_OPS(X)
#undef X
        GM_KERNEL_OP_COUNT
};

/* A scalar kernel leaves its result in a CPU register, from which the next may take an operand. */
enum gm_form {
    GM_ON_SCALARS,
    GM_ON_HELD_0,
    GM_ON_HELD_1,
    GM_ON_HELD_2,
    GM_ON_STRIPS,
    GM_ON_NARROW_STRIPS,
    GM_FORMS
};

struct gm_forms {
    gm_handler of[GM_FORMS];
};

struct gm_memory_kernels {
    gm_handler load, load_datum;           /* one element to a scalar */
    gm_handler index, indices;             /* lo + *in[0].cursor, and a strip that counts on */
    gm_handler load_each, load_each_datum; /* a strip of the elements at `offsets` */
    gm_handler sum_each;                   /* of `gathers` */
    /* in[0] at the positions in[1]; NaN for one outside lo..hi */
    gm_handler gather, gather_data;
    /* Stores check lo..hi if they have a site. */
    struct gm_forms store_scalar, store; /* to a scalar; to one element or a strip of them */
    gm_handler store_each;               /* to the elements at `offsets` */
    gm_handler add_at;                   /* in[0] to `additions` at the position in[1] */
    gm_handler scatter_add;              /* in[0] to `out` at a strip of positions, in[1] */
    gm_handler scatter_add_common;       /* where the positions are the same in each lane */
};

enum gm_fold {
    GM_FOLD_SUM,
    GM_FOLD_PRODUCT,
    GM_FOLD_LEAST,
    GM_FOLD_GREATEST,
    GM_FOLD_DOT,     /* the sum of in[0] * in[1] */
    GM_FOLD_DOT_SUB, /* the sum of (in[0] - in[1]) * in[2] */
    GM_FOLD_SQUARED_DIFFERENCE,
    GM_FOLD_LOG, /* the scalar in[1] times the sum of that function of in[0] */
    GM_FOLD_LOG1P,
    GM_FOLD_LOG1P_EXP,
    GM_FOLD_SUM_IN_ORDER, /* one term after another, as written */
    GM_FOLD_PRODUCT_IN_ORDER,
    GM_FOLDS
};

struct gm_reduce_kernels {
    struct gm_forms fold[GM_FOLDS]; /* a strip into the scalar `out` */
    gm_handler recur; /* each element of `out` becomes in[0] * the one before it + in[1] */
};

struct gm_choice_kernels {
    /* lo..hi by the weights in[0], which they overwrite, and the uniform in[1]. The weights are a
     * row, or for each choice a strip, `stride` apart. */
    gm_handler choose, choose_log, choose_each, choose_each_log;
    /* In place of a kernel of `shifted` that gives a whole row of weights, one of `summing` saves a
     * pass. It leaves them as `choose_summed` takes them. */
    gm_handler summing[GM_KERNEL_OP_COUNT], choose_summed;
};

struct gm_random_kernels {
    gm_handler uniforms, normals, ahead, strip_ahead;
    struct gm_forms gamma;         /* shape, normal, uniform */
    struct gm_forms normal_within; /* lo, hi, uniform */
    struct gm_forms count_up;      /* slope, fall, uniform */
};

/* in[0] lies from lo to hi; or it is below in[1], or not above. A test passes in[2] on as its
 * result. */
enum gm_comparison { GM_IN_RANGE, GM_BELOW, GM_NOT_ABOVE, GM_COMPARISONS };

struct gm_kernels {
    const char *name;
    size_t width;
    void (*run)(const struct gm_instr *block, struct gm_frame *frame);
    /* Ends whole code: counts the run, and may go straight on to the next at `restart`. */
    gm_handler again;
    gm_handler end, plain, apply, slice;
    gm_handler unless_zero; /* runs `block`, unless the scalar in[0] is 0 in every lane */
    gm_handler rest;        /* unwinds the stack, in builds where calls in tail position do not */
    const struct gm_forms *elements; /* by gm_op and gm_kernel_op */
    const struct gm_forms *tests;    /* by gm_comparison */
    /* For a product or a quotient of strips, a kernel that first adds `shifts` to them; else NULL.
     */
    const gm_handler *shifted;
    const struct gm_memory_kernels *memory;
    const struct gm_reduce_kernels *reduce;
    const struct gm_choice_kernels *choice;
    const struct gm_random_kernels *random;
};

#endif
