"""Ops that choose and arrange the values of dense tensors."""

import math
from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy.accumulators import compute_dtype, is_float
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array


def reshape(using: Primitives, tensor: Array, shape: Array) -> Array:
    return tensor.reshape(tuple(shape.tolist()))


def concat(using: Primitives, values: list[Array], axis: Array) -> Array:
    joined: Array = using.xp.concatenate(values, int(axis))
    return joined


def gather(
    using: Primitives, params: Array, indices: Array, axis: Array, *, batch_dims: int
) -> Array:
    place, batch = int(axis) % params.ndim, indices.shape[:batch_dims]
    before, chosen = params.shape[:place], indices.shape[len(batch) :]
    shape = (*before, *chosen, *params.shape[place + 1 :])
    if not math.prod(shape):
        empty: Array = using.xp.empty(shape, params.dtype)
        return empty
    if not batch:
        return params.take(indices.reshape(-1), axis=place).reshape(shape)
    count, size = math.prod(batch), params.shape[place]
    slices = using.xp.arange(math.prod(before), dtype=np.int64).reshape(count, -1, 1)
    ids = (slices * size + indices.reshape(count, 1, -1)).reshape(-1)
    rows: Array = params.reshape(math.prod(before) * size, -1).take(ids, axis=0)
    return rows.reshape(shape)


def top_k(
    using: Primitives, values: Array, k: Array, *, sorted: bool, index_type: np.dtype[Any]
) -> tuple[Array, Array]:
    xp, size, wanted = using.xp, values.shape[-1], int(k)
    shape = (*values.shape[:-1], wanted)
    if size - 1 > np.iinfo(index_type).max:
        raise ValueError(f"a row of {size} values needs a wider index_type than {index_type}")
    if not math.prod(shape):
        return xp.empty(shape, values.dtype), xp.empty(shape, index_type)
    rows = values.reshape(-1, size).astype(compute_dtype(values.dtype), copy=False)
    # Only what reaches a row's k-th largest value is sorted.
    is_nan = xp.isnan(rows) if is_float(rows.dtype) else None
    comparable = xp.where(is_nan, np.inf, rows) if is_nan is not None and is_nan.any() else rows
    least = xp.partition(comparable, size - wanted, axis=1)[:, size - wanted]
    # Reversing before and after a stable sort makes it descend, with the earliest of equals first.
    places = xp.flatnonzero(comparable >= least[:, None])[::-1]
    flat = rows.reshape(-1)
    places = places[xp.argsort(flat[places], kind="stable")[::-1]]
    places = places[xp.argsort(places // size, kind="stable")]
    starts = xp.searchsorted(places // size, xp.arange(len(rows), dtype=np.int64))
    best = places[starts[:, None] + xp.arange(wanted, dtype=np.int64)].reshape(shape)
    return flat[best].astype(values.dtype, copy=False), (best % size).astype(index_type)
