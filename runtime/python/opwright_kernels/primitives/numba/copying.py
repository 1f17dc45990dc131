"""Copies and converts arrays on all threads."""

from collections.abc import Callable

import numpy as np

from opwright_kernels.primitives.numba.elements import storage, store, widen
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.threads import for_ranges, parallel_map
from opwright_kernels.primitives.numba.tiles import CACHE_LINE
from opwright_kernels.primitives.numpy import segments as reference
from opwright_runtime import Array

# Fewer elements are not worth compiling a conversion for.
_FEW_ELEMENTS = 4096
_PAGE_BYTES = 4096
# The side of the squares in which a matrix is copied, so that both layouts stay in the cache.
_SQUARE = 32
_BITS = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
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


def for_row_blocks(function: Callable[[slice], object], rows: Array) -> None:
    parallel_map(function, reference.row_blocks(rows))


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


def as_bits(array: Array) -> Array:
    """A view for a kernel that only moves elements, and so is compiled once for each size."""
    return array.view(_BITS[array.itemsize]) if array.itemsize <= 8 else array


def contiguous(dense: Array) -> Array:
    if dense.flags.c_contiguous or abs(dense.strides[-1]) <= abs(dense.strides[-2]):
        return np.ascontiguousarray(dense)
    result = np.empty(dense.shape, dense.dtype)
    source, target = (as_bits(x if x.ndim == 3 else x[None]) for x in (dense, result))
    down, across = (-(-size // _SQUARE) for size in dense.shape[-2:])
    for_ranges(_copy_squares, len(source) * down * across, 4 * dense.size, source, target)
    return result


@jit
def _copy_squares(start: int, stop: int, source: Array, target: Array) -> None:
    _, rows, columns = source.shape
    down, across = -(-rows // _SQUARE), -(-columns // _SQUARE)
    for square in range(start, stop):
        which = np.uint64(square // (down * across))
        top, left = square // across % down * _SQUARE, square % across * _SQUARE
        for row in range(np.uint64(top), np.uint64(min(top + _SQUARE, rows))):
            for column in range(np.uint64(left), np.uint64(min(left + _SQUARE, columns))):
                target[which, row, column] = source[which, row, column]
