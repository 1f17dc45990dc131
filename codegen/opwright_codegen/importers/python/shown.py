"""Reads the result that a doctest shows."""

import ast
import math
import re
from typing import Any, NamedTuple

import numpy as np

from opwright_codegen.importers.python.expressions import USUAL_NAMES, UnknownError, evaluate

_NAMES = {**USUAL_NAMES, "array": np.array, "nan": math.nan, "inf": math.inf}
_DTYPE = re.compile(r""",\s*dtype=['"<|\w]+""")
_GAP = re.compile(r"(?<=[\w.\]])\s+(?=[-\w\[])")  # between the items of a printed array
_DECIMALS = re.compile(r"(?<![\w.])\d*\.(\d+)(?:e([-+]?\d+))?")
_NOISE = 1e-12


class Shown(NamedTuple):
    value: Any  # a tuple for several results, in which None is one that is not shown
    fields: tuple[str, ...] = ()  # of a named tuple
    rounding: float = 0  # how far its numbers may be from the real ones, relative to their size


def read_shown(text: str, is_printed: bool) -> Shown | None:
    """None if it is more than numbers and strings. `is_printed` says that `print` wrote it."""
    source = _DTYPE.sub("", text.strip())
    source = _GAP.sub(", ", source) if is_printed else source
    try:
        node = ast.parse(source, mode="eval").body
        match node:
            case ast.Dict() | ast.Set():
                return Shown({})
            case ast.Call(func=ast.Name(id=name), args=[], keywords=fields) if name[0].isupper():
                values = tuple(evaluate(x.value, _NAMES) for x in fields)
                return Shown(values, tuple(x.arg or "" for x in fields), _rounding(source))
        return Shown(evaluate(node, _NAMES), (), _rounding(source))
    except (SyntaxError, ValueError, UnknownError):
        return None


def _rounding(text: str) -> float:
    """Numbers such as 1.5 and 0.25 are taken to be exact."""
    numbers = [x for x in _DECIMALS.finditer(text) if float(x[0]) > _NOISE]
    digits = max((len(x[1]) for x in numbers), default=0)
    if digits < 2 or all((float(x[0]) * 2**digits).is_integer() for x in numbers):
        return 0
    return max(10.0 ** (int(x[2] or 0) - digits) / float(x[0]) for x in numbers)


def without_noise(array: Any) -> Any:
    """A result such as 1e-17 is a zero, which another machine would miss by another amount."""
    if array.dtype.kind not in "fc":
        return array
    return np.where(np.abs(array) < _NOISE, 0, array)
