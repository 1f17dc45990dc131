"""The reference primitives."""

import numpy as np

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
from opwright_runtime import ValueChecks


class _Reference:
    xp = np
    checks = ValueChecks()

    reduce_segments = staticmethod(segments.reduce_segments)
    reduce_by_id = staticmethod(segments.reduce_by_id)
    reduce_sorted = staticmethod(segments.reduce_sorted)
    reduce_bags = staticmethod(segments.reduce_bags)
    softmax_segments = staticmethod(segments.softmax_segments)

    count_ids = staticmethod(grouping.count_ids)
    offsets_from_ids = staticmethod(grouping.offsets_from_ids)
    ids_from_offsets = staticmethod(grouping.ids_from_offsets)
    group_by_id = staticmethod(grouping.group_by_id)
    group_by_distinct_id = staticmethod(grouping.group_by_distinct_id)

    strided_keys = staticmethod(keys.strided_keys)
    unravel = staticmethod(keys.unravel)
    sort_keys = staticmethod(keys.sort_keys)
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
    sampled_dots = staticmethod(csr.sampled_dots)
    paired_dots = staticmethod(csr.paired_dots)
    contiguous = staticmethod(csr.contiguous)

    copy_into = staticmethod(segments.copy_into)
    for_row_blocks = staticmethod(segments.for_row_blocks)

    # These are made of other primitives, which they take as `self`.
    extremes_by_id = aggregates.extremes_by_id
    through_softmax = aggregates.through_softmax
    aggregate = aggregates.aggregate
    vector_aggregator = aggregates.vector_aggregator
    accumulate = orders.accumulate
    order_statistics = orders.order_statistics
    column_sums = csr.column_sums
    product = csr.product


PRIMITIVES: Primitives = _Reference()
