"""Times the summary and each output, against R's posterior and against plain C loops."""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BIVARIATE = Path(__file__).resolve().parents[2] / "models/bivariate.gm"
CHAINS, DRAWS, ELEMENTS, ELEMENTS_FOR_R = 4, 10_000, 1000, 50
NUMBERS = 10**7

WIDE_MODEL = f"""
var real x[{ELEMENTS}] = 0
x[i] | x[i] ~ normal(0.5 * x[i], sd = 1)
"""

R_PROGRAM = """
x <- posterior::as_draws_df(read.csv("part.csv", check.names = FALSE))
cat(system.time(posterior::summarise_draws(x, "mean", "sd", "mcse_mean",
    ~quantile(.x, c(0.025, 0.5, 0.975)), "ess_bulk", "ess_tail", "rhat"))[["elapsed"]])
"""

OUTPUTS = {
    "summary": "--summary text",
    "csv": "-o out.csv",
    "npy": "-o out.npy",
    "coda": "--coda out",
    "report": "--report out.html",
}


@dataclass
class Bench:
    gmrun: Path
    plain: Path
    repeats: int
    folder: Path

    def run(self, *command: str | Path) -> str:
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=True
        ).stdout

    def best(self, seconds: Callable[[], float]) -> float:
        """Each try starts without the last one's files, since replacing a file costs time too."""
        times = []
        for _ in range(self.repeats):
            times.append(seconds())
            for path in self.folder.glob("out*"):
                path.unlink()
        return min(times)

    def time_gmrun(self, model: str | Path, options: str) -> float:
        def seconds() -> float:
            start = time.perf_counter()
            self.run(self.gmrun, model, "--no-check", "--summary", "none", *options.split())
            return time.perf_counter() - start

        return self.best(seconds)

    def added(self, model: str | Path, options: str, output: str) -> float:
        """The seconds that `output` adds to a run that keeps nothing."""
        return self.time_gmrun(model, f"{options} {output}") - self.time_gmrun(model, options)

    def time_plain(self, kind: str) -> float:
        return self.best(lambda: float(self.run(self.plain, kind, str(NUMBERS), "out")))


def race_summary(bench: Bench) -> None:
    (bench.folder / "wide.gm").write_text(WIDE_MODEL)
    ours = bench.added("wide.gm", "-j1", OUTPUTS["summary"])
    print(f"summary of {ELEMENTS} elements x {CHAINS} x {DRAWS}: {ours:.3f} s")
    if not shutil.which("Rscript"):
        print("  R is not installed, so it is left out")
        return
    bench.run(bench.gmrun, "wide.gm", "-m", f"x[1:{ELEMENTS_FOR_R}]", "-o", "part.csv")
    theirs = float(bench.run("Rscript", "-e", R_PROGRAM)) * ELEMENTS / ELEMENTS_FOR_R
    print(
        f"  posterior::summarise_draws: {theirs:.1f} s, scaled from one run on {ELEMENTS_FOR_R}"
        f" elements; {theirs / ours:.1f} times as long"
    )


def race_files(bench: Bench) -> None:
    options = f"-j1 -n {NUMBERS // (2 * CHAINS)}"
    for name, kind, rival in ("csv", "text", 'fprintf("%.17g")'), ("npy", "bytes", "write()"):
        ours, theirs = bench.added(BIVARIATE, options, OUTPUTS[name]), bench.time_plain(kind)
        print(f"{NUMBERS} numbers as {name}: {ours:.3f} s")
        print(f"  a loop of {rival}: {theirs:.3f} s; gmrun takes {ours / theirs:.2f} of that")


def time_outputs(bench: Bench) -> None:
    lengths = 10**4, 10**5, 10**6
    print("\nnanoseconds that each output adds for a number of bivariate.gm, by draws a chain")
    print(f"{'':8}", *(f"{draws:>8}" for draws in lengths))
    for name, output in OUTPUTS.items():
        costs = [bench.added(BIVARIATE, f"-j1 -n {n}", output) / (2 * CHAINS * n) for n in lengths]
        print(f"{name:8}", *(f"{1e9 * cost:8.1f}" for cost in costs), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gmrun", type=Path)
    parser.add_argument("plain", type=Path, help="the program built from plain_output.c")
    parser.add_argument("--repeats", type=int, default=3, help="tries of each, of which the best")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="gmrun-bench-") as folder:
        print(f"one thread, best of {options.repeats}; sampling is subtracted; files in {folder}")
        bench = Bench(
            options.gmrun.resolve(), options.plain.resolve(), options.repeats, Path(folder)
        )
        race_summary(bench)
        race_files(bench)
        time_outputs(bench)


if __name__ == "__main__":
    main()
