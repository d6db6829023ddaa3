/* point(v), which is always v. It has only vector forms. */
#include "family/law_parts.h"

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    const struct gm_expr *value = use->law->params[0];
    if (!gm_is_bounded(use->ends))
        return value;
    return gm_require(use->ir, gm_ends_have(use->ir, use->ends, value), value, GM_POINT_OUTSIDE);
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *at = gm_checked_param(use, 0);
    const struct gm_expr *is_at =
        use->law->is_int ? gm_binary(ir, GM_EQ, x, at)
                         : gm_binary(ir, GM_LE, gm_unary(ir, GM_ABS, gm_sub(ir, x, at)),
                                     gm_mul(ir, gm_unary(ir, GM_ABS, at), gm_real(ir, 1e-9)));
    return (struct gm_density){.log_density = gm_only_if(ir, is_at, gm_real(ir, 0))};
}

static const struct gm_expr *mass_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    return gm_only_if(ir, gm_ends_have(ir, use->ends, gm_checked_param(use, 0)), gm_real(ir, 0));
}

const struct gm_family gm_point_family = {
    .name = "point",
    .spellings = {{{"v", .domain = GM_FINITE}}},
    .is_point = true,
    .draw_form = draw_form,
    .density_form = density_form,
    .mass_form = mass_form,
};

const struct gm_family gm_int_point_family = {
    .name = "point",
    .is_int = true,
    .spellings = {{{"v", GM_FINITE, .is_int = true}}},
    .is_point = true,
    .draw_form = draw_form,
    .density_form = density_form,
    .mass_form = mass_form,
};
