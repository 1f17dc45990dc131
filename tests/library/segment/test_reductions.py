"""The segment reductions and bags, on each path that their sizes can take."""

import runpy
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from library.segment.segment_support import (
    assert_close,
    both_backends,
    call,
    model,
    numbers,
    widest,
)
from opwright import InvalidArgumentError
from support import ROOT


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@both_backends
def test_every_width_sums(backend, rng):
    ids, indices = np.sort(rng.integers(0, 9, 300)), rng.integers(0, 50, 300)
    for width in [*range(70), 127, 128, 129, 191, 192, 193, 300]:
        data = numbers(rng, (50, width), "float32")
        got = call(backend, "SparseSegmentSumWithNumSegments", data, indices, ids, 10)
        assert_close(got, model(data[indices], ids, 10, "sum"), "float32")


@both_backends
@pytest.mark.parametrize("mode", ["sum", "mean", "prod", "max", "min"])
@pytest.mark.parametrize(
    ("dtype", "width"),
    [
        ("float32", 1),
        ("float16", 7),
        ("complex64", 3),
        ("uint8", 2),
        slow("bfloat16", 33),
        slow("float64", 100),
        slow("int32", 12),
        slow("int64", 3),
    ],
)
@pytest.mark.parametrize(
    ("entries", "segments", "is_sorted"),
    [
        (600, 40, False),
        (5000, 9, False),
        (150_000, 3, False),
        (150_000, 2, True),
        (300, 9000, False),
    ],
)
def test_every_path_agrees_with_the_model(
    backend, rng, mode, dtype, width, entries, segments, is_sorted
):
    entries = min(entries, 4_000_000 // width) if width < 40 else min(entries, 70_000)
    data, ids = numbers(rng, (entries, width), dtype), rng.integers(0, segments, entries)
    if mode == "prod":
        data = np.where(rng.random(data.shape) < 3 * segments / entries, data, 1).astype(data.dtype)
    if dtype == "float16":
        data /= np.float16(1 if mode == "prod" else 8)
    ids = np.sort(ids) if is_sorted else ids
    narrow = {"dtype": dtype} if "int" in dtype else {}
    got = call(backend, "SegmentReduce", data, ids, segments + 1, 7, mode=mode, **narrow)
    assert_close(got, model(data, ids, segments + 1, mode, empty=7), dtype)


@both_backends
@pytest.mark.parametrize("entries", [40, 5000])
def test_negative_ids_are_dropped(backend, rng, entries):
    data, ids = numbers(rng, (entries, 1), "float32"), rng.integers(-3, 5, entries)
    for each in (ids, np.sort(ids), np.full(entries, -1)):
        got = call(backend, "UnsortedSegmentSum", data, each, 5)
        assert_close(got, model(data, each, 5, "sum"), "float32")


@both_backends
@pytest.mark.parametrize("count", [0, 2, 9000])
def test_sorted_ids_past_the_count_are_dropped(backend, count):
    data, ids = np.arange(4, dtype=np.float32), np.array([0, 1, 2, 2**40])
    assert_close(
        call(backend, "SegmentSumV2", data, ids, count), model(data, ids, count, "sum"), "float32"
    )


@both_backends
@pytest.mark.parametrize("entries", [60, 5000, 150_000])
def test_nan_and_infinities_reach_the_result(backend, entries):
    ids = np.arange(entries) % 2
    for place in (0, entries // 2, entries - 2):
        data = np.full(entries, -np.inf, np.float32)
        data[place] = np.nan
        for name in ("Sum", "Max", "Min"):
            for order in (slice(None), np.argsort(ids, kind="stable")):
                got = call(backend, f"UnsortedSegment{name}", data[order], ids[order], 2)
                np.testing.assert_array_equal(got, [np.nan, -np.inf])


@both_backends
@pytest.mark.parametrize("entries", [60_000, 2**22, slow(2**25)])
def test_a_long_float32_sum_does_not_drift(backend, entries):
    data, ids = np.full(entries, 0.1, np.float32), np.zeros(entries, np.int32)
    exact = entries * float(data[0])
    assert call(backend, "SegmentSum", data, ids)[0] == pytest.approx(exact, rel=1e-5)
    ids[0] = 1
    assert call(backend, "UnsortedSegmentSum", data, ids, 2)[0] == pytest.approx(
        exact - 0.1, rel=1e-5
    )


@both_backends
@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64, np.uint64])
@given(draw=st.data())
def test_an_integer_mean_is_exact(backend, dtype, draw):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    values = draw.draw(st.lists(st.integers(low, high) | st.sampled_from([low, high]), min_size=1))
    last = draw.draw(st.sampled_from([0, 1000]))
    got = call(backend, "SegmentMean", np.array(values, dtype), np.full(len(values), last))
    assert got.tolist() == [0] * last + [int(Fraction(sum(values), len(values)))]


@both_backends
@pytest.mark.parametrize("dtype", [np.uint64, slow(np.uint8), slow(np.int16)])
@pytest.mark.parametrize("entries", [2, 3000])
def test_the_ends_of_an_integer_range(backend, dtype, entries):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    data, ids = np.resize(np.array([high, low + 1], dtype), entries), np.zeros(entries, np.int32)
    ids[0] = 1
    assert call(backend, "UnsortedSegmentMin", data, ids, 3).tolist() == [low + 1, high, high]
    assert call(backend, "UnsortedSegmentMax", data[::-1], ids, 3).tolist() == [high, low + 1, low]
    assert call(backend, "UnsortedSegmentSum", data, ids, 2)[0] == data[1:].sum(dtype=dtype)


@both_backends
@pytest.mark.parametrize("mode", ["sum", "mean", "sqrtn"])
@pytest.mark.parametrize("longest", [50, 70_000])
def test_weighted_bags(backend, rng, mode, longest):
    lengths = [0, 3, longest, 2, 0]
    ids, offsets = np.repeat(np.arange(5), lengths), np.cumsum([0, *lengths])
    data, indices = numbers(rng, (30, 12), "float32"), rng.integers(0, 30, len(ids))
    weights = numbers(rng, len(ids), "float32")
    weights[-2:] = [1, -1]
    want = model(widest(data)[indices] * weights[:, None], ids, 5, "sum")
    if mode != "sum":
        power = 1 if mode == "mean" else 2
        divisors = model(widest(weights[:, None]) ** power, ids, 5, "sum") ** (1 / power)
        want = np.divide(want, divisors, out=np.zeros_like(want), where=divisors != 0)
    got = call(backend, "EmbeddingBag", data, indices, offsets, weights, mode=mode)
    assert_close(got, want, "float32")


@both_backends
def test_the_maximum_of_an_empty_bag_is_zero(backend):
    got = call(backend, "EmbeddingBag", [-3.0, -2.0], [0, 1, 0], [0, 0, 2, 3], mode="max")
    assert got.tolist() == [0, -2, -3]


@both_backends
def test_a_bag_says_how_to_mend_its_arguments(backend):
    with pytest.raises(InvalidArgumentError, match="append 3"):
        call(backend, "EmbeddingBag", [1.0], [0, 0, 0], [0, 2], mode="sum")
    with pytest.raises(InvalidArgumentError, match="takes no weights"):
        call(backend, "EmbeddingBag", [1.0], [0], [0, 1], [1.0], mode="max")


@both_backends
@pytest.mark.parametrize("name", ["Sum", "Mean", "SqrtN"])
@pytest.mark.parametrize(("entries", "rows"), [(30, 20), (5000, 100), (30, 20_000)])
def test_gradients_are_the_transpose_of_the_bag(backend, rng, name, entries, rows):
    ids, indices = rng.integers(0, 6, entries), rng.integers(0, rows, entries)
    grad = numbers(rng, (7, 3), "float64")
    matrix = model(np.arange(rows) == indices[:, None], ids, 7, name.lower())
    dense = call(backend, f"SparseSegment{name}Grad", grad, indices, ids, rows)
    assert_close(dense, matrix.T @ grad, "float64")
    some, used = call(backend, f"SparseSegment{name}GradV2", grad, indices, ids, rows)
    np.testing.assert_array_equal(used, np.unique(indices))
    assert_close(some, dense[used], "float64")


@both_backends
def test_layout_changes_no_bit(backend, rng):
    data, ids = numbers(rng, (500, 12), "float32"), np.sort(rng.integers(0, 9, 400))
    indices = rng.integers(0, 500, 400)
    want = call(backend, "SparseSegmentSum", data, indices, ids)
    padded, spaced = np.hstack([data, data])[:, :12], data.repeat(2, axis=1)[:, ::2]
    for each in (np.asfortranarray(data), padded, spaced, data[::-1].copy()[::-1]):
        np.testing.assert_array_equal(call(backend, "SparseSegmentSum", each, indices, ids), want)


@both_backends
def test_vast_sizes_cost_only_what_the_result_needs(backend):
    one = np.ones((1, 2), np.float32)
    assert call(backend, "SegmentSum", one[:, :0], [2**40]).shape == (2**40 + 1, 0)
    assert call(backend, "SparseSegmentMeanGradV2", one, [2**30], [0], 2**31 - 1)[1] == [2**30]
    table = np.broadcast_to(np.float32(1), (2**40, 2))
    assert call(backend, "SparseSegmentSum", table, [2**39, 5], [0, 0]).tolist() == [[2, 2]]
    for name in ("SegmentSum", "SegmentMax", "SegmentArgMax", "SegmentLogSumExp"):
        for last in (2**40, 2**63 - 1):
            with pytest.raises(InvalidArgumentError, match=f"{name}: .*more memory"):
                call(backend, name, one, [last])


def scratch_share(backend, name, *inputs, **keywords):
    """The peak of what a call allocates besides its result, over its inputs plus outputs."""
    call(backend, name, *inputs, **keywords)
    tracemalloc.start()
    try:
        result = call(backend, name, *inputs, **keywords)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    outputs = sum(each.nbytes for each in (result if isinstance(result, list) else [result]))
    return (peak - outputs) / (sum(np.asarray(each).nbytes for each in inputs) + outputs)


@both_backends
def test_a_bag_never_holds_its_gathered_rows(backend, rng):
    data, indices = numbers(rng, (20_000, 64), "float32"), rng.integers(0, 20_000, 200_000)
    assert scratch_share(backend, "SparseSegmentSum", data, indices, np.arange(200_000) // 100) < 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "width", "segments"),
    [
        ("float32", 1, 5000),
        ("float32", 1, 5_000_000),
        ("float16", 7, 5000),
        slow("float32", 33, 5000),
    ],
)
def test_scratch_space_is_at_most_inputs_plus_outputs(rng, dtype, width, segments):
    entries = 2_000_000 // width if segments < 10_000 else 100_000
    data, ids = numbers(rng, (entries, width), dtype), rng.integers(0, segments, entries)
    shares = {
        "sorted": scratch_share("numba", "SegmentSum", data, np.sort(ids)),
        "var": scratch_share("numba", "SegmentReduce", data, ids, mode="var"),
        "grad": scratch_share("numba", "SparseSegmentSumGrad", data, ids, ids % entries, segments),
    }
    for name in ("UnsortedSegmentMax", "SegmentLogSumExp", "SegmentArgMax"):
        shares[name] = scratch_share("numba", name, data, ids, segments)
    assert max(shares.values()) <= 1, shares


def test_the_embedding_example(capsys):
    runpy.run_path(str(ROOT / "examples" / "train_embedding.py"), run_name="__main__")
    words = capsys.readouterr().out.split()
    assert float(words[6].rstrip(".")) < float(words[4]) / 20
    assert words[-4:] == ["with", "the", "dense", "result."]
