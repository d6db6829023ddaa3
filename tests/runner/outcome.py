"""What the runners share: running a program, and counting results."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]

# No test is about time, so this only has to end a hang.
HANG_SECONDS = 600


@dataclass
class Outcome:
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    messages: list[str] = field(default_factory=list)

    def add(self, other: "Outcome") -> None:
        self.passed += other.passed
        self.failed += other.failed
        self.skipped += other.skipped
        self.messages += other.messages

    def record(self, name: str, faults: Sequence[str]) -> None:
        """Counts one test, which passes if it has no faults."""
        self.passed += not faults
        self.failed += bool(faults)
        self.messages += [f"{name}: {fault}" for fault in faults]


def gmrun() -> str:
    return os.environ["GMRUN"]


def run(command: Sequence[str], folder: Path) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=HANG_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, -1, "", str(error))


def status_faults(result: "subprocess.CompletedProcess[str]", *statuses: int) -> list[str]:
    if result.returncode in statuses:
        return []
    return [f"exit status {result.returncode}, not {statuses[0]}\n{result.stderr.rstrip()}"]
