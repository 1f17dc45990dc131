"""The reductions by an index in any order."""

import torch
from torch import Tensor

import opwright
from opwright_dropins._tracing import fx_leaf, unscripted
from opwright_dropins.torch_scatter import _reductions
from opwright_dropins.torch_scatter._reductions import check_reduction
from opwright_dropins.torch_scatter._segments import ByIndex, run

_AGGREGATES = {"sum": "sum", "add": "sum", "mean": "mean"}


def _is_by_rows(
    src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None
) -> bool:
    """Whether this is the usual call, which an op takes as it is, and checks for itself."""
    return (
        out is None
        and type(dim_size) is int
        and src.dtype.is_floating_point
        and index.dtype is torch.int64
        and index.ndim == 1
        and (dim == 0 or dim == -src.ndim)
        and index.shape == src.shape[:1]
    )


@fx_leaf
@unscripted
def _reduce(
    src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None, name: str
) -> Tensor:
    if name in _AGGREGATES and _is_by_rows(src, index, dim, out, dim_size):
        return run(opwright.sparse.aggregate_messages, src, index, dim_size, mode=_AGGREGATES[name])
    if name in ("min", "max"):
        return _extremes(src, index, dim, out, dim_size, name)[0]
    check_reduction(name, "mul")
    return _reductions.reduce(ByIndex(src, index, dim, out, dim_size), name, out, "floor")


@fx_leaf
@unscripted
def _extremes(
    src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None, name: str
) -> tuple[Tensor, Tensor]:
    if _is_by_rows(src, index, dim, out, dim_size):
        values, positions = run(opwright.math.segment_extreme, src, index, dim_size, name)
        return values, positions
    return _reductions.extremes(ByIndex(src, index, dim, out, dim_size), name, out)


def scatter(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Tensor:
    """Reduce the values of `src` that have the same `index`, along `dim`.

    Args:
        src: The values.
        index: The segment of each value, in any order. A vector runs along `dim`. Any other index
            has the first dimensions of `src`, and is repeated along the rest and those of size 1.
        dim: The dimension to reduce.
        out: A tensor that takes part as each segment's first value, and receives the result.
        dim_size: The number of segments, if there is no `out`. By default, `index.max() + 1`.
        reduce: `"sum"` or `"add"`, `"mul"`, `"mean"`, `"min"` or `"max"`.

    Returns:
        The shape of `src`, with the segments along `dim`. An empty one is 0, or 1 for `"mul"`.

    Example:
        >>> import torch
        >>> scatter(torch.tensor([1.0, 5.0, 3.0]), torch.tensor([2, 0, 2]), reduce="mean")
        tensor([5., 0., 2.])
    """
    return _reduce(src, index, dim, out, dim_size, reduce)


def scatter_sum(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """The sums that `scatter` gives."""
    return _reduce(src, index, dim, out, dim_size, "sum")


def scatter_add(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """Another name for `scatter_sum`."""
    return _reduce(src, index, dim, out, dim_size, "sum")


def scatter_mul(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """The products that `scatter` gives."""
    return _reduce(src, index, dim, out, dim_size, "mul")


def scatter_mean(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """The means that `scatter` gives. Those of integers are rounded down."""
    return _reduce(src, index, dim, out, dim_size, "mean")


def scatter_min(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The minima that `scatter` gives, and the position of each in `src`.

    The first of equal values wins, and a NaN never does. Where no value wins, the position is
    `src.size(dim)`.
    """
    return _extremes(src, index, dim, out, dim_size, "min")


def scatter_max(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The maxima that `scatter` gives, and the position of each in `src`.

    The first of equal values wins, and a NaN never does. Where no value wins, the position is
    `src.size(dim)`.
    """
    return _extremes(src, index, dim, out, dim_size, "max")
