"""Brings the arguments of a group-by to one form, whichever way they name its segments."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from opwright_kernels.primitives.numpy.tables import (
    cell_ids,
    check_ids,
    compacted,
    count_from_largest,
)
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, require_room


@dataclass(slots=True)
class Groups:
    """A table, as `primitives/numpy/tables.py` has it, and the segments of its slices."""

    using: Primitives
    table: Array  # with bytes for bools
    dtype: np.dtype[Any]  # of the data
    count: int
    shape: tuple[int, ...]  # of the output
    given_ids: Array | None = None
    offsets: Array | None = None
    # With an id for each value, the table is one lane. This is the shape that it had before.
    unflattened: tuple[int, int, int] | None = None

    @property
    def ids(self) -> Array:
        if self.given_ids is not None:
            return self.given_ids
        assert self.offsets is not None
        return self.using.ids_from_offsets(self.offsets)


# Takes `Groups`, the op's further inputs and its own attrs.
Compute: TypeAlias = Callable[..., Array]


class Kernels:
    """The kernels of an op that takes ids, and of its twin that takes offsets."""

    def __init__(self, compute: Compute, *, reduces: bool) -> None:
        self._compute, self._reduces = compute, reduces

    def by_ids(
        self,
        using: Primitives,
        data: Array,
        ids: Array,
        num_segments: Array | None,
        *inputs: Array | None,
        axis: int,
        along_axis: bool,
        **attrs: Any,
    ) -> Array:
        groups = self.groups_by_ids(using, data, ids, num_segments, axis, along_axis)
        return self._compute(groups, *inputs, **attrs)

    # A pass over the ids alone costs almost as much as reducing a vector.
    by_ids.checks_values_of = ("segment_ids",)  # type: ignore[attr-defined]

    def groups_by_ids(
        self,
        using: Primitives,
        data: Array,
        ids: Array,
        num_segments: Array | None,
        axis: int,
        along_axis: bool,
    ) -> Groups:
        table, before, after = table_of(data, axis, 1 if along_axis else ids.ndim)
        if num_segments is not None and (along_axis or not self._reduces):
            check_ids(using.checks, ids, int(num_segments))
        if self._reduces:
            count = count_from_largest(ids) if num_segments is None else int(num_segments)
            shape = (*before, count, *after)
            if num_segments is None:
                require_room("the result", shape, 1)
        elif num_segments is not None and int(num_segments) <= ids.size and not along_axis:
            count, shape = int(num_segments), data.shape
        else:
            (ids, count), shape = compacted(ids), data.shape
        if not along_axis:
            return Groups(using, table, data.dtype, count, shape, ids.ravel())
        outer, n, inner = table.shape
        cells, total = cell_ids(ids.reshape(table.shape), table.shape, count), outer * count * inner
        if not self._reduces:
            cells, total = compacted(cells)
        lane = table.reshape(1, table.size, 1)
        return Groups(using, lane, data.dtype, total, shape, cells, unflattened=(outer, n, inner))

    def by_offsets(
        self,
        using: Primitives,
        data: Array,
        offsets: Array,
        *inputs: Array | None,
        axis: int,
        **attrs: Any,
    ) -> Array:
        table, before, after = table_of(data, axis, 1)
        count = len(offsets) - 1
        shape = (*before, count, *after) if self._reduces else data.shape
        return self._compute(
            Groups(using, table, data.dtype, count, shape, offsets=offsets), *inputs, **attrs
        )


def table_of(data: Array, axis: int, axes: int) -> tuple[Array, tuple[int, ...], tuple[int, ...]]:
    """The table, and the sizes before and after the axes that are labelled."""
    shape, first = data.shape, axis % data.ndim
    before, labelled, after = shape[:first], shape[first : first + axes], shape[first + axes :]
    numbers = data.view(np.uint8) if data.dtype.kind == "b" else data
    return numbers.reshape(math.prod(before), math.prod(labelled), math.prod(after)), before, after
