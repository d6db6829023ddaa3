/* Finds where a density jumps. A gradient cannot see that, so trajectories would be turned down. */
#include "move/lines.h"

#include "family/law.h"
#include "ir/exactness.h"

struct search {
    struct gm_ir *ir;
    struct gm_set members;
    struct gm_map seen;
    struct gm_span line;
    struct gm_obstacle *obstacle;
};

static const struct gm_array *member_in(const struct search *self, const struct gm_expr *e)
{
    for (uint32_t i = 0; i < self->members.count; i++)
        if (gm_set_has(e->variables, self->members.id[i]))
            return self->ir->arrays.items[self->members.id[i]];
    return NULL;
}

/* False if `e` reads a member. */
static bool is_free_of_members(const struct search *self, const struct gm_expr *e,
                               struct gm_span span, const char *what)
{
    const struct gm_array *member = member_in(self, e);
    return !member || gm_obstruct(self->obstacle, member, span.source ? span : self->line,
                                  gm_format(self->ir->arena, "the density jumps where %s %s", what,
                                            member->name));
}

/* The comparisons in a family's forms choose among ways to work out one function, so only those
 * that the model writes count. */
static bool has_no_jump(struct search *self, const struct gm_expr *e)
{
    if (!member_in(self, e) || !gm_map_visit(self->ir->arena, &self->seen, e))
        return true;
    if (e->op == GM_LOAD && e->array->body && !has_no_jump(self, e->array->body))
        return false;
    for (int i = 0; i < e->arg_count; i++)
        if (!has_no_jump(self, e->args[i]))
            return false;
    if (gm_is_written_jump(self->ir, e))
        return is_free_of_members(self, e, e->span, "it compares or rounds");
    return !e->is_int || (e->op != GM_APPLY && e->op != GM_CALL) ||
           is_free_of_members(self, e, e->span, "it makes an int of");
}

static bool has_no_moving_point(const struct search *self, const struct gm_law *law)
{
    if (law->kind == GM_LAW_FAMILY && law->spelling.family->is_point)
        return is_free_of_members(self, law->params[0], law->span, "a point depends on");
    return (!law->inner || has_no_moving_point(self, law->inner)) &&
           (!law->other || has_no_moving_point(self, law->other));
}

static bool has_no_moving_end(const struct search *self, const struct gm_law *law)
{
    if (law->rank)
        return true;
    struct gm_ends ends = gm_ends_of(self->ir, law->lo, law->hi);
    if (!law->is_int)
        ends = gm_law_ends(self->ir, law);
    return is_free_of_members(self, ends.lo, law->span, "a support depends on") &&
           is_free_of_members(self, ends.hi, law->span, "a support depends on");
}

bool gm_term_is_smooth(struct gm_ir *ir, const struct gm_joint_term *term,
                       const struct gm_moved *members, size_t count, struct gm_obstacle *obstacle)
{
    struct search self = {ir, .line = term->span, .obstacle = obstacle};
    for (size_t m = 0; m < count; m++)
        self.members = gm_set_with(ir->arena, self.members, members[m].variable->id);
    if (!has_no_jump(&self, term->log_density))
        return false;
    return !term->law ||
           (has_no_moving_point(&self, term->law) &&
            (gm_member_on_left(ir, term, members, count) || has_no_moving_end(&self, term->law)));
}
