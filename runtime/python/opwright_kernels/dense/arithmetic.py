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

_BLOCK = 1024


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
        multiply = _narrow_product if is_narrow(dtype) else _plain_product
        return multiply(xp, left, right).astype(a.dtype, copy=False)


def _plain_product(xp: Any, left: Array, right: Array) -> Array:
    product: Array = xp.matmul(left, right)
    return product


def _narrow_product(xp: Any, left: Array, right: Array) -> Array:
    """BLAS may keep one running sum, which drifts, so it gets a block of terms at a time."""
    terms, wide = len(right), double_precision(left.dtype)
    product = _plain_product(xp, left[:, :_BLOCK], right[:_BLOCK])
    if terms > _BLOCK:
        product = product.astype(wide)
        for start in range(_BLOCK, terms, _BLOCK):
            product += xp.matmul(left[:, start : start + _BLOCK], right[start : start + _BLOCK])
    # Below `least`, what the terms lost by underflow could show in their sum.
    size, least = xp.abs(product), terms * float(np.finfo(left.dtype).tiny)
    if product.size and not (size.min() >= least and size.max() < np.inf):
        rows = xp.flatnonzero(~((size >= least) & (size < np.inf)).all(axis=1))
        redone = xp.matmul(left[rows].astype(wide), right.astype(wide))
        product[rows] = redone.astype(product.dtype, copy=False)
    return product
