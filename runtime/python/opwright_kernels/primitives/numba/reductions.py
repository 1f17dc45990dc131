"""What the gathering and the scattering kernel share: modes, dtypes and the form of their data."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numba.jit import inline
from opwright_kernels.primitives.numba.tiles import lanes_for, maximum, minimum, multiply
from opwright_kernels.primitives.numpy.accumulators import (
    compute_dtype,
    is_float,
)
from opwright_runtime import Array

# A mode is an argument, not a constant, so that fewer forms are compiled.
SUM, MEAN, SQRTN, PROD, MAX, MIN = range(6)
_CODES = {Fold.ADD: SUM, Fold.MULTIPLY: PROD, Fold.MAXIMUM: MAX, Fold.MINIMUM: MIN}

# A float32 total takes this many terms at most, so that it does not drift.
BLOCK = 256
# How many entries ahead a row is prefetched: about as many as fit in the time that memory takes.
LOOKAHEAD = 48
# The same for single values that come in order.
ENTRIES_AHEAD = 512
# This much stays in a core's own caches, where prefetching short rows only costs time. The shared
# cache does not count: other programs may have most of it.
CACHED_BYTES = 1 << 20
# So many unused elements between two parts' totals keep them off each other's cache lines.
GAP = 32
# Ids that are not sorted nearly always show it this early.
SORTED_SAMPLE = 64


class Reduction(NamedTuple):
    """A mode in a dtype, as the kernels take it."""

    code: int
    adds: bool
    lanes: int
    identity: float | int
    number: Callable[[Any], float | int]  # makes a kernel's argument of a value of the dtype


def is_compiled(dtype: np.dtype[Any]) -> bool:
    """Tell whether the kernels take this dtype."""
    return is_float(dtype) or dtype.kind in "iu"


def _as_int64(value: Any) -> int:
    """Return the int64 with the same bits, since Numba takes every Python int for one."""
    return (int(value) + 2**63) % 2**64 - 2**63


@functools.lru_cache(maxsize=1024)
def reduction_for(mode: str, dtype: np.dtype[Any], width: int) -> Reduction:
    """Plan a reduction whose result has this dtype."""
    number: Any = float if is_float(dtype) else _as_int64
    how = MODES[mode]
    code = (SQRTN if how.takes_root else MEAN) if how.divides else _CODES[how.fold]
    lanes = lanes_for(width, compute_dtype(dtype).itemsize)
    return Reduction(code, how.fold is Fold.ADD, lanes, number(how.fold.identity(dtype)), number)


def as_matrix(data: Array, indices: Array | None) -> tuple[Array, Array | None]:
    """Return the same entries from a matrix whose columns are adjacent, with the least copying."""
    if not data.flags.c_contiguous and (
        data.ndim > 2 or data.strides[1:] not in ((), (data.itemsize,))
    ):
        if indices is not None and len(indices) < len(data):
            data, indices = data[indices], None
        data = np.ascontiguousarray(data)
    if data.ndim != 2:
        data = data.reshape(len(data), math.prod(data.shape[1:]))
    return data, indices


@intrinsic  # type: ignore[untyped-decorator]
def row_of(typing_context: Any, indices: Any, entry: Any) -> Any:
    """`indices[entry]`, or `entry` if there are no indices."""

    def look_up(indices: Array, entry: int) -> Any:
        return np.intp(indices[np.uintp(entry)])

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if indices == types.none:
            return args[1]
        return context.compile_internal(builder, look_up, signature, args)

    return types.intp(indices, types.intp), emit


@inline
def combine(code: int, total: Any, tile: Any) -> Any:
    """Combine two tiles by a mode that does not add."""
    if code == MAX:
        return maximum(total, tile)
    if code == MIN:
        return minimum(total, tile)
    return multiply(total, tile)
