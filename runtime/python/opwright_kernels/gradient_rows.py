"""Steps that several gradients share.

Gradients are written with our ops and the Array API, so that they serve PyTorch and JAX, and can
be differentiated in their turn. No shape in them depends on data, unless it says so. Whatever
could overflow or cancel on the way is computed in float64; the adapters round the result.
"""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

from array_api_compat import array_namespace, device, is_torch_array

import opwright
from opwright_runtime import is_plain, stop_gradient

Tensor: TypeAlias = Any  # PyTorch's or JAX's
Gradients: TypeAlias = dict[str, Any]
Shape: TypeAlias = tuple[int, ...]

_Function = TypeVar("_Function", bound=Callable[..., Gradients])

ops: Any = opwright.raw_ops


def ignoring(ignores: Callable[..., Iterable[str]]) -> Callable[[_Function], _Function]:
    """Say which tensors a gradient will not read in a given call, so that they are not kept."""

    def decorate(gradient: _Function) -> _Function:
        gradient.ignores = ignores  # type: ignore[attr-defined]
        return gradient

    return decorate


def multiplies(left: str, right: str) -> Callable[[_Function], _Function]:
    """For the gradient of a product, in which each factor is read only for the other's sake."""
    pairs = ((left, right), (right, left))
    return ignoring(lambda wanted: [name for name, other in pairs if other not in wanted])


def cast(tensor: Tensor, dtype: Any) -> Tensor:
    if tensor.dtype == dtype:
        return tensor
    return array_namespace(tensor).astype(tensor, dtype, copy=False)


def is_complex(tensor: Tensor) -> bool:
    xp = array_namespace(tensor)
    return tensor.dtype in (xp.complex64, xp.complex128)


def precise(tensor: Tensor) -> Tensor:
    xp = array_namespace(tensor)
    return cast(tensor, xp.complex128 if is_complex(tensor) else xp.float64)


def as_ids(tensor: Tensor) -> Tensor:
    return tensor.long() if is_torch_array(tensor) else cast(tensor, array_namespace(tensor).int64)


def conj(tensor: Tensor, flag: bool = True) -> Tensor:
    return array_namespace(tensor).conj(tensor) if flag and is_complex(tensor) else tensor


def zeros(shape: Shape, like: Tensor) -> Tensor:
    return array_namespace(like).zeros(shape, dtype=like.dtype, device=device(like))


def count_up(count: int, like: Tensor) -> Tensor:
    # The wrapper round PyTorch's `arange` would ask whether a symbolic count is zero.
    xp = sys.modules["torch"] if is_torch_array(like) else array_namespace(like)
    return xp.arange(count, dtype=xp.int64, device=device(like))


def sum_by(rows: Tensor, ids: Tensor, count: int) -> Tensor:
    return ops.UnsortedSegmentSum(data=rows, segment_ids=ids, num_segments=count)


def max_by(rows: Tensor, ids: Tensor, count: int) -> Tensor:
    """With no derivative."""
    return ops.UnsortedSegmentMax(data=stop_gradient(rows), segment_ids=ids, num_segments=count)


def count_by(ids: Tensor, count: int) -> Tensor:
    if is_torch_array(ids) and is_plain(ids):
        with suppress(RuntimeError):  # It refuses a negative id, and seldom is there one.
            return ids.bincount(minlength=count)
    xp = array_namespace(ids)
    return sum_by(xp.ones_like(ids, dtype=xp.int64), ids, count)


def count_true(flags: Tensor, ids: Tensor, count: int) -> Tensor:
    xp = array_namespace(flags)
    is_short = type(flags.shape[0]) is int and flags.shape[0] < 2**31
    return sum_by(cast(flags, xp.int32 if is_short else xp.int64), ids, count)


def ids_from_offsets(offsets: Tensor, count: int) -> Tensor:
    """The segment of each of so many rows."""
    if is_torch_array(offsets) and is_plain(offsets):
        return sys.modules["torch"].repeat_interleave(as_ids(offsets).diff(), output_size=count)
    xp, ends = array_namespace(offsets), as_ids(offsets)[1:]
    return xp.cumulative_sum(count_by(xp.where(ends < count, ends, -1), count))


def per_row(vector: Tensor, rows: Tensor) -> Tensor:
    return vector.reshape((vector.shape[0], *[1] * (rows.ndim - 1)))


def move_axis(tensor: Tensor, source: int, target: int) -> Tensor:
    """PyTorch's `moveaxis` has no rule for `vmap`."""
    axes = [axis for axis in range(tensor.ndim) if axis != source % tensor.ndim]
    axes.insert(target % tensor.ndim, source % tensor.ndim)
    return array_namespace(tensor).permute_dims(tensor, tuple(axes))


def flat(tensor: Tensor) -> Tensor:
    return tensor if tensor.ndim == 1 else tensor.reshape((math.prod(tensor.shape),))


def take(rows: Tensor, ids: Tensor) -> Tensor:
    if is_torch_array(rows):  # Its wrapper would make a pass to look for negative ids.
        # The gradient of a sum arrives as a broadcast view, whose rows are far slower to copy.
        if not rows.is_contiguous() and 0 in [n for n in rows.stride() if type(n) is int]:
            rows = rows.contiguous()
        return rows.index_select(0, ids.long())
    return array_namespace(rows).take(rows, as_ids(ids), axis=0)


def take_or_zero(rows: Tensor, ids: Tensor) -> Tensor:
    """Zeros for each id that is out of range."""
    if is_torch_array(rows) and is_plain(ids):
        # On the CPU, PyTorch tests each id as it goes, and seldom is one out of range.
        with suppress(IndexError, RuntimeError):
            return take(rows, ids)
    xp, ids, count = array_namespace(rows), as_ids(ids), rows.shape[0]
    return take(padded(rows), xp.where((ids >= 0) & (ids < count), ids, count))


def concat(parts: Sequence[Tensor]) -> Tensor:
    """PyTorch's vectorized Jacobians know this op, and the next, only by their older names."""
    first = parts[0]
    return (sys.modules["torch"].cat if is_torch_array(first) else array_namespace(first).concat)(
        parts
    )


def broadcast(tensor: Tensor, shape: Shape) -> Tensor:
    if is_torch_array(tensor):
        return tensor.expand(shape)
    return array_namespace(tensor).broadcast_to(tensor, shape)


def padded(rows: Tensor) -> Tensor:
    """With a row of zeros at the end."""
    return concat([rows, zeros((1, *rows.shape[1:]), rows)])


def divided(values: Tensor, divisors: Tensor) -> Tensor:
    """The quotients in float64, and zero where a divisor is."""
    xp, is_zero = array_namespace(values), divisors == 0
    return xp.where(is_zero, 0, precise(values) / precise(xp.where(is_zero, 1, divisors)))


def per_member(totals: Tensor, ids: Tensor) -> Tensor:
    """Divide each segment's row by the number of its ids. The dtype stays."""
    xp, size = array_namespace(totals), ids.shape[0]
    counts = count_by(ids, totals.shape[0])
    counts = per_row(counts.clip(min=1), totals)
    # A quotient of two exact float32 values is that of float64, rounded.
    if totals.dtype == xp.float32 and type(size) is int and size <= 2**24:
        return totals / cast(counts, xp.float32)
    return cast(precise(totals) / cast(counts, xp.float64), totals.dtype)


def root(squares: Tensor) -> Tensor:
    """The square root, with a derivative of zero at zero."""
    xp, is_zero = array_namespace(squares), squares == 0
    return xp.where(is_zero, 0, xp.sqrt(xp.where(is_zero, 1, squares)))


def ranks(keys: Tensor) -> Tensor:
    """Ids that are below their own number, and equal and ordered as the keys are."""
    xp, keys = array_namespace(keys), as_ids(keys) + 0  # A column becomes contiguous.
    return as_ids(xp.searchsorted(xp.sort(keys), keys))


def row_ranks(positions: Tensor) -> Tensor:
    """The same for the rows of a matrix, in row-major order."""
    count, width = positions.shape
    keys = ranks(positions[:, 0]) if width else zeros((count,), as_ids(positions))
    for axis in range(1, width):
        keys = ranks(keys * count + ranks(positions[:, axis]))
    return keys


def values_at(wanted: Tensor, positions: Tensor, values: Tensor) -> Tensor:
    """Look up entries in a sparse tensor that repeats none. Those that it lacks are zero."""
    return ops.SparseAddGrad(
        backprop_val_grad=values,
        a_indices=wanted,
        b_indices=zeros((0, wanted.shape[1]), wanted),
        sum_indices=positions,
    ).a_val_grad


def row_dots(
    left: Tensor,
    left_ids: Tensor,
    right: Tensor,
    right_ids: Tensor,
    rank: int = 1,
    widen: bool = False,
) -> Tensor:
    """The dot product of each chosen pair of rows. The result keeps their first `rank` axes."""

    def with_one_last_axis(rows: Tensor) -> Tensor:
        if rows.ndim == rank + 1:
            return rows
        return rows.reshape((*rows.shape[:rank], math.prod(rows.shape[rank:])))

    a, b = with_one_last_axis(left), with_one_last_axis(right)
    return ops.PairedRowDot(a=a, a_indices=left_ids, b=b, b_indices=right_ids, widen=widen)


def weighted_sum(
    rows: Tensor, sources: Tensor, weights: Tensor | None, targets: Tensor, count: int
) -> Tensor:
    return ops.AggregateMessages(
        data=rows, targets=targets, num_targets=count, sources=sources, weights=weights
    )


def share_among_ties(
    grad: Tensor, data: Tensor, ids: Tensor, extremes: Tensor, skip_nan: bool = False
) -> Tensor:
    """Divide each segment's gradient equally among the rows that hold its extreme."""
    xp, is_extreme = array_namespace(grad), data == take(extremes, ids)
    if not skip_nan:
        is_extreme = is_extreme | xp.isnan(data)
    shares = cast(divided(grad, count_true(is_extreme, ids, grad.shape[0])), grad.dtype)
    return xp.where(is_extreme, take(shares, ids), 0)


def normalized(weights: Tensor, ids: Tensor, count: int) -> Tensor:
    """A softmax's rounded outputs, made to add up to one again.

    Otherwise a weight that was rounded to one would leave its own gradient nothing.
    """
    weights = precise(weights)
    return divided(weights, take(sum_by(weights, ids, count), ids))
