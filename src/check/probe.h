/* A probe tries, at one state, one of the identities that right conditionals obey. The *odds* of a
 * move are the log density of its new value less that of its old. */
#ifndef GM_CHECK_PROBE_H
#define GM_CHECK_PROBE_H

#include "check/move.h"

enum gm_identity {
    GM_OWN_VALUE, /* the odds of move a are the same before and after it */
    GM_SUPPORT,   /* after move a, the conditional of b still allows the value that b has */
    GM_PAIR,      /* a then b changes the log density as b then a does */
    GM_JOINT,     /* move a changes the joint as its conditional says */
    GM_REDUCED,   /* a and b are one move, by a full conditional and by a reduced one */
    GM_IDENTITIES,
    /* Two more that only the thorough check makes, and does not count. */
    GM_VALIDITY, /* the parameters of a's conditional are valid; GM_FORBIDDEN if not */
    GM_BREADTH,  /* a's conditional allows move a if the joint does; GM_FORBIDDEN if not */
    /* This one counts as GM_JOINT. */
    GM_FLOW, /* a's transition keeps the joint's density at the end of move a */
};

/* Both moves are undone before it runs, and again afterwards. */
struct gm_probe {
    enum gm_identity identity;
    const struct gm_move *a, *b;
    struct gm_joint_view *joint;  /* for GM_JOINT, GM_BREADTH and GM_FLOW */
    struct gm_integral *left_out; /* for GM_REDUCED: what b leaves out, solved */
};

enum gm_probe_result {
    GM_HOLDS,
    GM_SKIPPED,
    /* Every result from here on is a failure. */
    GM_IMPOSSIBLE, /* the state itself is forbidden */
    GM_DIFFERS,
    GM_FORBIDDEN, /* one side allows a move, and the other does not */
};

/* What a probe found. */
struct gm_reading {
    enum gm_probe_result outcome;
    /* The two sides of the identity. For a pair of moves, each side is how much one move changes
     * the log odds of the other. */
    double a, b;
    double scale;
    const struct gm_move *forbidder; /* whose conditional forbids; NULL for the joint */
    bool needs_both;                 /* it forbids only the state after both moves */
    bool joint_allows;               /* what it forbids; set when blame is narrowed */
    struct gm_site culprit;          /* likewise: a left-out site, if that is at fault */
    bool is_doubtful;                /* it was skipped with a sign of a fault, but no proof */
    const char *reason;              /* why it was skipped */
};

/* Whether a probe can start from `change`, which is at the present state. If not, says why. */
bool gm_can_start(struct gm_change change, const struct gm_move *move, struct gm_reading *why);

/* A failure that rounding could explain (see enum gm_shake) comes back as GM_SKIPPED. */
struct gm_reading gm_probe_run(struct gm_check_state *state, const struct gm_probe *probe);

#endif
