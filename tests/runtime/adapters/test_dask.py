"""Dask arrays give what NumPy arrays give, however they are cut."""

import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright
from opwright import InvalidArgumentError, raw_ops
from opwright_runtime._core.arrays import numpy_dtype
from opwright_runtime._core.registry import load_ops

pytestmark = pytest.mark.usefixtures("reference_backend")
OPS = {name: op for name, op in load_ops("opwright").items() if op.combine}
CALLS = [
    (name, mode)
    for name, op in OPS.items()
    if not any(x.name == "skip_nan" for x in op.signature.attrs)  # test_dask_group_by.py has those.
    for mode in next((x.one_of for x in op.signature.attrs if x.name == "mode"), [None])
]


@pytest.fixture(scope="module", autouse=True)
def in_this_thread(da):
    import dask

    with dask.config.set(scheduler="synchronous"):
        yield


def values(rng, dtype, shape):
    if "int" in dtype:
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    numbers = rng.choice([-2, -1, 0, 0.5, 1, 3, np.nan, np.inf], shape, p=[0.15] * 6 + [0.05] * 2)
    if "complex" in dtype:
        numbers = np.nan_to_num(numbers, posinf=1) + 1j * rng.integers(-2, 3, shape)
    return numbers.astype(numpy_dtype(dtype))


def make_call(draw, name, mode):
    signature, rng = OPS[name].signature, np.random.default_rng(draw(st.integers(0, 2**32)))
    inputs = {x.name: x for x in signature.inputs}
    dtype = draw(st.sampled_from(signature.dtypes(inputs["data"])))
    rows, count = draw(st.sampled_from([13, 6, 1, 0])), int(rng.integers(1, 6))
    rest = draw(st.sampled_from([(3,), (), (2, 2), (0,)]))
    n = 9 * bool(rows) if "indices" in inputs else rows
    ids = rng.integers(-name.startswith("Unsorted"), count + name.endswith("V2"), n)
    call = {"data": values(rng, dtype, (rows, *rest))} | ({"mode": mode} if mode else {})
    if "indices" in inputs:
        call["indices"] = rng.integers(0, max(rows, 1), n).astype(np.int32)
    if "offsets" in inputs:
        call["offsets"] = np.searchsorted(np.sort(ids), np.arange(count + 1))
        if mode not in ("max", "min") and rng.random() < 0.6:
            heads = rest[: rng.integers(3)]
            call["weights"] = rng.integers(-1, 3, (n, *heads)).astype(call["data"].dtype)
        if rows and rng.random() < 0.5:
            call["padding_index"] = int(call["indices"][0])
    else:
        call["segment_ids"] = np.sort(ids) if "sorted" in inputs["segment_ids"].values else ids
    if "num_segments" in inputs and (not inputs["num_segments"].optional or rng.random() < 0.5):
        call["num_segments"] = np.array(count)
    if name.startswith("Unsorted") and rest and rng.random() < 0.5:
        call["segment_ids"] = rng.integers(-1, count, (rows, rest[0]))
    return call, rng


def cut(da, rng, array):
    def sizes(length, most):
        return tuple(
            np.diff([0, *np.sort(rng.integers(0, length + 1, rng.integers(most))), length]).tolist()
        )

    return da.from_array(array, tuple(sizes(n, 7 if n > 3 else 2) for n in array.shape))


@pytest.mark.parametrize(("name", "mode"), CALLS)
@settings(max_examples=10)
@given(data=st.data())
def test_chunks_change_nothing(da, name, mode, data):
    call, rng = make_call(data.draw, name, mode)
    op = getattr(raw_ops, name)
    arrays = [key for key, value in call.items() if isinstance(value, np.ndarray)]
    chosen = [key for key in arrays if rng.random() < (0.9 if key == "data" else 0.5)] or ["data"]
    lazy = op(**call | {key: cut(da, rng, call[key]) for key in chosen})
    got, expected = lazy.compute(), op(**call)
    assert lazy.dtype == got.dtype == expected.dtype
    assert got.shape == expected.shape
    if not {"segment_ids", "num_segments"} & {*chosen}:
        assert lazy.shape == expected.shape
    if expected.dtype.kind in "iu":
        np.testing.assert_array_equal(got, expected)
    else:
        tolerance = {2: 1e-2, 4: 1e-5}.get(expected.real.dtype.itemsize, 1e-12)
        wide = complex if expected.dtype.kind == "c" else float
        np.testing.assert_allclose(got.astype(wide), expected.astype(wide), tolerance, tolerance)


def untouchable(da, shape, dtype):
    def fail(block):
        raise AssertionError("computed")

    return da.zeros(shape, dtype=dtype, chunks=2).map_blocks(
        fail, meta=np.empty((0,) * len(shape), dtype)
    )


def test_nothing_is_computed(da):
    data, ids = untouchable(da, (4, 3), "f4"), untouchable(da, (4,), "i8")
    assert opwright.math.unsorted_segment_sum(data, ids, 5).chunks == ((5,), (2, 1))
    assert np.isnan(opwright.math.segment_mean(data, ids).shape[0])
    for call in (
        lambda: opwright.math.segment_softmax(data, ids),
        lambda: opwright.sparse.sparse_to_dense([0], [ids[0]], [1], 0),
        lambda: opwright.sparse.sparse_concat([[[0]]], [data[0]], [[1]], 0),
    ):
        with pytest.raises(TypeError, match=r"takes no Dask array. Call .compute\(\)"):
            call()
    with pytest.raises(TypeError, match="SegmentSum: segment_ids must be a Dask array or a NumPy"):
        opwright.math.segment_sum(data, ids.to_delayed()[0])


def test_what_can_be_refused_early_is(da):
    data = untouchable(da, (4, 3), "f4")
    with pytest.raises(InvalidArgumentError, match=r"SegmentSum: segment_ids has shape \(3,\)"):
        opwright.math.segment_sum(data, [0, 0, 1])
    with pytest.raises(InvalidArgumentError, match=r"indices\[1\] is 4"):
        opwright.sparse.sparse_segment_sum(data, [0, 4], [0, 0])
    with pytest.raises(TypeError, match="segment_ids has dtype float32"):
        opwright.math.segment_sum(data, data[:, 0])
    with pytest.raises(TypeError, match="plain NumPy arrays, not MaskedArray"):
        opwright.math.segment_sum(da.ma.masked_equal(data, 0), [0, 0, 1, 1])


@pytest.mark.parametrize(
    ("ids", "chunks", "message"),
    [
        ([0, 1, 3, 2], (2, 2), r"segment_ids\[1\] is 2, after 3.* chunk from position 2"),
        ([0, 2, 1, 3], (2, 0, 0, 0, 0, 2), "starts with 1, after one that ends with 2"),
        ([-1, 0, 0, 0], (2, 2), r"segment_ids\[0\] is -1"),
    ],
)
def test_bad_ids_are_refused_when_they_are_computed(da, ids, chunks, message):
    lazy = opwright.math.segment_sum(np.ones(4), da.from_array(np.array(ids), (chunks,)))
    with pytest.raises(InvalidArgumentError, match=message):
        lazy.compute()


def test_chunks_of_unknown_size(da):
    data, ids = da.arange(10.0, chunks=3), da.arange(10, chunks=3) % 2
    keep = data > 3
    assert opwright.math.segment_reduce(data[keep], ids[keep], "sum").compute().tolist() == [18, 21]
    with pytest.raises(InvalidArgumentError, match=r"data has shape.*from segment_ids"):
        opwright.math.segment_reduce(data[keep], ids[~keep], "sum").compute()
    with pytest.raises(InvalidArgumentError, match="compute_chunk_sizes"):
        opwright.math.segment_reduce(data[keep], [0] * 6, "sum")
    with pytest.raises(InvalidArgumentError, match="compute_chunk_sizes"):
        opwright.sparse.sparse_segment_sum(data[keep], [0], [0])


def test_a_variance_keeps_its_digits_far_from_zero(da):
    data = (1e6 + np.random.default_rng(0).standard_normal(1000)).astype(np.float32)
    got = opwright.math.segment_reduce(da.from_array(data, 7), np.zeros(1000, int), "var")
    np.testing.assert_allclose(got.compute(), [data.astype(float).var()], 1e-6)


def test_the_bits_do_not_depend_on_the_scheduler(da):
    rng = np.random.default_rng(0)
    data, ids = da.from_array(rng.standard_normal(500), 11), rng.integers(0, 3, 500)
    lazy = opwright.math.unsorted_segment_sum(data, ids, 3)
    again = pickle.loads(pickle.dumps(lazy)).compute(scheduler="threads", num_workers=4)
    assert lazy.compute().tobytes() == again.tobytes()


def test_calls_share_a_name_only_if_they_are_the_same(da):
    data = da.ones(4, chunks=2)
    options = list(itertools.product([[0, 0, 1, 1], [0, 1, 1, 1]], ["sum", "max"], [2, 3]))
    names = {
        opwright.math.segment_reduce(data, i, m, num_segments=n).name for i, m, n in options * 2
    }
    assert len(names) == len(options)
