"""Sums, means, products and extremes of whole rows, as `gather.py` and `scatter.py` take them."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numba.elements import is_compiled, number_maker
from opwright_kernels.primitives.numba.jit import inline
from opwright_kernels.primitives.numba.tiles import maximum, minimum, most_lanes, multiply
from opwright_kernels.primitives.numpy.accumulators import (
    accumulator_dtype,
    compute_dtype,
    is_float,
    is_narrow,
)

# A mode is an argument, not a constant, so that fewer forms are compiled.
SUM, MEAN, SQRTN, PROD, MAX, MIN = range(6)
_CODES = {Fold.ADD: SUM, Fold.MULTIPLY: PROD, Fold.MAXIMUM: MAX, Fold.MINIMUM: MIN}


@dataclass(frozen=True, slots=True)
class RowFold:
    """All that follows from a mode and from the result's dtype."""

    mode: str
    dtype: np.dtype[Any]
    code: int
    adds: bool
    identity: float | int
    number: Callable[[Any], float | int]  # makes a kernel's argument of a value of the dtype
    is_float: bool
    # A product of narrow floats overflows too easily, so it is computed in float64.
    needs_float64: bool
    computed: np.dtype[Any]  # the dtype of a running total
    wide: np.dtype[Any]  # the dtype of a total that must not drift
    most_lanes: int  # of a tile


@functools.cache
def row_fold(mode: str, dtype: np.dtype[Any]) -> RowFold | None:
    """Return None for a dtype that the kernels do not take."""
    if not is_compiled(dtype):
        return None
    how, number, computed = MODES[mode], number_maker(dtype), compute_dtype(dtype)
    return RowFold(
        mode,
        dtype,
        code=(SQRTN if how.takes_root else MEAN) if how.divides else _CODES[how.fold],
        adds=how.fold is Fold.ADD,
        identity=number(how.fold.identity(dtype)),
        number=number,
        is_float=is_float(dtype),
        needs_float64=how.fold is Fold.MULTIPLY and is_narrow(dtype),
        computed=computed,
        wide=accumulator_dtype(dtype),
        most_lanes=most_lanes(computed.itemsize),
    )


@inline
def divisor_of(code: int, total_weight: float) -> float:
    """What a sum is divided by, given a count, or the sum of the weights or of their squares."""
    if code == SQRTN:
        return math.sqrt(total_weight)
    return total_weight if code == MEAN else 1.0


@inline
def combine(code: int, total: Any, tile: Any) -> Any:
    """Combine two tiles by a mode that does not add."""
    if code == MAX:
        return maximum(total, tile)
    if code == MIN:
        return minimum(total, tile)
    return multiply(total, tile)
