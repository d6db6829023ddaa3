#!/usr/bin/env python3
"""Times logpdf of each family against its formula written out.

    tests/bench/formulas.py ./gmrun [WORDS]

Each is summed over 10,000 points with a linear predictor, in Metropolis steps on the predictor's
coefficients and on a second parameter. Then some are summed with the same parameters at every point,
in slice steps, where the formula has sufficient statistics. WORDS choose the cases whose calls hold one of them.
"""

import json
import math
import random
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

POINTS, SWEEPS, REPEATS = 10000, 200, 5

MODEL = """\
load "data.json"
data int N, k[N], bit[N], pick[N]
data real x[N], w[N], y[N], u[N]
var real b[2] = [0.1, 0.1], s = 2
let e[i in 1:N] = b[1] + b[2] * x[i]
let m[i in 1:N] = exp(e[i])
let v[i in 1:N] = s + e[i]^2
let total = sum({term} for i in 1:N)
b ~ density(log = total, propose = mvnormal(b, cov = 1e-6 * identity(2)))
s ~ density(log = total, propose = normal(s, sd = 1e-3)) within(1, 5)
"""

# The value, the distribution and the formula. A lone letter of x, w, y, u, k, e, m and v is at [i].
CASES = [
    ("w", "normal(e, sd = s)", "-0.9189385 - log(s) - ((w - e) / s)^2 / 2"),
    ("w", "normal(e, sd = m)", "-0.9189385 - e - ((w - e) / m)^2 / 2"),
    ("w", "normal(e, var = v)", "-0.9189385 - (log(v) + (w - e)^2 / v) / 2"),
    ("w", "normal(e, prec = v)", "-0.9189385 + (log(v) - (w - e)^2 * v) / 2"),
    ("y", "lognormal(e, sd = s)", "-0.9189385 - log(s) - log(y) - ((log(y) - e) / s)^2 / 2"),
    ("y", "gamma(s, rate = s / m)",
     "s * (log(s) - e) - lgamma(s) + (s - 1) * log(y) - s * y * exp(-e)"),
    ("y", "inv_gamma(s, scale = m)", "s * e - lgamma(s) - (s + 1) * log(y) - m / y"),
    ("y", "root_inv_gamma(s, scale = m)",
     "log(2) + s * e - lgamma(s) - (2 * s + 1) * log(y) - m / y^2"),
    ("y", "exponential(rate = m)", "e - m * y"),
    ("y", "chi_square(m)", "(m / 2 - 1) * log(y) - y / 2 - m / 2 * log(2) - lgamma(m / 2)"),
    ("y", "gen_gamma(2, m, s)", "log(s) + 2 * s * (e + log(y)) - log(y) - exp(s * (e + log(y)))"),
    ("y", "f(s, m)", "s / 2 * (log(s * y) - e) - log(y) - (s + m) / 2 * log1p(s * y / m)"
     " - lgamma(s / 2) - lgamma(m / 2) + lgamma((s + m) / 2)"),
    ("u", "beta(m, s)",
     "(m - 1) * log(u) + (s - 1) * log1p(-u) - lgamma(m) - lgamma(s) + lgamma(m + s)"),
    ("w", "student_t(4, e, s)", "log(3 / 8) - log(s) - 2.5 * log1p(((w - e) / s)^2 / 4)"),
    ("w", "student_t(s, e, 2)", "lgamma((s + 1) / 2) - lgamma(s / 2) - log(4 * s * 3.14159) / 2"
     " - (s + 1) / 2 * log1p((w - e)^2 / (4 * s))"),
    ("w", "cauchy(e, s)", "-log(3.14159 * s) - log1p(((w - e) / s)^2)"),
    ("w", "laplace(e, s)", "-log(2 * s) - abs(w - e) / s"),
    ("w", "logistic(e, s)", "(e - w) / s - log(s) - 2 * log1p_exp((e - w) / s)"),
    ("y", "weibull(s, scale = m)", "log(s) + s * (log(y) - e) - log(y) - exp(s * (log(y) - e))"),
    ("y", "pareto(m, min = 0.001)", "e + m * log(0.001 / y) - log(y)"),
    ("y", "inv_gaussian(m, s)", "log(s / (6.28319 * y^3)) / 2 - s * (y / m - 1)^2 / (2 * y)"),
    ("w", "uniform(e - 9, s + 9)", "if e - 9 <= w and w <= s + 9 then -log(s + 18 - e) else -inf"),
    ("bit[i]", "bernoulli(inv_logit(e))", "bit[i] * e - log1p_exp(e)"),
    ("k", "binomial(20, logit = e)", "lchoose(20, k) + k * e - 20 * log1p_exp(e)"),
    ("k", "beta_binomial(20, m, s)", "lchoose(20, k) + lgamma(k + m) + lgamma(20 - k + s)"
     " - lgamma(20 + m + s) - lgamma(m) - lgamma(s) + lgamma(m + s)"),
    ("k", "hypergeometric(12, 12, 12, m)", "2 * lchoose(12, k) + k * e"
     " - log(sum(exp(2 * lchoose(12, j) + j * e) for j in 0:12))"),
    ("k", "poisson(m)", "k * e - m - lgamma(k + 1)"),
    ("k", "geometric(inv_logit(e))", "e - (k + 1) * log1p_exp(e)"),
    ("k", "negative_binomial(s, s / (s + m))",
     "lgamma(k + s) - lgamma(s) - lgamma(k + 1) + s * log(s) + k * e - (k + s) * log(s + m)"),
    ("pick[i]", "categorical(log = [0, e, s * e])",
     "(if pick[i] == 2 then e else if pick[i] == 3 then s * e else 0) - log(1 + m + exp(s * e))"),
]

SHARED_MODEL = """\
load "data.json"
data int N, k[N]
data real w[N], y[N], u[N]
var real a = 2, b = 2
let total = sum({term} for i in 1:N)
a ~ density(log = total - a) within(0, inf)
b ~ density(log = total - b) within(0, inf)
"""

SHARED_CASES = [
    ("y", "gamma(a, rate = b)", "a * log(b) - lgamma(a) + (a - 1) * log(y) - b * y"),
    ("y", "inv_gamma(a, scale = b)", "a * log(b) - lgamma(a) - (a + 1) * log(y) - b / y"),
    ("y", "normal(a, sd = b) within(0, inf)",
     "-log(b) - ((y - a) / b)^2 / 2 - log(cdf(a / b, normal(0, sd = 1)))"),
    ("y", "pareto(a, min = 0.001)", "log(a) + a * log(0.001 / y)"),
    ("y", "inv_gaussian(a, b)", "log(b) / 2 - b * (y / a^2 - 2 / a + 1 / y) / 2"),
    ("u", "beta(a, b)", "(a - 1) * log(u) + (b - 1) * log1p(-u) - lbeta(a, b)"),
    ("k", "poisson(a)", "k * log(a) - a"),
]


def make_data() -> dict[str, list[float]]:
    draw = random.Random(1)
    columns: dict[str, Callable[[], float]] = {
        "x": lambda: draw.gauss(0, 1),
        "w": lambda: draw.gauss(0, 1),
        "y": lambda: math.exp(draw.gauss(0, 0.5)),
        "u": lambda: draw.uniform(0.01, 0.99),
        "k": lambda: draw.randrange(10),
        "bit": lambda: draw.randrange(2),
        "pick": lambda: draw.randrange(1, 4),
    }
    return {name: [make() for _ in range(POINTS)] for name, make in columns.items()}


def cpu_seconds(command: list[str]) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(command, check=True, capture_output=True)
    return used() - before


def least_seconds(gmrun: str, folder: Path, model: str, terms: list[str],
                  lengths: list[int]) -> list[float]:
    """Of a run of each length, for one term after another."""
    paths = [folder / f"{number}.gm" for number in range(len(terms))]
    for path, term in zip(paths, terms, strict=True):
        path.write_text(model.format(term=re.sub(r"\b([xwyukemv])\b", r"\1[i]", term)))
    rounds = [[cpu_seconds([gmrun, str(path), "-j1", "-b0", f"-n{sweeps}", "--no-check"])
               for path in paths for sweeps in lengths] for _ in range(REPEATS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def nanoseconds(gmrun: str, folder: Path, terms: list[str]) -> list[float]:
    """For each term, at one point of one chain. A sweep works the sum out four times."""
    least = least_seconds(gmrun, folder, MODEL, terms, [4, 4 + SWEEPS])
    return [(long - short) * 1e9 / (SWEEPS * POINTS * 4 * 4)
            for short, long in zip(least[::2], least[1::2], strict=True)]


def milliseconds(gmrun: str, folder: Path, terms: list[str]) -> list[float]:
    """For each term, of a whole run as long as the default one."""
    return [1e3 * seconds for seconds in least_seconds(gmrun, folder, SHARED_MODEL, terms, [11000])]


def main() -> None:
    gmrun, words = sys.argv[1], sys.argv[2:]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data.json").write_text(json.dumps(make_data()))
        for unit, cases, time in [("ns for a point", CASES, nanoseconds),
                                  ("ms for a run", SHARED_CASES, milliseconds)]:
            print(f"{unit:40} {'logpdf':>7} {'formula':>7} {'ratio':>6}")
            for value, law, formula in cases:
                if not words or any(word in law for word in words):
                    own, written = time(gmrun, folder, [f"logpdf({value}, {law})", f"({formula})"])
                    print(f"{law:40} {own:7.2f} {written:7.2f} {own / written:6.2f}", flush=True)


if __name__ == "__main__":
    main()
