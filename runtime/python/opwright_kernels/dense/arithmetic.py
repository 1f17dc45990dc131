"""Arithmetic on dense tensors."""

from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy.accumulators import (
    accumulator_dtype,
    compute_dtype,
    double_precision,
    is_narrow,
)
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array


def _apply(function: Any, x: Array, y: Array, dtype: np.dtype[Any]) -> Array:
    with np.errstate(all="ignore"):
        result = function(x.astype(dtype, copy=False), y.astype(dtype, copy=False))
        converted: Array = result.astype(x.dtype, copy=False)
        return converted


def _for_products(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """A complex product is several real ones, which may overflow or cancel."""
    return double_precision(dtype) if dtype.kind == "c" else compute_dtype(dtype)


def add(using: Primitives, x: Array, y: Array) -> Array:
    if x.dtype == object:
        return np.asarray(x + y, object)
    return _apply(using.xp.add, x, y, compute_dtype(x.dtype))


def sub(using: Primitives, x: Array, y: Array) -> Array:
    return _apply(using.xp.subtract, x, y, compute_dtype(x.dtype))


def mul(using: Primitives, x: Array, y: Array) -> Array:
    return _apply(using.xp.multiply, x, y, _for_products(x.dtype))


def div(using: Primitives, x: Array, y: Array) -> Array:
    xp = using.xp
    if x.dtype.kind not in "iu":
        return _apply(xp.true_divide, x, y, _for_products(x.dtype))
    if x.size and (y == 0).any():
        raise ValueError("y holds a zero, and integers cannot be divided by that")
    with np.errstate(all="ignore"):
        floor, rest = xp.divmod(x, y)
        quotient: Array = floor + ((rest != 0) & (floor < 0)).astype(x.dtype)
        return quotient


def sum_over(using: Primitives, values: Array, axes: Array, *, keep_dims: bool) -> Array:
    # NumPy adds in the order of memory, so the layout would change the last bits.
    ordered = using.xp.ascontiguousarray(values).reshape(values.shape)
    with np.errstate(all="ignore"):
        total: Array = ordered.sum(
            axis=tuple(axes.tolist()),
            dtype=accumulator_dtype(values.dtype),
            keepdims=keep_dims,
        )
        return total.astype(values.dtype, copy=False)


def mat_mul(
    using: Primitives,
    a: Array,
    b: Array,
    *,
    transpose_a: bool,
    transpose_b: bool,
    grad_a: bool,
    grad_b: bool,
) -> Array:
    xp, dtype = using.xp, compute_dtype(a.dtype)
    left, right = (xp.ascontiguousarray(x).astype(dtype, copy=False) for x in (a, b))
    left, right = left.T if transpose_a else left, right.T if transpose_b else right
    with np.errstate(all="ignore"):
        product: Array = xp.matmul(left, right)
        if is_narrow(dtype) and not (finite := xp.isfinite(product)).all():
            rows, wide = xp.flatnonzero(~finite.all(axis=1)), double_precision(dtype)
            product[rows] = xp.matmul(left[rows].astype(wide), right.astype(wide)).astype(dtype)
        return product.astype(a.dtype, copy=False)
