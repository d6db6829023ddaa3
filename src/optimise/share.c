/* The share pass; see passes.h. */
#include "optimise/passes.h"

/* How deeply the loops in `e` nest. */
static int height_of(struct gm_rewriter *pass, const struct gm_expr *e)
{
    const struct gm_expr *known = gm_map_get(&((struct gm_pass *)pass)->notes, e);
    if (known)
        return (int)known->value;
    int height = 0;
    for (int i = 0; i < e->arg_count; i++) {
        const int inner = height_of(pass, e->args[i]);
        height = inner > height ? inner : height;
    }
    height += e->loop ? e->loop->count : 0;
    gm_map_put(pass->ir->arena, &((struct gm_pass *)pass)->notes, e, gm_int(pass->ir, height));
    return height;
}

/* An index is named for the height of its loop, which no loop inside it shares. */
const struct gm_expr *gm_share_rule(struct gm_rewriter *pass, const struct gm_expr *e)
{
    e = gm_rewrite_args(pass, e);
    if (!e->loop || e->op == GM_SLICE)
        return e;
    struct gm_loop shared = *e->loop;
    for (int d = 0; d < shared.count; d++)
        shared.index[d] = gm_index_shared(pass->ir, height_of(pass, e) - d, shared.index[d]);
    return gm_rename_bound(pass->ir, e, &shared);
}
