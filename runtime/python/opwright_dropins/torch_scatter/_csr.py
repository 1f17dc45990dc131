"""The reductions of the ranges that pointers mark, and their reverse."""

import torch
from torch import Tensor

from opwright_dropins._tracing import fx_leaf, unscripted
from opwright_dropins.torch_scatter import _reductions
from opwright_dropins.torch_scatter._coo import gather_coo
from opwright_dropins.torch_scatter._labels import as_size, check_out, checked_pointers, last_dim
from opwright_dropins.torch_scatter._reductions import check_reduction
from opwright_dropins.torch_scatter._segments import ByPointers, count_pointers


@fx_leaf
@unscripted
def _reduce(src: Tensor, indptr: Tensor, out: Tensor | None, name: str) -> Tensor:
    check_reduction(name)
    values = _reductions.reduce(ByPointers(src, indptr, out), name, None, "trunc")
    return values if out is None else out.copy_(values)


@fx_leaf
@unscripted
def _extremes(src: Tensor, indptr: Tensor, out: Tensor | None, name: str) -> tuple[Tensor, Tensor]:
    values, positions = _reductions.extremes(ByPointers(src, indptr, out), name, None)
    return values if out is None else out.copy_(values), positions


@fx_leaf
@unscripted
def _gather(src: Tensor, indptr: Tensor, out: Tensor | None) -> Tensor:
    dim = last_dim("indptr", indptr, src)
    if out is not None and out.dim() == src.dim():
        length = out.shape[dim]
    else:
        length = as_size(indptr.max()) if indptr.numel() else 0
    check_out(out, src, dim, length)
    indptr, size = checked_pointers(indptr, length), src.shape[dim]
    if indptr.shape[-1] != size + 1:
        raise RuntimeError(f"src has {size} segments, but indptr marks {indptr.shape[-1] - 1}")
    # A position is in the segment that counts the pointers up to it, once two blank ones are added.
    index = count_pointers(indptr, length)
    blank = src.new_zeros((*src.shape[:dim], 1, *src.shape[dim + 1 :]))
    values = gather_coo(torch.cat([blank, src, blank], dim), index)
    if out is None:
        return values
    is_inside = ((index > 0) & (index <= size)).view(*index.shape, *[1] * (src.dim() - dim - 1))
    return out.copy_(values.where(is_inside, out))


def gather_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """Fill each range of `indptr` with its value in `src`. The rest is 0, or stays as in `out`."""
    return _gather(src, indptr, out)


def segment_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None, reduce: str = "sum"
) -> Tensor:
    """Reduce ranges of `src` along the last dimension of `indptr`.

    Args:
        src: The values.
        indptr: Where each segment starts, and then where the last one ends. Its other dimensions
            are the first ones of `src`, or of size 1.
        out: A tensor that is overwritten with the result.
        reduce: `"sum"` or `"add"`, `"mean"`, `"min"` or `"max"`. An empty segment gives 0.
    """
    return _reduce(src, indptr, out, reduce)


def segment_sum_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """The sums that `segment_csr` gives."""
    return _reduce(src, indptr, out, "sum")


def segment_add_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """Another name for `segment_sum_csr`."""
    return _reduce(src, indptr, out, "sum")


def segment_mean_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """The means that `segment_csr` gives. Those of integers are rounded towards zero."""
    return _reduce(src, indptr, out, "mean")


def segment_min_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The minima that `segment_csr` gives, and the position of each in `src`."""
    return _extremes(src, indptr, out, "min")


def segment_max_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The maxima that `segment_csr` gives, and the position of each in `src`."""
    return _extremes(src, indptr, out, "max")
