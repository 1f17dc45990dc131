"""The kernels that pass messages along the edges of a graph, with no row for each edge."""

import math

import numpy as np

from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array


def weighted_sum(
    using: Primitives, data: Array, indices: Array, weights: Array, ids: Array, num_segments: Array
) -> Array:
    count = int(num_segments)
    if weights.ndim == 1:
        return using.reduce_by_id(data, ids, count, indices=indices, weights=weights)
    heads, width = math.prod(weights.shape[1:]), math.prod(data.shape[weights.ndim :])
    lanes = using.xp.arange(heads)
    sums = using.reduce_by_id(
        data.reshape(len(data) * heads, width),
        (ids[:, None].astype(np.int64) * heads + lanes).ravel(),
        count * heads,
        indices=(indices[:, None].astype(np.int64) * heads + lanes).ravel(),
        weights=weights.ravel(),
    )
    return sums.reshape(count, *data.shape[1:])


def paired_dots(
    using: Primitives,
    a: Array,
    a_indices: Array,
    b: Array,
    b_indices: Array,
    *,
    widen: bool,
) -> Array:
    wide = np.complex128 if a.dtype.kind == "c" else np.float64
    with np.errstate(all="ignore"):
        return (
            (a[a_indices].astype(wide) * b[b_indices].astype(wide))
            .sum(-1)
            .astype(wide if widen else a.dtype)
        )


def extremes(
    using: Primitives, data: Array, ids: Array, num_segments: Array, *, mode: str
) -> tuple[Array, Array]:
    from opwright_kernels.segment.queries import query_for

    n, count = len(data), int(num_segments)
    table = data.reshape(1, n, math.prod(data.shape[1:]))
    places = using.aggregate(
        table, ids, count, query_for(data.dtype, "arg_" + mode, skip_nan=True)
    )[0]
    values = np.take_along_axis(table[0], places, 0) if n else np.zeros(places.shape, data.dtype)
    lost = (places < 0) | (values == (-np.inf if mode == "max" else np.inf))
    values[lost], places[lost] = 0, n
    return values.reshape(count, *data.shape[1:]), places.reshape(count, *data.shape[1:])
