"""Programs that count their own tests: Check suites, and Python's unittest files."""

import re
import subprocess
import sys
from pathlib import Path

from .outcome import Outcome, run


def run_check_suite(program: Path) -> Outcome:
    result = run([str(program)], Path.cwd())
    counts = re.search(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", result.stdout)
    total, failed = (int(counts[1]), int(counts[2]) + int(counts[3])) if counts else (0, 0)
    if result.returncode == 0 and total:
        return Outcome(passed=total)
    return Outcome(total - failed, max(failed, 1), messages=[result.stdout + result.stderr])


def run_unittest_file(path: Path) -> Outcome:
    command = [sys.executable, "-B", "-m", "unittest", "-v", path.stem]
    return count_unittests(run(command, path.parent))


def count_unittests(result: "subprocess.CompletedProcess[str]") -> Outcome:
    summary = result.stderr.rpartition("\nRan ")[2]

    def count(pattern: str) -> int:
        return sum(int(number) for number in re.findall(pattern, summary))

    total, skipped = count(r"^(\d+) test"), count(r"skipped=(\d+)")
    reasons = sorted(set(re.findall(r"\bskipped ['\"](.*)['\"]$", result.stderr, re.MULTILINE)))
    outcome = Outcome(skipped=skipped, messages=[f"skipped: {reason}" for reason in reasons])
    if result.returncode != 0 or not total + skipped:
        outcome.failed = max(count(r"(?:failures|errors)=(\d+)"), 1)
        outcome.messages.append(result.stderr[max(result.stderr.find("=" * 70), 0) :])
    outcome.passed = max(total - skipped - outcome.failed, 0)
    return outcome
