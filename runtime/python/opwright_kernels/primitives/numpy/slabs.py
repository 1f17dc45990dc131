"""Rows that follow from the data, such as its exponentials, made a part at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, array_module

# Called with some rows of the data, their ids, and the array to write what follows from them to.
Derive = Callable[[Array, Array, Array], object]

# Derived rows are made a quarter or less at a time, so that wider ones do not outgrow the data.
_SLABS = 4
_MIN_SLAB_ELEMENTS = 1 << 18


def widened(using: Primitives, rows: Array, space: Array) -> Array:
    """The rows in the dtype of `space`, which holds them if that is not their own."""
    if rows.dtype == space.dtype:
        return rows
    using.copy_into(space, rows)
    return space


def derive_into(using: Primitives, derive: Derive, data: Array, ids: Array, out: Array) -> Array:
    def run(block: slice) -> None:
        with np.errstate(all="ignore"):  # Each thread has a state of its own.
            derive(data[block], ids[block], out[block])

    using.for_row_blocks(run, data)
    return out


def slabs_of(
    using: Primitives, derive: Derive, data: Array, ids: Array, count: int, dtype: np.dtype[Any]
) -> Iterator[tuple[Array, Array]]:
    """Yield derived rows and their ids, a slab at a time, in one buffer."""
    most = max(_SLABS, 2 * dtype.itemsize // data.itemsize)
    slabs = max(1, min(most, len(ids) // count, data.size // _MIN_SLAB_ELEMENTS))
    step = -(-len(ids) // slabs)
    buffer = array_module(data).empty((step, *data.shape[1:]), dtype)
    for start in range(0, len(ids), step):
        rows, slab_ids = data[start : start + step], ids[start : start + step]
        yield derive_into(using, derive, rows, slab_ids, buffer[: len(rows)]), slab_ids


def sum_derived(
    using: Primitives,
    derive: Derive,
    data: Array,
    ids: Array,
    count: int,
    dtype: np.dtype[Any],
) -> Any:
    slabs = slabs_of(using, derive, data, ids, count, dtype)
    with np.errstate(all="ignore"):
        return sum(using.reduce_by_id(rows, slab_ids, count) for rows, slab_ids in slabs)
