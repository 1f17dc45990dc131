"""Dot products of chosen pairs of rows. The reference in `numpy/` says what each function means."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from opwright_kernels.primitives.numba.elements import storage, store, widen
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.overflow import overflows
from opwright_kernels.primitives.numba.rows import (
    BLOCK,
    CACHED_BYTES,
    LOOKAHEAD,
    first_at_least,
    row_of,
)
from opwright_kernels.primitives.numba.runs import sum_of_lanes
from opwright_kernels.primitives.numba.team import range_of, share, this_call
from opwright_kernels.primitives.numba.threads import in_team
from opwright_kernels.primitives.numba.tiles import (
    add,
    load_tile,
    multiply,
    new_tile,
    prefetch_tile,
    repeated,
)
from opwright_kernels.primitives.numpy import csr as reference
from opwright_runtime import Array

# The number of lanes sets the order of a sum, so it does not depend on the CPU.
_MOST_LANES = 16
# What a dot product costs apart from its columns, in elements.
_OVERHEAD = 8


def sampled_dots(indptr: Array, indices: Array, left: Array, right: Array) -> Array:
    dots, is_suspect = _dots(left[:, None], indptr, right[:, None], indices, left.dtype, True)
    if is_suspect and (mask := overflows(dots)) is not None:
        entries = np.flatnonzero(mask)
        redone = reference.sampled_dots(entries.searchsorted(indptr), indices[entries], left, right)
        dots[entries, 0] = redone
    return dots.reshape(len(indices))


def paired_dots(
    left: Array, left_ids: Array, right: Array, right_ids: Array, dtype: np.dtype[Any]
) -> Array:
    if not (len(left_ids) and left.size):
        return np.zeros((len(left_ids), left.shape[1]), dtype)
    dots, is_suspect = _dots(left, left_ids, right, right_ids, dtype, False)
    if is_suspect and (mask := overflows(dots)) is not None:
        entries = np.flatnonzero(mask.any(axis=1))
        redone = reference.paired_dots(left, left_ids[entries], right, right_ids[entries], dtype)
        dots[entries] = np.where(mask[entries], redone, dots[entries])
    return dots


def _dots(
    left: Array,
    left_ids: Array,
    right: Array,
    right_ids: Array,
    dtype: np.dtype[Any],
    by_offsets: bool,
) -> tuple[Array, bool]:
    """Return the products, and whether one may have overflowed.

    With `by_offsets`, `left_ids` has the first entry of each row, as a CSR matrix's `indptr` does.
    """
    left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
    _, heads, width = left.shape
    dots = np.empty((len(right_ids), heads), dtype)
    if dtype.kind == "c":
        # Each part of a complex dot product is a real one of twice the length.
        real, wanted = left.real.dtype, dots.real.dtype
        swapped = np.stack([left.imag, left.real], axis=3).reshape(len(left), heads, -1)
        rest = (left_ids, right.view(real), right_ids, wanted, by_offsets)
        dots.real, dots.imag = _dots(left.conj().view(real), *rest)[0], _dots(swapped, *rest)[0]
        return dots, True
    kernel = _kernel(min(_MOST_LANES, 1 << (width.bit_length() - 1)), heads > 1, by_offsets)
    left, right = storage(left.reshape(len(left), -1)), storage(right.reshape(len(right), -1))
    team = in_team(dots.size * (width + _OVERHEAD))
    return dots, bool(kernel(*team, left, left_ids, right, right_ids, storage(dots)))


@functools.cache
def _kernel(lanes: int, has_heads: bool, by_offsets: bool) -> Callable[..., int]:
    @jit
    def multiply_rows(
        team: int,
        part: int,
        parts: int,
        left: Array,
        left_ids: Array,
        right: Array,
        right_ids: Array,
        dots: Array,
    ) -> int:
        """Return 1 if a result is not finite. A head's last tile may overlap the one before."""
        if team:
            return share(team, parts, this_call())
        start, stop = range_of(len(dots), part, parts)
        heads = dots.shape[1] if has_heads else 1
        width = left.shape[1] // heads
        overlap = -width % lanes
        zeros, is_finite = new_tile(dots, lanes, 0), True
        prefetches = right.size * right.itemsize > CACHED_BYTES // 2
        row = left_ahead = first_at_least(left_ids, start + 1) - 1 if by_offsets else 0
        for entry in range(start, stop):
            soon = min(entry + LOOKAHEAD // heads, stop - 1)
            if by_offsets:
                while row_of(left_ids, row + 1) <= entry:
                    row += 1
            else:
                row, left_ahead = row_of(left_ids, entry), row_of(left_ids, soon)
            other, right_ahead = row_of(right_ids, entry), row_of(right_ids, soon)
            for head in range(heads):
                first = head * width
                last = first + width - lanes
                x = load_tile(zeros, left, row, last, lanes)
                y = load_tile(zeros, right, other, last, lanes)
                sums, total = _clear_first_lanes(multiply(x, y), overlap), 0.0
                column = first
                while True:
                    if prefetches:
                        prefetch_tile(zeros, right, right_ahead, min(column, last), lanes)
                        if not by_offsets:
                            prefetch_tile(zeros, left, left_ahead, min(column, last), lanes)
                    if column >= last:
                        break
                    x = load_tile(zeros, left, row, column, lanes)
                    sums = add(sums, multiply(x, load_tile(zeros, right, other, column, lanes)))
                    column += lanes
                    if (column - first) % (BLOCK * lanes) == 0:
                        total, sums = total + sum_of_lanes(sums), zeros
                store(dots, (entry, head), total + sum_of_lanes(sums))
                is_finite &= abs(widen(dots[np.uintp(entry), np.uintp(head)])) < np.inf
        return int(not is_finite)

    return multiply_rows


@intrinsic  # type: ignore[untyped-decorator]
def _clear_first_lanes(typing_context: Any, tile: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, limit = args
        numbers = ir.VectorType(limit.type, tile.lanes)(list(range(tile.lanes)))
        cleared = builder.icmp_signed("<", numbers, repeated(builder, limit, tile.lanes))
        return builder.select(cleared, value.type(None), value)

    return tile(tile, types.int32), emit
