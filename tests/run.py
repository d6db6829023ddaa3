#!/usr/bin/env python3
"""Runs the tests, as many at once as there are cores, and counts them."""

import argparse
import os
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from runner.clients import run_python_client, run_r_client
from runner.examples import refresh_page, run_gallery_model, run_page
from runner.models import run_model
from runner.outcome import TOP, Outcome
from runner.suites import run_check_suite, run_unittest_file

Runner = Callable[[Path], Outcome]

RUNNERS: dict[str, Runner] = {
    "tests/cli/test_*.py": run_unittest_file,
    "clients/python/tests/test_*.py": run_python_client,
    "clients/R/tests/test_*.R": run_r_client,
    "README.md": run_page,
    "docs/*.md": run_page,
    "models/*.gm": run_gallery_model,
    "models/*.bug": run_gallery_model,
    "tests/models/**/*.gm": run_model,
}

# A sanitizer's report must not pass for gmrun's own status 1.
SANITIZERS = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")


class Job(NamedTuple):
    name: str
    runner: Runner
    path: Path


def run_job(job: Job) -> Outcome:
    try:
        outcome = job.runner(job.path)
    except Exception:  # one unreadable test must not hide the others
        outcome = Outcome(failed=1, messages=[traceback.format_exc()])
    if outcome.messages:
        lines = "\n".join(outcome.messages).rstrip().replace("\n", "\n    ")
        print(f"{'FAIL' if outcome.failed else 'SKIP'}: {job.name}\n    {lines}", flush=True)
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gmrun", default="gmrun", help="the program under test")
    parser.add_argument("--units", default="", help="the Check programs, separated by spaces")
    parser.add_argument("--refresh", action="store_true", help="rewrite the manual's output")
    parser.add_argument("only", nargs="*", help="run the tests whose path holds one of these")
    options = parser.parse_args()
    os.environ["GMRUN"] = str(Path(options.gmrun).resolve())
    for name in SANITIZERS:
        os.environ[name] = f"exitcode=66:halt_on_error=1:{os.environ.get(name, '')}"

    jobs = [Job(name, run_check_suite, Path(name).resolve()) for name in options.units.split()]
    jobs += [
        Job(str(path.relative_to(TOP)), runner, path)
        for pattern, runner in RUNNERS.items()
        for path in sorted(TOP.glob(pattern))
    ]
    if options.refresh:
        jobs = [job._replace(runner=refresh_page) for job in jobs if job.runner is run_page]
    jobs = [job for job in jobs if any(part in job.name for part in options.only or [""])]
    total = Outcome()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for outcome in pool.map(run_job, jobs):
            total.add(outcome)
    if total.skipped:
        print(f"{total.skipped} skipped")
    print(f"{total.passed} passed, {total.failed} failed")
    return int(total.failed > 0 or not jobs)


if __name__ == "__main__":
    sys.exit(main())
