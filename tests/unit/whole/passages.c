/* A few statements with holes, and claims about them. To add one, add it to a table.
 *
 *   $a $b     new names           $N $M   two extents      $i $j $k  new indices
 *   $v $w     vectors of $N       $X      $N by $M         $s        a scalar
 *   $f        fixed, and may read $i                       $g        data in 1:$N, for each $i
 *   $n        a length up to $M for each $i                $Y        data, $N by $M
 *   $y        the first $n[i] of each row of $Y            $h        $Y[:, 1], with NA at even i
 *   $t        "$a_1" to "$a_3" for each $i                 $T        those numbers
 *   $d        10 times those numbers, plus 1990 */
#include "claims.h"

#include <glib.h>
#include <string.h>

#define PLACE_OF_I "sum($b[$k] < $b[$i] or ($b[$k] == $b[$i] and $k <= $i) for $k in 1:$N)"
#define EACH_I " for $i in 1:$N)"
#define EACH_IJ " for $i in 1:$N, $j in 1:$M)"
#define EACH_CELL " for $i in 1:$N, $j in 1:$n[$i])"
#define RAGGED_DATA "data real $b[$i in 1:$N, $n[$i]] = $y;"
#define RAGGED_VARIABLE "var real $a[$i in 1:$N, $n[$i]] = 0;monitor $a;"
#define IS_Y "claim sum(abs($a[$i, $j] - $Y[$i, $j])" EACH_CELL
#define PINNED "var int $a[$N] in 0:3 = 0;claim sum(abs($a - $g % 4));"
#define PIN(candidate) "$a[$i] ~ density(log = -1e4 * abs(" candidate " - $g[$i] % 4))"
#define LISTED "data int $a[$N] in [\"$a_1\", \"$a_2\", \"$a_3\"] = $t;"

// clang-format off
static const char *const passages[] = {
    /* Functions of arrays */
    "let $a = rank($v);let $b = $v;claim sum(abs($a[$i] - " PLACE_OF_I ")" EACH_I,
    "let $b = $v;let $a = sort($b);claim sum(abs($a[" PLACE_OF_I "] - $b[$i])" EACH_I,
    "let $a = order($v);let $b = $v;claim sum(abs($a[" PLACE_OF_I "] - $i)" EACH_I,
    "let $b = $v;claim median($v) - mean($b[$i] for $i in 1:$N if abs(2 * "
    "" PLACE_OF_I " - $N - 1) <= 1)",
    "let $a = cumsum($v);let $b = $v;claim sum(abs($a[$i] - sum($b[1:$i]))" EACH_I,
    "let $b = $v;let $a[$i in 1:$N] = max(cumsum($b[$i:$N]));"
    "claim sum(abs($a[$i] - max(sum($b[$i:$k]) for $k in $i:$N))" EACH_I,
    "let $a = concat($v, $s, $w);claim sum(abs($a[1:$N] - $v)) + abs($a[$N + 1] - $s);"
    "claim sum(abs($a[$N + 2:2 * $N + 1] - $w))",
    "let $a = vec($X);claim sum(abs($a[$i + $N * ($j - 1)] - $X[$i, $j])" EACH_IJ,
    "let $a = reshape($X, $M, $N);claim sum(abs($a[($i + $N * ($j - 1) - 1) % $M + 1, "
    "ceil(($i + $N * ($j - 1)) / $M)] - $X[$i, $j])" EACH_IJ,
    "claim trace(transpose($X) @ $X) - sum($X * $X);claim trace(outer($v, $w)) - dot($v, $w)",

    /* Functions that give distributions, and of slices whose lengths vary */
    "let $a(m, s) = normal(m, sd = s) within(m - 1, inf);let $b(m) = 2 * $a(m, 3);"
    "claim logpdf(2 * $s, $b($s)) - logpdf($s, normal($s, sd = 3) within($s - 1, inf)) + log(2)",
    "let $b(v) = sum(v * v) + max(v);let $a = $v;"
    "claim sum(abs($b($a[1:$i]) - sum($a[$k]^2 for $k in 1:$i) - max($a[1:$i]))" EACH_I,
    "let $b(m, c) = if c then point(m) else m + normal(0, sd = 1e-12);var real $a[$N] = 0;"
    "$a[$i] ~ $b($f, $g[$i] > 1);claim sum(abs($a[$i] - $f)" EACH_I,

    /* Computed indices of targets, and data with pieces */
    "var real $a[$N] = 0;$a[$N + 1 - $i] ~ point($f) for $i in 1:$N if $g[$i] % 2 == 0;"
    "$a[$N + 1 - $i] ~ point($f + 1) for $i in 1:$N if $g[$i] % 2 == 1;"
    "claim sum(abs($a[$N + 1 - $i] - $f - $g[$i] % 2)" EACH_I,
    "var real $a[$M, $N] = 0;$a[:, $i % $N + 1] ~ point($Y[$i, :] + $f) for $i in 1:$N;"
    "claim sum(abs($a[$j, $i % $N + 1] - $Y[$i, $j] - $f)" EACH_IJ,
    "data real $a[$N] or NA = $h;let $a[2 * $i] = $a[2 * $i - 1] + $s for $i in 1:floor($N / 2);"
    "monitor $a;claim sum(abs($a[$i] - (if $i % 2 then $Y[$i, 1] else $Y[$i - 1, 1] + $s))" EACH_I,
    "data real $a[$N] or NA = $h;let $a[$i] = $a[$i - 2] + $s for $i in 1:$N if $i % 4 == 0;"
    "$a[$i] ~ point($f) for $i in 1:$N if $i % 4 == 2;monitor $a;"
    "claim sum(abs($a[$i] - (if $i % 2 then $Y[$i, 1] else if $i % 4 then $f else "
    "$a[$i - 2] + $s))" EACH_I,

    "let $a[3 * $i - 1] = $f + $s for $i in 1:$N;monitor $a;"
    "claim sum(abs(sum($a[$k] for $k in 3 * $i - 2:3 * $i if $k % 3 == 2) - $f - $s)" EACH_I,

    /* A density's candidate, seen through each form. Only one has any weight. */
    PINNED "let $b[$i in 1:$N] = $a[$i] + (if $i > 1 then $b[$i - 1] else 0);"
    PIN("$b[$N] - sum($a[$k] for $k in 1:$N if $k != $i)"),
    PINNED "let $b[$N + 1] = $s;let $b[$i in 1:$N] = $a[$i] + $b[$i + 1] / 2;"
    PIN("$b[$i] - $b[$i + 1] / 2"),
    PINNED "let $b[$i in 1:$N, 1] = $a[$i];let $b[$i in 1:$N, $j in 2:$M + 1] = $b[$i, $j - 1] + 1;"
    PIN("$b[$i, $M + 1] - $M"),
    PINNED "let $b($k) = $a[$k];" PIN("$b($i)"),
    PINNED "let $b = sort($a);" PIN("$b[rank($a)[$i]]"),
    PINNED "let $b = cumsum(concat(0, $a));" PIN("$b[$i + 1] - $b[$i]"),
    "var int $a[2 * $N] in 0:3 = 0;let $a[$N + $i] = 3 - $a[$i] for $i in 1:$N;"
    "$a[$i in 1:$N] ~ density(log = -1e4 * abs(3 - $a[$N + $i] - $g[$i] % 4));"
    "claim sum(abs($a[1:$N] - $g % 4))",
    "var int $a[$i in 1:$N, $n[$i]] in 0:3 = 0;claim sum(abs($a[$i, $j] - ($i + $j) "
    "% 4)" EACH_CELL ";"
    "$a[$i, $j] ~ density(log = -1e4 * abs(sum($a[$i, 1:$j]) - sum($a[$i, 1:$j - 1]) "
    "- ($i + $j) % 4))",

    /* Ragged arrays */
    "var real $a[$i in 1:$N, $j in 1:$n[$i], $i % 2 + $j] = 0;monitor $a;"
    "$a[$i, $j, $k] ~ point($f + $j / $k);"
    "claim sum(abs(sum($a[$i, $j, :]) - sum($f + $j / $k for $k in 1:$i % 2 + $j))" EACH_CELL,
    "var int $a[$i in 1:$N, $n[$i]] in 1:$M = 1;"
    "tally $b[$k in 1:$M] = sum(1 for $i in 1:$N, $j in 1:$n[$i] if $a[$i, $j] == $k);"
    "$a[$i, $j] ~ categorical($b + 0.5);claim sum($b) - sum($n);monitor $a, $b",
    RAGGED_DATA "let $a[$i in 1:$N] = max(rank($b[$i, :] * $s)) + median(concat($b[$i, :], 9, -9));"
    "claim sum(abs($a[$i] - $n[$i] - median($Y[$i, 1:$n[$i]])) for $i in 1:$N if $n[$i] > 0)",
    RAGGED_DATA "claim sum(abs($b[$i, $j] - $Y[$i, $j])" EACH_CELL ";"
    "claim sum(abs(sum($b[$i, :]) - sum($Y[$i, 1:$n[$i]]))" EACH_I ";"
    "claim sum($b) - sum($Y[$i, $j]" EACH_CELL,
    RAGGED_DATA "let $a = $v;claim sum(sum(($b[$i, :] - $a[$i])^2)" EACH_I " - "
    "sum(($Y[$i, $j] - $a[$i])^2" EACH_CELL,
    RAGGED_DATA "let $a[$i in 1:$N] = sort($b[$i, :] * $s);monitor $a;"
    "claim sum(abs($a[$i, 1] - min($Y[$i, 1:$n[$i]] * $s)) for $i in 1:$N if $n[$i] > 0)",
    RAGGED_DATA "let $a[$i in 1:$N, $j in 1:$n[$i]] = $b[$i, $j] + (if $j > 1 then "
    "$a[$i, $j - 1] else $s);"
    "monitor $a;claim sum(abs($a[$i, $j] - $s - sum($Y[$i, 1:$j]))" EACH_CELL,
    RAGGED_DATA "let $a[$i in 1:$N] ~ normal($b[$i, :], sd = 1e-12);monitor $a;" IS_Y,
    RAGGED_DATA RAGGED_VARIABLE "$a[$i, $j] ~ point($b[$i, $j]);" IS_Y,
    RAGGED_DATA RAGGED_VARIABLE "$a[$i, :] ~ normal($b[$i, :], sd = 1e-12);" IS_Y,
    RAGGED_DATA RAGGED_VARIABLE "$a[$i, :] ~ mvnormal($b[$i, :], cov = 1e-24 * "
    "identity($n[$i]));" IS_Y,
    RAGGED_VARIABLE "$a[$i, $j] ~ normal(tanh(sum($a[$i, :]) + sum($a[$g[$i], :]) + $s), sd = 1)",
    RAGGED_VARIABLE "$a[$i, :] ~ dirichlet(1 + abs($X[$i, 1:$n[$i]]));"
    "claim sum(abs(sum($a[$i, :]) - ($n[$i] > 0))" EACH_I,
    "var real $a[$N, $M] = 0;monitor $a;$a[$i, $j in $n[$i] + 1:$M] ~ point($Y[$i, $j]);"
    "$a[$i, 1:$n[$i]] ~ mvnormal($Y[$i, 1:$n[$i]], prec = 1e24 * identity($n[$i]));"
    "claim sum(abs($a - $Y))",

    /* Levels */
    LISTED "let $b = $T;claim sum(abs($a - $b));"
    "claim sum(abs(($a[$i] == \"$a_2\") - ($b[$i] == 2)) + abs(($a[$i] > \"$a_1\") - "
    "($b[$i] > 1))" EACH_I,
    LISTED "let $b = [$s, 2, $s - 1];claim $b[\"$a_3\"] - $s + 1",
    "data int $b;data int $a[$N] in levels($b) = $d;let $a_all = $T;claim $b - max($a);"
    "claim sum(abs($a[$i] - sum(max($a_all == $k) for $k in 1:$a_all[$i]))" EACH_I,

    /* Metropolis steps. The way back is too unlikely, unless the density more than pays for it. */
    "var real $a[$N] = 1;$a[$i] ~ density(log = $s * $a[$i], propose = normal($a[$i] "
    "+ 5, sd = 0.01));"
    "claim sum(abs($a - 1))",
    "var real $a[$N] = 1;$a[$i] ~ density(log = 1e6 * $a[$i], propose = $a[$i] + "
    "normal(5, sd = 0.01));"
    "claim sum($a < 10)",
    "var real $a[$N, $M] = 1;claim sum(($a[$i, $j] > 10) != $i % 2" EACH_IJ ";"
    "$a[$i, :] ~ density(log = ($i % 2 * 1e6 + $s) * sum($a[$i, :]), "
    "propose = mvnormal($a[$i, :] + 5, cov = 1e-4 * identity($M)))",
    "var int $a[$N] = 1;$a[$i] ~ density(log = $s * $a[$i], propose = $a[$i] + 1 + poisson(2));"
    "claim sum(abs($a - 1))",
    "var int $a = 0;monitor $a;$a ~ density(log = $s * $a - $a^2, propose = $a + 2 * "
    "uniform(-2, 2));"
    "claim $a % 2",
};

/* Lines of a joint block that read data alone, and then what they add up to. */
static const char *const joint_lines[][2] = {
    {"$Y[$N + 1 - $i, $j] ~ normal($f, sd = $j) for $i in 1:$N, $j in 1:$M if ($i + $j) % 2 == 0",
     "sum(logpdf($Y[$N + 1 - $i, $j], normal($f, sd = $j)) * (($i + $j) % 2 == 0)" EACH_IJ},
    {"$Y[$i, $j] ~ laplace($f, 2) for $j in 1:$M, $i in $j:$N",
     "sum(logpdf($Y[$i, $j], laplace($f, 2)) * ($i >= $j)" EACH_IJ},
    {"$Y[$i % $N + 1, :] ~ mvnormal($Y[$i, :] + $f, cov = identity($M)) for $i in 1:$N",
     "sum(logpdf($Y[$i % $N + 1, $j], normal($Y[$i, $j] + $f, sd = 1))" EACH_IJ},
    {"log_density += $f for $i in 1:$N if $g[$i] > $i", "sum($f * ($g[$i] > $i)" EACH_I},
    {"$b[$i, $j] ~ normal($f, sd = 2)", "sum(logpdf($Y[$i, $j], normal($f, sd = 2))" EACH_CELL},
    {"$b[$i, :] ~ mvnormal(cumsum($b[$i, :]), cov = identity($n[$i]))",
     "sum(logpdf($Y[$i, $j], normal(sum($Y[$i, 1:$j]), sd = 1))" EACH_CELL},
};
// clang-format on

static const char *bracketed(struct draft *d, const struct gm_texts *items)
{
    return TEXT(d, "[%s]", joined(d, items, ", "));
}

static void add_listed_data(struct draft *d, struct holes *holes, struct shape shape,
                            const char *text)
{
    struct gm_texts lengths = {0}, whole = {0}, ragged = {0}, halves = {0};
    struct gm_texts words = {0}, numbers = {0}, years = {0};
    const int rows = d->extent[shape.axis[0]], columns = d->extent[shape.axis[1]];
    const int shortest = one_in(d, 4) ? 0 : 1;
    for (int i = 0; i < rows; i++) {
        struct gm_texts row = {0};
        do
            GM_PUSH(d->arena, &row, TEXT(d, "%.1f", between(d, -30, 30) / 10.0));
        while (row.count < (size_t)columns);
        GM_PUSH(d->arena, &whole, bracketed(d, &row));
        GM_PUSH(d->arena, &halves, i % 2 ? "NA" : row.items[0]);
        row.count = (size_t)between(d, i ? shortest : 1, columns);
        GM_PUSH(d->arena, &ragged, bracketed(d, &row));
        GM_PUSH(d->arena, &lengths, TEXT(d, "%zu", row.count));
        const int level = between(d, 1, 3);
        GM_PUSH(d->arena, &words, TEXT(d, "\"%s_%d\"", HOLE(holes, 'a'), level));
        GM_PUSH(d->arena, &numbers, TEXT(d, "%d", level));
        GM_PUSH(d->arena, &years, TEXT(d, "%d", 1990 + 10 * level));
    }
    HOLE(holes, 'n') = new_name(d, "n");
    HOLE(holes, 'Y') = new_name(d, "Y");
    HOLE(holes, 'y') = bracketed(d, &ragged);
    HOLE(holes, 'h') = bracketed(d, &halves);
    HOLE(holes, 't') = bracketed(d, &words);
    HOLE(holes, 'T') = bracketed(d, &numbers);
    HOLE(holes, 'd') = bracketed(d, &years);
    if (strstr(text, "$n"))
        add_line(d, DATA, "data int %s = %s", substituted(d, "$n[$N]", holes->values),
                 bracketed(d, &lengths));
    if (strstr(text, "$Y"))
        add_line(d, DATA, "data real %s = %s", substituted(d, "$Y[$N, $M]", holes->values),
                 bracketed(d, &whole));
}

static struct holes holes_for(struct draft *d, const char *text)
{
    const enum axis first = short_axis(d, 33), second = short_axis(d, 9);
    const struct range modest = REALS(-80, 80);
    struct holes holes = new_holes(d, first, second);
    add_listed_data(d, &holes, SHAPE(first, second), text);
    d->at.trips *= d->extent[first];
    if (strstr(text, "$s"))
        HOLE(&holes, 's') = term_in(d, modest).text;
    if (strstr(text, "$v"))
        HOLE(&holes, 'v') = vector_in(d, first, modest).text;
    if (strstr(text, "$w"))
        HOLE(&holes, 'w') = vector_in(d, first, modest).text;
    if (strstr(text, "$X"))
        HOLE(&holes, 'X') = read_whole(d, data_or_variable(d, REAL, SHAPE(first, second))).text;
    if (strstr(text, "$g"))
        HOLE(&holes, 'g') = data(d, label_kind(first), SHAPE(first))->name;
    d->at.trips /= d->extent[first];
    HOLE(&holes, 'i') = open_index(d, first);
    HOLE(&holes, 'j') = new_name(d, "j");
    d->at.banned.all = UINT64_MAX;
    if (strstr(text, "$f"))
        HOLE(&holes, 'f') = term_in(d, modest).text;
    return holes;
}

static void write_lines(struct draft *d, const char *text, const struct holes *holes)
{
    g_auto(GStrv) lines = g_strsplit(substituted(d, text, holes->values), ";", 0);
    for (char **line = lines; *line; line++) {
        const char *rest = TEXT(d, "%s", strchr(*line, ' ') + 1);
        if (g_str_has_prefix(*line, "claim "))
            claim(d, rest);
        else if (g_str_has_prefix(*line, "monitor "))
            GM_PUSH(d->arena, &d->monitors, rest);
        else if (g_str_has_prefix(*line, "let ") || g_str_has_prefix(*line, "tally "))
            add_line(d, LETS, "%s", *line);
        else if (g_str_has_prefix(*line, "var ") || g_str_has_prefix(*line, "data "))
            add_line(d, VARIABLES, "%s", *line);
        else
            add_line(d, CONDITIONALS, "%s", *line);
    }
}

void write_passage(struct draft *d)
{
    const char *text = PICK(d, passages);
    const struct holes holes = holes_for(d, text);
    /* A random scan may not have come to a target yet. */
    d->needs_fixed_scan |= strstr(text, " ~ ") && strstr(text, "claim ");
    write_lines(d, text, &holes);
}

void write_joint(struct draft *d)
{
    const char *const *first = PICK(d, joint_lines), *const *second = PICK(d, joint_lines);
    const char *text = TEXT(d,
                            RAGGED_DATA "var real $a = 0;$a ~ normal(0, sd = 1);"
                                        "joint {\n  $a ~ normal(0, sd = 1)\n  %s\n  %s\n};"
                                        "let %s = %s + %s;monitor $a, %s",
                            first[0], second[0], FIXED_JOINT, first[1], second[1], FIXED_JOINT);
    const struct holes holes = holes_for(d, text);
    write_lines(d, text, &holes);
}
