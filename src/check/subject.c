#include "check/subject.h"

#include <math.h>

/* Reads are listed while they average at most this many for each point and element. */
enum { READS_EACH = 16, FEW_READS = 4096 };

static struct gm_subject subject_of(struct gm_bench *bench,
                                    const struct gm_conditional *conditional)
{
    struct gm_ir *ir = bench->ir;
    struct gm_subject subject = {
        .conditional = conditional,
        .array = conditional->target.array,
        .law = gm_law_leave_out(ir, conditional->law, &conditional->left_out),
        .points = gm_loop_size(&conditional->loop),
        .width = gm_loop_size(&conditional->target.slice),
        .elements = gm_place_numbers(ir, &conditional->target, &conditional->loop),
    };
    subject.is_point = gm_equals(gm_law_is_point(ir, subject.law), 1);
    gm_law_exprs(ir, subject.law, &subject.exprs);
    for (size_t i = 0; i < subject.exprs.count; i++)
        subject.variables =
            gm_set_union(bench->arena, subject.variables, subject.exprs.items[i]->variables);
    return subject;
}

static void add_owner(struct gm_bench *bench, struct gm_subjects *subjects,
                      struct gm_subject *subject)
{
    const struct gm_owner ***owners = &subjects->owners[subject->array->id];
    if (!*owners)
        *owners = GM_NEW(bench->arena, const struct gm_owner *, subject->array->size);
    struct gm_owner *owner =
        GM_NEW(bench->arena, struct gm_owner, subject->points * subject->width);
    for (size_t point = 0; point < subject->points; point++) {
        const struct gm_draw_site site = {subject, point};
        for (size_t i = 0; i < subject->width; i++, owner++) {
            const struct gm_owner **first = &(*owners)[gm_site_element(site, i)];
            *owner = (struct gm_owner){site, *first};
            *first = owner;
        }
    }
}

struct gm_subjects gm_subjects_make(struct gm_bench *bench)
{
    const struct gm_model *model = bench->model;
    struct gm_subjects subjects = {.count = model->conditionals.count,
                                   .array_count = bench->ir->arrays.count};
    subjects.items = GM_NEW(bench->arena, struct gm_subject, subjects.count);
    subjects.owners = GM_NEW(bench->arena, const struct gm_owner **, subjects.array_count);
    /* Backwards, so that an element's owners stand in the order of the file. */
    for (size_t i = subjects.count; i-- > 0;) {
        subjects.items[i] = subject_of(bench, &model->conditionals.items[i]);
        add_owner(bench, &subjects, &subjects.items[i]);
    }
    return subjects;
}

struct gm_subject gm_subject_with_law(const struct gm_subject *subject, const struct gm_law *law)
{
    struct gm_subject copy = *subject;
    copy.law = law;
    copy.draw = copy.weigh = copy.step = (struct gm_formula){0};
    return copy;
}

const char *gm_target_text(struct gm_arena *arena, const struct gm_subject *subject)
{
    const struct gm_span span = subject->conditional->target_span;
    return gm_format(arena, "%.*s", (int)(span.end - span.begin), span.source->text + span.begin);
}

const struct gm_owner *gm_owners_of(const struct gm_subjects *subjects,
                                    struct gm_state_element element)
{
    const uint32_t id = element.array->id;
    return id < subjects->array_count && subjects->owners[id] ? subjects->owners[id][element.number]
                                                              : NULL;
}

struct gm_draw_site gm_full_site(const struct gm_subjects *subjects,
                                 struct gm_state_element element)
{
    for (const struct gm_owner *owner = gm_owners_of(subjects, element); owner; owner = owner->next)
        if (gm_is_full(owner->site.subject))
            return owner->site;
    return (struct gm_draw_site){0};
}

bool gm_site_draws(struct gm_draw_site site, struct gm_state_element element)
{
    for (size_t i = 0; site.subject->array == element.array && i < site.subject->width; i++)
        if (gm_site_element(site, i) == element.number)
            return true;
    return false;
}

bool gm_sites_overlap(struct gm_draw_site a, struct gm_draw_site b)
{
    if (a.subject == b.subject || a.subject->array != b.subject->array)
        return a.subject == b.subject && a.point == b.point;
    for (size_t i = 0; i < a.subject->width; i++)
        if (gm_site_draws(b, (struct gm_state_element){a.subject->array, gm_site_element(a, i)}))
            return true;
    return false;
}

const char *gm_site_name(struct gm_bench *bench, struct gm_draw_site site)
{
    const struct gm_array *array = site.subject->array;
    if (site.subject->width == array->size && site.subject->conditional->target.slice.count)
        return array->name;
    size_t first = gm_site_element(site, 0), last = gm_site_element(site, site.subject->width - 1);
    if (first == last)
        return gm_element_name(bench->arena, array, first);
    const char *text = "]";
    for (int d = array->rank - 1; d >= 0; d--) {
        const size_t extent = array->extent[d], from = first % extent, to = last % extent;
        const char *index = from == to ? gm_format(bench->arena, "%zu", from + 1)
                                       : gm_format(bench->arena, "%zu:%zu", from + 1, to + 1);
        text = gm_format(bench->arena, "%c%s%s", d ? ',' : '[', index, text);
        first /= extent;
        last /= extent;
    }
    return gm_format(bench->arena, "%s%s", array->name, text);
}

/* Where `value` stands in a rising list, or would. */
static size_t place_in(const uint32_t *list, size_t count, size_t value)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = (low + count) / 2;
        if (list[middle] < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

const struct gm_reads *gm_subject_reads(struct gm_bench *bench, struct gm_subject *subject,
                                        const struct gm_array *variable, size_t limit)
{
    if (!subject->reads)
        subject->reads = GM_NEW(bench->arena, struct gm_listing, subject->variables.count);
    struct gm_listing *listing =
        &subject->reads[place_in(subject->variables.id, subject->variables.count, variable->id)];
    if (listing->limit == 0 || (listing->reads.is_dense && listing->limit < limit)) {
        *listing = (struct gm_listing){
            gm_reads_of(bench->ir, &subject->exprs, &subject->conditional->loop, variable, limit),
            limit};
        gm_bench_count_compiling(bench);
    }
    return &listing->reads;
}

struct gm_read_list gm_site_reads(struct gm_bench *bench, struct gm_draw_site site,
                                  const struct gm_array *variable)
{
    struct gm_subject *subject = site.subject;
    if (!gm_set_has(subject->variables, variable->id))
        return (struct gm_read_list){0};
    const struct gm_read_list all = {NULL, variable->size};
    if (variable->size == 1)
        return all;
    const struct gm_reads *reads = gm_subject_reads(
        bench, subject, variable, FEW_READS + READS_EACH * (subject->points + variable->size));
    if (reads->is_dense)
        return all;
    const size_t start = reads->start[site.point], count = reads->start[site.point + 1] - start;
    return (struct gm_read_list){count ? reads->element + start : NULL, count};
}

bool gm_site_may_read(struct gm_bench *bench, struct gm_draw_site site,
                      struct gm_state_element element)
{
    const struct gm_read_list list = gm_site_reads(bench, site, element.array);
    if (!list.elements)
        return list.count > 0;
    const size_t at = place_in(list.elements, list.count, element.number);
    return at < list.count && list.elements[at] == element.number;
}

bool gm_site_reads_site(struct gm_bench *bench, struct gm_draw_site reader,
                        struct gm_draw_site site)
{
    for (size_t i = 0; i < site.subject->width; i++)
        if (gm_site_may_read(
                bench, reader,
                (struct gm_state_element){site.subject->array, gm_site_element(site, i)}))
            return true;
    return false;
}

void gm_site_get(struct gm_bench *bench, struct gm_draw_site site, double *values)
{
    for (size_t i = 0; i < site.subject->width; i++)
        values[i] = gm_bench_get(bench, site.subject->array, gm_site_element(site, i));
}

void gm_site_set(struct gm_bench *bench, struct gm_draw_site site, const double *values)
{
    for (size_t i = 0; i < site.subject->width; i++)
        gm_bench_set(bench, site.subject->array, gm_site_element(site, i), values[i]);
}

const double *gm_site_draw(struct gm_bench *bench, struct gm_draw_site site)
{
    struct gm_subject *subject = site.subject;
    const struct gm_conditional *conditional = subject->conditional;
    if (!subject->draw.expr)
        subject->draw = (struct gm_formula){
            .expr = gm_law_draw(bench->ir, subject->law, &conditional->loop,
                                gm_place_value(bench->ir, &conditional->target)),
            .at = conditional->loop};
    const double *values = gm_formula_run(bench, &subject->draw, site.point);
    for (size_t i = 0; i < subject->width; i++)
        if (!gm_may_hold(subject->array, values[i]))
            return NULL;
    return values;
}

const struct gm_expr *gm_unknown_term(struct gm_ir *ir, const struct gm_law *law,
                                      const struct gm_expr *value)
{
    if (law->kind == GM_LAW_DENSITY || gm_law_is_normalised(law))
        return gm_int(ir, 0);
    if (law->kind == GM_LAW_CHOICE)
        return gm_select(ir, law->condition, gm_unknown_term(ir, law->inner, value),
                         gm_unknown_term(ir, law->other, value));
    if (law->kind == GM_LAW_AFFINE && law->shift)
        value = gm_sub(ir, value, law->shift);
    if (law->kind == GM_LAW_AFFINE && law->scale)
        value = gm_div(ir, value, law->scale);
    if (law->kind != GM_LAW_FAMILY)
        return gm_unknown_term(ir, law->inner, value);
    /* The missing term is a function of the value and of the first parameter. */
    return gm_mul(ir, gm_add(ir, gm_unary(ir, GM_LOG, value), value),
                  gm_unary(ir, GM_SQRT, law->params[0]));
}

static void prepare_weighing(struct gm_ir *ir, struct gm_subject *subject)
{
    const struct gm_law *law = subject->law;
    const struct gm_expr *from = NULL, *to = NULL;
    subject->candidates[0] = gm_candidate_for(ir, &subject->conditional->target, &from);
    subject->candidates[1] = gm_candidate_for(ir, &subject->conditional->target, &to);
    const struct gm_expr *parts[] = {
        gm_law_log_kernel(ir, law, from),
        gm_law_log_kernel(ir, law, to),
        gm_sub(ir, gm_unknown_term(ir, law, to), gm_unknown_term(ir, law, from)),
        law->is_int ? gm_int(ir, 0) : gm_law_is_point(ir, law),
    };
    subject->weigh = (struct gm_formula){.expr = gm_join(ir, GM_COUNT(parts), parts),
                                         .at = subject->conditional->loop};
}

struct gm_change gm_site_weigh(struct gm_bench *bench, struct gm_draw_site site, const double *from,
                               const double *to)
{
    struct gm_subject *subject = site.subject;
    if (!subject->weigh.expr)
        prepare_weighing(bench->ir, subject);
    gm_machine_write(bench->machine, subject->candidates[0], 0, from);
    gm_machine_write(bench->machine, subject->candidates[1], 0, to);
    const double *values = gm_formula_run(bench, &subject->weigh, site.point);
    return (struct gm_change){.from = values[0],
                              .to = values[1],
                              .delta = values[1] - values[0],
                              .unknown = values[2],
                              .is_point = values[3] != 0};
}

double gm_site_log_density(struct gm_bench *bench, struct gm_draw_site site, const double *value)
{
    struct gm_subject *subject = site.subject;
    if (!subject->step.expr) {
        struct gm_ir *ir = bench->ir;
        const struct gm_expr *candidate = NULL;
        subject->step_candidate = gm_candidate_for(ir, &subject->conditional->target, &candidate);
        const struct gm_expr *parts[] = {gm_law_log_density(ir, subject->law, candidate),
                                         gm_law_is_point(ir, subject->law)};
        subject->step = (struct gm_formula){.expr = gm_join(ir, GM_COUNT(parts), parts),
                                            .at = subject->conditional->loop};
    }
    gm_machine_write(bench->machine, subject->step_candidate, 0, value);
    const double *values = gm_formula_run(bench, &subject->step, site.point);
    return values[1] != 0 && !subject->law->is_int ? NAN : values[0];
}
