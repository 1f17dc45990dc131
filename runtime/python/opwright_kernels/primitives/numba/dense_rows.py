"""Lays out the rows of dense operands, and multiplies them in pairs."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from opwright_kernels.primitives.numba.elements import storage, store
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.overflow import overflows
from opwright_kernels.primitives.numba.reductions import BLOCK, LOOKAHEAD, row_of
from opwright_kernels.primitives.numba.runs import sum_of_lanes
from opwright_kernels.primitives.numba.threads import for_ranges
from opwright_kernels.primitives.numba.tiles import (
    add,
    load_tile,
    multiply,
    new_tile,
    prefetch_tile,
    shuffle,
)
from opwright_kernels.primitives.numpy import csr as reference
from opwright_runtime import Array

# The side of the squares in which a matrix is copied, so that both layouts stay in the cache.
_SQUARE = 32
# The number of lanes sets the order of a sum, so it does not depend on the CPU.
_MOST_LANES = 16


def as_bits(array: Array) -> Array:
    """A view for a kernel that only moves elements, and so is compiled once for each size."""
    return array.view(f"u{array.itemsize}") if array.itemsize <= 8 else array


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


def sampled_dots(indptr: Array, indices: Array, left: Array, right: Array) -> Array:
    dots = _quick_dots(indptr, indices, left, right)
    if (mask := overflows(dots)) is not None:
        entries = np.flatnonzero(mask)
        dots[entries] = reference.sampled_dots(
            entries.searchsorted(indptr), indices[entries], left, right
        )
    return dots


def _quick_dots(indptr: Array, indices: Array, left: Array, right: Array) -> Array:
    dots = np.empty(len(indices), left.dtype)
    if left.dtype.kind == "c":
        # Each part of a complex dot product is a real one of twice the length.
        real = left.real.dtype
        swapped = np.stack([left.imag, left.real], axis=2).reshape(len(left), -1)
        dots.real = _quick_dots(indptr, indices, left.conj().view(real), right.view(real))
        dots.imag = _quick_dots(indptr, indices, swapped, right.view(real))
        return dots
    width = left.shape[1]
    kernel = _dots_kernel(min(_MOST_LANES, 1 << (width.bit_length() - 1)))
    operands = (indptr, indices, storage(left), storage(right), storage(dots))

    def run_part(start: int, stop: int) -> None:
        kernel(start, stop, int(indptr.searchsorted(start, "right")) - 1, *operands)

    for_ranges(run_part, len(dots), len(dots) * (width + 8))
    return dots


@functools.cache
def _dots_kernel(lanes: int) -> Callable[..., None]:
    @jit
    def multiply_rows(
        start: int,
        stop: int,
        row: int,
        indptr: Array,
        indices: Array,
        left: Array,
        right: Array,
        dots: Array,
    ) -> None:
        """Do the entries from `start`, which is in `row`. A row's last tile overlaps the others."""
        last = left.shape[1] - lanes
        overlap = -last % lanes
        zeros = new_tile(dots, lanes, 0)
        entry = start
        while entry < stop:
            row_end = min(row_of(indptr, row + 1), stop)
            while entry < row_end:
                other = row_of(indices, entry)
                ahead = row_of(indices, min(entry + LOOKAHEAD, stop - 1))
                prefetch_tile(zeros, right, ahead, last, lanes)
                x = load_tile(zeros, left, row, last, lanes)
                y = load_tile(zeros, right, other, last, lanes)
                sums = _clear_first_lanes(multiply(x, y), overlap)
                total, column = 0.0, 0
                while column < last:
                    prefetch_tile(zeros, right, ahead, column, lanes)
                    x = load_tile(zeros, left, row, column, lanes)
                    sums = add(sums, multiply(x, load_tile(zeros, right, other, column, lanes)))
                    column += lanes
                    if column % (BLOCK * lanes) == 0:
                        total, sums = total + sum_of_lanes(sums), zeros
                store(dots, entry, total + sum_of_lanes(sums))
                entry += 1
            row += 1

    return multiply_rows


@intrinsic  # type: ignore[untyped-decorator]
def _clear_first_lanes(typing_context: Any, tile: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, limit = args
        ints = ir.VectorType(limit.type, tile.lanes)
        limits = builder.insert_element(ints(ir.Undefined), limit, limit.type(0))
        limits = shuffle(builder, limits, limits, [0] * tile.lanes)
        cleared = builder.icmp_signed("<", ints(list(range(tile.lanes))), limits)
        return builder.select(cleared, value.type(None), value)

    return tile(tile, types.int32), emit
