#include "cases.h"

#include "linalg/krylov.h"

#include <math.h>
#include <string.h>

enum { MOST_STATES = 300 };

/* On a line: up with `up`, down with `down`, and else, or against a wall, nowhere. */
struct walk {
    struct gm_markov markov;
    double up, down;
    bool walls_absorb, is_ring;
};

static void step_walk(struct gm_markov *markov, const double *from, double *to)
{
    const struct walk *walk = (const struct walk *)markov;
    const size_t n = markov->size;
    memset(to, 0, n * sizeof *to);
    for (size_t i = 0; i < n; i++) {
        const bool is_stuck = walk->walls_absorb && (i == 0 || i == n - 1);
        const size_t above = i + 1 < n ? i + 1 : walk->is_ring ? 0 : i;
        to[is_stuck ? i : above] += walk->up * from[i];
        to[is_stuck || i == 0 ? i : i - 1] += walk->down * from[i];
        to[i] += (1 - walk->up - walk->down) * from[i];
    }
}

static double solve(struct walk walk, size_t start, double *limit)
{
    double rate = NAN;
    memset(limit, 0, walk.markov.size * sizeof *limit);
    limit[start] = 1;
    ck_assert(gm_markov_limit(&walk.markov, limit));
    ck_assert(gm_markov_rate(&walk.markov, limit, &rate));
    return rate;
}

/* The eigenvalues of the lazy walk on n states are (1 + cos(pi k / n)) / 2. */
START_TEST(a_slow_walk_is_uniform)
{
    double limit[MOST_STATES];
    const double rate =
        solve((struct walk){{MOST_STATES, step_walk}, .up = 0.25, .down = 0.25}, 0, limit);
    ck_assert_double_eq_tol(rate, (1 + cos(M_PI / MOST_STATES)) / 2, 1e-9);
    for (size_t i = 0; i < MOST_STATES; i++)
        ck_assert_double_eq_tol(limit[i], 1.0 / MOST_STATES, 1e-10);
}

START_TEST(a_drifting_walk_is_geometric)
{
    double limit[20];
    const double rate = solve((struct walk){{20, step_walk}, .up = 0.2, .down = 0.4}, 19, limit);
    ck_assert_double_eq_tol(rate, 0.4 + 2 * sqrt(0.08) * cos(M_PI / 20), 1e-7);
    for (int i = 0; i < 20; i++)
        ck_assert_double_eq_tol(limit[i], ldexp(0.5, -i) / (1 - 0x1p-20), 1e-12);
}

/* A fair gambler with 3 of 10 coins wins them all with probability 0.3. */
START_TEST(absorbing_states_share_as_the_start_says)
{
    double limit[11];
    const double rate = solve(
        (struct walk){{11, step_walk}, .up = 0.5, .down = 0.5, .walls_absorb = true}, 3, limit);
    ck_assert_double_eq_tol(rate, 1, 1e-9);
    ck_assert_double_eq_tol(limit[0], 0.7, 1e-12);
    ck_assert_double_eq_tol(limit[10], 0.3, 1e-12);
}

START_TEST(a_cycle_has_a_uniform_average)
{
    double limit[7];
    ck_assert_double_eq_tol(
        solve((struct walk){{7, step_walk}, .up = 1, .is_ring = true}, 2, limit), 1, 1e-9);
    for (size_t i = 0; i < 7; i++)
        ck_assert_double_eq_tol(limit[i], 1.0 / 7, 1e-12);
}

START_TEST(a_countdown_has_rate_zero)
{
    double limit[50];
    ck_assert_double_eq(solve((struct walk){{50, step_walk}, .down = 1}, 49, limit), 0);
    ck_assert_double_eq_tol(limit[0], 1, 1e-12);
}

TCase *krylov_case(void)
{
    TCase *tests = tcase_create("krylov");
    tcase_add_test(tests, a_slow_walk_is_uniform);
    tcase_add_test(tests, a_drifting_walk_is_geometric);
    tcase_add_test(tests, absorbing_states_share_as_the_start_says);
    tcase_add_test(tests, a_cycle_has_a_uniform_average);
    tcase_add_test(tests, a_countdown_has_rate_zero);
    return tests;
}
