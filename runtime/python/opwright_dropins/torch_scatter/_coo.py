"""The reductions by an index that runs along its own last dimension, and their reverse."""

from torch import Tensor

from opwright_dropins._tracing import fx_leaf, unscripted
from opwright_dropins.torch_scatter import _reductions
from opwright_dropins.torch_scatter._labels import check_out, last_dim
from opwright_dropins.torch_scatter._reductions import check_reduction
from opwright_dropins.torch_scatter._segments import ByIndex


@fx_leaf
@unscripted
def _reduce(
    src: Tensor, index: Tensor, out: Tensor | None, dim_size: int | None, name: str
) -> Tensor:
    check_reduction(name)
    segments = ByIndex(src, index, last_dim("index", index, src), out, dim_size)
    return _reductions.reduce(segments, name, out, "trunc")


@fx_leaf
@unscripted
def _extremes(
    src: Tensor, index: Tensor, out: Tensor | None, dim_size: int | None, name: str
) -> tuple[Tensor, Tensor]:
    segments = ByIndex(src, index, last_dim("index", index, src), out, dim_size)
    return _reductions.extremes(segments, name, out)


@fx_leaf
@unscripted
def _gather(src: Tensor, index: Tensor, out: Tensor | None) -> Tensor:
    dim = last_dim("index", index, src)
    check_out(out, src, dim, index.shape[dim])
    if dim:
        rest = src.shape[dim + 1 :]
        index = index.view(*index.shape, *[1] * len(rest)).expand(*src.shape[:dim], -1, *rest)
    values = src.gather(dim, index) if dim else src.index_select(0, index)
    return values if out is None else out.copy_(values)


def gather_coo(src: Tensor, index: Tensor, out: Tensor | None = None) -> Tensor:
    """Give each position of `index` the value of its segment in `src`. `out` is overwritten."""
    return _gather(src, index, out)


def segment_coo(
    src: Tensor,
    index: Tensor,
    out: Tensor | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Tensor:
    """`scatter` along the last dimension of `index`, which is quickest if that is sorted.

    `reduce` is `"sum"` or `"add"`, `"mean"`, `"min"` or `"max"`.
    """
    return _reduce(src, index, out, dim_size, reduce)


def segment_sum_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """The sums that `segment_coo` gives."""
    return _reduce(src, index, out, dim_size, "sum")


def segment_add_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """Another name for `segment_sum_coo`."""
    return _reduce(src, index, out, dim_size, "sum")


def segment_mean_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """The means that `segment_coo` gives. Those of integers are rounded towards zero."""
    return _reduce(src, index, out, dim_size, "mean")


def segment_min_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> tuple[Tensor, Tensor]:
    """The minima that `segment_coo` gives, and the position of each in `src`."""
    return _extremes(src, index, out, dim_size, "min")


def segment_max_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> tuple[Tensor, Tensor]:
    """The maxima that `segment_coo` gives, and the position of each in `src`."""
    return _extremes(src, index, out, dim_size, "max")
