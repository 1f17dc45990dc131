"""Kernels that test their ids as they go, or take another way for some sizes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array

import opwright
from op_cases import NUMBA, NUMPY, assert_same
from opwright_kernels.primitives.numba import short_rows
from opwright_kernels.primitives.numba.reductions import gather, stream
from opwright_kernels.primitives.numba.reductions.bounds import PIECE


def outcome(ops, name, *inputs, **attrs):
    try:
        return getattr(ops, name)(*inputs, **attrs).tolist()
    except opwright.InvalidArgumentError as error:
        return str(error)


faults = st.lists(
    st.tuples(
        st.integers(0, 2), st.integers(0, 10**6), st.sampled_from([-(2**31), -1, 0, 3, 40, 151])
    ),
    max_size=2,
)


@pytest.mark.parametrize("width", [1, 4])
@given(seed=st.integers(0, 99), bags=st.sampled_from([1, 3, 40]), faults=faults)
def test_a_fault_anywhere_is_refused_as_the_reference_does(small_parts, width, seed, bags, faults):
    rng = np.random.default_rng(seed)
    table = rng.integers(0, 9, (40, width)).astype(np.float32)
    indices, ids = rng.integers(0, 40, 150), np.sort(rng.integers(0, bags, 150))
    arrays = indices, ids, offsets = indices, ids, np.searchsorted(ids, np.arange(bags + 1))
    for which, place, value in faults:
        arrays[which][place % len(arrays[which])] = value
    for name, *inputs in (
        ("EmbeddingBag", table, indices, offsets, None),
        ("SparseSegmentSum", table, indices, ids),
        ("SparseSegmentSumWithNumSegments", table, indices, ids, bags),
        ("SegmentSum", np.resize(table, (150, width)), ids),
        ("UnsortedSegmentSum", np.resize(table, (3000, width)), np.tile(indices, 20), 40),
    ):
        attrs = {"mode": "sum"} if name == "EmbeddingBag" else {}
        assert outcome(NUMBA, name, *inputs, **attrs) == outcome(NUMPY, name, *inputs, **attrs)


@pytest.mark.parametrize("end", [-1, -(2**63), 2**63 - 1])
def test_offsets_that_end_anywhere_are_refused(end):
    with pytest.raises(opwright.InvalidArgumentError, match="offsets"):
        opwright.sparse.embedding_bag(np.ones(4, np.float32), [0, 1, 2], [0, 2, end], "sum")


@pytest.mark.parametrize("width", [1, 4])
def test_a_bag_that_is_cut_into_pieces_is_tested_too(width):
    table, indices = np.ones((100, width), np.float32), np.zeros(2 * PIECE + 5, np.int64)
    offsets = np.array([0, 1, 1, len(indices)])
    assert opwright.sparse.embedding_bag(table, indices, offsets, "sum")[:, 0].tolist() == [
        1,
        0,
        len(indices) - 1,
    ]
    indices[-2] = 100
    with pytest.raises(
        opwright.InvalidArgumentError, match=rf"indices\[{len(indices) - 2}\] is 100"
    ):
        opwright.sparse.embedding_bag(table, indices, offsets, "sum")


@given(st.lists(st.sampled_from([0, 1, 7, 8, 9, 33, 250, 257, 700]), min_size=1, max_size=12))
def test_a_matrix_times_a_vector_is_summed_in_float64(small_parts, lengths):
    rng, offsets = np.random.default_rng(len(lengths)), np.cumsum([0, *lengths])
    # Their sums are exact in float64, and their products are not in float32.
    vector, values = (
        rng.integers(-(2**20), 2**20, n).astype(np.float32) for n in (700, offsets[-1])
    )
    columns = np.concatenate([np.sort(rng.permutation(700)[:n]) for n in lengths])
    matrix = opwright.CSRMatrix(offsets, columns, values, (len(lengths), 700))
    exact = matrix.to_scipy().astype(np.float64) @ vector
    product = opwright.raw_ops.SparseMatrixMatVec(a=matrix, b=vector)
    np.testing.assert_array_equal(product, exact.astype(np.float32))


@pytest.mark.parametrize("index", [-1, 10, -(2**31), 2**31 - 1])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("stride", [1, 2])
def test_a_bad_index_into_a_vector_is_found_at_any_place(stride, dtype, index):
    vector, offsets = np.ones(10, np.float32), np.array([0, 3, 30, 105, 108])
    for place in range(108):
        indices = np.zeros(108 * stride, dtype)[::stride]
        indices[place] = index
        with pytest.raises(opwright.InvalidArgumentError, match=rf"indices\[{place}\]"):
            opwright.sparse.embedding_bag(vector, indices, offsets, "sum")


def test_the_sums_of_a_vector_have_the_same_bits_for_any_cut(request):
    rng = np.random.default_rng(0)
    offsets = np.cumsum([0, *rng.integers(0, 90, 200)])
    vector, weights = rng.standard_normal(50), rng.standard_normal(offsets[-1])
    indices = rng.integers(0, 50, offsets[-1])
    whole = NUMBA.EmbeddingBag(vector, indices, offsets, weights, mode="sum")
    request.getfixturevalue("small_parts")
    in_parts = NUMBA.EmbeddingBag(vector, indices, offsets, weights, mode="sum")
    np.testing.assert_array_equal(in_parts, whole)


def test_a_hot_table_gives_the_same_sums_wherever_it_lies():
    room, indices = np.arange(200, dtype=np.float32), np.arange(20_000) % 10
    for start in range(17):
        table = room[start : start + 160].reshape(10, 16)
        sums = opwright.sparse.embedding_bag(table, indices, [0, 7, 20_000], "max")
        np.testing.assert_array_equal(sums, table[[6, 9]])


def test_one_lookup_compiles_what_a_batch_needs():
    table = np.ones((1000, 64), np.float32)
    opwright.sparse.sparse_segment_mean(table, np.int64([0]), np.int64([0]))
    kernels = gather._kernel.cache_info().misses
    opwright.sparse.sparse_segment_mean(table, np.arange(1000), np.arange(1000) // 10)
    assert gather._kernel.cache_info().misses == kernels


@given(seed=st.integers(0, 999), columns=st.sampled_from([5, 60, 3000]), per_row=st.integers(1, 30))
def test_short_rows_of_a_product_have_the_bits_of_long_ones(monkeypatch, seed, columns, per_row):
    rng = np.random.default_rng(seed)
    a, b = (
        opwright.CSRMatrix.from_scipy(
            random_array(
                shape, density=min(per_row / shape[1], 1), dtype=np.float32, random_state=rng
            )
        )
        for shape in ((9, 50), (50, columns))
    )
    by_sorting = NUMBA.SparseMatrixSparseMatMul(a, b, type=np.float32)
    assert_same(by_sorting, NUMPY.SparseMatrixSparseMatMul(a, b, type=np.float32))
    with monkeypatch.context() as patch:
        patch.setattr(short_rows, "MOST_COLUMNS", 0)
        assert_same(NUMBA.SparseMatrixSparseMatMul(a, b, type=np.float32), by_sorting, slack=0)


@pytest.mark.parametrize("mode", ["sum", "var"])
@pytest.mark.parametrize("shape", [(1, 900, 1), (3, 900, 2)])
def test_many_segments_are_reduced_a_block_at_a_time(monkeypatch, mode, shape):
    monkeypatch.setattr(stream, "_CACHED_FIELDS", 64)
    monkeypatch.setattr(stream, "_SHARED_FIELDS", 64)
    rng = np.random.default_rng(0)
    data, ids = rng.standard_normal(shape), rng.integers(-2, 301, 900)
    data[rng.random(shape) < 0.1] = np.nan
    attrs = {"mode": mode, "axis": 1, "skip_nan": True}
    assert_same(*(ops.SegmentReduce(data, ids, 303, None, **attrs) for ops in (NUMBA, NUMPY)))
    with pytest.raises(opwright.InvalidArgumentError, match="segment_ids"):
        NUMBA.SegmentReduce(data, ids, int(ids.max()), None, **attrs)


@pytest.mark.parametrize("length", [3000, 30_000])
@pytest.mark.parametrize("first", [1e9, 1e153])
def test_a_far_first_value_does_not_spoil_a_variance(length, first):
    data = np.r_[first, np.random.default_rng(0).standard_normal(length)]
    ids = np.zeros(len(data), np.int64)
    variances = opwright.math.segment_reduce(data, ids, "var", num_segments=1)
    np.testing.assert_allclose(variances, [data.var()], rtol=1e-13)


@pytest.mark.parametrize("mode", ["min", "last"])
def test_long_runs_of_one_id_skip_their_nans(mode):
    rng = np.random.default_rng(0)
    data, ids = rng.standard_normal(40_000), np.sort(rng.integers(-1, 9, 40_000))
    data[(rng.random(len(data)) < 0.3) | (ids == 4)] = np.nan
    attrs = {"mode": mode, "skip_nan": True}
    assert_same(*(ops.SegmentReduce(data, ids, 10, None, **attrs) for ops in (NUMBA, NUMPY)))
