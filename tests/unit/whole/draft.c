#include "draft.h"

#include <glib.h>
#include <math.h>

enum { MOST_TRIPS = 12000, MOST_WORK = 150000, MOST_CELLS = 3500 };

struct range ints(double lo, double hi)
{
    return (struct range)INTS(lo, hi);
}

struct range reals(double lo, double hi)
{
    return (struct range)REALS(lo, hi);
}

double range_size(struct range r)
{
    return fmax(-r.lo, r.hi);
}

struct range range_add(struct range a, struct range b)
{
    return (struct range){a.is_int && b.is_int, a.lo + b.lo, a.hi + b.hi};
}

struct range range_sub(struct range a, struct range b)
{
    return range_add(a, (struct range){b.is_int, -b.hi, -b.lo});
}

struct range range_mul(struct range a, struct range b)
{
    const double p = a.lo * b.lo, q = a.lo * b.hi, r = a.hi * b.lo, s = a.hi * b.hi;
    return (struct range){a.is_int && b.is_int, fmin(fmin(p, q), fmin(r, s)),
                          fmax(fmax(p, q), fmax(r, s))};
}

struct range range_square(struct range r)
{
    return (struct range){r.is_int, 0, range_size(r) * range_size(r)};
}

struct range range_join(struct range a, struct range b)
{
    return (struct range){a.is_int && b.is_int, fmin(a.lo, b.lo), fmax(a.hi, b.hi)};
}

struct range range_sum(struct range r, double most_terms)
{
    /* A sum of reals may round to more than the product. */
    return range_mul(r, r.is_int ? ints(0, most_terms) : reals(0, most_terms + 0.5));
}

size_t below(struct draft *d, size_t count)
{
    return gm_stream_bits(&d->stream) % count;
}

bool one_in(struct draft *d, size_t count)
{
    return below(d, count) == 0;
}

int between(struct draft *d, int lo, int hi)
{
    return lo + (int)below(d, (size_t)hi - (size_t)lo + 1);
}

static bool has_key(const struct keys *keys, uint64_t key)
{
    for (size_t i = 0; i < keys->count; i++)
        if (keys->items[i] == key)
            return true;
    return false;
}

struct branch branch_begin_at(struct draft *d, uint64_t key)
{
    const struct branch branch = {has_key(d->pruned, key), d->stream, d->at};
    if (!branch.is_pruned)
        GM_PUSH(d->arena, &d->model.branches, key);
    d->stream = gm_stream_seeded(key);
    return branch;
}

struct branch branch_begin(struct draft *d)
{
    return branch_begin_at(d, gm_stream_bits(&d->stream));
}

void branch_end(struct draft *d, const struct branch *branch)
{
    d->stream = branch->stream;
    d->at = branch->at;
}

struct term term(struct draft *d, struct range range, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = gm_vformat(d->arena, format, arguments);
    va_end(arguments);
    return (struct term){text, range};
}

void add_line(struct draft *d, enum section section, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GM_PUSH(d->arena, &d->lines[section], gm_vformat(d->arena, format, arguments));
    va_end(arguments);
}

const char *joined(struct draft *d, const struct gm_texts *texts, const char *separator)
{
    g_autoptr(GString) all = g_string_new("");
    for (size_t i = 0; i < texts->count; i++)
        g_string_append(g_string_append(all, i ? separator : ""), texts->items[i]);
    return gm_arena_text(d->arena, all->str, all->len);
}

const char *new_name(struct draft *d, const char *stem)
{
    return TEXT(d, "%s%d", stem, ++d->names);
}

const char *extent_name(enum axis axis)
{
    static const char *const names[AXES] = {"N", "J", "K", "P"};
    return names[axis];
}

enum axis any_axis(struct draft *d)
{
    static const enum axis axes[] = {ITEMS, ITEMS, ITEMS, GROUPS, GROUPS, COLUMNS, FEW};
    return PICK(d, axes);
}

enum axis short_axis(struct draft *d, int most)
{
    enum axis axis = any_axis(d);
    while (d->extent[axis] > most)
        axis++;
    return axis;
}

struct shape any_shape(struct draft *d)
{
    static const int ranks[] = {0, 0, 1, 1, 1, 1, 1, 2, 2, 3};
    struct shape shape = {0};
    for (const int rank = PICK(d, ranks); shape.rank < rank; shape.rank++) {
        const int room = (int)(MOST_CELLS / cells(d, shape));
        if (room < d->extent[FEW])
            break;
        shape.axis[shape.rank] = short_axis(d, shape.rank ? MIN(room, 17) : room);
    }
    return shape;
}

double cells(const struct draft *d, struct shape shape)
{
    double count = 1;
    for (int k = 0; k < shape.rank; k++)
        count *= d->extent[shape.axis[k]];
    return count;
}

bool can_loop(const struct draft *d, struct shape shape)
{
    const double trips = d->at.trips * cells(d, shape);
    return d->at.index_count + shape.rank <= MOST_INDICES && trips <= MOST_TRIPS &&
           (d->work + trips <= MOST_WORK || trips <= 100);
}

const char *open_index(struct draft *d, enum axis axis)
{
    /* Each name is new, so that a term can be put inside a loop that was opened after it. */
    const char *name = new_name(d, "i");
    g_assert(d->at.index_count < MOST_INDICES);
    d->at.indices[d->at.index_count++] = (struct index){name, axis};
    d->at.trips *= d->extent[axis];
    return name;
}

struct loop open_loop(struct draft *d, struct shape shape)
{
    struct loop loop = {.subscript = "", .ranges = ""};
    for (int k = 0; k < shape.rank; k++) {
        const char *before = k ? ", " : "[", *after = k == shape.rank - 1 ? "]" : "";
        const char *index = loop.index[k] = open_index(d, shape.axis[k]);
        loop.subscript = TEXT(d, "%s%s%s%s", loop.subscript, before, index, after);
        loop.ranges = TEXT(d, "%s%s%s in 1:%s%s", loop.ranges, before, index,
                           extent_name(shape.axis[k]), after);
    }
    return loop;
}
