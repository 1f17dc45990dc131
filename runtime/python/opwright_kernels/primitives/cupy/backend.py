"""The primitives on a GPU. Those with no CUDA code are the reference's, which runs on CuPy too."""

import cupy

from opwright_kernels.primitives.cupy import csr as own_csr
from opwright_kernels.primitives.cupy import segments as own_segments
from opwright_kernels.primitives.cupy.checks import CHECKS
from opwright_kernels.primitives.numpy import (
    aggregates,
    csr,
    entries,
    grouping,
    keys,
    orders,
    segments,
    sets,
)
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import CSRMatrix

# Each block of a sparse product waits for the device, and takes about 100 bytes for each product.
_BLOCK_ELEMENTS = 1 << 24


class _OnDevice:
    xp = cupy
    checks = CHECKS

    reduce_segments = staticmethod(own_segments.reduce_segments)
    reduce_by_id = staticmethod(own_segments.reduce_by_id)
    reduce_sorted = staticmethod(own_segments.reduce_sorted)
    reduce_bags = staticmethod(own_segments.reduce_bags)
    softmax_segments = staticmethod(own_segments.softmax_segments)

    count_ids = staticmethod(own_segments.count_ids)
    offsets_from_ids = staticmethod(grouping.offsets_from_ids)
    ids_from_offsets = staticmethod(grouping.ids_from_offsets)
    group_by_id = staticmethod(grouping.group_by_id)
    group_by_distinct_id = staticmethod(own_segments.group_by_distinct_id)

    strided_keys = staticmethod(keys.strided_keys)
    unravel = staticmethod(keys.unravel)
    sort_keys = staticmethod(own_segments.sort_keys)
    find = staticmethod(keys.find)

    take = staticmethod(entries.take)
    put = staticmethod(entries.put)
    put_in_order = staticmethod(entries.put_in_order)
    add_at = staticmethod(entries.add_at)
    sort_indices = staticmethod(entries.sort_indices)
    locate = staticmethod(entries.locate)
    align = staticmethod(entries.align)
    ragged_indices = staticmethod(entries.ragged_indices)

    combine_sets = staticmethod(sets.combine_sets)

    coordinates = staticmethod(csr.coordinates)
    from_coordinates = staticmethod(csr.from_coordinates)
    gather = staticmethod(csr.gather)
    scatter = staticmethod(csr.scatter)
    transposed = staticmethod(csr.transposed)
    values_at = staticmethod(csr.values_at)
    weighted_sum = staticmethod(csr.weighted_sum)
    sampled_dots = staticmethod(own_csr.sampled_dots)
    paired_dots = staticmethod(csr.paired_dots)
    contiguous = staticmethod(csr.contiguous)

    copy_into = staticmethod(segments.copy_into)
    for_row_blocks = staticmethod(own_segments.for_row_blocks)

    # These are made of other primitives, which they take as `self`.
    extremes_by_id = aggregates.extremes_by_id
    through_softmax = aggregates.through_softmax
    aggregate = aggregates.aggregate
    vector_aggregator = aggregates.vector_aggregator
    accumulate = orders.accumulate
    order_statistics = orders.order_statistics
    column_sums = csr.column_sums

    def product(self, a: CSRMatrix, b: CSRMatrix) -> CSRMatrix:
        return csr.product(self, a, b, _BLOCK_ELEMENTS)


PRIMITIVES: Primitives = _OnDevice()
