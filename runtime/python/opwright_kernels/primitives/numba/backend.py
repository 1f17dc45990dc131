"""The compiled primitives."""

import numpy as np

from opwright_kernels.primitives.numba import (
    copying,
    csr,
    dots,
    entries,
    grouping,
    keys,
    merge,
    orders,
    radix,
    sets,
    softmax,
    sparse_product,
)
from opwright_kernels.primitives.numba.checks import CHECKS
from opwright_kernels.primitives.numba.reductions import dispatch, extremes
from opwright_kernels.primitives.protocol import Primitives


class _Compiled:
    xp = np
    checks = CHECKS

    reduce_segments = staticmethod(dispatch.reduce_segments)
    reduce_by_id = staticmethod(dispatch.reduce_by_id)
    reduce_sorted = staticmethod(dispatch.reduce_sorted)
    reduce_bags = staticmethod(dispatch.reduce_bags)
    softmax_segments = staticmethod(softmax.softmax_segments)
    extremes_by_id = extremes.extremes_by_id
    through_softmax = softmax.through_softmax

    aggregate = dispatch.aggregate
    vector_aggregator = dispatch.vector_aggregator
    accumulate = orders.accumulate
    order_statistics = orders.order_statistics

    count_ids = staticmethod(grouping.count_ids)
    offsets_from_ids = staticmethod(grouping.offsets_from_ids)
    ids_from_offsets = staticmethod(grouping.ids_from_offsets)
    group_by_id = staticmethod(grouping.group_by_id)
    group_by_distinct_id = staticmethod(grouping.group_by_distinct_id)

    strided_keys = staticmethod(keys.strided_keys)
    unravel = staticmethod(keys.unravel)
    sort_keys = staticmethod(radix.sort_keys)
    find = staticmethod(keys.find)

    take = staticmethod(entries.take)
    put = staticmethod(entries.put)
    put_in_order = staticmethod(entries.put_in_order)
    add_at = staticmethod(entries.add_at)
    sort_indices = staticmethod(entries.sort_indices)
    locate = staticmethod(entries.locate)
    align = staticmethod(merge.align)
    ragged_indices = staticmethod(entries.ragged_indices)

    combine_sets = staticmethod(sets.combine_sets)

    coordinates = staticmethod(csr.coordinates)
    from_coordinates = staticmethod(csr.from_coordinates)
    gather = staticmethod(csr.gather)
    scatter = staticmethod(csr.scatter)
    transposed = staticmethod(csr.transposed)
    values_at = staticmethod(csr.values_at)
    weighted_sum = staticmethod(csr.weighted_sum)
    sampled_dots = staticmethod(dots.sampled_dots)
    paired_dots = staticmethod(dots.paired_dots)
    contiguous = staticmethod(copying.contiguous)
    column_sums = staticmethod(csr.column_sums)
    product = staticmethod(sparse_product.product)

    copy_into = staticmethod(copying.copy_into)
    for_row_blocks = staticmethod(copying.for_row_blocks)


PRIMITIVES: Primitives = _Compiled()
