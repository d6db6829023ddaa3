"""Hamiltonian steps that sum out random trees of ints, against enumeration."""

import itertools
import math
import os
import random

from commands import CommandTest

FIRST, COUNT = map(int, os.environ.get("GM_JOINT_SEEDS", "1:16").split(":"))

# A mean may be this many standard errors from the truth.
TOLERANCE = 5


class Tree:
    """Each term pulls x towards a multiple of one int, or of two. Most ints have no term to themselves."""

    def __init__(self, seed):
        pick = random.Random(seed)
        starts = [pick.choice([-1, 0, 1, 3]) for _ in range(pick.randint(2, 5))]
        self.ranges = [range(start, start + pick.randint(2, 4)) for start in starts]
        groups = [(pick.randrange(node), node) for node in range(1, len(starts))]
        groups += [(node,) for node in range(len(starts)) if pick.random() < 0.2]
        self.terms = [(pick.choice([0.25, 0.5]), nodes) for nodes in groups]

    def text(self):
        lines = [f"var int z{node} in {values[0]}:{values[-1]}" for node, values in enumerate(self.ranges)]
        lines += ["var real x", "joint {", "  x ~ normal(0, sd = 3)"]
        for slope, nodes in self.terms:
            lines.append(f"  log_density += -(x - {slope} * ({' + '.join(f'z{node}' for node in nodes)}))^2 / 2")
        return "\n".join(lines + ["}", ""])

    def means(self):
        """Given the ints, x is normal."""
        precision, weights, rows = 1 / 9 + len(self.terms), [], []
        for state in itertools.product(*self.ranges):
            pulls = [slope * sum(state[node] for node in nodes) for slope, nodes in self.terms]
            weights.append(math.exp((sum(pulls) ** 2 / precision - sum(pull**2 for pull in pulls)) / 2))
            rows.append({"x": sum(pulls) / precision, **{f"z{node}": value for node, value in enumerate(state)}})
        return {name: sum(w * row[name] for w, row in zip(weights, rows)) / sum(weights) for name in rows[0]}


class SummedInts(CommandTest):
    def test_random_trees(self):
        for seed in range(FIRST, FIRST + COUNT):
            tree = Tree(seed)
            means = tree.means()
            ints = ",".join(name for name in means if name != "x")
            with self.subTest(seed=seed):
                self.write("model.gm", tree.text())
                steps = f"collapse({ints}),hamiltonian(x),block({ints})"
                for row in self.summary(f"model.gm --schedule {steps} -n 2000 -b 300 -j 1")["variables"]:
                    name = row["variable"]
                    self.assertLess(abs(row["mean"] - means[name]), TOLERANCE * row["mcse"], f"{name}\n{tree.text()}")
