#!/usr/bin/env python3
"""Races gmrun against Stan and JAGS on the models of peers/, in least ESS a CPU second.

Each side runs 4 chains of 1000 draws after 1000 of burn-in, and gmrun summarises them all. Stan's
compiling is not counted. Stan is found by CMDSTAN, and JAGS on the path; either may be missing.
"""

import argparse
import json
import math
import os
import random
import resource
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

MODELS = Path(__file__).resolve().parent / "peers"
CHAINS, SWEEPS = 4, 1000
WATCHED = ("a", "b", "sigma")
Data = dict[str, Any]


def bit(log_odds: float) -> int:
    return int(random.random() < 1 / (1 + math.exp(-log_odds)))


def count(log_mean: float) -> int:
    events, time = 0, random.expovariate(1)
    while time < math.exp(log_mean):
        events, time = events + 1, time + random.expovariate(1)
    return events


def grouped(outcome: Callable[[float], float]) -> Data:
    effects = [random.gauss(0, 0.7) for _ in range(50)]
    g = [i % 50 + 1 for i in range(500)]
    x = [random.gauss(0, 1) for _ in g]
    y = [outcome(0.3 + 0.5 * value + effects[j - 1]) for j, value in zip(g, x)]
    return {"N": 500, "J": 50, "g": g, "x": x, "y": y}


def item_responses() -> Data:
    theta = [random.gauss(0, 1) for _ in range(100)]
    items = [(random.lognormvariate(0, 0.3), random.gauss(0, 1)) for _ in range(10)]
    return {"N": 1000, "J": 100, "K": 10, "g": [i // 10 + 1 for i in range(1000)],
            "item": [i % 10 + 1 for i in range(1000)],
            "y": [bit(a * (ability - b)) for ability in theta for a, b in items]}


def volatility() -> Data:
    h, y = 0.0, []
    for _ in range(300):
        h = 0.9 * h + random.gauss(0, 0.4)
        y.append(random.gauss(0, math.exp(h / 2)))
    return {"N": 300, "y": y}


def gaussian_process() -> Data:
    x = [i / 5 for i in range(30)]
    return {"N": 30, "x": x, "y": [random.gauss(math.sin(2 * value), 0.3) for value in x]}


SIMULATORS: dict[str, Callable[[], Data]] = {
    "logistic_glmm": lambda: grouped(bit),
    "poisson_glmm": lambda: grouped(count),
    "robust_mixed": lambda: grouped(lambda mean: random.gauss(mean, 1.3)),
    "item_responses": item_responses,
    # From Rubin (1981).
    "eight_schools": lambda: {"J": 8, "y": [28, 8, -3, 7, -1, 1, 18, 12],
                              "se": [15, 10, 16, 11, 9, 11, 10, 18]},
    "volatility": volatility,
    "gaussian_process": gaussian_process,
    "mixture": lambda: {"N": 300, "y": [random.gauss(3 * bit(0.5), 1) for _ in range(300)]},
}


class Result(NamedTuple):
    seconds: float
    rows: dict[str, Any]

    @property
    def speed(self) -> float:
        least = min(min(row["ess_bulk"], row["ess_tail"]) for row in self.rows.values())
        return float(least) / self.seconds


def timed(command: list[str], folder: Path) -> tuple[float, str]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def summarised(gmrun: str, arguments: list[str], folder: Path) -> Result:
    seconds, text = timed([gmrun, *arguments, "--summary", "json"], folder)
    return Result(seconds, {row["variable"]: row for row in json.loads(text)["variables"]
                            if row["variable"].split("[")[0] in WATCHED})


def run_stan(gmrun: str, name: str, folder: Path) -> Result:
    source = (MODELS / f"{name}.stan").read_text()
    if not (folder / name).exists() or (folder / f"{name}.stan").read_text() != source:
        (folder / f"{name}.stan").write_text(source)
        timed(["make", "STANCFLAGS=--O1", str(folder / name)], Path(os.environ["CMDSTAN"]))
    files = [f"stan_{chain + 1}.csv" for chain in range(CHAINS)]
    seconds = sum(timed([f"./{name}", "sample", f"id={chain + 1}", "data", "file=data.json",
                         "random", "seed=1", "output", f"file={file}", "refresh=0"], folder)[0]
                  for chain, file in enumerate(files))
    return Result(seconds, summarised(gmrun, ["--summarize", *files], folder).rows)


def run_jags(gmrun: str, name: str, folder: Path, data: Data, watched: list[str]) -> Result:
    (folder / "data.R").write_text("".join(
        f"{key} <- c({str(value).strip('[]')})\n" for key, value in data.items()))
    (folder / "run.cmd").write_text("\n".join([
        "load glm", f'model in "{MODELS / name}.bug"', 'data in "data.R"',
        f"compile, nchains({CHAINS})", "initialize", f"update {SWEEPS}",
        *(f"monitor {variable}" for variable in watched), f"update {SWEEPS}", "coda *", "exit\n"]))
    seconds = timed(["jags", "run.cmd"], folder)[0]
    return Result(seconds, summarised(gmrun, ["--summarize", "CODAindex.txt"], folder).rows)


def ratio(own: Result, peer: Result) -> float:
    for name, row in own.rows.items():
        other = peer.rows[name]
        if abs(row["mean"] - other["mean"]) > 5 * math.hypot(row["mcse"], other["mcse"]):
            print(f"the means of {name} differ: {row['mean']} and {other['mean']}")
    return own.speed / peer.speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gmrun", type=Path)
    parser.add_argument("names", nargs="*", default=list(SIMULATORS))
    parser.add_argument("--keep", type=Path, help="a folder for the data and Stan's programs")
    options = parser.parse_intermixed_args()
    gmrun = str(options.gmrun.resolve())
    ratios: dict[str, list[float]] = {}
    for name in options.names:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)).resolve() / name
            folder.mkdir(parents=True, exist_ok=True)
            random.seed(1)
            data = SIMULATORS[name]()
            (folder / "data.json").write_text(json.dumps(data))
            model = MODELS / f"{name}.bug"
            watched = [v for v in WATCHED if any(
                line.strip().startswith((f"{v} ~", f"{v}[")) for line in model.open())]
            own = summarised(gmrun, [str(model), "-d", "data.json", "-m", ",".join(watched), "-j1",
                                     f"-c{CHAINS}", f"-b{SWEEPS}", f"-n{SWEEPS}"], folder)
            peers = {}
            if "CMDSTAN" in os.environ:
                peers["Stan"] = ratio(own, run_stan(gmrun, name, folder))
            if shutil.which("jags"):
                peers["JAGS"] = ratio(own, run_jags(gmrun, name, folder, data, watched))
        for peer, value in peers.items():
            ratios.setdefault(peer, []).append(value)
        print(f"{name:18}{own.speed:9.0f} a second",
              *(f"{value:8.1f} x {peer}" for peer, value in peers.items()), flush=True)
    for peer, values in ratios.items():
        print(f"{peer}: geometric mean {statistics.geometric_mean(values):.1f}, "
              f"worst {min(values):.1f}")


if __name__ == "__main__":
    main()
