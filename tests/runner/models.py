"""Models that state their own answers in comments."""

import json
import math
import operator
import re
import shlex
import struct
import tempfile
from array import array
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, Optional

from .outcome import Outcome, gmrun, run, status_faults

# A right answer is this far out about once in a million tests.
STANDARD_ERRORS = 5
EXACT_TOLERANCE = 1e-9

EXPECTATION = re.compile(r"(?:(\S.*?) )?(mean|sd|lag1|error|warning): *(.*?)[\s#,;]*")
TARGET = re.compile(r"\s*(let\s+|tally\s+)?(\w+)(\[[\d, ]+\])?")

Row = dict[str, Any]


@dataclass(frozen=True)
class Expectation:
    kind: str
    name: str
    text: str
    line: Optional[int]  # None for a comment on a line of its own


@dataclass
class Script:
    model: Path
    runs: list[tuple[str, list[Expectation]]]
    expectations: list[Expectation]
    names_a_let: bool = False


def read_script(path: Path) -> Script:
    script = Script(path, [], [])
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        before, *pieces = re.split(r"#\s*expect ", line)
        target = TARGET.match(before)
        found = []
        for piece in pieces:
            match = EXPECTATION.fullmatch(piece)
            if not match:
                raise ValueError(f"line {number}: cannot read 'expect {piece}'")
            name = match[1] or (target[2] + (target[3] or "") if target else "")
            is_on_code = bool(before.partition("#")[0].strip())
            found.append(
                Expectation(
                    match[2], name.replace(" ", ""), match[3], number if is_on_code else None
                )
            )
            script.names_a_let |= bool(target and target[1] and not match[1])
        if directive := re.match(r"#\s*run:(.*)", before):
            script.runs.append((directive[1].strip(), found))
        elif directive := re.match(r"#\s*model:(.*)", before):
            script.model = path.parent / directive[1].strip()
        else:
            script.expectations += found
    return script


def stated_value(text: str) -> tuple[float, float]:
    """The value, and how far its rounding may have moved it."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return float(eval(text.replace("^", "**"), {"__builtins__": {}, **vars(math)})), 0.0
    _, digits, exponent = number.as_tuple()
    is_rounded = len(digits) >= 3 and "." in text
    return float(number), 0.5 * 10.0 ** int(exponent) if is_rounded else 0.0


def lag1(draws: Path, name: str) -> tuple[float, float]:
    """The lag-1 autocorrelation within chains, and a bound on its standard error."""
    content = draws.read_bytes()
    start = 10 + struct.unpack_from("<H", content, 8)[0]
    shape = content[:start].partition(b"'shape'")[2]
    chains, length, width = (int(extent) for extent in re.findall(rb"\d+", shape))
    column = Path(f"{draws}.names").read_text("utf-8").splitlines().index(name)
    values = array("d", content[start:])[column::width]
    mean = math.fsum(values) / len(values)
    centred = [value - mean for value in values]
    products = sum(
        sum(
            map(
                operator.mul,
                centred[k * length : (k + 1) * length - 1],
                centred[k * length + 1 : (k + 1) * length],
            )
        )
        for k in range(chains)
    )
    return products / sum(map(operator.mul, centred, centred)), math.sqrt(2 / len(values))


def measure(kind: str, row: Row, draws: Path) -> tuple[Optional[float], float]:
    """The statistic and its standard error."""
    if kind == "lag1":
        return lag1(draws, row["variable"])
    error = row.get("mcse") or 0.0
    if kind == "sd" and row.get("ess_tail") and error:
        # With n effective draws, sd / sqrt(n) covers any kurtosis up to 5.
        error = max(error, row["sd"] / math.sqrt(row["ess_tail"]))
    return row[kind], error


def value_faults(expected: Expectation, rows: list[Row], draws: Path) -> list[str]:
    value, rounding = stated_value(expected.text)
    faults = []
    for row in rows:
        found, error = measure(expected.kind, row, draws)
        tolerance = (
            STANDARD_ERRORS * error
            + rounding
            + (0 if error else EXACT_TOLERANCE * max(abs(value), 1))
        )
        if found is None or not abs(found - value) <= tolerance:
            faults.append(
                f"{row['variable']} has {expected.kind} {found}, "
                f"not {value:.10g} within {tolerance:.2g}"
            )
    return faults


def message_faults(expected: Expectation, model: Path, messages: str) -> list[str]:
    # A message quotes its line, and with it the comment that holds the expected text.
    said = re.sub(r"(?m)^ *\d+ \| .*$", "", messages)
    if expected.text not in said or f"{expected.kind}:" not in said:
        return [f"no {expected.kind} says '{expected.text}'\n{messages}"]
    if (
        expected.kind == "error"
        and expected.line
        and f"{model.name}:{expected.line}:" not in messages
    ):
        return [f"no error names line {expected.line}\n{messages}"]
    return []


def run_once(
    script: Script, arguments: str, expectations: list[Expectation], unchecked: set[Expectation]
) -> list[str]:
    values = [each for each in expectations if each.kind in ("mean", "sd", "lag1")]
    with tempfile.TemporaryDirectory() as scratch:
        draws = Path(scratch, "draws.npy")
        options = ["--summary", "json"] if values else []
        if any(each.kind == "lag1" for each in values) and "--exact" not in arguments:
            options += ["--output", str(draws)]
        if (
            values
            and script.names_a_let
            and not re.search(r"^\s*monitor\b", script.model.read_text("utf-8"), re.MULTILINE)
        ):
            options += ["--monitor", ",".join({each.name.partition("[")[0]: 0 for each in values})]
        result = run(
            [gmrun(), script.model.name, *options, *shlex.split(arguments)], script.model.parent
        )
        is_refused = any(each.kind == "error" for each in expectations)
        faults = status_faults(result, int(is_refused))
        if faults:
            return faults
        summary = json.loads(result.stdout)["variables"] if values and not is_refused else []
        for expected in expectations:
            rows = [
                row
                for row in summary
                if expected.name in (row["variable"], row["variable"].partition("[")[0])
            ]
            if expected not in values:
                faults += message_faults(expected, script.model, result.stderr)
            elif rows and (expected.kind != "lag1" or draws.exists()):
                faults += value_faults(expected, rows, draws)
            else:
                continue
            unchecked.discard(expected)
        return faults


def run_model(path: Path) -> Outcome:
    script = read_script(path)
    outcome = Outcome()
    runs = script.runs or [("", [])]
    unchecked = {*script.expectations, *(each for _, own in runs for each in own)}
    if not unchecked and "--check" not in " ".join(arguments for arguments, _ in runs):
        outcome.record(path.name, ["it expects nothing"])
    for arguments, own in runs:
        outcome.record(
            f"gmrun {script.model.name} {arguments}".rstrip(),
            run_once(script, arguments, script.expectations + own, unchecked),
        )
    if unchecked and not outcome.failed:
        outcome.record(path.name, [f"no run monitors '{each.name}'" for each in unchecked])
    return outcome
