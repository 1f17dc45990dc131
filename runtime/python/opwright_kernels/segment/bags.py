"""The kernel of `EmbeddingBag`."""

import math

import numpy as np

from opwright_kernels.primitives.numpy.segments import check_bags
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array


def embedding_bag(
    using: Primitives,
    data: Array,
    indices: Array,
    offsets: Array,
    weights: Array | None,
    *,
    mode: str,
    padding_index: int | None,
    sparse_gradient: bool,
    scale_gradient_by_frequency: bool,
    tie_gradient: str,
) -> Array:
    has_heads = weights is not None and weights.ndim > 1
    if has_heads or padding_index is not None:
        check_bags(using.checks, offsets, indices, len(data))
    if padding_index is not None:
        kept = using.xp.flatnonzero(indices != np.int64(padding_index))
        indices, offsets = using.take(indices, kept), using.xp.searchsorted(kept, offsets)
        weights = None if weights is None else using.take(weights, kept)
    if weights is not None and has_heads:
        return _by_heads(using, data, indices, offsets, weights, mode)
    return using.reduce_bags(data, offsets, mode, indices, weights)


embedding_bag.checks_values_of = ("indices", "offsets")  # type: ignore[attr-defined]


def _by_heads(
    using: Primitives, data: Array, indices: Array, offsets: Array, weights: Array, mode: str
) -> Array:
    """Each head of a row becomes a row, and each head of a bag a bag: first all those of head 0."""
    xp, lookups, bags = using.xp, len(indices), len(offsets) - 1
    count, rest = math.prod(weights.shape[1:]), data.shape[weights.ndim :]
    if not data.flags.c_contiguous and lookups < len(data):  # Reshaping would copy the whole table.
        data, indices = data[indices], xp.arange(lookups)
    heads = xp.arange(count, dtype=np.int64)[:, None]
    starts = (offsets[:-1] + heads * lookups).ravel()
    rows = using.reduce_segments(
        data.reshape(len(data) * count, *rest),
        xp.concatenate([starts, xp.full(1, count * lookups, np.int64)]),
        mode,
        indices=(indices.astype(np.int64, copy=False) * count + heads).ravel(),
        weights=weights.reshape(lookups, count).T.ravel(),
    )
    by_bag = rows.reshape(count, bags, math.prod(rest)).swapaxes(0, 1)
    result: Array = xp.ascontiguousarray(by_bag).reshape(bags, *data.shape[1:])
    return result
