"""The examples of the manual, and the commands that the gallery's comments suggest."""

import re
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .models import run_model
from .outcome import TOP, Outcome, gmrun, run, status_faults

BLOCK = re.compile(r"^( *)```(gm|console)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
# Commands that build, install or need another language are shown, but not run.
RUNNABLE = re.compile(r"(\./)?gmrun\b|(cat|cp|cut|echo|for|head|ls|printf|seq|tail)\b")


@contextmanager
def stand_in_for_top() -> Iterator[Path]:
    """A scratch folder that looks like the top one, so that examples may write files."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("docs", "models", "tests"):
            (folder / name).symlink_to(TOP / name)
        (folder / "gmrun").symlink_to(gmrun())
        yield folder


def command_faults(command: str, shown: str, folder: Path) -> list[str]:
    """Draws differ between processors, so of the output shown only the errors are compared."""
    result = run(["bash", "-c", f"PATH={shlex.quote(str(folder))}:$PATH\n{command}"], folder)
    errors = re.findall(r"\berror: (\D*?)(?:\d|\.\.\.|$)", shown, re.MULTILINE)
    if not errors:
        return status_faults(result, 0)
    return status_faults(result, 1, 2) + [
        f"no error says '{error}'\n{result.stderr}"
        for error in errors
        if error not in result.stderr + result.stdout
    ]


def run_console(text: str, folder: Path, outcome: Outcome) -> None:
    for command, shown in COMMAND.findall(text):
        listed = re.fullmatch(r"cat ([\w.-]+)", command)
        if listed and not (folder / listed[1]).exists():
            (folder / listed[1]).write_text(shown, "utf-8")
        elif RUNNABLE.match(command):
            outcome.record(command, command_faults(command, shown, folder))


def run_page(path: Path) -> Outcome:
    outcome = Outcome()
    page = path.read_text("utf-8")
    with stand_in_for_top() as folder:
        for block in BLOCK.finditer(page):
            text = re.sub(f"(?m)^{block[1]}", "", block[3])
            if block[2] == "console":
                run_console(text, folder, outcome)
                continue
            named = re.match(r"# ([\w.-]+\.gm)\b", text)
            name = named[1] if named else f"line_{len(page[:block.start()].splitlines()) + 1}.gm"
            (folder / name).write_text(text, "utf-8")
            if re.search(r"#\s*expect ", text):
                outcome.add(run_model(folder / name))
            elif not any(name in command for command, _ in COMMAND.findall(page, block.end())):
                outcome.record(name, command_faults(f"gmrun {name} --draws 100", "", folder))
    return outcome


def run_gallery_model(path: Path) -> Outcome:
    """A model must pass --check. Its commands are shortened, as only their status counts."""
    outcome = Outcome()
    suggested = re.findall(r"(?m)^#\s+(gmrun .*?)(?:  .*)?$", path.read_text("utf-8"))
    with stand_in_for_top() as folder:
        for command in [f"gmrun models/{path.name} --check", *suggested]:
            is_sampled = not re.search("--(check|exact|explain|draws)", command)
            shortened = command + (" --draws 100 --burnin 20" if is_sampled else "")
            outcome.record(command, command_faults(shortened, "", folder))
    return outcome
