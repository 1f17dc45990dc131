"""The kernels of `EmbeddingBag` and of its gradient."""

import numpy as np

from opwright_kernels.primitives.numpy.segments import check_bags
from opwright_kernels.primitives.protocol import Primitives
from opwright_kernels.segment.reductions import shares_of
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
    if padding_index is not None:
        check_bags(using.checks, offsets, indices, len(data))
        kept = using.xp.flatnonzero(indices != np.int64(padding_index))
        indices, offsets = using.take(indices, kept), using.xp.searchsorted(kept, offsets)
        weights = None if weights is None else using.take(weights, kept)
    return using.reduce_bags(data, offsets, mode, indices, weights)


embedding_bag.checks_values_of = ("indices", "offsets")  # type: ignore[attr-defined]


def table_gradient(
    using: Primitives, grad: Array, indices: Array, offsets: Array, rows: Array, *, mode: str
) -> Array:
    shares = grad if mode == "sum" else shares_of(using, grad, offsets[1:] - offsets[:-1], mode)
    bags = using.ids_from_offsets(offsets)
    return using.reduce_by_id(shares, indices, rows.item(), indices=bags, dtype=grad.dtype)
