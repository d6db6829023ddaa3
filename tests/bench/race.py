#!/usr/bin/env python3
"""Races gmrun against samplers written by hand in C, on simulated data.

The ratio is the baseline's CPU time over gmrun's, so above 1 gmrun is faster. Both are whole
processes, which read the data and make the same sweeps; gmrun also makes its summary."""

import argparse
import itertools
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from resource import RUSAGE_CHILDREN, getrusage
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
GALLERY = HERE.parents[1] / "models"
STANDARD_ERRORS = 6
# The baselines make no summary, so gmrun's is kept small by thinning.
KEPT_DRAWS = 2000

Data = dict[str, object]


def regression(random: Random, n: int, p: int, respond: Callable[[float], float]) -> Data:
    x = [[round(random.gauss(0, 1), 3) for _ in range(p)] for _ in range(n)]
    return {"X": x, "y": [respond(row[0] - row[1] / 2) for row in x]}


def probit(random: Random, n: int) -> Data:
    return regression(random, n, 8, lambda mean: int(random.gauss(mean, 1) > 0))


def logistic(random: Random, n: int) -> Data:
    return regression(random, n, 8, lambda logit: int(random.random() * (1 + math.exp(-logit)) < 1))


def lasso(random: Random, p: int) -> Data:
    return regression(random, 20 * p, p, lambda mean: round(random.gauss(mean, 1), 3))


def mixture(random: Random, n: int) -> Data:
    return {"K": 3, "y": [round(random.gauss(5 * random.randrange(3), 1), 3) for _ in range(n)]}


def hmm(random: Random, n: int) -> Data:
    states = itertools.accumulate(
        range(n - 1), lambda s, _: s if random.random() < 0.8 else random.randint(1, 3), initial=1
    )
    return {"K": 3, "y": [round(random.gauss(3 * state, 1), 3) for state in states]}


def lda(random: Random, n: int) -> Data:
    """The words follow Zipf's law and have no topics, so that the chains have one mode."""
    documents, words = n // 100, n // 20
    return {
        "D": documents,
        "V": words,
        "K": 20,
        "doc": [i // 100 + 1 for i in range(n)],
        "w": random.choices(range(1, words + 1), [1 / (rank + 1) for rank in range(words)], k=n),
    }


def nile(random: Random, n: int) -> Data:
    levels = itertools.accumulate(random.gauss(0, 40) for _ in range(n))
    return {"y": [round(random.gauss(level, 120), 1) for level in levels]}


def wishart(random: Random, groups: int) -> Data:
    means = [[random.gauss(1, 1) for _ in range(3)] for _ in range(groups)]
    g = [random.randint(1, groups) for _ in range(10 * groups)]
    return {
        "J": groups,
        "g": g,
        "y": [[round(random.gauss(mean, 1), 3) for mean in means[j - 1]] for j in g],
    }


def rate_change(random: Random, n: int) -> Data:
    def poisson(mean: float) -> int:
        arrivals = itertools.accumulate(random.expovariate(mean) for _ in itertools.count())
        return next(count for count, time in enumerate(arrivals) if time > 1)

    return {"y": [poisson(3 if t < 0.4 * n else 1) for t in range(n)]}


class Workload(NamedTuple):
    name: str
    simulate: Callable[[Random, int], Data]
    sweeps_by_size: dict[int, int]  # for each of four chains
    monitors: str  # those that the baseline records, in its order


WORKLOADS = [
    Workload("dice", lambda random, size: {}, {2: 5_000_000}, "x,y"),
    Workload("bivariate", lambda random, size: {"rho": 0.9}, {2: 5_000_000}, "x,y"),
    Workload("nile", nile, {100: 30_000, 2000: 3000}, "obs_var,step_var,level[1]"),
    Workload("probit", probit, {200: 10_000, 10_000: 300}, "beta[1],beta[2]"),
    Workload("mixture", mixture, {300: 10_000, 20_000: 200}, "w[1],mu[1],sigma"),
    Workload(
        "ising",
        lambda random, size: {"L": size, "coupling": 0.3},
        {16: 50_000, 128: 1000},
        "magnetisation",
    ),
    Workload("lasso", lasso, {10: 50_000, 100: 1000}, "beta[1],sigma2,lambda2"),
    Workload("hmm", hmm, {200: 10_000, 10_000: 300}, "mu[1],A[1,1],tau"),
    Workload("lda", lda, {1000: 3000, 20_000: 200}, "same_1_2"),
    Workload("logistic", logistic, {200: 3000, 5000: 200}, "beta[1],beta[2]"),
    Workload("wishart", wishart, {20: 20_000, 1000: 500}, "mu[1],W[1,2],B[1,1]"),
    Workload("rate_change", rate_change, {100: 100_000, 5000: 2000}, "k,before,after"),
]


def timed(command: Sequence[object]) -> tuple[str, float]:
    before = getrusage(RUSAGE_CHILDREN)
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    after = getrusage(RUSAGE_CHILDREN)
    if result.returncode:
        raise RuntimeError(result.stderr.strip() or f"status {result.returncode}")
    return result.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def race(
    workload: Workload, size: int, folder: Path, options: argparse.Namespace
) -> tuple[float, float]:
    """The least time of the baseline, and of gmrun."""
    data = workload.simulate(Random(options.seed), size)
    path = folder / f"{workload.name}-{size}.json"
    path.write_text(json.dumps(data))
    model = HERE / "models" / f"{workload.name}.gm"
    sweeps = max(round(workload.sweeps_by_size[size] * options.length * 4 / options.chains), 100)
    burnin, thin = max(sweeps // 10, 50), math.ceil(sweeps / KEPT_DRAWS)
    draws = sweeps // thin
    settings = (
        f"--chains {options.chains} --burnin {burnin} --draws {draws} --thin {thin} "
        f"--seed {options.seed} --monitor {workload.monitors} --threads 1 --no-check --summary json"
    )
    commands: list[list[object]] = [
        [options.baseline, workload.name, path, options.chains, burnin, draws * thin],
        [options.gmrun, model if model.exists() else GALLERY / model.name, *settings.split()],
    ]
    commands[1] += ["--data", path] if data else []
    if options.keep:
        print(*(" ".join(map(str, command)) for command in commands), sep="\n")
    by_hand, by_gmrun = zip(
        *([timed(command) for command in commands] for _ in range(options.repeats))
    )
    for row, mean in zip(json.loads(by_gmrun[0][0])["variables"], by_hand[0][0].split()):
        # The baseline's mean has an error no larger than gmrun's.
        if not abs(row["mean"] - float(mean)) <= STANDARD_ERRORS * math.sqrt(2) * (
            row["mcse"] or 0
        ):
            raise RuntimeError(f"{row['variable']} has mean {row['mean']}, but {mean} by hand")
    return min(seconds for _, seconds in by_hand), min(seconds for _, seconds in by_gmrun)


def absolute(path: str) -> Path:
    return Path(path).resolve()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gmrun", type=absolute)
    parser.add_argument("baseline", type=absolute)
    parser.add_argument("only", nargs="*", help="the workloads to run (default: all)")
    parser.add_argument("--chains", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--length", type=float, default=1, help="multiplies the number of sweeps")
    parser.add_argument(
        "--repeats", type=int, default=3, help="the least of this many times counts"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="leave the data there, and print the commands"
    )
    options = parser.parse_intermixed_args()
    names = [workload.name for workload in WORKLOADS]
    if not set(options.only) <= set(names):
        parser.error(f"the workloads are {', '.join(names)}")

    ratios, failures = [], 0
    print(f"{'workload':12}{'size':>7}{'by hand':>10}{'gmrun':>10}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for workload in WORKLOADS:
            for size in workload.sweeps_by_size if workload.name in (options.only or names) else ():
                try:
                    by_hand, by_gmrun = race(workload, size, folder, options)
                    ratios.append(by_hand / by_gmrun)
                    result = f"{by_hand:8.3f} s{by_gmrun:8.3f} s{ratios[-1]:8.2f}"
                except RuntimeError as error:
                    failures += 1
                    result = f"   FAILED: {error}"
                print(f"{workload.name:12}{size:7}{result}", flush=True)
    if ratios:
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
