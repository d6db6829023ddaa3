/* Arrays in pieces, most of which read themselves. As no element depends on itself, the arrays are
 * right if each piece's equation holds of them, and that is what the model claims. */
#include "claims.h"

#include <glib.h>
#include <string.h>

enum { MOST_PIECES = 5 };

/* `array[at] = … for over if only_if`. The value is a random step from the elements `p` and `q`;
 * with no `p` it is a start. In `at` and `over`, ", " only parts subscripts and ranges. */
struct piece {
    const char *array, *at, *over, *p, *q, *only_if;
};

/* Each defines all of $a, and all of $b if any of it, whatever the extents are. $g is data that
 * indexes the first axis, and $z is like it but may be a variable. */
static const struct scheme {
    int rank;
    struct piece pieces[MOST_PIECES];
} schemes[] = {
    // clang-format off
    {1, {{"$a", .at = "1"}, {"$a", .at = "$i", "$i in 2:$N", "$a[$i - 1]"}}},
    {1, {{"$a", .at = "$N"}, {"$a", .at = "$i", "$i in 1:$N - 1", "$a[$i + 1]", "$a[$N]"}}},
    {1, {{"$a", .at = "1"},
         {"$a", .at = "$i + 1", "$i in 1:$N - 1", "$a[$i]", "$a[max($i - 2, 1)]"}}},
    {1, {{"$a", .at = "$N"}, {"$a", .at = "$N - $i", "$i in 1:$N - 1", "$a[$N + 1 - $i]"}}},
    {1, {{"$a", .at = "$i", "$i in 1:$N", "(if $i > 1 then $a[$i - 1] else 1)",
          "(if $i > 2 then $a[$i - 2] else 0)"}}},
    {1, {{"$a", .at = "$i", "$i in 1:min(3,$N)"}, {"$a", .at = "$i", "$i in 4:$N", "$a[$i - 3]"}}},
    {1, {{"$a", .at = "1"},
         {"$a", .at = "$i", "$i in 2:$N", "max($a[1:$i - 1])", "$a[floor($i / 2)]"}}},
    {1, {{"$a", .at = "1"},
         {"$a", .at = "$i", "$i in 2:$N", "min($a[$k] for $k in 1:$i - 1 if $k % 2 == 1)"}}},
    {1, {{"$a", .at = "1"},
         {"$a", .at = "$i", "$i in 2:$N", "(if $z[$i] % 2 == 0 then $a[$i - 1] else $a[1])"}}},
    {1, {{"$a", .at = "$i", "$i in 1:$N", .only_if = "$g[$i] >= $i"},
         {"$a", .at = "$i", "$i in 1:$N", "$a[$g[$i]]", .only_if = "$g[$i] < $i"}}},
    {1, {{"$a", .at = "2 * $i - 1", "$i in 1:ceil($N / 2)"},
         {"$a", .at = "2 * $i", "$i in 1:floor($N / 2)", "$a[2 * $i - 1]", "$a[1]"}}},
    {1, {{"$a", .at = "1"},
         {"$a", .at = "$i", "$i in 2:$N", "$a[$i - 1]", .only_if = "$i % 3 == 0"},
         {"$a", .at = "$i", "$i in 2:$N", "$a[$i - 1]", "$a[1]", "$i % 3 != 0"}}},
    {1, {{"$a", .at = "ceil($N / 2)"}, {"$a", .at = "$i", "$i in 1:ceil($N / 2) - 1", "$a[$i + 1]"},
         {"$a", .at = "$i", "$i in ceil($N / 2) + 1:$N", "$a[$i - 1]", "$a[$N + 1 - $i]"}}},
    {1, {{"$a", .at = "$i % $N + 1", "$i in 1:$N", .only_if = "$g[$i] % 2 == 0"},
         {"$a", .at = "$i % $N + 1", "$i in 1:$N", .only_if = "$g[$i] % 2 == 1"}}},
    {1, {{"$a", .at = "1"}, {"$a", .at = "$i", "$i in 2:$N", "$a[$i - 1]", "$b[$i - 1]"},
         {"$b", .at = "$i", "$i in 1:$N", "$a[$i]"}}},
    {1, {{"$a", .at = "1"}, {"$b", .at = "1"},
         {"$a", .at = "$i", "$i in 2:$N", "$b[$i - 1]", "$a[$i - 1]"},
         {"$b", .at = "$i + 1", "$i in 1:$N - 1", "$a[$i + 1]", "$b[$i]"}}},
    {1, {{"$b", .at = "1"}, {"$b", .at = "$i", "$i in 2:$N", "$b[$i - 1]"},
         {"$a", .at = "$N", NULL, "$b[$N]"},
         {"$a", .at = "$i", "$i in 1:$N - 1", "$a[$i + 1]", "$b[$z[$i]]"}}},
    {2, {{"$a", .at = "1, $j", "$j in 1:$M"},
         {"$a", .at = "$i, $j", "$i in 2:$N, $j in 1:$M", "$a[$i - 1, $j]"}}},
    {2, {{"$a", .at = "$i, $M", "$i in 1:$N"},
         {"$a", .at = "$i, $j", "$j in 1:$M - 1, $i in 1:$N", "$a[$i, $j + 1]", "$a[$i, $M]"}}},
    {2, {{"$a", .at = "1, 1:$M"},
         {"$a", .at = "$i, :", "$i in 2:$N", "$a[$i - 1, :]", "max($a[$i - 1, :])"}}},
    {2, {{"$a", .at = "1:$N, 1"},
         {"$a", .at = "1:$N, $j + 1", "$j in 1:$M - 1", "$a[:, $j]", "$a[$g, $j]"}}},
    {2, {{"$a", .at = "1, $j", "$j in 1:$M"}, {"$a", .at = "$i, 1", "$i in 2:$N"},
         {"$a", .at = "$i, $j", "$i in 2:$N, $j in 2:$M", "$a[$i - 1, $j]", "$a[$i, $j - 1]"}}},
    {2, {{"$a", .at = "$i, $j", "$i in 1:$N, $j in 1:min($g[$i],$M)"},
         {"$a", .at = "$i, $j", "$i in 1:$N, $j in $g[$i] + 1:$M", "$a[$i, $j - 1]"}}},
    {2, {{"$a", .at = "$i, $j", "$i in 1:$N, $j in 1:$M", .only_if = "$j >= $i or $i > $M"},
         {"$a", .at = "$j, $i", "$i in 1:min($N,$M), $j in $i + 1:min($N,$M)", "$a[$i, $j]"}}},
    {2, {{"$a", .at = "1, $j", "$j in 1:$M"},
         {"$b", .at = "$i, $j", "$i in 1:$N, $j in 1:$M", "$a[$i, $j]"},
         {"$a", .at = "$i, $j", "$i in 2:$N, $j in 1:$M", "$b[$i - 1, $j % $M + 1]",
          "$a[$i - 1, $j]"}}},
    // clang-format on
};

/* No step widens the range or enlarges an error. The first two of each kind serve slices too. */
static const struct steps {
    struct range value, term, factor;
    const char *texts[8];
} real_steps = {REALS(-41, 41),
                REALS(-4, 4),
                REALS(-0.45, 0.45),
                {"$u + $c * ($p + $q)", "$c * max($p, $q) - $u", "$u + $c * $p",
                 "if $p > $u then $c * $q else $u + 0.5", "$c * tanh($p) + log1p_exp($q) / 3 + $u",
                 "$u + $c * sum($p * sin($k$k) + $q for $k$k in 1:3) / 3", "$u - $p * $c",
                 "$c * $p - $u"}},
  int_steps = {INTS(-4, 11),
               INTS(-4, 11),
               INTS(-3, 3),
               {"($u + $c * $p + $q) % 7", "min(max($p, $q) + 1, $u)", "($p + 1) % 11",
                "if $p == $q then $u else $q", "$z[$p % $N + 1] % 11",
                "sum($k$k <= $p for $k$k in 1:11)", "7 - $p", "$p"}};

enum role { AS_LETS, AS_VARIABLE, AS_PREDICTIONS };

struct writer {
    struct holes holes;
    struct shape shape;
    const struct steps *steps;
    enum role role;
    struct gm_texts lets, gaps;
};

static const char *fill(struct draft *d, const struct writer *w, const char *text)
{
    return substituted(d, text, w->holes.values);
}

/* Moves the ranges into the subscript, as in x[i in 2:N]. NULL if they do not fit there. */
static const char *with_ranges(struct draft *d, const struct piece *piece)
{
    g_auto(GStrv) subscripts = g_strsplit(piece->at, ", ", 0);
    g_auto(GStrv) ranges = g_strsplit(piece->over, ", ", 0);
    struct gm_texts items = {0};
    char **range = ranges;
    for (char **at = subscripts; *at; at++) {
        const bool is_its_own = *range && g_str_has_prefix(*range, TEXT(d, "%s in ", *at));
        GM_PUSH(d->arena, &items, TEXT(d, "%s", is_its_own ? *range++ : *at));
    }
    return *range || piece->only_if ? NULL : joined(d, &items, ", ");
}

static const char *value_of(struct draft *d, struct writer *w, const struct piece *piece)
{
    const struct context at = d->at;
    d->at.index_count = 0;
    for (int k = 0; piece->over && k < w->shape.rank; k++)
        if (strstr(piece->over, k ? "$j in" : "$i in") && !g_str_has_prefix(piece->at, "$j,"))
            d->at.indices[d->at.index_count++] = at.indices[k];
    /* A step often changes what its own recursion reads. */
    const bool reads_target = d->at.target && may_read(d, d->at.target) && one_in(d, 2);
    HOLE(&w->holes, 'u') = (reads_target ? fitted(d, element(d, d->at.target), w->steps->term)
                                         : term_in(d, w->steps->term))
                               .text;
    d->at.depth = 0;
    HOLE(&w->holes, 'c') = term_in(d, w->steps->factor).text;
    d->at = at;
    if (!piece->p)
        return HOLE(&w->holes, 'u');
    HOLE(&w->holes, 'p') = fill(d, w, piece->p);
    HOLE(&w->holes, 'q') = fill(d, w, piece->q ? piece->q : piece->p);
    return fill(d, w, w->steps->texts[below(d, strchr(piece->at, ':') ? 2 : 8)]);
}

static void write_piece(struct draft *d, struct writer *w, const struct piece *piece)
{
    const char *value = value_of(d, w, piece);
    const char *loop = piece->over ? fill(d, w, TEXT(d, " for %s", piece->over)) : "";
    if (piece->only_if)
        loop = TEXT(d, "%s if %s", loop, fill(d, w, piece->only_if));
    const char *ranges = piece->over && !one_in(d, 3) ? with_ranges(d, piece) : NULL;
    const char *left = fill(d, w, TEXT(d, "%s[%s]", piece->array, ranges ? ranges : piece->at));
    const char *tail = ranges ? "" : loop;
    const bool is_int = w->steps == &int_steps, is_first = !strcmp(piece->array, "$a");
    if (w->role == AS_VARIABLE && is_first && !piece->p && !one_in(d, 4)) {
        add_line(d, CONDITIONALS, is_int ? "%s ~ uniform(%s, 11)%s" : "%s ~ uniform(%s, 5.0)%s",
                 left, value, tail);
        return;
    }
    const char *format = w->role != AS_PREDICTIONS || !is_first ? "let $1 = $2$3"
                         : is_int || one_in(d, 2)               ? "let $1 ~ point($2)$3"
                                                  : "let $1 ~ normal($2, sd = 1e-12)$3";
    GM_PUSH(d->arena, &w->lets, substituted(d, format, (const char *[]){left, value, tail}));
    const char *gap =
        TEXT(d, "abs(%s[%s] - (%s))", fill(d, w, piece->array), fill(d, w, piece->at), value);
    if (strchr(piece->at, ':'))
        gap = TEXT(d, "sum(%s)", gap);
    GM_PUSH(d->arena, &w->gaps, *loop ? TEXT(d, "sum(%s%s)", gap, loop) : gap);
}

static void write_scheme(struct draft *d, struct writer *w, const struct scheme *scheme)
{
    const size_t first_conditional = d->lines[CONDITIONALS].count;
    for (size_t k = 0; k < MOST_PIECES && scheme->pieces[k].array; k++)
        write_piece(d, w, &scheme->pieces[k]);
    if (d->lines[CONDITIONALS].count > first_conditional) {
        add_line(d, VARIABLES, "var %s %s = 1", w->steps == &int_steps ? "int" : "real",
                 fill(d, w, w->shape.rank == 1 ? "$a[$N]" : "$a[$N, $M]"));
        d->reads.all |= UNLISTED_VARIABLES;
    }
    /* The statements may come in any order. */
    for (size_t left = w->lets.count; left > 0; left--) {
        const size_t k = below(d, left);
        add_line(d, LETS, "%s", w->lets.items[k]);
        w->lets.items[k] = w->lets.items[left - 1];
    }
    if (w->gaps.count)
        claim(d, joined(d, &w->gaps, " + "));
}

/* The plain interpreter works a recursion out again for each element that it monitors. */
static int longest_for(struct draft *d, const struct scheme *scheme)
{
    const char *read = scheme->pieces[1].p;
    if (scheme->rank == 2 || (read && strchr(read, ':')))
        return 17;
    return d->at.trips == 1 && one_in(d, 4) ? 300 : 33;
}

/* NULL if there is no time left for it. */
static const struct array *in_pieces(struct draft *d, enum role role)
{
    const struct scheme *scheme = &PICK(d, schemes);
    const enum axis first = short_axis(d, longest_for(d, scheme)), second = short_axis(d, 9);
    struct writer w = {new_holes(d, first, second),
                       scheme->rank == 1 ? SHAPE(first) : SHAPE(first, second),
                       one_in(d, 3) ? &int_steps : &real_steps, .role = role};
    if (!can_loop(d, w.shape))
        return NULL;
    struct definition definition = definition_begin(d, w.shape);
    d->at.trips *= cells(d, w.shape);
    HOLE(&w.holes, 'i') = definition.loop.index[0];
    HOLE(&w.holes, 'j') = definition.loop.index[1];
    HOLE(&w.holes, 'g') = data(d, label_kind(first), SHAPE(first))->name;
    HOLE(&w.holes, 'z') =
        read_at(d, data_or_variable(d, label_kind(first), SHAPE(first)), "%s", "").text;
    write_scheme(d, &w, scheme);
    d->at.trips /= cells(d, w.shape);
    if (role == AS_PREDICTIONS) {
        d->reads.all |= UNLISTED_PREDICTIONS;
        d->predictions |= UNLISTED_PREDICTIONS;
    }
    return definition_end(d, &definition, WRITTEN_LET,
                          (struct term){HOLE(&w.holes, 'a'), w.steps->value});
}

struct term element_of_pieces(struct draft *d)
{
    const struct array *array = in_pieces(d, AS_LETS);
    if (!array || !may_read(d, array))
        return NO_TERM;
    return one_in(d, 2) ? element(d, array)
                        : term(d, range_sum(array->range, cells(d, array->shape)), "sum(%s)",
                               read_whole(d, array).text);
}

void write_lets_in_pieces(struct draft *d)
{
    in_pieces(d, AS_LETS);
}

void write_variable_in_pieces(struct draft *d)
{
    in_pieces(d, AS_VARIABLE);
}

void write_predictions_in_pieces(struct draft *d)
{
    in_pieces(d, AS_PREDICTIONS);
}
