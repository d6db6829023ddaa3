"""Blocks of finite chains and trees, against sums over every state and forward-backward sums."""

import itertools
import json
import math
import os
import random
from collections import Counter

from commands import CommandTest, columns

# Element i has the weight U[i, k], and W[i, p, k] with the value p of its parent. G cancels.
TREE = """
data int N, K, up[N]
data real U[N, K], W[N, K, K], G[K]
data int z[N] in 1:K or NA
let above[i in 1:N, k in 1:K] = if up[i] > 0 then W[i, z[up[i]], k] else 1
let w[i in 1:N, k in 1:K] = U[i, k] * above[i, k] * prod(W[j, k, z[j]] for j in 1:N if up[j] == i)
monitor z
"""

ALIKE = [
    "categorical(w[i, :])",
    "categorical(w[i, :] / sum(w[i, :]))",
    "density(log = log(U[i, z[i]]) + (if up[i] > 0 then log(W[i, z[up[i]], z[i]]) else 0)"
    " + sum(log(W[j, z[i], z[j]]) for j in 1:N if up[j] == i))",
]

# These need states that single moves connect.
UNLIKE = [
    "categorical([U[i, k] * above[i, k] * prod(W[j, k, z[j]] * G[z[j]] * G[k]"
    " for j in 1:N if up[j] == i) / G[k]^sum(up[j] == i for j in 1:N) for k in 1:K])",
    "categorical([sqrt(w[i, k])^2 for k in 1:K])",
]

OF_TWO = [
    "categorical([w[i, 1], w[i, 2]])",
    "1 + bernoulli(w[i, 2] / (w[i, 1] + w[i, 2]))",
    "if w[i, 1] == 0 then point(2) else 2 - bernoulli(w[i, 1] / sum(w[i, :]))",
    "1 + bernoulli(logit = log(w[i, 2] / w[i, 1]))",
]

HIDDEN_MARKOV = """
data int N, T, K
data real P[K, K], L[N, T, K]
data int z[N, T] in 1:K or NA
z[i, t] ~ categorical(log = [L[i, t, k] + (if t > 1 then log(P[z[i, t - 1], k]) else 0)
                             + (if t < T then log(P[k, z[i, t + 1]]) else 0) for k in 1:K])
monitor z
"""

SERIES = """
var int s[12] in 1:2 = 1
s[t] ~ categorical([(if t > 1 then LEFT else 1) * (if t < 12 then RIGHT else 1) for k in MOST])
"""


class RandomTree:
    """`zeros` is "none", "absorbing" (no value is below its parent's) or "any"."""

    def __init__(self, seed, values, zeros):
        rng = random.Random(seed)
        free = {2: 9, 3: 6}[values]
        size, seen = free + seed % 3, range(values)
        order = rng.sample(range(size), size)
        self.up = [0] * size
        for n in range(1, size):
            self.up[order[n]] = 1 + order[n - 1 if seed % 2 else rng.randrange(n)]
        # The observed elements are the last to grow, so that the rest stay one tree.
        self.observed = set(order[free:])
        self.start = [1 if zeros == "absorbing" and order.index(i) else 0 for i in range(size)]
        if zeros != "absorbing":
            self.start = [rng.randrange(values) for _ in range(size)]

        def is_zero(i, p, k):
            if (p, k) == (self.start[self.up[i] - 1], self.start[i]):
                return False
            return k < p if zeros == "absorbing" else zeros == "any" and rng.random() < 0.4

        self.own = [[rng.uniform(0.2, 2) for _ in seen] for _ in range(size)]
        self.pair = [[[0 if is_zero(i, p, k) else rng.uniform(0.2, 3) for k in seen] for p in seen]
                     for i in range(size)]
        self.data = {"up": self.up, "U": self.own, "W": self.pair,
                     "G": [rng.uniform(0.2, 5) for _ in seen],
                     "z": [v + 1 if i in self.observed else None for i, v in enumerate(self.start)]}
        choices = [[v] if i in self.observed else seen for i, v in enumerate(self.start)]
        weights = {state: self.weight(state) for state in itertools.product(*choices)}
        total = sum(weights.values())
        self.joint = {state: weight / total for state, weight in weights.items() if weight}

    def weight(self, z):
        return math.prod(self.own[i][k] * (self.pair[i][z[up - 1]][k] if up else 1)
                         for i, (k, up) in enumerate(zip(z, self.up)))

    def mean(self, i):
        return sum((state[i] + 1) * share for state, share in self.joint.items())


def log_sum(logs):
    top = max(logs)
    return top if top == -math.inf else top + math.log(sum(math.exp(x - top) for x in logs))


def smoothed_means(moves, logs, observed):
    values = range(len(moves))
    move = [[math.log(p) if p else -math.inf for p in row] for row in moves]
    own = [[x if z in (None, k + 1) else -math.inf for k, x in enumerate(row)]
           for row, z in zip(logs, observed)]
    ahead, behind = [own[0]], [[0] * len(moves)]
    for row in own[1:]:
        ahead.append([row[k] + log_sum([ahead[-1][p] + move[p][k] for p in values]) for k in values])
    for row in own[:0:-1]:
        behind.append([log_sum([move[p][k] + row[k] + behind[-1][k] for k in values])
                       for p in values])
    total = log_sum(ahead[-1])
    return [sum((k + 1) * math.exp(a[k] + b[k] - total) for k in values)
            for a, b in zip(ahead, reversed(behind))]


class Elimination(CommandTest):
    def means(self, arguments):
        return {row["variable"]: row["mean"] for row in self.summary(arguments)["variables"]}

    def prepare(self, tree, law):
        self.write("m.gm", f"{TREE}z[i] ~ {law}\n")
        self.write("d.json", json.dumps(tree.data))
        self.write("z.json", json.dumps({"z": [v + 1 for v in tree.start]}))
        return "m.gm -d d.json --init z.json"

    def assert_exact(self, tree, arguments):
        means = self.means(f"{arguments} --exact")
        self.assertTrue(means)
        for name, mean in means.items():
            self.assertAlmostEqual(mean, tree.mean(int(name[2:-1]) - 1), 8, name)

    def assert_drawn(self, tree, arguments):
        """Pearson's statistic, with the rare states pooled, within 5 sd of its cube root."""
        count = 4000
        drawn = columns(self.draws(f"{arguments} -c 1 -b 0 -n {count}"))
        states = Counter(zip(*(
            [int(v) - 1 for v in drawn[f"z[{i + 1}]"][1]] if f"z[{i + 1}]" in drawn else [z] * count
            for i, z in enumerate(tree.start))))
        self.assertLessEqual(set(states), set(tree.joint))
        cells = [[0, 0]]
        for state, share in sorted(tree.joint.items(), key=lambda item: item[1]):
            if cells[-1][1] >= 10:
                cells.append([0, 0])
            cells[-1][0] += states[state]
            cells[-1][1] += share * count
        freedom = max(len(cells) - 1, 1)
        statistic = sum((found - due) ** 2 / due for found, due in cells) / freedom
        self.assertLess(statistic ** (1 / 3), 1 + 5 * math.sqrt(2 / 9 / freedom))

    def test_random_trees(self):
        cases = [(law, values, zeros) for law in ALIKE + UNLIKE + OF_TWO
                 for values in ([2] if law in OF_TWO else [2, 3])
                 for zeros in ["none", "absorbing"] + ["any"] * (law in ALIKE)]
        for seed, (law, values, zeros) in enumerate(cases, int(os.environ.get("SEED", "0"))):
            with self.subTest(seed=seed, law=law, values=values, zeros=zeros):
                tree = RandomTree(seed, values, zeros)
                run = self.prepare(tree, law) + " --block z"
                self.assertRegex(self.gmrun(run + " --explain").stdout, "finite, (chain|tree)")
                self.assert_exact(tree, run)
                self.assert_drawn(tree, run)

    def test_part_of_a_tree_is_summed_out(self):
        for seed in (0, 3):
            tree = RandomTree(seed, 2, "none")
            means = self.means(self.prepare(tree, ALIKE[0]) + " --exact -m z[5:9]"
                               " --schedule collapse(z[1:4]),block(z[5:9])")
            for i in range(4, 9):
                self.assertAlmostEqual(means[f"z[{i + 1}]"], tree.mean(i), 8)

    def panel(self, moves, logs, observed, options, count=2000):
        """The draws are independent, and lie in 1:3, so each has an sd of 1 or less."""
        self.write("m.gm", HIDDEN_MARKOV)
        self.write("d.json", json.dumps({"P": moves, "L": logs, "z": observed}))
        means = self.means(f"m.gm -d d.json -b 0 -n {count // 4} --no-check {options}")
        for i, (row, seen) in enumerate(zip(logs, observed), 1):
            for t, mean in enumerate(smoothed_means(moves, row, seen), 1):
                if seen[t - 1] is None:
                    self.assertAlmostEqual(means[f"z[{i},{t}]"], mean, delta=5 / math.sqrt(count))

    def test_a_panel_with_gaps_and_a_state_that_lasts_one_step(self):
        rng = random.Random(1)
        moves = [[0.9, 0.1, 0], [0, 0, 1], [0, 0, 1]]
        logs = [[[rng.gauss(0, 1) for _ in moves] for _ in range(20)] for _ in range(6)]
        observed = [[1 if t == i else 3 if t == 17 - i else None for t in range(20)]
                    for i in range(6)]
        for options in ("--block z", "--block z[i,:]", "--block z[i,:] --scan random --thin 20"):
            with self.subTest(options):
                self.panel(moves, logs, observed, options)

    def test_weights_far_beyond_the_doubles_cancel(self):
        """Each half of the chain speaks for one state by e^30000, and the state never changes."""
        logs = [[[0, -1000 if t < 30 else 1000 + (t == 59)] for t in range(60)]]
        self.panel([[1, 0], [0, 1]], logs, [[None] * 60], "--block z")

    def test_draws_depend_on_neither_lanes_nor_threads_nor_a_break(self):
        run = self.prepare(RandomTree(4, 3, "absorbing"), ALIKE[0]) + " --block z -b 0"
        first = columns(self.draws(f"{run} -n 40 -c 1"))
        for options in ("-c 2", "-c 7 --threads 2"):
            other = columns(self.draws(f"{run} -n 40 {options}"))
            self.assertEqual({name: {1: other[name][1]} for name in first}, first)
        self.gmrun(f"{run} -n 15 -c 1 --checkpoint c")
        self.assertEqual(columns(self.draws(f"{run} -n 40 -c 1 --checkpoint c")), first)

    def test_refusals(self):
        for left, right, most, message in [
            ("1 + (k == s[t - 1])", "1 + 2 * (k == s[t + 1])", "1:2", "no joint distribution"),
            ("1 + (k == s[t - 1])", "1 + (k == s[t + 1])", "1:3", "outside its bounds"),
            ("1 - 3 * (k > s[t - 1])", "1 - 3 * (k < s[t + 1])", "1:2", "invalid parameter"),
            ("(k == s[t - 1]) * (k + s[t - 1])", "(k == s[t + 1])", "1:2", "do not say how"),
        ]:
            with self.subTest(message):
                self.write("m.gm", SERIES.replace("LEFT", left).replace("RIGHT", right)
                           .replace("MOST", most))
                self.fails("m.gm --block s --no-check", message)
        self.write("m.gm", "var int s[20] in 0:1 = 0\n"
                   "s[t] ~ bernoulli(logit = s[t % 20 + 1] + s[(t + 18) % 20 + 1])")
        self.fails("m.gm --block s", "closes a loop")
