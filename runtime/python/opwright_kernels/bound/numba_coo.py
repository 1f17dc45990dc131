"""The kernels of sparse tensors in coordinate form, and of sets, on compiled primitives."""

from functools import partial

from opwright_kernels.coo import arithmetic as coo_arithmetic
from opwright_kernels.coo import features
from opwright_kernels.coo import layout as coo_layout
from opwright_kernels.coo import reductions as coo_reductions
from opwright_kernels.coo.common import Primitives
from opwright_kernels.primitives.numba import (
    checks,
    entries,
    grouping,
    keys,
    merge,
    radix,
    segments,
    sets,
)
from opwright_kernels.sets import operations as set_ops


class _Compiled(Primitives):
    within = staticmethod(checks.within)
    ordered = staticmethod(checks.ordered)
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
    count_ids = staticmethod(grouping.count_ids)
    offsets_from_ids = staticmethod(segments.offsets_from_ids)
    group_by_id = staticmethod(segments.group_by_id)
    reduce_segments = staticmethod(segments.reduce_segments)
    reduce_by_id = staticmethod(segments.reduce_by_id)
    softmax_segments = staticmethod(segments.softmax_segments)
    copy_into = staticmethod(segments.copy_into)
    for_row_blocks = staticmethod(segments.for_row_blocks)


COMPILED = _Compiled()


dense_with_dense = partial(set_ops.dense_with_dense, using=COMPILED)
dense_with_sparse = partial(set_ops.dense_with_sparse, using=COMPILED)
sparse_with_sparse = partial(set_ops.sparse_with_sparse, using=COMPILED)
set_size = partial(set_ops.set_size, using=COMPILED)

add = partial(coo_arithmetic.add, using=COMPILED)
add_grad = partial(coo_arithmetic.add_grad, using=COMPILED)
maximum = partial(coo_arithmetic.maximum, using=COMPILED)
minimum = partial(coo_arithmetic.minimum, using=COMPILED)
cwise_add = partial(coo_arithmetic.cwise_add, using=COMPILED)
cwise_div = partial(coo_arithmetic.cwise_div, using=COMPILED)
cwise_mul = partial(coo_arithmetic.cwise_mul, using=COMPILED)
dense_add = partial(coo_arithmetic.dense_add, using=COMPILED)
dense_matmul = partial(coo_arithmetic.dense_matmul, using=COMPILED)

reduce_max = partial(coo_reductions.reduce_max, using=COMPILED)
reduce_sum = partial(coo_reductions.reduce_sum, using=COMPILED)
reduce_max_sparse = partial(coo_reductions.reduce_max_sparse, using=COMPILED)
reduce_sum_sparse = partial(coo_reductions.reduce_sum_sparse, using=COMPILED)
softmax = partial(coo_reductions.softmax, using=COMPILED)

reorder = partial(coo_layout.reorder, using=COMPILED)
reshape = partial(coo_layout.reshape, using=COMPILED)
concat = partial(coo_layout.concat, using=COMPILED)
split = partial(coo_layout.split, using=COMPILED)
slice_ = partial(coo_layout.slice_, using=COMPILED)
slice_grad = partial(coo_layout.slice_grad, using=COMPILED)
fill_empty_rows = partial(coo_layout.fill_empty_rows, using=COMPILED)
fill_empty_rows_grad = partial(coo_layout.fill_empty_rows_grad, using=COMPILED)
to_dense = partial(coo_layout.to_dense, using=COMPILED)

dense_bincount = partial(features.dense_bincount, using=COMPILED)
sparse_bincount = partial(features.sparse_bincount, using=COMPILED)
cross = partial(features.cross, using=COMPILED)
