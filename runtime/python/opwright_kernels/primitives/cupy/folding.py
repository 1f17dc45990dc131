"""Launches the kernels of `cuda/reduce.cu`, which explains the pieces, heads and tails."""

import math
from typing import Any

import cupy
import numpy as np

from opwright_kernels.primitives.cupy.launch import (
    WARP,
    address,
    by_value,
    index_vector,
    lanes_for,
    launch,
    pack_size,
    packed,
    struct,
)
from opwright_runtime import Array

ROWS_PER_LANE = 256  # in one piece, which is as far as a float32 sum goes before it is widened
FAN_IN = 64  # of the tree that merges a segment's pieces
_USUAL_ROWS_PER_LANE = 4  # in a segment of the mean length


class Folding:
    """One reduction's arrays and teams. It reads nothing back from the device."""

    def __init__(
        self, data: Array, offsets: Array, indices: Array | None, weights: Array | None
    ) -> None:
        # The job has only addresses, so these keep any copies alive until it has been queued.
        self._data = packed(data)
        self._offsets = cupy.ascontiguousarray(offsets, np.int64)
        self._indices = None if indices is None else index_vector(indices)
        self._weights = None if weights is None else cupy.ascontiguousarray(weights)

        self.pack = pack_size(data)
        self._width = math.prod(data.shape[1:])
        self._packs = self._width // self.pack
        self._segments = len(offsets) - 1
        entries = len(data if indices is None else indices)
        self._across = lanes_for(self._packs)
        self._most_down = WARP // self._across
        self._down = lanes_for(entries // (self._segments * _USUAL_ROWS_PER_LANE), self._most_down)
        self._span = ROWS_PER_LANE * self._down
        self._windows = -(-entries // self._span)

    def reduce(
        self,
        source: str,
        total_size: int,
        neutral: Any,
        empty: Array,
        result: Array,
        divisors: Array | None = None,
        root: bool = False,
    ) -> None:
        """`total_size` is the size in bytes of the source's `Wide`."""
        start, stride, tails = by_value(neutral, self._data.dtype), 1, None
        if self._windows > 1:
            tails = cupy.empty(self._windows * self._width * total_size, np.uint8)
        job = self._job(tails)
        if tails is not None:
            threads = self._threads(self._windows, self._most_down)
            launch(source, "reduce_tails", threads, job, self._most_down, start)
        while stride * FAN_IN < self._windows:
            threads = self._threads(self._windows, 1)
            launch(source, "merge_tails", threads, job, stride, stride * FAN_IN)
            stride *= FAN_IN
        launch(
            *(source, "reduce_heads", self._threads(self._segments, self._down)),
            *(job, self._down, start, stride, divisors, int(root), empty, result),
        )

    def normalise(self, source: str, sums: Array, result: Array) -> None:
        threads = self._threads(self._segments + self._windows, self._down)
        launch(source, "normalise", threads, self._job(None), self._down, sums, result)

    def _threads(self, items: int, down: int) -> int:
        return items * -(-self._packs // self._across) * self._across * down

    def _job(self, tails: Array | None) -> Array:
        return struct(
            *(address(self._data), self._packs),
            *(address(self._indices), 0 if self._indices is None else self._indices.itemsize),
            address(self._weights),
            *(address(self._offsets), self._segments, self._span, address(tails), self._across),
        )
