/* A BUGS file as it is written. In its expressions every number is a GM_NODE_REAL, a GM_NODE_RANGE
 * is the operator `:` or an empty subscript, and a call is one of BUGS's. */
#ifndef GM_BUGS_BUGS_TEXT_H
#define GM_BUGS_BUGS_TEXT_H

#include "syntax/reader.h"

#define GM_MAX_BUGS_BYTES ((size_t)1 << 20)

/* One `<-` or `~`. */
struct gm_relation {
    struct gm_span span;
    const struct gm_node *subject, *value;
    const struct gm_node *link;    /* the name in `logit(p) <-`, or NULL */
    const struct gm_node *ends[2]; /* of T(,) or I(,); NULL where left out */
    bool is_drawn, is_censored;
    bool is_in_data_block;
    struct gm_nodes loops; /* around it, outermost first: `in` clauses of any expression */
};

static inline bool gm_has_ends(const struct gm_relation *relation)
{
    return relation->ends[0] || relation->ends[1];
}

struct gm_relations GM_LIST(struct gm_relation *);

struct gm_bugs_program {
    struct gm_nodes declared; /* after `var` */
    struct gm_relations data, model;
};

/* False, having reported why, if the text is wrong. */
bool gm_bugs_parse(struct gm_arena *arena, const struct gm_source *source, struct gm_diag *diag,
                   struct gm_bugs_program *program);

/* What the scanner and the parser in grammar/ call. */

struct gm_bugs_parse {
    struct gm_bugs_program *program;
    struct gm_relations *block; /* that is being read */
    struct gm_nodes loops;      /* that are open */
};

bool gm_bugs_scan(struct gm_reader *reader);
bool gm_bugs_open_loop(struct gm_reader *reader, struct gm_bugs_parse *parse,
                       struct gm_node *clause);
void gm_bugs_add_relation(struct gm_reader *reader, struct gm_bugs_parse *parse,
                          struct gm_relation relation);
/* Says what is wrong with the token before `next`, given what could have stood there. */
void gm_bugs_report_syntax(struct gm_reader *reader, const char *const *expected, size_t count);

#endif
