"""The kernels that pass messages along the edges of a graph, with no row for each edge."""

import math

import numpy as np

from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array


def aggregate(
    using: Primitives,
    data: Array,
    targets: Array,
    num_targets: Array,
    sources: Array | None,
    weights: Array | None,
    *,
    mode: str,
) -> Array:
    count = num_targets.item()
    return using.reduce_by_id(data, targets, count, mode, indices=sources, weights=weights)


def paired_dots(
    using: Primitives, a: Array, a_indices: Array, b: Array, b_indices: Array, *, widen: bool
) -> Array:
    heads, width = a.shape[1:-1], a.shape[-1]
    row = (math.prod(heads), width)
    wide = np.dtype(np.complex128 if a.dtype.kind == "c" else np.float64)
    dots = using.paired_dots(
        a.reshape(len(a), *row),
        a_indices,
        b.reshape(len(b), *row),
        b_indices,
        wide if widen else a.dtype,
    )
    return dots.reshape(len(dots), *heads)


def extremes(
    using: Primitives, data: Array, ids: Array, num_segments: Array, *, mode: str
) -> tuple[Array, Array]:
    return using.extremes_by_id(data, ids, num_segments.item(), mode)


extremes.checks_values_of = ("segment_ids",)  # type: ignore[attr-defined]
