"""The compiled ways between ids and offsets, against the reference."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright_kernels.primitives.numba import grouping
from opwright_kernels.primitives.numpy import grouping as reference


@settings(max_examples=300)
@given(st.lists(st.sampled_from([0, 1, 2, 15, 16, 17, 40]), min_size=2, max_size=12), st.data())
def test_offsets_are_the_same_for_any_cut(lengths, draw):
    ids = np.repeat(np.arange(len(lengths)) - 1, lengths)
    count = draw.draw(st.integers(0, len(lengths)))
    cut, offsets = draw.draw(st.integers(0, count + 1)), np.full(count + 1, -9)
    grouping.find_offsets(cut, ids, offsets[cut:])
    grouping.find_offsets(0, ids, offsets[:cut])
    assert offsets.tolist() == [(ids < segment).sum() for segment in range(count + 1)]


@given(st.integers(0, 2**32), st.sampled_from([0, 30, 6000]), st.sampled_from([1, 50, 10**5]))
def test_groups_are_stable(seed, entries, bound):
    ids, items = np.random.default_rng(seed).integers(0, bound, (2, entries))
    for name, arguments in (
        ("group_by_id", (ids - 1, bound)),
        ("group_by_id", (ids, bound, items)),
        ("group_by_distinct_id", (ids, bound, items)),
    ):
        got, want = (getattr(module, name)(*arguments) for module in (grouping, reference))
        for each, expected in zip(got, want, strict=True):
            np.testing.assert_array_equal(each, expected)
    offsets = reference.offsets_from_ids(np.sort(ids), bound)
    for module in (grouping, reference):
        np.testing.assert_array_equal(module.ids_from_offsets(offsets), np.sort(ids))
