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
from opwright_dropins.torch_scatter.utils import broadcast

_ops: Any = opwright.math


class Segments(ABC):
    """The segments of `src` along `dim`: `size` of them in each lane."""

    size: int

    def __init__(self, src: Tensor, labels: Tensor, dim: int) -> None:
        """`labels` is an index or an `indptr`, expanded along the other dimensions that it has."""
        shape, strides = labels.shape, labels.stride()
        varying = [
            d
            for d in range(labels.dim())
            if d != dim and shape[d] != 1 and (strides[d] or not shape[d])
        ]
        others = [d for d in range(src.dim()) if d != dim and d not in varying]
        self.src, self.dim, self.length = src, dim, src.shape[dim]
        self._order = [*varying, dim, *others]
        self._lane_shape = [src.shape[d] for d in varying]
        self._lanes = math.prod(self._lane_shape)
        self._rest = [src.shape[d] for d in others]
        for d in reversed(others):
            if d < labels.dim():
                labels = labels.select(d, 0)
        place = sum(d < dim for d in varying)
        self._labels = labels.movedim(place, -1).reshape(self._lanes, shape[dim])
        self.rows = src.permute(self._order).reshape(self._lanes * self.length, *self._rest)

    @abstractmethod
    def call(self, name: str, rows: Tensor, *arguments: Any, **attrs: Any) -> Tensor:
        """Run an op of `opwright.math` that gives a row for each segment."""

    def reduce(self, mode: str, dtype: torch.dtype | None = None, **attrs: Any) -> Tensor:
        """In the result's layout. `dtype` is what `src` is converted to first."""
        rows = self.rows if dtype is None else self.rows.to(dtype)
        return self.unfold(self.call("segment_reduce", rows, mode, **attrs), self.size)

    def counts(self) -> Tensor:
        """The length of each segment, in a shape that broadcasts to the result's."""
        ones = self.rows.new_ones((self.rows.shape[0], *[1] * len(self._rest)), dtype=torch.int32)
        return self.unfold(self.call("segment_reduce", ones, "sum"), self.size)

    def unfold(self, rows: Tensor, length: int) -> Tensor:
        """Put rows, of which each lane has `length`, back in the layout of `src`."""
        back = [self._order.index(d) for d in range(len(self._order))]
        return rows.reshape(*self._lane_shape, length, *rows.shape[1:]).permute(back).contiguous()

    def _lane_starts(self, step: int) -> Tensor:
        return torch.arange(self._lanes, device=self._labels.device)[:, None] * step

    def _check_out(self, out: Tensor | None) -> None:
        check_out(out, self.src, self.dim, self.size)


class ByIndex(Segments):
    def __init__(
        self, src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None
    ) -> None:
        if not -src.dim() <= dim < src.dim():
            raise IndexError(f"dim is {dim}, but src has {src.dim()} dimensions")
        check_labels("index", index, src)
        super().__init__(src, broadcast(index, src, dim), dim % src.dim())
        index = self._labels  # Without its repeats, it is read sooner.
        if out is not None and out.dim() == src.dim():
            dim_size = out.shape[dim]
        if dim_size is None:
            dim_size = index.max().item() + 1 if index.numel() else 0
        self.size = dim_size if isinstance(dim_size, (int, torch.SymInt)) else int(dim_size)
        check_range("index", index, self.size - 1)
        torch._check(self.size >= 0, lambda: "dim_size must not be negative")
        self._check_out(out)
        ids = index if self._lanes == 1 else index + self._lane_starts(self.size)
        self.ids = ids.reshape(self.rows.shape[0])

    def call(self, name: str, rows: Tensor, *arguments: Any, **attrs: Any) -> Tensor:
        count = self._lanes * self.size
        return getattr(_ops, name)(rows, self.ids, *arguments, num_segments=count, **attrs)


class ByPointers(Segments):
    def __init__(self, src: Tensor, indptr: Tensor, out: Tensor | None) -> None:
        dim = last_dim("indptr", indptr, src)
        indptr = checked_pointers(indptr, src.shape[dim])
        super().__init__(src, indptr.expand(*src.shape[:dim], -1), dim)
        self.size = indptr.shape[-1] - 1
        self._check_out(out)
        # What lies before, between and after the lanes' segments makes segments that are dropped.
        inner = (self._labels + self._lane_starts(self.length)).flatten()
        self._offsets = torch.cat([inner.new_zeros(1), inner, inner.new_full((1,), len(self.rows))])

    def call(self, name: str, rows: Tensor, *arguments: Any, **attrs: Any) -> Tensor:
        result = getattr(_ops, f"{name}_by_offsets")(rows, self._offsets, *arguments, **attrs)
        rest = result.shape[1:]
        kept = result[1:].reshape(self._lanes, self.size + 1, *rest)[:, : self.size]
        return kept.reshape(self._lanes * self.size, *rest)


def check_labels(name: str, labels: Tensor, src: Tensor) -> None:
    if labels.dtype not in (torch.int64, torch.int32):
        raise RuntimeError(f"{name} must be int64 or int32, but is {labels.dtype}")
    if labels.dim() > src.dim():
        raise RuntimeError(f"{name} has {labels.dim()} dimensions, but src has only {src.dim()}")


def last_dim(name: str, labels: Tensor, src: Tensor) -> int:
    """The dimension of `src` that the `coo` and `csr` functions work along."""
    check_labels(name, labels, src)
    if not labels.dim():
        raise RuntimeError(f"{name} must have at least one dimension")
    dim: int = labels.dim() - 1
    return dim


def check_out(out: Tensor | None, src: Tensor, dim: int, size: int) -> None:
    shape = (*src.shape[:dim], size, *src.shape[dim + 1 :])
    if out is not None and (out.shape != shape or out.dtype != src.dtype):
        raise RuntimeError(
            f"out must be {src.dtype} of shape {shape}, but is {out.dtype} of {tuple(out.shape)}"
        )


def check_range(name: str, labels: Tensor, most: int) -> None:
    """The ops would drop a negative id, and take one that is too large for the next lane's."""
    if labels.is_meta or not labels.numel():
        return
    low, high = labels.aminmax()
    if torch.compiler.is_compiling():
        torch._assert_async((low >= 0) & (high <= most), f"{name} is out of range")
    elif (least := int(low)) < 0:
        raise RuntimeError(f"{name} holds {least}, but must not be negative")
    elif int(high) > most:
        raise RuntimeError(f"{name} holds {int(high)}, but must be at most {most}")


def checked_pointers(indptr: Tensor, length: int) -> Tensor:
    """An empty one has no segments."""
    check_range("indptr", indptr, length)
    falls = indptr[..., 1:] < indptr[..., :-1]
    torch._assert_async(~falls.any(), "indptr must be sorted along its last dimension")
    return indptr if indptr.shape[-1] else indptr.new_zeros((*indptr.shape[:-1], 1))
