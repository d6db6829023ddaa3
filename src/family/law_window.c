/* A real law as a family seen through one window: its shifts and scales made one, and its
 * truncations one range of the result. src/dist then works from the range's own ends, and loses no
 * digits far in a tail or in a narrow range. */
#include "family/family.h"
#include "family/law_parts.h"

#include <float.h>

/* The window's range is the use's ends. */
struct move {
    const struct gm_expr *shift, *scale;
};

static const struct gm_expr *moved(struct gm_ir *ir, struct move move, const struct gm_expr *x)
{
    const struct gm_expr *scaled = gm_equals(move.scale, 1) ? x : gm_mul(ir, x, move.scale);
    return gm_equals(move.shift, 0) ? scaled : gm_add(ir, move.shift, scaled);
}

/* A moved normal is a normal, whose truncated draws have a vector form. */
static const struct gm_expr *draw_normal(struct gm_use use, struct move move)
{
    struct gm_ir *ir = use.ir;
    struct gm_law *law = GM_COPY(ir->arena, struct gm_law, use.law, 1);
    law->params[0] = moved(ir, move, use.law->params[0]);
    law->params[1] = gm_mul(ir, gm_converted_param(&use, 1), gm_unary(ir, GM_ABS, move.scale));
    while (law->dist->params[1].conversion != GM_AS_IS)
        law->dist--;
    use.law = law;
    return gm_family_draw_expr(&use);
}

static const struct gm_expr *walk(struct gm_use use, const struct gm_law *law, struct move move,
                                  struct gm_question question);

static const struct gm_expr *walk_kind(struct gm_use use, struct move move,
                                       struct gm_question question)
{
    struct gm_ir *ir = use.ir;
    const struct gm_law *law = use.law;
    switch (law->kind) {
    case GM_LAW_AFFINE: {
        const struct move inner = {moved(ir, move, gm_within(ir, law->shift, -DBL_MAX, DBL_MAX)),
                                   gm_mul(ir, move.scale, gm_checked_scale(&use))};
        return walk(use, law->inner, inner, question);
    }
    case GM_LAW_TRUNCATED: {
        const struct gm_expr *lo = moved(ir, move, law->lo), *hi = moved(ir, move, law->hi);
        use.ends = gm_ends_meet(ir, use.ends, gm_ends_scaled(ir, lo, hi, move.scale));
        return walk(use, law->inner, move, question);
    }
    case GM_LAW_CHOICE: {
        const struct gm_expr *a = walk(gm_use_if(&use, law->condition), law->inner, move, question);
        const struct gm_expr *b =
            walk(gm_use_if(&use, gm_not(ir, law->condition)), law->other, move, question);
        return gm_select(ir, law->condition, a, b);
    }
    default:
        if (question.count == 0 && law->dist->family == &gm_normal_family)
            return draw_normal(use, move);
        return gm_call_window(&use, move.shift, move.scale, question);
    }
}

static const struct gm_expr *walk(struct gm_use use, const struct gm_law *law, struct move move,
                                  struct gm_question question)
{
    const struct gm_span outer = use.ir->here;
    if (law->span.source)
        use.ir->here = law->span;
    use.law = law;
    const struct gm_expr *result = walk_kind(use, move, question);
    use.ir->here = outer;
    return result;
}

bool gm_has_window(const struct gm_law *law)
{
    if (law->inner)
        return gm_has_window(law->inner) && (!law->other || gm_has_window(law->other));
    return law->kind == GM_LAW_FAMILY && !law->dist->is_int && law->dist->family->draw;
}

const struct gm_expr *gm_window_expr(const struct gm_use *use, struct gm_question question)
{
    return walk(*use, use->law, (struct move){gm_real(use->ir, 0), gm_real(use->ir, 1)}, question);
}
