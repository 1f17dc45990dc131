"""Copies and converts arrays on all threads."""

import numpy as np

from opwright_kernels.primitives.numba.elements import storage, store, widen
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.threads import for_ranges
from opwright_kernels.primitives.numba.tiles import CACHE_LINE
from opwright_kernels.primitives.numpy import segments as reference
from opwright_runtime import Array

# Fewer elements are not worth compiling a conversion for.
_FEW_ELEMENTS = 4096
_PAGE_BYTES = 4096
_HALF_AND_SINGLE = {np.dtype(np.float16), np.dtype(np.float32)}


def copy_into(target: Array, source: Array) -> None:
    if target.size < _FEW_ELEMENTS or target.dtype.hasobject:
        reference.copy_into(target, source)
        return
    source = np.broadcast_to(source, target.shape)
    copy = reference.copy_into
    if target.flags.c_contiguous and source.flags.c_contiguous:
        target, source = target.reshape(-1), source.reshape(-1)
        if {target.dtype, source.dtype} == _HALF_AND_SINGLE:  # NumPy does it bit by bit.
            target, source, copy = storage(target), storage(source), _convert
    work = target.nbytes // 8
    for_ranges(lambda start, stop: copy(target[start:stop], source[start:stop]), len(target), work)


def on_cache_lines(matrix: Array) -> Array:
    """The matrix, or a copy if that keeps its rows from straddling lines. NumPy's mostly do."""
    if matrix[0].nbytes % CACHE_LINE or matrix.ctypes.data % CACHE_LINE == 0:
        return matrix
    room = np.empty(matrix.nbytes + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    copy = room[start : start + matrix.nbytes].view(matrix.dtype).reshape(matrix.shape)
    copy[...] = matrix
    return copy


def put_rows(target: Array, positions: Array, rows: Array) -> None:
    """`target[positions] = rows`, where the first write to a page costs as much as filling it."""

    def put_part(start: int, stop: int) -> None:
        target[positions[start:stop]] = rows[start:stop]

    written = min(target.nbytes, rows.nbytes + _PAGE_BYTES * len(rows))
    for_ranges(put_part, len(rows), 0 if target.dtype.hasobject else written // 8)


@jit
def _convert(target: Array, source: Array) -> None:
    for i in range(len(target)):
        store(target, i, widen(source[i]))
