#!/usr/bin/env python3
"""Times each family's draw against a loop over GSL's.

    tests/bench/draws.py ./gmrun tests/bench/plain_draws [NAMES]

A step draws 10,000 elements in each of four chains. Their parameters differ, and are variables.
"""

import math
import re
import sys
import tempfile
from pathlib import Path

from formulas import cpu_seconds

ELEMENTS, CHAINS, SWEEPS, REPEATS = 10000, 4, 200, 3

MODEL = """\
data int N = {elements}
var real share[N] ~ uniform(0, 1)
var {kind} x[N{shape}] = {start}
let a[i in 1:N] = 1 + 5 * share[i]
let p[i in 1:N] = 0.1 + 0.8 * share[i]
share[i] ~ point(share[i])
x[i{slices}] ~ {law}
monitor share[1]
"""

MATRIX = "[if j == k then a else 0.5 for j in 1:3, k in 1:3]"

# A lone a or p is at [i].
REALS = {
    "normal": "normal(a, sd = p)",
    "lognormal": "lognormal(p, sd = p)",
    "gamma": "gamma(a, scale = p)",
    "small_gamma": "gamma(p, scale = a)",
    "inv_gamma": "inv_gamma(a, scale = p)",
    "exponential": "exponential(mean = a)",
    "chi_square": "chi_square(a)",
    "beta": "beta(a, 1 + p)",
    "f": "f(a, 5 + p)",
    "student_t": "student_t(a, p, 1)",
    "cauchy": "cauchy(a, p)",
    "laplace": "laplace(a, p)",
    "logistic": "logistic(a, p)",
    "weibull": "weibull(a, scale = p)",
    "pareto": "pareto(a, min = p)",
    "uniform": "uniform(p, a)",
    "truncated_normal": "normal(0, sd = 1) within(3 * p - 1, inf)",
    "truncated_gamma": "gamma(a, rate = 1) within(p, inf)",
    "truncated_weibull": "weibull(a, scale = 1) within(p, inf)",
    "dirichlet": "dirichlet(a + [0, 1, 2])",
    "mvnormal": f"mvnormal([0, 0, 0], cov = {MATRIX})",
    "wishart": f"wishart(6, scale = {MATRIX})",
}
INTS = {
    "bernoulli": "bernoulli(p)",
    "binomial": "binomial(12, p)",
    "large_binomial": "binomial(400, p)",
    "poisson": "poisson(a)",
    "large_poisson": "poisson(20 * a)",
    "geometric": "geometric(p)",
    "negative_binomial": "negative_binomial(a, p)",
    "hypergeometric": "hypergeometric(12, 20, floor(3 * a), 1)",
    "truncated_poisson": "poisson(a) within(1, inf)",
    "multinomial": "multinomial(20, [p, 1, 2] / (p + 3))",
}
RANKS = {"dirichlet": 1, "multinomial": 1, "mvnormal": 1, "wishart": 2}


def nanoseconds(commands: list[list[str]]) -> float:
    """For one draw, from a short run and one with SWEEPS more."""
    short, long = (min(cpu_seconds(command) for _ in range(REPEATS)) for command in commands)
    return (long - short) * 1e9 / (SWEEPS * ELEMENTS * CHAINS)


def main() -> None:
    gmrun, rival, names = sys.argv[1], sys.argv[2], sys.argv[3:]
    print(f"{'ns for a draw':20} {'gmrun':>7} {'GSL':>7} {'ratio':>6}")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "draws.gm"
        for name, law in (REALS | INTS).items():
            if names and name not in names:
                continue
            rank = RANKS.get(name, 0)
            model.write_text(MODEL.format(
                elements=ELEMENTS, kind="int" if name in INTS else "real", shape=", 3" * rank,
                start=1, slices=", :" * rank, law=re.sub(r"\b([ap])\b", r"\1[i]", law)))
            lengths = (4, 4 + SWEEPS)
            own = nanoseconds([[gmrun, str(model), "-j1", "-b0", f"-n{sweeps}", "--no-check"]
                               for sweeps in lengths])
            other = nanoseconds([[rival, name, str(ELEMENTS), str(CHAINS * sweeps)]
                                 for sweeps in lengths])
            ratios.append(other / own)
            print(f"{name:20} {own:7.1f} {other:7.1f} {other / own:6.2f}", flush=True)
    mean = math.exp(sum(map(math.log, ratios)) / len(ratios))
    print(f"geometric mean {mean:.2f}, worst {min(ratios):.2f}")


if __name__ == "__main__":
    main()
