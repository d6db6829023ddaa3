"""The tests of the R and Python packages, which are skipped where those cannot run."""

import re
import sys
import tempfile
from pathlib import Path

from .outcome import Outcome, run, status_faults
from .suites import count_unittests


def skipped(reason: str) -> Outcome:
    return Outcome(skipped=1, messages=[f"skipped: {reason}"])


def run_python_client(path: Path) -> Outcome:
    package = path.parents[1]
    # Debian's packages serve the system's Python, which need not be the one that runs the tests.
    for python in sys.executable, "/usr/bin/python3":
        if run([python, "-c", "import numpy"], package).returncode == 0:
            command = [python, "-B", "-m", "unittest", "-v", f"tests.{path.stem}"]
            return count_unittests(run(command, package))
    return skipped("needs NumPy")


def run_r_client(path: Path) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch)
        if run(["Rscript", "-e", "find.package('jsonlite')"], library).returncode != 0:
            return skipped("needs R with the jsonlite package")
        quick = ["--no-docs", "--no-byte-compile", "--no-test-load"]
        result = run(["R", "CMD", "INSTALL", *quick, "-l", scratch, str(path.parents[1])], library)
        if result.returncode == 0:
            script = ".libPaths(c('.', .libPaths())); source(commandArgs(TRUE))"
            result = run(["Rscript", "-e", script, str(path)], library)
    counts = re.search(r"^(\d+) passed, (\d+) failed\n", result.stdout, re.MULTILINE)
    if not counts:
        return Outcome(failed=1, messages=[result.stdout, *status_faults(result, 0)])
    said = result.stdout[: counts.start()]
    return Outcome(int(counts[1]), int(counts[2]), said.count("skipped: "), said.splitlines())
