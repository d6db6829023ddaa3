"""Random joints under random schedules: each is refused, or has the joint as its exact answer."""

import itertools
import json
import math
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

TRIALS = 120
TOLERANCE = 1e-7


def solve_exactly(model, schedule):
    """Each monitor's mean and sd, or None if the schedule is refused."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "random.gm")
        path.write_text(f"{model}\nschedule tried {{ {schedule} }}\n")
        command = [os.environ["GMRUN"], path, "--exact", "--summary", "json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 1 and "collapse" in schedule and "random.gm:" in done.stderr:
        return None
    if done.returncode != 0:
        raise AssertionError(f"status {done.returncode}\n{done.stderr}")
    rows = json.loads(done.stdout)["variables"]
    return {row["variable"]: (row["mean"], row["sd"]) for row in rows}


def inverse(matrix):
    n = len(matrix)
    rows = [list(row) + [float(i == j) for j in range(n)] for i, row in enumerate(matrix)]
    for i in range(n):
        rows[i] = [value / rows[i][i] for value in rows[i]]
        for j in set(range(n)) - {i}:
            rows[j] = [a - rows[j][i] * b for a, b in zip(rows[j], rows[i])]
    return [row[n:] for row in rows]


class Layout:
    """Variables, of which the arrays share one length, and their elements in order."""

    def __init__(self, rng, length, count):
        self.length = length
        self.names = list("abcd"[:count])
        self.arrays = [name for name in self.names if length > 1 and rng.random() < 0.6]
        self.elements = [e for name in self.names for e in self.elements_of(name)]

    def elements_of(self, name):
        return [f"{name}[{i + 1}]" for i in range(self.length)] if name in self.arrays else [name]

    def declared(self, name):
        return f"{name}[{self.length}]" if name in self.arrays else name

    def pairs(self):
        return itertools.combinations(range(len(self.elements)), 2)


def random_schedule(rng, layout):
    """Most draw or collapse everything, but their collapses fall anywhere."""
    names = rng.sample(layout.names, len(layout.names))
    steps = []
    if rng.random() < 0.3:
        steps.append(f"collapse({names.pop()})")
    while names:
        members = [names.pop() for _ in range(rng.randint(1, len(names)))]
        if all(name in layout.arrays for name in members) and rng.random() < 0.5:
            members = [f"{name}[i]" for name in members]
        is_plain = members[0] in layout.names and len(members) == 1 and rng.random() < 0.7
        steps.append(members[0] if is_plain else f"block({', '.join(members)})")
    for _ in range(rng.randint(0, 2)):
        steps.insert(rng.randint(0, len(steps)), f"collapse({rng.choice(layout.names)})")
    if rng.random() < 0.3:
        steps.insert(rng.randint(0, len(steps)), rng.choice(layout.names))
    return ", ".join(steps)


def random_links(rng, n):
    """A symmetric matrix with an empty diagonal: a band, an arrow, or scattered entries."""
    width, share = rng.randint(1, 3), rng.random()
    is_linked = rng.choice(
        [lambda i, j: j - i <= width, lambda i, j: i == 0, lambda i, j: rng.random() < share]
    )
    links = [[0.0] * n for _ in range(n)]
    for i, j in itertools.combinations(range(n), 2):
        if is_linked(i, j):
            links[i][j] = links[j][i] = round(rng.uniform(-1, 1), 2)
    return links


def conditionals(rng, layout, links, law):
    """`law(k, pull)` is the distribution of element k, where `pull` is its row of W times the state."""
    lines = [f"data real W[{len(links)}, {len(links)}] = {links}"]
    first = {name: layout.elements.index(layout.elements_of(name)[0]) for name in layout.names}

    def pull(k):
        return " + ".join(
            f"sum(W[{k}, j + {first[name]}] * {name}[j] for j in 1:{layout.length}"
            f" if W[{k}, j + {first[name]}] != 0)"
            if name in layout.arrays
            else f"(if W[{k}, {first[name] + 1}] != 0 then W[{k}, {first[name] + 1}] * {name} else 0)"
            for name in layout.names
        )

    for name in layout.names:
        if name in layout.arrays and rng.random() < 0.6:
            k = f"i + {first[name]}"
            lines.append(f"{name}[i] ~ {law(k, pull(k))}")
            continue
        for k, element in enumerate(layout.elements_of(name), first[name] + 1):
            terms = [f"{w} * {other}" for w, other in zip(links[k - 1], layout.elements) if w]
            lines.append(f"{element} ~ {law(k, ' + '.join(terms) or '0')}")
    return lines


def gaussian_joint(rng):
    """The density exp(h'x - x'(diag(p) - W)x / 2). Sums of pairs show its covariances."""
    layout = Layout(rng, rng.choice([1, 2, 3, 6]), rng.randint(2, 4))
    n = len(layout.elements)
    links = random_links(rng, n)
    p = [round(sum(map(abs, row)) + rng.uniform(0.2, 1), 2) for row in links]
    h = [round(rng.uniform(-2, 2), 2) for _ in range(n)]
    spelling = rng.choice(
        [
            "normal((h[{k}] + {pull}) / p[{k}], prec = p[{k}])",
            "h[{k}] / p[{k}] + normal(({pull}) / p[{k}], var = 1 / p[{k}])",
            "normal(h[{k}] + {pull}, sd = sqrt(p[{k}])) / p[{k}]",
        ]
    )
    lines = [f"data real h[{n}] = {h}, p[{n}] = {p}"]
    lines += [f"var real {layout.declared(name)} = 0" for name in layout.names]
    lines += conditionals(rng, layout, links, lambda k, pull: spelling.format(k=k, pull=pull))
    cov = inverse([[p[i] * (i == j) - links[i][j] for j in range(n)] for i in range(n)])
    mean = [sum(c * b for c, b in zip(row, h)) for row in cov]
    truth = {e: (mean[i], math.sqrt(cov[i][i])) for i, e in enumerate(layout.elements)}
    for i, j in layout.pairs():
        lines.append(f"let s{i}_{j} = {layout.elements[i]} + {layout.elements[j]}")
        truth[f"s{i}_{j}"] = (mean[i] + mean[j], math.sqrt(cov[i][i] + cov[j][j] + 2 * cov[i][j]))
    return layout, lines, truth


def finite_joint(rng):
    """The weights exp(h'x + x'Wx / 2) on 0:top. Each state's indicator shows its probability."""
    layout = Layout(rng, rng.choice([1, 1, 2]), rng.randint(2, 3))
    n, top = len(layout.elements), 1 if len(layout.elements) > 3 else 2
    links = random_links(rng, n)
    h = [round(rng.uniform(-1, 1), 2) for _ in range(n)]
    lines = [f"data real h[{n}] = {h}"]
    lines += [f"var int {layout.declared(name)} in 0:{top} = 0" for name in layout.names]
    lines += conditionals(
        rng,
        layout,
        links,
        lambda k, pull: f"categorical(log = [v * (h[{k}] + {pull}) for v in 0:{top}]) - 1",
    )
    weights = {
        x: math.exp(
            sum(b * v for b, v in zip(h, x)) + sum(links[i][j] * x[i] * x[j] for i, j in layout.pairs())
        )
        for x in itertools.product(range(top + 1), repeat=n)
    }
    total = sum(weights.values())
    truth = {}
    for k, state in enumerate(weights):
        holds = " and ".join(f"{e} == {v}" for e, v in zip(layout.elements, state))
        lines.append(f"let state{k} = {holds}")
        chance = weights[state] / total
        truth[f"state{k}"] = (chance, math.sqrt(chance * (1 - chance)))
    for i, element in enumerate(layout.elements):
        first, second = (sum(w * x[i] ** m for x, w in weights.items()) / total for m in (1, 2))
        truth[element] = (first, math.sqrt(second - first**2))
    return layout, lines, truth


class RandomSchedules(unittest.TestCase):
    def hold_to_joint(self, make_joint):
        accepted = 0
        for seed in range(TRIALS):
            rng = random.Random(seed)
            layout, lines, truth = make_joint(rng)
            model = "\n".join([*lines, f"monitor {', '.join(truth)}"])
            schedule = random_schedule(rng, layout)
            with self.subTest(seed=seed, schedule=schedule):
                answer = solve_exactly(model, schedule)
                accepted += answer is not None
                for name, found in (answer or {}).items():
                    for got, wanted in zip(found, truth[name]):
                        self.assertAlmostEqual(got, wanted, delta=TOLERANCE, msg=f"{name}\n{model}")
        self.assertGreaterEqual(accepted, 0.3 * TRIALS)
        self.assertLess(accepted, TRIALS)

    def test_gaussian(self):
        self.hold_to_joint(gaussian_joint)

    def test_finite(self):
        self.hold_to_joint(finite_joint)
