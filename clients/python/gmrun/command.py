"""Builds gmrun's command, runs it, and turns its messages into exceptions and warnings."""

import json
import logging
import os
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .dump import dump
from .fit import Fit

Model = str | os.PathLike[str]

# Options that would take the draws or the summary away from sample().
_NOT_FOR_SAMPLE = re.compile("output|summary|table|check|compare|derive|exact|explain|simulate")
# The outputs are whole, but --until-ess did not reach its goal.
_SHORT_OF_GOAL = 3


class GmrunError(RuntimeError):
    """gmrun failed; the text is its own message."""


class GmrunWarning(UserWarning):
    """A warning of gmrun's, such as that the chains disagree."""


def sample(model: Model, data: Any = None, *, init: Any = None, **options: Any) -> Fit:
    """Samples a .gm or BUGS model, given as a path or as text.

    `data` and `init` are each a dict, a data frame, a path, or a list of these. Any other keyword
    is an option of the program: draws=500, monitor=["mu", "tau"], no_check=True, set={"K": 3}.
    """
    for name in filter(_NOT_FOR_SAMPLE.fullmatch, options):
        raise TypeError(f"sample() gives draws and their summary; for {name}, call gmrun.run()")
    with tempfile.TemporaryDirectory(prefix="gmrun-") as scratch:
        draws, summary = Path(scratch, "draws.npy"), Path(scratch, "summary.json")
        _call(Path(scratch), model, data, init, {**options, "output": draws, "summary": summary})
        return Fit(draws, summary)


def run(model: Model, data: Any = None, *, init: Any = None, **options: Any) -> str:
    """Takes what sample() takes, and any mode, such as derive=True. Returns what gmrun prints."""
    with tempfile.TemporaryDirectory(prefix="gmrun-") as scratch:
        return _call(Path(scratch), model, data, init, options)


def _program() -> str:
    name = os.environ.get("GMRUN") or "gmrun"
    found = shutil.which(name)
    if not found:
        raise GmrunError(f"cannot find the program {name}: put it on PATH, or its path in GMRUN")
    return found


def _model_path(scratch: Path, model: Model) -> str:
    if isinstance(model, str) and re.search(r"\n|.~", model) and not os.path.exists(model):
        # With no suffix, the text decides the language.
        (scratch / "model").write_text(model, "utf-8")
        return str(scratch / "model")
    return os.path.expanduser(model)


def _file_words(scratch: Path, option: str, sources: Any) -> list[str]:
    words = []
    for number, source in enumerate(sources if isinstance(sources, (list, tuple)) else [sources]):
        if isinstance(source, (str, os.PathLike)):
            words.append(f"--{option}={os.path.expanduser(source)}")
        elif hasattr(source, "items"):
            path = scratch / f"{option}{number + 1}.R"
            if text := dump(source):
                path.write_text(text, "utf-8")
                words.append(f"--{option}={path}")
            elif option == "init" and sources is not source:
                raise ValueError(f"the starts of chain {number + 1} are empty")
        elif sources is not None:
            raise TypeError(f"{option} takes a dict, a data frame, a path, or a list of these")
    return words


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _option_words(name: str, value: Any) -> list[str]:
    option = "--" + name.replace("_", "-")
    if value is None or isinstance(value, (bool, np.bool_)):
        return [option] if value else []
    if isinstance(value, Mapping):
        return [f"{option}={key}={json.dumps(np.asarray(value[key]).tolist())}" for key in value]
    items = list(value) if _is_list(value) else [value]
    if any(map(_is_list, items)):
        return [word for item in items for word in _option_words(name, item)]
    return [f"{option}={','.join(map(str, items))}"]


def _call(scratch: Path, model: Model, data: Any, init: Any, options: Mapping[str, Any]) -> str:
    command = [_program(), *_file_words(scratch, "data", data), *_file_words(scratch, "init", init)]
    for name, value in options.items():
        command += _option_words(name, value)
    command += ["--", _model_path(scratch, model)]
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            printed, said = process.communicate()
        except BaseException:
            # A notebook's interrupt reaches only Python. SIGTERM lets gmrun save its checkpoint.
            process.terminate()
            process.communicate()
            raise
    said = said.replace(f"{scratch / 'model'}:", "model:").strip()
    if process.returncode not in (0, _SHORT_OF_GOAL):
        raise GmrunError(said or f"gmrun ended with status {process.returncode}")
    # A message's excerpt and help are indented.
    for message in filter(None, re.split(r"\n(?=\S)", said)):
        if re.match(r".*: (warning|error): ", message):
            warnings.warn(message.removeprefix("gmrun: warning: "), GmrunWarning, stacklevel=3)
        else:
            logging.getLogger("gmrun").info(message)
    return printed
