/* Blocked and collapsed steps. The derived ones need conditionals that fit together, so theirs come
 * from one quadratic energy over two vectors. */
#include "steps.h"

#include <math.h>

enum { MOST_STATES = 2500 };

/* Where an element of a vector is linked to another of it. Each is symmetric. */
static const char *const neighbourhoods[] = {
    "0",
    "abs(i - j) == 1",
    "abs(i - j) <= 3",
    "ceil(i / 3) == ceil(j / 3)",
    "min(i, j) == 1",
    "(i * j + 3 * (i + j)) % 11 == 0",
    "1",
};

/* Where an element of the first vector is linked to one of the second. */
static const char *const couplings[] = {"i == j", "i % 3 == j % 3", "(i * 7 + j * j) % 5 == 0",
                                        "1"};

/* One of the two vectors. */
struct side {
    struct array *array;
    enum axis axis;
    const char *inner; /* its matrix of links */
    const char *field; /* a let that reads other variables */
    const char *outer; /* the link from its element i to the other's j */
};

static const char *links(struct draft *d, enum axis rows, enum axis columns, const char *where)
{
    const char *name = new_name(d, "links"), *r = extent_name(rows), *c = extent_name(columns);
    add_line(
        d, DATA,
        "data real %s[%s, %s] = [if %s then sin(i * j + i + j) else 0 for i in 1:%s, j in 1:%s]",
        name, r, c, where, r, c);
    return name;
}

static const char *let_in(struct draft *d, struct shape shape, struct range range)
{
    const struct definition definition = definition_begin(d, shape);
    return definition_end(d, &definition, LET, term_in(d, range))->name;
}

static struct side side_new(struct draft *d, enum kind kind, enum axis axis)
{
    struct side side = {.array = private_variable(d, kind, SHAPE(axis)), .axis = axis};
    side.inner = links(d, axis, axis, TEXT(d, "i != j and %s", PICK(d, neighbourhoods)));
    side.field = let_in(d, SHAPE(axis), reals(-3, 3));
    return side;
}

/* What multiplies element i in the energy. */
static const char *pull(struct draft *d, const struct side *own, const struct side *other)
{
    const char *inner = TEXT(d, "%s[i, j]", own->inner);
    const char *guard =
        one_in(d, 2) && own->array->kind == REAL ? "" : TEXT(d, " if %s != 0", inner);
    return TEXT(
        d, "(%s[i] + sum(%s * %s[j] for j in 1:%s%s) + sum(%s * %s[j] for j in 1:%s if %s != 0))",
        own->field, inner, own->array->name, extent_name(own->axis), guard, own->outer,
        other->array->name, extent_name(other->axis), own->outer);
}

static void write_gaussian(struct draft *d, const struct side *own, const struct side *other,
                           const char *scale)
{
    /* $1 is the pull, $2 the diagonal of the precision, and $3 scales all of that. */
    static const char *const laws[] = {
        "normal($1 / $2, prec = $2 * $3)",
        "normal($1 / $2, var = 1 / ($2 * $3))",
        "$1 / $2 + normal(0, sd = 1) / sqrt($2 * $3)",
        "normal($1, prec = $3 / $2) / $2",
    };
    const char *diagonal = new_name(d, "diagonal");
    add_line(d, LETS, "let %s[i in 1:%s] = 1 + sum(abs(%s[i, :])) + sum(abs(%s) for j in 1:%s)",
             diagonal, extent_name(own->axis), own->inner, own->outer, extent_name(other->axis));
    const char *values[] = {pull(d, own, other), TEXT(d, "%s[i]", diagonal), scale};
    add_line(d, CONDITIONALS, "%s[i] ~ %s", own->array->name,
             substituted(d, PICK(d, laws), values));
}

static void write_finite(struct draft *d, const struct side *own, const struct side *other,
                         const char *scale)
{
    /* $1 is the pull, and $2 the element. */
    static const char *const bits[] = {"bernoulli(logit = $1)", "bernoulli(inv_logit($1))",
                                       "density(log = $2 * $1)"};
    static const char *const spins[] = {"categorical(log = [v * $1 for v in -1:1]) - 2",
                                        "density(log = $2 * $1 - $2^2)"};
    const char *values[] = {TEXT(d, "(%s * %s / 8)", pull(d, own, other), scale),
                            TEXT(d, "%s[i]", own->array->name)};
    add_line(d, CONDITIONALS, "%s ~ %s", values[1],
             substituted(d, own->array->kind == BIT ? PICK(d, bits) : PICK(d, spins), values));
}

enum treatment { BLOCK_FIRST, BLOCK_BOTH, BLOCK_PAIRS, COLLAPSE_SECOND, TREATMENTS };

static void request(struct draft *d, enum treatment treatment, struct array *x, struct array *y)
{
    struct gm_schedule_request *request = &d->model.request;
    publish(d, x);
    if (treatment == COLLAPSE_SECOND) {
        GM_PUSH(d->arena, &request->collapses, y->name);
        d->needs_fixed_scan = true;
        return;
    }
    publish(d, y);
    static const char *const members[] = {"$1", "$1, $2", "$1[i], $2[i]"};
    GM_PUSH(d->arena, &request->blocks,
            substituted(d, members[treatment], (const char *[]){x->name, y->name}));
}

static double states(const struct draft *d, enum kind kind, enum axis axis)
{
    return pow(kind == BIT ? 2 : 3, d->extent[axis]);
}

static void derived(struct draft *d, enum kind kind)
{
    const enum treatment treatment = (enum treatment)below(d, TREATMENTS);
    enum axis first = short_axis(d, 65), second = short_axis(d, 33);
    if (treatment == BLOCK_PAIRS)
        second = first;
    else if (kind != REAL && states(d, kind, first) * states(d, kind, second) > MOST_STATES)
        first = second = FEW;
    if (treatment != BLOCK_PAIRS && kind == SPIN && pow(states(d, kind, first), 2) > MOST_STATES)
        kind = BIT;
    /* Each joint state of a finite step works out the fields again. */
    d->at.trips = kind == REAL || treatment == BLOCK_PAIRS ? 9 : 1000;
    if (one_in(d, 3))
        d->at.banned.all = UINT64_MAX;
    struct side x = side_new(d, kind, first), y = side_new(d, kind, second);
    const char *between_them = links(d, first, second, PICK(d, couplings));
    x.outer = TEXT(d, "%s[i, j]", between_them);
    y.outer = TEXT(d, "%s[j, i]", between_them);
    const char *scale = let_in(d, SCALAR, reals(0.5, 3));
    (kind == REAL ? write_gaussian : write_finite)(d, &x, &y, scale);
    (kind == REAL ? write_gaussian : write_finite)(d, &y, &x, scale);
    request(d, treatment, x.array, y.array);
}

static void gaussian_pair(struct draft *d)
{
    derived(d, REAL);
}

static void finite_pair(struct draft *d)
{
    derived(d, one_in(d, 2) ? BIT : SPIN);
}

/* A random walk down each column of a matrix, or along each row, which is a block of its own. */
static void gaussian_series(struct draft *d)
{
    const enum axis rows = short_axis(d, 9), steps = short_axis(d, 300);
    struct array *x = private_variable(d, REAL, SHAPE(rows, steps));
    const char *values[] = {x->name, extent_name(steps), let_in(d, x->shape, reals(-3, 3)), NULL};
    values[3] = let_in(d, SHAPE(rows), reals(0.25, 3));
    add_line(d, CONDITIONALS, "%s",
             substituted(d,
                         "$1[i, t] ~ normal(($3[i, t] + $4[i] * ((if t > 1 then $1[i, t - 1] else "
                         "0) + (if t < $2 then $1[i, t + 1] else 0))) / (1 + 2 * $4[i]), "
                         "prec = 1 + 2 * $4[i])",
                         values));
    publish(d, x);
    GM_PUSH(d->arena, &d->model.request.blocks,
            one_in(d, 2) ? x->name : TEXT(d, "%s[i, :]", x->name));
}

/* A chain of bits or spins along each row of a matrix. */
static void finite_series(struct draft *d)
{
    /* $1 is the element, $2 its field, $3 the coupling, and $4 and $5 its neighbours. */
    static const char *const bits[] = {
        "bernoulli(logit = $2 + $3 * ($4 + $5))",
        "bernoulli(1 / (1 + exp(-$2 - $3 * ($4 + $5))))",
        "categorical([exp(v * $2) * exp($3 * v * $4) * exp($3 * v * $5) for v in 0:1]) - 1",
    };
    static const char *const spins[] = {
        "categorical(log = [v * ($2 + $3 * $4) + $3 * v * $5 for v in -1:1]) - 2",
        "density(log = $1 * ($2 + $3 * ($4 + $5)) - $1^2)",
    };
    const enum kind kind = one_in(d, 2) ? BIT : SPIN;
    const enum axis rows = short_axis(d, 9), steps = short_axis(d, 300);
    struct array *x = private_variable(d, kind, SHAPE(rows, steps));
    const char *field = let_in(d, x->shape, reals(-3, 3));
    const char *values[] = {
        TEXT(d, "%s[i, t]", x->name), TEXT(d, "%s[i, t]", field),
        TEXT(d, "%s[i]", let_in(d, SHAPE(rows), reals(-2, 2))),
        TEXT(d, "(if t > 1 then %s[i, t - 1] else 0)", x->name),
        TEXT(d, "(if t < %s then %s[i, t + 1] else 0)", extent_name(steps), x->name)};
    add_line(d, CONDITIONALS, "%s ~ %s", values[0],
             substituted(d, kind == BIT ? PICK(d, bits) : PICK(d, spins), values));
    publish(d, x);
    GM_PUSH(d->arena, &d->model.request.blocks,
            one_in(d, 2) ? x->name : TEXT(d, "%s[i, :]", x->name));
}

/* An indexed block of two written updates, as of an indicator and its coefficient. */
static void written_pair(struct draft *d)
{
    const enum axis axis = any_axis(d);
    struct array *first = private_variable(d, any_kind(d), SHAPE(axis));
    struct array *second = private_variable(d, any_kind(d), SHAPE(axis));
    publish(d, first);
    const char *i = open_index(d, axis);
    d->at.target = first;
    const char *law = scalar_law(d, first->kind);
    if (one_in(d, 2) && can_loop(d, SHAPE(axis))) {
        const char *others = new_name(d, "others");
        add_line(d, LETS, "tally %s = sum(%s[j] for j in 1:%s)", others, second->name,
                 extent_name(axis));
        law = TEXT(d, "if %s > %d then (%s) else (%s)", others, d->extent[axis] / 2,
                   scalar_law(d, first->kind), law);
    }
    add_line(d, CONDITIONALS, "%s[%s] without %s[%s] ~ %s", first->name, i, second->name, i, law);
    publish(d, second);
    add_line(d, CONDITIONALS, "%s[%s] ~ %s", first->name, i, scalar_law(d, first->kind));
    d->at.target = second;
    add_line(d, CONDITIONALS, "%s[%s] ~ %s", second->name, i, scalar_law(d, second->kind));
    GM_PUSH(d->arena, &d->model.request.blocks, TEXT(d, "%s[i], %s[i]", first->name, second->name));
}

void write_block(struct draft *d)
{
    static void (*const forms[])(struct draft *) = {
        gaussian_pair,   gaussian_pair, finite_pair,  finite_pair,
        gaussian_series, finite_series, written_pair, written_pair,
    };
    PICK(d, forms)(d);
}
