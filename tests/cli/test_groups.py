"""Each way to write a sum over a group gives the plain answer, at a cost linear in the data."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

MODEL = """data int N
data int J = floor(N / 10)
data int g[N] = [(i - 1) % J + 1 for i in 1:N]
data real label[N] = g, half[N] = [if i > J then g[i] + 0.5 else g[i] for i in 1:N]
var real t[J] = 2, x[J] = 0
t[j] ~ point(2)
x[j] ~ density(log = -x[j]^2 - {total})
let total[j in 1:J] = {total}
monitor total[3]
"""
TERM = "log(exp(t[j] + 0 * x[j] * i))"

# Each sum, and its number of terms. A group has ten members, and each term is 2.
SUMS = [
    (f"sum({TERM} for i in 1:N if label[i] == j)", 10),
    (f"sum({TERM} for i in 1:N if j == half[i])", 1),
    (f"sum({TERM} for i in 1:N if not (g[i] != j))", 10),
    (f"sum({TERM} for i in 1:N if not (g[i] != j or i > J))", 1),
    (f"sum(if g[i] != j then 0 else {TERM} for i in 1:N)", 10),
    (f"sum({TERM} for i in 1:N if (if i > J then g[i] == j else J + 1 - g[i] == j))", 10),
    (f"sum((g[i] == j) * {TERM} for i in 1:N)", 10),
    (f"sum(2 * (label[i] == j) * {TERM} / 2 for i in 1:N)", 10),
]


def run(total, *options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "groups.gm")
        path.write_text(MODEL.format(total=total))
        command = [os.environ["GMRUN"], path, *options]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def cost(total, size):
    return int(re.search(r"costs about (\d+)", run(total, "--explain", f"-DN={size}"))[1])


class Groups(unittest.TestCase):
    def test_each_spelling_sums_the_members(self):
        for total, terms in SUMS:
            with self.subTest(total):
                draws = run(total, "-DN=400", "--no-check", "-n1", "-b1", "-o-", "--summary=none")
                self.assertAlmostEqual(float(draws.split(",")[-1]), 2 * terms)

    def test_twice_the_data_costs_twice_as_much(self):
        for total, _ in SUMS:
            with self.subTest(total):
                self.assertLess(cost(total, 40000), 2.2 * cost(total, 20000))
