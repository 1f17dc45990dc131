"""Arithmetic on sparse tensors in coordinate form."""

import math
import operator
from collections.abc import Callable

import numpy as np

from opwright_kernels.coo import steps
from opwright_kernels.coo.steps import repeat_error
from opwright_kernels.primitives.numpy import keys
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype
from opwright_kernels.primitives.numpy.entries import FROM_A, FROM_B, Aligned, Entries
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, array_module


def add(
    using: Primitives,
    a_indices: Array,
    a_values: Array,
    a_shape: Array,
    b_indices: Array,
    b_values: Array,
    b_shape: Array,
    thresh: Array,
) -> tuple[Array, Array, Array]:
    xp, shape = array_module(a_values), a_shape.tolist()
    a, b = Entries(a_indices, a_values), Entries(b_indices, b_values)

    def align(a: Entries, b: Entries) -> Aligned | None:
        # Adding minus zero changes no value, not even the sign of a zero.
        return using.align(a, b, shape, xp.asarray(-xp.zeros((), a.values.dtype)))

    both = align(a, b) or align(*_coalesced(using, [a, b], shape))
    assert both is not None
    with np.errstate(all="ignore"):
        sums = xp.add(both.a_values, both.b_values, out=both.a_values)
        sums = sums.astype(a_values.dtype, copy=False)
    if (limit := thresh.item()) > 0:
        shared = xp.flatnonzero(both.sources == FROM_A | FROM_B)
        dropped = shared[_magnitude_below(sums[shared], limit)]
        if len(dropped):
            stays = xp.ones(len(sums), bool)
            stays[dropped] = False
            kept = xp.flatnonzero(stays)
            return using.take(both.indices, kept), using.take(sums, kept), a_shape
    return both.indices, sums, a_shape


def _coalesced(using: Primitives, tensors: list[Entries], shape: list[int]) -> list[Entries]:
    """Sort each tensor and add up its repeats. If any has some, all come back in a wide dtype."""
    tensors = [steps.sort(using, tensor, shape)[0] for tensor in tensors]
    if all(steps.in_order(using, tensor.indices, strict=True) for tensor in tensors):
        return tensors
    coalesced = []
    for indices, values in tensors:
        offsets = keys.run_offsets(steps.keys_on_axes(using, indices, shape, range(len(shape))))
        sums = using.reduce_segments(values, offsets, dtype=accumulator_dtype(values.dtype))
        coalesced.append(Entries(using.take(indices, offsets[:-1]), sums))
    return coalesced


def _magnitude_below(values: Array, limit: float) -> Array:
    """`abs(values) < limit`, exact for every integer."""
    xp = array_module(values)
    wide = values.astype(accumulator_dtype(values.dtype))
    with np.errstate(all="ignore"):
        sizes: Array = xp.abs(wide)
        if wide.dtype.kind not in "iu":
            return sizes < float(limit)
    # The magnitude of the lowest int64 wraps, and is right again when read as unsigned.
    below: Array = sizes.view(np.uint64) <= np.uint64(math.ceil(min(limit, 2**64)) - 1)
    return below


def add_grad(
    using: Primitives,
    backprop_val_grad: Array,
    a_indices: Array,
    b_indices: Array,
    sum_indices: Array,
) -> tuple[Array, Array]:
    xp = array_module(backprop_val_grad)
    a_keys, b_keys, sum_keys = steps.comparable_keys(using, a_indices, b_indices, sum_indices)
    if not steps.in_order(using, sum_keys, strict=True):
        sum_keys, order = using.sort_keys(sum_keys)
        if not steps.in_order(using, sum_keys, strict=True):
            raise repeat_error("sum_indices", sum_indices[order], order)
        backprop_val_grad = using.take(backprop_val_grad, order)
    # What is not found is at -1, so with a zero in front every key has a gradient.
    padded = xp.concatenate([xp.zeros(1, backprop_val_grad.dtype), backprop_val_grad])
    return (
        using.take(padded, using.find(sum_keys, a_keys) + 1),
        using.take(padded, using.find(sum_keys, b_keys) + 1),
    )


def _extreme(ufunc_name: str) -> Callable[..., tuple[Array, Array]]:
    def kernel(
        using: Primitives,
        a_indices: Array,
        a_values: Array,
        a_shape: Array,
        b_indices: Array,
        b_values: Array,
        b_shape: Array,
    ) -> tuple[Array, Array]:
        xp, shape = array_module(a_values), a_shape.tolist()
        a, b = Entries(a_indices, a_values), Entries(b_indices, b_values)
        zero = xp.zeros((), a_values.dtype)
        both = using.align(a, b, shape, zero) or using.align(
            steps.sort_distinct(using, "a_indices", a, shape)[0],
            steps.sort_distinct(using, "b_indices", b, shape)[0],
            shape,
            zero,
        )
        assert both is not None
        with np.errstate(all="ignore"):
            values = getattr(xp, ufunc_name)(both.a_values, both.b_values, out=both.a_values)
        return both.indices, values

    return kernel


maximum = _extreme("maximum")
minimum = _extreme("minimum")


def _cwise(combine: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    def kernel(
        using: Primitives, sp_indices: Array, sp_values: Array, sp_shape: Array, dense: Array
    ) -> Array:
        # An axis that repeats one cell is read as one cell, so that a broadcast view stays small.
        dense = dense[(*(slice(None if stride else 1) for stride in dense.strides), ...)]
        strides = [0] * (len(sp_shape) - dense.ndim) + [
            0 if size == 1 else stride
            for size, stride in zip(dense.shape, keys.row_major_strides(dense.shape), strict=True)
        ]
        if dense.flags.c_contiguous:
            partners = using.take(dense.ravel(), using.strided_keys(sp_indices, strides))
        else:
            columns = sp_indices.T[len(sp_shape) - dense.ndim :]
            steps = zip(columns, dense.shape, strict=True)
            partners = dense[tuple(0 if size == 1 else column for column, size in steps)]
        with np.errstate(all="ignore"):
            if sp_values.dtype != np.complex64:
                return combine(sp_values, partners)
            # A complex product or quotient takes several steps, of which one may overflow.
            return combine(sp_values.astype(np.complex128), partners).astype(np.complex64)

    return kernel


def _divide(values: Array, divisors: Array) -> Array:
    xp = array_module(values)
    quotients: Array
    if values.dtype.kind not in "iu":
        quotients = values / divisors
    elif divisors.all():
        # Towards zero, and without `fmod`, which CuPy computes in float64.
        quotients, remainders = xp.divmod(values, divisors)
        quotients += (remainders != 0) & (quotients < 0)
    else:
        entry = int((divisors == 0).argmax())
        raise ValueError(f"dense is 0 at sp_indices[{entry}], and integers cannot be divided by 0")
    return quotients


cwise_add = _cwise(operator.add)
cwise_mul = _cwise(operator.mul)
cwise_div = _cwise(_divide)


def dense_add(
    using: Primitives, a_indices: Array, a_values: Array, a_shape: Array, b: Array
) -> Array:
    result = steps.copy(using, b)
    cells, positions = result.reshape(-1), steps.positions_in(using, a_indices, b.shape)
    if not steps.in_order(using, positions, strict=True) and _has_repeats(
        using, positions, len(cells)
    ):
        groups = steps.group(using, positions)
        positions = using.take(positions, groups.firsts())
        a_values = using.reduce_segments(
            steps.arrange(using, a_values, groups), groups.offsets, dtype=accumulator_dtype(b.dtype)
        )
    using.add_at(cells, positions, a_values)
    return result


def _has_repeats(using: Primitives, positions: Array, size: int) -> bool:
    return int(array_module(positions).count_nonzero(steps.marks(using, positions, size))) < len(
        positions
    )


def dense_matmul(
    using: Primitives,
    a_indices: Array,
    a_values: Array,
    a_shape: Array,
    b: Array,
    *,
    adjoint_a: bool,
    adjoint_b: bool,
) -> Array:
    if b.dtype.kind == "c":
        a_values, b = a_values.conj() if adjoint_a else a_values, b.conj() if adjoint_b else b
    outer = int(adjoint_a)
    rows, inner = a_indices[:, outer], a_indices[:, 1 - outer]
    return steps.reduce_to_dense(
        using, b.T if adjoint_b else b, rows, int(a_shape[outer]), indices=inner, weights=a_values
    )
