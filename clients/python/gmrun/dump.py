"""Writes data in the form of R's dump(): unlike JSON, it keeps the order of a factor's levels."""

import json
import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np


def dump(values: Any) -> str:
    """The text of a data file, from anything with items(): a dict, a data frame, an .npz file."""
    lines = []
    for name, value in values.items():
        try:
            lines.append(f"{_quoted(name)} <- {_value(value)}\n")
        except TypeError as error:
            raise TypeError(f"cannot pass {name!r} to gmrun: {error}") from None
    return "".join(lines)


def _quoted(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def _vector(cells: Iterable[str]) -> str:
    text = ",".join(cells)
    return f"c({text})" if text else "numeric(0)"


def _cell(value: object) -> str:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.tolist()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return "NA"
    if isinstance(value, (int, np.integer, np.bool_)):
        return str(int(value))
    if isinstance(value, numbers.Real):
        number = float(value)
        return "NA" if math.isnan(number) else repr(number).replace("inf", "Inf")
    if isinstance(value, bytes):
        return _quoted(value.decode())
    if isinstance(value, (complex, Iterable)) and not isinstance(value, str):
        raise TypeError(f"it holds a {type(value).__name__}, where a number or text must be")
    return _quoted(value)


def _cells(array: Any) -> str:
    flat = array.ravel(order="F")
    if flat.dtype.kind in "mM":
        flat = np.where(np.isnat(flat), np.array(None), flat.astype(str))
    # tolist() gives None for a masked cell.
    return _vector(map(_cell, flat.tolist()))


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        raise TypeError("it is a mapping; give a number, an array, or a list of rows")
    if str(getattr(value, "dtype", "")) == "category":
        factor = getattr(value, "array", value)
        codes = _vector("NA" if code < 0 else str(code + 1) for code in factor.codes.tolist())
        levels = _vector(map(_quoted, factor.categories))
        return f'structure({codes}, levels = {levels}, class = "factor")'
    # Left to itself, NumPy would turn a NaN in a list of text into the word "nan".
    array = np.asanyarray(value, dtype=object if isinstance(value, (list, tuple)) else None)
    if array.ndim == 0:
        return _cells(array)
    if array.ndim == 1 and array.size and all(np.ndim(row) == 1 for row in array):
        return f"list({','.join(_vector(map(_cell, row)) for row in array)})"
    return f"structure({_cells(array)}, dim = {_vector(map(str, array.shape))})"
