"""Runs value rules on arrays, on the host or on a GPU."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from opwright_runtime._core.devices import Array, array_module
from opwright_runtime._core.errors import AxisError, InvalidArgumentError
from opwright_runtime.language.meanings import Bounds, Meaning
from opwright_runtime.language.value_rules import ValueCheck
from opwright_runtime.language.value_tests import HIGHEST, Limits, ValueChecks

Test: TypeAlias = tuple[Meaning, Array, Bounds]


def problem(meaning: Meaning, label: str, values: Array, bounds: Bounds) -> str | None:
    # A limit beyond a narrow float's range is rightly an infinity.
    with np.errstate(over="ignore", invalid="ignore"):
        return meaning.problem(array_module(values), label, values, bounds)


def enforce(check: ValueCheck, values: Array) -> None:
    """Raise an error that names the first bad value, if there is one."""
    label = check.argument if check.item is None else f"{check.argument}[{check.item}]"
    if found := problem(check.meaning, label, values, check.bounds):
        raise (AxisError if check.meaning.of_axes else InvalidArgumentError)(found + check.reason)


def hold_on_device(tests: Sequence[Test], backend: ValueChecks) -> bool:
    """Tell whether all the rules hold. Those that limits can express share one wait."""
    by_array: dict[int, Limits] = {}
    joined, apart = [], []
    for test in tests:
        meaning, values, bounds = test
        limits = by_array.get(id(values)) or Limits(values, [HIGHEST])
        if values.dtype.kind == "i" and values.size and meaning.tighten(limits, bounds):
            by_array[id(values)] = limits
            joined.append(test)
        elif values.size or not meaning.per_value or meaning.by_column:
            apart.append(test)
    if by_array and not backend.hold(list(by_array.values())):
        apart += joined  # The backend may only have had a doubt.
    return not any(problem(meaning, "", values, bounds) for meaning, values, bounds in apart)
