"""Turns torch_scatter's ways of naming segments into the rows, ids and offsets that ops take.

An index that differs along other dimensions than `dim` makes several *lanes*, each with segments
of its own. They are laid end to end, so that one call serves them all.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor

import opwright
from opwright_dropins.torch_scatter._labels import (
    as_size,
    check_labels,
    check_out,
    checked_ids,
    checked_pointers,
    last_dim,
)
from opwright_dropins.torch_scatter.utils import broadcast
from opwright_runtime import is_plain

_ops: Any = opwright.math


class Lanes:
    """Moves `dim` to the front, behind the dimensions along which the labels vary."""

    def __init__(self, src: Tensor, labels: Tensor, dim: int) -> None:
        """`labels` is an index or an `indptr`, expanded along the other dimensions that it has."""
        varying = [d for d in range(labels.dim()) if d != dim and _may_vary(labels, d)]
        others = [d for d in range(src.dim()) if d != dim and d not in varying]
        self._order = [*varying, dim, *others]
        self._shape = [src.shape[d] for d in varying]
        self.count, length = math.prod(self._shape), labels.shape[dim]
        for d in reversed(others):
            if d < labels.dim():
                labels = labels.select(d, 0)
        place = sum(d < dim for d in varying)
        self.labels = labels.movedim(place, -1).reshape(self.count, length)
        rest = [src.shape[d] for d in others]
        self.rows = src.permute(self._order).reshape(self.count * src.shape[dim], *rest)

    def end_to_end(self, labels: Tensor, step: int) -> Tensor:
        """Each lane's labels start `step` after those of the lane before."""
        if self._shape:
            labels = labels + torch.arange(self.count, device=labels.device)[:, None] * step
        return labels.flatten()

    def unfold(self, rows: Tensor, length: int) -> Tensor:
        back = [self._order.index(d) for d in range(len(self._order))]
        return rows.reshape(*self._shape, length, *rows.shape[1:]).permute(back).contiguous()


def _may_vary(labels: Tensor, dim: int) -> bool:
    if torch.jit.is_tracing():  # The trace will meet other sizes and strides.
        return True
    return bool(labels.shape[dim] != 1 and (labels.stride(dim) or not labels.shape[dim]))


class Segments(ABC):
    """The segments of `src` along `dim`: `size` of them in each lane."""

    src: Tensor
    dim: int
    length: int  # of `src` along `dim`
    size: int
    rows: Tensor
    _lanes: Lanes | None = None  # There are none if a vector labels the rows of `src`.

    @abstractmethod
    def call(self, name: str, rows: Tensor, *arguments: Any, **attrs: Any) -> Tensor:
        """Run an op of `opwright.math` that gives a row for each segment."""

    @abstractmethod
    def _extremes(self, rows: Tensor, mode: str) -> tuple[Tensor, Tensor]:
        """What `SegmentExtreme` gives."""

    def reduce(self, mode: str, dtype: torch.dtype | None = None, **attrs: Any) -> Tensor:
        """In the result's layout. `dtype` is what `src` is converted to first."""
        rows = self.rows if dtype is None else self.rows.to(dtype)
        return self.unfold(self.call("segment_reduce", rows, mode, **attrs), self.size)

    def sums(self) -> Tensor:
        return self.reduce("sum").to(self.src.dtype)

    def counts(self) -> Tensor:
        """The length of each segment, in a shape that broadcasts to the result's."""
        shape = (self.rows.shape[0], *[1] * (self.rows.dim() - 1))
        ones = torch.ones(shape, dtype=torch.int32, device=self.rows.device)
        return self.unfold(self.call("segment_reduce", ones, "sum"), self.size)

    def extremes(self, mode: str) -> tuple[Tensor, Tensor]:
        """The first extreme of each segment, and its position along `dim`, or else `length`."""
        if self.src.dtype == torch.bool:
            values, positions = self._extremes(self.rows.byte(), mode)
            values = values.bool()
        else:
            values, positions = self._extremes(self.rows, mode)
        if self._lanes is None:
            return values, positions
        within_lane = positions % (self.length or 1)
        positions = torch.where(positions < self.rows.shape[0], within_lane, self.length)
        return self.unfold(values, self.size), self.unfold(positions, self.size)

    def unfold(self, rows: Tensor, length: int) -> Tensor:
        """Put rows, of which each lane has `length`, back in the layout of `src`."""
        return rows if self._lanes is None else self._lanes.unfold(rows, length)


def run(op: Any, *arguments: Any, **attrs: Any) -> Any:
    """Call an op, and refuse with the class of exception that torch_scatter's users expect."""
    try:
        return op(*arguments, **attrs)
    except opwright.InvalidArgumentError as error:
        raise RuntimeError(f"the index, indptr or dim_size does not fit src ({error})") from None


class ByIndex(Segments):
    def __init__(
        self, src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None
    ) -> None:
        rank = src.dim()
        if not -rank <= dim < rank:
            raise IndexError(f"dim is {dim}, but src has {rank} dimensions")
        check_labels("index", index, src)
        self.src, self.dim, self.rows, self.length = src, dim % rank, src, src.shape[dim]
        # An index that is broadcast to an empty `src` is empty, and so gives no segments.
        if self.dim == 0 and index.dim() == 1 and (dim_size is not None or src.numel()):
            index = index.expand(self.length)
        else:
            index = broadcast(index, src, dim)
            if self.dim or any(_may_vary(index, d) for d in range(1, rank)):
                self._lanes = Lanes(src, index, self.dim)
                self.rows, index = self._lanes.rows, self._lanes.labels
            else:  # A vector was expanded, as `Tensor.scatter_add` needs.
                index = index[(slice(None), *[0] * (rank - 1))]

        if out is not None and out.dim() == rank:
            dim_size = out.shape[dim]
        elif dim_size is None:
            dim_size = index.max() + 1 if index.numel() else 0
        self.size = size = as_size(dim_size)
        check_out(out, src, self.dim, size)
        if torch.compiler.is_compiling():
            torch._check(size >= 0, lambda: "dim_size must not be negative")
        self._count = size if self._lanes is None else self._lanes.count * size
        self.ids = checked_ids(index, size, self._count)
        if self._lanes is not None:
            self.ids = self._lanes.end_to_end(self.ids, size)

    def call(self, name: str, rows: Tensor, *arguments: Any, **attrs: Any) -> Tensor:
        op = getattr(_ops, name)
        return run(op, rows, self.ids, *arguments, num_segments=self._count, **attrs)

    def sums(self) -> Tensor:
        if not self.src.is_floating_point():
            return super().sums()
        sums = run(opwright.sparse.aggregate_messages, self.rows, self.ids, self._count)
        return self.unfold(sums, self.size)

    def _extremes(self, rows: Tensor, mode: str) -> tuple[Tensor, Tensor]:
        values, positions = run(_ops.segment_extreme, rows, self.ids, self._count, mode)
        return values, positions


class ByPointers(Segments):
    def __init__(self, src: Tensor, indptr: Tensor, out: Tensor | None) -> None:
        self.dim = dim = last_dim("indptr", indptr, src)
        self.src, self.rows, self.length = src, src, src.shape[dim]
        self._covers = dim == 0 and _covers(indptr, self.length)
        if not self._covers:  # Otherwise the op checks all that is left to check.
            indptr = checked_pointers(indptr, self.length)
        self.size = indptr.shape[-1] - 1
        check_out(out, src, dim, self.size)
        if dim:
            self._lanes = Lanes(src, indptr.expand(*src.shape[:dim], -1), dim)
            self.rows = self._lanes.rows
            indptr = self._lanes.end_to_end(self._lanes.labels, self.length)
        self._pointers = indptr

    def call(self, name: str, rows: Tensor, *arguments: Any, **attrs: Any) -> Tensor:
        op = getattr(_ops, f"{name}_by_offsets")
        if self._covers:
            return run(op, rows, self._pointers, *arguments, **attrs)
        # What lies before, between and after the lanes' segments makes segments that are dropped.
        start, end = self._pointers.new_zeros(1), self._pointers.new_full((1,), rows.shape[0])
        offsets = torch.cat([start, self._pointers, end])
        return self._kept(run(op, rows, offsets, *arguments, **attrs))

    def _extremes(self, rows: Tensor, mode: str) -> tuple[Tensor, Tensor]:
        pointers = checked_pointers(self._pointers, self.length) if self._covers else self._pointers
        ids, count = count_pointers(pointers, rows.shape[0]), pointers.shape[0] + 1
        values, positions = run(_ops.segment_extreme, rows, ids, count, mode)
        return self._kept(values), self._kept(positions)

    def _kept(self, result: Tensor) -> Tensor:
        if self._lanes is None:
            return result[1:-1]
        lanes, rest = self._lanes.count, result.shape[1:]
        kept = result[1:].reshape(lanes, self.size + 1, *rest)[:, : self.size]
        return kept.reshape(lanes * self.size, *rest)


def _covers(indptr: Tensor, length: int) -> bool:
    """Whether a vector of pointers is known to leave out neither end."""
    if not (is_plain(indptr) and indptr.shape[0]):
        return False
    return bool(indptr[0].item() == 0 and indptr[-1].item() == length)


def count_pointers(indptr: Tensor, length: int) -> Tensor:
    """For each position along the last dimension, how many pointers are not beyond it."""
    indptr = indptr.long()
    steps = indptr.new_zeros((*indptr.shape[:-1], length + 1))
    return steps.scatter_add(-1, indptr, torch.ones_like(indptr)).cumsum(-1)[..., :-1]
