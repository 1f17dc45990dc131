"""Steps that several gradients share.

Gradients are written with our ops and the Array API, so that they serve PyTorch and JAX, and can
be differentiated in their turn. No shape in them depends on data, unless it says so. Whatever
could overflow or cancel on the way is computed in float64; the adapters round the result.
"""

import math
import sys
from typing import Any, TypeAlias

from array_api_compat import array_namespace, device, is_torch_array

import opwright

Tensor: TypeAlias = Any  # PyTorch's or JAX's
Gradients: TypeAlias = dict[str, Any]
Shape: TypeAlias = tuple[int, ...]

ops: Any = opwright.raw_ops

_BLOCK_ELEMENTS = 1 << 19


def is_traced(tensor: Tensor) -> bool:
    """Whether its values, or any that are computed from it, cannot be read now."""
    if not is_torch_array(tensor):
        jax = sys.modules["jax"]  # Under `jit`, even what is computed from a constant is traced.
        return any(isinstance(x, jax.core.Tracer) for x in (tensor, jax.lax.neg(0.0)))
    torch = sys.modules["torch"]
    may_be_fake = type(tensor) is not torch.Tensor or torch._is_functional_tensor(tensor)
    return bool(
        (may_be_fake and torch._subclasses.fake_tensor.is_fake(tensor))
        or tensor.is_meta
        or torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    )


def _are_at_hand(*tensors: Tensor) -> bool:
    """Whether they are PyTorch's, on the CPU, and no tracer follows what is done with them."""
    torch = sys.modules.get("torch")
    if torch is None or torch.compiler.is_compiling():
        return False
    core = torch._C
    for x in tensors:
        if type(x) is not torch.Tensor or not x.is_cpu or torch._is_functional_tensor(x):
            return False
    return not (
        core._are_functorch_transforms_active()
        or core._len_torch_dispatch_stack()
        or core._is_torch_function_mode_enabled()
        or core._get_tracing_state()
    )


def constant(tensor: Tensor) -> Tensor:
    """The same values, with no derivative."""
    if is_torch_array(tensor):
        return tensor.detach()
    return sys.modules["jax"].lax.stop_gradient(tensor)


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
    return cast(tensor, array_namespace(tensor).int64)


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
    return ops.UnsortedSegmentMax(data=constant(rows), segment_ids=ids, num_segments=count)


def count_by(ids: Tensor, count: int) -> Tensor:
    xp = array_namespace(ids)
    return sum_by(xp.ones_like(ids, dtype=xp.int64), ids, count)


def count_true(flags: Tensor, ids: Tensor, count: int) -> Tensor:
    xp = array_namespace(flags)
    is_short = type(flags.shape[0]) is int and flags.shape[0] < 2**31
    return sum_by(cast(flags, xp.int32 if is_short else xp.int64), ids, count)


def ids_from_offsets(offsets: Tensor, count: int) -> Tensor:
    """The segment of each of so many rows."""
    if _are_at_hand(offsets):
        return sys.modules["torch"].repeat_interleave(as_ids(offsets).diff(), output_size=count)
    xp, ends = array_namespace(offsets), as_ids(offsets)[1:]
    return xp.cumulative_sum(count_by(xp.where(ends < count, ends, -1), count))


def per_row(vector: Tensor, rows: Tensor) -> Tensor:
    return vector.reshape((vector.shape[0], *[1] * (rows.ndim - 1)))


def as_matrix(rows: Tensor) -> Tensor:
    return rows.reshape((rows.shape[0], math.prod(rows.shape[1:])))


def move_axis(tensor: Tensor, source: int, target: int) -> Tensor:
    """PyTorch's `moveaxis` has no rule for `vmap`."""
    axes = [axis for axis in range(tensor.ndim) if axis != source % tensor.ndim]
    axes.insert(target % tensor.ndim, source % tensor.ndim)
    return array_namespace(tensor).permute_dims(tensor, tuple(axes))


def flat(tensor: Tensor) -> Tensor:
    return tensor if tensor.ndim == 1 else tensor.reshape((math.prod(tensor.shape),))


def take(rows: Tensor, ids: Tensor) -> Tensor:
    if is_torch_array(rows):  # Its wrapper would make a pass to look for negative ids.
        return rows.index_select(0, ids.long())
    return array_namespace(rows).take(rows, as_ids(ids), axis=0)


def take_or_zero(rows: Tensor, ids: Tensor) -> Tensor:
    """Zeros for each id that is out of range."""
    if _are_at_hand(ids, rows):
        try:  # On the CPU, PyTorch tests each id as it goes, and seldom is one out of range.
            return take(rows, ids)
        except (IndexError, RuntimeError):
            pass
    xp, ids, count = array_namespace(rows), as_ids(ids), rows.shape[0]
    return take(padded(rows), xp.where((ids >= 0) & (ids < count), ids, count))


def padded(rows: Tensor) -> Tensor:
    """With a row of zeros at the end."""
    return array_namespace(rows).concat([rows, zeros((1, *rows.shape[1:]), rows)])


def divided(values: Tensor, divisors: Tensor) -> Tensor:
    """The quotients in float64, and zero where a divisor is."""
    xp, is_zero = array_namespace(values), divisors == 0
    return xp.where(is_zero, 0, precise(values) / precise(xp.where(is_zero, 1, divisors)))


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


def row_dots(left: Tensor, left_ids: Tensor, right: Tensor, right_ids: Tensor) -> Tensor:
    """The dot product of each chosen pair of rows, without holding them all at once."""
    xp, left, right = array_namespace(left), as_matrix(left), as_matrix(right)

    def dots(i: Tensor, j: Tensor) -> Tensor:
        return xp.sum(precise(take(left, i)) * take(right, j), axis=1)

    if is_traced(left) or is_traced(right):
        return dots(left_ids, right_ids)
    step = max(1, _BLOCK_ELEMENTS // max(left.shape[1], 1))
    blocks = [slice(i, i + step) for i in range(0, max(left_ids.shape[0], 1), step)]
    return xp.concat([dots(left_ids[block], right_ids[block]) for block in blocks])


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


def through_softmax(grad: Tensor, weights: Tensor, ids: Tensor, count: int) -> Tensor:
    grad, weights = precise(grad), precise(weights)
    # The divisors would be one, but for the rounding that `normalized` speaks of.
    means = divided(sum_by(grad * weights, ids, count), sum_by(weights, ids, count))
    return weights * (grad - take(means, ids))
