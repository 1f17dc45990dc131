"""Reductions over segments. See the NumPy namesake for what each function means."""

from opwright_runtime._kernels.numpy.primitives.segments import (
    group_by_id,
    ids_from_offsets,
    offsets_from_ids,
    reduce_by_id,
    reduce_segments,
    softmax_segments,
)

__all__ = [
    "group_by_id",
    "ids_from_offsets",
    "offsets_from_ids",
    "reduce_by_id",
    "reduce_segments",
    "softmax_segments",
]
