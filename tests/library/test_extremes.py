"""Sums that cancel, overflow or are infinite, and results that are nearly all zeros."""

import tracemalloc

import numpy as np
import pytest

from library.segment.segment_support import both_backends, call
from opwright import InvalidArgumentError

pytestmark = both_backends


@pytest.mark.parametrize(
    ("repeats", "other", "total"), [([6e4, 6e4], -6e4, 6e4), ([2048, 1], -2048, 1)]
)
def test_sparse_add_rounds_repeated_entries_once(backend, repeats, other, total):
    a = [[0], [0]], np.array(repeats, np.float16), [1]
    b = [[0]], np.array([other], np.float16), [1]
    for operands in (*a, *b), (*b, *a):
        _, values, _ = call(backend, "SparseAdd", *operands, 0.0)
        assert (values.dtype, values.tolist()) == (np.float16, [total])


@pytest.mark.parametrize("skip_nan", [False, True])
def test_an_infinite_part_of_a_complex_mean_leaves_the_other_alone(backend, skip_nan):
    data = np.array([complex(np.inf, 1), 1, np.nan])
    means = call(backend, "SegmentReduce", data, [0, 0, 1], mode="mean", skip_nan=skip_nan)
    assert means[0] == complex(np.inf, 0.5)


def test_a_variance_that_overflows_is_infinite(backend):
    data = np.array([1e30, 3.3e30, 7e29], np.float32)
    assert call(backend, "SegmentReduce", data, [0, 0, 0], mode="var").tolist() == [np.inf]


@pytest.mark.parametrize("binary", [False, True])
def test_counting_a_few_values_into_many_bins_needs_only_the_result(backend, binary):
    size = 10**6
    arguments = np.array([size - 1, 5, size, 5]), size, np.zeros(0, np.float32)
    call(backend, "DenseBincount", *arguments)  # Compiling takes memory too.
    tracemalloc.start()
    try:
        counts = call(backend, "DenseBincount", *arguments, binary_output=binary)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert np.flatnonzero(counts).tolist() == [5, size - 1]
    assert counts[[5, -1]].tolist() == [1 if binary else 2, 1]
    assert peak < 1.5 * counts.nbytes


def test_no_offsets_at_all_get_the_advice_to_append(backend):
    nothing = np.zeros(0, np.int64)
    with pytest.raises(InvalidArgumentError, match="append"):
        call(backend, "EmbeddingBag", np.ones((3, 2)), nothing, nothing, mode="sum")
