"""The examples of the manual, and the commands that the gallery's comments suggest."""

import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .models import run_model
from .outcome import TOP, Outcome, gmrun, run, status_faults

BLOCK = re.compile(r"^```(gm|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
# Commands that build, install or need another language are shown, but not run.
RUNNABLE = re.compile(r"(\./)?gmrun\b|(cat|cp|cut|echo|for|head|ls|printf|sed|seq|tail)\b")


@contextmanager
def stand_in_for_top() -> Iterator[Path]:
    """A scratch folder that looks like the top one, so that examples may write files."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("docs", "models", "tests"):
            (folder / name).symlink_to(TOP / name)
        (folder / "gmrun").symlink_to(gmrun())
        yield folder


def run_in_shell(command: str, folder: Path) -> "subprocess.CompletedProcess[str]":
    """Messages and results come in one stream, as on a terminal."""
    setting = f"PATH={shlex.quote(str(folder))}:$PATH; set -o pipefail; exec 2>&1"
    return run(["bash", "-c", f"{setting}\n{command}"], folder)


def shown_faults(result: "subprocess.CompletedProcess[str]", shown: str) -> list[str]:
    """Draws differ between processors, so of the output shown only the errors are compared."""
    errors = re.findall(r"\berror: (\D*?)(?:\d|$)", shown, re.MULTILINE)
    faults = status_faults(result, *((1, 2) if errors else (0,)))
    faults += [f"no error says '{error}'" for error in errors if error not in result.stdout]
    return [f"{fault}\n{result.stdout}" for fault in faults]


def command_faults(command: str, folder: Path) -> list[str]:
    return shown_faults(run_in_shell(command, folder), "")


def run_console(text: str, folder: Path, outcome: Outcome) -> str:
    """Returns the block with the real output of each command that shows some."""

    def run_command(example: "re.Match[str]") -> str:
        command, shown = example.groups()
        listed = re.fullmatch(r"cat ([\w.-]+)", command)
        if listed and not (folder / listed[1]).exists():
            (folder / listed[1]).write_text(shown, "utf-8")
        elif RUNNABLE.match(command):
            result = run_in_shell(command, folder)
            outcome.record(command, shown_faults(result, shown))
            if shown:
                return f"$ {command}\n{result.stdout}"
        return example[0]

    return COMMAND.sub(run_command, text)


def run_blocks(page: str) -> tuple[Outcome, str]:
    """Also returns the page with the real output in its console blocks."""
    outcome = Outcome()

    def run_block(block: "re.Match[str]") -> str:
        language, text = block.groups()
        if language == "console":
            return f"```console\n{run_console(text, folder, outcome)}```"
        named = re.match(r"# ([\w.-]+\.gm)\b", text)
        name = named[1] if named else f"line_{len(page[:block.start()].splitlines()) + 1}.gm"
        (folder / name).write_text(text, "utf-8")
        if re.search(r"#\s*expect ", text):
            outcome.add(run_model(folder / name))
        elif not any(name in command for command, _ in COMMAND.findall(page, block.end())):
            outcome.record(name, command_faults(f"gmrun {name} --draws 100", folder))
        return block[0]

    with stand_in_for_top() as folder:
        return outcome, BLOCK.sub(run_block, page)


def run_page(path: Path) -> Outcome:
    return run_blocks(path.read_text("utf-8"))[0]


def refresh_page(path: Path) -> Outcome:
    """A page with a failing example is left as it is."""
    outcome, page = run_blocks(path.read_text("utf-8"))
    if not outcome.failed:
        path.write_text(page, "utf-8")
    return outcome


def run_gallery_model(path: Path) -> Outcome:
    """A model must pass --check. Its commands are shortened, as only their status counts."""
    outcome = Outcome()
    suggested = re.findall(r"(?m)^#\s+(gmrun .*?)(?:  .*)?$", path.read_text("utf-8"))
    with stand_in_for_top() as folder:
        data = f" -d models/{path.stem}.R" if path.suffix == ".bug" else ""
        for command in [f"gmrun models/{path.name}{data} --check", *suggested]:
            is_sampled = not re.search("--(check|exact|explain|draws)", command)
            shortened = command + (" --draws 100 --burnin 20" if is_sampled else "")
            outcome.record(command, command_faults(shortened, folder))
    return outcome
