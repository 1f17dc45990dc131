"""The functions that take several passes. Their arguments are those of `scatter`."""

import math

import torch
from torch import Tensor

from opwright_dropins._tracing import fx_leaf, unscripted
from opwright_dropins.torch_scatter._reductions import at_least_single
from opwright_dropins.torch_scatter._segments import ByIndex

__all__ = ["scatter_log_softmax", "scatter_logsumexp", "scatter_softmax", "scatter_std"]

_DIVISOR_MARGIN = 1e-6  # what torch_scatter adds to the divisor of a variance


def scatter_softmax(
    src: Tensor, index: Tensor, dim: int = -1, dim_size: int | None = None
) -> Tensor:
    """The softmax within each segment, in the shape of `src`."""
    return _softmax(src, index, dim, dim_size)


def scatter_log_softmax(
    src: Tensor, index: Tensor, dim: int = -1, eps: float = 1e-12, dim_size: int | None = None
) -> Tensor:
    """The logarithm of `scatter_softmax`. `eps` is added to each sum of `exp(src - maximum)`."""
    return _log_softmax(src, index, dim, eps, dim_size)


def scatter_logsumexp(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    eps: float = 1e-12,
) -> Tensor:
    """The logarithm of each segment's sum of exponentials, NaNs aside.

    `eps` is added to each sum of `exp(src - maximum)`. An empty sum gives 0, or leaves `out` alone.
    """
    return _logsumexp(src, index, dim, out, dim_size, eps)


def scatter_std(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    unbiased: bool = True,
) -> Tensor:
    """The standard deviation of each segment, or 0 if it has fewer than two values.

    With `unbiased` it is a sample's. What `out` holds is added to the squared deviations.
    """
    return _std(src, index, dim, out, dim_size, unbiased)


def _of_floats(
    src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None
) -> ByIndex:
    if not src.is_floating_point():
        raise ValueError(f"src must hold floats, but is {src.dtype}")
    return ByIndex(src, index, dim, out, dim_size)


def _counts_for(eps: float, dtype: torch.dtype) -> bool:
    """Whether adding it can change a sum that is at least 1."""
    return bool(eps > torch.finfo(dtype).eps / 2)


def _writable(segments: ByIndex, rows: Tensor) -> Tensor:
    """The op's gradient reads its result, which a caller may change in place, as a dropout does."""
    return segments.unfold(rows.clone() if rows.requires_grad else rows, segments.length)


@fx_leaf
@unscripted
def _softmax(src: Tensor, index: Tensor, dim: int, dim_size: int | None) -> Tensor:
    segments = _of_floats(src, index, dim, None, dim_size)
    return _writable(segments, segments.call("segment_softmax", segments.rows))


@fx_leaf
@unscripted
def _log_softmax(src: Tensor, index: Tensor, dim: int, eps: float, dim_size: int | None) -> Tensor:
    segments = _of_floats(src, index, dim, None, dim_size)
    logs = segments.call("segment_log_softmax", segments.rows)
    if _counts_for(eps, src.dtype):  # The largest weight is one over the sum.
        largest = segments.call("segment_reduce", logs, "max").exp()
        logs = logs - (eps * largest).log1p().index_select(0, segments.ids)
    return _writable(segments, logs)


@fx_leaf
@unscripted
def _logsumexp(
    src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None, eps: float
) -> Tensor:
    segments = _of_floats(src, index, dim, out, dim_size)
    logs = segments.call("segment_log_sum_exp", segments.rows, skip_nan=True)
    logs = segments.unfold(logs, segments.size)
    is_empty = ~(logs > -math.inf)
    logs = logs.masked_fill(is_empty, 0)
    if _counts_for(eps, src.dtype):
        peaks = segments.reduce("max", skip_nan=True).masked_fill(is_empty, -math.inf)
        logs = logs.logaddexp(peaks + math.log(eps))
    return logs if out is None else out.copy_(out.where(is_empty, logs.logaddexp(out.clone())))


@fx_leaf
@unscripted
def _std(
    src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None, unbiased: bool
) -> Tensor:
    src = src if src.is_floating_point() else src * 1.0
    segments, wide = ByIndex(src, index, dim, out, dim_size), at_least_single(src.dtype)
    counts = segments.counts().to(wide)
    divisors = (counts - int(unbiased)).clamp(min=1) + _DIVISOR_MARGIN
    spreads = segments.reduce("std", wide) * (counts / divisors).sqrt()
    if out is None:
        return spreads.to(src.dtype)
    squares = spreads.square() + out / divisors
    is_zero = squares == 0  # The root has no derivative there.
    return out.copy_(squares.masked_fill(is_zero, 1).sqrt().masked_fill(is_zero, 0))
