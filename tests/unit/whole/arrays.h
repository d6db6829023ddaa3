/* Data, variables and lets, which are declared when a term first asks for them. */
#ifndef GM_TESTS_WHOLE_ARRAYS_H
#define GM_TESTS_WHOLE_ARRAYS_H

#include "draft.h"

struct range kind_range(const struct draft *d, enum kind kind);
/* One that scalar distributions draw. */
enum kind any_kind(struct draft *d);
enum kind label_kind(enum axis axis);

const struct array *data(struct draft *d, enum kind kind, struct shape shape);
/* Data with missing cells, and no conditional. */
const struct array *data_with_gaps(struct draft *d, enum kind kind, struct shape shape);
/* Data instead, if there are enough variables or this one may not be read here. */
const struct array *variable(struct draft *d, enum kind kind, struct shape shape);
const struct array *data_or_variable(struct draft *d, enum kind kind, struct shape shape);
/* Declares a variable whose conditional the caller writes. No term reads it before publish(). */
struct array *private_variable(struct draft *d, enum kind kind, struct shape shape);
void publish(struct draft *d, struct array *array);

bool may_read(const struct draft *d, const struct array *array);
/* One of the list that may be read here, or NULL. */
const struct array *any_of(struct draft *d, const struct arrays *arrays);

/* The array's name with a subscript, which may be "". Every read goes through this. */
struct term read_at(struct draft *d, const struct array *array, const char *subscript, ...)
    GM_PRINTF(3, 4);
struct term read_whole(struct draft *d, const struct array *array);
/* A valid index, most often one of the context. */
const char *index_into(struct draft *d, enum axis axis);
struct term element(struct draft *d, const struct array *array);

/* Between these two the context has the indices of a new let or tally alone. */
struct definition {
    struct shape shape;
    struct loop loop;
    struct context outer;
    struct reads outer_reads;
    double outer_work;
};

enum definition_kind {
    LET,
    TALLY,
    PARTIAL_LET, /* these two have elements that only their first reader knows how to read */
    PARTIAL_TALLY,
    WRITTEN_LET, /* its statements are there already, and `body` gives its name */
};

struct definition definition_begin(struct draft *d, struct shape shape);
const struct array *definition_end(struct draft *d, const struct definition *definition,
                                   enum definition_kind kind, struct term body);

#endif
