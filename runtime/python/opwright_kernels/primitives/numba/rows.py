"""How kernels read the rows of their data, and how far ahead."""

import math
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from opwright_kernels.primitives.numba.jit import inline
from opwright_runtime import Array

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


@intrinsic  # type: ignore[untyped-decorator]
def flat(typing_context: Any, array: Any) -> Any:
    """A contiguous array as a vector. It costs nothing here, and reshaping in Python does."""
    if array.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = context.make_array(array)(context, builder, args[0])
        vector = context.make_array(signature.return_type)(context, builder)
        size = whole.itemsize
        populate_array(vector, whole.data, [whole.nitems], [size], size, None)
        return vector._getvalue()

    return array.copy(ndim=1)(array), emit


@inline
def get(vector: Array, at: int) -> Any:
    """`vector[at]`, without Numba's test for a negative index."""
    return vector[np.uintp(at)]


@inline
def put(vector: Array, at: int, value: Any) -> None:
    vector[np.uintp(at)] = value


@inline
def first_at_least(ids: Array, bound: int) -> int:
    """`ids.searchsorted(bound)`."""
    low, high = 0, len(ids)
    while low < high:
        middle = (low + high) >> 1
        if ids[middle] < bound:
            low = middle + 1
        else:
            high = middle
    return low


@inline
def is_outside(place: int, size: int) -> Any:
    """`not 0 <= place < size`, in one comparison."""
    return np.uintp(place) >= np.uintp(size)
