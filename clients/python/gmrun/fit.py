"""The result of a run."""

import importlib
import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_ROWS_SHOWN = 20


class Draws(Mapping[str, Array]):
    """The draws of each variable, shaped (chain, draw, ...).

    Elements that were not monitored are NaN. A key may also be one element, as gmrun names it:
    draws["m[1,2]"] is draws["m"][:, :, 0, 1].
    """

    def __init__(self, array: Array, names: list[str]) -> None:
        self.array = array
        self.names = names
        self._elements = {name: column for column, name in enumerate(names)}
        self._variables: dict[str, list[int]] = {}
        for column, name in enumerate(names):
            self._variables.setdefault(name.partition("[")[0], []).append(column)

    def __getitem__(self, name: str) -> Array:
        if name in self._elements:
            return self.array[:, :, self._elements[name]]
        columns = self._variables[name]
        indices = np.array([json.loads(self.names[column][len(name) :]) for column in columns])
        extents = indices.max(axis=0).tolist()
        places = np.ravel_multi_index(tuple(indices.T - 1), extents)
        runs, size = self.array.shape[:2], math.prod(extents)
        if size == len(columns) and np.array_equal(places + columns[0], columns):
            flat = self.array[:, :, columns[0] : columns[0] + size]
        else:
            flat = np.full((*runs, size), np.nan)
            flat[:, :, places] = self.array[:, :, columns]
        return flat.reshape(*runs, *extents)

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def __repr__(self) -> str:
        return f"<draws of {', '.join(self)}>"


class Fit:
    """The draws, the summary of each element, and in `info` the other keys of the JSON summary."""

    def __init__(self, draws: Path, summary: Path) -> None:
        names = Path(f"{draws}.names").read_text("utf-8").splitlines()
        self.draws = Draws(np.load(draws), names)
        self.info: dict[str, Any] = json.loads(summary.read_text("utf-8"))
        self.summary: dict[str, dict[str, Any]] = {}
        for row in self.info.pop("variables"):
            name = row.pop("variable")
            self.summary[name] = {key: math.nan if row[key] is None else row[key] for key in row}

    def to_arviz(self, log_likelihood: str = "log_lik") -> Any:
        """The draws for ArviZ. The variable of that name, if any, is the log likelihood."""
        arviz = importlib.import_module("arviz")
        groups = {"posterior": dict(self.draws)}
        if log_likelihood != "log_lik" or log_likelihood in self.draws:
            groups["log_likelihood"] = {log_likelihood: groups["posterior"].pop(log_likelihood)}
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(**groups)
        return arviz.from_dict(groups)

    def __repr__(self) -> str:
        shown = list(self.summary.items())[:_ROWS_SHOWN]
        table = [["variable", *(shown[0][1] if shown else ())]]
        table += [[name, *(f"{value:.5g}" for value in row.values())] for name, row in shown]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["{} chains of {} draws".format(*self.draws.array.shape)]
        lines += ["  ".join(map(str.rjust, row, widths)) for row in table]
        if len(self.summary) > len(shown):
            lines.append(f"and {len(self.summary) - len(shown)} more in .summary")
        return "\n".join(lines)
